"""From a table of trials, or of counts, to the arrays that the listener fits work on."""

import re
import warnings
from collections.abc import Iterator
from numbers import Real

import numpy as np
import pandas as pd

from .._checks import DataWarning, cell_numbers, refuse_reserved, short, usable_rows
from .curve import MAX_LAPSE, Counts
from .terms import Scales, term_names

LISTENER_COLUMN = re.compile(
    r"(?i)(listener|subj(ect)?|participant|part(?=.?id)|observer)[ _.]?(id|nr|no)?"
)
RESERVED = ["k", "n", "p", "term", "estimate", "lower", "upper", "note", "log_likelihood"]


def check_options(cues: list[str], by: list[str], lapse: float | str, floor: float | None) -> None:
    """Refuse an impossible lapse rate or floor, and names that the results need."""
    if lapse != "fit" and not (isinstance(lapse, Real) and 0 <= lapse <= MAX_LAPSE):
        raise ValueError(f'lapse must be "fit" or a rate from 0 to {MAX_LAPSE}, not {lapse!r}.')
    if floor is not None and not (isinstance(floor, Real) and 0 <= floor < 1):
        raise ValueError(f"floor must be a rate from 0 to below 1, such as 0.5, not {floor!r}.")
    refuse_reserved(cues, term_names(cues)[len(cues) :])
    refuse_reserved([*cues, *by], ["intercept", "lapse"])


def warn_if_pooled(data: pd.DataFrame, by: list[str]) -> None:
    """Point to `fit_listeners` if one curve is to be fitted to several people's trials."""
    for name in data.columns.drop_duplicates(keep=False):
        if name in by or not LISTENER_COLUMN.fullmatch(str(name)):
            continue
        people = data[name].groupby(cell_numbers(data, by)).nunique().max()
        if people > 2:
            warnings.warn(
                f"This pools the trials of {people:,} listeners (column {name!r}), so its "
                "intervals may be far too narrow and its slopes too shallow. Use "
                f"fit_listeners(..., listener={name!r}), or add {name!r} to `by`. To pool "
                "on purpose, drop that column.",
                DataWarning,
                stacklevel=3,
            )
            return


def _is_positive(responses: pd.Series, positive: object) -> pd.Series:
    """Which responses are the one whose probability is modelled."""
    counts = responses.astype(object).value_counts()
    labels = counts.index.tolist()
    if len(labels) > 2:
        found = ", ".join(f"{short(label)} ({n:,})" for label, n in counts.head(6).items())
        raise ValueError(
            f"Column {responses.name!r} must hold two responses, but holds {len(labels)}: "
            f"{found}. Correct or remove the others; or, if these are counts, pass `trials`."
        )
    if positive is None:
        if not set(labels) <= {0, 1}:
            raise ValueError(f"Say which of {short(labels)} to model, with `positive`.")
        positive = 1
    if len(labels) == 2 and positive not in labels:
        raise ValueError(
            f"positive={short(positive)} is not one of the responses, {short(labels)}."
        )
    return responses.isin([label for label in labels if label == positive])


def _whole_counts(k: pd.Series, n: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Counts of responses and of trials, without the rounding error of such as 0.07 * 100."""
    whole_k, whole_n = k.round(), n.round()
    error = np.maximum((k - whole_k).abs(), (n - whole_n).abs())
    allowed = (2e-7 * n).clip(1e-9, 0.01)  # enough for shares kept in single precision
    bad = (error > allowed) | (whole_k < 0) | (whole_k > whole_n)
    if bad.any() or not whole_n.any():
        raise ValueError(
            f"{k.name!r} must be a whole number of responses out of {n.name!r}, "
            f"not {k[bad.idxmax()]:.10g} out of {n[bad.idxmax()]:.10g}."
        )
    return whole_k, whole_n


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
    refuse_reserved([*by, *cues], RESERVED)
    rows, dropped = usable_rows(data, [*cues, *counted], [*by, response])
    if trials is None:
        k, n = _is_positive(rows[response], positive), pd.Series(1, rows.index)
    else:
        if positive is not None:
            raise ValueError(f"With `trials`, {response!r} holds counts: leave out `positive`.")
        k, n = _whole_counts(rows[response], rows[trials])
    counts = rows[by + cues].assign(k=k.astype(int), n=n.astype(int))[n > 0]
    cells = counts.groupby(by + cues, observed=True).sum().reset_index()
    if not by:
        return pd.DataFrame(index=[0]), cells.set_axis(np.zeros(len(cells), int)), dropped
    # Listeners come from the whole table, so that one with no usable trial still gets a row.
    everyone = data[by].reset_index(drop=True).groupby(by, observed=True).size().index
    listeners = everyone.to_frame(index=False)
    who = pd.MultiIndex.from_frame(listeners).get_indexer(pd.MultiIndex.from_frame(cells[by]))
    return listeners, cells.set_axis(who), dropped


def _span(cue: pd.Series) -> float:
    """A cue's range, unless it is 0 or one stray value would decide every weight and shift."""
    steps = np.unique(cue)
    gaps = np.abs(steps - np.median(steps))
    if len(steps) == 1:
        raise ValueError(f"{cue.name!r} never varies, so it can have no slope.")
    if gaps.max() > 200 * np.median(gaps):
        raise ValueError(
            f"{cue.name!r} holds {steps[gaps.argmax()]:g}, very far from its other values. "
            "Correct or remove that stimulus, or put the cue on a log scale."
        )
    return steps[-1] - steps[0]


def _mean_and_sd(x: np.ndarray, n: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each cue's mean and SD over trials, (listener, cue), from `x` (listener, cue, cell)."""
    share = (n / n.sum(axis=1, keepdims=True))[:, None]
    mean = np.vecdot(x, share)
    return mean, np.sqrt(np.vecdot((x - mean[:, :, None]) ** 2, share))


def batches(cells: pd.DataFrame, cues: list[str]) -> Iterator[tuple[np.ndarray, Counts, Scales]]:
    """`tally`'s cells as arrays, for some listeners at a time: their numbers, counts and scales.

    Listeners with about as many cells share a batch, padded with cells of no trials.
    """
    x, k, n = (cells[names].to_numpy(float) for names in (cues, "k", "n"))
    span = np.array([_span(cells[cue]) for cue in cues])
    mean, sd = _mean_and_sd(x.T[None], n[None])
    sizes = np.bincount(cells.index)
    order = np.argsort(cells.index, kind="stable")
    first_cell = sizes.cumsum() - sizes
    size_class = np.frexp(sizes)[1]  # the number of binary digits
    for digits in np.unique(size_class[sizes > 0]):
        who = np.flatnonzero(size_class == digits)
        slots = np.arange(sizes[who].max())
        rows = order[first_cell[who, None] + slots % sizes[who, None]]
        is_real = slots < sizes[who, None]
        own_x, own_k, own_n = x[rows].mT, k[rows] * is_real, n[rows] * is_real
        centre, unit = _mean_and_sd(own_x, own_n)
        unit[np.ptp(own_x, axis=2) == 0] = np.inf  # so that a constant cue scores 0 throughout
        scores = (own_x - centre[:, :, None]) / unit[:, :, None]
        design = np.ascontiguousarray(np.insert(scores, 0, 1, axis=1))
        scales = Scales(*np.broadcast_arrays(centre, unit, mean, sd, span))
        yield who, Counts(design, own_k, own_n), scales


def tidy(
    listeners: pd.DataFrame, terms: list[str], ends: np.ndarray, notes: np.ndarray
) -> pd.DataFrame:
    """A row per listener and term, from (listener, term, 3) estimates and interval ends."""
    table = listeners.loc[listeners.index.repeat(len(terms))].reset_index(drop=True)
    table["term"] = terms * len(listeners)
    table[["estimate", "lower", "upper"]] = ends.reshape(-1, 3)
    return table.assign(note=notes.ravel().tolist())


def printed(estimates: pd.DataFrame, max_rows: int) -> str:
    """A table of estimates as text. Its notes follow it, where a narrow screen can wrap them."""
    table = estimates.drop(columns="note")
    lines = [table.to_string(index=False, max_rows=max_rows, float_format="{:.3g}".format)]
    noted = estimates[estimates["note"] != ""].drop(columns=["estimate", "lower", "upper"])
    for *labels, note in noted.head(max_rows).itertuples(index=False):
        lines.append(f"{', '.join(map(str, labels))}: {note}")
    if len(noted) > max_rows:
        lines.append(f"There are {len(noted) - max_rows:,} more notes in .estimates")
    return "\n".join(lines)
