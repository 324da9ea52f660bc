"""The correlations among a point's d coordinates. A is the Cholesky factor of the matrix."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import ClassVar

import numpy as np
import sympy as sp

from hdasym.model.blocks import Blocks
from hdasym.model.expressions import Expr, d
from hdasym.model.fields import Field, Value, Vector, constant
from hdasym.model.latent import Randomness
from hdasym.model.laws import Law, Requirement
from hdasym.model.noise import Noise
from hdasym.model.numbers import mp
from hdasym.model.phi import draw_phi
from hdasym.model.variates import Floats, autoregress

_ONE, _ZERO = sp.S.One, sp.S.Zero


class Correlation(Law):
    """A matrix whose entry (i, j) is Φ_ij^phi_power · Σ weight · q^|i − j|, over its `mixture`."""

    phi_power: ClassVar[int] = 0
    shared_factor: ClassVar[bool] = False  # whether all coordinates may load on one factor

    @property
    @abstractmethod
    def mixture(self) -> list[tuple[Expr, Expr]]:
        """The pairs (weight, q)."""

    @abstractmethod
    def draw(self, rng: Randomness, noise: Noise, count: int, span: range, d: int) -> Floats:
        """`count` vectors A z over the coordinates in `span`, independent of any before them."""

    def simplified(self) -> Correlation:
        """`INDEPENDENT` if the argument is 0, and otherwise the correlation itself."""
        return INDEPENDENT if self.parameter and self.argument == 0 else self

    def without_factor(self) -> Correlation:
        """The correlation that is left when a shared factor is taken out."""
        return INDEPENDENT if self.shared_factor else self

    def factor_share(self, field: Field) -> Value | None:
        """The share of the total variance that one common factor carries, if there is one."""
        return None

    def column_squares(self, blocks: Blocks, variances: Vector, trace: Value) -> Value | None:
        """Σ_j (AᵀVA)_jj² to leading order, where that is known. V holds the `variances`.

        It is the weight of the noise's excess kurtosis in Var ‖x − μ‖².
        """
        first, *others = blocks.fixed_sizes
        if not self.argument.is_number or any(others) or (first or 0) > 1:
            return None
        weights = [blocks.mean_weight(i, 2 * self.phi_power) for i in range(len(variances))]
        return blocks.total(variances, variances, weights)


class Independent(Correlation):
    """The identity matrix."""

    name = "independent"

    @property
    def mixture(self) -> list[tuple[Expr, Expr]]:
        return [(_ONE, _ZERO)]

    def draw(self, rng: Randomness, noise: Noise, count: int, span: range, d: int) -> Floats:
        return noise.draw(rng, count, len(span))


class Phi(Correlation):
    """The paper's Φ: entry (i, j) is b_i b_j 0.3^(|i − j|^(1/3)), with b_i² = ½ + i/(d + 1)."""

    name = "phi"
    phi_power = 1

    @property
    def mixture(self) -> list[tuple[Expr, Expr]]:
        return [(_ONE, _ONE)]

    def draw(self, rng: Randomness, noise: Noise, count: int, span: range, d: int) -> Floats:
        return draw_phi(rng, noise, count, span, d)


class Autoregressive(Correlation):
    """Correlation p^|i − j|."""

    name, parameter = "ar1", "p"

    def requirements(self, key: str) -> Iterator[Requirement]:
        p = self.argument
        yield Requirement(key, p, 1 - p**2, True, "ar1(p) needs -1 < p < 1")

    @property
    def mixture(self) -> list[tuple[Expr, Expr]]:
        return [(_ONE, self.argument)]

    def draw(self, rng: Randomness, noise: Noise, count: int, span: range, d: int) -> Floats:
        z = noise.draw(rng, count, len(span))
        autoregress(z, self.value)
        return z


class Equicorrelated(Correlation):
    """Correlation p between any two coordinates."""

    name, parameter = "equal", "p"
    shared_factor = True

    def requirements(self, key: str) -> Iterator[Requirement]:
        p, rule = self.argument, "equal(p) needs -1/(d - 1) < p < 1"
        yield Requirement(key, p, (1 - p) * (1 + (d - 1) * p), True, rule)

    @property
    def mixture(self) -> list[tuple[Expr, Expr]]:
        return [(self.argument, _ONE), (1 - self.argument, _ZERO)]

    def draw(self, rng: Randomness, noise: Noise, count: int, span: range, d: int) -> Floats:
        return self.correlate(noise.draw(rng, count, len(span)))

    def correlate(self, z: Floats) -> Floats:
        """Multiply each row by A, in place."""
        below = self.columns(z.shape[1])
        shared = np.cumsum(z[:, :-1] * below[:-1], axis=1)
        z *= np.sqrt(1 - (np.cumsum(below**2) - below**2))
        z[:, 1:] += shared
        return z

    def columns(self, m: int) -> Floats:
        """For j < m, the value c_j that column j of A has everywhere below the diagonal."""
        p, j = self.value, np.arange(m)
        return np.asarray(p * np.sqrt((1 - p) / ((1 + (j - 1) * p) * (1 + j * p))))

    def factor_share(self, field: Field) -> Value | None:
        return field.of(self.argument) if field.sign(self.argument) > 0 else None

    def column_squares(self, blocks: Blocks, variances: Vector, trace: Value) -> Value | None:
        p, (first, *others) = self.argument, blocks.fixed_sizes
        if not p.is_number or p < 0 or any(others) or first:
            return None
        # The sum is (tr Σ)² Σ c_j⁴, for the c_j of `columns`, and the trigamma function gives that.
        x = 1 / mp.mpf(float(p)) - 1
        fourth = (1 - float(p)) ** 2 * (2 * mp.psi(1, x) - 1 / x**2 - 2 / x)
        return blocks.field.of(constant(float(fourth))) * trace * trace


CORRELATIONS = frozendict(
    {law.name: law for law in (Independent, Phi, Autoregressive, Equicorrelated)}
)
INDEPENDENT = Independent()
