"""What follows from a rule's condition, for any values of the βs, the Δ_ks and the sample sizes.

z3 gets a budget of work, not of time. Where that runs out, nothing is taken to follow.
"""

import math
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import Any

import z3

from hdasym.model.claims import Comparison, Condition, Junction, comparisons, meaning
from hdasym.model.expressions import Expr
from hdasym.theory.criterion import joined
from hdasym.theory.rules.base import Setting

_WORK_TO_SHORTEN, _WORK_FOR_CONVERSE = 50_000, 400_000
_MOST_COMPARISONS = 30  # each costs one query


class Implications:
    """Questions about conditions, in a rule's setting."""

    def __init__(self, setting: Setting) -> None:
        self._setting, self._context = setting, z3.Context()
        self._facts: list[Any] = []
        self._term, self._formula = cache(self._new_term), cache(self._new_formula)

    def shortened(self, condition: Condition) -> Condition:
        """The condition without the clauses that make no difference to it."""
        if len(list(comparisons(condition))) > _MOST_COMPARISONS:
            return condition
        needed = 0  # so many clauses, from the end, have been tried and kept
        while shorter := next(islice(_shorter(condition), needed, None), None):
            if self._never(_WORK_TO_SHORTEN, self._formula(shorter) != self._formula(condition)):
                condition = shorter
            else:
                needed += 1
        return condition

    def is_necessary(self, success: Condition, failure: Condition) -> bool:
        """Whether `failure` holds wherever `success` fails with none of its margins at 0."""
        clear = [self._term(x.left) != 0 for x in comparisons(success) if x.right == 0]
        fails = [z3.Not(self._formula(success)), *clear]
        covered = self._never(_WORK_FOR_CONVERSE, *fails, z3.Not(self._formula(failure)))
        return covered and not self._never(
            _WORK_TO_SHORTEN, *fails
        )  # a converse must say something

    def _never(self, work: int, *statements: Any) -> bool:
        solver = z3.Then("simplify", "qfnra-nlsat", ctx=self._context).solver()
        solver.set(rlimit=work)
        solver.add(*statements, *self._facts)
        return bool(solver.check() == z3.unsat)

    def _new_formula(self, condition: Condition) -> Any:
        if isinstance(condition, Junction):
            join = z3.And if condition.word == "and" else z3.Or
            return join(*map(self._formula, condition.parts), self._context)
        left, right = self._term(condition.left), self._term(condition.right)
        relations = {"<": left < right, ">": left > right, "==": left == right}
        return relations.get(condition.relation, left != right)

    def _new_term(self, x: Expr) -> Any:
        if x.is_Rational:
            return z3.RealVal(str(x), self._context)
        if x.is_Symbol:
            return self._quantity(x)
        if x.is_Pow:  # a whole power of a formula in the sample sizes
            power = math.prod([self._term(x.base)] * abs(int(x.exp)))
            return power if x.exp > 0 else 1 / power
        return (z3.Sum if x.is_Add else z3.Product)(*map(self._term, x.args))

    def _quantity(self, name: Expr) -> Any:
        """A variable, and with it the fact that bounds it."""
        (kind, classes), x = meaning(name) or ("", ()), z3.Real(name.name, self._context)
        if kind == "n":
            may_be_one = self._setting.single[classes[0]] is None
            self._facts.append(z3.Or(x >= 2, x == 1) if may_be_one else x >= 2)
        elif self._setting.definite or kind in ("tr", "Delta"):
            self._facts.append(x >= 0)
        return x


def _shorter(condition: Condition) -> Iterator[Condition]:
    """The condition with one clause left out, in every way, the last clauses first."""
    if isinstance(condition, Comparison) or condition.word == "not":
        return
    word, parts = condition.word, condition.parts
    for i in reversed(range(len(parts))):
        yield joined(word, (*parts[:i], *parts[i + 1 :]))
        yield from (joined(word, (*parts[:i], x, *parts[i + 1 :])) for x in _shorter(parts[i]))
