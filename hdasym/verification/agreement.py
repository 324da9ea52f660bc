"""A claim set beside the rule for its algorithm, as formulas over signs."""

from itertools import combinations

import sympy as sp

from hdasym.common.errors import InputError
from hdasym.model.claims import Claim, Comparison, quantity
from hdasym.theory.analysis import Analysis, as_formula
from hdasym.theory.definiteness import gives_distances
from hdasym.theory.prediction import rule_for
from hdasym.theory.signs import FALSE, TRUE, Formula, HasSign, Question, Sign, all_of, any_of
from hdasym.theory.symbolic import with_known_signs


class Agreement:
    """Formulas for where the claim and the rule agree, and for where they conflict.

    Neither holds where the rule is silent, or a sign is not established.

    `outside`: there are no such populations, or the assumptions are not met.
    `impossible`: the moments or the κs break a law that they obey in every scenario.
    `sides`: where the claim says that the event happens (True), and that it does not (False).
    """

    def __init__(self, claim: Claim, analysis: Analysis) -> None:
        form, classes = claim.form, range(len(analysis.case.populations))
        true, false = as_formula(claim.condition), as_formula(claim.condition, False)
        self.impossible = any_of(map(as_formula, _impossibilities(analysis)))
        self.outside = any_of(
            [
                *(as_formula(Comparison(quantity("n", a), "<", sp.S.One)) for a in classes),
                HasSign(Question(populations_exist), frozenset({Sign.NEGATIVE})),
                as_formula(claim.assume, False, or_undefined=True),
            ]
        )
        self.sides: dict[bool, Formula] = {True: TRUE}
        self.agrees, self.conflicts = true, false
        if form.event is None:
            return
        success, failure, _ = rule_for(analysis, form.event)
        self.sides = {True: true if form.when_true else FALSE}
        self.sides[False] = false if form.when_false else FALSE
        # A condition with no value, as with 0/0, is not met.
        unmet = as_formula(claim.condition, False, or_undefined=True)
        sufficient = any_of([unmet, success]) if form.when_true else TRUE
        necessary = any_of([true, failure]) if form.when_false else TRUE
        self.agrees = all_of([sufficient, necessary])
        self.conflicts = any_of(
            [all_of([self.sides[True], failure]), all_of([self.sides[False], success])]
        )


def populations_exist(analysis: Analysis) -> Sign:
    """Negative if the variances, blocks or laws are not valid for large d."""
    try:
        analysis.validate()
    except InputError:
        return Sign.NEGATIVE
    return Sign.POSITIVE


def _impossibilities(analysis: Analysis) -> list[Comparison]:
    """The denials of Cauchy-Schwarz, and of distances in kernel space not being negative."""
    classes = range(len(analysis.case.populations))
    norms = [quantity("norm2", a) for a in classes]
    lengths = norms + [quantity("Delta", a, b) for a, b in combinations(classes, 2)]
    lengths += [
        norms[a] * norms[b] - quantity("dot", a, b) ** 2 for a, b in combinations(classes, 2)
    ]
    if gives_distances(with_known_signs(analysis.case)[0].kernel):
        lengths += [quantity("beta", a) for a in classes]
        lengths += [quantity("Delta_k", a, b) for a, b in combinations(classes, 2)]
    return [Comparison(length, "<", sp.S.Zero) for length in lengths]
