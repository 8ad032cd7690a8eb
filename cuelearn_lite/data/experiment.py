"""The book's listening experiment: its design, a simulated listener, and a class's files."""

import textwrap
import warnings
from collections.abc import Iterator
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from .._checks import DataWarning, short, usable_rows
from ._reader import read_table

__all__ = ["read_folder", "simulate"]

VOTS = [*range(0, 41, 5), 50, 60]  # Simulation 2's grid, and two more for a clear "pier"
VOWEL_LENGTHS = [125, 225]
STIMULI = [(vot, length) for length in VOWEL_LENGTHS for vot in VOTS]
BLOCKS = 8  # each plays every stimulus once
TRIALS = BLOCKS * len(STIMULI)
ANSWERS = ["trial", "VOT", "VL", "response"]
COLUMNS = ["name", "run", *ANSWERS]
MAX_BYTES = 1_000_000  # a saved run has under a twentieth of this


def simulate(
    boundary: float = 25,
    shift: float = 4,
    *,
    scale: float = 3,
    lapse: float = 0.02,
    seed: int | np.random.Generator | None = None,
) -> pd.DataFrame:
    """A simulated listener's run, with the columns of the file that the experiment saves.

    The defaults are made up. They are not measurements of people.

    Parameters
    ----------
    boundary : float
        The VOT, in ms, that is heard as /p/ half the time with a vowel of middling length.
    shift : float
        The long vowel's boundary less the short vowel's, in ms.
    scale : float
        The ms of VOT that add 1 to the log-odds of /p/.
    lapse : float
        The share of trials answered by tossing a coin.
    seed : int or Generator, optional
        Fixes the order of the trials and the responses.

    Examples
    --------
    >>> trials = cl.experiment.simulate(boundary=25, shift=4, seed=1)
    >>> len(trials), list(trials)
    (176, ['name', 'run', 'trial', 'VOT', 'VL', 'response'])
    """
    from scipy.special import expit

    if not (np.isfinite([boundary, shift]).all() and scale > 0 and 0 <= lapse <= 1):
        raise ValueError("boundary and shift must be finite, scale above 0, and lapse from 0 to 1.")
    rng = np.random.default_rng(seed)
    vot, length = np.vstack([rng.permutation(STIMULI) for _ in range(BLOCKS)]).T
    own_boundary = boundary + np.where(length == max(VOWEL_LENGTHS), shift / 2, -shift / 2)
    p = lapse / 2 + (1 - lapse) * expit((vot - own_boundary) / scale)
    response = np.where(rng.random(TRIALS) < p, "p", "b")
    run = f"run-{rng.bytes(4).hex()}"
    columns = ["simulated", run, np.arange(1, TRIALS + 1), vot, length, response]
    return pd.DataFrame(dict(zip(COLUMNS, columns, strict=True)))


def _read_run(path: Path) -> pd.DataFrame:
    """One file's trials in order, or a ValueError that says why it is not the experiment's."""
    if path.stat().st_size > MAX_BYTES:
        raise ValueError("It is far too large.")
    with warnings.catch_warnings():
        warnings.simplefilter("error", DataWarning)
        table = read_table(path)
        if missing := [name for name in COLUMNS if name not in table]:
            raise ValueError(f"It lacks the columns {missing}.")
        rows = usable_rows(table, ["trial", "VOT", "VL"], ["run", "response"])[0]
    if rows["run"].nunique() > 1:
        raise ValueError("It holds more than one run.")
    if rows["trial"].duplicated().any() or not rows["trial"].isin(range(1, TRIALS + 1)).all():
        raise ValueError(f"Its trials are repeated, or are not numbered from 1 to {TRIALS}.")
    if strangers := set(zip(rows["VOT"], rows["VL"], strict=True)) - set(STIMULI):
        raise ValueError(f"The experiment has no VOT and vowel length of {min(strangers)}.")
    if strangers := set(rows["response"]) - {"b", "p"}:
        raise ValueError(f"It has the response {short(min(strangers))}, and not 'b' or 'p'.")
    rows["name"] = table["name"].astype("string").fillna("").iloc[0]
    rows = rows.astype({"run": str, "response": str, "trial": int, "VOT": int, "VL": int})
    return rows[COLUMNS].sort_values("trial", ignore_index=True)


def _verdicts(runs: dict[str, pd.DataFrame]) -> Iterator[tuple[str, tuple[str, str]]]:
    """Each file, with its status and a note."""
    file_of_run: dict[str, str] = {}
    file_of_name: dict[str, str] = {}
    # Of a run's copies the fullest is used, and then the one without a "(1)" in its name.
    for file in sorted(runs, key=lambda file: (-len(runs[file]), len(file))):
        run = runs[file]
        original = file_of_run.setdefault(run["run"][0], file)
        if original != file:
            agrees = len(run[ANSWERS].merge(runs[original][ANSWERS])) == len(run)
            note = f"The same run as {original}{'' if agrees else ', with other answers'}."
            yield file, ("duplicate", note)
            continue
        notes = [f"It has {len(run)} of {TRIALS} trials."] if len(run) < TRIALS else []
        name = run["name"][0].casefold()
        namesake = file_of_name.setdefault(name, file)
        if namesake != file and name not in ("", "anonymous"):
            notes.append(f"It has the same name as {namesake}: one person twice?")
        yield file, ("partial" if len(run) < TRIALS else "complete", " ".join(notes))


def read_folder(folder: str | PathLike[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Gather the files that a class saved from the experiment, and account for every one.

    Parameters
    ----------
    folder : path
        Every file in it, and in any folder inside it, is looked at.

    Returns
    -------
    trials : DataFrame
        The trials of the complete and partial files. The column `run` tells listeners apart.
    files : DataFrame
        A row per `file`, with its `status`, whether it was `used`, and a `note`. The status is
        "complete", "partial" (saved before the end), "duplicate" (a run that another file holds
        at least as much of) or "foreign" (not the experiment's, or damaged). A warning names
        the files that have a note.

    Examples
    --------
    >>> folder = getfixture("tmp_path")
    >>> cl.experiment.simulate(seed=1).to_csv(folder / "first.csv", index=False)
    >>> trials, files = cl.experiment.read_folder(folder)
    >>> files[["file", "status", "used"]]
            file    status  used
    0  first.csv  complete  True
    """
    folder = Path(folder).expanduser()
    if not folder.is_dir():
        raise ValueError(f"There is no folder {short(str(folder))}.")
    runs, verdicts = {}, {}
    for path in sorted(filter(Path.is_file, folder.rglob("*"))):
        file = path.relative_to(folder).as_posix()
        try:
            runs[file] = _read_run(path)
        except (ValueError, OSError, DataWarning) as error:
            verdicts[file] = "foreign", str(error).replace(str(path), file)
    if not runs:
        raise ValueError(f"The folder has no file from the experiment: {short(verdicts)}.")

    verdicts.update(_verdicts(runs))
    used = [file for file in sorted(runs) if verdicts[file][0] != "duplicate"]
    rows = [(file, status, file in used, note) for file, (status, note) in sorted(verdicts.items())]
    files = pd.DataFrame(rows, columns=["file", "status", "used", "note"])
    if noted := [f"{file} ({status})" for file, status, _, note in rows if note]:
        listed = textwrap.shorten(", ".join(noted), 600, placeholder=" and others")
        message = f"Used {len(used)} of {len(files)} files. See the notes on {listed}."
        warnings.warn(message, DataWarning, stacklevel=2)
    return pd.concat([runs[file] for file in used], ignore_index=True), files
