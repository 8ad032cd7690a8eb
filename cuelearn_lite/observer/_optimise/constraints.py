"""Holding one term of a psychometric curve at a chosen value, while the rest of θ moves.

Every term in `terms.py` is a ratio of sums of θ. So to hold it still is a linear constraint.
"""

from typing import NamedTuple

import numpy as np

from ..curve import INTERCEPT, LAPSE, SLOPES
from ..terms import Scales
from .newton import matrix_times


class Ratios(NamedTuple):
    """A term for each problem, as numerator·θ / (denominator·θ + constant) + offset."""

    numerator: np.ndarray  # (problem, θ)
    denominator: np.ndarray  # (problem, θ)
    constant: np.ndarray  # (problem,): 1 for a slope or the lapse rate, and otherwise 0
    offset: np.ndarray  # (problem,)
    dependent: np.ndarray  # (problem, θ): marks the element that follows from the others
    limits: np.ndarray  # (problem, 2): the least and the greatest value of the term
    bounds: np.ndarray  # (problem, 2, θ): the same for the other elements of θ

    def take(self, rows: np.ndarray) -> "Ratios":
        """The ratios of these problems alone."""
        return Ratios(*(array[rows] for array in self))

    def divisor(self, theta: np.ndarray) -> np.ndarray:
        """The bottom of the ratio."""
        return np.vecdot(self.denominator, theta) + self.constant

    def plane(self, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`normal` and `level`, such that the term equals `target` where normal·θ = level."""
        ratio = target - self.offset
        return self.numerator - ratio[:, None] * self.denominator, ratio * self.constant


def as_ratios(term: np.ndarray, theta: np.ndarray, scales: Scales, bounds: np.ndarray) -> Ratios:
    """Term number `term[i]` of `term_values`, as a ratio that is valid near `theta[i]`."""
    problems, cues = scales.unit.shape
    kinds = ["slope"] * cues + ["weight"] * cues * (cues > 1)
    kinds += ["boundary"] + ["shift"] * (cues - 1) + ["lapse"]
    cue_of_term = [*range(cues)] * (3 if cues > 1 else 2) + [0]
    kind, cue = np.array(kinds)[term], np.array(cue_of_term)[term]
    slope, weight, boundary, shift, lapse = (
        kind == name for name in ["slope", "weight", "boundary", "shift", "lapse"]
    )
    own_cue, first_cue = np.eye(cues)[cue], np.eye(cues)[0]
    # abs(β) is a plain ±β for as long as each slope stays on its own side of 0.
    rising = theta[:, SLOPES] >= 0
    signed_sd = np.where(rising, scales.sd, -scales.sd)
    bounds = bounds.copy()
    bounds[:, 0, SLOPES][weight[:, None] & rising] = 0
    bounds[:, 1, SLOPES][weight[:, None] & ~rising] = 0

    # First as multiples of the slopes in the cues' own units, which are θ / unit.
    numerator, denominator = np.zeros((2, *theta.shape))
    numerator[slope, SLOPES] = own_cue[slope]
    numerator[weight, SLOPES] = (own_cue * signed_sd)[weight]
    numerator[boundary, SLOPES] = ((scales.centre - scales.mean) * (1 - first_cue))[boundary]
    numerator[shift, SLOPES] = -(own_cue * scales.span)[shift]
    denominator[weight, SLOPES] = signed_sd[weight]
    denominator[boundary | shift, SLOPES] = first_cue
    numerator[:, SLOPES] /= scales.unit
    denominator[:, SLOPES] /= scales.unit
    numerator[boundary, INTERCEPT] = -1
    numerator[lapse, LAPSE] = 1

    limits = np.tile([-np.inf, np.inf], (problems, 1))
    limits[weight] = 0, 1
    limits[lapse] = bounds[lapse, :, LAPSE]
    position = np.select([boundary, lapse], [INTERCEPT, LAPSE], 1 + cue)
    dependent = np.eye(cues + 2, dtype=bool)[position]
    bounds[:, 0][dependent], bounds[:, 1][dependent] = -np.inf, np.inf
    constant, offset = 1.0 * (slope | lapse), boundary * scales.centre[:, 0]
    return Ratios(numerator, denominator, constant, offset, dependent, limits, bounds)


def directions_within(normal: np.ndarray, dependent: np.ndarray) -> np.ndarray:
    """The `directions` for `maximise` that keep normal·θ constant."""
    compensation = normal / normal[dependent][:, None]
    return np.eye(normal.shape[1]) - dependent[:, :, None] * compensation[:, None]


def project(
    theta: np.ndarray, covariance: np.ndarray, ratios: Ratios, target: np.ndarray
) -> np.ndarray:
    """A likely point near θ, within the bounds, at which the term equals `target`."""
    normal, level = ratios.plane(target)
    cheapest = matrix_times(covariance, normal)  # the direction that costs least likelihood
    excess = np.vecdot(normal, theta) - level
    theta = theta - cheapest * (excess / np.vecdot(normal, cheapest))[:, None]
    theta[:, LAPSE] = np.maximum(theta[:, LAPSE], 1e-3)  # Newton's method is slow to leave 0
    theta = np.clip(theta, ratios.bounds[:, 0], ratios.bounds[:, 1])

    # Clipping may have left the plane, so the dependent element makes up the difference.
    steepness = np.abs(theta[:, :LAPSE]).max(axis=1) + 1e-12
    excess = np.vecdot(normal, theta) - level
    theta[ratios.dependent] -= excess / normal[ratios.dependent]
    theta[:, LAPSE] = np.maximum(theta[:, LAPSE], 0)
    # A ratio of slopes is the same at any steepness, so undo any that this added.
    growth = np.maximum(1, np.abs(theta[:, :LAPSE]).max(axis=1) / steepness)
    theta[:, :LAPSE] /= np.where(level == 0, growth, 1)[:, None]
    return theta
