"""What is reported about a psychometric curve: slopes, weights, boundary, shifts and lapses."""

from typing import NamedTuple

import numpy as np

from .curve import INTERCEPT, LAPSE, SLOPES


class Scales(NamedTuple):
    """What it takes to read θ in the cues' own units. Each array is (curve, cue).

    θ refers to cues z-scored by `centre` and `unit`. `mean`, `sd` and `span` describe the
    stimuli of the whole experiment, so that its listeners can be compared.
    """

    centre: np.ndarray
    unit: np.ndarray
    mean: np.ndarray
    sd: np.ndarray
    span: np.ndarray

    def take(self, rows: np.ndarray) -> "Scales":
        """The scales of these rows alone."""
        return Scales(*(array[rows] for array in self))


def term_names(cues: list[str]) -> list[str]:
    """The terms, in the order of `term_values`. A lone cue has no weight."""
    weights = [f"weight_{cue}" for cue in cues if len(cues) > 1]
    shifts = [f"shift_{cue}" for cue in cues[1:]]
    return [*cues, *weights, "boundary", *shifts, "lapse"]


def intercepts_and_slopes(theta: np.ndarray, scales: Scales) -> tuple[np.ndarray, np.ndarray]:
    """β₀ (curve,) and β (curve, cue), such that the log odds are β₀ + Σ βx in the cues' units."""
    slopes = theta[:, SLOPES] / scales.unit
    return theta[:, INTERCEPT] - np.vecdot(slopes, scales.centre), slopes


def term_values(theta: np.ndarray, scales: Scales) -> np.ndarray:
    """Every term of every curve: (curve, term). One that divides by a slope of 0 is not finite."""
    intercepts, slopes = intercepts_and_slopes(theta, scales)
    first, others = slopes[:, :1], slopes[:, 1:]
    sensitivity = np.abs(slopes) * scales.sd
    from_others = np.vecdot(others, scales.mean[:, 1:])
    with np.errstate(divide="ignore", invalid="ignore"):
        weights = sensitivity / sensitivity.sum(axis=1, keepdims=True)
        boundary = -(intercepts + from_others)[:, None] / first
        shifts = -others * scales.span[:, 1:] / first
    if slopes.shape[1] == 1:
        return np.column_stack([slopes, boundary, theta[:, LAPSE]])
    return np.column_stack([slopes, weights, boundary, shifts, theta[:, LAPSE]])
