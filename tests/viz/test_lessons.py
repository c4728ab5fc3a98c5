"""No lesson rests on a lucky seed."""

import pytest

from coordlab.experiments.statistics import Estimate
from coordlab.model import GraphLearningModel, InputError, TaskNetworkModel
from coordlab.viz.lessons import BUILT_IN, load_lessons, read_lesson

LESSONS = load_lessons(BUILT_IN)
OWN = 'title = "Été"\nmodel = "coordination"\nquestion = "Why?"\n'


@pytest.mark.parametrize("name", LESSONS)
@pytest.mark.slow
def test_the_claim_holds_over_many_seeds(name, tmp_path):
    assert LESSONS[name].seed == 1
    assert LESSONS[name].check(tmp_path, jobs=1)


def test_profit_drops_at_the_shift_and_recovers():
    drops, recoveries = [], []
    for seed in range(6):
        model = TaskNetworkModel(**LESSONS["recovery"].sides[1], run_seed=seed)
        model.run_model()
        profit = model.datacollector.model_vars["recent_profit_ratio"]
        drops.append(profit[600] - profit[700])
        recoveries.append(profit[1200] - profit[700])
    for change in map(Estimate.of, (drops, recoveries)):
        assert change.mean > change.ci95


@pytest.mark.slow
def test_two_of_the_cluster_follow_the_third_in_about_half_of_all_runs():
    def led(**changes):
        count = 0
        for seed in range(24):
            values = LESSONS["learning-the-graph"].sides[0] | changes
            model = GraphLearningModel(**values, run_seed=seed)
            model.run_model()
            count += any(model.partners[:3].count((leader,)) == 2 for leader in range(3))
        return count

    about_half = range(7, 18)  # A fair coin stays in here 98 times in 100.
    assert led() in about_half
    assert led(steps=1) not in about_half  # Before any learning, the chance is 3 in 49.


def test_some_agent_accepts_a_loss_in_the_first_round_of_talks():
    lesson = LESSONS["one-negotiation"]
    for seed in range(30):
        model = TaskNetworkModel(**lesson.sides[0], run_seed=seed)
        for _ in range(lesson.pause_at):
            model.step()
        talks = [(each, each.agreed(model.rule)) for each in model.rule.negotiations.values()]
        assert any(min(each.gains_i[k], each.gains_j[k]) < 0 for each, k in talks)


def test_a_false_claim_fails(tmp_path):
    text = OWN + (
        '[compare]\ngraph = "independent"\n[claim]\ntext = ""\nmetric = "reward"\n'
        'higher = "B"\nruns = 500'
    )
    assert not read_lesson("l.toml", text.encode()).check(tmp_path)


def test_a_lesson_saved_on_windows():
    assert read_lesson("l.toml", OWN.replace("\n", "\r\n").encode("utf-8-sig")).title == "Été"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('wacth = ""', "Did you mean 'watch'"),
        ("speed = 0", "speed must be between"),
        ('[parameters]\nproblem = "secrets.yaml"', "cannot name a file"),
        ("[compare]\ndegree = 9", "degree must be below"),
        ('[claim]\ntext = ""\nmetric = "reward"', "needs 'higher'"),
        ('[claim]\ntext = ""', "claim: The key 'metric' is missing"),
    ],
)
def test_a_faulty_lesson_is_refused(text, message):
    with pytest.raises(InputError, match=f"l.toml: .*{message}"):
        read_lesson("l.toml", (OWN + text).encode())
