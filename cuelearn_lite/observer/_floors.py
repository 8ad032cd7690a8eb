"""Do responses level off at a chance rate, as accuracy does? A curve from 0 to 1 then misleads.

The evidence is each listener's *gain*: how much better a curve with a floor fits them, in
penalised log-likelihood. Gains are arrays (listener, response, floor). Response 0 is the positive
one, and 1 the other, whose floor is the positive response's ceiling.
"""

import numpy as np
import pandas as pd

from ._optimise.peaks import Likelihood, Peaks, penalised_peaks
from .curve import LAPSE, Counts, log_prior

FLOORS = (1 / 2, 1 / 3, 1 / 4)  # chance accuracy with two, three and four alternatives
DECISIVE = 5.0  # a gain that makes the responses 150 times as likely
SUSPICIOUS = (0.0, 2.0, 2.0)  # for each floor; the lower ones are easily mimicked by chance
# With enough trials any misfit is decisive, so no curve counts towards a refusal for more trials
# than this. A true floor gains about 0.015 a trial. Pooling real listeners who have none gains up
# to 0.002 for a half, and 0.007 for the others.
MOST_TRIALS = np.array([1250, 400, 400])


def blank_gains(listeners: int) -> np.ndarray:
    """The gains of listeners who have not been fitted."""
    return np.zeros((listeners, 2, len(FLOORS)))


def floor_gains(likelihood: Likelihood, peaks: Peaks) -> np.ndarray:
    """The gains over `peaks`, which were fitted with no floor. −∞ if a floor is ruled out."""
    x, k, n = likelihood.counts
    log_odds = (peaks.theta[:, None, :LAPSE] @ x)[:, 0]
    without_floor = peaks.log_likelihood + log_prior(peaks.theta).value
    gains = blank_gains(len(k)) - np.inf
    for response, (hits, evidence) in enumerate([(k, log_odds), (n - k, -log_odds)]):
        # A floor shows where the curve is lowest. Most listeners are far below any floor
        # there, which saves fitting one.
        lowest = evidence <= np.quantile(evidence, 0.2, axis=1, keepdims=True)
        found, trials = np.vecdot(hits, lowest), np.vecdot(n, lowest)
        for column, floor in enumerate(FLOORS):
            # Where the listeners as a whole have no such floor, one must show it more plainly.
            errors = 0.5 if _clearly_below(floor, found.sum(), trials.sum(), errors=5) else 2.5
            who = np.flatnonzero(~_clearly_below(floor, found, trials, errors))
            if len(who):
                floored = Likelihood(Counts(x, hits, n).take(who), floor, likelihood.lapses[who])
                with_floor = penalised_peaks(floored, tolerance=0.01)[1].value
                gains[who, response, column] = (
                    with_floor.reshape(len(who), -1).max(axis=1) - without_floor[who]
                )
    return gains


def may_level_off(gains: np.ndarray) -> np.ndarray:
    """Whether each listener may have a floor. It takes less if the others agree."""
    needed = np.where(_total(gains) > 0, SUSPICIOUS, DECISIVE)
    return (gains - needed).max(axis=(1, 2)) > 0


def refuse_a_floor(gains: np.ndarray, cells: pd.DataFrame) -> None:
    """Refuse responses that, over all the listeners, are decisively better fitted by a floor."""
    trials = np.bincount(cells.index, cells["n"], len(gains))[:, None, None]
    counted = gains * MOST_TRIALS / np.maximum(trials, MOST_TRIALS)
    if _total(counted).max() > DECISIVE:
        response, column = divmod(_total(gains).argmax(), len(FLOORS))
        floor = FLOORS[column]
        plateau = 1 - floor if response else floor
        advice = "model the other response and pass" if response else "pass"
        raise ValueError(
            f"The responses level off near {plateau:.2g}, as accuracy does at chance, so a curve "
            f"from 0 to 1 would misplace the boundary. To fit that, {advice} floor={floor:.3g} "
            "or your task's own chance rate. To fit from 0 to 1 regardless, pass floor=0. "
            "Pooling unlike listeners can also look like this: see fit_listeners."
        )


def refuse_responses_below(floor: float, cells: pd.DataFrame) -> None:
    """Refuse a floor that the responses as a whole do not reach."""
    k, n = cells["k"].sum(), cells["n"].sum()
    if _clearly_below(floor, k, n, errors=4):
        raise ValueError(
            f"Only {k / n:.0%} of responses are positive, which is below floor={floor:.3g}. "
            "With a floor, the positive response must be the correct one."
        )


def _total(gains: np.ndarray) -> np.ndarray:
    """The gain (response, floor) over all listeners. A floor belongs to the task they share."""
    # A listener for whom a floor was ruled out counts against it, but cannot veto it.
    return np.maximum(gains, -DECISIVE).sum(axis=0)


def _clearly_below(floor: float, k: np.ndarray, n: np.ndarray, errors: float) -> np.ndarray:
    """Whether k of n is more than this many standard errors below the floor."""
    return k < n * floor - errors * np.sqrt(n * floor * (1 - floor))
