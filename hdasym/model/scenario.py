"""A scenario: populations, a kernel and an algorithm, with parameters and perhaps a claim."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import sympy as sp

from hdasym.common.errors import InputError
from hdasym.model.arithmetic import FUNCTIONS, substitute
from hdasym.model.claims import Claim
from hdasym.model.documents import at, without_unused
from hdasym.model.expressions import Expr, parse, suggestion, symbol
from hdasym.model.kernels import Kernel
from hdasym.model.laws import Requirement
from hdasym.model.populations import Population

MAX_POINTS = 4000
CLUSTERER = "own"  # the algorithm's name under a user's clusterer, which only a simulation can run
type Number = Fraction | Expr  # a parameter's exact value: a fraction, or one such as sqrt(2)


class Range(NamedTuple):
    """The values of a parameter, both ends included. An end that is a float is infinite."""

    low: Any
    high: Any
    integers: bool

    @property
    def bounded(self) -> bool:
        return isinstance(self.low + self.high, Fraction | int)

    def holds(self, value: Number) -> bool:
        whole = isinstance(value, Fraction) and value.denominator == 1
        return bool(self.low <= value <= self.high) and (whole or not self.integers)


@dataclass(frozen=True)
class Scenario:
    """What a file describes. With no `ranges` left, it is one case.

    `blocks` has the sizes of all blocks but the last. `document` is the file's content, which
    `text` writes out again. The claim keeps its symbols; `values` has what `fix` gave them.
    `own_algorithm` is a user's, given from Python; `algorithm` then has only its name.
    """

    kernel: Kernel
    algorithm: str
    start: str
    blocks: tuple[Expr, ...]
    populations: tuple[Population, ...]
    claim: Claim | None = field(compare=False)
    ranges: Mapping[str, Range] = field(compare=False)
    values: Mapping[str, Number] = field(compare=False)
    document: Mapping[str, Any] = field(compare=False)
    origin: str = field(compare=False)
    own_algorithm: Any = None

    @property
    def title(self) -> str:
        return str(self.document.get("title") or self.origin)

    @cached_property
    def sizes(self) -> tuple[int, ...]:
        return tuple(int(population.n) for population in self.populations)

    @property
    def method(self) -> Any:
        """What `find_algorithm` takes: a name, or the user's own algorithm."""
        return self.own_algorithm or self.algorithm

    def with_algorithm(self, method: Any) -> Scenario:
        """The scenario with a built-in algorithm of this name, or with a user's own."""
        own = None if isinstance(method, str) else method
        name = own.name if own else method.strip().lower()
        document = {**self.document, "algorithm": name}
        return replace(self, algorithm=name, own_algorithm=own, document=document)

    @property
    def usual_sizes(self) -> tuple[int, ...]:
        """Sample sizes to try a user's function on: 10 where a parameter sets one."""
        return tuple(int(p.n) if p.n.is_number else 10 for p in self.populations)

    def with_sizes(self, sizes: Iterable[int]) -> Scenario:
        """The scenario with these sample sizes."""
        pairs = zip(self.populations, sizes, strict=True)
        return replace(self, populations=tuple(replace(p, n=sp.Integer(n)) for p, n in pairs))

    def map(self, change: Callable[[Expr], Expr]) -> Scenario:
        """The scenario with every expression changed, except those of the claim."""
        return replace(
            self,
            kernel=Kernel(self.kernel.text, change(self.kernel.expression)),
            blocks=tuple(map(change, self.blocks)),
            populations=tuple(population.map(change) for population in self.populations),
        )

    def fix(self, values: Mapping[str, Number | int | float | str]) -> Scenario:
        """The scenario with these parameters given values."""
        self._require_ranges(values)
        exact = {name: number(value) for name, value in values.items()}
        table = {symbol(name): sp.S(value) for name, value in exact.items()}
        fixed = replace(
            self.map(lambda expression: substitute(expression, table)),
            ranges={name: span for name, span in self.ranges.items() if name not in exact},
            values={**self.values, **exact},
        )
        fixed.validate()
        return fixed

    def require_fixed(self, purpose: str, varying: Collection[str] = ()) -> None:
        """Refuse unless just the parameters `varying` still have a range."""
        self._require_ranges(varying)
        if loose := [name for name in self.ranges if name not in varying]:
            raise InputError(
                f"{self.origin}: parameters: {purpose} needs one value for {', '.join(loose)}, not "
                f"a range. Give it in the file, or with --set {loose[0]}=VALUE."
            )

    def _require_ranges(self, names: Iterable[str]) -> None:
        for name in (name for name in names if name not in self.ranges):
            hint = suggestion(name, self.ranges) if self.ranges else "None has one."
            raise InputError(f"{self.origin}: {name!r} is no parameter with a range. {hint}")

    def least(self, expression: Expr) -> Expr | None:
        """The least value over the ranges, of an expression that is linear in the parameters."""
        corner = {}
        for name in expression.free_symbols:
            slope, span = expression.diff(name), self.ranges.get(str(name))
            if span is None or not slope.is_Rational:
                return None
            corner[name] = sp.S(span.low if slope > 0 else span.high)
        return expression.xreplace(corner)

    def numbers(self) -> Iterator[tuple[str, Expr]]:
        """Each block size, mean and variance, with its key."""
        yield from (("blocks", size) for size in self.blocks)
        for i, population in enumerate(self.populations, 1):
            yield from ((f"population[{i}].mean", x) for x in set(population.mean))
            yield from ((f"population[{i}].variance", x) for x in set(population.variance))

    def requirements(self) -> Iterator[Requirement]:
        for i, size in enumerate(self.blocks, 1):
            yield Requirement(f"blocks[{i}]", size, size, False, "a size cannot be negative")
        for i, population in enumerate(self.populations, 1):
            yield from population.requirements(f"population[{i}]")

    def validate(self) -> None:
        """Refuse what is wrong whatever d and the remaining parameters are."""
        for requirement in self.requirements():
            room = requirement.room
            if room.is_Rational or room.is_nonpositive:
                requirement.enforce(0 if room.is_zero else -1 if room.is_negative else 1)
        with at("blocks"):
            for size in (size for size in self.blocks if size.is_number):
                FUNCTIONS["ceil"](size)  # which refuses what sympy cannot round
        counts = [population.n for population in self.populations]
        for i, n in enumerate(counts, 1):
            if n.is_number and not (n.is_Integer and n >= 1):
                raise InputError(
                    f"population[{i}].n: a sample size is a whole number, 1 or more, but it is "
                    f"{n}. Change it."
                )

    def validate_ranges(self) -> None:
        """Refuse ranges that pass a limit, or in which no value keeps a rule."""
        for requirement in self.requirements():
            least = self.least(-requirement.room)
            if least is not None and least.is_Rational:
                requirement.enforce(-int(sp.sign(least)), " over its whole range")
        for i, population in enumerate(self.populations, 1):
            if (least := self.least(-population.n)) is not None and -least < 1:
                raise InputError(f"population[{i}].n: a sample size is 1 or more. Raise its range.")
        total = sp.Add(*(population.n for population in self.populations))
        most = self.least(-total)
        # A range without an end is for proofs, and only its smaller cases are simulated.
        require_few_points(self.least(total) if most is None or most.is_infinite else -most)

    @property
    def statement(self) -> str:
        """The claim in words."""
        if self.claim is None:
            return ""
        texts = self.document["claim"]
        sentence = f"{self.claim.form.wording} {texts[self.claim.key]}."
        if "assume" in texts:
            return f"Assume {texts['assume']}. Then {sentence}"
        return sentence[0].upper() + sentence[1:]

    @cached_property
    def text(self) -> str:
        """A file that describes this scenario."""
        fixed = {name: number_text(value) for name, value in self.values.items()}
        parameters = {**self.document.get("parameters", {}), **fixed}
        document = without_unused({**self.document, "parameters": parameters})
        sections = [
            ("[parameters]", document.pop("parameters")),
            *(("[[population]]", table) for table in document.pop("population")),
            ("[claim]", document.pop("claim", {})),
        ]
        parts = [f"{header}\n{_lines(table)}" for header, table in sections if table]
        return "\n".join([_lines(document), *parts]).lstrip()

    def __repr__(self) -> str:
        return self.text


def require_few_points(total: Expr | int | None) -> None:
    """Refuse a total sample size, if it is known, that is too large to simulate."""
    if total is not None and total > MAX_POINTS:
        raise InputError(
            f"population.n: the classes may have at most {MAX_POINTS} points in all, not {total}. "
            "Use fewer, or end a range at inf."
        )


def number(value: Number | int | float | str) -> Number:
    """A parameter's exact value, from a number or from text such as "5/3" or "sqrt(2)"."""
    if isinstance(value, Fraction | int):
        return Fraction(value)
    exact = value if isinstance(value, sp.Expr) else parse(str(value), {})
    return Fraction(int(exact.p), int(exact.q)) if exact.is_Rational else exact


def number_text(value: Number) -> str:
    """The value as a scenario file writes it."""
    return re.sub(r"\bE\b", "exp(1)", str(value))


def _lines(table: Mapping[str, Any]) -> str:
    return "".join(f"{k if k.isascii() else _toml(k)} = {_toml(v)}\n" for k, v in table.items())


def _toml(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    if isinstance(value, dict):
        return f"{{ {_lines(value).strip()} }}"
    if value in ("inf", "-inf"):
        return str(value)
    if value.removeprefix("-").isdecimal() and len(value) < 19 and str(int(value)) == value:
        return str(value)
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
