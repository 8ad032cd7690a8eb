"""Figures for the chapters that set the learner beside the ideal observer, and fit a listener."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from ..._checks import levels_of, require_columns, usable_rows
from ...categories import Categories
from .._layout import in_panels, readout, x_numbers
from .._rows import chart_rows, in_table_order, inline
from ..style import GREEN, ORANGE, PURPLE, RED, slider


def _trading_lines(chart: alt.Chart, lengths: Sequence[float]) -> alt.Chart:
    """P(/p/) against VOT, with a line for each vowel length."""
    shade = alt.Color("VL:N", title="VL (ms)").scale(domain=lengths, range=[ORANGE, PURPLE, GREEN])
    return chart.mark_line().encode(
        x=x_numbers("VOT", "VOT (ms)", alt.Scale(nice=False)),
        y=alt.Y("p:Q", title="P(/p/)").scale(domain=[0, 1]).axis(values=[0, 0.5, 1]),
        color=shade,
    )


def trading_panels(curves: pd.DataFrame, columns: int = 2) -> alt.FacetChart:
    """Response curves from a table of `panel`, `VOT`, `VL` and `p`, the probability of /p/.

    Examples
    --------
    >>> curves = pd.DataFrame({"panel": "A listener", "VOT": [0, 40], "VL": 125, "p": [0, 1]})
    >>> cl.charts.trading_panels(curves, columns=4).spec.width
    120
    """
    table = in_table_order(usable_rows(curves, ["VOT", "VL", "p"], ["panel"])[0], "panel")
    rows = chart_rows(table.round(4), {"panel": "panel"}, {"VOT": "VOT", "VL": "VL", "p": "p"})
    lines = _trading_lines(alt.Chart(), levels_of(rows["VL"]))
    chart = alt.layer(lines, width=480 // columns, height=360 // columns)
    return in_panels(chart, rows, columns).properties(
        title="Trading relations",
        description="The probability of answering /p/ against VOT, for each vowel length.",
    )


def trading_explorer(categories: Categories) -> Any:
    """The ideal observer's curves, with its beliefs about vowel length, d₁ and d₂, on sliders.

    Examples
    --------
    >>> [slider.name for slider in cl.charts.trading_explorer(cl.datasets.table1()).params]
    ['d1', 'd2']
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
        readout(edges, text),
        title="The ideal trading relation in any world",
        description="The ideal observer's curves for a short and a long vowel. They part as one "
        "slider separates the vowel-length means, and close as another raises their SD.",
        width=500,
        height=260,
    ).add_params(
        slider("d1", 0, 80, 1, 18, "d₁, gap (ms)"),
        slider("d2", 10, 80, 1, 44, "d₂, spread (ms)"),
    )


def likelihood_surface(surface: pd.DataFrame, points: pd.DataFrame, slope: float) -> Any:
    """A map of `drop`, the fall in log-likelihood from its peak, on an even grid of `d1`, `d2`.

    The ridge d1 = `slope` · d2² is drawn on it, with `points` (`d1`, `d2` and a `label`).

    Examples
    --------
    >>> surface = pd.DataFrame({"d1": [5, 5, 9, 9], "d2": [20, 30, 20, 30], "drop": [0, 1, 2, 0]})
    >>> points = pd.DataFrame({"d1": [9], "d2": [30], "label": ["estimate"]})
    >>> tiles = cl.charts.likelihood_surface(surface, points, slope=0.01).layer[0]
    >>> [tile["drop"] for tile in tiles.data["values"]]
    ['0–¼', '¼–1', '1–2', '0–¼']
    """
    require_columns(surface, ["d1", "d2", "drop"])
    require_columns(points, ["d1", "d2", "label"])
    half_width = np.diff(np.unique(surface["d1"]))[0] / 2  # of a tile
    half_height = np.diff(np.unique(surface["d2"]))[0] / 2
    across = [surface["d1"].min() - half_width, surface["d1"].max() + half_width]
    up = [surface["d2"].min() - half_height, surface["d2"].max() + half_height]
    x = alt.X("d1:Q", title="d₁, gap (ms)").scale(domain=across, nice=False, zero=False)
    y = alt.Y("d2:Q", title="d₂, spread (ms)").scale(domain=up, nice=False, zero=False)
    bands = ["0–¼", "¼–1", "1–2", "2–5", "5–20", "20+"]
    fall = pd.cut(surface["drop"], [-np.inf, 0.25, 1, 2, 5, 20, np.inf], labels=bands)
    blues = ["#3585c0", "#74b2d8", "#b0d2e8", "#d6e6f4", "#eef4fa", "#ffffff"]
    shade = alt.Color("drop:O", title="Fall in log-likelihood").scale(domain=bands, range=blues)
    tiles = (
        alt.Chart(inline(surface[["d1", "d2"]].assign(drop=fall)))
        # The tiles overlap a little, so that no seams show.
        .transform_calculate(
            right=f"datum.d1 + {1.1 * half_width}", top=f"datum.d2 + {1.1 * half_height}"
        )
        .transform_calculate(d1=f"datum.d1 - {half_width}", d2=f"datum.d2 - {half_height}")
        .mark_rect(clip=True)
        .encode(x, y, shade.legend(symbolStrokeColor="grey"), x2="right:Q", y2="top:Q")
    )
    ridge = pd.DataFrame({"d2": np.linspace(up[0], up[1], 80)}).eval("d1 = @slope * d2**2")
    line = alt.Chart(inline(ridge)).mark_line(clip=True, strokeDash=[5, 3]).encode(x, y)
    marks = alt.Chart(inline(points[["d1", "d2", "label"]])).encode(x, y)
    labels = marks.mark_text(align="left", dx=12, dy=3, fontSize=12).encode(text="label:N")
    dots = marks.mark_circle(size=90, color=RED, stroke="white", opacity=1)
    return alt.layer(tiles, line, dots, labels).properties(
        width=460,
        height=320,
        title="The likelihood has a long ridge",
        description="A map of the log-likelihood over d1 and d2. Its highest part is a long "
        "curved band that follows a dashed parabola, on which the slope is constant.",
    )
