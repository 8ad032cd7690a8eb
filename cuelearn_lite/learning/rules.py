"""The learner's mathematics: rules A2–A4 (Chapter 2), Eq. 6 and one trial (Chapter 4).

A `mixture` is an array (3, K), whose rows are μ, σ and φ. A learner's `mixtures` are an array
(cues + 1, 3, K): one for each cue, and last the combined mixture. `rules` has the fields of
`Rules`. The loops are compiled, and write their results into arrays that they are given.
"""

from math import inf, log
from typing import Any

import numpy as np

from .._compiled import compiled_loop
from .._exp import exp

LEAST_PHI = 1e-60  # a loser's φ shrinks on every trial, and must not reach 0
LEAST_WEIGHT = 1e-12  # if every raw weight vanishes, the cues share equally


@compiled_loop
def responsibilities(mixture: np.ndarray, x: float, r: np.ndarray) -> None:
    """Fill `r` with each component's share of the token x: r = G / M (Eq. 4 and 5)."""
    mu, sigma, phi = mixture[0], mixture[1], mixture[2]
    K = len(mu)
    G = r  # worked out in the same array. The Gaussian's factor √(2π) cancels, and is left out.

    M = 0.0
    for i in range(K):
        z = (x - mu[i]) / sigma[i]
        G[i] = phi[i] / sigma[i] * exp(-(z**2) / 2)
        M += G[i]

    if M < 1e-100:  # x is far from every component, so compare them in logs to avoid 0 / 0
        log_G = r
        highest = -inf
        for i in range(K):
            z = (x - mu[i]) / sigma[i]
            log_G[i] = log(phi[i] / sigma[i]) - z**2 / 2
            highest = max(highest, log_G[i])
        M = 0.0
        for i in range(K):
            G[i] = exp(log_G[i] - highest)
            M += G[i]

    for i in range(K):
        r[i] = G[i] / M


@compiled_loop
def update(mixture: np.ndarray, x: float, rules: Any, r: np.ndarray) -> None:
    """Change `mixture` by A2, A3 and A4 on hearing x. `r` is room for K responsibilities."""
    mu, sigma, phi = mixture[0], mixture[1], mixture[2]
    K = len(mu)
    eta_mu, eta_sigma, eta_phi = rules.eta_mu, rules.eta_sigma, rules.eta_phi
    floor, ceiling = rules.sigma_floor, rules.sigma_ceiling
    responsibilities(mixture, x, r)

    # A2: the winner's φ grows; without competition, every φ does. Then they are rescaled.
    if rules.winner_take_all:
        winner, highest = 0, r[0]
        for i in range(K):
            if r[i] > highest:
                winner, highest = i, r[i]
        phi[winner] += eta_phi * r[winner]
    else:
        for i in range(K):
            phi[i] += eta_phi * r[i]
    total = 0.0
    for i in range(K):
        total += phi[i]
    for i in range(K):
        phi[i] = max(phi[i] / total, LEAST_PHI)

    # A3 and A4, both from the values before the trial. Then σ is clipped.
    for i in range(K):
        delta_mu = eta_mu * r[i] * (x - mu[i]) / sigma[i] ** 2
        delta_sigma = eta_sigma * r[i] * ((x - mu[i]) ** 2 / sigma[i] ** 3 - 1 / sigma[i])
        mu[i] += delta_mu
        sigma[i] = min(max(sigma[i] + delta_sigma, floor), ceiling)


@compiled_loop
def raw_weight(mixture: np.ndarray) -> float:
    """Eq. 6 without its double sum: Σa · Σa(μ − m)², for a = φ / σ and m = Σaμ / Σa."""
    mu, sigma, phi = mixture[0], mixture[1], mixture[2]
    K = len(mu)

    sum_a, sum_a_mu = 0.0, 0.0
    for i in range(K):
        a = phi[i] / sigma[i]
        sum_a += a
        sum_a_mu += a * mu[i]
    m = sum_a_mu / sum_a

    sum_of_squares = 0.0
    for i in range(K):
        a = phi[i] / sigma[i]
        sum_of_squares += a * (mu[i] - m) ** 2
    return sum_a * sum_of_squares


@compiled_loop
def cue_weights(mixtures: np.ndarray, w: np.ndarray) -> None:
    """Fill `w` with the cues' weights: their raw weights, rescaled to sum to 1."""
    total = 0.0
    for cue in range(len(w)):
        w[cue] = raw_weight(mixtures[cue]) + LEAST_WEIGHT
        total += w[cue]
    for cue in range(len(w)):
        w[cue] /= total


@compiled_loop
def hear(
    mixtures: np.ndarray,
    tokens: np.ndarray,
    rules: np.ndarray,
    directions: np.ndarray,
    r: np.ndarray,
    w: np.ndarray,
) -> None:
    """Take one learner through a trial for each of `tokens`, an array (trial, cue) of z-scores.

    `rules` has an entry for each mixture, and `directions` a sign for each cue. `r` and `w` are
    room for K responsibilities and for the cues' weights.
    """
    n_trials, n_cues = tokens.shape
    combined = n_cues
    for trial in range(n_trials):
        z = tokens[trial]

        # 1. Each cue's mixture learns from that cue alone.
        for cue in range(n_cues):
            update(mixtures[cue], z[cue], rules[cue], r)

        # 2. The mixtures say how far to trust each cue.
        cue_weights(mixtures, w)

        # 3. The cues are combined into one number.
        x = 0.0
        for cue in range(n_cues):
            x += w[cue] * directions[cue] * z[cue]

        # 4. The combined mixture learns from that number.
        update(mixtures[combined], x, rules[combined], r)
