"""Charts as notebook outputs that need no network and are the same on every run."""

import io
import json
import math
import re
from typing import Any

# JupyterLab draws version 5 of Vega-Lite, and nothing newer.
MIME = "application/vnd.vegalite.v5+json"
SCHEMA = "https://vega.github.io/schema/vega-lite/v5.json"
MADE_UP_NAME = re.compile(r"\b(data-[0-9a-f]{32}|(?:view|param)_[0-9a-f]{16}(?:_\d+)*)\b")


def _rounded(rows: list[Any]) -> list[Any]:
    """Rows with floats cut to six digits of their column's range: finer than any screen."""
    if not rows or not all(isinstance(row, dict) for row in rows):
        return rows
    rows = [dict(row) for row in rows]
    for name in set().union(*rows):
        floats = [row for row in rows if isinstance(row.get(name), float)]
        values = [row[name] for row in floats if math.isfinite(row[name])]
        if values:
            span = (max(values) - min(values)) or abs(values[0]) or 1
            for row in floats:
                # Small values keep six digits of their own, for the sake of log scales.
                size = min(span, abs(row[name])) or 1
                row[name] = round(row[name], 5 - math.floor(math.log10(size)))
    return rows


def _preview(spec: dict[str, Any]) -> bytes:
    """A PNG in 256 colours, which is a fraction of the size that vl-convert makes."""
    import vl_convert
    from PIL import Image

    picture, small = Image.open(io.BytesIO(vl_convert.vegalite_to_png(spec))), io.BytesIO()
    picture.convert("RGB").quantize(256).save(small, "PNG")
    return small.getvalue()


def render(spec: dict[str, Any], **_: Any) -> dict[str, Any]:
    """The chart itself, a picture for viewers that run no scripts, and its alt text."""
    # Altair names data and views by a hash of their contents: number them instead.
    tables = spec.get("datasets", {})
    names: dict[str, str] = {}

    def number(match: re.Match[str]) -> str:
        return names.setdefault(match[0], f"{re.split('[-_]', match[0])[0]}_no{len(names)}")

    layout = {key: value for key, value in spec.items() if key != "datasets"}
    spec = json.loads(MADE_UP_NAME.sub(number, json.dumps(layout))) | {"$schema": SCHEMA}
    spec["datasets"] = {names.get(name, name): _rounded(rows) for name, rows in tables.items()}
    return {
        MIME: spec,
        "image/png": _preview(spec),
        "text/plain": spec.get("description", "A chart."),
    }
