"""The Parquet files of a results folder, two to four for each finished job.

A job's `runs` file is written last, so a job counts as done exactly when that file exists.
"""

import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import filelock
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from coordlab.experiments.storage.schema import Manifest
from coordlab.experiments.storage.writing import atomic
from coordlab.model import InputError

ADVICE = ("advice/advice.json", "advice/links.csv", "advice/network.graphml")
_ALWAYS_EXPORTED = ("runs.csv", "summary.csv", "curves.csv", "report.html", "curves.png")
GRAPH_FILE = "graphs/setting-{}-run-{}.graphml"
Tables = dict[str, pa.Table]
"""What a job stores, by kind, in the order of writing."""


class Part(NamedTuple):
    """Runs `start` to `stop - 1` of one setting."""

    setting: int
    start: int
    stop: int

    @property
    def runs(self) -> int:
        """How many runs it has."""
        return self.stop - self.start

    def path(self, folder: Path, kind: str) -> Path:
        """Its `runs`, `curves`, `series` or `graphs` file."""
        return folder / f"parts/{self.setting:04}-{self.start:09}-{self.stop:09}.{kind}.parquet"

    def delete(self, folder: Path) -> None:
        """Remove the part's files. The `runs` file goes first, as it marks the part as done."""
        for kind in "runs", "series", "graphs", "curves":
            self.path(folder, kind).unlink(missing_ok=True)


def list_parts(folder: Path) -> list[Part]:
    """The finished jobs, in order."""
    files = (folder / "parts").glob("*.runs.parquet")
    matches = (re.fullmatch(r"(\d+)-(\d+)-(\d+)\.runs\.parquet", path.name) for path in files)
    return sorted(Part(*map(int, match.groups())) for match in matches if match)


def by_setting(parts: Iterable[Part]) -> dict[int, list[Part]]:
    """Parts that are in order, by their setting's index."""
    return {index: list(own) for index, own in groupby(parts, lambda part: part.setting)}


def exports(about: Manifest) -> list[str]:
    """The files that are made from this experiment's runs, apart from graphs."""
    has_tasks = any(each["parameters"].get("tasks") for each in about["settings"])
    return [*_ALWAYS_EXPORTED, *["sensitivity.csv"] * ("design" in about), *ADVICE * has_tasks]


def delete_exports(folder: Path, about: Manifest) -> None:
    """Remove the files that were made from the runs, because the runs are about to change."""
    graphs = folder.glob(GRAPH_FILE.format("[0-9]*", "[0-9]*")) if about.get("graphs") else ()
    for path in *(folder / name for name in exports(about)), *graphs:
        try:
            path.unlink(missing_ok=True)
        except OSError as error:  # On Windows, a spreadsheet may hold the file open.
            raise InputError(f"Cannot replace {path}: {error.strerror}.") from None


def read_part(folder: Path, part: Part, kind: str) -> pa.Table:
    """One file of a finished job. One that is not what was written raises InputError."""
    path = part.path(folder, kind)
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            table = file.read(use_threads=False)
        outline = (table.schema.metadata or {}).get(b"outline")
        if outline in (None, _outline(table)) and (
            kind != "runs" or np.array_equal(table["run"], np.arange(part.start, part.stop))
        ):
            return table
    except (OSError, ValueError, KeyError, pa.ArrowException):
        pass
    raise InputError(f"{path} is missing or damaged. Run the experiment again to mend it.")


def _outline(table: pa.Table) -> bytes:
    """A checksum of the table as it is read. Parquet's own checksums do not cover the footer."""
    checksum = 0
    for field in table.schema:
        column = table[field.name]
        is_text = pa.types.is_string(field.type)
        values = repr(column.to_pylist()).encode() if is_text else column.fill_null(0).to_numpy()
        about = repr((field.name, str(field.type), column.null_count)).encode()
        checksum = zlib.crc32(values, zlib.crc32(about, checksum))
    return str(checksum).encode()


def save(folder: Path, part: Part, tables: Tables) -> None:
    """Store a finished job.

    Waiting for the disk would take longer than many jobs do. If a power cut damages the latest
    files, their checksums show it, and those jobs are done again.
    """
    for kind, table in tables.items():
        outlined = table.replace_schema_metadata({"outline": _outline(table)})
        with atomic(part.path(folder, kind), wait=False) as file:
            pq.write_table(
                outlined,
                file,
                use_dictionary=False,
                write_statistics=False,
                write_page_checksum=True,
            )


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Be the only writer in a folder. The system frees the lock if this process is killed."""
    lock = filelock.FileLock(folder / ".lock", blocking=False, is_singleton=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        held = lock.acquire()
    except filelock.Timeout:
        raise InputError(
            f"Another experiment is running in {folder}. Wait, or choose another folder."
        ) from None
    except OSError as error:
        raise InputError(f"Cannot use the folder {folder}: {error.strerror}.") from None
    with held:
        yield
