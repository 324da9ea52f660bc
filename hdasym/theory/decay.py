"""The order at which the error of a consistent case falls.

A replicate can fail only if one of the rule's margins changes sign. Bernstein's inequality, in
Hanson and Wright's form for the squares, bounds the chance of that by exp(−c·R). R is the lesser of
the margin's squared number of deviations, and the number of times that the largest eigenvalue of a
Σ fits into the margin. Heavy tails leave only a power of d, by Fuk and Nagaev's inequality.
"""

from collections.abc import Iterator
from typing import NamedTuple

import sympy as sp
from gmpy2 import mpq

from hdasym.model.expressions import Expr
from hdasym.model.kernels import median
from hdasym.model.moments import remembered
from hdasym.theory.analysis import Analysis
from hdasym.theory.errors import Undecided
from hdasym.theory.geometry import Entry
from hdasym.theory.limits import Limits, root
from hdasym.theory.margins import LinearForm, Margin, entries
from hdasym.theory.notation import text
from hdasym.theory.prediction import Finding
from hdasym.theory.series.constants import from_sympy
from hdasym.theory.series.terms import LOG, ONE, Order, largest, outgrows, product

_HIGHEST_POWER = 6  # of the noise, in a remainder whose lower powers vanish


class _Room(NamedTuple):
    """How far the noise may go before a margin can change sign. None is no limit."""

    deviations: Order | None  # in its own standard deviations
    length: Order | None  # as a change in one ‖e‖² or e·e'


def decay(analysis: Analysis, finding: Finding) -> str | None:
    """A bound on the error for some c > 0, such as "exp(-c*d)", where a rule shows consistency."""
    if not (finding.certain and finding.prediction == "consistent"):
        return None
    if analysis.case.kernel.sees_coordinates or median in analysis.case.kernel.arguments:
        return None  # the inequalities here are for quadratic forms
    try:
        bound = analysis.expanding(lambda: _bound(analysis.limits, [x for x, _ in finding.margins]))
    except Undecided:
        return None
    return bound and text(bound)


def _bound(limits: Limits, margins: list[Margin]) -> Expr | None:
    """The order of the chance that one of these margins changes sign."""
    classes = range(len(limits.moments.populations))
    rooms = [room for margin in margins for room in _rooms(limits, margin)]
    deviations = min((x.deviations for x in rooms if x.deviations), default=None)
    length = min((x.length for x in rooms if x.length), default=None)
    noisy = [a for a in classes if not limits.moments.is_degenerate(a)]
    if deviations is None or length is None:
        return None
    if powers := [order for a in noisy for order in _heavy_tails(limits, a, length, deviations)]:
        return sp.Symbol("c") * max(powers).expression()
    tails = (_light_tail(limits, a, length, deviations) for a in noisy)
    rate = min(deviations.raised(mpq(2)), *tails)
    return sp.exp(-sp.Symbol("c") * rate.expression()) if outgrows(rate, ONE) else None


def _rooms(limits: Limits, margin: Margin) -> Iterator[_Room]:
    limits = limits.euclidean if margin.euclidean else limits
    if (mean := limits.mean(margin.form).order()) is None:
        raise Undecided("a margin's order is not known")
    for form in margin.noisy:
        slopes = [x.weight.trimmed().bound for x in limits.point_noise(form)]
        for a, b, _ in limits.pair_noise(form):
            overlap = limits.moments.trace_product(a, b).order()
            slopes.append(root(_over(limits.pair_variance(a, b).trimmed().bound, overlap)))
        noise = root(largest(x.trimmed().bound for x in limits.variances(form)))
        yield _Room(_over(mean, noise), _over(mean, largest(slopes)))
        if limits.remainder(form):
            yield _room_for_curvature(limits, form, mean)
        elif limits.kernel.expression.has(sp.Abs, sp.Min, sp.Max):
            raise Undecided("the kernel is straight only as far as its next corner")


def _room_for_curvature(limits: Limits, form: LinearForm, mean: Order) -> _Room:
    """The room within which what the delta method leaves out stays below the margin."""
    ratio = _over(mean, limits.remainder(form))
    assert ratio
    for power in range(2, _HIGHEST_POWER + 1):
        deviations = ratio.raised(mpq(1, power))
        # An order cannot say "a small multiple of", so the test is made a logarithm short.
        wider = _WiderNoise(limits, deviations.times(LOG.raised(mpq(-1))))
        if outgrows(mean, wider.remainder(form)):
            scatters = (x for entry, _ in entries(form) for x in limits.scatter(entry).values())
            return _Room(deviations, product(deviations, min(filter(None, scatters))))
    raise Undecided("the kernel bends too fast")


class _WiderNoise(Limits):
    """The limits if the noise of every argument were larger by a `factor`."""

    def __init__(self, limits: Limits, factor: Order) -> None:
        super().__init__(limits.moments, limits.kernel)
        self.factor = factor

    @remembered
    def scatter(self, entry: Entry) -> dict[Expr, Order | None]:
        return {name: product(x, self.factor) for name, x in super().scatter(entry).items()}


def _light_tail(limits: Limits, a: int, length: Order, deviations: Order) -> Order:
    """R, where one large variable of class a overturns a margin with a chance of exp(−c·R)."""
    blocks, population = _blocks(limits, a), limits.moments.populations[a]
    eigenvalue = largest([*(variance for _, variance in blocks), limits.spike(a)])
    assert eigenvalue
    square = length.times(eigenvalue.raised(mpq(-1)))
    if population.noise.gaussian or population.noise.bounded:
        return square
    # The other law is the gamma, with a tail like exp(−z). One z may act through its square, or
    # through a linear term, where its share of the deviation is at most 1/√(its block's size).
    size = ONE if population.correlation.shared_factor else min(size for size, _ in blocks)
    return min(square.raised(mpq(1, 2)), deviations.times(size.raised(mpq(1, 2))))


def _heavy_tails(limits: Limits, a: int, length: Order, deviations: Order) -> Iterator[Order]:
    """The chances that one large variable of class a overturns a margin."""
    noise = limits.moments.populations[a].noise
    if noise.tail_index is None:
        return
    nu = from_sympy(noise.tail_index)
    yield deviations.raised(-nu)
    coordinates = [] if noise.shared_scale else _blocks(limits, a)
    for count, variance in [(ONE, limits.spike(a)), *coordinates]:
        if variance:
            yield count.times(variance.times(length.raised(mpq(-1))).raised(nu / 2))


def _blocks(limits: Limits, a: int) -> list[tuple[Order, Order | None]]:
    """The orders of the size and of the variance, in each block where class a has noise."""
    m, population = limits.moments, limits.moments.populations[a]
    if population.noise.varies_with_d or (
        population.correlation.varies_with_d and not population.correlation.shared_factor
    ):
        raise Undecided("a law changes with d")
    orders = zip((x.order() for x in m.sizes), (x.order() for x in m.variances[a]), strict=True)
    return [(size, variance) for size, variance in orders if size and variance]


def _over(order: Order | None, other: Order | None) -> Order | None:
    """The order of a ratio, or None if either is zero."""
    return product(order, other and other.raised(mpq(-1)))
