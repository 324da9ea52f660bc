"""Exact moments: of the Marchenko-Pastur density, and of Wishart matrices of finite size."""

from collections import Counter
from collections.abc import Iterator
from functools import cache

import sympy

RATIO = sympy.Symbol("lambda", positive=True)
P, N = sympy.symbols("p n", positive=True, integer=True)


@cache
def density_moment(order: int) -> sympy.Expr:
    """∫ xᵏ √((λ₊ − x)(x − λ₋)) / (2πλx) dx as an expression in RATIO. Order 0 gives the mass.

    With s = √λ and z = e^(iθ), putting x = (1 − sz)(1 − s/z) turns it into the contour integral
    (1/πi) ∮ xᵏ⁻¹ sin²θ dz/z around the unit circle: twice the sum of the residues inside.
    """
    s, z = sympy.Symbol("s", positive=True), sympy.Symbol("z")
    x = (1 - s * z) * (1 - s / z)
    integrand = -((z - 1 / z) ** 2) / 2 * x ** (order - 1) / z
    if order:  # a Laurent polynomial, whose only pole is 0
        return sympy.expand(integrand).coeff(z, -1).subs(s, sympy.sqrt(RATIO))

    def mass(pole: sympy.Expr) -> sympy.Expr:
        residues = (sympy.residue(sympy.factor(integrand), z, at) for at in (0, pole))
        return sympy.simplify(sum(residues)).subs(s, sympy.sqrt(RATIO))

    return sympy.Piecewise((mass(s), RATIO <= 1), (mass(1 / s), True))


@cache
def wishart_moment(order: int) -> sympy.Expr:
    """E tr(Wᵏ) / p for W = GᵀG / n with G a real n × p Ginibre matrix, in P and N.

    The trace is a sum of products of 2k entries of G. By Wick's formula, each way of pairing those
    entries gives n for every row index that it leaves free, and p for every such column index.
    """
    # Entries 2t and 2t + 1 share row t; entries 2t − 1 and 2t share column t.
    rows = [entry // 2 for entry in range(2 * order)]
    columns = [(entry + 1) // 2 % order for entry in range(2 * order)]
    powers = Counter(
        (_free(rows, pairs), _free(columns, pairs)) for pairs in _pairings(list(range(2 * order)))
    )
    total = sum(ways * N**a * P**b for (a, b), ways in powers.items())
    return sympy.expand(total / (P * N**order))


def wishart_limit(order: int) -> sympy.Expr:
    """The limit of `wishart_moment` as n → ∞ with p = λn, a polynomial in RATIO."""
    return sympy.expand(wishart_moment(order).subs(P, RATIO * N)).coeff(N, 0)


def _pairings(entries: list[int]) -> Iterator[list[tuple[int, int]]]:
    if not entries:
        yield []
    for other in entries[1:]:
        for pairs in _pairings([entry for entry in entries[1:] if entry != other]):
            yield [(entries[0], other), *pairs]


def _free(indices: list[int], pairs: list[tuple[int, int]]) -> int:
    """How many indices remain distinct once paired entries must have equal ones."""
    for a, b in pairs:
        indices = [indices[a] if index == indices[b] else index for index in indices]
    return len(set(indices))
