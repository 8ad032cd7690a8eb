"""Update a path of effects and their covariances: exactly for the means, by Metropolis for sigma.

Given the members above it, a member's effects are Wᵀ(Wb + noise), with standard normal noise.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from .covariance import accepted
from .effects import Path, along, times


def update(
    path: Path,
    P: np.ndarray,
    h: np.ndarray,
    fixed_sd: float,
    rng: np.random.Generator,
    rate: float,
    error: Callable[[np.ndarray], np.ndarray] | None = None,
) -> None:
    """Go up the path, moving each Ω and integrating its effects out; come down drawing them.

    If P and h are an approximation, `error(m)` is each row's true log-likelihood less the
    approximate one, when the members add up to m. Every move is then a proposal. It holds the
    noise of the effects below fixed, so that they follow along and the error changes little.
    """
    members, blocks = path.members, path.equations(P, h)
    current = [member.u for member in members]
    factors: list[np.ndarray] = []
    noise: list[np.ndarray] = []

    def descend(factors: list[np.ndarray], noise: list[np.ndarray]) -> list[np.ndarray]:
        effects = list(current)
        for i, W in reversed(list(enumerate(factors))):
            white = times(W, path.given(i, blocks[i], effects)) + noise[i]
            effects[i] = times(W.swapaxes(0, 1), white)
        return effects

    def errors(factors: list[np.ndarray], noise: list[np.ndarray]) -> np.ndarray:
        assert error is not None
        fits = [member.fit(u) for member, u in zip(members, descend(factors, noise), strict=True)]
        return error(sum(fits[1:], fits[0]))

    def hold_noise(precision: np.ndarray, W: np.ndarray) -> None:
        i = len(noise)
        Q = blocks[i][:, : len(W)] + precision.transpose(1, 2, 0)[..., None]
        noise.append(times(W, times(Q, current[i]) - path.given(i, blocks[i], current)))

    def correction(i: int, old: np.ndarray, new: np.ndarray) -> np.ndarray:
        hold_noise(np.linalg.inv(members[i].covariance.matrix()), old)
        return (errors([*factors, new], noise) - errors([*factors, old], noise)).sum(axis=1)

    for i, group in enumerate(members[:-1]):
        A, b = blocks[i][:, : len(group.u)], path.given(i, blocks[i], current)
        correct = partial(correction, i) if error else None
        factors.append(group.covariance.update(A, b, rng, rate, correct))
        path.eliminate(i, blocks, factors[i])
    prior = np.eye(len(current[-1]))[None] / fixed_sd**2
    root = np.linalg.cholesky(blocks[-1][:, :-1, :, 0].transpose(2, 0, 1) + prior)
    factors.append(np.linalg.inv(root).transpose(1, 2, 0)[..., None])

    if error is None:
        noise += [rng.standard_normal(u.shape) for u in current]
    else:
        hold_noise(prior, factors[-1])
        before = errors(factors, noise)
        for i, member in reversed(list(enumerate(members))):
            # Mostly a fresh draw; sometimes a timid one, which can climb out of a tail.
            keep = rng.random(noise[i].shape[1:]) ** 4
            fresh = keep * noise[i] + np.sqrt(1 - keep**2) * rng.standard_normal(noise[i].shape)
            after = errors(factors, [*noise[:i], fresh, *noise[i + 1 :]])
            accept = accepted(along(member.by_level, after - before), rng)  # level by level
            noise[i] = np.where(accept, fresh, noise[i])
            before = np.where(accept[:, member.columns.index], after, before)
    for member, u in zip(members, descend(factors, noise), strict=True):
        member.set(u)
