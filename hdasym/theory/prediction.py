"""The prediction for one case: from the algorithm's rule, or else from its limiting matrix."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import cast

from hdasym.common.deadline import OutOfTime, time_limit
from hdasym.model.claims import Event
from hdasym.model.kernels import median
from hdasym.model.reader import at
from hdasym.model.scenario import CLUSTERER, Scenario
from hdasym.theory.analysis import Analysis
from hdasym.theory.definiteness import decreases_with_distance, gives_distances
from hdasym.theory.errors import Undecided
from hdasym.theory.horizon import Horizon, SignedMargin
from hdasym.theory.margins import Margin, Size, mean_gap
from hdasym.theory.records import Prediction
from hdasym.theory.rules import CLASSIFIER_RULES, EVENT_RULES, RULES, hartigan, lloyd
from hdasym.theory.rules.base import BY_CHANCE, Rule, Setting, margin_sign
from hdasym.theory.signs import FALSE, HasSign, Question, Sign, grounds, statements
from hdasym.theory.symbolic import with_known_signs
lazy from hdasym.algorithms.registry import find_algorithm
lazy from hdasym.theory.conditioning import fails_for_some_values
lazy from hdasym.theory.limiting_matrix import run_on_limit

# Only an expression on which sympy all but hangs takes this long. A usual case takes milliseconds.
MOST_SECONDS = 60.0

UNKNOWN_NOISE = (
    "A margin does not outgrow the bound on its noise, and the noise's limiting law is not known."
)
CRITICAL = (
    "No formula decides this case, and a margin is of the order of its noise, so the error may "
    "tend to a number too small to see."
)
MAY_NOT_EXIST = (
    "The kernel is not known to be positive definite, so there may be no hard-margin SVM; or else "
    "a margin does not outgrow the bound on its noise."
)
RANDOM_LIMIT = (
    "A few random variables are as large as the distances, and for some of their values the "
    "algorithm ends wrong on its limiting kernel matrix, so the error stays positive."
)
NO_RULE = "No rule is known for this algorithm."


@dataclass(frozen=True)
class Finding:
    """A prediction with its reason, and the margins whose signs it rests on.

    `certain` says that a rule shows the error to tend to 0 or to 1. A case that no rule decides
    `has_limit_pattern` if its kernel matrix settles: there a simulated error that has stopped
    changing is evidence.
    """

    prediction: Prediction
    reason: str
    margins: tuple[SignedMargin, ...] = ()
    certain: bool = False
    has_limit_pattern: bool = False

    @property
    def limit(self) -> float | None:
        """The limit of the error, if it is 0 or 1."""
        return 0.0 if self.prediction == "consistent" else 1.0 if self.certain else None


def setting_of(case: Scenario, sizes: Iterable[Size]) -> Setting:
    """What the rule needs to know of a scenario, whose sample sizes are written as `sizes`."""
    counts = [(p.n, case.least(p.n)) for p in case.populations]
    kernel = with_known_signs(case)[0].kernel if case.ranges else case.kernel
    # Points with two-valued noise can coincide, and then the median distance may be 0.
    may_be_zero = kernel.expression.has(median) and any(p.noise.discrete for p in case.populations)
    return Setting(
        tuple(sizes),
        tuple(True if n == 1 else False if least and least > 1 else None for n, least in counts),
        gives_distances(kernel),
        decreases_with_distance(kernel) and not may_be_zero,
        case.start == "random",
    )


def _setting(analysis: Analysis) -> Setting:
    case = analysis.case
    return setting_of(case, (analysis.field.constant(p.n) for p in case.populations))


def rule_for(analysis: Analysis, event: Event = "recovery") -> Rule:
    """The rule for the scenario's algorithm, or for an event that does not depend on it."""
    return _rule(analysis.case.algorithm, event, _setting(analysis))


@lru_cache(maxsize=512)
def _rule(algorithm: str, event: Event, setting: Setting) -> Rule:
    build = RULES.get(algorithm) if event == "recovery" else EVENT_RULES[event]
    return build(setting) if build else Rule(FALSE, FALSE)


def predict(analysis: Analysis, event: Event = "recovery") -> Finding:
    """Whether the event's probability tends to 1, in a case whose parameters all have values."""
    rule = rule_for(analysis, event)

    def is_true(x: HasSign) -> bool:
        return analysis.answer(x.question) in x.signs

    def is_sure(x: HasSign) -> bool:
        return is_true(x) and analysis.answer(x.question) is not Sign.RANDOM

    if (found := grounds(rule.success, is_true)) is not None:
        reason = _sentence(rule.because, "tends to 0")
        return Finding("consistent", reason, _signed(analysis, found), certain=True)
    for test, ending in ((is_sure, "tends to 1"), (is_true, "stays positive")):
        if (found := grounds(rule.failure, test)) is not None:
            cause = next((x for x in found if x.reason), _NO_REASON)
            by_noise = cause.question.function is margin_sign and not is_sure(cause)
            reason = _sentence(cause.reason + _BY_NOISE * by_noise, ending)
            return Finding("inconsistent", reason, _signed(analysis, found), test is is_sure)
    if event != "recovery":
        return _undecided(analysis)
    # A classifier's rule is silent only where the limiting matrix would mislead.
    if (name := analysis.case.algorithm) in CLASSIFIER_RULES:
        indefinite = name.startswith("svm") and not _setting(analysis).definite
        return _by_random_limit(analysis, MAY_NOT_EXIST if indefinite else UNKNOWN_NOISE)
    return _without_formula(analysis)


_NO_REASON = BY_CHANCE._replace(reason="the rule's condition for failure holds")
_BY_NOISE = ". That happens by chance, as the margin does not outgrow its noise"


def _sentence(cause: str, ending: str) -> str:
    return f"{cause[0].upper()}{cause[1:]}, so the error {ending}."


def _signed(analysis: Analysis, found: list[HasSign]) -> tuple[SignedMargin, ...]:
    asked = dict.fromkeys(x.question for x in found if x.question.function is margin_sign)
    return tuple((cast(Margin, x.arguments[0]), analysis.answer(x)) for x in asked)


def _undecided(analysis: Analysis, reason: str = UNKNOWN_NOISE) -> Finding:
    stop = analysis.obstacle and f"The analysis stops because {analysis.obstacle}."
    return Finding("undecided", stop or reason)


def contrasts(s: Setting, algorithm: str) -> list[Margin]:
    """The margins on which the usual algorithms turn: step 2's, a single move's, and each Δ_k.

    A classifier turns on those of its rule alone. With more than two classes a rule adds its own,
    since a linkage sets one class's width against the gap between two others. An algorithm with no
    rule gets those of the linkages.
    """
    if algorithm in CLASSIFIER_RULES:
        return _margins_in(grounds(CLASSIFIER_RULES[algorithm](s).success, lambda _: True) or [])
    margins = [lloyd.step_two(s, a, a, b)._replace(euclidean=False) for a, b in s.rivals]
    margins += [hartigan.single_move(s, a, b) for a, b in s.rivals]
    margins += [Margin(gap, (gap,)) for gap in (mean_gap(a, b) for a, b in s.pairs)]
    if len(s.sizes) > 2:
        for name in [algorithm] if algorithm in RULES else ["average", "ward"]:
            margins += _margins_in(statements(_rule(name, "recovery", s).success))
    return list(dict.fromkeys(margins))


def _margins_in(found: list[HasSign]) -> list[Margin]:
    """The margins that these statements ask about, each in kernel space and with its own noise."""
    asked = (x.question for x in found if x.question.function is margin_sign)
    forms = (cast(Margin, x.arguments[0]).form for x in asked)
    return [Margin(form, (form,)) for form in forms]


def _without_formula(analysis: Analysis) -> Finding:
    """If every contrast has a sign or is random, run the algorithm on the limiting matrix."""
    case = analysis.case
    asked = {x: Question(margin_sign, (x,)) for x in contrasts(_setting(analysis), case.algorithm)}
    margins = tuple((x, analysis.answer(question)) for x, question in asked.items())
    if any(sign in (Sign.UNKNOWN, Sign.UNDEFINED) for _, sign in margins):
        return _by_random_limit(analysis)
    try:
        random = [x for x, sign in margins if sign is Sign.RANDOM]
        critical = analysis.expanding(lambda: any(map(analysis.limits.is_critical, random)))
        prediction: Prediction = "undecided"
        reason = NO_RULE
        if case.algorithm != CLUSTERER:
            prediction, reason = run_on_limit(analysis, Horizon(case, margins))
    except Undecided as error:
        return Finding("undecided", f"No formula decides this case, and {error}.")
    if critical and prediction != "inconsistent":
        return Finding("undecided", CRITICAL, margins)
    return Finding(prediction, reason, margins, has_limit_pattern=True)


def _by_random_limit(analysis: Analysis, otherwise: str = UNKNOWN_NOISE) -> Finding:
    """Where the entries may not concentrate, look for values of a spike that mislead."""
    with suppress(Undecided):
        search = partial(fails_for_some_values, analysis)
        if analysis.case.algorithm != CLUSTERER and analysis.expanding(search):
            return Finding("inconsistent", RANDOM_LIMIT)
    return _undecided(analysis, otherwise)


def require_algorithm(scenario: Scenario) -> None:
    """Refuse an algorithm that is unknown, or does not take the scenario's classes."""
    name, n_classes = scenario.algorithm, len(scenario.populations)
    # Otherwise the answer is known, without loading NumPy.
    if name not in RULES or name in CLASSIFIER_RULES or n_classes > 2:
        leasts = (scenario.least(p.n) for p in scenario.populations)
        smallest = min((max(int(x), 1) for x in leasts if x and x.is_Rational), default=None)
        with at(scenario.origin):
            find_algorithm(scenario.method, n_classes, smallest)


def prediction_and_rho(case: Scenario) -> tuple[Prediction, float | None]:
    """The prediction and the limit of ρ, as far as the analysis finds them."""
    try:
        with time_limit(MOST_SECONDS), at(case.origin):
            analysis = Analysis(case)
            analysis.validate()
            return predict(analysis).prediction, analysis.rho()
    except Undecided, OutOfTime:
        return "undecided", None
