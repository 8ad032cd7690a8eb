import numpy as np
import pandas as pd
import pytest

import cuelearn_lite as cl
from cuelearn_lite._checks import cell_numbers, require_columns, usable_rows

pytestmark = pytest.mark.filterwarnings("error")
HERTZ = np.random.default_rng(0).normal(600, 80, 30)


@pytest.mark.parametrize(
    "name, values",
    [(name, HERTZ) for name in ["F1", "f2_hz", "F1@50%", "F1(Hz)", "meanF1", "Formant 2", "height"]]
    + [("F1", HERTZ / 1000), ("F1", [20, *HERTZ]), ("F1", [400, 700])],
)
def test_a_formant_of_zero_is_not_a_measurement(name, values):
    with pytest.warns(cl.DataWarning, match="1 with 0 in"):
        rows, dropped = usable_rows(pd.DataFrame({name: [0, *values]}), [name], measured=[name])
    assert (rows[name].tolist(), dropped) == (list(values), 1)


@pytest.mark.parametrize(
    "name, values",
    [
        ("F1", [-1.2, 0.4]),
        ("F0", [1, 2, 3] * 3),
        ("F2_drop", [100, 150, 200, 250, 300, 400] * 3),
        ("F2_drop", np.abs(HERTZ - 600)),
        ("VOT", HERTZ / 10),
    ],
)
def test_a_true_zero_is_kept(name, values):
    assert usable_rows(pd.DataFrame({name: [0, *values]}), [name], measured=[name])[1] == 0


def test_a_stimulus_never_loses_a_value():
    assert usable_rows(pd.DataFrame({"F1": [0, -1, *HERTZ]}), ["F1"])[1] == 0


def test_a_second_failure_code_does_not_hide_the_first():
    table = pd.DataFrame({"F1": [0] * 40 + [-1, *HERTZ]})
    with pytest.warns(cl.DataWarning, match="41 with 0 or -1 in 'F1'"):
        assert usable_rows(table, ["F1"], measured=["F1"])[0]["F1"].tolist() == list(HERTZ)


@pytest.mark.parametrize(
    "labels",
    [["IH", "EH", "ih"], ["nasal", "Nasal"], ["ɪ", "ɪ "], ["é", "e\u0301"], ["m"] * 9 + ["M"]],
)
def test_labels_that_look_alike_are_named_but_never_merged(labels):
    with pytest.warns(cl.DataWarning) as caught:
        rows, _ = usable_rows(pd.DataFrame({"label": labels}), [], ["label"])
    assert repr(labels[0]) in str(caught[0].message)
    assert repr(labels[-1]) in str(caught[0].message)
    assert rows["label"].tolist() == labels


@pytest.mark.parametrize("labels", [["i", "I", "e:", "E:"], ["PONdiss", "ponDISS"], ["01", "1"]])
def test_labels_meant_to_differ_pass_quietly(labels):
    assert usable_rows(pd.DataFrame({"label": labels}), [], ["label"])[1] == 0


@pytest.mark.parametrize(
    "values, cause",
    [(["1", "12 ms"], "'12 ms'"), ([1, np.inf], "infinite"), ([], "0 rows"), ([None], "No row")],
)
def test_unusable_columns_are_refused(values, cause):
    with pytest.raises(ValueError, match=cause):
        usable_rows(pd.DataFrame({"VOT": values}), ["VOT"])


def test_a_wrong_name_gets_the_nearest():
    table = pd.DataFrame(columns=["Speaker", "F1(Hz)", "word"])
    with pytest.raises(ValueError, match="'Speaker'.*letter case"):
        require_columns(table, ["speaker"])
    with pytest.raises(ValueError, match=r"Nearest matches: \['F1\(Hz\)'\]"):
        require_columns(table, ["F1"])


@pytest.mark.parametrize("sort", [True, False])
@pytest.mark.parametrize("by", [["text"], ["factor", "number"], ["mixed", "flag", "text"]])
def test_cells_are_numbered_as_pandas_numbers_groups(by, sort):
    rng = np.random.default_rng(0)
    labels = {
        "text": ["b", "a", "C", None],
        "factor": pd.Categorical(["x", "z", None, "x"], ["z", "unused", "x"]),
        "number": [2.5, -1, np.nan, 10],
        "mixed": [3, "three", 1, 1],
        "flag": [True, False, True, True],
    }
    rows = pd.DataFrame(labels).sample(60, replace=True, random_state=0, ignore_index=True)
    for name in rows:
        rows[name] = rows[name].array.take(rng.permutation(60))
    expected = rows.groupby(by, observed=True, dropna=False, sort=sort).ngroup()
    assert cell_numbers(rows, by, sort).tolist() == expected.tolist()
