"""From a formula and a table to design matrices, refusing what cannot be estimated."""

import math
import re
from typing import Any

import numpy as np
import pandas as pd

from .._sampler.inputs import Design, Grouping, Predictor
from .formula import SYNTAX, Formula

CODINGS = ("treatment", "sum", "helmert")
MAX_FIXED = 200  # coefficients for each feature
MAX_VARYING = 64  # rows of a grouping factor's covariance: terms × features
MAX_CELLS = 100_000_000  # numbers in one design matrix


class Model:
    """A formula bound to its data, which fix the factors' levels and the splines' knots.

    Each column of `data` holds floats or is categorical.
    """

    def __init__(self, formula: Formula, data: pd.DataFrame, coding: str) -> None:
        self.formula, self.data, self.coding = formula, data, coding
        self.specs: dict[str, Any] = {}
        self.levels = {
            group: pd.MultiIndex.from_frame(data[list(group)].drop_duplicates()).sort_values()
            for group in formula.groupings
        }

    def is_label(self, name: str) -> bool:
        return isinstance(self.data[name].dtype, pd.CategoricalDtype)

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
        try:
            with np.errstate(all="ignore"):
                result = self.specs[code].get_model_matrix(
                    frame, context={}, output="numpy", na_action="raise"
                )
            if not np.isfinite(result).all():
                raise ValueError("infinite")
        except (FormulaicError, ValueError) as error:
            raise ValueError(
                f"Cannot compute {self._readable(code).removeprefix('1 + ')!r} for these values. "
                "log() needs positive numbers; bs() needs a size of 3 or more, and cannot go "
                "outside the range of the data; a spline needs more distinct values than its size."
            ) from error
        self.specs[code] = result.model_spec
        return np.asarray(result, dtype=float)

    def design(self) -> Design:
        """Everything that the sampler needs."""
        features = self.formula.features
        Y = self.data[features].to_numpy(float)
        if (j := _dependent(np.column_stack([np.ones(len(Y)), Y]))) is not None:
            raise ValueError(
                f"The feature {features[j - 1]!r} is constant, or follows from the other features."
            )
        predictors = []
        for terms in self.formula.parts:
            X, names = self._checked(terms.fixed, MAX_FIXED)
            groups = [self._grouping(group, code) for group, code in terms.groups.items()]
            predictors.append(Predictor(X, names, tuple(groups)))
        if (j := _dependent(np.column_stack([predictors[0].X, Y]))) is not None:
            name = features[j - len(predictors[0].terms)]
            raise ValueError(f"The predictors fit {name!r} exactly: no variation is left to model.")
        return Design(Y, tuple(features), *predictors)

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
        return Grouping(name, self.index(group, self.data), Z, labels, terms)

    def _checked(self, code: str, limit: int) -> tuple[np.ndarray, tuple[str, ...]]:
        """The data's design matrix for some terms, and its columns' names."""
        from formulaic import ModelSpec
        from formulaic.errors import FormulaicError

        coded, sizes = code, {}
        for name in self.formula.names(code):
            if self.data[name].nunique() < 2:
                raise ValueError(f"{name!r} has only one value, so its effect cannot be estimated.")
            if self.is_label(name):
                alias, sizes[name] = self.formula.alias[name], self.data[name].nunique()
                if name in self.formula.transformed:
                    raise ValueError(f"{name!r} holds labels, but the formula needs numbers there.")
                coded = re.sub(rf"\b{alias}\b", f"C({alias}, contr.{self.coding})", coded)
        try:
            self.specs[code] = ModelSpec.from_spec(coded)
        except FormulaicError as error:
            raise ValueError(f"Cannot read {self._readable(code)!r}. {SYNTAX}") from error
        terms = [str(term) for term in self.specs[code].formula]
        # Count first: a text column taken for a factor could ask for gigabytes.
        crossed = [[name for name in self.formula.names(t) if name in sizes] for t in terms]
        width = sum(
            math.prod(sizes[name] - 1 for name in names)
            * math.prod(int(size) for size in re.findall(r"[ =](\d+)[,)]", term))
            for term, names in zip(terms, crossed, strict=True)
        )
        width = max([width, *(math.prod(sizes[name] for name in names) for names in crossed)])
        if not 0 < width <= min(limit, MAX_CELLS // len(self.data)):
            raise ValueError(
                f"{self._readable(code)!r} needs {width:,} coefficients, and must have 1 to "
                f"{min(limit, MAX_CELLS // len(self.data))}. Its factors' levels: {sizes}. "
                "A factor with many levels belongs in a term such as (1|word)."
            )
        for names in filter(None, crossed):
            counts = self.data.groupby(names, observed=False).size()
            if counts.min() == 0:
                empty = dict(zip(names, counts.idxmin(), strict=True))  # type: ignore[arg-type]
                raise ValueError(
                    f"No token has {' and '.join(f'{k} = {v}' for k, v in empty.items())}. With "
                    f"that cell empty, the interaction {':'.join(names)} cannot be estimated: "
                    "leave it out, or drop or merge a level."
                )
        X = self.matrix(code, self.data)
        columns = tuple(self._readable(column) for column in self.specs[code].column_names)
        if (j := _dependent(X)) is not None:
            raise ValueError(
                f"The design is rank-deficient: {columns[j]!r} follows from the terms before it "
                f"({', '.join(columns[:j])}). Take one of the predictors involved out."
            )
        return X, columns

    def _readable(self, code: str) -> str:
        """Put the user's names back, so that `C(v2, contr.treatment)[T.1]` is `context[nasal]`."""

        def restore(found: re.Match[str]) -> str:
            name = self.formula.names(found[0])[0]
            if found[2] is None:
                return name
            return f"{name}[{found[1] or ''}{self.data[name].cat.categories[int(found[2])]}]"

        code = code.replace("cr(", "ns(").replace(", constraints='center'", "")
        return re.sub(r"C\(v\d+, contr\.\w+\)\[(?:T\.|([SH]\.))?(\d+)\]|v\d+", restore, code)


def _dependent(X: np.ndarray) -> int | None:
    """The first column that is a combination of those before it, if there is one."""
    left = np.zeros(X.shape[1])  # each column's length once the earlier ones are projected out
    left[: min(X.shape)] = np.abs(np.diag(np.linalg.qr(X, mode="r")))
    lost = left <= 1e-9 * np.linalg.norm(X, axis=0)
    return int(lost.argmax()) if lost.any() else None
