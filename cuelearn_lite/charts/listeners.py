"""Charts of listeners: their responses, fitted curves and estimates."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from .._checks import as_list, choice, levels_of, require_columns
from ..observer.listeners import ListenersFit
from ..observer.psychometric import PsychometricFit
from ._layout import by_group, in_panels, panel_columns, x_numbers, y_numbers
from ._measures import ENDS, span_of
from ._rows import chart_rows, column_names, in_table_order, inline, row_labels
from ._text import title_text
from .style import ORANGE, PURPLE, legend_of

MAX_LISTENERS = 100
MAX_SERIES, SERIES_BINS = 12, 5  # more colours than this cannot be told apart
MAX_STEPS, STEP_BINS = 200, 25


def _binomial_interval(k: np.ndarray, n: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Clopper and Pearson's exact 95% interval for `k` of `n`."""
    from scipy.special import betaincinv

    lower = np.where(k > 0, betaincinv(k, n - k + 1, 0.025), 0)
    upper = np.where(k < n, betaincinv(k + 1, n - k, 0.975), 1)
    return lower, upper


def _series_colour(series: pd.Series, title: str) -> alt.Color:
    """Colours that run in the order of a cue's values, or of its bins."""
    levels = levels_of(series)
    scale = alt.Scale(range=[ORANGE, PURPLE]) if len(levels) <= 2 else alt.Scale(scheme="viridis")
    if series.dtype.kind == "f":
        legend = legend_of([f"{level:.4g}" for level in levels])
        legend.format = ".4~g"
    else:
        legend, scale.domain = legend_of(levels), levels
    return alt.Color("series:O", title=title_text(title), scale=scale, legend=legend)


def response_curves(
    cells: pd.DataFrame,
    curves: pd.DataFrame,
    x: str,
    series: str | None = None,
    by: str | Sequence[str] | None = None,
    *,
    x_title: str | None = None,
    y_title: str = "Share of positive responses",
    series_title: str | None = None,
) -> Any:
    """Curves (column `p`) over observed shares (`k` of `n`) with exact 95% binomial intervals.

    Both tables hold the cue `x`, a cue `series` to colour by, and `by` for panels.

    Examples
    --------
    >>> cells = pd.DataFrame({"VOT": [0, 20, 40], "k": [1, 9, 20], "n": 20})
    >>> curves = pd.DataFrame({"VOT": [0, 20, 40], "p": [0.03, 0.5, 0.97]})
    >>> one_in_20 = cl.charts.response_curves(cells, curves, "VOT").data["values"][0]
    >>> one_in_20["p"], round(one_in_20["upper"], 3)
    (0.05, 0.249)
    """
    by = as_list(by)
    stimulus = column_names([x], series, by)
    require_columns(cells, [*stimulus, "k", "n"])
    require_columns(curves, [*stimulus, "p"])
    both = in_table_order(pd.concat([cells[stimulus], curves[stimulus]]), by)
    rows = chart_rows(both, {"panel": by}, {"x": x})
    if series:
        numeric = both[series].dtype.kind in "iufb"
        rows["series"] = both[series].to_numpy(float) if numeric else row_labels(both, series)

    k, n = cells["k"].to_numpy(float), cells["n"].to_numpy(float)
    lower, upper = _binomial_interval(k, n)
    seen = rows[: len(cells)].assign(kind="seen", p=k / n, lower=lower, upper=upper, nudge=0.0)
    if series:  # bars at the same stimulus are nudged a few pixels apart, so that each can be seen
        rank = seen.groupby("series", observed=True).ngroup()
        gap = min(4, 16 / (rank.max() + 1)) * (0.6 if by else 1)
        seen["nudge"] = gap * (rank - rank.max() / 2)
    fitted = rows[len(cells) :].assign(kind="fitted", p=curves["p"].to_numpy()).dropna()
    rows = pd.concat([seen, fitted]).round({"p": 5, "lower": 5, "upper": 5})

    base = alt.Chart().encode(
        x_numbers("x", x_title or x, alt.Scale(zero=False, nice=False, padding=14)),
        y_numbers("p", y_title, alt.Scale(domain=[0, 1])),
    )
    if series:
        base = base.encode(_series_colour(rows["series"], series_title or series))
    nudge = alt.ExprRef("datum.nudge")
    shares = base.transform_filter("datum.kind == 'seen'")
    bars = shares.mark_rule(strokeWidth=1.3, xOffset=nudge, x2Offset=nudge)
    chart = alt.layer(
        bars.encode(y_numbers("lower", y_title), y2="upper:Q"),
        base.transform_filter("datum.kind == 'fitted'").mark_line(),
        shares.mark_circle(size=40, opacity=1, xOffset=nudge),
    )
    columns = panel_columns(rows)
    chart = chart.properties(width=max(500 // columns, 170), height=150 if columns > 1 else 280)
    return in_panels(chart, rows, columns, ", ".join(by) or None).properties(
        title="Responses and fitted curves",
        description="Fitted curves pass over dots that mark the observed share of responses "
        "to each stimulus. A vertical bar through each dot is its exact 95% interval.",
    )


def _equal_bins(values: pd.Series, bins: int) -> Any:
    """The values, grouped into bins that are about equally full."""
    return values.groupby(np.ceil(values.rank(pct=True) * bins))


def _is_designed(cells: pd.DataFrame, cue: str) -> bool:
    """Whether a cue has few values, or each was played again and again."""
    plays = cells.groupby(cue)["n"].sum()
    return len(plays) <= STEP_BINS or (len(plays) <= MAX_STEPS and plays.min() >= 4)


def _ranges(values: pd.Series) -> pd.Categorical:
    """Each value's bin, labelled with the lowest and highest values in it."""
    bins = _equal_bins(values, SERIES_BINS)
    lowest = bins.transform("min").map("{:.4g}".format)
    highest = bins.transform("max").map("{:.4g}".format)
    names = lowest + " to " + highest
    return pd.Categorical(names, names.iloc[values.argsort()].unique())


def _mean_curve(fit: PsychometricFit, cells: pd.DataFrame, steps: pd.DataFrame) -> pd.DataFrame:
    """The fitted `p` at each step of the first cue, averaged over these cells' other cues."""
    others = fit.cues[1:]
    cells = cells.sort_values(others or fit.cues)
    # Fifty trials, evenly spaced through the cells, stand for their mix of the other cues.
    marks = (np.arange(50) + 0.5) / 50 * cells["n"].sum()
    mix = cells.iloc[cells["n"].cumsum().searchsorted(marks)]
    p = fit.predict(steps.merge(mix[fit.by + others].assign(n=1), how="cross"))["p"]
    return steps.assign(p=p.to_numpy().reshape(len(steps), -1).mean(axis=1))


def _each_listener(fit: PsychometricFit | ListenersFit) -> PsychometricFit:
    """The listeners' own curves, from either kind of fit."""
    if isinstance(fit, ListenersFit):
        fit._warn()
        return fit._individual
    return fit


def _cells_of(fit: PsychometricFit, listeners: Sequence[Any] | None) -> pd.DataFrame:
    """The fit's cells, for these listeners or for all."""
    if listeners is None:
        return fit.cells
    if not fit.by:
        raise ValueError("This fit is pooled, so there are no listeners to pick from.")
    column, listeners = fit.cells[fit.by[-1]], pd.Series(listeners).tolist()
    for listener in listeners or [None]:
        choice("Each listener", listener, levels_of(column))
    return fit.cells[column.isin(listeners)]


def psychometric(
    fit: PsychometricFit | ListenersFit, listeners: Sequence[Any] | None = None, **titles: str
) -> Any:
    """Fitted curves along the first cue, over the responses, with a panel per listener.

    Colour shows the second cue, and further cues are averaged over. Designed levels are drawn as
    they were played. A cue that varies from trial to trial is binned, and its title says so.
    `listeners` picks values of the last `by` column; `titles` go to `response_curves`.

    Examples
    --------
    >>> cells = pd.DataFrame({"VOT": [0, 20, 40], "k": [1, 9, 20], "n": 20})
    >>> chart = cl.charts.psychometric(cl.fit_psychometric(cells, "VOT", "k", trials="n"))
    >>> [row["p"] for row in chart.data["values"] if row["kind"] == "seen"]
    [0.05, 0.45, 1.0]
    """
    fit = _each_listener(fit)
    cells = _cells_of(fit, listeners)
    if (count := len(row_labels(cells, fit.by).categories)) > MAX_LISTENERS:
        raise ValueError(f"There are {count} listeners: pick up to {MAX_LISTENERS}.")
    x = fit.cues[0]
    series = fit.cues[1] if len(fit.cues) > 1 else None
    drawn = cells.copy()
    if not _is_designed(fit.cells, x):
        drawn[x] = _equal_bins(cells[x], STEP_BINS).transform("mean")
        titles["x_title"] = f"{titles.get('x_title') or x}, binned"
    if series and cells[series].nunique() > MAX_SERIES:
        drawn[series] = _ranges(cells[series])
        titles["series_title"] = f"{titles.get('series_title') or series}, binned"

    keys = fit.by + as_list(series)
    shares = drawn.groupby([*keys, x], observed=True)[["k", "n"]].sum().reset_index()
    steps = pd.DataFrame({x: np.linspace(cells[x].min(), cells[x].max(), 61)})
    curves = []
    for _, group in drawn.groupby(keys or np.zeros(len(drawn)), observed=True):
        curve = _mean_curve(fit, cells.loc[group.index], steps)
        curves.append(curve.merge(group[keys].head(1), how="cross"))
    return response_curves(shares, pd.concat(curves), x, series, fit.by, **titles)


def _term_panel(
    rows: pd.DataFrame,
    order: list[str],
    limits: tuple[float, float] | None,
    x_title: str,
    legend_title: str,
) -> Any:
    """One term's estimates and intervals, with the listeners in this `order`."""
    low, high = limits or span_of(rows)
    rows[["lower", "upper"]] = rows[["lower", "upper"]].clip(low, high)
    down = alt.Y("who:N", title=None, scale=alt.Scale(domain=order))
    base = by_group(rows, legend_title).encode(down.axis(labels=len(order) <= 30, ticks=False))
    scale = alt.Scale(domain=[low, high], zero=False, nice=False)
    bars = base.mark_rule(opacity=0.55).encode(x_numbers("lower", x_title), x2="upper:Q")
    dots = base.mark_circle(size=30, opacity=1, clip=True)
    dots = dots.encode(x_numbers("estimate", x_title, scale), tooltip="who:N")
    return alt.layer(bars, dots, data=inline(rows), height=min(360, 30 + 13 * len(order)))


def listener_intervals(
    fit: PsychometricFit | ListenersFit,
    terms: str | Sequence[str],
    limits: tuple[float, float] | None = None,
    x_title: str | None = None,
) -> Any:
    """Each listener's estimate and interval, with a panel per term, sorted by the first term.

    An interval that is open, or that runs past `limits`, reaches the panel's edge. With two or
    more `by` columns, colour shows the first. Listeners with no estimate are counted on top.

    Examples
    --------
    >>> cells = pd.DataFrame({"VOT": [0, 20, 40], "k": [1, 9, 20], "n": 20})
    >>> fit = cl.fit_psychometric(cells, "VOT", "k", trials="n")
    >>> round(cl.charts.listener_intervals(fit, "boundary").data["values"][0]["estimate"])
    20
    """
    fit = _each_listener(fit)
    terms, found = as_list(terms), fit.estimates
    if not terms:
        raise ValueError("Name at least one term to draw.")
    for term in terms:
        choice("Each term", term, found["term"].unique().tolist())
    table = chart_rows(found, {"term": "term", "group": fit.by[:-1]}, {end: end for end in ENDS})
    table["who"] = row_labels(found, fit.by)
    first = table[table["term"] == terms[0]].sort_values("estimate", kind="stable")
    order, columns = first["who"].tolist(), min(len(terms), 3)
    panels = []
    for term in terms:
        rows = table[table["term"] == term].dropna().copy()
        if not np.isfinite(rows[ENDS]).any(axis=None):
            raise ValueError(f"No listener has an estimate of {term!r}: see `estimates.note`.")
        panel = _term_panel(rows, order, limits, x_title or term, ", ".join(fit.by[:-1]))
        panels.append(panel.properties(width=480 // columns))
    missing = first["estimate"].isna().sum()
    subtitle = f"Not fitted: {missing} of {len(order)}" if missing else alt.Undefined
    chart = alt.concat(*panels, columns=columns) if len(panels) > 1 else panels[0]
    return chart.properties(
        title=alt.Title("Estimates and intervals, a row per listener", subtitle=subtitle),
        description="Each listener's estimate is a dot on a horizontal line, its interval.",
    )
