"""Sampled designs, checked on functions whose sensitivities are known."""

import math

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from coordlab.cli.main import main
from coordlab.experiments import Results, load_sweep, run_experiment, summary_table, sweep
from coordlab.experiments.conclusion import conclusion
from coordlab.experiments.designs import Design
from coordlab.experiments.ranges import Choices, Range
from coordlab.experiments.sensitivity import analyse
from coordlab.model import InputError, LabModel, Parameters, parameter
from coordlab.viz.reports import save_figure

CIRCLE = {name: [-math.pi, math.pi] for name in "abc"}
VARIANCE = 13.845  # Of Ishigami's function, and so are these indices.
FIRST, TOTAL = [0.314, 0.442, 0], [0.558, 0.442, 0.244]


def ishigami(a, b, c):
    return np.sin(a) + 7 * np.sin(b) ** 2 + 0.1 * c**4 * np.sin(a)


class IshigamiParameters(Parameters):
    a: float = parameter(0.0, "First input.", -4, 4)
    b: float = parameter(0.0, "Second input.", -4, 4)
    c: float = parameter(0.0, "Third input.", -4, 4)
    noise: float = parameter(0.0, "Standard deviation of the noise.", 0)
    fails_above: float = parameter(9.0, "A run fails if a is larger.")


class Ishigami(LabModel):
    name, parameters_type, metric_names = "ishigami", IshigamiParameters, ("height", "flat")

    def build(self):
        p = self.params
        if p.a > p.fails_above:
            raise ValueError("too far")
        noise = np.random.default_rng([self.random.getrandbits(32), abs(hash((p.a, p.b, p.c)))])
        self.height = ishigami(p.a, p.b, p.c) + p.noise * noise.normal()

    def advance(self):
        pass

    def measure(self):
        return {"height": self.height, "flat": 2.5}


def study(**changes):
    about = {"model": Ishigami, "steps": 1, "runs": 1, "seed": 1, "ranges": CIRCLE}
    return about | {"design": "latin", "samples": 12} | changes


def analysed(kind, samples, noise=lambda random, size: np.zeros((size, 1))):
    design = Design(kind, samples, {name: Range(*ends) for name, ends in CIRCLE.items()}, [""])
    points = pd.DataFrame(design.points(1))
    values = ishigami(*points.to_numpy().T)[:, None] + noise(np.random.default_rng(1), len(points))
    return design, values, analyse(design, points, values).set_index("parameter").loc[list("abc")]


def assert_covers(found, measure, truth, width):
    assert (found[f"{measure}_low"] <= truth).all()
    assert (found[f"{measure}_high"] >= truth).all()
    assert (found[f"{measure}_high"] - found[f"{measure}_low"] < width).all()


@pytest.mark.slow
@pytest.mark.parametrize(("noise", "runs"), [(0, 1), (3, 4)])
def test_a_sobol_sweep_finds_ishigamis_indices(tmp_path, noise, runs):
    about = study(design="sobol", samples=512, runs=runs, parameters={"noise": noise})
    sweep(about, tmp_path, jobs=1)
    found = pd.read_csv(tmp_path / "sensitivity.csv", index_col="parameter").loc[list("abc")]
    assert found["first_order"].tolist() == pytest.approx(FIRST, abs=0.08)
    assert found["total"].tolist() == pytest.approx(TOTAL, abs=0.08)
    share = 9 / (9 + VARIANCE) if noise else np.nan
    assert found["seed_share"].iloc[0] == pytest.approx(share, abs=0.03, nan_ok=True)
    assert not (tmp_path / "curves.csv").exists()


def test_noise_is_the_seeds_share_and_not_the_parameters():
    found = analysed("sobol", 4096, lambda random, size: random.normal(0, 5, (size, 4)))[2]
    assert_covers(found, "total", TOTAL, 0.2)  # Uncorrected, c would have 0.48.
    assert_covers(found, "first_order", FIRST, 0.2)
    assert_covers(found, "seed_share", 25 / (25 + VARIANCE), 0.06)


def test_a_seed_that_shifts_every_setting_alike_leaves_the_indices_alone():
    shifts = np.arange(8.0)
    found = analysed("sobol", 1024, lambda _, size: np.tile(shifts, (size, 1)))[2]
    assert found["total"].tolist() == pytest.approx(analysed("sobol", 1024)[2]["total"].tolist())
    assert found["seed_share"].iloc[0] == pytest.approx(6 / (6 + VARIANCE), abs=0.01)
    assert found["seed_share_high"].iloc[0] > 0.45  # Eight seeds say little, at any size of design.


def test_a_latin_design_finds_an_effect_that_has_no_direction():
    found = analysed("latin", 1000)[2]
    assert_covers(found, "first_order", FIRST, 0.15)
    assert found["rank"].tolist() == [2, 1, 3]
    assert abs(found["correlation"]["b"]) < 0.1 < found["correlation"]["a"]


def test_without_noise_the_measures_are_salibs():
    from SALib.analyze import morris, sobol

    cube = {"num_vars": 3, "names": list("abc"), "bounds": [[0, 1]] * 3}
    _, values, found = analysed("sobol", 256)
    theirs = sobol.analyze(cube, values[:, 0], calc_second_order=False, seed=1)
    assert found["total"].tolist() == pytest.approx(theirs["ST"])
    assert found["first_order"].tolist() == pytest.approx(theirs["S1"].clip(0))
    design, values, found = analysed("morris", 30)
    theirs = morris.analyze(cube, design.shares(1), values[:, 0], seed=1)
    for measure in "mu", "mu_star", "sigma":
        assert found[measure].tolist() == pytest.approx(list(theirs[measure]), abs=1e-5)


@pytest.mark.parametrize("kind", ["latin", "morris", "sobol"])
def test_choices_are_ranked_too(kind):
    ranges = {"flat": Range(0, 1), "word": Choices(tuple("vwxyz")), "n": Range(1, 2, whole=True)}
    design = Design(kind, 64, ranges, [""])
    points = pd.DataFrame(design.points(1))
    values = (10.0 * (points["word"] == "x") + points["n"]).to_numpy()[:, None]
    assert set(points["word"]) == set("vwxyz")
    assert analyse(design, points, values)["parameter"].tolist() == ["word", "n", "flat", "(seed)"]


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (0, 2, 1, 3)])
def test_morris_compares_every_pair_of_choices_and_scales_by_the_real_step(order):
    ranges = {"k": Choices(order), "flag": Choices((False, True)), "a": Range(0, 1)}
    ranges |= {"two": Range(1, 2, whole=True), "log_two": Range(1, 2, log=True, whole=True)}
    points = pd.DataFrame((design := Design("morris", 300, ranges, [""])).points(1))
    values = points.astype(float).eval("90 * (k % 2) + 10 * flag + 12 * a + 3 * two + 2 * log_two")
    found = analyse(design, points, values.to_numpy()[:, None]).set_index("parameter")
    assert found["mu_star"]["k"] == pytest.approx(60, abs=8)  # Four of the six pairs differ.
    assert found["mu_star"][list(ranges)[1:]].tolist() == pytest.approx([10, 12, 3, 2])
    assert found["sigma"]["a"] == 0


@pytest.mark.parametrize("kind", ["latin", "morris", "sobol"])
def test_pure_noise_is_seldom_ranked(kind):
    design = Design(kind, 8, {"a": Range(0, 1), "b": Range(0, 1)}, [""])
    points, random = pd.DataFrame(design.points(1)), np.random.default_rng(1)
    tables = (analyse(design, points, random.normal(size=(len(points), 3))) for _ in range(40))
    assert sum(each["rank"].notna().any() for each in tables) <= 6  # 2 are expected.


def test_whole_and_log_ranges_are_covered_evenly_and_points_may_repeat():
    ranges = {"n_agents": [4, 7], "temperature": {"low": 1, "high": 1e4, "scale": "log"}}
    about = {"model": "coordination", "design": "latin", "samples": 40, "ranges": ranges}
    drawn = pd.DataFrame([x.scenario.params.plain() for x in load_sweep(about).cases])
    assert drawn["n_agents"].value_counts().to_dict() == dict.fromkeys([4, 5, 6, 7], 10)
    assert np.histogram(drawn["temperature"], [1, 10, 100, 1000, 1e4])[0].tolist() == [10] * 4
    assert len(load_sweep(about | {"ranges": {"n_agents": [4, 5]}}).cases) == 40
    twice = load_sweep({"model": "coordination", "cases": [{"noise": 1}] * 2})
    assert [x.label for x in twice.cases] == ["noise=1", "noise=1, repeat 2"]


def test_a_design_without_a_seed_resumes_and_repeats_from_the_seed_that_it_drew(tmp_path):
    first = sweep(study(seed=None), tmp_path / "one", jobs=1)
    more = run_experiment(load_sweep(study(seed=None, runs=2)), tmp_path / "one", jobs=1)
    again = sweep(study(seed=first.manifest["seed"], runs=2), tmp_path / "two", jobs=1)
    assert first.summary["a"].equals(more.summary["a"])
    pd.testing.assert_frame_equal(Results(tmp_path / "one").sensitivity(), again.sensitivity())
    assert load_sweep(study()).cases[0].label != more.settings[0]["label"]


def test_each_case_gets_its_own_ranking_on_the_same_points(tmp_path):
    cases = [{"name": "level", "a": 0.0}, {"name": "steep", "a": 1.5}]
    ranges = {"b": [1.5, 1.7], "c": [-3, 3]}
    about = study(cases=cases, ranges=ranges, baseline={"name": "level"}, samples=16)
    results = sweep(about, tmp_path, jobs=1)
    leaders = results.sensitivity().query("rank == 1")
    assert leaders[["group", "parameter"]].to_numpy().tolist() == [["level", "b"], ["steep", "c"]]
    assert results.summary["c"][:16].tolist() == results.summary["c"][16:].tolist()
    assert [x["baseline"] for x in results.settings] == [None] * 16 + list(range(16))
    assert "| steep | c | " in summary_table(results, "markdown")
    assert "With one run of each setting" in " ".join(conclusion(results))


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"metric": "flat"}, "cannot be ranked for flat: it is 2.5 in every run"),
        ({"parameters": {"fails_above": -4}}, "too many runs failed"),
        ({"parameters": {"fails_above": math.pi / 2}, "samples": 20}, "Only 15 of the 20 samples"),
        ({"ranges": {"fails_above": [1, 2]}, "parameters": {"noise": 1}, "runs": 3}, "for 100%"),
    ],
)
def test_the_conclusion_says_what_stands_in_the_way(tmp_path, changes, said):
    assert said in " ".join(conclusion(sweep(study(**changes), tmp_path, jobs=1)))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"design": None}, "add design ="),
        ({"design": "sobel"}, "Did you mean 'sobol'"),
        ({"ranges": {}}, r"needs \[ranges\]"),
        ({"samples": 3}, "at least 5"),
        ({"design": "sobol", "samples": 10**12}, "limit of 50,000. Lower samples to 16,666"),
        ({"ranges": {"nois": [0, 1]}}, "Did you mean 'noise'"),
        ({"ranges": {"noise": [-1, 1]}}, "range of noise must be"),
        ({"ranges": {"noise": [2, 1]}}, "low must be below high"),
        ({"ranges": {"noise": [1, 2, 3]}}, r"write \[low, high\]"),
        ({"ranges": {"noise": {"low": 0, "high": 1, "scale": "log"}}}, "start above 0"),
        ({"ranges": {"n_agents": [3, 4.5]}}, "whole numbers"),
        ({"ranges": {"learner": [1, 2]}}, "not a number"),
        ({"parameters": {"noise": 1}}, "both a value and a range"),
    ],
)
def test_a_bad_design_is_refused(changes, message):
    about = {"model": "coordination", "design": "latin", "ranges": {"noise": [0, 9]}}
    with pytest.raises(InputError, match=message):
        load_sweep(about | changes)


@pytest.mark.slow
def test_the_command_and_the_report_lead_with_the_ranking(tmp_path):
    (file := tmp_path / "study.toml").write_text(
        'model = "coordination"\ndesign = "morris"\nsamples = 6\nruns = 3\nsteps = 20\nseed = 1\n'
        'metric = "optimum"\n'
        '[ranges]\nn_agents = [3, 9]\ngraph = ["independent", "complete"]'
    )
    said = CliRunner().invoke(main, ["sweep", str(file), "--out", str(tmp_path), "--jobs", "1"])
    report = (tmp_path / "report.html").read_text()
    assert said.exit_code == 0
    for text in said.stdout, report:
        assert "The seed accounts for" in text
        assert "mean size of effect" in text.lower()
        assert "paired difference" not in text.lower()
    save_figure(Results(tmp_path), tmp_path / "ranking.svg")
    assert "Mean size of effect" in (tmp_path / "ranking.svg").read_text()


def test_more_runs_leave_a_users_files_with_the_names_of_other_exports(tmp_path):
    about = {"model": Ishigami, "steps": 1, "seed": 1}
    sweep(about | {"runs": 1}, tmp_path, jobs=1)
    mine = ["sensitivity.csv", "advice/links.csv", "graphs/setting-0-run-0.graphml"]
    for name in mine:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("mine")
    assert len(sweep(about | {"runs": 2}, tmp_path, jobs=1).runs) == 2
    assert [(tmp_path / name).read_text() for name in mine] == ["mine"] * 3
