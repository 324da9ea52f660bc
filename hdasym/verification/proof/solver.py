"""z3, with a budget of work, so that a query gets the same answer on any machine."""

from fractions import Fraction
from typing import Any, NamedTuple

import sympy as sp
import z3

from hdasym.model.numbers import Real, mp
from hdasym.model.scenario import Number, number
from hdasym.verification.proof.smtlib import PREFIX

_DIGITS = 88  # of an algebraic number; `PrecisePoint` works to 90
# z3 does not count all of its work. This ends the rare query that would never return.
_MOST_MILLISECONDS = 3_000


class Value(NamedTuple):
    """A real algebraic number: a fraction, or else the root near `approximate` of a polynomial."""

    approximate: Fraction
    polynomial: tuple[int, ...] = ()  # the coefficients, from the constant up

    def real(self) -> Real:
        return mp.mpf(self.approximate.numerator) / self.approximate.denominator

    def exact(self) -> Number | None:
        """The value as a fraction or in radicals, if a scenario file can write it."""
        if not self.polynomial:
            return self.approximate
        polynomial = sp.Poly(self.polynomial[::-1], sp.Dummy())
        roots = sp.roots(polynomial, cubics=False, quartics=False, filter="R")
        near = (x for x in roots if abs((x - sp.S(self.approximate)).evalf(70, maxn=200)) < 1e-60)
        return next((number(x) for x in near if not x.has(sp.I)), None)


type Model = dict[str, Value]


class Answer(NamedTuple):
    """`model` is a solution, if one was found. With none, the query is `refuted` or was too hard.

    `core` has the numbers of the named facts that were needed to refute it. `work` is what the
    solution cost, and `attempt` is the number of the try that found it.
    """

    model: Model | None
    refuted: bool = False
    core: tuple[int, ...] = ()
    work: int = 0
    attempt: int = 0


def solve(text: str, work: int, *, conjunction: bool = True, first: int = 0) -> Answer:
    """Try z3's two methods for nonlinear arithmetic in turn. Its own strategy goes by the clock.

    Cylindrical decomposition suits a `conjunction`, and the usual solver a formula with many cases.
    The try numbered `first` goes ahead of the others.
    """
    tries = [(conjunction, work // 25), (not conjunction, work // 20), (conjunction, work)]
    spent = 0
    for attempt in dict.fromkeys([first, *range(len(tries))]):
        decompose, budget = tries[attempt]
        context = z3.Context()  # a fresh one, so that no earlier query has any influence
        if decompose:
            solver = z3.Then("simplify", "solve-eqs", "qfnra-nlsat", ctx=context).solver()
        else:
            solver = z3.SimpleSolver(context)
            solver.set(random_seed=attempt)
        solver.set(rlimit=budget, timeout=_MOST_MILLISECONDS, unsat_core=True)
        solver.from_string(text)
        if (result := solver.check()) == z3.unsat:
            needed = (int(str(name).removeprefix("fact")) for name in solver.unsat_core())
            return Answer(None, True, tuple(sorted(needed)))
        if result == z3.sat:
            model = solver.model()
            variables = (x for x in model.decls() if x.name().startswith(PREFIX))
            values = {x.name().removeprefix(PREFIX): _value(model[x]) for x in variables}
            return Answer(values, work=spent + _work_done(solver), attempt=attempt)
        if solver.reason_unknown() in ("timeout", "canceled") and _work_done(solver) < budget:
            break  # the clock ended it, and must not decide which method answers
        spent += budget
    return Answer(None)


def _work_done(solver: z3.Solver) -> int:
    return int(solver.statistics().get_key_value("rlimit count"))


def _value(x: Any) -> Value:
    if z3.is_rational_value(x):
        return Value(Fraction(x.as_string()))
    coefficients = z3.AstVector(z3.Z3_algebraic_get_poly(x.ctx_ref(), x.as_ast()), x.ctx)
    return Value(Fraction(x.approx(_DIGITS).as_string()), tuple(c.as_long() for c in coefficients))
