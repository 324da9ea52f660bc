"""The search is strong and sound, on claims whose truth is known by hand."""

import re
from fractions import Fraction

import pytest

import hdasym
from hdasym.catalog.files import CLAIM_FILES
from hdasym.simulation.records import Rung
from hdasym.verification import simulated
from hdasym.verification.cases import UNDEFINED
from hdasym.verification.records import Check

BRIEF = 0.12
ALWAYS, NEVER = {"consistent_if": "true"}, {"consistent_only_if": "false"}
MADD = {"algorithm": "madd"}


def reals(low, high):
    return {"reals": [low, high]}


def family(claim, first, second=None, **keys):
    populations = [{"n": 4, **first}, {"n": 4, **(second or {})}]
    return {"population": populations, "claim": claim, **keys}


def means_and_variances(claim, **keys):
    """Δ = a²d and Δ_Σ = (s − 1)d, so k-means is consistent exactly when s − 1 < a²."""
    parameters = {"a": reals(0.5, 3), "s": reals(1, 12)}
    return family(claim, {"mean": "a", "variance": "s"}, parameters=parameters, **keys)


def check(conjecture, seed=0, effort=BRIEF):
    return hdasym.check(conjecture, seed=seed, effort=effort, jobs=1)


def values(result):
    assert result.verdict == "refuted", result
    return {name: Fraction(value) for name, value in result.counterexample.parameters.items()}


@pytest.mark.parametrize("name", CLAIM_FILES)
def test_catalogue_claim_gets_its_expected_verdict(name, seed):
    true = hdasym.load(name).document["expected"] == "supported"
    result = check(name, seed, BRIEF if true else 1)
    assert result.verdict == result.expected, result
    # The first has no closed form. The second's proof fits the budget on some seeds only.
    assert result.proved == (true and name != "gamma-shapes") or name == "gaussian-kernel"


@pytest.mark.parametrize(
    ("t", "low", "high"), [("1.01", 1, Fraction("1.01")), ("0.99", Fraction("0.99"), 1)]
)
def test_threshold_wrong_by_one_percent_is_refuted_between_the_two(t, low, high, seed):
    found = values(check(means_and_variances({"consistent_iff": f"rho < {t}"}), seed, 1))
    assert low <= (found["s"] - 1) / found["a"] ** 2 < high


def test_term_that_matters_in_a_thousandth_of_the_space_is_found(seed):
    claim = {"consistent_if": "rho < 1 or (abs(a - 1.37) < 0.02 and 7 < s < 7.5)"}
    found = values(check(means_and_variances(claim), seed, 1))
    assert abs(found["a"] - Fraction("1.37")) < Fraction("0.02")
    assert 7 < found["s"] < 7.5


def test_term_behind_two_corners_is_found(seed):
    claim = {"consistent_iff": "rho < 1 + max(0, variance_2 - 11.9)*max(0, n_1 - 9)"}
    found = values(check({"claim": claim}, seed, 1))
    assert (found["n_1"], found["variance_2"] > Fraction("11.9")) == (10, True)


def test_narrow_bump_in_a_population_is_found(seed):
    bump = {"mean": 1, "variance": "1 + 5*max(0, 1 - 40*abs(s - 3.3))"}
    conjecture = family({"consistent_if": "s >= 0"}, bump, parameters={"s": reals(0, 10)})
    assert abs(values(check(conjecture, seed, 1))["s"] - Fraction("3.3")) <= Fraction("0.02")


def test_claim_that_fails_only_at_one_end_is_refuted_there(seed):
    first = {"mean": "d**((p - 1)/2)"}
    conjecture = family({"consistent_if": "Delta > 0"}, first, parameters={"p": reals(0.5, 1)})
    assert values(check(conjecture, seed, 1)) == {"p": Fraction(1, 2)}


def test_claim_that_fails_only_at_a_tie_is_refuted_there(seed):
    found = values(check(means_and_variances({"consistent_iff": "rho <= 1"}), seed, 1))
    assert found["s"] - 1 == found["a"] ** 2


@pytest.mark.parametrize(
    ("claim", "first"),
    [
        ({"consistent_if": "true"}, {"mean": "a*a - 2"}),
        ({"holds": "Delta > 0"}, {"mean": "a*a - 2"}),
        ({"consistent_iff": "rho <= 1"}, {"mean": "a", "variance": 3}),
    ],
)
def test_claim_that_fails_only_at_root_two_is_refuted_there(claim, first, seed):
    result = check(family(claim, first, parameters={"a": reals(1, 2)}), seed, 0.5)
    assert result.counterexample.parameters == {"a": "sqrt(2)"}
    assert check(result.counterexample).verdict == "refuted"


def test_claim_that_fails_only_at_a_transcendental_tie_is_not_supported(seed):
    result = check(family(ALWAYS, {"mean": "exp(a) - 2"}, parameters={"a": reals(0, 1)}), seed)
    assert result.verdict == "undecided"
    assert "a = 0.693147" in result.reason


def test_irrational_tie_that_the_assumptions_rule_out_is_harmless(seed):
    claim = {"assume": "Delta > 0", "consistent_if": "true"}
    conjecture = family(claim, {"mean": "a*a - 2"}, parameters={"a": reals(1, 2)})
    assert check(conjecture, seed).verdict == "supported"


@pytest.mark.parametrize(
    ("claim", "first", "fails"),
    [
        (ALWAYS, {"mean": "a*a - 2 + d**(-1/8)"}, False),
        (ALWAYS, {"mean": "a*a - 2 + d**(-1/4)"}, True),
        ({"holds": "Delta > 0"}, {"mean": "a*a - 2 + 1/d"}, False),
        ({"consistent_iff": "a*a >= 2"}, {"mean": "a", "variance": "3 - d**(-1/8)"}, False),
        ({"consistent_iff": "log(Delta_Sigma) < log(Delta)"}, {"mean": "a", "variance": 3}, False),
        ({"consistent_iff": "a*a > 2"}, {"mean": "a", "variance": "3 - d**(-1/8)"}, True),
        ({"consistent_iff": "a*a >= 2"}, {"mean": "a", "variance": "3 + d**(-1/8)"}, True),
    ],
)
def test_lower_terms_decide_at_an_irrational_tie(claim, first, fails):
    result = check(family(claim, first, parameters={"a": reals(1, 2)}))
    assert result.verdict == ("refuted" if fails else "supported")


@pytest.mark.parametrize(
    ("first", "second", "keys"),
    [
        ({"mean": "a*log(d)"}, {"mean": "1.3*b*log(d) + 1/d"}, {}),
        ({"mean": "a*d**p"}, {"mean": "1.3*b*d**(0.7*q)"}, {}),
        ({"mean": "a", "variance": "p"}, {"mean": "1.3*b", "variance": "0.7*q"}, MADD),
    ],
    ids=["growing means", "means and their exponents", "means and variances"],
)
def test_claim_that_fails_only_where_two_classes_coincide_is_refuted(first, second, keys, seed):
    spans = {"a": reals(0.3, 3), "b": reals(0.7, 2), "p": reals(0.05, 0.4), "q": reals(0.1, 0.5)}
    spans = {
        name: span for name, span in spans.items() if re.search(rf"\b{name}\b", f"{first}{second}")
    }
    conjecture = family({"consistent_if": "true"}, first, second, parameters=spans, **keys)
    found = values(check(conjecture, seed))
    assert found["a"] == Fraction("1.3") * found["b"]


def three_classes(*classes, **keys):
    tables = [dict(zip(("n", "mean", "variance"), each, strict=True)) for each in classes]
    return {"population": tables, "claim": ALWAYS, **keys}


def test_failure_on_a_cone_is_refuted(seed):
    """MADD sees only noise where the traces are equal: u² + v² = 3w²."""
    spans = {"u": reals(1, 2), "v": reals(3, 5), "w": reals(1, 4)}
    first, second = {"variance": ["u**2", "v**2"]}, {"variance": "1.5*w**2"}
    result = check(family(ALWAYS, first, second, blocks=["d/2"], parameters=spans, **MADD), seed)
    assert hdasym.derive(result.counterexample).limits["Delta_Sigma"] == 0


def test_small_island_is_found_where_an_unrelated_pair_has_the_least_margin(seed):
    classes = (3, [-9, 0], 1), (3, [-9, 0.2], 1), (3, ["r*cos(t)", "r*sin(t)"], 1.001)
    spans = {"r": reals(1, 20), "t": reals(0, 6)}
    found = values(check(three_classes(*classes, blocks=["d/2"], parameters=spans), seed))
    assert abs(found["r"] - 9) < 0.1
    assert abs(found["t"] - 3.13) < 0.03


def test_no_failure_seen_supports_nothing_where_a_margin_is_of_the_order_of_its_noise(seed):
    classes = (3, 0, 1), (3, -0.25, 1), (3, "1 + c/sqrt(d)", 2)
    spans = {"c": reals(1000, 2000)}
    result = check(three_classes(*classes, algorithm="hartigan", parameters=spans), seed)
    assert result.verdict != "supported"


def test_failure_at_one_end_where_a_spike_stays_random_is_found(seed):
    """At e = 1 the spike turns a point's direction by a random angle."""
    first, second = ({"mean": [0, mean], "variance": ["d**e", 1]} for mean in (4, -4))
    keys = {"kernel": "cosine", "blocks": [1], "parameters": {"e": reals(0, 1)}}
    result = check(family(ALWAYS, first, second, **keys), seed)
    assert values(result) == {"e": 1}


def test_hartigan_with_three_classes_is_judged_on_its_limiting_matrix(seed):
    """Step 2 gives the wide class away, and the moves bring it back."""
    conjecture = three_classes((4, 0, 1), (4, 1, 3), (4, 9, 1), algorithm="hartigan")
    result = check(conjecture, seed)
    assert (result.verdict, result.proved) == ("supported", False)
    assert "limiting kernel matrix" in result.cases[0].reason


def test_the_headline_counts_the_cases_that_were_examined():
    conjecture = means_and_variances({"holds": "asin(1/s) < 2"})
    result = check(conjecture)
    assert f"and {len(result.cases)} of them confirmed" in result.reason
    assert f"{result.screened} cases were analysed exactly" in result.reason


def test_twelve_classes_get_a_verdict():
    classes = [(2, f"{i}*a", 1) for i in range(12)]
    assert check(three_classes(*classes, parameters={"a": reals(1, 2)})).proved


def test_window_a_millionth_wide_is_not_taken_for_a_tie(seed):
    """Ward's condition holds only for s within about 1e-7 of 81/64."""
    first, second = {"mean": "-1/8", "variance": 1.25}, {"variance": "s"}
    claim = {"consistent_iff": hdasym.load("ward").document["claim"]["consistent_iff"]}
    keys = {"kernel": "polynomial(4)", "algorithm": "ward", "parameters": {"s": reals(0.25, 12)}}
    assert "tie" not in check(family(claim, first, second, **keys), seed).reason


def test_singleton_class_is_met(seed):
    first = {"n": "n", "mean": 1, "variance": "s"}
    parameters = {"n": {"integers": [1, 60]}, "s": reals(1, 9)}
    conjecture = family({"consistent_iff": "rho < 1"}, first, parameters=parameters)
    assert values(check(conjecture, seed, 1))["n"] == 1


@pytest.mark.parametrize(
    "keys",
    [
        {"first": {"mean": "a*d**-0.225"}},
        {"first": {"mean": "a", "variance": ["d**0.99", 1]}, "blocks": [1]},
        {"first": {"mean": "a", "variance": 1.2}, "kernel": "gaussian(1/sqrt(d))"},
        {"first": {"mean": "1e9 + a"}, "second": {"mean": 1e9}, "kernel": "polynomial(40)"},
    ],
    ids=["gap of d^0.55", "spike of d^0.99", "narrow kernel", "degree 40 and a mean of 1e9"],
)
def test_slow_or_ill_conditioned_true_claim_is_supported(keys, seed):
    conjecture = family({"consistent_if": "a > 0"}, parameters={"a": reals(1, 3)}, **keys)
    assert check(conjecture, seed).verdict == "supported"


def test_conflict_beyond_every_dimension_leaves_the_claim_undecided():
    result = check(family({"consistent_only_if": "Delta > d"}, {"mean": "d**-0.24999"}))
    assert result.verdict == "undecided"
    assert "analysis speaks against" in result.reason


def test_error_that_settles_at_a_tiny_value_refutes(seed):
    """Δ = 30√d, so step 2's margin stays some 8 deviations from zero."""
    first, second = {"n": 3, "mean": "sqrt(30)*d**-0.25"}, {"n": 3}
    result = check(family({"consistent_if": "Delta > 0"}, first, second), seed)
    rungs = result.counterexample.case.rungs
    assert [rung.failures for rung in rungs] == [0, 0]
    assert all(rung.exhibited and -19 < rung.log10_error < -15 for rung in rungs)


def test_error_too_small_even_for_splitting_refutes_nothing():
    result = check(family({"consistent_if": "Delta > 0"}, {"mean": "30*d**-0.25"}))
    assert result.verdict == "undecided"
    assert "too small to see" in result.reason


def test_assumptions_that_no_case_meets_leave_it_undecided():
    result = check(means_and_variances({"assume": "s < 0", "consistent_if": "rho < 1"}))
    assert (result.verdict, result.cases) == ("undecided", ())


def test_equivalence_needs_cases_on_both_sides_or_a_proof():
    missing = "No case was found where the claim says that the error persists."
    proved, searched = (
        check(family({"consistent_iff": condition}, {"mean": "a"}, parameters={"a": reals(1, 2)}))
        for condition in ("a > 0", "asin(1/a) > 0")
    )
    assert (proved.proved, proved.caveats) == (True, (missing,))
    assert searched.verdict == "undecided"
    assert missing in searched.reason


def test_oscillating_condition_is_undecided():
    result = check(family({"holds": "tr_1 > tr_2"}, {"variance": "1 + sin(d)/2"}))
    assert result.verdict == "undecided"


def test_part_of_a_range_that_cannot_be_judged_withholds_support(seed):
    """The claim is false for a > 1/2, where the series cannot follow a sine of d."""
    first, claim = {"mean": "1 + max(0, a - 0.5)*d*(2 + sin(d))"}, {"holds": "Delta < 9*d"}
    result = check(family(claim, first, parameters={"a": reals(0, 0.6)}), seed)
    assert result.verdict == "undecided"
    assert "could not be judged" in result.reason


def test_points_where_the_claim_has_no_value_do_not():
    conjecture = family({"holds": "Delta/Delta_k == 1"}, {"mean": "a"}, kernel="xy")
    result = check(conjecture | {"parameters": {"a": {"integers": [0, 3]}}})
    assert (result.verdict, result.skipped) == ("supported", {UNDEFINED: 1})


def test_madd_fails_where_the_cosine_kernel_sees_two_classes_as_one(seed):
    """Scaling class 2 by 10/7 gives class 1 when s = 100/49."""
    keys = {"kernel": "cosine", "parameters": {"s": reals(0.3, 4)}, **MADD}
    conjecture = family(ALWAYS, {"mean": 1, "variance": "s"}, {"mean": 0.7}, **keys)
    assert values(check(conjecture, seed)) == {"s": Fraction(100, 49)}


def test_counterexample_is_simple_explained_and_replays(seed):
    conjecture = {"kernel": "polynomial(2)", "claim": {"consistent_if": "Delta_Sigma < Delta"}}
    result = check(conjecture, seed, 1)
    assert all(abs(x.numerator) <= 12 and x.denominator <= 4 for x in values(result).values())
    found = result.counterexample
    assert re.match(r"Step 2 gives points of class \d to the start in class \d", found.found)
    assert "rho < 1" in found.instead or "beta" in found.instead
    assert found.case.rungs[-1].lower > 0.01
    assert check(found.scenario, seed + 1).verdict == "refuted"


def test_supported_verdict_shows_both_sides_and_nears_the_boundary(seed):
    result = check(means_and_variances({"consistent_iff": "rho < 1"}), seed, 0.5)
    sides = result.strength().rows
    assert [side[0] for side in sides] == ["the error vanishes", "the error persists"]
    assert all(cases >= 3 and nearest < 0.01 for _, cases, nearest, _ in sides)


def test_effort_buys_cases():
    conjecture = means_and_variances({"holds": "Delta_k == Delta"})
    assert check(conjecture, effort=2).screened > 2 * check(conjecture, effort=0.1).screened


def test_a_high_effort_searches_more_where_there_is_no_proof():
    conjecture = means_and_variances({"holds": "asin(1/s) < 2"})
    assert check(conjecture, effort=2).read_in_floats > 2 * 10**6


def test_seed_fixes_the_result_and_json_keeps_it_whole():
    conjecture = means_and_variances({"consistent_if": "rho < 2"})
    result = check(conjecture, 3)
    assert check(conjecture, 3) == result
    assert Check.from_json(result.to_json()) == result


def test_verdict_without_a_rule_says_what_it_rests_on(seed):
    classes = [{"n": 3, "mean": mean} for mean in (0, 2, 4)]
    result = check({"start": "random", "population": classes, "claim": ALWAYS}, seed)
    assert result.verdict == "refuted"
    assert "stopped changing" in result.caveats[0]


@pytest.mark.parametrize(("claim", "verdict"), [(ALWAYS, "refuted"), (NEVER, "undecided")])
def test_rare_failure_of_random_starts_with_distant_classes(claim, verdict):
    """Two points of each class in each cluster is stable, and is reached about once in 1e12."""
    assert check(family(claim, {"mean": 1e6}, start="random")).verdict == verdict


def test_seeing_no_failure_does_not_refute_where_the_limiting_matrix_shows_one():
    result = check(family(NEVER, {"mean": 1e4}, start="random"))
    assert (result.verdict, result.cases[0].reading) == ("undecided", "vanishes")


@pytest.mark.parametrize("claim", [ALWAYS, NEVER])
def test_steady_error_under_one_percent_is_not_taken_to_vanish(claim, monkeypatch):
    def rarely_wrong(experiment, replicates):
        return Rung(experiment.d, replicates, replicates // 1000, 0, 0.01, 0, "block")

    monkeypatch.setattr(simulated, "measure", rarely_wrong)
    result = check(family(claim, {"mean": 6, "n": 3}, start="random"))
    assert (result.verdict, result.cases[0].reason) == ("undecided", simulated.RARE)


def test_verdict_on_the_matched_sampler_says_so():
    result = check(family({"consistent_if": "rho < 1"}, {"mean": 1, "correlation": "phi"}))
    assert result.verdict == "supported"
    assert "matched sampler alone" in result.caveats[0]


def test_own_clusterer_is_checked_without_analysis():
    from scipy.cluster.hierarchy import fcluster, linkage

    def ward(data):
        return fcluster(linkage(data, "ward"), 2, "maxclust")

    case = {"mean": 1, "variance": 3}  # ρ = 2: too much for Lloyd, not for Ward with n_t = 4
    wrong = hdasym.check(family({"consistent_iff": "rho < 1"}, case), clusterer=ward, jobs=1)
    right = hdasym.check(family({"consistent_iff": "rho < 4"}, case), clusterer=ward, jobs=1)
    assert (wrong.verdict, right.verdict) == ("refuted", "supported")
    assert wrong.counterexample.derivation.prediction == "undecided"


def test_ranges_that_describe_no_population_are_bad_input():
    conjecture = family(
        {"holds": "Delta >= 0"}, {"variance": "s - 5"}, parameters={"s": reals(0, 1)}
    )
    with pytest.raises(hdasym.InputError, match="variance cannot be negative"):
        check(conjecture)


def test_nothing_is_written(tmp_path):
    check(means_and_variances({"consistent_if": "rho < 2"}))
    assert list(tmp_path.iterdir()) == []
