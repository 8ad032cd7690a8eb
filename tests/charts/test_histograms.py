import re

import numpy as np
import pandas as pd
import pytest
import vl_convert

import cuelearn_lite as cl

TABLE1 = cl.datasets.table1()


def bars(tokens, cue, label=None, **options):
    spec = cl.charts.cue_histograms(tokens, [cue], label, **options).to_dict()
    (rows,) = spec["datasets"].values()
    return pd.DataFrame(rows).assign(area=lambda bins: bins.density * (bins.end - bins.x))


def test_each_category_has_its_share_of_the_area():
    tokens = TABLE1.sample(100_000, seed=1)
    bins = bars(tokens, "VOT", "category")
    shares = tokens.category.value_counts(normalize=True)
    assert len(bins) < 120
    assert bins.groupby("label").area.sum().to_dict() == pytest.approx(shares.to_dict())


def test_whole_numbers_fill_their_bins_evenly():
    bins = bars(pd.DataFrame({"x": np.tile(np.arange(75), 100)}), "x")
    assert bins.density.iloc[:-1].to_numpy() == pytest.approx(1 / 75)


@pytest.mark.parametrize("values", [[3.0], [0.5, 0.5], [*np.linspace(0, 1, 99), 1e6]])
def test_degenerate_cues_keep_all_their_tokens(values):
    assert bars(pd.DataFrame({"x": values}), "x", outliers="keep").area.sum() == pytest.approx(1)


def test_awkward_names_are_drawn_as_text():
    rng = np.random.default_rng(1)
    tokens = pd.DataFrame({"F1@50%": rng.normal(500, 50, 40), "plt.vclass": ["ɪ", "<b>"] * 20})
    tokens.index = [0] * 40
    before = tokens.copy()
    curves = cl.Categories.estimate(tokens, ["F1@50%"], "plt.vclass")
    chart = cl.charts.cue_histograms(tokens, "F1@50%", "plt.vclass", curves=curves, unit="Hz")
    svg = vl_convert.vegalite_to_svg(chart.to_dict())
    assert {"F1@50% (Hz)", "ɪ", "&lt;b&gt;"} <= set(re.findall(">([^<]+)</text>", svg))
    pd.testing.assert_frame_equal(tokens, before)


def test_bad_input_is_named():
    tokens = TABLE1.sample(20, seed=1)
    with pytest.raises(ValueError, match="VOT"):
        cl.charts.cue_histograms(tokens, ["vot"])
    with pytest.raises(ValueError, match="at least one cue"):
        cl.charts.cue_histograms(tokens, [])
    with pytest.warns(cl.DataWarning, match="1 of 20"):
        cl.charts.cue_histograms(tokens.assign(VOT=tokens.VOT.shift()), ["VOT"])


@pytest.mark.parametrize("label", [None, "category"])
@pytest.mark.parametrize("n", [20, 2000])
def test_a_gross_error_does_not_squash_the_bars(label, n):
    tokens = TABLE1.sample(n, seed=1)
    spoilt = pd.concat([tokens, tokens.head(1).assign(VOT=9999)])
    with pytest.warns(cl.DataWarning, match=f"Set aside 1 of {n + 1:,}"):
        drawn = bars(spoilt, "VOT", label)
    pd.testing.assert_frame_equal(drawn, bars(tokens, "VOT", label))
    assert bars(spoilt, "VOT", label, outliers="keep").end.max() > 9999


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("share", [0.06, 0.1, 0.3])
def test_a_small_second_hump_is_no_error(share):
    rng = np.random.default_rng(1)
    vot = [*rng.normal(0, 5, 1000), *rng.normal(70, 15, round(1000 * share))]
    assert bars(pd.DataFrame({"VOT": vot}), "VOT").end.max() > max(vot)
