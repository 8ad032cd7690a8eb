"""An estimate and its interval along a numeric predictor, such as birth year or duration."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from ._layout import (
    AROUND_THE_DATA,
    PANEL_WIDTH,
    assemble,
    blank_count,
    by_group,
    reference_line,
    x_numbers,
    y_numbers,
)
from ._measures import ENDS, caveat_marks, estimate_rows, one_measure
from ._rows import chart_rows, stacked
from ._text import title_text


def _rows_along(
    table: pd.DataFrame,
    x: str,
    measure: str,
    labels: dict[str, str | None],
    own_title: str | None = None,
) -> tuple[pd.DataFrame, str]:
    """A measure's rows, with the predictor in the field `x`, and a title for the measure's axis."""
    table = one_measure(table, measure)[0]
    rows, axis = estimate_rows(table, measure, labels | {"level": x}, own_title=own_title)
    rows["x"] = chart_rows(table, {}, {"x": x})["x"]
    return rows.drop(columns=["level", "group_rank"], errors="ignore"), axis


def ribbon(
    summary: pd.DataFrame,
    x: str,
    *,
    colour: str | None = None,
    panel: str | None = None,
    measure: str | None = None,
    points: pd.DataFrame | None = None,
    label: str = "speaker",
    reference: float | None = None,
    x_title: str | None = None,
    y_title: str | None = None,
) -> Any:
    """Draw the estimate as a line along the numeric column `x`, and its interval as a ribbon.

    Rows that are `extrapolated` get hollow marks. Rows with no value are counted above the plot.

    Parameters
    ----------
    summary : DataFrame
        A row for each value of `x`, as from ``summarise(fit.overlap(..., at={x: values}))``.
    x : str
        The predictor, such as a birth year or a duration.
    colour, panel, measure, reference
        As in `intervals`.
    points : DataFrame, optional
        Values to draw as dots under the ribbon, such as each speaker's from `empirical_overlap`
        or `summarise`. It needs the measure, and the columns `x`, `colour`, `panel` and `label`.
    label : str
        The column of `points` that names each dot.
    x_title, y_title : str, optional
        The axis titles. The defaults name `x` and the measure.

    Examples
    --------
    >>> table = pd.DataFrame({"born": [1900, 1940, 1980], "estimate": [0.6, 0.8, 0.9]})
    >>> table = table.assign(lower=table["estimate"] - 0.05, upper=table["estimate"] + 0.05)
    >>> cl.charts.ribbon(table, "born", y_title="Overlap").title
    'Overlap by born'
    """
    measure = one_measure(summary, measure)[1]
    labels = {"group": colour, "panel": panel}
    rows, axis = _rows_along(summary, x, measure, labels, y_title)
    if rows["x"].nunique() < 2:
        raise ValueError(f"A ribbon needs two or more values of {x!r}. Ask for them with at=.")
    if points is not None:
        own = _rows_along(points, x, measure, labels | {"label": label})[0]
        rows = stacked(rows, own.drop(columns=["lower", "upper"]))

    x_title = x_title or x
    across = x_numbers("x", x_title, AROUND_THE_DATA, format="~f")  # a year has no comma
    base = by_group(rows, colour).encode(across)
    centres = base.encode(y_numbers("estimate", axis, AROUND_THE_DATA))
    place = alt.Tooltip("x:Q", title=title_text(x_title), format=".6~r")
    values = [alt.Tooltip(f"{end}:Q", format=".3~r") for end in ENDS]
    on_curve = "!isValid(datum.label)"
    band = base.transform_filter(on_curve).mark_area(fillOpacity=0.25)
    curve = centres.transform_filter(on_curve)
    layers = [
        band.encode(y_numbers("lower", axis, AROUND_THE_DATA), y2="upper:Q"),
        curve.mark_line(strokeWidth=2),
        # A line has one tooltip for its whole length, so unseen marks carry one for each row.
        curve.mark_square(size=80, opacity=0, aria=False).encode(tooltip=[place, *values]),
        *caveat_marks(centres, rows),
    ]
    description = f"{axis} against {x_title}: a line, in a ribbon that shows its interval."
    if points is not None:
        dots = centres.transform_filter("isValid(datum.label)")
        dots = dots.mark_circle(size=18, opacity=0.45, aria=False)
        name = alt.Tooltip("label:N", title=title_text(label))
        layers.insert(0, dots.encode(tooltip=[name, place, values[0]]))
        description += f" A dot marks each {label}'s own value."
    if reference is not None:
        layers.append(reference_line(reference, y_numbers("at", axis)))
    if not np.isfinite(rows[["x", "estimate"]]).all(axis=None):
        layers.append(blank_count("x", "estimate", "No value to draw"))
    size = (PANEL_WIDTH, 190) if panel else (460, 280)
    return assemble(layers, rows, f"{axis} by {x_title}", description, size)
