"""The book's data sets, as tidy tables. No loader screens out a row.

`table1`, `peterson_barney` and `simulated_pin_pen` come with the package. The rest are other
people's corpora, which are downloaded from their authors on first use: please cite them.
"""

from pathlib import Path

import pandas as pd

from .._checks import choice
from ..categories import Categories
from ._reader import read_table
from .corpora import CORPORA, CorpusUnavailable, download_all, locate
from .simulated import simulated_pin_pen

__all__ = [
    "CORPORA",
    "CorpusUnavailable",
    "DIALECTS",
    "allen_miller",
    "clayards",
    "dialect",
    "download_all",
    "helms",
    "kleinschmidt_jaeger",
    "locate",
    "onze",
    "peterson_barney",
    "raleigh",
    "simulated_pin_pen",
    "table1",
]

DIALECTS = ("US South", "North America", "England South", "Scotland")


def _ordered(column: pd.Series, labels: dict) -> pd.Series:
    """Relabel a column, and keep the labels in the order given."""
    levels = pd.CategoricalDtype(list(labels.values()), ordered=True)
    return column.astype(object).map(labels).astype(levels)


def _pin_pen(tokens: pd.DataFrame) -> pd.DataFrame:
    return tokens.assign(
        vowel=_ordered(tokens["vowel"], {"i": "ɪ", "e": "ɛ"}),
        context=_ordered(tokens["context"], {"oral": "oral", "nasal": "nasal"}),
    )


def table1() -> Categories:
    """The voiced and voiceless stops of Toscano and McMurray (2010), Table 1.

    Returns
    -------
    Categories
        With the cues ``VOT`` and ``VL`` (vowel length), in ms, and an artificial ``Third``.

    Examples
    --------
    >>> cl.datasets.table1().means
                VOT     VL  Third
    voiced      0.0  188.0  260.0
    voiceless  50.0  170.0  300.0
    """
    names, cues = ["voiced", "voiceless"], ["VOT", "VL", "Third"]
    means = pd.DataFrame([[0, 188, 260], [50, 170, 300]], names, cues, float)
    sds = pd.DataFrame([[5, 45, 10], [10, 44, 10]], names, cues, float)
    return Categories(means, sds, units={"VOT": "ms", "VL": "ms"})


def peterson_barney() -> pd.DataFrame:
    """Ten American English vowels, each said twice by 76 speakers (Peterson & Barney, 1952).

    Returns
    -------
    pandas.DataFrame
        ``speaker``, ``group`` (men, women, children), ``sex``, ``vowel`` (IPA), and ``F0`` to
        ``F3`` in Hz. The table is the one distributed with Praat.

    Examples
    --------
    >>> cl.datasets.peterson_barney().shape
    (1520, 8)
    """
    tokens = pd.read_csv(Path(__file__).with_name("peterson_barney.csv"), comment="#")
    for name in ("group", "vowel"):
        tokens[name] = _ordered(tokens[name], {label: label for label in tokens[name]})
    return tokens.astype(dict.fromkeys(["F0", "F1", "F2", "F3"], float))


def raleigh() -> pd.DataFrame:
    """6,422 tokens of /ɪ/ and /ɛ/ from ten speakers in Raleigh, North Carolina (downloaded).

    From the Raleigh corpus (Dodsworth & Benton, 2020) through SPADE (Sonderegger et al., 2022),
    prepared by Irene B. R. Smith.

    Returns
    -------
    pandas.DataFrame
        ``speaker``, ``vowel``, ``context`` (oral, nasal), ``word``, and Lobanov-normalised ``F1``
        and ``F2``.
    """
    return _pin_pen(read_table(locate("raleigh")))


def dialect(name: str) -> pd.DataFrame:
    """One dialect's /ɪ/ and /ɛ/, from Smith, Sonderegger and SPADE (2024) (downloaded).

    Parameters
    ----------
    name : {"US South", "North America", "England South", "Scotland"}

    Returns
    -------
    pandas.DataFrame
        The columns of `raleigh`, with ``following_cons``, ``log_duration``, and the raw formants
        ``F1_Hz`` and ``F2_Hz``. In Scotland 928 rows have no formants.
    """
    choice("The dialect", name, DIALECTS)
    tokens = read_table(locate(name.lower().replace(" ", "_")))
    names = {"stressed_vowel": "vowel", "zF1": "F1", "zF2": "F2", "F1": "F1_Hz", "F2": "F2_Hz"}
    columns = "speaker vowel context word F1 F2 following_cons log_duration F1_Hz F2_Hz".split()
    return _pin_pen(tokens.rename(columns=names)[columns])


def onze() -> pd.DataFrame:
    """414,679 tokens of ten vowels from 481 New Zealanders born from 1864 to 1982 (downloaded).

    From the Origins of New Zealand English corpus, as published by Brand, Hay, Clark, Watson and
    Sóskuthy (2021).

    Returns
    -------
    pandas.DataFrame
        ``speaker``, ``gender`` (women, men), ``birth_year``, ``vowel`` (a keyword, such as FLEECE
        or DRESS), ``word`` (a code, not the spelling), ``speech_rate``, and ``F1`` and ``F2`` in
        Hz at the vowel's midpoint.
    """
    raw = read_table(locate("onze"))
    vowels = "FLEECE KIT DRESS TRAP START LOT THOUGHT STRUT GOOSE NURSE".split()
    columns = {
        "speaker": raw["speaker"],
        "gender": _ordered(raw["gender"], {"F": "women", "M": "men"}),
        "birth_year": raw["yob"].astype(int),
        "vowel": _ordered(raw["vowel"], {vowel: vowel for vowel in vowels}),
        "word": raw["word"],
        "speech_rate": raw["speech_rate"],
        "F1": raw["F1_50"],
        "F2": raw["F2_50"],
    }
    return pd.DataFrame(columns)


def allen_miller() -> pd.DataFrame:
    """1,080 word-initial stops from Allen and Miller (1999) (downloaded).

    The file is from Dave Kleinschmidt's votcorpora.

    Returns
    -------
    pandas.DataFrame
        ``experiment`` (1, 2), ``speaker`` (1A to 2D), ``rate`` (slow or fast; missing in
        experiment 1), ``word``, ``stop``, ``category`` (voiced, voiceless), and ``VOT`` and ``VL``
        (vowel length) in ms. 42 rows have no measurements.
    """
    raw = read_table(locate("allen_miller"), text="speed")
    number, stop = raw["exp_num"].str[-1], raw["word"].str[0].replace("c", "k")
    columns = {
        "experiment": number.astype(int),
        "speaker": number + raw["sub_id"],
        "rate": _ordered(raw["speed"], {"slow": "slow", "fast": "fast"}),
        "word": raw["word"],
        "stop": stop,
        "category": _ordered(stop.isin(["b", "d", "g"]), {True: "voiced", False: "voiceless"}),
        "VOT": raw["VOT"],
        "VL": raw["vowel"],
    }
    return pd.DataFrame(columns)


def clayards() -> pd.DataFrame:
    """5,923 /b/–/p/ judgements from Clayards, Tanenhaus, Aslin and Jacobs (2008) (downloaded).

    Returns
    -------
    pandas.DataFrame
        ``listener`` (26 of them), ``condition`` (narrow or wide VOT distributions), ``trial``,
        ``item``, ``VOT`` in ms and ``response`` (voiced, voiceless).
    """
    trials = read_table(locate("clayards")).rename(columns={"subject": "listener"})
    return trials.assign(
        condition=_ordered(trials["condition"], {"N": "narrow", "W": "wide"}),
        response=_ordered(trials["response"], {0: "voiced", 1: "voiceless"}),
    )[["listener", "condition", "trial", "item", "VOT", "response"]]


def kleinschmidt_jaeger(supervision: str = "unsupervised") -> pd.DataFrame:
    """30,636 /b/–/p/ judgements by 138 listeners, from Kleinschmidt and Jaeger (2016) (downloaded).

    Each listener heard 222 words from one of five talkers, whose VOTs were shifted by different
    amounts. The file has only the listeners whom the authors kept.

    Parameters
    ----------
    supervision : {"unsupervised", "supervised", "mixed"}
        The paper's listeners were never told a word's category. The file has two more groups,
        of 117 and 116 listeners, who were told on about half of the trials.

    Returns
    -------
    pandas.DataFrame
        ``listener``, ``condition`` (the talker's mean VOT for /b/, from −10 to 30 ms; /p/ is
        40 ms higher), ``trial`` (from 0), ``item``, ``VOT`` in ms, ``category`` (the one that the
        token was drawn from), ``labelled`` (whether the listener was told it) and ``response``
        (voiced, voiceless). Each listener's trials are in order.
    """
    choice("supervision", supervision, ["unsupervised", "supervised", "mixed"])
    raw = read_table(locate("kleinschmidt_jaeger"))
    raw = raw[raw["supCond"] == supervision]
    voicing = {"b": "voiced", "p": "voiceless"}
    columns = {
        "listener": raw["subject"].astype(str),
        "condition": raw["bvotCond"].astype(int),
        "trial": raw["trial"].astype(int),
        "item": raw["wordClass"].astype(str).str.lower(),
        "VOT": raw["vot"],
        "category": _ordered(raw["trueCat"], voicing),
        "labelled": raw["labeled"] == "labeled",
        "response": _ordered(raw["respCat"], voicing),
    }
    return pd.DataFrame(columns).sort_values(["condition", "listener", "trial"], ignore_index=True)


def helms() -> pd.DataFrame:
    """15,613 judgements of English lexical stress by 70 listeners (downloaded).

    From Annie Helms's dissertation, *Trilingual production and perception of lexical stress*.
    Her analysis leaves out block 0.

    Returns
    -------
    pandas.DataFrame
        ``listener``, ``group`` (her labels: mono, l1_eng, l3_eng), ``block``, ``trial``, the cues
        ``formant``, ``duration`` and ``tilt`` (steps 1 to 5), and ``response`` (PONdiss, ponDISS).
    """
    names = {"partID": "listener", "lang_profile": "group", "spectilt": "tilt"}
    columns = "listener group block trial formant duration tilt response".split()
    return read_table(locate("helms")).rename(columns=names)[columns]
