"""Reading a mixed-model formula.

formulaic evaluates function calls as Python, so it never sees the user's text. The formula is
rewritten a piece at a time, with `v0`, `v1`, ... for columns, and any other text is refused.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

import pandas as pd

from ..._checks import require_columns, short

FUNCTIONS = {
    "log": "log({})",
    "scale": "scale({})",
    "center": "center({})",
    "factor": "{}",
    "C": "{}",
    "poly": "poly({}, {})",
    "bs": "bs({}, df={})",
    "ns": "ns({}, df={})",
}
CALL = re.compile(rf"({'|'.join(FUNCTIONS)})\(\s*")
CALL_END = re.compile(r"\s*(?:,\s*(?:(?:df|degree)\s*=\s*)?([1-9]\d?)\s*)?\)")
OPERATOR = re.compile(r"\s*(\)\s*\^\s*[23](?![\w.])|[-+*/:()~]|\|(?!\|))\s*")
TAG = re.compile(r"\|\s*(\w+)\s*\|(?!\|)")  # the p of brms's (1|p|speaker)
GROUP = re.compile(r"\+ \( ([^|]+) \| (v\d+(?: [:/] v\d+)*) \)")
SYNTAX = (
    "A formula looks like 'F1 + F2 ~ context*vowel + (1|word) + (1 + vowel|speaker)'. It may use "
    "+ - * : /, (a + b)^2, log(x), scale(x), center(x), factor(x), poly(x, 2), ns(x, 3) and "
    "bs(x, 4). Put an awkward column name in backticks; compute anything else as a new column."
)


@dataclass(frozen=True)
class Terms:
    """One right-hand side, in formulaic's syntax: fixed effects, and each grouping's effects."""

    fixed: str
    groups: dict[tuple[str, ...], str]


class Formula:
    """A model's features and terms. `alias` gives each column's name in the rewritten terms."""

    def __init__(
        self,
        text: str,
        sigma: str | None,
        columns: Iterable[object],
        rescor: str | Sequence[str] | None = None,
    ) -> None:
        self.text, self.sigma_text, self.rescor_given = text, sigma, rescor is not None
        self.columns = sorted((c for c in columns if isinstance(c, str)), key=len, reverse=True)
        self.alias: dict[str, str] = {}
        self.factors: set[str] = set()  # numbers that factor() turns into labels
        self.transformed: set[str] = set()
        self.splines: dict[str, str] = {}  # each call of ns or bs, and the name it is rewritten to
        self.spline_degree = False  # whether a spline's size was written as degree=
        self.tags: list[set[str]] = []  # those of the mean's formula, then of sigma's

        left, *right = self._rewrite(text).split(" ~ ")
        if len(right) != 1 or not re.fullmatch(r"v\d+( \+ v\d+)*", left):
            raise ValueError(f"{text!r} needs feature columns, joined by +, then one ~. {SYNTAX}")
        self.features = self.names(left)
        self.mean = self._terms(right[0], text)
        self.sigma: Terms | None = None
        if sigma is not None:
            bare = re.sub(r"^\s*(sigma\s*)?~", "", sigma) if isinstance(sigma, str) else sigma
            self.sigma = self._terms(self._rewrite(bare), sigma)
        parts = [self.mean] if self.sigma is None else [self.mean, self.sigma]
        codes = [code for p in parts for code in (p.fixed, *p.groups.values())]
        self.groupings = list(dict.fromkeys(g for p in parts for g in p.groups))
        grouped = {name for group in self.groupings for name in group}
        self.rescor = [] if rescor is None else self._rescor_columns(rescor)
        codes += [self.alias[name] for name in self.rescor if name not in grouped]
        self.predictors = self.names(" ".join(codes))
        for name in self.features:
            if name in self.predictors or name in grouped:
                raise ValueError(f"{name!r} is a feature, so it cannot also be a predictor.")

    def names(self, code: str) -> list[str]:
        """The columns that a rewritten piece of formula mentions."""
        columns = list(self.alias)
        return list(dict.fromkeys(columns[int(i)] for i in re.findall(r"v(\d+)", code)))

    def refuse_misreadings(self, correlated: bool) -> None:
        """Refuse what R would accept, but take to mean another model than the one fitted here."""
        if self.spline_degree:
            raise ValueError("Splines are always cubic. Give their size, as in bs(x, df=5).")
        if self.rescor and (not correlated or len(self.features) == 1):
            raise ValueError(
                "rescor gives each cell its own correlations between features, so it needs two or "
                "more features and correlated=True."
            )
        tags = set.union(*self.tags)
        if columns := tags & set(self.columns):
            tag = columns.pop()
            raise ValueError(
                f"Cannot read |{tag}|, because {tag!r} is a column. For nested groupings write "
                f"(1|{tag}/speaker). A brms tag can be left out: (1|p|speaker) is (1|speaker)."
            )
        if tags and not correlated:
            raise ValueError(
                "A tag, as in (1|p|speaker), correlates the features' effects, but "
                "correlated=False forbids that. Write (1|speaker)."
            )
        if self.sigma is not None and self.tags[0] & self.tags[1]:
            raise ValueError(
                "The formula and sigma share a tag, as in (1|p|speaker), but effects on the mean "
                "and on sigma cannot be correlated. Write (1|speaker) in both."
            )

    def _rescor_columns(self, rescor: str | Sequence[str]) -> list[str]:
        """The columns whose combinations have their own residual correlations."""
        if isinstance(rescor, list | tuple):
            require_columns(pd.DataFrame(columns=self.columns), rescor)
            return self.names(" ".join(map(self._alias, rescor)))
        if isinstance(rescor, str):
            code = self._rewrite(re.sub(r"^\s*(rescor\s*)?~", "", rescor))
            if re.fullmatch(r"1|([01] \+ )?v\d+( [+*:/] v\d+)*", code):
                return self.names(code)
        raise ValueError(
            "rescor must name factors, as 'vowel' or 'context*vowel' does, or be '1' for one "
            f"shared correlation, not {short(rescor)}. For none, use correlated=False."
        )

    def _alias(self, name: str) -> str:
        return self.alias.setdefault(name, f"v{len(self.alias)}")

    def _rewrite(self, text: str) -> str:
        if not isinstance(text, str) or not 0 < len(text.strip()) <= 2000:
            raise ValueError(f"A formula must be a string of 1 to 2,000 characters. {SYNTAX}")
        pieces, rest = [], text.strip()
        self.tags.append(set())
        while rest:
            if tag := TAG.match(rest):  # features' effects are correlated with or without it
                self.tags[-1].add(tag[1])
                rest = "|" + rest[tag.end() :]
            found = OPERATOR.match(rest) or re.match(r"([01])(?=[\s+\-|)]|$)\s*", rest)
            if found and not self._bare_column(rest):
                piece, rest = found[1], rest[found.end() :]
            else:
                piece, rest = self._variable(rest)
            pieces.append(piece)
            rest = rest.lstrip()
        return " ".join(pieces)

    def _bare_column(self, rest: str) -> str | None:
        """The longest column name that `rest` starts with."""
        for name in self.columns:
            if not rest.startswith(name) or not re.search(r"[^\d\s+\-*/:()|~]", name):
                continue
            after = rest[len(name) :]
            if not re.match(r"\s*([-+*/:)|~,^]|$)", after):
                continue
            words = re.findall(r"[^\s+\-*/:()|~]+", name)
            if words != [name.strip()] and set(words) <= {*self.columns, *FUNCTIONS, "0", "1"}:
                raise ValueError(
                    f"{name!r} is a column, but also reads as a formula. "
                    "Put the column or columns that you mean in backticks."
                )
            return name
        return None

    def _variable(self, rest: str, depth: int = 0) -> tuple[str, str]:
        """Rewrite the column or function call that `rest` starts with, and return what is left."""
        if quoted := re.match(r"`([^`]+)`", rest):
            name, rest = quoted[1], rest[quoted.end() :]
        elif name := self._bare_column(rest):
            rest = rest[len(name) :]
        elif (call := CALL.match(rest)) and depth < 3:
            return self._call(call[1], rest[call.end() :], depth)
        else:
            word = re.match(r"[^\W\d][^\s+\-*/:()|~,^]*+(?!\()", rest)
            if not word or word[0] in self.columns:
                near = get_close_matches(rest.partition(" ")[0], self.columns)
                hint = f"Nearest columns: {near}. " if near else ""
                raise ValueError(f"Not a column or supported syntax: {rest[:40]!r}. {hint}{SYNTAX}")
            name = word[0]
        require_columns(pd.DataFrame(columns=self.columns), [name])
        return self._alias(name), rest

    def _call(self, function: str, rest: str, depth: int) -> tuple[str, str]:
        """Rewrite a call whose arguments `rest` starts with, and return what is left."""
        argument, after = self._variable(rest, depth + 1)
        template, end = FUNCTIONS[function], CALL_END.match(after)
        takes_size, is_factor = template.count("{}") == 2, template == "{}"
        if not end or bool(end[1]) != takes_size or (is_factor and "(" in argument):
            raise ValueError(f"Cannot read the call at {f'{function}({rest}'[:40]!r}. {SYNTAX}")
        (self.factors if is_factor else self.transformed).update(self.names(argument))
        code = template.format(argument, end[1])
        if function in ("ns", "bs"):  # numbered, as in ns0(v2, df=3), so that each keeps its knots
            self.spline_degree |= "degree" in end[0]
            numbered = self.splines.setdefault(code, f"{function}{len(self.splines)}")
            code = numbered + code.removeprefix(function)
        return code, after[end.end() :]

    def _terms(self, code: str, text: str) -> Terms:
        """Split the `(terms | grouping)` parts from the fixed effects."""
        groups: dict[tuple[str, ...], str] = {}
        fixed = ""
        for part in _summands(code):
            found = GROUP.fullmatch(part)
            if not found:
                fixed += f" {part}"
                continue
            nested = found[2].split(" / ")  # a/b stands for a and a:b
            for depth in range(len(nested)):
                columns = tuple(self.names(" ".join(nested[: depth + 1])))
                if any(set(columns) == set(other) for other in groups):
                    raise ValueError(
                        f"The grouping {':'.join(columns)!r} appears twice. Put all its effects "
                        "in one term, such as (1 + vowel|speaker); they are always correlated."
                    )
                groups[columns] = found[1]
        if "|" in fixed or "~" in code or code.count("(") != code.count(")"):
            raise ValueError(f"Cannot read the brackets, | or ~ in {text!r}. {SYNTAX}")
        if any(part.count("*") + 6 * part.count("^") > 11 for part in [fixed, *groups.values()]):
            raise ValueError(f"{text!r} has too many interactions to fit.")
        return Terms("1" + fixed, groups)


def _summands(code: str) -> list[str]:
    """Cut at each + or - outside brackets, keeping the signs."""
    parts, depth = [], 0
    for piece in (code if code.startswith("-") else f"+ {code}").split(" "):
        if depth <= 0 and piece in ("+", "-"):
            parts.append(piece)
        else:
            parts[-1] += f" {piece}"
        depth += piece.count("(") - piece.count(")")
    return parts
