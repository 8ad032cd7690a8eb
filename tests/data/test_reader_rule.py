"""The reader's one rule: every line that could be data is in the result, or the call fails."""

import csv
import io
import warnings
from zipfile import ZipFile

import numpy as np
import openpyxl
import pandas as pd
import pytest
import rdata

import cuelearn_lite as cl

pytestmark = pytest.mark.filterwarnings("error")
NAN = np.nan
PREAMBLE = "Pilot vowels, spring term\n\nLabels: the first letter gives the group (a, c)\n\n"
PCIBEX = (
    "# Session\n# 1. Time, as received\n17,aa,Scale,2,10\n17,aa,Click,Click,20\n17,ab,Scale,5,30\n"
)


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, **options):
        path = tmp_path / "table.txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return cl.read_table(path, **options)

    return write_and_read


def assert_holds(table, columns):
    pd.testing.assert_frame_equal(table, pd.DataFrame(columns), check_dtype=False)


@pytest.mark.parametrize(
    "content, remedy",
    [
        # A second table below the first: wider, narrower, reordered, of words, of steps.
        ("s,F1\na,1\nb,2\ns,F1,dur\nc,3,0.1\nd,4,0.2\ne,5,0.3\n", "Line 4 .*split the file"),
        ("s,v,F1\na,i,1\nb,i,2\n\ns,F1\nc,3\n", "Line 5 .*split the file"),
        ("s,F1,F2\n" + "a,1.5,2.5\n" * 300 + "s,F2,F1\nb,2.5,1.5\n", "Line 302 .*split"),
        ("s,F1\na,1\nb,2\nS,F2\nc,3\nd,4\n", "Line 4 .*split"),
        ("s,sex,area\na,f,n\ns,area,sex\nb,n,m\n", "Line 3 .*split"),
        ("who,0,10,20\np1,1,2,4\nwho,0,20,40\np2,1,2,4\n", "Line 3 .*split|names="),
        ("s\tF1\na\t1\ns,v,F1\nb,i,2\nc,i,3\nd,i,4\ne,i,5\n", "header="),
        # No header, or two.
        ("a1.wav\t740\t1470\na2.wav\t770\t1400\n", "names="),
        ("p1,1,2,3\np2,2,2,5\n", "names="),
        ("a,NA,NA\nb,1,2\nc,3,4\n", "names="),
        (PCIBEX, "names="),
        (PREAMBLE + "a01i  210 310 2250\na02i  190 310 2190\nc01i 1 2 3\n", "names="),
        (",on,on,off,off\ns,F1,F2,F1,F2\na,1,2,3,4\nb,5,6,7,8\n", "header=2"),
        ("s,on,,off,\n,F1,F2,F1,F2\na,1,2,3,4\nb,5,6,7,8\n", "header=2"),
        # A cell too many is no column of row names, unless R quoted it.
        ("token,F1,F2\n1,500,1500,120\n2,300,2300,95\n", "Line 2 has more cells.*names="),
        ("token\tF1\nt1\t500\t120\nt2\t300\t95\n", "Line 2 has more cells.*names="),
        ('"s","F1"\n"a",500,120\n"a",300,95\n', "Line 2 has more cells"),
        ("s,F1\n" + "a,1.5\n" * 300 + "b\nc,2,3\n", "Line 303 has more cells"),
        # Two separators fit.
        ("A title\nword|F1 (Hz)\ntwo words|1234.25\n", "sep="),
        ("word F1\nx;y 500\nx;z 510\n", "sep="),
        # Thousands are never a guess.
        ("s;dur;item\na;1,234;1.1\nb;2,100;1.2\n", "'dur'.*decimal="),
        ("s;dur\na;1.234\nb;999\n", "'dur'.*decimal="),
        ('s,dur\na,"1,234"\nb,999\n', "'dur'.*decimal="),
        ("s;x;y\na;1.234;0,5\nb;2.345;1\n", "'x'.*decimal="),
        ("s;dur\na;1.234\nb;0,987\n", "'dur'.*decimal="),
        ("話者,F1\nあ,400\n".encode("shift_jis"), "encoding="),
        ("v,F1\nあ,400\nい,300\n".encode("shift_jis"), "encoding="),
        ("word,F1\nмир,400\n".encode("cp1251"), "encoding="),
        ("word,F1\n妈,400\n".encode("gbk"), "encoding="),
        ("word,F1\n가다,400\n".encode("euc_kr"), "encoding="),
        (
            "*** Header Start ***\nSubject: 7\n\tLevel: 2\n\tVOT: 10\n".encode("utf-16"),
            "not a table",
        ),
        ('File type = "ooTextFile"\n\nxmin = 0\nxmax = 2.3\nsize = 1\n', "not a table"),
    ],
)
def test_two_readings_are_refused_with_the_remedy(read, content, remedy):
    with pytest.raises(ValueError, match=remedy):
        read(content)


@pytest.mark.parametrize(
    "content, options, expected",
    [
        ("who,0,10,20\np1,0,2,8\n", {}, {"who": ["p1"], "0": [0], "10": [2], "20": [8]}),
        ('"","sex"\n"s1","f"\n"s2","m"\n', {}, {"column_1": ["s1", "s2"], "sex": ["f", "m"]}),
        ("a, b\n\nx, y\nz, w\n", {}, {"a": ["x", "z"], "b": ["y", "w"]}),
        (
            '"v" "x"\n"1" "a b" 1.5\n"2" NA NA\n',
            {},
            {"column_1": [1, 2], "v": ["a b", NAN], "x": [1.5, NAN]},
        ),
        ('"v","x"\n"a",1,\n"b",2,\n', {}, {"v": ["a", "b"], "x": [1, 2]}),
        (
            '"v","x"\n"IH",1\nNA,2\n"NA",3\n"a,NA,b",4\n',
            {},
            {"v": ["IH", NAN, "NA", "a,NA,b"], "x": [1, 2, 3, 4]},
        ),
        ("s,dur\na,1.234\nb,999\n", {}, {"s": ["a", "b"], "dur": [1.234, 999]}),
        ("s;dur\na;1.234\nb;999\n", {"decimal": ","}, {"s": ["a", "b"], "dur": [1234, 999]}),
        ("s dur\na 1,5\nb 2,25\n", {}, {"s": ["a", "b"], "dur": [1.5, 2.25]}),
        ("id,x\n2E4,1\n20E3,2\n", {}, {"id": ["2E4", "20E3"], "x": [1, 2]}),
        ("s,dur\na,0.1\nb,0.10\n", {}, {"s": ["a", "b"], "dur": [0.1, 0.1]}),
        (PREAMBLE + "s  F1 F2 F3\na  1 2 3\n", {}, {"s": ["a"], "F1": [1], "F2": [2], "F3": [3]}),
        ("a\t740\nb\t770\n", {"names": ["s", "F1"]}, {"s": ["a", "b"], "F1": [740, 770]}),
        ("1,740\n2,770\n", {"names": ["s", "F1"]}, {"s": [1, 2], "F1": [740, 770]}),
        ("a,\nb,770\n", {"names": ["s", "F1"]}, {"s": ["a", "b"], "F1": [NAN, 770]}),
        (
            "a,x\nb,770\nc,7\n",
            {"names": ["s", "F1"], "missing": "x"},
            {"s": [*"abc"], "F1": [NAN, 770, 7]},
        ),
        (
            PREAMBLE + "a 1 2 3\nb 4 5 6\n",
            {"names": [*"swxy"]},
            {"s": ["a", "b"], "w": [1, 4], "x": [2, 5], "y": [3, 6]},
        ),
        (",on\nv,F\na,1\n", {"header": 2, "names": ["s", "F1"]}, {"s": ["a"], "F1": [1]}),
        ("s\tF1\n1\ta\t5\n", {"header": 1, "names": [*"nsx"]}, {"n": [1], "s": ["a"], "x": [5]}),
        (
            "s,F1\na,x\nx,1.5\nb,-999.0\n",
            {"missing": ["x", -999]},
            {"s": ["a", NAN, "b"], "F1": [NAN, 1.5, NAN]},
        ),
        (
            "話者,F1\nあ,400\n".encode("shift_jis"),
            {"encoding": "shift_jis"},
            {"話者": ["あ"], "F1": [400]},
        ),
        (
            "w,x\nGröße,1\nação,2\nà,3\n".encode("cp1252"),
            {},
            {"w": ["Größe", "ação", "à"], "x": [1, 2, 3]},
        ),
    ],
)
def test_one_reading_is_given_whole(read, content, options, expected):
    assert_holds(read(content, **options), expected)


def test_names_open_results_that_have_comments_for_a_header(read):
    with pytest.warns(cl.DataWarning):
        table = read(PCIBEX + "#\n# a, b, c, d, e, f, g\n18,ac,Scale,1,40\n", names=[*"tskvx"])
    assert table["x"].tolist() == [10, 20, 30, 40]


def test_names_must_fit_the_file(read):
    with pytest.raises(ValueError, match="looks like names.*header=1"):
        read("s,F1\na,1\nb,2\n", names=["speaker", "x"])
    with pytest.warns(cl.DataWarning, match="fewer cells"):
        read("a,1\nb,2\n", names=["s", "x", "y"])


def test_a_header_is_no_title_for_having_a_comma_or_one_name(read):
    with pytest.warns(cl.DataWarning, match="fewer cells"):
        table = read('s,"sex, as told",note\na,f\nb,m\n')
    assert table["s"].tolist() == ["a", "b"]
    assert_holds(read("VOT,\n10,\n20,\n"), {"VOT": [10, 20]})


def test_repeated_names_are_told_apart(read):
    with pytest.warns(cl.DataWarning, match="recurs"):
        assert_holds(read("F1,F1,F1_2\n1,2,3\n"), {"F1": [1], "F1_2": [2], "F1_2_3": [3]})


@pytest.mark.parametrize("rows_above", [0, 300])
def test_dotted_labels_are_not_merged(read, rows_above):
    with pytest.warns(cl.DataWarning, match="'s' is read as text"):
        table = read("s,F1\n" + "1.1,500.5\n" * (rows_above + 1) + "1.10,510\n1.2,520\n")
    assert table["s"].unique().tolist() == ["1.1", "1.10", "1.2"]


def test_a_stray_mark_is_named_with_its_remedy(read):
    with pytest.warns(cl.DataWarning, match="'F1'.*'x'.*missing="):
        read("t\tF1\na\t500.5\nb\tx\nc\t502.5\n")


def test_faves_speaker_line_is_kept_beside_the_table(read):
    table = read("A Name, 21, m, w, 15, Town, 2006\n\nvowel\tF1\nUW\t470.4\n")
    assert table.attrs["preamble"] == ["A Name, 21, m, w, 15, Town, 2006"]
    assert table.shape == (1, 2)


def test_a_workbook_with_merged_cells_and_dotted_labels(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Pilot"], ["s", "item", "dur"], ["a", "1.1", 1.234], [None, "1.10", 999]]:
        book.active.append(row)
    book.active.merge_cells("A1:C1")
    book.active.merge_cells("A3:A4")
    book.save(tmp_path / "a.xlsx")
    for decimal in None, ",":
        with pytest.warns(cl.DataWarning, match="'item'"):
            table = cl.read_table(tmp_path / "a.xlsx", decimal=decimal)
        assert_holds(table, {"s": ["a", "a"], "item": ["1.1", "1.10"], "dur": [1.234, 999]})


def test_merged_cells_that_cannot_be_read_are_refused(tmp_path):
    with ZipFile(tmp_path / "a.ods", "w") as book:
        book.writestr("content.xml", '<table:table-cell table:number-rows-spanned="2"/>')
    with pytest.raises(ValueError, match="Save it as .xlsx"):
        cl.read_table(tmp_path / "a.ods")


@pytest.mark.parametrize("name", ["a.rda", "a.RData"])
def test_r_tables_are_chosen_like_sheets(tmp_path, name):
    vowels, path = pd.DataFrame({"F1": [300.0, -1.0]}), tmp_path / name
    rdata.write_rda(path, {"vowels": vowels, "rate": np.arange(2.0)})
    assert_holds(cl.read_table(path, missing=-1), {"F1": [300, NAN]})
    rdata.write_rda(path, {"vowels": vowels, "more": vowels + 1})
    with pytest.raises(ValueError, match="vowels.*more.*sheet="):
        cl.read_table(path)
    assert_holds(cl.read_table(path, sheet="more"), {"F1": [301, 0]})


POOLS = {
    "speaker": ["01", "02", "1", "José"],
    "vowel": [*"ɪɛiI@{#", "=n", "+voice", "-voice"],
    "word": [
        "it's",
        "a, b",
        "x;y",
        "NULL",
        "two words",
        'q"q',
        "word",
        "Total",
        "a\nb",
        "# no",
        NAN,
    ],
    "item": ["1.1", "1.10", "2.5b"],
    "F1 (Hz)": [512.5, 1234.25, 699.307, 80.0, NAN],
    "dur": [1.234, 2.101, 999.0],
    "step": [-10, 0, 5, 1200],
}
TITLES = ["", "", "A title\n", "Pilot, spring term\n\n", "# a, b\n", "Run 7\nBy A. B.\n\n", "\n\n"]


def random_file(rng):
    """A table, and its text in a random dialect with titles, blank rows and repeated headers."""
    names = rng.permutation(list(POOLS))[: rng.integers(2, 7)].tolist()
    length = rng.choice([1, 2, 3, 8, 30, 230])
    cells = {name: rng.choice(np.array(POOLS[name], object), length).tolist() for name in names}
    table = pd.DataFrame(cells).dropna(how="all", ignore_index=True)
    sep, decimal = rng.choice([",.", ",,", ";,", ";.", "\t.", "\t,", "|.", " ."])
    style = {"sep": sep, "decimal": decimal, "index": False, "lineterminator": "\n"}
    style["quoting"] = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL]).item()
    style["na_rep"] = rng.choice(["--undefined--", "" if sep != " " else "#N/A"]).item()
    text, cut = io.StringIO(), rng.integers(1, length + 1)
    # Between spaces, and with no column of numbers, a title is just like a header.
    title = rng.choice(TITLES) if sep != " " or ("step" in names and length > 3) else ""
    text.write(title + table[:cut].to_csv(**style))
    text.write(rng.choice(["", "", "\n", sep * (len(names) - 1) + "\n"]))
    text.write(table[cut:].to_csv(header=bool(rng.integers(2)), **style))
    ended = text.getvalue().replace("\n", rng.choice(["\n", "\r\n", "\r"]))
    return table, ended.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))


def same_cell(found, written):
    if isinstance(written, str) and not isinstance(found, str):  # a label such as 1 or 1.1
        return found == float(written) and not written.startswith("0")
    return found == written or (pd.isna(found) and pd.isna(written))


def test_a_random_file_gives_back_every_value_or_is_refused(read, files=250):
    refused = 0
    for seed in range(files):
        table, content = random_file(np.random.default_rng(seed))
        try:
            with warnings.catch_warnings(action="ignore"):
                found = read(content)
        except ValueError:
            refused += 1
            continue
        assert list(found.columns) == list(table.columns), seed
        assert len(found) == len(table), seed
        for name in table:
            assert all(map(same_cell, found[name], table[name])), (seed, name)
            assert found[name].nunique() == table[name].nunique(), (seed, name)
    assert refused < 0.2 * files


@pytest.mark.parametrize("above", range(196, 203))
def test_odd_lines_are_found_at_the_edge_of_the_sampled_rows(read, above):
    start, end = "s,v,F1\n" + "a,i,1.5\n" * above, "b,u,2.5\n" * 5
    for odd in "s,v,F1\n", ",,\n", "\n":
        assert len(read(start + odd + end)) == above + 5
    for kept in "Mean,,2\n", 'c,"two\nlines",2\n':
        assert len(read(start + kept + end)) == above + 6
    with pytest.raises(ValueError, match=f"Line {above + 2} starts a second table"):
        read(start + "s,F1,v\n" + end)
    with pytest.warns(cl.DataWarning, match="Skipped"):
        assert len(read(start + "Total,,9\n")) == above


def test_a_header_may_run_over_two_lines(read):
    assert_holds(read('s,"F1\n(Hz)"\na,1\nb,2\n'), {"s": ["a", "b"], "F1\n(Hz)": [1, 2]})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16-le", "latin-1", "mac_roman"])
def test_any_encoding_can_be_named(read, encoding):
    assert_holds(read("s,x\nZoë,1\n".encode(encoding), encoding=encoding), {"s": ["Zoë"], "x": [1]})


@pytest.mark.parametrize("odd", ["007", "2E4", '"1,2"', "1234567890123456789"])
def test_a_code_far_below_row_numbers_keeps_its_spelling(read, odd):
    rows = "n,x\n" + "".join(f"{i},0.5\n" for i in range(300))
    assert read(rows)["n"].tolist() == list(range(300))
    assert read(rows + ",0.5\n")["n"].isna().sum() == 1
    assert read(f"{rows}{odd},0.5\n")["n"].iloc[-1] == {'"1,2"': 1.2}.get(odd, odd)
