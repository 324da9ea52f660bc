"""equal(p) at any d: independent coordinates of variance 1 − p, plus one factor that all share."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from hdasym.algorithms.base import Floats, Ints
from hdasym.simulation.draws import Draw
from hdasym.simulation.stretches import Vectors
from hdasym.simulation.vectors import Laws, equal_columns, equicorrelate, innovations

# A non-normal factor is Σ c_j z_j over the first coordinates, with c_j about 1/(j + 1/p). Its
# first terms are drawn, and the rest is taken as normal.
_FEWEST_TERMS, _USUAL_TERMS, _MOST_TERMS = 64, 1024, 2**16
_SMALL_REST = 16  # after this many times 1/p terms, the rest has 6% of the variance
_RARE_VALUES = 20  # the rest of a two-point factor needs this many of the rarer value
_NORMAL_FROM = 1500  # rarer values among a two-point factor's 1/p terms


def _from_mean(laws: Laws) -> bool:
    """Whether the factor is drawn as a multiple of the independent coordinates' own mean."""
    faint = laws.noise == "two_point" and laws.p * _NORMAL_FROM < laws.shape * (1 - laws.shape)
    return laws.correlation == "equal" and (laws.p < 0 or faint)


def skew_kept(laws: Laws, d: float) -> float:
    """The correlation of Σ x_j with Σ z_j, by which skewed noise ties the mean to ‖e‖²."""
    strength = laws.p * d
    if not (_from_mean(laws) and strength):
        return 1.0
    return math.sqrt(1 + strength) * math.log1p(strength) / strength if strength > -1 else 0.0


class SharedFactor:
    """`shares` has each class's p, or 0; `variances` are by class and block, before any sharing."""

    def __init__(
        self,
        laws: Sequence[Laws],
        shares: Floats,
        classes: Ints,
        lengths: Sequence[int],
        variances: Floats,
    ) -> None:
        self._laws, self._shares, self._classes = laws, shares, classes
        self._lengths, self._variances = np.array(lengths, float), variances
        self._d = float(sum(lengths))
        self.terms = [self._terms(x, p) for x, p in zip(laws, shares, strict=True)]
        self.numbers = sum(self.terms[a] for a in classes)

    def _terms(self, laws: Laws, p: float) -> int:
        if not p or laws.normal or _from_mean(laws):
            return 0
        terms = min(max(_SMALL_REST / p, _FEWEST_TERMS), _USUAL_TERMS)
        if laws.noise == "two_point":
            terms = max(terms, _RARE_VALUES / (laws.shape * (1 - laws.shape)) - 1 / p)
        return math.ceil(min(terms, self._d))

    def is_close(self) -> bool:
        return max(self.terms) <= _MOST_TERMS and all(
            self._keeps_skew(laws, p * self._d)
            for laws, p in zip(self._laws, self._shares, strict=True)
            if p and laws.noise == "two_point" and laws.shape != 0.5
        )

    def _keeps_skew(self, laws: Laws, strength: float) -> bool:
        """`skew_kept` holds for one block. Otherwise the factor must be nothing, or swamp ‖e‖²."""
        if _from_mean(laws) and (self._lengths.max() > 0.99 * self._d or abs(strength) < 1e-3):
            return True
        return strength >= min(10 * math.sqrt(self._d), 1e6)

    def add_to(self, draw: Draw, rng: Generator, head: Vectors | None) -> None:
        """`draw` has all the independent parts but `head`, the coordinates that make the factor."""
        batch, length = len(draw.axes), head.edges[-1] if head else 0
        factors, given = np.zeros(draw.axes.shape[:2]), {}
        sharing = np.flatnonzero(self._shares).tolist()
        for a in (a for a in sharing if not _from_mean(self._laws[a])):
            count = batch * int(np.count_nonzero(self._classes == a))
            factor, given[a] = self._by_terms(rng, a, count, length)
            factors[:, self._classes == a] = factor.reshape(batch, -1)
        if head:
            head.add_to(draw, rng, given)
        for a in (a for a in sharing if a not in given):
            factors[:, self._classes == a] = self._by_mean(rng, a, draw)
        loadings = np.sqrt(self._variances * self._lengths)[self._classes]
        shift = factors[:, :, None] * loadings
        cross = shift @ (draw.axes + shift / 2).transpose(0, 2, 1)
        expected = self._shares[self._classes] * (loadings**2).sum(axis=1)
        draw.products[:] += cross + cross.transpose(0, 2, 1) - np.diag(expected)
        draw.axes[:] += shift

    def _by_terms(self, rng: Generator, a: int, count: int, length: int) -> tuple[Floats, Floats]:
        """The factor, and what is left of the first `length` coordinates without it."""
        p = self._shares[a]
        weights = equal_columns(p, max(length, self.terms[a]))
        z = innovations(rng, self._laws[a], count, len(weights))
        factor = z @ weights + rng.normal(0, np.sqrt(max(p - weights @ weights, 0)), count)
        first = z[:, :length]
        equicorrelate(first, p)
        return factor, (first - factor[:, None]) / np.sqrt(1 - p)

    def _by_mean(self, rng: Generator, a: int, draw: Draw) -> Floats:
        """The multiple of the coordinates' mean that gives their sum its variance, for any p."""
        p, axes = self._shares[a], draw.axes[:, self._classes == a]
        deviations = np.sqrt(self._variances[a] * (1 - p))
        # A block of variance 0 shows nothing of its noise, so fresh draws stand in for that.
        z = np.divide(axes, deviations, out=rng.normal(size=axes.shape), where=deviations > 0)
        change = math.sqrt(max(1 + (self._d - 1) * p, 0)) - math.sqrt(1 - p)
        return np.asarray(change * (z @ np.sqrt(self._lengths)) / self._d)
