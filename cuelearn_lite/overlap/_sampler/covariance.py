"""Update a grouping factor's covariance Ω, with its effects integrated out.

Level j's likelihood is exp(bⱼᵀu - uᵀAⱼu/2) and its prior N(0, Ω). Arrays over levels end in
(chain, level), so that NumPy's inner loops are long although the matrices are small.
"""

from collections.abc import Callable

import numpy as np

from ..priors import Priors

LIMIT = 15.0  # on the coordinates: beyond it, correlations are ±1 to within rounding error
ACCEPTANCE = 0.8
DURATION = 1.5  # of a trajectory, in posterior SDs: about a quarter of an orbit
MAX_STEPS = 24


def whiten(system: np.ndarray, precision: np.ndarray) -> np.ndarray:
    """Turn [A | b | I] into [Wb | W], where WᵀW = (A + Ω⁻¹)⁻¹, by Gaussian elimination."""
    k = len(system)
    M = system.copy()
    M[:, :k] += precision.transpose(1, 2, 0)[..., None]
    for i in range(k):
        row = M[i, i : i + k + 2]
        row /= np.sqrt(row[0])
        M[i + 1 :, i + 1 : i + k + 2] -= row[1 : k - i, None] * row[1:]
    return M[:, k:]


class Covariance:
    """Ω = LLᵀ, moved by Hamiltonian Monte Carlo on unconstrained coordinates θ.

    The SDs are `unit` · sinh(θᵢᵢ): linear near zero, where a logarithm would have a long tail,
    and logarithmic far from it. Below the diagonal, tanh(θ) are partial correlations.
    """

    def __init__(
        self, free: np.ndarray, unit: float, sd: float, priors: Priors, shape: tuple[int, int],
        rng: np.random.Generator,
    ) -> None:  # fmt: skip
        chains, levels = shape
        self.eye = np.eye(len(free))
        self.lower = np.tril(free, -1).astype(float)
        self.moving = self.lower + self.eye
        self.unit, self.df, self.width = unit, priors.df, priors.df * sd**2
        # Under LKJ the partial correlations are independent, with density sech(θ) ** power.
        self.power = self.lower * (2 * priors.correlation - 1 + self.lower.sum(axis=0))
        start = np.arcsinh(min(sd, 0.3) * rng.uniform(0.1, 1, (chains, *free.shape)) / unit)
        self.theta = start * self.eye + rng.normal(0, 0.2, start.shape) * self.lower
        self.step = np.full(chains, 0.3)
        # Running means and variances of θ and of the gradient, which set each coordinate's scale.
        self.means = np.stack([self.theta, 0 * self.theta])
        self.variances = np.stack([np.full(start.shape, v) for v in (1 / levels, 1.0 * levels)])

    def factor(self, theta: np.ndarray) -> tuple[np.ndarray, ...]:
        """L, and the parts of it that the gradient needs."""
        partial, cosh = np.tanh(theta) * self.lower, np.cosh(theta * self.lower)
        sd = self.unit * np.sinh(theta.diagonal(0, 1, 2))
        length = sd[..., None] * cosh / cosh.cumprod(axis=2)
        return length * (partial + self.eye), length, partial, cosh, sd

    def matrix(self) -> np.ndarray:
        L = self.factor(self.theta)[0]
        return L @ L.mT

    def evaluate(
        self, theta: np.ndarray, system: np.ndarray, density: bool = True
    ) -> tuple[np.ndarray, ...]:
        """The gradient of θ's log posterior; with `density`, its value and `whiten`'s W."""
        theta = np.minimum(np.maximum(theta, -LIMIT), LIMIT)
        L, length, partial, cosh, sd = self.factor(theta)
        inverse = np.linalg.inv(L.mT)
        white = whiten(system, inverse @ inverse.mT)
        levels = system.shape[-1]
        Wb, W = white[:, 0], white[:, 1:]
        mean, rows = np.einsum("abcj,acj->bcj", W, Wb).swapaxes(0, 1), W.swapaxes(1, 2)
        moment = (rows @ rows.mT).sum(axis=0) + mean @ mean.mT  # Σⱼ E[uuᵀ]
        by_L = inverse @ (inverse.mT @ moment @ inverse - levels * self.eye)

        by_log_L, x = by_L * L, theta.diagonal(0, 1, 2)
        by_log_sd = by_log_L.sum(axis=2) - (self.df + 1) / (1 + self.width / sd**2)
        gradient = by_L * length / cosh**2 * self.lower
        gradient -= partial * (by_log_L @ self.lower + self.power)
        gradient += (by_log_sd / np.tanh(x) + np.tanh(x))[..., None] * self.eye
        if not density:
            return (gradient,)

        value = np.log(W.diagonal()).sum(axis=(1, 2)) + np.einsum("acj,acj->c", Wb, Wb) / 2
        value -= (self.power * np.log(cosh)).sum(axis=(1, 2))
        prior = np.log(np.cosh(x)) - (self.df + 1) / 2 * np.log1p(sd**2 / self.width)
        value += (prior - levels * np.log(np.abs(L.diagonal(0, 1, 2)))).sum(axis=1)
        return gradient, value, W

    def update(
        self, A: np.ndarray, b: np.ndarray, rng: np.random.Generator, rate: float,
        correction: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None,
    ) -> np.ndarray:  # fmt: skip
        """One move, tuned if `rate` > 0. Returns `whiten`'s W for the Ω it ends on.

        `correction(old W, new W)` adds to the log acceptance ratio, if A and b are approximate.
        """
        identity = np.broadcast_to(self.eye[..., None, None], A.shape)
        system = np.concatenate([A, b[:, None], identity], axis=1)
        # The product of the two variances is 1 if coordinates are independent, and more if not.
        entangled = np.sqrt(self.variances.prod(axis=0).max(axis=(1, 2))).mean()
        duration = DURATION * entangled * rng.uniform(0.7, 1.3)
        steps = min(int(duration * len(self.step) / self.step.sum()) + 1, MAX_STEPS)
        step = np.minimum(self.step * rng.uniform(0.7, 1.3, len(self.step)), duration / steps)
        stride = step[:, None, None] * (self.variances[0] / self.variances[1]) ** 0.25

        first, before, old = self.evaluate(self.theta, system)
        start = rng.standard_normal(self.theta.shape) * self.moving
        momentum = start + stride * first / 2
        theta = self.theta + stride * momentum
        for _ in range(steps - 1):
            momentum += stride * self.evaluate(theta, system, density=False)[0]
            theta += stride * momentum
        last, after, new = self.evaluate(theta, system)
        momentum += stride * last / 2
        gain = after - before + (start**2 - momentum**2).sum(axis=(1, 2)) / 2
        gain[~(np.abs(theta).max(axis=(1, 2)) < LIMIT) | ~np.isfinite(gain)] = -np.inf

        if rate:
            self.step *= np.exp(3 * rate * (np.exp(np.minimum(gain, 0)) - ACCEPTANCE))
            np.minimum(self.step, DURATION, out=self.step)
            change = np.stack([self.theta, first]) - self.means
            self.means = self.means + rate * change
            self.variances = (1 - rate) * (self.variances + rate * change**2)
        accept = accepted(gain + correction(old, new) if correction else gain, rng)
        # An SD that passed through zero describes the same Ω as its mirror image.
        sign = np.sign(theta.diagonal(0, 1, 2))
        theta *= sign[:, :, None] * (sign[:, None, :] * self.lower + self.eye)
        self.theta = np.where(accept[:, None, None], theta, self.theta)
        return np.where(accept[:, None], new, old)


def accepted(gain: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Metropolis's rule: true with probability min(1, exp(gain)), and never for NaN."""
    return gain > -rng.standard_exponential(gain.shape)
