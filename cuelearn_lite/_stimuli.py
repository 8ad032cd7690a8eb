"""Stimuli, from the several ways in which a user may write them."""

from collections.abc import Mapping
from itertools import product
from math import prod
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ._checks import MAX_ROWS, require_columns, short, usable_rows

At: TypeAlias = pd.DataFrame | pd.Series | Mapping[str, ArrayLike] | None


def stimulus_table(at: At) -> pd.DataFrame:
    """`at` as a table, with a row per stimulus.

    A table is returned as it is. A dict or Series of values, or of lists of them, gives every
    combination, with the last cue changing fastest. None gives one row with no columns.
    """
    if isinstance(at, pd.DataFrame):
        return at
    if at is None:
        at = {}
    if not isinstance(at, Mapping | pd.Series):
        raise ValueError(f"at must be a table, or a dict like {{'VL': [125]}}, not {short(at)}.")
    steps = {cue: np.atleast_1d(values) for cue, values in at.items()}
    for cue, values in steps.items():
        if values.ndim > 1 or len(values) == 0:
            raise ValueError(f"at needs a value or a list of values for {short(cue)}.")
    if prod(map(len, steps.values())) > MAX_ROWS:
        raise ValueError(f"at has more than {MAX_ROWS:,} combinations of values.")
    return pd.DataFrame(list(product(*steps.values())), columns=list(steps))


def cue_values(stimuli: pd.DataFrame, cues: list[str]) -> pd.DataFrame:
    """The cues as numbers, in the complete rows of `stimuli`, which keep their index."""
    require_columns(stimuli, cues)
    numbered = stimuli[cues].assign(_row=np.arange(len(stimuli)))
    clean = usable_rows(numbered, cues, ["_row"])[0]
    return clean[cues].set_axis(stimuli.index[clean["_row"]])
