"""A trained population: what each learner found, and how it answers."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product

import numpy as np
import pandas as pd

from .._bisection import bisect
from .._checks import (
    MAX_ROWS,
    as_list,
    choice,
    refuse_reserved,
    require_columns,
    short,
    typed_columns,
)
from .._stimuli import At, cue_values, stimulus_table

CATEGORY_PHI = 0.1  # a component counts as a category when its φ is above this
LOG_ZERO = -1e300  # for a side with no categories; −∞ minus −∞ would be NaN
Trials = int | Iterable[int] | str | None


class _CombinedCategories:
    """The categories of combined mixtures (μ σ φ, component, learner), split into two sides.

    `count` and `has_both_sides` are arrays (learner, 1), and the rest (component, learner, 1).
    """

    def __init__(self, mixtures: np.ndarray) -> None:
        # No more than ten components can be categories, so the rest need not be worked on.
        commonest = np.argsort(-mixtures[2], axis=0)[: int(1 / CATEGORY_PHI)]
        kept = np.take_along_axis(mixtures, commonest[None], axis=1)
        self.mu, self.sigma, self.phi = kept[..., None]

        is_category = self.phi > CATEGORY_PHI
        self.count = is_category.sum(axis=0)
        # The sides meet at the categories' mean, Σφμ / Σφ. A learner may have none, so multiply.
        phi = np.where(is_category, self.phi, 0)
        above_mean = self.mu * phi.sum(axis=0) > (phi * self.mu).sum(axis=0)
        self.upper = is_category & above_mean
        self.lower = is_category & ~above_mean
        self.has_both_sides = self.upper.any(axis=0) & self.lower.any(axis=0)

    def p(self, x: np.ndarray) -> np.ndarray:
        """G_upper / (G_upper + G_lower) at x (learner, stimulus), worked out in logs."""
        z = (x - self.mu) / self.sigma
        log_G = np.log(self.phi / self.sigma) - z**2 / 2  # Eq. 4
        log_upper = np.logaddexp.reduce(log_G, axis=0, where=self.upper, initial=LOG_ZERO)
        log_lower = np.logaddexp.reduce(log_G, axis=0, where=self.lower, initial=LOG_ZERO)
        p = np.exp(-np.logaddexp(0, log_lower - log_upper))
        return np.where(self.has_both_sides, p, 0.5)

    def crossing(self) -> np.ndarray:
        """Where p is ½ between the two sides' nearest means; NaN if nowhere."""
        low = self.mu.max(axis=0, where=self.lower, initial=self.mu.min())
        high = self.mu.min(axis=0, where=self.upper, initial=self.mu.max())
        crosses = (self.p(low) < 0.5) & (self.p(high) > 0.5)
        x = bisect(lambda x: self.p(x) < 0.5, low, high, steps=45)
        return np.where(crosses, x, np.nan)


@dataclass(frozen=True, eq=False)
class Learners:
    """The learners that `cl.learn` trained, at each snapshot.

    Every method takes `trial`: a snapshot, a list of them or "all"; by default the last. Every
    table has rows for all learners, whatever they learned.

    Attributes
    ----------
    scales : DataFrame
        Each cue's mean and SD in the input, and its direction (1 or −1) in the combined cue.
    snapshots : list of int
        The ages that were kept, in trials.
    states : ndarray
        The array behind the tables: (snapshot, μ σ φ, component, mixture, learner), in z-scores.
    weights : ndarray
        The cue weights, as (snapshot, cue, learner).
    outliers : DataFrame
        The rows of the input that were set aside as gross errors.

    Examples
    --------
    >>> learners = cl.learn(cl.datasets.table1(), ["VOT", "VL"], learners=5, trials=5000, seed=1)
    >>> answers = learners.predict(pd.DataFrame({"VOT": [0, 50], "VL": 180}))
    >>> answers.groupby("VOT")["p"].mean().round(1).tolist()
    [0.0, 1.0]
    """

    scales: pd.DataFrame
    snapshots: list[int]
    states: np.ndarray
    weights: np.ndarray
    outliers: pd.DataFrame = field(default_factory=pd.DataFrame)

    @property
    def cues(self) -> list[str]:
        """The cues' names."""
        return list(self.scales.index)

    @property
    def history(self) -> pd.DataFrame:
        """`outcomes` at every snapshot, with a `trial` column."""
        return pd.concat(map(self._outcomes, self._slots("all")), ignore_index=True)

    @property
    def outcomes(self) -> pd.DataFrame:
        """Each learner's cue weights, and each of its mixtures' number of categories (φ > 0.1).

        A learner has `converged` when every one of its mixtures has exactly two. Weights are
        shares: if no cue has two categories, they compare remnants and mean little.
        """
        return self._outcomes(-1).drop(columns="trial")

    def components(self, trial: Trials = None) -> pd.DataFrame:
        """Every component's `mu`, `sigma` and `phi`; a cue's are in that cue's own units."""
        # The combined mixture, which comes last, stays in z-scores.
        mean = np.append(self.scales["mean"], 0)[:, None]
        sd = np.append(self.scales["sd"], 1)[:, None]
        grid = product([*self.cues, "combined"], range(self.states.shape[2]))
        rows = pd.DataFrame(grid, columns=["mixture", "component"])
        tables = []
        for slot in self._slots(trial, len(rows)):
            mu, sigma, phi = self.states[slot].transpose(0, 3, 2, 1)  # learner, mixture, component
            mu = mean + sd * mu
            sigma = sd * sigma
            values = {"mu": mu, "sigma": sigma, "phi": phi, "is_category": phi > CATEGORY_PHI}
            tables.append(self._table(slot, rows, values))
        return pd.concat(tables, ignore_index=True)

    def predict(self, stimuli: pd.DataFrame, trial: Trials = None) -> pd.DataFrame:
        """Each learner's probability `p` of hearing each stimulus as its upper category.

        "Upper" is the end of the combined cue that `scales["direction"]` points to. Unless the
        settings fix directions, it is the end at which the last of the `Categories` lies (/p/ in
        Table 1) or, for a table of tokens, at which the first cue is high.

        With two combined categories, `p` is the posterior of the upper one. With more, it is the
        summed posterior of those above their φ-weighted mean. With fewer, the learner cannot tell
        stimuli apart, and `p` is 0.5. The column `n_combined` says which case applies.
        """
        z = self._z_scores(stimuli)
        tables = []
        for slot in self._slots(trial, len(z)):
            categories = self._combined(slot)
            x = self._signed_weights(slot) @ z.T  # the combined cue: (learner, stimulus)
            n_pieces = min(1 + x.size // 100_000, len(z))  # small pieces need little memory
            pieces = np.array_split(x, n_pieces, axis=1)
            p = np.hstack([categories.p(piece) for piece in pieces])
            values = {"n_combined": categories.count, "p": p}
            tables.append(self._table(slot, stimuli, values))
        return pd.concat(tables, ignore_index=True)

    def boundaries(self, cue: str, at: At = None, trial: Trials = None) -> pd.DataFrame:
        """The value of `cue` at which each learner's `p` crosses 0.5, between its categories.

        `at` is a table of the other cues' values, or a dict such as `{"VL": [125, 225]}`, which
        stands for every combination. A cue that it leaves out is held at its mean. Where a
        learner has no boundary, `boundary` is missing and `note` says why.
        """
        choice("cue", cue, self.cues)
        others = self._other_cues(cue, stimulus_table(at))
        tables = []
        for slot in self._slots(trial, len(others)):
            categories = self._combined(slot)
            crossing = categories.crossing()
            slope, offset = self._line(slot, cue, others)
            note = np.where(np.isnan(crossing), "one category wins at both means", "")
            values = {
                "n_combined": categories.count,
                "boundary": self.scales.at[cue, "mean"] + (crossing - offset) / slope,
                "note": np.where(categories.has_both_sides, note, "fewer than two categories"),
            }
            tables.append(self._table(slot, others, values))
        return pd.concat(tables, ignore_index=True)

    def shifts(
        self, cue: str, change: Mapping[str, Sequence[float]], trial: Trials = None
    ) -> pd.DataFrame:
        """How far each learner's boundary moves along `cue` when other cues change.

        `change` gives each one's (from, to), such as `{"VL": (125, 225)}`. The whole response
        curve slides by `shift`, which depends on the cue weights alone. So every learner has one,
        though a curve that is flat (`n_combined` below 2) would not show it.
        """
        if not change or any(np.shape(pair) != (2,) for pair in change.values()):
            raise ValueError(f"change needs a (from, to) pair for each cue, not {short(change)}.")
        choice("cue", cue, self.cues)
        for other in change:
            choice("Each other cue", other, [name for name in self.cues if name != cue])
        tables = []
        for slot in self._slots(trial):
            slope, offset = self._line(slot, cue, pd.DataFrame(dict(change)))
            before, after = offset[:, [0]], offset[:, [1]]
            shift = (before - after) / slope  # what `cue` must add to restore the combined cue
            values = {"n_combined": self._combined(slot).count, "shift": shift}
            tables.append(self._table(slot, pd.DataFrame(index=[0]), values))
        return pd.concat(tables, ignore_index=True)

    def __repr__(self) -> str:
        outcomes = self.outcomes
        weights = ", ".join(f"{cue} {outcomes[f'weight_{cue}'].mean():.2f}" for cue in self.cues)
        return (
            f"{len(outcomes):,} learners after {self.snapshots[-1]:,} trials\n"
            f"mean weights: {weights}\n"
            f"two combined categories: {(outcomes['n_combined'] == 2).sum():,}; "
            f"converged: {outcomes['converged'].sum():,}"
        )

    def _slots(self, trial: Trials, rows: int = 1) -> list[int]:
        """Each snapshot asked for, as its position (`slot`) in `states` and `weights`.

        The request is refused if a table with this many `rows` for each learner would be too big.
        """
        if trial is None:
            trial = self.snapshots[-1]
        elif isinstance(trial, str) and trial == "all":
            trial = self.snapshots
        ages = np.atleast_1d(np.asarray(trial)).tolist()
        for age in ages or [None]:
            choice("trial", age, self.snapshots)
        if (size := len(ages) * rows * self.weights.shape[-1]) > MAX_ROWS:
            raise ValueError(f"That table would have {size:,} rows; the limit is {MAX_ROWS:,}.")
        return [self.snapshots.index(age) for age in ages]

    def _table(
        self, slot: int, rows: pd.DataFrame, values: Mapping[str, np.ndarray]
    ) -> pd.DataFrame:
        """`rows` repeated for each learner, beside `values` with a learner on their first axis."""
        refuse_reserved(rows.columns, ["trial", "learner", *values])
        n = self.weights.shape[-1]
        table = rows.iloc[np.tile(np.arange(len(rows)), n)].reset_index(drop=True)
        table.insert(0, "learner", np.arange(n).repeat(len(rows)))
        table.insert(0, "trial", self.snapshots[slot])
        for name, value in values.items():
            table[name] = np.broadcast_to(value.reshape(n, -1), (n, len(rows))).ravel()
        return table

    def _combined(self, slot: int) -> _CombinedCategories:
        return _CombinedCategories(self.states[slot, :, :, -1])

    def _outcomes(self, slot: int) -> pd.DataFrame:
        phi = self.states[slot, 2]
        counts = (phi > CATEGORY_PHI).sum(axis=0)  # (mixture, learner)
        table = {"trial": self.snapshots[slot], "learner": np.arange(counts.shape[1])}
        for cue, weight in zip(self.cues, self.weights[slot], strict=True):
            table[f"weight_{cue}"] = weight
        for mixture, count in zip([*self.cues, "combined"], counts, strict=True):
            table[f"n_{mixture}"] = count
        table["converged"] = (counts == 2).all(axis=0)
        return pd.DataFrame(table)

    def _signed_weights(self, slot: int) -> np.ndarray:
        """Each weight times its cue's direction: (learner, cue)."""
        return self.weights[slot].T * self.scales["direction"].to_numpy()

    def _other_cues(self, cue: str, at: pd.DataFrame) -> pd.DataFrame:
        """The columns of `at` that hold cues other than `cue`."""
        others = [name for name in self.cues if name != cue]
        given = [name for name in at.columns if name in others]
        if len(given) < len(others):  # perhaps one is only misspelt
            for name in at.columns:
                choice("Each column of at", name, self.cues)
        return cue_values(at, given) if given else pd.DataFrame(index=[0])

    def _z_scores(self, stimuli: pd.DataFrame) -> np.ndarray:
        """The stimuli in the z-scores of the learners' input: (stimulus, cue)."""
        values, _ = typed_columns(stimuli, self.cues)
        if gaps := [cue for cue in self.cues if values[cue].isna().any()]:
            raise ValueError(f"Stimuli need every cue, but values are missing in {short(gaps)}.")
        return ((values - self.scales["mean"]) / self.scales["sd"]).to_numpy()

    def _line(self, slot: int, cue: str, others: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """The combined cue is offset + slope × (`cue` − its mean), for each row of `others`."""
        means = {name: others.get(name, mean) for name, mean in self.scales["mean"].items()}
        z = self._z_scores(pd.DataFrame(means, index=others.index))
        signed = self._signed_weights(slot)
        slope = signed[:, [self.cues.index(cue)]] / self.scales.at[cue, "sd"]
        return slope, signed @ z.T


def across_learners(table: pd.DataFrame, value: str, by: Sequence[str] = "trial") -> pd.DataFrame:
    """The centre and spread of one column over learners, in each group of `by`.

    `lower` and `upper` enclose the middle 80% of learners. `missing` counts those with no value,
    such as learners without a boundary.

    Examples
    --------
    >>> shifts = pd.DataFrame({"trial": 100, "shift": [1.0, 2.0, 6.0]})
    >>> cl.across_learners(shifts, "shift").round(1)
       trial  learners  missing  mean   sd  lower  median  upper
    0    100         3        0   3.0  2.6    1.2     2.0    5.2
    """
    by = as_list(by)
    require_columns(table, [value, *by])
    values = table[value].astype(float)
    keys = [table[name] for name in by] if by else np.zeros(len(table))
    groups = values.groupby(keys, dropna=False, observed=True)
    summary = {
        "learners": groups.size(),
        "missing": groups.size() - groups.count(),
        "mean": groups.mean(),
        "sd": groups.std(),
        "lower": groups.quantile(0.1),
        "median": groups.median(),
        "upper": groups.quantile(0.9),
    }
    refuse_reserved(by, summary)
    return pd.DataFrame(summary).reset_index(drop=not by)
