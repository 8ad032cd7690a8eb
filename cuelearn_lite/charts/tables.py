"""From a tidy table of estimates or draws to a chart's rows, colours and panels."""

from typing import Any

import altair as alt
import pandas as pd

from .._checks import choice, require_columns
from . import style

AXES = {
    "bhattacharyya": "Bhattacharyya affinity",
    "bhattacharyya_kde": "Kernel affinity",
    "euclidean": "Euclidean distance",
    "pillai": "Pillai score",
}


def axis_title(table: pd.DataFrame, measure: str) -> str:
    """The measure's name. A warning goes here because retitling the chart cannot remove it."""
    doubtful = "converged" in table and table["converged"].eq(False).any()
    return AXES.get(measure, measure) + (" (fit not converged)" if doubtful else "")


def chart_rows(table: pd.DataFrame, labels: dict[str, Any], values: dict[str, str]) -> pd.DataFrame:
    """The named columns under the chart's own names, so that any user's name is safe."""
    labels = {role: name for role, name in labels.items() if name is not None}
    require_columns(table, [*labels.values(), *values.values()])
    if table.empty:
        raise ValueError("The table has no rows to draw.")
    keys = list(dict.fromkeys(labels.values()))
    if table.duplicated(keys).any():
        varies = table.select_dtypes(exclude=float).groupby([table[key].array for key in keys])
        others = [name for name, n in varies.nunique().max().items() if n > 1]
        raise ValueError(f"Several rows have the same {keys}. They differ in {others or 'value'}.")
    return pd.DataFrame({role: table[name].array for role, name in (labels | values).items()})


def estimate_rows(
    summary: pd.DataFrame, measure: str | None, labels: dict[str, Any], **extra: str
) -> tuple[pd.DataFrame, str]:
    """One measure's estimates with their intervals, if any, and a title for their axis."""
    require_columns(summary, ["estimate"])
    if "measure" in summary and "measure" not in labels.values() and len(summary):
        measure = measure or summary["measure"].iloc[0]
        choice("measure", measure, summary["measure"].unique().tolist())
        summary = summary[summary["measure"] == measure]
    ends = {end: end if end in summary else "estimate" for end in ["estimate", "lower", "upper"]}
    return chart_rows(summary, labels, ends | extra), axis_title(summary, measure or "Estimate")


def levels_of(column: pd.Series) -> list[Any]:
    """Levels in a categorical's own order, numbers rising, anything else as it comes."""
    ordered = isinstance(column.dtype, pd.CategoricalDtype) or column.dtype.kind in "iuf"
    return (column.sort_values() if ordered else column).dropna().drop_duplicates().tolist()


def grouped(rows: pd.DataFrame, legend: str | None, offset: str | None = None) -> alt.Chart:
    """Colour by group, if there is one, and set the groups side by side along `offset`."""
    if "group" not in rows:
        return alt.Chart()
    levels = levels_of(rows["group"])
    # The padding keeps a level's groups close together, and apart from the next level's.
    scale = {"domain": levels, "type": "point", "padding": 4 if offset == "xOffset" else 1}
    beside: Any = {offset: {"field": "group", "type": "nominal", "scale": scale}} if offset else {}
    return alt.Chart().encode(color=style.colour("group", levels, legend), **beside)


def dashed(at: float | None, channel: str, title: str) -> list[alt.Chart]:
    """A layer with one reference line, or no layer."""
    if at is None:
        return []
    line = alt.Chart().transform_aggregate(n="count()").transform_calculate(at=str(float(at)))
    place: Any = {channel: {"field": "at", "type": "quantitative", "title": title}}
    return [line.mark_rule(strokeDash=[4, 4]).encode(**place)]


def assemble(
    layers: list[Any], rows: pd.DataFrame, title: str, about: str, size: tuple[int, int]
) -> Any:
    """Stack the layers, in panels if there are any."""
    data, chart = style.inline(rows), alt.layer(*layers).properties(width=size[0], height=size[1])
    if "panel" not in rows:
        return chart.properties(data=data, title=title, description=about)
    panels = alt.Facet("panel:N", title=None, sort=levels_of(rows["panel"]))
    faceted = chart.properties(width=230).facet(panels, data=data, columns=2)
    return faceted.properties(title=title, description=about)
