"""Quantiles of the beta distribution."""

import struct
from bisect import bisect_left

lazy from scipy.special import betainc, betaincc

_FLOATS_BELOW_ONE = int.from_bytes(struct.pack(">d", 1.0))  # positive floats sort as their bits do


def beta_quantile(a: float, b: float, tail: float, *, upper: bool = False) -> float:
    """The point below which Beta(a, b) has probability `tail`, or above which if `upper`.

    It is found by bisection, as SciPy's `betaincinv` is far off at some shapes, such as a = 1000.
    """

    def is_past(bits: int) -> bool:
        x = _from_bits(bits)
        return bool(betaincc(a, b, x) <= tail if upper else betainc(a, b, x) >= tail)

    return _from_bits(bisect_left(range(_FLOATS_BELOW_ONE), True, key=is_past))


def _from_bits(bits: int) -> float:
    return float(struct.unpack(">d", bits.to_bytes(8))[0])
