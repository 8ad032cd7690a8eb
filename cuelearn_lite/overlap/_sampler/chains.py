"""A batch of Markov chains that share NumPy's calls, and one sweep through their parameters."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np

from .._posterior import LAST, GroupDraws, Part, Posterior
from ..priors import Priors
from .cells import INDEX, Cells, Columns
from .covariance import Covariance, RunningMoments, accepted, covariance_prior
from .effects import Effects, total_fitted
from .paths import nested_paths
from .residuals import Parabola, inverse_wishart, outer
from .sums import scatter_by_cell, weigh_rows
from .tilts import TiltUpdate
from .update import PathUpdate

# Sweeps that tune the moves and are thrown away. Few are needed, because the effects are drawn
# exactly, and a covariance forgets its start within a few moves.
WARM_UP = 150
SEARCH = 25  # the first of those, which may be far from the posterior and must leave no trace
# The weight of the newest sweep in the tuning. It falls from about 1/4 to 1/50, so that the tuning
# always remembers roughly the last third of the warm-up so far.
TUNING_RATES = 3 / (np.arange(WARM_UP) + 13)


class Chains:
    """The state of `count` chains, on the standard scale of `cells`.

    `mean` and `log_sigma` each list the effects of every grouping, and then the fixed effects.
    `Y` is (chain, feature, row). `rescor` is (chain, feature, feature), or with several tilts
    (chain, tilt, feature, feature). `inverse_rescor` is (chain, feature, feature, 1 or cell).
    """

    def __init__(
        self, cells: Cells, priors: Priors, correlated: bool, count: int, rng: np.random.Generator
    ) -> None:
        self.cells, self.priors, self.count, self.rng = cells, priors, count, rng
        self.sweeps = 0
        features, sigma_cells = len(cells.features), len(cells.counts)
        self.free = np.ones((features, features)) if correlated else np.eye(features)
        self.Y = np.broadcast_to(cells.Y, (count, *cells.Y.shape[1:])).copy()
        self.mean = self._start(cells.mean, priors.sd)
        self.log_sigma = self._start(cells.log_sigma, priors.sigma_sd)
        self.rescor = np.tile(np.eye(features), (count, 1, 1))
        self.inverse_rescor: np.ndarray = self.rescor[..., None]
        self.prior_scatter = np.eye(features)[..., None] * cells.imaginary
        self.tilts = TiltUpdate(cells, priors, count) if cells.tilt_names else None
        self.mean_paths = nested_paths(self.mean, cells.sigma_cell)
        self.log_sigma_paths = nested_paths(self.log_sigma, np.arange(sigma_cells, dtype=INDEX))
        self.typical_log_sigma = RunningMoments(np.zeros((count, features, sigma_cells)), 0)

    def _start(self, predictor: list[Columns], prior_scale: float) -> list[Effects]:
        everyone = [Effects(columns, len(self.free), self.count) for columns in predictor]
        for group in everyone[:-1]:
            levels = group.columns.levels
            # The data cannot tell an SD from zero once it is well below a level's standard error.
            standard_error = np.sqrt(levels / self.cells.counts.sum())
            unit = min(standard_error, prior_scale) / 2
            blocks = group.columns.blocks
            prior = covariance_prior(blocks, self.free, prior_scale, unit, self.priors)
            group.covariance = Covariance(prior, self.count, levels, self.rng)
        return everyone

    def sweep(self) -> None:
        """Update every parameter once."""
        cells = self.cells
        tuning_rate = TUNING_RATES[self.sweeps] if self.sweeps < WARM_UP else 0.0
        self.sweeps += 1
        self._update_mean(tuning_rate)
        residuals = self.Y - total_fitted(self.mean)
        scatter = scatter_by_cell(residuals, cells.sigma_cell, len(cells.counts))
        scatter += self.prior_scatter
        if len(cells.counts) > 1 and not (self.tilts and self.tilts.moves_every_sigma):
            self._update_log_sigma(scatter, tuning_rate)
        standardised = scatter * outer(np.exp(-total_fitted(self.log_sigma)))
        if self.tilts:
            fixed = self.log_sigma[-1]
            self.rescor, self.inverse_rescor = self.tilts.draw(standardised, fixed, self.rng)
        else:
            self._update_rescor(standardised)

    def _update_mean(self, tuning_rate: float) -> None:
        P = self.inverse_rescor * outer(np.exp(-total_fitted(self.log_sigma)))
        for path in self.mean_paths:
            unexplained = self.Y - total_fitted(path.others)
            h = weigh_rows(P, self.cells.sigma_cell, unexplained)
            PathUpdate(path, P, h, self.priors.fixed).draw(self.rng, tuning_rate)

    def _update_log_sigma(self, scatter: np.ndarray, tuning_rate: float) -> None:
        if tuning_rate:
            # Forget the search, then average evenly, until that is slower than half the tuning.
            weight = max(1 / max(self.sweeps - SEARCH, 1), tuning_rate / 2)
            self.typical_log_sigma.add(total_fitted(self.log_sigma), weight)
        parabola = Parabola(scatter, self.inverse_rescor, self.cells.counts, self.typical_log_sigma)
        for path in self.log_sigma_paths:
            offset = total_fitted(path.others)
            h = np.ascontiguousarray(parabola.h(offset))
            update = PathUpdate(path, parabola.P, h, self.priors.sigma_fixed)
            update.propose(partial(parabola.log_weight, offset), self.rng, tuning_rate)

    def _update_rescor(self, standardised: np.ndarray) -> None:
        """Propose the shared residual correlations, along with a factor on each feature's SDs."""
        tokens = self.cells.counts.sum()
        factor, rescor = inverse_wishart(standardised.sum(axis=3), tokens, self.free, self.rng)
        fixed = self.log_sigma[-1]
        shift = self.cells.intercept[:, None] * np.log(factor)[:, None]  # (chain, term, feature)
        values = fixed.values + shift.reshape(fixed.values.shape)

        # The proposal is the posterior under Jeffreys's prior, so only the priors' ratio is left.
        power = self.priors.residual_correlation + (len(self.free) - 1) / 2
        log_ratio = power * np.log(np.linalg.det(rescor) / np.linalg.det(self.rescor))
        fall_in_squares = (fixed.values**2 - values**2).sum(axis=(1, 2))
        log_ratio += fall_in_squares / (2 * self.priors.sigma_fixed**2)
        # A start far in the tail could refuse every proposal, so the search takes them all.
        accept = accepted(log_ratio, self.rng) | (self.sweeps <= SEARCH)
        self.rescor = np.where(accept[:, None, None], rescor, self.rescor)
        self.inverse_rescor = np.linalg.inv(self.rescor)[..., None]
        fixed.set(np.where(accept[:, None, None], values, fixed.values))

    def advance(
        self, draws: int, keep: Collection[str], thin: int = 1
    ) -> tuple["Chains", Posterior]:
        """Warm up if need be, then take `draws` more draws, `thin` sweeps apart.

        The chains are returned too, because a worker process has changed its own copy of them.
        """
        trace = Trace(self, keep)
        with self._explain_collapse():
            while self.sweeps < WARM_UP:
                self.sweep()
            for draw in range(draws):
                for _ in range(thin):
                    self.sweep()
                trace.record(every_grouping=draw >= draws - LAST)
        return self, trace.posterior()

    @contextmanager
    def _explain_collapse(self) -> Iterator[None]:
        """A wild proposal may overflow, and is refused. A sigma that sinks to 0 ends the run."""
        try:
            with np.errstate(all="ignore"):
                yield
            np.asarray_chkfinite(total_fitted(self.mean))
        except ValueError as error:  # which includes LinAlgError
            feature = self.cells.features[total_fitted(self.log_sigma).min(axis=(0, 2)).argmin()]
            raise ValueError(
                f"The residual SD of {feature!r} fell to zero, so the model cannot be fitted. "
                "Look for a speaker or cell whose tokens all have one value, or for a feature "
                "that follows exactly from the groups and the other features."
            ) from error


class Trace:
    """The states that a batch of chains has passed through."""

    def __init__(self, chains: Chains, keep: Collection[str]) -> None:
        self.chains, self.keep = chains, keep
        self.rescor: list[np.ndarray] = []
        self.values: dict[Effects, list[np.ndarray]] = defaultdict(list)
        self.covariances: dict[Effects, list[np.ndarray]] = defaultdict(list)

    def record(self, every_grouping: bool) -> None:
        """Add the current state, with the effects of the kept groupings or of every one."""
        self.rescor.append(self.chains.rescor)
        for *groups, fixed in self.chains.mean, self.chains.log_sigma:
            self.values[fixed].append(fixed.values)
            for group in groups:
                self.covariances[group].append(group.covariance.matrix())
                if every_grouping or group.columns.name in self.keep:
                    self.values[group].append(group.values)

    def posterior(self) -> Posterior:
        """The draws, in the data's units and for the user's own terms."""
        cells = self.chains.cells
        mean = self._part(self.chains.mean, cells.centre, cells.scale)
        log_scale = np.outer(cells.intercept, np.log(cells.scale))
        log_sigma = self._part(self.chains.log_sigma, log_scale, np.ones_like(cells.scale))
        rescor = np.stack(self.rescor, axis=1)
        return Posterior(
            cells.features, mean, log_sigma, rescor, cells.sigma_modelled, cells.tilt_names
        )

    def _part(self, everyone: list[Effects], centre: np.ndarray, scale: np.ndarray) -> Part:
        """Undo the standardising: `centre` is (term, feature), and `scale` is (feature,)."""
        *groups, fixed = everyone
        beta = fixed.columns.basis @ (self._stacked(fixed)[:, :, 0] + centre) * scale
        draws = {group.columns.name: self._group(group, scale) for group in groups}
        return Part(fixed.columns.terms, beta, draws)

    def _group(self, group: Effects, scale: np.ndarray) -> GroupDraws:
        columns = group.columns
        effects = columns.basis @ self._stacked(group) * scale
        # This also reorders the effects, from term by term to feature by feature.
        change = np.einsum("st,fg->fstg", columns.basis, np.diag(scale))
        change = change.reshape(len(columns.terms) * len(scale), -1)
        covariance = change @ np.stack(self.covariances[group], axis=1) @ change.T
        kept = effects if columns.name in self.keep else None
        return GroupDraws(columns.terms, covariance, kept, effects[:, -LAST:].copy())

    def _stacked(self, effects: Effects) -> np.ndarray:
        """The recorded values, as (chain, draw, level, term, feature)."""
        values = np.stack(self.values[effects], axis=1).mT
        return values.reshape(*values.shape[:3], len(effects.columns.terms), -1)
