"""A population of listeners: psychometric curves with partial pooling.

A curve's parameters θ are its intercept, its slope per SD of each cue, and its lapse rate on an
unbounded scale. Listener j's, in condition c, are

    θ = β_c + b_j + w_jc,    b_j ~ N(0, Ω),    w_jc ~ N(0, Ω_within).

β_c is the typical listener. w_jc lets a condition affect each listener differently, and is there
only if some listener serves in more than one. In Ω the intercept and slopes are correlated with
each other, but not with the lapse rate. Responses follow the curve of `curve.py`.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .._checks import as_list, confidence_level, refuse_reserved, whole_number
from .._mixing import ConvergenceWarning
from . import _responses, _study, _summaries
from .curve import chance
from .psychometric import PsychometricFit

# The priors. With cues in SDs, a slope of 7 is a sharp boundary, so these say little.
TYPICAL_SD = 20.0  # β ~ N(0, 20²) for the intercept and slopes
SPREAD_SCALE = 2.5  # their SDs between listeners are half-t(3, 0, 2.5)
TYPICAL_LAPSE_SD = 2.0  # the typical lapse rate is between 0.0003 and 0.3, with probability 0.95
LAPSE_SPREAD_SCALE = 1.0  # the SD of logit(2λ) is half-t(30, 0, 1)


@dataclass(frozen=True, eq=False, repr=False)
class ListenersFit:
    """What `fit_listeners` found. If it has not converged, every use of it gives a warning.

    Attributes
    ----------
    cells : DataFrame
        The data: `k` positive responses in `n` trials, for each listener and stimulus.
    dropped : int
        The rows left out for missing values.
    converged : bool
        Whether every β and every SD has R-hat ≤ 1.01 and an effective sample size of 400.
    """

    cells: pd.DataFrame
    dropped: int
    converged: bool
    _typical: PsychometricFit
    _individual: PsychometricFit
    _spread: pd.DataFrame
    _parameters: pd.DataFrame

    @property
    def estimates(self) -> pd.DataFrame:
        """The typical listener: the `by` columns, `term`, `estimate`, `lower`, `upper`, `note`."""
        self._warn()
        return self._typical.estimates

    @property
    def listeners(self) -> pd.DataFrame:
        """As `estimates`, for each listener in each of their conditions."""
        self._warn()
        return self._individual.estimates

    @property
    def spread(self) -> pd.DataFrame:
        """How listeners differ: `source`, `term`, `estimate`, `lower` and `upper`.

        The terms are SDs, such as `sd_VOT`, and correlations, such as `cor_intercept_VOT`. The
        intercept is the log-odds with every cue at its mean, and `logit_lapse` is logit(2λ).
        The source is "between" listeners or, from one condition to another, "within" them.
        """
        self._warn()
        return self._spread

    def parameters(self) -> pd.DataFrame:
        """Draws of the typical listener, for `summarise` and `difference`.

        The columns are those of `by`, `chain`, `draw`, and one for each term. A fit that has
        not converged adds `converged`, so that tables made from this one say so too.
        """
        self._warn()
        return (
            self._parameters.copy() if self.converged else self._parameters.assign(converged=False)
        )

    def predict(self, stimuli: pd.DataFrame) -> pd.DataFrame:
        """The probability `p` of the positive response, on the curve with the median parameters.

        It is the typical listener's in each condition, unless `stimuli` has the listener column.
        If it has `by` columns, each row is predicted for the condition that it names.
        """
        self._warn()
        named = self._individual.by[-1] in stimuli
        return (self._individual if named else self._typical).predict(stimuli)

    def _warn(self) -> None:
        if not self.converged:
            message = (
                "This fit has not converged, so do not rely on it. Raise draws=, or fix lapse=."
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=3)

    def __repr__(self) -> str:
        listeners = self.cells[self._individual.by[-1]].nunique()
        head = f"The typical listener of {listeners:,}, from {self.cells.n.sum():,} trials"
        head += f" ({self.dropped:,} rows left out)" + "\nNOT CONVERGED" * (not self.converged)
        return f"{head}\n{_responses.printed(self._typical.estimates, max_rows=30)}"


def fit_listeners(
    data: pd.DataFrame,
    cues: Sequence[str],
    response: str,
    positive: object = None,
    listener: str = "listener",
    by: str | Sequence[str] | None = None,
    *,
    trials: str | None = None,
    lapse: float | str = "fit",
    floor: float | None = None,
    level: float = 0.95,
    draws: int = 1000,
    seed: int | np.random.Generator | None = None,
) -> ListenersFit:
    """Fit psychometric curves to a sample of listeners, to learn about their population.

    Each listener has an intercept, slopes and a lapse rate of their own, which vary around
    their condition's. Intercepts and slopes are correlated. The posterior is sampled by MCMC.

    Parameters
    ----------
    data, cues, response, positive, trials, floor
        As in `fit_psychometric`.
    listener : str
        The column that names the listener. One name is one person, in whatever condition.
    by : str or list of str, optional
        The columns that name conditions or groups, whether these vary between listeners or
        within them. Each combination has its own typical listener, and needs three listeners.
    lapse : "fit" or float
        Fit each listener's λ, from 0 to 0.5, or fix it for all; 0 turns lapses off. As in
        `fit_psychometric`, it is held at 0 if the stimuli are too few to measure it.
    level : float
        The probability inside each interval, with equal tails. Estimates are medians.
    draws : int
        The draws kept from each of four chains. Chains that have not converged are run up to
        64 times as long, and thinned to this number.
    seed : int or Generator, optional

    Returns
    -------
    ListenersFit
        Its terms are those of `fit_psychometric`: slopes, weights, boundary, shifts and lapse.

    Examples
    --------
    >>> observer = cl.IdealObserver(cl.datasets.table1(), ["VOT"])
    >>> stimuli = pd.DataFrame({"VOT": range(10, 26, 2)})
    >>> cells = cl.simulate_listener(observer, stimuli, listeners=8, seed=1)
    >>> fit = cl.fit_listeners(cells, ["VOT"], "k", trials="n", lapse=0, seed=1)
    >>> round(fit.estimates.set_index("term").estimate["boundary"])
    17
    """
    from ._population.chains import sample
    from ._population.likelihood import Responses

    cues, by, level = as_list(cues), as_list(by), confidence_level(level)
    draws = whole_number("draws", draws, 10, 100_000)
    _responses.check_options(cues, [*by, listener], lapse, floor)
    refuse_reserved([*cues, *by], ["chain", "draw", "converged", "logit_lapse"])
    study = _study.arrange(data, cues, response, positive, listener, by, trials, lapse, floor)

    sds = [TYPICAL_SD] * (1 + len(cues))
    scales = [SPREAD_SCALE] * (1 + len(cues))
    if study.lapse is None:
        sds.append(TYPICAL_LAPSE_SD)
        scales.append(LAPSE_SPREAD_SCALE)
    responses = Responses(*study.counts, study.lapse or 0.0, study.floor, chance(study.floor))
    rng = np.random.default_rng(seed)
    beta, Omega, theta, converged = sample(
        responses, study.condition, study.listener, np.array(sds), np.array(scales), draws, rng
    )

    each = np.arange(len(study.curves))
    fit = ListenersFit(
        study.cells,
        study.dropped,
        converged,
        _summaries.curves(study, study.conditions, study.condition, beta, level, TYPICAL_SD),
        _summaries.curves(study, study.curves, each, theta, level, TYPICAL_SD),
        _summaries.sds_and_correlations(study, Omega, level),
        _summaries.parameters(study, beta),
    )
    fit._warn()
    return fit
