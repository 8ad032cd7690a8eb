import itertools

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import optimize, stats
from scipy.special import expit

import cuelearn_lite as cl
from benchmarks.coverage import DESIGNS, coverage, too_narrow

CUES = ["VOT", "F0"]
DROP = stats.chi2.ppf(0.95, 1) / 2


def simulate(seed, listeners=1, repeats=15, lapse=0.0, slopes=(0.2, 0.02)):
    steps = itertools.product(range(listeners), range(0, 45, 5), [90, 120, 150], range(repeats))
    trials = pd.DataFrame(steps, columns=["listener", *CUES, "repeat"])
    p = lapse / 2 + (1 - lapse) * expit((trials[CUES] - [18, 120]) @ slopes)
    return trials.assign(y=np.random.default_rng(seed).random(len(p)) < p)


def fitted(data, cues=CUES, response="y", **options):
    return cl.fit_psychometric(data, cues, response, **options).estimates.set_index("term")


def numbers(estimates):
    return estimates[["estimate", "lower", "upper"]]


@pytest.mark.parametrize("seed", range(4))
def test_plain_fits_match_statsmodels(seed):
    trials = simulate(seed, listeners=3).sample(frac=0.7, random_state=seed)
    trials["VOT"] += seed * np.random.default_rng(seed).random(len(trials))
    fit = cl.fit_psychometric(trials, CUES, "y", by="listener", lapse=0, penalty=False)
    for who, rows in trials.groupby("listener"):
        other = sm.Logit(rows.y, sm.add_constant(rows[CUES])).fit(disp=False, tol=1e-12)
        slopes = fit.estimates[(fit.estimates.listener == who) & fit.estimates.term.isin(CUES)]
        np.testing.assert_allclose(slopes.estimate, other.params[CUES], rtol=1e-5)
        np.testing.assert_allclose(fit.predict(rows).p, other.predict(), atol=1e-6)
        assert fit.curves.log_likelihood[who] == pytest.approx(other.llf)


@pytest.mark.parametrize("lapse", [0, 0.05, "fit"])
def test_every_interval_ends_where_an_independent_profile_does(lapse):
    trials = simulate(5, lapse=0.08, slopes=(0.3, 0.03), repeats=30)
    fit = cl.fit_psychometric(trials, CUES, "y", lapse=lapse)
    vot, f0, k, n = fit.cells[[*CUES, "k", "n"]].to_numpy().T
    sds = trials[CUES].std().to_numpy()

    def cost(q):
        p = q[3] / 2 + (1 - q[3]) * expit(q[0] * (vot - q[2]) + q[1] / 10 * (f0 - 120))
        return -(k * np.log(p) + (n - k) * np.log1p(-p)).sum()

    terms = {
        "VOT": lambda q: q[0],
        "F0": lambda q: q[1] / 10,
        "weight_F0": lambda q: q[1] / 10 * sds[1] / (q[0] * sds[0] + q[1] / 10 * sds[1]),
        "boundary": lambda q: q[2],
        "shift_F0": lambda q: -60 * q[1] / 10 / q[0],
    } | ({"lapse": lambda q: q[3]} if lapse == "fit" else {})
    bounds = [(0.01, 1), (0, 2), (5, 30), (0, 0.5) if lapse == "fit" else (lapse, lapse)]
    found = fit.estimates.set_index("term")
    for (term, value), end in itertools.product(terms.items(), ["lower", "upper"]):
        held = optimize.NonlinearConstraint(value, *[found.loc[term, end]] * 2)
        start = [0.3, 0.3, 18, np.clip(0.05, *bounds[3])]
        best = optimize.minimize(cost, start, method="SLSQP", bounds=bounds, constraints=held)
        assert best.fun + fit.curves.log_likelihood[0] == pytest.approx(DROP, abs=0.01), term


def test_responses_may_be_labels_booleans_numbers_or_counts():
    trials = simulate(1)
    expected = fitted(trials)
    labels = trials.y.map({True: "pier", False: "beer"})
    for y, positive in [(labels, "pier"), (labels.astype("category"), "pier"), (trials.y + 1, 2)]:
        assert fitted(trials.assign(y=y), positive=positive).equals(expected)
    for kind in int, float, "boolean", "Int64":
        assert fitted(trials.astype({"y": kind})).equals(expected)
    cells = trials.groupby(CUES, as_index=False).y.agg(["sum", "size"])
    assert fitted(cells, response="sum", trials="size").equals(expected)


def test_a_falling_curve_mirrors_a_rising_one():
    trials = simulate(2, lapse=0.05)
    rising, falling = numbers(fitted(trials)), numbers(fitted(trials, positive=False))
    np.testing.assert_allclose(-falling.loc[CUES].iloc[:, [0, 2, 1]], rising.loc[CUES], rtol=1e-3)
    np.testing.assert_allclose(falling.drop(CUES), rising.drop(CUES), rtol=1e-3)


@pytest.mark.parametrize("factor", [1e-3, -1, 1e6])
def test_weights_do_not_depend_on_units(factor):
    trials = simulate(3, lapse=0.05)
    before = fitted(trials)
    after = fitted(trials.assign(F0=(trials.F0 + 1000) * factor))
    same = ["VOT", "weight_VOT", "weight_F0", "boundary", "lapse"]
    np.testing.assert_allclose(numbers(after.loc[same]), numbers(before.loc[same]), rtol=1e-4)
    assert after.estimate.F0 * factor == pytest.approx(before.estimate.F0)
    assert after.estimate.weight_VOT + after.estimate.weight_F0 == pytest.approx(1)


@pytest.mark.parametrize("options", [{}, {"lapse": 0}, {"lapse": 0, "penalty": False}])
def test_separation_gives_finite_estimates_and_open_intervals(options):
    found = fitted(simulate(1).eval("y = VOT > 17"), **options)
    assert np.isfinite(found.estimate).all()
    assert 0.5 < found.lower.VOT < found.estimate.VOT < 10 and found.upper.VOT == np.inf
    assert "separation" in found.note.VOT
    assert found.estimate.boundary == pytest.approx(17.5, abs=0.3)
    assert found.lower.boundary == pytest.approx(15, abs=0.05)
    assert found.upper.boundary == pytest.approx(20, abs=0.05)


def test_unfittable_listeners_are_flagged_and_change_no_one_else():
    trials = simulate(4, listeners=5)
    trials.loc[trials.listener == 1, "y"] = True
    trials.loc[trials.listener == 2, "F0"] = 120
    trials["VOT"] = trials.VOT.mask(trials.listener == 3)
    before = trials.copy()
    with pytest.warns(cl.DataWarning, match="405 of 2,025 rows"):
        fit = cl.fit_psychometric(trials, CUES, "y", by="listener")
    slopes = fit.estimates[fit.estimates.term == "VOT"].set_index("listener")
    assert slopes.note.str[:12].tolist() == ["", "one response", "a cue was co", "no usable tr", ""]
    assert slopes.estimate.isna().tolist() == [False, True, True, True, False]
    alone = fitted(trials[trials.listener == 4])
    np.testing.assert_allclose(numbers(slopes).loc[4], numbers(alone).loc["VOT"], rtol=1e-6)
    assert fit.dropped == 405 and trials.equals(before)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(3))
def test_any_responses_give_an_interval_round_the_estimate_or_a_reason(seed):
    rng = np.random.default_rng(seed)
    trials = simulate(seed, listeners=60, repeats=1 + seed).sample(frac=0.6, random_state=seed)
    wild = rng.standard_cauchy((60, 3))[trials.listener] * [1, 0.2, 0.02]
    odds = wild[:, 0] + ((trials[CUES] - [18, 120]) * wild[:, 1:]).sum(axis=1)
    found = fitted(trials.assign(y=rng.random(len(odds)) < expit(odds)), by="listener")
    assert (found.note[~np.isfinite(numbers(found)).all(axis=1)] != "").all()
    found = found[found.estimate.notna()]
    assert len(found) > 350 and found.estimate.between(found.lower, found.upper).all()
    weights = numbers(found.loc[["weight_VOT", "weight_F0"]])
    assert ((weights >= 0) & (weights <= 1)).all(axis=None)


def test_a_printed_fit_puts_its_notes_under_the_table():
    trials = simulate(1, listeners=20, repeats=2).assign(y=lambda t: t.VOT > 17)
    lines = repr(cl.fit_psychometric(trials, "VOT", "y", by="listener", lapse=0)).splitlines()
    assert lines[1].split() == ["listener", "term", "estimate", "lower", "upper"]
    assert lines[-13] == "0, VOT: separation: a step fits best" and "8 more notes" in lines[-1]


def test_a_cue_with_no_effect_has_no_boundary():
    found = fitted(pd.DataFrame({"VOT": [0, 1, 2], "y": 5, "n": 10}), "VOT", trials="n")
    assert found.lower.VOT < found.estimate.VOT == 0 < found.upper.VOT
    assert (found.lower.boundary, found.upper.boundary) == (-np.inf, np.inf)
    assert "slope is 0" in found.note.boundary


@pytest.mark.parametrize("answer", [True, False])
def test_a_stimulus_far_from_the_rest_does_not_hide_the_slope(answer):
    trials = simulate(1)
    far = pd.concat([trials, pd.DataFrame({"VOT": [999], "F0": 120, "y": answer})])
    expected = fitted(trials).estimate[["VOT", "boundary"]]
    found = fitted(far).loc[["VOT", "boundary"]]
    np.testing.assert_allclose(found.estimate, expected, rtol=0.06)
    assert (found.note == "").all()


def test_fitted_lapses_remove_the_bias_in_the_slope():
    trials = simulate(1, repeats=2000, lapse=0.1, slopes=(0.4, 0.02))
    found = fitted(trials).estimate
    np.testing.assert_allclose(found[["VOT", "lapse", "boundary"]], [0.4, 0.1, 18], rtol=0.06)
    assert fitted(trials, lapse=0).upper.VOT < 0.3


@pytest.mark.parametrize("name", ["bimodal, 228 trials", "two cues, 360 trials"])
@pytest.mark.parametrize("lapse", [0, 0.04])
def test_intervals_cover_the_truth(name, lapse):
    shares = coverage(DESIGNS[name], lapse, listeners=1000, seed=1).drop("lapse")
    assert shares.between(0.92, 0.98).all(), shares


def test_awkward_names_and_labels_work():
    trials = simulate(1, listeners=2).rename(columns={"VOT": "F1(Hz)", "F0": "plt.x"})
    trials["F1(Hz)"] += 300
    trials["who"] = pd.Categorical.from_codes(trials.listener, ["ɪ", "01", "unused"])
    cues = ["F1(Hz)", "plt.x"]
    fit = cl.fit_psychometric(trials.set_index("repeat"), cues, "y", by=["who", "listener"])
    assert fit.curves.who.tolist() == ["ɪ", "01"]
    assert len(fit.predict(trials[cues].head(3))) == 6
    with pytest.raises(ValueError, match="no curve for .*7"):
        fit.predict(trials.assign(listener=7))


@pytest.mark.parametrize(
    "change, options, message",
    [
        (lambda t: t.assign(y=["?"] + ["pier", "beer"] * 202), {"positive": "pier"}, r"'\?' .1"),
        (lambda t: t.assign(y=t.y.map({True: "p", False: "b"})), {}, "positive"),
        (lambda t: t.assign(y=t.y.map({True: "p", False: "b"})), {"positive": "P"}, "'P'"),
        (lambda t: t.assign(y=3, m=2), {"trials": "m"}, "3 out of 2"),
        (lambda t: t.assign(y=0.5, m=2), {"trials": "m"}, "0.5 out of 2"),
        (lambda t: t.assign(VOT=t.VOT.mask(t.index == 0, 10**6)), {}, "'VOT' holds 1e.06"),
        (lambda t: t.assign(F0=100), {}, "'F0' never varies"),
        (lambda t: t.assign(F0="high"), {}, "'F0' must hold numbers"),
        (lambda t: t.rename(columns={"VOT": "vot"}), {}, "vot"),
        (lambda t: t.assign(term=1), {"by": "term"}, "'term'"),
        (lambda t: t.assign(boundary=t.F0), {"cues": ["VOT", "boundary"]}, "'boundary'"),
        (lambda t: t.head(0), {}, "0 rows"),
        (lambda t: t, {"by": "VOT"}, "one role"),
        (lambda t: t, {"lapse": 0.9}, "lapse"),
        (lambda t: t, {"lapse": None}, "lapse"),
        (lambda t: t, {"level": 95}, "level"),
    ],
)
def test_bad_input_is_named(change, options, message):
    with pytest.raises(ValueError, match=message):
        fitted(change(simulate(1)), **options)


ACCURACY = pd.DataFrame({"x": range(1, 10), "k": [50, 51, 53, 61, 75, 89, 97, 99, 100], "n": 100})


def test_a_floor_is_fitted_when_given():
    options = {"trials": "n", "floor": 0.5}
    plain = cl.fit_psychometric(ACCURACY, "x", "k", lapse=0, penalty=False, **options)
    np.testing.assert_allclose(plain.estimates.estimate, [1.351, 5.006], atol=1e-3)
    np.testing.assert_allclose(plain.predict(ACCURACY).p, ACCURACY.k / 100, atol=0.01)
    assert fitted(ACCURACY, "x", "k", **options).estimate.boundary == pytest.approx(5, abs=0.05)
    with pytest.raises(ValueError, match="below floor"):
        fitted(ACCURACY.eval("k = n - k"), "x", "k", **options)


@pytest.mark.parametrize("floor", [1 / 2, 1 / 3, 1 / 4])
@pytest.mark.parametrize("errors", [False, True])
@pytest.mark.parametrize("direction", [1, -1])
def test_responses_that_level_off_are_refused(floor, errors, direction):
    p = floor + (1 - floor) * 0.98 * expit(1.35 * direction * (ACCURACY.x - 5))
    cells = ACCURACY.assign(k=(100 * (1 - p if errors else p)).round())
    with pytest.raises(ValueError, match=f"{'other response.*' * errors}floor={floor:.3g}"):
        fitted(cells, "x", "k", trials="n")
    assert np.isfinite(fitted(cells, "x", "k", trials="n", floor=0).upper.boundary)


@pytest.mark.corpus("helms")
@pytest.mark.parametrize("lapse", [0, "fit"])
def test_pooled_groups_of_unlike_listeners_are_not_refused_for_a_floor(lapse):
    trials = cl.datasets.helms().query("block > 0").drop(columns="listener")
    options = {"positive": "ponDISS", "by": "group", "lapse": lapse}
    for rows in trials, trials.query("group == 'mono'"):
        call = rows, ["duration", "formant", "tilt"], "response"
        assert fitted(*call, **options).estimate.equals(fitted(*call, **options, floor=0).estimate)


@pytest.mark.parametrize("floor", [1 / 2, 1 / 3, 1 / 4])
@pytest.mark.parametrize("lapse", [0, "fit"])
def test_a_floor_is_still_refused_with_very_many_trials(floor, lapse):
    p = floor + (1 - floor) * expit(1.35 * (ACCURACY.x - 5))
    with pytest.raises(ValueError, match=f"floor={floor:.3g}"):
        fitted(ACCURACY.assign(k=(10**4 * p).round(), n=10**4), "x", "k", trials="n", lapse=lapse)


def test_a_floor_that_few_trials_only_suggest_opens_the_boundary():
    cells = ACCURACY.assign(k=(ACCURACY.k / 5).round(), n=20)
    found = fitted(cells, "x", "k", trials="n").loc["boundary"]
    assert found.upper == np.inf and "floor=" in found.note


def test_listeners_together_show_a_floor_and_their_intervals_then_cover():
    cells = pd.DataFrame({"who": range(300)}).merge(ACCURACY.assign(n=40), "cross")
    p = 0.5 + 0.5 * 0.96 * expit(1.35 * (cells.x - 5))
    cells["k"] = np.random.default_rng(1).binomial(cells.n, p)
    with pytest.raises(ValueError, match="floor=0.5"):
        fitted(cells.head(90), "x", "k", trials="n", by="who")
    found = fitted(cells, "x", "k", trials="n", by="who", floor=0.5)
    for term, truth in ("x", 1.35), ("boundary", 5):
        assert 0.92 < ((found.lower[term] < truth) & (found.upper[term] > truth)).mean() < 0.99


@pytest.mark.parametrize(
    "stimuli",
    [
        {"a": [0, 1], "k": [30, 70]},
        {"a": [0, 1, 2], "k": [30, 50, 70]},
        {"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "k": [10, 25, 75, 90]},
    ],
)
def test_lapses_are_not_fitted_where_the_design_cannot_show_them(stimuli):
    cells, cues = pd.DataFrame(stimuli).assign(n=100), list(stimuli)[:-1]
    found = fitted(cells, cues, "k", trials="n")
    assert found.drop("lapse").equals(fitted(cells, cues, "k", trials="n", lapse=0))
    assert np.isfinite(numbers(found)).all(axis=None) and "lapse=" in found.note.lapse


def test_a_listener_who_uses_a_cue_backwards_is_marked():
    slopes = [(0.2, 0.03), (0.2, 0.03), (0.2, -0.03), (0.2, 0)]
    trials = pd.concat(simulate(i, slopes=own).assign(listener=i) for i, own in enumerate(slopes))
    notes = fitted(trials, by="listener").note
    for term in "F0", "weight_F0":
        assert notes[term].str.contains("F0 backwards").tolist() == [False, False, True, False]
    assert notes.weight_F0.iloc[3] == "no clear effect of F0"
    assert (notes.weight_VOT == "").all()


@pytest.mark.parametrize("kind", [np.float64, np.float32])
def test_counts_may_carry_rounding_error(kind):
    cells = pd.DataFrame({"x": range(5), "k": [7, 14, 29, 57, 93], "n": 100})
    computed = cells.assign(k=(cells.k / 100).astype(kind).astype(float) * 100)
    assert fitted(computed, "x", "k", trials="n").equals(fitted(cells, "x", "k", trials="n"))


def test_a_stimulus_of_zero_is_kept():
    cells = pd.DataFrame({"F2_drop": [0, 100, 150, 200, 250, 300, 400], "k": range(1, 20, 3)})
    fit = cl.fit_psychometric(cells.assign(n=20), "F2_drop", "k", trials="n")
    assert fit.dropped == 0 and len(fit.cells) == 7


@pytest.mark.parametrize("labels, positive", [("bp", "p"), ("bb", None), ("bb", "y" * 2000)])
def test_long_labels_are_shortened_in_messages(labels, positive):
    trials = pd.DataFrame({"VOT": [0, 10, 20], "y": [*labels, "x" * 2000]})
    with pytest.raises(ValueError) as error:
        fitted(trials, "VOT", positive=positive)
    assert len(str(error.value)) < 300


def test_intervals_hold_the_plausible_curves_that_a_random_search_finds():
    steps = itertools.product(range(6), range(5), range(5), range(5))
    trials = pd.DataFrame(steps, columns=["listener", "a", "b", "c"])
    p = 0.1 + 0.8 * expit((trials[["a", "b", "c"]] - 2) @ [1.2, 0.5, 0.2])
    trials["y"] = np.random.default_rng(0).random(len(p)) < p
    fit = cl.fit_psychometric(trials, ["a", "b", "c"], "y", by="listener")
    assert too_narrow(fit, walkers=10, steps=150).mean() <= 0.02
