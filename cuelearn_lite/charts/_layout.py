"""The parts that charts are built from: axes, colours, reference lines, readouts and panels."""

from typing import Any

import altair as alt
import pandas as pd

from .._checks import levels_of, whole_number
from ._rows import inline
from ._text import title_text
from .style import LETTER_WIDTH, colour

MAX_PANELS = 200
PANEL_WIDTH = 230
AROUND_THE_DATA = alt.Scale(zero=False, padding=10, nice=False)


def x_numbers(
    field: str, title: str, scale: Any = alt.Undefined, format: Any = alt.Undefined
) -> alt.X:
    """A horizontal axis of numbers, which leaves out labels that would touch."""
    axis = alt.Axis(tickCount=7, labelOverlap=True, labelSeparation=6, labelFlush=False)
    axis.format = format
    return alt.X(f"{field}:Q", title=title_text(title), scale=scale, axis=axis)


def y_numbers(field: str, title: str, scale: Any = alt.Undefined) -> alt.Y:
    """A vertical axis of numbers."""
    return alt.Y(f"{field}:Q", title=title_text(title), scale=scale)


def x_levels(rows: pd.DataFrame, title: str, width: int) -> alt.X:
    """A horizontal axis of the `level` field, with upright labels if they fit in `width`."""
    levels = levels_of(rows["level"])
    fits = LETTER_WIDTH * max(map(len, levels)) < width / len(levels)
    axis = alt.Axis(labelAngle=0 if fits else -90)
    return alt.X("level:N", title=title_text(title), scale=alt.Scale(domain=levels), axis=axis)


def by_group(rows: pd.DataFrame, title: str | None, offset: str | None = None) -> alt.Chart:
    """Colour by the `group` field, if any, and spread the `group_rank` field along `offset`."""
    if "group" not in rows:
        return alt.Chart()
    levels = levels_of(rows["group"])
    channels: dict[str, Any] = {"color": colour("group", levels, title)}
    if offset:
        # The padding keeps a level's groups close together, and apart from the next level's.
        scale = {"type": "point", "padding": 4 if offset == "xOffset" else 1}
        # With no `sort`, Vega-Lite would make one of the colours' labels, and paste them in code.
        place = {"field": "group_rank", "type": "ordinal", "sort": "ascending"}
        channels[offset] = place | {"scale": scale}
    return alt.Chart().encode(**channels)


def once() -> alt.Chart:
    """A chart with one row in each panel, for a mark that does not depend on the data."""
    return alt.Chart().transform_aggregate(n="count()")


def reference_line(at: float, channel: alt.X | alt.Y) -> alt.Chart:
    """A dashed line where `channel`, whose field is `at`, has this value."""
    line = once().transform_calculate(at=str(float(at)))
    return line.mark_rule(strokeDash=[4, 4]).encode(channel)


def readout(chart: alt.Chart, expression: str) -> alt.Chart:
    """A line of text from a Vega expression, just above the plot, where no curve can cross it."""
    text = chart.transform_calculate(text=expression).encode(text="text:N")
    mark = text.mark_text(align="right", baseline="bottom", fontSize=13)
    return mark.encode(x=alt.value("width"), y=alt.value(-4))


def blank_count(x: str, y: str, text: str) -> alt.Chart:
    """A readout of `text` and the number of a panel's rows that lack the field `x` or `y`."""
    blanks = alt.Chart().transform_filter(f"!isValid(datum.{x}) || !isValid(datum.{y})")
    return readout(blanks.transform_aggregate(n="count()"), f"datum.n ? '{text}: ' + datum.n : ''")


def panel_columns(rows: pd.DataFrame) -> int:
    """Panels in a row, chosen so that the whole figure is shaped like a page."""
    count = rows["panel"].nunique() if "panel" in rows else 1
    whole_number("The number of panels", count, 1, MAX_PANELS)
    return min(count, max(2, round((0.8 * count) ** 0.5)))


def in_panels(chart: Any, rows: pd.DataFrame, columns: int, title: str | None = None) -> Any:
    """Give the chart its rows, and repeat it for each level of the `panel` field, if any."""
    if "panel" not in rows:
        return chart.properties(data=inline(rows))
    data = inline(rows.assign(place=rows["panel"].cat.codes))
    order = alt.EncodingSortField("place", op="min")
    header = alt.Header(labelPadding=4)  # so that a name is nearer its own panel than the one above
    panel = alt.Facet("panel:N", sort=order, header=header)
    panel = panel.title(title and title_text(title))
    # With an x axis of its own, each panel can be read where it is.
    return chart.facet(panel, data=data, columns=columns, spacing=16).resolve_axis(x="independent")


def assemble(
    layers: list[Any], rows: pd.DataFrame, title: str, description: str, size: tuple[int, int]
) -> Any:
    """Stack the layers at this width and height, in panels if there are any."""
    chart = alt.layer(*layers).properties(width=size[0], height=size[1])
    chart = in_panels(chart, rows, panel_columns(rows))
    return chart.properties(title=title_text(title), description=description)
