"""The depth of the valley in the density between two sets of rows.

Cut a uniform law anywhere, and the distance between the means of the two parts is √3 times the sum
of their deviations. A peak at the cut makes that ratio smaller and a valley makes it larger. The
depth is log(ratio / √3) in standard errors.

It is measured in windows: subsets of the rows near the boundary. `windows[w, i]` is 1 if window w
holds row i.
"""

import math

import numpy as np

from hdasym.spectrum.law import Floats

# The smallest window holds this many rows a side, and each further one GROWTH times as many.
SMALLEST_WINDOW, GROWTH = 12, 1.5
# The log ratio for m uniform points a side has variance 4 / (15 m), by the delta method.
UNIT_ERROR = (4 / 15) ** 0.5
# Without a valley, the log ratio is about OFFSET too low by projection and too high by distance.
# CURVATURE and RIDGE tune the regression in `_projections`. All were fitted on synthetic data.
OFFSET, CURVATURE, RIDGE = 0.05, 0.7, 4.0


def depth(points: Floats, across: Floats) -> float:
    """The greatest depth over windows of growing size on the boundary between two sets of rows.

    `points` holds one set and then the other, each ordered by distance from their closest pair of
    rows, and `across` the squared distances between the sets. Each window is reduced to one
    dimension in two ways, and the smaller depth counts. By itself, projection would take a bend for
    a valley, and distance to the other set would see valleys wherever there are many dimensions.
    """
    m = len(across)
    to_other = np.sqrt(np.concatenate([across.min(axis=1), across.min(axis=0)]), dtype=float)
    windows = _windows(to_other, m)
    sides = np.zeros((len(points), 2))
    sides[:m, 0] = sides[m:, 1] = 1
    sizes = windows @ sides
    places = np.empty((2, *windows.shape))
    places[0] = _projections(points - points[0], windows, sides[:, 1])
    places[1] = to_other - to_other.min() / 2
    places[1, :, :m] *= -1
    projected, distant = _log_ratios(places * windows, sides, sizes)
    best = -math.inf
    for (low, high), one, other in zip(
        sizes.tolist(), projected.tolist(), distant.tolist(), strict=True
    ):
        size = 2 / (1 / low + 1 / high)
        # In a large window a fixed allowance would be significant by itself.
        allowance = OFFSET * min(1, math.sqrt(100 / size))
        best = max(best, min(one + allowance, other - OFFSET) * math.sqrt(size - 1))
    return best / UNIT_ERROR


def _windows(to_other: Floats, m: int) -> Floats:
    """The rows of each side nearest the closest pair, and those nearest the other side.

    The first kind suits sets that meet at a point, the second sets that lie side by side.
    """
    n = len(to_other)
    if max(m, n - m) <= SMALLEST_WINDOW:
        return np.ones((1, n))
    n_sizes = 1 + math.ceil(math.log(max(m, n - m) / SMALLEST_WINDOW, GROWTH))
    sizes = SMALLEST_WINDOW * GROWTH ** np.arange(n_sizes)
    ranks = np.empty((2, 1, n))
    for side in (slice(m), slice(m, n)):
        order = to_other[side].argsort(kind="stable")
        ranks[0, 0, side], ranks[1, 0, side] = np.arange(len(order)), order.argsort()
    return (ranks < sizes[:, None]).reshape(-1, n)[:-1].astype(float)  # the last is a repeat


def _projections(points: Floats, windows: Floats, side: Floats) -> Floats:
    """Each row's position across the plane or sphere that best separates the two sides.

    That is a ridge regression of the side on the coordinates and their sum of squares. Each row's
    fitted value is from the window's other rows, so that overfitting makes no valley.
    """
    shares, p = windows / windows.sum(axis=1, keepdims=True), points.shape[1] + 1
    features = np.empty((len(windows), p, len(points)))
    centred = np.subtract(points.T, (shares @ points)[..., None], out=features[:, :-1])
    squares = (centred * centred).sum(axis=1)
    variance = np.vecdot(shares, squares)[:, None] + 1e-30
    features[:, -1] = (squares - variance) * (CURVATURE / np.sqrt(variance))
    features *= windows[:, None]
    side = side - (shares @ side)[:, None]
    products = features @ features.mT
    products.reshape(-1, p * p)[:, :: p + 1] += RIDGE * variance
    weights = np.linalg.inv(products) @ features
    fitted = np.vecmat(np.matvec(features, side), weights)
    leverage = (weights * features).sum(axis=1)
    return np.asarray((fitted - leverage * side) / (1 - leverage))


def _log_ratios(places: Floats, sides: Floats, sizes: Floats) -> Floats:
    """log(ratio / √3) in each window. `places` are 0 outside it, and `sizes` count its sides."""
    sums = places @ sides
    means = sums / sizes
    deviations = np.sqrt(np.abs((places * places) @ sides - sums * means) / (sizes - 1))
    apart = np.maximum(means[..., 1] - means[..., 0], 0)
    # The small terms keep the ratio finite for sides with no spread, or in the wrong order.
    ratio = apart / (deviations[..., 0] + deviations[..., 1] + 1e-6 * apart + 1e-30)
    return np.asarray(np.log(ratio / 3**0.5 + 1e-6))
