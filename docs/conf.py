"""How Sphinx builds the manual. The site needs no network."""

from docutils import nodes
from latex2mathml.converter import convert
from sphinx.application import Sphinx
from sphinx.writers.html5 import HTML5Translator

project = html_title = "Coordlab"
extensions = ["myst_parser", "sphinx.ext.autodoc"]
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
default_role = "code"
autodoc_member_order = "bysource"
autodoc_inherit_docstrings = False
autodoc_typehints = "none"
toc_object_entries_show_parents = "hide"
html_theme = "furo"
html_show_copyright = html_copy_source = False
html_show_search_summary = False  # A browser lets a local page read no other file.
html_math_renderer = "mathml"


def _write_formula(page: HTML5Translator, node: nodes.Element) -> None:
    """Browsers draw MathML themselves, so a formula needs no script and no font."""
    if isinstance(node, nodes.math_block):
        formula = convert(node.astext(), display="block")
        page.body.append(f'<div style="overflow-x: auto; padding: 0.5em 0">{formula}</div>')
    else:
        page.body.append(convert(node.astext()))
    raise nodes.SkipNode


def setup(app: Sphinx) -> None:
    """Sphinx calls this."""
    app.add_html_math_renderer("mathml", (_write_formula, None), (_write_formula, None))
