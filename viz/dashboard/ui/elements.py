"""Small parts that all pages use. Text only ever becomes text, never markup."""

import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import solara

from coordlab.viz.dashboard.runs.session import Session
from coordlab.viz.dashboard.server.experiments import Background
from coordlab.viz.dashboard.state.notice import Notice
from coordlab.viz.web import vue


def tag(selector: str, *children: Any, **attributes: Any) -> Any:
    """An HTML element, such as `tag("p.hint", "Text")`. Use it with `with` to hold more."""
    name, *classes = selector.split(".")
    named = {key.replace("_", "-"): x for key, x in attributes.items() if x is not None}
    own = {"children": list(children)} if children else {}
    return solara.v.Html(tag=name, class_=" ".join(classes), attributes=named, **own)


def button(
    text: str,
    action: Callable[[], Any],
    *classes: str,
    disabled: bool = False,
    pressed: bool | None = None,
) -> Any:
    """A button. `pressed` marks it as chosen. If `disabled`, it can still hold keyboard focus."""
    states = {"aria-disabled": disabled or None, "aria-pressed": pressed}
    marks = {name: str(state).lower() for name, state in states.items() if state is not None}
    return solara.Button(
        text, None if disabled else action, classes=list(classes), ripple=False, attributes=marks
    )


def saver(text: str, file: str, content: Any) -> Any:
    """A button that saves some text, or what a function returns."""
    return solara.FileDownload(content, file, children=[solara.Button(text, ripple=False)])


@vue("inspector", "Inspector")
def Inspector(page_id: str) -> None:
    """A look inside whatever is selected in the player that has the same `page_id`."""


@vue("control", "Control")
def _Control(
    kind: str,
    label: str,
    value: Any,
    more: Any,
    options: Any = None,
    slider: Any = None,
    help: str | None = None,
    store: str = "",
    revision: int = 0,
    event_edited: Any = None,
    event_entered: Any = None,
) -> None: ...


@solara.component
def Control(
    kind: str,
    label: str,
    value: Any,
    on_edit: Callable[[Any], None],
    more: Mapping[str, Any] = {},
    **props: Any,
) -> Any:
    """A `select`, a `textarea`, or an input of some type. `more` has further HTML attributes."""
    revision = solara.use_reactive(0)

    def edited(typed: Any) -> None:
        on_edit(typed)
        revision.set(revision.peek() + 1)

    props |= {"more": dict(more), "revision": revision.value, "event_edited": edited}
    return _Control(kind=kind, label=label, value=value, **props)


def upload(
    text: str, suffixes: Sequence[str], session: Session, on_file: Callable[[str, bytes], None]
) -> Any:
    """A button that picks a file. The browser sends at most one byte more than the limit."""

    def received(name: str, buffers: Sequence[Any] = (b"",)) -> None:
        on_file(name, bytes(buffers[0]))

    limit, more = session.site.limits.upload_bytes, {"accept": ",".join(suffixes)}
    return _Control(kind="file", label=text, value=limit, more=more, event_edited=received)


@solara.component
def Message(notice: Notice) -> None:
    """An error or an offer to undo stays until it is closed, and good news fades."""
    text, good, count = notice.state.value
    with tag("div.messages"):
        if text and good:
            tag("div.toast.good", text, role="status").key(str(count))
        elif text:
            with tag("div.toast.undoable" if notice.undo else "div.toast"):
                tag("span", text, role="alert")
                if notice.undo:
                    button("Undo", notice.undo, "lead")
                button("Close", notice.tell).key("close")


def use_finished(work: Background[Any] | None) -> bool:
    """Whether the work has ended. The component renders again when it does."""

    def wait(cancel: threading.Event) -> None:
        while work and work.thread.is_alive() and not cancel.is_set():
            work.thread.join(0.2)

    solara.use_thread(wait, [work], intrusive_cancel=False)
    return bool(work and not work.thread.is_alive())


@solara.component
def Progress(work: Background[Any]) -> Any:
    """A progress bar that shows how many of an experiment's runs are done."""
    done, set_done = solara.use_state(work.done)

    def follow(cancel: threading.Event) -> None:
        while not cancel.wait(0.5) and work.thread.is_alive():
            set_done(work.done)

    solara.use_thread(follow, [work], intrusive_cancel=False)
    bar = tag("progress", value=done, max=work.total, aria_label="Progress")
    return tag("span", bar, f" {done:,} of {work.total:,} runs")
