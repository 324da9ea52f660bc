"""Whether a margin outgrows its noise as d → ∞.

`Series.bound` is an upper bound on a size, and `Series.order` a size that is attained. A margin has
its sign if it outgrows a bound on its noise. To be random, it needs noise of an attained order.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import cast

import sympy as sp
from gmpy2 import mpq

from hdasym.model.expressions import Expr
from hdasym.model.kernels import Kernel, median, xy
from hdasym.model.moments import Moments, remembered
from hdasym.model.scenario import Scenario
from hdasym.model.sums import sees_coordinates, summand
from hdasym.theory.errors import TermsCancel, Undecided
from hdasym.theory.fluctuations import Fluctuations, PointNoise
from hdasym.theory.geometry import Entry, derivative
from hdasym.theory.margins import LinearForm, Margin, entries
from hdasym.theory.ranges.field import Parametric
from hdasym.theory.ranges.median import median_variable
from hdasym.theory.series.field import KAPPAS, MOMENTS, Asymptotic, Extended
from hdasym.theory.series.terms import D, Order, Series, largest, outgrows, product
from hdasym.theory.signs import Sign
from hdasym.theory.sums import SumSeries

LINEAR = Kernel("linear", xy)


class SeriesMoments(Moments):
    """The moments as series. A proof can treat those that decide a margin's mean as unknowns."""

    field: Asymptotic

    def __init__(self, scenario: Scenario, field: Asymptotic) -> None:
        super().__init__(scenario, field)
        self.fixed_sizes  # noqa: B018 - it may turn on a parameter's sign, so settle it with the rest

    @remembered
    def dot(self, a: int, b: int) -> Series:
        return self.field.abbreviated(super().dot(a, b), MOMENTS, single=True)

    @remembered
    def trace(self, a: int) -> Series:
        return self.field.abbreviated(super().trace(a), MOMENTS)

    @remembered
    def delta(self, a: int, b: int) -> Series:
        if self.field.symbolic:  # name the inner products first, so that Δ is written in them
            self.dot(a, a), self.dot(b, b), self.dot(a, b)
        return self.field.abbreviated(super().delta(a, b), MOMENTS)


def root(order: Order | None) -> Order | None:
    """The order of a standard deviation, from that of the variance."""
    return order and order.raised(mpq(1, 2))


def _finite(value: Extended) -> Series:
    if not isinstance(value, Series):
        raise Undecided("the kernel is not smooth at the expected inner products")
    return value


def _reaches(variances: Iterable[Series], size: Order | None, *, strictly: bool = False) -> bool:
    """Whether one of these variances has a root that attains this size, or outgrows it."""

    def enough(order: Order | None) -> bool:
        return outgrows(order, size) if strictly else bool(order and not outgrows(size, order))

    return any(enough(root(part.bound)) and enough(root(part.order())) for part in variances)


class Limits(Fluctuations):
    """The κs and their noise as series in d. O(·) around a random quantity is O_P(·)."""

    field: Asymptotic
    sums: SumSeries
    sum_moments = SumSeries

    @cached_property
    def euclidean(self) -> Limits:
        """The same under the linear kernel."""
        return Limits(self.moments, LINEAR)

    def at(self, formula: Expr, entry: Entry) -> Series:
        return _finite(super().at(formula, entry))

    @remembered
    def kappa(self, entry: Entry) -> Series:
        return self.field.abbreviated(super().kappa(entry), KAPPAS)

    def sign_of(self, value: Series) -> int:
        return value.sign()

    def weighted_median(self, values: list[Series], counts: list[Expr]) -> Series:
        field, order = self.field, values[0].bound
        alike = all(len(z.terms) == 1 and not z.error and z.bound == order for z in values)
        if isinstance(field, Parametric) and alike and order:
            numbers = [z.terms[0][1] for z in values], list(map(field.constant, counts))
            if (variable := median_variable(field.algebra, *numbers)) is not None:
                return Series([(order, variable)])
        return cast(Series, super().weighted_median(values, counts))

    def sum_variance(self, argument: Expr, a: int, b: int) -> Series:
        return self.sums.variance(summand(argument), a, b)

    def pair_variance_of_sums(self, a: int, b: int) -> Series:
        names = (name for name in self.arguments(Entry(a, b)) if name != median)
        slopes = {summand(name): self.slope(Entry(a, b), name) for name in names}
        return self.sums.pair_variance(slopes, a, b)

    def added_by_point(self, a: int, shares: Mapping[Entry, Series]) -> PointNoise:
        """Beside sums that see coordinates, only a bound is known."""
        noise = self.added_by_inner_products(a, shares)
        if not self.kernel.sees_coordinates:
            return noise
        parts = [noise.linear, noise.quadratic]
        for entry, share in shares.items():
            for name in filter(sees_coordinates, self.arguments(entry)):
                slope = self.slope(entry, name) * share
                parts.append(slope * slope * self.argument_variances(entry)[name])
        return PointNoise(a, Series(), Series(error=largest(x.bound for x in parts)), Series())

    @remembered
    def sign(self, margin: Margin) -> Sign:
        """Positive or negative by Chebyshev's inequality, or else random or unknown."""
        if margin.euclidean:
            return self.euclidean.sign(margin._replace(euclidean=False))
        mean = self.mean(margin.form).trimmed()
        order = mean.order()
        with suppress(Undecided):
            kinds = (entry for form in margin.noisy for entry, _ in entries(form))
            crude = largest(map(self._deviation, kinds))
            if outgrows(order, crude):
                return Sign(mean.sign())
            if crude and not any(outgrows(crude, self.remainder(f)) for f in margin.noisy):
                return Sign.UNKNOWN  # no form is nearly linear in its noise
        try:
            # That bound ignores noise that cancels between entries. The delta method does not.
            noise = largest(map(self.noise, margin.noisy))
        except Undecided:
            return Sign.UNKNOWN
        if outgrows(order, noise):
            return Sign(mean.sign())
        if order is None and outgrows(mean.bound, noise):
            raise TermsCancel
        random = any(self._can_overturn(form, mean.bound) for form in margin.noisy)
        return Sign.RANDOM if random else Sign.UNKNOWN

    def is_critical(self, margin: Margin) -> bool:
        """Whether a random margin may be a fixed number of deviations from zero, however many."""
        mean = self.mean(margin.form).trimmed().bound
        return mean is not None and not _reaches(self.variances(margin.form), mean, strictly=True)

    def noise(self, form: LinearForm) -> Order | None:
        """A bound on the form's distance from its mean."""
        return largest((root(largest(x.bound for x in self.variances(form))), self.remainder(form)))

    def has_noise(self, form: LinearForm, size: Order | None) -> bool:
        """Whether the form's noise attains this size."""
        return _reaches(self.variances(form), size)

    def remainder(self, form: LinearForm) -> Order | None:
        """Lagrange's bound on what the delta method leaves out."""
        of_median = root(self.median_variance(form).bound)
        return largest([of_median, *(self._entry_remainder(entry) for entry, _ in entries(form))])

    @remembered
    def scatter(self, entry: Entry) -> dict[Expr, Order | None]:
        """A bound on the distance of each of the entry's arguments from its mean."""
        return {name: root(v.bound) for name, v in self.argument_variances(entry).items()}

    def _near(self, formula: Expr, entry: Entry) -> Series:
        """The formula anywhere within the noise of the entry's arguments."""
        scatter = self.scatter(entry)
        if self.is_expanded(entry) and not outgrows(D, scatter.get(xy)):
            raise Undecided("x·y/d does not settle at 0, where the kernel reads 0/0")
        blurred = {
            name: x + Series(error=scatter[name]) for name, x in self.arguments(entry).items()
        }
        return _finite(self.field.of(formula, blurred))

    @remembered
    def _deviation(self, entry: Entry) -> Order | None:
        """A bound on an entry's distance from its κ."""
        return self._near(self.formula(entry), entry).error

    @remembered
    def _entry_remainder(self, entry: Entry) -> Order | None:
        scatter, bounds = self.scatter(entry), []
        for u, v in self.second_order(entry):
            curvature = self._near(derivative(self.formula(entry), u, v), entry).bound
            bounds.append(product(curvature, product(scatter[u], scatter[v])))
        return largest(bounds)

    def _can_overturn(self, form: LinearForm, mean: Order | None) -> bool:
        """Whether some noise as large as the mean is unbounded in the harmful direction."""
        if self.kernel.sees_coordinates:  # only pairs are known to attain an order, and are normal
            pairs = [part for _, _, part in self.pair_noise(form)]
            largest_part = _reaches(pairs, largest((mean, self.noise(form))))
            return largest_part and _reaches(pairs, self.remainder(form), strictly=True)
        return (
            all(self._regular(point.cls) for point in self.point_noise(form))
            and _reaches(self.variances(form), self.remainder(form), strictly=True)
            and _reaches(self._harmful(form), mean)
        )

    def _harmful(self, form: LinearForm) -> Iterator[Series]:
        """The variances of those parts of the noise that can take any negative value."""
        points = self.point_noise(form)
        yield from (point.quadratic for point in points if self._square_harms(point))
        # Products of two spikes may only complete a square, which is bounded below.
        yield from (part for a, b, part in self.pair_noise(form) if self._diffuse(a, b))
        for point in points:
            larger = outgrows(point.linear.order(), point.quadratic.trimmed().bound)
            yield from [point.linear] * (larger or self._square_harms(point))

    def _square_harms(self, point: PointNoise) -> bool:
        """A spike's square is bounded below, so it can only help where its weight is positive."""
        if self.moments.populations[point.cls].noise.skewness != 0 and not outgrows(
            point.quadratic.order(), point.linear.trimmed().bound
        ):
            return False  # with two values z² is linear in z, so the two parts may cancel
        if self._no_spike(point.cls):
            return True
        return point.weight.order() is not None and point.weight.sign() < 0

    def _no_spike(self, a: int) -> bool:
        """Whether ‖e‖² is a sum of many small terms."""
        return outgrows(self.spread(a).order(), product(self.spike(a), self.spike(a)))

    def _diffuse(self, a: int, b: int) -> bool:
        """Whether e·e', for points of these classes, is a sum of many small terms."""
        overlap = self.moments.trace_product(a, b).order()
        return outgrows(overlap, product(self.spike(a), self.spike(b)))

    def is_normal(self, a: int, b: int) -> bool:
        """Whether the noise of an entry between these classes is normal in the limit."""
        if self.kernel.sees_coordinates:
            settled = all(self.sums.is_settled(self.kernel.summands, i) for i in self.sums.blocks)
            return settled and self.pair_variance(a, b).order() is not None
        return self._diffuse(a, b) and all(self._regular(c) and self._no_spike(c) for c in (a, b))

    def _regular(self, a: int) -> bool:
        """Whether class a's noise is of the size of its deviation, and unbounded in the limit."""
        m, population = self.moments, self.moments.populations[a]
        noise, correlation = population.noise, population.correlation
        if noise.varies_with_d or (correlation.varies_with_d and not correlation.shared_factor):
            return False
        if not noise.shared_scale and m.heavy_tailed(a):
            return False
        has_an_end = noise.support[0] is not -sp.oo
        return not has_an_end or not (correlation.shared_factor or any(m.fixed_sizes))

    @remembered
    def spike(self, a: int) -> Order | None:
        """The order of the largest share of ‖e‖² that a single random variable controls."""
        m, population = self.moments, self.moments.populations[a]
        shares = [v for v, size in zip(m.variances[a], m.fixed_sizes, strict=True) if size]
        if population.noise.shared_scale:
            shares.append(m.trace(a))
        if (p := population.correlation.factor_share(self.field)) is not None:
            shares.append(m.trace(a) * p)
        return largest(lead[0] for share in shares if (lead := share.lead()))
