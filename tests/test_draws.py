import numpy as np
import pandas as pd
import pytest
from scipy import stats

import cuelearn_lite as cl


@pytest.fixture
def table():
    """Two conditions that share a large error and differ by exactly 1 or 2."""
    shared = np.random.default_rng(0).normal(size=100)
    cells = [("a", "oral", 9, 0), ("a", "nasal", 0, 1), ("b", "oral", 4, 5), ("b", "nasal", 6, 7)]
    return pd.concat(
        pd.DataFrame(
            {"speaker": s, "context": c, "min_tokens": n, "chain": 0, "draw": range(100)}
        ).assign(x=shared + x)
        for s, c, n, x in cells
    )


def test_summaries_match_a_known_skewed_distribution():
    x = stats.expon.ppf((np.arange(10_000) + 0.5) / 10_000)
    draws = pd.DataFrame({"chain": 0, "draw": range(10_000), "x": x})
    ends = ["estimate", "lower", "upper"]
    assert np.allclose(cl.summarise(draws)[ends], [1, *stats.expon.interval(0.95)], atol=0.003)
    shortest = cl.summarise(draws, point="median", interval="hdi", level=0.9)
    assert np.allclose(shortest[ends], [np.log(2), 0, np.log(10)], atol=0.003)


def test_summaries_keep_their_labels_and_take_in_added_columns(table):
    table = table.assign(twice=2 * table.x).sample(frac=1, random_state=0)
    found = cl.summarise(table).set_index(["speaker", "context", "measure"]).estimate
    expected = table.groupby(["speaker", "context"])[["x", "twice"]].mean().stack()
    assert np.allclose(found.sort_index(), expected.sort_index())


def test_differences_are_taken_within_draws_in_any_row_order(table):
    draws = cl.difference(table.sample(frac=1, random_state=0), "context", "nasal", "oral")
    found = cl.summarise(draws)
    assert np.allclose(found[["lower", "upper"]], [[1, 1], [2, 2]])
    assert found.min_tokens.tolist() == [0, 4]
    assert set(found.context) == {"nasal − oral"}


def test_a_label_that_goes_with_the_condition_does_not_block_a_difference(table):
    table.insert(1, "gender", table.speaker.map({"a": "f", "b": "m"}))
    found = cl.summarise(cl.difference(table, "speaker", "b", "a"))
    assert np.allclose(found.estimate, [5, 6])
    assert set(found.gender) == {"m − f"}


def test_bad_requests_are_refused(table):
    with pytest.raises(ValueError, match="do not pair up"):
        cl.difference(table.iloc[1:], "context", "nasal", "oral")
    with pytest.raises(ValueError, match="nasl"):
        cl.difference(table, "context", "nasl", "oral")
    with pytest.raises(ValueError, match="level"):
        cl.summarise(table, level=95)
    with pytest.raises(ValueError, match="'x' has missing"):
        cl.summarise(table.assign(x=np.nan))


def estimates(table, labels):
    return cl.summarise(table).set_index([*labels, "measure"]).estimate.sort_index()


@pytest.mark.parametrize("speakers", [["a", "b"], [1, 2], [0.5, 1.5], [False, True]])
def test_roles_survive_any_order_of_columns_and_merged_numbers(table, speakers):
    rng = np.random.default_rng(0)
    table["speaker"] = table.speaker.map(dict(zip("ab", speakers, strict=True)))
    table = table.assign(high=table.x > 1, sign=np.sign(table.x).astype(int))
    people = pd.DataFrame({"speaker": speakers, "age": [31, 64], "height": [1.7, np.nan]})
    merged = table.merge(people.assign(local=[True, False]))
    expected = table.groupby(["speaker", "context"])[["x", "high", "sign"]].mean().stack()
    for _ in range(4):
        shuffled = merged[rng.permutation(merged.columns)].sample(frac=1, random_state=rng)
        assert np.allclose(estimates(shuffled, ["speaker", "context"]), expected.sort_index())
        assert {"age", "height", "local"} < set(cl.summarise(shuffled))
        rise = cl.summarise(cl.difference(shuffled, "context", "nasal", "oral"), measures="x")
        assert rise.set_index("age").estimate.to_dict() == pytest.approx({31: 1, 64: 2})


def test_a_numeric_label_is_still_one_when_draws_were_filtered_out(table):
    table = table.assign(speaker=table.speaker.map({"a": 1, "b": 2})).drop(columns="min_tokens")
    kept = table.query("x > 0")
    expected = kept.groupby(["speaker", "context"]).x.mean()
    assert np.allclose(estimates(kept, ["speaker", "context"]), expected)


def test_a_test_that_every_draw_passes_is_still_a_measure(table):
    found = cl.summarise(table.assign(finite=table.x < 100)).query("measure == 'finite'")
    assert found.estimate.tolist() == [1, 1, 1, 1]


def test_measures_can_be_named(table):
    found = cl.summarise(table.assign(twice=2 * table.x, zero=0.0), measures=["zero", "x"])
    assert found.measure.tolist() == ["zero", "x"] * 4
    with pytest.raises(ValueError, match="measures must be one of"):
        cl.summarise(table, measures="context")


def test_a_merged_label_that_differs_by_cell_does_not_block_a_difference(table):
    cells = table[["speaker", "context"]].drop_duplicates().assign(words=[3, 5, 5, 3])
    found = cl.summarise(cl.difference(table.merge(cells), "context", "nasal", "oral"))
    assert found.words.tolist() == ["5 − 3", "3 − 5"]
    assert np.allclose(found.estimate, [1, 2])


def test_different_speakers_are_never_paired_by_their_order(table):
    table["speaker"] += table.context
    with pytest.raises(ValueError, match="differ in.*speaker"):
        cl.difference(table, "context", "nasal", "oral")
