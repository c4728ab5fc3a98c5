"""The Experiments page, without a browser."""

import tomllib

import pytest

from coordlab.model import InputError


def test_the_form_edits_the_text_and_keeps_the_rest(tab):
    bench = tab("/experiments").bench
    bench.text.set(f"# Week 3\nsteps = 5\n{bench.text.value}")
    bench.set_parameter("steps", [5, 6])
    bench.set_parameter("noise", None)
    assert tomllib.loads(bench.text.value)["baseline"] == {"graph": "independent"}
    bench.set_parameter("graph", ["matched", "complete"])
    bench.set("runs", 3)
    assert bench.text.value.startswith("# Week 3")
    experiment, seconds = bench.session.read_sweep(bench.text.value)
    assert (len(experiment.cases), experiment.total_runs, seconds > 0) == (4, 12, True)
    before = bench.text.value
    bench.set_model("workshop")
    assert tomllib.loads(bench.text.value) == {"model": "workshop", "runs": 3, "seed": 1}
    bench.set_model("coordination")
    assert bench.text.value == before


@pytest.mark.parametrize("text", ["model = ", "runs = 2", 'model = "workshop"\nparameters = 3'])
def test_the_form_stands_back_from_a_text_that_it_cannot_show(tab, text):
    bench = tab("/experiments").bench
    bench.text.set(text)
    assert bench.read() is None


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
    bench = tab("/experiments").bench
    bench.text.set('model = "coordination"\nruns = 2')
    bench.upload(
        "problem", "meetings.yaml", (root / "examples/problems/meetings.yaml").read_bytes()
    )
    bench.run()
    bench.work.value.thread.join(120)
    html = bench.work.value.result.html
    assert f"from seed {tomllib.loads(bench.text.value)['seed']}." in html
    assert "--set problem=meetings.yaml" in html
