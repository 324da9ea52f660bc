import copy
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pytest
import sympy as sp
from random_scenarios import random_document

import hdasym
from hdasym import InputError
from hdasym.model.expressions import d
from hdasym.model.kernels import xy
from hdasym.model.reader import variant

CLASSES = "[[population]]\nn = 2\n[[population]]\nn = 3\n"
EVERY_KEY = """
title = "Every \\"key\\""
kernel = "polynomial(r, xi=d)"
algorithm = "Hartigan"
start = "random"
blocks = [1, "d**(2/3)"]
[parameters]
r = { integers = [1, 6] }
a = { reals = ["-1/3", 2.5] }
b = "5/3"
c = "2*b"
[[population]]
n = 4
mean = ["a", 1.1, "c"]
variance = "b"
correlation = "ar1(0.5)"
noise = "t(5)"
[[population]]
n = "r + 1"
correlation = "phi"
[claim]
assume = "C_ii and not Delta(1, 2) == 0"
consistent_iff = "0 < limit(rho) < 1 or cond_5"
"""


def test_every_key_is_read():
    scenario = hdasym.load(EVERY_KEY)
    assert scenario.ranges["a"] == (Fraction(-1, 3), Fraction(5, 2), False)
    case = scenario.fix({"r": 2, "a": "1/4"})
    first, second = case.populations
    assert (case.title, case.algorithm, case.start) == ('Every "key"', "hartigan", "random")
    assert case.kernel.expression == (xy + d) ** 2
    assert (case.blocks, case.sizes) == ((1, d ** sp.Rational(2, 3)), (4, 3))
    assert first.mean == (Fraction(1, 4), Fraction(11, 10), Fraction(10, 3))
    assert first.variance == (Fraction(5, 3),) * 3
    assert (first.correlation.text(), first.noise.text()) == ("ar1(1/2)", "t(5)")
    assert (second.mean, second.variance, second.noise.name) == ((0,) * 3, (1,) * 3, "normal")
    again = hdasym.load(case.text)
    assert (again, again.title, again.statement) == (case, case.title, case.statement)


@pytest.mark.filterwarnings("ignore:.*start has no effect")
def test_text_reads_back_as_the_same_scenario(rng):
    for _ in range(20):
        scenario = hdasym.load(random_document(rng))
        assert hdasym.load(scenario.text) == scenario


def test_no_populations_means_the_standard_family():
    scenario = hdasym.load("[parameters]\nn_1 = 7\n[claim]\nholds = true\n")
    case = scenario.fix(dict.fromkeys(scenario.ranges, 2))
    assert case.sizes == (7, 2)
    assert hdasym.load(case.text) == case


@pytest.mark.parametrize("name", ["beta", "gamma", "e", "N", "S", "E", "I", "lambda", "pi", "ξ"])
def test_any_name_can_be_a_parameter(name):
    scenario = hdasym.load(
        {
            "kernel": f"{name}*xy",
            "parameters": {name: {"reals": [1, 5]}},
            "population": [{"n": 2, "mean": f"{name}/2"}, {"n": 2}],
            "claim": {"holds": f"Delta_k == {name}**3*d/4"},
        }
    )
    case = hdasym.load(scenario.fix({name: 3}).text)
    assert (case.kernel.expression, case.populations[0].mean) == (3 * xy, (Fraction(3, 2),))


@pytest.mark.parametrize(
    ("pasted", "plain"),
    [
        ("ρ < 1 && Δ_Σ ≤ Δ", "rho < 1 and Delta_Sigma <= Delta"),
        ("lim(Δₖ/ln(d)) < ∞ || !(β₁ ≠ β_2)", "limit(Delta_k/log(d)) < inf or not beta_1 != beta_2"),
        ("¬C_ii ∧ κ(1, 2) > 0 ∨ ∆ > 0", "not C_ii and kappa(1, 2) > 0 or Delta > 0"),
    ],
)
def test_a_condition_may_use_the_papers_symbols(pasted, plain):
    claims = [hdasym.load({"claim": {"holds": text}}).claim for text in (pasted, plain)]
    assert claims[0] == claims[1]


def test_a_parameter_with_a_greek_name_hides_the_quantity():
    scenario = hdasym.load({"parameters": {"ρ": 3}, "claim": {"holds": "ρ > rho"}})
    assert (scenario.claim.condition.left, scenario.claim.condition.right.is_Symbol) == (3, True)


def test_single_quotes_keep_backslashes_and_line_breaks_are_no_escapes():
    scenario = hdasym.load(f"title = '\\exp \\nu'\nabout = \"one\\nu is\\tused\"\n{CLASSES}")
    assert (scenario.title, scenario.document["about"]) == (r"\exp \nu", "one\nu is\tused")
    assert hdasym.load(scenario.text).document["title"] == scenario.title


INDIRECT = f"""kernel = "polynomial(r)"
[parameters]
r = 2
top = 5
a = {{ reals = [0, "top"] }}
b = "2*a"
c = 1
{CLASSES}mean = "b"
[claim]
holds = "Delta > c"
"""


@pytest.mark.filterwarnings("error")
def test_a_parameter_that_a_change_leaves_unused_is_dropped():
    scenario = hdasym.load(INDIRECT)
    case = hdasym.load(scenario.fix({"a": 1}).text)
    assert list(case.document["parameters"]) == ["r", "a", "b", "c"]
    assert variant(scenario, {"b": "1"}).ranges == {}
    assert list(variant(case, kernel="linear").document["parameters"]) == ["a", "b"]


def test_an_earlier_counterexample_with_an_unused_parameter_opens_with_a_warning():
    with pytest.warns(UserWarning, match="uses 'top'"):
        case = hdasym.load(INDIRECT.replace('{ reals = [0, "top"] }', "1"))
    assert case.populations[1].mean == (2,)


def chain(first, step):
    lines = (f'a{i + 1} = "{step.replace("x", f"a{i}")}"\n' for i in range(30))
    return f"[parameters]\na0 = {first}\n{''.join(lines)}{CLASSES}"


def ranged(span, line):
    return f"[parameters]\na = {{ integers = {span} }}\n{CLASSES}{line}"


BAD_FILES = [
    (f'kernal = "xy"\n{CLASSES}', "'kernal' is unknown.*Did you mean 'kernel'"),
    (f'{CLASSES}kernel = "xy"', r"population\[2\].*Move it above"),
    (f'{CLASSES}mean = "m"', r"population\[2\].mean.*'m' is unknown.*\[parameters\]"),
    (f"{CLASSES}variance = -1", r"population\[2\].variance.*cannot be negative"),
    (f'{CLASSES}variance = "9 - sqrt(d)"', "variance.*cannot be negative.*large d"),
    (f'{CLASSES}mean = "sqrt(9 - d)"', r"population\[2\].mean.*root of a negative"),
    (f"{CLASSES}mean = [1, 2]", "mean.*one value for each block"),
    (f"{CLASSES}mean = 2020-01-01", "mean.*got a date"),
    (f"{CLASSES}mean = nan", "mean.*'nan' is unknown"),
    (f"{CLASSES}mean = 1e9999999999999999999999", "mean.*a number may have at most 300"),
    (f'{CLASSES}noise = "t(scale=3)"', r"noise.*Write t\(nu\)"),
    *(
        (f'title = "a \\{command}"\n{CLASSES}', "single quotes")
        for command in ("exp(-d)", "beta", "frac12", "rho", "theta_1", "nu", "xi", "Delta")
    ),
    ("[parameters]\nvariance1 = { reals = [1, 30] }", "variance1.*Did you mean 'variance_1'"),
    ('[parameters]\nmean1 = 2\n[claim]\nholds = "d > 0"', "mean1.*Did you mean 'mean_1'"),
    (f'[parameters]\na = 1\nb = "2*a"\n{CLASSES}', "parameters.a: no population.*delete it"),
    (f'kernel = "polynomial(r=2)"\n[parameters]\nr = 3\n{CLASSES}', "parameters.r: no popul"),
    (f'[parameters]\nt = 3\n{CLASSES}noise = "t(5)"', "parameters.t: no population"),
    (f"{CLASSES}mean = 0x{'f' * 5000}", "mean.*at most 300 digits"),
    (f"{CLASSES}mean = 1,5", "not TOML.*with a point"),
    (f'{CLASSES}noise = "t(2)"', "noise.*nu > 2"),
    (f'{CLASSES}noise = "two_point(1)"', "noise.*0 < p < 1"),
    (f'{CLASSES}correlation = "ar1"', r"correlation.*Write ar1\(p\)"),
    (f'{CLASSES}correlation = "equal(-0.1)"', r"correlation.*-1/\(d - 1\) < p"),
    (f'kernel = "xx + xy"\n{CLASSES}', "kernel.*must be symmetric"),
    (f'kernel = "xy + max(xx, 1000)"\n{CLASSES}', "kernel.*must be symmetric, but"),
    (f'blocks = ["exp(3999)"]\n{CLASSES}', "blocks.*under 1e30"),
    (f'kernel = "1/dist2"\n{CLASSES}', "kernel.*Add a constant"),
    (f'kernel = "2"\n{CLASSES}', "kernel.*does not depend on the data"),
    (f"kernel = \"__import__('os').getcwd()\"\n{CLASSES}", "kernel.*never code"),
    (f'algorithm = "loyd"\n{CLASSES}', "algorithm.*'loyd' is unknown.*lloyd"),
    (f'algorithm = "kernel_pca"\n{CLASSES * 2}', "algorithm.*at most 2 clusters"),
    (f'start = "randon"\n{CLASSES}', "start.*Did you mean 'random'"),
    (f'blocks = ["2*d"]\n{CLASSES}', "blocks.*must fit in d"),
    (f"blocks = {[1] * 16}\n{CLASSES}", "blocks.*at most 15"),
    (f"{CLASSES}[[population]]\nn = 4000", "population.n.*at most 4000"),
    (f"{CLASSES}[[population]]\nn = 2.5", r"population\[3\].n.*whole number"),
    (f'{CLASSES}[[population]]\nn = "d"', r"population\[3\].n.*Take d out"),
    (CLASSES * 7, "population.*2 to 12 classes"),
    ("# nothing", "it is empty"),
    (f"```toml\n{CLASSES}```", "not TOML.*in '```toml'"),
    ("a." * 30_000 + "a = 1", "key has more than the allowed"),
    ("#" * 70_000, "at most 65536 bytes"),
    (f"[parameters]\nrho = 1\n{CLASSES}", "parameters.rho.*reserved"),
    (f'[parameters]\na = "b"\nb = "a"\n{CLASSES}', "parameters.*circle"),
    (f'[parameters]\na = 9\nb = "a**a"\nc = "a**b"\n{CLASSES}', "parameters.c.*tower"),
    (chain(7, "x*x"), r"parameters.a\d+.*too large"),
    (chain('"d"', "x*x"), r"parameters.a\d+.*too large"),
    (chain("{ reals = [0, 1] }", "(x + 1)*(x + 2)"), r"parameters.a\d+.*too large"),
    (ranged([2, 1], ""), "parameters.a.*low end first"),
    (ranged([1, 9], 'mean = "a**a**a"'), "mean.*ends of the ranges.*tower"),
    (ranged([1, 10**9], '[claim]\nholds = "Delta**a > 0"'), "claim.holds.*too large"),
    (ranged([1, 10**9], '[[population]]\nn = "a"'), "population.n.*at most 4000.*Use fewer"),
    (ranged([-3, -1], 'variance = "a"'), "variance.*cannot be negative.*whole range"),
    (f'{CLASSES}[claim]\nassume = "rho < 1"', "claim.*exactly one of"),
    (f'{CLASSES}[claim]\nholds = "rho"', "claim.holds.*Compare it"),
    (f'{CLASSES}[claim]\nholds = "rho(1, 3) < 1"', "claim.holds.*from 1 to 2"),
    (f'kernel = "gaussian"\n{CLASSES}[claim]\nholds = "C_i"', "needs a polynomial kernel"),
]


@pytest.mark.parametrize(("text", "wording"), BAD_FILES, ids=[wording for _, wording in BAD_FILES])
def test_a_bad_file_is_refused_by_name(text, wording):
    Path("bad.toml").write_text(text)
    with pytest.raises(InputError, match=rf"^bad\.toml: .*{wording}"):
        hdasym.derive("bad.toml")


def test_any_value_under_any_key_is_read_or_refused(rng):
    whole = dict(hdasym.load(EVERY_KEY).document)
    junk = [0, -1, 1e308, True, "", "d", "inf", "1/a", "t()", [], [[1]], {}, {"reals": 1}, {1: 2}]
    for _ in range(60):
        document = copy.deepcopy(whole)
        tables = [document, document["parameters"], document["claim"], *document["population"]]
        table = tables[rng.integers(len(tables))]
        table[str(rng.choice(list(table)))] = junk[rng.integers(len(junk))]
        try:
            scenario = hdasym.load(document)
        except InputError:
            continue
        assert hdasym.load(scenario.text) == scenario


@pytest.mark.parametrize("change", [("\n", "\r\n"), ("\n", "\r"), (" ", "\N{NO-BREAK SPACE}")])
def test_a_file_as_editors_save_it_reads_the_same(change):
    Path("saved.toml").write_bytes(EVERY_KEY.replace(*change).encode("utf-8-sig"))
    assert hdasym.load("saved.toml") == hdasym.load(EVERY_KEY)
    assert hdasym.load("\ufeff" + EVERY_KEY.replace(*change) + "\n") == hdasym.load(EVERY_KEY)


def test_what_sympy_is_slow_to_build_is_refused(monkeypatch):
    monkeypatch.setattr("hdasym.model.expressions.MAX_SECONDS", 0.2)
    with pytest.raises(InputError, match=r"takes over 0\.2 s to read"):
        hdasym.load({"kernel": "tanh(" * 14 + "sqrt(xy)" + ")" * 14})


def test_deriving_does_not_load_numba():
    """Only an error whose limit lies between 0 and 1 needs the algorithm to be run."""
    apart = CLASSES + "mean = 1\n"
    code = f"import sys, hdasym; hdasym.derive({apart!r}); sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
