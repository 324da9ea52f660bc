"""Values of parameters: which are simple, and how they are drawn."""

import math
import random
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import lru_cache

import numpy as np
from numpy.random import Generator
lazy from hypothesis import strategies as st

from hdasym.model.scenario import Number, Range
from hdasym.theory.ranges.points import Array

type Point = dict[str, Number]

# The shares of the draws, in percent, up to which each kind of value is taken.
_PLAIN, _END, _TIED, _SMALL = 18, 36, 46, 58
_OCTAVES = 14  # how far a small value may lie below the width of its range
_USUAL_WIDTH, _FAR_OCTAVES = 6, 8  # of a range without an end: most draws, and the others
_IRRATIONAL = 10**9  # such a value is less simple than any fraction that a search would print


def simplest(low: Fraction, high: Fraction) -> Fraction:
    """The fraction in [low, high] with the smallest denominator, and then nearest to zero."""
    if low <= 0 <= high:
        return Fraction(0)
    if high < 0:
        return -simplest(-high, -low)
    if math.ceil(low) <= high:
        return Fraction(math.ceil(low))
    whole = math.floor(low)
    return whole + 1 / simplest(1 / (high - whole), 1 / (low - whole))


def simplest_near(span: Range, value: Fraction, share: Fraction) -> Fraction:
    """The simplest value of the range that differs from this one by at most a share of it."""
    value = max(span.low, min(Fraction(round(value)) if span.integers else value, span.high))
    reach = abs(value) * share
    return simplest(max(value - reach, span.low), min(value + reach, span.high))


def between(ranges: Mapping[str, Range], one: Point, other: Point) -> Point:
    """A simple point near the middle of the line between two."""
    middle = {}
    for name, span in ranges.items():
        centre, reach = (one[name] + other[name]) / 2, abs(one[name] - other[name]) / 16
        middle[name] = (
            Fraction(round(centre)) if span.integers else simplest(centre - reach, centre + reach)
        )
    return middle


def complexity(value: Number) -> int:
    """0, 1, −1, 2, 1/2, −2, ...: whole numbers and halves come first."""
    if not isinstance(value, Fraction):
        return _IRRATIONAL + len(str(value))
    return 2 * abs(value.numerator) + 3 * (value.denominator - 1) + (value < 0)


@lru_cache(maxsize=256)
def plain_values(span: Range) -> tuple[Fraction, ...]:
    """Small whole numbers, halves, thirds and quarters in the range, the simplest first."""
    small = {Fraction(p, q) for p in range(-12, 13) for q in (1, 2, 3, 4)}
    small |= {end for end in span[:2] if isinstance(end, Fraction)} | {
        simplest(span.low, span.high)
    }
    return tuple(sorted(filter(span.holds, small), key=lambda value: (complexity(value), value)))


def drawn(ranges: Mapping[str, Range], kinds: Array, shares: Array) -> dict[str, Array]:
    """Values that favour the ends of ranges, ties and small numbers, and are otherwise uniform.

    Each parameter has a row of `kinds`, from 0 to 99, and a row of `shares`, from 0 to 1.
    """
    values: dict[str, Array] = {}
    for (name, span), kind, share in zip(ranges.items(), kinds, shares, strict=True):
        low, high = _window(span, kind)
        origin = np.clip(0, low, high)  # a range such as [0.001, 1000] has most scales near here
        end = np.where(kind % 2 | (origin == low), high, low)
        x = low + (high - low + span.integers) * share
        x = np.where(kind < _SMALL, origin + (end - origin) * 2 ** (-_OCTAVES * share), x)
        if values:
            others = np.array(list(values.values()))
            other = others[(share * len(others)).astype(int), np.arange(len(share))]
            other = np.where(kind % 2 & (low <= -other), -other, other)
            x = np.where((kind < _TIED) & (low <= other) & (other <= high), other, x)
        x = np.where(kind < _END, np.where(kind % 2, low, high), x)
        plain = np.array(plain_values(span), float)
        x = np.where(kind < _PLAIN, plain[(share**2 * len(plain)).astype(int)], x)
        values[name] = np.floor(x) if span.integers else x
    return values


def _window(span: Range, kind: Array) -> tuple[Array, Array]:
    """The ends between which to draw. In a range without an end, a few draws go far out."""
    low, high = float(span.low), float(span.high)
    origin, far = min(max(0, low), high), (kind >= _SMALL) & (kind % 5 == 0)
    width = (_USUAL_WIDTH + abs(origin)) * 2.0 ** (far * (kind // 5 % (_FAR_OCTAVES + 1)))
    return np.where(low > -np.inf, low, origin - width), np.where(
        high < np.inf, high, origin + width
    )


def sample(ranges: Mapping[str, Range], count: int, rng: Generator) -> dict[str, Array]:
    """Random points. In a third of them every value is plain, an end or a tie."""
    kinds = rng.integers(100, size=(len(ranges), count), dtype=np.int8)
    kinds[:, ::3] %= _TIED
    return drawn(ranges, kinds, rng.random(kinds.shape))


def points(ranges: Mapping[str, Range], *, scatter: bool = False) -> st.SearchStrategy[Point]:
    """Hypothesis's strategy for a simple fraction for each parameter.

    Most of its examples differ from the one before in a single draw. With `scatter`, every draw
    moves every value, so that a few examples already cover the space.
    """

    def point(digits: Sequence[int]) -> Point:
        if scatter and any(digits):
            digits = random.Random(str(digits)).choices(range(100), k=len(digits))
        return _point(ranges, digits)

    count = 2 * len(ranges)
    return st.lists(st.integers(0, 99), min_size=count, max_size=count).map(point)


def random_points(ranges: Mapping[str, Range], count: int, seed: int) -> list[Point]:
    """Points like Hypothesis's, the simplest first, without the wait for it to load."""
    digits = np.random.default_rng(seed).integers(100, size=(count, 2 * len(ranges)))
    digits[:1] = 0
    return [_point(ranges, row) for row in digits]


def _point(ranges: Mapping[str, Range], digits: Sequence[int]) -> Point:
    """The point that two numbers from 0 to 99 for each parameter stand for."""
    kinds, shares = np.array(digits, int).reshape(-1, 2).T[:, :, None]
    values = {name: Fraction(x[0]) for name, x in drawn(ranges, kinds, shares / 100).items()}
    return {name: _rounded(ranges[name], value) for name, value in values.items()}


def _rounded(span: Range, value: Fraction) -> Fraction:
    """The end that a float was made from, or else a simple fraction nearby."""
    ends = (end for end in span[:2] if float(end) == value)
    return next(ends, simplest_near(span, value, Fraction(1, 256)))
