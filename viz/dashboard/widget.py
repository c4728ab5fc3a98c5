"""The widget that carries the page, for Solara and for Jupyter alike."""

import functools
import json
from pathlib import Path
from typing import Any

import ipyvue
import traitlets

from coordlab.viz.dashboard.session import Session, Site

_WEB = Path(__file__).with_name("web")
_SCRIPTS = (
    "dom",
    "connection",
    "viewport",
    "places",
    "matrix",
    "stage",
    "charts",
    "panels",
    "player",
    "settings",
    "sidebar",
    "lab",
    "home",
    "experiments",
    "shell",
)


@functools.cache
def _template() -> str:
    """The scripts share one scope, in this order. There is no build step."""
    script = "\n".join((_WEB / f"{name}.js").read_text(encoding="utf-8") for name in _SCRIPTS)
    style = (_WEB / "style.css").read_text(encoding="utf-8")
    blocks = f'<script>\n{script}</script>\n<style id="coordlab">\n{style}</style>'
    return f"<template><div></div></template>\n{blocks}"


class Dashboard(ipyvue.VueTemplate):
    """One viewer's page. With `embedded`, it shows that model and leaves the address alone."""

    embedded = traitlets.Unicode("").tag(sync=True)

    def __init__(self, site: Site, **traits: Any) -> None:
        self.session = Session(site)
        super().__init__(template=_template(), **traits)

    def vue_request(self, request: str) -> None:
        """Answer the browser."""
        self.reply(self.session.answer(json.loads(request)))

    def reply(self, answer: str) -> None:
        """Send an answer."""
        self.send({"method": "reply", "args": [answer]})

    def close(self) -> None:
        self.session.close()
        super().close()
