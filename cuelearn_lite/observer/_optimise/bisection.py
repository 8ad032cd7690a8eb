"""Bisection, for many problems at once."""

from collections.abc import Callable

import numpy as np


def bisect(
    too_low: Callable[[np.ndarray], np.ndarray], low: np.ndarray, high: np.ndarray, steps: int
) -> np.ndarray:
    """Where `too_low` turns from True to False, or the end that it points to throughout."""
    for _ in range(steps):
        middle = (low + high) / 2
        go_up = too_low(middle)
        low = np.where(go_up, middle, low)
        high = np.where(go_up, high, middle)
    return (low + high) / 2
