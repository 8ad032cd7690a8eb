"""How far reordering a factor's levels moves overlap: `python -m benchmarks.labels`.

The corpora are simulated, and small, so that the priors matter. Another seed with the same order
shows the Monte Carlo error.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

import cuelearn_lite as cl

TERMS = "vowel + (1 + vowel|speaker)"


def few_tokens(levels: int, speakers: int, tokens: int, seed: int) -> pd.DataFrame:
    """Speakers who differ mostly in the last vowel, in both its centre and its spread."""
    rng = np.random.default_rng(seed)
    speaker, vowel, _ = np.indices((speakers, levels, tokens)).reshape(3, -1)
    variety = np.where(np.arange(levels) == levels - 1, 1, 0.1)
    centre = np.arange(levels) + rng.normal(size=(speakers, levels)) * variety
    sd = 0.6 * np.exp(rng.normal(size=(speakers, levels)) * variety / 2)
    F1 = rng.normal(centre[speaker, vowel], sd[speaker, vowel])
    return pd.DataFrame({"speaker": speaker, "vowel": vowel, "F1": F1})


def affinities(tokens: pd.DataFrame, order: Sequence[int], **options: Any) -> pd.Series:
    """Each speaker's mean BA for each pair of vowels, with the vowels' levels in this order."""
    tokens = tokens.assign(vowel=pd.Categorical(tokens["vowel"], order))
    fit = cl.fit_mmo(f"F1 ~ {TERMS}", tokens, sigma=TERMS, **options)
    draws = fit.overlap("vowel", "speaker", levels=sorted(order), measures="bhattacharyya")
    return cl.summarise(draws)["estimate"]


if __name__ == "__main__":
    print("Largest change in a BA: levels, coding, reordered, reseeded")
    for levels in (3, 4, 5):
        corpus, order = few_tokens(levels, speakers=4, tokens=5, seed=0), list(range(levels))
        for coding in (None, "sum"):
            first = affinities(corpus, order, coding=coding, draws=2000, seed=1)
            reordered = affinities(corpus, order[::-1], coding=coding, draws=2000, seed=2)
            reseeded = affinities(corpus, order, coding=coding, draws=2000, seed=3)
            changes = [f"{(other - first).abs().max():.3f}" for other in (reordered, reseeded)]
            print(levels, coding, *changes, flush=True)
