"""Every control of a model's page says what will run."""

import random

import pytest

from coordlab.model import model_type
from coordlab.viz.dashboard.state.model_page import Click, applies

GAME = b"A \\ B,x,y\nx,1,2\ny,3,%d\n"
FILES = [
    ("problem", "game.csv", GAME % 4),
    ("problem", "game.csv", GAME % 9),
    ("problem", "game.csv", b"broken"),
    ("problem", "map.col", b"p edge 3 2\ne 1 2\ne 2 3\n"),
    ("graph", "pair.csv", b"source,target\n1,2\n"),
    ("network", "line.csv", b"source,target\nAnn,Bob\nBob,Cy\n"),
    ("staff", "export.csv", b"name,skills\nAnn,mail\nBob,disks\nCy,mail\n"),
    ("tasks", "export.csv", b"time,owner,skill\n1,Bob,mail\n2,Cy,disks\n"),
]
SMALL = {
    "coordination": "n_agents=4",
    "graph-learning": "n_agents=3&trial_runs=2&final_runs=2",
    "task-network": "n_agents=6",
    "workshop": "n_agents=5",
}


def shown(page):
    values, idle, _ = page.form()
    names = [x["name"] for x in page.fields if applies(x, values) and x["name"] not in idle]
    return {name: values[name] for name in names}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("model", SMALL)
def test_after_any_edits_uploads_and_links_every_field_shows_what_will_run(tab, model, seed):
    rng, viewer = random.Random(seed), tab(f"/{model}?{SMALL[model]}")
    for _ in range(12):
        page = viewer.page
        page.screen.step = rng.choice([0, 1])  # Past step 0, edits wait for Reset.
        for _ in range(3):
            offered, chance = shown(page), rng.random()
            fields = [x for x in page.fields if x["name"] in offered]
            if chance < 0.2:
                page.upload(*rng.choice([x for x in FILES if x[0] in offered]))
            elif chance < 0.25:
                page.compare()
            else:
                field = rng.choice([x for x in fields if x["main"] or chance > 0.8])
                texts = field["choices"] or ["", "0", "0.5", "2", "3", "-1", "2,5", "1e", "1e9"]
                page.edit(field["name"], rng.choice(texts))
            assert "The model stopped" not in viewer.message
        if page.form().error:  # Only a table may wait, and then the form says so.
            assert page.now.due
            assert {"staff", "tasks"} & page.now.draft[page.now.side].keys()
            continue
        promised, side, run = shown(page), page.now.side, page.now.run
        page.restart()
        if page.now.run is run:  # The other side's tables wait.
            continue
        if rng.random() < 0.3:
            viewer.open(page.now.run.address).update(side=side)
        running = viewer.models[side].params.plain()
        assert promised == shown(viewer.page) == {name: running[name] for name in promised}


@pytest.mark.parametrize("step", [0, 5])
@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("noise", "2,5", "Noise is unchanged. noise must be a valid number, not '2,5'."),
        ("n_agents", "1e", "not '1e'."),
        ("n_agents", "0", "between 1 and 200, not 0."),
        ("n_agents", "20000.0", "at most 200 here"),
        ("graph", "1-9", "Graph is unchanged."),
        ("seed", "1,5", "not '1,5'."),
    ],
)
def test_a_refused_edit_is_named_and_changes_nothing(tab, step, name, text, message):
    page = (viewer := tab(f"/coordination?step={step}")).page
    before = page.now
    page.edit(name, text)
    assert (message in viewer.message, page.now) == (True, before)
    page.edit("noise", "1")
    assert viewer.message == ""


def test_an_edit_that_waits_shows_its_derived_values_and_can_be_typed_back(tab):
    page = tab().open("/coordination?problem=clustered&step=5")
    page.edit("problem", "chain")
    assert (shown(page)["n_agents"], shown(page)["steps"], page.now.due) == (10, 1000, True)
    page.edit("problem", "clustered")
    assert not page.now.due


def test_a_hidden_value_never_blocks_an_edit(tab):
    page = (viewer := tab("/coordination?degree=5")).page
    page.edit("n_agents", "3")
    assert (viewer.models[0].params.n_agents, viewer.message) == (3, "Removed Degree = 5.")


@pytest.mark.parametrize(
    ("address", "present", "gone"),
    [
        ("coordination?", "graph sigma temperature loss", "degree colours objective penalty"),
        ("coordination?learner=mats", "noise", "graph temperature loss"),
        ("coordination?learner=dsa&problem=chain", "loss n_agents", "noise n_actions sigma"),
        ("coordination?problem=penalty&graph=random", "penalty degree", "n_agents n_actions"),
        ("task-network?adaptation=central", "benefit", "hop_peer window slowness date_order"),
        ("task-network?fee_weight=0", "search_cost", "fee_memory fee_scale"),
        ("coordination", "unseen step_size", "first_q"),
        ("graph-learning?unseen=zero", "first_q", ""),
        ("workshop?learning=none", "window", "shift_length temperature"),
        ("workshop?network=1-2,2-3&unreliable=0.5", "slowness", "n_agents degree peer_share"),
    ],
)
def test_the_form_offers_only_what_applies(tab, address, present, gone):
    offered = shown(tab(f"/{address}").page).keys()
    assert offered & {*present.split(), *gone.split()} == set(present.split())


@pytest.mark.parametrize(
    ("model", "slot", "base"),
    [
        ("coordination", "learner", {"n_agents": 3, "steps": 8}),
        ("coordination", "problem", {"steps": 5}),
        ("coordination", "graph", {"n_agents": 4, "steps": 8, "first_q": 5000.0}),
        ("workshop", "learning", {"n_agents": 5, "steps": 25, "shift_length": 5, "fee_weight": 0}),
        ("task-network", "adaptation", {"n_agents": 8, "steps": 25, "task_rate": 0.6, "window": 6}),
    ],
)
def test_a_number_that_the_form_leaves_out_has_no_effect(model, slot, base):
    kind = model_type(model)

    def rows(values):
        (run := kind(setup=kind.prepare(values), run_seed=1)).run_model()
        return run.datacollector.get_model_vars_dataframe()

    for choice in kind.parameters_type.choices(slot):
        scenario = kind.prepare(values := base | {slot: choice})
        idle = scenario.idle() - {*scenario.unused, "n_agents", "n_actions"}
        numbers = {k: x for k, x in scenario.params.plain().items() if k in idle and x}
        changed = {k: type(x)(x * 0.6) for k, x in numbers.items() if not isinstance(x, str)}
        assert rows(values | changed).equals(rows(values)), choice


def test_a_file_keeps_its_name_when_it_is_uploaded_again(tab):
    page = (viewer := tab("/coordination")).page
    page.upload(*FILES[0])
    page.compare()
    for file in FILES[1:3]:
        page.upload(*file)
        page.restart()
    assert [(x.params.problem, x.optimum) for x in viewer.models] == [("game.csv", 9)] * 2
    page.upload("graph", "game.csv", b"source,target\nA,B\n")
    values = page.form().values
    assert viewer.session.uploads.source(values["graph"], values["ids"]) == "game.csv"
    assert viewer.models[1].optimum == 9


def test_a_graph_that_is_uploaded_again_is_replaced_on_both_sides(tab):
    page = (viewer := tab("/coordination")).page
    page.upload("graph", "e.csv", b"source,target\n1,2\n2,6\n")
    assert page.now.run.caption(0).endswith("graph: e.csv")
    assert not viewer.session.uploads.source(None, page.form().values["ids"])
    page.compare()
    page.upload("graph", "e.csv", b"source,target\n3,4\n")
    assert [model.params.graph for model in viewer.models] == ["3>4", "3>4"]
    assert viewer.message == "Removed Graph = 1>2,2>6."


def test_a_caption_names_no_setting_without_effect(tab):
    assert "noise" in tab("/coordination?noise=50").page.now.run.caption(0)
    assert "noise" not in tab("/coordination?learner=mgm&noise=50").page.now.run.caption(0)


def test_a_dimacs_file_has_a_field_for_its_colours(tab):
    page = (viewer := tab("/coordination")).page
    page.upload(*FILES[3])
    page.edit("colours", "2")
    assert (shown(page)["colours"], viewer.models[0].params.n_actions) == (2, 2)


@pytest.mark.parametrize(
    "address",
    [
        *(f"coordination?problem={x}" for x in ("chain", "gem-mining", "climbing", "colouring")),
        "coordination?n_agents=3&ids=Ann Lee|B.|Cy",
        "task-network?n_agents=6&demand=uniform&events=0:remove 1",
        "task-network?staff=help-desk&tasks=help-desk",
        "workshop?n_agents=4&degree=2&ids=w|x|y|z",
    ],
)
def test_every_prefilled_intervention_is_accepted(tab, address):
    page = (viewer := tab(f"/{address}")).page
    examples, _ = page.interventions()
    for kind in examples.keys() - {"link", "cut", "remove"}:
        page.intervene(examples[kind])
        assert viewer.message.startswith("Done")
        page.undo()


def test_the_list_says_what_was_skipped_and_who_left(tab):
    page = (viewer := tab("/task-network?network=1-2,2-3,3-4&events=2:cut 1-4;2?:cut 1-3")).page
    viewer.go_to(3)
    skipped = "step 2: cut 1-{0}. Skipped: Agents 1 and {0} have no link to cut."
    assert page.interventions()[1] == [skipped.format(4), skipped.format(3)]
    page.intervene("leave")
    (gone,) = {1, 2, 3, 4} - viewer.models[0].members.keys()
    assert viewer.message == f"Done at step 3: leave. Agent {gone} left."
    assert page.interventions()[1] == [f"step 3: leave. Agent {gone} left."]


def test_cutting_a_watching_arrow_leaves_the_link(tab):
    page = (viewer := tab("/workshop?network=1-2,2-3,3-1")).page
    page.update(tool="cut")
    page.picked(Click(0, None, [1, 2], "follows"))
    assert (page.events(), viewer.message[:15]) == ([""], "Nothing was cut")
    page.picked(Click(0, None, [1, 2], "peer"))
    assert page.events() == ["0:cut 1>2"]


def test_reset_keeps_many_runs_unless_the_settings_or_a_file_changed(tab, no_processes):
    page = tab().open("/coordination?steps=5")
    page.upload(*FILES[0])
    for change in (lambda: page.upload(*FILES[1])), (lambda: page.edit("noise", "1")):
        page.add_many_runs()
        many = page.now.many
        page.restart()
        assert (page.now.many, many.followers) == (many, 1)
        change()
        assert (page.now.many, many.followers) == (None, 0)
