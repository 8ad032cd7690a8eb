from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import cuelearn_lite as cl

KEY = pd.read_csv(Path(__file__).parents[1] / "reference" / "observer_grid.csv")
TABLE1 = cl.datasets.table1()
OBSERVER = cl.IdealObserver(TABLE1, ["VOT", "VL"])
LISTENER = cl.IdealObserver(TABLE1.replace("VL", means=[192, 170], sds=44), ["VOT", "VL"])


def log_likelihood(cells, d1, d2):
    vot, vl, k, n = (cells[name].to_numpy() for name in ["VOT", "VL", "k", "n"])
    odds = stats.norm.logpdf(vot, 50, 10) - stats.norm.logpdf(vot, 0, 5)
    odds = odds + ((vl - 170 - d1) ** 2 - (vl - 170) ** 2) / (2 * d2**2)
    ways = stats.binom.logpmf(k, n, 0.5) + n * np.log(2)
    return (ways - k * np.logaddexp(0, -odds) - (n - k) * np.logaddexp(0, odds)).sum(-1)


def test_the_fit_matches_the_key():
    fit = cl.fit_beliefs(OBSERVER, "VL", KEY)
    d1, d2, slope = fit.estimates.estimate
    assert d1 == pytest.approx(1.393, abs=0.001)
    assert d2 == pytest.approx(11.77, abs=0.005)
    assert slope == pytest.approx(0.010052, abs=1e-6)
    assert fit.log_likelihood.log_likelihood[0] == pytest.approx(-6.46490, abs=1e-5)
    assert "estimate" not in "".join(fit.estimates.note)


def test_peaks_and_intervals_match_a_search_of_the_whole_box():
    cells = cl.simulate_listener(LISTENER, KEY, 100, listeners=8, seed=2)
    fit = cl.fit_beliefs(OBSERVER, "VL", cells, "listener")
    d1, d2 = np.meshgrid(np.geomspace(0.1, 200, 200), np.geomspace(1, 200, 300))
    for (who, rows), peak in zip(
        cells.groupby("listener"), fit.log_likelihood.log_likelihood, strict=True
    ):
        surface = log_likelihood(rows, d1[..., None], d2[..., None])
        assert peak - 0.02 < surface.max() < peak + 1e-8
        near = surface > peak - stats.chi2.ppf(0.95, 1) / 2
        expected = [[value[near].min(), value[near].max()] for value in (d1, d2, d1 / d2**2)]
        found = fit.estimates.loc[fit.estimates.listener == who, ["lower", "upper"]]
        np.testing.assert_allclose(found, expected, rtol=0.06)


@pytest.mark.parametrize(
    "cue, means, sd, trials",
    [
        ("VL", [170, 170], 44, 50),
        ("VL", [130, 170], 44, 3),
        ("VL", [250, 170], 20, 50),
        ("VOT", [0, 50], 10, 50),
    ],
)
def test_no_other_peak_or_plateau_in_the_box_is_missed(cue, means, sd, trials):
    believed = cl.IdealObserver(TABLE1.replace(cue, means=means, sds=sd), ["VOT", "VL"])
    cells = cl.simulate_listener(believed, KEY, trials, listeners=30, seed=1)
    fit = cl.fit_beliefs(OBSERVER, cue, cells, "listener")
    x, mean = KEY[cue].to_numpy(), TABLE1.means[cue].iloc[1]
    rest = OBSERVER.llr(KEY).drop(columns=cue).sum(axis=1).to_numpy()
    sizes, d2 = np.meshgrid(np.geomspace(0.1, 200, 80), np.geomspace(1, 200, 80))
    for who, found in fit.estimates.groupby("listener"):
        d1, k = np.sign(found.estimate.iloc[0]) * sizes, cells.k[cells.listener == who].to_numpy()
        odds = rest + ((x - mean - d1[..., None]) ** 2 - (x - mean) ** 2) / (2 * d2[..., None] ** 2)
        surface = -np.logaddexp(0, -odds) @ k - np.logaddexp(0, odds) @ (trials - k)
        surface += np.log(special.comb(trials, k)).sum()
        peak = fit.log_likelihood.log_likelihood[who - 1]
        assert surface.max() < peak + 1e-6
        near = surface > peak - 1.9
        for value, lower, upper in zip((d1, d2, d1 / d2**2), found.lower, found.upper, strict=True):
            assert (lower - 1e-6 <= value[near]).all() and (value[near] <= upper + 1e-6).all()


def test_many_trials_recover_the_beliefs():
    cells = cl.simulate_listener(LISTENER, KEY, 10**7, seed=1)
    found = cl.fit_beliefs(OBSERVER, "VL", cells).estimates
    np.testing.assert_allclose(found.estimate, [22, 44, 22 / 44**2], rtol=0.02)
    assert (found.note == "").all()


def test_a_fit_on_a_bound_says_so():
    cells = cl.simulate_listener(LISTENER, KEY, listeners=200, seed=1)
    found = cl.fit_beliefs(OBSERVER, "VL", cells, "listener").estimates
    assert found.estimate.between(found.lower, found.upper).all()
    d1, slope = found[found.term == "d1"], found[found.term == "slope"]
    stopped = d1.estimate.isin([0.1, 200])
    assert 0.2 < stopped.mean() < 0.45
    assert stopped.equals(d1.note.str.contains("estimate"))
    assert 0.92 <= ((slope.lower < 22 / 44**2) & (slope.upper > 22 / 44**2)).mean() <= 0.98


@pytest.mark.parametrize("bounds", [(0, 10), (5, 1), (1, np.inf)])
def test_bad_bounds_are_refused(bounds):
    with pytest.raises(ValueError, match="Bounds"):
        cl.fit_beliefs(OBSERVER, "VL", KEY, d1=bounds)


@pytest.mark.parametrize("unit", [1, 1e-3, -1, 40])
def test_either_direction_is_fitted_in_any_units(unit):
    means = TABLE1.means.assign(VOT=unit * TABLE1.means.VOT)
    world = cl.Categories(means, TABLE1.sds.assign(VOT=abs(unit) * TABLE1.sds.VOT))
    believed = world.replace("VOT", means=[-10 * unit, 50 * unit], sds=15 * abs(unit))
    stimuli = KEY.assign(VOT=unit * KEY.VOT)
    cells = cl.simulate_listener(cl.IdealObserver(believed, ["VOT", "VL"]), stimuli, 10**5, seed=1)
    found = cl.fit_beliefs(cl.IdealObserver(world, ["VOT", "VL"]), "VOT", cells).estimates
    expected = [-60 * unit, 15 * abs(unit), -60 / 15**2 / unit]
    np.testing.assert_allclose(found.estimate, expected, rtol=0.01)
    assert found.estimate.between(found.lower, found.upper).all() and (found.note == "").all()


def test_a_listener_who_reverses_the_means_is_fitted_and_marked():
    reverse = cl.IdealObserver(TABLE1.replace("VL", means=[130, 170], sds=44), ["VOT", "VL"])
    cells = [cl.simulate_listener(each, KEY, 10**6, seed=1) for each in (LISTENER, reverse)]
    cells = pd.concat(
        [cells[0], cells[1].assign(listener=2), cells[1].assign(listener=0, k=0, n=0)]
    )
    found = cl.fit_beliefs(OBSERVER, "VL", cells, "listener").estimates.query("term == 'd1'")
    np.testing.assert_allclose(found.estimate, [np.nan, 22, -40], rtol=0.05)
    assert found.note.tolist() == ["no usable trials", "", "uses VL backwards"]


@pytest.mark.parametrize("names", ["a", "abc"])
def test_only_two_categories_are_compared(names):
    means = pd.DataFrame({"VOT": np.arange(len(names))}, list(names))
    with pytest.raises(ValueError, match="two categories"):
        cl.fit_beliefs(cl.IdealObserver(cl.Categories(means, means + 1)), "VOT", KEY)


def test_a_correlated_cue_is_refused():
    correlated = cl.Categories(TABLE1.means, TABLE1.sds, correlations=0.3)
    with pytest.raises(ValueError, match="'VL'.*correlated"):
        cl.fit_beliefs(cl.IdealObserver(correlated, ["VOT", "VL"]), "VL", KEY)
