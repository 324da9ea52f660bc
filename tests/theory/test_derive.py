import itertools
import re

import numpy as np
import pytest
import sympy as sp
from random_scenarios import ALGORITHMS

import hdasym
from hdasym.model.claims import parse_condition
from hdasym.model.expressions import d, parse, symbol
from hdasym.model.kernels import dist2, xx, xy, yy
from hdasym.theory.analysis import Analysis
from hdasym.theory.criterion import consistency_rule
from hdasym.theory.prediction import predict

SYMBOLIC = {
    "kernel": "polynomial(r, xi)",
    "parameters": {
        "r": {"integers": [1, 4]},
        **{name: {"reals": [-2, 2]} for name in ("a", "lambda")},
        **{name: {"reals": [0, 2]} for name in ("xi", "σ_x")},
    },
    "population": [
        {"n": 2, "mean": "a", "variance": "σ_x", "correlation": "ar1(0.5)"},
        {"n": 3, "mean": "lambda"},
    ],
}


def read(text, values):
    """A formula in the language of scenario files, with values put in."""
    return parse(text, {"d": d, "oo": sp.oo, **{name: sp.S(x) for name, x in values.items()}})


def test_rho_in_setting_a():
    setting = hdasym.load("setting-a")
    derived = [hdasym.derive(setting.fix({"r": r})) for r in (1, 2, 3, 4)]
    for r, result in enumerate(derived, 1):  # 1.6, 0.928, 0.707, 0.559
        by_hand = (12**r - 1 - 13.25**r + 12.25**r) / (1 + 12.25**r - 2 * 3.5**r)
        assert result.limits["rho"] == pytest.approx(by_hand)
    assert [x.prediction for x in derived] == ["inconsistent"] + ["consistent"] * 3
    formulas = hdasym.derive(setting)
    assert float(read(formulas.limit_formulas["rho"], {"r": 2})) == derived[1].limits["rho"]
    assert (formulas.conditions["C_i"], formulas.conditions["cond_2"]) == (True, False)


def test_abstract_formulas_are_the_papers():
    derived = hdasym.derive(kernel="polynomial(r, xi)")
    values = {"r": 3, "xi": 1, "norm2_1": 2, "norm2_2": 5, "dot": -3, "tr_1": 7, "tr_2": 1}
    wanted = {"kappa_1": 27, "kappa_3": -8, "kappa_star_2": 343, "beta_1": 973, "Delta_k": 259}
    assert {name: read(derived.quantities[name], values) for name in wanted} == wanted
    assert read(derived.quantities["rho"], values) == sp.Rational(973 - 127, 259)
    assert derived.conditions["C_i"] == "limit(xi/d) == 0"
    assert derived.definiteness == "positive definite"


def test_a_kernel_alone_opens_with_its_rule_and_leaves_nothing_undecided():
    derived = hdasym.derive(kernel="laplace")
    assert "consistent when Delta_Sigma < Delta" in derived.headline()
    assert "undecided" not in f"{derived} {derived.to_latex()}"
    assert derived.inapplicable == ("C_i", "C_iii")
    assert derived.quantities["Delta_Sigma"] == "abs(tr_1 - tr_2)"
    assert derived.quantities["Delta"] == "norm2_1 + norm2_2 - 2*dot"


def test_generic_answers_match_exact_ones_wherever_they_claim_to_apply(rng):
    scenario = hdasym.load(SYMBOLIC)
    generic = hdasym.derive(scenario)
    for _ in range(8):
        values = {name: int(rng.integers(r.low, r.high + 1)) for name, r in scenario.ranges.items()}
        if any(read(proviso, values) == 0 for proviso in generic.provisos):
            continue
        case = scenario.fix(values)
        exact = hdasym.derive(case)
        for name, formula in generic.limit_formulas.items():
            assert float(read(formula, values)) == pytest.approx(exact.limits[name]), values
        assert all(x in (None, exact.limits[name]) for name, x in generic.limits.items()), values
        for name, text in generic.conditions.items():
            names = {name: symbol(name) for name in values}
            condition = parse_condition(str(text), names, 2, case.kernel)
            assert Analysis(case).truth(condition) == exact.conditions[name], (name, values)


def test_generic_answers_show_where_they_fail():
    ranges = {"a": {"reals": [-1, 1]}, "nu": {"reals": [3, 9]}}
    classes = [{"n": 2, "mean": "a", "noise": "t(nu)"}, {"n": 2}]
    derived = hdasym.derive({"parameters": ranges, "population": classes})
    assert derived.conditions["A_i"] == "a != 0"
    assert "nu > 4" in derived.conditions["C_ii"]
    assert "L_1 is infinite unless nu > 4." in derived.notes()


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("kernel", ["polynomial(2)", "gaussian(1/(9*d))", "xy/d - (xy/d)**2/20"])
def test_the_stated_rule_matches_the_prediction(algorithm, kernel):
    sizes = {name: {"integers": [1, 3]} for name in ("n_1", "n_2")}
    classes = [{"n": "n_1", "mean": 1}, {"n": "n_2", "mean": "7/3", "variance": "v"}]
    parameters = {**sizes, "v": {"reals": [0, 20]}}
    scenario = hdasym.load(
        {"kernel": kernel, "algorithm": algorithm, "parameters": parameters, "population": classes}
    )
    for n_1, n_2, v in itertools.product((1, 3), (1, 2), ("0.1", "1.3", "13")):
        case = scenario.fix({"n_1": n_1, "n_2": n_2, "v": v})
        analysis = Analysis(case)
        for rule in map(consistency_rule, (scenario, case)):
            said = analysis.truth(parse_condition(rule, {}, 2, case.kernel))
            assert said == (predict(analysis).prediction == "consistent"), (rule, case.text)


@pytest.mark.parametrize(
    ("keys", "first", "prediction"),
    [
        ({"kernel": "polynomial(40)"}, {"mean": "1e200"}, "consistent"),
        ({"kernel": "floor(xy/d)"}, {"mean": 1}, "undecided"),
        ({"kernel": "log(xy)"}, {"mean": 0}, "undecided"),
        ({"blocks": [10**12]}, {"mean": 5, "correlation": "ar1(0.3)"}, "undecided"),
    ],
)
def test_awkward_cases_end_with_an_answer(keys, first, prediction):
    derived = hdasym.derive({**keys, "population": [{"n": 2, **first}, {"n": 2, "mean": 3}]})
    assert derived.prediction == prediction
    assert derived.to_json()


@pytest.mark.parametrize(
    ("law", "condition"),
    [({"correlation": "equal(0.3)"}, "A_i"), ({"noise": "elliptical_t(6)"}, "A_ii")],
)
def test_a_condition_that_fails_for_all_values_is_false(law, condition):
    classes = [{"n": 3, "mean": mean, **law} for mean in "ab"]
    ranges = {name: {"reals": [-1, 2]} for name in "ab"}
    derived = hdasym.derive({"parameters": ranges, "population": classes})
    assert derived.conditions[condition] is False


@pytest.mark.parametrize(
    ("kernel", "definiteness"),
    [
        ("(xy + d - 100)**2", "positive definite"),
        ("(sqrt(d) - 1e6)*xy", "positive definite"),
        ("(xy + 100 - d)**2", "indefinite"),
        ("(d - 100)*cosh(xy/d)", "positive definite"),
    ],
)
def test_definiteness_is_that_for_all_large_d(kernel, definiteness):
    assert hdasym.derive(kernel=kernel).definiteness == definiteness


def test_names_that_become_parameters_are_listed():
    assert "width is taken as a parameter" in str(hdasym.derive(kernel="exp(-dist2/width)"))


def test_latex_has_the_papers_limsup_and_liminf():
    latex = hdasym.derive(kernel="polynomial(2)").latex
    commands = {name: set(re.findall(r"\\lim\w*?(?=_)", text)) for name, text in latex.items()}
    assert commands["cond_1"] == {r"\limsup", r"\liminf"}
    assert commands["cond_2"] == commands["cond_5"] == {r"\limsup"}
    assert commands["cond_4"] == commands["C_iii"] == {r"\liminf"}
    assert commands["A_i"] == {r"\lim"}


@pytest.mark.parametrize(
    ("kernel", "diagonal"),
    [
        ("sin(sqrt(dist2/d))/sqrt(dist2/d)", 1),
        ("(1 - exp(-3*dist2/d))/(dist2/d)", 3),
        ("(1 - cos(sqrt(dist2/d)))*d/dist2", 0.5),
        ("dist2/d*log(dist2/d)", 0),
        ("-acos(cosine)/sqrt(1 - cosine**2)", -1),
    ],
)
def test_a_removable_singularity_takes_its_limit(kernel, diagonal):
    classes = [{"n": 3, "mean": 1, "variance": "1/2"}, {"n": 3, "mean": -1}]
    case = hdasym.load({"kernel": kernel, "population": classes})
    derived = hdasym.derive(case)
    assert derived.limits["kappa_star_1"] == diagonal
    assert derived.prediction != "undecided"
    with np.errstate(all="ignore"):
        assert case.kernel.on_arrays({xy: 4.0, xx: 4.0, yy: 4.0, dist2: 0.0}, 9) == diagonal
    (row,) = hdasym.simulate(case, [2**30], 20, jobs=1).rows
    assert row.failures == (0 if derived.prediction == "consistent" else 20)


@pytest.mark.parametrize("kernel", ["sin(dist2)/dist2**2", "(xx - yy)**2/dist2", "sin(1/dist2)"])
def test_a_singularity_with_no_one_limit_is_refused(kernel):
    with pytest.raises(ValueError, match=r"k\(x, x\) must be a number"):
        hdasym.derive(kernel=kernel)


@pytest.mark.parametrize(
    "kernel",
    ["max(0, 1 - sqrt(dist2/d)/5)**2", "-abs(dist2/d + 1 - xx*yy/d**2/99)", "min(xy/d, 9)"],
)
def test_a_kernel_with_a_corner_elsewhere_has_a_horizon(kernel):
    derived = hdasym.derive({"kernel": kernel, "population": [{"n": 3, "mean": 1}, {"n": 3}]})
    assert derived.prediction == "consistent"
    assert 100 < derived.horizon < 2000


def test_a_gap_just_above_the_noise_is_decided():
    classes = [{"n": 3, "mean": "(log(log(d))/d)**(1/4)"}, {"n": 3}]
    assert hdasym.derive({"population": classes}).prediction == "consistent"


def test_a_limit_that_is_not_decided_is_named():
    claim = {"holds": "d > 1 and limit(Delta/d + sin(d)) == 0"}
    result = hdasym.check({"population": [{"n": 2}] * 2, "claim": claim}, jobs=1)
    assert "limit(Delta/d + sin(d)) == 0: a quantity oscillates" in result.reason


def test_conditions_under_phi_are_decided_while_the_degree_keeps_its_range():
    conditions = hdasym.derive("setting-a").conditions
    assert [conditions[name] for name in ("A_i", "A_ii", "C_ii")] == [True] * 3


@pytest.mark.parametrize(
    ("kernel", "second", "kappa_2"),
    [
        ("sinh(xy/d)/(xy/d)", {"mean": 0}, 1),
        ("(exp(2*xy/d) - 1)/(xy/d)", {"mean": 0, "variance": 9}, 2),
        ("sin(dist2/d)/(dist2/d)", {"mean": 1, "variance": 0}, 1),
        ("tanh(sum(abs(x - y))/d)*d/sum(abs(x - y))", {"mean": 1, "variance": 0}, 1),
    ],
)
def test_a_removable_singularity_between_two_points(kernel, second, kappa_2):
    classes = [{"n": 3, "mean": 2, "variance": "1/5"}, {"n": 3, **second}]
    case = hdasym.load({"kernel": kernel, "population": classes})
    derived = hdasym.derive(case)
    assert derived.limits["kappa_2"] == kappa_2
    (row,) = hdasym.simulate(case, [2**30], 20, jobs=1).rows
    assert row.failures == {"consistent": 0, "inconsistent": 20}[derived.prediction]
    assert row.replicates == 20
