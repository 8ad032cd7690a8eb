"""Searching the long, flat ridge in the likelihood of d1 and d2, for many listeners at once.

The search runs over u = log d1 and v = log d2, so the slope's logarithm is u − 2v. Bisection
on the sign of the gradient is used because it is sure where the ridge is too flat for Newton.
"""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from ..._bisection import bisect

Point = tuple[np.ndarray, np.ndarray]  # each listener's u and v
STEPS = 21  # narrow the default bounds to a relative 4e-6
FINE_STEPS = 32  # to tell which way the crest slopes, one must be almost exactly on it
ROUGH_STEPS = 16  # enough when only the height matters, since its error is of second order


class Surface(Protocol):
    """A log-likelihood, with its derivatives by log d1 and log d2."""

    def value(self, d1: np.ndarray, d2: np.ndarray) -> np.ndarray: ...
    def gradient(self, d1: np.ndarray, d2: np.ndarray) -> tuple[np.ndarray, np.ndarray]: ...


class Peak(NamedTuple):
    """Where each listener's log-likelihood is greatest, and its value there."""

    u: np.ndarray
    v: np.ndarray
    height: np.ndarray


class Ridge:
    """A surface within `bounds`, the least and the greatest d1 and d2: (parameter, 2)."""

    def __init__(self, surface: Surface, bounds: np.ndarray, listeners: int) -> None:
        self.surface, self.bounds = surface, bounds
        self.u_bounds, self.v_bounds = np.log(bounds)[:, :, None] * np.ones(listeners)

    def peak(self, rough: bool = False) -> Peak:
        """The top of the ridge. If `rough`, only its height can be relied on."""
        along, across = (8, ROUGH_STEPS) if rough else (STEPS, FINE_STEPS)

        def crest_rises(u: np.ndarray) -> np.ndarray:
            return self._rises(self._best_at_d1(u, across), 1, 0)

        low, high = self.u_bounds
        u, v = self._best_at_d1(bisect(crest_rises, low, high, along), across)
        return Peak(u, v, self._height((u, v)))

    def intervals(self, peak: Peak, z: float) -> tuple[np.ndarray, np.ndarray]:
        """The estimate and profile interval of d1, d2 and the slope, and which are on a bound.

        Both arrays are (listener, term, 3).
        """
        cutoff = peak.height - z**2 / 2

        def interval(
            best_at: Callable[[np.ndarray], Point], estimate: np.ndarray, bounds: np.ndarray
        ) -> np.ndarray:
            lower = bisect(lambda t: self._height(best_at(t)) < cutoff, bounds[0], estimate, STEPS)
            upper = bisect(lambda t: self._height(best_at(t)) > cutoff, estimate, bounds[1], STEPS)
            return np.exp(np.column_stack([estimate, lower, upper]))

        slope_bounds = self.u_bounds - 2 * self.v_bounds[::-1]
        d1 = interval(self._best_at_d1, peak.u, self.u_bounds)
        d2 = interval(self._best_at_d2, peak.v, self.v_bounds)
        slope = interval(self._best_at_slope, peak.u - 2 * peak.v, slope_bounds)
        found = np.stack([d1, d2, slope], axis=1)

        # Bisection only approaches a bound, so put whatever is that close exactly on it.
        limits = np.array([*self.bounds, self.bounds[0] / self.bounds[1, ::-1] ** 2])
        on_bound = np.zeros(found.shape, dtype=bool)
        for limit in limits.T[:, :, None]:
            close = np.isclose(found, limit, rtol=1e-5, atol=0)
            found = np.where(close, limit, found)
            on_bound |= close
        return found, on_bound

    def _height(self, point: Point) -> np.ndarray:
        return self.surface.value(np.exp(point[0]), np.exp(point[1]))

    def _rises(self, point: Point, du: float, dv: float) -> np.ndarray:
        """Whether the surface goes up from `point` in the direction (du, dv)."""
        by_u, by_v = self.surface.gradient(np.exp(point[0]), np.exp(point[1]))
        return du * by_u + dv * by_v > 0

    # Each of these holds one quantity's logarithm still, and finds the best point that is left.

    def _best_at_d1(self, u: np.ndarray, steps: int = ROUGH_STEPS) -> Point:
        low, high = self.v_bounds
        return u, bisect(lambda v: self._rises((u, v), 0, 1), low, high, steps)

    def _best_at_d2(self, v: np.ndarray) -> Point:
        low, high = self.u_bounds
        return bisect(lambda u: self._rises((u, v), 1, 0), low, high, ROUGH_STEPS), v

    def _best_at_slope(self, log_slope: np.ndarray) -> Point:
        low = np.maximum(self.v_bounds[0], (self.u_bounds[0] - log_slope) / 2)
        high = np.minimum(self.v_bounds[1], (self.u_bounds[1] - log_slope) / 2)
        v = bisect(lambda v: self._rises((log_slope + 2 * v, v), 2, 1), low, high, ROUGH_STEPS)
        return log_slope + 2 * v, v
