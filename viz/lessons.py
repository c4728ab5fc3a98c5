"""Lessons are TOML files: a preset, a question, and a claim that many runs can check."""

import math
import re
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from coordlab.agents.errors import naming, unknown
from coordlab.experiments import Experiment, Results, run_experiment
from coordlab.experiments.conclusion import compare
from coordlab.experiments.experiment import Case
from coordlab.experiments.papers.findings import Finding
from coordlab.experiments.statistics import Estimate
from coordlab.model import InputError, model_type
from coordlab.model.core.parameters import Plain, Spec, checked_seed
from coordlab.model.formats.text import read_bytes
from coordlab.model.formats.toml import MAX_BYTES, read_toml

BUILT_IN = Path(__file__).with_name("lesson_files")


class Claim(Spec):
    """What a lesson asserts about the mean of a metric, over many runs."""

    text: str = Field(max_length=2000)
    metric: str
    runs: int = Field(20, ge=2, le=100_000)
    higher: Literal["A", "B"] | None = None
    above: float | None = None
    below: float | None = None
    """`above` and `below` bound side A."""

    def holds(self, results: Results) -> bool:
        """Whether every run finished, and the evidence is on the claim's side."""
        first = results.summary.iloc[0]
        side_a = Estimate(first[self.metric], first[f"{self.metric}_ci95"], first["runs"])
        low = -math.inf if self.above is None else self.above
        high = math.inf if self.below is None else self.below
        wanted = {"A": -1, "B": 1}.get(self.higher or "")
        return (
            not results.failed
            and (wanted is None or compare(results, 1, self.metric).sign == wanted)
            and Finding("", "", {"": side_a}, low, high).judged_alone() == "holds"
        )


class Lesson(Spec):
    """Side A runs `parameters`. Side B, if there is one, runs them with `compare` on top."""

    title: str = Field(max_length=200)
    model: str
    question: str = Field(max_length=2000)
    watch: str = Field("", max_length=2000)
    try_this: str = Field("", max_length=2000)
    seed: int = 1
    speed: int | None = Field(None, ge=1, le=500)
    pause_at: int | None = Field(None, ge=1, le=1_000_000)
    parameters: dict[str, Plain] = {}
    compare: dict[str, Plain] | None = None
    claim: Claim | None = None

    @property
    def sides(self) -> list[dict[str, Plain]]:
        """The parameter values of each side."""
        return [self.parameters] + (
            [] if self.compare is None else [self.parameters | self.compare]
        )

    def check(self, out: str | Path, **options: Any) -> bool:
        """Test the claim on many seeds, storing the runs in the folder `out`."""
        if self.claim is None:
            raise InputError(f"The lesson {self.title!r} makes no claim.")
        prepare = model_type(self.model).prepare
        cases = [
            Case("AB"[k], prepare(side), 0 if k else None) for k, side in enumerate(self.sides)
        ]
        experiment = Experiment(cases, self.claim.runs, self.seed)
        return self.claim.holds(run_experiment(experiment, out, **options))


def read_lesson(name: str, content: bytes) -> Lesson:
    """Check a lesson file's content, its parameters included. A lesson can name no file."""
    with naming(name):
        values = read_toml(content)
        if isinstance(values.get("claim"), dict):
            with naming("claim"):
                values["claim"] = Claim.parse(values["claim"])
        lesson = Lesson.parse(values)
        kind, claim = model_type(lesson.model), lesson.claim
        checked_seed(lesson.seed)
        for side in lesson.sides:
            kind.prepare(side, folder=None)
        if claim and claim.metric not in kind.metric_names:
            raise unknown("metric", claim.metric, kind.metric_names)
        if claim and (claim.higher, claim.above, claim.below) == (None, None, None):
            raise InputError("a claim needs 'higher', 'above' or 'below'.")
        if claim and claim.higher and lesson.compare is None:
            raise InputError("a claim with 'higher' needs a [compare] table for side B.")
    return lesson


def load_lesson(path: str | Path) -> Lesson:
    """Read a lesson file."""
    return read_lesson(str(path), read_bytes(Path(path), MAX_BYTES))


def lesson_files(folder: Path) -> dict[str, Path]:
    """In order of file name, by that name less any leading number, unless that is taken."""
    files: dict[str, Path] = {}
    for path in sorted(folder.glob("[!.]*.toml")):
        names = re.sub(r"^\d+-", "", path.stem), path.stem, path.name
        files[next(name for name in names if name not in files)] = path
    return files


def load_lessons(*folders: Path) -> dict[str, Lesson]:
    """Each folder's lessons by name. The first folder to have a name keeps it."""
    lessons: dict[str, Lesson] = {}
    for name, path in (item for folder in folders for item in lesson_files(folder).items()):
        lessons.setdefault(name, load_lesson(path))
    return lessons
