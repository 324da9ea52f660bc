"""Formulas over signs, the form in which rules and claims are stated.

A *question* asks for the sign, for all large d, of a margin or of a difference of quantities. A
*formula* joins statements about such signs with "and" and "or". It has no "not", so a question that
the analysis cannot answer never makes a formula true.
"""

from collections.abc import Callable, Hashable, Iterable
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple


class Sign(IntEnum):
    """The answer to a question. A margin has its sign with probability tending to 1."""

    NEGATIVE = -1
    ZERO = 0
    POSITIVE = 1
    RANDOM = 2  # a margin that is negative with a probability that stays positive
    UNKNOWN = 3  # not established
    UNDEFINED = 4  # it has no value, as with 0/0


class Question(NamedTuple):
    """`function(analysis, *arguments)` gives the sign."""

    function: Callable[..., Sign]
    arguments: tuple[Hashable, ...] = ()


class HasSign(NamedTuple):
    """True if the answer to `question` is one of `signs`. `reason` says what then goes wrong."""

    question: Question
    signs: frozenset[Sign]
    reason: str = ""


class Joined(NamedTuple):
    """True if all of `parts` are, or if `every` is false, any of them."""

    every: bool
    parts: tuple[Formula, ...]


class Deferred:
    """The formula `build(*arguments)`. It is built only if needed, since it may be large."""

    def __init__(self, build: Callable[..., Formula], *arguments: object) -> None:
        self._build, self._arguments = build, arguments

    @cached_property
    def formula(self) -> Formula:
        return self._build(*self._arguments)


type Formula = HasSign | Joined | Deferred

TRUE, FALSE = Joined(True, ()), Joined(False, ())


def all_of(parts: Iterable[Formula]) -> Formula:
    return _joined(True, parts)


def any_of(parts: Iterable[Formula]) -> Formula:
    return _joined(False, parts)


def _joined(every: bool, parts: Iterable[Formula]) -> Formula:
    flat: list[Formula] = []
    for part in parts:
        if isinstance(part, Joined) and part.every == every:
            flat += part.parts
        elif isinstance(part, Joined) and not part.parts:
            return part  # false in an "and", or true in an "or"
        else:
            flat.append(part)
    return flat[0] if len(flat) == 1 else Joined(every, tuple(flat))


def grounds(formula: Formula, is_true: Callable[[HasSign], bool]) -> list[HasSign] | None:
    """Statements that together make the formula true, or None if it is not."""
    if isinstance(formula, Deferred):
        return grounds(formula.formula, is_true)
    if isinstance(formula, HasSign):
        return [formula] if is_true(formula) else None
    found: list[HasSign] = []
    for part in formula.parts:
        own = grounds(part, is_true)
        if (own is None) == formula.every:
            return own
        found += own or []
    return found if formula.every else None


def statements(formula: Formula) -> list[HasSign]:
    """All the statements that a formula is made of."""
    if isinstance(formula, Deferred):
        return statements(formula.formula)
    if isinstance(formula, HasSign):
        return [formula]
    return [x for part in formula.parts for x in statements(part)]
