"""A lesson's steps, on the server's side."""


def settings(guide):
    return [side["values"] for side in guide.now.run["sides"]], guide.now.run["seed"]


def test_a_step_brings_back_its_own_run_whatever_the_student_did(tab):
    guide = tab("/coordination?lesson=miscoordination").page.value.desk
    first = settings(guide)
    guide.turn(-1)
    guide.turn(1)
    assert len(settings(guide)[0]) == 1
    for action in "ac":
        guide.play_by_hand(action)
    assert guide.now.run["sides"][0]["events"] == [[0, "choose #1 a"], [1, "choose #1 c"]]
    assert guide.screen.step == 2
    guide.restart(new_seed=True)
    guide.turn(-1)
    assert settings(guide) == first


def test_the_address_returns_to_the_same_step_and_moment(tab):
    guide = tab("/coordination?lesson=miscoordination&lesson.step=5").page.value.desk
    assert (guide.screen.step, guide.for_player()["cue"]["side"]) == (50, 1)
    again = tab(guide.for_player()["address"] + "&step=70").page.value.desk
    assert (again.place, again.screen.step, again.screen.playing) == (4, 70, False)
    assert settings(again) == settings(guide)
    assert "has no step 9" in tab("/coordination?lesson=miscoordination&lesson.step=9").message


def test_the_run_waits_for_a_prediction_which_the_lessons_own_seeds_answer(tab):
    guide = tab("/coordination?lesson=regret&lesson.step=3&seed=7&noise=9").page.value.desk
    assert not guide.screen.playing
    guide.predict("B")
    assert guide.screen.playing
    assert settings(guide) == (guide.scene.sides, 1)
    guide.prediction.runs.thread.join()
    found = guide.prediction.runs.result
    assert (found.outcome, found.holds) == ("A", True)
    assert "Regret, mean of 1,000 runs" in found.verdict
    guide.turn(1)
    assert (guide.prediction, guide.now.many) == (None, None)
