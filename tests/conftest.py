import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, Phase, settings

from coordlab.agents.registry import REGISTRIES
from coordlab.cli.main import main
from coordlab.model.plugins import PLUGINS
from coordlab.viz.dashboard.runs.messages import Request
from coordlab.viz.dashboard.runs.run import Run
from coordlab.viz.dashboard.server.site import Site
from coordlab.viz.dashboard.state.tab import Tab, Visit

settings.register_profile(
    "seeded",
    derandomize=True,
    phases=[Phase.explicit, Phase.generate, Phase.shrink],
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# The tests start Python many times. Without cached bytecode, each start takes three times as long.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
os.environ["MPLBACKEND"] = "agg"  # Mesa's own drawing would open windows.

ROOT = Path(__file__).parents[1]


def pytest_xdist_setupnodes():
    """A worker is sent its path as UTF-8. On Windows it would not read it so, and crash on a Ł."""
    os.environ["PYTHONIOENCODING"] = "utf-8"


def pytest_collection():
    os.environ.pop("PYTHONIOENCODING", None)  # The commands under test must cope without it.


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def program():
    return shutil.which("coordlab", path=Path(sys.executable).parent)


@pytest.fixture
def coordlab(program, tmp_path):
    """Run the real command in a scratch folder."""

    def run(*words, status=0, **options):
        done = subprocess.run(
            [program, *map(str, words)],
            cwd=tmp_path,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
            **options,
        )
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture
def in_process(tmp_path, monkeypatch):
    """Like `coordlab`, but without the seconds that a new process takes to start."""
    monkeypatch.chdir(tmp_path)

    def run(*words, status=0):
        done = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
        assert done.exit_code == status, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def wait_until():
    def wait(condition, seconds=120):
        deadline = time.monotonic() + seconds
        while not (found := condition()):
            assert time.monotonic() < deadline, "gave up waiting"
            time.sleep(0.05)
        return found

    return wait


@pytest.fixture
def public_problems():
    """Published problem files with an `expected.json`, which are not ours to ship."""
    folder = Path(os.environ.get("COORDLAB_PROBLEMS", ROOT.parent / "shared" / "problems"))
    if not (folder / "expected.json").exists():
        pytest.skip("COORDLAB_PROBLEMS names no folder of published problem files")
    return folder


@pytest.fixture(autouse=True)
def _restore_registries():
    saved = [(registry, dict(registry)) for registry in (*REGISTRIES, PLUGINS)]
    yield
    for registry, entries in saved:
        registry.clear()
        registry.update(entries)


class ScriptedTab(Tab):
    """A tab that makes a browser's requests itself."""

    @property
    def page(self):
        return self.opened.value.page

    def open(self, address):
        self.visit(Visit(address, 1, "http://127.0.0.1:1"))
        return self.page

    def request(self, name, *steps, **more):
        return Request(id=name, run=self.session.run.id, name=name, steps=steps, **more)

    def ask(self, name, *steps, **more):
        reply = json.loads(self.session.answer(self.request(name, *steps, **more)))
        return reply.get("error") or reply["result"]

    def frames(self, *steps, target=None):
        return self.ask("frames", *steps, target=target)

    @property
    def models(self):
        return self.session.ask(Run.models, self.page.screen.step)

    @property
    def recordings(self):
        return self.session.ask(lambda run: run.recordings)

    def many_runs(self, claim=None):
        return self.session.many_runs(self.session.bands, self.session.run.settings, claim)

    def go_to(self, step):
        while (reply := self.frames(step))["frames"][0]["about"]["step"] != step:
            pass
        self.page.screen.step = self.ask("pause", step)
        return reply

    @property
    def message(self):
        return self.opened.value.error or self.notice.state.value[0]


@pytest.fixture
def tab():
    tabs = []

    def new(address=None, site=None):
        tabs.append(ScriptedTab(site or Site()))
        if address:
            tabs[-1].open(address)
        return tabs[-1]

    yield new
    for each in tabs:
        each.session.close()
