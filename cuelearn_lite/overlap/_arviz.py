"""A fit's draws in the form that ArviZ takes."""

from typing import Any

from ._sampler.diagnostics import parameters


def to_tree(fit: Any) -> Any:
    """The draws as labelled arrays, with brms's `r_` before each grouping's effects."""
    import xarray as xr

    named = parameters(fit.posterior)
    arrays = {name: xr.DataArray(v, dims=("chain", "draw")) for name, v in named.items()}
    levels = {":".join(group): labels for group, labels in fit.model.levels.items()}
    for prefix, part in fit.posterior.by_prefix().items():
        for name, group in part.groups.items():
            if group.effects is not None:
                coords = {
                    f"{name}_level": [":".join(map(str, x)) for x in levels[name]],
                    f"{prefix}{name}_term": list(group.terms),
                    "feature": fit.features,
                }
                coords = {dim.replace("/", "|"): labels for dim, labels in coords.items()}
                arrays[f"r_{prefix}{name}"] = xr.DataArray(
                    group.effects, coords, ("chain", "draw", *coords)
                )
    chains, length = fit.posterior.shape
    posterior = xr.Dataset(
        {name.replace("/", "|"): array for name, array in arrays.items()},  # / makes a path
        {"chain": range(chains), "draw": range(length)},
        {"formula": fit.formula, "converged": int(fit.converged)},
    )
    return xr.DataTree.from_dict({"posterior": posterior.copy(deep=True)})
