"""The dashboard, for `solara run app.py`. The `coordlab` command serves the same pages."""

from coordlab.viz.dashboard.pages import routes

__all__ = ["routes"]
