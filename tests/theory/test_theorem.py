"""The printed condition, against the exact prediction and against formulas worked by hand."""

import shutil
import subprocess
from fractions import Fraction
from pathlib import Path

import pytest

import hdasym
from hdasym.cli.main import main
from hdasym.model.claims import parse_condition
from hdasym.model.expressions import parse, symbol
from hdasym.model.reader import from_kernel, variant
from hdasym.theory.analysis import Analysis
from hdasym.theory.notation import Notation
from hdasym.theory.prediction import predict
from hdasym.theory.rules import RULES
from hdasym.theory.statement import Statement
from hdasym.theory.theorem import state_theorem
from hdasym.theory.written_out import scaling

KERNELS = ("(1 + xy)**2", "gaussian(1/(4*d))", "xy/d - (xy/d)**2/20", "cosine", "linear")


def theorem(kernel, algorithm="lloyd"):
    return state_theorem(variant(from_kernel(kernel), algorithm=algorithm), True)


def family(kernel, algorithm, k):
    ranges = {"m": {"integers": [1, 4]}, "a": {"reals": [-3, 3]}, "v": {"reals": [0.1, 12]}}
    return hdasym.load(
        {
            "kernel": kernel,
            "algorithm": algorithm,
            "parameters": {f"{name}{i}": ranges[name] for name in ranges for i in range(k)},
            "population": [{"n": f"m{i}", "mean": f"a{i}", "variance": f"v{i}"} for i in range(k)],
        }
    )


def random_case(scenario, rng):
    def value(span):
        if span.integers:
            return int(rng.integers(span.low, span.high + 1))
        return span.low + (span.high - span.low) * Fraction(int(rng.integers(10**4)), 10**4)

    return scenario.fix({name: value(span) for name, span in scenario.ranges.items()})


@pytest.mark.parametrize(("algorithm", "k"), [*((name, 2) for name in RULES), ("ward", 3)])
def test_the_condition_agrees_with_the_prediction(algorithm, k, rng):
    scenario = family(str(rng.choice(KERNELS)), algorithm, k)
    stated = state_theorem(scenario, False)
    texts = [stated.condition]
    if reading := Statement(scenario, abstract=False).in_parameters():
        texts.append(Notation().text(reading))
    names = {name: symbol(name) for name in scenario.ranges}
    conditions = [parse_condition(text, names, k, scenario.kernel) for text in texts]
    for _ in range(8):
        analysis = Analysis(case := random_case(scenario, rng))
        if min(case.sizes) == 1 and algorithm.endswith("corrected"):
            continue  # the correction needs two points
        (holds,) = {analysis.truth(condition) for condition in conditions}
        if holds or stated.necessary:
            wanted = "consistent" if holds else "inconsistent"
            assert predict(analysis).prediction == wanted, (stated.condition, case.text)


@pytest.mark.parametrize(
    ("kernel", "algorithm", "line"),
    [
        ("linear", "lloyd", "|tr Σ₁ − tr Σ₂| < ‖μ₁ − μ₂‖²"),
        ("3*xy/d", "svm", "|tr Σ₁/n₁ − tr Σ₂/n₂| < ‖μ₁ − μ₂‖²"),
        ("exp(-dist2/gamma)", "average", "|tr Σ₁ − tr Σ₂| < ‖μ₁ − μ₂‖²"),
        ("linear", "ward", "tr Σ₁ − tr Σ₂ < n₂ ‖μ₁ − μ₂‖² and tr Σ₂ − tr Σ₁ < n₁ ‖μ₁ − μ₂‖²"),
        (
            "l1_laplace",
            "lloyd",
            "E[sum(|x − y|); 1,1] < E[sum(|x − y|); 1,2] and "
            "E[sum(|x − y|); 2,2] < E[sum(|x − y|); 1,2]",
        ),
        (
            "polynomial(2)",
            "lloyd",
            "|tr Σ₁ (2‖μ₁‖² + tr Σ₁) − tr Σ₂ (2‖μ₂‖² + tr Σ₂)| < ‖μ₁‖⁴ + ‖μ₂‖⁴ − 2(μ₁ᵀμ₂)²",
        ),
    ],
)
def test_derive_ends_with_the_condition(kernel, algorithm, line, capsys):
    assert main(["derive", "--kernel", kernel, "--algorithm", algorithm]) == 0
    *_, claim, last = capsys.readouterr().out.splitlines()
    assert (claim.endswith("exactly when"), last.strip()) == (True, line)


@pytest.mark.parametrize(("kernel", "algorithm"), [("sigmoid", "lloyd"), ("linear", "madd")])
def test_a_condition_with_no_converse_is_called_sufficient(kernel, algorithm):
    stated = theorem(kernel, algorithm)
    assert not stated.necessary
    assert all("sufficient" in x and "exactly" not in x for x in (stated.text, stated.latex))


@pytest.mark.parametrize("k", [2, 3])
def test_madd_needs_distances_of_one_order_among_three_classes(k):
    stated = state_theorem(family("xy + xy**2", "madd", k), True)
    for version in (" ".join(stated.text.split()), stated.latex):
        assert ("be of one order" in version) == (k == 3)
    assert (hdasym.derive(family("linear", "madd", k)).consistent_when is None) == (k == 3)


def test_random_starts_have_no_condition():
    derived = hdasym.derive({"start": "random", "population": [{"n": 2, "mean": 9}, {"n": 2}]})
    assert derived.theorem.condition is None


@pytest.mark.parametrize(
    ("kernel", "limit", "rates"),
    [
        ("(xy + 5)**3", "xy**3", {}),
        ("(xy + 2*d)**2/d", "(xy + 2)**2", {}),
        ("-sqrt(dist2)", "-sqrt(dist2)", {}),
        ("exp(-b*sqrt(dist2))", "exp(-b*sqrt(dist2))", {"b": "-1/2"}),
        ("exp(-dist2)", None, None),
        ("1/(1 + dist2)", None, None),
        ("(100 - d)*xy", None, None),  # its sign at small d is not its sign at large d
    ],
)
def test_the_kernel_of_the_limits(kernel, limit, rates):
    found = scaling(from_kernel(kernel), rates_are_free=True)
    assert (found and str(found.scenario.kernel.expression)) == limit
    assert (found and {str(x): str(rate) for x, rate in found.rates.items()}) == rates


@pytest.mark.parametrize(
    ("kernel", "algorithm", "part"),
    [
        ("(1 + xy)**2", "lloyd", "< m_{1}^{2} + m_{2}^{2} - 2 m_{12}^{2}."),
        ("gaussian(1/median)", "single", r"\left|{s_{1} - s_{2}}\right| < \delta."),
        ("anova", "centroid", r"\frac{1 - L_{11}}{n_{1}}"),
    ],
)
def test_the_theorem_is_in_limits(kernel, algorithm, part):
    assert part in theorem(kernel, algorithm).latex


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles_and_fits_the_page():
    long = " + ".join(f"{i}*exp(-dist2/({i}*d))" for i in range(1, 7))
    kernels = ("polynomial(r, ξ)", "abs(xy)**Λ_ä", "chi_squared(b)", f"sqrt({long})")
    theorems = [theorem(kernel, "ward").latex for kernel in kernels]
    classes = [{"n": 3, "mean": mean} for mean in range(3)]
    cases = ("setting-a", {"population": classes, "algorithm": "madd"})
    body = "\n\n".join([*theorems, *(hdasym.derive(case).to_latex() for case in cases)])
    head = r"\documentclass{article}\usepackage{amsmath}\begin{document}"
    Path("all.tex").write_text(f"{head}\n{body}\n\\end{{document}}", "utf-8")
    run = subprocess.run(["pdflatex", "-halt-on-error", "all.tex"], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout[-500:]
    assert "Overfull" not in run.stdout
    assert body.count(r"\begin{theorem}") == 6


@pytest.mark.parametrize(
    ("text", "shown"), [("5*3**r", "5·3^r"), ("sqrt(2)*r", "√2 r"), ("2*r**2/3", "2r²/3")]
)
def test_a_product_is_unambiguous_in_a_terminal(text, shown):
    assert Notation().terminal(parse(text, {"r": symbol("r")})) == shown
