"""Do `fit_listeners`'s 95% intervals hold the truth? `python -m benchmarks.recovery [N ...]`

N is the number of studies to simulate: one number for all the designs, or one for each.
Simulated listeners are drawn from a known population, whose values are like those of real VOT
studies. A difference of 0 that its interval misses is a false finding.
"""

import sys
import time
import warnings
from itertools import cycle
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

import cuelearn_lite as cl

# SDs of the log-odds at 25 ms and of the slopes for VOT and vowel length, and their correlations.
SDS = np.array([0.8, 0.05, 0.006])
CORRELATIONS = np.array([[1, 0.3, 0], [0.3, 1, -0.3], [0, -0.3, 1]])
VL_SLOPE = -0.012


class Design(NamedTuple):
    """A study of two conditions, a and b."""

    listeners: int  # in all
    lapse: float = 0.0  # the typical listener's; each has their own
    within: bool = False  # whether everyone serves in both conditions
    differ: bool = False  # whether the conditions truly differ
    two_cues: bool = False

    @property
    def cues(self) -> list[str]:
        return ["VOT", "VL"] if self.two_cues else ["VOT"]

    def truth(self) -> pd.DataFrame:
        """The typical listener's terms, with a row for each condition."""
        slope, boundary = ([0.2, 0.15], [24, 28]) if self.differ else ([0.18] * 2, [26] * 2)
        truth = pd.DataFrame({"VOT": slope, "boundary": boundary}, index=["a", "b"])
        if self.two_cues:
            sensitivity = abs(VL_SLOPE) * 50
            truth["weight_VL"] = sensitivity / (sensitivity + truth["VOT"] * np.sqrt(825))
            truth["shift_VL"] = -VL_SLOPE * 100 / truth["VOT"]
        return truth.assign(lapse=self.lapse) if self.lapse else truth


def simulate(design: Design, rng: np.random.Generator) -> pd.DataFrame:
    """Counts for ten VOTs. Listeners give from 100 to 300 answers in a condition."""
    people = np.arange(design.listeners)
    who = np.tile(people, 2) if design.within else people
    condition = np.repeat([0, 1], len(who) // 2)
    truth = design.truth().iloc[condition]
    omega = CORRELATIONS * np.outer(SDS, SDS)
    own = rng.multivariate_normal(np.zeros(3), omega, design.listeners)[who]
    if design.within:  # a condition does not affect everyone alike
        own += rng.multivariate_normal(np.zeros(3), omega / 4, len(who))
    odds = 2 * design.lapse / (1 - 2 * design.lapse) * rng.lognormal(0, 0.7, design.listeners)[who]
    curves = pd.DataFrame(
        {
            "listener": who,
            "condition": truth.index,
            "at_25": own[:, 0] + (truth["VOT"] * (25 - truth["boundary"])).to_numpy(),
            "per_VOT": own[:, 1] + truth["VOT"].to_numpy(),
            "per_VL": own[:, 2] + VL_SLOPE,
            "rate": odds / (1 + odds) / 2,
            "n": rng.integers(10, 31, len(who)) // len(design.cues),
        }
    )
    lengths = [125, 225] if design.two_cues else [175]
    stimuli = pd.MultiIndex.from_product([range(-20, 80, 10), lengths], names=["VOT", "VL"])
    cells = curves.merge(stimuli.to_frame(index=False), "cross")
    log_odds = cells.at_25 + cells.per_VOT * (cells.VOT - 25) + cells.per_VL * (cells.VL - 175)
    cells["k"] = rng.binomial(cells.n, cells.rate / 2 + (1 - cells.rate) * expit(log_odds))
    return cells[["listener", "condition", "VOT", "VL", "k", "n"]]


def one_study(design: Design, rng: np.random.Generator) -> dict[str, float]:
    """The share of each term's intervals that hold the truth, and whether the fit converged."""
    options = {"by": "condition", "trials": "n", "lapse": "fit" if design.lapse else 0}
    fit = cl.fit_listeners(simulate(design, rng), design.cues, "k", **options, seed=rng)
    truth = design.truth()
    draws = fit.parameters()[list(truth)].to_numpy().reshape(2, -1, truth.shape[1])
    found = {}
    errors = draws - truth.to_numpy()[:, None]
    for prefix, error in {"": errors, "Δ ": errors[:1] - errors[1:]}.items():
        lower, upper = np.quantile(error, [0.025, 0.975], axis=1)
        held = ((lower <= 0) & (0 <= upper)).mean(axis=0)
        found |= dict(zip(prefix + truth.columns, held, strict=True))
    return found | {"converged": fit.converged}


DESIGNS = [
    Design(8),
    Design(8, lapse=0.04),
    Design(8, within=True),
    Design(20, differ=True, two_cues=True),
    Design(20, lapse=0.04, differ=True),
    Design(60),
    Design(60, lapse=0.04),
]


def main(sizes: list[int]) -> None:
    warnings.simplefilter("ignore", cl.ConvergenceWarning)  # they are counted instead
    for number, (design, studies) in enumerate(zip(DESIGNS, cycle(sizes))):
        if not studies:
            continue
        rng, start = np.random.default_rng(number), time.process_time()
        shares = pd.DataFrame(one_study(design, rng) for _ in range(studies)).mean()
        error = np.sqrt(0.95 * 0.05 / studies)
        print(f"{design}: {studies} studies in {time.process_time() - start:.0f} CPU s")
        print("   ", ", ".join(f"{name} {share:.1%}" for name, share in shares.items()))
        print(f"    The Monte Carlo SE of a 95% share is at most {error:.1%}.", flush=True)


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [400])
