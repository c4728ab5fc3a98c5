"""A results folder: a manifest, and Parquet files for each finished job.

A job's `runs` file is written last, so a job counts as done exactly when that file exists.
"""

import json
import platform
import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

import filelock
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from coordlab.experiments import replay
from coordlab.experiments.experiment import Experiment
from coordlab.experiments.jobs import Done, Job
from coordlab.experiments.writing import atomic, write_text
from coordlab.model import InputError, model_type
from coordlab.model.randomness import fresh_seed

FORMAT = 1
MANIFEST = "manifest.json"
_OUR_NAMES = ("parts", "runs.csv", "summary.csv", "curves.csv", "report.html", "curves.png")
_PACKAGES = ("coordlab", "mesa", "networkx", "numba", "numpy", "pyarrow", "scipy")

Manifest = dict[str, Any]


class Part(NamedTuple):
    """A finished job."""

    setting: int
    start: int
    stop: int

    def path(self, folder: Path, kind: str) -> Path:
        """Its `runs`, `curves` or `series` file."""
        return folder / "parts" / f"{self.setting:04}-{self.start:09}-{self.stop:09}.{kind}.parquet"


def list_parts(folder: Path) -> dict[int, list[Part]]:
    """The finished jobs of each setting, in order."""
    parts: dict[int, list[Part]] = {}
    for name in sorted(path.name for path in (folder / "parts").glob("*.runs.parquet")):
        if match := re.fullmatch(r"(\d+)-(\d+)-(\d+)\.runs\.parquet", name):
            part = Part(*map(int, match.groups()))
            parts.setdefault(part.setting, []).append(part)
    return parts


def read_manifest(folder: Path) -> Manifest:
    """The description of the experiment in a folder."""
    try:
        manifest: Manifest = json.loads((folder / MANIFEST).read_bytes())
        newer = manifest["format"] > FORMAT
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(
            f"{folder} is not a results folder: it has no readable {MANIFEST}."
        ) from None
    if newer:
        raise InputError(
            f"{folder} is in format {manifest['format']}. Upgrade Coordlab to open it."
        )
    return manifest


def read_part(folder: Path, part: Part, kind: str) -> pa.Table:
    """One file of a finished job."""
    path = part.path(folder, kind)
    try:
        with pq.ParquetFile(path) as file:
            return file.read(use_threads=False)
    except (OSError, pa.ArrowException):
        raise InputError(
            f"{path} is damaged. Delete {part.path(folder, 'runs').name} and run again."
        ) from None


def save(folder: Path, job: Job, done: Done) -> None:
    """Store a finished job."""
    names, steps = model_type(job.model).series_names, np.arange(1, job.params.steps + 1)
    curves = {"step": steps}
    for k, name in enumerate(names):
        curves |= {f"{name}_{field}": values[:, k] for field, values in vars(done.curves).items()}
    tables = {"curves": curves}
    if done.series is not None:
        index = {name: np.repeat(done.columns[name], len(steps)) for name in ("run", "run_seed")}
        values = {name: done.series[:, :, k].ravel() for k, name in enumerate(names)}
        tables["series"] = {**index, "step": np.tile(steps, len(done.series)), **values}
    for kind, columns in {**tables, "runs": done.columns}.items():
        table = pa.table(
            {name: pa.array(values, from_pandas=True) for name, values in columns.items()}
        )
        with atomic(Part(job.setting, job.start, job.stop).path(folder, kind)) as file:
            pq.write_table(table, file, use_dictionary=False)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Be the only writer in a folder. The system frees the lock if this process is killed."""
    lock = filelock.FileLock(folder / ".lock", blocking=False, is_singleton=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout:
        raise InputError(
            f"Another experiment is running in {folder}. Wait, or choose another folder."
        ) from None
    except OSError as error:
        raise InputError(f"Cannot use the folder {folder}: {error.strerror}.") from None
    try:
        yield
    finally:
        lock.release()


def claim(folder: Path, experiment: Experiment) -> int:
    """Start the experiment in a folder, or check that the folder holds it. Returns its seed."""
    if (folder / MANIFEST).exists():
        old = read_manifest(folder)
        new = _describe(experiment, old["seed"] if experiment.seed is None else experiment.seed)
        _check_same(folder, old, new)
        new["versions"] = old["versions"] + [v for v in new["versions"] if v not in old["versions"]]
    else:
        for name in _OUR_NAMES:
            if (folder / name).exists():
                raise InputError(
                    f"{folder} holds a {name} that is not ours to replace. Choose another folder."
                )
        new = _describe(experiment, fresh_seed() if experiment.seed is None else experiment.seed)
    write_text(folder / MANIFEST, json.dumps(new, indent=1, ensure_ascii=False) + "\n")
    (folder / "parts").mkdir(exist_ok=True)
    return int(new["seed"])


def _describe(experiment: Experiment, seed: int) -> Manifest:
    model, kind = experiment.model, experiment.model_type
    return {
        "format": FORMAT,
        "name": experiment.name,
        "model": model,
        "seed": seed,
        "run_seeds": "(seed + run * 0x9E3779B97F4B) mod 2**48",
        "runs": experiment.runs,
        "series": experiment.series,
        "metric": experiment.metric or kind.metric_names[0],
        "metrics": kind.metric_names,
        "series_names": kind.series_names,
        "varied": experiment.varied,
        "versions": [
            {"python": platform.python_version(), **{p: metadata.version(p) for p in _PACKAGES}}
        ],
        "settings": [
            {
                "label": each.label,
                "parameters": each.params.plain(),
                "identity": each.identity(),
                "baseline": each.baseline,
                "minimise": getattr(each.params, "sign", 1) < 0,
                "command": replay.command(model, each.params, seed, experiment.runs),
                "link": replay.link(model, each.params, seed),
            }
            for each in experiment.settings
        ],
    }


def _differences(old: Manifest, new: Manifest) -> Iterator[str]:
    for name in "model", "seed", "series":
        if old[name] != new[name]:
            yield f"its {name} is {old[name]}, not {new[name]}"
    if len(old["settings"]) != len(new["settings"]):
        yield f"it has {len(old['settings'])} settings, not {len(new['settings'])}"
    for before, now in zip(old["settings"], new["settings"], strict=True):
        for name, value in before["identity"].items():
            if now["identity"].get(name) != value:
                yield f"its {name} is {value}, not {now['identity'].get(name)}"


def _check_same(folder: Path, old: Manifest, new: Manifest) -> None:
    if difference := next(_differences(old, new), None):
        raise InputError(
            f"{folder} holds a different experiment: {difference[:300]}. Choose another folder."
        )
    reached = max((parts[-1].stop for parts in list_parts(folder).values()), default=0)
    if reached > new["runs"]:
        raise InputError(
            f"{folder} already holds runs up to {reached:,}. Ask for at least that many, or "
            "choose another folder."
        )
