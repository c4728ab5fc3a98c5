"""What the Experiments page holds. The form and the text are two views of one sweep file."""

import itertools
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import solara
import tomlkit
from tomlkit.exceptions import TOMLKitError

from coordlab.model import MODELS, model_type
from coordlab.model.core.randomness import fresh_seed
from coordlab.model.core.words import field_name
from coordlab.model.formats.toml import read_toml
from coordlab.viz.dashboard.runs.session import Session
from coordlab.viz.dashboard.runs.sweep_preview import idle, range_ends, scenarios
from coordlab.viz.dashboard.runs.uploads import SUFFIXES, TABLES, TAKES_FILES
from coordlab.viz.dashboard.server.limits import MAX_TEXT
from coordlab.viz.dashboard.state.notice import Notice, shows_errors
from coordlab.viz.words import in_brief

EXAMPLES = {
    "Graphs and noise": """name = "Graphs and noise"
model = "coordination"
runs = 1000
seed = 1
baseline = { graph = "independent" }

[parameters]
graph = ["independent", "matched", "complete"]
noise = [0, 50, 100]
""",
    "Ways to adapt": """name = "Ways to adapt"
model = "task-network"
runs = 6
seed = 1
steps = 1000

[parameters]
adaptation = ["static", "random", "learn-adapt"]
n_agents = 30
""",
    "Made-up help desk": """name = "A made-up help desk"
model = "task-network"
runs = 6
seed = 1

[parameters]
staff = "help-desk"
tasks = "help-desk"
adaptation = ["static", "learn-adapt"]
pinned = "hierarchy"
""",
    "What matters most": """name = "What matters most"
model = "coordination"
runs = 20
seed = 1
design = "latin"
samples = 60

[ranges]
n_actions = [2, 6]
noise = [0, 200]
temperature = { low = 10, high = 10000, scale = "log" }
""",
}
_RANGES = -1
"""Stands for the ranges, where a number would name a case."""
_TITLES = [read_toml(text.encode())["name"] for text in EXAMPLES.values()]


class SweepPage:
    """The text of the sweep file. The form edits single keys, and keeps the file's comments."""

    def __init__(self, session: Session, notice: Notice) -> None:
        self.session, self.notice, self._origin = session, notice, ""
        self.text = solara.reactive(next(iter(EXAMPLES.values())))
        self._others: dict[object, str] = {}
        self.tunes, self.trials = solara.reactive(False), solara.reactive(20)
        self.work = solara.reactive(None)
        self.uploaded = solara.reactive(0)
        """Counts uploads. After each, the sweep is checked again: a missing file may have come."""

    def open(self, origin: str, kept: Mapping[str, str]) -> None:
        """Open the page. `kept` has the texts of the controls that the tab saved earlier."""
        self._origin = origin
        self.text.set(kept.get("sweep", self.text.peek()))
        if "tunes" in kept:
            self.tunes.set(kept["tunes"] == "true")
        with suppress(KeyError, ValueError):
            self.trials.set(int(kept["trials"]))

    def read(self) -> dict[str, Any] | None:
        """The sweep for the form, with `steps` among the parameters. None if it is unreadable."""
        try:
            return _for_form(tomlkit.parse(self.text.value[:MAX_TEXT]))
        except (TOMLKitError, ValueError):
            return None

    def tuning_trials(self) -> int | None:
        """The trials of each setting, or None if the sweep is not tuned. A design never is."""
        return (
            self.trials.value if self.tunes.value and "design" not in (self.read() or {}) else None
        )

    def write(self, text: str, removed: Sequence[str] = ()) -> None:
        """Change the text. If that removes some of the viewer's work, offer the old text back."""
        self.notice.tell()
        self.notice.removed(removed, partial(self.write, self.text.peek()))
        self.text.set(text)
        if (work := self.work.peek()) and work.error:
            self.work.set(None)

    def replace(self, text: str) -> None:
        """Put another sweep in place of this one."""
        own = self.text.peek() not in (text, "", *EXAMPLES.values())
        self.write(text, ["your sweep"] * own)

    def set(self, name: str, value: Any) -> None:
        """Change a key at the top of the file. None removes it."""
        document = tomlkit.parse(self.text.peek())
        _put(document, name, value)
        self.write(tomlkit.dumps(document))

    def set_model(self, model: str) -> None:
        """Switch models. Each model's sweep is kept, so switching by mistake loses nothing."""
        sweep = self.read() or {}
        self._others[sweep.get("model")] = self.text.peek()
        kept: dict[str, Any] = {key: sweep[key] for key in ("runs", "seed") if key in sweep}
        self.replace(self._others.get(model) or tomlkit.dumps({"model": model, **kept}))

    def set_design(self, design: str) -> None:
        """Choose a sampled design, or with "" a grid. Lists of numbers become ranges, and back."""
        sweep, document, removed = self.read() or {}, tomlkit.parse(self.text.peek()), []
        if not design:
            document.pop("ranges", None)
            for name, given in sweep["ranges"].items():
                ends = range_ends(given)
                choices = given.get("choices") if isinstance(given, dict) else given
                _put(document.setdefault("parameters", {}), name, [*ends[:2]] if ends else choices)
        elif "design" not in sweep:
            for name, values in sweep["parameters"].items():
                numbers = isinstance(values, list) and all(type(x) in (int, float) for x in values)
                if numbers and len(values) > 1:
                    _put_range(document, name, [min(values), max(values)])
                    removed.append(_in_words(name, values))
        _put(document, "samples", None)
        _put(document, "design", design or None)
        self.write(tomlkit.dumps(document), removed)

    def set_range(self, name: str, low: Any, high: Any, log: bool = False) -> None:
        """Give a parameter a range in place of its values."""
        document, ends = tomlkit.parse(self.text.peek()), {"low": low, "high": high, "scale": "log"}
        _put_range(document, name, ends if log else [low, high])
        self.write(tomlkit.dumps(document))

    def set_parameter(self, name: str, value: Any, case: int | None = None) -> None:
        """Give a parameter one value, or a list of values to vary. None unsets it.

        With `case`, the value is for that case only. What no longer fits is unset too.
        """
        document = tomlkit.parse(self.text.peek())
        old, removed = self.values(case).get(name), []
        several = isinstance(old, list) and len(old) > 1 and not isinstance(value, list)
        replaced = str(old).lower().endswith(SUFFIXES) and old not in listed(value)
        if several or replaced:
            removed.append(_in_words(name, old))
        other_question = name in TAKES_FILES or isinstance(old, list) != isinstance(value, list)
        if other_question and document.get("name") in _TITLES:
            del document["name"]
        _set(document, name, value, case)
        if name == "name" and value and document.get("baseline") == {"name": old}:
            _put(document, "baseline", {"name": value})
        new = [each for each in listed(value) if each and each not in listed(old)]
        removed += self._make_way(document, name, new, isinstance(value, list))
        self._write_document(document, removed)

    def _make_way(self, document: Any, name: str, new: list[Any], varied: bool) -> list[str]:
        """Set what a parameter's `new` values need. Unset what they rule out, and list that."""
        values, uploads = self.values(), self.session.uploads
        tied: dict[str, Any] = {}
        for each in new:
            tied |= model_type(document["model"]).parameters_type.tied_values(name, each, values)
        for other in (k for k in tied if tied[k]):
            _set(document, other, tied[other])
        sweep = _for_form(document)
        tables: dict[int | None, Any] = dict(
            [(None, sweep["parameters"]), (_RANGES, sweep["ranges"]), *enumerate(sweep["cases"])]
        )
        given = {(case, k): x for case, table in tables.items() for k, x in table.items()}
        doubtful = []
        for case, other in (x for x in given if x[1] in tied and not tied[x[1]]):
            del tables[case][other]
            taken_over = name in TABLES and other not in (*TAKES_FILES, "pinned", "ids")
            if sweep["cases"] or not (taken_over or (tied[other] == "" and not varied)):
                doubtful.append((case, other))
        settings = scenarios(sweep, uploads)
        for case, other in doubtful:  # Each comes back, unless it is what the model refuses.
            tables[case][other] = given[case, other]
            if settings and not scenarios(sweep, uploads):
                del tables[case][other]
        unused = idle(scenarios(sweep, uploads) if doubtful else settings) - {name}
        gone = [(case, k) for case, k in given if k in unused or k not in tables[case]]
        for case, other in gone:
            _set(document, other, None, None if case == _RANGES else case)
        return [_in_words(k, given[case, k]) for case, k in gone]

    def _write_document(self, document: Any, removed: list[str]) -> None:
        """Write the edited file, without a baseline that is no longer among its settings."""
        before, now = baselines(self.read() or {}), baselines(_for_form(document))
        if isinstance(baseline := document.get("baseline"), dict) and any(
            {k: x} in before and {k: x} not in now for k, x in baseline.items()
        ):
            del document["baseline"]
            removed = [*removed, "the baseline"]
        self.write(tomlkit.dumps(document), removed)

    def add_case(self) -> None:
        """Add a case: a setting that can have values of its own."""
        document = tomlkit.parse(self.text.peek())
        cases = document.setdefault("cases", tomlkit.aot())
        names = (f"case {k}" for k in itertools.count(len(cases) + 1))
        cases.append({"name": next(x for x in names if all(x != c.get("name") for c in cases))})
        self._write_document(document, [])

    def remove_case(self, case: int) -> None:
        """Remove a case, and any option that only it used."""
        document: Any = tomlkit.parse(self.text.peek())
        name = self.values(case).get("name", f"case {case + 1}")
        del document["cases"][case]
        if not document["cases"]:
            del document["cases"]
        self._write_document(document, [str(name), *self._make_way(document, "", [], False)])

    def values(self, case: int | None = None) -> dict[str, Any]:
        """The values that all settings share, or those of one case."""
        sweep = self.read() or {}
        return dict(sweep.get("parameters", {}) if case is None else sweep["cases"][case])

    @shows_errors
    def upload(self, name: str, file: str, content: bytes, case: int | None = None) -> None:
        """Use a file as a parameter's value, or add it to the varied values.

        A file that cannot be read changes nothing.
        """
        values, uploads = self.values(), self.session.uploads
        parameters = model_type((self.read() or {}).get("model", "")).parameters_type
        taken = [x for other in TAKES_FILES if other != name for x in listed(values.get(other))]
        if name in TABLES:
            known = uploads.add_table(name, file, content, taken)
        else:
            with uploads.add(file, content, taken) as known:
                single = {k: x for k, x in values.items() if not isinstance(x, list)}
                needed = {k: x for k, x in parameters.tied_values(name, known, single).items() if x}
                uploads.filled_in(needed | {name: known})
        before = self.values(case).get(name)
        value = [*dict.fromkeys([*before, known])] if isinstance(before, list) else known
        self.set_parameter(name, value, case)
        undo, removed = self.notice.undo, self.notice.state.peek()[0]
        self.notice.tell(f"Uploaded {known}. {removed}".strip(), good=not undo, undo=undo)
        self.uploaded.set(self.uploaded.peek() + 1)

    @shows_errors
    def run(self) -> None:
        """Start the sweep. A missing seed is drawn and added to the text, so the sweep repeats."""
        self.notice.tell()
        text = self.text.peek()
        if "seed" not in read_toml(text.encode()):
            text = f"seed = {fresh_seed()}\n{text}"
        self.work.set(self.session.start_sweep(text, self._origin, self.tuning_trials()))
        self.text.set(text)

    def cancel(self) -> None:
        """Stop the sweep."""
        self.session.sweep.leave()
        self.work.set(None)
        self.notice.tell("Cancelled.", good=True)


def listed(value: Any) -> list[Any]:
    """A parameter's values, whether it is varied or not."""
    return value if isinstance(value, list) else [value]


def baselines(sweep: dict[str, Any]) -> list[dict[str, Any]]:
    """What the settings can be compared with: a named case, or one value of a varied parameter."""
    varied = ((k, x) for k, x in sweep["parameters"].items() if isinstance(x, list))
    named = [{"name": case["name"]} for case in sweep["cases"] if "name" in case]
    return named + [{name: each} for name, values in varied for each in values]


def _in_words(name: str, value: Any) -> str:
    if isinstance(value, dict) and (ends := range_ends(value)):
        return f"{field_name(name)} = {ends[0]} to {ends[1]}"
    text = ", ".join(map(in_brief, listed(value)))
    return f"{field_name(name)} = " + (f"[{text}]" if isinstance(value, list) else text)


def _for_form(document: Any) -> dict[str, Any]:
    sweep: dict[str, Any] = {"parameters": {}, "ranges": {}, "cases": []} | document.unwrap()
    tables = sweep["parameters"], sweep["ranges"], *listed(sweep["cases"])
    shaped = isinstance(sweep["cases"], list) and all(isinstance(x, dict) for x in tables)
    if str(sweep.get("model")) not in MODELS or not shaped:
        raise ValueError("The form cannot show this sweep.")
    steps = {"steps": sweep["steps"]} if "steps" in sweep else {}
    return sweep | {"parameters": steps | sweep["parameters"]}


def _set(document: Any, name: str, value: Any, case: int | None = None) -> None:
    if case is not None:
        return _put(document["cases"][case], name, value)
    if document.get("ranges", {}).pop(name, None) is not None and not document["ranges"]:
        del document["ranges"]
    if name == "steps":
        document.pop("steps", None)
    return _put(document.setdefault("parameters", {}), name, value)


def _put_range(document: Any, name: str, ends: Any) -> None:
    for table in document.get("parameters", {}), document.get("baseline", {}):
        if isinstance(table, dict):
            table.pop(name, None)
    if name == "steps":
        document.pop("steps", None)
    if not document.get("baseline"):
        document.pop("baseline", None)
    _put(document.setdefault("ranges", {}), name, ends)


def _put(table: Any, name: str, value: Any) -> None:
    if value is None:
        table.pop(name, None)
    elif isinstance(value, dict):
        table[name] = tomlkit.inline_table()
        table[name].update(value)
    else:
        table[name] = value
