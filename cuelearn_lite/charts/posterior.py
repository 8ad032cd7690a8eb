"""Charts of posterior draws, and of data simulated from them."""

from collections.abc import Callable, Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from .._checks import as_list, cell_numbers, refuse_reserved, require_columns, whole_number
from ._layout import (
    AROUND_THE_DATA,
    PANEL_WIDTH,
    assemble,
    by_group,
    x_levels,
    x_numbers,
    y_numbers,
)
from ._measures import caveat_marks, measure_title, with_caveats
from ._rows import chart_rows, column_names, refuse_repeats
from ._text import title_text
from .estimates import intervals


def spaghetti(
    draws: pd.DataFrame,
    x: str,
    measure: str,
    *,
    colour: str | None = None,
    lines: int = 50,
    y_title: str | None = None,
) -> Any:
    """Draw `measure` across the levels of `x`, with a line for each of `lines` posterior draws.

    Examples
    --------
    >>> draws = pd.DataFrame({"context": ["oral", "nasal"], "chain": 0, "draw": 0, "F1": [0, 1]})
    >>> cl.charts.spaghetti(draws, "context", "F1").title
    'F1 by context: a line for each draw'
    """
    rows = with_caveats(chart_rows(draws, {"level": x, "group": colour}, {"value": measure}), draws)
    require_columns(draws, ["chain", "draw"])
    refuse_repeats(draws, x, colour, "chain", "draw")
    lines = whole_number("lines", lines, 1, 2000)
    number = cell_numbers(draws, ["chain", "draw"])
    kept = np.unique(np.linspace(0, number.max(), lines).round())  # evenly spaced draws
    rows = rows.assign(line=np.searchsorted(kept, number))[np.isin(number, kept)]

    axis = measure_title(draws, measure, y_title)
    width = max(400, 14 * rows["level"].nunique())
    base = by_group(rows, colour).encode(
        x_levels(rows, x, width), y_numbers("value", axis, AROUND_THE_DATA)
    )
    strands = base.mark_line(opacity=0.3, strokeWidth=1).encode(detail="line:N")
    title = f"{axis} by {x}: a line for each draw"
    return assemble([strands, *caveat_marks(base, rows)], rows, title, f"{title}.", (width, 240))


def trace(parameters: pd.DataFrame, names: str | Sequence[str], *, draws: int = 200) -> Any:
    """Draw the first `draws` draws of each chain, in a panel for each named parameter.

    Examples
    --------
    >>> parameters = pd.DataFrame({"chain": [0, 0, 1, 1], "draw": [0, 1] * 2, "b": [1, 3, 2, 1]})
    >>> [row["value"] for row in cl.charts.trace(parameters, "b").data["values"]]
    [1.0, 3.0, 2.0, 1.0]
    """
    names = column_names(names)
    require_columns(parameters, ["chain", "draw", *names])
    refuse_repeats(parameters, "chain", "draw")
    chains = parameters.sort_values(["chain", "draw"]).groupby("chain")
    first = chains.head(whole_number("draws", draws, 2, 100_000))
    rows = pd.concat(
        chart_rows(first, {"group": "chain"}, {"draw": "draw", "value": name}) for name in names
    )
    rows["panel"] = pd.Categorical(np.repeat(names, len(first)), names)

    lines = by_group(rows, "Chain").mark_line(strokeWidth=0.8, opacity=0.8)
    lines = lines.encode(
        x_numbers("draw", "Draw", alt.Scale(nice=False)),
        y_numbers("value", measure_title(parameters, "Value"), AROUND_THE_DATA),
    )
    description = "Successive draws of each parameter, with a line for each chain."
    chart = assemble([lines], rows, "Trace plot", description, (PANEL_WIDTH, 130))
    return chart.resolve_scale(y="independent")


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
    by, models = as_list(by), as_list(panel)
    refuse_reserved([*models, *by], ["replicate"])
    require_columns(observed, [*by, feature])
    require_columns(replicates, [*models, *by, "replicate", feature])
    seen = observed.groupby(by, observed=True)[feature].agg(statistic)
    copies = replicates.groupby([*models, *by, "replicate"], observed=True)[feature].agg(statistic)
    cells = copies.groupby([*models, *by], observed=True)
    means = cells.mean()
    table = chart_rows(means.index.to_frame(), {"cell": by, "panel": panel}, {})
    table["estimate"] = means.to_numpy()
    table["lower"] = cells.quantile(0.025).to_numpy()
    table["upper"] = cells.quantile(0.975).to_numpy()
    table["truth"] = seen.reindex(means.index.droplevel(models)).to_numpy()

    name = getattr(statistic, "__name__", str(statistic))
    axis = measure_title(replicates, f"{'SD' if name == 'std' else name.capitalize()} of {feature}")
    chart = intervals(table, "cell", panel=panel and "panel", sort=False, x_title=axis)
    return chart.properties(
        title=title_text(f"{axis}: observed (ticks) and replicated"),
        description=f"{axis} in the data, against its range in data simulated from the model.",
    )
