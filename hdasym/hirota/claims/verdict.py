"""The search over a spectral claim's parameters, and the verdict on what it found."""

import math
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from hypothesis import strategies as st

from hdasym.common.errors import InputError
from hdasym.common.examples import explore
from hdasym.common.records import Verdict
from hdasym.hirota.claims import SpectralClaim
from hdasym.hirota.records.claims import CurveAxes, LawCase, LawCheck, LawCounterexample

type Parameters = dict[str, Any]
FEWEST_CONFIRMED = 4
# Sentences of notation that several claims share.
KERNEL = "K is the Gaussian kernel matrix of N points, with entries exp(−β‖x − y‖²)."
WISHART = (
    "W = GᵀG/n is the Wishart matrix of an n × p matrix G of independent standard normal entries. "
    "The cases call λ the ratio."
)
RULE = (
    "Hirota's rule removes the leading eigenvalues of K until the moments of the rest lie within "
    "the Catalan numbers, and counts one cluster for each that it removed."
)
MERGES = (
    "A transition is a β at which that count changes. A merge is a radius r at which discs "
    "around the points join into fewer pieces."
)


@dataclass(frozen=True)
class CaseSetup:
    """One case's parameters and random generator.

    A statistical test of the case may be wrong with probability at most `level`.
    """

    parameters: Parameters
    rng: np.random.Generator
    level: float

    def __getitem__(self, name: str) -> Any:
        return self.parameters[name]

    def text(self) -> dict[str, str]:
        """The parameters as a result records them."""
        return {name: str(value) for name, value in self.parameters.items()}


@dataclass(frozen=True)
class Procedure:
    """How a claim is examined.

    The `corners` are always tried; then Hypothesis draws about `examples` more from `ranges`,
    steering toward large values of the `measure`.
    """

    statement: str
    about: str
    formulas: Callable[[], Sequence[str]]
    ranges: Mapping[str, st.SearchStrategy[Any]]
    corners: Sequence[Sequence[object]]
    examples: int
    examine: Callable[[CaseSetup], LawCase]
    measure: str
    axes: CurveAxes
    caveats: tuple[str, ...] = ()
    notation: str = ""  # the terms and symbols of the statement and the formulas


def fractions(largest: int) -> st.SearchStrategy[Fraction]:
    """A strategy for ratios of two whole numbers from 1 to `largest`."""
    return st.builds(Fraction, st.integers(1, largest), st.integers(1, largest))


def search(
    claim: SpectralClaim, procedure: Procedure, *, seed: int, effort: float, false_alarm: float
) -> LawCheck:
    """Examine the claim's cases, and give the verdict with its simplest counterexample, if any."""
    if not (0 < effort < math.inf and 0 < false_alarm < 1):
        raise InputError(
            f"effort must be positive and false_alarm in (0, 1), got {effort} and {false_alarm}."
        )
    cases = _examine_cases(procedure, seed, math.ceil(procedure.examples * effort), false_alarm)
    against = [case for case in cases if case.outcome == "counterexample"]
    simplest = min(against, key=lambda case: len("".join(case.parameters.values())), default=None)
    verdict: Verdict
    verdict, reason = (
        ("refuted", simplest.finding)
        if simplest
        else _verdict_without_counterexample(cases, procedure.axes)
    )
    return LawCheck(
        name=claim.name,
        title=claim.title,
        statement=procedure.statement,
        verdict=verdict,
        reason=reason,
        expected=claim.expected,
        counterexample=LawCounterexample(simplest.parameters, None, simplest) if simplest else None,
        about=procedure.about,
        formulas=tuple(procedure.formulas()),
        measure=procedure.measure,
        axes=procedure.axes,
        cases=tuple(cases),
        caveats=procedure.caveats,
        false_alarm=false_alarm,
        seed=seed,
        effort=effort,
        notation=procedure.notation,
    )


def _examine_cases(
    procedure: Procedure, seed: int, examples: int, false_alarm: float
) -> list[LawCase]:
    budget = len(procedure.corners) + examples
    cases: dict[str, LawCase] = {}

    def visit(parameters: Parameters) -> float | None:
        key = " ".join(str(parameters[name]) for name in procedure.ranges)
        if key not in cases and len(cases) < budget:
            # The data are seeded by the case, so Hypothesis sees a deterministic function.
            rng = np.random.default_rng([seed, zlib.crc32(key.encode())])
            ordered = {name: parameters[name] for name in procedure.ranges}
            cases[key] = procedure.examine(CaseSetup(ordered, rng, false_alarm / budget))
        return abs(cases[key].value) if key in cases else None

    for corner in procedure.corners:
        visit(dict(zip(procedure.ranges, corner, strict=True)))
    # Spare draws stand in for those that repeat a case.
    explore(st.fixed_dictionaries(dict(procedure.ranges)), visit, examples=examples + 10, seed=seed)
    return list(cases.values())


def _verdict_without_counterexample(cases: list[LawCase], axes: CurveAxes) -> tuple[Verdict, str]:
    """The verdict where no counterexample was found. One open case withholds support."""
    unclear = [case for case in cases if case.outcome == "undecided"]
    if unclear:
        return "undecided", f"{len(unclear)} of {len(cases)} cases are open. {unclear[0].finding}"
    if len(cases) < FEWEST_CONFIRMED:
        return "undecided", f"Only {len(cases)} cases were examined. Raise the effort."
    reason = f"All {len(cases)} cases confirmed it."
    if rates := [case.rate for case in cases if case.rate is not None]:
        reason += (
            f" Against the {axes.x}, the error has log-log slope {np.median(rates):.2f} "
            f"(from {min(rates):.2f} to {max(rates):.2f} over the cases)."
        )
    return "supported", reason.replace(" -", " −")
