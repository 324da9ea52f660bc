"""Everything that `hdasym derive` shows."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import combinations
from typing import TypeVar

import sympy as sp
from msgspec.structs import replace

from hdasym.common.deadline import OutOfTime, time_limit
from hdasym.model.claims import (
    CONDITION_NAMES,
    Comparison,
    Condition,
    limit,
    paper_condition,
    quantity,
    quantity_names,
)
from hdasym.model.expressions import Expr, d
from hdasym.model.kernels import ARGUMENTS, Kernel, median
from hdasym.model.reader import at
from hdasym.model.scenario import CLUSTERER, Scenario
from hdasym.theory import notation
from hdasym.theory.analysis import Analysis
from hdasym.theory.criterion import consistency_rule
from hdasym.theory.crosscheck import series_agrees
from hdasym.theory.decay import decay
from hdasym.theory.definiteness import describe, gives_distances
from hdasym.theory.errors import Undecided
from hdasym.theory.horizon import Horizon
from hdasym.theory.prediction import MOST_SECONDS, Finding, predict
from hdasym.theory.ranges.generic import generic_limit
from hdasym.theory.records import SYMBOLS_REMAIN, Derivation
from hdasym.theory.series.constants import approximate
from hdasym.theory.sums import ExpectedSum
from hdasym.theory.symbolic import Formulas
lazy from hdasym.theory.predicted import PredictedError
lazy from hdasym.theory.theorem import state_theorem

T = TypeVar("T")
_SECONDS_A_STEP, _MOST_TIMEOUTS = 4.0, 3
_MOMENTS = (
    "n_1", "n_2", "norm2_1", "norm2_2", "dot", "tr_1", "tr_2", "tr2_1", "tr2_2", "mu_Sigma_mu_1",
    "mu_Sigma_mu_2", "L_1", "L_2",
)  # fmt: skip
_DERIVED = (
    "Delta", "Delta_Sigma", "kappa_1", "kappa_2", "kappa_3", "kappa_star_1", "kappa_star_2",
    "beta_1", "beta_2", "Delta_k", "rho",
)  # fmt: skip
_RHO = quantity("rho", 0, 1)
_DISTINCT_MEANS = Comparison(quantity("Delta", 0, 1), ">", sp.S.Zero)
_POSITIVE_GAP = Comparison(quantity("Delta_k", 0, 1), ">", sp.S.Zero)


def derive(scenario: Scenario, *, abstract: bool = False, theorem: bool = False) -> Derivation:
    """Decide a case exactly; give formulas where symbols remain, or for `abstract` populations."""
    work = _Work(scenario, abstract)
    if abstract or scenario.ranges:
        work.keep_symbols()
    else:
        work.decide()
    stated = work.attempt(state_theorem, scenario, abstract) if theorem else None
    if theorem and stated is None:
        work.caveats.append("The condition could not be written out for this kernel.")
    return replace(work.record(), theorem=stated)


def general_formulas(scenario: Scenario) -> Derivation:
    """The kernel's quantities for any populations, and the rule. It leaves out the conditions."""
    work = _Work(scenario, abstract=True)
    work.truths = dict.fromkeys(CONDITION_NAMES)
    return work.record()


@dataclass
class _Work:
    """A derivation under way. Each step is tried apart, so a hard formula spoils no other."""

    scenario: Scenario
    abstract: bool
    limits: dict[str, Expr | None] = field(default_factory=dict)
    limit_formulas: dict[str, Expr] = field(default_factory=dict)
    truths: dict[str, Expr | bool | None] = field(default_factory=dict)
    provisos: dict[Expr, None] = field(default_factory=dict)
    caveats: list[str] = field(default_factory=list)
    horizon: int | None = None
    limit_error: float | None = None
    decay: str | None = None
    timeouts: int = 0

    def __post_init__(self) -> None:
        self.formulas = Formulas(self.scenario, abstract=self.abstract)
        self.names = _names(len(self.scenario.populations), self.abstract)
        self.conditions = {n: paper_condition(n, self.formulas.kernel) for n in CONDITION_NAMES}
        self.finding = Finding("undecided", SYMBOLS_REMAIN)
        written = {name: self.attempt(self._written, q) for name, q in self.names.items()}
        self.shown = {name: formula for name, formula in written.items() if formula is not None}

    def attempt(self, step: Callable[..., T], *args: object) -> T | None:
        """The step's answer, or None if it has none or takes too long."""
        try:
            with time_limit(_SECONDS_A_STEP):
                return step(*args) if self.timeouts < _MOST_TIMEOUTS else None
        except Undecided, NotImplementedError, OverflowError:
            return None
        except OutOfTime:
            self.timeouts += 1
            return None

    def _written(self, name: Expr) -> Expr:
        formula = notation.tidy(self.formulas.of(name))
        return sp.oo if formula.has(sp.zoo, sp.nan) else formula  # ρ where Δ_k is 0

    def decide(self) -> None:
        """Fill in the exact limits, conditions and prediction of one case."""
        analysis = Analysis(self.scenario)

        def checked_finding() -> Finding:
            with at(self.scenario.origin):
                analysis.validate()
            return predict(analysis)

        def checked_limit(name: Expr) -> Expr | None:
            value = analysis.limit(name)
            return value if series_agrees(analysis, self.formulas, name) else None

        self.finding = self.attempt(checked_finding) or Finding(
            "undecided", "The analysis ran out of time, or cannot tell if the populations exist."
        )
        self.limits = {name: self.attempt(checked_limit, q) for name, q in self.names.items()}
        self.truths = {n: c and self.attempt(analysis.truth, c) for n, c in self.conditions.items()}
        if self.finding.prediction != "undecided":
            self.horizon = self.attempt(Horizon(self.scenario, self.finding.margins).dimension)
        self.decay, self.limit_error = (
            self.attempt(decay, analysis, self.finding),
            self.finding.limit,
        )
        can_run = self.scenario.algorithm != CLUSTERER
        if self.limit_error is None and self.finding.margins and can_run:
            with suppress(OutOfTime), time_limit(MOST_SECONDS):
                self.limit_error = PredictedError(analysis, self.finding).limit
        for name in (name for name in self.names if name.startswith("rho")):
            gap = self.names[name.replace("rho", "Delta_k")]
            if self.attempt(analysis.truth, _POSITIVE_GAP._replace(left=gap)) is False:
                self.shown[name] = sp.oo

    def keep_symbols(self) -> None:
        """Fill in the limits and conditions as formulas."""
        self.truths = {n: c and self.attempt(self._formula, c) for n, c in self.conditions.items()}
        self._allow_for_heavy_tails()
        self.caveats += _parameters_assumed(self.formulas.kernel) if self.abstract else []
        definite = gives_distances(self.formulas.kernel)
        if not definite:
            self.caveats.append("rho is infinite unless Delta_k > 0.")
        for name, formula in self.shown.items() if not self.abstract else ():
            value, provisos = self.attempt(generic_limit, formula) or (None, [])
            unsure = name.startswith("L_") and any(c.startswith(name) for c in self.caveats)
            if value is None or unsure or (name.startswith("rho") and not definite):
                continue
            if value.is_number and not provisos:
                self.limits[name] = value
            elif not value.has(sp.oo, -sp.oo) and value != formula:
                self.limit_formulas[name] = value
                self.provisos |= dict.fromkeys(provisos)

    def _allow_for_heavy_tails(self) -> None:
        """The formula for L needs a fourth moment. Where a range allows none, say so."""
        for a, population in enumerate(() if self.abstract else self.scenario.populations):
            if (nu := population.noise.tail_index) is None or nu.is_number:
                continue
            if (least := self.scenario.least(nu)) is not None and least > 4:
                continue
            finite = sp.Gt(nu.xreplace(self.formulas.symbols), 4)
            self.caveats.append(f"L_{a + 1} is infinite unless {notation.text(finite)}.")
            for key in ("A_ii", "C_ii") if a < 2 else ():
                if self.truths[key] is not None:
                    self.truths[key] = sp.And(self.truths[key], finite)

    def _formula(self, condition: Condition) -> Expr:
        """The condition with its limits worked out where possible, and left standing if not."""
        if not isinstance(condition, Comparison):
            return sp.And(*map(self._formula, condition.parts))  # the paper's are all conjunctions
        if condition == _DISTINCT_MEANS:  # the next comparison divides by Δ, and so shows it
            return sp.false if self.formulas.of(condition.left) == 0 else sp.true
        standing = [
            notation.tidy(self.formulas.of(side)) for side in (condition.left, condition.right)
        ]
        if standing[0].has(sp.nan, sp.zoo, sp.oo):  # L or ρ is infinite
            return sp.false
        provisos: list[Expr] = []
        sides = [side.replace(limit, lambda x: self._limit(x, provisos)) for side in standing]
        relation = sp.Rel(*sides, condition.relation, evaluate=not sp.Tuple(*sides).has(limit))
        if relation is sp.false:  # it also fails wherever it would divide by zero
            divisor = sp.denom(sp.together(standing[0].replace(limit, sp.Id)))
            provisos = [x for x in provisos if not _divides(x, divisor)]
        if relation in (sp.true, sp.false) and provisos:
            # True or false for most values only, which a bare truth value would hide.
            usual = sp.And(*(sp.Ne(x, 0) for x in provisos))
            exact = sp.Rel(*standing, condition.relation, evaluate=False)
            relation = usual if relation is sp.true else sp.And(~usual, exact)
        self.provisos |= dict.fromkeys(provisos)
        if condition.left.has(_RHO) and not gives_distances(self.formulas.kernel):
            gap = notation.tidy(self.formulas.of(_POSITIVE_GAP.left))
            return sp.And(sp.Gt(gap, 0, evaluate=False), relation)
        return relation

    def _limit(self, x: Expr, provisos: list[Expr]) -> Expr:
        """The limit of x, or failing that `limit(x)`. Its provisos are added to the list."""
        moving = self.abstract and x.free_symbols - {d}  # any of these may depend on d
        found = None if moving else self.attempt(generic_limit, x)
        value, own = found or (limit(notation.tidy(x)), [])
        provisos += own
        return value

    def _meanings(self) -> Iterator[str]:
        """What the formulas leave standing."""
        if sp.Tuple(*self.shown.values()).has(ExpectedSum):
            yield "E[sum(...); i,j] is the sum's mean, for x of class i and y of class j."
        if median in self.formulas.kernel.arguments:
            yield "median is that of the expected squared distances, over the sample's pairs."

    def record(self) -> Derivation:
        kernel = self.formulas.kernel
        applicable = {name: x for name, x in self.truths.items() if self.conditions[name]}
        return Derivation(
            title=self.scenario.title,
            kernel=kernel.text,
            definiteness=self.attempt(describe, kernel) or "not shown to be positive definite",
            quantities={name: notation.text(x) for name, x in self.shown.items()},
            limits={name: self.attempt(_as_number, self.limits.get(name)) for name in self.names},
            limit_formulas={name: notation.text(x) for name, x in self.limit_formulas.items()},
            conditions={name: _as_truth(value) for name, value in self.truths.items()},
            provisos=tuple(map(notation.text, self.provisos)),
            latex=notation.equations(kernel, self.names, self.shown, applicable),
            prediction=self.finding.prediction,
            reason=self.finding.reason,
            horizon=self.horizon,
            limit_error=self.limit_error,
            decay=self.decay,
            caveats=(*self.caveats, *self._meanings()),
            consistent_when=self.attempt(consistency_rule, self.scenario),
            inapplicable=tuple(name for name in self.truths if name not in applicable),
        )


def _divides(factor: Expr, formula: Expr) -> bool:
    return bool(sp.denom(sp.cancel(formula / factor)).is_number)


def _parameters_assumed(kernel: Kernel) -> list[str]:
    """A sentence for each name in the kernel, which may be a slip for something else."""

    def kind(x: Expr) -> str:
        if x.is_integer:
            return "a whole number, 1 or more"
        return "a number, above 0" if x.is_positive else "a number, 0 or more"

    names = sorted(kernel.expression.free_symbols - {*ARGUMENTS, d, median}, key=str)
    return [
        f"{x} is taken as a parameter: {kind(x)}, that does not depend on the data." for x in names
    ]


def _names(n_classes: int, abstract: bool) -> dict[str, Expr]:
    known = quantity_names(n_classes)
    names = {name: known[name] for name in (() if abstract else _MOMENTS) + _DERIVED}
    for a in range(2, n_classes):
        for kind in ("n", "tr", "tr2", "L", "kappa_star", "beta"):
            names[f"{kind}_{a + 1}"] = quantity(kind, a)
        names[f"kappa({a + 1}, {a + 1})"] = quantity("kappa", a, a)
    for a, b in combinations(range(n_classes), 2) if n_classes > 2 else ():
        for kind in ("Delta", "kappa", "Delta_k", "rho"):
            names[f"{kind}({a + 1}, {b + 1})"] = quantity(kind, a, b)
    return names


def _as_number(value: Expr | None) -> float | str | None:
    """A float, or text where no float can hold it."""
    if value is None or value.is_infinite:
        return value and str(value)
    size = approximate(value)
    return float(size) if size == 0 or 1e-300 < abs(size) < 1e300 else str(value.evalf(15))


def _as_truth(value: Expr | bool | None) -> bool | str | None:
    if value is None:
        return None
    return bool(value) if value in (True, False) else notation.text(value)
