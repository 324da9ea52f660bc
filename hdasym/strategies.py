"""Hypothesis strategies for populations and scenarios, and an assertion for your own tests."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from hypothesis import strategies as st

from hdasym.api import Described, Method, load, load_with
from hdasym.common.errors import InputError, as_input_error
from hdasym.common.workers import Workers
from hdasym.model.scenario import Range, Scenario
from hdasym.simulation.clusterers import Clusterer
from hdasym.verification.check import Checker
from hdasym.verification.records import Check
from hdasym.verification.values import points

__all__ = ["assert_conjecture", "cases", "populations", "scenarios"]


@st.composite
def populations(
    draw: st.DrawFn,
    *,
    n: tuple[int, int] = (2, 10),
    mean: tuple[float, float] = (-3, 3),
    variance: tuple[float, float] = (0.25, 12),
    correlations: Sequence[str] = ("independent",),
    noises: Sequence[str] = ("normal",),
) -> dict[str, str]:
    """A [[population]] table, with each number drawn from its range."""
    given = {"n": n, "mean": mean, "variance": variance}
    ranges = {k: Range(Fraction(str(a)), Fraction(str(b)), k == "n") for k, (a, b) in given.items()}
    table = {key: str(value) for key, value in draw(points(ranges)).items()}
    laws = {"correlation": correlations, "noise": noises}
    return table | {key: draw(st.sampled_from(choices)) for key, choices in laws.items()}


@st.composite
def scenarios(
    draw: st.DrawFn,
    *,
    kernels: Sequence[str] = ("linear", "polynomial(2)", "polynomial(3)", "gaussian(1/d)"),
    algorithms: Sequence[str] = ("lloyd",),
    classes: tuple[int, int] = (2, 2),
    population: st.SearchStrategy[dict[str, Any]] | None = None,
) -> Scenario:
    """A scenario with nothing left to vary, ready for `derive` and `simulate`."""
    one = populations() if population is None else population
    tables = draw(st.lists(one, min_size=classes[0], max_size=classes[1]))
    choices = {"kernel": kernels, "algorithm": algorithms}
    return load(
        {key: draw(st.sampled_from(x)) for key, x in choices.items()} | {"population": tables}
    )


def cases(scenario: Described) -> st.SearchStrategy[Scenario]:
    """The scenario with its parameters drawn from their ranges."""
    family = load(scenario)

    def fixed(point: dict[str, Fraction]) -> Scenario | None:
        try:
            return family.fix(point)
        except InputError:
            return None

    return points(family.ranges).map(fixed).flatmap(lambda x: st.just(x) if x else st.nothing())


@as_input_error()
def assert_conjecture(
    conjecture: Described,
    *,
    seed: int = 0,
    effort: float = 1.0,
    algorithm: Method | None = None,
    clusterer: Clusterer | None = None,
) -> Check:
    """Fail unless the conjecture is supported. The message carries any counterexample as a file."""
    __tracebackhide__ = True
    scenario = load_with(conjecture, algorithm, clusterer)
    result = Checker(scenario, "conjecture", seed, effort, clusterer=clusterer).run(Workers(1))
    if result.verdict != "supported":
        replay = f"\n\n{result.counterexample.scenario}" if result.counterexample else ""
        raise AssertionError(f"{result}{replay}")
    return result
