"""`manifest.json`: which experiment a results folder holds."""

import functools
import hashlib
import json
import platform
from collections.abc import Iterator
from dataclasses import asdict
from importlib import metadata
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

import coordlab.agents
import coordlab.model
from coordlab.agents.registry import is_built_in
from coordlab.experiments.experiment import Experiment, first_runs_only, identity
from coordlab.experiments.storage import defaults, own_code, replay
from coordlab.experiments.storage.schema import Manifest, StoredSetting
from coordlab.experiments.storage.writing import write_text
from coordlab.model import InputError
from coordlab.model.core.graph_metrics import GRAPH_METRICS

FORMAT = 1
NAME = "manifest.json"
_PACKAGES = ("coordlab", "mesa", "networkx", "numba", "numpy", "pyarrow", "scipy")
_installed = functools.cache(metadata.version)


@functools.cache
def code_version() -> str:
    """The release, and a digest of the code that decides results."""
    digest = hashlib.sha256()
    for package in coordlab.agents, coordlab.model:
        for path in sorted(Path(package.__path__[0]).rglob("*.py")):
            digest.update(path.read_text(encoding="utf-8").encode())
    return f"{metadata.version('coordlab')} ({digest.hexdigest()[:8]})"


def read(folder: Path) -> Manifest:
    """The description of the experiment in a folder."""
    try:
        found = json.loads((folder / NAME).read_bytes())
        if found["format"] <= FORMAT:
            return TypeAdapter(Manifest).validate_python(found)
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(
            f"{folder} is not a results folder: it has no {NAME} that Coordlab can read."
        ) from None
    raise InputError(f"{folder} is in format {found['format']}. Upgrade Coordlab to open it.")


def settings_today(manifest: Manifest) -> list[StoredSetting]:
    """The stored settings, with commands and links that allow for defaults changed since."""
    if [each.get("coordlab") for each in manifest["versions"][-1:]] == [code_version()]:
        return manifest["settings"]
    return [defaults.with_todays_replay(each, manifest["model"]) for each in manifest["settings"]]


def write(folder: Path, manifest: Manifest, earlier: Manifest | None) -> None:
    """Store a description, and keep the versions that made the earlier runs."""
    versions = manifest["versions"]
    before = [each for each in earlier["versions"] if each not in versions] if earlier else []
    whole = {**manifest, "versions": before + versions}
    write_text(folder / NAME, json.dumps(whole, indent=1, ensure_ascii=False) + "\n")


def describe(experiment: Experiment, seed: int, folder: Path) -> Manifest:
    """The manifest of an experiment that runs in this folder."""
    kind = experiment.model
    versions = {name: _installed(name) for name in _PACKAGES} | {"coordlab": code_version()}
    about: Manifest = {
        "format": FORMAT,
        "name": experiment.name,
        "model": kind.name,
        "seed": seed,
        "run_seeds": "(seed + run * 0x9E3779B97F4B) mod 2**48",
        "runs": experiment.runs,
        "series": experiment.series,
        "graphs": experiment.graphs,
        "metric": experiment.metric or kind.metric_names[0],
        "metrics": experiment.with_graph_metrics(kind.metric_names),
        "series_names": experiment.with_graph_metrics(kind.series_names) * experiment.curves,
        "words": {x: GRAPH_METRICS[x].label for x in experiment.with_graph_metrics(())}
        | dict(kind.words),
        "cost_names": list(kind.cost_names),
        "world_names": [x for x in kind.parameters_type.world_names() if x not in experiment.tuned],
        "varied": experiment.varied,
        "versions": [{"python": platform.python_version(), **versions}],
        "settings": [
            {
                "label": each.label,
                "case": each.case,
                "parameters": each.scenario.params.plain(),
                "identity": identity(each.scenario),
                "chosen": [x for x in each.scenario.chosen() if x not in each.newer_defaults],
                "newer_defaults": each.newer_defaults,
                "own_code": own_code.digest(each.scenario),
                "sees": each.scenario.sight(),
                "notes": list(each.scenario.notes),
                "first_runs_only": first_runs_only(each.scenario),
                "baseline": each.baseline,
                "minimise": each.scenario.minimise,
                "command": replay.command(each.scenario, seed, experiment.runs, folder),
                "link": replay.link(each.scenario, seed),
            }
            for each in experiment.cases
        ],
    }
    return {**about, "design": asdict(experiment.design)} if experiment.design else about


def with_columns_of(old: Manifest, new: Manifest, model: type[Any]) -> Manifest:
    """The new manifest with the old one's columns, if only Coordlab has added columns since."""
    ours: Any = next(filter(is_built_in, model.__mro__))
    for before, now, allowed in (
        (old["metrics"], new["metrics"], ours.metric_names),
        (old["series_names"], new["series_names"], ours.series_names),
    ):
        if (
            not set(before) <= set(now) <= {*before, *allowed}
            or new["metric"] not in old["metrics"]
        ):
            return new
    return {**new, "metrics": old["metrics"], "series_names": old["series_names"]}


def differences(old: Manifest, new: Manifest, experiment: Experiment) -> Iterator[str]:
    """How the stored experiment differs from the one that is asked for."""
    for name in "model", "seed", "series", "metrics", "series_names":
        if old.get(name) != new.get(name):
            yield f"its {name} is {old.get(name)}, not {new.get(name)}"
    if old.get("graphs", False) != new["graphs"]:
        yield "it keeps no graphs" if new["graphs"] else "it keeps each run's last graph"
    if len(old["settings"]) != len(new["settings"]):
        yield f"it has {len(old['settings'])} settings, not {len(new['settings'])}"
    for stored, setting in zip(old["settings"], experiment.cases, strict=False):
        found, now = defaults.changed(stored, setting.scenario), identity(setting.scenario)
        for name in sorted(found, key=lambda name: name not in setting.scenario.given):
            yield f"its {name} is {found[name]}, not {now[name]}"
