"""The spline bases `ns` and `bs`, column for column as R's splines package makes them."""

from dataclasses import dataclass

import numpy as np

DEGREE = 3


@dataclass(frozen=True)
class Spline:
    """Columns of a design matrix, each a weighted sum of the cubic B-splines on some knots."""

    knots: np.ndarray  # ascending, with the two ends of the data first and last
    weights: np.ndarray  # (B-spline, column)
    natural: bool  # whether it goes on as a straight line beyond the ends

    def __call__(self, x: np.ndarray) -> np.ndarray:
        """The columns at x: (len(x), column)."""
        from scipy.interpolate import BSpline

        curve = BSpline(np.pad(self.knots, DEGREE, mode="edge"), self.weights, DEGREE)
        if not self.natural:
            return curve(x)
        inside = np.clip(x, self.knots[0], self.knots[-1])
        return curve(inside) + curve(inside, nu=1) * (x - inside)[:, None]


def b_splines(knots: np.ndarray, x: np.ndarray, derivative: int = 0) -> np.ndarray:
    """Every cubic B-spline on the knots, or its derivative, at x: (len(x), B-spline)."""
    from scipy.interpolate import BSpline

    padded = np.pad(knots, DEGREE, mode="edge")
    return BSpline(padded, np.eye(len(knots) + DEGREE - 1), DEGREE)(x, nu=derivative)


def fit_spline(function: str, x: np.ndarray, size: int) -> Spline:
    """The `size` columns of ns(x, size) or bs(x, size), with knots at evenly spaced quantiles."""
    natural = function == "ns"
    pieces = size if natural else size - DEGREE + 1
    if pieces < 1:
        raise ValueError("bs() needs a size of 3 or more")
    knots = np.quantile(x, np.linspace(0, 1, pieces + 1))
    if knots[1] == knots[0] or knots[-2] == knots[-1]:
        knots = _moved_off_the_ends(knots)
    weights = np.eye(len(knots) + DEGREE - 1)[:, 1:]  # the intercept stands in for the first
    if natural:
        # Keep only the combinations that have no curvature at the two ends.
        curvature = b_splines(knots, knots[[0, -1]], derivative=2) @ weights
        rotation = np.linalg.qr(curvature.T, mode="complete").Q
        weights = weights @ rotation[:, 2:]
    return Spline(knots, weights, natural)


def _moved_off_the_ends(knots: np.ndarray) -> np.ndarray:
    """Many tokens at the smallest or largest value put an inner knot there, where it is useless."""
    low, inner, high = knots[0], knots[1:-1], knots[-1]
    above, below = knots[knots > low].min(), knots[knots < high].max()
    inner = np.where(inner == low, low + (above - low) / 8, inner)
    inner = np.where(inner == high, high - (high - below) / 8, inner)
    return np.concatenate([[low], inner, [high]])
