"""Overlap measured straight from the tokens, group by group."""

from collections.abc import Callable, Hashable, Sequence

import numpy as np
import pandas as pd

from .._checks import MAX_ROWS, as_list, checked_columns, choice, whole_number
from .._parallel import run_jobs
from .measures import Array, bhattacharyya, bhattacharyya_kde, euclidean, moments, pillai

MEASURES: dict[str, Callable[[Array, Array], Array]] = {
    "bhattacharyya": lambda a, b: bhattacharyya(*moments(a), *moments(b)),
    "bhattacharyya_kde": bhattacharyya_kde,
    "euclidean": euclidean,
    "pillai": pillai,
}
# Each measure to the scale of a squared distance, and back.
SCALES: dict[str, tuple[Callable[[Array], Array], Callable[[Array], Array]]] = {
    "bhattacharyya": (lambda affinity: -np.log(affinity), lambda q: np.exp(-q)),
    "euclidean": (np.square, np.sqrt),
    "pillai": (lambda trace: trace / (1 - trace), lambda q: q / (1 + q)),
}
SCALES["bhattacharyya_kde"] = SCALES["bhattacharyya"]


def _levels(column: pd.Series, chosen: Sequence[Hashable] | None) -> pd.Index:
    """The categories to compare, in order."""
    found = column.dropna().drop_duplicates().astype("category").sort_values().tolist()
    levels = list(dict.fromkeys(found if chosen is None else as_list(chosen)))  # type: ignore
    for level in levels:
        choice(f"A level of {column.name!r}", level, found)
    if not 2 <= len(levels) <= 100:
        raise ValueError(f"{column.name!r} needs 2 to 100 levels to compare, not {len(levels):,}.")
    return pd.Index(levels)


def _interval(
    a: Array, b: Array, name: str, resamples: int, level: float, seed: np.random.SeedSequence
) -> Array:
    """A bootstrap interval, resampling tokens within each category.

    Plain percentiles would double the measures' bias, and miss the truth far too often. So each
    measure is put on the scale of a squared distance, where noise adds a bias that the resamples
    can estimate, and whose square root is close to Gaussian.
    """
    from scipy.special import stdtrit

    rng, measure, (square, unsquare) = np.random.default_rng(seed), MEASURES[name], SCALES[name]
    size, parts = max(2**18 // (len(a) + len(b)), 1), []
    for start in range(0, resamples, size):
        count = min(size, resamples - start)
        parts.append(measure(*(y[rng.integers(len(y), size=(count, len(y)))] for y in (a, b))))
    estimate, n = measure(a, b), min(len(a), len(b))
    with np.errstate(divide="ignore"):
        q, again = square(estimate), square(np.concatenate(parts))
    again = again[np.isfinite(again)]  # a resample may repeat a few tokens, and have no spread
    if np.isinf(q):  # so far apart that the measure has reached the end of its range
        return np.full(2, estimate)
    if len(again) < 2:
        return np.full(2, np.nan)
    margin = stdtrit(2 * n - 2, (1 + level) / 2) * np.sqrt(again).std() * np.sqrt(n / (n - 1))
    ends = np.maximum(np.sqrt(q) + np.array([-margin, margin]), 0) ** 2 - (again.mean() - q)
    return np.sort([*unsquare(np.maximum(ends, 0)), estimate])[[0, 2]]


def _pillai_test(trace: Array, n: Array, d: int) -> dict[str, Array]:
    """Under merger, Pillai's trace has the distribution Beta(d/2, (n − d − 1)/2)."""
    from scipy.special import betainc, betaincinv

    df = np.where(np.isnan(trace), np.nan, n - d - 1)
    return {
        "pillai_p": betainc(df / 2, d / 2, 1 - trace),
        "pillai_threshold": betaincinv(d / 2, df / 2, 0.95),
    }


def _notes(result: pd.DataFrame, measures: list[str], min_tokens: int) -> list[str]:
    """Why each row lacks the measures that it lacks."""
    notes = [""] * len(result)
    missing = result[measures].isna().to_numpy()
    pairs = result.iloc[:, :4].to_numpy(object)  # the two labels, then their counts
    for i in np.flatnonzero(missing.any(axis=1)):
        few = [
            f"too few tokens of {label} ({n}; needs {min_tokens})" if n else f"no tokens of {label}"
            for label, n in zip(pairs[i, :2], pairs[i, 2:], strict=True)
            if n < min_tokens
        ]
        notes[i] = "; ".join(few) or "singular covariance: no spread in some direction"
    return notes


def empirical_overlap(
    tokens: pd.DataFrame,
    features: str | Sequence[str],
    contrast: str,
    by: str | Sequence[str] | None = None,
    *,
    measures: str | Sequence[str] = ("bhattacharyya", "euclidean", "pillai"),
    levels: Sequence[Hashable] | None = None,
    min_tokens: int = 5,
    bootstrap: int = 0,
    level: float = 0.95,
    seed: int | None = None,
    workers: int | None = None,
) -> pd.DataFrame:
    """Measure the overlap of each pair of categories, in each group of tokens.

    Parameters
    ----------
    tokens : DataFrame
        A row per token. Incomplete rows are left out, with a warning that counts them.
    features : list of str
        The columns measured, such as ``["F1", "F2"]``.
    contrast : str
        The column of category labels.
    by : str or list of str, optional
        Columns that define the groups, such as ``["speaker", "context"]``.
    measures : list of str
        Any of ``"bhattacharyya"`` (a Gaussian fitted to each category), ``"bhattacharyya_kde"``,
        ``"euclidean"`` and ``"pillai"``.
    levels : list, optional
        The categories to compare. By default, all of them (at most 100).
    min_tokens : int
        The fewest tokens of each category from which to judge its spread. Euclidean distance
        ignores spread, and needs only one.
    bootstrap : int
        Resamples for bias-corrected intervals; 1,000 is ample. They treat tokens as independent,
        so they are too narrow when a few words supply most of the tokens. The kernel measure's
        interval does not allow for the overlap that smoothing adds.
    level : float
        The intervals' confidence level.
    seed : int, optional
        Makes the intervals repeatable.
    workers : int, optional
        Processes for the bootstrap. By default, all cores if the job is long.

    Returns
    -------
    DataFrame
        A row per group and pair: the `by` columns; the pair (``<contrast>_1`` and ``_2``); the
        tokens used (``n_1``, ``n_2``) and left out (``n_missing``); a column per measure,
        with ``<measure>_lower`` and ``_upper`` if bootstrapped; ``pillai_p``; ``pillai_threshold``,
        which a merged pair exceeds 5% of the time; and a ``note`` explaining any missing value.

    Examples
    --------
    >>> vowels = cl.datasets.peterson_barney()
    >>> overlap = cl.empirical_overlap(vowels, ["F1", "F2"], "vowel", "group", levels=["ɪ", "ɛ"])
    >>> overlap[["group", "n_1", "n_2", "pillai"]].round(2)
          group  n_1  n_2  pillai
    0       men   66   66    0.63
    1     women   56   56    0.65
    2  children   30   30    0.55
    """
    features, by, measures = as_list(features), as_list(by), list(dict.fromkeys(as_list(measures)))
    named = [*features, contrast, *by]
    if not (features and measures) or len(set(named)) < len(named):
        raise ValueError(f"Name at least one feature and measure, and each column once: {named}.")
    if contrast == "n":
        raise ValueError("The result uses n_1 and n_2 for counts. Please rename the column 'n'.")
    for name in measures:
        choice("Each measure", name, MEASURES)
    min_tokens = whole_number("min_tokens", min_tokens, 2, MAX_ROWS)
    if bootstrap:
        bootstrap = whole_number("bootstrap", bootstrap, 100, 100_000)
    if not 0 < level < 1:
        raise ValueError(f"level must lie between 0 and 1, as 0.95 does, not {level!r}.")
    clean = checked_columns(tokens, features, [contrast, *by], features).dropna(subset=by)
    names = _levels(clean[contrast], levels)

    # Sort the tokens into cells, one for each group and category.
    group = clean.groupby(by or np.zeros(len(clean)), observed=True).ngroup().to_numpy()
    leaders = np.unique(group, return_index=True)[1]
    first, second = np.triu_indices(len(names), 1)
    whole_number("The number of groups × pairs", len(leaders) * len(first), 1, MAX_ROWS)
    category, y = names.get_indexer(pd.Index(clean[contrast])), clean[features].to_numpy()
    cell = group * len(names) + category
    used = (category >= 0) & ~np.isnan(y).any(axis=1)
    y = y[used][np.argsort(cell[used], kind="stable")]
    counts = np.bincount(cell[used], minlength=len(leaders) * len(names))
    lost = np.bincount(cell[(category >= 0) & ~used], minlength=len(counts))
    cells = np.arange(len(leaders))[:, None, None] * len(names) + np.stack([first, second], axis=1)
    cells = cells.reshape(-1, 2)
    n, starts = counts[cells], (counts.cumsum() - counts)[cells]

    # Pairs with the same token counts are measured in one batch.
    values = {name: np.full(len(cells), np.nan) for name in measures}
    for rows in pd.DataFrame(n).groupby([0, 1]).indices.values():
        a, b = (y[starts[rows, k, None] + np.arange(n[rows[0], k])] for k in (0, 1))
        for name in measures:
            if n[rows[0]].min() >= (1 if name == "euclidean" else min_tokens):
                values[name][rows] = MEASURES[name](a, b)

    result = pd.DataFrame({f"{contrast}_{k + 1}": names[cells[:, k] % len(names)] for k in (0, 1)})
    result = result.assign(n_1=n[:, 0], n_2=n[:, 1], n_missing=lost[cells].sum(axis=1))
    seeds = np.random.SeedSequence(seed).spawn(len(cells) if bootstrap else 0)
    for name in measures:
        result[name] = values[name]
        if bootstrap:
            rows = np.flatnonzero(~np.isnan(values[name]) & (n.min(axis=1) >= min_tokens))
            clouds = ([y[s : s + k] for s, k in zip(starts[i], n[i], strict=True)] for i in rows)
            jobs = [
                (*pair, name, bootstrap, level, seeds[i])
                for i, pair in zip(rows, clouds, strict=True)
            ]
            seconds = bootstrap * n[rows].sum() * (1e-6 if name == "bhattacharyya_kde" else 5e-8)
            ends = np.full((len(cells), 2), np.nan)
            done = run_jobs(_interval, jobs, seconds=seconds, workers=workers, label="Bootstrap")
            ends[rows] = np.reshape(done, (-1, 2))
            result[[f"{name}_lower", f"{name}_upper"]] = ends
    estimates = list(result.columns[5:])
    if "pillai" in measures:
        result = result.assign(**_pillai_test(values["pillai"], n.sum(axis=1), len(features)))
    result["note"] = _notes(result, estimates, min_tokens)
    if clash := [name for name in by if name in result.columns]:
        raise ValueError(f"The result has its own column {clash[0]!r}. Please rename yours.")
    groups = clean[by].iloc[leaders.repeat(len(first))].reset_index(drop=True)
    return pd.concat([groups, result], axis=1)
