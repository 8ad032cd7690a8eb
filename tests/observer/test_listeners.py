from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import cuelearn_lite as cl
from benchmarks.recovery import Design, simulate
from cuelearn_lite.observer._population import chains

GLMER = pd.read_csv(Path(__file__).parents[1] / "reference/listeners_glmer.csv")


def study(*design, **options):
    return simulate(Design(*design, **options), np.random.default_rng(1))


def fit(cells, cues="VOT", **options):
    options = {"by": "condition", "lapse": 0, "seed": 1} | options
    return cl.fit_listeners(cells, cues, "k", trials="n", **options)


def term(table, name):
    return table[table["term"] == name].reset_index(drop=True)


@pytest.mark.corpus("clayards", "kleinschmidt_jaeger")
@pytest.mark.parametrize("name", ["clayards", "kleinschmidt_jaeger"])
def test_agrees_with_lme4(name):
    key, trials = GLMER[GLMER["data"] == name], getattr(cl.datasets, name)()
    found = cl.fit_listeners(
        trials, "VOT", "response", "voiceless", by="condition", lapse=0, seed=1
    )
    for ours, theirs in ("VOT", "slope"), ("boundary", "boundary"):
        rows, se = term(found.estimates, ours), key[f"{theirs}_se"].to_numpy()
        assert (abs(rows.estimate - key[theirs].to_numpy()) < se / 4).all()
        # lme4 takes its estimate of Ω as exact, so its intervals are a little narrower.
        assert ((rows.upper - rows.lower) / (2 * 1.96 * se)).between(0.95, 1.3).all()

    key, spread = key.iloc[0], found.spread.set_index("term").estimate
    step = trials["VOT"].mean() - 25  # the key's intercept is at 25 ms
    covariance = key.correlation * key.sd_intercept_at_25 * key.sd_slope
    sd = np.sqrt(key.sd_intercept_at_25**2 + 2 * step * covariance + (step * key.sd_slope) ** 2)
    correlation = (covariance + step * key.sd_slope**2) / (sd * key.sd_slope)
    # Maximum likelihood makes an SD too small, by a share that falls as listeners are added.
    bias = 4 / trials["listener"].nunique()
    np.testing.assert_allclose(spread[:2], [sd, key.sd_slope], rtol=0.03 + bias)
    assert spread["cor_intercept_VOT"] == pytest.approx(correlation, abs=0.06)


def test_recovers_two_cues_and_lapses_and_their_draws_can_be_compared():
    design = Design(60, lapse=0.04, differ=True, two_cues=True)
    found = fit(study(*design), design.cues, lapse="fit", level=0.999)
    assert found.converged
    for name, truth in design.truth().items():
        rows = term(found.estimates, name)
        assert ((rows.lower < truth.to_numpy()) & (truth.to_numpy() < rows.upper)).all(), name
    summary = cl.summarise(found.parameters(), point="median", level=0.999)
    ends = ["estimate", "lower", "upper"]
    np.testing.assert_allclose(summary[ends], found.estimates[ends])
    change = cl.summarise(cl.difference(found.parameters(), "condition", "a", "b"))
    assert change.set_index("measure").lower["VOT"] > 0


def test_a_within_listener_difference_has_the_width_of_a_paired_t_interval():
    from scipy import stats

    cells = study(12, within=True)
    cells[["k", "n"]] *= 50  # so that each curve is known almost exactly
    own = cl.fit_psychometric(cells, "VOT", "k", by=["condition", "listener"], trials="n", lapse=0)
    paired = stats.ttest_rel(*own.curves["VOT"].to_numpy().reshape(2, -1)).confidence_interval()
    found = fit(cells)
    change = cl.summarise(cl.difference(found.parameters(), "condition", "a", "b")).iloc[0]
    margin = 0.12 * (paired.high - paired.low)
    np.testing.assert_allclose([change.lower, change.upper], paired, atol=margin)
    assert found.spread["source"].unique().tolist() == ["between", "within"]


def test_awkward_listeners_need_no_special_handling():
    cells = study(16)
    cells["k"] = cells.k.mask(cells.listener == 0, cells.n * (cells.VOT > 25))  # separated
    cells["k"] = cells.k.mask(cells.listener == 1, cells.n)  # one answer
    cells = cells[(cells.listener != 2) | (cells.VOT == 20)]  # one stimulus
    found = fit(cells, by=None)
    slopes = term(found.listeners, "VOT")
    assert found.converged and np.isfinite(slopes[["estimate", "lower", "upper"]]).all(axis=None)
    assert slopes.estimate.idxmax() == 0 and slopes.note[1] == "one response throughout"
    assert (slopes.upper - slopes.lower)[2] > 2 * (slopes.upper - slopes.lower)[3:].median()
    boundary = term(found.estimates, "boundary").iloc[0]
    assert boundary.lower < 26 < boundary.upper


def test_says_when_every_listener_is_separated():
    cells = study(8).assign(k=lambda cells: cells.n * (cells.VOT > 25))
    slope, boundary = fit(cells, by=None).estimates.itertuples()
    assert "the prior limits" in slope.note and 20 < boundary.estimate < 30


def test_units_and_labels_do_not_matter_and_a_seed_repeats():
    cells = study(8)
    first = fit(cells)
    pd.testing.assert_frame_equal(first.estimates, fit(cells[::-1]).estimates)
    other = cells.assign(VOT=cells.VOT / 1000 + 3, who=(9 - cells.listener).astype(str))
    seconds = term(fit(other, listener="who").estimates, "boundary").estimate
    np.testing.assert_allclose(
        (seconds - 3) * 1000, term(first.estimates, "boundary").estimate, atol=0.3
    )


def test_predicts_and_draws_typical_and_single_listeners():
    found = fit(study(8))
    for table, who in (found.estimates, ["condition"]), (found.listeners, ["listener"]):
        stimuli = term(table, "boundary").rename(columns={"estimate": "VOT"})[[*who, "VOT"]]
        np.testing.assert_allclose(found.predict(stimuli)["p"], 0.5, atol=0.02)
    drawn = cl.charts.listener_intervals(found, "VOT").data["values"]
    expected = term(found.listeners, "VOT").estimate
    np.testing.assert_allclose([row["estimate"] for row in drawn], expected, rtol=1e-3)
    rows = cl.charts.psychometric(found, listeners=[0, 5]).data["values"]
    assert sum(row["kind"] == "seen" for row in rows) == 20


def test_a_fit_that_has_not_converged_says_so_at_every_use(monkeypatch):
    monkeypatch.setattr(chains, "DOUBLINGS", 0)
    with pytest.warns(cl.ConvergenceWarning):
        found = fit(study(8), draws=20)
    assert "NOT CONVERGED" in repr(found)
    for use in (
        lambda: found.estimates,
        lambda: found.listeners,
        lambda: found.spread,
        lambda: found.parameters()["converged"],
        lambda: found.predict(pd.DataFrame({"VOT": [0]})),
        lambda: cl.charts.listener_intervals(found, "VOT"),
    ):
        with pytest.warns(cl.ConvergenceWarning):
            use()


def test_accuracy_needs_a_floor():
    cells = study(8)
    p = 0.5 + 0.5 * expit(0.18 * (cells.VOT - 26))
    cells = cells.assign(n=60, k=np.random.default_rng(1).binomial(60, p))
    with pytest.raises(ValueError, match="floor=0.5"):
        fit(cells)
    assert term(fit(cells, by=None, floor=0.5).estimates, "boundary").estimate[0] == pytest.approx(
        26, abs=3
    )


def test_too_few_stimuli_hold_the_lapse_rate_at_zero():
    found = fit(study(8).query("VOT in (10, 40)"), lapse="fit")
    assert term(found.estimates, "lapse").note.str.startswith("held at 0").all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda c: c[c.listener < 6], "Too few listeners: column 'listener' names 2 in .*'b'"),
        (lambda c: c[(c.condition == "a") | (c.VOT == 0)], "cannot all be found in .*'b'"),
        (lambda c: c.assign(k=0), "one response throughout"),
        (lambda c: c.rename(columns={"listener": "who"}), "no column 'listener'"),
    ],
)
def test_refuses_what_cannot_show_a_population(change, message):
    with pytest.raises(ValueError, match=message):
        fit(change(study(8)))


def test_pooling_many_listeners_points_here():
    with pytest.warns(cl.DataWarning, match="8 listeners.*fit_listeners"):
        cl.fit_psychometric(study(8), "VOT", "k", trials="n")
