"""The student and instructor copies."""

import re
import subprocess
import sys
from itertools import pairwise

import pytest
from nbclient import NotebookClient

from booktools.course import write_course
from booktools.notebooks import BOOK, ROOT, pages, read, tagged

NAMES = [path.relative_to(BOOK).as_posix() for path in pages()]
WITH_CORPORA = [
    pytest.param(name, marks=pytest.mark.corpus(*read(BOOK / name).metadata.get("corpora", [])))
    for name in NAMES
]


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    write_course(folder)
    return folder


def code(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


@pytest.mark.parametrize("name", NAMES)
def test_students_get_everything_but_the_solutions(course, name):
    chapter, student = read(BOOK / name), read(course / "student" / name)
    kept = [cell.id for cell in student.cells if not cell.id.endswith("-answer")]
    assert kept == [cell.id for cell in chapter.cells if not tagged(cell, "solution")]
    for cell, answer in pairwise(student.cells):
        if tagged(cell, "exercise") and "Kind: code" not in cell.source:
            assert answer.cell_type == "markdown" or not answer.id.endswith("-answer")
    assert not any(cell.outputs for cell in student.cells if tagged(cell, "check"))
    assert code(read(course / "instructor" / name)) == code(chapter)


def test_links_between_the_copies_lead_somewhere(course):
    links = [
        path.parent / target
        for path in [*course.rglob("*.ipynb"), *course.rglob("*.md")]
        for target in re.findall(r"\]\(([\w./-]+\.(?:ipynb|md|svg))[)#]", path.read_text("utf-8"))
    ]
    assert links and [link for link in links if not link.exists()] == []


def test_a_folder_with_work_in_it_is_not_overwritten(tmp_path):
    (tmp_path / "student").mkdir()
    command = [sys.executable, "-m", "booktools.course", tmp_path]
    run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert run.returncode and "move it first" in run.stderr
    assert not list(tmp_path.rglob("*.ipynb"))


@pytest.mark.course
@pytest.mark.parametrize("name", WITH_CORPORA)
def test_outside_the_checkout_only_the_checks_fail_until_the_solutions_are_run(course, name):
    notebook = read(course / "student" / name)
    answers = [
        cell
        for cell in code(read(course / "instructor" / name))
        if tagged(cell, "solution") or tagged(cell, "check")
    ]
    checks = [cell for cell in notebook.cells if tagged(cell, "check")]
    notebook.cells += answers
    folder = (course / "student" / name).parent
    NotebookClient(notebook, resources={"metadata": {"path": folder}}).execute()
    for check in checks:
        errors = [output for output in check.outputs if output.output_type == "error"]
        assert [error.ename for error in errors] == ["AssertionError"], check.source
        assert "expected" in errors[0].evalue and "your code gave" in errors[0].evalue
