"""Whether a margin outgrows its noise as d → ∞."""

from contextlib import suppress
from enum import Enum

from gmpy2 import mpq

from hdasym.model.expressions import Expr
from hdasym.model.moments import remembered
from hdasym.theory.asymptotic import Extended
from hdasym.theory.constants import Undecided
from hdasym.theory.geometry import Entry, derivative
from hdasym.theory.margins import Fluctuations, Form, Margin, PointNoise, entries
from hdasym.theory.series import Order, Series, Shallow, largest, outgrows, product


class Call(Enum):
    """How a decision goes for large d."""

    RIGHT = "right with probability tending to 1"
    WRONG = "wrong with probability tending to 1"
    CHANCE = "wrong with a probability that stays positive"
    UNKNOWN = "not established"


def _root(order: Order | None) -> Order | None:
    return order and order.raised(mpq(1, 2))


def _finite(value: Extended) -> Series:
    if not isinstance(value, Series):
        raise Undecided("the kernel is not smooth at the expected inner products")
    return value


class Judge(Fluctuations):
    """Fluctuations as series in d. O(·) around a random quantity is O_P(·), by Chebyshev."""

    def at(self, formula: Expr, entry: Entry) -> Series:
        return _finite(super().at(formula, entry))

    @remembered
    def call(self, margin: Margin) -> Call:
        mean = self.mean(margin.form)
        try:
            order = lead[0] if (lead := mean.lead()) else None
        except Shallow:
            order = None
        decided = Call.RIGHT if order and mean.sign() > 0 else Call.WRONG
        kinds = [entry for form in margin.noisy for entry, _ in entries(form)]
        with suppress(Undecided):
            crude = largest(map(self._deviation, kinds))
            if outgrows(order, crude):
                return decided
            if crude and not any(outgrows(crude, self._remainder(f)) for f in margin.noisy):
                return Call.UNKNOWN  # no form is nearly linear in its noise
        try:
            # That bound ignores noise that cancels between entries. The delta method does not.
            noises = [_root(self.variance(form).bound) for form in margin.noisy]
            remainders = [self._remainder(form) for form in margin.noisy]
        except Undecided:
            return Call.UNKNOWN
        if outgrows(order, largest(noises + remainders)):
            return decided
        if order is None and outgrows(mean.bound, largest(noises)):
            raise Shallow
        for form, noise, remainder in zip(margin.noisy, noises, remainders, strict=True):
            if outgrows(noise, remainder) and self._can_overturn(form, mean.bound):
                return Call.CHANCE
        return Call.UNKNOWN

    @remembered
    def _scatter(self, entry: Entry) -> dict[Expr, Order | None]:
        return {name: _root(v.bound) for name, v in self.argument_variances(entry).items()}

    def _near(self, formula: Expr, entry: Entry) -> Series:
        """The formula anywhere within the noise of the entry's arguments."""
        scatter = self._scatter(entry)
        blurred = {
            name: x + Series(error=scatter[name]) for name, x in self.arguments(entry).items()
        }
        return _finite(self.field.of(formula, blurred))

    @remembered
    def _deviation(self, entry: Entry) -> Order | None:
        """A bound on an entry's distance from its κ."""
        return self._near(self.formula(entry), entry).error

    def _remainder(self, form: Form) -> Order | None:
        return largest(self._entry_remainder(entry) for entry, _ in entries(form))

    @remembered
    def _entry_remainder(self, entry: Entry) -> Order | None:
        """Lagrange's bound on what the delta method leaves out."""
        scatter, bounds = self._scatter(entry), []
        for u, v in self.second_order(entry):
            curvature = self._near(derivative(self.formula(entry), u, v), entry).bound
            bounds.append(product(curvature, product(scatter[u], scatter[v])))
        return largest(bounds)

    def noise(self, form: Form) -> Order | None:
        """A bound on the form's distance from its mean."""
        return largest((_root(self.variance(form).bound), self._remainder(form)))

    def is_a_toss(self, form: Form, a: int, b: int) -> bool:
        """Whether the products e·e' of classes a and b are normal, and as large as any noise."""
        parts = (part for *pair, part in self.pair_noise(form) if pair == sorted((a, b)))
        own = _root(largest(part.bound for part in parts if part.terms))
        normal = self._regular(a) and self._regular(b) and self._diffuse(a, b)
        return normal and outgrows(own, self._remainder(form)) and own == self.noise(form)

    def _can_overturn(self, form: Form, mean: Order | None) -> bool:
        """Whether some noise as large as the mean is unbounded in the harmful direction."""
        points = list(self.point_noise(form))
        if not all(self._regular(point.cls) for point in points):
            return False
        # Products of two spikes may only complete a square, which is bounded below.
        harmful = [part for a, b, part in self.pair_noise(form) if self._diffuse(a, b)]
        for point in points:
            harmful += self._harmful(point)
        return any(part.terms and not outgrows(mean, _root(part.bound)) for part in harmful)

    def _diffuse(self, a: int, b: int) -> bool:
        """Whether e·e', for points of these classes, is a sum of many small terms."""
        overlap = self.moments.trace_product(a, b).bound
        return outgrows(overlap, product(self.spike(a), self.spike(b)))

    def _harmful(self, point: PointNoise) -> list[Series]:
        """A spike's square is bounded below, so it can only help where its weight is positive."""
        spike, linear, quadratic = self.spike(point.cls), point.linear, point.quadratic
        if outgrows(linear.bound, quadratic.bound):
            return [linear]
        population = self.moments.populations[point.cls]
        if population.noise.skewness != 0 and linear.bound == quadratic.bound:
            return []  # with two values z² is linear in z, so the two parts may cancel
        diffuse = outgrows(self.spread(point.cls).bound, product(spike, spike))
        lowers = bool(point.weight.terms) and point.weight.sign() < 0
        return [linear, quadratic] if diffuse or lowers else []

    def _regular(self, a: int) -> bool:
        """Whether class a's noise is of the size of its deviation, with no bound on its range."""
        m, population = self.moments, self.moments.populations[a]
        noise, correlation = population.noise, population.correlation
        if noise.varies_with_d or (correlation.varies_with_d and not correlation.shared_factor):
            return False
        if not noise.shared_scale and m.heavy_tailed(a):
            return False
        return not noise.bounded or not (correlation.shared_factor or any(m.fixed_sizes))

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
