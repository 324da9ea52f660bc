"""What noise laws and correlations have in common: a name, and at most one argument."""

from abc import ABC
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

import sympy as sp

from hdasym.common.errors import InputError
from hdasym.model.expressions import Expr, Names, ParsedText, d, suggestion
from hdasym.model.fields import Field


class Requirement(NamedTuple):
    """A rule for the value under a file's key: `room` > 0, or `room` ≥ 0 where not `strict`."""

    key: str
    value: Expr
    room: Expr
    strict: bool
    rule: str

    def enforce(self, sign: int, where: str = "") -> None:
        """Refuse the value if `sign`, the sign of `room`, breaks the rule."""
        if sign < 0 or (sign == 0 and self.strict):
            raise InputError(f"{self.key}: {self.rule}, but it is {self.value}{where}. Change it.")


@dataclass(frozen=True)
class Law(ABC):
    """A noise law or a correlation, such as t(5) or ar1(p). Each kind is a subclass."""

    name: ClassVar[str]  # as a scenario file spells it
    parameter: ClassVar[str | None] = None  # the name of the argument, if it takes one

    argument: Expr = sp.S.Zero

    def map(self, change: Callable[[Expr], Expr]) -> Self:
        """The same kind of law with a changed argument."""
        return replace(self, argument=change(self.argument))

    def at(self, field: Field) -> Self:
        """The law at the field's one d, with a plain number as its argument. It can be drawn."""
        return self.map(lambda x: sp.Float(float(field.of(x)))) if self.parameter else self

    @property
    def value(self) -> float:
        """The argument, once it is a number."""
        return float(self.argument)

    def requirements(self, key: str) -> Iterator[Requirement]:
        """The rules that the argument must keep."""
        yield from ()

    @property
    def varies_with_d(self) -> bool:
        return bool(self.argument.has(d))

    def text(self, show: Callable[[Expr], str] = str) -> str:
        """The law as a scenario file writes it, with `show` printing the argument."""
        return f"{self.name}({show(self.argument)})" if self.parameter else self.name


def parse_law[L: Law](text: str, laws: Mapping[str, type[L]], names: Names) -> L:
    """The one of `laws` that `text` calls for. Its argument may use `names`."""
    name, arguments, named = ParsedText(text, names, {}).call()
    if name.lower() not in laws:
        raise InputError(f"{name!r} is unknown. {suggestion(name, laws)}")
    law = laws[name.lower()]
    arguments += named.values()
    if len(arguments) != bool(law.parameter) or named.keys() - {law.parameter}:
        usage = law().text(lambda _: str(law.parameter))
        raise InputError(f"{text!r} has the wrong arguments. Write {usage}.")
    return law(*arguments)
