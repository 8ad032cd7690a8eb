"""A study of many listeners, checked and arranged for `fit_listeners`.

A curve is one listener in one condition.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from .._checks import cell_numbers, refuse_reserved, short
from . import _floors, _notes
from ._optimise.peaks import Likelihood, find_peaks
from ._responses import batches, tally
from .terms import Scales, term_names

MIN_LISTENERS = 3
MAX_CONDITIONS = 200
MAX_CURVES = 10_000


class Study(NamedTuple):
    """The responses, and who gave them in which condition."""

    cues: list[str]
    curves: pd.DataFrame  # the labels of each curve: `by`, then the listener
    conditions: pd.DataFrame  # the labels of each condition
    condition: np.ndarray  # (curve,): a row of `conditions`
    listener: np.ndarray  # (curve,): a number for each person
    cells: pd.DataFrame
    dropped: int
    counts: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]  # as `Responses` begins
    scales: Scales  # one row, which all curves share
    lapse: float | None  # None if it is to be fitted
    lapse_held: bool  # whether it was to be fitted, but cannot be
    floor: float


def arrange(
    data: pd.DataFrame,
    cues: list[str],
    response: str,
    positive: object,
    listener: str,
    by: list[str],
    trials: str | None,
    lapse: float | str,
    floor: float | None,
) -> Study:
    """Count the responses, and refuse a study that cannot show a population's curves."""
    refuse_reserved(by, term_names(cues)[len(cues) :])
    everyone, cells, dropped = tally(data, cues, response, positive, [*by, listener], trials)
    _floors.refuse_responses_below(floor or 0.0, cells)
    present, curve = np.unique(cells.index, return_inverse=True)
    curves = everyone.iloc[present].reset_index(drop=True)
    cells = cells.set_axis(curve).sort_index(kind="stable")
    condition = cell_numbers(curves, by)
    conditions = curves[by].iloc[np.unique(condition, return_index=True)[1]].reset_index(drop=True)
    _check_sizes(conditions, condition, listener)

    # Whether a slope or a lapse rate can be measured depends on all of a condition's stimuli.
    by_condition = cells[[*cues, "k", "n"]].set_axis(condition[cells.index])
    pooled = by_condition.groupby([by_condition.index.to_numpy(), *cues]).sum().reset_index(cues)
    measurable = False
    for which, counts, scales in batches(pooled, cues):
        if (stuck := _notes.lacks_a_slope(counts)).any():
            raise ValueError(
                f"The slopes of {short(cues)} cannot all be found"
                f"{_within(conditions, which[stuck][0])}: a cue is constant, or follows from "
                "the others."
            )
        measurable |= bool(_notes.can_measure_lapses(counts).any())
        mean, sd, span = scales.mean[:1], scales.sd[:1], scales.span[:1]
    if cells["k"].sum() in (0, cells["n"].sum()):
        raise ValueError(
            f"Column {response!r} holds one response throughout, so there is no curve."
        )
    held = lapse == "fit" and not measurable
    fixed = 0.0 if held else None if lapse == "fit" else float(lapse)
    if floor is None:
        _refuse_a_floor(cells, pooled, cues, lapse)

    scores = (cells[cues].to_numpy(float) - mean) / sd
    x = np.ascontiguousarray(np.insert(scores, 0, 1, axis=1).T)
    k, n = np.array(cells["k"], float), np.array(cells["n"], float)
    starts = np.searchsorted(cells.index, np.arange(len(curves) + 1))
    return Study(
        cues,
        curves,
        conditions,
        np.array(condition, np.int64),
        np.array(cell_numbers(curves, [listener]), np.int64),
        cells.reset_index(drop=True),
        dropped,
        (x, k, n, starts),
        Scales(mean, sd, mean, sd, span),
        fixed,
        held,
        float(floor or 0),
    )


def _within(conditions: pd.DataFrame, number: int) -> str:
    """Words that name a condition in a message, if there are conditions."""
    labels = conditions.iloc[[number]].to_dict("records")
    return f" in {short(labels[0])}" if labels else ""


def _check_sizes(conditions: pd.DataFrame, condition: np.ndarray, listener: str) -> None:
    """Refuse too few listeners to show their spread, or more than can be sampled."""
    sizes = np.bincount(condition)
    if sizes.min() < MIN_LISTENERS:
        raise ValueError(
            f"Too few listeners: column {listener!r} names {sizes.min()}"
            f"{_within(conditions, int(sizes.argmin()))}, and it takes at least "
            f"{MIN_LISTENERS} to see how they differ. To describe each alone, use fit_psychometric."
        )
    if len(sizes) > MAX_CONDITIONS or len(condition) > MAX_CURVES:
        raise ValueError(
            f"There are {len(sizes):,} conditions, and {len(condition):,} pairs of a listener and "
            f"a condition. The limits are {MAX_CONDITIONS:,} and {MAX_CURVES:,}."
        )


def _refuse_a_floor(
    cells: pd.DataFrame, pooled: pd.DataFrame, cues: list[str], lapse: float | str
) -> None:
    """Refuse responses that level off at chance, as `fit_psychometric` does.

    Pooled trials are quick to test, but one listener who always says yes gives them a floor.
    So they only raise the suspicion, and each listener's own trials decide.
    """
    for table in pooled, cells:
        gains = _floors.blank_gains(table.index.max() + 1)
        for who, counts, _ in batches(table, cues):
            usable = _notes.obstacles(counts) == ""
            if usable.any():
                counts = counts.take(usable)
                likelihood = Likelihood(counts, 0.0, _notes.lapse_limits(counts, lapse))
                gains[who[usable]] = _floors.floor_gains(likelihood, find_peaks(likelihood, True))
        if not (gains > 0).any():
            return
    _floors.refuse_a_floor(gains, cells)
