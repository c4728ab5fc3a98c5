"""Reading users' files as text, within a size limit."""

from pathlib import Path

import charset_normalizer

from coordlab.agents.errors import InputError

MAX_BYTES = 20_000_000
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # The first that fits is taken.


def read_bytes(path: Path, limit: int = MAX_BYTES) -> bytes:
    """The file's content, or one byte more than `limit` of it."""
    try:
        with path.open("rb") as file:
            return file.read(limit + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def as_text(content: bytes, limit: int = MAX_BYTES) -> str:
    """A file's content as text, with plain line ends."""
    if len(content) > limit:
        raise InputError(f"the file is larger than the limit of {limit / 1e6:g} MB.")
    readings = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=99)
    found = min(readings, key=lambda each: _ENCODINGS.index(each.encoding), default=None)
    if found is None or "\0" in str(found):
        raise InputError("this is not a text file. Save it as text, such as CSV in UTF-8.")
    return str(found).replace("\r\n", "\n").replace("\r", "\n")


def plain_spaces(text: str) -> str:
    """Pasted text often has no-break spaces, which YAML and TOML would take for letters."""
    return text.replace("\N{NO-BREAK SPACE}", " ")


def locate(name: str | Path, folder: Path | None) -> Path:
    """The path of the file that a parameter names. With no `folder`, as for links and uploads,
    naming a file is an error.
    """
    if folder is None:
        raise InputError("A link or a lesson cannot name a file. Upload the file instead.")
    return folder / name
