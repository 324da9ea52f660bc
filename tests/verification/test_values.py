from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hdasym.common.examples import Enough, explore
from hdasym.model.scenario import Range
from hdasym.verification.values import points, simplest

fractions = st.fractions(-20, 20, max_denominator=60)


@given(fractions, fractions)
def test_simplest_against_trying_every_denominator(a, b):
    low, high = sorted((a, b))
    found = simplest(low, high)
    assert low <= found <= high
    assert all((high * q) // 1 < low * q for q in range(1, found.denominator))


@given(st.data(), fractions, fractions, st.booleans(), st.booleans())
def test_points_stay_within_their_ranges(data, a, b, integers, scatter):
    ends = sorted(Fraction(round(x)) if integers else x for x in (a, b))
    ranges = {"u": Range(*ends, integers), "v": Range(Fraction(-1), Fraction(10**6), False)}
    point = data.draw(points(ranges, scatter=scatter))
    assert all(span.holds(point[name]) for name, span in ranges.items())


def drawn(seed):
    seen, span = [], Range(Fraction(1, 7), Fraction(9, 2), False)
    explore(points({"u": span, "v": span}, scatter=True), seen.append, examples=150, seed=seed)
    return seen


def test_ends_and_ties_are_drawn(seed):
    seen = drawn(seed)
    assert {Fraction(1, 7), Fraction(9, 2)} <= {point["u"] for point in seen}
    assert any(point["u"] == point["v"] for point in seen)


def test_seed_pins_the_examples():
    assert drawn(1) == drawn(1) != drawn(2)


def test_explore_stops_when_told_and_passes_errors_on():
    seen = []

    def visit(example):
        seen.append(example)
        raise Enough

    explore(st.integers(0, 99), visit, examples=50, seed=0)
    assert len(seen) == 1
    with pytest.raises(ZeroDivisionError):
        explore(st.integers(0, 99), lambda x: x / 0, examples=50, seed=0)
