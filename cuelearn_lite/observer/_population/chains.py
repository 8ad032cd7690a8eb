"""Start four chains, warm them up, and run them until they agree."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ..._compiled import compiled
from ..._mixing import converged, mixing
from .likelihood import Guide, Responses, log_likelihoods, move_to_modes, refine_guide
from .moves import (
    DF,
    LAPSE_DF,
    Curves,
    Level,
    draw_covariance,
    jump_curves,
    move_effects,
    recentre,
    reshape_effects,
    walk_lapses,
)

CHAINS = 4
WARM_UP = 150  # sweeps, in each of two stages
DOUBLINGS = 6  # a run that has not converged is doubled in length, at most this often
CURVE_DRAWS = 250  # of each chain's draws, about this many keep every listener's curve


class Chain(NamedTuple):
    """All that a chain needs in order to go on."""

    guide: Guide
    curves: Curves
    levels: tuple[Level, Level, Level]  # the last has no effects in a between-listener design
    blocks: tuple[np.ndarray, np.ndarray]  # of each condition and each listener: see `_blocks`
    alpha_sds: np.ndarray  # (θ,): of the priors on α


class Draws(NamedTuple):
    """The posterior. Every array starts with the axes (chain, draw)."""

    typical: np.ndarray  # (condition, θ)
    covariances: np.ndarray  # (level, θ, θ): between listeners, then within them if need be
    curves: np.ndarray  # (curve, θ), for fewer draws
    converged: bool


def _blocks(condition: np.ndarray, listener: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Number the sets of conditions that share listeners, and give each listener theirs."""
    conditions = condition.max() + 1
    nodes = conditions + listener.max() + 1
    links = coo_array((np.ones(len(listener)), (condition, conditions + listener)), (nodes, nodes))
    block = connected_components(links, directed=False)[1].astype(np.int64)
    return block[:conditions], block[conditions:]


def _start(
    data: Responses,
    condition: np.ndarray,
    listener: np.ndarray,
    sds: np.ndarray,
    scales: np.ndarray,
    rng: np.random.Generator,
) -> Chain:
    """A chain with each curve near its own peak, under a prior that differs between chains."""
    count, size = len(listener), len(sds)
    theta = np.zeros((count, size))
    guide = Guide(np.zeros((count, size, size)), np.zeros((count, size)))
    move_to_modes(data, theta, guide, scales * rng.uniform(0.5, 2, size))

    levels, rest = [], theta.copy()
    for group, spread in (condition, sds), (listener, scales), (np.arange(count), scales):
        effects = np.zeros((group.max() + 1, size))
        np.add.at(effects, group, rest / np.bincount(group)[group, None])
        rest -= effects[group]
        levels.append(Level(group, effects, np.diag(spread**-2), spread.copy()))
    alpha_sds = scales * np.sqrt(np.where(np.arange(size) < len(data.x), DF, LAPSE_DF))
    curves = Curves(theta, log_likelihoods(data, theta))
    return Chain(
        guide, curves, (levels[0], levels[1], levels[2]), _blocks(condition, listener), alpha_sds
    )


@compiled
def _run(
    data: Responses,
    chain: Chain,
    past: np.ndarray,
    warming: bool,
    thin: int,
    typical: np.ndarray,
    precisions: np.ndarray,
    thetas: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """Fill the three arrays with draws, `thin` sweeps apart. The guide adapts only if warming."""
    guide, curves, levels, blocks, alpha_sds = chain
    conditions, listeners, pairs = levels
    size, linear, varying = len(alpha_sds), len(data.x), precisions.shape[1]
    each_condition = np.arange(len(conditions.effects))
    each_listener = np.arange(len(listeners.effects))
    for sweep in range(len(typical) * thin):
        recentre(conditions, listeners, blocks[0], blocks[1], rng)
        if varying == 2:
            recentre(conditions, pairs, each_condition, conditions.group, rng)
            recentre(listeners, pairs, each_listener, listeners.group, rng)
        move_effects(data, guide, curves, conditions, rng)
        for v in range(varying):
            level = levels[1 + v]
            draw_covariance(level, 0, linear, alpha_sds, rng)
            if size > linear:
                draw_covariance(level, linear, size, alpha_sds, rng)
            move_effects(data, guide, curves, level, rng)
            for i in range(size):
                j = i
                if sweep % 2 and i < linear:  # every other sweep moves correlations, not SDs
                    j = (i + 1 + sweep // 2 % (linear - 1)) % linear
                reshape_effects(data, guide, curves, conditions, level, i, j, alpha_sds[i], rng)
        jump_curves(data, curves, levels[varying], past, rng)
        if size > linear:
            # Lapse rates, and most of all their SD, are the slowest to mix. One listener's is
            # barely measured, so it can take longer steps than a whole condition's.
            walk_lapses(data, curves, levels[varying], 3.0, rng)
            walk_lapses(data, curves, conditions, 1.0, rng)
            draw_covariance(levels[varying], linear, size, alpha_sds, rng)
            jump_curves(data, curves, levels[varying], past, rng)
            walk_lapses(data, curves, levels[varying], 3.0, rng)
        if warming and sweep % 3 == 2:
            refine_guide(data, curves.theta, guide, 3 / (10 + sweep))

        draw = sweep // thin
        _keep(conditions.effects, typical[draw])
        _keep(curves.theta, thetas[draw * len(thetas) // len(typical)])
        for v in range(varying):
            _keep(levels[1 + v].precision, precisions[draw, v])


@compiled
def _keep(values: np.ndarray, out: np.ndarray) -> None:
    """out[:] = values, which would take seconds longer to compile."""
    for i in range(values.shape[0]):
        for j in range(values.shape[1]):
            out[i, j] = values[i, j]


def sample(
    data: Responses,
    condition: np.ndarray,
    listener: np.ndarray,
    sds: np.ndarray,
    scales: np.ndarray,
    draws: int,
    rng: np.random.Generator,
) -> Draws:
    """Draw from the posterior, given the number of each curve's condition and listener.

    `sds` are those of the prior on a condition's θ, and `scales` those of the priors on SDs.
    """
    size = len(sds)
    varying = 2 if np.bincount(listener).max() > 1 else 1
    chains = [_start(data, condition, listener, sds, scales, rng) for _ in range(CHAINS)]

    def run(length: int, thin: int, past: np.ndarray, warming: bool = False) -> list[np.ndarray]:
        past = np.ascontiguousarray(past).reshape(-1, len(listener), size)
        typical = np.empty((CHAINS, length, condition.max() + 1, size))
        precisions = np.empty((CHAINS, length, varying, size, size))
        thetas = np.empty((CHAINS, min(length, CURVE_DRAWS), len(listener), size))
        for c, chain in enumerate(chains):
            _run(data, chain, past, warming, thin, typical[c], precisions[c], thetas[c], rng)
        return [typical, np.linalg.inv(precisions), thetas]

    past = np.array([chain.curves.theta for chain in chains])
    for _ in range(2):
        past = run(WARM_UP, 1, past, warming=True)[2]
    kept = run(draws, 1, past)
    for doubling in range(DOUBLINGS):
        if _have_mixed(*kept[:2]):
            return Draws(kept[0], kept[1], kept[2], True)
        more = run(draws, 2**doubling, kept[2])
        kept = [np.concatenate(both, axis=1)[:, 1::2] for both in zip(kept, more, strict=True)]
    return Draws(kept[0], kept[1], kept[2], _have_mixed(*kept[:2]))


def _have_mixed(typical: np.ndarray, covariances: np.ndarray) -> bool:
    """Whether every condition's θ, and every variance, passes the usual checks."""
    variances = covariances.diagonal(axis1=3, axis2=4)
    values = np.concatenate([a.reshape(*a.shape[:2], -1) for a in (typical, variances)], axis=2)
    return converged(mixing({str(i): values[..., i] for i in range(values.shape[2])}))
