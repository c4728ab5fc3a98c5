import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings

from coordlab.agents.registry import REGISTRIES
from coordlab.model.plugins import PLUGINS

settings.register_profile(
    "seeded",
    derandomize=True,
    phases=[Phase.explicit, Phase.generate],
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# The tests start Python many times. Without cached bytecode, each start takes three times as long.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

ROOT = Path(__file__).parents[1]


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
            text=True,
            timeout=300,
            **options,
        )
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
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
