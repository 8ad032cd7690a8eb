import re

import numpy as np
import pandas as pd
import pytest
import vl_convert
from scipy.stats import norm

import cuelearn_lite as cl

TABLE1 = cl.datasets.table1()


def drawn_text(chart, **sliders):
    """The text of the chart as Vega draws it, with its sliders moved."""
    spec = chart.to_dict()
    for param in spec.get("params", []):
        param["value"] = sliders.pop(param["name"], param["value"])
    assert not sliders
    return re.findall(r"<text[^>]*>([^<]+)</text>", vl_convert.vegalite_to_svg(spec))


def readout(chart, start, **sliders):
    (line,) = [text for text in drawn_text(chart, **sliders) if text.startswith(start)]
    return line.removeprefix(start).replace("−", "-")


@pytest.mark.parametrize("d", [0, 0.4, 2.6])
def test_the_d_prime_slider_reports_the_error_rate(d):
    assert readout(cl.charts.d_prime_explorer(), "Errors: ", d_prime=d) == f"{norm.sf(d / 2):.1%}"


@pytest.mark.parametrize("mu1, sigma1, mu2, sigma2", [(0, 5, 50, 10), (-20, 3, -20, 3)])
def test_the_mixture_sliders_report_the_log_likelihood(mu1, sigma1, mu2, sigma2):
    vot = TABLE1.sample(500, seed=1).VOT.round(2)
    ell = np.log(0.3 * norm.pdf(vot, mu1, sigma1) + 0.7 * norm.pdf(vot, mu2, sigma2)).mean()
    sliders = {"mu1": mu1, "sigma1": sigma1, "mu2": mu2, "sigma2": sigma2, "phi1": 0.3}
    text = readout(cl.charts.mixture_explorer(vot), "Mean log-likelihood: ", **sliders)
    assert float(text) == pytest.approx(ell, abs=0.006)


@pytest.mark.parametrize("d1, d2", [(0, 44), (18, 44), (40, 25), (18, 10)])
def test_the_trading_sliders_agree_with_the_observer(d1, d2):
    world = TABLE1.replace("VL", means=[170 + d1, 170], sds=d2).select(["VOT", "VL"])
    short, long = cl.IdealObserver(world).boundary("VOT", pd.DataFrame({"VL": [125, 225]})).VOT
    text = readout(cl.charts.trading_explorer(TABLE1), "Shift: ", d1=d1, d2=d2)
    assert float(text.removesuffix(" ms")) == pytest.approx(long - short, abs=0.08)


def test_a_boundary_out_of_range_gives_no_shift():
    assert readout(cl.charts.trading_explorer(TABLE1), "Shift: ", d1=80, d2=10) == "off the chart"


def test_panels_keep_their_order():
    curves = pd.DataFrame({"panel": ["z", "z", "a", "a"], "VOT": [0, 40] * 2, "VL": 125, "p": 0.5})
    chart = cl.charts.trading_panels(curves)
    assert [text for text in drawn_text(chart) if text in ("z", "a")] == ["z", "a"]


def test_rule_curves_draw_every_panel():
    chart = cl.charts.rule_curves(np.arange(2), {"First": np.eye(2), "Second": -np.eye(2)})
    assert {"First", "Second"} <= set(drawn_text(chart))


@pytest.mark.parametrize("name", ["d_prime_explorer", "mixture_explorer", "trading_explorer"])
def test_readouts_sit_above_the_plot_where_no_curve_goes(name):
    given = {"mixture_explorer": [TABLE1.sample(50, seed=1).VOT], "trading_explorer": [TABLE1]}
    svg = vl_convert.vegalite_to_svg(getattr(cl.charts, name)(*given.get(name, [])).to_dict())
    (baseline,) = re.findall(r"translate\([^,]+,([^)]+)\)[^>]*>(?:Errors|Mean log|Shift)", svg)
    assert float(baseline) < 0
