"""Tune a sweep. A *round* is one trial of every setting, and runs as one experiment."""

import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from coordlab.agents.errors import InputError
from coordlab.experiments.experiment import MAX_RUNS, Experiment, Setting, identity
from coordlab.experiments.running.execute import Progress, pool_for, run_experiment
from coordlab.experiments.running.pools import Pool
from coordlab.experiments.statistics import Estimate
from coordlab.experiments.storage import store
from coordlab.experiments.storage.results import Results
from coordlab.experiments.storage.writing import to_csv, write_text
from coordlab.experiments.sweeps import SweepFile, opened
from coordlab.experiments.tuning import files, folder
from coordlab.experiments.tuning.search import Search, Trial
from coordlab.experiments.tuning.space import spaces
from coordlab.model import run_seeds
from coordlab.model.core.progress import listener, stage, without_bars
from coordlab.model.core.randomness import fresh_seed

MAX_TRIALS = 10_000
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Tuning:
    """A finished tuning. `searches` has one for each setting, without trials if it has no space."""

    path: Path
    metric: str
    effort: str
    """What each setting got, in words."""
    searches: list[Search]


def tuning_seed(seed: int) -> int:
    """The seed of the trials. Its runs are those that would follow the longest possible sweep.

    No seed comes twice among an experiment's runs, so tuning and scoring never share one.
    """
    return int(run_seeds(seed, MAX_RUNS, MAX_RUNS + 1)[0])


def tune(
    source: str | Path | Mapping[str, Any],
    out: str | Path,
    *,
    trials: int = 40,
    runs: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    force: bool = False,
) -> Path:
    """Tune every setting of a sweep in the folder `out`, and return the path of `tuned.toml`.

    Pass that path to `sweep` for the scores. Each setting gets `trials` trials, of which the first
    has the defaults. A trial has `runs` runs (by default as many as the sweep), on seeds that the
    sweep never uses. The same call resumes, also with more trials. `source` and the other arguments
    are as for `sweep`.

    >>> from coordlab.experiments import load_sweep, tune
    >>> study = {"model": "coordination", "runs": 2, "seed": 1, "steps": 20}
    >>> study["parameters"] = {"learner": ["ljal", "dsa"]}
    >>> tuned = load_sweep(tune(study, "tuning", trials=3, jobs=1))
    >>> sorted(tuned.cases[1].scenario.given)
    ['learner', 'move_chance', 'steps', 'variant']
    """
    how: dict[str, Any] = {"jobs": jobs, "scheduler": scheduler, "progress": progress}
    return run_tuning(source, Path(out), trials=trials, runs=runs, force=force, **how).path


def run_tuning(
    source: str | Path | Mapping[str, Any],
    out: Path,
    *,
    trials: int,
    runs: int | None,
    force: bool,
    build: Callable[[SweepFile, Path], Experiment] = SweepFile.experiment,
    **how: Any,
) -> Tuning:
    """Do `tune`, and return all that it found. `build` makes the file's settings."""
    if not 1 <= trials <= MAX_TRIALS:
        raise InputError(f"trials must be between 1 and {MAX_TRIALS:,}, not {trials}.")
    path = out / folder.TUNED
    if not isinstance(source, Mapping) and Path(source).resolve() == path.resolve():
        raise InputError(f"Tuning would replace {source}. Choose another folder.")
    old = folder.read_plan(out)
    with opened(source) as (file, home):
        if file.design:
            raise InputError("a sampled design cannot be tuned. Remove design and samples.")
        table, file = file.ranges | file.tune, file.model_copy(update={"ranges": {}})
        sweep = build(file, home)
        seed = sweep.seed if sweep.seed is not None else old["seed"] if old else fresh_seed()
        file = file.model_copy(update={"seed": seed})
        files.tuned_file(file, [{}] * len(sweep.cases), home, out)  # Better to fail now than last.
        searches = _searches(sweep, table, tuning_seed(seed))
    metric = sweep.metric or sweep.model.metric_names[0]
    first = replace(
        sweep,
        runs=sweep.runs if runs is None else runs,
        seed=tuning_seed(seed),
        metric=metric,
        varied=[],
        series=False,
        curves=False,
        graphs=False,
        repeats=trials,
    )
    busy = [each for each in searches if each.space]
    plan = {"model": sweep.model.name, "seed": seed, "runs": first.runs, "metric": metric}
    with store.locked(out):
        folder.claim(out, old, plan | {"settings": list(map(_described, busy))}, force)
        if busy:
            _do_rounds(busy, first, out, **how)
        chosen = [each.best.values if each.best else {} for each in searches]
        effort = f"{trials:,} trial{'s' * (trials > 1)} "
        effort += f"of {first.runs:,} run{'s' * (first.runs > 1)}"
        heading = (
            f"# Written by `coordlab tune`, after {effort} for each setting.\n"
            "# Score it with `coordlab sweep`. Tuning has used none of its seeds.\n"
        )
        write_text(out / folder.TRIALS, to_csv(files.trials_table(busy, metric)))
        write_text(path, folder.with_checksum(heading + files.tuned_file(file, chosen, home, out)))
    for each in busy:
        if errors := [trial.error for trial in each.trials if trial.error]:
            label = each.setting.label
            _log.warning("%s: %d of %d trials failed: %s", label, len(errors), trials, errors[0])
    return Tuning(path, metric, effort, searches)


def _searches(sweep: Experiment, table: Mapping[str, Any], seed: int) -> list[Search]:
    metric = sweep.metric or sweep.model.metric_names[0]
    found = spaces([each.scenario for each in sweep.cases], table, seed)
    return [
        Search(setting, space, sweep.model.is_cost(metric, setting.scenario), seed)
        for setting, space in zip(sweep.cases, found, strict=True)
    ]


def _described(search: Search) -> dict[str, Any]:
    ranges = {name: str(axis) for name, axis in search.space.items()}
    values = identity(search.setting.scenario)
    return {"label": search.setting.label, "values": values, "ranges": ranges}


def _do_rounds(
    searches: Sequence[Search],
    like: Experiment,
    out: Path,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    pool: Pool | None = None,
) -> None:
    """Do or read `like.repeats` rounds. They share one progress bar and one pool of workers."""
    like = replace(like, cases=[Setting(x.setting.label, x.setting.scenario) for x in searches])
    total = like.repeats * like.total_runs
    workers = nullcontext(pool) if pool else pool_for(like, jobs, scheduler)
    with workers as pool, stage("Tuning", total):
        show = listener()

        def report(share: float) -> None:
            show((number + share) / like.repeats)
            if progress:
                progress(round((number + share) * like.total_runs), total)

        @without_bars()
        def run(cases: list[Setting]) -> Results:
            experiment, place = replace(like, cases=cases), folder.round_folder(out, number)
            done = folder.is_done(place, experiment)
            if done and number:  # The first round is always replayed in part, as a check.
                return Results(place)
            heard = None if done else lambda runs, of: report(runs / of)
            return run_experiment(experiment, place, pool=pool, progress=heard, export=False)

        for number in range(like.repeats):  # noqa: B007
            _do_round(searches, run)
        report(1)


def _do_round(searches: Sequence[Search], run: Callable[[list[Setting]], Results]) -> None:
    waiting, cases = [], []
    for search in searches:
        values, setting = search.propose(), search.setting
        if earlier := search.earlier(values):
            search.record(earlier)
            continue
        try:
            scenario = setting.scenario.with_values(values) if search.trials else setting.scenario
        except InputError as refusal:
            search.record(Trial(values, error=str(refusal)))
        else:
            waiting.append((search, values))
            cases.append(Setting(setting.label, scenario))
    if not cases:
        return
    results = run(cases)
    metric = results.manifest["metric"]
    for index, (search, values) in enumerate(waiting):
        label = search.setting.label
        error = next(filter(None, results.column(label, "error")), "")
        found = Estimate.of(results.column(label, metric))
        if not (error or found.runs or search.trials):
            raise InputError(
                f"In [{label}], {metric} has no value in any run. Choose another metric."
            )
        if not error and found.runs < (runs := results.runs_with(metric, index)):
            error = f"{metric} is undefined in {runs - found.runs:,} of {runs:,} runs."
        # The engines round differently, and that must not decide between two trials.
        score, ci95 = (float(f"{x:.10g}") for x in (found.mean, found.ci95))
        search.record(Trial(values, error=error) if error else Trial(values, score, ci95))
