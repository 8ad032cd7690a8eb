"""Finding the best psychometric curve for each of many listeners."""

from itertools import product
from typing import NamedTuple

import numpy as np

from ..curve import LAPSE, Counts, Quadratic, log_likelihood, log_prior
from .newton import Objective, inverse_information, maximise

CELLS_AT_ONCE = 12_000  # bounds the memory, and keeps the arrays in the processor's cache
# Errors may come from a shallow curve, or from a steep one with lapses. So the search starts
# from the curve without lapses, made this many times as steep and given this lapse rate.
STARTS = [(1, 0.001), (2, 0.03), (5, 0.15)]


class Likelihood(NamedTuple):
    """Some listeners' responses, and the family of curves that is being fitted to them."""

    counts: Counts
    floor: float
    lapses: np.ndarray  # (listener, 2): the least and the greatest rate

    @property
    def has_one_peak(self) -> bool:
        """Whether this is plain logistic regression, with neither lapses nor a floor."""
        return not self.lapses.any() and self.floor == 0

    def objective(self, listener: np.ndarray, penalised: bool = False) -> Objective:
        """The log-likelihood, for problems of which the i-th concerns `listener[i]`."""
        x, k, n = self.counts
        size = max(1, CELLS_AT_ONCE // k.shape[1])
        spans = [slice(i, i + CELLS_AT_ONCE) for i in range(0, k.shape[1], CELLS_AT_ONCE)]
        parts = [Counts(x[:, :, cells], k[:, cells], n[:, cells]) for cells in spans]

        def evaluate(problems: np.ndarray, theta: np.ndarray) -> Quadratic:
            square = (*theta.shape, theta.shape[1])
            zero = Quadratic(np.zeros(len(theta)), np.zeros(theta.shape), np.zeros(square))
            total = log_prior(theta) if penalised else zero
            for first, part in product(range(0, len(theta), size), parts):
                rows = slice(first, first + size)
                counts = part.take(listener[problems[rows]])
                piece = log_likelihood(theta[rows], counts, self.floor)
                for running, addition in zip(total, piece, strict=True):
                    running[rows] += addition
            return total

        return evaluate

    def bounds(self, listener: np.ndarray) -> np.ndarray:
        """The least and the greatest θ: (problem, 2, θ). Only the lapse rate is limited."""
        bounds = np.empty((len(listener), 2, self.counts.x.shape[1] + 1))
        bounds[:, 0], bounds[:, 1] = -np.inf, np.inf
        bounds[:, :, LAPSE] = self.lapses[listener]
        return bounds


class Peaks(NamedTuple):
    """Each listener's estimate, and what the search for it learned."""

    theta: np.ndarray  # (listener, θ)
    covariance: np.ndarray  # (listener, θ, θ)
    log_likelihood: np.ndarray  # (listener,), at theta
    separated: np.ndarray  # (listener,): whether the likeliest curve is a step
    rivals: np.ndarray  # (listener, start, θ): the peak reached from each start
    rival_log_likelihood: np.ndarray  # (listener, start)

    def rivals_above(self, cutoff: np.ndarray) -> np.ndarray:
        """`rivals`, with the estimate in place of any whose log-likelihood is below `cutoff`."""
        plausible = self.rival_log_likelihood > cutoff[:, None]
        return np.where(plausible[:, :, None], self.rivals, self.theta[:, None])


def penalised_peaks(
    likelihood: Likelihood, tolerance: float = 1e-12
) -> tuple[np.ndarray, Quadratic]:
    """The peak of the penalised likelihood from each start: rows are listener × start."""
    everyone = np.arange(len(likelihood.counts.k))
    least = likelihood.lapses[:, :1]
    bounds = likelihood.bounds(everyone)
    bounds[:, :, LAPSE] = least
    flat = np.clip(0, bounds[:, 0], bounds[:, 1])
    objective = likelihood.objective(everyone, penalised=True)
    theta, top = maximise(objective, flat, bounds, tolerance=tolerance)
    if likelihood.has_one_peak:
        return theta, top
    steepness, lapse = np.transpose(STARTS)
    starts = theta[:, None] * steepness[:, None]
    starts[:, :, LAPSE] = np.clip(lapse, least, likelihood.lapses[:, 1:])
    listener = everyone.repeat(len(STARTS))
    objective, bounds = likelihood.objective(listener, penalised=True), likelihood.bounds(listener)
    return maximise(objective, np.concatenate(starts), bounds, tolerance=tolerance)


def find_peaks(likelihood: Likelihood, penalty: bool) -> Peaks:
    """The best curves. Without `penalty` they are the likeliest, unless that is a step."""
    everyone = np.arange(len(likelihood.counts.k))
    penalised, penalised_top = penalised_peaks(likelihood)
    starts = len(penalised) // len(everyone)
    listener = everyone.repeat(starts)
    objective, bounds = likelihood.objective(listener), likelihood.bounds(listener)
    likeliest, likeliest_top = maximise(objective, penalised, bounds)

    def best_rows(top: Quadratic) -> np.ndarray:
        return everyone * starts + top.value.reshape(-1, starts).argmax(axis=1)

    best, best_unpenalised = best_rows(penalised_top), best_rows(likeliest_top)
    # A peak at an infinite slope shows as a direction in which the surface has gone flat.
    information = likeliest_top.information[best_unpenalised, :LAPSE, :LAPSE]
    separated = np.linalg.eigvalsh(information)[:, 0] < 1e-9

    theta = penalised[best]
    _, gradient, information = penalised_top.take(best)
    covariance = inverse_information(theta, gradient, information, bounds[best])
    if not penalty:
        theta = np.where(separated[:, None], theta, likeliest[best_unpenalised])
    value = likelihood.objective(everyone)(everyone, theta).value
    rivals = likeliest.reshape(len(everyone), starts, -1)
    rival_values = likeliest_top.value.reshape(-1, starts)
    return Peaks(theta, covariance, value, separated, rivals, rival_values)
