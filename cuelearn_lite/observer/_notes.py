"""What listeners' responses can and cannot show, and the notes and refusals that say so."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ._optimise.peaks import Likelihood, Peaks, penalised_peaks
from .curve import LAPSE, MAX_LAPSE, Counts, log_prior
from .terms import term_names

FLOORS = (1 / 2, 1 / 3, 1 / 4)  # chance accuracy with two, three and four alternatives
# Gains in log-likelihood from fitting a floor.
DECISIVE = 5.0  # the responses are 150 times as likely
SUSPICIOUS = (0.0, 2.0, 2.0)  # for each floor; the lower ones are easily mimicked by chance
# With enough trials any misfit is significant. A true floor gains about 0.015 a trial, and
# pooling real listeners who have none gains up to 0.003.
LEAST_GAIN_A_TRIAL = 0.004


class Findings(NamedTuple):
    """What came to light while fitting. Each array has a row for each listener."""

    obstacle: np.ndarray  # why there is no curve, or ""
    lapse_held: np.ndarray  # whether the lapse rate could not be fitted
    separated: np.ndarray
    plateau_gain: np.ndarray  # see `plateau_gains`

    @classmethod
    def blank(cls, listeners: int) -> "Findings":
        """The findings before anyone has been fitted."""
        obstacle = np.full(listeners, "no usable trials", dtype=object)
        lapse_held, separated = np.zeros((2, listeners), dtype=bool)
        return cls(obstacle, lapse_held, separated, np.full((listeners, 2, len(FLOORS)), np.nan))


def lacks_a_slope(counts: Counts) -> np.ndarray:
    """Whether, among each listener's stimuli, a cue is constant or follows from the others."""
    x, _, n = counts
    return np.linalg.eigvalsh((x * n[:, None]) @ x.mT)[:, 0] / n.sum(axis=1) < 1e-10


def obstacles(counts: Counts) -> np.ndarray:
    """Why each listener cannot be fitted, or "" if they can."""
    positives, trials = counts.k.sum(axis=1), counts.n.sum(axis=1)
    return np.select(
        [(positives == 0) | (positives == trials), lacks_a_slope(counts)],
        ["one response throughout", "a cue was constant, or followed from the others"],
        "",
    )


def can_measure_lapses(counts: Counts) -> np.ndarray:
    """Whether each listener's stimuli could show the curve levelling off.

    That takes more stimuli than parameters, and a cue with some value between its extremes.
    """
    cues = counts.x[:, 1:]
    parameters = cues.shape[1] + 2
    between = (cues > cues.min(axis=2, keepdims=True)) & (cues < cues.max(axis=2, keepdims=True))
    return (np.count_nonzero(counts.n, axis=1) > parameters) & between.any(axis=(1, 2))


def plateau_gains(likelihood: Likelihood, peaks: Peaks) -> np.ndarray:
    """How much better a curve with a floor fits, in penalised log-likelihood.

    The axes are (listener, response, floor). Response 0 is the positive one, and 1 the other:
    its floor is the positive response's ceiling.
    """
    x, k, n = likelihood.counts
    log_odds = (peaks.theta[:, None, :LAPSE] @ x)[:, 0]
    without_floor = peaks.log_likelihood + log_prior(peaks.theta).value
    gains = np.full((len(k), 2, len(FLOORS)), -np.inf)
    for response, (hits, evidence) in enumerate([(k, log_odds), (n - k, -log_odds)]):
        # A floor shows where the curve is lowest. Most listeners are far below any floor
        # there, which saves fitting one.
        lowest = evidence <= np.quantile(evidence, 0.2, axis=1, keepdims=True)
        found, trials = np.vecdot(hits, lowest), np.vecdot(n, lowest)
        for column, floor in enumerate(FLOORS):
            # Where the listeners as a whole have no such floor, one must show it more plainly.
            errors = 0.5 if _clearly_below(floor, found.sum(), trials.sum(), errors=5) else 2.5
            possible = np.flatnonzero(~_clearly_below(floor, found, trials, errors))
            if len(possible):
                counts = Counts(x, hits, n).take(possible)
                top = penalised_peaks(Likelihood(counts, floor, likelihood.lapses), 0.01)[1]
                with_floor = top.value.reshape(len(possible), -1).max(axis=1)
                gains[possible, response, column] = with_floor - without_floor[possible]
    slight = gains < LEAST_GAIN_A_TRIAL * n.sum(axis=1)[:, None, None]
    # A slight gain never decides, and counts at all only for the commonest floor, a half.
    return np.where(slight, np.minimum(gains, (DECISIVE, 0, 0)), gains)


def _clearly_below(floor: float, k: np.ndarray, n: np.ndarray, errors: float) -> np.ndarray:
    """Whether k of n is more than this many standard errors below the floor."""
    return k < n * floor - errors * np.sqrt(n * floor * (1 - floor))


def refuse_responses_below(floor: float, cells: pd.DataFrame) -> None:
    """Refuse a floor that the responses as a whole do not reach."""
    k, n = cells["k"].sum(), cells["n"].sum()
    if _clearly_below(floor, k, n, errors=4):
        raise ValueError(
            f"Only {k / n:.0%} of responses are positive, which is below floor={floor:.3g}. "
            "With a floor, the positive response must be the correct one."
        )


def _total_gain(findings: Findings) -> np.ndarray:
    """The gain (response, floor) over all listeners. A floor belongs to the task they share."""
    # A listener for whom a floor was ruled out counts against it, but cannot veto it.
    return np.nansum(np.maximum(findings.plateau_gain, -DECISIVE), axis=0)


def refuse_plateau(findings: Findings) -> None:
    """Refuse responses that, over all the listeners, are decisively better fitted by a floor."""
    total = _total_gain(findings)
    response, column = np.unravel_index(total.argmax(), total.shape)
    if total[response, column] > DECISIVE:
        floor = FLOORS[column]
        plateau = 1 - floor if response else floor
        advice = "model the other response and pass" if response else "pass"
        raise ValueError(
            f"The responses level off near {plateau:.2g}, as accuracy does at chance, so a curve "
            f"from 0 to 1 would misplace the boundary. To fit that, {advice} floor={floor:.3g} "
            "or your task's own chance rate. To fit from 0 to 1 regardless, pass floor=0. "
            "Pooling unlike listeners can also look like this: see fit_listeners."
        )


def annotate(
    intervals: np.ndarray, cues: list[str], findings: Findings
) -> tuple[np.ndarray, np.ndarray]:
    """`intervals` (listener, term, 3), opened where they cannot be trusted, and a note on each."""
    intervals, terms = intervals.copy(), term_names(cues)
    slopes = np.arange(len(cues))
    weights = [terms.index(f"weight_{cue}") for cue in cues if len(cues) > 1]
    boundary = terms.index("boundary")
    notes = np.full(intervals.shape[:2], "", dtype=object)

    is_open = np.isinf(intervals).any(axis=2)
    notes[is_open] = "the data do not limit this interval"
    remedy = "test nearer the boundary, or fix lapse="
    notes[:, slopes] = np.where(
        is_open[:, slopes], f"a step fits about as well: {remedy}", notes[:, slopes]
    )
    notes[np.ix_(findings.separated, slopes)] = "separation: a step fits best"

    # A floor would move the boundary, so its interval holds only if there is none.
    needed = np.where(_total_gain(findings) > 0, SUSPICIOUS, DECISIVE)
    levels_off = (findings.plateau_gain > needed).any(axis=(1, 2))
    notes[levels_off, boundary] = "may level off at chance: set floor=, to 0 if there is none"
    intervals[levels_off, boundary, 1:] = -np.inf, np.inf

    # The boundary and the shifts divide by the first slope, which may be 0.
    direction = (intervals[:, slopes, 1] > 0).astype(int) - (intervals[:, slopes, 2] < 0)
    unclear = direction[:, 0] == 0
    intervals[unclear, boundary:LAPSE, 1:] = -np.inf, np.inf
    notes[unclear, boundary:LAPSE] = f"no clear effect of {cues[0]}"

    for j, cue in enumerate(cues):
        if weights:
            notes[direction[:, j] == 0, weights[j]] = f"no clear effect of {cue}"
        # Backwards is against the majority of clear effects. In a tie, both sides are marked.
        majority = np.sign(direction[:, j].sum())
        backwards = (direction[:, j] != 0) & (direction[:, j] != majority)
        for term in [j, *weights[j : j + 1]]:
            others = [f"; {note}" if note else "" for note in notes[backwards, term]]
            opening = f"uses {cue} backwards, compared with other listeners"
            notes[backwards, term] = [opening + other for other in others]

    notes[intervals[:, LAPSE, 0] >= MAX_LAPSE, LAPSE] = "on its upper bound"
    intervals[findings.lapse_held, LAPSE] = 0, 0, MAX_LAPSE
    notes[findings.lapse_held, LAPSE] = "held at 0: too few stimuli to fit it; lapse= sets it"

    undefined = ~np.isfinite(intervals[:, :, 0])
    intervals[undefined, 0], notes[undefined] = np.nan, "undefined: the slope is 0"
    unfitted = findings.obstacle != ""
    intervals[unfitted], notes[unfitted] = np.nan, findings.obstacle[unfitted, None]
    return intervals, notes
