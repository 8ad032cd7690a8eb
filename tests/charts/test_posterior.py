import numpy as np
import pandas as pd
import pytest
import vl_convert

from cuelearn_lite import charts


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


def test_draws_that_rest_on_no_tokens_are_marked(draws):
    draws["min_tokens"] = np.where(draws["context"] == "nasal", 0, 9)
    svg = drawn(charts.spaghetti(draws, "context", "b[ɛ].x", lines=3))
    assert svg.count('aria-roledescription="point"') == 3 and ">No tokens" in svg
