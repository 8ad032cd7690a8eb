"""Charts of learners: one mixture through time, and a population's spread."""

import altair as alt
import numpy as np
import pandas as pd

from .._checks import choice, levels_of, whole_number
from ..categories import Categories
from ..learning.learners import Learners, across_learners
from ._layout import readout, x_numbers, y_numbers
from ._rows import chart_rows, in_table_order, inline
from ._text import title_text
from .style import COLOURS, GREY, INK, age_slider, colour


def _input_density(categories: Categories, x: np.ndarray) -> pd.DataFrame:
    """The density `G` at each `x`, of categories that have one cue."""
    mu, sigma = categories.means.to_numpy(), categories.sds.to_numpy()  # (category, 1)
    gaussians = np.exp(-(((x - mu) / sigma) ** 2) / 2) / (sigma * np.sqrt(2 * np.pi))
    return pd.DataFrame({"x": x, "G": categories.priors.to_numpy() @ gaussians})


def _log_axis(title: str) -> alt.X:
    """A logarithmic axis of the `x` field, labelled at 1, 3, 10, 30 and so on."""
    ticks = [step * 10.0**power for power in range(-6, 9) for step in (1, 3)]
    axis = alt.Axis(values=ticks, format=",", labelOverlap=True, labelSeparation=8)
    return x_numbers("x", title, alt.Scale(type="log", nice=False)).axis(axis)


def mixture_scrubber(
    learners: Learners,
    cue: str,
    truth: Categories,
    *,
    learner: int = 0,
    start: int = 0,
    x_title: str | None = None,
) -> alt.LayerChart | alt.FacetChart:
    """One learner's mixture for a cue, over the input, with a slider through its snapshots.

    The grey area is the input, from `truth`, and the dashed line the whole mixture. Coloured
    components are categories (φ > 0.1). `start` is the age shown first.

    Examples
    --------
    >>> table1 = cl.datasets.table1()
    >>> learners = cl.learn(table1, ["VOT"], learners=1, trials=200, snapshots=[0, 100], seed=1)
    >>> cl.charts.mixture_scrubber(learners, "VOT", table1).params[1].expr
    '[0, 100, 200][age]'
    """
    choice("cue", cue, learners.cues)
    whole_number("learner", learner, 0, len(learners.outcomes) - 1)
    slider = age_slider(learners.snapshots, start)
    parts = learners.components("all")
    parts = parts[(parts["learner"] == learner) & (parts["mixture"] == cue)]
    parts = parts.drop(columns=["learner", "mixture"])

    mean, sd = learners.scales["mean"][cue], learners.scales["sd"][cue]
    low, high = mean - 3.5 * sd, mean + 3.5 * sd
    heard = _input_density(truth.select([cue]), np.linspace(low, high, 241))
    x = x_numbers("x", x_title or cue, alt.Scale(domain=[low, high], nice=False))
    y = alt.Y("G:Q", title="Density", stack=None).scale(domain=[0, 1.5 * heard["G"].max()])
    area = alt.Chart(inline(heard)).mark_area(color=GREY, opacity=0.25).encode(x, y)

    now = alt.Chart(inline(parts)).transform_filter("datum.trial == trials")
    curves = (
        now.transform_calculate(x=f"sequence({low}, {high}, {(high - low) / 300})")
        .transform_flatten(["x"])
        .transform_calculate(G="datum.phi * densityNormal(datum.x, datum.mu, datum.sigma)")
        .encode(x, y)
    )
    shade = alt.condition("datum.is_category", alt.value(COLOURS.get(cue, INK)), alt.value(GREY))
    width = alt.condition("datum.is_category", alt.value(2.5), alt.value(1))
    each = curves.mark_line(clip=True).encode(detail="component:N", color=shade, strokeWidth=width)
    total = curves.transform_aggregate(G="sum(G)", groupby=["x"])
    total = total.mark_line(color=INK, strokeDash=[4, 3], strokeWidth=1.2, clip=True)
    count = now.transform_aggregate(n="sum(is_category)")
    caption = readout(count, "age_label + '; categories: ' + datum.n")
    return (
        alt.layer(area, each, total, caption, width=520, height=250)
        .add_params(*slider)
        .properties(
            title=title_text(f"One learner's mixture for {cue}"),
            description=f"A learner's components for {cue} over the input, with a slider for age.",
        )
    )


def population(
    table: pd.DataFrame,
    x: str,
    y: str,
    by: str | None = None,
    *,
    centre: str = "mean",
    x_title: str | None = None,
    y_title: str | None = None,
    x_log: bool = False,
    band: bool = True,
    colours: list[str] | None = None,
) -> alt.LayerChart | alt.FacetChart:
    """Column `y` against `x`, over a population of learners.

    The line is their `centre` ("mean" or "median"), and the `band` holds the middle 80% of them.
    `by` names a column whose levels get a line each, in the book's colours or in `colours`.

    Examples
    --------
    >>> table1 = cl.datasets.table1()
    >>> learners = cl.learn(table1, ["VOT", "VL"], trials=200, snapshots=[50, 100], seed=1)
    >>> chart = cl.charts.population(learners.history, "trial", "weight_VL")
    >>> [row["x"] for row in chart.data["values"]]
    [50.0, 100.0, 200.0]
    """
    choice("centre", centre, ["mean", "median"])
    if by and colours:  # the colours go to the levels as the reader sees them in the table
        table = in_table_order(table, by)
    rows = chart_rows(table, {"group": by}, {"x": x, "y": y})
    if x_log and (rows["x"] <= 0).any():
        raise ValueError(f"A log axis cannot show {x!r} at 0 or below: leave those rows out.")
    keys = ["x", "group"] if by else ["x"]
    summary = across_learners(rows, "y", keys).rename(columns={centre: "y"})
    points = summary[[*keys, "y", "lower", "upper"] if band else [*keys, "y"]]

    x_title, y_title = x_title or x, y_title or y
    linear = x_numbers("x", x_title, alt.Scale(type="linear", nice=False, zero=False))
    base = alt.Chart().encode(_log_axis(x_title) if x_log else linear)
    if by:
        levels = levels_of(rows["group"])
        shade = colour("group", levels, title=by)
        base = base.encode(shade.scale(domain=levels, range=colours) if colours else shade)
    layers = [base.mark_line(strokeWidth=2.5).encode(y_numbers("y", y_title))]
    if band:
        area = base.mark_area(fillOpacity=0.18).encode(y_numbers("lower", y_title), y2="upper:Q")
        layers.insert(0, area)
    return alt.layer(*layers, data=inline(points)).properties(
        width=500, height=250, description=f"The {centre} of {y} over learners, against {x}."
    )
