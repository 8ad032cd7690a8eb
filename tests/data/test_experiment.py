import shutil

import pandas as pd
import pytest

import cuelearn_lite as cl
from cuelearn_lite.data.experiment import STIMULI, read_folder, simulate


def save(run, path, **options):
    path.parent.mkdir(exist_ok=True)
    run.to_csv(path, index=False, **options)


def test_every_block_has_every_stimulus_and_a_seed_repeats():
    run = simulate(seed=1)
    for _, block in run.groupby((run.trial - 1) // 22):
        assert sorted(zip(block.VOT, block.VL, strict=True)) == sorted(STIMULI)
    assert run.equals(simulate(seed=1)) and not run.equals(simulate(seed=2))


def test_the_simulated_listener_has_the_boundary_shift_and_lapses_asked_for():
    runs = pd.concat(simulate(22, 7, scale=2, lapse=0.1, seed=seed) for seed in range(200))
    fit = cl.fit_psychometric(runs, ["VOT", "VL"], "response", positive="p")
    found = fit.estimates.set_index("term").estimate
    assert found[["boundary", "shift_VL"]].tolist() == pytest.approx([22, 7], abs=0.5)
    assert found[["VOT", "lapse"]].tolist() == pytest.approx([0.5, 0.1], rel=0.15)
    with pytest.raises(ValueError, match="lapse from 0 to 1"):
        simulate(lapse=2)


def test_every_file_is_accounted_for(tmp_path):
    ann, bo, cy, other = (simulate(seed=i).assign(name=name) for i, name in enumerate("ABCa"))
    save(ann, tmp_path / "ann.csv")
    shutil.copy(tmp_path / "ann.csv", tmp_path / "ann (1).csv")
    save(ann.head(50), tmp_path / "a.csv")
    save(ann.assign(response="p"), tmp_path / "ann edited.csv")
    save(bo.head(30), tmp_path / "bo" / "run.csv")
    save(cy.sort_values("VOT"), tmp_path / "cy.csv", sep=";")  # as a spreadsheet may leave it
    save(other, tmp_path / "other.csv")
    foreign = {
        "vowels.csv": pd.DataFrame({"F1": [300, 400], "F2": [2000, 1900]}),
        "two runs.csv": pd.concat([bo, cy]),
        "pasted twice.csv": pd.concat([bo, bo]),
        "other design.csv": bo.assign(VOT=bo.VOT + 1),
        "other answers.csv": bo.assign(response="beer"),
        "blank answer.csv": bo.assign(response=bo.response.mask(bo.trial == 5)),
        "header only.csv": bo.head(0),
    }
    for name, table in foreign.items():
        save(table, tmp_path / name)
    junk = {"empty.csv": b"", "essay.pdf": b"%PDF\x00\xff" * 9, "big.csv": b"1,2\n" * 300_000}
    junk |= {"broken.xlsx": b"PK\x03\x04junk", "broken.rds": b"\x1f\x8bjunk"}
    for name, contents in junk.items():
        (tmp_path / name).write_bytes(contents)

    with pytest.warns(cl.DataWarning, match="Used 4 of 19 files") as caught:
        trials, files = read_folder(tmp_path)
    files = files.set_index("file")
    assert files.status.to_dict() == {
        **dict.fromkeys(["ann.csv", "cy.csv", "other.csv"], "complete"),
        **dict.fromkeys(["ann (1).csv", "a.csv", "ann edited.csv"], "duplicate"),
        **dict.fromkeys([*foreign, *junk], "foreign"),
        "bo/run.csv": "partial",
    }
    assert all(file in str(caught[0].message) for file in files.index[~files.used])
    assert "other answers" in files.note["ann edited.csv"]
    assert "other answers" not in files.note["a.csv"]
    assert "same name as ann.csv" in files.note["other.csv"]
    expected = pd.concat([ann, bo.head(30), cy, other])
    assert trials.to_numpy().tolist() == expected.to_numpy().tolist()


def test_a_folder_with_nothing_to_analyse_is_refused(tmp_path):
    with pytest.raises(ValueError, match="no folder"):
        read_folder(tmp_path / "absent")
    (tmp_path / "notes.txt").write_text("a,b\n1,2\n")
    with pytest.raises(ValueError, match="no file from the experiment.*notes.txt"):
        read_folder(tmp_path)


def test_a_large_class_with_one_name_gets_a_short_warning(tmp_path):
    for seed in range(60):
        cl.experiment.simulate(seed=seed).to_csv(tmp_path / f"{seed:02}.csv", index=False)
    with pytest.warns(cl.DataWarning, match="Used 60 of 60 .* and others") as caught:
        _, files = cl.experiment.read_folder(tmp_path)
    assert len(str(caught[0].message)) < 700
    assert set(files["note"][1:]) == {"It has the same name as 00.csv: one person twice?"}
