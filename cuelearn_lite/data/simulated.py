"""A simulated PIN–PEN corpus, for trying overlap measures where the answer is known."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from .._checks import MAX_ROWS, choice, number_between, whole_number
from ..overlap.measures import bhattacharyya

FORMANTS = ["F1", "F2"]
# Sizes, means and SDs are rounded from the Raleigh corpus, in Lobanov z-scores.
CELLS = pd.DataFrame(
    {
        "vowel": pd.Categorical(["ɪ", "ɛ", "ɪ", "ɛ"], ["ɪ", "ɛ"], ordered=True),
        "context": pd.Categorical(["oral"] * 2 + ["nasal"] * 2, ["oral", "nasal"], ordered=True),
    }
)
# For each cell: a stem for its words, how many words it has, and its share of the tokens.
LEXICON = [("pit", 232, 0.40), ("pet", 315, 0.27), ("pin", 76, 0.14), ("pen", 127, 0.19)]
WORD_CELL = np.repeat(range(len(CELLS)), [size for _, size, _ in LEXICON])
# Oral /ɪ/, the step from it to oral /ɛ/, and the step from it to nasal /ɪ/.
EFFECTS = np.array([[-0.91, 0.84], [0.89, -0.27], [0.27, 0.14]])
SPEAKER_SDS = np.array([[0.12, 0.21], [0.10, 0.13], [0.22, 0.16]])
WORD_COV = np.array([[1, -0.56], [-0.56, 1]]) * np.outer([0.23, 0.31], [0.23, 0.31])
RESIDUAL_COV = np.array([[1, -0.23], [-0.23, 1]]) * np.outer([0.43, 0.45], [0.43, 0.45])
HERTZ_MEAN, HERTZ_SD = [570, 1600], [110, 320]
# Placed so that a speaker's whole vowel space has a mean near 0 and an SD near 1.
OTHER_VOWELS = pd.DataFrame(
    {"F1": [-1.2, 1.1, 1.4, 0.2, 0.4, -0.9], "F2": [1.3, 0.3, -0.8, -1.3, -0.5, -0.6]},
    index=["i", "æ", "ɑ", "ɔ", "ʌ", "u"],
)


@dataclass(frozen=True, repr=False, eq=False)
class SimulatedCorpus:
    """Simulated tokens, and the truth behind them.

    Attributes
    ----------
    tokens : DataFrame
        Tokens of /ɪ/ and /ɛ/ in z-scores: speaker, vowel, context, word, F1, F2.
    hertz : DataFrame
        The same tokens before normalisation, among three times as many of other vowels.
    means : DataFrame
        The true centre of each vowel in each context, for each speaker and for "average".
    words : DataFrame
        Each word's share of the corpus, and how far it moves F1 and F2.
    """

    tokens: pd.DataFrame
    hertz: pd.DataFrame
    means: pd.DataFrame
    words: pd.DataFrame

    def __repr__(self) -> str:
        speakers, words = self.tokens[["speaker", "word"]].nunique()
        return f"Simulated corpus: {len(self.tokens):,} tokens, {speakers} speakers, {words} words"

    def truth(self, word: str = "average") -> pd.DataFrame:
        """Give the true overlap in each context, for each speaker and for "average".

        Parameters
        ----------
        word : {"average", "new", "spoken"}
            Tokens of the average word; of a new word each time; or of this corpus's words at
            their own frequencies, which is what an empirical measure tends to with endless data.

        Returns
        -------
        DataFrame
            speaker, context, bhattacharyya (of Gaussians with the true moments), euclidean.
        """
        choice("word", word, ["average", "new", "spoken"])
        mu = self.means[FORMANTS].to_numpy().reshape(-1, 4, 2).copy()  # (speaker, cell, formant)
        cov = np.stack([RESIDUAL_COV + (word == "new") * WORD_COV] * 4)
        if word == "spoken":
            for k, (_, cell) in enumerate(self.words.groupby(["context", "vowel"], observed=True)):
                mu[:, k] += np.average(cell[FORMANTS], axis=0, weights=cell["share"])
                cov[k] += np.cov(cell[FORMANTS].T, aweights=cell["share"], bias=True)
        ih, eh = slice(0, None, 2), slice(1, None, 2)  # the cells alternate between the vowels
        rows = self.means[["speaker", "context"]].iloc[ih].reset_index(drop=True)
        return rows.assign(
            bhattacharyya=np.ravel(bhattacharyya(mu[:, ih], cov[ih], mu[:, eh], cov[eh])),
            euclidean=np.linalg.norm(mu[:, ih] - mu[:, eh], axis=-1).ravel(),
        )


def simulated_pin_pen(
    speakers: int = 12,
    tokens: int = 200,
    *,
    zipf: float = 1.0,
    seed: int | np.random.Generator | None = 1,
) -> SimulatedCorpus:
    """Simulate a corpus of /ɪ/ and /ɛ/ before oral and nasal consonants.

    Before nasals the first speaker is fully merged and the last keeps the whole oral contrast.
    The rest lie between, in order, most of them nearer to the first.

    Parameters
    ----------
    speakers, tokens : int
        The number of speakers, and of tokens from each. Tokens fall unevenly in the four cells.
    zipf : float
        From 0 to 5. Within a cell, a word's frequency is proportional to ``rank ** -zipf``:
        0 makes all words equally common, and 2 gives about 60% of the tokens to one word.
    seed : int, Generator or None
        With the same seed and number of speakers, the speakers and words are the same.

    Examples
    --------
    >>> corpus = cl.datasets.simulated_pin_pen(speakers=4, tokens=50)
    >>> corpus.tokens.shape
    (200, 6)
    >>> corpus.truth().head(2).round(2)
      speaker context  bhattacharyya  euclidean
    0     s01    oral           0.55       1.02
    1     s01   nasal           1.00       0.00
    """
    speakers = whole_number("speakers", speakers, 2, 100_000)
    tokens = whole_number("tokens", tokens, 1, MAX_ROWS // (4 * speakers))
    number_between("zipf", zipf, 0, 5)
    rng = np.random.default_rng(seed)
    digits = max(2, len(str(speakers)))
    names = np.array([f"s{number:0{digits}}" for number in range(1, speakers + 1)])
    centres = _vowel_centres(speakers, rng)
    means = pd.DataFrame({"speaker": [*names.tolist(), "average"]}).merge(CELLS, how="cross")
    means[FORMANTS] = centres.reshape(-1, 2)
    words = _lexicon(zipf, rng)

    # A token is its word's offset, plus its speaker's centre for that cell, plus noise.
    n = speakers * tokens
    speaker = np.repeat(range(speakers), tokens)
    noise = rng.multivariate_normal([0, 0], RESIDUAL_COV, 4 * n, method="cholesky")
    word = rng.choice(len(words), n, p=words["share"])
    table = words.iloc[word].drop(columns="share").reset_index(drop=True)
    table[FORMANTS] += centres[speaker, WORD_CELL[word]] + noise[:n]
    table.insert(0, "speaker", names[speaker])

    # Normalising needs the rest of the vowel space: three other tokens for each of ours.
    others = OTHER_VOWELS.iloc[np.arange(3 * n) % len(OTHER_VOWELS)] + noise[n:]
    others = others.reset_index(names="vowel")
    others = others.assign(speaker=names[np.tile(speaker, 3)], context="oral", word="other")
    hertz = pd.concat([table, others], ignore_index=True)
    voice = rng.uniform(0.85, 1.2, (speakers, 1))  # a shorter vocal tract raises every formant
    hertz[FORMANTS] = (hertz[FORMANTS] * HERTZ_SD + HERTZ_MEAN) * voice[np.tile(speaker, 4)]
    vowels = pd.CategoricalDtype(["ɪ", "ɛ", *OTHER_VOWELS.index], ordered=True)
    hertz = hertz.astype({"vowel": vowels, "context": CELLS["context"].dtype})
    return SimulatedCorpus(table, hertz, means, words)


def _vowel_centres(speakers: int, rng: np.random.Generator) -> np.ndarray:
    """True means, as (speaker, cell, formant). The average speaker comes last."""
    own_effects = EFFECTS + SPEAKER_SDS * rng.standard_normal((speakers, 3, 2))
    effects = np.concatenate([own_effects, [EFFECTS]])
    pit, contrast, nasal_shift = effects[:, 0], effects[:, 1], effects[:, 2]
    # The share of the oral contrast that survives before nasals: a third on average, as in Raleigh.
    kept = np.linspace(0, 1, speakers) ** 2
    kept = np.append(kept, kept.mean())[:, None]
    pet = pit + contrast
    pin = pit + nasal_shift
    pen = pin + kept * contrast
    return np.stack([pit, pet, pin, pen], axis=1)


def _lexicon(zipf: float, rng: np.random.Generator) -> pd.DataFrame:
    """A row for each word: its cell, its share of the corpus, and how far it moves each formant."""
    spellings, shares = [], []
    for stem, size, cell_share in LEXICON:
        spellings += [f"{stem}{rank}" for rank in range(1, size + 1)]
        frequency = np.arange(1.0, size + 1) ** -zipf
        shares.append(cell_share * frequency / frequency.sum())
    words = CELLS.iloc[WORD_CELL].reset_index(drop=True)
    words = words.assign(word=spellings, share=np.concatenate(shares))
    words[FORMANTS] = rng.multivariate_normal([0, 0], WORD_COV, len(words), method="cholesky")
    return words
