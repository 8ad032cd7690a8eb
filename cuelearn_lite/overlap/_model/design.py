"""From a formula and a table to design matrices, refusing what cannot be estimated."""

import math
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ..._checks import cell_numbers, short
from .._sampler.inputs import Design, Grouping, Predictor, Tilts, orthonormal_basis
from .formula import SYNTAX, Formula, Terms
from .splines import Spline, fit_spline

CODINGS = (None, "treatment", "sum", "helmert")
MAX_FIXED = 200  # coefficients for each feature
MAX_VARYING = 64  # rows of a grouping factor's covariance: terms × features
MAX_TILTS = 1000  # cells with their own residual correlations
MAX_ENTRIES = 100_000_000  # numbers in one design matrix


class Model:
    """A formula bound to its data, which fix the factors' levels and the splines' knots.

    Each column of `data` holds floats or is categorical. `splines` are made by `make_spline` as
    they are first needed, under the names that the formula gives them.
    """

    def __init__(
        self,
        formula: Formula,
        data: pd.DataFrame,
        coding: str | None,
        make_spline: Callable[[str, np.ndarray, int], Spline] = fit_spline,
    ) -> None:
        self.formula, self.data, self.coding = formula, data, coding
        self.make_spline = make_spline
        self.splines: dict[str, Spline] = {}
        self.specs: dict[str, Any] = {}
        self.levels = {
            group: pd.MultiIndex.from_frame(data[list(group)].drop_duplicates()).sort_values()
            for group in formula.groupings
        }

    def is_label(self, name: str) -> bool:
        return isinstance(self.data[name].dtype, pd.CategoricalDtype)

    def has_levels(self, name: str) -> bool:
        """Whether a column is a factor, or has two numbers, whose slope fits as a factor would."""
        return self.is_label(name) or self.data[name].nunique() == 2

    def innermost(self, group: tuple[str, ...]) -> set[str]:
        """The columns that a grouping adds to those it is nested in: speaker, in town/speaker."""
        outer = {name for other in self.levels if set(other) < set(group) for name in other}
        return set(group) - outer - set(self.formula.predictors)

    def index(self, group: tuple[str, ...], rows: pd.DataFrame) -> np.ndarray:
        """Each row's level of a grouping factor, or -1 if the data had no such level."""
        return self.levels[group].get_indexer(pd.MultiIndex.from_frame(rows[list(group)]))

    def matrix(self, code: str, rows: pd.DataFrame) -> np.ndarray:
        """The design matrix of some terms, for the data or for new rows."""
        from formulaic.errors import FormulaicError

        frame = pd.DataFrame(index=range(len(rows)))
        for name in self.formula.names(code):
            values = rows[name].array
            if self.is_label(name):  # formulaic sees level numbers, never the user's text
                levels = self.data[name].cat.categories
                numbers = pd.Categorical(values, categories=levels).codes
                values = pd.Categorical.from_codes(numbers, pd.RangeIndex(len(levels)))
            frame[self.formula.alias[name]] = values
        splines = {name: partial(self._spline, name) for name in self.formula.splines.values()}
        try:
            with np.errstate(all="ignore"):
                result = self.specs[code].get_model_matrix(
                    frame, context=splines, output="numpy", na_action="raise"
                )
            if not np.isfinite(result).all():
                raise ValueError("infinite")
        except (FormulaicError, ValueError) as error:
            raise ValueError(
                f"Cannot compute {self._readable(code).removeprefix('1 + ')!r} for these values. "
                "log() needs positive numbers; bs() needs a size of 3 or more; "
                "a curve needs more distinct values than its size."
            ) from error
        self.specs[code] = result.model_spec
        return np.asarray(result, dtype=float)

    def design(self) -> Design:
        """Everything that the sampler needs."""
        mean = self._predictor(self.formula.mean)
        sigma = self._predictor(self.formula.sigma) if self.formula.sigma else None
        features = self.formula.features
        Y = self.data[features].to_numpy(float)
        _require_residuals(Y, mean.X, features)
        return Design(Y, tuple(features), mean, sigma, self._tilts())

    def tilt_cells(self) -> pd.DataFrame:
        """A token from each cell of the factors in `rescor=`, in the order of their draws."""
        factors = self.formula.rescor
        return self.data.drop_duplicates(factors).sort_values(factors)

    def _predictor(self, terms: Terms) -> Predictor:
        X, names = self._checked(terms.fixed, MAX_FIXED)
        groups = [self._grouping(group, code) for group, code in terms.groups.items()]
        return Predictor(X, names, tuple(groups))

    def _tilts(self) -> Tilts | None:
        factors = self.formula.rescor
        if not factors:
            return None
        for name in factors:
            if not self.has_levels(name):
                raise ValueError(
                    f"rescor needs factors, but {name!r} is numeric. If its numbers are codes for "
                    f"categories, write factor({name}). Otherwise cut it into bands first."
                )
        cells = self.tilt_cells()
        if len(cells) > MAX_TILTS:
            raise ValueError(
                f"rescor's factors {factors} make {len(cells):,} cells; the limit is {MAX_TILTS:,}."
            )
        names = [
            ":".join(f"{name}[{level}]" for name, level in cell.items())
            for cell in cells[factors].to_dict("records")
        ]
        return Tilts(cell_numbers(self.data, factors), tuple(names))

    def _spline(self, name: str, x: Any, df: int) -> dict[int, np.ndarray]:
        """A spline's columns, numbered from 1. The first call, with the data, places its knots."""
        x = np.asarray(x, float)
        if name not in self.splines:
            self.splines[name] = self.make_spline(name[:2], x, df)
        return dict(enumerate(self.splines[name](x).T, start=1))

    def _grouping(self, group: tuple[str, ...], code: str) -> Grouping:
        name, levels = ":".join(group), self.levels[group]
        if len(levels) == 1:
            raise ValueError(
                f"The grouping factor {name!r} has only one level, so the variation between its "
                "levels cannot be estimated. Take its term out of the formula."
            )
        if len(levels) == len(self.data):
            raise ValueError(
                f"The grouping factor {name!r} has one token a level, so its effects cannot be "
                "told from the residuals. Take its term out of the formula."
            )
        Z, terms = self._checked(code, MAX_VARYING // len(self.formula.features))
        labels = tuple(":".join(map(str, level)) for level in levels)
        grouping = Grouping(name, self.index(group, self.data), Z, labels, terms)
        return self._with_levels_alike(grouping, code) if self.coding is None else grouping

    def _with_levels_alike(self, grouping: Grouping, code: str) -> Grouping:
        """State a grouping's prior in a way that no renaming or reordering of levels can change.

        The prior is put on columns that are orthonormal when every cell has the same weight.
        Another reference level then only rotates the columns of each term among themselves. A
        term's columns form one block, and the sampler's prior on a block ignores rotations.
        """
        factors = [name for name in self.formula.names(code) if self.has_levels(name)]
        cell = cell_numbers(self.data, factors)
        tokens_in_cell = np.bincount(cell)
        weight = 1 / (tokens_in_cell[cell] * len(tokens_in_cell))
        basis = orthonormal_basis(grouping.Z * np.sqrt(weight)[:, None])
        widths = [len(columns) for columns in self.specs[code].term_indices.values()]
        return replace(grouping, basis=basis, blocks=np.repeat(range(len(widths)), widths))

    def _checked(self, code: str, limit: int) -> tuple[np.ndarray, tuple[str, ...]]:
        """The data's design matrix for some terms, and its columns' names."""
        from formulaic import ModelSpec
        from formulaic.errors import FormulaicError

        coded = code
        for name in self.formula.names(code):
            if self.data[name].nunique() < 2:
                raise ValueError(f"{name!r} has only one value, so its effect cannot be estimated.")
            if self.is_label(name):
                if name in self.formula.transformed:
                    raise ValueError(f"{name!r} holds labels, but the formula needs numbers there.")
                alias, coding = self.formula.alias[name], self.coding or "treatment"
                coded = re.sub(rf"\b{alias}\b", f"C({alias}, contr.{coding})", coded)
        try:
            self.specs[code] = ModelSpec.from_spec(coded)
        except FormulaicError as error:
            raise ValueError(f"Cannot read {self._readable(code)!r}. {SYNTAX}") from error
        terms = [str(term) for term in self.specs[code].formula]
        self._require_room(code, terms, min(limit, MAX_ENTRIES // len(self.data)))
        for term in terms:
            self._require_every_cell(self._factors(term))
        X = self.matrix(code, self.data)
        columns = tuple(self._readable(column) for column in self.specs[code].column_names)
        dependent = _lengths_left(X) <= 1e-9 * np.linalg.norm(X, axis=0)
        if dependent.any():
            j = int(dependent.argmax())
            raise ValueError(
                f"The design is rank-deficient: {columns[j]!r} follows from the terms before it "
                f"({', '.join(columns[:j])}). Take one of the predictors involved out."
            )
        return X, columns

    def _factors(self, code: str) -> list[str]:
        return [name for name in self.formula.names(code) if self.is_label(name)]

    def _require_room(self, code: str, terms: list[str], limit: int) -> None:
        """Count the columns first: a text column taken for a factor could ask for gigabytes."""
        levels = {name: self.data[name].nunique() for name in self._factors(code)}
        columns, most_cells = 0, 0
        for term in terms:
            sizes = [levels[name] for name in self._factors(term)]
            curve_sizes = [int(size) for size in re.findall(r"[ =](\d+)[,)]", term)]
            columns += math.prod(size - 1 for size in sizes) * math.prod(curve_sizes)
            most_cells = max(most_cells, math.prod(sizes))
        needed = max(columns, most_cells)
        if not 0 < needed <= limit:
            raise ValueError(
                f"{self._readable(code)!r} needs {needed:,} coefficients, and must have 1 to "
                f"{limit}. Its factors' levels: {levels}. "
                "A factor with many levels belongs in a term such as (1|word)."
            )

    def _require_every_cell(self, factors: list[str]) -> None:
        if len(factors) < 2:
            return
        counts = self.data.groupby(factors, observed=False).size()
        if counts.min() == 0:
            empty = zip(factors, counts.idxmin(), strict=True)  # type: ignore[arg-type]
            cell = " and ".join(f"{name} = {short(level)}" for name, level in empty)
            raise ValueError(
                f"No token has {cell}. With that cell empty, the interaction {':'.join(factors)} "
                "cannot be estimated: leave it out, or drop or merge a level."
            )

    def _readable(self, code: str) -> str:
        """Put the user's names back, so that `C(v2, contr.treatment)[T.1]` is `context[nasal]`."""

        def restore(found: re.Match[str]) -> str:
            name = self.formula.names(found[0])[0]
            if found[2] is None:
                return name
            return f"{name}[{found[1] or ''}{self.data[name].cat.categories[int(found[2])]}]"

        code = re.sub(r"([nb]s)\d+\(", r"\1(", code)
        return re.sub(r"C\(v\d+, contr\.\w+\)\[(?:T\.|([SH]\.))?(\d+)\]|v\d+", restore, code)


def _require_residuals(Y: np.ndarray, X: np.ndarray, features: list[str]) -> None:
    """Refuse a feature with nothing left to model once X and the earlier features are known."""
    constant = np.ones((len(Y), 1))
    for known, problem in [
        (constant, "The feature {!r} is constant, or follows from the other features."),
        (X, "The predictors fit {!r} exactly: no variation is left to model."),
    ]:
        left = _lengths_left(np.hstack([known, Y]))[known.shape[1] :]
        variation = np.linalg.norm(Y - Y.mean(axis=0), axis=0)
        lost = left <= np.maximum(1e-6 * variation, 1e-12 * np.linalg.norm(Y, axis=0))
        if lost.any():
            raise ValueError(problem.format(features[lost.argmax()]))


def _lengths_left(X: np.ndarray) -> np.ndarray:
    """The length of each column, once those before it have been projected out."""
    left = np.zeros(X.shape[1])
    left[: min(X.shape)] = np.abs(np.diag(np.linalg.qr(X, mode="r")))
    return left
