"""`python -m benchmarks.tilts`: what `rescor=` recovers and costs, and when its absence warns."""

import time
import warnings
from typing import Any

import numpy as np
import pandas as pd

import cuelearn_lite as cl

SMALL = "F1 + F2 ~ vowel"
TERMS = "context*vowel + (1 + context*vowel|speaker)"
MINIMAL = f"F1 + F2 ~ {TERMS} + (1|word)"


def simulate(n: int, rhos: tuple[float, ...], seed: int, tails: str = "Gaussian") -> pd.DataFrame:
    """n tokens of each vowel, which differ only in their correlations."""
    rng = np.random.default_rng(seed)
    y = np.vstack([rng.multivariate_normal([0, 0], [[1, r], [r, 1]], n) for r in rhos])
    if tails == "t(3)":
        y /= np.sqrt(rng.chisquare(3, (len(y), 1)) / 3)
    vowel = np.repeat([f"v{k}" for k in range(len(rhos))], n)
    return pd.DataFrame(y, columns=["F1", "F2"]).assign(vowel=vowel)


def recovery(studies: int = 40) -> None:
    for n in 10, 100, 1000:
        tables = []
        for seed in range(studies):
            tokens = simulate(n, (0.8, -0.8), seed)
            fit = cl.fit_mmo(SMALL, tokens, sigma="vowel", rescor="vowel", seed=seed, workers=1)
            tables.append(cl.summarise(fit.overlap("vowel", measures="bhattacharyya")))
        table = pd.concat(tables)
        close = (table["estimate"] - 0.6).abs() <= 0.03
        covered = (table["lower"] < 0.6) & (0.6 < table["upper"])
        print(
            f"{n} tokens a vowel, true BA 0.6: mean {table['estimate'].mean():.3f}, "
            f"SD {table['estimate'].std():.3f}; of {studies}, {close.sum()} within 0.03, "
            f"{covered.sum()} covered, {table['converged'].sum()} converged"
        )


def alarms(studies: int = 100) -> None:
    for rhos in (0.5, 0.5), (0.8, -0.8):
        for tails in "Gaussian", "t(3)":
            for n in 10, 200:
                with warnings.catch_warnings(record=True, action="always") as caught:
                    for seed in range(studies):
                        tokens = simulate(n, rhos, seed, tails)
                        cl.fit_mmo(SMALL, tokens, sigma="vowel", draws=10, seed=seed, workers=1)
                count = sum("rescor=" in str(warning.message) for warning in caught or [])
                print(f"correlations {rhos}, {tails}, {n} tokens: {count} of {studies} warn")


def seconds(formula: str, tokens: pd.DataFrame, **options: Any) -> float:
    """The median CPU time of a fit to convergence."""
    times = []
    for seed in range(3):
        start = time.process_time()
        cl.fit_mmo(formula, tokens, **options, seed=seed, workers=1)
        times.append(time.process_time() - start)
    return float(np.median(times))


def cost() -> None:
    for formula, tokens, spread, rescor in [
        (SMALL, simulate(10, (0.3, 0.3), 0), "vowel", "vowel"),
        (MINIMAL, cl.datasets.simulated_pin_pen(10, 200).tokens, TERMS, "context*vowel"),
        (MINIMAL, cl.datasets.simulated_pin_pen(100, 200).tokens, TERMS, "context*vowel"),
    ]:
        for sigma in None, spread:
            shared = seconds(formula, tokens, sigma=sigma, rescor="1")
            tilted = seconds(formula, tokens, sigma=sigma, rescor=rescor)
            model = "modelled σ" if sigma else "one σ"
            print(f"{len(tokens):,} tokens, {model}: {tilted / shared:.2f} × {shared:.2f} CPU s")


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore"):
        recovery()
        alarms()
        cost()
