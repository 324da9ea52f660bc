"""The analysis of one scenario: the signs of its margins, and the truth of conditions on it."""

from collections.abc import Callable
from dataclasses import replace

import sympy as sp

from hdasym.common.errors import InputError
from hdasym.model.claims import Comparison, Condition, meaning, quantity
from hdasym.model.expressions import Expr, d, symbol
from hdasym.model.finite import at_dimension
from hdasym.model.kernels import median
from hdasym.model.moments import remembered
from hdasym.model.numbers import mp, precision_for
from hdasym.model.scenario import Scenario
from hdasym.model.sum_moments import require_defined_sums
from hdasym.theory.errors import NoValue, TermsCancel, Undecided
from hdasym.theory.limits import Limits, SeriesMoments
from hdasym.theory.series.constants import approximate, to_sympy
from hdasym.theory.series.field import Asymptotic, Extended, Infinite, limit_of
from hdasym.theory.series.terms import Series, deepening, depth
from hdasym.theory.signs import Formula, HasSign, Question, Sign, all_of, any_of, grounds
from hdasym.theory.symbolic import is_identically_zero

_LARGE_D = 2**100  # at which the coordinates' support is looked at
_ORDERED = frozenset({Sign.NEGATIVE, Sign.ZERO, Sign.POSITIVE})
_RELATIONS = frozendict(
    {"<": (-1,), "<=": (-1, 0), "==": (0,), "!=": (-1, 1), ">=": (0, 1), ">": (1,)}
)


class Analysis:
    """The answers to questions about one scenario as d → ∞, each worked out when first asked.

    By default every parameter has a value. A `field` with symbolic coefficients lifts that.
    """

    def __init__(self, case: Scenario, field: Asymptotic | None = None) -> None:
        self.case, self.field = case, field or Asymptotic()
        self.obstacle: str | None = None  # why the first unanswered question had no answer
        self._values = {symbol(name): sp.S(value) for name, value in case.values.items()}

    @property
    def limits(self) -> Limits:
        """The quantities and margins, as series of the present number of terms."""
        return self._limits(depth.get())

    @remembered
    def _limits(self, terms: int) -> Limits:
        return Limits(SeriesMoments(self.case, self.field), self.case.kernel)

    @remembered
    def answer(self, question: Question) -> Sign:
        try:
            return self.expanding(lambda: question.function(self, *question.arguments))
        except Undecided as error:
            self.obstacle = self.obstacle or str(error)
            return Sign.UNDEFINED if isinstance(error, NoValue) else Sign.UNKNOWN

    def holds(self, formula: Formula) -> bool:
        return grounds(formula, lambda x: self.answer(x.question) in x.signs) is not None

    def truth(self, condition: Condition) -> bool | None:
        """Whether a condition holds for all large d; None if that is not established."""
        return next((x for x in (True, False) if self.holds(as_formula(condition, x))), None)

    def expanding[T](self, attempt: Callable[[], T]) -> T:
        """The result of `attempt`, with as many terms in each series as it needs."""
        try:
            return deepening(attempt, self.field.depths)
        except NotImplementedError as error:
            raise Undecided(f"it does not cover {error}") from None
        except OverflowError:  # sympy's, on the root of a number of hundreds of digits
            raise Undecided("a number is too large for an exact root") from None

    def validate(self) -> None:
        """Refuse a case that describes no populations once d is large."""
        for key, value in (x for x in self.case.numbers() if not x[1].is_Rational):
            try:
                if isinstance(self.field.of(value), Infinite):
                    raise NoValue("an expression divides by zero")
            except NoValue as error:
                raise InputError(f"{key}: {error} for large d, in {value}. Change it.") from None
            except Undecided:
                continue
        for requirement in (x for x in self.case.requirements() if not x.room.is_Rational):
            requirement.enforce(self._sign(requirement.room), " for large d")
        if self.case.blocks and self._sign(d - sp.Add(*self.case.blocks)) < 0:
            raise InputError("blocks: they must fit in d, but outgrow it. Make them smaller.")
        self._validate_kernel()

    def _validate_kernel(self) -> None:
        kernel = self.case.kernel
        if kernel.expression.has(median) and self.expanding(lambda: self.limits.median()).is_zero():
            raise InputError("kernel: median is 0, as most points coincide. Add some variance.")
        # While parameters have ranges, only summands that have a value everywhere are analysed.
        if kernel.sees_coordinates and not self.field.symbolic:
            with precision_for(_LARGE_D):
                try:
                    moments = at_dimension(self.case, _LARGE_D)
                except InputError as error:
                    raise Undecided(str(error)) from None
                require_defined_sums(moments)

    def _sign(self, expression: Expr) -> int:
        return self.expanding(lambda: self.field.sign(expression))

    def series(self, expression: Expr) -> Extended:
        """An expression in the quantities, as a series in d."""
        return self.expanding(lambda: self._value(expression))

    def limit(self, expression: Expr) -> Expr:
        """The exact limit of an expression in the quantities."""
        value = self.expanding(lambda: limit_of(self._value(expression)))
        return value.side * sp.oo if isinstance(value, Infinite) else to_sympy(value.as_constant())

    def rho(self) -> float | None:
        """The limit of ρ, if it is known and a finite float."""
        try:
            value = self.limit(quantity("rho", 0, 1))
            size = mp.inf if value.is_infinite else approximate(value)
        except Undecided:
            return None
        return float(size) if size < 1e300 else None

    def nearness(self, comparison: Comparison) -> float | None:
        """The relative difference of two sides' leading terms, or that of their powers of d."""
        try:
            sides = [self.series(side) for side in (comparison.left, comparison.right)]
            leads = [lead for x in sides if isinstance(x, Series) and (lead := x.lead())]
            if len(leads) < 2:
                return 0.0 if self.answer(comparing(comparison)) is Sign.ZERO else None
            (one, a), (other, b) = ((order, approximate(c)) for order, c in leads)
        except Undecided:
            return None
        if one != other:
            return abs(float(one.power) - float(other.power)) or None
        return float(abs(a - b) / max(abs(a), abs(b)))

    def sign_of_difference(self, left: Expr, right: Expr) -> Sign:
        one, other = self._value(left), self._value(right)
        if isinstance(one, Infinite) or isinstance(other, Infinite):
            a, b = (x.side if isinstance(x, Infinite) else 0 for x in (one, other))
            return Sign((a > b) - (a < b))
        try:
            return Sign((one - other).sign())
        except TermsCancel:
            if self._equal(left, right):
                return Sign.ZERO
            raise

    @remembered
    def _equal(self, left: Expr, right: Expr) -> bool:
        """No truncated series can show that two quantities are the same; their formulas can."""
        # A size that was rounded is not its formula, so an identity must hold for any size.
        sizes = (sp.Dummy(positive=True) if self._is_rounded(x) else x for x in self.case.blocks)
        case = replace(self.case, blocks=tuple(sizes))
        return is_identically_zero(case, (left - right).xreplace(self._values))

    def _is_rounded(self, size: Expr) -> bool:
        rounded, exact = self.field.size(size), self.field.of(size)
        return not (size.is_number or (isinstance(exact, Series) and (rounded - exact).is_zero()))

    def _value(self, expression: Expr) -> Extended:
        names = sorted(expression.free_symbols - {d}, key=lambda name: name.name)
        return self.field.of(expression, {name: self._named(name, depth.get()) for name in names})

    @remembered
    def _named(self, name: Expr, terms: int) -> Extended:
        """A quantity or a parameter. `terms` only keeps the values at each depth apart."""
        if (known := meaning(name)) is None:
            return self.field.of(self._values.get(name, name))
        kind, classes = known
        if kind == "rho":  # infinite unless Δ_k > 0
            gap, formula = self.limits.delta_k(*classes), quantity("Delta_k", *classes)
            if (gap.order() is None and self._equal(formula, sp.S.Zero)) or gap.sign() <= 0:
                return Infinite(1)
        value: Extended = self.limits.quantity(kind, classes)
        return value


def comparing(comparison: Comparison) -> Question:
    """The question of which side of a comparison is the larger."""
    return Question(Analysis.sign_of_difference, (comparison.left, comparison.right))


def as_formula(condition: Condition, value: bool = True, *, or_undefined: bool = False) -> Formula:
    """The formula that says that a condition has this truth value, or perhaps none at all."""
    if isinstance(condition, Comparison):
        signs = frozenset(map(Sign, _RELATIONS[condition.relation]))
        signs = signs if value else _ORDERED - signs
        return HasSign(comparing(condition), signs | {Sign.UNDEFINED} if or_undefined else signs)
    if condition.word == "not":
        return as_formula(condition.parts[0], not value, or_undefined=or_undefined)
    parts = (as_formula(part, value, or_undefined=or_undefined) for part in condition.parts)
    return all_of(parts) if (condition.word == "and") == value else any_of(parts)
