from fractions import Fraction

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import hdasym
from hdasym.strategies import assert_conjecture, cases, populations, scenarios


@settings(max_examples=15)
@given(scenarios(classes=(2, 3)))
def test_drawn_scenarios_can_be_simulated(scenario):
    assert hdasym.simulate(scenario, [2**20], 8, jobs=1).rows[0].d == 2**20


@given(populations(n=(1, 3), variance=(2, 2.5), noises=["t(5)"]))
def test_populations_keep_to_their_ranges(table):
    assert table["n"] in {"1", "2", "3"}
    assert 2 <= Fraction(table["variance"]) <= 2.5
    assert table["noise"] == "t(5)"


@settings(max_examples=20)
@given(
    cases({"parameters": {"s": {"reals": [-1, 3]}}, "population": [{"n": 2, "variance": "s"}] * 2})
)
def test_cases_leave_out_values_that_describe_no_population(case):
    assert not case.ranges
    assert case.values["s"] >= 0


def test_assertion_passes_on_a_true_conjecture():
    assert assert_conjecture({"claim": {"holds": "Delta_k == Delta"}}, effort=0.1).proved


def test_failure_message_carries_a_file_that_replays():
    with pytest.raises(AssertionError, match="Refuted") as failure:
        assert_conjecture({"claim": {"consistent_if": "Delta > 0"}})
    message = str(failure.value)
    assert hdasym.check(message[message.index("blocks =") :], jobs=1).verdict == "refuted"


def test_a_counterexample_is_a_scenario_and_a_seed_may_be_numpys():
    false = {"kernel": "polynomial(2)", "claim": {"consistent_if": "Delta_Sigma < Delta"}}
    result = hdasym.check(false, seed=np.int64(1), effort=0.1, jobs=1)
    assert hdasym.derive(result.counterexample).prediction == "inconsistent"
    with pytest.raises(hdasym.InputError, match="a scenario is a path, a name, text or a dict"):
        hdasym.derive(result)


@settings(max_examples=2, suppress_health_check=[HealthCheck.nested_given])
@given(st.integers(1, 3))
def test_the_assertion_inside_a_property_test(k):
    assert_conjecture({"claim": {"holds": f"{k}*Delta >= 0"}}, effort=0.01)
