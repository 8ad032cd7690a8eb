"""Newton's method within bounds. Every array has a row for each problem being solved."""

from collections.abc import Callable

import numpy as np

from ..curve import Quadratic

# Given some problems' row numbers and their θ, the function to maximise near each θ.
Objective = Callable[[np.ndarray, np.ndarray], Quadratic]


def matrix_times(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Each row's matrix times its vector."""
    return np.einsum("ijk,ik->ij", matrices, vectors)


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


def maximise(
    objective: Objective,
    start: np.ndarray,
    bounds: np.ndarray,
    *,
    directions: np.ndarray | None = None,
    tolerance: float = 1e-12,
    enough: np.ndarray | float = np.inf,
    steps: int = 100,
) -> tuple[np.ndarray, Quadratic]:
    """The θ at the nearest peak, and the objective there.

    Parameters
    ----------
    start : (problem, θ)
    bounds : (problem, 2, θ)
        The least and the greatest value of each element.
    directions : (problem, θ, θ)
        Column j is the change in θ that goes with a unit change in θ[j]. This is how a linear
        constraint is kept. By default the elements move independently.
    tolerance, enough
        A problem is finished when a step promises less than `tolerance`, or when its value has
        reached `enough`.
    """
    theta, active = start.copy(), np.arange(len(start))
    if directions is None:
        directions = np.tile(np.eye(theta.shape[1]), (len(theta), 1, 1))
    enough = np.broadcast_to(enough, len(theta))
    best = objective(active, theta)
    damping = np.ones(len(theta))
    for _ in range(steps):
        active = active[best.value[active] < enough[active]]
        basis = directions[active]
        gradient = matrix_times(basis.mT, best.gradient[active])
        information = basis.mT @ best.information[active] @ basis
        inverse = inverse_information(theta[active], gradient, information, bounds[active])
        step = matrix_times(inverse, gradient) * damping[active, None]
        promising = np.vecdot(step, gradient) > tolerance
        active, step = active[promising], step[promising]
        if not len(active):
            break
        here, lower, upper = theta[active], bounds[active, 0], bounds[active, 1]
        step = _shortened(step, here, lower, upper)
        proposal = np.clip(here + matrix_times(directions[active], step), lower, upper)
        proposed = objective(active, proposal)
        rounding = 1e-14 * np.abs(best.value[active])
        better = proposed.value > best.value[active] - rounding
        for kept, new in zip((theta, *best), (proposal, *proposed), strict=True):
            kept[active[better]] = new[better]
        damping[active] = np.where(better, np.minimum(1, 2 * damping[active]), damping[active] / 4)
    return theta, best


def _shortened(
    step: np.ndarray, theta: np.ndarray, lower: np.ndarray, upper: np.ndarray
) -> np.ndarray:
    """A step cut to a safe length, and to the bounds."""
    # Where the surface is nearly flat, the step is held to about the size of θ itself.
    longest = 2 + np.abs(theta).max(axis=1)
    step = step / np.maximum(1, np.abs(step).max(axis=1) / longest)[:, None]
    # A step that would cross a bound ends on it. One that starts on a bound slides along it.
    room = np.abs(np.where(step < 0, lower, upper) - theta)
    overshoot = np.abs(step) / np.where(room > 0, room, np.inf)
    step = step / np.maximum(1, 0.9999 * overshoot.max(axis=1))[:, None]
    return np.clip(theta + step, lower, upper) - theta
