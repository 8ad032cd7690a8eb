"""Where two Student's t curves cross. Their heavy tails let them do so up to four times."""

import numpy as np

from .._bisection import bisect

REACH = 1e6  # crossings are sought this many times the curves' own extent from their middle


def crossings(
    log_peaks: np.ndarray, centres: np.ndarray, widths: np.ndarray, powers: np.ndarray
) -> np.ndarray:
    """Where two curves, peak × (1 + ((x − centre) / width)²)^−power, are equal.

    The arguments are (curve, problem), and the result is (branch, problem). The first branch is
    the nearest crossing at which the curves lead in the order of their centres, and the second
    the nearest at which they change back. A branch that does not exist is NaN.
    """
    # Measure x from the middle, in units that suit the problem whatever the cue's own are.
    middle = centres.mean(axis=0)
    unit = np.ptp(centres, axis=0) + (widths / np.sqrt(powers)).min(axis=0)
    centres, widths = (centres - middle) / unit, widths / unit

    def second_leads(x: np.ndarray) -> np.ndarray:
        z = (x[..., None, :] - centres) / widths
        log_heights = log_peaks - powers * np.log1p(z**2)
        return log_heights[..., 1, :] > log_heights[..., 0, :]

    # Between turning points the curves' ratio runs one way, so they cross once at most.
    turns = np.clip(_turning_points(centres, widths, powers), -REACH, REACH)
    ends = np.full((2, len(middle)), [[-REACH], [REACH]])
    edges = np.sort(np.vstack([ends, turns]), axis=0)
    leads = second_leads(edges)
    below, above = leads[:-1], leads[1:]
    x = bisect(lambda x: second_leads(x) == below, edges[:-1], edges[1:], steps=70)

    in_order = above == (centres[1] >= centres[0])
    branches = []
    for direction in in_order, ~in_order:
        candidates = np.where((below != above) & direction, x, np.inf)
        nearest = np.abs(candidates).argmin(axis=0)
        branches.append(candidates[nearest, np.arange(len(middle))])
    return np.where(np.isfinite(branches), middle + unit * np.array(branches), np.nan)


def _turning_points(centres: np.ndarray, widths: np.ndarray, powers: np.ndarray) -> np.ndarray:
    """Three points a problem, among which are all those where the two log slopes are equal.

    A log slope is −2a(x − m) / (1 + b(x − m)²), so equating two of them gives a cubic.
    """
    m, a, b = centres, powers / widths**2, 1 / widths**2
    m_other, b_other = m[::-1], b[::-1]
    # The coefficients of (x − m)(1 + b′(x − m′)²), where ′ marks the other curve.
    constant = 1 + b_other * m_other**2
    linear = -2 * b_other * m_other
    sides = a * np.array([b_other, linear - m * b_other, constant - m * linear, -m * constant])
    cubics = sides[:, 1] - sides[:, 0]
    # Coefficients that should cancel may leave a rounding error, which would swamp the roots.
    cubics[np.abs(cubics) < 1e-13 * np.abs(cubics).max(axis=0)] = 0

    turns = np.zeros((3, cubics.shape[1]))
    for problem, cubic in enumerate(cubics.T):
        roots = np.roots(cubic).real  # a needless point does no harm
        turns[: len(roots), problem] = roots
    return turns
