import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import cuelearn_lite as cl

CHANGE = {"VL": (125, 225)}


@pytest.fixture(scope="module")
def built():
    """Four learners whose combined mixtures have 0, 1, 2 and 3 categories."""
    states = np.ones((1, 3, 20, 3, 4))
    states[0, 0, :3] = np.array([-1, 1, 0.6])[:, None, None]
    states[0, 1], states[0, 2] = 0.5, 0.05
    for learner, phi in enumerate([[0.9], [0.6, 0.3], [0.5, 0.2, 0.2]], start=1):
        states[0, 2, :, -1, learner] = [*phi, *[0.1 / (20 - len(phi))] * (20 - len(phi))]
    scales = pd.DataFrame({"mean": [25, 179], "sd": [26, 45], "direction": [1, -1]}, ["VOT", "VL"])
    return cl.Learners(scales, [10], states, np.tile([[0.8], [0.2]], (1, 1, 4)))


def test_every_learner_has_a_prediction(built):
    answers = built.predict(pd.DataFrame({"VOT": [20], "VL": [125]}))
    G = norm.pdf(0.8 * (20 - 25) / 26 - 0.2 * (125 - 179) / 45, [-1, 1, 0.6], 0.5)
    two, three = G * [0.6, 0.3, 0], G * [0.5, 0.2, 0.2]
    assert answers["n_combined"].tolist() == [0, 1, 2, 3]
    expected = [0.5, 0.5, two[1] / two.sum(), three[1:].sum() / three.sum()]
    np.testing.assert_allclose(answers["p"], expected)


def test_boundaries_match_the_closed_form_or_say_why_not(built):
    table = built.boundaries("VOT")
    assert table["boundary"][2] == pytest.approx(25 + 26 / 0.8 * 0.25 * np.log(2) / 2)
    assert table["boundary"].isna().tolist() == [True, True, False, False]
    assert table["note"].tolist() == ["fewer than two categories"] * 2 + [""] * 2
    summary = cl.across_learners(table, "boundary").iloc[0]
    assert (summary["learners"], summary["missing"]) == (4, 2)
    assert summary["mean"] == pytest.approx(table["boundary"][2:].mean())


@pytest.mark.parametrize(
    "at",
    [
        {"VL": [125, 225]},
        pd.DataFrame({"VL": [125, 225]}, index=[7, 7]),
        pd.DataFrame({"VOT": 20, "VL": [125, 225], "word": ["bat", "bad"]}),
        {"VL": 125},
        pd.Series({"VL": 125}),
    ],
)
def test_boundaries_take_the_same_kinds_of_at_as_the_observer(built, at):
    found = built.boundaries("VOT", at).query("learner == 2")
    ideal = cl.IdealObserver(cl.datasets.table1(), ["VOT", "VL"]).boundary("VOT", at)
    assert found["VL"].tolist() == ideal["VL"].tolist()
    x = 0.25 * np.log(2) / 2
    np.testing.assert_allclose(found["boundary"], 25 + 26 / 0.8 * (x + (found["VL"] - 179) / 225))


def test_shifts_match_the_closed_form(built):
    np.testing.assert_allclose(built.shifts("VOT", CHANGE)["shift"], 0.2 / 0.8 * 26 / 45 * 100)


def test_boundaries_shifts_and_predictions_agree_at_every_snapshot():
    table1 = cl.datasets.table1()
    learners = cl.learn(table1, table1.cues, learners=3, trials=6000, snapshots=[4000], seed=1)
    found = learners.boundaries("VOT", CHANGE, "all")
    assert found["boundary"].notna().all()
    np.testing.assert_allclose(
        found["boundary"].diff()[1::2], learners.shifts("VOT", CHANGE, "all")["shift"]
    )
    for row in found.itertuples():
        stimulus = pd.DataFrame({"VOT": [row.boundary], "VL": row.VL, "Third": 280})
        assert learners.predict(stimulus, row.trial)["p"][row.learner] == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda b: b.components(trial=5), r"trial.*\[10\]"),
        (lambda b: b.predict(pd.DataFrame({"VOT": [1]})), "'VL'"),
        (lambda b: b.predict(pd.DataFrame({"VOT": 1, "VL": [1, np.nan]})), "missing.*VL"),
        (lambda b: b.predict(pd.DataFrame({"VOT": [1], "VL": 1, "p": 1})), "'p'"),
        (lambda b: b.shifts("VOT", {"VOT": (1, 2)}), "other cue"),
        (lambda b: b.boundaries("VOT", {"vl": 1}), "'vl'"),
        (lambda b: b.boundaries("F0"), "'F0'"),
        (lambda b: b.shifts("VOT", {"VL": 125}), "pair"),
        (lambda b: cl.across_learners(b.history.assign(mean=1), "n_VL", "mean"), "'mean'"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_bad_questions_are_refused_by_name(built, call, message):
    with pytest.raises(ValueError, match=message):
        call(built)
