"""The analysis of one case: its limits, the truth of conditions, and the prediction."""

import operator
from collections.abc import Callable
from typing import NamedTuple, TypeVar

import sympy as sp

from hdasym.common.errors import InputError
from hdasym.model.claims import Comparison, Condition, Event, meaning, quantity, truth
from hdasym.model.expressions import Expr, d, symbol
from hdasym.model.moments import Moments, remembered
from hdasym.model.numbers import mp
from hdasym.model.scenario import Scenario
from hdasym.theory.asymptotic import Asymptotic, Extended, Infinite, limit_of
from hdasym.theory.constants import NoValue, Undecided, approximate, to_sympy
from hdasym.theory.findings import Finding
from hdasym.theory.judge import Judge
from hdasym.theory.rules import Predictor
from hdasym.theory.series import Shallow, deepening
from hdasym.theory.symbolic import is_identically_zero

T = TypeVar("T")
RELATIONS: dict[str, Callable[[float, float], bool]] = {
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
    "==": operator.eq, "!=": operator.ne,
}  # fmt: skip


class Gap(NamedTuple):
    """The two sides of a comparison, for large d.

    `sign` is that of left − right. `distance` falls as they approach each other, for a search to
    follow. `relative` is their relative difference, or the difference of their exponents of d.
    Where their leading terms are equal, `rest` is the size of the first coefficient that differs.
    """

    sign: int
    distance: float
    relative: float | None
    rest: float | None = None


class Analysis:
    """Everything is worked out when first asked for. `Undecided` is raised rather than a guess."""

    def __init__(self, case: Scenario) -> None:
        self.case, self.field = case, Asymptotic()
        self.undefined = False  # whether some comparison had a side such as 0/0
        self._parameters = {symbol(name): sp.Rational(v) for name, v in case.values.items()}

    def validate(self) -> None:
        """Refuse a case that describes no populations once d is large."""
        self._require_values()
        rooms = [(r.room, r) for r in self.case.requirements() if not r.room.is_Rational]
        for room, requirement in rooms:
            requirement.enforce(self._sign(room), " for large d")
        if self.case.blocks and self._sign(d - sp.Add(*self.case.blocks)) < 0:
            raise InputError("blocks: they must fit in d, but outgrow it. Make them smaller.")

    def _require_values(self) -> None:
        for key, value in self.case.numbers():
            try:
                if not value.is_Rational:
                    self.field.of(value)
            except NoValue as error:
                raise InputError(f"{key}: {error} for large d, in {value}. Change it.") from None
            except Undecided:
                continue

    def _sign(self, expression: Expr) -> int:
        return deepening(lambda _: self.field.sign(expression))

    @remembered
    def finding(self, event: Event = "recovery") -> Finding:
        try:
            return self._deeply(lambda judge: Predictor(judge).predict(event))
        except Undecided as error:
            return Finding("undecided", f"The analysis stops because {error}.")

    def series(self, expression: Expr) -> Extended:
        """An expression in the quantities, as a series in d."""
        return self._deeply(lambda judge: self._value(judge, expression))

    def limit(self, expression: Expr) -> Expr:
        """The exact limit of an expression in the quantities."""
        value = self._deeply(lambda judge: limit_of(self._value(judge, expression)))
        return value.side * sp.oo if isinstance(value, Infinite) else to_sympy(value.as_constant())

    def rho(self) -> float | None:
        """The limit of ρ, if it is known and a finite float."""
        try:
            value = self.limit(quantity("rho", 0, 1))
            size = approximate(value) if value.is_finite else mp.inf
        except Undecided:
            return None
        return float(size) if size < 1e300 else None

    def truth(self, condition: Condition) -> bool | None:
        return truth(condition, self.decide)

    def decide(self, comparison: Comparison) -> bool | None:
        gap = self.gap(comparison)
        return None if gap is None else RELATIONS[comparison.relation](gap.sign, 0)

    @remembered
    def gap(self, comparison: Comparison) -> Gap | None:
        left, _, right = comparison

        def attempt(judge: Judge) -> Gap:
            try:
                return _gap(self._value(judge, left), self._value(judge, right))
            except Shallow:
                if self._equal(left, right):
                    return Gap(0, 0.0, 0.0)
                raise

        try:
            return self._deeply(attempt)
        except Undecided as error:
            self.undefined |= isinstance(error, NoValue)
            return None

    @remembered
    def _equal(self, left: Expr, right: Expr) -> bool:
        """No truncated series can show that two quantities are the same; their formulas can."""
        return is_identically_zero(self.case, (left - right).xreplace(self._parameters))

    def _deeply(self, attempt: Callable[[Judge], T]) -> T:
        try:
            return deepening(lambda terms: attempt(self._judge(terms)))
        except NotImplementedError as error:
            raise Undecided(f"it does not cover {error}") from None
        except OverflowError:  # sympy's, on the root of a number of hundreds of digits
            raise Undecided("a number is too large for an exact root") from None

    @remembered
    def _judge(self, terms: int) -> Judge:
        return Judge(Moments(self.case, self.field), self.case.kernel)

    def _value(self, judge: Judge, expression: Expr) -> Extended:
        names = expression.free_symbols - {d}
        return self.field.of(expression, {name: self._named(judge, name) for name in names})

    @remembered
    def _named(self, judge: Judge, name: Expr) -> Extended:
        known = meaning(name)
        if known is None:
            return self.field.of(self._parameters[name])
        kind, classes = known
        if kind == "rho":
            gap = judge.delta_k(*classes)
            if (not gap.terms and self._equal(quantity("Delta_k", *classes), sp.S.Zero)) or (
                gap.sign() <= 0
            ):
                return Infinite(1)
        value: Extended = judge.quantity(kind, classes)
        return value


def _gap(left: Extended, right: Extended) -> Gap:
    if isinstance(left, Infinite) or isinstance(right, Infinite):
        a, b = (x.side if isinstance(x, Infinite) else 0 for x in (left, right))
        return Gap((a > b) - (a < b), 0.0 if a == b else 10.0, None)
    difference = (left - right).lead()
    if difference is None:
        return Gap(0, 0.0, 0.0)
    order, size = difference[0], approximate(difference[1])
    side = 1 if size > 0 else -1
    squashed = float(abs(size) / (1 + abs(size)))
    if not (left.terms and right.terms):
        return Gap(side, squashed, None)
    (one, a), (other, b) = left.terms[0], right.terms[0]
    if one != other:
        apart = abs(float(one.power - other.power))
        return Gap(side, 1 + apart, apart or None)
    if order != one:
        return Gap(side, 0.0, 0.0, squashed)
    return Gap(side, squashed, float(abs(size) / max(abs(approximate(a)), abs(approximate(b)))))
