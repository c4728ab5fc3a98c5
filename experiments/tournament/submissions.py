"""Read what a class handed in, so that everything is either part of an entry or listed."""

import contextlib
import itertools
import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from coordlab.agents.errors import InputError, some_of
from coordlab.experiments.tournament.archives import unzipped
from coordlab.experiments.tournament.entry import MOST_SOURCE_BYTES, Entry, Outcome, is_python
from coordlab.model.formats.text import read_bytes

_CODE = ".py", ".zip"
_MOST_ENTRIES = 500
_MOST_OWN_FILES, _MOST_OWN_BYTES = 1000, 10_000_000
# Each gives the student's name and number, and the name that the student gave the file.
_MOODLE = re.compile(r"(.+)_(\d+)_assignsubmission_[a-z]+_?(.*)")
_CANVAS = re.compile(r"(.+?)_(?:LATE_)?(\d+)_\d{3,}_(.+\.\w+)")


@contextlib.contextmanager
def as_folder(path: Path) -> Iterator[Path]:
    """The entries' folder: this one, or the content of this zip, without a folder around it."""
    with contextlib.nullcontext(path.resolve()) if path.is_dir() else unzipped(path) as folder:
        inside = [x for x in folder.iterdir() if not _is_hidden(x.name)]
        code = [x for x in inside if _may_hold_code(x)]
        if len(code) == 1 and code[0].is_dir() and not _MOODLE.match(code[0].name):
            handed_out = any(_handed_out(x) for x in code[0].iterdir())
            if handed_out or (inside == code and not path.is_dir()):
                folder = code[0]
        yield folder


def read_entries(
    folder: Path, taken: Iterable[str]
) -> tuple[dict[Entry, Outcome | None], dict[str, str]]:
    """The entries, and everything else in the folder with the reason why it is left out.

    Each entry maps to None, or to a failed outcome if its files cannot be read. An entry gets its
    long name if its short one is another entry's, or one of the `taken` names.
    """
    students: dict[tuple[str, str], list[tuple[Path, str]]] = {}
    for path in sorted(folder.iterdir()):
        short, long, own = _names(path)
        students.setdefault((short, long), []).append((path, own))
    found, left_out = dict[tuple[str, str], dict[str, bytes] | InputError](), dict[str, str]()
    for names, paths in students.items():
        try:
            shown = [x for x in paths if not _is_hidden(x[0].name)]
            files = _own_files(shown) if any(_may_hold_code(x) for x, _ in shown) else {}
        except InputError as error:
            found[names] = error
            continue
        if any(map(is_python, files)):
            found[names] = files
        else:
            left_out |= {_shown(path.name): _shown(_why_left_out(path)) for path, _ in paths}
    if len(found) > _MOST_ENTRIES:
        raise InputError(f"There are {len(found):,} entries. The limit is {_MOST_ENTRIES}.")
    uses = Counter([*taken, *itertools.chain(*found)])
    entries: dict[Entry, Outcome | None] = {}
    for (short, long), theirs in found.items():
        entry = Entry(_shown(short if uses[short] == 1 else long), _shown(long))
        if isinstance(theirs, InputError):
            entries[entry] = Outcome(message=_shown(str(theirs).replace(f"{folder}{os.sep}", "")))
        else:
            entries[entry._replace(files=tuple(theirs.items()))] = None
    return entries, left_out


def _handed_out(path: Path) -> re.Match[str] | None:
    return _MOODLE.fullmatch(path.name) or _CANVAS.fullmatch(path.name)


def _names(path: Path) -> tuple[str, str, str]:
    """The short and the long name of a file's or folder's entry, and its own name in that entry."""
    if match := _handed_out(path):
        return match[1], f"{match[1]}_{match[2]}", match[3]
    return (path.name, f"{path.name}/", "") if path.is_dir() else (path.stem, path.name, path.name)


def _own_files(paths: list[tuple[Path, str]]) -> dict[str, bytes]:
    """One student's files by name, without any folder around all of the Python files."""
    files, size, given = dict[str, bytes](), 0, [name for _, name in paths]
    for path, name in paths:
        # Canvas renames a second upload of helper.py to helper-1.py.
        first = re.sub(r"-\d\d?(?=\.\w+$)", "", name)
        renamed = _CANVAS.fullmatch(path.name) and first not in (*given, *files)
        # But weights-10.csv may be a name of the student's own, so data keep both names.
        names = [name] if not renamed else [first] if name.endswith(_CODE) else {first, name}
        for own, content in (file for each in sorted(names) for file in _walk(path, Path(each))):
            if own in files:
                raise InputError(f"Two files are called {own}. Hand in only one of them.")
            files[own], size = content, size + len(content)
            if len(files) > _MOST_OWN_FILES or size > _MOST_OWN_BYTES:
                raise InputError(
                    f"An entry may have at most {_MOST_OWN_FILES:,} files, of "
                    f"{_MOST_OWN_BYTES / 1e6:g} MB in all."
                )
    around = posixpath.commonpath([posixpath.dirname(x) for x in files if is_python(x)] or [""])
    while around and f"{around}/__init__.py" in files:  # A package is imported by its name.
        around = posixpath.dirname(around)
    return {name.removeprefix(f"{around}/"): content for name, content in files.items()}


def _walk(path: Path, name: Path, unzip: bool = True) -> Iterator[tuple[str, bytes]]:
    """The files at a path, each with its name. A zip's files take its place."""
    if path.is_dir():
        for each in sorted(path.glob("*")):
            foreign = (each / "pyvenv.cfg").exists() or (each.is_symlink() and each.is_dir())
            if not (_is_hidden(each.name) or foreign):
                yield from _walk(each, name / each.name, unzip)
    elif unzip and path.suffix.lower() == ".zip":
        with unzipped(path) as folder:
            yield from _walk(folder, name.parent, unzip=False)
    elif is_python(path.name) or (path.is_file() and path.stat().st_size <= MOST_SOURCE_BYTES):
        yield _shown(name.as_posix()), read_bytes(path, MOST_SOURCE_BYTES)


def _may_hold_code(path: Path) -> bool:
    """So that a large folder of results or pictures is not taken for an entry over the limits."""
    return any(x.suffix.lower() in _CODE for x in itertools.chain([path], path.rglob("*")))


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name in ("__MACOSX", "__pycache__")


def _why_left_out(path: Path) -> str:
    if path.is_dir():
        inside = (name for _, _, names in os.walk(path) for name in sorted(names))
        return f"a folder, with {some_of(inside) or 'no files'}"
    if _is_hidden(path.name):
        return "a hidden file"
    zipped = path.suffix.lower() == ".zip"
    return "a zip with no Python file" if zipped else "its name does not end in .py"


def _shown(name: str) -> str:
    """Escape any bytes that are not valid text, as a name from a zip file may have."""
    return name.encode(errors="backslashreplace").decode()
