"""The Experiments page: a sweep by form or as text, and its report."""

import contextlib
import re
from collections.abc import Iterable
from functools import partial
from typing import Any

import solara

from coordlab.agents.errors import quoted
from coordlab.experiments.designs import DEFAULT_SAMPLES
from coordlab.model import MODELS
from coordlab.model.core.parameters import Description, Parameters
from coordlab.model.core.scenario import Scenario
from coordlab.model.core.snapshot import in_words
from coordlab.model.core.words import field_name
from coordlab.viz.dashboard.runs.many_runs import Report
from coordlab.viz.dashboard.runs.sweep_preview import idle, range_ends, scenarios, used_values
from coordlab.viz.dashboard.server.faults import explain
from coordlab.viz.dashboard.state.model_page import applies
from coordlab.viz.dashboard.state.sweep_page import EXAMPLES, SweepPage, baselines, listed
from coordlab.viz.dashboard.ui.elements import (
    Control,
    Message,
    Progress,
    button,
    saver,
    tag,
    use_finished,
)
from coordlab.viz.dashboard.ui.settings import Input, choices_of, file_buttons
from coordlab.viz.words import choice_name

_DESIGNS = {
    "": "Grid: compare listed values",
    "latin": "Latin: sample ranges evenly",
    "morris": "Morris: screen many ranges",
    "sobol": "Sobol: share out the variance",
}
_LEFT_TO_THE_MODEL = "graph", "network"
"""The menus that read Automatic until they are set."""


def _typed(kind: str, text: str) -> Any:
    """Convert typed text to a value. Invalid text is kept, for the sweep's check to explain."""
    if kind == "bool":
        return text == "True"
    for number in (int, float) if kind in ("int", "float") else ():
        with contextlib.suppress(ValueError):
            return number(text)
    return text.strip() or None


@solara.component
def _Values(page: SweepPage, parameters: type[Parameters], field: Description, values: Any) -> Any:
    """The values of a parameter that is varied."""
    name, kind = field["name"], field["kind"]
    texts, split = [str(each) for each in values], ";" if kind == "str" else ","

    def store(chosen: list[str]) -> None:
        page.set_parameter(name, [_typed(kind, each) for each in chosen if each.strip()])

    def split_up(typed: str) -> None:
        # 0,50,100 is a list. But 1,000 is not, nor is 2,5 where other commas have a space.
        doubt = re.search(r"\b\d+,\d+" if ", " in typed else r"\b\d+,0\d+", typed)
        if split == "," and doubt:
            page.notice.tell(
                f"Values of {field_name(name).lower()} are unchanged: {quoted(doubt[0])} could be "
                "one number or two. Write 1000 or 2.5, and put a space after each comma."
            )
        else:
            store(typed.split(split))

    if not choices_of(field):
        label, text = f"Values of {field_name(name).lower()}", f"{split} ".join(texts)
        return Control("text", label, text, split_up)
    with tag("div.ticks") as main:
        for choice in dict.fromkeys([*choices_of(field), *texts]):

            def tick(on: bool, choice: str = choice) -> None:
                now = map(str, listed(page.values().get(name, [])))
                store([each for each in now if each != choice] + [choice] * on)

            words = choice_name(parameters, field["name"], field["choices"], choice)
            Control("checkbox", words, choice in texts, tick).key(choice)
    return main


@solara.component
def _Range(page: SweepPage, name: str, given: Any) -> Any:
    """The ends and the scale of a parameter that is sampled."""
    if not (ends := range_ends(given)):
        return tag("span.hint", "See the text below.")
    words, texts = field_name(name).lower(), [str(x).removesuffix(".0") for x in ends]

    def edit(place: int, typed: Any) -> None:
        value = typed if place == 2 else _typed("float", typed)
        # An earlier edit may not have been drawn yet, so the text is read again.
        now = range_ends((page.read() or {}).get("ranges", {}).get(name))
        if not isinstance(value, int | float):
            page.notice.tell(f"A range of {words} ends at a number, not at {quoted(typed)}.")
        elif now:
            edited: list[Any] = [value if k == place else x for k, x in enumerate(now)]
            page.set_range(name, *edited)

    with tag("div.range") as main:
        Control("number", f"Lowest {words}", texts[0], partial(edit, 0), more={"step": "any"})
        tag("span", "to")
        Control("number", f"Highest {words}", texts[1], partial(edit, 1), more={"step": "any"})
        about = {"aria-label": f"Log scale for {words}"}
        Control("checkbox", "log", ends[2], partial(edit, 2), more=about)
    return main


def _first_range(field: Description, value: Any) -> tuple[float, float]:
    """From half a value to twice that value, within the parameter's bounds."""
    middle = value if isinstance(value, int | float) else 0
    low, high = sorted([middle // 2 if field["kind"] == "int" else middle / 2, 2 * middle or 1])
    least, most = field["low"], field["high"]
    return low if least is None else max(low, least), high if most is None else min(high, most)


def _one_value(
    page: SweepPage, parameters: type[Parameters], field: Description, value: Any, case: int | None
) -> None:
    name = field["name"]

    def edit(text: str) -> None:
        page.set_parameter(name, _typed(field["kind"], text), case)

    if case is not None or name in _LEFT_TO_THE_MODEL:
        field = field | {"default": None}  # Its menu then offers to unset it.
    Input(parameters, field, value, edit, list(page.session.uploads.tables.get(name, ())))


@solara.component
def _Parameter(
    page: SweepPage,
    parameters: type[Parameters],
    field: Description,
    sweep: dict[str, Any],
    usual: Any,
) -> None:
    """`usual` is the value that runs while the parameter is unset, or None if that varies."""
    name = field["name"]
    value, sampled = sweep["parameters"].get(name), name in sweep["ranges"]
    varied, one = isinstance(value, list), next(iter(listed(value)), None)

    def vary(on: bool) -> None:
        first = next((x for x in (one, usual, field["default"]) if x is not None), None)
        if on and "design" in (page.read() or {}) and field["kind"] in ("int", "float"):
            page.set_range(name, *_first_range(field, first))
        else:
            page.set_parameter(name, ([] if first is None else [first]) if on else one)

    with tag("div.field"):
        about = {"aria-label": f"Vary {field_name(name).lower()}", "title": field["help"]}
        Control("checkbox", field_name(name), varied or sampled, vary, more=about)
        if sampled:
            _Range(page, name, sweep["ranges"][name])
        elif varied:
            _Values(page, parameters, field, value)
        else:
            _one_value(page, parameters, field, usual if value is None else value, None)
        file_buttons(page.session, name, page.upload)


def _usual(field: Description, settings: list[Scenario[Any]]) -> Any:
    if field["name"] in _LEFT_TO_THE_MODEL:
        return None
    values = used_values(settings, field["name"]) or {field["default"]}
    return values.pop() if len(values) == 1 else None


def _use_adder(names: list[str], shown: set[str]) -> tuple[list[str], Any]:
    """The parameters that are shown or have been added, and a menu that adds one of the rest."""
    added, chosen = solara.use_reactive(()), solara.use_reactive("")
    kept = [name for name in names if name in shown or name in added.value]
    rest = [("", "Another parameter…"), *((k, field_name(k)) for k in names if k not in kept)]
    held = chosen.value if chosen.value in dict(rest) else ""
    menu = Control("select", "Another parameter", held, chosen.set, options=rest)
    add = button("Add", lambda: added.set((*added.peek(), chosen.peek())))
    return kept, tag("div.inline", menu, add)


@solara.component
def _Case(page: SweepPage, sweep: dict[str, Any], case: int, settings: list[Scenario[Any]]) -> Any:
    """A case's name and its own values. `settings` are those that it makes."""
    parameters, own = MODELS[sweep["model"]].parameters_type, sweep["cases"][case]
    values = sweep["parameters"] | own
    fields = _fields(parameters, values, own, settings)
    free = [k for k in fields if k not in sweep["ranges"] and not isinstance(values.get(k), list)]
    shown, adder = _use_adder(free, {*own, *parameters.slots})
    rename = partial(page.set_parameter, "name", case=case)
    with tag("div.case", role="group", aria_label=f"Case {case + 1}") as main:
        with tag("div.inline"):
            Control("text", "Name", str(own.get("name", "")), lambda x: rename(x.strip() or None))
            button("Remove", partial(page.remove_case, case))
        for name in shown:
            with tag("div.field").key(name):
                tag("span", field_name(name), title=fields[name]["help"])
                value = values.get(name, _usual(fields[name], settings))
                _one_value(page, parameters, fields[name], value, case)
                file_buttons(page.session, name, partial(page.upload, case=case))
        tag("div", adder).key("another")
    return main


def _fields(
    parameters: type[Parameters],
    values: dict[str, Any],
    given: Iterable[str],
    settings: list[Scenario[Any]],
) -> dict[str, Description]:
    """The parameters that are `given`, or that have an effect in one of the settings."""
    methods = {name: field.default for name, field in parameters.model_fields.items()} | values
    methods |= {k: [getattr(x.params, k) for x in settings] for k in parameters.slots if settings}
    described, unused = parameters.describe(), idle(settings)
    used = {x["name"]: x for x in described if applies(x, methods) and x["name"] not in unused}
    names = {*used, *given, "events"}
    return {x["name"]: used.get(x["name"], x) for x in described if x["name"] in names}


def _baseline(page: SweepPage, sweep: dict[str, Any]) -> None:
    def words(baseline: Any) -> str:
        pairs = baseline.items() if isinstance(baseline, dict) else [("name", baseline)]
        return ", ".join(str(x) if k == "name" else f"{field_name(k)} = {x}" for k, x in pairs)

    def choose(text: str) -> None:
        page.set("baseline", offered[text])

    given = sweep.get("baseline") or {}
    offered = {words(each): each or None for each in [{}, *baselines(sweep), given]}
    options = [(text, text or "The first setting") for text in offered]
    tag("span", "Compare with")
    Control("select", "Compare with", words(given), choose, options=options)


def _number(page: SweepPage, sweep: dict[str, Any], name: str, label: str, usual: object) -> None:
    """A whole number at the top of the file."""

    def edit(text: str) -> None:
        page.set(name, _typed("int", text))

    tag("span", label)
    Control("number", label, str(sweep.get(name, "")), edit, more={"placeholder": usual})


@solara.component
def _Tuning(page: SweepPage) -> Any:
    def edit(text: str) -> None:
        if isinstance(trials := _typed("int", text), int):
            page.trials.set(trials)
        else:
            page.notice.tell(f"Trials must be a whole number, not {quoted(text)}.")

    with tag("div.field") as main:
        Control("checkbox", "Tune first", page.tunes.value, page.tunes.set, store="tunes")
        if page.tunes.value:
            with tag("div.range"):
                trials, least = str(page.trials.value), {"min": 2}
                Control("number", "Trials of each", trials, edit, more=least, store="trials")
                tag("span", "trials of each setting")
        else:
            tag("span.hint", "Makes a comparison of methods fair.")
    return main


@solara.component
def _Form(page: SweepPage, sweep: dict[str, Any]) -> Any:
    parameters, values = MODELS[sweep["model"]].parameters_type, sweep["parameters"]
    given, design = {*values, *sweep["ranges"]}, str(sweep.get("design", ""))
    needs = [sweep, page.uploaded.value]
    settings = solara.use_memo(lambda: scenarios(sweep, page.session.uploads), needs)
    fields = _fields(parameters, values, given, settings)
    first = {k for k, x in fields.items() if x["main"] or (k == "steps" and "tasks" not in values)}
    if any(str(x).lower().endswith(".col") for x in listed(values.get("problem"))):
        first.add("colours")
    shown, adder = _use_adder(list(fields), first | given)
    with tag("div") as main:
        with tag("div.field"):
            tag("span", "Title")
            title = str(sweep.get("name", ""))
            Control("text", "Title", title, lambda typed: page.set("name", typed.strip() or None))
            tag("span", "Model")
            models = [(name, kind.title) for name, kind in MODELS.items()]
            Control("select", "Model", sweep["model"], page.set_model, options=models)
            _number(page, sweep, "runs", "Runs of each", 20)
            _number(page, sweep, "seed", "Seed", "drawn")
            tag("span", "Metric")
            kind = MODELS[sweep["model"]]
            metric = str(sweep.get("metric") or next(iter(kind.metric_names), ""))
            costs = bool(settings) and all(x.minimise for x in settings)
            names = dict.fromkeys([*kind.metric_names, metric])
            metrics = [(x, in_words(x, kind.words, costs)) for x in names]
            Control("select", "Metric", metric, partial(page.set, "metric"), options=metrics)
            _baseline(page, sweep)
            tag("span", "Design")
            Control("select", "Design", design, page.set_design, options=list(_DESIGNS.items()))
            if design:
                _number(page, sweep, "samples", "Samples", DEFAULT_SAMPLES.get(design, ""))
        with tag("div"):
            if not design:
                _Tuning(page)
        tag("h3", "Tick what to vary")
        with tag("div"):
            for name in shown:
                usual = _usual(fields[name], settings)
                _Parameter(page, parameters, fields[name], sweep, usual).key(name)
        tag("div", adder)
        tag("h3", "Cases")
        tag("p.hint", "A case has values of its own, such as one method on one graph.")
        with tag("div"):
            for case in range(count := len(sweep["cases"])):
                each = len(settings) // count
                _Case(page, sweep, case, settings[case * each :][:each]).key(str(case))
        button("Add a case", page.add_case)
    return main


@solara.component
def _Estimate(page: SweepPage) -> Any:
    text, trials = page.text.value, page.tuning_trials()

    def estimate(_: object) -> tuple[str, bool]:
        try:
            experiment, seconds = page.session.read_sweep(text, trials)
        except Exception as error:
            sweep = page.read() or {}
            tables = sweep.get("parameters", {}), *sweep.get("cases", ())
            values = [x for table in tables for each in table.values() for x in listed(each)]
            if missing := page.session.uploads.missing(values):
                return f"This sweep needs {', '.join(missing)}. Upload it above.", False
            return explain(error), False
        time = f"{seconds / 60:.0f} minutes" if seconds > 100 else f"{max(2, seconds):.0f} seconds"
        count, runs = len(experiment.cases), experiment.total_runs * experiment.repeats
        return f"{count:,} setting{'s' * (count > 1)}, {runs:,} runs, about {time}.", True

    found = solara.use_thread(estimate, [text, trials, page.uploaded.value], intrusive_cancel=False)
    words, fine = found.value if found.state == solara.ResultState.FINISHED else ("Checking…", True)
    return tag("p.estimate" if fine else "p.estimate.refused", words, role="status")


def _tuned_values(report: Report) -> None:
    with tag("div.tuned", tabindex="0", role="region", aria_label="Tuned values"):
        with tag("div.inline"):
            tag("h2", "Tuned values")
            saver("Save tuned.toml", "tuned.toml", report.tuned_file)
        tag("p.hint", "The report scores these on seeds that the tuning never used.")
        tag(
            "dl",
            *(x for label, words in report.tuned for x in (tag("dt", label), tag("dd", words))),
        )


@solara.component
def Experiments(page: SweepPage) -> None:
    """The Experiments page. It gives the same report as `coordlab sweep`."""
    work, text = page.work.value, page.text.value
    running = not use_finished(work) and work is not None
    report = work.result if work and not running else None
    with tag("main.experiments"):
        with tag("section.card.editor"):
            with tag("div.tab-body"):
                tag("h1", "Experiments")
                tag("p.hint", "Every setting runs on the same seeds, so differences are paired.")
                tag(
                    "div.inline",
                    *(button(k, partial(page.replace, x)) for k, x in EXAMPLES.items()),
                )
                if sweep := page.read():
                    _Form(page, sweep)
                else:
                    tag("p.hint", "The form needs a sweep file that names a model. See below.")
                tag("h3", "The same sweep as a file")
                more = {"spellcheck": "false"}
                Control(
                    "textarea",
                    "Sweep file",
                    text,
                    page.write,
                    store="sweep",
                    more=more,
                )
            with tag("div.foot"):
                _Estimate(page)
                with tag("div.inline"):
                    button("Run", page.run, "lead", disabled=running)
                    button("Cancel", page.cancel, disabled=not running)
                    saver(
                        "Save sweep file",
                        "sweep.toml",
                        solara.use_memo(lambda: page.text.peek, []),
                    )
                    if report:
                        saver("Report (HTML)", "report.html", report.html)
                        saver("Summary (CSV)", "summary.csv", report.summary)
                    if report and report.sensitivity:
                        saver("Sensitivity (CSV)", "sensitivity.csv", report.sensitivity)
                    if report and report.network:
                        saver("Suggested links (CSV)", "links.csv", report.links)
                        saver("Suggested network (GraphML)", "network.graphml", report.network)
            Message(page.notice)
        with tag("section.card.report"):
            if report:
                if report.tuned:
                    _tuned_values(report)
                allowed = "allow-popups allow-popups-to-escape-sandbox"
                tag("iframe", title="Report", sandbox=allowed, srcdoc=report.html).key("report")
            elif running:
                Progress(work)
            else:
                tag("p.hint", (work and work.error) or "The report appears here.", role="status")
