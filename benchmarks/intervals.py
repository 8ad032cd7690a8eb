"""How often empirical intervals hold the truth: `python -m benchmarks.intervals [SPEAKERS]`."""

import sys

import numpy as np
import pandas as pd

import cuelearn_lite as cl

F = ["F1", "F2"]
SETTINGS = [(0.01, 1), (0.01, 3), (0.3, 2), (0.5, 1), (0.5, 3), (0.8, 1.5), (0.95, 1), (0.95, 1.3)]


def truths(affinity: float, ratio: float) -> dict[str, float]:
    """The three measures for two round vowels, the second `ratio` times as wide as the first."""
    variance = (1 + ratio**2) / 2
    d_squared = -8 * np.log(affinity * variance / ratio)
    return {
        "bhattacharyya": affinity,
        "euclidean": np.sqrt(d_squared * variance),
        "pillai": d_squared / (d_squared + 4),
    }


def speakers(count: int, n: int, gap: float, ratio: float = 1, seed: int = 0) -> pd.DataFrame:
    """Simulated speakers with n tokens of each of those vowels."""
    y = np.random.default_rng(seed).normal(size=(count, 2, n, 2))
    y[:, 1] = y[:, 1] * ratio + [gap, 0]
    table = pd.DataFrame(y.reshape(-1, 2), columns=F)
    table["speaker"] = np.arange(count).repeat(2 * n)
    return table.assign(vowel=np.tile(np.repeat(["a", "b"], n), count))


def coverage(count: int, n: int, affinity: float, ratio: float, seed: int) -> dict[str, float]:
    true = truths(affinity, ratio)
    table = speakers(count, n, true["euclidean"], ratio, seed)
    found = cl.empirical_overlap(table, F, "vowel", "speaker", bootstrap=300, seed=seed)
    return {
        name: ((found[f"{name}_lower"] <= value) & (value <= found[f"{name}_upper"])).mean()
        for name, value in true.items()
    }


def kernel_coverage(count: int, n: int, affinity: float, stretch: float) -> dict[str, float]:
    """The two usual bootstrap intervals for the kernel measure, with F2's unit changed."""
    rng = np.random.default_rng(1)
    covered = []
    for _ in range(count):
        a, b = rng.normal(size=(2, n, 2)) * [1, stretch]
        b[:, 0] += truths(affinity, 1)["euclidean"]
        again = cl.bhattacharyya_kde(*(y[rng.integers(n, size=(200, n))] for y in (a, b)))
        low, high = np.quantile(again, [0.025, 0.975])
        mirrored = 2 * cl.bhattacharyya_kde(a, b) - affinity
        covered.append([low <= affinity <= high, low <= mirrored <= high])
    return dict(zip(["percentile", "basic"], np.mean(covered, axis=0), strict=True))


def report(label: str, shares: dict[str, float]) -> None:
    print(label, *(f"{name} {share:.1%}" for name, share in shares.items()), sep="  ", flush=True)


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    for n in 8, 20, 100:
        for seed, (affinity, ratio) in enumerate(SETTINGS, start=n):
            label = f"{n} tokens, BA {affinity}, SD ratio {ratio}:"
            report(label, coverage(count, n, affinity, ratio, seed))
    for n in 10, 50:
        for affinity, stretch in (0.5, 1), (0.95, 1), (0.5, 3):
            label = f"kernel, {n} tokens, BA {affinity}, F2 × {stretch}:"
            report(label, kernel_coverage(count // 5, n, affinity, stretch))
