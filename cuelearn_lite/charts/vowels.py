"""Vowel plots: each category's centre and ellipse, over its tokens."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from .._checks import (
    MAX_ROWS,
    as_list,
    confidence_level,
    levels_of,
    refuse_reserved,
    usable_rows,
    whole_number,
)
from ..outliers import screen
from ._layout import MAX_PANELS, in_panels, once, panel_columns, readout, x_numbers, y_numbers
from ._rows import chart_rows, column_names, label_text, stacked
from ._text import title_text, with_unit
from .style import COLOURS, INK, PALETTE, colour, slider

MAX_ELLIPSES = 5000


def _two(features: Sequence[str]) -> list[str]:
    names = as_list(features)
    if len(names) != 2 or names[0] == names[1]:
        raise ValueError(f"A vowel plot needs two different features, not {names}.")
    return names


def summarise_clouds(
    tokens: pd.DataFrame,
    features: Sequence[str],
    groups: str | Sequence[str],
    *,
    outliers: str = "drop",
) -> pd.DataFrame:
    """Each group's means, SDs (``sd_<feature>``) and ``correlation``, for `ellipse_plot`.

    A group with fewer than three tokens has no shape to speak of, and gets SDs of 0. Gross errors
    are left out, with a warning, unless `outliers` is "keep".

    Examples
    --------
    >>> vowels = cl.datasets.peterson_barney()
    >>> cl.charts.summarise_clouds(vowels, ["F1", "F2"], "vowel").head(2).round()
      vowel     F1      F2  sd_F1  sd_F2  correlation
    0     i  301.0  2648.0   60.0  375.0          1.0
    1     ɪ  438.0  2318.0   75.0  338.0          1.0
    """
    features, groups = _two(features), column_names(groups)
    return _cloud_table(_screened_tokens(tokens, features, groups, outliers), features, groups)


def _screened_tokens(
    tokens: pd.DataFrame, features: list[str], groups: list[str], outliers: str
) -> pd.DataFrame:
    """The tokens that are complete and are not gross errors. Warnings count the others."""
    rows = usable_rows(tokens, features, groups, measured=features)[0]
    return rows[~screen(rows, features, groups, outliers)]


def _cloud_table(tokens: pd.DataFrame, features: list[str], groups: list[str]) -> pd.DataFrame:
    """The table of `summarise_clouds`, from tokens that have been checked."""
    a, b = features
    refuse_reserved(groups, [a, b, f"sd_{a}", f"sd_{b}", "correlation"])
    refuse_reserved(features, [f"sd_{a}", f"sd_{b}", "correlation"])
    clouds = tokens.groupby(groups, observed=True)[features]
    n = clouds.size()
    sds = clouds.std().where(n >= 3, 0.0, axis=0)
    centred = tokens[features] - clouds.transform("mean")
    products = (centred[a] * centred[b]).groupby([tokens[name] for name in groups], observed=True)
    covariance = products.sum() / (n - 1)
    correlation = (covariance / (sds[a] * sds[b])).where(sds.min(axis=1) > 0, 0.0)
    summary = clouds.mean().join(sds.add_prefix("sd_"))
    return summary.assign(correlation=correlation.clip(-1, 1)).reset_index()


def _reversed_scale(rows: pd.DataFrame, field: str, radius: float) -> alt.Scale:
    """A scale that holds every dot and ellipse, and runs backwards, as phoneticians' do."""
    reach = radius * rows[f"sd_{field}"].fillna(0)
    low, high = (rows[field] - reach).min(), (rows[field] + reach).max()
    domain = [round(low, 6), round(high, 6)]
    return alt.Scale(domain=domain, reverse=True, zero=False, nice=False, padding=14)


def _outlines(clouds: alt.Chart, radius: float) -> alt.Chart:
    """A line around each cloud, `radius` SDs from its centre."""
    angle = "(datum.step * PI / 30)"
    lean = f"datum.r * cos{angle} + sqrt(1 - datum.r * datum.r) * sin{angle}"
    return (
        clouds.transform_calculate(step="sequence(61)")
        .transform_flatten(["step"])
        .transform_calculate(
            x=f"datum.x + {radius} * datum.sd_x * cos{angle}",
            y=f"datum.y + {radius} * datum.sd_y * ({lean})",
        )
        .mark_line(strokeWidth=1.8, aria=False)
        .encode(order="step:Q", detail="cloud:N")
    )


def _names_at_centres(clouds: alt.Chart) -> list[alt.Chart]:
    """Layers that print each category above its centre, on a white halo."""
    look: Any = {"fontSize": 16, "dy": -12, "aria": False}
    names = clouds.encode(text="category:N", color=alt.value(INK))
    halo = names.mark_text(stroke="white", strokeWidth=3, strokeJoin="round", **look)
    return [halo, names.mark_text(**look)]


def _category_colour(categories: list[str], title: str, named: bool) -> alt.Color:
    """Colour by category. If they are `named` on the plot, colours may repeat, with no legend."""
    shade = colour("category", categories, title)
    if not named:
        return shade
    if len(categories) > len(PALETTE):
        spare = cycle(PALETTE[2:])
        shades = [COLOURS.get(category) or next(spare) for category in categories]
        shade = shade.scale(domain=categories, range=shades)
    return shade.legend(None)


def _absences(clouds: pd.DataFrame) -> pd.Series:
    """For the first cloud of each panel that lacks a category, a note that says which."""
    categories, notes = levels_of(clouds["category"]), {}
    for _, panel in clouds.groupby("panel", observed=True):
        present = set(panel["category"])
        if absent := [category for category in categories if category not in present]:
            notes[panel.index[0]] = f"no tokens of {', '.join(absent)}"
    return pd.Series(notes, dtype=object)


def _plot_rows(
    summary: pd.DataFrame,
    tokens: pd.DataFrame | None,
    features: list[str],
    contrast: str,
    by: list[str],
    dash: str | None,
) -> pd.DataFrame:
    """A row for each ellipse, numbered in the `cloud` field, and then one for each token."""
    a, b = features
    shape = {"y": a, "x": b, "sd_y": f"sd_{a}", "sd_x": f"sd_{b}", "r": "correlation"}
    rows = chart_rows(summary, {"panel": by, "category": contrast, "dash": dash}, shape)
    rows["cloud"] = range(whole_number("The number of ellipses", len(rows), 1, MAX_ELLIPSES))
    if by and contrast not in by and len(absences := _absences(rows)):
        rows["absent"] = absences
    if tokens is not None:
        dots = chart_rows(tokens, {"panel": by, "category": contrast}, {"y": a, "x": b})
        rows = stacked(rows, dots)
    for field in shape:  # five digits are finer than any screen, and keep a notebook small
        rows[field] = rows[field].map("{:.5g}".format).astype(float)
    return rows


def _positions(summary: pd.DataFrame, column: str) -> tuple[pd.Series, list[alt.Parameter]]:
    """Each ellipse's place on a slider through a numeric column, and the slider's parameters."""
    numbers = chart_rows(summary, {}, {"value": column})["value"]
    values = np.unique(numbers)
    if len(values) < 2 or not np.isfinite(values).all():
        raise ValueError(f"A slider needs two or more values of {column!r}, and no blanks.")
    texts = [label_text(float(f"{value:.6g}")) for value in values]
    parameters = [
        slider("position", 0, len(values) - 1, 1, 0, column),
        alt.param(name="position_label", expr=f"{texts}[position]"),
    ]
    return pd.Series(values.searchsorted(numbers)), parameters


def _layers(
    rows: pd.DataFrame, level: float, x_title: str, y_title: str, contrast: str, dash: str | None
) -> list[alt.Chart]:
    """The tokens, ellipses, centres and any text, from the bottom layer to the top."""
    # A Gaussian holds `level` of its tokens within this many SDs of its centre.
    radius = round(float(np.sqrt(-2 * np.log(1 - level))), 6)
    categories = levels_of(rows["category"])
    named = len(categories) > 2 and not dash
    base = alt.Chart().encode(
        x_numbers("x", x_title, _reversed_scale(rows, "x", radius)),
        y_numbers("y", y_title, _reversed_scale(rows, "y", radius)),
        _category_colour(categories, contrast, named),
    )
    clouds = base.transform_filter("isValid(datum.cloud)")
    if "position" in rows:
        clouds = clouds.transform_filter("datum.position == position")
    outlines = _outlines(clouds, radius)
    if dash:
        legend = alt.Legend(symbolType="stroke", symbolStrokeColor="black")
        scale = alt.Scale(domain=levels_of(rows["dash"]))
        dashes = alt.StrokeDash("dash:N", title=title_text(dash), scale=scale, legend=legend)
        outlines = outlines.encode(dashes)
    tips = {"category:N": contrast, "y:Q": y_title, "x:Q": x_title}
    tooltip = [alt.Tooltip(field, title=title_text(title)) for field, title in tips.items()]
    layers = [outlines, clouds.mark_point(filled=True, size=45, opacity=1).encode(tooltip=tooltip)]
    if named:
        layers += _names_at_centres(clouds)
    if rows["cloud"].isna().any():
        points = base.transform_filter("!isValid(datum.cloud)")
        layers.insert(0, points.mark_circle(size=14, opacity=0.3, aria=False))
    if "absent" in rows:
        notes = alt.Chart().transform_filter("isValid(datum.absent)").encode(text="absent:N")
        look: Any = {"x": 4, "y": 8, "align": "left", "fontStyle": "italic", "limit": 145}
        layers.append(notes.mark_text(**look))
    if "position" in rows:
        layers.append(readout(once(), "position_label"))
    return layers


def ellipse_plot(
    summary: pd.DataFrame,
    features: Sequence[str] = ("F1", "F2"),
    contrast: str = "vowel",
    *,
    by: str | Sequence[str] | None = None,
    dash: str | None = None,
    along: str | None = None,
    tokens: pd.DataFrame | None = None,
    level: float = 0.66,
    unit: str | None = None,
    columns: int | None = None,
    title: str | alt.TitleParams | None = None,
    description: str | None = None,
    x_title: str | None = None,
    y_title: str | None = None,
    outliers: str = "drop",
) -> alt.LayerChart | alt.FacetChart:
    """A vowel plot from a row per ellipse, laid out as `summarise_clouds` returns them.

    Use it for clouds that come from a model. `tokens`, if given, are drawn underneath. `along`
    names a numeric column, such as birth year, and adds a slider that shows the ellipses of one of
    its values at a time. The other arguments are as in `vowel_plot`.

    Examples
    --------
    >>> clouds = cl.charts.summarise_clouds(cl.datasets.peterson_barney(), ["F1", "F2"], "vowel")
    >>> cl.charts.ellipse_plot(clouds, level=0.9).title
    'Centres and 90% ellipses'
    """
    (a, b), level = _two(features), confidence_level(level)
    if tokens is not None and outliers != "keep":
        tokens = _screened_tokens(tokens, [a, b], column_names(by, [contrast]), outliers)
    rows = _plot_rows(summary, tokens, [a, b], contrast, as_list(by), dash)
    parameters: list[alt.Parameter] = []
    if along:
        rows["position"], parameters = _positions(summary, along)
    x_title, y_title = x_title or with_unit(b, unit), y_title or with_unit(a, unit)
    layers = _layers(rows, level, x_title, y_title, contrast, dash)
    fitting = panel_columns(rows)
    columns = fitting if columns is None else whole_number("columns", columns, 1, MAX_PANELS)
    width = int(np.clip(500 // columns, 150, 440)) if by else 440
    chart = in_panels(alt.layer(*layers, width=width, height=width * 4 // 5), rows, columns)
    title = title or f"Centres and {level:.0%} ellipses"
    return chart.add_params(*parameters).properties(
        title=title_text(title) if isinstance(title, str) else title,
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
    columns: int | None = None,
    title: str | None = None,
    description: str | None = None,
    x_title: str | None = None,
    y_title: str | None = None,
    outliers: str = "drop",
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
        A panel names any category of which it has no tokens.
    points : int
        The most tokens to draw. Past this a sample is drawn, and the subtitle says so; centres
        and ellipses always use every token.
    level : float
        The share of a Gaussian cloud that its ellipse holds.
    unit : str, optional
        Added to the axis titles, in place of any in the name: ``f1_hz`` with "z" is "F1 (z)".
    columns : int, optional
        Panels in a row. By default, enough to give the figure the shape of a page.
    title, description : str, optional
        The title and the alt text.
    x_title, y_title : str, optional
        Axis titles, in place of the columns' names and `unit`.
    outliers : {"drop", "keep"}
        Whether to leave out the gross errors that `find_outliers` finds, with a warning.

    Examples
    --------
    >>> chart = cl.charts.vowel_plot(cl.datasets.peterson_barney(), by="group", unit="Hz")
    >>> chart.spec.layer[0].encoding.x["title"]
    'F2 (Hz)'
    """
    features = _two(features)
    groups = column_names(by, dash, [contrast])
    points = whole_number("points", points, 0, MAX_ROWS)
    rows = _screened_tokens(tokens, features, groups, outliers)
    dots = rows.sample(points, random_state=0) if points < len(rows) else rows
    chart: Any = ellipse_plot(
        _cloud_table(rows, features, groups),
        features,
        contrast,
        by=by,
        dash=dash,
        tokens=dots if points else None,
        level=level,
        unit=unit,
        columns=columns,
        title=title,
        description=description,
        x_title=x_title,
        y_title=y_title,
        outliers="keep",  # those to drop have gone already
    )
    if 0 < points < len(rows):
        subtitle = f"Dots show {points:,} of the {len(rows):,} tokens"
        return chart.properties(title=alt.Title(chart.title, subtitle=subtitle))
    return chart
