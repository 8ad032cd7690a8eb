"""A fitted MMO model, and what can be asked of it."""

import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._checks import MAX_ROWS, as_list, whole_number
from .._draw_tables import draw_table
from . import _storage
from ._model.design import Model
from ._model.grid import By, build_grid
from ._model.predict import CLOSED_FORM, Measures, clouds, measure_pairs, named_measures
from ._posterior import LAST, Posterior
from ._sampler import diagnostics
from .priors import Priors


class ConvergenceWarning(UserWarning):
    """A fit's chains have not converged, so its results cannot be trusted."""


@dataclass(frozen=True, eq=False, repr=False)
class MMOFit:
    """The posterior of a multivariate mixed model, from `fit_mmo` or `load_mmo`.

    Its methods return tables of draws: label columns, then `chain` and `draw`, then values. Pass
    them to `summarise` and `difference`. Among the labels are each predictor that was held fixed,
    with its value; `min_tokens`, the fewest observed tokens in any cell that the row is about (0
    means that the estimate is borrowed wholly from other cells); and `converged`.

    Attributes
    ----------
    dropped : int
        The number of incomplete rows that were left out.
    """

    model: Model
    posterior: Posterior
    priors: Priors
    correlated: bool
    dropped: int

    @property
    def draws(self) -> dict[str, np.ndarray]:
        """The sampler's arrays, each (chain, draw, ...). `terms` names their coefficients."""
        return self.posterior.flat_draws()

    @property
    def terms(self) -> dict[str, tuple[str, ...]]:
        """The terms behind each array of fixed effects or covariances in `draws`."""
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
        return diagnostics.converged(self._diagnostics)

    def diagnostics(self) -> pd.DataFrame:
        """A row per fixed effect, SD and correlation, with its summary, ESS and R-hat."""
        return self._diagnostics.copy()

    def parameters(self) -> pd.DataFrame:
        """The draws of each fixed effect, SD and correlation, a column each."""
        values = diagnostics.parameters(self.posterior)
        return self._table(pd.DataFrame(index=[0]), *self._thin(None, 1), values).copy()

    def predict(
        self,
        by: By = (),
        *,
        at: Mapping[str, Any] | None = None,
        new: str | Sequence[str] = (),
        tokens: int = 0,
        draws: int | None = None,
        seed: int | None = None,
    ) -> pd.DataFrame:
        """Draws of the expected features, or of tokens, on a grid.

        A grouping that is not named is at its average level: the average speaker, the average
        word. A predictor that is not named takes the named speaker's own value if it is constant
        within speakers. Otherwise it is held at its mean, or at its first level.

        Parameters
        ----------
        by : str, list of str or DataFrame
            Columns whose levels are crossed to make the grid, or the grid itself.
        at : dict, optional
            A value, or a list of values to cross, for any column.
        new : str or list of str
            Groupings for which each draw invents a new level, such as "speaker" or "word".
        tokens : int
            0 for expected values, or else how many tokens to simulate for each row and draw.
        draws : int, optional
            Use this many evenly spaced draws, not all of them.
        seed : int, optional

        Returns
        -------
        DataFrame
            Draws, with a value column for each feature.
        """
        tokens, new = whole_number("tokens", tokens, 0, MAX_ROWS), as_list(new)
        grid, counts = build_grid(self.model, by, {} if at is None else at, new)
        chain, draw = self._thin(draws, len(grid) * max(tokens, 1))
        rng = np.random.default_rng(seed)
        found = clouds(self.model, self.posterior.select(chain, draw), grid, rng, new)
        y = found.tokens(tokens, rng) if tokens else found.mean
        labels = grid.assign(**dict.fromkeys(new, "new"), min_tokens=counts)
        values = {name: y[..., k] for k, name in enumerate(self.features)}
        return self._table(labels, chain.repeat(tokens or 1), draw.repeat(tokens or 1), values)

    def overlap(
        self,
        contrast: str,
        by: By = (),
        *,
        measures: Measures = CLOSED_FORM,
        at: Mapping[str, Any] | None = None,
        new: str | Sequence[str] = (),
        tokens: int = 1000,
        draws: int | None = None,
        seed: int | None = None,
    ) -> pd.DataFrame:
        """Draws of the overlap between each pair of a factor's levels.

        Parameters
        ----------
        contrast : str
            The factor, such as "vowel". The pair is in the columns `vowel_1` and `vowel_2`.
        by, at, seed
            As in `predict`. With no speaker in `by`, the result is the average speaker's.
        measures : list or dict
            "bhattacharyya" and "euclidean" are computed in closed form. "bhattacharyya_kde",
            "pillai" and any function of two (tokens, features) arrays are applied to simulated
            tokens. The keys of a dict name the columns.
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
        if draws is None and not all(how in CLOSED_FORM for how in wanted.values()):
            draws = min(200, math.prod(self.posterior.shape))
        grid, counts = build_grid(self.model, by, {} if at is None else at, new, contrast)
        k = grid[contrast].nunique()
        if k < 2:
            raise ValueError(f"The contrast {contrast!r} needs at least two levels.")
        chain, draw = self._thin(draws, len(grid) * (k - 1) // 2)
        pairs = np.arange(0, len(grid), k)[:, None, None] + list(combinations(range(k), 2))
        a, b = pairs.reshape(-1, 2).T
        rng = np.random.default_rng(seed)
        found = clouds(self.model, self.posterior.select(chain, draw), grid, rng, new, contrast)
        labels = grid.iloc[a].drop(columns=contrast).assign(**dict.fromkeys(new, "new"))
        for side, rows in enumerate((a, b), 1):
            labels.insert(labels.shape[1], f"{contrast}_{side}", grid[contrast].array[rows])
        labels["min_tokens"] = np.minimum(counts[a], counts[b])
        values = measure_pairs(found[a], found[b], wanted, tokens, rng)
        return self._table(labels, chain, draw, values)

    def replicate(self, draws: int = 20, *, seed: int | None = None) -> pd.DataFrame:
        """Simulated copies of the data, for posterior predictive checks.

        Each copy has the observed speakers, words and predictors, with features simulated from
        one of the last 25 draws of a chain, for which every grouping's effects are stored.

        Parameters
        ----------
        draws : int
            The number of copies, at most 25 a chain.
        seed : int, optional

        Returns
        -------
        DataFrame
            The rows of `data` for one copy after another, numbered in `replicate`.
        """
        rows, rng = self.model.data.drop(columns=self.features), np.random.default_rng(seed)
        whole_number("draws", draws, 1, MAX_ROWS)
        chain, draw = self._thin(draws, len(rows), last=LAST)
        y = clouds(self.model, self.posterior.select(chain, draw, last=True), rows, rng).tokens(
            1, rng
        )
        values = {name: y[..., k] for k, name in enumerate(self.features)}
        table = self._table(rows, chain, draw, values)
        table.insert(0, "replicate", np.tile(np.arange(len(draw)), len(rows)))
        return table.sort_values("replicate", kind="stable", ignore_index=True)

    def to_arviz(self) -> Any:
        """The parameters and stored random effects, as the `xarray.DataTree` that ArviZ takes."""
        self._warn()
        return _storage.to_tree(self)

    def save(self, path: str | Path) -> None:
        """Write the fit, with the rows it was fitted to, to one file that `load_mmo` opens."""
        _storage.write(self, Path(path).expanduser())

    def __repr__(self) -> str:
        model, (chains, length) = self.model, self.posterior.shape
        sizes = [f"{len(levels):,} × {':'.join(group)}" for group, levels in model.levels.items()]
        lines = [
            f"MMOFit ({'converged' if self.converged else 'NOT CONVERGED'})",
            self.formula,
            model.formula.sigma_text and f"sigma: {model.formula.sigma_text}",
            not self.correlated and "no correlations between features",
            ", ".join([f"{len(model.data):,} tokens", *sizes]),
            self.dropped and f"{self.dropped:,} incomplete rows left out",
            not self.converged and f"{chains} chains of {length:,} draws; {self._worst()}",
        ]
        return "\n  ".join(str(line) for line in lines if line)

    @cached_property
    def _diagnostics(self) -> pd.DataFrame:
        return diagnostics.diagnostics(diagnostics.parameters(self.posterior))

    def _worst(self) -> str:
        r_hat, ess = self._diagnostics["r_hat"].max(), self._diagnostics["ess_bulk"].min()
        return f"largest R-hat {r_hat:.3f} (limit 1.01), smallest bulk ESS {ess:.0f} (needs 400)"

    def _warn(self, depth: int = 3) -> None:
        if not self.converged:
            message = (
                f"This fit has NOT CONVERGED: {self._worst()}. Do not report its results. Refit "
                "with draws=None and a larger max_draws, or simplify the model."
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=depth)

    def _thin(self, count: int | None, rows: int, last: int | None = None) -> tuple[Any, Any]:
        """The chain and draw numbers of `count` evenly spaced draws, from each chain's `last`."""
        chains, length = self.posterior.shape
        last = min(last or length, length)
        count = chains * last if count is None else whole_number("draws", count, 1, chains * last)
        if rows * count > MAX_ROWS:
            raise ValueError(
                f"The result would have {rows * count:,} rows, over the limit of {MAX_ROWS:,}. "
                "Ask for fewer with draws=, or use a smaller grid."
            )
        chain, draw = np.divmod(np.arange(count) * chains * last // count, last)
        return chain, draw + length - last

    def _table(self, labels: pd.DataFrame, chain: Any, draw: Any, values: Any) -> pd.DataFrame:
        self._warn(depth=4)
        return draw_table(labels.assign(converged=self.converged), chain, draw, values)
