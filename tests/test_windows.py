"""What goes wrong only on Windows. Most of these tests can imitate that on any system."""

import json
import os
import shlex
import subprocess
import sys

import pandas as pd
import pytest

from coordlab.experiments.storage.shell import for_cmd, for_this_shell

PRINTER = """from coordlab.agents import Learner

class Mine(Learner):
    def forget(self): print("Łódź")
    def learn(self, *_): pass
    def choose(self, temperature, draw): return 0
"""


def test_a_printed_command_gives_the_shell_the_same_words():
    words = ["graph=1>2,2>3", "events=5:cut 1-2; 6:add", r"C:\Zoë z Łodzi\\", "a|b&c", "it's", ""]
    echo = [sys.executable, "-c", "import sys; print(ascii(sys.argv[1:]))"]
    line = for_this_shell(shlex.join([*echo, *words]))
    assert subprocess.check_output(line, shell=True, text=True).strip() == ascii(words)


def test_the_command_prompt_expands_nothing_in_a_users_text():
    assert for_cmd("names=%PATH%") == '^"names=^%PATH^%^"'
    assert for_cmd('a"&calc') == '^"a\\^"^&calc^"'


@pytest.mark.slow
def test_redirected_output_has_any_alphabet(coordlab, tmp_path):
    (tmp_path / "Łódź.csv").write_text(",Łódź,ж\nŁódź,1,0\nж,0,0\n", encoding="utf-8")
    western = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert "Łódź" in coordlab("solve", "Łódź.csv", "--teams", 1, env=western).stdout


@pytest.mark.slow
def test_an_entry_that_prints_is_ranked(coordlab, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/Zoë.py").write_text(PRINTER, encoding="utf-8")
    (tmp_path / "t.toml").write_text(
        'model = "coordination"\nruns = 2\nsteps = 3\n[parameters]\nproblem = "climbing"\n'
    )
    western = os.environ | {"PYTHONIOENCODING": "cp1252"}
    coordlab("tournament", "t.toml", "--entries", "in", "--out", "out", env=western)
    assert pd.read_csv(tmp_path / "out/ranking.csv", index_col="entry")["mean"]["Zoë"] == 11


@pytest.mark.slow
def test_scripts_are_sent_as_javascript_whatever_the_registry_says():
    code = (
        "import mimetypes; mimetypes.add_type('text/plain', '.js')\n"
        "import coordlab.viz.components, json; print(json.dumps(mimetypes.guess_type('a.js')))"
    )
    assert json.loads(subprocess.check_output([sys.executable, "-c", code]))[0] == "text/javascript"
