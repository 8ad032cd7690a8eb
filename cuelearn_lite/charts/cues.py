"""Cue distributions, and figures with sliders for d′, a mixture and a trading relation."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from .._checks import as_list, usable_rows
from ..categories import Categories
from .style import GREEN, GREY, INK, ORANGE, PURPLE, colour, inline, slider


def _bars(values: pd.Series, labels: pd.Series | None = None) -> alt.Chart:
    """Histograms on shared bins, each with its label's share of a total area of 1."""
    step = np.ptp(values) / np.clip(len(values) ** 0.5, 10, 50)
    # Whole-number measurements need whole-number bins, or the bars alternate in height.
    step = np.ceil(step) if (values % 1 == 0).all() else step
    step = step or 1.0
    left = np.floor(values / step) * step
    table = pd.DataFrame({"x": left, "label": "all" if labels is None else labels.astype(str)})
    counts = table.groupby(["label", "x"]).size() / (len(values) * step)
    bins = counts.reset_index(name="density").assign(end=lambda bins: bins["x"] + step)
    bars = alt.Chart(inline(bins)).mark_rect(color=GREY, opacity=0.5)
    return bars.encode(x2="end:Q", y=alt.Y("density:Q", title="Density"), y2=alt.datum(0))


def _readout(chart: alt.Chart, text: str) -> alt.Chart:
    """A line of text in the top left corner, from a Vega expression."""
    mark = chart.transform_calculate(text=text).mark_text(align="left", fontSize=13)
    return mark.encode(x=alt.value(8), y=alt.value(8), text="text:N")


def cue_histograms(
    tokens: pd.DataFrame,
    cues: Sequence[str],
    label: str | None = None,
    *,
    curves: Categories | None = None,
    unit: str = "ms",
) -> alt.ConcatChart:
    """A histogram of each cue, scaled as a density.

    Parameters
    ----------
    tokens : DataFrame
        A row per token.
    cues : list of str
        The columns to draw, a panel each.
    label : str, optional
        A column of categories to colour by. Without it the tokens are pooled.
    curves : Categories, optional
        Gaussians to draw over the bars, each scaled by its prior.
    unit : str
        The cues' unit, for the axis titles; "" for none.

    Examples
    --------
    >>> table1 = cl.datasets.table1()
    >>> chart = cl.charts.cue_histograms(table1.sample(500, seed=1), ["VOT"], curves=table1)
    """
    cues = as_list(cues)
    if not cues:
        raise ValueError("Name at least one cue to draw.")
    clean = usable_rows(tokens, cues, as_list(label), measured=cues)[0]
    labels = None if label is None else clean[label]
    names = [] if labels is None else list(labels.sort_values().unique())
    shade = colour("label", map(str, names + (curves.names if curves else [])))
    panels = []
    for cue in cues:
        bars = _bars(clean[cue], labels)
        layers = [bars if labels is None else bars.encode(color=shade)]
        if curves is not None:
            known = curves.select([cue])
            table = pd.DataFrame({"mu": known.means[cue], "sd": known.sds[cue], "p": known.priors})
            lines = alt.Chart(inline(table.assign(label=list(map(str, known.names)))))
            lines = lines.transform_calculate(z="sequence(-3.5, 3.55, 0.1)").transform_flatten(
                ["z"]
            )
            lines = lines.transform_calculate(
                x="datum.mu + datum.sd * datum.z",
                density="datum.p * densityNormal(datum.z) / datum.sd",
            )
            layers.append(lines.mark_line().encode(y="density:Q", color=shade))
        title = f"{cue} ({unit})" if unit else cue
        x = alt.X("x:Q", title=title, scale=alt.Scale(zero=False, nice=False))
        panels.append(alt.layer(*layers).encode(x=x).properties(width=260, height=190))
    return alt.concat(*panels, columns=2).properties(
        title="The distribution of each cue", description=f"Histograms of {', '.join(cues)}."
    )


def d_prime_explorer() -> Any:
    """Two Gaussians, their sum and the errors of a midpoint boundary, with d′ on a slider.

    Examples
    --------
    >>> chart = cl.charts.d_prime_explorer()
    """
    grid = alt.Chart(alt.sequence(-6.5, 6.51, 0.05, as_="x")).transform_calculate(
        voiced="densityNormal(datum.x, -d_prime / 2) / 2",
        voiceless="densityNormal(datum.x, d_prime / 2) / 2",
        total="datum.voiced + datum.voiceless",
        wrong="min(datum.voiced, datum.voiceless)",
    )
    span = alt.Scale(domain=[-6.5, 6.5], nice=False)
    grid = grid.encode(x=alt.X("x:Q", title="Cue value (SDs from the midpoint)", scale=span))
    y = alt.Y("density:Q", title="Density", scale=alt.Scale(domain=[0, 0.45]))
    names = ["voiced", "voiceless"]
    lines = grid.transform_fold(list(names), as_=["category", "density"]).mark_line()
    one_row = alt.Chart(alt.sequence(0, 1))
    return alt.layer(
        grid.mark_area(color=GREY, opacity=0.5).encode(y="wrong:Q"),
        lines.encode(y=y, color=colour("category", names)),
        grid.mark_line(color=INK, strokeDash=[5, 4]).encode(y="total:Q"),
        one_row.mark_rule(color=GREY).encode(x=alt.datum(0), y=alt.value(24), y2=alt.value(260)),
        _readout(one_row, "'Errors: ' + format(cumulativeNormal(-d_prime / 2), '.1%')"),
        title="Two categories, moving apart",
        description="Two equal bell curves with their overlap shaded and their sum dashed. As a "
        "slider raises d′ the overlap shrinks, and the sum goes from one hump to two.",
        width=500,
        height=260,
    ).add_params(slider("d_prime", 0, 7, 0.1, 0.4, "d′"))


def mixture_explorer(vot: pd.Series) -> Any:
    """A two-component mixture to fit by hand to a few hundred VOTs in ms, with its score.

    Examples
    --------
    >>> chart = cl.charts.mixture_explorer(cl.datasets.table1().sample(500, seed=1)["VOT"])
    """
    terms = {
        "G₁": "phi1 * densityNormal(datum.x, mu1, sigma1)",
        "G₂": "(1 - phi1) * densityNormal(datum.x, mu2, sigma2)",
        "M": "datum['G₁'] + datum['G₂']",
    }
    x = alt.X("x:Q", title="VOT (ms)", scale=alt.Scale(domain=[-30, 90], nice=False))
    y = alt.Y("density:Q", title="Density", scale=alt.Scale(domain=[0, 0.06]))
    shade = alt.Color("curve:N", title=None).scale(domain=list(terms), range=[GREEN, ORANGE, INK])
    dash = alt.condition("datum.curve == 'M'", alt.value([5, 4]), alt.value([1, 0]))
    grid = alt.Chart(alt.sequence(-30, 90.1, 0.5, as_="x")).transform_calculate(**terms)
    lines = grid.transform_fold(list(terms), as_=["curve", "density"]).mark_line(clip=True)
    score = alt.Chart(inline(pd.DataFrame({"x": vot}).round(2))).transform_calculate(**terms)
    score = score.transform_calculate(ell="log(datum.M)").transform_aggregate(ell="mean(ell)")
    return alt.layer(
        _bars(vot).encode(x=x),
        lines.encode(x=x, y=y, color=shade, strokeDash=dash),
        _readout(score, "'Mean log-likelihood: ' + format(datum.ell, '.2f')"),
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
    >>> chart = cl.charts.rule_curves(np.arange(2), {"Responsibility": np.eye(2)})
    """
    shade = alt.Color("component:N", title="Component").scale(range=[GREEN, ORANGE])
    x = alt.X("x:Q", title="VOT of the token (ms)").scale(nice=False).axis(tickCount=8)
    charts = []
    for title, values in panels.items():
        table = pd.DataFrame(values, columns=["1", "2"]).round(5).assign(x=vot)
        lines = alt.Chart(inline(table.melt("x", var_name="component"))).mark_line()
        lines = lines.encode(x=x, y=alt.Y("value:Q", title=title), color=shade)
        zero = alt.Chart(alt.sequence(0, 1)).mark_rule(color=GREY).encode(y=alt.datum(0))
        charts.append(alt.layer(zero, lines, width=500, height=130))
    return alt.vconcat(*charts).properties(
        title="What a token does to each component",
        description=f"A curve for each of two components against VOT, in: {'; '.join(panels)}.",
    )


def _trading_lines(chart: alt.Chart, lengths: Sequence[float]) -> alt.Chart:
    """P(/p/) against VOT, with a line for each vowel length."""
    shade = alt.Color("VL:N", title="VL (ms)").scale(domain=lengths, range=[ORANGE, PURPLE, GREEN])
    return chart.mark_line().encode(
        x=alt.X("VOT:Q", title="VOT (ms)").scale(nice=False).axis(tickCount=4),
        y=alt.Y("p:Q", title="P(/p/)").scale(domain=[0, 1]).axis(values=[0, 0.5, 1]),
        color=shade,
    )


def trading_panels(curves: pd.DataFrame, columns: int = 2) -> alt.FacetChart:
    """Response curves from a table of `panel`, `VOT`, `VL` and `p`, the probability of /p/.

    Examples
    --------
    >>> curves = pd.DataFrame({"panel": "A listener", "VOT": [0, 40], "VL": 125, "p": [0, 1]})
    >>> chart = cl.charts.trading_panels(curves)
    """
    table = usable_rows(curves, ["VOT", "VL", "p"], ["panel"])[0].round(4)
    lines = _trading_lines(alt.Chart(inline(table)), sorted(table["VL"].unique()))
    panel = alt.Facet("panel:N", title=None, sort=list(table["panel"].unique()))
    size = {"width": 480 // columns, "height": 360 // columns}
    return (lines.properties(**size).facet(panel, columns=columns, spacing=14)).properties(
        title="Trading relations",
        description="The probability of answering /p/ against VOT, for each vowel length.",
    )


def trading_explorer(categories: Categories) -> Any:
    """The ideal observer's curves, with its beliefs about vowel length, d₁ and d₂, on sliders.

    Examples
    --------
    >>> chart = cl.charts.trading_explorer(cl.datasets.table1())
    """
    (mu_b, mu_p), (sd_b, sd_p) = categories.means["VOT"], categories.sds["VOT"]
    vot = (
        f"log(densityNormal(datum.VOT, {mu_p}, {sd_p}) / densityNormal(datum.VOT, {mu_b}, {sd_b}))"
    )
    vl = f"-d1 / (d2 * d2) * (datum.VL - {categories.means['VL'].iloc[1]} - d1 / 2)"
    grid = alt.Chart(alt.sequence(0, 40.01, 0.02, as_="VOT"))
    grid = grid.transform_calculate(VL="[125, 225]").transform_flatten(["VL"])
    grid = grid.transform_calculate(p=f"1 / (1 + exp(-({vot} + {vl})))")
    # Each boundary is the first VOT heard as /p/; one at 0 ms, or none, is off the chart.
    edges = grid.transform_filter("datum.p > 0.5").transform_pivot("VL", "VOT", op="min")
    shift = "format(datum['225'] - datum['125'], '.1f') + ' ms'"
    text = f"'Shift: ' + (datum['125'] > 0 && datum['225'] > 0 ? {shift} : 'off the chart')"
    return alt.layer(
        _trading_lines(grid, [125, 225]),
        _readout(edges, text),
        title="The ideal trading relation in any world",
        description="The ideal observer's curves for a short and a long vowel. They part as one "
        "slider separates the vowel-length means, and close as another raises their SD.",
        width=500,
        height=260,
    ).add_params(
        slider("d1", 0, 80, 1, 18, "d₁, separation (ms)"),
        slider("d2", 10, 80, 1, 44, "d₂, spread (ms)"),
    )
