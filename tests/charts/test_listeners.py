import re

import numpy as np
import pandas as pd
import pytest
import vl_convert
from scipy import stats

import cuelearn_lite as cl

CUES = ["F1@50%", "plt.x", "tilt"]


@pytest.fixture(scope="module")
def fit():
    rng = np.random.default_rng(1)
    trials = pd.DataFrame(rng.normal(size=(20_000, 3)), columns=CUES)
    trials["y"] = trials @ [2, 1, 2] > rng.logistic(size=len(trials))
    trials["who"] = rng.choice(["<b>ɪ</b>", "01", "same"], len(trials))
    trials.loc[trials.who == "same", "y"] = True
    return cl.fit_psychometric(trials, CUES, "y", by="who")


def rows(chart):
    spec = chart.to_dict()
    return pd.DataFrame(next(iter(spec["datasets"].values())))


def test_bars_are_exact_binomial_intervals():
    cells = pd.DataFrame({"x": [1, 2, 3], "k": [0, 7, 20], "n": 20})
    bars = rows(cl.charts.response_curves(cells, cells.assign(p=0.5), "x")).dropna()
    exact = [stats.binomtest(k, 20).proportion_ci() for k in cells.k]
    np.testing.assert_allclose(bars[["lower", "upper"]], exact, atol=1e-5)


def test_curves_follow_the_dots_when_a_cue_is_averaged_over(fit):
    table = rows(cl.charts.psychometric(fit, ["01"]))
    assert set(table.panel) == {"01"} and table.series.nunique() == 5
    for _, group in table.groupby("series"):
        curve, dots = group[group.kind == "fitted"], group[group.kind == "seen"]
        expected = np.interp(dots.x, curve.x, curve.p)
        assert ((dots.lower <= expected) & (expected <= dots.upper)).mean() >= 0.8


def test_charts_draw_with_awkward_names_and_an_unfitted_listener(fit):
    intervals = cl.charts.listener_intervals(fit, ["F1@50%", "weight_plt.x"])
    for chart in cl.charts.psychometric(fit), intervals:
        svg = vl_convert.vegalite_to_svg(chart.to_dict())
        assert "&lt;b&gt;ɪ" in svg and "F1@50%" in svg and "NaN" not in svg
    assert "Not fitted: 1 of 3" in svg


def test_an_open_interval_reaches_the_edge():
    cells = pd.DataFrame({"VOT": [0, 10, 20, 30], "k": [0, 0, 9, 9], "n": 9})
    chart = cl.charts.listener_intervals(cl.fit_psychometric(cells, "VOT", "k", trials="n"), "VOT")
    row = rows(chart).iloc[0]
    edge = chart.to_dict()["layer"][1]["encoding"]["x"]["scale"]["domain"][1]
    assert row.estimate < row.upper == pytest.approx(edge)


def test_unknown_listeners_and_terms_are_named(fit):
    with pytest.raises(ValueError, match="'nobody'"):
        cl.charts.psychometric(fit, ["nobody"])
    with pytest.raises(ValueError, match="'slope'"):
        cl.charts.listener_intervals(fit, "slope")


@pytest.mark.parametrize("steps, qualities", [(7, 7), (41, 11)])
def test_designed_levels_are_drawn_as_they_were_played(steps, qualities):
    design = pd.MultiIndex.from_product([np.arange(steps) ** 1.5, range(qualities)])
    cells = design.to_frame(index=False, name=["duration", "quality"]).assign(n=10)
    cells["k"] = (10 * cells.duration / cells.duration.max()).round()
    fit = cl.fit_psychometric(cells, ["duration", "quality"], "k", trials="n", lapse=0)
    seen = rows(cl.charts.psychometric(fit)).query("kind == 'seen'").sort_values(["x", "series"])
    np.testing.assert_allclose(seen[["x", "series"]], cells[["duration", "quality"]])


def test_bins_say_that_they_are_bins(fit):
    svg = vl_convert.vegalite_to_svg(cl.charts.psychometric(fit, ["01"]).to_dict())
    assert ">F1@50%, binned<" in svg and ">plt.x, binned<" in svg
    ranges = np.array(re.findall(r">([-\d.e]+) to ([-\d.e]+)<", svg), float)
    assert len(ranges) == 5 and (np.diff(ranges.ravel()) >= 0).all()
