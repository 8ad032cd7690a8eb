"""From a table of trials, or of counts, to one row for each listener and stimulus."""

import numpy as np
import pandas as pd

from .._checks import require_columns, usable_rows
from .ideal import refuse_clashes

RESERVED = ["k", "n", "p", "term", "estimate", "lower", "upper", "note", "log_likelihood"]


def _is_positive(responses: pd.Series, positive: object) -> pd.Series:
    """Which responses are the one whose probability is modelled."""
    counts = responses.astype(object).value_counts()
    labels = counts.index.tolist()
    if len(labels) > 2:
        found = ", ".join(f"{label!r} ({n:,})" for label, n in counts.head(12).items())
        raise ValueError(
            f"Column {responses.name!r} must hold two responses, but holds {len(labels)}: "
            f"{found}. Correct or remove the others; or, if these are counts, pass `trials`."
        )
    if positive is None:
        if not set(labels) <= {0, 1}:
            raise ValueError(f"Say which of {labels} to model, with `positive`.")
        positive = 1
    if len(labels) == 2 and positive not in labels:
        raise ValueError(f"positive={positive!r} is not one of the responses, {labels}.")
    return responses.isin([label for label in labels if label == positive])


def tally(
    data: pd.DataFrame,
    cues: list[str],
    response: str,
    positive: object,
    by: list[str],
    trials: str | None,
) -> tuple[pd.DataFrame, pd.DataFrame, int]:
    """The listeners, their cells, and the number of rows left out.

    A cell is `k` positive responses in `n` trials. Its index is its listener's row number.
    """
    counted = [] if trials is None else [response, trials]
    names = [*by, *cues, *(counted or [response])]
    if not cues or len(set(names)) < len(names):
        raise ValueError(f"Name at least one cue, and give each column one role: {names}.")
    require_columns(data, names)
    refuse_clashes([*by, *cues], RESERVED)
    rows, dropped = usable_rows(data, [*cues, *counted], [*by, response])
    if trials is None:
        k, n = _is_positive(rows[response], positive), pd.Series(1, rows.index)
    else:
        k, n = rows[response], rows[trials]
        if positive is not None:
            raise ValueError(f"With `trials`, {response!r} holds counts: leave out `positive`.")
        bad = (k < 0) | (k > n) | (k % 1 != 0) | (n % 1 != 0)
        if bad.any() or not n.any():
            raise ValueError(
                f"{response!r} must be a whole number of responses out of {trials!r}, "
                f"not {k[bad.idxmax()]:g} out of {n[bad.idxmax()]:g}."
            )
    counts = rows[by + cues].assign(k=k.astype(int), n=n.astype(int))[n > 0]
    cells = counts.groupby(by + cues, observed=True).sum().reset_index()
    if not by:
        return pd.DataFrame(index=[0]), cells.set_axis(np.zeros(len(cells), int)), dropped
    # Listeners come from the whole table, so that one with no usable trial still gets a row.
    everyone = data[by].reset_index(drop=True).groupby(by, observed=True).size().index
    listeners = everyone.to_frame(index=False)
    who = pd.MultiIndex.from_frame(listeners).get_indexer(pd.MultiIndex.from_frame(cells[by]))
    return listeners, cells.set_axis(who), dropped


def tidy(
    listeners: pd.DataFrame, terms: list[str], ends: np.ndarray, notes: np.ndarray
) -> pd.DataFrame:
    """A row per listener and term, from (listener, term, 3) estimates and interval ends."""
    table = listeners.loc[listeners.index.repeat(len(terms))].reset_index(drop=True)
    table["term"] = terms * len(listeners)
    table[["estimate", "lower", "upper"]] = ends.reshape(-1, 3)
    return table.assign(note=notes.ravel().tolist())
