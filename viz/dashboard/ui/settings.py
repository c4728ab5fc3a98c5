"""The Settings tab: a control for each parameter, made from the model's descriptions."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import solara

from coordlab.model.core.parameters import Description, Parameters
from coordlab.model.core.words import field_name
from coordlab.model.tasks.task_scenario import help_desk
from coordlab.viz.dashboard.runs.session import Session
from coordlab.viz.dashboard.runs.uploads import TABLES, TAKES_FILES
from coordlab.viz.dashboard.state.model_page import ModelPage, applies
from coordlab.viz.dashboard.ui.elements import Control, button, saver, tag, upload
from coordlab.viz.words import choice_name

_TYPE_EDGES = "type edges"
_ALWAYS_SHOWN = {"n_agents", "n_actions"}
"""If a problem or a file decides these, their fields are disabled. Other idle fields go."""
SEED = Description(
    name="seed",
    help="One seed decides a run. Both sides share it.",
    kind="int",
    default=1,
    low=0,
    high=None,
    choices=[],
    main=False,
    only_with={},
)


def choices_of(field: Description) -> list[str]:
    """The values that a menu offers."""
    return ["True", "False"] if field["kind"] == "bool" else field["choices"]


def _slider(field: Description, held: float) -> dict[str, float] | None:
    """A slider's range, cut to its useful part. The box beside it takes values beyond that."""
    low, high = field["low"], field["high"]
    if not field["main"] or low is None or high is None:
        return None
    top = min(high, max(4 * float(field["default"] or 0), held, 40 if low else 200))
    return {"min": low, "max": top, "step": 1 if field["kind"] == "int" else (top - low) / 100}


@solara.component
def Input(
    parameters: type[Parameters],
    field: Description,
    value: Any,
    on_edit: Callable[[str], None],
    files: Sequence[str],
    source: str = "",
    disabled: bool = False,
    labelled: bool = False,
) -> Any:
    """A menu, a number with its slider, or a line of text. A menu also offers the `files`.

    `source` names the file that the value was read from. `labelled` adds the name and the help.
    """
    typing, largest = solara.use_reactive(False), solara.use_ref(0.0)
    refused = solara.use_ref({})  # The edges last typed, by the value that they were to replace.
    largest.current = max(largest.current, value if isinstance(value, int | float) else 0)
    name, label, choices = field["name"], field_name(field["name"]), choices_of(field)
    text = "" if value is None else str(value).removesuffix(".0" * isinstance(value, float))
    about = {"name": name, "aria-describedby": f"help-{name}", "disabled": disabled}

    def edited(typed: str) -> None:
        left_empty = (was_typing := typing.peek()) and not typed
        typing.set(typed == _TYPE_EDGES)
        if typed != _TYPE_EDGES and not left_empty:
            refused.current = {text: typed} if was_typing else {}
            on_edit(typed)

    advice = field["help"] if labelled else None
    control = partial(Control, label=label, on_edit=edited, help=advice)
    if field["kind"] in ("int", "float"):
        more = about | {"placeholder": "automatic", "min": field["low"], "max": field["high"]}
        slider = None if disabled else _slider(field, largest.current)
        return control("number", value=text, slider=slider, more=more)
    if typing.value or not choices:
        hint = {"placeholder": "1-2,3>1", "data-brief": True} if typing.value else {}
        start = refused.current.get(text, "" if text in choices else text)
        return control("text", value=start, more=about | hint)
    unset = [""] * (field["default"] is None)
    offered = dict.fromkeys([*unset, *choices, *files, text])
    words = partial(choice_name, parameters, name, field["choices"])
    options = [(x, source * (x == text) or words(x)) for x in offered]
    typed = [(_TYPE_EDGES, "Type edges…")] * (name in ("graph", "network"))
    return control("select", value=text, options=[*options, *typed], more=about)


def file_buttons(session: Session, name: str, on_file: Callable[[str, str, bytes], None]) -> None:
    """Upload, if the parameter takes files. A table also has an example to save."""
    if suffixes := TAKES_FILES.get(name):
        with tag("div.files").key(f"files {name}"):
            upload(f"Upload {name}", suffixes, session, partial(on_file, name))
            if name in TABLES:
                saver(f"Example {name} (CSV)", f"made-up-{name}.csv", help_desk(name).content)


def _field(page: ModelPage, field: Description, value: Any, **how: Any) -> None:
    name = field["name"]
    files, edit = list(page.session.uploads.tables.get(name, ())), partial(page.edit, name)
    Input(page.parameters, field, value, edit, files, labelled=True, **how).key(name)
    file_buttons(page.session, name, page.upload)


@solara.component
def SettingsTab(page: ModelPage) -> None:
    """The Settings tab. Once a run has started, its controls edit a draft that Reset applies."""
    state, more = page.state.value, solara.use_reactive(False)
    sides, about = state.run.sides, [state.run.id, state.draft, state.side, state.seed]
    values, idle, error = solara.use_memo(page.form, about)
    gone = set(idle) - _ALWAYS_SHOWN
    fields = [each for each in page.fields if applies(each, values) and each["name"] not in gone]

    def show(main: bool) -> None:
        for field in fields:
            name, value = field["name"], values.get(field["name"], field["default"])
            if main == bool(field["main"] or (name == "colours" and value)):
                source = page.session.uploads.source(value, values.get("ids"))
                _field(page, field, value, source=source, disabled=name in idle)

    with tag("div.settings"):
        with tag("div.inline"):
            for k in range(2) if len(sides) > 1 else ():
                choose = partial(page.update, side=k)
                button(f"Side {'AB'[k]}", choose, pressed=k == state.side).key(str(k))
            words = "Stop comparing" if len(sides) > 1 else "Compare two settings"
            button(words, page.compare).key("compare")
        tag("p.hint", "Once a run has started, these act on Reset.")
        tag("p.hint", error and f"They cannot run yet. {error}", hidden=not error or None)
        _field(page, SEED, state.seed)
        with tag("div"):
            show(main=True)
        button("More settings", lambda: more.set(not more.value), pressed=more.value)
        with tag("div"):
            if more.value:
                show(main=False)
