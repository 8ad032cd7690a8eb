"""Newton's method within bounds: to the top of a surface, and to the far side of a contour.

Every array has a row for each problem being solved. `bounds` is (problem, 2, θ), and holds the
least and the greatest value of each element of θ.
"""

from collections.abc import Callable

import numpy as np

from ..curve import Quadratic

# Each takes some problems' row numbers, and a θ for each of them.
Objective = Callable[[np.ndarray, np.ndarray], Quadratic]
Term = Callable[[np.ndarray, np.ndarray], np.ndarray]


def maximise(
    objective: Objective,
    start: np.ndarray,
    bounds: np.ndarray,
    *,
    tolerance: float = 1e-12,
    enough: np.ndarray | float = np.inf,
    steps: int = 100,
) -> tuple[np.ndarray, Quadratic]:
    """The θ at the nearest peak, and the objective there.

    A problem is finished when a step promises less than `tolerance`, or when its value has
    reached `enough`.
    """
    theta, active = start.copy(), np.arange(len(start))
    top = objective(active, theta)
    damping = np.ones(len(theta))
    for _ in range(steps):
        _, gradient, information = top.take(active)
        inverse = inverse_information(theta[active], gradient, information, bounds[active])
        step = _times(inverse, gradient)
        promise = np.vecdot(step, gradient) * damping[active]
        going = (promise > tolerance) & (top.value < enough)[active]
        active, step = active[going], step[going]
        if not len(active):
            break
        proposal = _after_step(theta[active], step, damping[active], bounds[active])
        proposed = objective(active, proposal)
        rounding = 1e-14 * np.abs(top.value[active])
        better = proposed.value > top.value[active] - rounding
        _keep((theta, *top), (proposal, *proposed), active, better, damping)
    return theta, top


def push(
    objective: Objective,
    term: Term,
    start: np.ndarray,
    bounds: np.ndarray,
    cutoff: np.ndarray,
    enough: np.ndarray | float = np.inf,
    steps: int = 30,
) -> np.ndarray:
    """The θ with the greatest `term`, among those near `start` whose objective is above `cutoff`.

    That is the peak of objective + μ × term, for the multiplier μ that puts the peak on the
    cutoff. So each step finds μ from the quadratic approximation, and is then Newton's. A problem
    is also finished when its term has reached `enough`.
    """
    theta, furthest, active = start.copy(), start.copy(), np.arange(len(start))
    here, reached = objective(active, theta), term(active, theta)
    damping = np.ones(len(theta))
    mu = np.full(len(theta), 1e30)  # at first, the term alone decides which bounds to leave
    for _ in range(steps):
        plausible = here.value > cutoff - 0.01  # steps close in on the cutoff from either side
        furthest[plausible] = theta[plausible]
        value, gradient, information = here.take(active)
        outwards = term_gradient(term, active, theta[active], bounds[active])
        tilted = gradient + mu[active, None] * outwards
        inverse = inverse_information(theta[active], tilted, information, bounds[active])
        # In the approximation, the untilted peak is spare / 2 above the cutoff.
        spare = 2 * (value - cutoff[active]) + _square(inverse, gradient)
        mu[active] = np.sqrt(np.maximum(spare, 0) / (_square(inverse, outwards) + 1e-100))
        tilted = gradient + mu[active, None] * outwards
        step = _times(inverse, tilted)
        promise = np.vecdot(step, tilted) * damping[active]
        going = (promise > 1e-5) & ~(plausible & (reached >= enough))[active]
        active, step = active[going], step[going]
        if not len(active):
            break
        proposal = _after_step(theta[active], step, damping[active], bounds[active])
        proposed, further = objective(active, proposal), term(active, proposal)
        gain = proposed.value - here.value[active] + mu[active] * (further - reached[active])
        # A step may overshoot the contour, but not so far as to lose its way back.
        better = (gain > 0) & (proposed.value > cutoff[active] - 3)
        _keep((theta, reached, *here), (proposal, further, *proposed), active, better, damping)
    return furthest


def term_gradient(
    term: Term, rows: np.ndarray, theta: np.ndarray, bounds: np.ndarray
) -> np.ndarray:
    """A term's gradient (problem, θ), from small steps that stay within the bounds."""
    size = theta.shape[1]
    small = 1e-6 * (1 + np.abs(theta))
    small = np.where(theta + small > bounds[:, 1], -small, small)
    points = theta[:, None] + np.eye(size + 1, size) * small[:, None]  # the last is θ itself
    values = term(rows.repeat(size + 1), points.reshape(-1, size)).reshape(-1, size + 1)
    return (values[:, :-1] - values[:, -1:]) / small


def inverse_information(
    theta: np.ndarray, gradient: np.ndarray, information: np.ndarray, bounds: np.ndarray
) -> np.ndarray:
    """The inverse, over the elements of θ that are not pressed against their bounds."""
    at_lower = (theta <= bounds[:, 0]) & (gradient <= 0)
    at_upper = (theta >= bounds[:, 1]) & (gradient >= 0)
    free = ~(at_lower | at_upper)
    # A unit diagonal keeps the eigenvalues accurate when the elements differ in scale.
    scale = free / np.sqrt(np.abs(information.diagonal(axis1=1, axis2=2)) + 1e-12)
    scale = scale[:, :, None] * scale[:, None]
    values, vectors = np.linalg.eigh(information * scale)
    # Lapses can bend the surface upwards. Absolute eigenvalues keep Newton's step uphill.
    values = np.maximum(np.abs(values), 1e-10)
    return (vectors / values[:, None]) @ vectors.mT * scale


def _times(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Each row's matrix times its vector."""
    return np.einsum("ijk,ik->ij", matrices, vectors)


def _square(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Each row's vᵀMv."""
    return np.vecdot(vectors, _times(matrices, vectors))


def _after_step(
    theta: np.ndarray, step: np.ndarray, damping: np.ndarray, bounds: np.ndarray
) -> np.ndarray:
    """θ + step, with the step cut to a safe length, and to the bounds."""
    lower, upper = bounds[:, 0], bounds[:, 1]
    # Where the surface is nearly flat, the step is held to about the size of θ itself.
    longest = 2 + np.abs(theta).max(axis=1)
    step = step * (damping / np.maximum(1, np.abs(step).max(axis=1) / longest))[:, None]
    # A step that would cross a bound ends on it. One that starts on a bound slides along it.
    room = np.abs(np.where(step < 0, lower, upper) - theta)
    overshoot = np.abs(step) / np.where(room > 0, room, np.inf)
    step = step / np.maximum(1, 0.9999 * overshoot.max(axis=1))[:, None]
    return np.clip(theta + step, lower, upper)


def _keep(
    state: tuple[np.ndarray, ...],
    proposals: tuple[np.ndarray, ...],
    rows: np.ndarray,
    better: np.ndarray,
    damping: np.ndarray,
) -> None:
    """Copy the better proposals into their `rows` of the state, and damp the others' next step."""
    for kept, new in zip(state, proposals, strict=True):
        kept[rows[better]] = new[better]
    damping[rows] = np.where(better, np.minimum(1, 2 * damping[rows]), damping[rows] / 4)
