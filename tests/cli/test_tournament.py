"""A broken entry costs only itself, and the others get the rank that they earn."""

import io
import multiprocessing
import re
import subprocess
import sys
import zipfile
from types import SimpleNamespace

import numpy as np
import pandas as pd
import psutil
import pytest
from click.testing import CliRunner

from coordlab.cli.main import main
from coordlab.experiments.tournament import archives, holding, referee
from coordlab.experiments.tournament.ranking import _ranks

CLIMBING = """model = "coordination"
runs = 8
seed = 1
steps = 5
{}
[parameters]
problem = "climbing"
"""
FIXED = """from coordlab.agents import *

@register_learner("ljal")
class Mine(Learner):
    {}
    def forget(self): pass
    def learn(self, *_): pass
    def choose(self, temperature, draw):
        {}
"""


def learner(body, declared=""):
    return FIXED.format(declared, body)


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(content := io.BytesIO(), "w", method) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


@pytest.fixture
def hold(tmp_path):
    """Write these entries and hold the tournament. Gives the ranking by entry, and the output."""

    def run(entries, *options, file=None, status=0, folder="in"):
        if folder.endswith(".zip"):
            (tmp_path / folder).write_bytes(
                entries if isinstance(entries, bytes) else zipped(entries)
            )
            entries = {}
        else:
            (tmp_path / folder).mkdir(exist_ok=True)
        (tmp_path / "t.toml").write_text(file or CLIMBING.format(""))
        for name, code in entries.items():
            (path := tmp_path / folder / name).parent.mkdir(exist_ok=True, parents=True)
            path.write_bytes(code if isinstance(code, bytes) else code.encode())
        places = [tmp_path / "t.toml", "--entries", tmp_path / folder, "--out", tmp_path / "out"]
        words = ["tournament", *map(str, places), *options]
        result = CliRunner().invoke(main, words, catch_exceptions=False)
        assert result.exit_code == status, result.output
        table = None if status else pd.read_csv(tmp_path / "out/ranking.csv", index_col="entry")
        return table, result.output

    return run


@pytest.mark.slow
def test_entries_of_one_name_are_ranked_by_file_and_equals_tie(hold, tmp_path):
    entries = {"c.py": learner("return 2"), "a.py": learner("return 0"), "notes.txt": ""}
    entries["b <i>.py"] = learner("return 1  # é").replace("\n", "\r\n").encode("utf-16")
    entries["=b.py"] = learner("print('Hi'); return 1").replace('@register_learner("ljal")', "")
    table, said = hold(entries | {"._a.py": b"\0"})
    assert table[["rank", "tied", "mean"]].to_records().tolist() == [
        ("a", 1, False, 11),
        ("'=b", 2, True, 7),
        ("b <i>", 2, True, 7),
        ("c", 4, False, 5),
    ]
    assert "Left out: notes.txt" in said
    assert re.search(r"^ +rank +\S+ +entry$", said, re.MULTILINE)  # So a long name moves no score.
    assert "Hi" not in said
    assert "b &lt;i&gt;" in (tmp_path / "out/ranking.html").read_text()
    table, _ = hold({}, file=CLIMBING.format('metric = "regret"'))
    assert table["mean"].tolist() == [0, 5 * 4, 5 * 4, 5 * 6]


BROKEN = {
    "syntax": (learner("return ("), r"SyntaxError.*syntax.py, line 9"),
    "raises": (learner("return 1 // 0"), r"raises.py, line 9: ZeroDivisionError.*run 1"),
    "loops": (learner("while True: print(1)"), r"loops.py, line 9: .*more than 3 seconds"),
    "hangs": ("import re\nre.match('(a+)+b', 'a' * 99)", r"more than 3 seconds"),
    "exits": (learner("exit()"), r"exits.py, line 9: SystemExit"),
    "dies": (learner("import os; os._exit(0)"), r"ended without a result"),
    "asks": (learner("return int(input())"), r"EOFError"),
    "peeks": (learner("return self.model.problem"), r"self.model.problem is hidden"),
    "early": (learner("return 0", "team = classmethod(lambda c, m, b: m.game)"), r"game is hidden"),
    "greedy": (learner("return 0", "sees = Sight.TABLES"), r"asks to see its own tables"),
    "picky": (learner("return 0", "sees = Sight.CHOSEN"), r"asks to see messages from the agents"),
    "chatty": (learner("return 0", "replies = True"), r"It sets replies"),
    "nosy": (learner("self.partners = (0, 1); return 0"), r"added to self.partners"),
    "two": (
        learner("return 0") + "class Better(Mine): pass",
        r"has Better in two.py, Mine in two.py",
    ),
    "empty": ("", r"exactly one class that extends Learner. This entry has none"),
    "huge": ("#" * 1_100_000, r"larger than the limit of 1 MB"),
}


@pytest.mark.slow
def test_each_broken_entry_gets_a_message_and_spares_the_rest(hold, tmp_path):
    entries = {f"{name}.py": code for name, (code, _) in BROKEN.items()}
    fine = learner("return self.model.steps * self.random.randrange(1)")
    table, _ = hold(entries | {"z.py": fine}, file=CLIMBING.format("seconds = 3"))
    assert table["rank"].dropna().to_dict() == {"z": 1}
    assert table.index[0] == "z"
    for name, (_, message) in BROKEN.items():
        assert re.search(message, table.loc[name, "message"]), name
        assert str(tmp_path) not in table.loc[name, "message"]


@pytest.mark.slow
def test_a_resubmission_reruns_only_itself(hold, tmp_path):
    unseeded = CLIMBING.format("").replace("seed = 1", "")
    chancy = learner("import random; return random.randrange(3)")
    first, said = hold({"a.py": chancy, "b.py": "(", "c.py": chancy}, file=unseeded)
    assert "2 of 3 entries ran to the end, 1 failed, and 0 kept" in said
    assert first.loc["a", "mean"] == first.loc["c", "mean"]
    assert "0 of 3 entries ran" in hold({}, file=unseeded)[1]
    assert (
        "0 of 3 entries ran to the end, 1 failed, and 2 kept"
        in hold({}, "--retry", file=unseeded)[1]
    )
    (tmp_path / "in/c.py").unlink()
    second, said = hold({"b.py": learner("return 0")}, file=unseeded)
    assert "1 of 2 entries ran" in said
    assert second["mean"].to_dict() == {"b": 11, "a": first.loc["a", "mean"]}
    assert "0 of 2 entries ran" in hold({}, file="seconds = 60\n" + unseeded)[1]
    assert "2 of 2 entries ran" in hold({}, file="seconds = 20\n" + unseeded)[1]
    assert "2 of 2 entries ran" in hold({}, file=unseeded + "noise = 1")[1]


def once(code):
    """An entry that runs this code at the first play of each run."""
    return learner("return act()") + (
        "import functools, os, subprocess, sys, threading, time\n"
        f"@functools.cache\ndef act():\n    {code}\n    return 0\n"
    )


SHORT = CLIMBING.replace("runs = 8", "runs = 2").format("seconds = 1")
SPIN = "[sys.executable, '-c', 'import time\\nwhile time.process_time() < 9: pass']"


@pytest.mark.slow
def test_an_entry_is_charged_its_processor_time_with_its_threads_and_children(hold):
    entries = {
        "waits.py": once("time.sleep(1.5)"),  # As an entry does on a busy machine.
        "thread.py": once(
            "t = threading.Thread(target=exec, args=['while 1: 0']); t.start(); t.join()"
        ),
        "child.py": once(f"subprocess.run({SPIN})"),
        "many.py": once("while True: subprocess.run([sys.executable, '-c', 'sum(range(99999))'])"),
    }
    table, _ = hold(entries, file=SHORT)
    assert table["rank"].dropna().to_dict() == {"waits": 1}
    assert table["message"].dropna().str.contains("line 13: .* of processor time").sum() == 3


@pytest.mark.slow
def test_compiling_our_code_is_not_charged(coordlab, tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "empty"))
    sees = 'sees = ["group_rewards", "reward_kinds", "neighbours"]\n'
    (tmp_path / "t.toml").write_text(sees + SHORT)
    (tmp_path / "a.py").write_text("from coordlab.agents import *\nclass A(LEARNERS['mats']): pass")
    said = coordlab("tournament", "t.toml", "--entries", ".", "--out", "out").stdout
    assert "1 of 1 entries ran to the end" in said, said


@pytest.mark.slow
def test_a_verdict_by_the_wall_clock_is_not_kept(hold, tmp_path, monkeypatch):
    (busy := tmp_path / "busy").touch()
    entry = once(f"while os.path.exists({str(busy)!r}): time.sleep(0.1)")
    with monkeypatch.context() as patch:
        patch.setattr(referee, "_wall_limit", lambda _: 1, raising=False)
        assert "not final" in hold({"a.py": entry}, file=SHORT)[0].loc["a", "message"]
    busy.unlink()
    assert hold({}, file=SHORT)[0].loc["a", "mean"] == 11


def leaves_a_child(notes, then):
    """An entry that starts a detached process, and writes down both of their numbers."""
    return once(
        "child = subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(150)'], "
        f"start_new_session=True); print(os.getpid(), child.pid, flush=True, "
        f"file=open({str(notes)!r}, 'a')); {then}"
    )


def have_ended(notes):
    try:
        living = [
            psutil.Process(x) for x in map(int, notes.read_text().split()) if psutil.pid_exists(x)
        ]
        return all(each.status() == psutil.STATUS_ZOMBIE for each in living)
    except psutil.NoSuchProcess:
        return False


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux finds every detached process")
@pytest.mark.parametrize("then", ["pass", "1 / 0", "os._exit(0)"])
def test_no_child_outlives_the_tournament(hold, tmp_path, wait_until, then):
    hold({"a.py": leaves_a_child(tmp_path / "pids", then)}, file=SHORT)
    wait_until(lambda: have_ended(tmp_path / "pids"), 20)


@pytest.mark.slow
def test_no_child_outlives_a_killed_command(program, tmp_path, wait_until):
    (tmp_path / "a.py").write_text(leaves_a_child(notes := tmp_path / "pids", "time.sleep(150)"))
    (tmp_path / "t.toml").write_text(CLIMBING.format(""))
    command = [program, "tournament", "t.toml", "--entries", ".", "--out", "out"]
    with subprocess.Popen(command, cwd=tmp_path) as running:
        wait_until(lambda: notes.exists() and notes.read_text())
        running.kill()
    wait_until(lambda: have_ended(notes), 20)


@pytest.mark.slow
def test_every_file_is_ranked_or_listed_under_a_name_of_its_own(hold, tmp_path):
    others = [".eve.py", "bob.ipynb", "cy.py.txt", "dee/entry.pdf", "__MACOSX/x.py"]
    files = dict.fromkeys(["__ada.py", "ada.py", "ada.PY", "ljal.py", *others], learner("return 0"))
    table, said = hold(files, file=SHORT + 'learner = "ljal"')
    both = len(list((tmp_path / "in").glob("ada.*"))) == 2  # Some file systems ignore case.
    adas = ["ada.PY", "ada.py"] if both else ["ada"]
    assert sorted(table.index) == ["__ada", *adas, "ljal", "ljal.py"]
    for text in said, (tmp_path / "out/ranking.html").read_text():
        for name in (
            ".eve.py",
            "bob.ipynb",
            "cy.py.txt",
            "dee (a folder, with entry.pdf)",
            "__MACOSX",
        ):
            assert name in text


@pytest.mark.slow
def test_an_edit_to_a_helper_module_is_noticed(hold, tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/far.py").write_text("ACTION = 0")
    far = f"import sys; sys.path.append({str(tmp_path / 'lib')!r}); import far\n"
    near = "import near; near.runs.append(1); assert len(near.runs) == 1\n"
    entries = {"a.py": learner("return far.ACTION") + far, "b.py": learner("return near.A") + near}
    assert "No module named 'near'" in hold(entries)[0].loc["b", "message"]
    table, said = hold({"near.py": "runs, A = [], 1"})
    assert table["mean"].to_dict() == {"a": 11, "b": 7}
    assert "near.py (a helper module of b)" in said
    assert "0 of 2 entries ran" in hold({})[1]
    (tmp_path / "lib/far.py").write_text("ACTION = 2")
    assert hold({"near.py": "runs, A = [], 0"})[0]["mean"].to_dict() == {"b": 11, "a": 5}


HELPED = learner("return helper.A") + "import helper; helper.runs.append(1)\n"
HELPED += "assert len(helper.runs) == 1"
PATIENT = CLIMBING.replace("runs = 8", "runs = 2").format("")


def moodle(name, number):
    return f"{name}_{number}_assignsubmission_file"


@pytest.mark.slow
@pytest.mark.parametrize("folder", ["in", "class.zip"])
def test_moodles_folders_are_entries_with_helpers_of_their_own(hold, folder):
    ada, twin, zoe = moodle("Ada E", 1), moodle("Ada E", 2) + "_", moodle("Zoë Ł", 3)
    base = learner("return 2").replace('@register_learner("ljal")', "")
    packed = {
        "hw\\my learner.py": HELPED,
        "hw/helper.py": "runs, A = [], 2",
        "__MACOSX/._x.py": "(",
    }
    files = {
        f"{ada}/learner.py": HELPED,
        f"{ada}/helper.py": "runs, A = [], 0",
        f"{ada}/plot.py": "raise SystemExit",
        f"{ada}/report.pdf": bytes(11_000_000),
        f"{twin}/base.py": base,
        f"{twin}/top.py": "import base\nclass Top(base.Mine):\n"
        "  def choose(*_): return int(open('action.txt').read())",
        f"{twin}/action.txt": "1",
        f"{zoe}/hw.zip": zipped(packed),
        f"{moodle('Cy', 4)}/hw.zip": "cut short",
        f"{moodle('Di', 5)}/hw.ipynb": "{}",
        f"{moodle('Ed', 6)}_learner.py": learner("import helper; return helper.act()"),
        f"{moodle('Ed', 6)}_helper.py": "def act():\n  return 1 // 0",
    }
    table, said = hold(files, file=PATIENT, folder=folder)
    assert table["mean"].dropna().to_dict() == {"Ada E_1": 11, "Ada E_2": 7, "Zoë Ł": 5}
    assert table.loc["Cy", "message"].startswith("hw.zip: this is no zip file")
    assert table.loc["Ed", "message"].startswith("helper.py, line 2: ZeroDivisionError")
    assert "(a folder, with hw.ipynb)" in said
    assert "3 of 5 entries ran to the end, 2 failed" in said
    table, said = hold(files | {f"{ada}/helper.py": "runs, A = [], 1"}, file=PATIENT, folder=folder)
    assert table.loc["Ada E_1", "mean"] == 7
    assert "1 of 5 entries ran to the end, 1 failed, and 3 kept" in said


@pytest.mark.slow
def test_canvas_renames_files_and_they_still_import_each_other(hold):
    files = {
        "eada_11_9001_learner-1.py": HELPED,
        "eada_11_9002_helper-2.py": "runs, A = [], 0",
        "sben_LATE_12_9003_learner.py": HELPED,
        "sben_LATE_12_9004_helper.py": "runs, A = [], 1",
        "tcy_13_9005_hw.py": learner("return 0"),
        "tcy_13_9006_hw-1.py": learner("return 1"),
    }
    table, _ = hold(files, file=PATIENT, folder="submissions.zip")
    assert table["mean"].dropna().to_dict() == {"eada": 11, "sben": 7}
    assert "Mine in hw-1.py, Mine in hw.py" in table.loc["tcy", "message"]


@pytest.mark.slow
def test_packages_nested_files_and_data_as_students_lay_them_out(hold):
    def having(line):
        return HELPED.replace("import helper", line)

    helper = "runs, A = [], 0"
    files = {
        "abs/mine/__init__.py": "",
        "abs/mine/helper.py": helper,
        "abs/mine/learner.py": having("from mine import helper"),
        "rel/mine/__init__.py": "",
        "rel/mine/helper.py": helper,
        "rel/mine/learner.py": having("from . import helper"),
        "deep/helper.py": f"{helper}\nclass Settings(dict): pass",
        "deep/src/learner.py": HELPED,
        "deep/venv/pyvenv.cfg": "",
        "deep/venv/other.py": learner("return 1"),
        "data_1_9001_learner.py": learner("return int(open('best-10.txt').read())"),
        "data_1_9002_best-10.txt": "0",
        "both/template.py": learner("return 1"),
        "both/solution/learner.py": learner("return 0"),
        "own/helper.py": helper,
        "own/learner.py": having("from own import helper; 1 // 0"),
    }
    table, _ = hold(files, file=PATIENT)
    assert table["mean"].dropna().to_dict() == dict.fromkeys(["abs", "rel", "deep", "data"], 11)
    assert "Mine in learner.py, Mine in template.py" in table.loc["both", "message"]
    assert "ZeroDivisionError" in table.loc["own", "message"]


@pytest.mark.parametrize("folder", ["in", "in.zip"])
def test_a_folder_around_moodles_folders_is_no_student(hold, folder):
    files = {f"hw/{moodle(x, k)}/a.py": learner("return 0") for k, x in enumerate(["Ada", "Bo"])}
    assert sorted(hold(files | {"grades.csv": ""}, file=SHORT, folder=folder)[0].index) == [
        "Ada",
        "Bo",
    ]


@pytest.mark.slow
def test_a_zipped_folder_shares_a_package_that_each_run_loads_anew(hold):
    entry = HELPED.replace("import helper", "from lib import helper")
    for action, mean in (0, 11), (1, 7):
        files = {"class/a.py": entry, "class/lib/helper.py": f"runs, A = [], {action}"}
        table, said = hold(files, file=PATIENT, folder="class.zip")
        assert table["mean"].to_dict() == {"a": mean}
        assert "lib/ (a helper module of a)" in said


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (zipped({"a.py": "#" * 1001}), "over the limit"),
        (zipped(dict.fromkeys("abc", "")), "over the limit"),
        (zipped({"a.py": ""})[:-9], "damaged"),
        (zipped({"a.py": "pass"}, zipfile.ZIP_STORED).replace(b"pass", b"fail"), "damaged"),
        (zipped({"a.py": ""}, zipfile.ZIP_BZIP2), "another program"),
        (zipped({"a.txt": ""}), "class.zip holds no Python file"),
    ],
    ids=["large", "many", "cut", "changed", "bzip2", "no code"],
)
def test_a_bad_zip_is_refused(hold, tmp_path, monkeypatch, content, message):
    monkeypatch.setattr(archives, "MOST_BYTES", 1000)
    monkeypatch.setattr(archives, "MOST_FILES", 2)
    assert message in hold(content, folder="class.zip", status=2)[1]
    assert not (tmp_path / "out").exists()


def test_a_zips_names_stay_in_its_folder_and_keep_their_accents(tmp_path):
    content = zipped({"../up.py": "", "/root.py": "", "Zo??.py": ""})
    (tmp_path / "a.zip").write_bytes(content.replace(b"Zo??", "Zoë".encode()))
    with archives.unzipped(tmp_path / "a.zip") as folder:
        assert sorted(x.name for x in folder.iterdir()) == ["Zoë.py", "root.py", "up.py"]


@pytest.mark.slow
def test_another_class_or_assignment_needs_force(hold, tmp_path):
    first = {f"{name}.py": learner(f"return 0  # {name}") for name in "abc"}
    hold(first, file=SHORT)
    before = (tmp_path / "out/ranking.csv").read_text()
    second = dict.fromkeys(["a.py", "x.py", "y.py"], learner("return 1"))
    namesakes = dict.fromkeys(first, learner("return 1"))
    for folder, entries in {"second": second, "namesakes": namesakes}.items():
        assert "--force" in hold(entries, file=SHORT, folder=folder, status=2)[1]
    assert "another assignment" in hold({}, file='name = "2"\n' + SHORT + "noise = 1", status=2)[1]
    (tmp_path / "in").rename(tmp_path / "moved")
    assert "other entries (b, c)" in hold(second, file=SHORT, status=2)[1]
    assert (tmp_path / "out/ranking.csv").read_text() == before
    late = {"c.py": learner("return 1"), "d.py": learner("return 2")}
    assert "2 of 4 entries ran" in hold(late, file=SHORT, folder="moved")[1]
    assert list(hold({}, "--force", file=SHORT)[0].index) == ["a", "x", "y"]
    assert "3 of 3 entries ran" in hold({}, "--force", file=SHORT)[1]


@pytest.mark.slow
def test_a_folder_of_another_version_keeps_its_class_but_none_of_its_scores(
    hold, tmp_path, monkeypatch
):
    hold(dict.fromkeys(["=a.py", "b.py"], learner("return 0")), file=SHORT)
    (tmp_path / "out/outcomes/roll").unlink()  # Older folders have only the ranking's names.
    monkeypatch.setattr(holding, "code_version", lambda: "with other defaults")
    assert "other entries" in hold({"x.py": ""}, file=SHORT, folder="second", status=2)[1]
    said = hold({"b.py": learner("return 1")}, file=SHORT)[1]
    assert "2 of 2 entries ran" in said
    assert "another version" in said


@pytest.mark.slow
def test_entries_also_run_in_processes_that_start_afresh_as_on_windows(hold, monkeypatch):
    monkeypatch.setattr(referee, "_context", lambda: multiprocessing.get_context("spawn"))
    assert hold({"a.py": learner("return 0")}, file=SHORT)[0].loc["a", "mean"] == 11


def test_the_last_definition_counts_and_a_file_may_test_itself(hold, tmp_path):
    again = (
        learner("return 2").replace("ljal", "Ada L.")
        + "class Mine(Mine):\n  def choose(*_): return 0"
    )
    tested = learner("return 1") + "from coordlab.model import *\n"
    tested += "assert type(CoordinationModel(learner='ljal').learners[0]) is Mine"
    table, _ = hold({"again.py": again, "tested.py": tested})
    assert table["mean"].to_dict() == {"again": 11, "tested": 7}
    assert "seed 1" not in (tmp_path / "out/ranking.html").read_text()


def test_a_rivals_options_count(hold):
    file = CLIMBING.replace("steps = 5", "steps = 200").format("") + 'learner = "hysteretic"\n'
    entries = {"a.py": learner("return 0")}
    means = [hold(entries, file=f"{file}fall_rate = {x}")[0]["mean"] for x in (0.001, 0.5)]
    assert means[0]["hysteretic"] > means[1]["hysteretic"]


def test_a_suspended_command_uses_up_no_time(monkeypatch):
    times = iter([0, 0.25, 500, 500.25])
    clock = SimpleNamespace(monotonic=lambda: next(times), sleep=lambda _: None)
    monkeypatch.setattr(referee, "time", clock)
    ticks = referee._ticks()
    assert [next(ticks) for _ in range(3)] == [0.25, 1, 0.25]


def test_no_run_learns_from_the_one_before(hold):
    counting = learner("self.seen.append(1); return 2 * (len(self.seen) > 10)", "seen = []")
    assert hold({"a.py": counting})[0].loc["a", "mean"] == 11


@pytest.mark.slow
def test_rules_meet_the_built_in_ones_but_not_central(hold):
    file = 'model = "task-network"\nruns = 2\nseed = 1\nsteps = 150\n[parameters]\nn_agents = 10'
    idle = "from coordlab.agents import Rule\nclass Idle(Rule):\n  def take_turn(self, a): pass\n"
    entries = {"idle.py": idle, "boss.py": idle + "  dispatches = True"}
    table, _ = hold(entries, "--built-in", file=file)
    assert table.loc["idle", "mean"] == table.loc["static", "mean"]
    assert "central" not in table.index
    assert "Central" in table.loc["boss", "message"]


def test_a_learner_can_choose_skills_and_scores_as_it_does_outside(hold):
    file = 'model = "workshop"\nreplaces = "learning"\nruns = 2\nsteps = 100\n'
    file += '[parameters]\nlearning = "ljal"'
    same = "from coordlab.agents import LEARNERS\nclass Same(LEARNERS['ljal']): pass"
    peeks = learner("return self.model.artisans")
    table, _ = hold(
        {
            "same.py": same,
            "peeks.py": peeks,
            "nosy.py": learner("self.partners = range(9); return 0"),
        },
        file=file,
    )
    assert table.loc["same", "mean"] == table.loc["ljal", "mean"]
    assert "added to self.partners" in table.loc["nosy", "message"]
    assert "hidden in a tournament" in table.loc["peeks", "message"]


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (CLIMBING.format('sees = ["tabels"]'), "Did you mean 'tables'"),
        (CLIMBING.format('replaces = "adaptation"'), "value of replaces"),
        (CLIMBING.format("").replace("runs = 8", "runs = 1"), "2 runs or more"),
        (CLIMBING.format("") + 'learner = "nobody"', "Unknown learner"),
        (
            'model = "coordination"\nmetric = "regret"\n[parameters]\nn_agents = 14',
            "gives no regret",
        ),
    ],
)
def test_a_faulty_assignment_is_refused(hold, file, message):
    assert message in hold({"a.py": learner("return 0")}, file=file, status=2)[1]


def test_an_empty_folder_and_a_strangers_ranking_are_refused(hold, tmp_path):
    assert "holds no Python file" in hold({}, status=2)[1]
    (tmp_path / "out").mkdir()
    (tmp_path / "out/ranking.csv").write_text("mine")
    assert "no tournament wrote" in hold({"a.py": ""}, status=2)[1]
    assert (tmp_path / "out/ranking.csv").read_text() == "mine"


def test_a_tie_does_not_spread_down_a_chain_of_small_gaps():
    noise = np.random.default_rng(0).normal(size=(30, 40))
    ranks = _ranks([row - row.mean() - 0.2 * k for k, row in enumerate(noise)])
    assert ranks[:2] == [1, 1]
    assert len(set(ranks)) > 4
