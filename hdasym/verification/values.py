"""Exact parameter values: which ones are simple, and how Hypothesis draws them."""

import math
import random
from collections.abc import Mapping
from fractions import Fraction
from functools import lru_cache

from hypothesis import strategies as st

from hdasym.model.scenario import Range

type Point = dict[str, Fraction]
_DIGIT = st.integers(0, 99)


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


def complexity(value: Fraction) -> int:
    """0, 1, −1, 2, 1/2, −2, ...: whole numbers and halves come first."""
    return 2 * abs(value.numerator) + 3 * (value.denominator - 1) + (value < 0)


def between(span: Range, a: Fraction, b: Fraction, low: float, high: float) -> Fraction:
    """A simple value between the shares `low` and `high` of the way from a to b."""
    ends = sorted(a + (b - a) * Fraction(round(share * 4096), 4096) for share in (low, high))
    return Fraction(round(sum(ends) / 2)) if span.integers else simplest(*ends)


def ties(span: Range, others: Mapping[str, Fraction]) -> list[Fraction]:
    """Zero, and the values that equal or mirror another parameter's."""
    values = {Fraction(0), *others.values(), *(-value for value in others.values())}
    return sorted(filter(span.holds, values))


@lru_cache(maxsize=256)
def plain_values(span: Range) -> tuple[Fraction, ...]:
    """Small whole numbers, halves, thirds and quarters in the range, the simplest first."""
    small = {Fraction(p, q) for p in range(-12, 13) for q in (1, 2, 3, 4)}
    small |= {span.low, span.high, simplest(span.low, span.high)}
    return tuple(sorted(filter(span.holds, small), key=lambda value: (complexity(value), value)))


@st.composite
def points(draw: st.DrawFn, ranges: Mapping[str, Range], *, scatter: bool = False) -> Point:
    """A value for each parameter, with ends of ranges, ties and small numbers made likely.

    Most of Hypothesis's examples differ from the one before in a single draw. With `scatter`,
    every draw moves every value, so that a few examples already cover the space.
    """
    digits = [draw(_DIGIT) for _ in range(2 * len(ranges))]
    if scatter and any(digits):
        digits = random.Random(str(digits)).choices(range(100), k=len(digits))
    point: Point = {}
    for (name, span), kind, share in zip(ranges.items(), digits[::2], digits[1::2], strict=True):
        point[name] = _value(span, kind, share / 100, point)
    return point


def _value(span: Range, kind: int, share: float, others: Point) -> Fraction:
    if kind < 18:
        plain = plain_values(span)
        return plain[int(share * len(plain))]
    if kind < 44:
        return span.low if kind % 2 else span.high
    if kind < 54 and (tied := ties(span, others)):
        return tied[int(share * len(tied))]
    if kind < 64:  # a range such as [0.001, 1000] has most of its scales near one end
        nearest = simplest(span.low, span.high) if span.low < 0 < span.high else span.low
        far = span.high if kind % 2 or nearest == span.low else span.low
        step = (far - nearest) / 2 ** int(14 * share)
        return between(span, nearest, nearest + step, 0.5, 1)
    if span.integers:
        count = span.high - span.low + 1
        return span.low + math.floor(
            count * (Fraction(round(share * 100), 100) + Fraction(kind - 64, 3600))
        )
    return between(span, span.low, span.high, share, share + 0.01)
