"""Thin sets of parameters on which a leading term drops out.

Two means a·d and b·d differ by a quantity of order d for all a ≠ b, however close. No comparison
changes on the way to a = b, so no walk is led there. Such sets are read off the expressions.
"""

import random
from collections import defaultdict
from collections.abc import Iterator, Mapping
from fractions import Fraction
from itertools import combinations

import sympy as sp

from hdasym.model.claims import meaning
from hdasym.model.expressions import Expr, d, symbol
from hdasym.model.kernels import ARGUMENTS
from hdasym.model.scenario import Range, Scenario
from hdasym.verification.goals import expressions
from hdasym.verification.values import Point

Coincidence = tuple[Expr, ...]  # expressions in the parameters, which vanish together


def coincidences(scenario: Scenario) -> list[Coincidence]:
    """Where one expression loses a term, and where two classes agree or have opposite means."""
    sizes = (*scenario.blocks, d - sp.Add(*scenario.blocks))
    singles, groups = [*expressions(scenario)], []
    for one, other in combinations(scenario.populations, 2):
        means = list(zip(one.mean, other.mean, strict=True))
        gaps = [s - t for s, t in zip(one.variance, other.variance, strict=True)]
        trace = sp.Add(*(size * gap for size, gap in zip(sizes, gaps, strict=True)))
        for sign in (1, -1):
            apart = [a - sign * b for a, b in means]
            groups += [apart, [*apart, trace]]
            singles += [*apart, *gaps, trace]
    found = [zeros for x in singles for zeros in _zeros(x)]
    found += [sum((next(_zeros(x), ()) for x in group), ()) for group in groups]
    unsigned = (tuple(dict.fromkeys(max(x, -x, key=str) for x in zeros)) for zeros in found)
    # The ordinary draws already favour a parameter at 0.
    return [zeros for zeros in dict.fromkeys(unsigned) if not all(x.is_Symbol for x in zeros)]


def meet(
    zeros: Coincidence, point: Point, ranges: Mapping[str, Range], rng: random.Random
) -> Point:
    """The point, moved to where these vanish as far as the ranges allow."""
    solved: dict[Expr, Expr] = {}
    values = {symbol(name): sp.Rational(value) for name, value in point.items()}
    for zero in zeros:
        for trial in _solutions(zero.xreplace(solved), solved, rng):
            moved = {str(name): x.xreplace(values) for name, x in trial.items()}
            exact = {name: Fraction(x.p, x.q) for name, x in moved.items() if x.is_Rational}
            if len(exact) == len(moved) and all(ranges[n].holds(x) for n, x in exact.items()):
                solved, point = trial, point | exact
                break
    return point


def _solutions(
    zero: Expr, solved: dict[Expr, Expr], rng: random.Random
) -> Iterator[dict[Expr, Expr]]:
    """`solved` with one more parameter, for each one in which `zero` is linear."""
    names = sorted(zero.free_symbols, key=str)
    for name in rng.sample(names, len(names)):
        if (slope := zero.diff(name)) != 0 and not slope.has(name):
            root = {name: -zero.xreplace({name: sp.S.Zero}) / slope}
            yield {known: x.xreplace(root) for known, x in solved.items()} | root


def _zeros(expression: Expr) -> Iterator[Coincidence]:
    """What vanishes if a term of a sum does, or if two terms have one order and cancel."""
    moving = {d, *ARGUMENTS, *filter(meaning, expression.free_symbols)}
    for part in (expression, *sp.ordered(expression.atoms(sp.Add))):
        terms: dict[Expr, Expr] = defaultdict(lambda: sp.S.Zero)
        for weight, order in _terms(part, moving):
            terms[order] += weight
        for weight in terms.values():
            factors = (x.as_base_exp()[0] for x in sp.Mul.make_args(weight))
            yield from ((x,) for x in factors if x.free_symbols)
        for (one, a), (other, b) in combinations(terms.items(), 2):
            base, exponent = sp.powsimp(one / other).as_base_exp()
            if exponent.free_symbols and base.has(*moving) and not exponent.has(*moving):
                yield exponent, a + b


def _terms(x: Expr, moving: set[Expr]) -> Iterator[tuple[Expr, Expr]]:
    """Each term as a weight that does not move with d, and the rest of it."""
    for term in sp.Add.make_args(x):
        weight, rest = term.as_independent(*moving, as_Add=False)
        inner = _terms(rest, moving) if rest.is_Add else [(sp.S.One, rest)]
        yield from ((weight * own, order) for own, order in inner)
