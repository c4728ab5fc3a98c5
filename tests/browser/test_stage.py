"""Layouts, and the ways to look at a network."""

import pytest

from coordlab.model import CoordinationModel

pytestmark = pytest.mark.browser
PLACES = "Object.fromEntries([...stage.places].map(([k, {x, y}]) => [k, [x, y]]))"


def places(viewer):
    viewer.picture()
    return {int(number): spot for number, spot in viewer.stage(PLACES).items()}


def test_layouts_move_rank_or_stay_and_the_link_holds_the_choice(visit):
    viewer = visit("/task-network")
    first = places(viewer)
    viewer.go_to(400)
    assert places(viewer) != first
    viewer.page.get_by_label("Layout").select_option("fixed")
    assert places(viewer) == first
    viewer.page.get_by_label("Layout").select_option("ranks")
    ranked = places(viewer)
    chain = [edge for edge in viewer.stage("stage.shownEdges") if edge[2] == "hierarchy"]
    assert chain
    assert all(ranked[above][1] < ranked[below][1] for above, below, *_ in chain)
    other = visit(viewer.page.url)
    other.is_at(400)
    assert other.picture() == viewer.picture()


def test_drag_zoom_and_legend_change_only_the_picture(visit):
    viewer = visit("/task-network?n_agents=12")
    first, mouse = viewer.picture(), viewer.page.mouse
    box = viewer.page.locator(".stage canvas").bounding_box()
    x, y = places(viewer)[3]
    mouse.move(box["x"] + x, box["y"] + y)
    mouse.down()
    mouse.move(box["x"] + 60, box["y"] + 50, steps=4)
    mouse.up()
    assert places(viewer)[3] == pytest.approx([60, 50], abs=1)
    assert viewer.stage("stage.selected") is None
    mouse.wheel(0, -300)
    viewer.page.wait_for_function("document.querySelector('.stage canvas').stage.view.scale > 1")
    assert places(viewer)[3] == pytest.approx([60, 50], abs=1)
    mouse.dblclick(box["x"] + 3, box["y"] + box["height"] - 3)
    assert viewer.picture() == first
    viewer.page.get_by_label("peers").uncheck()
    assert viewer.picture() != first
    viewer.page.get_by_label("peers").check()
    assert viewer.picture() == first


def test_a_cell_of_the_matrix_is_an_edge(visit):
    viewer = visit("/coordination?graph=2>5&layout=matrix")
    viewer.picture()
    viewer.click_at("""Array.from({length: 9000}, (_, k) => ({x: (k % 100) * 9, y: k / 20})).find(
        ({x, y}) => [-2, 2].every((d) => `${stage.at(x + d, y + d)?.numbers}` === "2,5"))""")
    viewer.sees("Agents 2 and 5")


def test_a_chart_shows_values_seeks_and_grows(visit):
    viewer = visit("/coordination?step=200")
    viewer.is_at(200)
    viewer.press("Enlarge Reward")
    chart = viewer.page.locator(".chart.large canvas")
    viewer.page.wait_for_function("document.querySelector('.large canvas').height > 500")
    chart.hover()
    tip = viewer.page.locator(".large .tip").inner_text()
    step = int(tip.split()[1])
    model = CoordinationModel(run_seed=1)
    model.run_model()
    assert f"team reward: {model.datacollector.model_vars['reward'][step]:.3g}" in tip
    chart.click()
    viewer.is_at(step)
