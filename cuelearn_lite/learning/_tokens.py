"""What a learner hears: z-scored tokens, drawn from categories or from the rows of a table."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from .._checks import checked_columns, choice, require_columns, short
from ..categories import Categories
from ..outliers import gross_errors, report
from ._directions import direction_of_means, direction_of_tokens, signs
from .settings import Settings


@dataclass(frozen=True)
class Tokens:
    """A source of z-scored tokens: a Gaussian cloud for each category, or for each row."""

    mean: np.ndarray  # (cue), and likewise sd: what the z-scores are measured by
    sd: np.ndarray
    directions: np.ndarray  # (cue)
    centres: np.ndarray  # (cloud, cue), and likewise sds
    sds: np.ndarray
    priors: np.ndarray | None = None  # (cloud); equal if None
    roots: list[np.ndarray] = field(default_factory=list)  # Cholesky, of each cloud's correlations

    @classmethod
    def from_categories(cls, source: Categories, cues: list[str], settings: Settings) -> "Tokens":
        require_columns(source.means, cues)
        chosen = [source.cues.index(cue) for cue in cues]
        means, sds = source.means.to_numpy()[:, chosen], source.sds.to_numpy()[:, chosen]
        priors = source.priors.to_numpy()
        mean = priors @ means
        sd = np.sqrt(priors @ ((means - mean) ** 2 + sds**2))
        centres = (means - mean) / sd

        roots = []
        if not source.independent:
            for covariance, own_sds in zip(source.covariances, sds, strict=True):
                correlations = covariance[np.ix_(chosen, chosen)] / np.outer(own_sds, own_sds)
                roots.append(np.linalg.cholesky(correlations))
        directions = signs(direction_of_means(centres, priors), cues, settings.directions)
        return cls(mean, sd, directions, centres, sds / sd, priors, roots)

    @classmethod
    def from_rows(cls, rows: pd.DataFrame, settings: Settings) -> "Tokens":
        """`rows` has a column of numbers for each cue."""
        for cue in rows:
            _require_variation(rows[cue], settings.smoothing)
        values = rows.to_numpy()
        mean, sd = values.mean(axis=0), values.std(axis=0)
        z = (values - mean) / sd
        blurs = np.column_stack([blur(column) for column in z.T])
        directions = signs(direction_of_tokens(z, blurs), list(rows), settings.directions)
        centres = np.ascontiguousarray(z)  # or `draw` would copy the whole table on every call
        return cls(mean, sd, directions, centres, blurs * settings.smoothing)

    def draw(self, n: int, rng: np.random.Generator) -> np.ndarray:
        """n random tokens, as (trial, cue)."""
        clouds = rng.choice(len(self.centres), size=n, p=self.priors)
        noise = rng.standard_normal((n, len(self.sd)))
        for cloud, root in enumerate(self.roots):
            own = np.flatnonzero(clouds == cloud)
            noise[own] = noise[own] @ root.T
        return self.centres.take(clouds, axis=0) + self.sds.take(clouds, axis=0) * noise


def _require_variation(values: pd.Series, smoothing: float) -> None:
    """Refuse a cue with nothing between its extremes for a Gaussian to describe."""
    name, low, high = short(values.name), values.min(), values.max()
    if high - low <= 1e-12 * values.abs().max():
        raise ValueError(f"Cue {name} is constant ({low:g}), so there is nothing to learn.")
    if smoothing and values.isin([low, high]).all():
        raise ValueError(
            f"Cue {name} has only two values ({low:g} and {high:g}), so it is a label already: "
            "a mixture cannot tell whether it marks the categories or is noise. Leave it out."
        )


def blur(z: np.ndarray) -> np.ndarray:
    """For each z-score, an SD wide enough to hide the clumps made by chance or by rounding.

    Rows are heard many times over, and narrow components would otherwise learn them by heart.
    """
    z = z.round(6)  # so that 0.1 + 0.2 ties with 0.3
    values, rows, counts = np.unique(z, return_inverse=True, return_counts=True)
    k = max(1, min(int(1.5 * len(z) ** 0.5), len(z) // 4))
    by_chance = _distance_to_neighbour(values, counts, k)
    by_rounding = _rounding_step(values, counts, k) / 2  # just enough to smooth a comb
    return np.maximum(by_chance, by_rounding).clip(max=1)[rows]


def _distance_to_neighbour(values: np.ndarray, counts: np.ndarray, k: int) -> np.ndarray:
    """How far each of the distinct, sorted `values` is from the kth nearest other token."""
    # The k nearest fill the run of k + 1 tokens that is best centred on the value.
    ordered = values.repeat(counts)
    first, last = ordered[:-k], ordered[k:]
    after = np.searchsorted((first + last) / 2, values)
    runs = np.clip([after - 1, after], 0, len(first) - 1)
    return np.maximum(values - first[runs], last[runs] - values).min(axis=0)


def _rounding_step(values: np.ndarray, counts: np.ndarray, k: int) -> np.ndarray:
    """How far each of the distinct, sorted `values` is from the next step of its scale."""
    # Counting k tokens past a value's ties, and not one, steps over any strays off the scale.
    padded = np.concatenate([np.full(k, -np.inf), values.repeat(counts), np.full(k, np.inf)])
    ends = k + counts.cumsum()
    below = values - padded[ends - counts - k]
    above = padded[ends + k - 1] - values
    step = np.minimum(below, above)
    # One value can hold nearly every token, and then the step is to the farthest of the rest.
    step = np.minimum(step, np.maximum(values - values[0], values[-1] - values))

    # Where only some tokens were rounded, the scale shows as a row of heaps among the others.
    heaps = counts > k / 2
    if heaps.sum() >= 3:
        step[heaps] = np.maximum(step[heaps], np.diff(values[heaps]).min())
    return step


def screened_rows(
    table: pd.DataFrame, cues: list[str], outliers: str
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The cues in the complete, sound rows of `table`; and its rows that are gross errors."""
    choice("outliers", outliers, ["drop", "keep"])
    rows = checked_columns(table, cues, measured=cues).dropna()
    errors = np.zeros(len(rows), bool)
    if outliers == "drop":
        for cue in cues:
            errors |= _unlabelled_errors(rows[cue])
    report(
        rows, errors, "far from the rest of a cue's values", "The result's .outliers lists them."
    )
    return rows[~errors], table.iloc[rows.index[errors]]


def _unlabelled_errors(values: pd.Series) -> np.ndarray:
    """Gross errors in one cue, whose categories are not known.

    A rare category is also far from the median of all the tokens. But if it has a twentieth of
    them, it holds the median of the top or bottom tenth. So an error must be far from that too.
    """
    table = pd.DataFrame({"value": values})
    errors = gross_errors(table, ["value"], [])
    if errors.any():
        table["tenth"] = np.ceil(10 * values.rank(method="first", pct=True))
        errors = errors & gross_errors(table, ["value"], ["tenth"])
    return errors
