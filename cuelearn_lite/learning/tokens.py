"""What a learner hears: z-scored tokens, and the direction in which each cue points."""

import numpy as np
import pandas as pd

from .._checks import usable_rows
from ..categories import Categories
from .settings import Settings

FARTHEST = 30  # SDs of the bulk of a cue's values


def _check_spread(cue: str, values: np.ndarray) -> None:
    """Refuse a cue whose SD is zero, or is set by a few wild values."""
    if np.ptp(values) <= 1e-12 * np.abs(values).max():
        raise ValueError(f"Cue {cue!r} is constant ({values[0]:g}), so there is nothing to learn.")
    if len(values) < 4:
        return
    ordered, tail = np.sort(values), max(1, len(values) // 50)
    bulk = values.clip(ordered[tail], ordered[-1 - tail])
    distance = np.abs(values - bulk.mean())
    wild = distance > FARTHEST * bulk.std()
    if wild.any():
        raise ValueError(
            f"Cue {cue!r} has {wild.sum():,} outlier(s), such as {values[distance.argmax()]:g}, "
            f"where most values lie from {bulk.min():g} to {bulk.max():g}. They would swamp its "
            "z-scores: correct or remove those rows, or take logs of a long-tailed cue."
        )


def blur(values: np.ndarray) -> np.ndarray:
    """An SD for each value, wide enough to hide chance clumps: the distance to its kth neighbour.

    Rows are heard many times over, and narrow components would otherwise learn them by heart.
    """
    ordered, n = np.sort(values), len(values)
    k = max(1, min(int(1.5 * n**0.5), n // 4))
    # A value's k nearest neighbours fill the run of k + 1 values that is best centred on it.
    first, last = ordered[:-k], ordered[k:]
    runs = (np.searchsorted((first + last) / 2, values) - [[1], [0]]).clip(0, n - k - 1)
    distance = np.maximum(values - first[runs], last[runs] - values).min(axis=0)
    steps = np.diff(np.unique(ordered))  # rounding makes clumps too, unless there are just a few
    return distance.clip(np.median(steps) / 2 if len(steps) > 4 else 0, values.std())


class Tokens:
    """A source of z-scored tokens: a Gaussian cloud for each category, or for each row."""

    def __init__(
        self, source: Categories | pd.DataFrame, cues: list[str], settings: Settings
    ) -> None:
        if not 1 <= len(set(cues)) == len(cues) <= 100:
            raise ValueError(f"Name from 1 to 100 cues, each once, not {cues}.")
        if "combined" in cues:
            raise ValueError("A cue cannot be called 'combined': rename that column.")
        self.priors: np.ndarray | None = None
        if isinstance(source, Categories):
            source = source.select(cues)
            centres, sds = source.means.to_numpy(), source.sds.to_numpy()
            self.priors = source.priors.to_numpy()
            within = self.priors @ sds**2
        else:
            centres = usable_rows(source, cues, measured=cues)[0].to_numpy(dtype=float)
            for cue, values in zip(cues, centres.T, strict=True):
                _check_spread(cue, values)
            sds = np.column_stack([blur(values) for values in centres.T]) * settings.smoothing
            within = np.zeros(len(cues))

        self.mean = np.average(centres, axis=0, weights=self.priors)
        covariance = np.cov(centres.T, aweights=self.priors, bias=True) + np.diag(within)
        self.sd = np.sqrt(np.diag(covariance))
        self.centres, self.sds = (
            ((centres - self.mean) / self.sd).T.copy(),
            (sds / self.sd).T.copy(),
        )

        # Cues that mark the same contrast rise and fall together, along the correlations' first
        # principal axis. Which end is "up" is only a matter of naming: see Learners.predict.
        axis = np.linalg.eigh(covariance / np.outer(self.sd, self.sd))[1][:, -1]
        fixed = np.array([settings.directions.get(cue, 0) for cue in cues])
        rising = 0 if self.priors is None else self.centres[:, -1] @ axis
        axis *= np.sign(fixed @ axis or rising or axis[np.flatnonzero(axis)[0]])
        self.directions = np.where(fixed, fixed, np.where(axis < -1e-12, -1, 1))

    def draw(self, trials: int, learners: int, rng: np.random.Generator) -> np.ndarray:
        """Random tokens, as (trial, cue, learner)."""
        which = rng.choice(self.centres.shape[1], size=(trials, learners), p=self.priors)
        z = rng.standard_normal((len(self.sd), trials, learners))
        z *= self.sds.take(which, 1)
        z += self.centres.take(which, 1)
        return z.swapaxes(0, 1)
