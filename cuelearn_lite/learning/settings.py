"""Where a learner's mixtures start and how fast they move."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field
from math import inf, isfinite
from numbers import Real
from typing import Any

import pandas as pd

from .._checks import choice, number_between, short, whole_number


@dataclass(frozen=True, kw_only=True)
class Rules:
    """One mixture's starting point and learning rates. The defaults suit a z-scored cue.

    Parameters
    ----------
    start_mean, start_spread : float
        The mean and SD of the Gaussian from which the components' first means are drawn.
    start_sigma : float
        Every component's first σ.
    eta_mu, eta_sigma, eta_phi : float
        The learning rates of A3, A4 and A2. The first two are in the cue's units, squared.
    sigma_floor, sigma_ceiling : float
        σ is clipped to this range after each trial.
    winner_take_all : bool
        Whether A2 rewards the winner alone, or every component by its responsibility.

    Examples
    --------
    >>> cl.Rules(eta_mu=1, eta_sigma=1, sigma_floor=0.1).eta_phi
    0.001
    """

    start_mean: float = 0.0
    start_spread: float = 1.25
    start_sigma: float = 0.2
    eta_mu: float = 0.002
    eta_sigma: float = 0.002
    eta_phi: float = 0.001
    sigma_floor: float = 0.05
    sigma_ceiling: float = inf
    winner_take_all: bool = True

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not isinstance(value, Real) or not (isfinite(value) or name == "sigma_ceiling"):
                raise ValueError(f"{name} must be a finite number, not {value!r}.")
            if name != "start_mean" and value < 0:
                raise ValueError(f"{name} cannot be negative, but is {value!r}.")
        if not (self.start_sigma > 0 and 0 < self.sigma_floor <= self.sigma_ceiling):
            raise ValueError("start_sigma and sigma_floor must be above 0, and the ceiling higher.")
        number_between("eta_phi", self.eta_phi, 0, 1)

    def in_z_scores(self, mean: float, sd: float) -> "Rules":
        """The rules that do to (x − mean) / sd exactly what these do to x."""
        lengths = ["start_spread", "start_sigma", "sigma_floor", "sigma_ceiling"]
        changes = {name: getattr(self, name) / sd for name in lengths}
        changes |= {"eta_mu": self.eta_mu / sd**2, "eta_sigma": self.eta_sigma / sd**2}
        return dataclasses.replace(self, start_mean=(self.start_mean - mean) / sd, **changes)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The rules of all of a learner's mixtures.

    `cl.DEFAULT_SETTINGS` is unit-free and suits any cues. `cl.SIMULATION_2` holds the settings
    of Toscano and McMurray's (2010) Simulation 2, for cues called VOT and VL, in ms.

    Parameters
    ----------
    cues : mapping of str to Rules
        Rules for particular cues, in each cue's own units.
    other_cues, combined : Rules
        Rules for every other cue and for the combined mixture, in z-scores.
    directions : mapping of str to 1 or -1
        Signs with which cues enter the combined cue. Those not given follow the line between
        the categories' means or, for a table, between the two main clusters of its tokens.
    components : int
        K, the number of components in each mixture.
    smoothing : float
        A table's rows are heard again and again, so each is heard with a little fresh noise, or a
        learner would take chance clumps for categories. The noise's SD is `smoothing` times the
        distance to the value's kth nearest neighbour, with k = 1.5√n, so it fades as the table
        grows, but it is at least half a step of a rounded cue. With 0, as in `cl.SIMULATION_2`,
        rows are heard exactly.

    Examples
    --------
    >>> gentle = cl.SIMULATION_2.replace("combined", eta_mu=0.003, eta_sigma=0.003)
    >>> gentle.combined.eta_mu, gentle.cues["VOT"].eta_mu
    (0.003, 1)
    """

    cues: Mapping[str, Rules] = field(default_factory=dict)
    other_cues: Rules = Rules()
    # While a weak cue is overweighted, the combined cue's two humps can run together. The ceiling
    # stops one component from swallowing both before the weights improve (Chapter 6).
    combined: Rules = Rules(
        start_spread=0.7, start_sigma=0.3, eta_mu=0.003, eta_phi=0.0012, sigma_ceiling=0.45
    )
    directions: Mapping[str, int] = field(default_factory=dict)
    components: int = 20
    smoothing: float = 1.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "components", whole_number("components", self.components, 2, 500))
        number_between("smoothing", self.smoothing, 0, 10)
        for cue, sign in self.directions.items():
            choice(f"The direction of {short(cue)}", sign, [1, -1])

    def replace(self, mixture: str | None = None, /, **changes: Any) -> "Settings":
        """A copy with changes to one mixture's rules or, if none is named, to these fields.

        `mixture` is "combined", "other_cues" or one of the names in `cues`.
        """
        if mixture in ("combined", "other_cues"):
            changes = {mixture: dataclasses.replace(getattr(self, mixture), **changes)}
        elif mixture is not None:
            choice("The mixture", mixture, [*self.cues, "other_cues", "combined"])
            rules = dataclasses.replace(self.cues[mixture], **changes)
            changes = {"cues": {**self.cues, mixture: rules}}
        return dataclasses.replace(self, **changes)

    def __repr__(self) -> str:
        rules = {**self.cues, "other_cues": self.other_cues, "combined": self.combined}
        table = pd.DataFrame({name: vars(rule) for name, rule in rules.items()})
        rest = f"components: {self.components}; smoothing: {self.smoothing}"
        return f"{table}\n{rest}; directions: {dict(self.directions)}"


DEFAULT_SETTINGS = Settings()

_IN_MS = Rules(start_spread=75, eta_mu=1, eta_sigma=1, sigma_floor=0.1)
SIMULATION_2 = Settings(
    cues={
        "VOT": dataclasses.replace(_IN_MS, start_mean=25, start_sigma=3),
        "VL": dataclasses.replace(_IN_MS, start_mean=179, start_sigma=10),
    },
    combined=Rules(start_spread=1, start_sigma=1, eta_mu=0.01, eta_sigma=0.01),
    directions={"VOT": 1, "VL": -1},
    smoothing=0,
)
