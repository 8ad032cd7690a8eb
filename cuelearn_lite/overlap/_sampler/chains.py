"""A batch of Markov chains that share NumPy's calls, and one sweep through their parameters."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from .._posterior import LAST, GroupDraws, Part, Posterior
from ..priors import Priors
from .cells import Cells, Columns
from .covariance import Covariance, accepted
from .effects import Effects, along, indicator, nested_paths, times
from .update import update

WARM_UP = 150  # sweeps that tune the moves, and are thrown away
SEARCH = 25  # the first of those, which may be far from the posterior and are soon forgotten


class Chains:
    """The state of `count` chains, on the standard scale of `cells`."""

    def __init__(
        self, cells: Cells, priors: Priors, correlated: bool, count: int, rng: np.random.Generator
    ) -> None:
        self.cells, self.priors, self.count, self.rng, self.sweeps = cells, priors, count, rng, 0
        d, size = len(cells.scale), len(cells.counts)
        self.free = np.ones((d, d)) if correlated else np.eye(d)
        self.mean = self._start(cells.mean, priors.sd)
        self.sigma = self._start(cells.sigma, priors.sigma_sd)
        self.R = np.tile(np.eye(d), (count, 1, 1))
        self.typical = self.variance = np.zeros((d, count, size))  # of log sigma, in the warm-up
        self.by_cell = indicator(cells.sigma_cell, size)
        self.mean_paths = nested_paths(self.mean, cells.sigma_cell)
        self.sigma_paths = nested_paths(self.sigma, np.arange(size))

    def _start(self, predictor: list[Columns], sd: float) -> list[Effects]:
        everyone = [Effects(columns, len(self.free), self.count) for columns in predictor]
        for group in everyone[:-1]:
            q, levels = len(group.columns.basis), group.columns.levels
            free = np.kron(np.ones((q, q)), self.free)
            unit = min(np.sqrt(levels / self.cells.counts.sum()), sd) / 2  # about a level's SE
            shape = (self.count, levels)
            group.covariance = Covariance(free, unit, sd, self.priors, shape, self.rng)
        return everyone

    def sweep(self) -> None:
        """Update every parameter once."""
        cells, self.sweeps = self.cells, self.sweeps + 1
        rate = 3 / (self.sweeps + 12) if self.sweeps <= WARM_UP else 0
        log_sigma = _total(self.sigma)
        inverse = np.linalg.inv(self.R).transpose(1, 2, 0)[..., None]
        P = inverse * _outer(np.exp(-log_sigma))
        by_row = P.take(cells.sigma_cell, axis=3) if len(cells.counts) > 1 else P
        for path in self.mean_paths:
            h = times(by_row, cells.Y - _total(path.others))
            update(path, P, h, self.priors.fixed, self.rng, rate)
        scatter = along(self.by_cell, _outer(cells.Y - _total(self.mean)))
        if len(cells.counts) > 1:
            self._update_sigma(np.ascontiguousarray(scatter), inverse, log_sigma, rate)
        self._update_residual((scatter * _outer(np.exp(-_total(self.sigma)))).sum(axis=3))

    def _update_sigma(
        self, scatter: np.ndarray, inverse: np.ndarray, log_sigma: np.ndarray, rate: float
    ) -> None:
        """Approximate each cell's log-likelihood by a parabola in log sigma; propose from that.

        Any parabola gives the right posterior, as long as it ignores the current log sigma once
        the warm-up is over. These choices only make the proposals more likely to be accepted.
        """
        n, weighted = self.cells.counts, inverse * scatter
        if rate:
            weight = 1 if self.sweeps <= SEARCH else max(rate / 2, 1 / (self.sweeps - SEARCH))
            change = log_sigma - self.typical
            self.typical = self.typical + weight * change
            self.variance = (1 - weight) * (self.variance + weight * change**2)
        # Expand at the typical value, or above it if large residuals can pull a loose sigma up.
        excess = np.log(np.einsum("aacs->acs", scatter) / n) / 2 - self.typical
        centre = self.typical + np.maximum(excess, 0) * self.variance / (self.variance + 0.15)
        # Match the average slope around there, which is steeper than the slope at the average.
        P = weighted * _outer(np.exp(np.minimum(self.variance, 0.1) - centre))
        pull = P.sum(axis=1)
        # Small residuals give almost no curvature, and a step based on that would overshoot.
        P += np.maximum(pull, n / 2) * np.eye(len(P))[..., None, None]
        for path in self.sigma_paths:
            others = _total(path.others)

            def error(fitted: np.ndarray, others: np.ndarray = others) -> np.ndarray:
                shrink, x = np.exp(-fitted - others), fitted + others - centre
                twice = x * (times(P, x) - 2 * pull) - shrink * times(weighted, shrink)
                return twice.sum(axis=0) / 2

            h = pull - n + times(P, centre - others)
            update(path, P, h, self.priors.sigma_fixed, self.rng, rate, error)

    def _update_residual(self, scatter: np.ndarray) -> None:
        """Propose the residual correlations, and a factor on all SDs, from an inverse Wishart."""
        d, n, fixed = len(scatter), self.cells.counts.sum(), self.sigma[-1]
        below = np.tril(self.free, -1)
        bartlett = self.rng.standard_normal(self.R.shape) * below
        chi = np.sqrt(self.rng.chisquare(n - below.sum(axis=1), (self.count, d)))
        bartlett += chi[..., None] * np.eye(d)
        root = np.linalg.cholesky(scatter.transpose(2, 0, 1) * self.free)
        root = root @ np.linalg.inv(bartlett).mT
        sd = np.sqrt((root**2).sum(axis=2))
        root /= sd[..., None]
        R = root @ root.mT
        shift = self.cells.intercept[:, None, None] * np.log(sd.T)
        u = fixed.u + shift.reshape(fixed.u.shape)
        # The proposal is the posterior under Jeffreys's prior, so only the priors' ratio is left.
        power = self.priors.residual_correlation + (d - 1) / 2
        gain = power * np.log(np.linalg.det(R) / np.linalg.det(self.R))
        gain += (fixed.u**2 - u**2).sum(axis=(0, 2)) / (2 * self.priors.sigma_fixed**2)
        accept = accepted(gain, self.rng) | (self.sweeps <= SEARCH)
        self.R = np.where(accept[:, None, None], R, self.R)
        fixed.set(np.where(accept[:, None], u, fixed.u))

    def advance(self, draws: int, keep: frozenset[str]) -> tuple["Chains", Posterior]:
        """Warm up if need be, then take `draws` more draws, and return them in the data's units."""
        rescor = []
        effects: dict[Effects, list] = defaultdict(list)
        covariances: dict[Effects, list] = defaultdict(list)
        with self._guard():
            while self.sweeps < WARM_UP:
                self.sweep()
            for i in range(draws):
                self.sweep()
                rescor.append(self.R)
                for *groups, fixed in self.mean, self.sigma:
                    effects[fixed].append(fixed.u)
                    for group in groups:
                        covariances[group].append(group.covariance.matrix())
                        if group.columns.name in keep or i >= draws - LAST:
                            effects[group].append(group.u)
        cells, d = self.cells, len(self.free)

        def in_units(everyone: list[Effects], centre: np.ndarray, scale: np.ndarray) -> Part:
            groups = {}
            for group in everyone[:-1]:
                name, basis = group.columns.name, group.columns.basis
                u = basis @ _by_chain(effects[group], d) * scale
                # From term-by-term order on the standard scale to feature-by-feature order.
                change = np.einsum("st,fg->fstg", basis, np.diag(scale)).reshape(d * len(basis), -1)
                omega = change @ np.stack(covariances[group], axis=1) @ change.T
                kept = u if name in keep else None
                groups[name] = GroupDraws(group.columns.terms, omega, kept, u[:, -LAST:].copy())
            fixed = everyone[-1]
            beta = fixed.columns.basis @ (_by_chain(effects[fixed], d)[:, :, 0] + centre) * scale
            return Part(fixed.columns.terms, beta, groups)

        mean = in_units(self.mean, cells.centre, cells.scale)
        log_sigma = in_units(self.sigma, np.outer(cells.intercept, np.log(cells.scale)), np.ones(d))
        R = np.stack(rescor, axis=1)
        return self, Posterior(cells.features, mean, log_sigma, R, cells.sigma_modelled)

    @contextmanager
    def _guard(self) -> Iterator[None]:
        """A wild proposal may overflow, and is refused. A sigma that sinks to 0 ends the run."""
        try:
            with np.errstate(all="ignore"):
                yield
            np.asarray_chkfinite(_total(self.mean))
        except ValueError as error:  # which includes LinAlgError
            feature = self.cells.features[_total(self.sigma).min(axis=(1, 2)).argmin()]
            raise ValueError(
                f"The residual SD of {feature!r} fell to zero, so the model cannot be fitted. "
                "Look for a speaker or cell whose tokens all have one value, or for a feature "
                "that follows exactly from the groups and the other features."
            ) from error


def _by_chain(trace: list[np.ndarray], d: int) -> np.ndarray:
    """Stack effects as (chain, draw, level, term, feature)."""
    u = np.stack(trace).transpose(2, 0, 3, 1)
    return u.reshape(*u.shape[:3], -1, d)


def _total(effects: list[Effects]) -> np.ndarray:
    return sum((e.fitted for e in effects[1:]), effects[0].fitted) if effects else np.zeros(1)


def _outer(x: np.ndarray) -> np.ndarray:
    return x[:, None] * x
