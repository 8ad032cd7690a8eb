import os
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import rdata

import cuelearn_lite as cl
from cuelearn_lite.data import _reader

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, name="table.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return cl.read_table(path, **options)

    return write_and_read


def formants():
    rng = np.random.default_rng(1)
    table = pd.DataFrame(
        {
            "speaker": np.repeat(["01", "1", "José"], 12),
            "vowel": np.tile(["i", "I"], 18),
            "word": np.tile(["NULL", "NONE", "NAN", "TRUE", "NA", "CAFÉ"], 6),
            "F1": rng.normal(500, 50, 36).round(1),
            "F2": rng.normal(1800, 90, 36).round(2),
        }
    )
    table.loc[3, "F1"] = np.nan
    return table


def responses():
    rng = np.random.default_rng(2)
    vot = np.tile([-10, 0, 12.5, 25, 40], 12)
    said = np.where(rng.logistic(20, 8, 60) < vot, "pier", "beer")
    return pd.DataFrame({"listener": np.repeat(["Zoë", "P2"], 30), "VOT": vot, "response": said})


SAVED = {
    "plain": lambda t: t.to_csv(index=False),
    "tabs": lambda t: t.to_csv(index=False, sep="\t"),
    "bars": lambda t: t.to_csv(index=False, sep="|"),
    "spaces": lambda t: t.to_csv(index=False, sep=" ", na_rep="NA"),
    "aligned": lambda t: t.to_string(index=False),
    "decimal commas": lambda t: t.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": lambda t: t.to_csv(index=False, decimal=","),
    "all quoted": lambda t: t.to_csv(index=False, quoting=1),
    "BOM": lambda t: t.to_csv(index=False).encode("utf-8-sig"),
    "UTF-16": lambda t: t.to_csv(index=False, sep="\t").encode("utf-16"),
    "UTF-16 big-endian": lambda t: ("\ufeff" + t.to_csv(index=False)).encode("utf-16-be"),
    "Windows-1252": lambda t: t.to_csv(index=False).encode("cp1252"),
    "CR": lambda t: t.to_csv(index=False, lineterminator="\r"),
    "CRLF": lambda t: t.to_csv(index=False, lineterminator="\r\n"),
    "title": lambda t: "Pilot study\n" + t.to_csv(index=False),
    "title with commas": lambda t: "A, b, c, d, e, f, 2006\n\n" + t.to_csv(index=False),
    "padded title": lambda t: "Pilot;;;;\n;;;;\n" + t.to_csv(index=False, sep=";", decimal=","),
    "separator hint": lambda t: "sep=;\n" + t.to_csv(index=False, sep=";"),
    "blank rows": lambda t: "\n" + t.to_csv(index=False, lineterminator="\n,,\n  \n"),
    "padded cells": lambda t: t.to_csv(index=False).replace(",", " , "),
    "trailing separator": lambda t: t.to_csv(index=False, lineterminator=",\n"),
    "two files joined": lambda t: t[:7].to_csv(index=False) + t[7:].to_csv(index=False),
    "undefined": lambda t: t.to_csv(index=False, na_rep="--undefined--"),
    "None": lambda t: t.to_csv(index=False, sep=";", decimal=",", na_rep="None"),
    "true minus": lambda t: t.to_csv(index=False).replace("-", "−"),
}


@pytest.mark.parametrize("make", [formants, responses])
@pytest.mark.parametrize("way", SAVED)
def test_a_table_is_the_same_however_it_was_saved(read, make, way):
    pd.testing.assert_frame_equal(read(SAVED[way](make())), make())


def test_random_tables_survive_a_round_trip(read):
    rng = np.random.default_rng(0)
    pools = {
        "speaker": ["01", "02"],
        "vowel": list("ɪɛiI@{"),
        "word": ["it's", "a, b", "x;y", "NULL", "two words", 'q"q'],
        "F1 (Hz)": [512.5, 1234.25, 699.307, 80.1],
        "step": [-10, 0, 5, 1200],
    }
    for _ in range(100):
        names = rng.permutation(list(pools))[: rng.integers(2, 6)].tolist()
        table = pd.DataFrame({name: rng.choice(pools[name], 12) for name in names})
        sep, decimal = [",.", ";,", ";.", "\t.", "\t,"][rng.integers(5)]
        title = rng.choice(["", "A title\n"])
        found = read(title + table.to_csv(index=False, sep=sep, decimal=decimal))
        pd.testing.assert_frame_equal(found, table)


def test_a_continental_file_gives_the_same_final_numbers(read):
    def saved(table):
        text = table.to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n")
        return read(f"Étude 1\r\n\r\n{text}".encode("cp1252"))

    def overlap(table):
        with pytest.warns(cl.DataWarning, match="1 of 36"):
            return cl.empirical_overlap(table, ["F1", "F2"], "vowel", "speaker")

    def slopes(table):
        return cl.fit_psychometric(table, ["VOT"], "response", positive="pier").estimates

    pd.testing.assert_frame_equal(overlap(saved(formants())), overlap(formants()))
    pd.testing.assert_frame_equal(slopes(saved(responses())), slopes(responses()))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_ipa_survives(read, encoding):
    labels = ["ɪ", "ɛ", "æ̃", "tʰ", "ɝː", "ʊ"]
    text = "vowel\tF1\n" + "".join(f"{label}\t500\n" for label in labels)
    assert read(text.encode(encoding))["vowel"].tolist() == labels


@pytest.mark.parametrize("label", ["aмµ", "aˈиð", "aoæ話м"])
def test_utf_8_is_believed_however_odd_its_letters(read, label):
    assert read(f"v,x\n{label},1\n").loc[0, "v"] == label


def test_another_encoding_can_be_named(read):
    assert read("w,x\nмир,1\n".encode("cp1251"), encoding="cp1251").loc[0, "w"] == "мир"


def test_a_speaker_line_like_faves_is_skipped(read):
    table = read("A Name, 21, m, w, 15, Town, 2006\n\nvowel\tF1@50%\tglide\nUW\t470.4\t\n")
    assert list(table.columns) == ["vowel", "F1@50%", "glide"]
    assert table.loc[0, "F1@50%"] == 470.4


@pytest.mark.parametrize(
    "text, expected",
    [
        ("v;x\na;1.234,5\nb;987,25\n", [1234.5, 987.25]),
        ('v,x\na,"1,234.5"\nb,987\n', [1234.5, 987]),
        ("v;x\na;1\xa0234,5\nb;2\n", [1234.5, 2]),
        ("v;x;y\na;1,234;0,5\nb;2,345;1\n", [1.234, 2.345]),
        ("v,x\na,699.307\nb,685.203\n", [699.307, 685.203]),
        ("x\n12,5\n13,25\n", [12.5, 13.25]),
        ("v,x\na,1e-3\nb,-.5\n", [0.001, -0.5]),
        ('"v" "x"\n"1" "a b" 1.5\n"2" "c" 2.5\n', [1.5, 2.5]),
        ('v\tx\n"a\t1\n"e\t2\n%i\t3\n', [1, 2, 3]),
        ('v,x,note\na,1,"one,\ntwo"\nb,2,\n', [1, 2]),
        ("v,x\nbin,1\nmean,2\n", [1, 2]),
    ],
)
def test_numbers_are_read_as_meant(read, text, expected):
    assert read(text)["x"].tolist() == expected


def test_an_ambiguous_number_is_refused_until_the_mark_is_given(read):
    text = "vowel;F2\na;1,234\nb;2,345\n"
    with pytest.raises(ValueError, match="'F2'.*'1,234'.*decimal="):
        read(text)
    assert read(text, decimal=",")["F2"].tolist() == [1.234, 2.345]
    assert read(text, decimal=".")["F2"].tolist() == [1234, 2345]


def test_what_lies_past_the_sampled_rows_counts_too(read):
    table = read("speaker,F1\n" + "1,500.5\n" * 2000 + "01, n/a \n")
    assert table["speaker"].nunique() == 2
    assert table["F1"].isna().tolist() == [False] * 2000 + [True]


def test_words_that_look_like_values_stay_words(read):
    table = read("a,b,c,x\nNULL,TRUE,None,1\nNAN,FALSE,none,2\n")
    assert table[["a", "b", "c"]].to_numpy().tolist() == [
        ["NULL", "TRUE", "None"],
        ["NAN", "FALSE", "none"],
    ]
    assert read("item,x\n1.1,1\n1.10,2\n", text="item")["item"].tolist() == ["1.1", "1.10"]


def test_rs_missing_label_is_missing_unless_the_user_says_otherwise(read):
    text = "response,VOT\nbeer,0\nNA,10\n"
    with pytest.warns(cl.DataWarning, match="text='response'"):
        assert read(text)["response"].isna().tolist() == [False, True]
    assert read(text, text="response")["response"].tolist() == ["beer", "NA"]


@pytest.mark.parametrize(
    "text",
    [
        "v,w,x\n,,(ms)\na,b,1\nc,d,2\n",
        "v,w,x\na,b,1\nc,d,2\nTotal,,3\n",
        "v,x,w\na,1,b\nc,2,d\nTotal,3,\n",
        "v,w,x\na,b,1\n# checked, twice, by ear, today\nc,d,2\n\nSource: field notes\n",
    ],
)
def test_units_totals_and_notes_are_skipped_aloud(read, text):
    with pytest.warns(cl.DataWarning, match="Skipped"):
        assert read(text)["x"].tolist() == [1, 2]


def test_a_stray_cell_and_a_short_row_are_named(read):
    with pytest.warns(cl.DataWarning, match="'x'.*'7 Hz'"):
        read("v;x\na;1,5\nb;2,5\nc;7 Hz\n")
    with pytest.warns(cl.DataWarning, match="Line 3 has fewer"):
        assert read("v,x,y\na,1,2\nb,3\nc,4,5\n")["y"].isna().tolist() == [False, True, False]


@pytest.mark.parametrize(
    "content, name, cause",
    [
        ("", "a.csv", "column names"),
        ("vowel,F1\n", "a.csv", "row of data"),
        ("a,500\nb,600\n", "a.csv", "no column names"),
        ("v,x\na,1\nb,2\nc,3,5\n", "a.csv", "Line 4 has more cells"),
        ("v,x\na,1,5\na,2,5\n", "a.csv", "Line 2 has more cells"),
        ("v x y\na 1 2\nb 3 4\nc 5\n", "a.txt", "Line 4 has fewer cells"),
        ('v,x\n"a,1\nb,2\nc",3\n', "a.csv", "quotation mark on line 2"),
        (b"RIFF\x00\x00\x01\x02\x00\x00\x00", "a.wav", "NUL"),
        (b"not a workbook", "a.xlsx", "Cannot read a.xlsx"),
        (b"\x1f\x8b\x08cut short", "a.rds", "Cannot read a.rds"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(read, content, name, cause):
    with pytest.raises(ValueError, match=cause):
        read(content, name)


def test_the_header_and_separator_can_be_named(read):
    table = read("Times\nv:20:50\na:1:2\n", header=2, sep=":")
    assert table.to_dict("list") == {"v": ["a"], "20": [1], "50": [2]}


def test_input_past_the_limits_is_refused(read, tmp_path, monkeypatch):
    with open(tmp_path / "huge.csv", "wb") as file:
        file.truncate(_reader.MAX_BYTES + 1)
    with pytest.raises(ValueError, match="500 MB"):
        cl.read_table(tmp_path / "huge.csv")
    monkeypatch.setattr(_reader.layout, "MAX_ROWS", 1000)
    with pytest.raises(ValueError, match="number of lines"):
        read("v,x\n" + "a,1\n" * 2000)


def test_a_workbook_with_a_title_a_margin_and_a_sheet_of_notes(tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"Notes": ["Recorded in May"]}).to_excel(book, sheet_name="about", index=False)
        formants().to_excel(book, sheet_name="data", index=False, startrow=2, startcol=1)
        book.sheets["data"]["A1"] = "Pilot study"
    pd.testing.assert_frame_equal(cl.read_table(path.rename(tmp_path / "BOOK.XLSX")), formants())


def test_a_workbook_with_two_tables_needs_a_choice(tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        formants().to_excel(book, sheet_name="vowels", index=False)
        responses().to_excel(book, sheet_name="trials", index=False)
    with pytest.raises(ValueError, match="vowels.*trials.*sheet="):
        cl.read_table(path)
    pd.testing.assert_frame_equal(cl.read_table(path, sheet="trials"), responses())


def test_numbers_typed_into_a_workbook_as_text(tmp_path):
    pd.DataFrame({"F1": ["424,7"], "F3": ["2.446"]}).to_excel(tmp_path / "a.xlsx", index=False)
    assert cl.read_table(tmp_path / "a.xlsx", decimal=",").iloc[0].tolist() == [424.7, 2446]


def test_an_rds_file(tmp_path):
    path = tmp_path / "table.rds"
    with warnings.catch_warnings(action="ignore"):
        rdata.write_rds(
            path, formants().astype(dict.fromkeys(["speaker", "vowel", "word"], object))
        )
    pd.testing.assert_frame_equal(cl.read_table(path), formants())
    rdata.write_rds(path, np.arange(3.0))
    with pytest.raises(ValueError, match="not a data frame"):
        cl.read_table(path)


# Files as other people's tools saved them. They are not ours to redistribute.
if FORMATS := os.environ.get("CUELEARN_FORMATS"):

    @pytest.mark.parametrize(
        "name, shape, formant",
        [
            ("fave_extract.txt", (329, 32), "F1@50%"),
            ("new_fave_points.csv", (273, 28), "F1"),
            ("idahoans.csv", (1100, 7), "F1"),
            ("praat_table_ipa.tsv", (1520, 9), "F1"),
            ("praat_formant_table.tsv", (389, 7), "F5(Hz)"),
            ("Raleigh_subset.rds", (6422, 6), "F1"),
        ],
    )
    def test_real_files(name, shape, formant):
        table = cl.read_table(Path(FORMATS, name))
        assert table.shape == shape
        assert table[formant].dtype.kind in "fi"

    def test_stanleys_published_pillai_scores():
        table = cl.read_table(Path(FORMATS, "idahoans.csv"))
        found = cl.empirical_overlap(table, ["F1", "F2"], "vowel", "speaker", levels=["AA", "AO"])
        assert found["speaker"].tolist() == [f"{i:02}" for i in range(1, 11)]
        published = [0.592, 0.500, 0.763, 0.663, 0.557, 0.136, 0.412, 0.310, 0.173, 0.267]
        assert found["pillai"].tolist() == pytest.approx(published, abs=0.0005)

    @pytest.mark.corpus("raleigh")
    def test_the_rds_and_the_csv_hold_the_same_table():
        csv = cl.read_table(cl.datasets.locate("raleigh"))
        rds = cl.read_table(Path(FORMATS, "Raleigh_subset.rds"))
        pd.testing.assert_frame_equal(rds.astype(csv.dtypes), csv)
