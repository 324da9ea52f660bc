"""Records built by hand, shaped like real ones. Their numbers are made up."""

import html
import math
import re
from itertools import pairwise

import pytest
from matplotlib.figure import Figure
from msgspec.structs import replace
from scipy.special import betaincinv

from hdasym.simulation.records import Needed, Rung, Simulation
from hdasym.studies.records import (
    Figure1,
    FigureCell,
    FigureCurve,
    MethodComparison,
    Phase,
    PhaseCell,
    RankedMethod,
)
from hdasym.theory.records import Derivation
from hdasym.verification.records import Case, Check, Counterexample, Entry, Verification

SCENARIO = """kernel = "polynomial(2)"

[[population]]
n = 10
variance = 3

[[population]]
n = 10
mean = 1
"""
FORMULAS = {
    "kernel": r"k(x, y) = \left(\xi + x^{\top} y\right)^{r}",
    "rho": r"\rho = \frac{\left|{\beta_1 - \beta_2}\right|}{\kappa_1 + \kappa_2 - 2 \kappa_3}",
    "cond_5": r"\text{(5)}\quad \limsup_{d \to \infty} \rho < 1",
}


@pytest.fixture
def words():
    """The text of a page as one line, with raised powers as 2^40."""

    def read(path):
        body = path.read_text("utf-8").partition("<body>")[2]
        body = re.sub("<sup>(.*?)</sup>", r"^\1", body)
        return " ".join(html.unescape(re.sub("<[^>]*>", " ", body)).split())

    return read


@pytest.fixture
def drawn():
    """The axes that a chart draws."""

    def draw(chart):
        figure = Figure(layout="constrained")
        chart.draw(figure)
        return figure.axes

    return draw


def rung(d, error, n=600, sampler="block"):
    k = round(error * n)
    lower = float(betaincinv(k, n - k + 1, 0.025)) if k else 0.0
    upper = float(betaincinv(k + 1, n - k, 0.975)) if k < n else 1.0
    return Rung(d, n, k, lower, upper, error / 3, sampler)


def ladder(rho, exponents, n=600):
    def error(exponent):
        return math.erfc((1 - rho) * 2 ** (exponent / 2) / 9 - 0.4) / 2

    return tuple(rung(2**exponent, error(exponent), n) for exponent in exponents)


def case(rho, exponents=(40,), **changes):
    good = rho < 1
    fields = {
        "parameters": {"r": "2", "a": "-3/2", "s": f"{3 * rho:.4g}"},
        "claimed": good,
        "prediction": "consistent" if good else "inconsistent",
        "reading": "vanishes" if good else "persists",
        "outcome": "confirmed",
        "reason": "all three witnesses agree",
        "rho": rho,
        "nearness": abs(rho - 1),
        "horizon": round((25 / (1 - rho)) ** 2),
        "rungs": ladder(rho, exponents),
    }
    return Case(**fields | changes)


@pytest.fixture
def supported():
    slow = {"outcome": "undecided", "reading": "unclear", "reason": "too slow to see"}
    cases = [case(math.exp(step**3 / 2000)) for step in range(-20, 21) if step]
    cases += [case(0.999, (24,), **slow), case(0.0), replace(case(9), rho=None)]
    cases += [replace(case(0.8, **slow), rungs=())]
    return Check(
        name="theorem-2",
        title="Theorem 2: polynomial kernel k-means is consistent under (5)",
        statement="Assuming C_i and C_ii and C_iii, the error vanishes exactly when cond_5.",
        verdict="supported",
        reason="No counterexample in 2000 cases; 42 were confirmed, up to d = 2^40.",
        counterexample=None,
        expected="supported",
        about="Condition (5) compares the gap in spread with the gap in mean.\n\nIt is sharp.",
        scenario=SCENARIO,
        formulas=tuple(FORMULAS.values()),
        event="failing exact recovery",
        screened=2000,
        skipped={"the assumptions fail": 312},
        cases=tuple(cases),
        curves=tuple(case(rho, range(4, 30, 2)) for rho in (0.5, 0.99, 1.01, 2.0)),
        caveats=("Only normal populations were tried.",),
        false_alarm=1e-6,
        seed=7,
        effort=1.0,
    )


@pytest.fixture
def refuted(supported):
    derivation = Derivation(
        title="A counterexample",
        kernel="xy**2",
        definiteness="positive definite",
        quantities={"Delta_k": "d**2", "rho": "6"},
        limits={"Delta_k": "oo", "rho": 6.0},
        limit_formulas={},
        conditions={"cond_2": True, "cond_5": False},
        provisos=(),
        latex=FORMULAS,
        prediction="inconsistent",
        reason="ρ tends to 6.",
        horizon=64,
    )
    found = Counterexample(
        parameters={"r": "2", "a": "-3/2", "s": "3"},
        file="out/guess-counterexample.toml",
        scenario=SCENARIO + "# replay me\n",
        claimed="The error vanishes, as cond_2 holds.",
        found="The first assignment sends class 1's points to class 2's start.",
        instead="consistent when rho < 1",
        derivation=derivation,
        case=case(6.0, range(2, 14), claimed=True, outcome="counterexample", horizon=64),
    )
    return replace(
        supported,
        name="guess",
        title="(2) implies (5)",
        verdict="refuted",
        reason="At r = 2 the error tends to 1.",
        counterexample=found,
        expected=None,
        curves=(),
    )


@pytest.fixture
def verification():
    paper, beyond = "The paper's theorems", "Beyond the paper"
    claims = (
        Entry("theorem-1", "Theorem 1", paper, "supported", "supported", "40 cases agree."),
        Entry("ward", "Ward needs ρ < n_t", beyond, "supported", "supported", "Up to d = 2^40."),
        Entry("theorem-2", "Theorem 2", paper, "supported", "supported", "42 cases agree."),
        Entry("guess", "(2) implies (5)", paper, "refuted", "refuted", "It fails at r = 2."),
    )
    return Verification(claims, 1e-6, 7, 1.0)


@pytest.fixture
def simulation():
    needed = (Needed(0.05, 3700), Needed(0.01, 6000))
    return Simulation("Setting (a)", SCENARIO, ladder(0.77, range(5, 18), 2000), needed, 7)


@pytest.fixture
def phase():
    def cell(x, y):
        if y == 0:
            return PhaseCell(x, y, "undecided", None)
        rho = abs(y - 1) / x**2
        return PhaseCell(x, y, "consistent" if rho < 1 else "inconsistent", *ladder(rho, [10]))

    cells = tuple(cell(i / 5, j / 2) for i in range(1, 12) for j in range(11))
    boundary = tuple((i / 10, 1 + (i / 10) ** 2) for i in range(2, 21))
    segments = tuple(pairwise(boundary[1:]))
    return Phase("Mean against variance", SCENARIO, "a", "s", 1024, cells, boundary, 7, segments)


@pytest.fixture
def comparison():
    def method(kernel, algorithm, rho, *needed):
        prediction = "consistent" if rho < 1 else "inconsistent"
        levels = tuple(map(Needed, (0.05, 0.01), needed, [d == 32 for d in needed], strict=False))
        return RankedMethod(
            kernel, algorithm, prediction, rho, levels, ladder(rho, range(5, 18, 2))
        )

    ranking = (
        method("polynomial(4)", "ward", 0.1, 32, 300),
        method("polynomial(2)", "lloyd", 0.93, 40_000, None),
        method("linear", "lloyd", 1.6, None, None),
    )
    return MethodComparison("Setting (a)", SCENARIO, ranking, 7)


@pytest.fixture
def figure1():
    rhos = {"a": (1.6, 0.928, 0.707, 0.56), "b": (0.667, 0.778, 2.4, 8.3), "c": (0, 5, 0.4, 9)}
    curves = tuple(
        FigureCurve(setting, degree, rho, "consistent" if rho < 1 else "inconsistent", 4096)
        for setting, values in rhos.items()
        for degree, rho in enumerate(values, 1)
    )

    def cells(exponents, sampler):
        return tuple(
            FigureCell(
                c.setting, c.degree, r.d, r.replicates, r.failures, r.lower, r.upper, sampler
            )
            for c in curves
            for r in ladder(c.rho, exponents, 2000)
        )

    return Figure1(cells(range(5, 13), "direct"), cells(range(13, 21), "matched"), curves, 7)
