"""The Marchenko-Pastur law as a SciPy distribution."""

from typing import Any

import numpy as np
from scipy.stats import rv_continuous

from hdasym.spectrum import law
from hdasym.spectrum.law import Floats


class MarchenkoPastur(rv_continuous):  # type: ignore[misc]
    """The limiting spectrum of a p × p sample covariance of n white observations, p / n → `ratio`.

    Its mean is 1; `scale` is the observations' variance and `loc` a shift. Above ratio 1 it has an
    atom of mass 1 − 1/ratio at 0. `cdf`, `ppf`, `rvs`, `moment` and `stats` include the atom. `pdf`
    is the density of the rest, so `expect`, `entropy` and `fit`, which use it, leave the atom out.
    """

    def edges(self, ratio: float, loc: float = 0.0, scale: float = 1.0) -> tuple[Floats, Floats]:
        """The ends of the continuous part. `support` also takes in the atom."""
        low, high = law.edges(ratio)
        return loc + scale * low, loc + scale * high

    def atom(self, ratio: float) -> Floats:
        """The mass at `loc`."""
        return law.atom(ratio)

    def _get_support(self, ratio: Floats) -> tuple[Floats, Floats]:
        low, high = law.edges(np.abs(ratio))  # SciPy asks before it rejects a negative ratio
        return np.where(np.greater(ratio, 1), 0.0, low)[()], high

    def _open_support_mask(self, x: Floats, ratio: Floats) -> Any:
        return self._support_mask(x, ratio)  # or SciPy would take the cdf to be 0 at the atom

    def _pdf(self, x: Floats, ratio: Floats) -> Floats:
        return law.density(x, ratio)

    def _cdf(self, x: Floats, ratio: Floats) -> Floats:
        return law.cdf(x, ratio)

    def _ppf(self, q: Floats, ratio: Floats) -> Floats:
        low, high = law.edges(ratio)
        for _ in range(64):  # bisection on whole arrays; SciPy's default solves for one q at a time
            middle = (low + high) / 2
            below = law.cdf(middle, ratio) < q
            low, high = np.where(below, middle, low), np.where(below, high, middle)
        return np.where(q <= law.atom(ratio), 0.0, high)

    def _munp(self, order: Any, ratio: Floats) -> Floats:
        return law.moment(int(order), ratio)

    def _stats(self, ratio: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        return np.ones_like(ratio, dtype=float), ratio, np.sqrt(ratio), ratio - 1


marchenko_pastur = MarchenkoPastur(name="marchenko_pastur", shapes="ratio")
