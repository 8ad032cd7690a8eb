"""Charts of estimates with their uncertainty, and of the draws they come from."""

from collections.abc import Callable, Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from .._checks import as_list, choice, require_columns, whole_number
from . import style
from .tables import assemble, axis_title, chart_rows, dashed, estimate_rows, grouped, levels_of

FREE = alt.Scale(zero=False, padding=10, nice=False)


def intervals(
    summary: pd.DataFrame,
    y: str,
    *,
    colour: str | None = None,
    panel: str | None = None,
    measure: str | None = None,
    truth: str | None = None,
    reference: float | None = None,
    sort: bool = True,
) -> Any:
    """Draw a dot and an interval for each level of `y`.

    Parameters
    ----------
    summary : DataFrame
        From `summarise`, or any table with `estimate` and, if it has them, `lower` and `upper`.
    y, colour, panel : str
        The columns that tell the rows apart.
    measure : str, optional
        Which to draw, if the table has a `measure` column. The default is the first.
    truth : str, optional
        A column of known values, drawn as ticks. The default is "truth", if there is one.
    reference : float, optional
        Where to draw a dashed line.
    sort : bool
        Order the levels by their mean estimate, and not as in the table.

    Examples
    --------
    >>> table = pd.DataFrame({"speaker": ["a", "b"], "estimate": [0.6, 0.9]})
    >>> cl.charts.intervals(table, "speaker", reference=0.95).title
    'Estimate by speaker'
    """
    truth = truth or ("truth" if "truth" in summary else None)
    labels = {"level": y, "group": colour, "panel": panel}
    rows, axis = estimate_rows(summary, measure, labels, **({"truth": truth} if truth else {}))
    rows["order"] = rows.groupby("level", observed=True)["estimate"].transform("mean")
    order: Any = {"field": "order", "op": "min"} if sort else levels_of(rows["level"])
    base = grouped(rows, colour, "yOffset").encode(y=alt.Y("level:N", title=None, sort=order))
    tips = [alt.Tooltip(f"{end}:Q", format=".3~r") for end in ["estimate", "lower", "upper"]]
    layers = [
        base.mark_rule(strokeWidth=2).encode(x=alt.X("lower:Q", title=axis), x2="upper:Q"),
        base.mark_circle(size=50, opacity=1).encode(
            x=alt.X("estimate:Q", title=axis, scale=FREE), tooltip=tips
        ),
    ]
    if truth:
        ticks = base.mark_tick(thickness=2, size=13, opacity=1)
        layers.append(ticks.encode(x=alt.X("truth:Q", title=axis), color=alt.value("black")))
    layers += dashed(reference, "x", axis)
    step = 12 + 9 * (rows["group"].nunique() if colour else 1)
    size = 400, max(80, step * rows["level"].nunique())
    return assemble(layers, rows, f"{axis} by {y}", f"{axis}, with intervals, by {y}.", size)


def interaction(
    summary: pd.DataFrame,
    x: str,
    *,
    colour: str | None = None,
    panel: str | None = None,
    measure: str | None = None,
    each: str | None = None,
    reference: float | None = None,
) -> Any:
    """Join the estimates across the levels of `x`, with their intervals.

    With `each`, such as "speaker", there is a line for each of that column's levels, and no
    intervals, which would hide one another. The other arguments are as in `intervals`.

    Examples
    --------
    >>> table = pd.DataFrame({"context": ["oral", "nasal"], "estimate": [0.6, 0.9]})
    >>> cl.charts.interaction(table, "context").title
    'Estimate by context'
    """
    labels = {"level": x, "group": colour, "panel": panel, "each": each}
    rows, axis = estimate_rows(summary, measure, labels)
    across = alt.X("level:N", title=x, sort=levels_of(rows["level"]), axis={"labelAngle": 0})
    base = grouped(rows, colour, "xOffset" if "lower" in summary and not each else None).encode(
        x=across
    )
    line = base.encode(y=alt.Y("estimate:Q", title=axis, scale=FREE))
    bars = base.mark_rule(strokeWidth=2).encode(y=alt.Y("lower:Q", title=axis), y2="upper:Q")
    layers = [line.mark_line(strokeWidth=1.5), bars, line.mark_circle(size=50, opacity=1)]
    if each:
        layers = [line.mark_line(strokeWidth=1.2, opacity=0.7).encode(detail="each:N")]
    layers += dashed(reference, "y", axis)
    about = f"Lines join the estimates of {axis} across the levels of {x}."
    return assemble(layers, rows, f"{axis} by {x}", about, (400, 170 if panel else 240))


def spaghetti(
    draws: pd.DataFrame, x: str, measure: str, *, colour: str | None = None, lines: int = 50
) -> Any:
    """Draw `measure` across the levels of `x`, with a line for each of `lines` posterior draws.

    Examples
    --------
    >>> draws = pd.DataFrame({"context": ["oral", "nasal"], "chain": 0, "draw": 0, "F1": [0, 1]})
    >>> cl.charts.spaghetti(draws, "context", "F1").title
    'F1 by context: a line for each draw'
    """
    labels = {"level": x, "group": colour, "chain": "chain", "draw": "draw"}
    rows, axis = chart_rows(draws, labels, {"value": measure}), axis_title(draws, measure)
    number = rows.groupby(["chain", "draw"]).ngroup()
    kept = np.unique(np.linspace(0, number.max(), whole_number("lines", lines, 1, 2000)).round())
    rows = rows.assign(line=np.searchsorted(kept, number))[number.isin(kept)]
    across = alt.X("level:N", title=x, sort=levels_of(rows["level"]), axis={"labelAngle": 0})
    strands = grouped(rows, colour).mark_line(opacity=0.3, strokeWidth=1)
    strands = strands.encode(across, alt.Y("value:Q", title=axis, scale=FREE), detail="line:N")
    title = f"{axis} by {x}: a line for each draw"
    return assemble([strands], rows.drop(columns=["chain", "draw"]), title, f"{title}.", (400, 240))


def scatter(
    summary: pd.DataFrame,
    column: str,
    x: Any,
    y: Any,
    *,
    label: str = "speaker",
    panel: str | None = None,
    measure: str | None = None,
) -> Any:
    """Plot the estimate at level `y` of `column` against that at level `x`, a dot per `label`.

    The diagonal marks where the two are equal. The other arguments are as in `intervals`.

    Examples
    --------
    >>> table = pd.DataFrame({"speaker": "a", "context": ["oral", "nasal"], "estimate": [0.6, 0.9]})
    >>> cl.charts.scatter(table, "context", "oral", "nasal").title
    'Estimate: nasal against oral'
    """
    rows, axis = estimate_rows(summary, measure, {"level": column, "label": label, "panel": panel})
    for level in (x, y):
        choice(f"A level of {column!r}", level, levels_of(rows["level"]))
    sides = [rows[rows["level"] == level].drop(columns="level") for level in (x, y)]
    rows = sides[0].merge(sides[1], on=["label", "panel"] if panel else "label", how="outer")
    values = rows.filter(regex="_[xy]$").astype(float)
    low, high = float(values.min().min()), float(values.max().max())
    scale = alt.Scale(domain=[low, high], zero=False, padding=10, nice=False)
    titles = f"{axis}, {x}", f"{axis}, {y}"
    across = alt.X("estimate_x:Q", title=titles[0], scale=scale)
    up = alt.Y("estimate_y:Q", title=titles[1], scale=scale)
    base = alt.Chart().encode(across, up)
    bars = base.mark_rule(color=style.GREY, opacity=0.6)
    diagonal = alt.Chart().transform_aggregate(n="count()").mark_rule(strokeDash=[4, 4])
    start, end = alt.datum(low), alt.datum(high)
    layers = [
        bars.encode(x=alt.X("lower_x:Q", title=titles[0], scale=scale), x2="upper_x:Q"),
        bars.encode(y=alt.Y("lower_y:Q", title=titles[1], scale=scale), y2="upper_y:Q"),
        base.mark_circle(size=50, opacity=1).encode(tooltip=alt.Tooltip("label:N", title=label)),
        diagonal.encode(x=start, y=start, x2=end, y2=end),
    ]
    title = f"{axis}: {y} against {x}"
    about = f"{title}, a dot for each {label}. A diagonal marks where the two are equal."
    return assemble(layers, rows, title, about, (300, 230 if panel else 300))


def trace(parameters: pd.DataFrame, names: str | Sequence[str], *, draws: int = 200) -> Any:
    """Draw the first `draws` draws of each chain, in a panel for each named parameter.

    Examples
    --------
    >>> parameters = pd.DataFrame({"chain": [0, 0, 1, 1], "draw": [0, 1] * 2, "b": [1, 3, 2, 1]})
    >>> cl.charts.trace(parameters, "b").title
    'Trace plot'
    """
    draws, parts = whole_number("draws", draws, 2, 100_000), []
    for name in as_list(names):
        rows = chart_rows(parameters, {"group": "chain", "draw": "draw"}, {"value": name})
        parts.append(rows.sort_values(["group", "draw"]).groupby("group").head(draws))
    rows = pd.concat(parts, keys=as_list(names), names=["panel"]).reset_index("panel")
    lines = grouped(rows, "Chain").mark_line(strokeWidth=0.8, opacity=0.8)
    up = alt.Y("value:Q", title=axis_title(parameters, "Value"), scale=FREE)
    about = "Successive draws of each parameter, with a line for each chain."
    layers = [lines.encode(alt.X("draw:Q", title="Draw", scale={"nice": False}), up)]
    return assemble(layers, rows, "Trace plot", about, (400, 130)).resolve_scale(y="independent")


def predictive_check(
    observed: pd.DataFrame,
    replicates: pd.DataFrame,
    feature: str,
    by: str | Sequence[str],
    *,
    statistic: str | Callable[[pd.Series], float] = "std",
    panel: str | None = None,
) -> Any:
    """Set a statistic of the data (ticks) against its 95% range in data simulated from a fit.

    Parameters
    ----------
    observed, replicates : DataFrame
        `fit.data` and `fit.replicate()`.
    feature, by : str
        The statistic is taken of `feature`, in each group of the column or columns `by`.
    statistic : str or function
        Anything that pandas can aggregate with, such as "mean", "std" or "skew".
    panel : str, optional
        A column of `replicates` that tells several models apart.

    Examples
    --------
    >>> data = pd.DataFrame({"vowel": "ɪ", "F1": [1.0, 2.0, 4.0]})
    >>> copies = pd.concat([data.assign(replicate=k, F1=data["F1"] * k) for k in (1, 2)])
    >>> cl.charts.predictive_check(data, copies, "F1", "vowel").title
    'SD of F1: observed (ticks) and replicated'
    """
    by, outer = as_list(by), as_list(panel)
    require_columns(observed, [*by, feature])
    require_columns(replicates, [*outer, *by, "replicate", feature])
    seen = observed.groupby(by, observed=True)[feature].agg(statistic)
    copies = replicates.groupby([*outer, *by, "replicate"], observed=True)[feature].agg(statistic)
    spread = copies.groupby([*outer, *by], observed=True)
    ends = {"lower": spread.quantile(0.025), "upper": spread.quantile(0.975)}
    table = pd.DataFrame({"estimate": spread.mean(), **ends})
    table["truth"] = seen.reindex(table.index.droplevel(outer)).to_numpy()
    keys = table.index.to_frame().astype(str)
    table = table.assign(group=keys[by].agg(", ".join, axis=1), panel=keys.iloc[:, 0])
    name = getattr(statistic, "__name__", str(statistic))
    axis = axis_title(replicates, f"{'SD' if name == 'std' else name.capitalize()} of {feature}")
    chart = intervals(table, "group", panel=panel and "panel", measure=axis, sort=False)
    return chart.properties(
        title=f"{axis}: observed (ticks) and replicated",
        description=f"{axis} in the data, against its range in data simulated from the model.",
    )
