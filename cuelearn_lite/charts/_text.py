"""Keep users' text as text on its way through Vega and into a web page.

Vega-Lite pastes titles, field names and `sort` lists into expressions, which Vega then parses. So
the charts put labels only in their data and in scales' domains, which are never parsed, under
field names of their own, and pass every title through `title_text`.
"""

import re
from dataclasses import dataclass
from typing import Any

from altair.utils import html

# Vega takes these for variables, even in quotes: "if", and what every JavaScript object inherits.
VEGA_KEYWORD = re.compile(
    "if|constructor|hasOwnProperty|isPrototypeOf|propertyIsEnumerable|to(Locale)?String|valueOf"
    "|__(proto|(define|lookup)[GS]etter)__"
)
BROKEN_ESCAPE = re.compile(r'\\(?=[ux\d"])')
OWN_UNIT = re.compile(r"(?i)(?<=\S)([ _.]*[(\[](hz|ms)[)\]]|[ _.]+(hz|ms))$")


def title_text(text: object) -> str:
    """A title that Vega can parse, and that looks the same as `text` when drawn."""
    line = " ".join(str(text).splitlines())
    line = BROKEN_ESCAPE.sub("\\\\\N{WORD JOINER}", line)
    if VEGA_KEYWORD.fullmatch(line) or line.endswith("\\"):
        return line + " "  # Vega trims the space after it has parsed the title
    return line


def with_unit(column: str, unit: str | None) -> str:
    """An axis title. The unit replaces any in the name: `f1_hz` in z-scores is "F1 (z)"."""
    if not unit:
        return column
    name = OWN_UNIT.sub("", column)
    return f"{name.upper() if re.fullmatch('f[1-5]', name) else name} ({unit})"


def field(name: str) -> str:
    """A column's name for `alt.X(field=...)`, which would read `.` and `[` as a path."""
    if VEGA_KEYWORD.fullmatch(name):
        raise ValueError(f"Vega cannot draw a column called {name!r}. Please rename it.")
    return re.sub(r"""([\\.\[\]'"])""", r"\\\1", name)


@dataclass
class _EscapingTemplate:
    """One of Altair's HTML templates, with each `<` in the chart written as JSON's escape."""

    template: Any

    def render(self, spec: str, **fields: Any) -> str:
        return self.template.render(spec=spec.replace("<", r"\u003c"), **fields)


def escape_html() -> None:
    """Stop `</script>` in a label from ending the script that Altair pastes a chart into.

    It is done in the templates, so that it still holds for a chart that the reader has retitled,
    layered or joined to others.
    """
    templates: Any = html.TEMPLATES
    for name, template in templates.items():
        templates[name] = _EscapingTemplate(template)
