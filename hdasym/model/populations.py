"""A population: x = μ + V^½ A z, with A the Cholesky factor of a correlation matrix."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from hdasym.model.correlations import INDEPENDENT, Correlation
from hdasym.model.expressions import Expr
from hdasym.model.laws import Requirement
from hdasym.model.noise import NORMAL, Noise


@dataclass(frozen=True)
class Population:
    """A class of `n` points. `mean` (μ) and `variance` (V) hold one value for each block."""

    n: Expr
    mean: tuple[Expr, ...]
    variance: tuple[Expr, ...]
    correlation: Correlation = INDEPENDENT
    noise: Noise = NORMAL

    def map(self, change: Callable[[Expr], Expr]) -> Population:
        """The population with `change` applied to each of its expressions."""
        return Population(
            change(self.n),
            tuple(map(change, self.mean)),
            tuple(map(change, self.variance)),
            self.correlation.map(change).simplified(),
            self.noise.map(change),
        )

    def requirements(self, key: str) -> Iterator[Requirement]:
        """The rules that its values must keep. `key` is its place in the file."""
        for v in self.variance:
            yield Requirement(f"{key}.variance", v, v, False, "a variance cannot be negative")
        yield from self.correlation.requirements(f"{key}.correlation")
        yield from self.noise.requirements(f"{key}.noise")
