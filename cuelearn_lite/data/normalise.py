"""Put different speakers' formants on one scale."""

import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd

from .._checks import DataWarning, as_list, checked_columns, choice

MIN_VOWELS = 3  # it takes three corners to span a vowel space


def normalise(
    tokens: pd.DataFrame,
    formants: str | Sequence[str] = ("F1", "F2"),
    method: str = "lobanov",
    *,
    speaker: str | Sequence[str] | None = "speaker",
    vowel: str = "vowel",
) -> pd.DataFrame:
    """Normalise formants. Do this on all of a speaker's vowels, before choosing two to compare.

    Parameters
    ----------
    tokens : DataFrame
        A row per token.
    formants : list of str
        The columns to normalise.
    method : {"lobanov", "nearey", "bark"}
        Lobanov: z-scores, for each speaker and formant. Nearey: log F minus the speaker's mean
        log F, taken over all the formants named. Bark: 26.81 F / (1960 + F) − 0.53, with F in Hz,
        which needs no speakers or vowels.
    speaker : str, list of str or None
        The column or columns that identify a speaker; None if there is only one.
    vowel : str
        The column of vowel labels, used to check that each speaker has at least three vowels.

    Returns
    -------
    DataFrame
        A copy of `tokens` with the formants replaced. Incomplete rows, and speakers who cannot be
        normalised, get missing values and a warning.

    Examples
    --------
    >>> vowels = cl.normalise(cl.datasets.peterson_barney(), ["F1", "F2"])
    >>> vowels[["speaker", "vowel", "F1", "F2"]].head(2).round(2)
       speaker vowel    F1    F2
    0        1     i -1.44  1.73
    1        1     i -1.20  1.99
    """
    choice("method", method, ["lobanov", "nearey", "bark"])
    formants, speakers = list(dict.fromkeys(as_list(formants))), as_list(speaker)
    if not formants:
        raise ValueError("Name at least one formant to normalise.")
    clean = checked_columns(
        tokens, formants, [] if method == "bark" else [*speakers, vowel], formants
    )
    rows = clean.dropna()
    values = rows[formants]
    for name in formants:
        low, middle = values[name].min(), values[name].median()
        if (method == "nearey" and low <= 0) or (method == "bark" and (low <= 0 or middle < 50)):
            raise ValueError(f"{method.title()} needs raw Hz, but {name!r} goes down to {low:g}.")

    if method == "bark":
        values = 26.81 * values / (1960 + values) - 0.53
    else:
        keys = [rows[name] for name in speakers] or [pd.Series("all", rows.index)]
        codes, labels = pd.factorize(rows[vowel])
        # ARPAbet's IH0, IH1 and IH2 are one vowel at three degrees of stress.
        plain = labels.astype(str).str.replace(r"^([A-Z]{2})[012]$", r"\1", regex=True)
        qualities = pd.Series(pd.factorize(plain)[0][codes], rows.index)
        count = qualities.groupby(keys, observed=True).transform("nunique")
        if count.max() < MIN_VOWELS:
            raise ValueError(
                f"No speaker has more than {count.max()} vowels in {vowel!r}. {method.title()} "
                "normalisation of so few distorts the contrast between them. Normalise all of "
                "each speaker's vowels first, and only then keep the ones to compare."
            )
        usable = count >= MIN_VOWELS
        if method == "lobanov":
            own = values.groupby(keys, observed=True)
            usable &= (own.transform("max") > own.transform("min")).all(axis=1)
            values = (values - own.transform("mean")) / own.transform("std")
        else:
            logs = values.apply(np.log)
            centre = logs.mean(axis=1).groupby(keys, observed=True).transform("mean")
            values = logs.sub(centre, axis=0)
        if not usable.all():
            reason = f"fewer than {MIN_VOWELS} vowels, or a formant that never varies"
            if not usable.any():
                raise ValueError(f"No speaker can be normalised: each has {reason}.")
            who = rows.loc[~usable, speakers].drop_duplicates().astype(str).agg(" ".join, axis=1)
            message = f"Speakers with {reason} get missing values ({(~usable).sum():,} rows)"
            warnings.warn(f"{message}: {', '.join(who)}.", DataWarning, stacklevel=2)
        values = values[usable]
    result = tokens.copy()
    result[formants] = values.reindex(clean.index).to_numpy()
    return result
