"""Inner products and distances of samples, to full precision wherever the origin lies."""

from functools import cached_property

import numpy as np

from hdasym.algorithms.base import Floats
from hdasym.common.errors import InputError
lazy from hdasym.model.expressions import Expr, d
lazy from hdasym.model.sums import mirrored, pair_sums, require_defined_on

# Below this share of the squared norms, a distance from inner products has lost six digits.
_CANCELLED = 1e-6
# Past this, the fourth powers in tr Σ² come near overflow.
_LARGEST_VALUE = 1e60


class SamplePairs:
    """The inputs of a kernel for all pairs (x, y), with x in `values` and y in `others`.

    `xy`, `xx` and `yy` are the inner products, and `d` is the number of features.
    """

    def __init__(self, values: Floats, others: Floats | None = None) -> None:
        self.values, self.others = values, values if others is None else others
        self.d = values.shape[1]
        if max(values.max(), -values.min()) > _LARGEST_VALUE:
            raise InputError(f"values past {_LARGEST_VALUE:g} overflow. Take logs, or rescale.")

    @cached_property
    def xy(self) -> Floats:
        return self.values @ self.others.T

    @property
    def xx(self) -> Floats:
        return _norms(self.values)[:, None]

    @property
    def yy(self) -> Floats:
        return _norms(self.others)[None, :]

    @cached_property
    def dist2(self) -> Floats:
        """‖x − y‖², from centred inner products, or by subtraction where x and y nearly agree."""
        centre = self.others.mean(axis=0)
        x = self.values - centre
        y = x if self.others is self.values else self.others - centre
        xx, yy, squares = _norms(x), _norms(y), x @ y.T
        for i, row in enumerate(squares):
            norms = xx[i] + yy
            row[:] = norms - 2 * row
            close = np.flatnonzero(row <= _CANCELLED * norms)
            row[close] = _norms(self.others[close] - self.values[i])
        return np.asarray(squares)

    def sums(self, summand: Expr) -> Floats:
        """The sum over the features of a function of x and y."""
        g, rows, others = summand.xreplace({d: self.d}), self.values, self.others
        for values in (rows, others):
            require_defined_on(g, values, "on these data")
        symmetric = others is rows and mirrored(g) == g
        sums: Floats = pair_sums(g, rows[None], others[None], lower=symmetric)[0]
        return np.tril(sums) + np.tril(sums, -1).T if symmetric else sums

    @cached_property
    def median(self) -> float:
        """The median squared distance between distinct samples, to four digits."""
        step = len(self.dist2) // 1000 + 1
        some = self.dist2[::step]
        return float(f"{np.median(some[some > 0]):.4g}") if some.any() else 1.0


def _norms(rows: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", rows, rows))
