"""The laws of the noise z, whose coordinates are uncorrelated, with mean 0 and variance 1."""

from collections.abc import Iterator
from typing import ClassVar

import sympy as sp

from hdasym.model.expressions import Expr
from hdasym.model.fields import Field
from hdasym.model.laws import Law, Requirement


class Noise(Law):
    """A law for z: independent coordinates, perhaps all multiplied by one random scale.

    `gaussian`, `skewness` and `excess_kurtosis` describe a coordinate before that scale.
    """

    gaussian: ClassVar[bool] = False
    bounded: ClassVar[bool] = False
    discrete: ClassVar[bool] = False
    shared_scale: ClassVar[bool] = False

    @property
    def skewness(self) -> Expr:
        return sp.S.Zero

    @property
    def excess_kurtosis(self) -> Expr:
        """E z⁴ − 3, where the fourth moment is finite."""
        return sp.S.Zero

    @property
    def scale_variance(self) -> Expr:
        """The variance of the shared scale's square, where the fourth moment is finite."""
        return sp.S.Zero

    @property
    def tail_index(self) -> Expr | None:
        """The order at which the moments become infinite, or None if all are finite."""
        return None

    def has_moment(self, order: int, field: Field) -> bool:
        """Whether E|z|^order is finite."""
        return self.tail_index is None or field.sign(self.tail_index - order) > 0


class Normal(Noise):
    """Standard normal coordinates."""

    name = "normal"
    gaussian = True


class _Student(Noise):
    """A law under which each coordinate is Student's t, scaled to variance 1."""

    parameter = "nu"

    def requirements(self, key: str) -> Iterator[Requirement]:
        nu = self.argument
        yield Requirement(key, nu, nu - 2, True, f"{self.name}(nu) needs nu > 2")

    @property
    def tail_index(self) -> Expr:
        return self.argument


class StudentT(_Student):
    """Independent coordinates of Student's t with nu degrees of freedom."""

    name = "t"

    @property
    def excess_kurtosis(self) -> Expr:
        return 6 / (self.argument - 4)


class EllipticalT(_Student):
    """The multivariate t: a normal vector times √((nu − 2)/χ²), with one χ² for the vector."""

    name = "elliptical_t"
    gaussian = shared_scale = True

    @property
    def scale_variance(self) -> Expr:
        return 2 / (self.argument - 4)


class TwoPoint(Noise):
    """Standardised Bernoulli coordinates, which take the larger value with probability p."""

    name, parameter = "two_point", "p"
    bounded = discrete = True

    def requirements(self, key: str) -> Iterator[Requirement]:
        p = self.argument
        yield Requirement(key, p, p * (1 - p), True, "two_point(p) needs 0 < p < 1")

    @property
    def skewness(self) -> Expr:
        p = self.argument
        return (1 - 2 * p) / sp.sqrt(p * (1 - p))

    @property
    def excess_kurtosis(self) -> Expr:
        p = self.argument
        return 1 / (p * (1 - p)) - 6


NOISES = frozendict({law.name: law for law in (Normal, StudentT, TwoPoint, EllipticalT)})
NORMAL = Normal()
