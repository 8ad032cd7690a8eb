"""Update a path's effects and covariances: exactly for the means, by Metropolis for log sigma.

Going up the path, each grouping's Ω is moved and its effects are integrated out. Coming down, the
effects are drawn: given the members above it, a member's are Wᵀ(Wb + noise), with standard normal
noise. Effects and noise are (chain, effect, level), and W is (chain, effect, effect, level).
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from .covariance import accepted
from .effects import matrix_vector, sum_into
from .paths import Path

# A proposal keeps a share U ** 4 of the old noise, with U uniform. So most are nearly fresh draws,
# but one in ten is a short step, which can leave a tail where every fresh draw would be refused.
PERSISTENCE_POWER = 4


class PathUpdate:
    """One update of a path, for the likelihood that P and h describe (see `paths`)."""

    def __init__(self, path: Path, P: np.ndarray, h: np.ndarray, fixed_sd: float) -> None:
        self.members = path.members
        self.equations = [member.equations(P, h) for member in path.members]
        self.current = [member.effects.values for member in path.members]
        self.fixed_precision = np.eye(self.current[-1].shape[1])[None] / fixed_sd**2
        self.factors: list[np.ndarray] = []  # the W of each member so far, from the bottom

    def draw(self, rng: np.random.Generator, tuning_rate: float) -> None:
        """The update when P and h are exact."""
        for i in range(len(self.members) - 1):
            self._move_covariance(i, rng, tuning_rate)
        self._factor_fixed_effects()
        self._store([rng.standard_normal(values.shape) for values in self.current])

    def propose(
        self,
        log_weight: Callable[[np.ndarray], np.ndarray],
        rng: np.random.Generator,
        tuning_rate: float,
    ) -> None:
        """The update when P and h are approximate, so that every move is only a proposal.

        `log_weight(m)` is each (chain, row)'s true log-likelihood less its approximate one, when
        the members add up to m (chain, feature, row). A move holds the noise of the members below
        it fixed, so that their effects follow along and the weight changes little.
        """
        noise: list[np.ndarray] = []

        def log_weights(factors: list[np.ndarray], noise: list[np.ndarray]) -> np.ndarray:
            pairs = zip(self.members, self._effects(factors, noise), strict=True)
            fitted = [member.effects.to_rows(values) for member, values in pairs]
            return log_weight(sum(fitted[1:], start=fitted[0]))

        def correction(i: int, old_W: np.ndarray, new_W: np.ndarray) -> np.ndarray:
            precision = np.linalg.inv(self.members[i].effects.covariance.matrix())
            noise.append(self._current_noise(i, precision, old_W))
            before = log_weights([*self.factors, old_W], noise)
            after = log_weights([*self.factors, new_W], noise)
            return (after - before).sum(axis=1)

        for i in range(len(self.members) - 1):
            self._move_covariance(i, rng, tuning_rate, partial(correction, i))
        self._factor_fixed_effects()
        noise.append(self._current_noise(len(noise), self.fixed_precision, self.factors[-1]))

        # Renew the noise from the top down. A member's levels share no rows, so each level is
        # accepted or refused on its own.
        before = log_weights(self.factors, noise)
        for i in reversed(range(len(self.members))):
            columns, old = self.members[i].effects.columns, noise[i]
            kept = rng.random((len(old), 1, columns.levels)) ** PERSISTENCE_POWER
            noise[i] = kept * old + np.sqrt(1 - kept**2) * rng.standard_normal(old.shape)
            after = log_weights(self.factors, noise)
            accept = accepted(sum_into(after - before, columns.index, columns.levels), rng)
            noise[i] = np.where(accept[:, None], noise[i], old)
            before = np.where(accept[:, columns.index], after, before)
        self._store(noise)

    def _move_covariance(
        self,
        i: int,
        rng: np.random.Generator,
        tuning_rate: float,
        correction: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None,
    ) -> None:
        """Move member i's Ω, and then integrate its effects out of the members above it."""
        member, equations = self.members[i], self.equations[i]
        b = np.ascontiguousarray(self._conditional_b(i, self.current))
        W = member.effects.covariance.update(equations.A, b, rng, tuning_rate, correction)
        member.integrate_out(equations, W, self.equations[i + 1 :])
        self.factors.append(W)

    def _factor_fixed_effects(self) -> None:
        root = np.linalg.cholesky(self.equations[-1].A[..., 0] + self.fixed_precision)
        self.factors.append(np.linalg.inv(root)[..., None])

    def _conditional_b(self, i: int, effects: list[np.ndarray]) -> np.ndarray:
        return self.members[i].conditional_b(self.equations[i], effects[i + 1 :])

    def _effects(self, factors: list[np.ndarray], noise: list[np.ndarray]) -> list[np.ndarray]:
        """Every member's effects, made from noise as far up as `factors` go, and current above."""
        effects = list(self.current)
        for i, W in reversed(list(enumerate(factors))):
            whitened = matrix_vector(W, self._conditional_b(i, effects)) + noise[i]
            effects[i] = matrix_vector(W.swapaxes(1, 2), whitened)
        return effects

    def _current_noise(self, i: int, precision: np.ndarray, W: np.ndarray) -> np.ndarray:
        """The noise that gives member i's current effects, under a prior with this precision."""
        Q = self.equations[i].A + precision[..., None]
        excess = matrix_vector(Q, self.current[i]) - self._conditional_b(i, self.current)
        return matrix_vector(W, excess)

    def _store(self, noise: list[np.ndarray]) -> None:
        for member, values in zip(self.members, self._effects(self.factors, noise), strict=True):
            member.effects.set(values)
