"""Which columns are one formant, and whether they and their speakers can be normalised."""

import warnings
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from .._checks import FORMANT, DataWarning, as_list, short

MIN_VOWELS = 3  # it takes three corners to span a vowel space
ADVICE = 'Say which columns share a scale, as in {"F1": ["F1@20%", "F1@80%"], "F2": ["F2"]}.'


def formant_scales(formants: str | Sequence[str] | Mapping) -> list[list[str]]:
    """The columns, in a list for each formant."""
    if isinstance(formants, Mapping):
        scales = [as_list(columns) for columns in formants.values()]
    else:
        named: dict[object, list[str]] = {}
        for column in dict.fromkeys(as_list(formants)):
            named.setdefault(_formant_numbers(column) or column, []).append(column)
        scales = list(named.values())
    columns = [name for scale in scales for name in scale]
    if not (scales and all(scales)) or len(set(columns)) < len(columns):
        raise ValueError(f"Name at least one formant to normalise, and each once: {scales}.")
    return scales


def _formant_numbers(column: str) -> tuple[str, ...]:
    return tuple(found[2] for found in FORMANT.finditer(str(column)))


def check_scales(hertz: pd.DataFrame, scales: list[list[str]]) -> None:
    """Refuse a list of columns whose names and values disagree about which are one formant."""
    size = hertz.median().abs()
    together = {name: i for i, scale in enumerate(scales) for name in scale}
    for a, b in combinations(hertz.columns, 2):
        smaller, larger = sorted(size[[a, b]])
        if together[a] == together[b] and larger > 2.5 * smaller:
            raise ValueError(f"{a!r} and {b!r} name one formant, but differ in size. {ADVICE}")
        unnamed = not (_formant_numbers(a) and _formant_numbers(b))
        alike = larger < 1.25 * smaller  # neighbouring formants differ by more
        if unnamed and alike and hertz[a].corr(hertz[b]) > 0.3:
            raise ValueError(f"{a!r} and {b!r} may be one formant at two times. {ADVICE}")


def check_values(hertz: pd.DataFrame, method: str) -> None:
    """Refuse an empty table, and values that cannot be raw frequencies if those are needed."""
    if hertz.isna().all(axis=None):
        raise ValueError(f"No token has both its labels and a value in {list(hertz)}.")
    for name, column in hertz.dropna(axis=1, how="all").items():
        low = column.min()
        if (method != "lobanov" and low <= 0) or (method == "bark" and column.median() < 50):
            raise ValueError(f"{method.title()} needs raw Hz, but {name!r} goes down to {low:g}.")


def count_vowels(labels: pd.Series, speaker: np.ndarray) -> np.ndarray:
    """How many different vowels each speaker has. Speakers are numbered from 0."""
    codes, found = pd.factorize(labels)  # a blank's code is −1
    # ARPAbet's IH0, IH1 and IH2 are one vowel at three degrees of stress.
    unstressed = found.astype(str).str.replace(r"^([A-Z]{2})[012]$", r"\1", regex=True)
    quality = pd.factorize(unstressed)[0][codes[codes >= 0]]
    # One number stands for each pair of a speaker and a vowel.
    pairs = pd.unique(speaker[codes >= 0] * len(found) + quality)
    return np.bincount(pairs // len(found), minlength=speaker.max() + 1)


def require_vowels(labels: pd.Series, speaker: np.ndarray, method: str) -> None:
    """Refuse a table that has already been cut down to the vowels to be compared."""
    if (most := count_vowels(labels, speaker).max()) < MIN_VOWELS:
        raise ValueError(
            f"No speaker has more than {most} vowels in {labels.name!r}. {method.title()} "
            "normalisation of so few distorts the contrast between them. Normalise all of "
            "each speaker's vowels first, and only then keep the ones to compare."
        )


def report_lost_speakers(speakers: pd.DataFrame, hertz: pd.DataFrame, values: pd.DataFrame) -> None:
    """Name the speakers whose formants could not be normalised."""
    lost = values.isna() & hertz.notna()
    reason = f"fewer than {MIN_VOWELS} vowels, or a formant that never varies"
    if values.isna().all(axis=None):
        raise ValueError(f"No speaker can be normalised: each has {reason}.")
    if (rows := lost.any(axis=1)).any():
        names = speakers[rows].drop_duplicates().astype(str).to_numpy()
        warnings.warn(
            f"Speakers with {reason} get missing values in {list(lost.columns[lost.any()])} "
            f"({rows.sum():,} rows): {short([' '.join(name) for name in names])}.",
            DataWarning,
            stacklevel=3,
        )
