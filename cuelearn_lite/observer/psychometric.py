"""Psychometric curves: logistic regression with lapses, for each listener or pooled."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .._checks import as_list, require_columns, usable_rows
from .ideal import refuse_clashes
from .likelihood import Counts, estimate
from .profile import as_ratios, interval_ends, normal_quantile
from .responses import tally, tidy

MAX_LAPSE = 0.5


@dataclass(frozen=True, eq=False)
class PsychometricFit:
    """What `fit_psychometric` found.

    Attributes
    ----------
    estimates : DataFrame
        The `by` columns, `term`, `estimate`, `lower`, `upper` and `note`.
    cells : DataFrame
        The data: `k` positive responses in `n` trials, for each listener and stimulus.
    curves : DataFrame
        A row per listener: the `by` columns, `intercept`, each cue's slope, `lapse`, and the
        `log_likelihood` of the trials.
    cues : list of str
        The cue columns.
    by : list of str
        The columns that tell listeners apart.
    dropped : int
        The rows left out for missing values.
    """

    estimates: pd.DataFrame
    cells: pd.DataFrame
    curves: pd.DataFrame
    cues: list[str]
    by: list[str]
    dropped: int

    def predict(self, stimuli: pd.DataFrame) -> pd.DataFrame:
        """The probability `p` of the positive response to each stimulus, for every listener.

        If `stimuli` has `by` columns, each row is predicted for the listener it names. `p` is
        missing for a listener who could not be fitted; `estimates` has the reason.
        """
        from scipy.special import expit

        require_columns(stimuli, self.cues)
        named = [name for name in self.by if name in stimuli]
        rows = usable_rows(stimuli, self.cues, named)[0]
        known = self.curves[self.by].assign(p=range(len(self.curves)))
        table = rows.merge(known, "left", named) if named else known.merge(rows, "cross")
        if table.p.isna().any():
            stranger = table.loc[table.p.isna(), named].iloc[0].to_dict()
            raise ValueError(f"The fit has no curve for {stranger}.")
        curve = self.curves[["intercept", "lapse", *self.cues]].to_numpy()[table.p]
        log_odds = curve[:, 0] + (curve[:, 2:] * table[self.cues].to_numpy()).sum(1)
        p = curve[:, 1] / 2 + (1 - curve[:, 1]) * expit(log_odds)
        return table[self.by + self.cues].assign(p=p)

    def __repr__(self) -> str:
        curves = f"{len(self.curves):,} psychometric curve{'s' * (len(self.curves) > 1)}"
        head = f"{curves} from {self.cells.n.sum():,} trials ({self.dropped:,} rows left out)"
        table = self.estimates if self.estimates.note.any() else self.estimates.drop(columns="note")
        return f"{head}\n{table.to_string(index=False, max_rows=12, float_format='{:.3g}'.format)}"


def fit_psychometric(
    data: pd.DataFrame,
    cues: Sequence[str],
    response: str,
    positive: object = None,
    by: str | Sequence[str] | None = None,
    *,
    trials: str | None = None,
    lapse: float | str = "fit",
    penalty: bool = True,
    level: float = 0.95,
) -> PsychometricFit:
    """Fit P(positive) = λ/2 + (1 − λ) logistic(β₀ + Σ βx) to two-choice responses.

    Parameters
    ----------
    data : DataFrame
        A row per trial or, with `trials`, a row per cell.
    cues : list of str
        The numeric columns that describe a stimulus. The boundary is measured on the first.
    response : str
        The column of responses: two labels, booleans or 0/1. With `trials`, the column that
        counts the positive responses.
    positive : optional
        The label whose probability is modelled. Not needed for booleans or 0/1.
    by : str or list of str, optional
        Fit a curve for each listener (or condition) that these columns name. By default all
        trials are pooled, and the intervals then ignore differences between listeners.
    trials : str, optional
        The column that counts each cell's trials.
    lapse : "fit" or float
        λ, the share of trials answered by a coin toss. It is fitted, from 0 to 0.5, unless
        you fix it; 0 turns lapses off.
    penalty : bool
        Subtract log(2.5² + Σ(β·SD)²) + 4λ from the log-likelihood to find the estimates.
        This keeps them finite when responses are perfectly separated, and is used then even
        if `penalty` is False. It never closes an interval that the data leave open.
    level : float
        The coverage of the intervals. At 0.95, one holds every value whose profile
        log-likelihood is no more than 1.92 below the log-likelihood of the estimate.

    Returns
    -------
    PsychometricFit
        The terms in its `estimates` are:

        - each cue's name: its slope β, in log-odds per unit;
        - `weight_<cue>`: its share of Σ abs(β)·SD, given two cues or more;
        - `boundary`: the first cue's value at 50%, with the others at their means;
        - `shift_<cue>`: the boundary's move as that cue goes from its least to its greatest;
        - `lapse`: λ, if it was fitted.

        These means, SDs and ranges are the whole table's, so that listeners can be compared.
        An end that the data do not limit is infinite. `note` says why, and why a listener
        could not be fitted.

    Examples
    --------
    >>> cells = pd.DataFrame({"VOT": [0, 10, 20, 30, 40], "k": [1, 6, 21, 35, 39], "n": 40})
    >>> fit = cl.fit_psychometric(cells, ["VOT"], "k", trials="n", lapse=0)
    >>> fit.estimates.drop(columns="note").round(2)
           term  estimate  lower  upper
    0       VOT      0.18   0.14   0.24
    1  boundary     19.49  17.15  21.82
    """
    cues, by = as_list(cues), as_list(by)
    if lapse != "fit" and not (isinstance(lapse, int | float) and 0 <= lapse <= MAX_LAPSE):
        raise ValueError(f'lapse must be "fit" or a rate from 0 to {MAX_LAPSE}, not {lapse!r}.')
    z = normal_quantile(level)
    lapses = (0.0, MAX_LAPSE) if lapse == "fit" else (float(lapse), float(lapse))
    listeners, cells, dropped = tally(data, cues, response, positive, by, trials)
    derived = [f"weight_{cue}" for cue in cues if len(cues) > 1]
    derived += ["boundary", *(f"shift_{cue}" for cue in cues[1:]), *["lapse"] * (lapse == "fit")]
    refuse_clashes(cues, derived)
    refuse_clashes([*cues, *by], ["intercept", "lapse"])
    x, k, n = (cells[names].to_numpy(float) for names in (cues, "k", "n"))
    span = np.array([_span(cells[cue]) for cue in cues])
    mean, sd, _ = (array[0] for array in _standardise(x[None], n[None]))

    terms = cues + derived
    ends = np.full((len(listeners), len(terms), 3), np.nan)
    curves = np.full((len(listeners), len(cues) + 3), np.nan)
    notes = np.full(ends.shape[:2], "no usable trials", dtype=object)
    # Listeners with about as many cells share one array, padded with cells of no trials.
    sizes = np.bincount(cells.index, minlength=len(listeners))
    order, starts = np.argsort(cells.index, kind="stable"), sizes.cumsum() - sizes
    batch = np.frexp(sizes)[1]
    for number in np.unique(batch[sizes > 0]):
        who = np.flatnonzero(batch == number)
        slots, size = np.arange(sizes[who].max()), sizes[who, None]
        rows, real = order[starts[who, None] + slots % size], slots < size
        centre, scale, scores = _standardise(x[rows], n[rows] * real)
        counts = Counts(scores, k[rows] * real, n[rows] * real)
        reasons = _obstacles(counts)
        notes[who], ok = reasons[:, None], reasons == ""
        if not ok.any():
            continue
        who, counts = who[ok], Counts(*(array[ok] for array in counts))
        centre, scale = centre[ok], scale[ok]
        theta, spread, peak, separated = estimate(counts, lapses, penalty)
        ratios = as_ratios(theta, (mean - centre) / scale, scale, sd, span, lapses)
        ends[who] = interval_ends(counts, ratios, theta, spread, peak, z).reshape(len(who), -1, 3)
        ends[who, terms.index("boundary")] += centre[:, :1]
        slopes = theta[:, 1:-1] / scale
        intercept = theta[:, 0] - (slopes * centre).sum(1)
        curves[who] = np.column_stack([intercept, slopes, theta[:, -1], peak])
        ends[who], notes[who] = _annotate(ends[who], terms, cues, separated)
    table = pd.DataFrame(curves, columns=["intercept", *cues, "lapse", "log_likelihood"])
    estimates, cells = tidy(listeners, terms, ends, notes), cells.reset_index(drop=True)
    return PsychometricFit(estimates, cells, listeners.join(table), cues, by, dropped)


def _span(cue: pd.Series) -> float:
    """A cue's range, unless it is 0 or one stray value would decide every weight and shift."""
    steps = np.unique(cue)
    gaps = np.abs(steps - np.median(steps))
    if len(steps) == 1:
        raise ValueError(f"{cue.name!r} never varies, so it can have no slope.")
    if gaps.max() > 200 * np.median(gaps):
        raise ValueError(
            f"{cue.name!r} holds {steps[gaps.argmax()]:g}, very far from its other values. "
            "Correct or remove that stimulus, or put the cue on a log scale."
        )
    return steps[-1] - steps[0]


def _standardise(x: np.ndarray, n: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each listener's mean and SD of each cue, and their z-scores under a row of ones."""
    share = (n / n.sum(1, keepdims=True))[:, None]
    centre = share @ x
    scale = np.where(np.ptp(x, axis=1)[:, None] > 0, np.sqrt(share @ (x - centre) ** 2), np.inf)
    scores = np.insert((x - centre) / scale, 0, 1, axis=2)
    return centre[:, 0], scale[:, 0], np.ascontiguousarray(scores.swapaxes(1, 2))


def _obstacles(counts: Counts) -> np.ndarray:
    """Why each listener cannot be fitted, or "" if they can."""
    x, k, n = counts
    total = n.sum(1)
    least = np.linalg.eigvalsh((x * n[:, None]) @ x.swapaxes(1, 2))[:, 0] / total
    return np.select(
        [(k.sum(1) == 0) | (k.sum(1) == total), least < 1e-10],
        ["one response throughout", "a cue was constant, or followed from the others"],
        "",
    )


def _annotate(
    ends: np.ndarray, terms: list[str], cues: list[str], separated: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Open the intervals that divide by a slope that may be 0, and explain every open one."""
    notes = np.full(ends.shape[:2], "", dtype=object)
    notes[np.isinf(ends).any(2)] = "the data do not limit this interval"
    steep = np.isinf(ends[:, : len(cues)]).any(2)
    notes[:, : len(cues)][steep] = "a step fits about as well"
    notes[separated, : len(cues)] = "separation: a step fits best"
    flat = (ends[:, 0, 1] <= 0) & (ends[:, 0, 2] >= 0)
    for i, term in enumerate(terms[len(cues) :], len(cues)):
        if term == "boundary" or term.startswith("shift_"):
            ends[flat, i, 1:] = -np.inf, np.inf
            notes[flat, i] = f"no clear effect of {cues[0]}"
        if term == "lapse":
            notes[ends[:, i, 0] >= MAX_LAPSE, i] = "on its upper bound"
    unknown = ~np.isfinite(ends[..., 0])
    ends[unknown, 0], notes[unknown] = np.nan, "undefined: the slope is 0"
    return ends, notes
