"""Read a results folder as pandas frames. Summaries stream, so memory stays flat."""

import logging
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute
import pyarrow.csv
from pydantic import TypeAdapter

from coordlab.agents.errors import InputError, unknown
from coordlab.experiments.designs import Design
from coordlab.experiments.sensitivity import analyse
from coordlab.experiments.statistics import Gap, Gaps, Moments, Reals, adjusted, shown
from coordlab.experiments.storage import graphs, manifest, store
from coordlab.experiments.storage.shell import for_this_shell
from coordlab.experiments.storage.writing import atomic, to_csv, write_text
from coordlab.model import MODELS
from coordlab.model.core import progress
from coordlab.model.core.snapshot import AS_COSTS, in_words
from coordlab.model.formats.graphml import to_graphml
from coordlab.model.formats.spreadsheet import inert

# Runs are summed in blocks of this size, so that rounding does not depend on how the runs were
# split into jobs.
_WINDOW = 16_384
_MOST_RUNS_KEPT = 250_000  # Up to here, the metrics stay in memory once they have been read.
_FAILURES_LISTED = 100
_MOST_SAMPLED_CURVES = 1_000
_log = logging.getLogger(__name__)


class Results:
    """The results stored in `folder`, finished or not, as pandas frames.

    `sweep` and `run_experiment` return one, and `Results(folder)` opens a folder again later.
    `runs` has a row for each run, `summary` for each setting, and `curves` for each setting and
    step. A folder that holds no results raises InputError. One that lacks some of its runs logs
    a warning, which `unfinished` also holds.

    >>> from coordlab.experiments import Results, sweep
    >>> _ = sweep({"model": "coordination", "runs": 4, "seed": 1}, "results", jobs=1)
    >>> results = Results("results")
    >>> results.column("defaults", "reward").round(1).tolist()
    [300.9, 123.4, 230.5, 424.8]
    >>> len(results.runs), len(results.summary), len(results.curves)
    (4, 1, 200)
    """

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        self.manifest = manifest.read(self.folder)
        self.settings = manifest.settings_today(self.manifest)
        self.metrics = self.manifest["metrics"]
        self._has_cases = any(x.get("case") for x in self.settings) and "case" not in self.metrics
        stored = self.manifest.get("design")
        self.design = TypeAdapter(Design).validate_python(stored) if stored else None
        """How the settings were sampled, if they were."""
        self.exports_curves = not stored or len(self.settings) <= _MOST_SAMPLED_CURVES
        """False for a large design, whose curves would fill hundreds of megabytes."""
        self._rankings: dict[str, pd.DataFrame] = {}
        sights = {each.get("sees") for each in self.settings}
        learners = {each["parameters"].get("learner") for each in self.settings}
        self.sights_differ = len(sights) > 1 and len(learners) > 1
        """Whether it compares learners that were not all shown the same."""
        self._kept: dict[store.Part, Reals] = {}
        self._parts = store.by_setting(parts := store.list_parts(self.folder))
        held = sum(part.runs for part in parts)
        wanted = self.manifest["runs"] * len(self.settings)
        self.unfinished = f"Unfinished: {held:,} of {wanted:,} runs are done." * (held < wanted)
        """A sentence on how many runs the folder lacks; empty if it has them all."""
        if self.unfinished:
            _log.warning("%s: %s Run the experiment again to finish it.", folder, self.unfinished)

    def name(self, column: str) -> str:
        """Return the name of a metric in print. On a problem of costs, `reward` holds the cost."""
        costs = {each["minimise"] for each in self.settings}
        if column not in AS_COSTS or True not in costs:
            return column
        return column.replace("reward", "reward or cost" if False in costs else "cost")

    def label(self, name: str) -> str:
        """Return the text that labels the column `name`, or `step`, in tables and figures."""
        known = MODELS.get(self.manifest["model"])
        words = self.manifest.get("words", known.words if known else {})
        if self.name(name) == "reward or cost":
            return "Reward, or cost if the problem has costs"
        return in_words(name, words, self.name(name) in ("cost", "net_cost"))

    def is_cost(self, metric: str, index: int) -> bool:
        """Return whether a lower value of `metric` is better in the setting at `index`."""
        known = MODELS.get(self.manifest["model"])
        costs = self.manifest.get("cost_names", known.cost_names if known else ())
        turned = self.settings[index]["minimise"] and metric in (self.metrics[0], *AS_COSTS)
        return metric in costs or turned

    def is_of_the_world(self, name: str) -> bool:
        """Return whether the parameter `name` changes what the agents face, not their method."""
        if (names := self.manifest.get("world_names")) is None:
            known = MODELS.get(self.manifest["model"])
            names = known.parameters_type.world_names() if known else [name]
        return name in names

    def runs_with(self, metric: str, index: int) -> int:
        """Return how many runs of a setting are meant to have `metric`. A costly one gets fewer."""
        runs = self.manifest["runs"]
        return min(runs, self.settings[index].get("first_runs_only", {}).get(metric, runs))

    def _names(self, index: int) -> dict[str, Any]:
        """The first columns of a setting's rows: its label, and its case if cases have names."""
        setting = self.settings[index]
        case = {"case": setting.get("case") or setting["label"]} if self._has_cases else {}
        return {"setting": setting["label"], **case}

    def _tables(self, index: int, kind: str) -> Iterator[pa.Table]:
        return (store.read_part(self.folder, part, kind) for part in self._parts.get(index, []))

    def _frame(self, kind: str) -> pd.DataFrame:
        frames = []
        for index, setting in enumerate(self.settings):
            if tables := list(self._tables(index, kind)):
                frame = pa.concat_tables(tables).to_pandas()
                parameters = setting["parameters"] if kind == "runs" else {}
                constants = pd.DataFrame(self._names(index) | parameters, frame.index)
                frames.append(pd.concat([constants, frame], axis=1))
        return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()

    @cached_property
    def runs(self) -> pd.DataFrame:
        """One row for each run: setting, parameters, run, run_seed, metrics and error."""
        return self._frame("runs")

    @cached_property
    def series(self) -> pd.DataFrame:
        """One row for each step of each run; empty unless the experiment asked for series."""
        return self._frame("series") if self.manifest["series"] else pd.DataFrame()

    def column(self, label: str, name: str) -> Any:
        """Return the column `name` of the setting `label`, as an array in order of run."""
        parts = [table[name].to_numpy() for table in self._tables(self._index(label), "runs")]
        return np.concatenate(parts or [[]])

    def _index(self, label: str) -> int:
        if label not in (labels := [setting["label"] for setting in self.settings]):
            raise unknown("setting", label, labels)
        return labels.index(label)

    def graph(self, label: str, run: int = 0) -> nx.DiGraph:
        """Return the last graph of a run of the setting `label`, as `model.graph` had it.

        Runs count from 0. The experiment must have asked for `graphs`. If it did not, or if the run
        failed or is not done, this raises InputError.
        """
        if not self.manifest.get("graphs"):
            raise InputError(
                f"{self.folder} keeps no graphs. Run it with graphs = true, or with --graphs."
            )
        for part in self._parts.get(self._index(label), []):
            if run in range(part.start, part.stop):
                table = store.read_part(self.folder, part, "graphs")
                if text := table["graph"][int(run) - part.start].as_py():
                    return graphs.from_text(text)
                raise InputError(f"Run {run} of [{label}] failed, so it has no last graph.")
        raise InputError(f"{self.folder} holds no run {run!r} of [{label}]. Runs count from 0.")

    @cached_property
    def curves(self) -> pd.DataFrame:
        """One row for each setting and step, with each series' mean, 95% half-width and runs."""
        names, frames = self.manifest["series_names"], []
        for index, setting in enumerate(self.settings):
            total = None
            for table in self._tables(index, "curves"):
                fields = (
                    [table[f"{n}_{field}"].to_numpy() for n in names]
                    for field in ("count", "mean", "scatter")
                )
                moments = Moments(*map(np.array, fields))
                total = total + moments if total else moments
            if total:
                columns: dict[str, Any] = {
                    "setting": setting["label"],
                    "step": table["step"].to_numpy(),
                }
                for k, name in enumerate(names):
                    columns |= {name: total.means[k], f"{name}_ci95": total.ci95[k]}
                    columns[f"{name}_runs"] = total.count[k].astype(int)
                frames.append(pd.DataFrame(columns))
        return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()

    def _windows(self, index: int) -> Iterator[Reals]:
        """Blocks with a row per run: its metrics, then 1 if it failed. A missing run is NaN."""
        parts = self._parts.get(index, [])
        for start in range(0, self.manifest["runs"], _WINDOW):
            stop = min(start + _WINDOW, self.manifest["runs"])
            window = np.full((stop - start, len(self.metrics) + 1), np.nan)
            for part in parts:
                if part.start < stop and part.stop > start:
                    rows = self._kept[part] if part in self._kept else self._read_runs(part)[1]
                    rows = rows[max(0, start - part.start) : stop - part.start]
                    window[max(0, part.start - start) :][: len(rows)] = rows
            yield window

    def _read_runs(self, part: store.Part) -> tuple[pa.Table, Reals]:
        """A job's table, and its rows as `_windows` has them."""
        table = store.read_part(self.folder, part, "runs")
        failed = pa.compute.not_equal(table["error"], "").to_numpy()
        rows = np.column_stack([*(table[name].to_numpy() for name in self.metrics), failed])
        if self.manifest["runs"] * len(self.settings) <= _MOST_RUNS_KEPT:
            self._kept[part] = rows
        return table, rows

    def _summary_row(self, index: int) -> dict[str, Any]:
        setting = self.settings[index]
        baseline = setting["baseline"]
        own, paired = Moments.none(len(self.metrics) + 1), Gaps(len(self.metrics) + 1)
        others = None if baseline is None else self._windows(baseline)
        for window in self._windows(index):
            own += Moments.of(window)
            if others:
                paired.add(window - next(others))
        gaps = paired.moments
        row = {
            **self._names(index),
            **{name: setting["parameters"].get(name) for name in self.manifest["varied"]},
        }
        if self.sights_differ:
            row["sees"] = setting.get("sees")
        failed = round(own.mean[-1] * own.count[-1])
        row |= {"runs": int(own.count[-1]) - failed, "failed": failed}
        row["baseline"] = "" if baseline is None else self.settings[baseline]["label"]
        columns: dict[str, Any] = {
            "": own.means,
            "_ci95": own.ci95,
            "_runs": own.count.astype(int),
            "_diff": gaps.means,
            "_diff_ci95": gaps.ci95,
            "_p": [each.p for each in paired.tested()],
            "_p_adjusted": np.full(len(self.metrics), np.nan),
            "_pairs": gaps.count.astype(int),
        }
        for k, name in enumerate(self.metrics):
            row |= {name + suffix: values[k] for suffix, values in columns.items()}
        return row | {"command": for_this_shell(setting["command"]), "link": setting["link"]}

    @cached_property
    def summary(self) -> pd.DataFrame:
        """One row for each setting: means, and paired differences from its baseline.

        For the metric `reward`, the mean is in the column `reward`, and half the width of its 95%
        interval in `reward_ci95`. `reward_runs` is the number of runs that have this metric.
        `reward_diff` and `reward_diff_ci95` give the difference from the baseline, over
        `reward_pairs` pairs of runs. `reward_p` is its p-value, and `reward_p_adjusted` is
        corrected for multiple comparisons. Both are NaN if the difference is the same in every run.
        """
        frame = pd.DataFrame([self._summary_row(index) for index in range(len(self.settings))])
        for name in self.metrics:
            frame[f"{name}_p_adjusted"] = adjusted(frame[f"{name}_p"])
        return frame

    def sensitivity(self, metric: str | None = None) -> pd.DataFrame:
        """Return a sampled design's ranking of the parameters, as in `sensitivity.csv`.

        `metric` is by default the experiment's own. Without a design, this raises InputError.
        """
        metric, design = metric or self.manifest["metric"], self.design
        if not design:
            raise InputError(f"{self.folder} holds no sampled design. That takes [ranges].")
        if metric not in self.metrics:
            raise unknown("metric", metric, self.metrics)
        if metric not in self._rankings:
            column, frames = self.metrics.index(metric), {}
            points = pd.DataFrame([x["parameters"] for x in self.settings[: design.size]])
            for k, group in enumerate(design.groups):
                own = range(k * design.size, (k + 1) * design.size)
                values = [np.concatenate([x[:, column] for x in self._windows(i)]) for i in own]
                frames[group, metric] = analyse(design, points, np.array(values))
            frame = pd.concat(frames, names=["group", "metric"]).reset_index([0, 1])
            self._rankings[metric] = frame.reset_index(drop=True)
        return self._rankings[metric]

    def gap(self, index: int, other: int, metric: str) -> Gap:
        """Return the paired difference of the setting at `index` from that at `other`."""
        gaps, column = Gaps(1), [self.metrics.index(metric)]
        for own, others in zip(self._windows(index), self._windows(other), strict=True):
            gaps.add((own - others)[:, column])
        return gaps.tested()[0]

    def mean_text(self, index: int, metric: str) -> str:
        """Return a setting's mean and interval, with their run count if some runs lack them."""
        return self._text(index, metric, f"{metric}_runs", "run", "")

    def difference_text(self, index: int, metric: str) -> str:
        """Return a setting's paired difference from its baseline, in the manner of `mean_text`."""
        return self._text(index, f"{metric}_diff", f"{metric}_pairs", "pair", "+")

    def _text(self, index: int, column: str, counted: str, unit: str, sign: str) -> str:
        mean, ci95, count, runs = (
            self.summary[name].iloc[index] for name in (column, f"{column}_ci95", counted, "runs")
        )
        fewer = f" ({count:,} {unit}{'s' * int(count > 1)})" if 0 < count < runs else ""
        return shown(mean, ci95, sign) + fewer

    @property
    def failed(self) -> int:
        """How many runs raised an error."""
        return int(self.summary["failed"].sum())

    @cached_property
    def failures(self) -> list[dict[str, Any]]:
        """The setting, seed and error of the first hundred failed runs."""
        found = (
            {"setting": self.settings[index]["label"], **row}
            for index in self.summary.index[self.summary["failed"] > 0]
            for table in self._tables(index, "runs")
            for row in table.select(["run_seed", "error"]).to_pylist()
            if row["error"]
        )
        return list(islice(found, _FAILURES_LISTED))

    def export(self) -> None:
        """Write the CSV files, and any graphs as GraphML."""
        runs = self.manifest["runs"]
        names = dict.fromkeys(name for each in self.settings for name in each["parameters"])
        with atomic(self.folder / "runs.csv") as file:
            for index, setting in enumerate(self.settings):
                constants = {**self._names(index), **names, **setting["parameters"]}
                for table, _ in map(self._read_runs, self._parts.get(index, [])):
                    progress.report((index + table["run"][0].as_py() / runs) / len(self.settings))
                    columns = {k: pa.repeat(inert(v), len(table)) for k, v in constants.items()}
                    columns |= {name: table[name] for name in table.column_names}
                    for name in set(table.column_names) - {"run", "run_seed", *self.metrics}:
                        columns[name] = pa.array(map(inert, table[name].to_pylist()), pa.string())
                    options = pyarrow.csv.WriteOptions(include_header=not file.tell())
                    pyarrow.csv.write_csv(pa.table(columns), file, options)
        write_text(self.folder / "summary.csv", to_csv(self.summary))
        if self.exports_curves:
            write_text(self.folder / "curves.csv", to_csv(self.curves))
        if self.design:
            write_text(self.folder / "sensitivity.csv", to_csv(self.sensitivity()))
        if self.manifest.get("graphs"):
            self._export_graphs()

    def _export_graphs(self) -> None:
        try:
            (self.folder / "graphs").mkdir(exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot use {self.folder / 'graphs'}: {error.strerror}.") from None
        for index in range(len(self.settings)):
            for row in (x for table in self._tables(index, "graphs") for x in table.to_pylist()):
                progress.report(1)
                if row["graph"]:
                    with atomic(self.folder / store.GRAPH_FILE.format(index, row["run"])) as file:
                        file.write(to_graphml(graphs.from_text(row["graph"])))
