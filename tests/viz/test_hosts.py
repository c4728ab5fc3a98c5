"""Many viewers on one server: turns at stepping, and labs in worker processes."""

import gc
import json
import queue
import threading
from contextlib import contextmanager

import pytest

from coordlab.model import InputError, load_plugins
from coordlab.viz.dashboard.hosts import Host, WorkerHost
from coordlab.viz.dashboard.session import Session, Site
from coordlab.viz.dashboard.turns import Turns

PLAY = {"count": 5, "stride": 1, "until": 100}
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


class Viewer:
    """Sends requests as a page does, and keeps the replies by the request's name."""

    def __init__(self, *hosts, address=None):
        self.session = Session(Site(hosts=hosts))
        self.replies = queue.Queue()
        self.turns = Turns(self.session, lambda text: self.replies.put(json.loads(text)))
        if address:
            assert "result" in self.ask("open", address=address)

    def send(self, request, **args):
        self.turns.receive({"id": request, "name": request, "args": args})

    def ask(self, request, **args):
        self.send(request, **args)
        reply = self.replies.get(timeout=120)
        assert reply["id"] == request
        return reply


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


def test_a_look_inside_waits_for_no_turn_and_keeps_the_place_in_the_queue():
    viewer = Viewer(host := Host(), address="/coordination")
    with occupied(host):
        viewer.send("advance", count=1, stride=1, until=9)
        assert viewer.ask("inspect", target=[0, "agent", [2]])["result"]["title"] == "Agent 2"
        assert viewer.session.lab.step == 0
    assert viewer.replies.get(timeout=120)["result"]["frames"][0]["step"] == 1


@pytest.mark.parametrize(
    ("click", "args", "step"),
    [("pause", {}, 0), ("open", {"address": "/workshop"}, 0), ("step", {"until": 9}, 1)],
)
def test_any_other_click_takes_back_the_steps_that_wait(click, args, step):
    viewer = Viewer(host := Host(), address="/coordination")
    with occupied(host):
        viewer.send("advance", **PLAY)
        viewer.send(click, **args)
        replies = {each["id"]: each for each in (viewer.replies.get(timeout=120) for _ in "12")}
    host.queue.shutdown()
    assert replies["advance"]["result"] is None
    assert "result" in replies[click]
    assert viewer.session.lab.step == step


def test_a_browser_that_stops_reading_holds_up_nobody_else():
    other, woken = Viewer(host := Host(), address="/coordination"), threading.Event()
    asleep = Turns(Viewer(host, address="/coordination").session, lambda _: woken.wait(300))
    try:
        asleep.receive({"id": 1, "name": "advance", "args": PLAY})
        assert other.ask("advance", **PLAY)["result"]["frames"]
    finally:
        woken.set()


def test_a_step_that_never_ends_holds_up_nobody_else():
    stuck, freed = Viewer(host := Host(), address="/coordination"), threading.Event()
    other = Viewer(host, address="/coordination")
    stuck.session.lab.sides[0].step = lambda: freed.wait(300)
    try:
        stuck.send("advance", **PLAY)
        assert other.ask("advance", **PLAY)["result"]["frames"]
        stuck.turns.close()
        assert stuck.replies.empty()
    finally:
        freed.set()


def test_labs_go_to_the_emptiest_host_and_are_let_go():
    hosts = Host(), Host()
    viewers = [Viewer(*hosts, address="/coordination") for _ in range(4)]
    assert [len(host.tickets) for host in hosts] == [2, 2]
    assert "error" in viewers[0].ask("open", address="/coordination?n_agents=1000")
    for viewer in viewers:
        assert "result" in viewer.ask("open", address="/coordination?seed=2")
    assert [len(host.tickets) for host in hosts] == [2, 2]
    for viewer in viewers:
        viewer.session.close()
    assert [len(host.tickets) for host in hosts] == [0, 0]


def test_a_worker_gives_the_same_answers_as_this_process(worker):
    def transcript(viewer):
        return [
            viewer.ask("open", address="/workshop?window=2&b.adaptation=static&seed=7"),
            viewer.ask("intervene", action="remove 3", side=1),
            viewer.ask("intervene", action="remove 99"),
            *(viewer.ask("step", until=9, target=[1, "agent", [2]]) for _ in range(5)),
            viewer.ask("download", what="data", side=1),
            viewer.ask("seek", step=1),
        ]

    here = transcript(Viewer(Host()))
    assert [k for k, reply in enumerate(here) if "error" in reply] == [2]
    assert transcript(Viewer(worker)) == here


def test_a_worker_lets_go_of_a_lab_on_reset_and_on_close(worker):
    viewer = Viewer(worker, address="/coordination")
    for let_go in lambda: viewer.ask("open", address="/workshop"), viewer.session.close:
        lab = viewer.session.lab
        assert lab.frame()["step"] == 0
        let_go()
        with pytest.raises(InputError, match="KeyError"):
            lab.frame()


def test_a_fault_in_a_plugin_and_a_crashed_worker_each_give_a_message(worker, tmp_path):
    (tmp_path / "faulty.py").write_text(FAULTY)
    load_plugins([tmp_path / "faulty.py"])
    (tmp_path / "faulty.py").write_text("half an edit (")  # Workers run what the server read.
    viewer = Viewer(worker, address="/task-network?adaptation=choosy&window=1")
    assert viewer.ask("advance", **PLAY)["error"] == "needs more agents"
    assert "result" in viewer.ask("open", address="/task-network?adaptation=faulty&window=1")
    assert viewer.ask("advance", **PLAY)["error"] == "The model stopped with Stuck: no way on"

    assert "result" in viewer.ask("open", address="/coordination")
    bystander = Viewer(worker, address="/coordination")
    worker._manager._process.kill()
    worker._manager._process.join()
    for each in viewer, bystander:
        assert "Press Reset" in each.ask("advance", **PLAY)["error"]
        assert "result" in each.ask("configure", model="coordination", sides=[{}], seed=1)
        assert each.ask("step", until=9)["result"]["frames"][0]["step"] == 1
    gc.collect()  # On Python 3.12.1 this crashes if a failed call left its buffer in a cycle.
