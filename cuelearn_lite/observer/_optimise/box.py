"""Searching a box of two parameters, for many listeners at once.

The likelihood of d1 and d2 is a long, bent ridge. A box can cut it into several peaks, and
responses that are all or none make it a plateau, so one start is not enough. `box` is (2, θ),
the least and the greatest θ, and an objective's rows are listeners.
"""

import numpy as np

from .newton import Objective, maximise, push

GRID = 10  # points along each side, which are tried for lying beyond an interval's end


def highest(objective: Objective, listeners: int, box: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each listener's best θ, of those reached from the four corners, and the objective there."""
    corners = _grid(box, 2).reshape(4, 2)
    listener, corner = np.indices((listeners, 4)).reshape(2, -1)
    theta, top = maximise(
        lambda rows, theta: objective(listener[rows], theta),
        corners[corner],
        np.tile(box, (len(listener), 1, 1)),
        steps=200,
    )
    best = 4 * np.arange(listeners) + top.value.reshape(-1, 4).argmax(axis=1)
    return theta[best], top.value[best]


def extremes(
    objective: Objective, peaks: np.ndarray, cutoff: np.ndarray, box: np.ndarray, terms: np.ndarray
) -> np.ndarray:
    """The least and greatest of `terms` @ θ, where the objective is above `cutoff`.

    `peaks` is (listener, θ), `terms` is (term, θ), and the result is (listener, term, 2).
    """
    listeners = len(peaks)
    plausible = []  # the grid, with the listener's peak in place of any point that is too low
    for line in _grid(box, GRID):
        values = objective(np.arange(listeners).repeat(GRID), np.tile(line, (listeners, 1))).value
        above = values.reshape(listeners, GRID) > cutoff[:, None]
        plausible.append(np.where(above[:, :, None], line, peaks[:, None]))

    listener, term, is_upper = np.indices((listeners, len(terms), 2)).reshape(3, -1)
    outwards = terms[term] * (2 * is_upper - 1)[:, None]
    ends = peaks[listener]
    for _ in range(2):  # from the peak, and then from whichever known point is furthest out
        ends = push(
            lambda rows, theta: objective(listener[rows], theta),
            lambda rows, theta: np.vecdot(outwards[rows], theta),
            ends,
            np.tile(box, (len(ends), 1, 1)),
            cutoff[listener],
        )
        known = np.hstack([ends.reshape(listeners, -1, 2), *plausible])
        distances = outwards.reshape(listeners, -1, 2) @ known.mT
        ends = known[listener, distances.argmax(axis=2).ravel()]
    return np.vecdot(terms[term], ends).reshape(listeners, len(terms), 2)


def _grid(box: np.ndarray, points: int) -> np.ndarray:
    """Evenly spaced values of θ: (point, point, θ)."""
    return np.dstack(np.meshgrid(*np.linspace(box[0], box[1], points).T))
