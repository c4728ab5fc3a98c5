"""Commands are stored for a POSIX shell, and shown for the shell of the machine that reads them."""

import re
import shlex
import subprocess
import sys


def for_this_shell(line: str) -> str:
    """A POSIX shell's command line, quoted anew for the Command Prompt if this is Windows."""
    return " ".join(map(for_cmd, shlex.split(line))) if sys.platform == "win32" else line


def for_cmd(word: str) -> str:
    """A word that the Command Prompt passes on as it is."""
    if re.fullmatch(r"[\w+=:,./-]+", word):
        return word
    quoted = '"' + subprocess.list2cmdline([f" {word}"])[2:]  # The space makes it add quotes.
    # The prompt expands %name% even within quotes, and takes a word's own quote for their end.
    return re.sub('[&|<>^%"]', r"^\g<0>", quoted) if re.search('[%"]', word) else quoted
