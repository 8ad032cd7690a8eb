"""What listeners' responses can and cannot show, and the notes that say so."""

import numpy as np

from .curve import LAPSE, MAX_LAPSE, Counts
from .terms import term_names


def lacks_a_slope(counts: Counts) -> np.ndarray:
    """Whether, among each listener's stimuli, a cue is constant or follows from the others."""
    x, _, n = counts
    return np.linalg.eigvalsh((x * n[:, None]) @ x.mT)[:, 0] / n.sum(axis=1) < 1e-10


def obstacles(counts: Counts) -> np.ndarray:
    """Why each listener cannot be fitted, or "" if they can."""
    positives, trials = counts.k.sum(axis=1), counts.n.sum(axis=1)
    return np.select(
        [(positives == 0) | (positives == trials), lacks_a_slope(counts)],
        ["one response throughout", "a cue was constant, or followed from the others"],
        "",
    )


def can_measure_lapses(counts: Counts) -> np.ndarray:
    """Whether each listener's stimuli could show the curve levelling off.

    That takes more stimuli than parameters, and a cue with some value between its extremes.
    """
    cues = counts.x[:, 1:]
    parameters = cues.shape[1] + 2
    between = (cues > cues.min(axis=2, keepdims=True)) & (cues < cues.max(axis=2, keepdims=True))
    return (np.count_nonzero(counts.n, axis=1) > parameters) & between.any(axis=(1, 2))


def lapse_limits(counts: Counts, lapse: float | str) -> np.ndarray:
    """Each listener's least and greatest lapse rate: (listener, 2)."""
    if lapse == "fit":
        return np.outer(can_measure_lapses(counts), [0, MAX_LAPSE])
    return np.full((len(counts.k), 2), float(lapse))


def annotate(
    intervals: np.ndarray,
    cues: list[str],
    lapse_held: np.ndarray | bool,
    separated: np.ndarray | bool = False,
    levels_off: np.ndarray | bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    """`intervals` (listener, term, 3), opened where they cannot be trusted, and a note on each.

    Each of the last three arguments marks some listeners, or all, or none.
    """
    intervals, terms = intervals.copy(), term_names(cues)
    slopes = slice(len(cues))
    weights = [terms.index(f"weight_{cue}") for cue in cues if len(cues) > 1]
    boundary = terms.index("boundary")
    notes = np.full(intervals.shape[:2], "", dtype=object)

    is_open = np.isinf(intervals).any(axis=2)
    notes[is_open] = "the data do not limit this interval"
    remedy = "test nearer the boundary, or fix lapse="
    notes[:, slopes][is_open[:, slopes]] = f"a step fits about as well: {remedy}"
    notes[:, slopes][separated] = "separation: a step fits best"

    # A floor would move the boundary, so its interval holds only if there is none.
    notes[:, boundary][levels_off] = "may level off at chance: set floor=, to 0 if there is none"
    intervals[:, boundary, 1:][levels_off] = -np.inf, np.inf

    # The boundary and the shifts divide by the first slope, which may be 0.
    direction = (intervals[:, slopes, 1] > 0).astype(int) - (intervals[:, slopes, 2] < 0)
    unclear = direction[:, 0] == 0
    intervals[unclear, boundary:LAPSE, 1:] = -np.inf, np.inf
    notes[unclear, boundary:LAPSE] = f"no clear effect of {cues[0]}"

    for j, cue in enumerate(cues):
        if weights:
            notes[direction[:, j] == 0, weights[j]] = f"no clear effect of {cue}"
        # Backwards is against the majority of clear effects. In a tie, both sides are marked.
        majority = np.sign(direction[:, j].sum())
        backwards = (direction[:, j] != 0) & (direction[:, j] != majority)
        for term in [j, *weights[j : j + 1]]:
            others = [f"; {note}" if note else "" for note in notes[backwards, term]]
            opening = f"uses {cue} backwards, compared with other listeners"
            notes[backwards, term] = [opening + other for other in others]

    notes[intervals[:, LAPSE, 0] >= MAX_LAPSE, LAPSE] = "on its upper bound"
    intervals[:, LAPSE][lapse_held] = 0, 0, MAX_LAPSE
    notes[:, LAPSE][lapse_held] = "held at 0: too few stimuli to fit it; lapse= sets it"

    undefined = ~np.isfinite(intervals[:, :, 0])
    intervals[undefined, 0], notes[undefined] = np.nan, "undefined: the slope is 0"
    return intervals, notes
