"""What a rule is, and the statements that rules are made of."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from itertools import combinations, permutations
from typing import NamedTuple

import sympy as sp

from hdasym.model.claims import Comparison, quantity
from hdasym.theory.analysis import Analysis, as_formula
from hdasym.theory.margins import Margin, Size
from hdasym.theory.signs import FALSE, TRUE, Formula, HasSign, Question, Sign, all_of, any_of


class Rule(NamedTuple):
    """When an algorithm is consistent, and when it is not. Both formulas may be false.

    The error is the probability that some point is labelled wrongly.
    `success` suffices for it to tend to 0, and `failure` for it to stay positive. If
    `failure` holds with no random sign, the error tends to 1. `because` explains a success.
    """

    success: Formula
    failure: Formula
    because: str = "every margin is positive and outgrows its noise"


@dataclass(frozen=True)
class Setting:
    """What a rule may depend on, apart from signs. Classes count from 0.

    `single` says of each class whether it has just one point; None where a parameter decides that.
    A `definite` kernel gives distances, and a `radial` one orders them as the linear kernel does.
    """

    sizes: tuple[Size, ...]
    single: tuple[bool | None, ...]
    definite: bool
    radial: bool
    random_starts: bool

    @property
    def classes(self) -> range:
        return range(len(self.sizes))

    @property
    def pairs(self) -> Iterator[tuple[int, int]]:
        return combinations(self.classes, 2)

    @property
    def ordered_pairs(self) -> Iterator[tuple[int, int]]:
        return permutations(self.classes, 2)

    @property
    def rivals(self) -> list[tuple[int, int]]:
        """Each class that may have several points, beside each other class."""
        return [(a, b) for a, b in self.ordered_pairs if not self.single[a]]

    def has_one(self, a: int) -> Formula:
        """Class a has one point."""
        if self.single[a] is None:
            return as_formula(Comparison(quantity("n", a), "==", sp.S.One))
        return TRUE if self.single[a] else FALSE

    def has_several(self, a: int) -> Formula:
        """Class a has two points or more."""
        if self.single[a] is None:
            return as_formula(Comparison(quantity("n", a), ">", sp.S.One))
        return FALSE if self.single[a] else TRUE

    @property
    def one_point_each(self) -> Formula:
        return all_of(map(self.has_one, self.classes))

    def for_all_rivals(self, formula: Callable[[int, int], Formula]) -> Formula:
        """`formula(a, b)` holds for each class a of several points, and each other class b."""
        return all_of(any_of([self.has_one(a), formula(a, b)]) for a, b in self.rivals)

    def for_some_rivals(self, formula: Callable[[int, int], Formula]) -> Formula:
        """`formula(a, b)` holds for some class a of several points, and some other class b."""
        return any_of(all_of([self.has_several(a), formula(a, b)]) for a, b in self.rivals)


def margin_sign(analysis: Analysis, margin: Margin) -> Sign:
    """The question that most statements ask."""
    sign: Sign = analysis.limits.sign(margin)
    return sign


def has_sign(margin: Margin, *signs: Sign, reason: str = "") -> HasSign:
    return HasSign(Question(margin_sign, (margin,)), frozenset(signs), reason)


def positive(margin: Margin) -> HasSign:
    """The decision goes the right way, with probability tending to 1."""
    return has_sign(margin, Sign.POSITIVE)


def fails(margin: Margin, reason: str) -> HasSign:
    """The decision goes the wrong way, with a probability that stays positive."""
    return has_sign(margin, Sign.NEGATIVE, Sign.RANDOM, reason=reason)


def _truth(analysis: Analysis, test: Callable[..., bool], sign: Sign, *more: Hashable) -> Sign:
    return sign if test(analysis.limits, *more) else Sign.ZERO


def fact(
    test: Callable[..., bool], *arguments: Hashable, reason: str = "", by_chance: bool = False
) -> HasSign:
    """`test(limits, *arguments)` is true. A failure `by_chance` may not happen every time."""
    sign = Sign.RANDOM if by_chance else Sign.POSITIVE
    return HasSign(Question(_truth, (test, sign, *arguments)), frozenset({sign}), reason)


def _always(limits: object) -> bool:
    return True


BY_CHANCE = fact(_always, by_chance=True)  # marks a failure whose probability may be below 1
