"""Changes to a page's HTML that let equations and printed text break to fit a narrow screen."""

import re

from bs4 import BeautifulSoup, Tag

TAG = re.compile(r"\\tag\{([^{}$\\]*)\}")
OPENING = re.compile(r"(?<!\\)\{|\\left\b|\\begin\b")
CLOSING = re.compile(r"(?<!\\)\}|\\right\b|\\end\b")


def formula_parts(formula: str) -> list[str]:
    r"""The formulas that \qquad sets side by side, where each can stand alone."""
    parts = [""]
    for piece in re.split(r"(\\qquad\b)", formula):
        is_whole = len(OPENING.findall(parts[-1])) == len(CLOSING.findall(parts[-1]))
        if piece == r"\qquad" and is_whole:
            parts.append("")
        else:
            parts[-1] += piece
    return [part for part in parts if part.strip()]


def split_equations(body: BeautifulSoup) -> None:
    """Set each part of an equation, and its number, in a box that can drop to the next line."""
    for math in body.select("div.math"):
        found = re.fullmatch(r"\s*\\\[(.*)\\\]\s*", math.get_text(), re.DOTALL)
        if not found or len(TAG.findall(found[1])) > 1:  # MathJax numbers the lines of these
            continue
        parts = body.new_tag("div", attrs={"class": "parts"})
        for formula in formula_parts(TAG.sub("", found[1])):
            parts.append(body.new_tag("div", attrs={"class": "math"}, string=rf"\[{formula}\]"))
        math.attrs["class"] = "equation"
        math.clear()
        math.append(parts)
        if number := TAG.search(found[1]):
            math.append(body.new_tag("span", attrs={"class": "number"}, string=f"({number[1]})"))


def _line(body: BeautifulSoup, text: str) -> Tag:
    is_padded = "  " in text.rstrip() or "\t" in text  # into columns, which wrapping would ruin
    kind = "padded" if is_padded else "sentence"
    return body.new_tag("span", attrs={"class": kind}, string=text)


def mark_sentences(body: BeautifulSoup) -> None:
    """Tell the sentences in printed output, which may wrap, from the rows of tables."""
    for output in body.select(".cell_output .highlight pre"):
        lines = output.get_text().splitlines(keepends=True)
        output.clear()
        output.extend([_line(body, text) for text in lines])
