"""What an adapter is given: its confidences and labelled tokens, checked and summed."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .._checks import checked_columns, choice, short
from ..categories import Categories
from ..outliers import LIMIT, gross_errors, report

# A token heard alone has no others to be judged by, and a new talker may be far from what was
# expected. So beliefs alone condemn only what no talker could say, such as a code of 999.
LIMIT_ALONE = 4 * LIMIT
RARE = 1e-6  # and only what is this rare under Student's t, whose tails are heavy when ν is small


def confidences(name: str, given: ArrayLike | Mapping[str, float], names: list[str]) -> pd.Series:
    """A confidence for each category, from one number, a list in order, or a dict or Series."""
    if isinstance(given, Mapping | pd.Series):
        values = np.array([given.get(category, np.nan) for category in names])
        fits = len(given) == len(names)
    else:
        values = np.asarray(given)
        fits = values.shape in [(), (len(names),)]
    if not (fits and values.dtype.kind in "fiu" and (values > 0).all()):
        raise ValueError(
            f"{name} must be a number above 0 (np.inf for certainty), or one for each of "
            f"{short(names)}, not {short(given)}."
        )
    return pd.Series(np.full(len(names), values, float), names, name=name)


def labelled_tokens(
    tokens: pd.DataFrame, categories: Categories, label: str, by: list[str]
) -> tuple[pd.DataFrame, np.ndarray]:
    """The complete rows, which keep their index, and the number of each one's category."""
    columns = [*categories.cues, label, *by]
    if len(set(columns)) < len(columns):
        raise ValueError(f"The cues, label and groups must be different columns: {short(columns)}.")
    rows = checked_columns(tokens, categories.cues, [label, *by], measured=categories.cues)
    rows = rows.set_axis(tokens.index).dropna()
    which = pd.Index(categories.names).get_indexer(pd.Index(rows[label]))
    if (which < 0).any():
        unknown = rows[label][which < 0].drop_duplicates().tolist()
        raise ValueError(
            f"Column {label!r} holds {short(unknown)}, but the adapter's categories are "
            f"{short(categories.names)}. Respell those labels, or leave their rows out."
        )
    return rows, which


def plausible(
    rows: pd.DataFrame,
    cues: list[str],
    by: list[str],
    distances: np.ndarray,
    nu: np.ndarray,
    which: np.ndarray,
    outliers: str,
) -> np.ndarray:
    """Mark the rows that are not gross errors, and count the others in a warning.

    `distances` is (category, token), in SDs of what the adapter expects. It vouches for tokens
    that the table cannot, such as the only /p/ among many /b/s.
    """
    from scipy.special import stdtr

    choice("outliers", outliers, ["drop", "keep"])
    unexpected = distances[which, np.arange(len(rows))] > LIMIT
    if outliers == "keep" or not unexpected.any():
        return np.ones(len(rows), bool)
    absurd = (distances > LIMIT_ALONE) & (2 * stdtr(nu[:, None], -distances) < RARE)
    errors = absurd.all(axis=0) | (unexpected & gross_errors(rows, cues, by))
    advice = "Check that they are in the categories' units."
    report(rows, errors, "far from what the adapter expects", advice)
    return ~errors


def earlier_tokens(
    x: np.ndarray, chosen: np.ndarray, group: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each row of x (token, cue): n, x̄ and S of the chosen rows above it in its group."""

    def earlier_sum(values: np.ndarray) -> np.ndarray:
        flat = pd.DataFrame(values.reshape(len(values), np.prod(values.shape[1:], dtype=int)))
        return (flat.groupby(group).cumsum() - flat).to_numpy().reshape(values.shape)

    n = earlier_sum(chosen.astype(float))
    x_bar = earlier_sum(x * chosen[:, None]) / np.maximum(n, 1)[:, None]
    # Welford's step: what each token adds to S. It subtracts no large numbers.
    miss = x - x_bar
    share = chosen * n / (n + 1)
    S = earlier_sum(share[:, None, None] * miss[:, :, None] * miss[:, None, :])
    return n, x_bar, S
