"""A population: x = μ + V^½ A z, with A the Cholesky factor of a correlation matrix."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import sympy as sp

from hdasym.common.errors import InputError
from hdasym.model.expressions import Expr, Names, Source, d, suggestion

# The name of each law, and of its argument if it takes one.
CORRELATIONS = {"independent": None, "phi": None, "ar1": "p", "equal": "p"}
NOISES = {"normal": None, "t": "nu", "two_point": "p", "elliptical_t": "nu"}
STUDENT = ("t", "elliptical_t")


class Law(NamedTuple):
    """A named correlation or noise, such as ar1(p)."""

    name: str
    argument: Expr = sp.S.Zero

    def map(self, change: Callable[[Expr], Expr]) -> Law:
        argument = change(self.argument)
        if self.name in ("ar1", "equal") and argument == 0:
            return INDEPENDENT
        return Law(self.name, argument)


INDEPENDENT = Law("independent")
NORMAL = Law("normal")


class Requirement(NamedTuple):
    """`room` must be positive, or may also be zero where not `strict`."""

    key: str
    value: Expr
    room: Expr
    strict: bool
    rule: str

    def enforce(self, sign: int, where: str = "") -> None:
        if sign < 0 or (sign == 0 and self.strict):
            raise InputError(f"{self.key}: {self.rule}, but it is {self.value}{where}. Change it.")


@dataclass(frozen=True)
class Population:
    """`mean` and `variance` hold one value for each block."""

    n: Expr
    mean: tuple[Expr, ...]
    variance: tuple[Expr, ...]
    correlation: Law = INDEPENDENT
    noise: Law = NORMAL

    def map(self, change: Callable[[Expr], Expr]) -> Population:
        return Population(
            change(self.n),
            tuple(map(change, self.mean)),
            tuple(map(change, self.variance)),
            self.correlation.map(change),
            self.noise.map(change),
        )

    @property
    def skewness(self) -> Expr:
        p = self.noise.argument
        return (1 - 2 * p) / sp.sqrt(p * (1 - p)) if self.noise.name == "two_point" else sp.S.Zero

    @property
    def excess_kurtosis(self) -> Expr:
        """Of one coordinate of z, before any elliptical scale."""
        name, argument = self.noise
        if name == "two_point":
            return 1 / (argument * (1 - argument)) - 6
        if name == "t":
            return sp.oo if (argument - 4).is_nonpositive else 6 / (argument - 4)
        return sp.S.Zero

    def requirements(self, key: str) -> Iterator[Requirement]:
        for v in self.variance:
            yield Requirement(f"{key}.variance", v, v, False, "a variance cannot be negative")
        name, p = self.correlation
        if name == "ar1":
            yield Requirement(f"{key}.correlation", p, 1 - p**2, True, "ar1(p) needs -1 < p < 1")
        if name == "equal":
            rule = "equal(p) needs -1/(d - 1) < p < 1"
            yield Requirement(f"{key}.correlation", p, (1 - p) * (1 + (d - 1) * p), True, rule)
        name, x = self.noise
        if name == "two_point":
            yield Requirement(f"{key}.noise", x, x * (1 - x), True, "two_point(p) needs 0 < p < 1")
        elif name != "normal":
            yield Requirement(f"{key}.noise", x, x - 2, True, f"{name}(nu) needs nu > 2")


def parse_law(text: str, laws: Mapping[str, str | None], names: Names) -> Law:
    name, arguments = Source(text, names, {}).call()
    if name.lower() not in laws:
        raise InputError(f"{name!r} is unknown. {suggestion(name, laws)}")
    name = name.lower()
    if len(arguments) != bool(laws[name]):
        usage = f"{name}({laws[name]})" if laws[name] else name
        raise InputError(f"{text!r} has the wrong number of arguments. Write {usage}.")
    return Law(name, *arguments).map(lambda argument: argument)
