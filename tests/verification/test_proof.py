"""What is proved is true. The prover runs alone where a search could hide a false proof."""

import json
from fractions import Fraction
from pathlib import Path

import cvc5
import pytest
from mutants import mutants
from proofs import attempts, generated, is_proved

import hdasym
from hdasym.catalog.files import CLAIM_FILES
from hdasym.cli.main import main
from hdasym.verification.proof import prover

FALSE_CLAIMS = [name for name in CLAIM_FILES if hdasym.load(name).document["expected"] == "refuted"]
ALWAYS = {"consistent_if": "true"}


def pair(claim, first, second=None, *, kernel="linear", **ranges):
    """Two classes of four. A name that starts with n has whole values."""
    parameters = {x: {"integers" if x[0] in "nr" else "reals": list(r)} for x, r in ranges.items()}
    populations = [{"n": 4, **first}, {"n": 4, **(second or {})}]
    return {"kernel": kernel, "parameters": parameters, "population": populations, "claim": claim}


def check(conjecture, seed=0):
    return hdasym.check(conjecture, seed=seed, effort=0.15, jobs=1)


@pytest.fixture
def first_open_cell_only(monkeypatch):
    """One cell that does not agree already rules out a proof."""
    monkeypatch.setattr(prover, "_MOST_OPEN", 1)


@pytest.mark.usefixtures("first_open_cell_only")
@pytest.mark.parametrize("conjecture", [*FALSE_CLAIMS, *(x for _, x in mutants())])
def test_no_false_claim_or_mutant_is_proved(conjecture):
    assert not is_proved(conjecture)


@pytest.mark.usefixtures("first_open_cell_only")
@pytest.mark.parametrize("number", range(12))
def test_a_threshold_off_by_a_billionth_is_not_proved(number, seed):
    assert not is_proved(generated(100 * seed + number, true=False))


ONE_FIXED = {"n": 1, "variance": 0}
SUBTLE = {
    "a root of a product that is zero": pair(
        {"assume": "a == 0", **ALWAYS},
        {"mean": "sqrt(a*b)"},
        {"mean": "1 + b"},
        a=(0, 1),
        b=(-1, 1),
    ),
    "two lone points that coincide": {"algorithm": "kernel_pca"}
    | pair(ALWAYS, ONE_FIXED, {"mean": "a", **ONE_FIXED}, a=(0, 1)),
    "equal bounds on unequal moments": pair(
        {"holds": "L_1 == L_2"},
        {"variance": 2, "noise": "t(5)", "correlation": "ar1(p)"},
        {"variance": 3, "noise": "t(10)", "correlation": "ar1(p)"},
        p=(0.1, 0.5),
    ),
    "a spike in a block that rounding empties": {"blocks": ["1/2", "d - 1"]}
    | pair({"consistent_only_if": "false"}, {"variance": [1, 1, "d"]}, {"mean": 1}),
    "a kernel that ends up constant": {"algorithm": "single"}
    | pair(ALWAYS, {"mean": 1}, kernel="gaussian(floor(9/d))"),
    "heavy tails in an empty block": {"blocks": ["a*d"]}
    | pair({"holds": "L_1 > 0"}, {"variance": [1, 0], "noise": "t(3)"}, a=(0, 1)),
    "a block that is rounded up": {"blocks": ["log(d)"]}
    | pair({"holds": "tr_1 == log(d)"}, {"variance": [1, 0]}),
}


@pytest.mark.parametrize("name", SUBTLE)
def test_no_claim_that_fails_in_a_degenerate_case_is_proved(name):
    assert not is_proved(SUBTLE[name])


@pytest.mark.parametrize("n", ["floor(12/(n - 1))", "2 + floor(log(n - 1))"])
def test_a_sample_size_may_be_any_formula(n):
    result = check(pair(ALWAYS, {"n": n}, {"mean": "a"}, n=(2, 4), a=(1, 2)))
    assert result.proved


@pytest.mark.parametrize(
    "kernel", ["polynomial(3)", "gaussian", "laplace", "cosine", "exponential"]
)
def test_the_sharp_condition_is_proved_for_each_kind_of_kernel(kernel):
    assert is_proved({"kernel": kernel, "claim": {"consistent_iff": "rho < 1"}})


@pytest.mark.parametrize(
    ("statement", "true"),
    [
        ("exp(a) < 2.718281829", True),
        ("exp(a) < 2.718281828", False),
        ("sin(a) < 0.841470985", True),
        ("sin(a) < 0.841470984", False),
        ("sqrt(a + 1) < 1.414213563", True),
        ("sqrt(a + 1) < 1.414213562", False),
        ("log(1 + a) < 0.693147181", True),
        ("log(1 + a) < 0.693147180", False),
        ("a*pi < 3.141592654", True),
        ("a*pi < 3.141592653", False),
        ("floor(a) <= a", True),
        ("floor(a) == 0", False),
        ("a*d**a < d + 1", True),
        ("a*d**a < d", False),
    ],
)
def test_functions_are_bounded_rigorously(statement, true):
    assert is_proved(pair({"holds": statement}, {}, a=(0, 1))) == true


def answer_of_cvc5(text):
    solver = cvc5.Solver(terms := cvc5.TermManager())
    symbols = cvc5.SymbolManager(terms)
    parser = cvc5.InputParser(solver, symbols)
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, text, "query")
    output = ""
    while not (command := parser.nextCommand()).isNull():
        output += command.invoke(solver, symbols)
    return output.strip()


@pytest.mark.parametrize("name", ["theorem-1", "ward", "opposite-means-mended"])
def test_saved_queries_are_rechecked_by_a_second_solver(name, capsys):
    assert main(["check", name, "--effort=0.1", "--jobs=1", "--json", "--require-proof"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["verdict"], result["proved"]) == ("supported", True)
    saved = [path.read_text() for path in Path(f"reports/{name}-files").glob("*.smt2")]
    assert len(saved) == sum(len(part["queries"]) for part in result["proof"]["parts"]) > 0
    assert {answer_of_cvc5(text) for text in saved} == {"unsat"}


def test_the_second_solver_sees_a_query_that_proves_nothing():
    (attempt,) = attempts(pair({"holds": "a*a < 2"}, {}, a=(0, 1)))
    assert answer_of_cvc5(attempt.queries[-1].replace("(<= |$a| 1)", "(<= |$a| 2)")) == "sat"


def test_a_proved_claim_opens_with_that_word_and_shows_its_ranges():
    conjecture = pair(
        {"consistent_iff": "a != 0"}, {"n": "n", "mean": "a"}, a=("-inf", "inf"), n=(2, "inf")
    )
    result = check(conjecture)
    assert str(result).startswith("Proved. ")
    assert result.ranges == {"a": "all numbers", "n": "whole numbers from 2 up"}
    assert [row[0] for row in result.strength().rows] == [
        "the error vanishes",
        "the error persists",
    ]
    assert hdasym.load(result.scenario).ranges == hdasym.load(conjecture).ranges


def test_a_partial_proof_says_which_part_and_fails_require_proof():
    """The solver is told nothing about asin, which the claim needs from r = 3 on."""
    claim = {"holds": "r < 3 or asin(a) < 2"}
    conjecture = pair(claim, {}, kernel="polynomial(r)", r=(1, 5), a=(0, 1))
    result = check(conjecture)
    assert (result.verdict, result.proved) == ("supported", False)
    assert result.reason.endswith("It is proved for r ≤ 2; searched for r = 3 to 5.")
    Path("c.toml").write_text(result.scenario)
    command = ["check", "c.toml", "--effort=0.1", "--jobs=1"]
    assert (main(command), main([*command, "--require-proof"])) == (0, 3)


def test_a_counterexample_far_out_is_found():
    result = check(pair(ALWAYS, {"mean": 1000, "variance": "s"}, s=(1, "inf")))
    assert result.verdict == "refuted"
    assert Fraction(result.counterexample.parameters["s"]) >= 10**6 + 1


def test_a_counterexample_too_large_to_simulate_is_reported():
    result = check(pair(ALWAYS, {"n": "n", "mean": 1, "variance": "1 + n/10000"}, n=(2, "inf")))
    assert result.verdict == "undecided"
    assert "analysis speaks against the claim at n = " in result.reason
    assert "too large to simulate" in result.reason


def test_a_phase_diagram_needs_finite_ranges():
    conjecture = pair(ALWAYS, {"mean": "a", "variance": "s"}, a=(0, 1), s=(1, "inf"))
    with pytest.raises(hdasym.InputError, match="two finite ends"):
        hdasym.phase(conjecture, "a", "s")
