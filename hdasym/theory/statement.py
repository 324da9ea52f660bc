"""What a theorem on one kernel and one algorithm says, before it is put into words."""

from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple

import sympy as sp

from hdasym.model.claims import Comparison, Condition, Junction, comparisons, meaning, quantity
from hdasym.model.expressions import Expr
from hdasym.model.kernels import median
from hdasym.model.matern import Matern
from hdasym.model.scenario import Scenario
from hdasym.model.sums import Sum
from hdasym.theory.criterion import NEVER, Criterion, arranged, joined, kind_of, needs_one_order
from hdasym.theory.implication import Implications
from hdasym.theory.notation import Notation
from hdasym.theory.written_out import WrittenOut

_NAMES = frozendict(
    lloyd="kernel k-means",
    hartigan="kernel k-means with Hartigan's moves",
    single="single linkage",
    complete="complete linkage",
    average="average linkage",
    ward="Ward's linkage",
    kernel_pca="the sign of the first kernel principal component",
    madd="clustering by MADD",
    centroid="the nearest-centre classifier",
    centroid_corrected="the bias-corrected nearest-centre classifier",
    svm="the hard-margin SVM",
    svm_corrected="the bias-corrected hard-margin SVM",
    nearest_neighbour="the nearest-neighbour classifier",
)
_MOST_CLASSES_COMPARED = 3  # beyond, no rule's formula for failure covers all the rest
_LONGEST_IN_PARAMETERS = 200  # characters
type Fits = Callable[[Condition, Notation], bool]


class Shown(NamedTuple):
    """A condition as it is printed, after the `definitions` that it needs.

    If its `notation` is generic, it is to hold for every two classes i < j.
    """

    condition: Condition
    notation: Notation
    definitions: Junction

    @property
    def pairs(self) -> str:
        """The words that say so."""
        return ", for every two classes $i < j$," if self.notation.generic else ""


class Statement:
    """When a scenario's algorithm is consistent. If `abstract`, the sample sizes are symbols.

    `in_kernel_space` is the condition on the βs and Δ_ks. `condition` is the same, but speaks of
    Euclidean distances where the kernel keeps their order.
    """

    def __init__(self, scenario: Scenario, *, abstract: bool) -> None:
        self.scenario, self.abstract, self.k = scenario, abstract, len(scenario.populations)
        rule = Criterion(scenario, numbers=not abstract, euclidean=False)
        self.setting, logic = rule.setting, Implications(rule.setting)
        success = logic.shortened(rule.success)
        compared = self.k <= _MOST_CLASSES_COMPARED and success != NEVER
        self.necessary = compared and logic.is_necessary(success, rule.failure)
        self.condition = self.in_kernel_space = arranged(success)
        if (simplest := Criterion(scenario, numbers=not abstract).success) != rule.success:
            self.condition = arranged(logic.shortened(simplest))

    @property
    def method(self) -> str:
        """The algorithm's name in a sentence."""
        algorithm = self.scenario.algorithm
        starts_matter = algorithm == "lloyd" or (algorithm == "hartigan" and self.k > 2)
        name = _NAMES.get(algorithm, algorithm.replace("_", " "))
        return name + ", started from one point of each class," * starts_matter

    @property
    def proviso(self) -> str:
        """A further assumption, if any."""
        needed = needs_one_order(self.scenario)
        return " Let all distances in kernel space be of one order." * needed

    def sizes(self) -> tuple[list[Comparison], Notation]:
        """What is known of each sample size, or of n_i if that is the same for all."""
        known = []
        for a, population in enumerate(self.scenario.populations):
            fixed = population.n.is_number and not self.abstract
            least = sp.S(1 if self.setting.single[a] is None else 2)
            bound = ("==", population.n) if fixed else (">=", least)
            known.append(Comparison(quantity("n", a), *bound))
        same = len({x[1:] for x in known}) == 1
        return known[:1] if same else known, Notation(self.k, generic=same)

    def claim(self) -> str:
        """The condition in the language of claims, written out where that language can."""
        named = self.k == 2 and not self.scenario.kernel.expression.has(Sum, Matern, median)
        written = named and WrittenOut(self.scenario).condition(self.condition)
        return Notation(self.k).text(written or self.condition)

    def shown(self, condition: Condition, writer: WrittenOut, fits: Fits | None) -> Shown:
        """The condition written out if it then `fits`, or else in the βs and Δ_ks."""
        first = [x for x in clauses(condition, "and") if _classes(x) <= {0, 1}]
        every = {_for_pair(x, pair) for x in first for pair in combinations(range(self.k), 2)}
        generic = self.k > 2 and every == set(clauses(condition, "and"))
        condition = joined("and", first) if generic else condition
        notation = Notation(self.k, generic)
        if fits and (self.k == 2 or generic):
            written = writer.condition(condition)
            if fits(written, notation):
                return Shown(written, notation, Junction("and", ()))
        kinds = set(map(kind_of, symbols_in(condition)))
        names = (x for x in (quantity("beta", 0), quantity("Delta_k", 0, 1)) if kind_of(x) in kinds)
        definitions = tuple(Comparison(x, "==", writer.formula(x)) for x in names)
        return Shown(condition, notation, Junction("and", definitions))

    def in_parameters(self) -> Condition | None:
        """What the condition asks of the parameters that have ranges, if that is readable."""
        # The closed form of a sum's mean may hold in only a part of the ranges.
        if self.abstract or not self.scenario.ranges or self.scenario.kernel.sees_coordinates:
            return None
        written = WrittenOut(self.scenario, abstract=False).condition(self.condition)
        return written if len(Notation().terminal(written)) <= _LONGEST_IN_PARAMETERS else None


def clauses(condition: Condition, word: str | None = None) -> tuple[Condition, ...]:
    """The parts of a junction, if it has this word or none is given; else the condition alone."""
    if isinstance(condition, Junction) and word in (None, condition.word):
        return condition.parts
    return (condition,)


def symbols_in(condition: Condition) -> set[Expr]:
    return {name for x in comparisons(condition) for name in sp.Tuple(x.left, x.right).free_symbols}


def mapped(condition: Condition, change: Callable[[Expr], Expr]) -> Condition:
    """The condition with each side of each comparison changed."""
    if isinstance(condition, Comparison):
        return condition._replace(left=change(condition.left), right=change(condition.right))
    return condition._replace(parts=tuple(mapped(part, change) for part in condition.parts))


def _classes(condition: Condition) -> set[int]:
    return {a for name in symbols_in(condition) for a in (meaning(name) or ("", ()))[1]}


def _for_pair(condition: Condition, pair: tuple[int, int]) -> Condition:
    """A condition on the first two classes, for these two."""
    known = {name: meaning(name) or ("", ()) for name in symbols_in(condition)}
    names = {x: quantity(kind, *(pair[a] for a in own)) for x, (kind, own) in known.items()}
    return mapped(condition, lambda x: x.xreplace(names))
