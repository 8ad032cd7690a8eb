import numpy as np
import pandas as pd
import pytest

import cuelearn_lite as cl


@pytest.mark.parametrize(
    "given, expected",
    [(2, 2.0), (pd.Series([0.1, 0.2]), [0.1, 0.205]), (["b"], ["b"]), (True, True)],
)
def test_a_right_answer_passes(given, expected, capsys):
    cl.check("the answer", given, expected, within=0.01)
    assert capsys.readouterr().out == "Right: the answer.\n"


@pytest.mark.parametrize(
    "given, expected, message",
    [
        (None, 0.5, "expected 0.5 but your code gave None"),
        (np.nan, 0.5, "gave nan"),
        (1, [1, 1], r"expected \[1, 1\] but your code gave 1"),
        ("p", "b", "expected 'b' but your code gave 'p'"),
        ("1", 1, "gave '1'"),
    ],
)
def test_a_wrong_answer_is_shown_beside_the_right_one(given, expected, message):
    with pytest.raises(AssertionError, match=message):
        cl.check("the answer", given, expected)
