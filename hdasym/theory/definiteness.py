"""Whether a kernel is positive definite, read from the way that it is built."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache

import numpy as np
import sympy as sp

from hdasym.model.expressions import Expr, d
from hdasym.model.kernels import ARGUMENTS, Kernel, dist2, xx, xy, yy
from hdasym.theory.errors import Undecided
from hdasym.theory.series.field import Asymptotic
from hdasym.theory.series.terms import DEPTHS, deepening


@lru_cache(maxsize=1024)
def gives_distances(kernel: Kernel) -> bool:
    """Whether it is shown to be conditionally positive definite, which is all that is needed."""
    return all(_positive(term) or _bernstein(-term) for term in _coupling_terms(kernel))


@lru_cache(maxsize=1024)
def decreases_with_distance(kernel: Kernel) -> bool:
    """Whether it is shown to order pairs of points just as their Euclidean distance does."""
    terms = _coupling_terms(kernel)
    radial = bool(terms) and not any(term.has(xy, xx, yy) for term in terms)
    # A definite kernel falls strictly unless it is constant, which a parameter could make it.
    fixed = kernel.expression.free_symbols <= {dist2, xx, yy, d}
    return radial and ((fixed and gives_distances(kernel)) or _falls(sp.Add(*terms)))


def is_a_norm_power(kernel: Kernel) -> bool:
    """Whether its squared distance is a multiple of a power of the Euclidean one."""
    terms = _coupling_terms(kernel)
    shape = terms[0].as_independent(*ARGUMENTS, as_Add=False)[1] if len(terms) == 1 else sp.S.One
    base, exponent = shape.as_base_exp()
    return bool(shape == xy or (base == dist2 and exponent.is_positive))


def describe(kernel: Kernel) -> str:
    """The kernel's definiteness for all large d, in words."""
    if _positive(kernel.expression):
        return "positive definite"
    if gives_distances(kernel):
        return "conditionally positive definite"
    return "indefinite" if _has_negative_direction(kernel) else "not shown to be positive definite"


def _coupling_terms(kernel: Kernel) -> list[Expr]:
    """The terms that involve both points. The others cancel in every distance."""
    terms = sp.Add.make_args(kernel.expression)
    return [t for t in terms if t.has(xy, dist2) or (t.has(xx) and t.has(yy))]


def _falls(profile: Expr) -> bool:
    t = sp.Dummy(positive=True)
    return bool(profile.xreplace({dist2: t}).diff(t).is_negative)


def _is_constant(x: Expr) -> bool:
    return not x.has(*ARGUMENTS)


def _eventual_sign(x: Expr) -> int | None:
    """For a constant: −1 if it is negative for all large d, 1 if it is not, None if not known.

    A function of d that ends up at zero gets None, since it may make the kernel constant.
    """
    if x.free_symbols == {d} and not x.is_positive:
        with suppress(Undecided):
            return deepening(lambda: Asymptotic().sign(x), DEPTHS) or None
        return -1 if x.is_negative else None
    return -1 if x.is_negative else 1 if x.is_nonnegative else None


def _in_cone(x: Expr, member: Callable[[Expr], bool]) -> bool:
    """Whether x is a sum of members and constants, with weights that are not negative."""
    if _is_constant(x):
        return _eventual_sign(x) == 1
    weight, rest = x.as_independent(*ARGUMENTS, as_Add=False)
    side = _eventual_sign(weight)
    if not rest.is_Add:
        return side == 1 and member(rest)
    constant, varying = rest.as_independent(*ARGUMENTS, as_Add=True)
    terms = (constant, *sp.Add.make_args(varying))
    return side is not None and all(_in_cone(side * term, member) for term in terms)


def _bernstein(x: Expr) -> bool:
    """A function of dist2 that is not negative and has a completely monotone derivative."""

    def member(y: Expr) -> bool:
        if isinstance(y, sp.log):
            return _bernstein(y.args[0] - 1)
        if y.is_Pow and _is_constant(y.exp):
            return bool(y.exp.is_positive and (1 - y.exp).is_nonnegative) and _bernstein(y.base)
        return bool(y == dist2)

    return _in_cone(x, member)


def _positive(x: Expr) -> bool:
    """Positive definite by the closure rules: sums, products, exp, and Schoenberg's theorem."""

    def member(y: Expr) -> bool:
        if not y.has(xy, dist2) and (own := y.as_independent(yy, as_Add=False)[0]) != 1:
            return bool(y == own * own.xreplace({xx: yy}))
        if y.is_Mul and y.has(xy, dist2):
            alone, coupled = y.as_independent(xy, dist2, as_Add=False)
            return _positive(alone) and all(map(_positive, sp.Mul.make_args(coupled)))
        if isinstance(y, sp.exp):
            terms = sp.Add.make_args(y.args[0].as_independent(*ARGUMENTS, as_Add=True)[1])
            return all(_positive(term) or _bernstein(-term) for term in terms)
        if y.is_Pow and _is_constant(y.exp):
            whole = y.exp.is_integer and y.exp.is_nonnegative
            return _positive(y.base) if whole else bool(y.exp.is_nonpositive and _bernstein(y.base))
        return bool(y == xy)

    return _in_cone(x, member)


def _has_negative_direction(kernel: Kernel) -> bool:
    """Look for a few points whose centred kernel matrix has a clearly negative eigenvalue."""
    if kernel.expression.free_symbols - {*ARGUMENTS, d}:
        return False
    # This d is far above the kernel's own numbers, so that it stands for all large d.
    largest = max(max(abs(x.p), x.q) for x in (sp.S.One, *kernel.expression.atoms(sp.Rational)))
    dimension = float(min(largest**2, 2**200) * 2**20)
    points = np.sin(np.arange(1, 25)[:, None] ** 2 * np.sqrt([2, 3, 5]))
    for scale in 2.0 ** np.arange(-6, 10 + math.log2(dimension)):
        gram = scale**2 * points @ points.T
        norms = np.diag(gram)[:, None]
        with np.errstate(all="ignore"):
            k = kernel.on_arrays(gram, norms, norms.T, abs(norms + norms.T - 2 * gram), dimension)
            centred = k - k.mean(0) - k.mean(1, keepdims=True) + k.mean()
        # The threshold is far above rounding.
        if np.isfinite(centred).all() and np.linalg.eigvalsh(centred)[0] < -1e-6 * abs(k).max():
            return True
    return False
