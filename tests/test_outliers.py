import numpy as np
import pandas as pd
import pytest

import cuelearn_lite as cl

F, BY = ["F1", "F2"], ["speaker", "vowel"]


def corpus(speakers, n, gap=120, ratio=1, seed=0):
    """Two Gaussian vowels in Hz, the second `ratio` times as wide."""
    z = np.random.default_rng(seed).normal(size=(speakers, 2, n, 2))
    z[:, 1] *= ratio
    y = [450, 1900] + z * [45, 110]
    y[:, 1, :, 0] += gap
    table = pd.DataFrame(y.reshape(-1, 2), columns=F)
    table["speaker"] = np.arange(speakers).repeat(2 * n)
    return table.assign(vowel=np.tile(np.repeat(["ɪ", "ɛ"], n), speakers))


def found(table, by=BY):
    return cl.find_outliers(table, F, by).index.tolist()


@pytest.mark.parametrize("n", [1, 2, 3, 5, 10, 50, 1000])
def test_mistracked_tokens_are_found_in_cells_of_any_size(n):
    table = corpus(1000 // n, n)
    wrong = table.index[7::53]
    table.loc[wrong, "F1"] = table.loc[wrong, "F2"]
    table.loc[0, "F2"] = 9999
    assert found(table) == [0, *wrong]


@pytest.mark.parametrize("n", [3, 5, 10])
def test_one_speaker_with_few_tokens_is_screened(n):
    table = corpus(1, n)
    table.loc[1, "F1"] = 9999
    assert found(table) == [1]


@pytest.mark.parametrize("n, ratio", [(2, 1), (3, 1), (4, 1), (5, 2), (10, 3), (100, 1)])
def test_clean_gaussian_tokens_are_left_alone(n, ratio):
    table = corpus(30_000 // n, n, ratio=ratio)
    assert len(found(table)) < len(table) / 10_000


@pytest.mark.parametrize("n", [6, 8])
def test_a_lone_speakers_wide_vowel_is_not_held_to_the_narrow_ones_spread(n):
    speakers = [corpus(1, n, ratio=10, seed=seed) for seed in range(200)]
    assert sum(len(found(table, "vowel")) for table in speakers) <= 4  # 1 expected; 20 if held


@pytest.mark.parametrize("wrong", [[7], [7, 9]])
def test_errors_are_still_found_in_a_lone_speakers_wide_vowel(wrong):
    table = corpus(1, 6, ratio=5)
    table.loc[wrong, "F1"] = 9999
    table.loc[wrong[0], "F2"] = np.nan
    assert found(table) == wrong


def test_units_labels_and_order_change_nothing():
    table = corpus(20, 6)
    table.loc[[5, 100], "F1"] = 2100
    other = table.assign(F1=table["F1"] / 1000 - 3, vowel=table["vowel"].map({"ɪ": "z", "ɛ": "a"}))
    assert found(table) == sorted(found(other.sample(frac=1, random_state=0))) == [5, 100]


def test_rounded_values_that_mostly_tie_are_not_errors():
    table = corpus(200, 6)
    assert found(table.assign(F1=(table["F1"] / 150).round(), F2=1900)) == []


def test_a_second_pronunciation_is_kept():
    table = corpus(1, 100, gap=900)
    table.loc[180:, "F1"] -= 900  # a fifth of the /ɛ/ tokens are said as /ɪ/
    assert found(table) == []


def test_merged_vowels_with_two_modes_lose_neither():
    table = corpus(200, 10, gap=0)
    table["F2"] -= 3000 * np.random.default_rng(1).integers(2, size=len(table))
    assert len(found(table)) < len(table) / 100


def test_a_rare_vowel_far_from_the_rest_is_kept():
    assert found(corpus(1, 100, gap=900)[:103]) == []


@pytest.mark.corpus("raleigh")
def test_real_tails_are_left_alone():
    assert found(cl.datasets.raleigh()) == []
    assert found(cl.datasets.peterson_barney()) == []
