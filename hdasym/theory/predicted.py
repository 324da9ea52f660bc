"""The error that the analysis predicts at a given d, and its limit.

It is the probability that the algorithm fails when the kernel's arguments are jointly normal, with
their exact means and covariances. Only the squared lengths keep their skewness. That integral is
taken by Monte Carlo, with random numbers of its own. There is no prediction where the normal law is
poor, or where floats cannot hold the margins.
"""

import math
from collections.abc import Callable
from functools import cached_property, reduce
from operator import add

import numpy as np
import sympy as sp
from gmpy2 import mpq
from numpy.random import SFC64, Generator

from hdasym.algorithms.base import Bools, Floats, Kernels
from hdasym.algorithms.own import has_distances
from hdasym.algorithms.registry import find_algorithm
from hdasym.common.errors import InputError
from hdasym.common.splitting import Effort, split
from hdasym.model.expressions import d
from hdasym.model.finite import MAX_DIMENSION, at_dimension
from hdasym.model.latent import Latent
from hdasym.model.numbers import NotReal, Real, evaluate, mp, precision_for
from hdasym.model.variates import normals
from hdasym.theory.analysis import Analysis
from hdasym.theory.errors import Undecided
from hdasym.theory.fluctuations import Fluctuations
from hdasym.theory.horizon import Horizon, second_order_size
from hdasym.theory.limits import root
from hdasym.theory.margins import LinearForm
from hdasym.theory.normal_law import NormalLaw
from hdasym.theory.prediction import Finding, contrasts, setting_of
from hdasym.theory.series.constants import approximate, to_sympy
from hdasym.theory.series.field import Infinite, limit_of
from hdasym.theory.series.terms import Order, Series

type Matrices = Callable[[Floats], Kernels]

# Beyond about 0.25 the normal law can be more than 0.03 from full vectors.
_MOST_LINDEBERG = 0.18
_NEGLIGIBLE, _DIGITS = 0.003, 1e-13  # as shares of a margin's noise; and what a float resolves
_FAR = 7.0  # deviations beyond which a normal margin is as good as never wrong
_STANDARD_ERROR, _WORST_STANDARD_ERROR = 0.005, 0.009
_OWN_BATCH, _OWN_ERROR = 256, 0.015  # a user's function is slow, so it gets a rougher figure
_FEW = 10  # failures, under which their count says little of the error's size
_PATIENCE_DRAWS, _PATIENCE_NUMBERS = 8000, 1_500_000  # spent in waiting for more of them
_LARGEST_BATCH, _BATCH_NUMBERS, _MOST_NUMBERS = 2048, 100_000, 80_000_000
_LIMIT_EXPONENTS = (1000, 250, 120, 72, 60, 48, 40)
_SETTLED = 0.01  # how near to its limit a margin must be, in its deviations or as a share
_QUADRATURE_REACH = 2**48  # beyond, its error may outweigh the noise of a margin that is a near-tie
_LIMIT_FLOOR = -40.0
# Splitting's work. In the limit the normal law is exact, so its tail deserves more.
_FOR_A_ROW = Effort(runs=4, chains=16, steps=16)
_FOR_A_DEEP_ROW = Effort(runs=4, chains=12, steps=32)
_FOR_THE_LIMIT = Effort(runs=8, chains=16, steps=48)


class PredictedError:
    """The predicted error of one case, whose limit the analysis has described in `finding`."""

    def __init__(self, analysis: Analysis, finding: Finding) -> None:
        self.analysis, self.case, self.finding = analysis, analysis.case, finding
        self.algorithm = find_algorithm(self.case.method, len(self.case.sizes))
        self.sizes = self.algorithm.drawn(self.case.sizes)
        setting = setting_of(self.case, self.case.sizes)
        self.forms = [margin.form for margin in contrasts(setting, self.case.algorithm)]
        self._gives_distances = setting.definite
        self.horizon = Horizon(self.case, finding.margins)

    def at(self, dimension: int, *, floor: float | None = None) -> float | None:
        """The error at this d. One too small to count is 0, unless it is over 10^`floor`."""
        exponent, certain = math.log2(dimension), self.finding.certain
        # Even with no normal law, Chebyshev's inequality bounds each point's chance to stray.
        settled = certain and self.horizon.shows(exponent, 30 * math.sqrt(sum(self.sizes)))
        law, matrices = (None, None) if settled else self._law(dimension)
        if certain and matrices:  # a normal tail z deviations out is under exp(−z²/2)
            tail = 1 + math.sqrt(-2 * math.log(10) * floor) if floor else 0
            settled = self.horizon.shows(exponent, max(_FAR, tail))
        if settled:
            return self.finding.limit
        if law and matrices:
            return self._probability(
                law, matrices, floor, _FOR_A_DEEP_ROW if floor and floor < -20 else _FOR_A_ROW
            )
        return self.limit if self._is_at_limit(dimension) else None

    @cached_property
    def limit(self) -> float | None:
        """The limit of the error as d → ∞, where it is known."""
        if self.finding.limit is not None:
            return self.finding.limit
        if self.case.own_algorithm and len(self.case.sizes) > 2:
            return None  # it may turn on any comparison among three classes, and that may be a tie
        for dimension in (2**x for x in _LIMIT_EXPONENTS):
            law, matrices = self._law(dimension)
            if law and matrices and self._is_at_limit(dimension):
                return self._probability(law, matrices, _LIMIT_FLOOR, _FOR_THE_LIMIT) or None
        return None

    def _law(self, dimension: int) -> tuple[NormalLaw | None, Matrices | None]:
        """The normal law at this d, and the way to compute its matrices, if it is fit for use."""
        unsure = self.case.kernel.sees_coordinates and self.finding.prediction == "undecided"
        if unsure and dimension > _QUADRATURE_REACH:
            return None, None
        with precision_for(dimension):
            try:
                finite = Fluctuations(at_dimension(self.case, dimension), self.case.kernel)
                law = NormalLaw(finite, self.sizes, by_distances=self.algorithm.by_distances)
                if law.lindeberg() > _MOST_LINDEBERG:
                    return None, None
                resolution = self._resolution(finite)
                curvature = max(second_order_size(finite, form) for form in self.forms)
                if (
                    max(curvature, _DIGITS * law.delta_method.unit / _NEGLIGIBLE)
                    <= _NEGLIGIBLE * resolution
                ):
                    return law, law.to_first_order
                if law.rounding() <= _NEGLIGIBLE * resolution:
                    return law, law.in_full
            except InputError, NotReal, NotImplementedError:
                pass
        return None, None

    def _resolution(self, finite: Fluctuations) -> Real:
        """The smallest change in the entries that can matter."""
        sizes = [max(_deviation(finite, x), abs(finite.mean(x)) / _FAR) for x in self.forms]
        if self.case.start == "random":  # two starts in one class split it by the products e·e'
            sizes += [mp.sqrt(finite.pair_variance(a, a)) for a in range(len(self.sizes))]
        return min(filter(None, sizes), default=mp.zero)

    def _is_at_limit(self, dimension: int) -> bool:
        """Whether each contrast is as many deviations from zero at this d as it is in the limit."""
        with precision_for(dimension):
            try:
                finite = Fluctuations(at_dimension(self.case, dimension), self.case.kernel)
                limits = self.analysis.expanding(lambda: list(map(self._limits, self.forms)))
                far = _FAR + 4 * max((abs(z) for z, _ in limits if z.is_finite), default=0)
                for form, (z, variance) in zip(self.forms, limits, strict=True):
                    deviation = _deviation(finite, form)
                    ratio = finite.mean(form) / deviation
                    if not z.is_finite:
                        settled = ratio * int(sp.sign(z)) > float(far)
                    else:
                        share = deviation**2 / evaluate(variance, {d: mp.mpf(dimension)})
                        settled = max(abs(ratio - float(z)), abs(share - 1)) < _SETTLED
                    if not settled:
                        return False
            except InputError, NotReal, NotImplementedError, Undecided, ZeroDivisionError:
                return False
        return True

    def _limits(self, form: LinearForm) -> tuple[sp.Expr, sp.Expr]:
        """The limit of a form's mean over its deviation, and its variance's leading term."""
        limits, field = self.analysis.limits, self.analysis.field
        variance = reduce(add, limits.variances(form), limits.moments.zero)
        if limits.kernel.sees_coordinates:
            variance = self._with_constant(form, variance.bound)
        if (lead := variance.lead()) is None:
            raise Undecided("a contrast has no noise to first order")
        ratio = limit_of(field.ratio(limits.mean(form), field.sqrt(variance)))
        z = (
            ratio.side * sp.oo
            if isinstance(ratio, Infinite)
            else sp.Float(approximate(ratio.as_constant()))
        )
        return z, to_sympy(lead[1]) * lead[0].expression()

    def _with_constant(self, form: LinearForm, order: Order | None) -> Series:
        """A variance of which the series know only the order, with its constant from quadrature."""
        if order is None or not self.analysis.limits.has_noise(form, root(order)):
            raise Undecided("only a bound on a contrast's noise is known")
        with precision_for(MAX_DIMENSION):
            finite = Fluctuations(at_dimension(self.case, MAX_DIMENSION), self.case.kernel)
            size = evaluate(order.expression(), {d: mp.mpf(MAX_DIMENSION)})
            return Series([(order, mpq(float(sum(finite.variances(form)) / size)))])

    def _probability(
        self, law: NormalLaw, matrices: Matrices, floor: float | None, effort: Effort
    ) -> float | None:
        """Draw until the standard error is small, and a few failures have been seen."""
        rng = Generator(SFC64(0))  # the prediction must not depend on anyone's seed
        batch = min(max(_BATCH_NUMBERS // law.n_normals, 1), _LARGEST_BATCH)
        patience = min(_PATIENCE_DRAWS, _PATIENCE_NUMBERS // law.n_normals)
        aim, worst, own = _STANDARD_ERROR, _WORST_STANDARD_ERROR, self.case.own_algorithm
        if own:
            batch, patience, aim, worst = min(batch, _OWN_BATCH), _OWN_BATCH, _OWN_ERROR, _OWN_ERROR
        draws = failures = unscored = 0
        while draws * law.n_normals < _MOST_NUMBERS and (
            _standard_error(failures, draws) > aim or (failures < 3 * _FEW and draws < patience)
        ):
            z = normals(rng, batch, law.n_normals + self._n_uniforms)
            failed, valid = self._outcomes(law, matrices, z)
            draws, failures = draws + len(z), failures + int(failed.sum())
            unscored += int((~valid).sum())
        if _standard_error(failures, draws) > worst or unscored > draws / 200:
            return None
        if failures < _FEW and not own:  # with the standard error small, that is under 1.5%
            return self._by_splitting(law, matrices, floor, effort, rng) if floor else 0.0
        return failures / draws

    @cached_property
    def _n_uniforms(self) -> int:
        counter = Latent()
        self.algorithm.starts(
            counter.random, self.case.sizes, 1, random=self.case.start == "random"
        )
        return counter.used

    def _outcomes(self, law: NormalLaw, matrices: Matrices, z: Floats) -> tuple[Bools, Bools]:
        """Which rows of z fail, and which could be computed. The last normals choose the starts."""
        case, uniform = self.case, Latent(z[:, law.n_normals :], np.ones(len(z))).random
        starts = self.algorithm.starts(uniform, case.sizes, len(z), random=case.start == "random")
        with np.errstate(all="ignore"):
            kernels = matrices(law.skewed(z))
        valid = np.isfinite(kernels.matrices.sum(axis=(1, 2)))
        if case.own_algorithm and self._gives_distances:
            # The normal law can make a squared distance negative, which no function expects.
            valid &= has_distances(kernels)
        kernels.matrices[~valid], kernels.ridge[~valid] = 0, 0
        found = self.algorithm.outcomes(kernels, starts, case.sizes)
        return found.failed & valid & found.valid, valid & found.valid

    def _by_splitting(
        self, law: NormalLaw, matrices: Matrices, floor: float, effort: Effort, rng: Generator
    ) -> float:
        """An error too small to count, or 0 if it is under the floor or the runs lose it."""

        def fails(z: Floats, t: Floats) -> Bools:
            inflated = z.copy()
            inflated[:, : law.n_normals] *= np.exp(t)[:, None]
            return self._outcomes(law, matrices, inflated)[0]

        runs = split(fails, law.n_normals + self._n_uniforms, effort, floor * math.log(10), rng)
        found = [math.exp(x.log_error) for x in runs if x.log_error and x.failures is not None]
        return sum(found) / len(runs) if len(found) > len(runs) / 2 else 0.0


def _deviation(finite: Fluctuations, form: LinearForm) -> Real:
    return mp.sqrt(abs(sum(finite.variances(form))))


def _standard_error(failures: int, draws: int) -> float:
    share = (failures + 1) / (draws + 2)
    return math.sqrt(share * (1 - share) / draws) if draws else math.inf
