"""Taking a fit elsewhere: to a file (described in docs/fit-file.md), or to ArviZ."""

import json
import os
import uuid
import zipfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._checks import choice
from ._model.design import CODINGS, Model
from ._model.formula import Formula
from ._posterior import Posterior
from ._sampler.diagnostics import parameters
from .priors import Priors

FORMAT, VERSION = "cuelearn-mmo", 1


def write(fit: Any, path: Path) -> None:
    """Write beside `path` and then rename, so that a failure leaves any older file whole."""
    model = fit.model
    arrays = {f"draws_{i}": array for i, array in enumerate(fit.draws.values())}
    columns = []
    for i, (name, column) in enumerate(model.data.items()):
        columns.append({"name": name})
        if model.is_label(name):
            columns[-1] |= {"levels": column.cat.categories.tolist(), "ordered": column.cat.ordered}
            column = column.cat.codes
        arrays[f"data_{i}"] = column.to_numpy()
    header = {
        "format": FORMAT,
        "version": VERSION,
        "formula": fit.formula,
        "sigma": model.formula.sigma_text,
        "coding": model.coding,
        "correlated": fit.correlated,
        "priors": asdict(fit.priors),
        "dropped": fit.dropped,
        "columns": columns,
        "draws": list(fit.draws),
        "terms": dict(fit.terms),
    }
    arrays["header"] = np.frombuffer(json.dumps(header, default=float).encode(), np.uint8)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with open(partial, "xb") as file:
            np.savez(file, **arrays)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def read(path: Path) -> dict[str, Any]:
    """The fields of an `MMOFit`. The formula is read afresh, under the usual rules."""
    with open(path, "rb") as file:
        try:
            if zipfile.ZipFile(file).testzip():
                raise ValueError("it is damaged")
            archive = np.lib.npyio.NpzFile(file, allow_pickle=False)
            header = json.loads(archive["header"].tobytes())
            choice("its format", header["format"], [FORMAT])
            if header["version"] != VERSION:
                raise ValueError(f"it has version {header['version']}; upgrade cuelearn_lite")
            return _fields(header, archive)
        except Exception as error:  # zipfile, NumPy and json each have their own for damage
            raise ValueError(f"Cannot open {path} as a saved MMO fit: {error}") from error


def _fields(header: dict[str, Any], archive: Any) -> dict[str, Any]:
    data = {}
    for i, column in enumerate(header["columns"]):
        values = archive[f"data_{i}"]
        if "levels" in column:
            values = pd.Categorical.from_codes(values, column["levels"], ordered=column["ordered"])
        data[column["name"]] = values
    choice("its coding", header["coding"], CODINGS)
    formula = Formula(header["formula"], header["sigma"], data)
    model = Model(formula, pd.DataFrame(data), header["coding"])
    draws = {key: archive[f"draws_{i}"] for i, key in enumerate(header["draws"])}
    posterior = Posterior.from_flat(formula.features, draws, header["terms"])
    design = model.design()
    expected = [
        (predictor.terms, {group.name: group.terms for group in predictor.groups})
        for predictor in (design.mean, design.sigma)
        if predictor is not None
    ]
    found = [
        (part.terms, {name: group.terms for name, group in part.groups.items()})
        for part in posterior.by_prefix().values()
    ]
    if found != expected:
        raise ValueError("its coefficients are not those of its formula")
    arrays = [posterior.rescor, posterior.log_sigma.beta, *(draws[key] for key in header["terms"])]
    if any(np.shape(array)[:2] != posterior.shape for array in arrays):
        raise ValueError("its parameters have different numbers of draws")
    return {
        "model": model,
        "posterior": posterior,
        "priors": Priors(**header["priors"]),
        "correlated": header["correlated"],
        "dropped": header["dropped"],
    }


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
