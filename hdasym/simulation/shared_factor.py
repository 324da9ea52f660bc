"""equal(p) at any d: independent coordinates of variance 1 − p, plus one factor that all share.

The factor is drawn in one of two ways. Usually it is the sum Σ c_j z_j to which the rows of the
Cholesky factor tend, with c_j about 1/(j + 1/p): its first terms are drawn, and the rest is taken
as normal. Where p is negative there is no such sum, and where p is tiny it has too many terms.
Then the factor is a multiple of the mean of the independent coordinates.
"""

import math
from collections.abc import Sequence

import numpy as np

from hdasym.algorithms.base import Floats, Ints
from hdasym.model.correlations import Equicorrelated
from hdasym.model.latent import Randomness
from hdasym.model.noise import Noise
from hdasym.simulation.block_samplers import ExplicitBlocks
from hdasym.simulation.draws import Draw

_FEWEST_TERMS, _USUAL_TERMS, _MOST_TERMS = 64, 1024, 2**16
_SMALL_REST = 16  # after this many times 1/p terms, the rest has 6% of the variance
_RARE_VALUES = 20  # the rest is nearly normal if its first 1/p terms hold this many rare values
_NORMAL_FROM = 1500  # and with this many, so is the whole factor


def _from_mean(noise: Noise, p: float) -> bool:
    """Whether the factor is drawn as a multiple of the independent coordinates' own mean."""
    return p < 0 or 0 < p * noise.rarity * _NORMAL_FROM < 1


def skew_kept(noise: Noise, p: float, d: float) -> float:
    """The correlation of Σ x_j with Σ z_j, by which skewed noise ties the mean to ‖e‖²."""
    if not _from_mean(noise, p):
        return 1.0
    strength = p * d
    return math.sqrt(1 + strength) * math.log1p(strength) / strength if strength > -1 else 0.0


class SharedFactor:
    """The factors of all points.

    `shares` has each class's p, or 0. `variances` are by class and block, the factor's included.
    `terms` is, by class, how many terms of the factor's sum are drawn one by one.
    """

    def __init__(
        self,
        noises: Sequence[Noise],
        shares: Floats,
        classes: Ints,
        lengths: Sequence[int],
        variances: Floats,
    ) -> None:
        self._noises, self._shares, self._classes = noises, shares, classes
        self._lengths, self._variances = np.array(lengths, float), variances
        self._d = float(sum(lengths))
        self.terms = list(map(self._terms, noises, shares, strict=True))
        self.numbers = sum(self.terms[a] for a in classes)

    def _terms(self, noise: Noise, p: float) -> int:
        if not p or noise.gaussian or _from_mean(noise, p):
            return 0
        terms = min(max(_SMALL_REST / p, _FEWEST_TERMS), _USUAL_TERMS)
        return math.ceil(min(max(terms, _RARE_VALUES * noise.rarity - 1 / p), self._d))

    def is_close(self) -> bool:
        """Whether the factors can be drawn with nearly their true law, at a bearable cost."""
        return max(self.terms) <= _MOST_TERMS and all(
            self._keeps_skew(noise, p)
            for noise, p in zip(self._noises, self._shares, strict=True)
            if p and float(noise.skewness)
        )

    def _keeps_skew(self, noise: Noise, p: float) -> bool:
        """Whether skewed noise keeps its correlation between a block's mean and ‖e‖².

        `skew_kept` sees to that if one block has nearly all coordinates. Otherwise the factor must
        be too weak to matter, or so strong that it sets ‖e‖² alone.
        """
        strength, one_block = p * self._d, self._lengths.max() > 0.99 * self._d
        if _from_mean(noise, p) and (one_block or abs(strength) < 1e-3):
            return True
        return strength >= min(10 * math.sqrt(self._d), 1e6)

    def add_to(self, draw: Draw, rng: Randomness, first: ExplicitBlocks | None) -> None:
        """Add the factors to a draw of the independent parts.

        The draw lacks the blocks `first`, if given: the factors are made of their coordinates, so
        the two are drawn together here.
        """
        batch, length = len(draw.axes), first.edges[-1] if first else 0
        factors, given = np.zeros(draw.axes.shape[:2]), {}
        sharing = np.flatnonzero(self._shares).tolist()
        for a in (a for a in sharing if not _from_mean(self._noises[a], self._shares[a])):
            count = batch * int(np.count_nonzero(self._classes == a))
            factor, given[a] = self._by_terms(rng, a, count, length)
            factors[:, self._classes == a] = factor.reshape(batch, -1)
        if first:
            first.add_to(draw, rng, given)
        for a in (a for a in sharing if a not in given):
            factors[:, self._classes == a] = self._by_mean(rng, a, draw)
        loadings = np.sqrt(self._variances * self._lengths)[self._classes]
        shift = factors[:, :, None] * loadings
        cross = shift @ (draw.axes + shift / 2).transpose(0, 2, 1)
        expected = self._shares[self._classes] * (loadings**2).sum(axis=1)
        draw.products[:] += cross + cross.transpose(0, 2, 1) - np.diag(expected)
        draw.axes[:] += shift

    def _by_terms(self, rng: Randomness, a: int, count: int, length: int) -> tuple[Floats, Floats]:
        """The factor, and what is left of the first `length` coordinates without it."""
        p = self._shares[a]
        correlation = Equicorrelated(p)
        weights = correlation.columns(max(length, self.terms[a]))
        z = self._noises[a].draw(rng, count, len(weights))
        factor = z @ weights + rng.normal(0, np.sqrt(max(p - weights @ weights, 0)), count)
        return factor, (correlation.correlate(z[:, :length]) - factor[:, None]) / np.sqrt(1 - p)

    def _by_mean(self, rng: Randomness, a: int, draw: Draw) -> Floats:
        """The multiple of the coordinates' mean that gives their sum its variance, for any p."""
        p, axes = self._shares[a], draw.axes[:, self._classes == a]
        deviations = np.sqrt(self._variances[a] * (1 - p))
        # A block of variance 0 shows nothing of its noise, so fresh draws stand in for that.
        z = np.divide(axes, deviations, out=rng.normal(size=axes.shape), where=deviations > 0)
        change = math.sqrt(max(1 + (self._d - 1) * p, 0)) - math.sqrt(1 - p)
        return np.asarray(change * (z @ np.sqrt(self._lengths)) / self._d)
