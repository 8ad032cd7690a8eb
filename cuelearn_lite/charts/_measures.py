"""What a table of results holds: which measure, what to call it, and which rows to doubt."""

from collections.abc import Mapping

import altair as alt
import numpy as np
import pandas as pd

from .._checks import choice, levels_of, require_columns
from ._rows import Columns, chart_rows, refuse_repeats
from .style import INK

MEASURE_TITLES = {
    "bhattacharyya": "Bhattacharyya affinity",
    "bhattacharyya_kde": "Kernel affinity",
    "euclidean": "Euclidean distance",
    "pillai": "Pillai score",
}
ENDS = ["estimate", "lower", "upper"]
NO_TOKENS = "No tokens of a category: from the model alone"
EXTRAPOLATED = "Outside the data: extrapolated"
CAVEAT_SHAPES = {NO_TOKENS: "diamond", EXTRAPOLATED: "square"}


def _differences(table: pd.DataFrame) -> list[str]:
    """The labels that `difference` wrote, such as "nasal − oral", if the table is from there."""
    for name, column in table.select_dtypes(["object", "string", "category"]).items():
        found = [str(label) for label in column.unique()]
        if name != "measure" and all(" − " in label for label in found):
            return found
    return []


def measure_title(table: pd.DataFrame, measure: str, own_title: str | None = None) -> str:
    """An axis title. A warning goes here because retitling the chart cannot remove it."""
    title = MEASURE_TITLES.get(measure, str(measure))
    if differences := _differences(table):
        title = f"Difference in {title}"
        if len(differences) == 1:
            title += f" ({differences[0]})"
    doubtful = "converged" in table and table["converged"].eq(False).any()
    return (own_title or title) + (" (fit not converged)" if doubtful else "")


def one_measure(summary: pd.DataFrame, measure: str | None) -> tuple[pd.DataFrame, str, list[str]]:
    """A measure's rows, its name, and the columns that hold its estimate and interval.

    The table is long, as from `summarise`, or has a column a measure, as from `empirical_overlap`.
    """
    require_columns(summary, [])
    if "estimate" in summary:
        if "measure" in summary and len(summary):
            measure = measure or summary["measure"].iloc[0]
            choice("measure", measure, summary["measure"].unique().tolist())
            summary = summary[summary["measure"] == measure]
        return summary, measure or "Estimate", ENDS
    found = [name for name in summary if name in MEASURE_TITLES or f"{name}_lower" in summary]
    measure = measure or (found[0] if found else "estimate")
    return summary, measure, [measure, f"{measure}_lower", f"{measure}_upper"]


def with_caveats(rows: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """The rows with a `caveat` field, if the table says that some rest on the model alone."""
    caveat = np.full(len(table), None)
    if "extrapolated" in table:
        caveat[table["extrapolated"].isin([True])] = EXTRAPOLATED
    if "min_tokens" in table:
        caveat[table["min_tokens"].isin([0])] = NO_TOKENS
    return rows.assign(caveat=caveat) if caveat.any() else rows


def estimate_rows(
    summary: pd.DataFrame,
    measure: str | None,
    label_columns: Mapping[str, Columns],
    truth: str | None = None,
    own_title: str | None = None,
) -> tuple[pd.DataFrame, str]:
    """One measure's `estimate`, `lower` and `upper` fields, and a title for their axis."""
    if "measure" in label_columns.values():  # the measures are drawn side by side
        name, ends = measure or "Estimate", ENDS
    else:
        summary, name, ends = one_measure(summary, measure)
    numbers = {end: c if c in summary else ends[0] for end, c in zip(ENDS, ends, strict=True)}
    rows = chart_rows(summary, label_columns, numbers | ({"truth": truth} if truth else {}))
    refuse_repeats(summary, *label_columns.values())
    if not np.isfinite(rows["estimate"]).any():
        raise ValueError(f"No row has a value of {name!r} to draw.")
    if "group" in rows:
        rows["group_rank"] = rows["group"].cat.codes
    low, high = span_of(rows)
    rows[["lower", "upper"]] = rows[["lower", "upper"]].clip(low, high)
    return with_caveats(rows, summary), measure_title(summary, name, own_title)


def span_of(rows: pd.DataFrame) -> tuple[float, float]:
    """The range of the estimates and intervals, with room for an open interval to run on."""
    values = rows[ENDS].to_numpy()
    finite = values[np.isfinite(values)]
    room = 0.1 * np.ptp(finite)
    low = finite.min() - room * np.isneginf(values).any()
    high = finite.max() + room * np.isposinf(values).any()
    return float(low), float(high)


def caveat_marks(chart: alt.Chart, rows: pd.DataFrame) -> list[alt.Chart]:
    """A layer of hollow marks for the rows with a caveat, whose legend explains them, or none."""
    if "caveat" not in rows:
        return []
    caveats = levels_of(rows["caveat"])
    scale = alt.Scale(domain=caveats, range=[CAVEAT_SHAPES[caveat] for caveat in caveats])
    legend = alt.Legend(orient="bottom", direction="vertical", labelLimit=0)
    marks = chart.transform_filter("isValid(datum.caveat)")
    marks = marks.mark_point(filled=False, fill="white", size=70, strokeWidth=1.5, opacity=1)
    shape = alt.Shape("caveat:N", title=None, scale=scale, legend=legend)
    return [marks.encode(shape, color=alt.value(INK))]


def dots(chart: alt.Chart, rows: pd.DataFrame) -> list[alt.Chart]:
    """Layers with a solid dot for each row, or a hollow mark if it has a caveat."""
    solid = chart.transform_filter("!isValid(datum.caveat)").mark_circle(size=50, opacity=1)
    return [solid, *caveat_marks(chart, rows)]
