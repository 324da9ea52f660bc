import pytest
from latex2mathml.converter import convert

import hdasym
from hdasym.catalog.files import CLAIM_FILES
from hdasym.theory.description import describe, describe_claim, describe_methods
from hdasym.verification.wording import turns_on_rho


def lines(condition, key="holds", rule=None, **document):
    described = describe_claim(hdasym.load(document | {"claim": {key: condition}}), rule)
    return described.claim["Claim"].replace(r"\displaystyle ", "").splitlines()[1:], described


@pytest.mark.parametrize(
    ("condition", "typeset"),
    [
        ("rho<=1", [r"$\rho \le 1$"]),
        ("0 < Delta_Sigma < Delta**2", [r"$0 < \Delta_\Sigma < \Delta^{2}$"]),
        ("limit(rho) != 1 and cond_2", [r"$\lim_{d\to\infty} \rho \ne 1$", "and (2): $"]),
        (
            "(n_1 > 2 or cond_5) and not rho > 2",
            [r"$\left(n_{1} > 2\ \text{or}\ \text{(5)}\right)$", r"and $\text{not}\ \left(\rho >"],
        ),
        ("Delta > 1 or (rho < 1 or false)", [r"$\Delta > 1$", r"or $\rho < 1$", r"or $\text{f"]),
    ],
)
def test_a_condition_keeps_its_logic(condition, typeset):
    found, _ = lines(condition)
    assert [x[: len(start)] for x, start in zip(found, typeset, strict=True)] == typeset


def test_each_symbol_and_cited_condition_is_defined_and_no_other():
    assert list(lines("Delta > 1")[1].notation) == [r"$\mu_i$, $\Sigma_i$", r"$\Delta $"]
    notation = lines("not cond_5")[1].notation
    assert {r"$\rho $", r"$\beta_i$", r"$\Delta_k $", r"$\kappa_i^*$", "(5)"} <= notation.keys()
    assert "$3$ and $d$" in lines("C_i", kernel="(d + xy)**3")[1].notation[r"$r$, $\xi$"]


def test_with_three_classes_every_pair_is_named():
    found, described = lines("kappa_3 < kappa(3, 3) + rho", population=[{"n": 2}] * 3)
    assert found == [r"$\kappa(1, 2) < \kappa(3, 3) + \rho(1, 2)$"]
    assert r"\kappa_3" not in str(described)


def test_the_algorithm_is_named_only_where_the_claim_is_about_it():
    clustering = lines("rho < 1", "consistent_if", "rho < 2", start="random")[1]
    assert "random from the whole sample" in clustering.setting["Algorithm"]
    assert clustering.rule.endswith(r"\rho < 2$")
    assert "new point" in lines("true", "consistent_if", algorithm="svm")[1].claim["Claim"]
    entries = lines("Delta > 0", "concentrates_if", "rho < 2")[1]
    assert ("Algorithm" in entries.setting, entries.rule) == (False, "")
    assert "kernel entry" in entries.setting["Error"]


def test_blocks_laws_and_ranges_are_put_in_words():
    first = {"n": 1, "mean": [0, "a", "b"], "noise": "t(9)", "correlation": "ar1(-1/2)"}
    ranges = {"a": {"reals": [0.5, "inf"]}, "b": {"integers": [-2, 4]}}
    document = {"blocks": [1, "sqrt(d)"], "parameters": ranges, "population": [first, {"n": 3}]}
    setting = describe(hdasym.load(document)).setting
    assert setting["Class 1"] == (
        r"$1$ point, with mean $0$ in the first coordinate, $a$ in the next $\sqrt{d}$ and $b$ in "
        "the rest, and variance $1$ in every coordinate. Its noise has independent $t$ coordinates "
        r"with $9$ degrees of freedom, mixed to have correlation $\left(- \frac{1}{2}\right)^{|l - "
        "m|}$ between coordinates $l$ and $m$."
    )
    assert setting["Ranges"] == "$a \\in [0.5, \\infty)$\n$b \\in \\{{-2}, \\ldots, 4\\}$"


def test_a_comparison_says_what_each_of_its_names_stands_for():
    scenario = hdasym.load({"population": [{"n": 2}] * 2})
    described = describe_methods(scenario, ["gaussian(1/median)", "l1_laplace"], ["ward", "svm"])
    assert "over the sample's pairs" in described.notation["gaussian(1/median)"]
    assert "over the coordinates" in described.notation["l1_laplace"]
    assert "support vector machine" in described.notation["svm"]
    assert len(described.setting["Error"].splitlines()) == 2


def test_every_claim_of_the_catalogue_is_typeset_with_no_code_left():
    for name in CLAIM_FILES:
        described = describe_claim(scenario := hdasym.load(name), None)
        for text in (described.setting | described.claim | described.notation).values():
            pieces = text.split("$")
            assert len(pieces) % 2
            assert not any("_" in words or "**" in words for words in pieces[::2]), name
            assert not any("\\" in convert(formula) for formula in pieces[1::2]), name
        assert not (turns_on_rho(scenario) and name in ("madd", "ward", "three-classes"))
