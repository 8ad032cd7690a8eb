"""Figures for the chapters on cues and on the learning rules."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from ..._checks import usable_rows
from .._layout import readout, x_numbers, y_numbers
from .._rows import inline
from ..histograms import histogram_bars, without_errors
from ..style import GREEN, GREY, INK, ORANGE, colour, slider


def d_prime_explorer() -> Any:
    """Two Gaussians, their sum and the errors of a midpoint boundary, with d′ on a slider.

    Examples
    --------
    >>> [slider.name for slider in cl.charts.d_prime_explorer().params]
    ['d_prime']
    """
    grid = alt.Chart(alt.sequence(-6.5, 6.51, 0.05, as_="x")).transform_calculate(
        voiced="densityNormal(datum.x, -d_prime / 2) / 2",
        voiceless="densityNormal(datum.x, d_prime / 2) / 2",
        total="datum.voiced + datum.voiceless",
        wrong="min(datum.voiced, datum.voiceless)",
    )
    span = alt.Scale(domain=[-6.5, 6.5], nice=False)
    grid = grid.encode(x=x_numbers("x", "Cue value (SDs from the midpoint)", span))
    y = alt.Y("density:Q", title="Density", scale=alt.Scale(domain=[0, 0.45]))
    names = ["voiced", "voiceless"]
    lines = grid.transform_fold([*names], as_=["category", "density"]).mark_line()
    one_row = alt.Chart(alt.sequence(0, 1))
    return alt.layer(
        grid.mark_area(color=GREY, opacity=0.5).encode(y="wrong:Q"),
        lines.encode(y=y, color=colour("category", names)),
        grid.mark_line(color=INK, strokeDash=[5, 4]).encode(y="total:Q"),
        one_row.mark_rule(color=GREY).encode(x=alt.datum(0)),
        readout(one_row, "'Errors: ' + format(cumulativeNormal(-d_prime / 2), '.1%')"),
        title="Two categories, moving apart",
        description="Two equal bell curves with their overlap shaded and their sum dashed. As a "
        "slider raises d′ the overlap shrinks, and the sum goes from one hump to two.",
        width=500,
        height=260,
    ).add_params(slider("d_prime", 0, 7, 0.1, 0.4, "d′"))


def mixture_explorer(vot: pd.Series, *, outliers: str = "drop") -> Any:
    """A two-component mixture to fit by hand to a few hundred VOTs in ms, with its score.

    Gross errors are left out, as in `cue_histograms`.

    Examples
    --------
    >>> vot = cl.datasets.table1().sample(500, seed=1)["VOT"]
    >>> [slider.name for slider in cl.charts.mixture_explorer(vot).params]
    ['mu1', 'sigma1', 'mu2', 'sigma2', 'phi1']
    """
    tokens = usable_rows(pd.DataFrame({"VOT": vot}), ["VOT"])[0]
    rows = without_errors(tokens, ["VOT"], None, outliers).rename(columns={"VOT": "x"})
    terms = {
        "G₁": "phi1 * densityNormal(datum.x, mu1, sigma1)",
        "G₂": "(1 - phi1) * densityNormal(datum.x, mu2, sigma2)",
        "M": "datum['G₁'] + datum['G₂']",
    }
    x = x_numbers("x", "VOT (ms)", alt.Scale(domain=[-30, 90], nice=False))
    y = alt.Y("density:Q", title="Density", scale=alt.Scale(domain=[0, 0.06]))
    shade = alt.Color("curve:N", title=None).scale(domain=list(terms), range=[GREEN, ORANGE, INK])
    dash = alt.condition("datum.curve == 'M'", alt.value([5, 4]), alt.value([1, 0]))
    grid = alt.Chart(alt.sequence(-30, 90.1, 0.5, as_="x")).transform_calculate(**terms)
    lines = grid.transform_fold(list(terms), as_=["curve", "density"]).mark_line(clip=True)
    score = alt.Chart(inline(rows.round(2))).transform_calculate(**terms)
    score = score.transform_calculate(ell="log(datum.M)").transform_aggregate(ell="mean(ell)")
    return alt.layer(
        histogram_bars(rows).encode(x=x),
        lines.encode(x=x, y=y, color=shade, strokeDash=dash),
        readout(score, "'Mean log-likelihood: ' + format(datum.ell, '.2f')"),
        title="Fit a mixture by hand",
        description="A histogram of VOT with two humps, under two Gaussian components and their "
        "sum. Sliders move the components, and a readout gives the mean log-likelihood.",
        width=500,
        height=260,
    ).add_params(
        slider("mu1", -20, 70, 1, 15, "μ₁ (ms)"),
        slider("sigma1", 3, 30, 0.5, 10, "σ₁ (ms)"),
        slider("mu2", -20, 70, 1, 40, "μ₂ (ms)"),
        slider("sigma2", 3, 30, 0.5, 10, "σ₂ (ms)"),
        slider("phi1", 0.05, 0.95, 0.05, 0.6, "φ₁"),
    )


def rule_curves(vot: np.ndarray, panels: dict[str, np.ndarray]) -> alt.VConcatChart:
    """Stacked panels against VOT, each from an array with a column for each of two components.

    Examples
    --------
    >>> cl.charts.rule_curves(np.arange(2), {"Responsibility": np.eye(2)}).description
    'A curve for each of two components against VOT, in: Responsibility.'
    """
    shade = alt.Color("component:N", title="Component").scale(range=[GREEN, ORANGE])
    x = x_numbers("x", "VOT of the token (ms)", alt.Scale(nice=False))
    charts = []
    for title, values in panels.items():
        table = pd.DataFrame(values, columns=["1", "2"]).round(5).assign(x=vot)
        lines = alt.Chart(inline(table.melt("x", var_name="component"))).mark_line()
        lines = lines.encode(x=x, y=y_numbers("value", title), color=shade)
        zero = alt.Chart(alt.sequence(0, 1)).mark_rule(color=GREY).encode(y=alt.datum(0))
        charts.append(alt.layer(zero, lines, width=500, height=130))
    return alt.vconcat(*charts).properties(
        title="What a token does to each component",
        description=f"A curve for each of two components against VOT, in: {'; '.join(panels)}.",
    )
