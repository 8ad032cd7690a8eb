import re

import numpy as np
import pandas as pd
import pytest
import vl_convert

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


@pytest.fixture
def draws():
    index = pd.MultiIndex.from_product(
        [["oral", "nasal"], range(2), range(30)], names=["context", "chain", "draw"]
    )
    table = index.to_frame(index=False)
    return table.assign(**{"b[ɛ].x": 100.0 * table["chain"] + table["draw"]})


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


def test_each_strand_of_spaghetti_is_one_draw(draws):
    chart = charts.spaghetti(draws.sample(frac=1, random_state=1), "context", "b[ɛ].x", lines=7)
    strands = rows(chart).groupby("line")["value"].agg(["size", "nunique", "first"])
    assert strands[["size", "nunique"]].to_numpy().tolist() == [[2, 1]] * 7
    assert strands["first"].iloc[[0, -1]].tolist() == [0, 129]
    assert drawn(chart).count('aria-roledescription="line mark"') == 7


def test_a_trace_shows_the_start_of_every_chain(draws):
    chart = charts.trace(draws.query("context == 'oral'")[::-1], "b[ɛ].x", draws=3)
    assert rows(chart)["value"].tolist() == [0, 1, 2, 100, 101, 102]
    assert drawn(chart).count('aria-roledescription="line mark"') == 2


def test_a_predictive_check_summarises_each_replicate_before_pooling():
    observed = pd.DataFrame({"truth": list("aaabbb"), "F1(Hz)": [1.0, 2, 3, 0, 2, 4]})
    copies = pd.concat(
        observed.assign(replicate=k, **{"F1(Hz)": k * observed["F1(Hz)"] + 50 * k})
        for k in range(41)
    )
    table = rows(charts.predictive_check(observed, copies, "F1(Hz)", "truth"))
    assert table["level"].tolist() == ["a", "b"]
    expected = [[1, 1, 20, 39], [2, 2, 40, 78]]
    np.testing.assert_allclose(table[["truth", "lower", "estimate", "upper"]], expected)
