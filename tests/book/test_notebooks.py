"""The rules that every saved notebook keeps."""

import re

import pytest
from nbformat.v4 import new_code_cell, new_notebook

from booktools.notebooks import ROOT, pages, read, tagged, write
from cuelearn_lite.charts.renderer import MIME

every_notebook = pytest.mark.parametrize("path", pages(), ids=lambda path: path.stem)
every_chapter = pytest.mark.parametrize(
    "path", [path for path in pages() if path.stem[0].isdigit()], ids=lambda path: path.stem
)
HEADING = re.compile(
    r"### Exercise (\w+\.\d+): .+\n\n"
    r"\*Kind: (derive|code|predict|interpret)\. Difficulty: (easy|medium|hard)\.\*"
)


def exercises(path):
    """Each exercise's first cell, and its cells' tags as initials."""
    letters = {"exercise": "E", "stub": "T", "solution": "S", "check": "C"}
    cells = read(path).cells
    shape = ""
    for cell in cells:
        letter = next((letters[tag] for tag in letters if tagged(cell, tag)), "-")
        shape += letter.lower() if cell.cell_type == "code" else letter
    return [(cells[found.start()], found[0]) for found in re.finditer("E[^E]*", shape)]


def test_every_page_is_in_the_contents():
    listed = re.findall(r"(?:file|root): (\S+)", (ROOT / "_toc.yml").read_text("utf-8"))
    found = [path.relative_to(ROOT).with_suffix("").as_posix() for path in pages() + pages(".md")]
    assert sorted(listed) == sorted(found)


@every_notebook
def test_was_run_from_the_top_and_is_compared_in_full(path):
    code = [cell for cell in read(path).cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert not re.search("nbval[-_](ignore|skip)", path.read_text("utf-8"), re.IGNORECASE)


def is_folded(cell):
    return cell.metadata.get("jupyter", {}).get("source_hidden", False)


def test_saving_folds_the_tagged_cells_and_no_others(tmp_path):
    cells = [
        new_code_cell(metadata={"tags": ["hide-input"]}),
        new_code_cell(metadata={"jupyter": {"source_hidden": True, "outputs_hidden": True}}),
        new_code_cell(),
    ]
    write(new_notebook(cells=cells), tmp_path / "saved.ipynb")
    assert [cell.metadata.get("jupyter") for cell in read(tmp_path / "saved.ipynb").cells] == [
        {"source_hidden": True},
        {"outputs_hidden": True},
        None,
    ]


@every_notebook
def test_jupyterlab_folds_what_the_site_folds(path):
    for cell in read(path).cells:
        assert is_folded(cell) == tagged(cell, "hide-input"), "run `make notebooks`"


@every_notebook
def test_outputs_are_clean_and_charts_have_alt_text(path):
    for cell in read(path).cells:
        for output in cell.get("outputs", []):
            assert output.output_type != "error" and output.get("name") != "stderr", cell.source
            data = output.get("data", {})
            if MIME in data:
                assert len(data[MIME].get("description", "")) > 30, cell.source
            text = output.get("text", "") + data.get("text/plain", "")
            assert not re.search(r"np\.float64|/(home|Users|tmp|root)/| at 0x", text), cell.source


@every_notebook
def test_prose_has_no_markup_that_jupyterlab_shows_raw(path):
    for cell in read(path).cells:
        if cell.cell_type == "markdown":
            assert not re.search(r"```\{|\{\w+\}`|^:::|^\(\S+\)=$", cell.source, re.MULTILINE)


@every_notebook
def test_exercises_are_marked_and_solved(path):
    for cell, shape in exercises(path):
        heading = HEADING.match(cell.source)
        assert heading, cell.source
        expected = "E-*tS[Ss]*c" if heading[2] == "code" else "E-*S[Ss]*"
        assert re.match(expected, shape) and "s" in shape, (heading[1], shape)


@every_chapter
def test_a_chapter_has_objectives_a_summary_and_exercises(path):
    text = "\n".join(cell.source for cell in read(path).cells)
    assert re.findall(
        "^## (Objectives|Summary|Further reading|Exercises)$", text, re.MULTILINE
    ) == [
        "Objectives",
        "Summary",
        "Further reading",
        "Exercises",
    ]
    assert "*Before you start:*" in text
    assert 1 <= text.partition("\n## Summary")[0].count("### Exercise") <= 2
    readings = text.partition("## Further reading")[2].partition("## Exercises")[0]
    assert 2 <= len(re.findall("^- ", readings, re.MULTILINE)) <= 5
    numbers = [HEADING.match(cell.source)[1] for cell, _ in exercises(path)]
    assert len(numbers) >= 3
    assert numbers == [f"{int(path.stem[:2])}.{i + 1}" for i in range(len(numbers))]


@every_chapter
def test_the_code_in_view_is_short(path):
    code = [cell for cell in read(path).cells if cell.cell_type == "code"]
    in_view = [cell.source for cell in code if not cell.metadata.get("tags")]
    lengths = [sum(map(bool, source.splitlines())) for source in in_view]
    # The last chapter is three recipes, of which a reader follows one.
    assert sum(lengths) <= (120 if path.stem.endswith("your-data") else 60)
    assert max(lengths) <= 10
    assert not any(re.search(r"^\s*assert ", source, re.MULTILINE) for source in in_view)
    for cell in code:
        if tagged(cell, "check"):
            assert cell.source.startswith("# Check your answer.")


def test_the_book_has_fifty_exercises():
    assert sum(len(exercises(path)) for path in pages()) >= 50
