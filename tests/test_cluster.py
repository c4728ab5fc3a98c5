"""A real Dask scheduler and two worker processes, on loopback."""

import json
import os
import socket
import subprocess
import sys

import pytest

from coordlab.experiments import sweep
from coordlab.model import InputError

distributed = pytest.importorskip("distributed")

SPEC = {
    "model": "task-network",
    "runs": 10,
    "seed": 1,
    "steps": 500,
    "parameters": {"n_agents": 20, "adaptation": ["static", "learn-adapt"]},
}


@pytest.fixture
def cluster(tmp_path, wait_until):
    started = []

    def start(*words, **environment):
        command = [
            sys.executable,
            "-m",
            "dask",
            *words,
            "--host",
            "127.0.0.1",
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
        ]
        started.append(
            subprocess.Popen(
                command, cwd=tmp_path, env=os.environ | environment, stderr=subprocess.DEVNULL
            )
        )
        return started[-1]

    def add_workers(count, **environment):
        workers = [
            start("worker", address, "--nthreads", "1", "--no-nanny", **environment)
            for _ in range(count)
        ]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(count, timeout=120)
        return workers

    file = tmp_path / "scheduler.json"
    try:
        start("scheduler", "--port", "0", "--scheduler-file", str(file))
        wait_until(lambda: file.exists() and file.read_text().strip().endswith("}"))
        address = json.loads(file.read_text())["address"]
        yield address, add_workers
    finally:
        for process in started:
            process.kill()
            process.wait()


def test_serial_local_and_dask_agree_although_a_worker_is_killed(cluster, tmp_path):
    address, add_workers = cluster
    victim, _ = add_workers(2)

    def kill_midway(done, total):
        if 0 < done < total:
            victim.kill()

    sweep(SPEC, tmp_path / "dask", scheduler=address, progress=kill_midway)
    assert victim.wait(10) != 0
    sweep(SPEC, tmp_path / "serial", jobs=1)
    sweep(SPEC, tmp_path / "local", jobs=2)
    for name in "runs.csv", "summary.csv", "curves.csv":
        assert (
            len({(tmp_path / way / name).read_bytes() for way in ("dask", "serial", "local")}) == 1
        )


def test_a_worker_with_another_version_is_refused(cluster, tmp_path):
    address, add_workers = cluster
    record = tmp_path / "other/coordlab-0.0.1.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text("Name: coordlab\nVersion: 0.0.1\n")
    add_workers(1, PYTHONPATH=str(record.parent))
    with pytest.raises(InputError, match=r"on the worker .* is 0\.0\.1"):
        sweep(SPEC, tmp_path / "out", scheduler=address)


def test_a_missing_scheduler_is_named(coordlab):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))  # Ours, and not listening.
        address = f"tcp://127.0.0.1:{held.getsockname()[1]}"
        refusal = coordlab("reproduce", "table1", "--scheduler", address, status=2).stderr
    assert f"No Dask scheduler answers at {address}" in refusal
