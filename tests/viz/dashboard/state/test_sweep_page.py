"""The Experiments page, without a browser."""

import shutil
import tomllib

import networkx as nx
import pytest

from coordlab.experiments import Results, load_sweep, tune
from coordlab.experiments.running.timing import alike
from coordlab.model import InputError
from coordlab.viz.dashboard.state.sweep_page import EXAMPLES


def test_the_form_edits_the_text_and_keeps_the_rest(tab):
    page = tab("/experiments").sweep_page
    page.text.set(f"# Week 3\nsteps = 5\n{page.text.value}")
    page.set_parameter("steps", [5, 6])
    page.set_parameter("noise", None)
    assert tomllib.loads(page.text.value)["baseline"] == {"graph": "independent"}
    page.set_parameter("graph", ["matched", "complete"])
    page.set("runs", 3)
    assert page.text.value.startswith("# Week 3")
    experiment, seconds = page.session.read_sweep(page.text.value)
    assert (len(experiment.cases), experiment.total_runs, seconds > 0) == (4, 12, True)
    before = page.text.value
    page.set_model("workshop")
    assert tomllib.loads(page.text.value) == {"model": "workshop", "runs": 3, "seed": 1}
    page.set_model("coordination")
    assert page.text.value == before


@pytest.mark.parametrize("text", ["model = ", "runs = 2", 'model = "workshop"\nparameters = 3'])
def test_the_form_stands_back_from_a_text_that_it_cannot_show(tab, text):
    page = tab("/experiments").sweep_page
    page.text.set(text)
    assert page.read() is None


def test_a_sweep_can_neither_read_a_file_nor_be_large(tab, root):
    session = tab().session
    for text, message in (
        (
            f'parameters.problem = "{root.as_posix()}/examples/problems/meetings.yaml"',
            "cannot name",
        ),
        ("runs = 99999999", r"Lower runs to [\d,]+,"),
    ):
        with pytest.raises(InputError, match=message):
            session.read_sweep(f'model = "coordination"\n{text}')


def test_an_uploaded_problem_is_swept_and_the_drawn_seed_is_kept(tab, root):
    page = tab("/experiments").sweep_page
    page.text.set('model = "coordination"\nruns = 2')
    page.upload("problem", "meetings.yaml", (root / "examples/problems/meetings.yaml").read_bytes())
    page.run()
    page.work.value.thread.join(120)
    html = page.work.value.result.html
    assert f"from seed {tomllib.loads(page.text.value)['seed']}." in html
    assert "--set problem=meetings.yaml" in html


@pytest.mark.slow
def test_a_sweep_on_recorded_tasks_gets_the_advice(tab):
    text = 'model = "task-network"\nruns = 2\nseed = 1\n[parameters]\n'
    text += 'staff = "help-desk"\ntasks = "help-desk"\n'
    work = tab().session.start_sweep(text, "")
    work.thread.join()
    assert not work.error
    assert "Links to add" in work.result.html
    assert len(nx.parse_graphml(work.result.network)) > 1
    assert work.result.links.count(b"\n") > 1


def test_a_design_turns_lists_of_numbers_into_ranges_and_back(tab):
    page = tab("/experiments").sweep_page
    before = page.text.value
    page.tunes.set(True)
    page.set_design("sobol")
    assert (page.read()["ranges"], page.tuning_trials()) == ({"noise": [0, 100]}, None)
    page.notice.undo()
    assert page.text.value == before
    page.set_design("latin")
    page.set_range("temperature", 1, 100, log=True)
    page.set("runs", 2)
    page.set("samples", 20)
    experiment, _ = page.session.read_sweep(page.text.value)
    assert (len(experiment.cases), experiment.design.ranges["temperature"].log) == (60, True)
    page.set_design("")
    sweep = tomllib.loads(page.text.value)
    assert not {"ranges", "design", "samples"} & set(sweep)
    assert [sweep["parameters"][x] for x in ("noise", "temperature")] == [[0, 100], [1, 100]]


@pytest.mark.parametrize(
    ("text", "trials", "message"),
    [
        ('design = "sobol"\nsamples = 4096\nranges.noise = [0, 1]', None, "Lower samples to 333"),
        ('design = "latin"\nsamples = 9\nranges.n_actions = [31, 32]', None, "at most 30"),
        ("", 101, "between 2 and 100"),
        ("runs = 9000", 100, "or trials"),
        ('parameters.learner = "mgm"\ntune.least_gain = false', 5, "nothing left to tune"),
        ("parameters.n_agents = 2\ntune.n_actions = [2, 31]", 5, "at most 30"),
        ("parameters.n_agents = 2\ntune.n_actions = { choices = [2, 31, 3] }", 5, "at most 30"),
    ],
)
def test_tuning_and_designs_keep_to_the_limits(tab, text, trials, message):
    with pytest.raises(InputError, match=message):
        tab().session.read_sweep(f'model = "coordination"\nsteps = 5\n{text}', trials)


@pytest.mark.slow
def test_an_upload_is_tuned_as_on_the_command_line(tab, root, tmp_path):
    page, problem = tab("/experiments").sweep_page, root / "examples/problems/meetings.yaml"
    page.text.set('model = "coordination"\nruns = 2\nseed = 1\nsteps = 20')
    page.set_parameter("learner", ["ljal", "dsa"])
    page.upload("problem", problem.name, problem.read_bytes())
    page.tunes.set(True)
    page.trials.set(4)
    page.run()
    (work := page.work.value).thread.join(120)
    assert (work.error, work.total) == ("", 2 * 2 * (4 + 1))
    assert [label for label, _ in work.result.tuned] == ["learner=ljal", "learner=dsa"]
    shutil.copy(problem, tmp_path)
    (tmp_path / "sweep.toml").write_text(page.text.value)
    path = tune(tmp_path / "sweep.toml", tmp_path, trials=4, jobs=1)
    assert work.result.tuned_file == path.read_text()


def labels(page):
    return [case.label for case in page.session.read_sweep(page.text.value)[0].cases]


def test_a_method_with_a_graph_of_its_own_unsets_graph(tab):
    viewer = tab("/experiments")
    page = viewer.sweep_page
    page.set_parameter("noise", None)
    page.set_parameter("loss", 0)  # MATS accepts this, so it stays.
    page.set_parameter("problem", "chain")
    page.set_parameter("learner", ["ljal"])
    assert len(labels(page)) == 3
    page.set_parameter("learner", ["ljal", "hysteretic", "mats"])
    assert viewer.message.startswith("Removed Graph = ")
    assert labels(page) == ["learner=ljal", "learner=hysteretic", "learner=mats"]
    assert page.values()["loss"] == 0


@pytest.mark.parametrize(
    "option",
    [
        "parameters.temperature = 5",
        "parameters.temperature = [5, 6]",
        'design = "latin"\nsamples = 20\nranges = { temperature = [5, 6], noise = [0, 1] }',
    ],
)
def test_an_option_goes_with_the_last_method_that_uses_it(tab, option):
    viewer = tab("/experiments")
    page = viewer.sweep_page
    page.text.set(f'model = "coordination"\nruns = 2\n{option}\nparameters.problem = "chain"')
    page.set_parameter("learner", ["ljal", "mats"])
    assert "temperature" in (before := page.text.value)
    page.set_parameter("learner", ["mats"])
    assert "temperature" not in page.text.value
    assert labels(page)[0].startswith("learner=mats")
    viewer.notice.undo()
    assert page.text.value == before


def test_cases_give_each_method_its_own_graph_and_options(tab):
    page = tab("/experiments").sweep_page
    page.text.set('model = "coordination"\nruns = 2\n[parameters]\nproblem = "chain"')
    for case, name in enumerate(["alone", "all", "MATS"]):
        page.add_case()
        page.set_parameter("name", name, case)
        page.set_parameter("graph", "complete" if case else "independent", case)
        page.set_parameter("temperature", 5, case)
    page.set_parameter("learner", "mats", 2)
    page.set("baseline", {"name": "all"})
    cases = page.session.read_sweep(page.text.value)[0].cases
    assert [(x.label, x.baseline) for x in cases] == [("alone", 1), ("all", None), ("MATS", 1)]
    assert page.values(0) == {"name": "alone", "graph": "independent", "temperature": 5}
    assert "graph" not in page.values(2)
    page.remove_case(1)
    assert labels(page) == ["alone", "MATS"]


def test_an_upload_ends_the_old_error_and_the_examples_title(tab):
    viewer = tab("/experiments")
    page = viewer.sweep_page
    page.set_parameter("noise", [0, 5])
    page.upload("problem", "bad.col", b"nonsense")
    assert "bad.col" in viewer.message
    assert page.read()["name"] == "Graphs and noise"
    page.upload("problem", "path.col", b"p edge 3 2\ne 1 2\ne 2 3\n")
    assert (viewer.message, page.values()["colours"]) == ("Uploaded path.col.", 4)
    assert "name" not in page.read()
    page.set("name", "Mine")
    page.set_parameter("problem", "chain")
    assert (page.read()["name"], "colours" in page.values()) == ("Mine", False)


def test_a_sweep_of_a_file_uploaded_twice_runs_beside_that_file(tab, in_process, tmp_path):
    page = tab("/experiments").sweep_page
    page.text.set('model = "coordination"\nruns = 2\nsteps = 5\n[parameters]\nn_agents = 9')
    for text in b"p edge 2 1\ne 1 2\n", b"p edge 3 2\ne 1 2\ne 2 3\n":
        page.upload("problem", "my path.col", text)
    (tmp_path / "my path.col").write_bytes(text)
    (tmp_path / "sweep.toml").write_text(page.text.value)
    in_process("sweep", "sweep.toml", "--out", "results", "--jobs", 1)
    assert Results(tmp_path / "results").settings[0]["parameters"]["n_agents"] == 3


def test_a_range_that_a_problem_rules_out_is_removed_in_words(tab):
    page = (viewer := tab("/experiments")).sweep_page
    page.replace(EXAMPLES["What matters most"])
    page.set_parameter("problem", "climbing")
    assert set(page.read()["ranges"]) == {"noise", "temperature"}
    page.set_parameter("learner", "mats")
    assert "= 10 to 10000" in viewer.message


def test_the_baseline_follows_a_case_that_is_renamed(tab):
    page = tab("/experiments").sweep_page
    page.add_case()
    page.set("baseline", {"name": "case 1"})
    page.set_parameter("name", "alone", case=0)
    assert page.read()["baseline"] == {"name": "alone"}


def test_the_estimate_times_every_method_at_a_middling_size():
    grid = {"noise": [0, 1], "n_agents": [3, 5, 7], "learner": ["ljal", "lenient", "factored"]}
    sweep = load_sweep({"model": "coordination", "parameters": grid})
    timed = [(x.scenario.params, len(own)) for x, own in alike(sweep, range(18), 3)]
    assert [(x.learner, x.n_agents, count) for x, count in timed] == [
        (learner, 5, 6) for learner in grid["learner"]
    ]
