"""What chance can do to a measure of overlap: Pillai's test, and confidence intervals.

An interval holds every truth that could well have given the observed value. To try a truth, we
simulate samples from it and see whether the observed value lies among the middle 95% of theirs.
The samples share the measure's small-sample bias, so the interval allows for it.

The truths that we try lie on one line, `truth_at`. Start reading at `interval`.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from .measures import (
    Array,
    bhattacharyya,
    distance_of_gaussians,
    log_determinant,
    moments,
    pillai_of_moments,
)

# Each measure on a scale that grows in step with the gap, where a search takes few steps.
SEPARATION: dict[str, Callable[[Array], Array]] = {
    "bhattacharyya": lambda affinity: np.sqrt(-np.log(np.maximum(affinity, 1e-300))),
    "euclidean": lambda distance: distance,
    "pillai": lambda trace: np.sqrt(trace / np.maximum(1 - trace, 1e-15)),
}
MOST_UNLIKE = 1 - 1e-9  # keeps the narrower of two covariances invertible
SMOOTHING = 30  # with this many tokens, a resample's noise is half theirs and half Gaussian


class TwoGaussians(NamedTuple):
    """The two categories' means (..., d) and covariances (..., d, d)."""

    mu1: Array
    cov1: Array
    mu2: Array
    cov2: Array


def pillai_p(trace: Array, n: Array, d: int) -> Array:
    """The chance that n merged tokens score above `trace`, which is Beta(d/2, (n − d − 1)/2)."""
    from scipy.special import betainc

    return betainc((n - d - 1) / 2, d / 2, 1 - trace)


def pillai_threshold(n: Array | int, d: int, p: float = 0.05) -> Array:
    """The score that n merged tokens exceed with probability `p`."""
    from scipy.special import betaincinv

    return betaincinv(d / 2, (n - d - 1) / 2, 1 - p)


def truth_at(t: float, fitted: TwoGaussians, shapes: bool) -> TwoGaussians:
    """A candidate truth: merged at t = 0, as fitted at t = 1, and further apart beyond that.

    The gap between the means is multiplied by t. With `shapes`, so is the log of the ratio
    between the two variances in every direction, while their average stays as it is.
    """
    from scipy.linalg import eigh

    mu1, cov1, mu2, cov2 = fitted
    if shapes:
        average = (cov1 + cov2) / 2
        # Along these axes the variances are 1 − u and 1 + u, whose log ratio is 2 artanh(u).
        u, axes = eigh(cov2 - average, average)
        u = np.tanh(t * np.arctanh(u)).clip(-MOST_UNLIKE, MOST_UNLIKE)
        back = average @ axes
        change = back @ np.diag(u) @ back.T
        cov1, cov2 = average - change, average + change
    # Means that tie exactly still need a direction in which to part.
    gap = mu2 - mu1 if (mu1 != mu2).any() else 1e-9 * np.sqrt(cov1.diagonal())
    return TwoGaussians(np.zeros_like(gap), cov1, t * gap, cov2)


def sampling_noise(tokens: Array, resamples: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Resamples' means (resamples, d) and covariances, for a cloud with mean 0 and covariance I.

    Resampling the tokens keeps their heavy tails. But a few tokens say little about tails, and
    their resamples repeat themselves, so Gaussian noise is mixed in: less as n grows.
    """
    n, d = tokens.shape
    mean, cov = moments(tokens)
    root = np.linalg.cholesky(cov * (n - 1) / n)
    standard = np.linalg.solve(root, (tokens - mean).T).T  # now with mean 0 and covariance I
    gaussian_share = SMOOTHING / (SMOOTHING + n)
    found = []
    n_batches = min(1 + resamples * n // 2**17, resamples)  # small batches need little memory
    for batch in np.array_split(range(resamples), n_batches):
        own = standard[rng.integers(n, size=(len(batch), n))]
        gaussian = rng.standard_normal((len(batch), n, d))
        found.append(moments(own * (1 - gaussian_share) ** 0.5 + gaussian * gaussian_share**0.5))
    means, covs = zip(*found, strict=True)
    return np.concatenate(means), np.concatenate(covs)


def samples_from(truth: TwoGaussians, noise: TwoGaussians) -> TwoGaussians:
    """The means and covariances of samples from `truth`, given those of standard samples."""
    root1, root2 = np.linalg.cholesky(truth.cov1), np.linalg.cholesky(truth.cov2)
    return TwoGaussians(
        truth.mu1 + noise.mu1 @ root1.T,
        root1 @ noise.cov1 @ root1.T,
        truth.mu2 + noise.mu2 @ root2.T,
        root2 @ noise.cov2 @ root2.T,
    )


def zero_of(rising: Callable[[float], float]) -> float:
    """The t at which a rising function passes 0, or 0 if it starts above that."""
    from scipy.optimize import brentq

    low, high = 0.0, 1.0
    if rising(low) >= 0:
        return low
    while rising(high) < 0:
        low, high = high, 2 * high
    return brentq(rising, low, high, rtol=5e-3)


def proven_share(fitted: TwoGaussians, n1: int, n2: int, p: float) -> float:
    """The share of the fitted gap that Pillai's test puts beyond doubt, at the level `p`."""
    trace = pillai_of_moments(*fitted, n1, n2)
    threshold = pillai_threshold(n1 + n2, len(fitted.mu1), p)
    if trace <= threshold:
        return 0.0
    # trace / (1 − trace) grows as the square of the gap, so chance could explain this share of it.
    by_chance = float(threshold / (1 - threshold) * (1 - trace) / trace) ** 0.5
    return 1 - by_chance


def value_of(name: str, pair: TwoGaussians, n1: int, n2: int) -> Array:
    """One of the measures that depend on the tokens only through their moments."""
    if name == "pillai":
        return pillai_of_moments(*pair, n1, n2)
    if name == "bhattacharyya":
        return bhattacharyya(*pair)
    return distance_of_gaussians(*pair)


def interval(
    name: str, fitted: TwoGaussians, noise: TwoGaussians, n1: int, n2: int, level: float
) -> list[Array]:
    """The lower and upper end for one measure."""
    from scipy.special import ndtr, stdtrit

    shapes = name == "bhattacharyya"  # the one measure that sees them
    separation = SEPARATION[name]
    observed = value_of(name, fitted, n1, n2)
    # The simulations take the fitted spreads as known, so reach further out, as Student's t does.
    # These degrees of freedom hold the coverage near `level` in benchmarks/intervals.py.
    tail = ndtr(stdtrit(min(n1, n2) ** 2 / 8, (1 - level) / 2))

    @cache
    def excess(t: float) -> Array:
        """How far the low and high ends of truth t's samples lie above the observed value."""
        samples = samples_from(truth_at(t, fitted, shapes), noise)
        simulated = separation(value_of(name, samples, n1, n2))
        ends = np.quantile(simulated[~np.isnan(simulated)], [tail, 1 - tail], method="weibull")
        return ends - separation(observed)

    # The nearest truth's samples only just reach up to what was observed; the farthest's, down.
    nearest = zero_of(lambda t: excess(t)[1])
    farthest = zero_of(lambda t: excess(t)[0])
    if nearest == 0:
        # A gap that Pillai's test proves, at p < 0.001 for a 95% interval, rules out a merger.
        nearest = proven_share(fitted, n1, n2, (1 - level) / 50)

    values = [observed]
    for t in nearest, farthest:
        mu1, cov1, mu2, cov2 = truth_at(t, fitted, shapes)
        if name == "pillai":  # n tokens scatter by nΣ about a true mean, not (n − 1)Σ
            cov1, cov2 = cov1 * n1 / (n1 - 1), cov2 * n2 / (n2 - 1)
        values.append(value_of(name, TwoGaussians(mu1, cov1, mu2, cov2), n1, n2))
    return [min(values), max(values)]


def pair_intervals(
    a: Array, b: Array, names: list[str], resamples: int, level: float, rng: np.random.Generator
) -> Array:
    """An interval for each of the measures named, (measure, 2), from two arrays of tokens.

    There are none if a cloud has no spread in some direction.
    """
    fitted = TwoGaussians(*moments(a), *moments(b))
    covariances = np.stack([fitted.cov1, fitted.cov2, fitted.cov1 + fitted.cov2])
    if np.isnan(log_determinant(covariances)).any():
        return np.full((len(names), 2), np.nan)
    noise = TwoGaussians(*sampling_noise(a, resamples, rng), *sampling_noise(b, resamples, rng))
    return np.array([interval(name, fitted, noise, len(a), len(b), level) for name in names])
