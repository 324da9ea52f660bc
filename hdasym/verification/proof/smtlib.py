"""Cells and formulas as SMT-LIB text. The solver reads the very text that is saved."""

from collections.abc import Iterable
from functools import cache

import sympy as sp

from hdasym.model.claims import meaning
from hdasym.model.scenario import Scenario
from hdasym.theory.analysis import Analysis
from hdasym.theory.ranges.cells import Cells, Literal
from hdasym.theory.rules.base import margin_sign
from hdasym.theory.series.algebra import PLACES, X
from hdasym.theory.series.coefficients import (
    ANY_SIGN,
    POSITIVE,
    Coefficient,
    Constant,
    Factor,
    Variable,
)
from hdasym.theory.series.field import KAPPAS
from hdasym.theory.signs import Deferred, Formula, HasSign, Question

PREFIX = "$"  # keeps the name of a parameter apart from the solver's own words
_RELATIONS = frozendict(
    {(-1,): "<", (0,): "=", (1,): ">", (-1, 0): "<=", (0, 1): ">=", (-1, 1): "distinct"}
)


def call(operator: str, *arguments: str) -> str:
    return f"({operator} {' '.join(arguments)})"


def _folded(operator: str, arguments: Iterable[str], neutral: str) -> str:
    parts = [x for x in arguments if x != neutral]
    return call(operator, *parts) if len(parts) > 1 else parts[0] if parts else neutral


def every(parts: Iterable[str]) -> str:
    return _folded("and", parts, "true")


def some(parts: Iterable[str]) -> str:
    return _folded("or", parts, "false")


def implies(premise: str, fact: str) -> str:
    return fact if premise == "true" else call("=>", premise, fact)


def product(parts: Iterable[str]) -> str:
    return _folded("*", parts, "1")


def total(parts: Iterable[str]) -> str:
    return _folded("+", parts, "0")


def numeral(x: Constant) -> str:
    """A fraction. SMT-LIB has no negative numerals."""
    size = (
        str(abs(x.numerator)) if x.denominator == 1 else f"(/ {abs(x.numerator)} {x.denominator})"
    )
    return call("-", size) if x < 0 else size


def symbol(x: Variable) -> str:
    return f"|{PREFIX}{x.name}|"


def degree(factor: Factor, *, of_integers: bool) -> int:
    """A factor's degree, with or without whole numbers such as sample sizes."""
    return max(
        sum(power for x, power in monomial if of_integers or not x.formula.is_integer)
        for _, monomial in factor.terms
    )


class Query:
    """A question for the solver, built up piece by piece.

    Abbreviations whose level is in `forgotten` are left as unknowns. So are the cells' factors of
    a degree above `highest`, which are then `hidden`. That can only add solutions. `variables` are
    those used so far.
    """

    def __init__(
        self,
        scenario: Scenario,
        cells: Cells,
        forgotten: frozenset[int],
        *,
        highest: int | None = None,
    ) -> None:
        self.cells, self.forgotten, self.highest = cells, forgotten, highest
        self.hidden: dict[Factor, Variable] = {}
        self.variables: dict[Variable, None] = {}
        self._ratios: dict[Coefficient, str] = {}
        self._factors: dict[Factor, str] = {}
        self._lines = ["(set-logic QF_NRA)"]
        for x in cells.algebra.variables[: len(scenario.ranges)]:
            low, high, _ = scenario.ranges[x.name]
            self.variables[x] = None
            self._lines.append(f"(declare-const {symbol(x)} Real)")
            ends = ((relation, end) for relation, end in ((">=", low), ("<=", high)))
            finite = (call(r, symbol(x), numeral(end)) for r, end in ends if type(end) is not float)
            self.require(every(finite))

    def require(self, fact: str, comment: str = "") -> None:
        """Assert a fact for all later uses of the query."""
        if fact != "true":
            self._lines.append(call("assert", fact) + (f" ; {comment}" if comment else ""))

    def variable(self, x: Variable) -> str:
        if x not in self.variables:
            defined = x.level and x.level not in self.forgotten
            arguments = [self.value(argument) for argument in x.arguments if defined]
            self.variables[x] = None
            self._lines.append(f"(declare-const {symbol(x)} Real) ; {_described(x)}")
            if x.signs != ANY_SIGN:
                self.require(call(_RELATIONS[tuple(sorted(x.signs))], symbol(x), "0"))
            if defined:
                self.require(call("=", symbol(x), *arguments))
        return symbol(x)

    def hide(self, factor: Factor, above: int | None) -> None:
        """Make an unknown of a factor of a degree above this, unless it is in use already."""
        high = above and degree(factor, of_integers=above == 1) > above
        if high and factor not in self._factors:
            self._factors[factor] = self._unknown(factor)

    def factor(self, factor: Factor) -> str:
        self.hide(factor, 1 if self.highest == 1 else None)
        if factor not in self._factors:
            terms = (
                product([numeral(c), *(self.variable(x) for x, p in monomial for _ in range(p))])
                for c, monomial in factor.terms
            )
            self._factors[factor] = text = total(terms)
            if len(factor.terms) > 1:
                self._factors[factor] = name = f"f{len(self._factors)}"
                self._lines.append(f"(define-fun {name} () Real {text})")
        return self._factors[factor]

    def _unknown(self, factor: Factor) -> str:
        """An unknown in place of a factor, with no more than the factor's evident sign."""
        algebra = self.cells.algebra
        name = algebra.variable(X, algebra.value(factor), signs=factor.signs, level=KAPPAS)
        (self.hidden[factor],) = algebra.factor(name.fraction()[0]).variables
        unknown = self.variable(self.hidden[factor])
        if 0 in factor.signs and factor.signs != ANY_SIGN:
            zeros = (some(call("=", self.variable(x), "0") for x, _ in m) for _, m in factor.terms)
            law = call("=", call("=", unknown, "0"), every(dict.fromkeys(zeros)))
            self.require(law, "terms of one sign cannot cancel")
        return unknown

    def value(self, x: Constant) -> str:
        """A coefficient. A ratio gets an unknown, which is free where the denominator is zero."""
        if not isinstance(x, Coefficient):
            return numeral(x)
        top, bottom = (self.cells.algebra.factor(polynomial) for polynomial in x.fraction())
        if not bottom.variables:
            return self.factor(top)
        if x not in self._ratios:
            p, q = self.factor(top), self.factor(bottom)
            self._ratios[x] = name = f"ratio{len(self._ratios)}"
            self._lines.append(f"(declare-const {name} Real)")
            self.require(some([call("=", q, "0"), call("=", product([name, q]), p)]))
        return self._ratios[x]

    def _signs(self, x: Constant) -> tuple[str, str, str]:
        """Where a coefficient has a value, where it is zero, and where it is negative.

        They are written in the signs of its factors, which keeps the degree low.
        """
        number, powers = self.cells.algebra.factored(x)
        pieces = [(self.factor(f), power) for f, power in powers if f.signs != POSITIVE]
        defined = every(call("distinct", f, "0") for f, power in pieces if power < 0)
        zero = some(call("=", f, "0") for f, power in pieces if power > 0) if number else "true"
        odd = [call("<", f, "0") for f, power in pieces if power % 2] + ["true"] * (number < 0)
        return defined, zero, _folded("xor", odd, "false")

    def same_sign(self, x: Constant, y: Constant) -> str:
        """Two coefficients have one sign, wherever both have a value."""
        (defined, zero, negative), (also, other_zero, other_negative) = map(self._signs, (x, y))
        law = every(
            [call("=", zero, other_zero), some([zero, call("=", negative, other_negative)])]
        )
        return implies(every([defined, also]), law)

    def zero(self, x: Constant) -> str:
        """A coefficient is zero, wherever it has a value."""
        defined, zero, _ = self._signs(x)
        return implies(defined, zero)

    def positive(self, x: Constant) -> str:
        """A coefficient has a value, which is positive."""
        defined, zero, negative = self._signs(x)
        return every([defined, *(call("not", y) for y in (zero, negative) if y != "false")])

    def literals(self, literals: Iterable[Literal]) -> str:
        def one(factor: Factor, signs: frozenset[int]) -> str:
            self.hide(factor, self.highest)
            relation = _RELATIONS.get(tuple(sorted(signs)))
            return call(relation, self.factor(factor), "0") if relation else "false"

        return every(one(*literal) for literal in literals)

    def formula(self, formula: Formula) -> str:
        """Where the cells known so far show the formula to be true."""
        if isinstance(formula, Deferred):
            return self.formula(formula.formula) if formula in self.cells.opened else "false"
        if isinstance(formula, HasSign):
            cells = self.cells.known.get(formula.question, ())
            text = some(self.literals(x.literals) for x in cells if x.sign in formula.signs)
            signs = " or ".join(sign.name.lower() for sign in sorted(formula.signs))
            trivial = text in ("true", "false")
            return text if trivial else f"\n  ; {_subject(formula.question)} is {signs}\n  {text}"
        parts = [self.formula(part) for part in formula.parts]
        if (decisive := "false" if formula.every else "true") in parts:
            return decisive
        return every(parts) if formula.every else some(parts)

    @property
    def highest_degree(self) -> int:
        """The highest degree of a factor in use, with the defined abbreviations written out."""

        def of_variable(x: Variable) -> int:
            if not x.level or x.level in self.forgotten:
                return 0 if x.formula.is_integer else 1
            return max(of_factor(self.cells.algebra.factor(p)) for p in x.arguments[0].fraction())

        @cache
        def of_factor(factor: Factor) -> int:
            return max(sum(of_variable(x) * power for x, power in m) for _, m in factor.terms)

        return max((of_factor(x) for x in self._factors if x not in self.hidden), default=0)

    def text(self, *facts: str, named: bool = False) -> str:
        """The query, with these facts too. If they are `named`, the solver says which it needed."""
        if named:
            facts = tuple(call("!", x, ":named", f"fact{i}") for i, x in enumerate(facts))
        options = ["(set-option :produce-unsat-cores true)"] * named
        return "\n".join(
            [*options, *self._lines, *(call("assert", x) for x in facts), "(check-sat)", ""]
        )


def _subject(question: Question) -> str:
    if question.function is Analysis.sign_of_difference:
        difference = sp.Add(question.arguments[0], -sp.S(question.arguments[1]), evaluate=False)
        names = {x: _named(*known) for x in difference.free_symbols if (known := meaning(x))}
        return str(difference.xreplace(names))
    return "a margin of the rule" if question.function is margin_sign else "a side condition"


def _named(kind: str, classes: tuple[int, ...]) -> sp.Symbol:
    return sp.Symbol(f"{kind}({', '.join(str(a + 1) for a in classes)})")


def _described(x: Variable) -> str:
    arguments = dict(zip(PLACES, (sp.Symbol(f"({_short(y)})") for y in x.arguments), strict=False))
    return str(x.formula.xreplace(arguments))


def _short(x: Constant) -> str:
    """A coefficient in the names of its own variables, for a comment."""
    if not isinstance(x, Coefficient):
        return str(x)

    def written(factor: Factor) -> str:
        terms = (
            "*".join([str(c)] * (c != 1 or not m) + [v.name + f"^{p}" * (p > 1) for v, p in m])
            for c, m in factor.terms
        )
        return " + ".join(terms)

    top, bottom = (written(x.algebra.factor(polynomial)) for polynomial in x.fraction())
    return top if bottom == "1" else f"({top})/({bottom})"
