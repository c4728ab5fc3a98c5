"""Layouts, and the ways to look at a network."""

import pytest
from playwright.sync_api import expect

from coordlab.model import CoordinationModel
from coordlab.viz.palette import EDGES, LIGHT

pytestmark = [pytest.mark.browser, pytest.mark.slow]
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
    chain = [edge for edge in viewer.stage("stage.structure.edges") if edge[2] == "hierarchy"]
    assert chain
    assert all(ranked[above][1] < ranked[below][1] for above, below, *_ in chain)
    viewer.field("peers").uncheck()
    viewer.field("Chart 2").select_option("hops")
    viewer.address_has("layout=ranks&view.hide=peer&view.charts=recent_profit_ratio%2Chops")
    other = visit(viewer.page.url)
    expect(other.field("Chart 2")).to_have_value("hops")
    other.is_at(400)
    assert other.picture() == viewer.picture()


def test_the_note_on_the_levels_covers_no_agent(visit):
    viewer = visit("/task-network?layout=ranks")
    viewer.sees("levels of superiors")
    canvas, note = (viewer.page.locator(x).first.bounding_box() for x in (".stage canvas", ".note"))
    assert canvas["y"] + canvas["height"] <= note["y"]


def test_the_legend_has_the_colours_that_edges_are_drawn_in(visit):
    viewer = visit("/task-network?staff=help-desk&view.show=flow,suggested")
    for kind in "peer", "hierarchy", "hops", "in-vain", "added", "dropped":
        colour = tuple(bytes.fromhex(LIGHT[EDGES[kind].colour][1:]))
        expect(viewer.page.locator(f".legend .key.{kind}")).to_have_css("color", f"rgb{colour}")
    assert EDGES["hops"].colour != EDGES["added"].colour


@pytest.mark.parametrize("more", ["", "&view.show=flow,suggested"])
def test_a_long_legend_leaves_a_phone_room_for_the_picture(visit, more):
    viewer = visit(f"/task-network?staff=help-desk&tasks=help-desk{more}", 390, 680)
    viewer.sees("levels of superiors")
    assert viewer.page.locator(".stage canvas").first.bounding_box()["height"] > 150


def test_the_timeline_drops_the_mark_of_a_skipped_intervention(visit):
    viewer = visit("/task-network?network=1-2,2-3,3-4&events=2?:cut 1-4;5?:cut 1-3;5:shift")
    expect(marks := viewer.page.locator(".marks i")).to_have_count(2)
    viewer.go_to(9)
    viewer.sees("interventions skipped: 2")
    expect(marks).to_have_count(1)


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
    chart = viewer.page.locator(".chart.large canvas").first
    viewer.page.wait_for_function("document.querySelector('.large canvas').height > 500")
    chart.hover()
    expect(viewer.page.locator(".large .tip")).to_contain_text("the team")
    tip = " ".join(viewer.page.locator(".large .tip").inner_text().split())
    step = int(tip.split()[1])
    model = CoordinationModel(run_seed=1)
    model.run_model()
    assert f"the team {model.datacollector.model_vars['reward'][step]:.3g}" in tip
    chart.click()
    viewer.is_at(step)


def test_fingers_drag_an_agent_and_pinch(visit):
    viewer = visit("/coordination", 390, 800, has_touch=True)
    box, (x, y) = viewer.page.locator(".stage canvas").bounding_box(), places(viewer)[3]
    screen = viewer.page.context.new_cdp_session(viewer.page)

    def swipe(*moments):
        for k, fingers in enumerate([*moments, []]):
            kind = "touchStart" if not k else "touchMove" if fingers else "touchEnd"
            points = [{"x": box["x"] + a, "y": box["y"] + b} for a, b in fingers]
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    swipe([(x, y)], [(x, y - 30)], [(30, 60)], [(30, 30)])
    assert places(viewer)[3] == pytest.approx([30, 30], abs=1)
    swipe(*([(190 - gap, 110), (190 + gap, 110)] for gap in (20, 40, 60, 80)))
    assert viewer.stage("stage.view.scale") > 2


@pytest.mark.parametrize(
    ("file", "button"), [("own_page", "25 steps on from 0"), ("mesa_app", "Step")]
)
def test_the_components_work_in_a_users_own_page(visit, serving, program, root, file, button):
    command = [program.replace("bin/coordlab", "bin/solara"), "run", root / f"examples/{file}.py"]
    options = [
        "--host=127.0.0.1",
        "--port={port}",
        "--no-open",
        "--no-check-version",
        "--production",
    ]
    with serving(*command, *options) as address:
        viewer = visit(address, ready=".chart canvas")
        first = viewer.picture()
        viewer.press(button)
        viewer.page.wait_for_function("document.querySelector('.stage canvas').stage.tokens.size")
        assert viewer.picture() != first
        viewer.page.close()
