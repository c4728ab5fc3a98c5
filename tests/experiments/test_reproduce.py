"""`coordlab reproduce`, and how claims are judged."""

import pandas as pd
import pytest

from coordlab.experiments import Experiment, Results, run_experiment, tune
from coordlab.experiments.papers import costly_functions, findings, search
from coordlab.experiments.papers.contest import Contest
from coordlab.experiments.papers.reproduce import STUDIES, reproduce
from coordlab.model import InputError
from coordlab.viz.reports import write_papers_report


@pytest.mark.slow
def test_table_1_end_to_end_and_resumed(coordlab, tmp_path):
    coordlab("reproduce", "table1", "--out", "out")
    parts = {path: path.stat().st_mtime_ns for path in (tmp_path / "out").rglob("*.parquet")}
    assert "Each denser graph" in coordlab("reproduce", "table1", "--full", "--out", "out").stdout
    assert parts == {
        path: path.stat().st_mtime_ns for path in (tmp_path / "out").rglob("*.parquet")
    }
    table = pd.read_csv(tmp_path / "out/table1.csv")
    assert table["paper"].tolist() == [71.1, 80.5, 89.3, 100]
    assert table["skip"].tolist() == pytest.approx([77.1, 83.6, 90.7, 100], abs=1.2)
    assert (tmp_path / "out/figure4.png").exists()
    assert 'src="data:image/png' in (tmp_path / "out/report.html").read_text(encoding="utf-8")


def test_somebody_elses_report_is_not_replaced(tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(InputError, match="not ours to replace"):
        reproduce(["table1"], tmp_path, seed=1)


def test_a_contest_tunes_equally_and_scores_on_other_seeds(tmp_path, monkeypatch):
    monkeypatch.setattr(findings, "TRIALS", 4)
    methods = {"dsa": {"learner": "dsa", "variant": "A"}, "ljal": {}}
    sizes = {"metric": "regret", "runs": 3, "tuning_runs": 2}
    run = findings.Runner(tmp_path, seed=1, jobs=1)
    contest = Contest.held(run, "x", "coordination", {"steps": 20}, methods, **sizes)

    trials = pd.read_csv(tmp_path / "rank-x-tuning/trials.csv")
    assert trials["setting"].value_counts().to_dict() == {"dsa": 4, "ljal": 4}
    assert list(contest.chosen["dsa"]) == ["move_chance"]
    best = trials.query("best and setting == 'ljal'")["temperature"].item()
    assert contest.tuned.settings[1]["parameters"]["temperature"] == pytest.approx(best)
    tried = Results(tmp_path / "rank-x-tuning/trials/0000")
    seeds = [set(x.runs["run_seed"]) for x in (contest.defaults, contest.tuned, tried)]
    assert seeds[0] == seeds[1]
    assert not seeds[0] & seeds[2]
    for row in contest.rows():  # Less regret is a gain.
        assert row["gain"].mean == pytest.approx(row["defaults"].mean - row["tuned"].mean)
    assert next(contest.claim("dsa", "ljal", "")).gaps["lead"].mean > 0


def shrunk(experiment):
    """The same settings, for a few steps of two runs."""
    steps = {
        "coordination": 200 if "0: " in experiment.cases[0].label else 40,
        "graph-learning": 2,
    }.get(experiment.model.name, 40)
    cases = {each.label: each.scenario.chosen() | {"steps": steps} for each in experiment.cases}
    for values in cases.values():
        if "shift" in values.get("events", ""):
            values["events"] = f"{steps // 2}:shift 0.3"
    return Experiment.of(
        experiment.model, cases, seed=experiment.seed, runs=2, series=experiment.series
    )


@pytest.mark.slow
def test_every_study_runs_and_reports(tmp_path, monkeypatch):
    folders = []

    def run(experiment, folder, **options):
        folders.append(folder)
        return run_experiment(shrunk(experiment), folder, **options)

    def tune_briefly(file, folder, **options):
        cases = [each | {"steps": 20} for each in file["cases"]]
        return tune(file | {"runs": 1, "cases": cases}, folder, **options | {"trials": 2})

    monkeypatch.setattr(findings, "run_experiment", run)
    monkeypatch.setattr(findings, "tune", tune_briefly)
    small = {k: x._replace(budget=12, runs=2) for k, x in costly_functions.cases(tmp_path).items()}
    monkeypatch.setattr(costly_functions, "cases", lambda _: small)
    monkeypatch.setattr(costly_functions, "_TUNING_SEEDS", [9000])
    monkeypatch.setattr(search, "candidates", lambda: [{"unseen": "skip"}, {"unseen": "zero"}])
    sections = reproduce(STUDIES, tmp_path, seed=1, problems=2, jobs=1)
    assert len(set(folders)) == len(folders)  # Studies that share an experiment run it once.
    write_papers_report(sections, tmp_path, 1)
    assert {f"table{k}" for k in range(1, 7)} <= {
        table.name for each in sections for table in each.tables
    }
    assert {f"figure{k}" for k in (4, 7, 8, 9, 10, 11)} <= {
        path.stem for path in tmp_path.glob("*.png")
    }
    assert all(each.findings for each in sections[:-1])
