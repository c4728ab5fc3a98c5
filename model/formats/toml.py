"""Sweep and lesson files are TOML."""

import tomllib
from typing import Any

from coordlab.agents.errors import InputError
from coordlab.model.formats.text import as_text, plain_spaces

MAX_BYTES = 1_000_000


def read_toml(content: bytes) -> dict[str, Any]:
    """A file's content as a table."""
    text = plain_spaces(as_text(content, MAX_BYTES))
    try:
        return tomllib.loads(text)
    except ValueError as error:
        hint = " Use straight quotes, not curly ones." if set(text) & set("\u201c\u201d") else ""
        raise InputError(f"this is not valid TOML: {error}.{hint}") from None
    except RecursionError:
        raise InputError("the file is nested too deeply.") from None
