"""A saved picture shows what the page does, and nothing in it covers anything else."""

import itertools

import pytest

from coordlab.model import TaskNetworkModel
from coordlab.viz.camera import View
from coordlab.viz.figures.scene import run_to, scene
from coordlab.viz.layout import Layout


def picture(step, view, **values):
    model = TaskNetworkModel(**values, run_seed=1)
    run_to(step, model, layout := Layout(model))
    (figure := scene(model, layout, view)).draw_without_rendering()
    return model, figure


def legend(figure):
    return {text.get_text() for each in figure.legends for text in each.get_texts()}


def test_long_names_and_a_long_legend_keep_clear():
    model, figure = picture(10, View("ranks", shown=["flow"]), staff="help-desk", tasks="help-desk")
    graph, *charts = figure.axes
    names = [x for x in graph.texts if x.get_text() in model.labels().values()]
    assert len(names) == len(model.labels())
    boxes = [x.get_window_extent() for x in (*names, *figure.legends)]
    boxes += [chart.get_tightbbox() for chart in charts]
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))


def test_four_charts_are_as_tall_as_two_and_mark_an_intervention_that_is_to_come():
    charts = ["hops", "profit", "waiting", "expired"]
    two, four = (
        picture(5, View(charts=charts[:count]), n_agents=6, steps=20, events="9:shift")[1].axes[1]
        for count in (2, 4)
    )
    assert four.bbox.height == pytest.approx(two.bbox.height, rel=0.3)
    assert [9] in [list(line.get_xdata()) for line in four.lines]


def test_a_chart_has_no_mark_for_an_intervention_that_was_skipped():
    _, figure = picture(8, View(), network="1-2,2-3,3-4", steps=20, events="2?:cut 1-4; 5:shift")
    (marks,) = (x for x in figure.axes[1].lines if x.get_label() == "intervention")
    assert list(marks.get_xdata()) == [5]


def test_a_selected_agents_opinions_are_in_the_legend_and_a_matrix_lists_only_edges():
    trust = {"n_agents": 10, "adaptation": "trust", "steps": 110}
    assert "it trusts" in legend(picture(110, View(agent=2), **trust)[1])
    assert legend(picture(1, View("matrix"), **trust)[1]) == {"superior of", "peers"}
