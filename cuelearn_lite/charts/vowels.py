"""Vowel plots: each category's centre and ellipse, over its tokens."""

import warnings
from collections.abc import Sequence
from itertools import cycle
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from .._checks import MAX_ROWS, DataWarning, as_list, require_columns, usable_rows, whole_number
from .style import COLOURS, INK, PALETTE, colour, inline

MAX_PANELS, MAX_ELLIPSES = 200, 5000


def _two(features: Sequence[str]) -> list[str]:
    names = as_list(features)
    if len(names) != 2 or names[0] == names[1]:
        raise ValueError(f"A vowel plot needs two different features, not {names}.")
    return names


def summarise_clouds(
    tokens: pd.DataFrame, features: Sequence[str], groups: str | Sequence[str]
) -> pd.DataFrame:
    """Each group's means, SDs (``sd_<feature>``) and ``correlation``, for `ellipse_plot`.

    A group with fewer than three tokens has no shape to speak of, and gets SDs of 0.

    Examples
    --------
    >>> vowels = cl.datasets.peterson_barney()
    >>> cl.charts.summarise_clouds(vowels, ["F1", "F2"], "vowel").head(2).round()
      vowel     F1      F2  sd_F1  sd_F2  correlation
    0     i  301.0  2648.0   60.0  375.0          1.0
    1     ɪ  438.0  2318.0   75.0  338.0          1.0
    """
    (a, b), groups = _two(features), list(dict.fromkeys(as_list(groups)))
    if clash := {a, b, f"sd_{a}", f"sd_{b}", "correlation"}.intersection(groups):
        raise ValueError(f"The summary has its own column {clash.pop()!r}. Please rename yours.")
    rows = usable_rows(tokens, [a, b], groups, measured=[a, b])[0]
    clouds = rows.groupby(groups, observed=True)[[a, b]]
    n, centred = clouds.size(), rows[[a, b]] - clouds.transform("mean")
    products = (centred[a] * centred[b]).groupby([rows[g] for g in groups], observed=True).sum()
    sds = clouds.std().where(n >= 3, 0.0, axis=0)
    correlation = (products / (n - 1) / (sds[a] * sds[b])).where(sds.min(axis=1) > 0, 0.0)
    summary = clouds.mean().join(sds.add_prefix("sd_"))
    return summary.assign(correlation=correlation.clip(-1, 1)).reset_index()


def _rows(table: pd.DataFrame, numbers: dict[str, str], labels: dict[str, list[str]]) -> Any:
    """The chart's data under fixed names, so that Vega never has to parse the user's own."""
    rows = pd.DataFrame({new: table[old].map("{:.5g}".format) for new, old in numbers.items()})
    rows = rows.astype(float)
    for new, old in labels.items():
        if old:
            rows[new] = [", ".join(row) for row in table[old].astype(str).to_numpy()]
    return rows


def _in_order(column: pd.Series) -> list[str]:
    return column.drop_duplicates().astype("category").sort_values().astype(str).tolist()


def ellipse_plot(
    summary: pd.DataFrame,
    features: Sequence[str] = ("F1", "F2"),
    contrast: str = "vowel",
    *,
    by: str | Sequence[str] | None = None,
    dash: str | None = None,
    tokens: pd.DataFrame | None = None,
    level: float = 0.66,
    unit: str | None = None,
    columns: int = 2,
    title: str | alt.TitleParams | None = None,
    description: str | None = None,
) -> alt.LayerChart | alt.FacetChart:
    """A vowel plot from a row per ellipse, laid out as `summarise_clouds` returns them.

    Use it for clouds that come from a model. `tokens`, if given, are drawn underneath. The other
    arguments are those of `vowel_plot`.

    Examples
    --------
    >>> clouds = cl.charts.summarise_clouds(cl.datasets.peterson_barney(), ["F1", "F2"], "vowel")
    >>> chart = cl.charts.ellipse_plot(clouds, unit="Hz")
    """
    if not 0 < level < 1:
        raise ValueError(f"level must lie between 0 and 1, as 0.66 does, not {level!r}.")
    (a, b), by = _two(features), as_list(by)
    labels = {"panel": by, "category": [contrast], "dash": as_list(dash)}
    shape = {"y": a, "x": b, "sy": f"sd_{a}", "sx": f"sd_{b}", "r": "correlation"}
    require_columns(summary, [*shape.values(), *by, contrast, *as_list(dash)])
    rows = _rows(summary, shape, labels).assign(cloud=np.arange(len(summary)))
    panels = summary.groupby(by, observed=True).ngroup().to_numpy() if by else np.zeros(1, int)
    whole_number("The number of ellipses", len(rows), 1, MAX_ELLIPSES)
    whole_number("The number of panels", panels.max() + 1, 1, MAX_PANELS)
    if by:
        rows["place"] = panels
    values = inline(rows)["values"]
    if tokens is not None:
        values += inline(_rows(tokens, {"y": a, "x": b}, labels | {"dash": []}))["values"]

    # A Gaussian holds `level` of its tokens within this many SDs of its centre.
    radius = round(float(np.sqrt(-2 * np.log(1 - level))), 6)

    def axis(channel: Any, short: str, name: str) -> Any:
        reach = radius * rows[f"s{short}"]
        ends = [rows[short] - reach, rows[short] + reach, None if tokens is None else tokens[name]]
        domain = pd.concat(ends).agg(["min", "max"]).round(6).tolist()
        scale = alt.Scale(domain=domain, reverse=True, zero=False, nice=False, padding=14)
        return channel(f"{short}:Q", scale=scale, title=f"{name} ({unit})" if unit else name)

    categories = _in_order(summary[contrast])
    hue = colour("category", categories, title=contrast)
    named = len(categories) > 2 and not dash  # then labels at the centres replace the legend
    hue = hue.legend(None) if named else hue.legend(symbolOpacity=1)
    if named and len(categories) > len(PALETTE):  # and colours may repeat
        spare = cycle(PALETTE[2:])
        hue = hue.scale(
            domain=categories, range=[COLOURS.get(c) or next(spare) for c in categories]
        )
    base = alt.Chart().encode(axis(alt.X, "x", b), axis(alt.Y, "y", a), hue)
    clouds = base.transform_filter("isValid(datum.cloud)")
    angle = "(datum.step * PI / 30)"
    lean = f"datum.r * cos{angle} + sqrt(1 - datum.r * datum.r) * sin{angle}"
    outline = (
        clouds.transform_calculate(step="sequence(61)")
        .transform_flatten(["step"])
        .transform_calculate(
            x=f"datum.x + {radius} * datum.sx * cos{angle}",
            y=f"datum.y + {radius} * datum.sy * ({lean})",
        )
        .mark_line(strokeWidth=1.8, aria=False)
        .encode(order="step:Q", detail="cloud:N")
    )
    tip = [alt.Tooltip(f, title=t) for f, t in [("category:N", contrast), ("y:Q", a), ("x:Q", b)]]
    centres = clouds.mark_point(filled=True, size=45, opacity=1).encode(tooltip=tip)
    if dash:
        styles = alt.Scale(domain=_in_order(summary[dash]))
        legend = alt.Legend(title=dash, symbolType="stroke", symbolStrokeColor="black")
        outline = outline.encode(alt.StrokeDash("dash:N", scale=styles, legend=legend))
    layers = [outline, centres]
    if named:
        text: Any = {"fontSize": 16, "dy": -12, "aria": False}
        names = clouds.encode(text="category:N", color=alt.value(INK))
        halo = names.mark_text(stroke="white", strokeWidth=3, strokeJoin="round", **text)
        layers += [halo, names.mark_text(**text)]
    if tokens is not None:
        dots = base.transform_filter("!isValid(datum.cloud)")
        layers.insert(0, dots.mark_circle(size=14, opacity=0.3, aria=False))

    columns = whole_number("columns", columns, 1, MAX_PANELS)
    width = min(500 // columns, 440) if by else 440
    chart = alt.layer(*layers, data={"values": values})
    chart = chart.properties(width=max(width, 150), height=max(width * 4 // 5, 130))
    if by:
        order = alt.EncodingSortField("place", op="min")
        chart = chart.facet(alt.Facet("panel:N", sort=order, title=None), columns=columns)
    return chart.properties(
        title=title or f"Centres and {level:.0%} ellipses",
        description=description or f"Each {contrast}'s centre and ellipse, by {a} and {b}.",
    )


def vowel_plot(
    tokens: pd.DataFrame,
    features: Sequence[str] = ("F1", "F2"),
    contrast: str = "vowel",
    *,
    by: str | Sequence[str] | None = None,
    dash: str | None = None,
    points: int = 2000,
    level: float = 0.66,
    unit: str | None = None,
    columns: int = 2,
    title: str | None = None,
    description: str | None = None,
) -> alt.LayerChart | alt.FacetChart:
    """Each category's centre and ellipse over its tokens, with both axes reversed.

    Parameters
    ----------
    tokens : DataFrame
        A row per token. A category with fewer than three gets a centre but no ellipse.
    features : two str
        The columns for the vertical axis and the horizontal one.
    contrast : str
        The column of category labels.
    by, dash : str, optional
        The columns that split the tokens into panels (at most 200), and into line styles.
    points : int
        The most tokens to draw. Past this a sample is drawn, and the subtitle says so; centres
        and ellipses always use every token.
    level : float
        The share of a Gaussian cloud that its ellipse holds.
    unit : str, optional
        Added to the axis titles.
    columns : int
        Panels in a row.
    title, description : str, optional
        The title and the alt text.

    Examples
    --------
    >>> chart = cl.charts.vowel_plot(cl.datasets.peterson_barney(), by="group", unit="Hz")
    """
    groups = [*as_list(by), *as_list(dash), contrast]
    rows = usable_rows(tokens, _two(features), groups, _two(features))[0]
    with warnings.catch_warnings(action="ignore", category=DataWarning):  # said once already
        summary = summarise_clouds(rows, features, groups)
    points = whole_number("points", points, 0, MAX_ROWS)
    heading = alt.Title(title or f"Centres and {level:.0%} ellipses")
    if 0 < points < len(rows):
        heading["subtitle"] = f"Dots show {points:,} of the {len(rows):,} tokens"
        rows = rows.sample(points, random_state=0)
    options: Any = {"by": by, "dash": dash, "level": level, "unit": unit, "columns": columns}
    options |= {"tokens": rows if points else None, "title": heading, "description": description}
    return ellipse_plot(summary, features, contrast, **options)
