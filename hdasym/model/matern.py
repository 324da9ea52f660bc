"""Matérn's correlation function, 2^(1−ν) t^ν K_ν(t)/Γ(ν)."""

import math
from typing import Any

import numpy as np
import sympy as sp
lazy from flint import arb, ctx
lazy from scipy.special import gammaln, kve

from hdasym.common.errors import InputError
from hdasym.model.expressions import Expr
from hdasym.model.numbers import NotReal, Real, mp
from hdasym.model.variates import Floats

MAX_SMOOTHNESS = 100  # past this K_ν overflows, and the kernel is all but Gaussian
_HIGHEST_WRITTEN_OUT = 6


def matern_kernel(nu: Expr, distance: Expr) -> Expr:
    """The kernel of smoothness ν, at a distance that is already scaled."""
    if nu.is_number and not 0 < nu <= MAX_SMOOTHNESS:
        raise InputError(f"matern(nu, b) needs 0 < nu <= {MAX_SMOOTHNESS}, not {nu}. Change it.")
    return Matern(nu, sp.sqrt(2 * nu) * distance)


class Matern(sp.Function):  # type: ignore[misc]
    """The function of (ν, t). For ν = 1/2, 3/2, ... it is exp(−t) times a polynomial."""

    is_positive = True

    @classmethod
    def eval(cls, nu: Expr, t: Expr) -> Expr | None:
        if nu.is_nonpositive or (t.is_nonpositive and not t.is_zero):
            return sp.nan
        if t.is_zero:
            return sp.S.One
        if not ((p := nu - sp.S.Half).is_Integer and p <= _HIGHEST_WRITTEN_OUT):
            return None
        weights = (sp.binomial(p, k) / sp.ff(2 * p, k) for k in range(p + 1))
        return sp.Add(*(w * (2 * t) ** k for k, w in enumerate(weights))) * sp.exp(-t)

    def fdiff(self, argindex: int = 2) -> Expr:
        if argindex == 1:
            raise NotImplementedError("a smoothness nu that depends on the data")
        nu, t = self.args
        return 2 * nu / t * (self - Matern(nu + 1, t))

    def _eval_evalf(self, prec: int) -> Expr | None:
        if not all(part.is_number for part in self.args):
            return None
        with mp.workprec(prec + 30):
            value = self.precisely(*(mp.mpf(part.evalf(mp.dps)) for part in self.args))
        return sp.Float(value._mpf_, precision=prec)

    @staticmethod
    def precisely(nu: Real, t: Real) -> Real:
        """The value to mpmath's present precision. Arb is much the faster at many digits."""
        if nu <= 0 or t < 0:
            raise NotReal("matern(nu, b) needs nu > 0 and b >= 0")
        for bits in (mp.prec * 2**k for k in range(1, 5) if t):
            with ctx.workprec(bits):
                v, z = (arb(tuple(map(int, number.man_exp))) for number in (nu, t))
                value = 2 * (z / 2) ** v * z.bessel_k(v) / v.gamma()
                if value.rel_accuracy_bits() >= mp.prec:
                    return mp.mpf(tuple(map(int, value.mid().man_exp())))
        if t:
            raise NotReal("Matérn's function cannot be computed here")
        return mp.one

    @staticmethod
    def _imp_(nu: Floats, t: Floats) -> Floats:
        """The value on arrays. `lambdify` looks for this name."""
        with np.errstate(all="ignore"):
            logs = (
                math.log(2)
                + nu * np.log(t / 2)
                - t
                - gammaln(nu)
                + np.log(kve(nu, np.minimum(t, 1e8)))
            )
            overflows = ~np.isfinite(logs) & (t >= 0) & (t * t < 1e-4 * nu)
            return np.asarray(
                np.where(overflows, 1 - t * t / (4 * np.maximum(nu - 1, 0.5)), np.exp(logs))
            )

    def _sympystr(self, printer: Any) -> str:
        return f"matern_function({printer.stringify(self.args, ', ')})"

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        nu, t = map(printer._print, self.args)
        return rf"M_{{{nu}}}\left({t}\right)" + (f"^{{{exp}}}" if exp else "")
