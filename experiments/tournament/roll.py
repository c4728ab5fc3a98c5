"""Whose ranking a results folder holds, so that another tournament does not replace it."""

import contextlib
import csv
import json
from pathlib import Path
from typing import NamedTuple, Self

from coordlab.agents.errors import some_of


class Roll(NamedTuple):
    """What a ranking was made from. A text is empty if it is not known."""

    files: dict[str, str]
    """The digest of each student's file, by the entry's name as `ranking.csv` has it."""
    folder: str = ""
    assignment: str = ""
    conditions: str = ""
    """A digest of the settings, the seed and Coordlab's code."""

    @classmethod
    def read(cls, path: Path, ranking: Path) -> Self:
        """The roll at `path`. If that is missing or damaged, the names in the ranking."""
        with contextlib.suppress(OSError, ValueError, TypeError):
            return cls(**json.loads(path.read_bytes()))
        with contextlib.suppress(OSError, ValueError, KeyError, csv.Error):
            rows = csv.DictReader(ranking.read_text(encoding="utf-8-sig").splitlines(True))
            return cls({row["entry"]: "" for row in rows if row["built_in"].lower() != "true"})
        return cls({})

    def objection(self, new: Self) -> str:
        """Why `new` is another tournament. Empty for resubmissions, late entries and the like."""
        if self.assignment not in ("", new.assignment) and self.conditions != new.conditions:
            return f"another assignment, {self.assignment!r}"
        arrived = [content for name, content in new.files.items() if name not in self.files]
        missing = [name for name in self.files if name not in new.files]
        gone = [name for name in missing if self.files[name] not in arrived]  # And not renamed.
        if gone and len(gone) + len(arrived) > len(self.files) - len(gone):
            return f"other entries ({some_of(gone)})"
        # Two classes may use the same names, such as group1.py. A folder that moved has its files.
        same = sum(content in new.files.values() for content in self.files.values())
        if self.folder not in ("", new.folder) and (gone or 2 * same < len(self.files)):
            return f"the entries in {self.folder}"
        return ""
