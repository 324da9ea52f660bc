"""The ranges in parts that are proved one at a time, and the words for ranges."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import product, starmap

import sympy as sp

from hdasym.model.claims import comparisons
from hdasym.model.expressions import d
from hdasym.model.scenario import Range, Scenario

type Part = dict[str, Range]  # narrower ranges for a few parameters

_MOST_VALUES, _FIRST_VALUES, _MOST_PARTS = 12, 6, 48


def parts(scenario: Scenario) -> list[Part]:
    """One part for each value of a whole number that is a degree, or sets a size by no polynomial.

    A long range has its first few values apart, and the rest together.
    """
    assert scenario.claim
    conditions = (scenario.claim.assume, scenario.claim.condition)
    sides = [side for c in conditions for x in comparisons(c) for side in (x.left, x.right)]
    whole = sp.Tuple(scenario.kernel.expression, *(x for _, x in scenario.numbers()), *sides)
    places = [x.exp for x in whole.atoms(sp.Pow) if x.base != d]
    places += [size for size in scenario.blocks if not size.has(d)]
    places += [p.n for p in scenario.populations if not p.n.is_polynomial()]
    names = {x.name for place in places for x in place.free_symbols}
    pieces: dict[str, list[Range]] = {}
    for name, (low, high, integers) in scenario.ranges.items():
        if integers and name in names and low > -math.inf:
            count = int(high - low + 1) if high - low < _MOST_VALUES else _FIRST_VALUES
            own = [Range(low + k, low + k, True) for k in range(count)]
            own += [Range(low + count, high, True)] * (low + count <= high)
            if len(own) * math.prod(map(len, pieces.values())) <= _MOST_PARTS:
                pieces[name] = own
    return [dict(zip(pieces, spans, strict=True)) for spans in product(*pieces.values())]


def narrowed(scenario: Scenario, part: Part) -> Scenario:
    """The scenario over one part, with each range of a single value fixed."""
    ranges = {**scenario.ranges, **part}
    single = {name: span.low for name, span in ranges.items() if span.low == span.high}
    return replace(scenario, ranges=ranges).fix(single)


def range_text(span: Range) -> str:
    """A range in words, as in "whole numbers from 2 up"."""
    low, high = (f"{float(x):.12g}" if 10**6 % x.denominator == 0 else str(x) for x in _ends(span))
    kind = "whole numbers" if span.integers else "numbers"
    if span.bounded:
        return low if span.low == span.high else f"{kind} from {low} to {high}"
    if span.low > -math.inf:
        return f"{kind} from {low} up"
    return f"{kind} up to {high}" if span.high < math.inf else f"all {kind}"


def _ends(span: Range) -> Iterable[sp.Rational]:
    return (0 if isinstance(end, float) else end for end in span[:2])


def parts_text(chosen: Sequence[Part], ranges: Mapping[str, Range]) -> str:
    """Some parts in words, as in "r ≤ 3" or "r = 4 to 6"."""
    merged: list[Part] = []
    for part in chosen:
        *leading, last = part
        alike = merged and all(merged[-1][x] == part[x] for x in leading)
        if alike and merged[-1][last].high + 1 == part[last].low:
            part = part | {last: part[last]._replace(low=merged.pop()[last].low)}
        merged.append(part)

    def one(name: str, span: Range) -> str:
        if span.low == span.high:
            return f"{name} = {span.low}"
        if span.high == math.inf:
            return f"{name} ≥ {span.low}"
        first = span.low == ranges[name].low
        return f"{name} ≤ {span.high}" if first else f"{name} = {span.low} to {span.high}"

    return " or ".join(" and ".join(starmap(one, part.items())) for part in merged)
