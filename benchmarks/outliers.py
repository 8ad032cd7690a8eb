"""How many clean Gaussian tokens the rule for gross errors sets aside, in 10,000.

Run `python -m benchmarks.outliers`. Two vowels have n tokens each, and one is `ratio` times as
wide as the other. Speakers are screened one at a time, and then all in one table.
"""

from itertools import product

import numpy as np
import pandas as pd

from cuelearn_lite.outliers import gross_errors

SPEAKERS = 4000
FEATURES = ["F1", "F2"]


def corpus(n: int, ratio: float, rng: np.random.Generator) -> pd.DataFrame:
    y = rng.normal(size=(SPEAKERS, 2, n, 2))  # speaker, vowel, token, feature
    y[:, 1] = ratio * y[:, 1] + [2.7, 0]
    speaker, vowel, _ = np.indices(y.shape[:3]).reshape(3, -1)
    return pd.DataFrame(y.reshape(-1, 2), columns=FEATURES).assign(speaker=speaker, vowel=vowel)


def main() -> None:
    rng = np.random.default_rng(1)
    print("ratio   n  alone  together")
    for ratio, n in product([1, 3, 10], [3, 4, 5, 6, 8, 10]):
        tokens = corpus(n, ratio, rng)
        alone = [gross_errors(own, FEATURES, ["vowel"]) for _, own in tokens.groupby("speaker")]
        together = gross_errors(tokens, FEATURES, ["speaker", "vowel"])
        print(f"{ratio:5} {n:3} {1e4 * np.mean(alone):6.1f} {1e4 * together.mean():9.1f}")


if __name__ == "__main__":
    main()
