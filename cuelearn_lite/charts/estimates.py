"""Charts of estimates with their intervals, modelled or empirical."""

from typing import Any

import altair as alt
import pandas as pd

from .._checks import as_list, choice, levels_of
from ._layout import (
    AROUND_THE_DATA,
    PANEL_WIDTH,
    assemble,
    blank_count,
    by_group,
    once,
    reference_line,
    x_levels,
    x_numbers,
    y_numbers,
)
from ._measures import ENDS, caveat_marks, dots, estimate_rows, span_of
from ._rows import Columns, column_names, in_table_order, label_text
from ._text import title_text
from .style import GREY


def _tooltip(rows: pd.DataFrame) -> list[alt.Tooltip]:
    names = [alt.Tooltip(f"{name}:N") for name in ["level", "group"] if name in rows]
    drawn = rows.dropna(subset="estimate")
    ends = [end for end in ENDS if drawn[end].notna().all()]  # a missing one would read "NaN"
    return names + [alt.Tooltip(f"{end}:Q", format=".3~r") for end in ends]


def intervals(
    summary: pd.DataFrame,
    y: Columns,
    *,
    colour: str | None = None,
    panel: str | None = None,
    measure: str | None = None,
    truth: str | None = None,
    reference: float | None = None,
    sort: bool = True,
    x_title: str | None = None,
) -> Any:
    """Draw a dot and an interval for each level of `y`.

    A row whose `min_tokens` is 0, or that is `extrapolated`, rests on the model alone. It gets a
    hollow mark, which a legend explains. A row with no estimate says so.

    Parameters
    ----------
    summary : DataFrame
        From `summarise` or `empirical_overlap`, or any table with `estimate` and, if it has them,
        `lower` and `upper`.
    y, colour, panel : str
        The columns that tell the rows apart. `y` may be several, as ``["vowel_1", "vowel_2"]``.
    measure : str, optional
        Which to draw, if the table has several. The default is the first.
    truth : str, optional
        A column of known values, drawn as ticks. The default is "truth", if there is one.
    reference : float, optional
        Where to draw a dashed line.
    sort : bool
        Order the levels by their mean estimate, and not as in the table.
    x_title : str, optional
        The axis title. The default names the measure.

    Examples
    --------
    >>> vowels = cl.datasets.peterson_barney()
    >>> overlap = cl.empirical_overlap(vowels, ["F1", "F2"], "vowel", "group", levels=["ɪ", "ɛ"])
    >>> cl.charts.intervals(overlap, "group", measure="pillai").title
    'Pillai score by group'
    """
    truth = truth or ("truth" if "truth" in summary else None)
    if not sort:
        summary = in_table_order(summary, column_names(y, colour, panel))
    labels = {"level": y, "group": colour, "panel": panel}
    rows, axis = estimate_rows(summary, measure, labels, truth, x_title)
    means = rows.groupby("level", observed=True)["estimate"].transform("mean")
    rows["order"] = means.fillna(means.max() + 1) if sort else rows["level"].cat.codes

    down = alt.Y("level:N", title=None, sort=alt.EncodingSortField("order", op="min"))
    base = by_group(rows, colour, "yOffset").encode(down)
    bars = base.mark_rule(strokeWidth=2).encode(x_numbers("lower", axis), x2="upper:Q")
    centres = base.encode(x_numbers("estimate", axis, AROUND_THE_DATA), tooltip=_tooltip(rows))
    layers = [bars, *dots(centres, rows)]
    if rows["estimate"].isna().any():
        blanks = base.transform_filter("!isValid(datum.estimate)")
        indent = alt.ExprRef("60 * (datum.group_rank || 0)")  # groups side by side, not overprinted
        blanks = blanks.mark_text(align="left", dx=indent, fontSize=10, fontStyle="italic")
        layers.append(blanks.encode(x=alt.value(4), text=alt.value("no estimate")))
    if truth:
        ticks = base.mark_tick(thickness=2, size=13, opacity=1)
        layers.append(ticks.encode(x_numbers("truth", axis), color=alt.value("black")))
    if reference is not None:
        layers.append(reference_line(reference, x_numbers("at", axis)))

    levels, groups = rows["level"].nunique(), rows["group"].nunique() if colour else 1
    row_height = 12 + 9 * groups if levels <= 20 else 6 + 7 * groups  # long lists are set closer
    size = PANEL_WIDTH if panel else 400, max(40, row_height * levels)
    names = " and ".join(as_list(y))
    return assemble(
        layers, rows, f"{axis} by {names}", f"{axis}, with intervals, by {names}.", size
    )


def interaction(
    summary: pd.DataFrame,
    x: str,
    *,
    colour: str | None = None,
    panel: str | None = None,
    measure: str | None = None,
    each: str | None = None,
    reference: float | None = None,
    y_title: str | None = None,
) -> Any:
    """Join the estimates across the levels of `x`, with their intervals.

    With `each`, such as "speaker", there is a line for each of that column's levels, and no
    intervals, which would hide one another. The other arguments are as in `intervals`.

    Examples
    --------
    >>> table = pd.DataFrame({"context": ["oral", "nasal"], "euclidean": [0.9, 0.2]})
    >>> cl.charts.interaction(table, "context").title
    'Euclidean distance by context'
    """
    labels = {"level": x, "group": colour, "panel": panel, "each": each}
    rows, axis = estimate_rows(summary, measure, labels, own_title=y_title)
    width = max(PANEL_WIDTH if panel else 400, 14 * rows["level"].nunique())
    has_bars = not each and (rows["lower"] < rows["upper"]).any()

    base = by_group(rows, colour, "xOffset" if has_bars else None).encode(x_levels(rows, x, width))
    centres = base.encode(y_numbers("estimate", axis, AROUND_THE_DATA))
    if each:
        lines = centres.mark_line(strokeWidth=1.2, opacity=0.7)
        layers = [lines.encode(detail="each:N", tooltip="each:N"), *caveat_marks(centres, rows)]
    else:
        bars = base.mark_rule(strokeWidth=2).encode(y_numbers("lower", axis), y2="upper:Q")
        line = centres.mark_line(strokeWidth=1.5)
        layers = [line, bars, *dots(centres.encode(tooltip=_tooltip(rows)), rows)]
    if reference is not None:
        layers.append(reference_line(reference, y_numbers("at", axis)))
    description = f"Lines join the estimates of {axis} across the levels of {x}."
    return assemble(layers, rows, f"{axis} by {x}", description, (width, 170 if panel else 240))


def _side_by_side(rows: pd.DataFrame, x: str, y: str) -> pd.DataFrame:
    """A row for each label, with fields ending `_x` for level `x` and `_y` for level `y`."""
    left, right = (rows[rows["level"] == level].drop(columns="level") for level in (x, y))
    pairs = left.merge(right, on=list(rows.filter(["label", "panel"])), how="outer")
    if "caveat" in rows:
        caveat = pairs.pop("caveat_x").combine_first(pairs.pop("caveat_y"))
        if caveat.notna().any():
            pairs["caveat"] = caveat
    return pairs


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

    The diagonal marks where the two are equal. Labels that lack either estimate are counted above
    the plot. The other arguments are as in `intervals`.

    Examples
    --------
    >>> table = pd.DataFrame({"speaker": "a", "context": ["oral", "nasal"], "pillai": [0.6, 0.1]})
    >>> cl.charts.scatter(table, "context", "oral", "nasal").title
    'Pillai score: nasal against oral'
    """
    rows, axis = estimate_rows(summary, measure, {"level": column, "label": label, "panel": panel})
    x, y = label_text(x), label_text(y)
    for level in (x, y):
        choice(f"A level of {column!r}", level, levels_of(rows["level"]))
    low, high = span_of(rows[rows["level"].isin([x, y])])
    rows = _side_by_side(rows, x, y)

    scale = alt.Scale(domain=[low, high], zero=False, padding=10, nice=False)
    x_title, y_title = f"{axis}, {x}", f"{axis}, {y}"
    base = alt.Chart().encode(
        x_numbers("estimate_x", x_title, scale), y_numbers("estimate_y", y_title, scale)
    )
    bars = base.mark_rule(color=GREY, opacity=0.6)
    diagonal = once().mark_rule(strokeDash=[4, 4])
    start, end = alt.datum(low), alt.datum(high)
    layers = [
        bars.encode(x_numbers("lower_x", x_title, scale), x2="upper_x:Q"),
        bars.encode(y_numbers("lower_y", y_title, scale), y2="upper_y:Q"),
        *dots(base.encode(alt.Tooltip("label:N", title=title_text(label))), rows),
        diagonal.encode(x=start, y=start, x2=end, y2=end),
    ]
    if rows[["estimate_x", "estimate_y"]].isna().any(axis=None):
        layers.append(blank_count("estimate_x", "estimate_y", "No estimate to draw"))
    title = f"{axis}: {y} against {x}"
    description = f"{title}, a dot for each {label}. A diagonal marks where the two are equal."
    side = PANEL_WIDTH if panel else 300
    return assemble(layers, rows, title, description, (side, side))
