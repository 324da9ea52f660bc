"""Conditions as LaTeX displays that stay inside the page."""

import re
from collections.abc import Iterator

import sympy as sp

from hdasym.model.claims import Condition, Junction, comparisons
from hdasym.theory.notation import Notation
from hdasym.theory.statement import clauses

_PAGE_WIDTH, _MOST_LINES = 330, 8  # the article class has 345 points, at a type size of 10
_TOKENS = re.compile(r"\\[a-zA-Z]+|\\.|\S")
# Widths in points, with the space around a sign. Each is rounded up; any other token takes 6.
_WIDTHS = frozendict(
    {
        **dict.fromkeys(("+", "-", "<", ">", "=", r"\neq", "*", r"\cdot"), 13),
        **dict.fromkeys(("m", "w", "M", r"\Delta", r"\Sigma", r"\top", r"\sqrt"), 9),
        **dict.fromkeys((r"\left", r"\right", r"\operatorname", r"\mathit", r"\text"), 2),
        **dict.fromkeys(("(", ")", "|", "i", "j"), 4),
        **dict.fromkeys((r"\exp", r"\log", r"\sin", r"\cos", r"\tan", r"\sum"), 17),
        **dict.fromkeys((r"\tanh", r"\sinh", r"\cosh", r"\max", r"\min"), 23),
    }
)


def fits(condition: Condition, notation: Notation) -> bool:
    """Whether the condition needs no more than two lines, and no clause more than one."""
    widths = [_width(notation.latex(x)) for x in clauses(condition)]
    return max(widths) <= _PAGE_WIDTH - 30 * (len(widths) > 1) and sum(widths) <= 1.3 * _PAGE_WIDTH


def display(condition: Condition, notation: Notation, ending: str = ".") -> str:
    """The condition on one line, or with one clause a line, or running on if need be."""
    word = condition.word if isinstance(condition, Junction) else ""
    alone = len(clauses(condition)) == 1
    parts = [x if alone else Junction("and", (x,)) for x in clauses(condition)]
    lines = [notation.latex(x) for x in parts]
    widths = [_width(line) + 30 * (not alone) for line in lines]
    if max(widths) <= _PAGE_WIDTH and len(parts) <= _MOST_LINES:
        gap = r"\quad " if sum(widths) <= _PAGE_WIDTH else "\\\\\n"
        body = rf" \quad\text{{{word}}}{gap}".join(lines)
        return f"\\begin{{gather*}}\n{body}{ending}\n\\end{{gather*}}"
    body = f" {word}\\\\[1ex]\n".join(_running_on(x, notation) for x in parts)
    return f"\\begin{{center}}\n{body}{ending}\n\\end{{center}}"


def _running_on(clause: Condition, notation: Notation) -> str:
    """In a paragraph, TeX ends a line between two terms. A term that is too wide must be opened."""
    sides = (side for x in comparisons(clause) for side in (x.left, x.right))
    terms = [term for side in sides for term in sp.Add.make_args(side)]
    wide = any(_width(notation.latex(term)) > _PAGE_WIDTH - 30 for term in terms)
    return f"$\\displaystyle {notation.latex(clause, breakable=wide)}$"


def _width(latex: str) -> float:
    """About how wide TeX sets a formula, in points."""
    tokens = iter(_TOKENS.findall(f"{{{latex}}}"))
    return _next_width(next(tokens), tokens)


def _next_width(token: str, rest: Iterator[str]) -> float:
    """The width of a token with all that belongs to it."""
    if token == "{":
        return sum(_next_width(inner, rest) for inner in iter(lambda: next(rest), "}"))
    if token == r"\frac":
        return 3 + max(_next_width(next(rest), rest), _next_width(next(rest), rest))
    return 0.75 * _next_width(next(rest), rest) if token in "^_" else _WIDTHS.get(token, 6)
