"""Charts of learners: one mixture through time, and a population's spread."""

import altair as alt
import numpy as np
import pandas as pd

from .._checks import choice, whole_number
from ..categories import Categories
from ..learning.learners import Learners, across_learners
from .style import COLOURS, GREY, INK, colour, inline, slider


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
    >>> chart = cl.charts.mixture_scrubber(learners, "VOT", table1)
    """
    choice("cue", cue, learners.cues)
    choice("start", start, learners.snapshots)
    whole_number("learner", learner, 0, len(learners.outcomes) - 1)
    parts = learners.components("all")
    parts = parts[(parts["learner"] == learner) & (parts["mixture"] == cue)]
    parts = parts.assign(frame=np.searchsorted(learners.snapshots, parts["trial"]))

    mean, sd = learners.scales["mean"][cue], learners.scales["sd"][cue]
    low, high, truth = mean - 3.5 * sd, mean + 3.5 * sd, truth.select([cue])
    grid = np.linspace(low, high, 241)
    mu, sigma = truth.means.to_numpy(), truth.sds.to_numpy()
    density = truth.priors.to_numpy() @ (np.exp(-(((grid - mu) / sigma) ** 2) / 2) / sigma)
    heard = pd.DataFrame({"x": grid, "G": density / np.sqrt(2 * np.pi)})

    x = alt.X("x:Q", title=x_title or cue, scale=alt.Scale(domain=[low, high], nice=False))
    y = alt.Y("G:Q", title="Density", stack=None).scale(domain=[0, 1.5 * heard["G"].max()])
    frame = alt.Chart(inline(parts.drop(columns=["learner", "mixture"]))).transform_filter(
        "datum.frame == snapshot"
    )
    curves = (
        frame.transform_calculate(x=f"sequence({low}, {high}, {(high - low) / 300})")
        .transform_flatten(["x"])
        .transform_calculate(G="datum.phi * densityNormal(datum.x, datum.mu, datum.sigma)")
    )
    shade = alt.condition("datum.is_category", alt.value(COLOURS.get(cue, INK)), alt.value(GREY))
    width = alt.condition("datum.is_category", alt.value(2.5), alt.value(1))
    caption = "format(datum.trial, ',') + ' trials; categories: ' + datum.n"
    last, first = len(learners.snapshots) - 1, learners.snapshots.index(start)
    return (
        alt.layer(
            alt.Chart(inline(heard)).mark_area(color=GREY, opacity=0.25).encode(x, y),
            curves.mark_line(clip=True).encode(
                x, y, detail="component:N", color=shade, strokeWidth=width
            ),
            curves.transform_aggregate(G="sum(G)", groupby=["x"])
            .mark_line(color=INK, strokeDash=[4, 3], strokeWidth=1.2, clip=True)
            .encode(x, y),
            frame.transform_aggregate(n="sum(is_category)", groupby=["trial"])
            .transform_calculate(caption=caption)
            .mark_text(align="left", fontSize=13, x=8, y=10)
            .encode(text="caption:N"),
        )
        .add_params(slider("snapshot", 0, last, 1, first, "Snapshot"))
        .properties(
            width=520,
            height=250,
            title=f"One learner's mixture for {cue}",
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
    """
    choice("centre", centre, ["mean", "median"])
    summary = across_learners(table, y, [x] if by is None else [x, by])
    if x_log and (summary[x] <= 0).any():
        raise ValueError(f"A log axis cannot show {x!r} at 0 or below: leave those rows out.")
    points = summary[["lower", "upper"] if band else []].assign(x=summary[x], y=summary[centre])
    linear = alt.Scale(type="linear", nice=False, zero=False)
    scale = alt.Scale(type="log", nice=False) if x_log else linear
    ticks = [step * 10.0**power for power in range(-6, 9) for step in (1, 3)]
    axis = (
        alt.Axis(values=ticks, format=",", labelOverlap=True, labelSeparation=8)
        if x_log
        else alt.Axis(tickCount=8)
    )
    encodings: list[alt.X | alt.Color] = [alt.X("x:Q", title=x_title or x, scale=scale, axis=axis)]
    if by is not None:
        points["group"] = summary[by].astype(str)
        levels = table[by].drop_duplicates().astype(str).tolist()
        shade = colour("group", levels, title=by)
        encodings.append(shade.scale(domain=levels, range=colours) if colours else shade)
    base = alt.Chart().encode(*encodings)
    layers = [base.mark_line(strokeWidth=2.5).encode(alt.Y("y:Q", title=y_title or y))]
    if band:
        edges = alt.Y("lower:Q", title=y_title or y), alt.Y2("upper:Q")
        layers.insert(0, base.mark_area(fillOpacity=0.18).encode(*edges))
    return alt.layer(*layers, data=inline(points)).properties(
        width=500, height=250, description=f"The {centre} of {y} over learners, against {x}."
    )
