import re

import numpy as np
import pandas as pd
import pytest
import vl_convert

import cuelearn_lite as cl
from cuelearn_lite import charts

MARKUP = "<b>ɪ</b> & 'x'"


@pytest.fixture
def summary():
    estimate = np.array([0.7, 0.9, 0.5, 0.6, 0.6, 0.8])
    table = pd.DataFrame(
        {
            "plt.who": ["b", "b", MARKUP, MARKUP, "a", "a"],
            "F1@50%": pd.Categorical(["oral", "nasal"] * 3, ["oral", "nasal"]),
            "measure": "bhattacharyya",
            "estimate": estimate,
            "lower": estimate - 0.1,
            "upper": estimate + 0.05,
        }
    )
    return pd.concat([table, table.assign(measure="euclidean", estimate=estimate + 1)])


def rows(chart):
    (values,) = chart.to_dict()["datasets"].values()
    return pd.DataFrame(values)


def drawn(chart):
    return vl_convert.vegalite_to_svg(chart.to_dict())


@pytest.mark.parametrize("split", ["colour", "panel"])
def test_intervals_are_drawn_in_order_with_labels_as_text(summary, split):
    before = summary.copy()
    svg = drawn(charts.intervals(summary, "plt.who", reference=0, **{split: "F1@50%"}))
    labels = re.findall(r">(a|b|&lt;b&gt;ɪ[^<]*)</text>", svg)
    assert [label[0] for label in labels] == ["&", "a", "b"]
    assert svg.count('aria-roledescription="circle"') == 6
    pd.testing.assert_frame_equal(summary, before)


def test_the_measure_asked_for_is_the_one_drawn(summary):
    chart = charts.interaction(summary, "F1@50%", colour="plt.who", measure="euclidean")
    np.testing.assert_allclose(rows(chart)["estimate"], [1.7, 1.9, 1.5, 1.6, 1.6, 1.8])
    svg = drawn(chart)
    assert svg.index(">oral<") < svg.index(">nasal<")
    with pytest.raises(ValueError, match="pillai"):
        charts.interaction(summary, "F1@50%", measure="pillai")


def test_an_interaction_can_have_a_line_for_each_speaker(summary):
    svg = drawn(charts.interaction(summary, "F1@50%", each="plt.who"))
    assert svg.count('aria-roledescription="line mark"') == 3


def test_rows_that_would_be_drawn_on_top_of_each_other_are_refused(summary):
    with pytest.raises(ValueError, match="differ in.*F1@50%"):
        charts.intervals(summary, "plt.who")
    with pytest.raises(ValueError, match="no rows"):
        charts.intervals(summary.iloc[:0], "plt.who")


def test_an_unconverged_fit_shows_even_after_retitling(summary):
    for converged in (True, False):
        table = summary.assign(converged=converged)
        chart = charts.intervals(table, "plt.who", colour="F1@50%").properties(title="Mine")
        assert ("not converged" in drawn(chart)) is not converged


def test_scatter_pairs_each_label_with_itself(summary):
    shuffled = summary.sample(frac=1, random_state=1)
    chart = charts.scatter(
        shuffled, "F1@50%", "oral", "nasal", label="plt.who", measure="bhattacharyya"
    )
    pairs = rows(chart).set_index("label")[["estimate_x", "estimate_y"]].T.to_dict("list")
    assert pairs == {"b": [0.7, 0.9], MARKUP: [0.5, 0.6], "a": [0.6, 0.8]}
    assert drawn(chart).count('aria-roledescription="circle"') == 3
    with pytest.raises(ValueError, match="Nasal"):
        charts.scatter(summary, "F1@50%", "oral", "Nasal", label="plt.who")


@pytest.fixture(scope="module")
def empirical():
    tokens = cl.datasets.simulated_pin_pen(speakers=3, tokens=120, seed=1).tokens
    tokens = tokens.query("not (speaker == 's03' and vowel == 'ɛ' and context == 'nasal')")
    by = ["speaker", "context"]
    return cl.empirical_overlap(tokens, ["F1", "F2"], "vowel", by, bootstrap=100, seed=1)


@pytest.mark.parametrize("measure", [None, "pillai"])
@pytest.mark.parametrize("draw", [charts.intervals, charts.interaction])
def test_bootstrapped_results_are_drawn_as_they_come(empirical, draw, measure):
    chart = draw(empirical, "speaker", colour="context", measure=measure)
    name = measure or "bhattacharyya"
    expected = empirical[[name, f"{name}_lower", f"{name}_upper"]]
    np.testing.assert_allclose(rows(chart)[["estimate", "lower", "upper"]], expected)


def test_a_row_with_no_estimate_is_not_lost_in_silence(empirical):
    assert drawn(charts.intervals(empirical, ["speaker", "context"])).count(">no estimate<") == 1
    assert ">No estimate to draw: 1<" in drawn(
        charts.scatter(empirical, "context", "oral", "nasal")
    )
    with pytest.raises(ValueError, match="no column 'Pillai'"):
        charts.intervals(empirical, ["speaker", "context"], measure="Pillai")


@pytest.mark.parametrize(
    "column, flag, fine, words",
    [("min_tokens", 0, 5, "No tokens"), ("extrapolated", True, False, "Outside the data")],
)
@pytest.mark.parametrize(
    "draw",
    [
        lambda table: charts.intervals(table, "plt.who", colour="F1@50%"),
        lambda table: charts.interaction(table, "F1@50%", each="plt.who"),
        lambda table: charts.scatter(table, "F1@50%", "oral", "nasal", label="plt.who"),
    ],
)
def test_rows_that_rest_on_the_model_alone_are_hollow(summary, draw, column, flag, fine, words):
    summary[column] = [flag] + [fine] * 11
    svg = drawn(draw(summary).properties(title="Mine"))
    (mark,) = re.findall(r'<path[^>]*aria-roledescription="point"[^>]*>', svg)
    key = re.findall(r"role-legend-symbol.*?(<path[^>]*>)", svg)[-1]
    assert f">{words}" in svg
    assert all('fill="white"' in path and 'stroke="#333333"' in path for path in (mark, key))
    assert "caveat" not in rows(draw(summary.assign(**{column: fine})))


def test_a_difference_is_titled_as_one():
    index = pd.MultiIndex.from_product([["a", "b"], ["oral", "nasal"], [0], range(5)])
    draws = index.to_frame(index=False, name=["speaker", "context", "chain", "draw"])
    draws["bhattacharyya"] = np.random.default_rng(1).random(20)
    rises = cl.difference(draws, "context", "nasal", "oral")
    title = ">Difference in Bhattacharyya affinity (nasal − oral)<"
    assert title in drawn(charts.intervals(cl.summarise(rises), "speaker"))
    assert title in drawn(charts.spaghetti(rises, "speaker", "bhattacharyya"))
    assert (
        "Difference" not in charts.intervals(cl.summarise(draws), "speaker", colour="context").title
    )


def test_an_open_interval_runs_past_all_the_others():
    table = pd.DataFrame({"who": ["a", "b"], "estimate": 1, "lower": 0, "upper": [2, np.inf]})
    closed, open_ended = rows(charts.intervals(table, "who"))["upper"]
    assert closed == 2 < open_ended


def test_levels_have_one_order_whatever_the_order_of_the_rows():
    table = pd.DataFrame({"who": ["b", "c", "a"], "n": [10, 9, 100], "estimate": 1})

    def order(chart):
        return re.findall(r">([abc]|9|10|100)</text>", drawn(chart))

    assert order(charts.interaction(table, "who")) == ["a", "b", "c"]
    assert order(charts.interaction(table, "n")) == ["9", "10", "100"]
    assert order(charts.intervals(table, "who", sort=False)) == ["b", "c", "a"]


@pytest.mark.parametrize("count, label", [(40, "s{}"), (4, "a rather long method name {}")])
def test_a_legend_is_no_wider_than_its_chart(count, label):
    table = pd.DataFrame({"x": "a", "who": map(label.format, range(count)), "estimate": 1})
    svg = drawn(charts.interaction(table, "x", colour="who").configure_legend(orient="top"))
    assert int(re.search(r'width="(\d+)"', svg)[1]) < 560
    assert f">{label.format(count - 1)}<" in svg
