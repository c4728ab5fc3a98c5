"""Some methods on one problem and the same seeds, at their defaults and after equal tuning."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from coordlab.experiments.papers.findings import TRIALS, Finding, Row, Runner, Settings, Table
from coordlab.experiments.statistics import Estimate, Reals
from coordlab.experiments.storage.results import Results


@dataclass(frozen=True)
class Contest:
    """Each method's runs before and after tuning, and the options that tuning chose."""

    defaults: Results
    tuned: Results
    chosen: Settings
    metric: str
    tuning_runs: int
    whole: Reals | None
    """For each run, the value that counts as 100%; None if the metric is shown as it is."""

    @classmethod
    def held(
        cls,
        run: Runner,
        name: str,
        model: str,
        world: Mapping[str, Any],
        methods: Settings,
        *,
        metric: str,
        runs: int,
        tuning_runs: int,
        percent_of: str | None = None,
    ) -> "Contest":
        """Tune each method for `metric` with `tuning_runs` runs a trial, and score it with `runs`.

        `--full` scores with three times as many. `percent_of` names a metric that is the same for
        all methods, such as the optimum.
        """
        runs, name = run.runs(runs, 3 * runs), f"rank-{name}"
        plain = {label: {**world, **values} for label, values in methods.items()}
        defaults = run(name, model, plain, runs, metric=metric)
        chosen = run.tune(f"{name}-tuning", model, plain, tuning_runs, metric)
        best = {label: values | chosen[label] for label, values in plain.items()}
        tuned = run(f"{name}-tuned", model, best, runs, metric=metric)
        whole = defaults.column(next(iter(methods)), percent_of) if percent_of else None
        return cls(defaults, tuned, chosen, metric, tuning_runs, whole)

    @property
    def both(self) -> dict[str, Results]:
        """The runs before and after tuning."""
        return {"defaults": self.defaults, "tuned": self.tuned}

    def _estimate(self, values: Reals) -> Estimate:
        if self.whole is not None:
            return Estimate.percent(values, self.whole)
        return Estimate.of(values * (100 if self.metric.startswith("profit_") else 1))

    def score(self, results: Results, method: str) -> Estimate:
        """A method's mean in `defaults` or in `tuned`. Shares are in percent."""
        return self._estimate(results.column(method, self.metric))

    def _lead(self, one: Reals, other: Reals) -> Estimate:
        return self._estimate(other - one if self.tuned.is_cost(self.metric, 0) else one - other)

    def claim(self, method: str, rival: str, case: str) -> Iterator[Finding]:
        """The claim that one method beats another, at their defaults and after tuning."""
        for how, results in self.both.items():
            lead = self._lead(*(results.column(x, self.metric) for x in (method, rival)))
            yield Finding(f"{method} beats {rival}", f"{case}, {how}", {"lead": lead})

    def rows(self) -> Iterator[Row]:
        """A row for each method. The gain from tuning is a difference on paired seeds."""
        for method, options in self.chosen.items():
            before, after = (x.column(method, self.metric) for x in (self.defaults, self.tuned))
            yield {
                "method": method,
                "defaults": self._estimate(before),
                "tuned": self._estimate(after),
                "gain": self._lead(after, before),
                "runs": len(after),
                "runs a trial": self.tuning_runs,
                "tuned options": " ".join(f"{name}={x}" for name, x in options.items()),
            }


def ranking(
    name: str, title: str, note: str, contests: Mapping[str, Contest]
) -> Iterator[Table | Row]:
    """A table with a row for each problem and method."""
    how = f"Each method had {TRIALS} trials of tuning, on seeds that no figure here uses."
    yield Table(name, title, f"{note} {how}")
    for problem, contest in contests.items():
        for row in contest.rows():
            yield {"problem": problem, **row}
