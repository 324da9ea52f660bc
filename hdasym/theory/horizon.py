"""The dimension from which a prediction shows.

The margins are computed again here, as numbers at finite d. That is also a check on the series:
a margin that never takes its predicted sign has no horizon, and no verdict then rests on it.
"""

import math
from functools import cache

from hdasym.common.errors import InputError
from hdasym.model.finite import MAX_DIMENSION, at_dimension
from hdasym.model.numbers import NotReal, Real, mp, precision_for
from hdasym.theory.findings import Finding, Ruling
from hdasym.theory.geometry import derivative
from hdasym.theory.judge import Call
from hdasym.theory.margins import Fluctuations, Form, entries

VISIBLE = 4.0  # a normal margin this many deviations from zero is wrong 3 times in 100,000
_COARSE = (MAX_DIMENSION.bit_length() - 1, 500, 250, 120, 60, 40, 28, 20, 14, 10, 7, 4, 1)
_SETTLED = 0.05  # how near its limit a ratio that stays bounded must have come


class Horizon:
    def __init__(self, finding: Finding) -> None:
        self.rulings = tuple(dict.fromkeys(finding.rulings))
        self._ratios = cache(self._ratios_at)

    def dimension(
        self, deviations: float = VISIBLE, resolution: float = 0.25, least: int = 1
    ) -> int | None:
        """The d past which each deciding margin is this many deviations out, on its final side.

        It is found to within a factor 2^resolution. It is never below `least`, and is None if it
        is past the largest d.
        """
        if not self.rulings:
            return None
        high: float | None = None
        low = 0.0
        for exponent in _COARSE:
            if not self._shows(exponent, deviations):
                low = exponent
                break
            high = exponent
            if 2**exponent <= least:
                return least
        if high is None:
            return None
        while high - low > resolution * max(1, high / 64):
            middle = (low + high) / 2
            low, high = (low, middle) if self._shows(middle, deviations) else (middle, high)
        return max(_power_of_two(high), least)

    def within_reach(self) -> bool:
        return self._shows(_COARSE[0], VISIBLE)

    def _shows(self, exponent: float, deviations: float) -> bool:
        ratios, limits = self._ratios(exponent), self._ratios(_COARSE[0])
        if ratios is None or limits is None:
            return False
        for ruling, ratio, limit in zip(self.rulings, ratios, limits, strict=True):
            if ruling.call is Call.CHANCE:
                if abs(ratio - limit) > _SETTLED * max(1, abs(limit)):
                    return False
            elif (ratio if ruling.call is Call.RIGHT else -ratio) < deviations:
                return False
        return True

    def _ratios_at(self, exponent: float) -> list[Real] | None:
        dimension = _power_of_two(exponent)
        with precision_for(dimension):
            try:
                moments = at_dimension(self.rulings[0].judge.moments.scenario, dimension)
                kernels = {ruling.judge.kernel for ruling in self.rulings}
                finite = {kernel: Fluctuations(moments, kernel) for kernel in kernels}
                return [_ratio(finite[ruling.judge.kernel], ruling) for ruling in self.rulings]
            except InputError, NotReal:
                return None


def _power_of_two(exponent: float) -> int:
    return math.ceil(2**exponent)


def _ratio(finite: Fluctuations, ruling: Ruling) -> Real:
    mean = finite.mean(ruling.margin.form)
    noise = max(_noise(finite, form) for form in ruling.margin.noisy)
    return mean / noise if noise else mp.sign(mean) * mp.inf


def _noise(finite: Fluctuations, form: Form) -> Real:
    """The standard deviation by the delta method, plus the size of its second-order terms."""
    noise = mp.sqrt(abs(finite.variance(form)))
    for entry, _ in entries(form):
        variances = finite.argument_variances(entry)
        for u, v in finite.second_order(entry):
            if (formula := derivative(finite.formula(entry), u, v)) != 0:
                curvature = finite.at(formula, entry)
                noise += abs(curvature) * mp.sqrt(abs(variances[u] * variances[v])) / 2
    return noise
