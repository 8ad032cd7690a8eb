"""Saved fits. The `version-*` files are fits to simulated data, and must never be regenerated."""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cuelearn_lite as cl

FIRST = Path(__file__).with_name("version-1.mmo")
pytestmark = pytest.mark.filterwarnings("ignore::cuelearn_lite.ConvergenceWarning")


def edited(folder, arrays=(), **changes):
    """A copy of the first version's file, with some of its header or arrays replaced."""
    with np.load(FIRST) as archive:
        contents = dict(archive) | dict(arrays)
    header = json.loads(contents["header"].tobytes()) | changes
    contents["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    np.savez(folder / "edited.npz", **contents)
    return folder / "edited.npz"


def test_a_file_of_the_first_version_gives_what_it_gave_when_written():
    fit = cl.load_mmo(FIRST)
    overlap = fit.overlap("vowel", ["speaker", "context"])
    assert overlap.bhattacharyya.mean() == pytest.approx(0.7064121556)
    assert fit.predict(
        at={"duration": 0.1, "context": "oral", "vowel": "ɪ"}
    ).F1.mean() == pytest.approx(-0.9158834254)
    assert len(fit.replicate(2, seed=1)) == 2 * len(fit.data) == 320


@pytest.mark.filterwarnings("ignore:.*outside the range")
@pytest.mark.parametrize("name", ["version-1-curves", "version-2"])
def test_curves_predict_as_when_written_and_again_after_saving(name, tmp_path):
    expected = pd.read_csv(FIRST.with_name(f"{name}.csv"))
    grid = expected[["vowel", "speaker", "duration", "rate", "pitch"]]
    fit = cl.load_mmo(FIRST.with_name(f"{name}.mmo"))
    fit.save(tmp_path / "again")
    for opened in (fit, cl.load_mmo(tmp_path / "again")):
        draws = opened.predict(grid)[["F1", "F2"]].to_numpy().reshape(len(grid), -1, 2)
        assert np.allclose(draws.mean(axis=1), expected[["F1", "F2"]], rtol=0, atol=1e-9)
        affinity = opened.overlap("vowel", grid.drop(columns="vowel")).bhattacharyya.to_numpy()
        assert np.allclose(affinity.reshape(len(grid), -1).mean(axis=1), expected.bhattacharyya)
        assert list(opened.outliers.index) == ([7] if name == "version-2" else [])


def test_saving_keeps_permissions_and_links(tmp_path):
    fit, real, link = cl.load_mmo(FIRST), tmp_path / "real", tmp_path / "link"
    link.symlink_to(real)
    for mode in (None, 0o600, 0o664):
        if mode:
            real.write_bytes(b"older")
            real.chmod(mode)
            os.utime(real, (0, 0))
        fit.save(link)
        assert link.is_symlink() and cl.load_mmo(real).formula == fit.formula
        assert mode in (None, real.stat().st_mode & 0o777) and real.stat().st_mtime > 0


@pytest.mark.parametrize("name", ["missing/fit.mmo", "folder"])
def test_an_error_in_saving_names_the_users_path(tmp_path, name):
    (tmp_path / "folder").mkdir()
    with pytest.raises((FileNotFoundError, IsADirectoryError)) as caught:
        cl.load_mmo(FIRST).save(tmp_path / name)
    assert caught.value.filename == str(tmp_path / name) and "partial" not in str(caught.value)


def test_a_round_trip_changes_nothing(tmp_path):
    vowels = cl.datasets.simulated_pin_pen(speakers=4, tokens=60).tokens
    vowels = vowels.assign(
        **{"F1(Hz)": 500 + 90 * vowels.F1, "nasal?": vowels.context == "nasal"},
        speaker=vowels.speaker.factorize()[0],
        day=pd.to_datetime(["2020-01-01", "2020-06-01"] * 120),
    )
    options = {"correlated": False, "priors": cl.Priors(sd=np.float32(1)), "draws": 20, "seed": 1}
    fit = cl.fit_mmo("F1(Hz) + F2 ~ vowel*nasal? + (1|speaker/day)", vowels, **options)
    fit.save(tmp_path / "fit")
    again = cl.load_mmo(str(tmp_path / "fit"))
    assert (repr(again), again.priors) == (repr(fit), fit.priors)
    for ask in (
        lambda f: f.data,
        lambda f: f.diagnostics(),
        lambda f: f.replicate(2, seed=1),
        lambda f: f.overlap("vowel", ["speaker", "day", "nasal?"]),
    ):
        pd.testing.assert_frame_equal(ask(again), ask(fit))


def test_a_failed_save_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def fill_the_disk(file, **arrays):
        file.write(b"half a file")
        raise OSError("No space left on device")

    path = tmp_path / "fit.mmo"
    path.write_bytes(b"older")
    monkeypatch.setattr(np, "savez", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        cl.load_mmo(FIRST).save(path)
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == b"older"


@pytest.mark.parametrize(
    "changes, message",
    [
        ({"version": 3}, "version 3; upgrade"),
        ({"rescor_by": ["vowel"]}, "correlations are not those of its cells"),
        ({"format": "other"}, "format"),
        ({"formula": "F1 + F2 ~ vowel"}, "not those of its formula"),
        ({"formula": "F1 + F2 ~ print('ran')"}, "supported syntax"),
        ({"coding": "sum) + print('ran'"}, "coding"),
        ({"arrays": {"draws_0": np.array([{}], dtype=object)}}, "allow_pickle"),
    ],
)
def test_other_files_are_refused_and_nothing_in_them_is_run(tmp_path, capsys, changes, message):
    with pytest.raises(ValueError, match=message):
        cl.load_mmo(edited(tmp_path, **changes))
    assert capsys.readouterr().out == ""


def test_damage_is_noticed(tmp_path):
    whole = FIRST.read_bytes()
    for content in (b"", b"speaker,F1\n", whole[:-100], whole[:600] + b"12345678" + whole[608:]):
        (tmp_path / "fit").write_bytes(content)
        with pytest.raises(ValueError, match="Cannot open"):
            cl.load_mmo(tmp_path / "fit")
