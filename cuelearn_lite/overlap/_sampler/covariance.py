"""Move a grouping's covariance Ω by Hamiltonian Monte Carlo, and tune that move.

`hamiltonian` defines θ, A, b and W. The tuning constants change the speed, never the posterior.
"""

from collections.abc import Callable

import numpy as np

from ..priors import Priors
from .hamiltonian import CovariancePrior, covariances, leapfrog

TARGET_ACCEPTANCE = 0.8  # Stan's default: lower wastes trajectories, and higher wastes steps
DURATION = 1.5  # in posterior SDs: a quarter of an orbit, after which a Gaussian forgets its start
JITTER = 0.3  # steps and durations vary by this share, so that no orbit keeps closing on itself
MAX_STEPS = 24  # bounds a sweep's cost while the step size is still far too small
FIRST_STEP_SIZE = 0.3  # in posterior SDs: short enough to be accepted from a poor start
STEP_SIZE_GAIN = 3.0  # step sizes learn this much faster than the scales, so as to keep up
START_SD = 0.3  # SDs start below this share of the feature's SD, as most effects in speech are
START_CORRELATION = 0.2  # the SD of the first θᵢⱼ: chains start apart, for R-hat, but far from ±1


def covariance_prior(
    blocks: np.ndarray, free: np.ndarray, scale: float, unit: float, priors: Priors
) -> CovariancePrior:
    """The prior of a grouping whose terms fall into `blocks` (term,).

    `free` (feature, feature) is 1 where two features may be correlated, and 0 elsewhere.
    """
    terms, features = len(blocks), len(free)
    block = (blocks[:, None] * features + np.arange(features)).ravel()  # (effect,)
    same_block = block[:, None] == block
    free = np.tile(free, (terms, terms))
    below = np.tril(free, -1)
    # Under LKJ the partial correlations are independent (Lewandowski, Kurowicka and Joe, 2009).
    lkj_power = below * (2 * priors.correlation - 1 + below.sum(axis=0))
    # A Wishart matrix with these degrees of freedom has LKJ correlations. Sharing out a block's
    # variance as it does makes the prior the same for any rotation of the block's terms.
    wishart_df = free[0].sum() + 2 * priors.correlation - 1
    return CovariancePrior(
        scale=float(scale),
        df=float(priors.df),
        concentration=float(wishart_df / 2),
        lkj_power=lkj_power,
        first=same_block.argmax(axis=1),
        block_size=same_block.sum(axis=1),
        unit=float(unit),
    )


class RunningMoments:
    """The mean and variance of a series of arrays, with more weight on the recent ones."""

    def __init__(self, mean: np.ndarray, variance: float) -> None:
        self.mean, self.variance = mean, np.full(mean.shape, float(variance))

    def add(self, value: np.ndarray, weight: float) -> None:
        change = value - self.mean
        self.mean = self.mean + weight * change
        self.variance = (1 - weight) * (self.variance + weight * change**2)


class Covariance:
    """Each chain's θ (chain, effect, effect), and the tuning of its moves."""

    def __init__(
        self, prior: CovariancePrior, chains: int, levels: int, rng: np.random.Generator
    ) -> None:
        self.prior = prior
        effects = np.arange(len(prior.first))
        correlations = prior.lkj_power > 0
        self.moving = correlations | np.eye(len(effects), dtype=bool)

        self.theta = rng.normal(0, START_CORRELATION, (chains, *self.moving.shape)) * self.moving
        firsts = np.unique(prior.first)
        sd = min(prior.scale, START_SD) * rng.uniform(0.1, 1, (chains, len(firsts)))
        self.theta[:, firsts, firsts] = np.arcsinh(sd / prior.unit)

        # To begin with, suppose that each level brings one unit of information on each coordinate.
        self.positions = RunningMoments(self.theta, 1 / levels)
        self.slopes = RunningMoments(np.zeros_like(self.theta), levels)
        self.step_size = np.full(chains, FIRST_STEP_SIZE)
        self._set_scales()

    def matrix(self) -> np.ndarray:
        """Ω: (chain, effect, effect)."""
        return covariances(self.theta, self.prior)

    def update(
        self,
        A: np.ndarray,
        b: np.ndarray,
        rng: np.random.Generator,
        tuning_rate: float,
        correction: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None,
    ) -> np.ndarray:
        """Make one move, and return W for the Ω that it ends on.

        A and W are (chain, effect, effect, level), and b is (chain, effect, level). If A and b are
        approximate, `correction(old W, new W)` is added to each chain's log acceptance ratio.
        """
        jitter = rng.uniform(1 - JITTER, 1 + JITTER, (2, len(self.theta)))
        duration = self.duration * jitter[0]
        steps = np.minimum((duration / self.step_size).astype(np.int64) + 1, MAX_STEPS)
        step_size = np.minimum(self.step_size * jitter[1], duration / steps)
        stride = step_size[:, None, None] * self.scales

        theta = self.theta.copy()
        momentum = rng.standard_normal(theta.shape) * self.moving
        log_ratio, slope, old_W, new_W = leapfrog(theta, momentum, stride, steps, A, b, self.prior)
        if tuning_rate:
            self._tune(log_ratio, slope, tuning_rate)
        if correction:
            log_ratio += correction(old_W, new_W)

        refused = ~accepted(log_ratio, rng)
        theta[refused] = self.theta[refused]
        new_W[refused] = old_W[refused]
        self.theta = self._with_positive_sds(theta)
        return new_W

    def _with_positive_sds(self, theta: np.ndarray) -> np.ndarray:
        """An SD that has passed through zero gives the same Ω as its mirror image."""
        first = self.prior.first
        sign = np.sign(theta[:, first, first])  # (chain, effect)
        mirrored = theta * sign[:, :, None] * sign[:, None, :]
        mirrored[:, first, first] *= sign
        return mirrored

    def _tune(self, log_ratio: np.ndarray, slope: np.ndarray, rate: float) -> None:
        acceptance = np.exp(np.minimum(log_ratio, 0))
        self.step_size *= np.exp(STEP_SIZE_GAIN * rate * (acceptance - TARGET_ACCEPTANCE))
        self.step_size = np.minimum(self.step_size, DURATION)
        self.positions.add(self.theta, rate)
        self.slopes.add(slope, rate)
        self._set_scales()

    def _set_scales(self) -> None:
        # A Gaussian coordinate with SD s has a slope with SD 1/s, so both tell us its scale.
        self.scales = (self.positions.variance / self.slopes.variance) ** 0.25
        # The product of the two SDs is 1 for independent coordinates. It is more along a ridge,
        # which takes that much longer to cross. It is less only if short trajectories have kept
        # the chain in one place, and shortening them again would feed on itself.
        elongation = np.sqrt(self.positions.variance * self.slopes.variance)
        self.duration = DURATION * np.maximum(elongation.max(axis=(1, 2)), 1)


def accepted(log_ratio: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Metropolis's rule: true with probability min(1, exp(log_ratio)), and never for NaN."""
    return log_ratio > -rng.standard_exponential(log_ratio.shape)
