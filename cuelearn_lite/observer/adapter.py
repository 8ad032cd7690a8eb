"""The ideal adapter: an observer who is unsure of the categories, and learns them (Chapter 13)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .._checks import as_list, cell_numbers, refuse_reserved, require_columns
from .._stimuli import cue_values
from ..categories import Categories, split_covariances
from ._exposure import confidences, earlier_tokens, labelled_tokens, plausible
from ._tails import crossings
from .ideal import IdealObserver, distance_and_width


class Belief(NamedTuple):
    """Best guesses at one category's mean and covariance, and the confidence in each.

    Leading axes, if there are any, hold many beliefs at once.
    """

    mu: np.ndarray  # (..., cue)
    Sigma: np.ndarray  # (..., cue, cue)
    kappa: np.ndarray  # (...)
    nu: np.ndarray  # (...)

    def after(self, n: np.ndarray, x_bar: np.ndarray, S: np.ndarray) -> "Belief":
        """The belief after n tokens with mean x̄, and sums S of squares and products about it."""
        kappa, nu = self.kappa + n, self.nu + n
        # κ₀/κ and ν₀/ν, written so that infinite confidence gives 1.
        mu_kept, Sigma_kept = 1 / (1 + n / self.kappa), 1 / (1 + n / self.nu)

        miss = x_bar - self.mu
        mu = self.mu + (n / kappa)[..., None] * miss

        # Tokens far from where they were expected suggest a wide category, too.
        surprise = (n * mu_kept)[..., None, None] * miss[..., :, None] * miss[..., None, :]
        Sigma = Sigma_kept[..., None, None] * self.Sigma + (S + surprise) / nu[..., None, None]
        return Belief(mu, Sigma, kappa, nu)

    @property
    def scale(self) -> np.ndarray:
        """The spread expected of the next token: Σ, widened by doubt about the mean."""
        return self.Sigma * (1 + 1 / self.kappa)[..., None, None]

    def log_likelihood(self, x: np.ndarray) -> np.ndarray:
        """The log of Student's t at x (..., cue), less the constant that all categories share."""
        from scipy.special import betaln, gammaln

        D2, log_width = distance_and_width(x, self.mu, self.scale)
        if np.isinf(self.nu).all():  # the t's limit is the Gaussian
            return -log_width - D2 / 2
        nu, d = self.nu, x.shape[-1]
        # This is log Γ((ν + d)/2) − log Γ(ν/2), without their rounding error when ν is huge.
        log_gammas = gammaln(d / 2) - betaln(nu / 2, d / 2)
        log_height = log_gammas - d / 2 * np.log(nu / 2) - log_width
        return log_height - (nu + d) / 2 * np.log1p(D2 / nu)


@dataclass(frozen=True, init=False, eq=False, repr=False)
class IdealAdapter(IdealObserver):
    """An observer whose beliefs about the categories follow the labelled tokens that it hears.

    This is the model of Kleinschmidt and Jaeger (2015, 2016). It has the methods of
    `IdealObserver`, and equals it when both confidences are `np.inf`. Otherwise it expects tokens
    to follow Student's t, with ν degrees of freedom and the scale matrix Σ(1 + 1/κ).

    With d cues the belief is normal-inverse-Wishart, with ν + d − 1 degrees of freedom and the
    matrix νΣ. So ν means the same for any number of cues, and each cue's mean and SD move just as
    they would alone. Correlations are learned too. The categories' priors stay as they are.

    Parameters
    ----------
    categories : Categories
        Its first guesses at each category's means, SDs and correlations.
    cues : list of str, optional
        The cues it listens to. All of them by default.
    kappa, nu : float, or one for each category
        Its confidence in the means and in the covariances: how many tokens each guess is worth.

    Attributes
    ----------
    categories : Categories
        Its present guesses, from which `weights` are found.
    kappa, nu : Series
        Its present confidences, by category.

    Examples
    --------
    >>> adapter = cl.IdealAdapter(cl.datasets.table1(), ["VOT"], kappa=2, nu=10)
    >>> tokens = pd.DataFrame({"VOT": [18, 22], "category": "voiced"})
    >>> adapted = adapter.update(tokens, "category")
    >>> adapted.categories.means["VOT"].tolist(), adapted.kappa.tolist()
    ([10.0, 50.0], [4.0, 2.0])
    >>> [round(each.boundary("VOT")["VOT"].item()) for each in (adapter, adapted)]
    [18, 27]
    """

    kappa: pd.Series
    nu: pd.Series

    def __init__(
        self,
        categories: Categories,
        cues: Sequence[str] | None = None,
        *,
        kappa: ArrayLike | Mapping[str, float],
        nu: ArrayLike | Mapping[str, float],
    ) -> None:
        super().__init__(categories, cues)
        object.__setattr__(self, "kappa", confidences("kappa", kappa, categories.names))
        object.__setattr__(self, "nu", confidences("nu", nu, categories.names))

    def update(self, tokens: pd.DataFrame, label: str, *, outliers: str = "drop") -> "IdealAdapter":
        """A new adapter that has also heard `tokens`, whose categories are in the column `label`.

        Their order does not matter, nor whether they come singly or together. A category with no
        tokens stays as it was, and a label that names no category is an error.

        Incomplete rows are left out, with a warning. So are gross errors, unless
        `outliers="keep"`: tokens that `find_outliers` finds, if they are also over 8 SDs from
        what the adapter expects of their category; and any token over 32 SDs from every category
        (further, if ν is below 5).
        """
        require_columns(tokens, [*self.categories.cues, label])
        if tokens.empty:
            return self
        rows, which = self._heard(tokens, label, [], outliers)
        x = rows[self.categories.cues].to_numpy()
        beliefs = self._beliefs()
        for category in np.unique(which):
            own = x[which == category]
            x_bar = own.mean(axis=0)
            S = (own - x_bar).T @ (own - x_bar)
            beliefs[category] = beliefs[category].after(np.array(len(own)), x_bar, S)
        return self._holding(beliefs)

    def posterior_by_trial(
        self,
        tokens: pd.DataFrame,
        label: str,
        by: str | Sequence[str] | None = None,
        *,
        outliers: str = "drop",
    ) -> pd.DataFrame:
        """Each token's `posterior`, after learning from the rows above it and from no others.

        Each group of `by`, such as a listener, starts afresh from the present beliefs. Rows are
        left out as in `update`, and the rest keep their index.
        """
        by = as_list(by)
        rows, which = self._heard(tokens, label, by, outliers)
        x = rows[self.categories.cues].to_numpy()
        group = cell_numbers(rows, by)
        log_likelihoods = []
        for category, belief in enumerate(self._beliefs()):
            n, x_bar, S = earlier_tokens(x, which == category, group)
            log_likelihoods.append(belief.after(n, x_bar, S).log_likelihood(x))
        return self._bayes_rule(np.array(log_likelihoods), rows.index)

    def llr(self, stimuli: pd.DataFrame) -> pd.DataFrame:
        """Each cue's log-likelihood ratio, heard alone: a row per stimulus, a column per cue.

        Doubt about the covariance ties even uncorrelated cues together. So with several cues, a
        last column, `correlation`, holds the rest of the evidence.
        """
        if np.isinf(self.nu).all():
            return self._expected().llr(stimuli)
        cues = self.categories.cues
        log_prior_odds = np.log(self.categories.priors.iloc[-1] / self.categories.priors.iloc[0])
        x = cue_values(stimuli, cues)
        llr = pd.DataFrame(index=x.index)
        for cue in cues:
            alone = IdealAdapter(self.categories, [cue], kappa=self.kappa, nu=self.nu)
            llr[cue] = alone.log_odds(x).to_numpy() - log_prior_odds
        if len(cues) > 1:
            refuse_reserved(cues, ["correlation"])
            evidence = self.log_odds(x).to_numpy() - log_prior_odds
            llr["correlation"] = evidence - llr.to_numpy().sum(axis=1)
        return llr

    def _beliefs(self) -> list[Belief]:
        """A belief for each category."""
        means, covariances = self.categories.means.to_numpy(), self.categories.covariances
        return list(map(Belief, means, covariances, self.kappa.to_numpy(), self.nu.to_numpy()))

    def _holding(self, beliefs: list[Belief]) -> "IdealAdapter":
        """The same adapter with other beliefs."""
        mu, Sigma, kappa, nu = (np.array(part) for part in zip(*beliefs, strict=True))
        old = self.categories
        sigma, correlations = split_covariances(Sigma)
        means = pd.DataFrame(mu, old.means.index, old.means.columns)
        sds = pd.DataFrame(sigma, old.means.index, old.means.columns)
        categories = Categories(means, sds, old.priors, correlations, old.units)
        return IdealAdapter(categories, kappa=kappa, nu=nu)

    def _expected(self) -> IdealObserver:
        """The observer whose Gaussians have the centres and scales of this adapter's t's."""
        old = self.categories
        sds = old.sds.mul(np.sqrt(1 + 1 / self.kappa), axis=0)
        return IdealObserver(Categories(old.means, sds, old.priors, old.correlations))

    def _heard(
        self, tokens: pd.DataFrame, label: str, by: list[str], outliers: str
    ) -> tuple[pd.DataFrame, np.ndarray]:
        """The rows that can be learned from, and the number of each one's category."""
        cues = self.categories.cues
        rows, which = labelled_tokens(tokens, self.categories, label, by)
        x = rows[cues].to_numpy()
        D2 = np.array([distance_and_width(x, each.mu, each.scale)[0] for each in self._beliefs()])
        kept = plausible(rows, cues, [*by, label], np.sqrt(D2), self.nu.to_numpy(), which, outliers)
        return rows[kept], which[kept]

    def _log_likelihoods(self, x: pd.DataFrame) -> np.ndarray:
        return np.array([belief.log_likelihood(x.to_numpy()) for belief in self._beliefs()])

    def _crossings(self, cue: str, others: pd.DataFrame) -> np.ndarray:
        if np.isinf(self.nu).all():
            return self._expected()._crossings(cue, others)
        mu, sigma = self._expected()._conditional(cue, others)
        beliefs = self._beliefs()
        log_priors = np.log(self.categories.priors.to_numpy())

        # Along `cue`, each category's t is highest at μ, and falls away on both sides.
        log_peaks, D2 = np.empty((2, *mu.shape))
        for c, belief in enumerate(beliefs):
            x = others.assign(**{cue: mu[c]})[self.categories.cues].to_numpy()
            log_peaks[c] = log_priors[c] + belief.log_likelihood(x)
            D2[c] = distance_and_width(x, belief.mu, belief.scale)[0]
        nu = np.minimum(self.nu.to_numpy(), 1e20)[:, None]  # a Gaussian, to within rounding
        widths = sigma[:, None] * np.sqrt(nu + D2)
        powers = (nu + len(self.categories.cues)) / 2
        return crossings(log_peaks, mu, widths, powers)

    def __repr__(self) -> str:
        each = [f"{c}: κ = {self.kappa[c]:g}, ν = {self.nu[c]:g}" for c in self.categories.names]
        return f"Ideal adapter, which believes\n{self.categories}\n" + "\n".join(each)
