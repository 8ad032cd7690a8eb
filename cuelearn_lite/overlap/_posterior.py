"""The draws of a mixed model's parameters, in the data's units.

Every array starts with the axes (chain, draw), which `Posterior.select` turns into one.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from .._mixing import mixing
from ._sampler import diagnostics

LAST = 25  # draws a chain for which every grouping's effects are stored, for `replicate`


@dataclass(frozen=True, eq=False)
class GroupDraws:
    """The draws for one grouping factor, such as the speakers."""

    terms: tuple[str, ...]
    covariance: np.ndarray  # (chain, draw, feature·term, feature·term), feature by feature
    effects: np.ndarray | None  # (chain, draw, level, term, feature), or None if not kept
    last_effects: np.ndarray | None  # likewise, for the `LAST` draws; None only after `select`


@dataclass(frozen=True, eq=False)
class Part:
    """The draws for one linear predictor: that of the mean, or of the log residual SD."""

    terms: tuple[str, ...]
    beta: np.ndarray  # (chain, draw, term, feature)
    groups: dict[str, GroupDraws]


@dataclass(frozen=True, eq=False)
class Posterior:
    """The draws of every parameter. Unless `sigma_modelled`, `log_sigma` is only an intercept."""

    features: tuple[str, ...]
    mean: Part
    log_sigma: Part
    rescor: np.ndarray  # (chain, draw, feature, feature), with an axis for any tilts after draw
    sigma_modelled: bool
    tilts: tuple[str, ...] = ()  # the names of the cells that have their own residual correlations

    @property
    def shape(self) -> tuple[int, int]:
        """The number of chains, and of draws in each."""
        return self.mean.beta.shape[:2]

    @cached_property
    def mixing(self) -> pd.DataFrame:
        """Each parameter's `ess_bulk` and `r_hat`, which are slow enough to be worth keeping."""
        return mixing(diagnostics.parameters(self))

    def select(self, chain: np.ndarray, draw: np.ndarray, last: bool = False) -> "Posterior":
        """Some draws, along one axis. If all are among the `last`, every grouping has effects."""
        from_end = draw - self.shape[1]  # counted so, the last effects line up with the rest

        def select_group(group: GroupDraws) -> GroupDraws:
            stored = group.last_effects if last else group.effects
            effects = None if stored is None else stored[chain, from_end]
            return GroupDraws(group.terms, group.covariance[chain, draw], effects, None)

        def select_part(part: Part) -> Part:
            groups = {name: select_group(group) for name, group in part.groups.items()}
            return Part(part.terms, part.beta[chain, draw], groups)

        return replace(
            self,
            mean=select_part(self.mean),
            log_sigma=select_part(self.log_sigma),
            rescor=self.rescor[chain, draw],
        )

    def by_prefix(self) -> dict[str, Part]:
        """The parts that have a formula, under the prefix that users see in their names."""
        return {"": self.mean, "sigma_": self.log_sigma} if self.sigma_modelled else {"": self.mean}

    def flat_draws(self) -> dict[str, np.ndarray]:
        """The arrays under the names that `MMOFit.draws` and docs/fit-file.md give them."""
        arrays: dict[str, np.ndarray | None] = {"rescor": self.rescor}
        for prefix, part in ("", self.mean), ("sigma_", self.log_sigma):
            arrays[f"{prefix}beta"] = part.beta
            for name, group in part.groups.items():
                arrays[f"last_{prefix}effects/{name}"] = group.last_effects
                arrays[f"{prefix}effects/{name}"] = group.effects
                arrays[f"{prefix}cov/{name}"] = group.covariance
        return {key: array for key, array in arrays.items() if array is not None}

    def flat_terms(self) -> dict[str, tuple[str, ...]]:
        """The terms behind each of `flat_draws`' arrays of fixed effects, covariances or tilts."""
        terms = {}
        for prefix, part in self.by_prefix().items():
            terms[f"{prefix}beta"] = part.terms
            terms |= {f"{prefix}cov/{name}": group.terms for name, group in part.groups.items()}
        return terms | {"rescor": self.tilts} if self.tilts else terms

    @classmethod
    def from_flat(
        cls,
        features: Sequence[str],
        draws: Mapping[str, np.ndarray],
        terms: Mapping[str, Sequence[str]],
    ) -> "Posterior":
        """The inverse of `flat_draws` and `flat_terms`."""

        def part(prefix: str) -> Part:
            groups = {}
            for key, own_terms in terms.items():
                kind, _, name = key.partition("/")
                if kind == f"{prefix}cov":
                    effects = f"{prefix}effects/{name}"
                    groups[name] = GroupDraws(
                        tuple(own_terms), draws[key], draws.get(effects), draws[f"last_{effects}"]
                    )
            fixed_terms = terms.get(f"{prefix}beta", ["Intercept"])
            return Part(tuple(fixed_terms), draws[f"{prefix}beta"], groups)

        modelled, tilts = "sigma_beta" in terms, tuple(terms.get("rescor", ()))
        return cls(tuple(features), part(""), part("sigma_"), draws["rescor"], modelled, tilts)


def join(runs: Sequence[Posterior], axis: int) -> Posterior:
    """Runs of one model, side by side as more chains (axis 0) or end to end as more draws (1)."""

    def concatenate(arrays: list) -> np.ndarray:
        return np.concatenate(arrays, axis)

    def join_groups(groups: list[GroupDraws]) -> GroupDraws:
        kept = groups[0].effects is not None
        return GroupDraws(
            groups[0].terms,
            concatenate([group.covariance for group in groups]),
            concatenate([group.effects for group in groups]) if kept else None,
            concatenate([group.last_effects for group in groups])[:, -LAST:].copy(),
        )

    def join_parts(parts: list[Part]) -> Part:
        names = parts[0].groups
        groups = {name: join_groups([part.groups[name] for part in parts]) for name in names}
        return Part(parts[0].terms, concatenate([part.beta for part in parts]), groups)

    return replace(
        runs[0],
        mean=join_parts([run.mean for run in runs]),
        log_sigma=join_parts([run.log_sigma for run in runs]),
        rescor=concatenate([run.rescor for run in runs]),
    )
