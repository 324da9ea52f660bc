"""Normal draws for compiled loops, several times faster than calls to NumPy's generator.

The bits come from SFC64, the generator that the simulation uses throughout, with its state held in
registers. The method is Marsaglia and Tsang's ziggurat, which is exact: it covers the density with
boxes of equal area, draws a point in one of them, and keeps it if it lies under the density.
"""

import math
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from hdasym.common.compiled import compiled

type State = tuple[Any, Any, Any, Any]  # SFC64's three words and its counter

_BOXES = 1024  # so many that 99.6% of the draws need only one comparison
_TAIL_FROM = 4.038849846109504  # with this base, the top box ends at the density's peak
_word: Any = np.uint64


def _box_widths() -> NDArray[np.float64]:
    """The boxes' half-widths from the bottom up, and then 0. The first box includes the tail."""
    height = math.exp(-(_TAIL_FROM**2) / 2)
    area = _TAIL_FROM * height + math.sqrt(math.pi / 2) * math.erfc(_TAIL_FROM / math.sqrt(2))
    widths = [area / height, _TAIL_FROM]
    while len(widths) < _BOXES:
        height += area / widths[-1]
        widths.append(math.sqrt(-2 * math.log(height)))
    return np.array([*widths, 0.0])


WIDTHS = _box_widths()
_HEIGHTS, _STEPS = np.exp(-(WIDTHS**2) / 2), WIDTHS / 2**63


def seeded(rng: Generator) -> State:
    """A fresh stream. Its words are random already, so it needs no warming up."""
    a, b, c = rng.integers(2**64, size=3, dtype=np.uint64)
    return a, b, c, _word(1)


@compiled
def next_bits(state: State) -> tuple[Any, State]:
    """64 random bits, and the next state."""
    a, b, c, counter = state
    bits = a + b + counter
    turned = (c << _word(24)) | (c >> _word(40))
    return bits, (b ^ (b >> _word(11)), c + (c << _word(3)), turned + bits, counter + _word(1))


@compiled
def next_uniform(state: State) -> tuple[float, State]:
    """A uniform draw on (0, 1], and the next state."""
    bits, state = next_bits(state)
    return (np.int64(bits >> _word(11)) + 1) * 2.0**-53, state


@compiled
def _in_a_box(bits: Any) -> tuple[Any, Any]:
    """A box, from the lowest 10 bits, and a place across it, of which a float keeps the highest."""
    box = bits & _word(_BOXES - 1)
    return box, np.int64(bits) * _STEPS[box]


@compiled
def next_normal(state: State) -> tuple[float, State]:
    """A standard normal draw, and the next state."""
    bits, state = next_bits(state)
    box, x = _in_a_box(bits)
    if abs(x) < WIDTHS[box + _word(1)]:
        return x, state
    return _near_the_edge(box, x, state)


@compiled
def _near_the_edge(box: Any, x: float, state: State) -> tuple[float, State]:
    """Finish a draw whose place is not under the box above, and so may be over the density."""
    while box and abs(x) >= WIDTHS[box + _word(1)]:
        u, state = next_uniform(state)
        if _HEIGHTS[box] + u * (_HEIGHTS[box + _word(1)] - _HEIGHTS[box]) < math.exp(-x * x / 2):
            return x, state
        bits, state = next_bits(state)
        box, x = _in_a_box(bits)
    if box or abs(x) < _TAIL_FROM:
        return x, state
    while True:  # Marsaglia's method for the tail
        u, state = next_uniform(state)
        v, state = next_uniform(state)
        beyond = -math.log(u) / _TAIL_FROM
        if -2 * math.log(v) > beyond * beyond:
            return math.copysign(_TAIL_FROM + beyond, x), state
