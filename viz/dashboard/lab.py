"""A model's page: one or two sides that step together on one seed."""

import inspect
import json
import math
import time
from collections.abc import Sequence
from typing import Any

from coordlab.experiments import Experiment, Results
from coordlab.experiments.conclusion import compare
from coordlab.experiments.experiment import Case
from coordlab.experiments.statistics import shown
from coordlab.experiments.storage import replay
from coordlab.experiments.storage.writing import to_csv
from coordlab.model import InputError
from coordlab.model.core.events import Event, declared_by
from coordlab.model.core.parameters import Plain
from coordlab.model.core.scenario import Scenario
from coordlab.model.core.snapshot import Inspection, in_words
from coordlab.viz.dashboard.limits import Limits, seconds
from coordlab.viz.dashboard.side import Message, Side

SLICE_SECONDS = 0.1
"""No request steps for much longer, so a click is answered soon and a closed tab costs nothing."""
_BAND_POINTS = 400

Target = tuple[int, str, list[int]]
"""A side, a kind of thing on it, and its numbers."""


class Encoded(str):
    """JSON for the page. As text, frames pass through the server's process at next to no cost."""

    @classmethod
    def of(cls, value: object) -> "Encoded":
        """Encode a value, unless that is done."""
        if isinstance(value, Encoded):
            return value
        return cls(json.dumps(value, allow_nan=False, separators=(",", ":")))


class Lab:
    """Side A, and side B when comparing. A session calls its methods, often in another process."""

    def __init__(self, scenarios: Sequence[Scenario[Any]], seed: int, limits: Limits) -> None:
        for scenario in scenarios:
            limits.check(scenario)
        self.kind, self.seed, self.limits = scenarios[0].model, seed, limits
        self.sides = [Side(scenario, seed) for scenario in scenarios]

    @property
    def step(self) -> int:
        """How far the run is."""
        return max(side.model.steps for side in self.sides)

    @property
    def last_step(self) -> int:
        """Where the longer side ends."""
        return int(max(x.params.steps if x.model.running else x.model.steps for x in self.sides))

    def query(self) -> dict[str, Plain]:
        """What a link must hold. Side B appears as its differences, each after `b.`."""
        first, *others = (side.values for side in self.sides)
        query: dict[str, Plain] = first | {"seed": self.seed}
        for second in others:
            # An empty value takes back one of A's.
            differences = {
                k: second.get(k, "") for k in first | second if first.get(k) != second.get(k)
            }
            query |= {f"b.{name}": value for name, value in differences.items()} or {"compare": 1}
        return query

    def describe(self) -> Message:
        """The model, its controls and its charts."""
        kind, fields = self.kind, self.kind.parameters_type.describe()
        caps, minimise = self.limits.caps(kind), all(x.scenario.minimise for x in self.sides)
        for field in fields:
            if field["name"] in caps and field["kind"] == "int":
                field["high"] = min(caps[field["name"]], field["high"] or math.inf)
        return {
            "model": kind.name,
            "title": kind.title,
            "unit": in_words("step", kind.words),
            "seed": self.seed,
            "lastStep": self.last_step,
            "speed": kind.speeds[self.limits.room],
            "fields": fields,
            "curves": [{"label": x.title(minimise), "columns": x.columns} for x in kind.curves],
            "legend": {k: text for side in self.sides for k, text in side.model.legend().items()},
            "hasTraffic": self.sides[0].model.traffic() is not None,
            "interventions": {
                word: {"example": each.example, "help": inspect.getdoc(getattr(kind, each.method))}
                for word, each in declared_by(kind).items()
            },
        }

    def restart(self) -> None:
        """Go back to step 0."""
        for side in self.sides:
            side.restart()

    def opened(self) -> Message:
        """All that a page needs to show the run as it stands."""
        for side in self.sides:
            side.resend()
        return {"lab": self.describe(), "state": self.state(), "frame": self.frame()}

    def state(self) -> Message:
        """The parts that an intervention changes."""
        return {
            "sides": [side.describe() for side in self.sides],
            "address": replay.address(self.kind.name, self.query()),
        }

    def frame(self) -> Message:
        """The picture of every side."""
        frame: Message = {"step": self.step, "sides": [side.frame() for side in self.sides]}
        if notices := [notice for side in self.sides for notice in side.notices]:
            frame |= {"notices": notices, "state": self.state()}
            for side in self.sides:
                side.notices.clear()
        if self.step >= self.last_step:
            frame["results"] = [self._results(side) for side in self.sides]
        return frame

    def _results(self, side: Side) -> str:
        name = self.kind.metric_names[0]
        value = side.model.metrics()[name]
        label = in_words(name, self.kind.words, side.scenario.minimise)
        if value is None:
            return f"{label}: none"
        return f"{label}: {value:{',.0f' if 1000 <= abs(value) < 1e15 else '.4g'}}"

    def _run_to(self, step: int, deadline: float) -> None:
        """Step all sides until there or past the deadline; once at least, if there is a way."""
        while self.step < min(step, self.last_step):
            for side in self.sides:
                side.step()
            if time.monotonic() > deadline:
                break

    def advance(self, count: int, stride: int, until: int, target: Target | None) -> Encoded:
        """Up to `count` frames, `stride` steps apart, as far as `until`; then a look inside."""
        deadline, frames = time.monotonic() + SLICE_SECONDS, []
        for _ in range(count):
            self._run_to(min(self.step + stride, until), deadline)
            frames.append(self.frame())
            if self.step >= min(until, self.last_step) or time.monotonic() > deadline:
                break
        return Encoded.of({"frames": frames, "inspection": self.inspect(target)})

    def seek(self, step: int) -> Message:
        """Move towards a step for one slice of time. The page asks again until it is there."""
        if step < self.step:
            self.restart()
        self._run_to(step, time.monotonic() + SLICE_SECONDS)
        return self.frame()

    def inspect(self, target: Target | None) -> Inspection | None:
        """Look inside an agent, an edge or a token."""
        if target is None or target[0] >= len(self.sides):
            return None
        return self.sides[target[0]].model.inspect(*target[1:])

    def intervene(self, action: str, only: int | None) -> Message:
        """Act on one side, or on both. It is an error only if all refuse."""
        which = range(len(self.sides)) if only is None else [only]
        refusals, most = [], self.kind.most_agents[self.limits.room]
        for index in which:
            side = self.sides[index]
            try:
                adds = side.scenario.intervention(Event.parse(0, action).kind).adds_agent
                if adds and len(side.model.graph) >= most:
                    raise InputError(f"The dashboard takes at most {most} agents.")
                side.intervene(action)
            except InputError as error:
                refusals.append(f"{'AB'[index]}: {error}" if len(self.sides) > 1 else str(error))
        if len(refusals) == len(which):
            raise InputError(" ".join(refusals))
        return {"state": self.state(), "frame": self.frame(), "refusals": refusals}

    def download(self, what: str, side: int) -> tuple[str, bytes]:
        """The name and content of a file about one side's run."""
        ending, content = self.sides[side].download(what)
        return f"{self.kind.name}-seed{self.seed}{'-b' * side}.{ending}", content

    def many_runs(self) -> Experiment:
        """These settings on as many seeds as the budget allows."""
        cases = [Case("AB"[k], x.scenario, 0 if k else None) for k, x in enumerate(self.sides)]
        each = sum(seconds(case.scenario, Experiment(cases).in_batches(case)) for case in cases)
        if each > self.limits.band_seconds:
            raise InputError(
                "Many runs of this size would take too long here. Lower steps or n_agents, or use "
                "'coordlab run --runs N'."
            )
        return Experiment(cases, int(min(2000, max(4, self.limits.band_seconds / each))), self.seed)


def bands(results: Results) -> Message:
    """Means and intervals for the charts, and the comparison in words."""
    sides = []
    for setting in results.settings:
        curve = results.curves[results.curves["setting"] == setting["label"]]
        curve = (
            curve.iloc[::-1]
            .iloc[:: -(-len(curve) // _BAND_POINTS)]
            .iloc[::-1]
            .drop(columns="setting")
        )
        sides.append(
            {
                name: [None if math.isnan(x) else x for x in column.tolist()]
                for name, column in curve.items()
            }
        )
    metric, rows = results.manifest["metric"], results.summary.to_dict("records")
    means: list[Any] = [shown(row[metric], row[f"{metric}_ci95"]) for row in rows]
    text = f"{results.label(metric)}, mean of {min(row['runs'] for row in rows):,} runs: "
    if len(rows) == 1:
        text += f"{means[0]}."
    else:
        sign, obstacle, difference = compare(results, 1, metric)
        verdict = ("Too close to call", "B is higher", "A is higher")[sign]
        verdict = (
            f"No verdict: {obstacle}"
            if obstacle
            else f"{verdict}: B \N{MINUS SIGN} A = {difference}"
        )
        text += f"A {means[0]}, B {means[1]}. {verdict}."
    if results.failed:
        text += f" {results.failed} runs are left out. {results.failures[0]['error']}"
    return {"sides": sides, "text": text, "curves": to_csv(results.curves)}
