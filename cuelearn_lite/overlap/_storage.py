"""Writing and reading a fit's file, which docs/fit-file.md describes."""

import errno
import json
import os
import shutil
import uuid
import zipfile
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._checks import choice
from ._model.design import CODINGS, Model
from ._model.formula import Formula
from ._model.splines import Spline, b_splines, fit_spline
from ._posterior import Posterior
from ._sampler.inputs import Design
from .priors import Priors

FORMAT, VERSION = "cuelearn-mmo", 2


def write(fit: Any, path: Path) -> None:
    """Save a fit in the current version of the format."""
    model, draws = fit.model, fit.draws
    columns, data = _encode(model.data, "data")
    outlier_columns, outliers = _encode(fit.outliers, "outliers")
    header = {
        "format": FORMAT,
        "version": VERSION,
        "formula": fit.formula,
        "sigma": model.formula.sigma_text,
        "rescor_by": model.formula.rescor,
        "rescor_given": model.formula.rescor_given,
        "coding": model.coding,
        "correlated": fit.correlated,
        "priors": {k: v if v is None else float(v) for k, v in asdict(fit.priors).items()},
        "dropped": fit.dropped,
        "columns": columns,
        "outliers": {"index": fit.outliers.index.tolist(), "columns": outlier_columns},
        "splines": {name: asdict(spline) for name, spline in model.splines.items()},
        "draws": list(draws),
        "terms": fit.terms,
    }
    text = json.dumps(header, default=lambda x: x.tolist() if hasattr(x, "tolist") else str(x))
    arrays = {f"draws_{i}": array for i, array in enumerate(draws.values())} | data | outliers
    arrays["header"] = np.frombuffer(text.encode(), np.uint8)
    try:
        _replace(Path(os.path.realpath(path)), arrays)  # through a link, and not over it
    except OSError as error:  # name the user's file, not the temporary one
        raise OSError(error.errno, error.strerror or str(error), str(path)) from None


def _replace(path: Path, arrays: dict[str, Any]) -> None:
    """Write beside `path` and then rename, so that a failure leaves any older file whole."""
    older = path.exists()
    if older and not path.is_file():
        raise OSError(errno.EISDIR if path.is_dir() else errno.EINVAL, "Not an ordinary file")
    if older and not os.access(path, os.W_OK):
        raise OSError(errno.EACCES, "The file is read-only")
    temporary = path.with_name(f".{uuid.uuid4().hex}.partial")
    opener = partial(os.open, mode=0o600 if older else 0o666)  # private, until it has older's mode
    try:
        with open(temporary, "xb", opener=opener) as file:
            if older:
                if temporary.stat().st_gid != path.stat().st_gid:
                    shutil.chown(temporary, group=path.stat().st_gid)
                shutil.copystat(path, temporary)
            np.savez(file, **arrays)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def read(path: Path) -> dict[str, Any]:
    """The fields of an `MMOFit`. The formula is read afresh, under the usual rules."""
    with open(path, "rb") as file:
        try:
            if zipfile.ZipFile(file).testzip():
                raise ValueError("it is damaged")
            archive = np.lib.npyio.NpzFile(file, allow_pickle=False)
            header = json.loads(archive["header"].tobytes())
            choice("its format", header["format"], [FORMAT])
            if header["version"] not in (1, VERSION):
                raise ValueError(f"it has version {header['version']}; upgrade cuelearn_lite")
            return _fields(header, archive)
        except Exception as error:  # zipfile, NumPy and json each have their own for damage
            raise ValueError(f"Cannot open {path} as a saved MMO fit: {error}") from error


def _fields(header: dict[str, Any], archive: Any) -> dict[str, Any]:
    data = _decode(header["columns"], archive, "data")
    choice("its coding", header["coding"], CODINGS)
    rescor = header.get("rescor_by") or ("1" if header.get("rescor_given") else None)
    formula = Formula(header["formula"], header["sigma"], data.columns, rescor)
    if header["version"] == 1:
        model = Model(formula, data, header["coding"], make_spline=_version_1_spline)
        outliers = data.iloc[:0]
    else:
        model = Model(formula, data, header["coding"], make_spline=_missing_spline)
        for name, spline in header["splines"].items():
            knots, weights = np.array(spline["knots"]), np.array(spline["weights"])
            model.splines[name] = Spline(knots, weights, spline["natural"])
        outliers = _decode(header["outliers"]["columns"], archive, "outliers")
        index = [tuple(x) if isinstance(x, list) else x for x in header["outliers"]["index"]]
        outliers.index = pd.Index(index)
    draws = {key: archive[f"draws_{i}"] for i, key in enumerate(header["draws"])}
    posterior = Posterior.from_flat(formula.features, draws, header["terms"])
    _require_agreement(posterior, model.design())
    return {
        "model": model,
        "posterior": posterior,
        "priors": Priors(**header["priors"]),
        "correlated": header["correlated"],
        "dropped": header["dropped"],
        "outliers": outliers,
    }


def _require_agreement(posterior: Posterior, design: Design) -> None:
    """Refuse draws that are not those of the file's own formula and rows."""
    tilts, features = design.tilts.names if design.tilts else (), len(design.features)
    shape = (len(tilts), features, features) if tilts else (features, features)
    if posterior.tilts != tilts or posterior.rescor.shape[2:] != shape:
        raise ValueError("its residual correlations are not those of its cells")
    arrays = [posterior.rescor]
    for part, predictor in (posterior.mean, design.mean), (posterior.log_sigma, design.log_sigma):
        found = {name: group.terms for name, group in part.groups.items()}
        expected = {group.name: group.terms for group in predictor.groups}
        if part.terms != predictor.terms or found != expected:
            raise ValueError("its coefficients are not those of its formula")
        arrays += [part.beta, *(group.covariance for group in part.groups.values())]
    if any(array.shape[:2] != posterior.shape for array in arrays):
        raise ValueError("its parameters have different numbers of draws")


def _encode(table: pd.DataFrame, member: str) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """A description of each column, and an array of its numbers or level numbers."""
    columns, arrays = [], {}
    for i, (name, column) in enumerate(table.items()):
        columns.append({"name": name})
        if isinstance(column.dtype, pd.CategoricalDtype):
            columns[-1] |= {"levels": column.cat.categories.tolist(), "ordered": column.cat.ordered}
            column = column.cat.codes
        arrays[f"{member}_{i}"] = column.to_numpy()
    return columns, arrays


def _decode(columns: list[dict[str, Any]], archive: Any, member: str) -> pd.DataFrame:
    table = {}
    for i, column in enumerate(columns):
        values = archive[f"{member}_{i}"]
        if "levels" in column:
            values = pd.Categorical.from_codes(values, column["levels"], ordered=column["ordered"])
        table[column["name"]] = values
    return pd.DataFrame(table)


def _missing_spline(function: str, x: np.ndarray, size: int) -> Spline:
    raise ValueError("a spline's knots are missing")


def _version_1_spline(function: str, x: np.ndarray, size: int) -> Spline:
    """The spline that a version 1 file's coefficients belong to. Such files store no knots.

    Their ns() has knots at quantiles of the distinct values. Its columns are the natural splines
    that are 1 at one knot and 0 at the others, rotated so that each sums to 0 over the data.
    """
    if function == "bs":
        return fit_spline(function, x, size)
    knots = np.quantile(np.unique(x), np.linspace(0, 1, size + 1))
    conditions = np.vstack(
        [b_splines(knots, knots), b_splines(knots, knots[[0, -1]], derivative=2)]
    )
    one_at_a_knot = np.linalg.inv(conditions)[:, : len(knots)]
    means = (b_splines(knots, x) @ one_at_a_knot).mean(axis=0)
    rotation = np.linalg.qr(means[:, None], mode="complete").Q
    return Spline(knots, one_at_a_knot @ rotation[:, 1:], natural=True)
