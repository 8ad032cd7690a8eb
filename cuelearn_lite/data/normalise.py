"""Put different speakers' formants on one scale."""

import warnings
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from .._checks import (
    DataWarning,
    as_list,
    cell_numbers,
    choice,
    require_columns,
    typed_columns,
)
from ..outliers import screen
from ._formants import (
    MIN_VOWELS,
    check_scales,
    check_values,
    count_vowels,
    formant_scales,
    report_lost_speakers,
    require_vowels,
)


def lobanov(hertz: pd.DataFrame, scales: list[list[str]], speaker: np.ndarray) -> pd.DataFrame:
    """z-scores within each speaker. The columns in each of `scales` share a mean and an SD."""
    z = hertz.copy()
    for columns in scales:
        F = hertz[columns].to_numpy()
        mean = speaker_mean(F, speaker)
        variance = speaker_mean((F - mean) ** 2, speaker, ddof=1)
        varies = variance > 1e-20 * mean**2  # by more than rounding error
        sd = np.sqrt(np.where(varies, variance, np.nan))
        z[columns] = (F - mean) / sd
    return z


def nearey(hertz: pd.DataFrame, scales: list[list[str]], speaker: np.ndarray) -> pd.DataFrame:
    """Each log formant, minus the speaker's mean log formant."""
    logs = hertz.apply(np.log)
    # Each formant counts once, however many of its values are blank.
    means = [speaker_mean(logs[columns].to_numpy(), speaker) for columns in scales]
    return logs - np.mean(means, axis=0)


def bark(hertz: pd.DataFrame) -> pd.DataFrame:
    """Frequencies spaced as the ear spaces them."""
    return 26.81 * hertz / (1960 + hertz) - 0.53


def speaker_mean(values: np.ndarray, speaker: np.ndarray, ddof: int = 0) -> np.ndarray:
    """For each token, the mean of all its speaker's `values` (token, column), as (token, 1).

    Speakers are numbered from 0. Blanks are left out, and the count is reduced by `ddof`.
    """
    own = pd.DataFrame(values).groupby(speaker)
    total = own.sum().to_numpy().sum(axis=1)
    count = own.count().to_numpy().sum(axis=1) - ddof
    mean = total / np.where(count > 0, count, np.nan)
    return mean[speaker, None]


def normalise(
    tokens: pd.DataFrame,
    formants: str | Sequence[str] | Mapping[str, str | Sequence[str]] = ("F1", "F2"),
    method: str = "lobanov",
    *,
    speaker: str | Sequence[str] | None = "speaker",
    vowel: str = "vowel",
    outliers: str = "drop",
) -> pd.DataFrame:
    """Normalise formants. Do this on all of a speaker's vowels, before choosing two to compare.

    Parameters
    ----------
    tokens : DataFrame
        A row per token.
    formants : list of str, or dict
        The columns to normalise. Those of one formant, such as ``F1@20%`` and ``F1@80%``, share
        one scale, so that movement keeps its direction. In a list they are known by the F1 in
        their names; a dict says which they are: ``{"F1": ["onset", "offset"], "F2": "F2"}``.
    method : {"lobanov", "nearey", "bark"}
        Lobanov: z-scores, for each speaker and formant. Nearey: log F minus the speaker's mean
        log F, taken over all the formants named. Bark: 26.81 F / (1960 + F) − 0.53, with F in Hz,
        which needs no speakers or vowels.
    speaker : str, list of str or None
        The column or columns that identify a speaker; None if there is only one.
    vowel : str
        The column of vowel labels. Each speaker needs at least three vowels.
    outliers : {"drop", "keep"}
        Gross errors are set aside, with a warning; `find_outliers` shows them and the rule.

    Returns
    -------
    DataFrame
        A copy of `tokens` with the formants replaced. A blank stays blank, and the token's other
        formants are kept. Gross errors, tokens with no speaker or vowel, and speakers who cannot
        be normalised get missing values and a warning.

    Examples
    --------
    >>> vowels = cl.normalise(cl.datasets.peterson_barney(), ["F1", "F2"])
    >>> vowels[["speaker", "vowel", "F1", "F2"]].head(2).round(2)
       speaker vowel    F1    F2
    0        1     i -1.44  1.73
    1        1     i -1.20  1.99
    """
    choice("method", method, ["lobanov", "nearey", "bark"])
    require_columns(tokens, [])
    scales, speakers = formant_scales(formants), as_list(speaker)
    columns = [name for scale in scales for name in scale]
    labels = [name for name in [*speakers, vowel] if method != "bark" or name in tokens]
    if both := set(labels) & set(columns):
        raise ValueError(f"{both.pop()!r} cannot be both a formant and a label.")

    require_columns(tokens, [*columns, *labels])
    coded = tokens.astype(dict.fromkeys(labels, "category"))  # which is quicker to group by
    rows, problems = typed_columns(coded, columns, labels, measured=columns)
    if method != "bark" and (unlabelled := rows[labels].isna().any(axis=1)).any():
        problems.append(f"{unlabelled.sum():,} rows with a blank in {labels}")
        rows = rows[~unlabelled]
    if problems:
        warnings.warn(f"Some values are left blank: {'; '.join(problems)}.", DataWarning, 2)
    rows = rows[~screen(rows, columns, labels, outliers)]
    hertz = rows[columns]
    check_values(hertz, method)

    if method == "bark":
        values = bark(hertz)
    else:
        if not isinstance(formants, Mapping):
            check_scales(hertz, scales)
        who = cell_numbers(rows, speakers)
        require_vowels(rows[vowel], who, method)
        values = (lobanov if method == "lobanov" else nearey)(hertz, scales, who)
        for scale in scales:
            measured = rows[vowel].where(hertz[scale].notna().any(axis=1))
            too_few = count_vowels(measured, who) < MIN_VOWELS
            values.loc[too_few[who], scale] = np.nan
        report_lost_speakers(rows[speakers], hertz, values)
    result = tokens.copy()
    result[columns] = values.reindex(range(len(tokens))).to_numpy()
    return result
