"""Reading users' files as text, within a size limit."""

from pathlib import Path

from coordlab.agents.errors import InputError

MAX_BYTES = 20_000_000


def read_bytes(path: Path, limit: int = MAX_BYTES) -> bytes:
    """The file's content, or one byte more than `limit` of it."""
    try:
        with path.open("rb") as file:
            return file.read(limit + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def as_text(content: bytes, limit: int = MAX_BYTES) -> str:
    """UTF-8 content as text, with plain line ends."""
    if len(content) > limit:
        raise InputError(f"the file is larger than the limit of {limit / 1e6:g} MB.")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line} is not UTF-8 text. Save the file as UTF-8.") from None
    if "\0" in text:
        raise InputError("this is not UTF-8 text. Save the file as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def plain_spaces(text: str) -> str:
    """Pasted text often has no-break spaces, which YAML and TOML would take for letters."""
    return text.replace("\N{NO-BREAK SPACE}", " ")


def locate(name: str | Path, folder: Path | None) -> Path:
    """The file that a parameter names. Links and uploads have no folder, and may name none."""
    if folder is None:
        raise InputError("A link or a lesson cannot name a file. Upload the file instead.")
    return folder / name
