"""Whether a cell's new outputs agree with its saved ones.

Words must match exactly, and numbers to rounding error. A cell that depends on chaos or on
Monte Carlo draws states a wider tolerance in its metadata (see docs/contributing.md).
"""

import base64
import io
import re
import wave
from collections.abc import Iterator
from typing import Any

import numpy as np
from bs4 import BeautifulSoup
from nbformat import NotebookNode
from nbval.plugin import coalesce_streams
from PIL import Image

from cuelearn_lite.charts.renderer import MIME

NUMBER = re.compile(r"((?<![\w.])[-+]?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?(?:e[-+]?\d+)?)")
WORD = re.compile(r"\w[\w-]*")
PRINTED, DRAWN = 1e-6, 1e-4  # relative rounding error allowed in text and in charts
MEDIA = re.compile(r"data:(audio/wav|image/png);base64,([\w+/=]+)")
LEVEL = "a sample or pixel"  # a whole number, which may be rounded the other way

Leaf = tuple[str, Any]  # a word or number, with the field or column that it belongs to


def _levels(kind: str, encoded: str) -> list[int]:
    """The samples of an embedded sound, or the pixels of a picture."""
    contents = io.BytesIO(base64.b64decode(encoded))
    if kind == "image/png":
        return list(Image.open(contents).tobytes())
    with wave.open(contents) as sound:
        return np.frombuffer(sound.readframes(sound.getnframes()), np.int16).tolist()


def _leaves(value: Any, name: str = "") -> Iterator[Leaf]:
    """Flatten text or JSON into its words and numbers, ignoring white space."""
    if isinstance(value, dict):
        for key in sorted(value):
            yield name, key
            yield from _leaves(value[key], key)
    elif isinstance(value, list):
        yield name, f"{len(value)} items"
        for item in value:
            yield from _leaves(item, name)
    elif isinstance(value, str):
        for kind, encoded in MEDIA.findall(value):
            yield from ((LEVEL, float(level)) for level in _levels(kind, encoded))
        word = ""  # in printed text, a number is named after the last word before it
        for i, piece in enumerate(NUMBER.split(MEDIA.sub("", value))):
            if i % 2:
                yield name or word, float(piece.replace(",", ""))
            else:
                yield name, "".join(piece.split())
                word = [word, *WORD.findall(piece)][-1]
    else:
        yield name, float(value) if type(value) is int else value


def _table_leaves(html: str) -> Iterator[Leaf]:
    """A table's entries, each named after its column."""
    page = BeautifulSoup(html, "html.parser")
    header = [cell.text for cell in page.select("thead tr:first-child th")]
    for row in page.select("tr"):
        cells = row.select("th, td")
        names = ([""] * len(cells) + header)[-len(cells) :]
        for name, cell in zip(names, cells, strict=True):
            yield from _leaves(cell.text, name)


def contents(outputs: list[NotebookNode], loose: bool) -> Iterator[tuple[str, Any, float]]:
    """Each word and number of the outputs, with its field and its relative rounding error."""
    for output in coalesce_streams([NotebookNode(output) for output in outputs]):
        data = dict(output.get("data", {}))
        if output.output_type == "stream":
            data = {output.name: output.text}
        elif output.output_type == "error":
            data = {output.ename: output.evalue}
        table = "<thead" in data.get("text/html", "")
        for mime, content in sorted(data.items()):
            # A table's plain-text twin wraps differently when a number gains a digit.
            if mime.startswith("image/") or (table and loose and mime == "text/plain"):
                continue
            leaves = _table_leaves(content) if table and mime == "text/html" else _leaves(content)
            yield "", mime, 0
            for name, leaf in leaves:
                yield name, leaf, DRAWN if mime == MIME else PRINTED
    yield "", "the end of the output", 0


def allowance(name: str, saved: float, rounding: float, tolerance: Any) -> float:
    """How far a number in the field `name` may lie from the saved one."""
    absolute = tolerance.get("fields", {}).get(name, tolerance.get("abs", 0))
    relative = max(tolerance.get("rel", 0), rounding)
    return absolute + relative * abs(saved) + (name == LEVEL) + 1e-9


def difference(saved: list[NotebookNode], new: list[NotebookNode], tolerance: Any) -> str:
    """The first disagreement between two lists of outputs, or an empty string."""
    loose = bool(tolerance)
    pairs = zip(contents(saved, loose), contents(new, loose), strict=False)
    for (name, old, rounding), (_, now, _) in pairs:
        allowed = 0.0
        if isinstance(old, float) and isinstance(now, float):
            allowed = allowance(name, old, rounding, tolerance)
            if abs(old - now) <= allowed:
                continue
        if old != now:
            return f"{name or 'output'}: saved {old!r}, now {now!r} (allowed ±{allowed:.2g})"
    return ""
