"""How often do fit_psychometric's 95% intervals hold the truth?

python -m benchmarks.coverage [listeners per design]
"""

import itertools
import sys
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

import cuelearn_lite as cl


class Design(NamedTuple):
    """Stimuli with their trial counts `n`, and the true listener's slopes and boundary."""

    stimuli: pd.DataFrame
    slopes: dict[str, float]
    boundary: float


def grid(n: int, **steps: list[int]) -> pd.DataFrame:
    return pd.DataFrame(itertools.product(*steps.values()), columns=list(steps)).assign(n=n)


VOT = list(range(0, 45, 5))
FIVE = [1, 2, 3, 4, 5]
BIMODAL = pd.DataFrame(
    {"VOT": range(-30, 90, 10), "n": [3, 12, 27, 30, 27, 15, 15, 27, 30, 27, 12, 3]}
)
DIAGONAL = grid(16, a=FIVE, b=FIVE).query("abs(a - b) <= 1").reset_index(drop=True)
DESIGNS = {
    "one cue, 180 trials": Design(grid(20, VOT=VOT), {"VOT": 0.25}, 21),
    "bimodal, 228 trials": Design(BIMODAL, {"VOT": 0.18}, 24),
    "two cues, 360 trials": Design(grid(20, VOT=VOT, VL=[125, 225]), {"VOT": 0.3, "VL": -0.01}, 18),
    "steep, 900 trials": Design(grid(50, VOT=VOT, VL=[125, 225]), {"VOT": 0.8, "VL": -0.011}, 17.3),
    "falling, 250 trials": Design(grid(10, a=FIVE, b=FIVE), {"a": -1.5, "b": 0.6}, 3.2),
    "correlated cues, 208 trials": Design(DIAGONAL, {"a": 1.2, "b": 0.2}, 3),
    "three cues, 250 trials": Design(
        grid(2, a=FIVE, b=FIVE, c=FIVE), {"a": 1.2, "b": 0.5, "c": 0}, 2.7
    ),
}


def coverage(
    design: Design, lapse: float, listeners: int, seed: int, **options: float
) -> pd.Series:
    """The share of simulated listeners whose interval holds the truth, for each term."""
    slopes, n = pd.Series(design.slopes), design.stimuli.n
    x = design.stimuli[slopes.index]
    trials, first = x.loc[x.index.repeat(n)], slopes.index[0]
    centre = trials.mean().where(slopes.index != first, design.boundary)
    p = lapse / 2 + (1 - lapse) * expit((x - centre) @ slopes)
    cells = pd.DataFrame({"listener": range(listeners)}).merge(design.stimuli, how="cross")
    cells["k"] = np.random.default_rng(seed).binomial(cells.n, np.tile(p, listeners))
    sizes = slopes.abs() * trials.std()
    shifts = -slopes * (x.max() - x.min()) / slopes[first]
    truth = {**slopes, "boundary": design.boundary, "lapse": lapse}
    truth |= {**(sizes / sizes.sum()).add_prefix("weight_"), **shifts.add_prefix("shift_")}
    fit = cl.fit_psychometric(cells, list(x), "k", by="listener", trials="n", **options)
    found = fit.estimates
    return (
        found.term.map(truth)
        .between(found.lower, found.upper)
        .groupby(found.term, sort=False)
        .mean()
    )


def too_narrow(fit: cl.PsychometricFit, walkers: int = 40, steps: int = 400) -> pd.Series:
    """Whether a random search finds a plausible curve well beyond each 95% interval.

    "Well beyond" is 5% of the interval's width. The search shares no code with the fit: for
    each end of each interval, `walkers` curves take random steps that push that term outwards.
    """
    rng, cues = np.random.default_rng(0), fit.cues
    stimuli = fit.cells.loc[fit.cells.index.repeat(fit.cells.n), cues].to_numpy()
    mean, sd, span = stimuli.mean(0), stimuli.std(0), np.ptp(stimuli, axis=0)

    def terms(beta: np.ndarray, lapse: np.ndarray) -> np.ndarray:
        slopes, first = beta[:, 1:], beta[:, [1]]
        weights = np.abs(slopes) * sd / (np.abs(slopes) @ sd)[:, None]
        shifts = -slopes[:, 1:] * span[1:] / first
        return np.hstack([slopes, weights, mean[0] - beta[:, :1] / first, shifts, lapse])

    found = fit.estimates.dropna(subset="estimate")
    extremes = []
    for _, curve in fit.curves.dropna().iterrows():
        cells = fit.cells[fit.cells.listener == curve.listener]
        x, k, n = np.c_[np.ones(len(cells)), cells[cues] - mean], cells.k.values, cells.n.values
        slopes = curve[cues].to_numpy(float)
        job = np.arange(walkers * 2 * (3 * len(cues) + 1)) // walkers  # a term, and a side
        beta = np.tile([curve.intercept + slopes @ mean, *slopes], (len(job), 1))
        lapse = np.full((len(job), 1), curve.lapse)
        scattered = np.arange(len(job)) % 4 > 0  # the rest start from the estimate
        beta[scattered] += rng.normal(0, 0.3, beta.shape)[scattered]
        beta[scattered] *= np.exp(rng.uniform(0, 3, lapse.shape))[scattered]
        lapse[scattered] = rng.uniform(0, 0.5, lapse.shape)[scattered]
        best = np.full(len(job), -np.inf)
        for _ in range(steps):
            stride = np.exp(rng.uniform(-5, 0, lapse.shape))
            size = 0.3 * (np.linalg.norm(beta, axis=1, keepdims=True) + 0.3)
            new_beta = beta + stride * size * rng.normal(size=beta.shape)
            new_beta *= np.exp(stride * rng.normal(size=lapse.shape))
            new_lapse = np.clip(lapse + 0.2 * stride * rng.normal(size=lapse.shape), 1e-9, 0.5)
            p = new_lapse / 2 + (1 - new_lapse) * expit(new_beta @ x.T)
            fall = curve.log_likelihood - np.log(p) @ k - np.log1p(-p) @ (n - k)
            outwards = terms(new_beta, new_lapse)[np.arange(len(job)), job // 2] * (-1) ** job
            score = np.where(fall < 1.92, np.clip(outwards, -1e3, 1e3), -1e6 - fall)
            up = score > best
            beta[up], lapse[up], best[up] = new_beta[up], new_lapse[up], score[up]
        values = terms(beta, lapse)[best > -1e5]
        extremes.append([values.min(0), values.max(0)])
    least, greatest = np.hstack(extremes)
    excess = np.maximum(found.lower - least, 0) + np.maximum(greatest - found.upper, 0)
    width = (found.upper - found.lower).where(np.isfinite, found.estimate.abs().clip(lower=1))
    return excess > 0.05 * width


if __name__ == "__main__":
    listeners = int(sys.argv[1]) if len(sys.argv) > 1 else 2000
    for seed, (name, lapse) in enumerate(itertools.product(DESIGNS, [0, 0.04, 0.1])):
        shares = coverage(DESIGNS[name], lapse, listeners, seed)
        row = "  ".join(f"{term} {share:.1%}" for term, share in shares.items())
        print(f"{name}, lapse {lapse}: {row}", flush=True)
    helms = cl.datasets.helms().query("block > 0")
    cues = ["duration", "formant", "tilt"]
    narrow = too_narrow(cl.fit_psychometric(helms, cues, "response", "ponDISS", "listener"))
    print(f"Helms's listeners: {narrow.sum()} of {len(narrow)} intervals are too narrow")
