"""Charts of listeners: their responses, fitted curves, estimates and likelihoods."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from .._checks import as_list, choice, require_columns
from ..observer.psychometric import PsychometricFit
from .style import ORANGE, PURPLE, RED, colour, inline

MAX_PANELS = 100


def _names(table: pd.DataFrame, columns: list[str]) -> pd.Series:
    """One label for each row, made from these columns."""
    labels = [", ".join(map(str, row)) for row in table[columns].to_numpy(object)]
    return pd.Series(labels, table.index)


def _levels(values: pd.Series, most: int) -> pd.Series:
    """The values themselves or, if there are too many, the means of equally full bins."""
    if values.nunique() <= most:
        return values
    return values.groupby(np.ceil(values.rank(pct=True) * most)).transform("mean")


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

    Both tables hold the cue `x`, a numeric cue `series` to colour by, and `by` for panels.

    Examples
    --------
    >>> cells = pd.DataFrame({"VOT": [0, 20, 40], "k": [1, 9, 20], "n": 20})
    >>> curves = pd.DataFrame({"VOT": [0, 20, 40], "p": [0.03, 0.5, 0.97]})
    >>> chart = cl.charts.response_curves(cells, curves, "VOT")
    """
    from scipy.special import betaincinv

    by = as_list(by)
    require_columns(cells, [x, *as_list(series), *by, "k", "n"])
    require_columns(curves, [x, *as_list(series), *by, "p"])

    def place(table: pd.DataFrame) -> pd.DataFrame:
        level = table[series].astype(float) if series else 0
        return pd.DataFrame({"x": table[x], "series": level, "panel": _names(table, by)})

    k, n = cells.k.to_numpy(float), cells.n.to_numpy(float)
    lower = np.where(k > 0, betaincinv(k, n - k + 1, 0.025), 0)  # Clopper and Pearson's interval
    upper = np.where(k < n, betaincinv(k + 1, n - k, 0.975), 1)
    seen = place(cells).assign(kind="seen", p=k / n, lower=lower, upper=upper)
    # Bars at the same stimulus are nudged a few pixels apart, so that each can be seen.
    rank = seen.series.rank(method="dense")
    seen["nudge"] = (2.5 if by else 4) * (rank - (1 + rank.max()) / 2)
    nudge = alt.ExprRef("datum.nudge")
    table = pd.concat([seen, place(curves).assign(kind="fitted", p=curves.p).dropna()])
    base = alt.Chart().encode(
        alt.X("x:Q", title=x_title or x).scale(zero=False, nice=False, padding=14),
        alt.Y("p:Q", title=y_title).scale(domain=[0, 1]),
    )
    if series:
        few = table.series.nunique() <= 2
        shades = alt.Scale(range=[ORANGE, PURPLE]) if few else alt.Scale(scheme="viridis")
        base = base.encode(
            alt.Color("series:O", title=series_title or series, scale=shades).legend(format=".4~g")
        )
    dots = base.transform_filter("datum.kind == 'seen'")
    chart = alt.layer(
        dots.mark_rule(strokeWidth=1.3, xOffset=nudge, x2Offset=nudge).encode(
            alt.Y("lower:Q", title=y_title), y2="upper:Q"
        ),
        base.transform_filter("datum.kind == 'fitted'").mark_line(),
        dots.mark_circle(size=40, opacity=1, xOffset=nudge),
        data=inline(table.round({"p": 5, "lower": 5, "upper": 5})),
    ).properties(width=250 if by else 480, height=150 if by else 280)
    panel = alt.Facet("panel:N", title=", ".join(by), sort=seen.panel.unique().tolist())
    return (chart.facet(panel, columns=2) if by else chart).properties(
        title="Responses and fitted curves",
        description="Fitted curves pass over dots that mark the observed share of responses "
        "to each stimulus. A vertical bar through each dot is its exact 95% interval.",
    )


def psychometric(
    fit: PsychometricFit, listeners: Sequence[Any] | None = None, **titles: str
) -> Any:
    """Fitted curves along the first cue, over the responses, with a panel per listener.

    Colour shows the second cue, and further cues are averaged over. A cue with many values is
    binned. `listeners` picks values of the last `by` column; `titles` go to `response_curves`.

    Examples
    --------
    >>> cells = pd.DataFrame({"VOT": [0, 20, 40], "k": [1, 9, 20], "n": 20})
    >>> chart = cl.charts.psychometric(cl.fit_psychometric(cells, "VOT", "k", trials="n"))
    """
    cells, (x, *others) = fit.cells, fit.cues
    if listeners is not None:
        if not fit.by:
            raise ValueError("This fit is pooled, so there are no listeners to pick from.")
        listeners = pd.Series(listeners).tolist()
        for listener in listeners or [None]:
            choice("Each listener", listener, cells[fit.by[-1]].unique().tolist())
        cells = cells[cells[fit.by[-1]].isin(listeners)]
    panels = _names(cells, fit.by)
    if panels.nunique() > MAX_PANELS:
        raise ValueError(f"There are {panels.nunique()} listeners: pick up to {MAX_PANELS}.")
    binned = cells.assign(
        **{cue: _levels(cells[cue], most) for cue, most in zip(fit.cues, (25, 5), strict=False)}
    )
    keys = fit.by + others[:1]
    dots = binned.groupby([*keys, x], observed=True)[["k", "n"]].sum().reset_index()
    steps = pd.DataFrame({x: np.linspace(cells[x].min(), cells[x].max(), 61)})
    curves = []
    for _, rows in cells.groupby([panels, *(binned[cue] for cue in others[:1])]):
        # Up to 50 trials, evenly spaced through the group, stand for its mix of the other cues.
        marks = (np.arange(50) + 0.5) / 50 * rows.n.sum()
        rows = rows.sort_values(others or x)
        mix = rows.iloc[rows.n.cumsum().searchsorted(marks)]
        p = fit.predict(steps.merge(mix[fit.by + others].assign(n=1), how="cross")).p
        curve = steps.assign(p=p.to_numpy().reshape(len(steps), -1).mean(1))
        curves.append(curve.assign(**binned.loc[rows.index[0], keys]))
    series = others[0] if others else None
    return response_curves(dots, pd.concat(curves, ignore_index=True), x, series, fit.by, **titles)


def listener_intervals(
    fit: PsychometricFit,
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
    >>> chart = cl.charts.listener_intervals(fit, "boundary")
    """
    terms, found = as_list(terms), fit.estimates
    table = found[["term", "estimate", "lower", "upper"]].assign(who=_names(found, fit.by))
    table["group"] = _names(found, fit.by[:-1])
    order = table[table.term == terms[0]].sort_values("estimate", kind="stable").who.tolist()
    panels, across = [], min(len(terms), 3)
    for term in terms:
        choice("Each term", term, table.term.unique().tolist())
        rows = table[table.term == term].dropna().set_index(["term", "who", "group"])
        finite = rows.to_numpy()[np.isfinite(rows.to_numpy())]
        if not finite.size:
            raise ValueError(f"No listener has an estimate of {term!r}: see `estimates.note`.")
        room = 0.1 * np.ptp(finite) * np.isinf(rows).any()
        low, high = limits or (finite.min() - room.lower, finite.max() + room.upper)
        rows = rows.clip(low, high).assign(estimate=rows.estimate).reset_index()
        base = alt.Chart(inline(rows)).encode(
            alt.X("estimate:Q", title=x_title or term).scale(domain=[low, high], nice=False),
            alt.Y("who:N", title=None)
            .scale(domain=order)
            .axis(labels=len(order) <= 30, ticks=False),
        )
        if len(fit.by) > 1:
            base = base.encode(colour("group", table.group, ", ".join(fit.by[:-1])))
        bars = base.mark_rule(opacity=0.55).encode(
            alt.X("lower:Q", title=x_title or term), x2="upper:Q"
        )
        dots = base.mark_circle(size=30, opacity=1, clip=True).encode(tooltip="who:N")
        width, height = 480 // across, min(360, 30 + 13 * len(order))
        panels.append((bars + dots).properties(width=width, height=height))
    missing = int(table[table.term == terms[0]].estimate.isna().sum())
    subtitle = f"Not fitted: {missing} of {len(order)}" if missing else alt.Undefined
    chart = alt.concat(*panels, columns=across) if len(panels) > 1 else panels[0]
    return chart.properties(
        title=alt.Title("Estimates and intervals, a row per listener", subtitle=subtitle),
        description="Each listener's estimate is a dot on a horizontal line, its interval.",
    )


def likelihood_surface(surface: pd.DataFrame, points: pd.DataFrame, slope: float) -> Any:
    """A map of `drop`, the fall in log-likelihood from its peak, on an even grid of `d1`, `d2`.

    The ridge d1 = `slope` · d2² is drawn on it, with `points` (`d1`, `d2` and a `label`).

    Examples
    --------
    >>> surface = pd.DataFrame({"d1": [5, 5, 9, 9], "d2": [20, 30, 20, 30], "drop": [0, 1, 2, 0]})
    >>> points = pd.DataFrame({"d1": [9], "d2": [30], "label": ["estimate"]})
    >>> chart = cl.charts.likelihood_surface(surface, points, slope=0.01)
    """
    require_columns(surface, ["d1", "d2", "drop"])
    wide, tall = (np.diff(np.unique(surface[name]))[0] / 2 for name in ("d1", "d2"))
    across = [surface.d1.min() - wide, surface.d1.max() + wide]
    up = [surface.d2.min() - tall, surface.d2.max() + tall]
    x = alt.X("d1:Q", title="d₁, separation (ms)").scale(domain=across, nice=False, zero=False)
    y = alt.Y("d2:Q", title="d₂, spread (ms)").scale(domain=up, nice=False, zero=False)
    bands = ["0–¼", "¼–1", "1–2", "2–5", "5–20", "20+"]
    fall = pd.cut(surface["drop"], [-np.inf, 0.25, 1, 2, 5, 20, np.inf], labels=bands)
    blues = ["#3585c0", "#74b2d8", "#b0d2e8", "#d6e6f4", "#eef4fa", "#ffffff"]
    shade = alt.Color("drop:O", title="Fall in log-likelihood").scale(domain=bands, range=blues)
    tiles = (
        alt.Chart(inline(surface.assign(drop=fall)))
        .transform_calculate(right=f"datum.d1 + {1.1 * wide}", top=f"datum.d2 + {1.1 * tall}")
        .transform_calculate(d1=f"datum.d1 - {wide}", d2=f"datum.d2 - {tall}")
        .mark_rect(clip=True)
        .encode(x, y, shade.legend(symbolStrokeColor="grey"), x2="right:Q", y2="top:Q")
    )
    ridge = pd.DataFrame({"d2": np.linspace(up[0], up[1], 80)}).eval("d1 = @slope * d2**2")
    line = alt.Chart(inline(ridge)).mark_line(clip=True, strokeDash=[5, 3]).encode(x, y)
    marks = alt.Chart(inline(points)).encode(x, y)
    labels = marks.mark_text(align="left", dx=9, fontSize=12).encode(text="label:N")
    dots = marks.mark_circle(size=90, color=RED, stroke="white", opacity=1)
    return alt.layer(tiles, line, dots, labels).properties(
        width=460,
        height=320,
        title="The likelihood has a long ridge",
        description="A map of the log-likelihood over d1 and d2. Its highest part is a long "
        "curved band that follows a dashed parabola, on which the slope is constant.",
    )
