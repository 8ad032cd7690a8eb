from nbformat.v4 import new_markdown_cell, new_notebook

from booktools import terms


def test_only_the_main_texts_bold_terms_are_definitions():
    cells = [
        new_markdown_cell("# 1. Cues\n\nA **cue**.\n\n## Noise\n\nThe **standard\ndeviation**."),
        new_markdown_cell("> **Predict first.** A **z-score**?"),
        new_markdown_cell("The **answer**", metadata={"tags": ["solution"]}),
    ]
    assert list(terms.definitions(new_notebook(cells=cells))) == [
        ("cue", ""),
        ("standard deviation", "Noise"),
        ("z-score", "Noise"),
    ]


def test_an_entry_leads_to_its_section():
    assert "- robust SD: [14](../overlap/14-measuring.ipynb#gross-errors)" in terms.index()
