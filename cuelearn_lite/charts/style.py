"""What all the charts share: colours, the theme, and sliders."""

from collections.abc import Iterable, Sequence
from typing import Any

import altair as alt
import pandas as pd

from .._checks import choice
from ._text import field, title_text

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
BLUE, RED, GREEN, PURPLE = "#0072B2", "#D55E00", "#009E73", "#CC79A7"
ORANGE, SKY, INK, GREY = "#E69F00", "#56B4E9", "#333333", "#999999"
PALETTE = [BLUE, RED, GREEN, PURPLE, ORANGE, SKY, INK, GREY]

COLOURS = {
    "voiced": BLUE,
    "/b/": BLUE,
    "voiceless": RED,
    "/p/": RED,
    "VOT": GREEN,
    "VL": PURPLE,
    "Third": ORANGE,
    "combined": INK,
    "ɪ": BLUE,
    "ɛ": RED,
    "oral": GREEN,
    "nasal": PURPLE,
    "women": PURPLE,
    "men": GREEN,
    "modelled": INK,
    "empirical": ORANGE,
}

LETTER_WIDTH, SYMBOL_WIDTH, LEGEND_WIDTH = 6.5, 25, 480  # roughly, in pixels

THEME: Any = {
    "config": {
        "background": "white",
        "view": {"continuousWidth": 480, "continuousHeight": 280, "stroke": None},
        "title": {"anchor": "start", "fontSize": 14, "offset": 10},
        "axis": {
            "labelFontSize": 11,
            "titleFontSize": 12,
            "titleFontWeight": "normal",
            "gridColor": "#eeeeee",
        },
        "legend": {"labelFontSize": 12, "titleFontSize": 12, "orient": "top"},
        "header": {"labelFontSize": 12, "titleFontSize": 12},
        "mark": {"color": INK},
        "range": {"category": PALETTE},
    }
}


def setup() -> None:
    """Give every Altair chart the book's look, and draw it in Jupyter with no network.

    Examples
    --------
    >>> import altair as alt
    >>> cl.charts.setup()
    >>> alt.theme.active
    'cuelearn'
    """
    from .renderer import render

    alt.theme.register("cuelearn", enable=True)(lambda: THEME)
    alt.renderers.register("cuelearn", render)
    alt.renderers.enable("cuelearn")


def colour(name: str, levels: Iterable[Any], title: str | None = None) -> alt.Color:
    """Colour by column `name`, giving each of the book's categories its usual colour.

    Examples
    --------
    >>> cl.charts.colour("category", ["voiced", "voiceless"]).to_dict()["scale"]["range"]
    ['#0072B2', '#D55E00']
    """
    domain = pd.Series(list(levels)).drop_duplicates().tolist()
    usual = {COLOURS[level]: level for level in reversed(domain) if level in COLOURS}
    given = {level: shade for shade, level in usual.items()}
    spare = [shade for shade in PALETTE if shade not in usual]
    others = [level for level in domain if level not in given]
    if len(others) > len(spare):
        scale = alt.Scale(domain=domain, scheme="tableau20")
    else:
        given |= dict(zip(others, spare, strict=False))
        scale = alt.Scale(domain=domain, range=[given[level] for level in domain])
    shade = alt.Color(field=field(name), type="nominal", scale=scale, legend=legend_of(domain))
    return shade.title(title and title_text(title))


def legend_of(levels: Sequence[Any]) -> alt.Legend:
    """A legend with solid symbols, in several lines if one would be wider than the chart."""
    longest = max((len(str(level)) for level in levels), default=0)
    fitting = max(1, int(LEGEND_WIDTH // (SYMBOL_WIDTH + LETTER_WIDTH * longest)))
    if len(levels) <= fitting:
        return alt.Legend(symbolOpacity=1)
    return alt.Legend(symbolOpacity=1, orient="top", columns=fitting, symbolLimit=0)


def slider(
    name: str, low: float, high: float, step: float, value: float, label: str
) -> alt.Parameter:
    """A slider for `chart.add_params`. Expressions in the chart refer to it by `name`.

    Examples
    --------
    >>> cl.charts.slider("gap", 0, 60, 1, 50, "Gap between means (ms)").name
    'gap'
    """
    control = alt.binding_range(min=low, max=high, step=step, name=f"{label} ")
    return alt.param(name=name, value=value, bind=control)


def age_slider(ages: Sequence[int], start: int) -> list[alt.Parameter]:
    """A slider through unevenly spaced `ages`, in trials, for ``chart.add_params(*...)``.

    Expressions in the chart can use `trials`, the chosen age, and `age_label`, that age as text.

    Examples
    --------
    >>> position, trials, label = cl.charts.age_slider([100, 5000, 90_000], start=5000)
    >>> position.param.value, trials.param.expr
    (1, '[100, 5000, 90000][age]')
    """
    ages = [int(age) for age in ages]
    choice("start", start, ages)
    return [
        slider("age", 0, len(ages) - 1, 1, ages.index(start), "Younger to older"),
        alt.param(name="trials", expr=f"{ages}[age]"),
        alt.param(name="age_label", expr="format(trials, ',') + ' trials'"),
    ]
