"""Many viewers on one server: turns at stepping, and runs in worker processes."""

import gc
import json
import queue
import threading
from contextlib import contextmanager

import pytest

from coordlab.model import InputError, load_plugins
from coordlab.viz.dashboard.runs.run import Run
from coordlab.viz.dashboard.runs.session import _apply
from coordlab.viz.dashboard.server.limits import ROOM
from coordlab.viz.dashboard.server.site import Site
from coordlab.viz.dashboard.server.workers import ProcessWorker, Worker

FAULTY = """
from coordlab.agents import register_rule
from coordlab.agents.tasks.rule import Rule
from coordlab.model import InputError

class Stuck(OSError):
    pass

@register_rule("faulty")
class Faulty(Rule):
    def take_turn(self, agent):
        raise Stuck("no way on")

class Refused(InputError):
    pass

@register_rule("choosy")
class Choosy(Rule):
    def take_turn(self, agent):
        raise Refused("needs more agents")
"""


@pytest.fixture
def viewer(tab):
    """Its requests take their turns, and the replies come to its `replies`."""

    def new(*workers, address):
        made = tab(address, Site(workers=workers))
        made.replies = queue.Queue()
        made.session.send = lambda text: made.replies.put(json.loads(text))
        made.post = lambda *args, **more: made.session.receive(made.request(*args, **more))
        return made

    return new


def reply(viewer):
    return viewer.replies.get(timeout=120)


@contextmanager
def occupied(worker, monkeypatch):
    """As if another viewer's turn went on and on."""
    monkeypatch.setattr("coordlab.viz.dashboard.server.turns._LONGEST_TURN", 120)
    with worker.turns.take():
        yield


@pytest.fixture
def worker():
    worker = ProcessWorker()
    yield worker
    worker.stop()


def test_a_look_inside_waits_for_no_turn_and_keeps_the_place_in_the_queue(viewer, monkeypatch):
    one = viewer(worker := Worker(), address="/coordination")
    with occupied(worker, monkeypatch):
        one.post("frames", 1, 2)
        one.post("inspect", 0, target=[0, "agent", [2]])
        assert reply(one)["result"]["title"] == "Agent 2"
    assert reply(one)["result"]["frames"][0]["about"]["step"] == 1


@pytest.mark.parametrize(("click", "step"), [("pause", 0), ("step", 1)])
def test_any_other_click_takes_back_the_steps_that_wait(viewer, click, step, monkeypatch):
    one = viewer(worker := Worker(), address="/coordination")
    with occupied(worker, monkeypatch):
        one.post("frames", 1, 2)
        one.post(click, step)
        replies = {each["id"]: each["result"] for each in (reply(one), reply(one))}
    one.session._thread.shutdown()
    assert (replies["frames"], replies[click] is None) == (None, False)
    assert len(one.recordings[0].rows) == step + 1


def test_a_page_is_built_in_its_turn_while_other_viewers_play(tab, monkeypatch, wait_until):
    monkeypatch.setattr("coordlab.viz.dashboard.server.turns._LONGEST_TURN", 120)
    playing, late = tab("/coordination", site := Site()), tab(site=site)
    with site.page_turns.take():
        mine = site.page_turns._last
        (arrival := threading.Thread(target=late.open, args=["/coordination"])).start()
        wait_until(lambda: site.page_turns._last is not mine or not arrival.is_alive())
        playing.go_to(3)
        assert late.page is None
    arrival.join(120)
    assert late.page.kind.name == "coordination"


def test_a_request_about_an_earlier_run_is_dropped(viewer):
    one = viewer(Worker(), address="/coordination")
    late = one.request("frames", 1, 2)
    one.page.restart()
    assert json.loads(one.session.answer(late))["result"] is None


def test_a_browser_that_stops_reading_holds_up_nobody_else(viewer):
    worker, woken = Worker(), threading.Event()
    asleep, other = (viewer(worker, address="/coordination") for _ in range(2))
    asleep.session.send = lambda _: woken.wait(300)
    try:
        for each in asleep, other:
            each.post("frames", 1, 2)
        assert reply(other)["result"]["frames"]
    finally:
        woken.set()


def test_a_step_that_never_ends_holds_up_nobody_else(viewer):
    worker, freed = Worker(), threading.Event()
    stuck, other = (viewer(worker, address="/coordination") for _ in range(2))
    began = threading.Event()
    stuck.models[0].advance = lambda: (began.set(), freed.wait(300))
    try:
        stuck.post("frames", 1, 2)
        assert began.wait(120)
        other.post("frames", 1, 2)
        assert reply(other)["result"]["frames"]
        stuck.session.close()
        assert stuck.replies.empty()
    finally:
        freed.set()


def test_runs_go_to_the_worker_of_their_run_or_else_the_emptiest_and_are_let_go(tab):
    site = Site(ROOM, workers=(Worker(), Worker()))
    viewers = [tab(f"/coordination?seed={k}", site) for k in range(4)]
    viewers[0].page.edit("n_agents", 1000)
    assert [len(worker.runs) for worker in site.workers] == [2, 2]
    for each in viewers:
        each.open("/coordination?seed=1")
    assert [len(worker.runs) for worker in site.workers] == [0, 4]
    for each in viewers:
        each.session.close()
    assert [len(worker.runs) for worker in site.workers] == [0, 0]


def test_a_worker_gives_the_same_answers_as_this_process_and_lets_go(viewer, worker):
    def transcript(one):
        page = one.page
        page.intervene("remove 3", 1)
        page.intervene("remove 99")
        frames = [one.frames(step, target=[1, "agent", [2]]) for step in (1, 2, 3, 4, 5, 1)]
        return page.now.run._replace(id="", ticket=""), one.message, frames, page.download("csv", 1)

    address = "/workshop?window=2&b.adaptation=static&seed=7"
    here, there = (viewer(each, address=address) for each in (Worker(), worker))
    assert transcript(there) == transcript(here)
    assert "no agent" in there.message
    for let_go in lambda: there.open("/workshop"), there.session.close:
        ticket = there.session.run.ticket
        let_go()
        with pytest.raises(InputError, match="has ended"):
            worker.call(_apply, ticket, Run.describe)


@pytest.mark.slow
def test_a_fault_in_a_plugin_and_a_crashed_worker_each_give_a_message(viewer, worker, tmp_path):
    (tmp_path / "faulty.py").write_text(FAULTY)
    load_plugins([tmp_path / "faulty.py"])
    (tmp_path / "faulty.py").write_text("half an edit (")  # Workers run what the server read.
    one = viewer(worker, address="/task-network?adaptation=choosy&window=1")
    assert one.frames(1) == "needs more agents"
    one.open("/task-network?adaptation=faulty&window=1")
    assert one.frames(1) == "The model stopped with Stuck: no way on"

    one.open("/coordination")
    bystander = viewer(worker, address="/coordination")
    worker._manager._process.kill()
    worker._manager._process.join()
    for each in one, bystander:
        assert "Press Reset" in each.frames(1)
        each.page.restart()
        assert each.frames(1)["frames"][0]["about"]["step"] == 1
    gc.collect()  # On Python 3.12.1 this crashes if a failed call left its buffer in a cycle.
