"""Overlap measured straight from the tokens, group by group."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from .._checks import (
    MAX_ROWS,
    as_list,
    checked_columns,
    compared_levels,
    confidence_level,
    refuse_reserved,
    whole_number,
)
from .._parallel import run_jobs
from ..outliers import screen
from ._registry import MEASURES, Measure, Measures, named_measures
from ._token_pairs import TokenPairs
from .intervals import SEPARATION, pair_intervals, pillai_p, pillai_threshold
from .measures import Array

SINGULAR = "singular covariance: no spread in some direction"
NO_INTERVAL = "no interval for {}: its bias is unknown; use the interval of bhattacharyya"


def empirical_overlap(
    tokens: pd.DataFrame,
    features: str | Sequence[str],
    contrast: str,
    by: str | Sequence[str] | None = None,
    *,
    measures: Measures = ("bhattacharyya", "euclidean", "pillai"),
    levels: Sequence[Hashable] | None = None,
    min_tokens: int = 5,
    outliers: str = "drop",
    bootstrap: int = 0,
    level: float = 0.95,
    seed: int | np.random.Generator | None = None,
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
    measures : list or dict
        Any of ``"bhattacharyya"`` (a Gaussian fitted to each category), ``"bhattacharyya_kde"``,
        ``"euclidean"``, ``"pillai"``, and functions of two (tokens, features) arrays. The keys of
        a dict name the columns.
    levels : list, optional
        The categories to compare. By default, all of them (at most 100).
    min_tokens : int
        The fewest tokens of each category from which to judge its spread. Euclidean distance
        ignores spread, and needs only one.
    outliers : {"drop", "keep"}
        Gross errors are set aside, with a warning; `find_outliers` shows them and the rule.
    bootstrap : int
        Resamples for confidence intervals; 1,000 is ample. An interval holds the truths whose
        samples could well give the observed value, so it allows for small-sample bias. It is for
        these speakers and words: to generalise beyond them, use `fit_mmo`. The kernel measure and
        your own functions get none.
    level : float
        The intervals' confidence level.
    seed : int or Generator, optional
        Makes the intervals repeatable.
    workers : int, optional
        Processes for the bootstrap. By default, all cores if the job is long.

    Returns
    -------
    DataFrame
        A row per group and pair: the `by` columns; the pair (``<contrast>_1`` and ``_2``); the
        tokens used (``n_1``, ``n_2``), incomplete (``n_missing``) and set aside (``n_outliers``);
        a column per measure, with ``<measure>_lower`` and ``_upper`` if bootstrapped;
        ``pillai_p``; ``pillai_threshold``, which a merged pair exceeds 5% of the time; and a
        ``note`` explaining any missing value.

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
    features, by, wanted = as_list(features), as_list(by), named_measures(measures)
    named = [*features, contrast, *by]
    if not features or len(set(named)) < len(named):
        raise ValueError(f"Name at least one feature, and each column once: {named}.")
    min_tokens = whole_number("min_tokens", min_tokens, 2, MAX_ROWS)
    bootstrap = bootstrap and whole_number("bootstrap", bootstrap, 100, 100_000)
    level = confidence_level(level)

    # Incomplete tokens and gross errors are counted in their group's row, but not measured.
    rows = checked_columns(tokens, features, [contrast, *by], measured=features).dropna(subset=by)
    categories = compared_levels(rows[contrast], levels)
    compared = rows[contrast].isin(categories).to_numpy()
    errors = np.zeros(len(rows), bool)
    errors[compared] = screen(rows[compared], features, [*by, contrast], outliers)
    pairs = TokenPairs(rows, features, contrast, categories, by, errors)

    enough = pairs.n.min(axis=1) >= min_tokens
    ends: dict[Measure, Array] = {}
    if bootstrap:
        ends = _intervals(pairs, enough, list(wanted.values()), bootstrap, level, seed, workers)
    estimates = {}
    for name, measure in wanted.items():
        # A distance needs no spread, so one token of each category will do.
        measurable = pairs.n.min(axis=1) > 0 if measure is MEASURES["euclidean"] else enough
        estimates[name] = pairs.measure(measure.of_tokens, measurable)
        if bootstrap:
            none = np.full((2, len(enough)), np.nan)
            estimates[f"{name}_lower"], estimates[f"{name}_upper"] = ends.get(measure, none)
        if measure is MEASURES["pillai"]:
            n = np.where(np.isnan(estimates[name]), np.nan, pairs.n.sum(axis=1))
            estimates[f"{name}_p"] = pillai_p(estimates[name], n, len(features))
            estimates[f"{name}_threshold"] = pillai_threshold(n, len(features))

    values = pd.DataFrame(estimates)
    without = [name for name, measure in wanted.items() if bootstrap and measure not in ends]
    notes = pd.DataFrame({"note": _notes(pairs, values, without, min_tokens)})
    parts = [pairs.groups, pairs.labels, pairs.counts, values, notes]
    for i, part in enumerate(parts):  # no two parts may have a column of the same name
        refuse_reserved(part, [name for later in parts[i + 1 :] for name in later])
    return pd.concat(parts, axis=1)


def _intervals(
    pairs: TokenPairs,
    enough: np.ndarray,
    wanted: list[Measure],
    resamples: int,
    level: float,
    seed: int | np.random.Generator | None,
    workers: int | None,
) -> dict[Measure, Array]:
    """The ends (2, pair) for each of the measures that has an interval."""
    names = [name for name in SEPARATION if MEASURES[name] in wanted]
    if not names:
        return {}
    usable = np.flatnonzero(enough)
    streams = np.random.default_rng(seed).spawn(len(enough))
    jobs = [(*pairs.clouds(i), names, resamples, level, streams[i]) for i in usable.tolist()]
    seconds = resamples * (1e-5 * len(usable) + 5e-8 * pairs.n[usable].sum())
    found = run_jobs(pair_intervals, jobs, seconds=seconds, workers=workers, label="Bootstrap")
    ends = np.full((len(enough), len(names), 2), np.nan)
    ends[usable] = np.reshape(found, (-1, len(names), 2))
    return {MEASURES[name]: ends[:, k].T for k, name in enumerate(names)}


def _notes(
    pairs: TokenPairs, values: pd.DataFrame, without: list[str], min_tokens: int
) -> list[str]:
    """Why each row lacks the values that it lacks. The measures in `without` have no intervals."""
    always = [NO_INTERVAL.format(name) for name in without]
    expected = values.drop(columns=[f"{n}_{end}" for n in without for end in ("lower", "upper")])
    notes = ["; ".join(always)] * len(values)
    labels = pairs.labels.to_numpy(object)
    for i in np.flatnonzero(expected.isna().any(axis=1)):
        few = [
            f"too few tokens of {label} ({n}; needs {min_tokens})" if n else f"no tokens of {label}"
            for label, n in zip(labels[i], pairs.n[i], strict=True)
            if n < min_tokens
        ]
        notes[i] = "; ".join([*(few or [SINGULAR]), *always])
    return notes
