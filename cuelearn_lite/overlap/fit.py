"""A fitted MMO model, and what can be asked of it."""

import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._checks import MAX_ROWS, as_list, whole_number
from .._draw_tables import draw_table
from .._mixing import MAX_R_HAT, MIN_ESS, ConvergenceWarning, converged
from . import _storage
from ._arviz import to_tree
from ._model.comparisons import measure_pairs, pair_up, warn_if_gaps_cancel
from ._model.design import Model
from ._model.grid import By, build_grid
from ._model.predict import clouds, evenly_spaced
from ._posterior import LAST, Posterior
from ._registry import Measures, named_measures
from ._sampler import diagnostics
from .priors import Priors

SIMULATED_DRAWS = 200  # used by default when a measure needs tokens, which are slow to simulate


@dataclass(frozen=True, eq=False, repr=False)
class MMOFit:
    """The posterior of a multivariate mixed model, from `fit_mmo` or `load_mmo`.

    Its methods return tables of draws: label columns, then `chain` and `draw`, then values. Pass
    them to `summarise` and `difference`. Among the labels are each predictor that was not named,
    with the value it was held at or the word "averaged"; `min_tokens`, the fewest observed tokens
    in any cell that the row is about (0 means that the estimate is borrowed wholly from other
    cells); `extrapolated`, if you gave values for a numeric predictor; and `converged`.

    Attributes
    ----------
    dropped : int
        The number of incomplete rows that were left out.
    outliers : DataFrame
        The rows that were set aside as gross errors, with the index they had in your table.
    """

    model: Model
    posterior: Posterior
    priors: Priors
    correlated: bool
    dropped: int
    outliers: pd.DataFrame

    @property
    def draws(self) -> dict[str, np.ndarray]:
        """The sampler's arrays, each (chain, draw, ...). `terms` names their coefficients."""
        return self.posterior.flat_draws()

    @property
    def terms(self) -> dict[str, tuple[str, ...]]:
        """The terms behind each array of fixed effects or covariances in `draws`.

        With `rescor=`, the entry "rescor" names the cells along that array's third axis.
        """
        return self.posterior.flat_terms()

    @property
    def formula(self) -> str:
        """The formula for the means."""
        return self.model.formula.text

    @property
    def features(self) -> list[str]:
        """The columns left of the ~."""
        return list(self.model.formula.features)

    @property
    def data(self) -> pd.DataFrame:
        """The rows and columns that were fitted."""
        return self.model.data.copy()

    @property
    def converged(self) -> bool:
        """Whether every R-hat is at most 1.01 and every bulk effective sample size at least 400."""
        return converged(self.posterior.mixing)

    def diagnostics(self) -> pd.DataFrame:
        """A row per fixed effect, SD and correlation, with its summary, ESS and R-hat."""
        return self._diagnostics.copy()

    def parameters(self) -> pd.DataFrame:
        """The draws of each fixed effect, SD and correlation, a column each."""
        values = diagnostics.parameters(self.posterior)
        chain, draw = evenly_spaced(self.posterior, None, rows=1)
        return self._table(pd.DataFrame(index=[0]), chain, draw, values).copy()

    def predict(
        self,
        by: By = (),
        *,
        at: Mapping[str, Any] | None = None,
        new: str | Sequence[str] = (),
        tokens: int = 0,
        draws: int | None = None,
        seed: int | np.random.Generator | None = None,
    ) -> pd.DataFrame:
        """Draws of the expected features, or of tokens, on a grid.

        A grouping that is not named is at its average level: the average speaker, the average
        word. A predictor that is not named takes the named speaker's own value if it is constant
        within speakers. Otherwise a number is held at its mean, and predictions are averaged over
        a factor's levels with equal weights. A column of just two numbers counts as a factor.
        With `rescor=`, a cell that had no tokens borrows a neighbouring cell's tilt in each draw.

        Parameters
        ----------
        by : str, list of str or DataFrame
            Columns whose levels are crossed to make the grid, or the grid itself.
        at : dict, optional
            A value, or a list of values to cross, for any column. A number outside the data is
            marked `extrapolated`, and refused if it is outside by over a quarter of their range.
        new : str or list of str
            Groupings for which each draw invents a new level, such as "speaker" or "word".
        tokens : int
            0 for expected values, or else how many tokens to simulate for each row and draw.
        draws : int, optional
            Use this many evenly spaced draws, not all of them.
        seed : int or Generator, optional

        Returns
        -------
        DataFrame
            Draws, with a value column for each feature.
        """
        tokens = whole_number("tokens", tokens, 0, MAX_ROWS)
        rows_a_draw = max(tokens, 1)
        rng = np.random.default_rng(seed)
        grid = build_grid(self.model, by, at, as_list(new))
        chain, draw = evenly_spaced(self.posterior, draws, len(grid.rows) * rows_a_draw)
        selected = self.posterior.select(chain, draw)

        gaussians = clouds(self.model, selected, grid.rows, rng, as_list(new))
        y = gaussians.tokens(tokens, rng) if tokens else gaussians.mean
        chain, draw = chain.repeat(rows_a_draw), draw.repeat(rows_a_draw)
        return self._table(grid.labels, chain, draw, self._by_feature(y))

    def overlap(
        self,
        contrast: str,
        by: By = (),
        *,
        measures: Measures = ("bhattacharyya", "euclidean"),
        levels: Sequence[Any] | None = None,
        at: Mapping[str, Any] | None = None,
        new: str | Sequence[str] = (),
        tokens: int = 1000,
        draws: int | None = None,
        seed: int | np.random.Generator | None = None,
    ) -> pd.DataFrame:
        """Draws of the overlap between each pair of a factor's levels.

        Parameters
        ----------
        contrast : str
            The factor, such as "vowel". The pair is in the columns `vowel_1` and `vowel_2`.
        by, at, seed
            As in `predict`. With no speaker in `by`, the result is the average speaker's. Likewise,
            with a factor such as gender left out, it is the overlap of the two averaged clouds:
            their centres, log SDs and correlations are averaged, and no variance between genders
            is added.
        measures : list or dict
            "bhattacharyya" and "euclidean" are computed in closed form. "bhattacharyya_kde",
            "pillai" and any function of two (tokens, features) arrays are applied to simulated
            tokens. The keys of a dict name the columns.
        levels : list, optional
            The categories to compare. By default, all of them.
        new : str or list of str
            With "speaker", each draw invents one speaker, who says both vowels. With "word", or
            any grouping whose levels mostly lie on one side of the contrast, every token comes
            from a new level, so the variance between words widens both clouds.
        tokens : int
            Tokens to simulate for each category, if a measure needs them.
        draws : int, optional
            Use this many evenly spaced draws. By default all, or 200 if tokens are simulated.

        Returns
        -------
        DataFrame
            Draws, with a value column for each measure.
        """
        if not isinstance(contrast, str):
            raise ValueError(f"contrast must be the name of one column, not {contrast!r}.")
        wanted, new = named_measures(measures), as_list(new)
        tokens = whole_number("tokens", tokens, 5, 100_000)
        rng = np.random.default_rng(seed)
        grid = build_grid(self.model, by, at, new, contrast, levels)
        first, second, labels = pair_up(grid, contrast)
        if draws is None and not all(measure.of_gaussians for measure in wanted.values()):
            draws = min(SIMULATED_DRAWS, math.prod(self.posterior.shape))
        chain, draw = evenly_spaced(self.posterior, draws, len(labels))
        selected = self.posterior.select(chain, draw)

        gaussians = clouds(self.model, selected, grid.rows, rng, new, contrast)
        values = measure_pairs(gaussians[first], gaussians[second], wanted, tokens, rng)
        warn_if_gaps_cancel(self.model, self.posterior, grid.rows, first, second)
        return self._table(labels, chain, draw, values)

    def replicate(
        self, draws: int = 20, *, seed: int | np.random.Generator | None = None
    ) -> pd.DataFrame:
        """Simulated copies of the data, for posterior predictive checks.

        Each copy has the observed speakers, words and predictors, with features simulated from
        one of the last 25 draws of a chain, for which every grouping's effects are stored.

        Parameters
        ----------
        draws : int
            The number of copies, at most 25 a chain.
        seed : int or Generator, optional

        Returns
        -------
        DataFrame
            The rows of `data` for one copy after another, numbered in `replicate`.
        """
        whole_number("draws", draws, 1, MAX_ROWS)
        rng = np.random.default_rng(seed)
        rows = self.model.data.drop(columns=self.features)
        chain, draw = evenly_spaced(self.posterior, draws, len(rows), last=LAST)
        selected = self.posterior.select(chain, draw, last=True)

        y = clouds(self.model, selected, rows, rng).tokens(1, rng)
        table = self._table(rows, chain, draw, self._by_feature(y))
        table.insert(0, "replicate", np.tile(np.arange(len(draw)), len(rows)))
        return table.sort_values("replicate", kind="stable", ignore_index=True)

    def to_arviz(self) -> Any:
        """The parameters and stored random effects, as the `xarray.DataTree` that ArviZ takes."""
        self._warn()
        return to_tree(self)

    def save(self, path: str | Path) -> None:
        """Write the fit, with the rows it was fitted to, to one file that `load_mmo` opens."""
        _storage.write(self, Path(path).expanduser())

    def __repr__(self) -> str:
        model = self.model
        lines = [f"MMOFit ({'converged' if self.converged else 'NOT CONVERGED'})", self.formula]
        if model.formula.sigma_text:
            lines.append(f"sigma: {model.formula.sigma_text}")
        if model.formula.rescor:
            lines.append(f"rescor: {'*'.join(model.formula.rescor)}")
        if not self.correlated:
            lines.append("no correlations between features")
        sizes = [f"{len(levels):,} × {':'.join(group)}" for group, levels in model.levels.items()]
        lines.append(", ".join([f"{len(model.data):,} tokens", *sizes]))
        if self.dropped:
            lines.append(f"incomplete rows left out: {self.dropped:,}")
        if len(self.outliers):
            lines.append(f"gross errors set aside: {len(self.outliers):,}")
        chains, length = self.posterior.shape
        lines.append(f"{chains} chain{'s' if chains > 1 else ''} of {length:,} draws")
        lines.append(self._worst())
        return "\n  ".join(lines)

    @cached_property
    def _diagnostics(self) -> pd.DataFrame:
        return diagnostics.diagnostics(self.posterior)

    def _worst(self) -> str:
        r_hat, ess = self.posterior.mixing["r_hat"].max(), self.posterior.mixing["ess_bulk"].min()
        return (
            f"largest R-hat {r_hat:.3f} (limit {MAX_R_HAT}), "
            f"smallest bulk ESS {ess:.0f} (needs {MIN_ESS})"
        )

    def _warn(self, depth: int = 3) -> None:
        if not self.converged:
            message = (
                f"This fit has NOT CONVERGED: {self._worst()}. Do not report its results. Refit "
                "with draws=None and a larger max_draws, or simplify the model."
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=depth)

    def _by_feature(self, y: np.ndarray) -> dict[str, np.ndarray]:
        """Split the last axis of y into the features."""
        return {name: y[..., k] for k, name in enumerate(self.features)}

    def _table(
        self,
        labels: pd.DataFrame,
        chain: np.ndarray,
        draw: np.ndarray,
        values: dict[str, np.ndarray],
    ) -> pd.DataFrame:
        """A row for each of `labels` and each draw, marked with whether the fit converged."""
        self._warn(depth=4)
        return draw_table(labels.assign(converged=self.converged), chain, draw, values)
