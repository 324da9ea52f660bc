"""Whether a kernel is positive definite, read from the way that it is built.

Proofs rest on the answer, so each rule here is a theorem that holds in every dimension. A kernel
that is definite only in a few, such as sin(t)/t of the distance t, must match none of them.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache

import numpy as np
import sympy as sp

from hdasym.model.expressions import Expr, d
from hdasym.model.kernels import ARGUMENTS, CENTRED, Kernel, dist2, xx, xy, yy
from hdasym.model.matern import Matern
from hdasym.model.sums import Sum, involves_both, on_a_line, swapped
from hdasym.model.sums import x as of_x
from hdasym.model.sums import y as of_y
from hdasym.theory.errors import Undecided
from hdasym.theory.series.field import Asymptotic
from hdasym.theory.series.terms import DEPTHS, deepening

_LONGEST_TO_RESPELL, _HIGHEST_TO_RESPELL = 80, 8  # operations and powers; factoring is slow beyond
_MOST_UNKNOWNS, _MOST_DERIVATIVES = 8, 4
_T, _SQUARED_LENGTH = sp.Dummy("t", real=True), sp.Dummy("s", positive=True)
_POSITIVE = frozendict({x: sp.Dummy(positive=True) for x in (xx, yy)})  # so that roots split
# Beside other arguments, the centred inner products count as those of some unknown features.
_FEATURE = sp.sin(sp.Dummy(real=True) * of_x)
_CENTRED_AS_SUMS = frozendict(
    {
        CENTRED[xy]: Sum(_FEATURE * swapped(_FEATURE)),
        CENTRED[xx]: Sum(_FEATURE**2),
        CENTRED[yy]: Sum(swapped(_FEATURE) ** 2),
    }
)
_USUAL = frozendict({dummy: x for x, dummy in _POSITIVE.items()})


@lru_cache(maxsize=1024)
def gives_distances(kernel: Kernel) -> bool:
    """Whether it is shown to be conditionally positive definite, which is all that is needed."""
    return any(map(_conditional, _spellings(kernel)))


@lru_cache(maxsize=1024)
def decreases_with_distance(kernel: Kernel) -> bool:
    """Whether it is shown to order pairs of points just as their Euclidean distance does."""
    if (profile := _profile(kernel)) is None:
        return False
    # A definite kernel falls strictly unless it is constant, which a parameter could make it.
    if profile.free_symbols <= {dist2, d} and _conditional(profile):
        return True
    if isinstance(profile, Matern) and _conditional(profile):
        return bool(
            profile.args[1].xreplace({dist2: _SQUARED_LENGTH}).diff(_SQUARED_LENGTH).is_positive
        )
    profile = profile.xreplace({dist2: _SQUARED_LENGTH})
    slope = profile.diff(_SQUARED_LENGTH)
    return not _may_jump(profile) and bool(slope.is_negative or _factored(slope).is_negative)


def _may_jump(profile: Expr) -> bool:
    """Whether it may have a pole inside it, across which it can rise whatever its slope."""
    divisors = [p.base for p in profile.atoms(sp.Pow) if not p.exp.is_nonnegative]
    divisors += [sp.cos(*f.args) for f in profile.atoms(sp.tan)]
    return any(x.has(_SQUARED_LENGTH) and x.is_zero is not False for x in divisors)


def is_a_norm_power(kernel: Kernel) -> bool:
    """Whether its squared distance is a multiple of a power of the Euclidean one."""
    coupling = _profile(kernel) or _coupling(kernel.expression)
    shape = coupling.as_independent(*ARGUMENTS, as_Add=False)[1]
    base, exponent = shape.as_base_exp()
    return bool(shape == xy or (base == dist2 and exponent.is_positive))


def describe(kernel: Kernel) -> str:
    """The kernel's definiteness for all large d, in words."""
    if any(map(_positive, _spellings(kernel))):
        return "positive definite"
    if gives_distances(kernel):
        return "conditionally positive definite"
    return "indefinite" if _has_negative_direction(kernel) else "not shown to be positive definite"


def _spellings(kernel: Kernel) -> Iterator[Expr]:
    """The kernel as it was typed, and in other forms that the rules may recognise."""
    x = _with_nonzero_divisors(kernel.expression)
    if _is_constant(x.xreplace({centred: sp.Dummy() for centred in CENTRED.values()})):
        x = x.xreplace({centred: name for name, centred in CENTRED.items()})  # as in `pearson`
    x = x.xreplace(_CENTRED_AS_SUMS)
    yield x
    if not _is_short(x):
        return
    yield _factored(x)
    if x.has(xx) and x.has(xy, dist2):
        for same in ({xy: (xx + yy - dist2) / 2}, {dist2: xx + yy - 2 * xy}):
            yield sp.powsimp(x.xreplace(same)).replace(_is_compound, sp.expand_mul)
    if x.is_polynomial(*ARGUMENTS):
        yield sp.expand(x)


def _is_compound(x: Expr) -> bool:
    return bool(x.is_Add or (x.is_Mul and x.is_polynomial(*ARGUMENTS)))


def _is_short(x: Expr) -> bool:
    high = any(p.exp.is_Rational and abs(p.exp.p) > _HIGHEST_TO_RESPELL for p in x.atoms(sp.Pow))
    return not high and sp.count_ops(x) <= _LONGEST_TO_RESPELL


def _factored(x: Expr) -> Expr:
    """x factored, if that is sure to be quick. Each function's value counts as one unknown.

    Left to itself, sympy would take exp(999·t) for a polynomial of degree 999 in exp(t).
    """
    opaque = {*x.atoms(sp.Function), *(p for p in x.atoms(sp.Pow) if not p.exp.is_Rational)}
    names = {f: sp.Dummy(positive=f.is_positive) for f in sp.ordered(opaque)}
    masked = x.xreplace(names)
    roots = (p for p in masked.atoms(sp.Pow) if not p.exp.is_Integer)
    if not _is_short(x) or len({*masked.free_symbols, *roots}) > _MOST_UNKNOWNS:
        return x
    return sp.factor(masked, deep=True).xreplace({name: f for f, name in names.items()})


def _with_nonzero_divisors(x: Expr) -> Expr:
    """The kernel has no value where a parameter that it divides by is zero, so that one is not."""
    divisors = {p.base for p in x.atoms(sp.Pow) if p.base.is_Symbol and p.exp.is_negative}
    doubtful = (name for name in divisors - {*ARGUMENTS} if name.is_zero is None)
    return x.xreplace({p: sp.Dummy(p.name, **p.assumptions0, zero=False) for p in doubtful})


@lru_cache(maxsize=1024)
def _profile(kernel: Kernel) -> Expr | None:
    """The kernel as a function of dist2 alone, up to terms f(x) + f(y); None if it is not one."""
    if not kernel.expression.has(xx, dist2) or kernel.expression.has(Sum):
        return None
    couplings = map(_coupling, _spellings(kernel))
    return next((x for x in couplings if x.free_symbols & {*ARGUMENTS} == {dist2}), None)


def _coupling(x: Expr) -> Expr:
    """The terms that involve both points. The others cancel in every distance."""
    return sp.Add(*filter(involves_both, sp.Add.make_args(x)))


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
    return 1 if x.is_nonnegative else -1 if x.is_nonpositive else None


def _terms(x: Expr) -> Iterator[tuple[Expr, Expr]]:
    """x as a sum of constant weights times parts that are no sums. The constant's part is 1."""
    weight, rest = x.as_independent(*ARGUMENTS, as_Add=False)
    if not rest.is_Add:
        yield weight, rest
        return
    constant, varying = rest.as_independent(*ARGUMENTS, as_Add=True)
    for term in (*[constant] * (constant != 0), *varying.as_ordered_terms()):
        yield from ((weight * own, part) for own, part in _terms(term))


def _positive(x: Expr) -> bool:
    """Whether x is shown to be positive definite."""
    if _is_constant(x):
        return _eventual_sign(x) == 1
    by_terms = all(_eventual_sign(w) == 1 and _positive_part(part) for w, part in _terms(x))
    return by_terms or _falls_completely(x) or _is_series_in_a_cosine(x)


def _positive_part(x: Expr) -> bool:
    """The same for what is no sum: by Schur's theorem on products, and by Schoenberg's."""
    if x in (1, xy):
        return True
    if isinstance(x, Sum):
        return _positive(on_a_line(x.args[0]))
    if isinstance(x, Matern):
        return _is_constant(x.args[0]) and _negative_type(x.args[1] ** 2)
    coupled = list(filter(involves_both, sp.Mul.make_args(x)))
    if not coupled:
        own = x.as_independent(yy, of_y, as_Add=False)[0]
        return bool(x == own * swapped(own))
    if x.is_Mul:
        alone = sp.Mul(*(factor for factor in x.args if factor not in coupled))
        return _positive(alone) and all(map(_positive, coupled))
    if isinstance(x, sp.sinh | sp.cosh):  # their power series have no negative term
        return _positive(x.args[0])
    base, exponent = x.as_base_exp()
    if _is_constant(base):
        return bool(base.is_positive) and _conditional(exponent * sp.log(base))
    if exponent == 1 or not _is_constant(exponent):
        return False
    if exponent.is_integer and exponent.is_nonnegative:
        return _positive(base)
    return _eventual_sign(exponent) == -1 and _negative_type(base)


def _conditional(x: Expr) -> bool:
    """Whether x is shown to be conditionally positive definite."""
    terms = list(_terms(x))
    single = sp.Add(*(w * part for w, part in terms if _coupling(part) == 0))
    if single != swapped(single):
        return False
    rules: dict[int | None, Callable[[Expr], bool]] = {1: _conditional_part, -1: _negative_part}
    coupled = ((rules.get(_eventual_sign(w)), part) for w, part in terms if _coupling(part) != 0)
    return (
        all(rule and rule(part) for rule, part in coupled)
        or _falls_completely(x, any_level=True)
        or _is_series_in_a_cosine(x, any_level=True)
    )


def _conditional_part(x: Expr) -> bool:
    """The same for what is no sum of terms."""
    return _conditional(on_a_line(x.args[0])) if isinstance(x, Sum) else _positive(x)


def _negative_type(x: Expr) -> bool:
    """Whether x is never negative and −x is conditionally positive definite, as with dist2.

    Such an x is at least the mean of x at (p, p) and at (q, q), so its diagonal decides its sign.
    """
    return _conditional(-x) and _never_negative_on_diagonal(x)


def _negative_part(x: Expr) -> bool:
    """Whether −x is conditionally positive definite, for an x that is no sum."""
    if isinstance(x, Sum):
        return _conditional(-on_a_line(x.args[0]))
    if isinstance(x, sp.log):
        return _negative_type(x.args[0])
    if x.is_Pow and _is_constant(x.exp):
        return bool(x.exp.is_positive and (1 - x.exp).is_nonnegative) and _negative_type(x.base)
    return bool(x == dist2)


def _never_negative_on_diagonal(x: Expr) -> bool:
    s = _SQUARED_LENGTH
    value = x.xreplace({dist2: sp.S.Zero, xy: s, xx: s, yy: s, of_y: of_x})
    if not value.has(s, of_x):
        return bool(value.is_finite is not False and _eventual_sign(value) == 1)
    return bool(value.is_nonnegative or _factored(value).is_nonnegative)


def _falls_completely(x: Expr, *, any_level: bool = False) -> bool:
    """Whether x is a completely monotone function of dist2, as the Matérn kernels are.

    It is if it is not negative and minus its derivative is one. With `any_level`, its sign is free.
    """
    if x.free_symbols & {*ARGUMENTS} != {dist2} or not _is_short(x):
        return False
    profile = x.xreplace({dist2: _SQUARED_LENGTH})
    # Across a jump or a pole, a derivative would say nothing.
    smooth = all(isinstance(f, sp.exp) for f in profile.atoms(sp.Function)) and all(
        p.base.is_positive for p in profile.atoms(sp.Pow)
    )
    for _ in range(_MOST_DERIVATIVES if smooth else 0):
        if not (any_level or profile.is_nonnegative or _factored(profile).is_nonnegative):
            return False
        profile, any_level = _factored(-profile.diff(_SQUARED_LENGTH)), False
        weight, rest = profile.xreplace({_SQUARED_LENGTH: dist2}).as_independent(
            dist2, as_Add=False
        )
        falls = weight != 0 and _eventual_sign(weight) == 1
        if falls and all(map(_positive_part, sp.Mul.make_args(rest))):
            return True
    return False


def _is_series_in_a_cosine(x: Expr, *, any_level: bool = False) -> bool:
    """Whether x is g(xx)·g(yy)·f(u), as the arcsine and arc-cosine kernels are.

    Here u is a positive definite kernel that is at most 1, and f has a power series with no
    negative term. With `any_level` and no g, the constant term is free.
    """
    for u in {angle.args[0] for angle in x.atoms(sp.asin, sp.acos)} if _is_short(x) else ():
        if not (_positive(u) and _never_negative_on_diagonal(1 - u)):
            continue
        in_t, slope = x.subs(u, _T), u.diff(xy)
        if slope != 0 and not slope.has(xy):  # x·y may also stand outside u
            in_t = in_t.xreplace({xy: (_T - u.xreplace({xy: 0})) / slope})
        if in_t.has(*ARGUMENTS):
            in_t = _factored(in_t.xreplace(_POSITIVE)).xreplace(_USUAL)
        scale, f = in_t.as_independent(_T, as_Add=False)
        if _eventual_sign(scale.as_independent(*ARGUMENTS, as_Add=False)[0]) == -1:
            scale, f = -scale, -f
        free = any_level and _is_constant(scale)
        if _is_constant(f) and _positive(scale) and _has_no_negative_term(f, free):
            return True
    return False


@lru_cache(maxsize=256)
def _has_no_negative_term(f: Expr, any_level: bool) -> bool:
    """Whether that is so of the power series of f in t, which converges on all of (−1, 1)."""
    root = sp.Dummy(positive=True)  # √(1 − t²)
    angle = sp.Dummy(real=True)  # asin(t)

    def is_root(x: Expr) -> bool:
        return bool(x.is_Pow and (2 * x.exp).is_odd and sp.expand(x.base) == 1 - _T**2)

    f = f.xreplace({sp.acos(_T): sp.pi / 2 - angle, sp.asin(_T): angle})
    f = f.replace(is_root, lambda x: root ** (2 * x.exp))
    # The series of asin(t), of 1/√(1 − t²) and of t have no negative term, so neither has a
    # polynomial in them with no negative coefficient. Derivatives remove the root itself.
    if not f.is_polynomial(_T, root, angle):
        return False
    for _ in range(_MOST_DERIVATIVES):
        f = sp.expand(sp.rem(sp.expand(f * root**9), _T**2 + root**2 - 1, _T) / root**9)
        parts = (term.as_independent(_T, root, angle, as_Add=False) for term in sp.Add.make_args(f))
        if all(_eventual_sign(w) == 1 and not sp.numer(part).has(root) for w, part in parts):
            return True
        if not (any_level or _eventual_sign(f.xreplace({_T: 0, root: 1, angle: 0})) == 1):
            return False
        f, any_level = f.diff(_T) + (f.diff(angle) - _T * f.diff(root)) / root, False
    return False


def _has_negative_direction(kernel: Kernel) -> bool:
    """Look for a few points whose centred kernel matrix has a clearly negative eigenvalue."""
    if kernel.expression.free_symbols - {xy, xx, yy, dist2, d}:
        return False
    # This d is far above the kernel's own numbers, so that it stands for all large d.
    largest = max(max(abs(x.p), x.q) for x in (sp.S.One, *kernel.expression.atoms(sp.Rational)))
    dimension = float(min(largest**2, 2**200) * 2**20)
    points = np.sin(np.arange(1, 25)[:, None] ** 2 * np.sqrt([2, 3, 5]))
    for scale in 2.0 ** np.arange(-6, 10 + math.log2(dimension)):
        gram = scale**2 * points @ points.T
        norms = np.diag(gram)[:, None]
        with np.errstate(all="ignore"):
            squares = abs(norms + norms.T - 2 * gram)
            k = kernel.on_arrays({xy: gram, xx: norms, yy: norms.T, dist2: squares}, dimension)
            centred = k - k.mean(0) - k.mean(1, keepdims=True) + k.mean()
        # The threshold is far above rounding.
        if np.isfinite(centred).all() and np.linalg.eigvalsh(centred)[0] < -1e-6 * abs(k).max():
            return True
    return False
