"""Modelled Multivariate Overlap: fitting the mixed model, and opening a saved fit.

A token's features y are a sum of parts:

    y = Xβ + Z u_speaker + Z u_word + ε,    u ~ N(0, Ω) for each grouping,    ε ~ N(0, Σ).

The formula makes the design matrices X and Z. The SDs in Σ may have a formula of the same kind,
on the log scale, and its correlations may differ from cell to cell. The sampler draws β, u, Ω and Σ
from their posterior.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from .._checks import as_list, choice, require_columns
from ..outliers import screen
from . import _storage
from ._model.design import CODINGS, Model
from ._model.formula import Formula
from ._model.misfit import warn_if_tilts_differ
from ._model.tokens import cell_columns, complete_rows, groupings_to_keep, split_off
from ._sampler.run import sample
from .fit import MMOFit
from .priors import Priors


def fit_mmo(
    formula: str,
    data: pd.DataFrame,
    *,
    sigma: str | None = None,
    rescor: str | Sequence[str] | None = None,
    correlated: bool = True,
    coding: str | None = None,
    outliers: str = "drop",
    priors: Priors | None = None,
    keep: str | Sequence[str] = (),
    chains: int = 4,
    draws: int | None = None,
    max_draws: int = 10_000,
    seed: int | np.random.Generator | None = None,
    workers: int | None = None,
) -> MMOFit:
    """Fit a Bayesian mixed model to one or more features jointly.

    Parameters
    ----------
    formula : str
        Such as ``"F1 + F2 ~ context*vowel + (1|word) + (1 + context*vowel|speaker)"``. Terms
        combine with ``+ - * : /`` and ``(a + b)^2``. The functions are ``log(x)``, ``scale(x)``,
        ``center(x)``, ``poly(x, 2)``, the splines ``ns(x, 3)`` and ``bs(x, 4)``, and
        ``factor(x)``, which makes a numeric column a factor throughout the model. Groupings may
        be crossed, nested (``a/b``) or combined (``a:b``), and each one's effects are correlated
        across terms and features, with or without a tag such as brms's ``(1|p|speaker)``. Any
        column name works in backticks, and most work bare.
    data : DataFrame
        A row per token. Incomplete rows are left out, with a warning that counts them. A factor's
        levels follow its categorical order, or else the alphabet; the first is the reference.
    sigma : str, optional
        Terms for the log of each residual SD, such as ``"vowel + (1 + vowel|speaker)"``.
    rescor : str or list of str, optional
        Factors, such as ``"vowel"`` or ``"context*vowel"``. Each combination of their levels gets
        its own residual correlations, and so its cloud its own tilt; ``+`` and ``:`` mean the same
        as ``*``. The cells are not pooled, so one with under ten tokens has a very uncertain
        tilt. By default all cells share one, as in brms, with a warning if that misfits the
        factors in `sigma`. ``"1"`` shares one without that check.
    correlated : bool
        False gives the univariate model, with every correlation between features fixed at 0.
    coding : {"treatment", "sum", "helmert"}, optional
        By default, coefficients are reported as differences from each factor's first level, but
        the priors treat all levels alike, so no overlap depends on their names or order. Naming
        a coding puts the priors on its own contrasts, as brms does.
    outliers : {"drop", "keep"}
        Gross errors of measurement (see `find_outliers`) are set aside, with a warning, and listed
        in the fit's `outliers`. Tokens are judged within each speaker and each cell of the factors.
    priors : Priors, optional
        The defaults follow the scale of the data.
    keep : str or list of str
        Groupings whose effects must be stored, so that `by` can name them. All are stored
        anyway, except those like words: over 200 levels, no slopes, and most levels with fewer
        than ten tokens.
    chains : int
    draws : int, optional
        Draws a chain. By default, sampling goes on until it has converged (every R-hat at most
        1.01, every bulk effective sample size at least 400) or has reached `max_draws`.
    max_draws : int
    seed : int or Generator, optional
    workers : int, optional
        Processes to use. The result does not depend on it.

    Returns
    -------
    MMOFit
        If it has not converged, it warns now and at each use, and every table that comes from it
        has False in its `converged` column.

    Examples
    --------
    >>> vowels = cl.datasets.simulated_pin_pen(speakers=6, tokens=60).tokens
    >>> fit = cl.fit_mmo("F1 + F2 ~ context*vowel + (1|speaker)", vowels, seed=1)
    >>> overlap = cl.summarise(fit.overlap("vowel", by="context", measures="bhattacharyya"))
    >>> overlap[["context", "converged", "estimate", "lower", "upper"]]
      context  converged  estimate     lower     upper
    0    oral       True  0...
    1   nasal       True  0.9...
    """
    choice("coding", coding, CODINGS)
    choice("correlated", correlated, (True, False))
    if not isinstance(priors, Priors | None):
        raise ValueError(f"priors must be made by cl.Priors(...), not {priors!r}.")
    priors = priors or Priors()
    require_columns(data, [])
    parsed = Formula(formula, sigma, data.columns, rescor)
    parsed.refuse_misreadings(correlated)

    rows = complete_rows(data, parsed)
    errors = screen(rows, parsed.features, cell_columns(rows, parsed), outliers)
    tokens, set_aside = split_off(data, rows, errors)

    model = Model(parsed, tokens, coding)
    design = model.design()
    posterior = sample(
        design,
        priors=priors,
        correlated=correlated,
        keep=groupings_to_keep(design, as_list(keep)),
        chains=chains,
        draws=draws,
        max_draws=max_draws,
        seed=seed,
        workers=workers,
    )
    fit = MMOFit(model, posterior, priors, bool(correlated), len(data) - len(rows), set_aside)
    fit._warn()
    warn_if_tilts_differ(model, posterior, correlated)
    return fit


def load_mmo(path: str | Path) -> MMOFit:
    """Open a fit that `MMOFit.save` wrote. Nothing in the file is run as code.

    Parameters
    ----------
    path : str or Path

    Returns
    -------
    MMOFit

    Examples
    --------
    >>> import tempfile
    >>> fit = cl.fit_mmo("F1 ~ vowel", cl.datasets.simulated_pin_pen().tokens, seed=1)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     fit.save(f"{folder}/pin-pen.mmo")
    ...     cl.load_mmo(f"{folder}/pin-pen.mmo").formula
    'F1 ~ vowel'
    """
    fit = MMOFit(**_storage.read(Path(path).expanduser()))
    fit._warn()
    warn_if_tilts_differ(fit.model, fit.posterior, fit.correlated)
    return fit
