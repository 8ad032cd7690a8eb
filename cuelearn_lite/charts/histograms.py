"""The distribution of each cue."""

from collections.abc import Sequence

import altair as alt
import numpy as np
import pandas as pd

from .._checks import as_list, choice, levels_of, usable_rows
from ..categories import Categories
from ..outliers import gross_errors, report
from ._layout import x_numbers
from ._rows import chart_rows, inline, label_text
from ._text import with_unit
from .style import GREY, colour


def without_errors(
    tokens: pd.DataFrame, cues: list[str], label: str | None, outliers: str
) -> pd.DataFrame:
    """The tokens, less the gross errors that would squash the rest into a few bars.

    A histogram is for seeing tails and small humps, such as prevoiced stops, which can be many SDs
    from the median. So an error must also lie far outside the middle 90% of all the tokens.
    """
    choice("outliers", outliers, ["drop", "keep"])
    if outliers == "keep":
        return tokens
    low = tokens[cues].quantile(0.05, interpolation="higher")
    high = tokens[cues].quantile(0.95, interpolation="lower")
    margin = 3 * (high - low)
    far = (tokens[cues] < low - margin) | (tokens[cues] > high + margin)
    errors = far.any(axis=1) & gross_errors(tokens, cues, as_list(label))
    report(tokens[cues], errors, "far from the other tokens", "They are not drawn.")
    return tokens[~errors]


def histogram_bars(rows: pd.DataFrame) -> alt.Chart:
    """Histograms of the `x` field on shared bins, each with its `label`'s share of an area of 1."""
    step = np.ptp(rows["x"]) / np.clip(len(rows) ** 0.5, 10, 50) or 1.0
    if (rows["x"] % 1 == 0).all():  # whole numbers need whole bins, or the bars alternate in height
        step = np.ceil(step)
    counts = rows.assign(x=np.floor(rows["x"] / step) * step).groupby(list(rows), observed=True)
    bins = (counts.size() / (len(rows) * step)).reset_index(name="density")
    bars = alt.Chart(inline(bins.assign(end=bins["x"] + step))).mark_rect(
        color=GREY, opacity=0.5, clip=True
    )
    return bars.encode(x2="end:Q", y=alt.Y("density:Q", title="Density"), y2=alt.datum(0))


def _gaussians(categories: Categories, cue: str) -> alt.Chart:
    """A line for each category's density along one cue, scaled by its prior."""
    known = categories.select([cue])
    table = pd.DataFrame({"mu": known.means[cue], "sd": known.sds[cue], "prior": known.priors})
    table["label"] = [label_text(name) for name in known.names]
    return (
        alt.Chart(inline(table))
        .transform_calculate(z="sequence(-3.5, 3.55, 0.1)")
        .transform_flatten(["z"])
        .transform_calculate(
            x="datum.mu + datum.sd * datum.z",
            density="datum.prior * densityNormal(datum.z) / datum.sd",
        )
        .mark_line()
        .encode(y="density:Q")
    )


def cue_histograms(
    tokens: pd.DataFrame,
    cues: Sequence[str],
    label: str | None = None,
    *,
    curves: Categories | None = None,
    unit: str = "ms",
    outliers: str = "drop",
) -> alt.ConcatChart:
    """A histogram of each cue, scaled as a density.

    Parameters
    ----------
    tokens : DataFrame
        A row per token.
    cues : list of str
        The columns to draw, a panel each.
    label : str, optional
        A column of categories to colour by. Without it the tokens are pooled.
    curves : Categories, optional
        Gaussians to draw over the bars, each scaled by its prior.
    unit : str
        The cues' unit, for the axis titles; "" for none.
    outliers : {"drop", "keep"}
        Whether to leave out gross errors (see `find_outliers`) that would squash the other
        tokens into a few bars. A warning counts them.

    Examples
    --------
    >>> table1 = cl.datasets.table1()
    >>> chart = cl.charts.cue_histograms(table1.sample(500, seed=1), ["VOT", "VL"], curves=table1)
    >>> [panel.encoding.x["title"] for panel in chart.concat]
    ['VOT (ms)', 'VL (ms)']
    """
    cues = as_list(cues)
    if not cues:
        raise ValueError("Name at least one cue to draw.")
    clean = usable_rows(tokens, cues, as_list(label), measured=cues)[0]
    clean = without_errors(clean, cues, label, outliers)
    names = (levels_of(clean[label]) if label else []) + (curves.names if curves else [])
    shade = colour("label", map(label_text, names))
    panels = []
    for cue in cues:
        bars = histogram_bars(chart_rows(clean, {"label": label}, {"x": cue}))
        layers = [bars.encode(shade) if label else bars]
        if curves is not None:
            layers.append(_gaussians(curves, cue).encode(shade))
        x = x_numbers("x", with_unit(cue, unit), alt.Scale(zero=False, nice=False))
        panels.append(alt.layer(*layers).encode(x).properties(width=260, height=190))
    return alt.concat(*panels, columns=2).properties(
        title="The distribution of each cue", description=f"Histograms of {', '.join(cues)}."
    )
