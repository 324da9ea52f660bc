"""The dimension from which a prediction shows.

The margins are computed again here, as numbers at finite d. That is also a check on the series:
a margin that never takes its predicted sign has no horizon, and no verdict then rests on it.
"""

import math
from functools import cache

from hdasym.common.errors import InputError
from hdasym.model.finite import MAX_DIMENSION, at_dimension
from hdasym.model.numbers import NotReal, Real, mp, precision_for
from hdasym.model.scenario import Scenario
from hdasym.theory.fluctuations import Fluctuations
from hdasym.theory.geometry import derivative
from hdasym.theory.limits import LINEAR
from hdasym.theory.margins import LinearForm, Margin, entries
from hdasym.theory.signs import Sign

type SignedMargin = tuple[Margin, Sign]

VISIBLE = 4.0  # a normal margin this many deviations from zero is wrong 3 times in 100,000
_COARSE = (MAX_DIMENSION.bit_length() - 1, 500, 250, 120, 60, 40, 28, 20, 14, 10, 7, 4, 1)
_SETTLED = 0.05  # how near its limit a ratio that stays bounded must have come


class Horizon:
    """The dimensions at which these margins of a case show the signs given with them."""

    def __init__(self, case: Scenario, margins: tuple[SignedMargin, ...]) -> None:
        self.case, self.margins = case, margins
        self._ratios = cache(self._ratios_at)

    def dimension(
        self, deviations: float = VISIBLE, resolution: float = 0.25, least: int = 1
    ) -> int | None:
        """The d past which each deciding margin is this many deviations out, on its final side.

        It is found to within a factor 2^resolution. It is never below `least`, and is None if it
        is past the largest d.
        """
        if not self.margins:
            return None
        high: float | None = None
        low = 0.0
        for exponent in _COARSE:
            if not self.shows(exponent, deviations):
                low = exponent
                break
            high = exponent
            if 2**exponent <= least:
                return least
        if high is None:
            return None
        while high - low > resolution * max(1, high / 64):
            middle = (low + high) / 2
            low, high = (low, middle) if self.shows(middle, deviations) else (middle, high)
        return max(_power_of_two(high), least)

    def within_reach(self) -> bool:
        """Whether the signs show at the largest d that can be simulated."""
        return not self.margins or self.shows(_COARSE[0], VISIBLE)

    def nearest_random_margin(self) -> float:
        """How many deviations from zero it stays, or 0 if no margin is random."""
        ratios = zip(self._ratios(_COARSE[0]) or (), self.margins, strict=False)
        return min((float(abs(z)) for z, (_, sign) in ratios if sign is Sign.RANDOM), default=0.0)

    def shows(self, exponent: float, deviations: float) -> bool:
        """Whether the margins are this many deviations out at d = 2^exponent."""
        if (ratios := self._ratios(exponent)) is None:
            return False
        for i, (_, sign) in enumerate(self.margins):
            if sign is not Sign.RANDOM:
                if ratios[i] * int(sign) < deviations:
                    return False
            elif (limits := self._ratios(_COARSE[0])) is None or (
                abs(ratios[i] - limits[i]) > _SETTLED * max(1, abs(limits[i]))
            ):
                return False
        return True

    def _ratios_at(self, exponent: float) -> list[Real] | None:
        """Each margin's mean over its noise. None if the case has no value at this d."""
        dimension = _power_of_two(exponent)
        with precision_for(dimension):
            try:
                moments = at_dimension(self.case, dimension)
                own, linear = (Fluctuations(moments, k) for k in (self.case.kernel, LINEAR))
                return [_ratio(linear if x.euclidean else own, x) for x, _ in self.margins]
            except InputError, NotReal:
                return None


def _power_of_two(exponent: float) -> int:
    return math.ceil(2**exponent)


def _ratio(finite: Fluctuations, margin: Margin) -> Real:
    mean = finite.mean(margin.form)
    noise = max(_noise(finite, form) for form in margin.noisy)
    return mean / noise if noise else mp.sign(mean) * mp.inf


def _noise(finite: Fluctuations, form: LinearForm) -> Real:
    """The standard deviation by the delta method, plus the size of its second-order terms."""
    return mp.sqrt(abs(sum(finite.variances(form)))) + second_order_size(finite, form)


def second_order_size(finite: Fluctuations, form: LinearForm) -> Real:
    """About how large the terms are that the delta method leaves out."""
    noise = mp.sqrt(abs(finite.median_variance(form)))
    for entry, _ in entries(form):
        variances = finite.argument_variances(entry)
        for u, v in finite.second_order(entry):
            if (formula := derivative(finite.formula(entry), u, v)) != 0:
                curvature = finite.at(formula, entry)
                noise += abs(curvature) * mp.sqrt(abs(variances[u] * variances[v])) / 2
    return noise
