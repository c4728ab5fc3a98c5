"""A tuning folder: `tuning.json`, and an ordinary results folder for each round of trials."""

import json
import shutil
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from coordlab.experiments.experiment import Experiment
from coordlab.experiments.storage import manifest, resume
from coordlab.experiments.storage.writing import write_text
from coordlab.model import InputError

PLAN, ROUNDS, TUNED, TRIALS = "tuning.json", "trials", "tuned.toml", "trials.csv"
FORMAT = 1
Plan = dict[str, Any]
"""All that decides the trials. Each entry of `settings` has `values` and `ranges`."""


def round_folder(folder: Path, number: int) -> Path:
    """Where the runs of every setting's trial of this number are."""
    return folder / ROUNDS / f"{number:04}"


def read_plan(folder: Path) -> Plan | None:
    """The plan that the folder was begun with, if it was."""
    if not (folder / PLAN).exists():
        return None
    try:
        match json.loads((folder / PLAN).read_bytes()):
            case {"format": 1, "seed": int(), "settings": list()} as plan:
                return dict(plan)
    except (OSError, ValueError):
        pass
    raise InputError(f"{folder} holds a {PLAN} that Coordlab cannot read. Choose another folder.")


def claim(folder: Path, old: Plan | None, new: Plan, force: bool) -> None:
    """Check that the folder can hold this tuning, and write its plan."""
    new = json.loads(text := json.dumps({"format": FORMAT, **new}, indent=1))
    if old is None:
        for name in ROUNDS, TUNED, TRIALS:
            if (folder / name).exists() and (name == ROUNDS or not force):
                raise InputError(
                    f"{folder} holds a {name} that is not ours to replace. Choose another folder."
                )
    elif force:
        try:
            for name in TUNED, TRIALS:
                (folder / name).unlink(missing_ok=True)
            for each in (folder / ROUNDS).glob("[0-9]" * 4):
                shutil.rmtree(each)
        except OSError as error:
            raise InputError(f"Cannot replace {error.filename}: {error.strerror}.") from None
    elif difference := next(_differences(old, new), None):
        raise InputError(
            f"{folder} holds a different tuning: {difference[:300]}. Choose another folder, or add "
            "--force to replace its trials."
        )
    elif _is_edited(folder / TUNED):
        raise InputError(
            f"{folder / TUNED} has been edited, and tuning would replace it. Rename or delete it "
            "first. The trials are kept."
        )
    write_text(folder / PLAN, text + "\n")


def with_checksum(text: str) -> str:
    """The text of `tuned.toml`, under a line by which a later tuning notices an edit."""
    return f"# Checksum before any edit: {zlib.crc32(text.encode()):08x}\n{text}"


def _is_edited(path: Path) -> bool:
    text = path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""
    return bool(text) and text != with_checksum(text.partition("\n")[2])


def _differences(old: Plan, new: Plan) -> Iterator[str]:
    for name in "model", "seed", "runs", "metric":
        if old.get(name) != new[name]:
            yield f"its {name} is {old.get(name)}, not {new[name]}"
    if len(old["settings"]) != len(new["settings"]):
        yield f"it tunes {len(old['settings'])} settings, not {len(new['settings'])}"
    for before, now in zip(old["settings"], new["settings"], strict=False):
        for name, value in now["values"].items():
            if (stored := before["values"].get(name, value)) != value:
                was, wanted = ("empty" if x == "" else x for x in (stored, value))
                yield f"its {name} is {was}, not {wanted}"
        for name in before["ranges"] | now["ranges"]:
            was, wanted = (each["ranges"].get(name, "fixed") for each in (before, now))
            if was != wanted:
                yield f"its {name} is {was}, not {wanted}"


def is_done(folder: Path, experiment: Experiment) -> bool:
    """Whether a round's folder has all of these runs, undamaged and made by today's code."""
    if not (folder / manifest.NAME).exists():
        return False
    old, new = manifest.read(folder), manifest.describe(experiment, experiment.seed or 0, folder)
    before, now = (
        (x["versions"][-1], [(s.get("own_code"), s["identity"]) for s in x["settings"]])
        for x in (old, new)
    )
    held = sum(part.runs for part in resume.undamaged(folder, old))
    return before == now and held == experiment.total_runs
