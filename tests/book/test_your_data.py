"""Chapter 20's recipes, run as a new user would: with only the marked cells changed."""

import warnings
from pathlib import Path

import altair as alt
import numpy as np
import pandas as pd
import pytest

import cuelearn_lite as cl
from booktools.notebooks import BOOK, read

CELLS = read(next(BOOK.glob("*/*-your-data.ipynb"))).cells
MINE = {"FORMANTS": ["F1", "F2"], "RESPELL": {}}


def run(first, last, space, **changes):
    """Run the code from the cell that holds `first` to the next that holds `last`."""
    start = next(i for i, cell in enumerate(CELLS) if first in cell.source)
    for cell in CELLS[start:]:
        if cell.cell_type == "code":
            exec(cell.source.replace("bootstrap=1000", "bootstrap=0"), space)
            space.update(changes)
        if last in cell.source:
            return space


@pytest.fixture
def space(tmp_path, monkeypatch):
    """The chapter's variables after setting up, in a folder of the user's own."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cl.charts, "setup", lambda: None)
    monkeypatch.setattr(alt.TopLevelMixin, "save", lambda self, path, **_: Path(path).touch())
    with warnings.catch_warnings(action="ignore"):
        variables = run("## Setting up", "def folder_for", {})
        yield variables
    variables["scratch"].cleanup()


def recipe_1(space, table, last="def varying", **changes):
    table.to_csv("mine.csv", index=False)
    changes = MINE | {"FORMANT_FILE": "mine.csv"} | changes
    run("### Name your columns", "FORMANT_FILE = EXAMPLES", space, **changes)
    run("### Read it", "### Normalise", space, RESPELL=changes["RESPELL"])
    run("### Normalise", "### The table", space)
    return run("### Save", last, space)


def hertz(speakers=2):
    table = cl.datasets.simulated_pin_pen(speakers, 60).hertz
    return table.astype({"vowel": str, "context": str})


def test_only_the_users_own_results_are_kept(space):
    run("So that the page runs", "# Write the example formants", space)
    run("### From FAVE", "FAVE_TABLE = ", space)
    assert space["FAVE_TABLE"].exists() and not Path("results").exists()
    recipe_1(space, hertz())
    assert {"overlap.csv", "vowels.pdf"} <= {path.name for path in Path("results").iterdir()}


def test_a_respelt_speaker_is_normalised_as_one(space):
    right = recipe_1(space, hertz())["overlap"]
    slips = hertz()
    slips.loc[slips.query("speaker == 's01'").index[::3], "speaker"] = "SO1"
    mended = recipe_1(space, slips, RESPELL={"speaker": {"SO1": "s01"}})["overlap"]
    pd.testing.assert_frame_equal(mended, right, check_dtype=False)


@pytest.mark.parametrize("name", ["SPEAKER", "VOWEL", "CONTEXT", "WORD", "FORMANTS"])
def test_a_mistyped_column_gets_its_nearest_match(space, name):
    with pytest.raises(ValueError, match="no column 'Vowl'.*'vowel'"):
        recipe_1(space, hertz(), **{name: "Vowl"})


def test_one_speaker_with_odd_names_blank_words_and_labels_like_formulas(space):
    table = hertz().query("speaker == 's01'").drop(columns="speaker")
    table = table.rename(columns={"F1": "Formant (F1)", "F2": "Formant (F2)"})
    table = table.replace({"context": {"oral": "+voice", "nasal": "=n"}, "vowel": {"ɛ": "@"}})
    table.loc[table.index[:7], "word"] = np.nan
    changes = {"SPEAKER": None, "FORMANTS": ["Formant (F1)", "Formant (F2)"], "PAIR": ["ɪ", "@"]}
    recipe_1(space, table, last='methods.txt").write', **changes)
    saved = pd.read_csv("results/overlap.csv")
    assert saved[["n_1", "n_2"]].sum(axis=None) == 60
    assert {*saved["context"], *saved["vowel_2"]} == {"'+voice", "'=n", "'@"}
    methods = " ".join(Path("results/methods.txt").read_text("utf-8").split())
    for fact in "we used 60, from 1 speaker", "to 53 tokens", "7 with no word", cl.__version__:
        assert fact in methods


def test_a_speaker_who_lacks_a_vowel_is_named(space, capsys):
    recipe_1(space, hertz().query("speaker != 's02' or vowel != 'ɛ'"), CONTEXT=None)
    assert space["overlap"]["bhattacharyya"].isna().tolist() == [False, True]
    assert any(
        line.startswith("s02") and "ɛ" in line for line in capsys.readouterr().out.split("\n")
    )


def test_fave_files_become_one_table(space):
    Path("ann.txt").write_text(
        "Ann, 21, f\n\nvowel\tstress\tword\tfm\nIH\t1\tPIN\t4\nIH\t1\tIN\t4\nIH\t0\tBASKET\t1\n"
    )
    Path("bo.txt").write_text("Bo, 50, m\n\nvowel\tstress\tword\tfm\nEH\t1\tPET\t1\nEH\t1\tEH\t\n")
    run("### From FAVE", "FAVE_TABLE = ", space, FAVE_FOLDER=".", NEXT="fm", NASALS=["4"])
    table = cl.read_table("results/fave_tokens.csv")
    assert table[["file", "word", "context"]].to_numpy().tolist() == [
        ["ann", "PIN", "nasal"],
        ["bo", "PET", "other"],
        ["bo", "EH", "other"],
    ]


def test_the_exercises_need_nothing_from_the_recipes(space, capsys):
    run("So that the page runs", "# Write the example formants", space)
    run("## Exercises", "called_merged =", space)
    assert "set aside: BA" in capsys.readouterr().out
