"""The choice of a kernel's bandwidth, offset or degree that needs the fewest dimensions."""

import math
import re
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import product

import numpy as np

from hdasym.common.errors import InputError
from hdasym.model.reader import from_kernel, variant
from hdasym.model.scenario import Range, Scenario, number_text
from hdasym.simulation.error_rates import measure
from hdasym.simulation.experiments import Experiment
from hdasym.simulation.needed import needed, refined
from hdasym.theory.prediction import prediction_and_rho

FAMILIES = ("linear", "polynomial(degree, offset*d)", "gaussian(bandwidth/d)")
_DEGREES, _REACH = (1, 6), 1024  # a new name is tried over these, or from 1/_REACH to _REACH
_MOST_VALUES, _MOST_CANDIDATES, _FINER_VALUES = 12, 60, 5
_ROUNDS, _REPLICATES = 4, 600
_FALLBACK = 2**12  # the d at which candidates are compared, if the leader reaches no target

type Values = dict[str, list[Fraction]]


def with_free_names(scenario: Scenario, kernel: str) -> Scenario:
    """The scenario under a kernel, in which each name that means nothing yet gets a range."""
    known = scenario.document.get("parameters", {})
    free = {
        name: {"integers": _DEGREES}
        if span.integers
        else {"reals": [f"1/{_REACH}" if span.low else 0, _REACH]}
        for name, span in from_kernel(kernel).ranges.items()
    }
    document = {**scenario.document, "parameters": {**free, **known}}
    return variant(replace(scenario, document=document), kernel=kernel)


def require_fixed_populations(family: Scenario) -> None:
    """Refuse a range for anything but the kernel: the data are not ours to choose."""
    of_data = variant(family, kernel="linear").ranges
    family.require_fixed("a comparison", [name for name in family.ranges if name not in of_data])


def tuned(family: Scenario, seed: int) -> Scenario:
    """The best case on a grid of the kernel's parameters, and then on a finer grid around it."""
    count = min(_MOST_VALUES, max(int(_MOST_CANDIDATES ** (1 / len(family.ranges))), 3))
    coarse = {name: _grid(span, count) for name, span in family.ranges.items()}
    best = _best(family, coarse, seed)
    finer = {}
    for name, values in coarse.items():
        place = values.index(Fraction(best.values[name]))
        low, high = values[max(place - 1, 0)], values[min(place + 1, len(values) - 1)]
        span = family.ranges[name]._replace(low=low, high=high)
        finer[name] = list(dict.fromkeys([values[place], *_grid(span, _FINER_VALUES)]))
    return _best(family, finer, seed)


def kernel_text(family: Scenario, case: Scenario) -> str:
    """The kernel with the chosen values written in, so that it can be pasted into a file."""

    def value(name: re.Match[str]) -> str:
        if name[0] not in family.ranges:
            return name[0]
        exact = case.values[name[0]]
        decimal = f"{float(exact):g}"
        return decimal if exact >= 0 and Fraction(decimal) == exact else f"({number_text(exact)})"

    return re.sub(r"(?<![\w.])[^\W\d]\w*(?!\w|\s*[(=])", value, family.kernel.text)


def _grid(span: Range, count: int) -> list[Fraction]:
    """Short numbers across a range: in a constant ratio where it spans several scales."""
    low, high = max(span.low, min(-_REACH, span.high)), min(span.high, max(_REACH, span.low))
    least = low or min(Fraction(1, _REACH), high / _REACH)
    if low >= 0 and high > count * least and not (span.integers and high - low < count):
        spread = np.geomspace(float(least), float(high), count - (low == 0))
    else:
        spread = np.linspace(float(low), float(high), count)
    short = (Fraction(round(x)) if span.integers else Fraction(f"{x:.2g}") for x in spread)
    return sorted(x for x in {Fraction(low), *short} if span.holds(x))


def _best(family: Scenario, values: Values, seed: int) -> Scenario:
    """Compare all on the same data, at the d that the leader needs, until it stays the leader."""
    cases = []
    for point in product(*values.values()):
        with suppress(InputError):  # such as a bandwidth of 0
            cases.append(family.fix(dict(zip(values, point, strict=True))))
    predictions = [prediction_and_rho(case)[0] for case in cases]
    if not cases:
        raise InputError(f"kernel: {family.kernel.text} has no value within its ranges.")
    wanted = min(predictions, key=["consistent", "undecided", "inconsistent"].index)
    cases = [case for case, x in zip(cases, predictions, strict=True) if x == wanted]
    for _ in range(_ROUNDS * (len(cases) > 1)):
        leader = cases[0]
        rungs = refined(Experiment(leader, 1, seed), [], _REPLICATES)
        d = needed(rungs)[0].d or _FALLBACK
        errors = [_error(case, d, seed) for case in cases]
        ranked = sorted(zip(errors, cases, strict=True), key=lambda pair: pair[0])
        cases = [case for error, case in ranked if error <= errors[0]]
        if cases[0] is leader:
            break
    return cases[0]


def _error(case: Scenario, d: int, seed: int) -> float:
    """The upper bound, which also counts replicates that could not be scored."""
    try:
        return measure(Experiment(case, d, seed), _REPLICATES).upper
    except InputError:
        return math.inf
