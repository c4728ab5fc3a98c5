"""A model's page: one or two sides that step together on one seed."""

import json
import math
import time
from collections.abc import Sequence
from typing import Any

from coordlab.experiments import Experiment, Results, replay
from coordlab.experiments.conclusion import compare
from coordlab.experiments.experiment import Setting
from coordlab.experiments.statistics import shown
from coordlab.experiments.timing import guess_seconds
from coordlab.model import GraphLearningModel, InputError, ModelType
from coordlab.model.parameters import Parameters, Plain
from coordlab.model.views import Inspection
from coordlab.viz import words
from coordlab.viz.dashboard.limits import Limits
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

    def __init__(
        self, kind: ModelType, settings: Sequence[Parameters], seed: int, limits: Limits
    ) -> None:
        for params in settings:
            limits.check(kind.name, params)
        self.kind, self.seed, self.limits = kind, seed, limits
        self.sides = [Side(kind, params, seed) for params in settings]

    @property
    def step(self) -> int:
        """How far the run is."""
        return max(side.model.steps for side in self.sides)

    @property
    def last_step(self) -> int:
        """Where the longer side ends."""
        return max(side.params.steps for side in self.sides)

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
        for name, cap in self.limits.caps(kind.parameters_type).items():
            next(field for field in fields if field["name"] == name)["high"] = cap
        return {
            "model": kind.name,
            "title": kind.title,
            "unit": words.step_word(kind.name),
            "seed": self.seed,
            "lastStep": self.last_step,
            "speed": self.limits.graph_speed if kind is GraphLearningModel else 10,
            "fields": fields,
            "curves": [curve._asdict() for curve in kind.curves],
            "interventions": list(kind.parameters_type.event_kinds),
            "whyNot": kind.parameters_type.no_event_reason,
        }

    def restart(self) -> None:
        """Go back to step 0."""
        for side in self.sides:
            side.restart()

    def opened(self) -> Message:
        """All that the page needs to show a run that is at its start."""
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
        label = words.label(name, getattr(side.params, "sign", 1) < 0)
        return f"{label}: {'none' if value is None else f'{value:,.4g}'}"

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
        refusals = []
        for index in which:
            side = self.sides[index]
            try:
                if action.strip() == "add" and len(side.model.graph) >= self.limits.network_agents:
                    raise InputError(
                        f"The dashboard takes at most {self.limits.network_agents} agents."
                    )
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
        settings = [
            Setting("AB"[k], side.params, 0 if k else None) for k, side in enumerate(self.sides)
        ]
        seconds = sum(
            guess_seconds(Experiment(self.kind.name, settings), each) for each in settings
        )
        if seconds > self.limits.band_seconds:
            raise InputError(
                "Many runs of this size would take too long here. Use 'coordlab run --runs N'."
            )
        runs = int(min(2000, max(4, self.limits.band_seconds / seconds)))
        return Experiment(self.kind.name, settings, runs, self.seed)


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
    text = (
        f"{words.label(metric, results.settings[0]['minimise'])}, mean of "
        f"{min(row['runs'] for row in rows):,} runs: "
    )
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
    return {"sides": sides, "text": text}
