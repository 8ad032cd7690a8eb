import pandas as pd
import pytest

from cuelearn_lite._stimuli import stimulus_table


def test_a_dict_gives_every_combination():
    table = stimulus_table({"VL": [125, 225], "F0": range(2), "Third": 280})
    assert table.to_dict("list") == {
        "VL": [125, 125, 225, 225],
        "F0": [0, 1, 0, 1],
        "Third": [280] * 4,
    }


def test_a_table_keeps_its_rows_and_a_series_is_one_row():
    table = pd.DataFrame({"VL": [125, 225], "F0": [0, 1]})
    assert stimulus_table(table).equals(table)
    assert stimulus_table(table.iloc[0]).equals(table.head(1))


@pytest.mark.parametrize("at", [None, {}])
def test_nothing_is_one_empty_row(at):
    assert stimulus_table(at).shape == (1, 0)


@pytest.mark.parametrize("at", [125, {"VL": []}, {"VL": [[1]]}, dict.fromkeys("abc", range(999))])
def test_anything_else_is_refused(at):
    with pytest.raises(ValueError, match="^at "):
        stimulus_table(at)
