"""Every chart draws users' labels and column names as text, and saves them safely as HTML."""

import json
import re
from xml.etree import ElementTree

import altair as alt
import numpy as np
import pandas as pd
import pytest
import vl_convert

import cuelearn_lite as cl
from cuelearn_lite import charts

SCRIPT = "</script><b>x</b><!--"
LABELS = ["constructor", "__proto__", "toString", "if", "r\\", "a'b\"c\\u", SCRIPT]
# Each is a set of column names: two of numbers, then three of labels.
NAMES = [
    ["Formant (F1)", "F1@20%", "a.b", "x[0]", "a:Q"],
    ["constructor", "__proto__", "toString", "if", "valueOf"],
    ['C:\\users\\"x\\', SCRIPT, "it's\na\\", "two\nlines", '"'],
]


def drawn_text(chart):
    svg = vl_convert.vegalite_to_svg(chart.to_dict(validate=False))
    assert "NaN" not in svg and "undefined" not in svg
    texts = ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")
    return ["".join(text.itertext()).replace("\N{WORD JOINER}", "") for text in texts]


def table(names, repeats=1):
    """Every label in each of two columns, two in a third, and two columns of numbers."""
    a, b, first, second, third = names
    index = pd.MultiIndex.from_product([LABELS, LABELS[:2], LABELS[:2], range(repeats)])
    rows = index.to_frame(index=False, name=[first, second, third, "draw"])
    rows[[a, b]] = np.random.default_rng(1).normal(size=(len(rows), 2))
    return rows.assign(chain=0)


def estimates(names):
    rows = table(names)
    return rows.assign(measure=names[0], estimate=rows[names[0]], lower=-3.0, upper=3.0)


def listener_fit(names):
    a, b, first, second, _ = names
    cells = table(names, 6)
    cells[a], cells[b] = cells["draw"] % 3, cells["draw"] // 3
    cells = cells.assign(k=2 + 6 * cells[a] + cells[b], n=20)
    return cl.fit_psychometric(cells, [a, b], "k", trials="n", by=[second, first], lapse=0)


def histograms(a, b, first, second, third):
    tokens = table([a, b, first, second, third], 3)
    curves = cl.Categories.estimate(tokens, [a, b], first)
    return charts.cue_histograms(tokens, [a, b], first, curves=curves, unit="")


def responses(a, b, first, second, third):
    cells = table([a, b, first, second, third]).assign(k=1, n=2, p=0.5)
    return charts.response_curves(cells, cells, a, second, first, y_title=b)


def check(a, b, first, second, third):
    data = table([a, b, first, second, third], 3)
    copies = pd.concat([data.assign(replicate=0), data.assign(replicate=1)])
    return charts.predictive_check(data, copies, a, first, panel=second)


def scrubber(*names):
    truth = cl.Categories.estimate(table(names, 3), [names[0]], names[2])
    learners = cl.learn(truth, [names[0]], learners=1, trials=10, snapshots=[0], seed=1)
    return charts.mixture_scrubber(learners, names[0], truth)


def ellipses(*names):
    clouds = charts.summarise_clouds(table(names, 3), names[:2], names[2:4])
    clouds[names[4]] = clouds.index % 2
    return charts.ellipse_plot(
        clouds, names[:2], names[3], by=names[2], along=names[4], title=names[0]
    )


def ribbons(a, b, first, second, third):
    rows = estimates([a, b, first, second, third])
    return charts.ribbon(rows, b, colour=first, panel=second, points=rows, label=third)


def surface(*names):
    grid = pd.DataFrame({"d1": [5, 5, 9, 9], "d2": [20, 30, 20, 30], "drop": 0, names[0]: 1})
    return charts.likelihood_surface(grid, pd.DataFrame({"d1": 9, "d2": 30, "label": LABELS}), 0.01)


def traces(*names):
    draws = pd.DataFrame({"chain": 0, "draw": range(3)} | dict.fromkeys(LABELS, [1.0, 3, 2]))
    return charts.trace(draws, LABELS)


CHARTS = {
    "cue_histograms": histograms,
    "ellipse_plot": ellipses,
    "interaction": lambda *n: charts.interaction(estimates(n), n[2], colour=n[3], panel=n[4]),
    "intervals": lambda *n: charts.intervals(
        estimates(n), n[2], colour=n[3], panel=n[4], truth=n[1], sort=False
    ),
    "likelihood_surface": surface,
    "listener_intervals": lambda *n: charts.listener_intervals(
        listener_fit(n), n[:2]
    ).configure_axis(labelLimit=0),
    "mixture_scrubber": scrubber,
    "population": lambda *n: charts.population(table(n), n[0], n[1], n[2]),
    "predictive_check": check,
    "psychometric": lambda *n: charts.psychometric(listener_fit(n)),
    "response_curves": responses,
    "ribbon": ribbons,
    "rule_curves": lambda *n: charts.rule_curves(np.arange(2), dict.fromkeys(LABELS, np.eye(2))),
    "scatter": lambda *n: charts.scatter(estimates(n), n[3], *LABELS[:2], label=n[4], panel=n[2]),
    "spaghetti": lambda *n: charts.spaghetti(
        table(n, 2).drop_duplicates([n[2], n[3], "draw"]), n[2], n[0], colour=n[3]
    ),
    "trace": traces,
    "trading_panels": lambda *n: charts.trading_panels(
        pd.DataFrame({"panel": LABELS, "VOT": 0, "VL": 125, "p": 0.5})
    ),
    "vowel_plot": lambda *n: charts.vowel_plot(table(n, 3), n[:2], n[2], by=n[3], dash=n[4]),
}
TAKE_NO_TEXT = {"d_prime_explorer", "mixture_explorer", "trading_explorer"}
FIXED_COLUMNS = {"likelihood_surface", "rule_curves", "trace", "trading_panels"}
NOT_CHARTS = {"COLOURS", "age_slider", "colour", "setup", "slider", "summarise_clouds"}
CASES = [(name, k) for name in CHARTS for k in range(1 if name in FIXED_COLUMNS else len(NAMES))]


def test_no_chart_is_left_out_of_these_tests():
    tested_elsewhere = {"spectrogram"}  # in test_sounds.py
    assert set(charts.__all__) == set(CHARTS) | TAKE_NO_TEXT | NOT_CHARTS | tested_elsewhere


@pytest.mark.parametrize("name, k", CASES)
def test_awkward_labels_and_names_are_drawn_as_text(name, k):
    drawn = "\n".join(drawn_text(CHARTS[name](*NAMES[k])))
    expected = [] if name == "mixture_scrubber" else LABELS
    if name not in FIXED_COLUMNS:
        expected = [*expected, NAMES[k][0]]
    assert [text for text in expected if text not in drawn] == []


def test_a_label_cannot_end_the_script_in_a_saved_page(tmp_path):
    def page(label):
        chart = charts.intervals(pd.DataFrame({label: [label], "estimate": 1}), label)
        joined = alt.hconcat(chart, chart, title=label, description=label)
        joined.save(tmp_path / "chart.html")
        return joined.to_html() + (tmp_path / "chart.html").read_text("utf-8")

    awkward, plain = page(SCRIPT), page("plain")
    for markup in "</script>", "<b>", "<!--":
        assert awkward.count(markup) == plain.count(markup)
    start = re.search(r"var spec = (?=\{\")", awkward).end()
    assert json.JSONDecoder().raw_decode(awkward, start)[0]["title"] == SCRIPT


def test_altairs_own_notebook_output_is_safe_too():
    chart = charts.intervals(pd.DataFrame({"who": [SCRIPT], "estimate": 1}), "who")
    with alt.renderers.enable("default"):
        assert SCRIPT not in chart._repr_mimebundle_()["text/html"]


def test_colour_takes_any_column_that_vega_can():
    name = "a.b['c']"
    data = {"values": [{name: label} for label in LABELS]}
    chart = alt.Chart(data).mark_point().encode(charts.colour(name, LABELS))
    assert set(LABELS) <= set(drawn_text(chart))
    with pytest.raises(ValueError, match="'constructor'.*rename"):
        charts.colour("constructor", LABELS)
