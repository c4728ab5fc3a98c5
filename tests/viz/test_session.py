"""The server's side of the dashboard, without a browser."""

import base64
import gc
import json
import weakref

import pytest

from coordlab.model import Constraint, Problem
from coordlab.viz.dashboard import background
from coordlab.viz.dashboard.limits import ALONE, ROOM
from coordlab.viz.dashboard.session import Session, Site
from coordlab.viz.notebook import lab


@pytest.fixture
def session():
    session = Session(Site())
    yield session
    session.close()


def ask(session, request, **args):
    return json.loads(session.answer({"id": 1, "name": request, "args": args}))


def go_to(session, step):
    while (frame := ask(session, "seek", step=step)["result"])["step"] != step:
        pass
    return frame


def rows(session):
    return [side.model.datacollector.model_vars for side in session.lab.sides]


def test_a_link_restores_both_sides_and_their_interventions(session):
    ask(
        session,
        "open",
        address="/task-network?n_agents=12&demand=shifting&seed=5&b.adaptation=static&b.demand=",
    )
    go_to(session, 30)
    ask(session, "intervene", action="add")
    address = ask(session, "intervene", action="remove 3", side=1)["result"]["state"]["address"]
    go_to(session, 120)
    other = Session(Site())
    ask(other, "open", address=address)
    go_to(other, 120)
    assert rows(other) == rows(session)
    assert [len(side.model.graph) for side in other.lab.sides] == [13, 12]
    assert [side.params.demand for side in other.lab.sides] == ["shifting", "patterned"]


def test_rewinding_replays_and_intervening_earlier_starts_another_future(session):
    ask(session, "open", address="/coordination?events=50:cut 1-2")
    go_to(session, 80)
    before = rows(session)
    go_to(session, 10)
    go_to(session, 80)
    assert rows(session) == before
    go_to(session, 10)
    assert ask(session, "intervene", action="link 4>7")["result"]["state"]["sides"][0][
        "events"
    ] == [[10, "link 4>7"]]


def test_a_scheduled_event_that_breaks_a_rule_is_dropped_with_its_reason(session):
    ask(session, "open", address="/coordination?events=1:cut 4-7")
    assert "does not exist" in go_to(session, 1)["notices"][0]
    assert go_to(session, 5)["step"] == 5


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("/coordination?degree=7", "degree must be below the number of agents (7), not 7."),
        ("/coordination?seed=x", "A seed is"),
        ("/coordination?step=-1", "whole number"),
        ("/coordination?lesson=none", "Unknown lesson"),
        ("/coordination?graph=" + "1-2," * 3000, "too long"),
        ("/coordination?n_agents=1000", "Too large"),
        ("/coordination?problem=bandit&n_agents=12", "Too large"),
        ("/task-network?b.n_agents=9000", "Too large"),
        ("/task-network?iterations=10000", "Too large"),
        ("/graph-learning?final_runs=100000&n_agents=100", "Too large"),
        ("/task-network?window=1&degree=20&iterations=1000&steps=20000", "Too large"),
        ("/nothing", "Unknown model"),
    ],
)
def test_a_broken_or_oversized_link_gives_a_message(session, address, message):
    assert message in ask(session, "open", address=address)["error"]


@pytest.mark.parametrize(
    "address", ["/coordination?problem={}", "/coordination?b.graph={}", "/workshop?network={}"]
)
def test_a_link_cannot_read_a_file(session, tmp_path, address):
    (tmp_path / "mine.csv").write_text("1,2\n2,3\n")
    assert (
        "cannot name a file"
        in ask(session, "open", address=address.format(tmp_path / "mine.csv"))["error"]
    )


def test_a_sweep_from_the_page_can_neither_read_a_file_nor_be_large(session, root):
    for text, message in (
        (
            f'parameters.problem = "{root.as_posix()}/examples/problems/meetings.yaml"',
            "cannot name a file",
        ),
        ("runs = 99999999", "too large"),
    ):
        assert (
            message
            in ask(
                session,
                "sweep",
                text=f'model = "coordination"\n{text}',
                origin="http://127.0.0.1:1",
            )["error"]
        )


def test_a_room_has_tighter_caps_that_still_fit_every_lesson():
    alone, room = Session(Site(ALONE)), Session(Site(ROOM))
    assert "result" in ask(alone, "open", address="/task-network?n_agents=200")
    assert "at most 100" in ask(room, "open", address="/task-network?n_agents=200")["error"]
    assert (
        "larger than"
        in ask(room, "upload", name="a.csv", content=base64.b64encode(bytes(400_000)).decode())[
            "error"
        ]
    )
    for name, lesson in room.site.lessons.items():
        assert "result" in ask(room, "open", address=f"/{lesson.model}?lesson={name}")
        assert room.lab.many_runs().runs >= 4
        assert "result" in ask(room, "open", address=f"/{lesson.model}?compare=1")


def test_a_request_steps_both_sides_for_one_slice_only(session, monkeypatch):
    monkeypatch.setattr("coordlab.viz.dashboard.lab.SLICE_SECONDS", -1)
    ask(session, "open", address="/task-network?n_agents=3&b.n_agents=100")
    ask(session, "seek", step=2000)
    assert [side.model.steps for side in session.lab.sides] == [1, 1]


def test_a_notebook_keeps_two_problems_of_one_name_apart():
    first, second = (
        Problem.from_tables({"x": "ab"}, [Constraint("c", ["x"], [0, top])]) for top in (2, 50)
    )
    session = lab("coordination", problem=first, compare={"problem": second}).session
    ask(
        session,
        "configure",
        model="coordination",
        sides=[side.values for side in session.lab.sides],
        seed=1,
    )
    assert [side.model.optimum for side in session.lab.sides] == [2, 50]


def test_resets_keep_no_model_alive(session):
    models = []
    for seed in range(200):
        ask(session, "configure", model="workshop", sides=[{}], seed=seed)
        ask(session, "advance", count=2, stride=1, until=9)
        models.append(weakref.ref(session.lab.sides[0].model))
    gc.collect()
    assert sum(model() is not None for model in models) == 1


def test_background_work_stops_when_nobody_asks_after_it(session, monkeypatch):
    monkeypatch.setattr(background, "_UNWATCHED_SECONDS", 0.2)
    ask(session, "open", address="/task-network")
    assert ask(session, "many_runs")["result"]["state"] == "running"
    session._background.thread.join(60)
    assert ask(session, "poll")["result"] == {"state": "cancelled"}


def test_a_class_shares_many_runs_of_one_setting_even_if_the_first_to_ask_leaves(wait_until):
    site = Site(ROOM)
    first, second, other_seed, other_graph = sessions = [Session(site) for _ in range(4)]
    for session, query in zip(sessions, ["", "seed=1", "seed=2", "graph=random"], strict=True):
        ask(session, "open", address=f"/coordination?steps=20&{query}")
        ask(session, "many_runs")
    assert first._background is second._background
    first.close()

    def texts():
        polls = [ask(each, "poll")["result"] for each in (second, other_seed, other_graph)]
        done = all(poll["state"] != "running" for poll in polls)
        return done and {poll["result"]["text"] for poll in polls}

    assert len(wait_until(texts)) == 3


def test_shared_work_stops_when_the_last_viewer_leaves():
    site = Site()
    sessions = Session(site), Session(site)
    for session in sessions:
        ask(session, "open", address="/task-network")
        ask(session, "many_runs")
    work = sessions[0]._background
    for session in sessions:
        assert work.poll()["state"] == "running"
        session.close()
    work.thread.join(120)
    assert work.poll() == {"state": "cancelled"}


def test_sweeps_without_a_seed_are_not_shared():
    site = Site()
    sessions = Session(site), Session(site)
    for session in sessions:
        ask(session, "sweep", text='model = "coordination"', origin="http://127.0.0.1:1")
    works = [session._background for session in sessions]
    for session, work in zip(sessions, works, strict=True):
        session.close()
        work.thread.join(60)
    assert works[0] is not works[1]
