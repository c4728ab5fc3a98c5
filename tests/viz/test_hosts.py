"""Many viewers on one server: turns at stepping, and labs in worker processes."""

import gc
import json
import queue
import threading
from contextlib import contextmanager

import pytest

from coordlab.model import InputError, load_plugins
from coordlab.viz.dashboard.hosts import Host, WorkerHost
from coordlab.viz.dashboard.limits import ROOM
from coordlab.viz.dashboard.session import Site

PLAY = {"steps": [1, 2], "known": [], "rows": [0]}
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

    def new(*hosts, address):
        made = tab(address, Site(hosts=hosts))
        made.replies = queue.Queue()
        made.send = lambda text: made.replies.put(json.loads(text))
        made.post = lambda name, **args: made.turns.receive(made.request(name, **args))
        return made

    return new


def reply(viewer):
    return viewer.replies.get(timeout=120)


@contextmanager
def occupied(host):
    """As if another viewer's turn went on and on."""
    over = threading.Event()
    host.queue.submit(over.wait, 120)
    try:
        yield
    finally:
        over.set()


@pytest.fixture
def worker():
    host = WorkerHost()
    yield host
    host.stop()


def test_a_look_inside_waits_for_no_turn_and_keeps_the_place_in_the_queue(viewer):
    one = viewer(host := Host(), address="/coordination")
    with occupied(host):
        one.post("frames", **PLAY)
        one.post("inspect", step=0, target=[0, "agent", [2]])
        assert reply(one)["result"]["title"] == "Agent 2"
    assert reply(one)["result"]["frames"][0]["about"]["step"] == 1


@pytest.mark.parametrize(
    ("click", "args", "rows"), [("pause", {"step": 0}, 1), ("step", PLAY | {"steps": [1]}, 2)]
)
def test_any_other_click_takes_back_the_steps_that_wait(viewer, click, args, rows):
    one = viewer(host := Host(), address="/coordination")
    with occupied(host):
        one.post("frames", **PLAY)
        one.post(click, **args)
        replies = {each["id"]: each["result"] for each in (reply(one), reply(one))}
    host.queue.shutdown()
    assert (replies["frames"], replies[click] is None) == (None, False)
    assert len(one.session.lab.recordings[0].rows) == rows


def test_a_request_about_an_earlier_run_is_dropped(viewer):
    one = viewer(Host(), address="/coordination")
    late = one.request("frames", **PLAY)
    one.page.value.desk.restart()
    assert json.loads(one.session.answer(late))["result"] is None


def test_a_browser_that_stops_reading_holds_up_nobody_else(viewer):
    host, woken = Host(), threading.Event()
    asleep, other = (viewer(host, address="/coordination") for _ in range(2))
    asleep.send = lambda _: woken.wait(300)
    try:
        for each in asleep, other:
            each.post("frames", **PLAY)
        assert reply(other)["result"]["frames"]
    finally:
        woken.set()


def test_a_step_that_never_ends_holds_up_nobody_else(viewer):
    host, freed = Host(), threading.Event()
    stuck, other = (viewer(host, address="/coordination") for _ in range(2))
    stuck.session.lab.sides[0].model.advance = lambda: freed.wait(300)
    try:
        for each in stuck, other:
            each.post("frames", **PLAY)
        assert reply(other)["result"]["frames"]
        stuck.turns.close()
        assert stuck.replies.empty()
    finally:
        freed.set()


def test_labs_go_to_the_host_of_their_run_or_else_the_emptiest_and_are_let_go(tab):
    site = Site(ROOM, hosts=(Host(), Host()))
    viewers = [tab(f"/coordination?seed={k}", site) for k in range(4)]
    viewers[0].page.value.desk.edit("n_agents", 1000)
    assert [len(host.tickets) for host in site.hosts] == [2, 2]
    for each in viewers:
        each.open("/coordination?seed=1")
    assert [len(host.tickets) for host in site.hosts] == [0, 4]
    for each in viewers:
        each.close()
    assert [len(host.tickets) for host in site.hosts] == [0, 0]


def test_a_worker_gives_the_same_answers_as_this_process_and_lets_go(viewer, worker):
    def transcript(one):
        desk = one.page.value.desk
        desk.intervene("remove 3", 1)
        desk.intervene("remove 99")
        frames = [one.frames(step, target=[1, "agent", [2]]) for step in (1, 2, 3, 4, 5, 1)]
        return desk.now.run, one.message, frames, desk.download("csv", 1)

    address = "/workshop?window=2&b.adaptation=static&seed=7"
    here, there = (viewer(host, address=address) for host in (Host(), worker))
    assert transcript(there) == transcript(here)
    assert "no agent" in there.message
    for let_go in lambda: there.open("/workshop"), there.close:
        lab = there.session.lab
        let_go()
        with pytest.raises(InputError, match="KeyError"):
            lab.describe()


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
        each.page.value.desk.restart()
        assert each.frames(1)["frames"][0]["about"]["step"] == 1
    gc.collect()  # On Python 3.12.1 this crashes if a failed call left its buffer in a cycle.
