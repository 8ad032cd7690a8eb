"""Psychometric curves: logistic regression with lapses, for each listener or pooled."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .._checks import as_list, require_columns, short, usable_rows
from . import _floors, _notes
from ._optimise.peaks import Likelihood, find_peaks
from ._optimise.profile import profile_intervals
from ._responses import batches, check_options, printed, tally, tidy, warn_if_pooled
from .curve import LAPSE, likelihood_drop, response_probability
from .terms import intercepts_and_slopes, term_names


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
    floor : float
        The share of positive responses from which the curves rise.
    """

    estimates: pd.DataFrame
    cells: pd.DataFrame
    curves: pd.DataFrame
    cues: list[str]
    by: list[str]
    dropped: int
    floor: float = 0.0

    def predict(self, stimuli: pd.DataFrame) -> pd.DataFrame:
        """The probability `p` of the positive response to each stimulus, for every listener.

        If `stimuli` has `by` columns, each row is predicted for the listener it names. `p` is
        missing for a listener who could not be fitted; `estimates` has the reason.
        """
        require_columns(stimuli, self.cues)
        named = [name for name in self.by if name in stimuli]
        rows = usable_rows(stimuli, self.cues, named)[0]
        # Until the end, column p holds the row number of the curve to use.
        known = self.curves[self.by].assign(p=range(len(self.curves)))
        table = rows.merge(known, "left", named) if named else known.merge(rows, "cross")
        if table.p.isna().any():
            stranger = table.loc[table.p.isna(), named].iloc[0].to_dict()
            raise ValueError(f"The fit has no curve for {short(stranger)}.")
        curves = self.curves.iloc[table.p]
        evidence = np.vecdot(curves[self.cues].to_numpy(), table[self.cues].to_numpy())
        log_odds = curves["intercept"].to_numpy() + evidence
        p = response_probability(log_odds, curves["lapse"].to_numpy(), self.floor)
        return table[self.by + self.cues].assign(p=p)

    def __repr__(self) -> str:
        curves = f"{len(self.curves):,} psychometric curve{'s' * (len(self.curves) > 1)}"
        head = f"{curves} from {self.cells.n.sum():,} trials ({self.dropped:,} rows left out)"
        return f"{head}\n{printed(self.estimates, max_rows=12)}"


def fit_psychometric(
    data: pd.DataFrame,
    cues: Sequence[str],
    response: str,
    positive: object = None,
    by: str | Sequence[str] | None = None,
    *,
    trials: str | None = None,
    lapse: float | str = "fit",
    floor: float | None = None,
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
        trials are pooled, and the intervals then ignore differences between listeners: for
        claims about a population, or to compare groups, use `fit_listeners`.
    trials : str, optional
        The column that counts each cell's trials.
    lapse : "fit" or float
        λ, the share of trials answered by a guess. It is fitted, from 0 to 0.5, unless you
        fix it; 0 turns lapses off. Some designs cannot tell lapses from a shallow slope: those
        with under three more stimuli than cues, or with only two values of every cue. There it
        is held at 0, and its `note` says so.
    floor : float, optional
        γ, the rate of guessing right when responses are scored for accuracy: 0.5 with two
        alternatives. Then P = γ + (1 − γ)(1 − λ) logistic(β₀ + Σ βx). By default there is no
        floor, and responses that clearly have one are refused; 0 fits them without one.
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
        - `boundary`: the first cue's value where the logistic is at half height (50% if there
          is no floor), with the others at their means;
        - `shift_<cue>`: the boundary's move as that cue goes from its least to its greatest;
        - `lapse`: λ, if it was fitted.

        These means, SDs and ranges are the whole table's, so that listeners can be compared.
        An end that the data do not limit is infinite. `note` says why. It also says why a
        listener could not be fitted, and marks one who uses a cue the opposite way to the rest:
        a weight has no sign, so it would not show that.

    Examples
    --------
    >>> cells = pd.DataFrame({"VOT": [0, 10, 20, 30, 40], "k": [1, 6, 20, 35, 39], "n": 40})
    >>> fit = cl.fit_psychometric(cells, ["VOT"], "k", trials="n", lapse=0)
    >>> fit.estimates.drop(columns="note").round(2)
           term  estimate  lower  upper
    0       VOT      0.18   0.14   0.24
    1  boundary     19.75  17.41  22.08
    """
    cues, by, drop = as_list(cues), as_list(by), likelihood_drop(level)
    check_options(cues, by, lapse, floor)
    listeners, cells, dropped = tally(data, cues, response, positive, by, trials)
    warn_if_pooled(data, by)
    _floors.refuse_responses_below(floor or 0.0, cells)

    # Each of these has a row for each listener, which is filled in as they are fitted.
    terms = term_names(cues)
    intervals = np.full((len(listeners), len(terms), 3), np.nan)
    curves = np.full((len(listeners), len(cues) + 3), np.nan)
    obstacle = np.full(len(listeners), "no usable trials", dtype=object)
    lapse_held, separated = np.zeros((2, len(listeners)), dtype=bool)
    floor_gains = _floors.blank_gains(len(listeners))
    for who, counts, scales in batches(cells, cues):
        obstacle[who] = _notes.obstacles(counts)
        usable = obstacle[who] == ""
        if not usable.any():
            continue
        who, counts, scales = who[usable], counts.take(usable), scales.take(usable)
        likelihood = Likelihood(counts, floor or 0.0, _notes.lapse_limits(counts, lapse))
        peaks = find_peaks(likelihood, penalty)
        intervals[who] = profile_intervals(likelihood, peaks, scales, drop)
        intercepts, slopes = intercepts_and_slopes(peaks.theta, scales)
        rates = peaks.theta[:, LAPSE]
        curves[who] = np.column_stack([intercepts, slopes, rates, peaks.log_likelihood])
        lapse_held[who], separated[who] = ~likelihood.lapses.any(axis=1), peaks.separated
        if floor is None:
            floor_gains[who] = _floors.floor_gains(likelihood, peaks)
    _floors.refuse_a_floor(floor_gains, cells)

    levels_off = _floors.may_level_off(floor_gains)
    intervals, notes = _notes.annotate(intervals, cues, lapse_held, separated, levels_off)
    unfitted = obstacle != ""
    intervals[unfitted], notes[unfitted] = np.nan, obstacle[unfitted, None]
    estimates = tidy(listeners, terms, intervals, notes)
    if lapse != "fit":
        estimates = estimates[estimates["term"] != "lapse"].reset_index(drop=True)
    table = pd.DataFrame(curves, columns=["intercept", *cues, "lapse", "log_likelihood"])
    cells = cells.reset_index(drop=True)
    return PsychometricFit(estimates, cells, listeners.join(table), cues, by, dropped, floor or 0.0)
