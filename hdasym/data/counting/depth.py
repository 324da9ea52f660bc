"""The depth of the valley in the density between two sets of rows.

Cut a uniform law anywhere, and the distance between the means of the two parts is √3 times the sum
of their deviations. A peak at the cut makes that ratio smaller and a valley makes it larger. The
depth is log(ratio / √3) in standard errors.

It is measured in windows: subsets of the rows near the boundary. `windows[w, i]` is 1 if window w
holds row i.
"""

import numpy as np

from hdasym.spectrum.law import Floats

SMALLEST_WINDOW = 12
# The log ratio for m uniform points a side has variance 4 / (15 m), by the delta method.
UNIT_ERROR = (4 / 15) ** 0.5
# Without a valley, the log ratio is about OFFSET too low by projection and too high by distance.
# CURVATURE and RIDGE tune the regression in `_projections`. All were fitted on synthetic data.
OFFSET, CURVATURE, RIDGE = 0.05, 0.7, 4.0


def depth(points: Floats, across: Floats) -> float:
    """The greatest depth over windows of growing size on the boundary between two sets of rows.

    `points` holds one set and then the other, each ordered by distance from their closest pair of
    rows, and `across` the distances between the sets. Each window is reduced to one dimension in
    two ways, and the smaller depth counts. By itself, projection would take a bend for a valley,
    and distance to the other set would see valleys wherever there are many dimensions.
    """
    m = len(across)
    to_second, to_first, half_gap = across.min(axis=1), across.min(axis=0), across.min() / 2
    sizes = SMALLEST_WINDOW * 1.5 ** np.arange(_n_sizes(max(across.shape)))
    windows = np.hstack([_windows(to_second, sizes), _windows(to_first, sizes)])
    by_distance = np.concatenate([half_gap - to_second, to_first - half_gap])
    views = np.empty((2, *windows.shape))
    views[0], views[1] = _projections(points - points[0], windows, m), by_distance
    projected, distant = _log_ratios(views, windows, m)
    size = 2 / (1 / windows[:, :m].sum(axis=1) + 1 / windows[:, m:].sum(axis=1))
    # In a large window a fixed allowance would be significant by itself.
    allowance = OFFSET * np.minimum(1, np.sqrt(100 / size))
    log_ratios = np.minimum(projected + allowance, distant - OFFSET)
    return float(np.max(log_ratios * np.sqrt(size - 1)) / UNIT_ERROR)


def _n_sizes(n_rows: int) -> int:
    return 1 + max(0, int(np.ceil(np.log(n_rows / SMALLEST_WINDOW) / np.log(1.5))))


def _windows(to_other: Floats, sizes: Floats) -> Floats:
    """One side's windows: the rows nearest the closest pair, and those nearest the other side.

    The first kind suits sets that meet at a point, the second sets that lie side by side.
    """
    ranks = np.array([np.arange(len(to_other)), to_other.argsort(kind="stable").argsort()])
    return (ranks[:, None] < sizes[:, None]).reshape(-1, len(to_other)).astype(float)


def _projections(points: Floats, windows: Floats, m: int) -> Floats:
    """Each row's position across the plane or sphere that best separates the two sides.

    That is a ridge regression of the side on the coordinates and their sum of squares. Each row's
    fitted value is from the window's other rows, so that overfitting makes no valley.
    """
    shares = windows / windows.sum(axis=1, keepdims=True)
    features = np.empty((len(windows), points.shape[1] + 1, len(points)))
    features[:, :-1] = points.T - (shares @ points)[..., None]
    squares = np.einsum("wpi,wpi->wi", features[:, :-1], features[:, :-1])
    variance = np.sum(shares * squares, axis=1, keepdims=True) + 1e-30
    features[:, -1] = CURVATURE * (squares - variance) / np.sqrt(variance)
    features *= windows[:, None]
    side = (np.arange(len(points)) >= m) - shares[:, m:].sum(axis=1, keepdims=True)
    ridge = RIDGE * variance[..., None] * np.eye(features.shape[1])
    weights = np.linalg.inv(features @ features.mT + ridge) @ features
    fitted = ((features @ side[..., None]).mT @ weights)[:, 0]
    leverage = np.einsum("wpi,wpi->wi", weights, features)
    return np.asarray((fitted - leverage * side) / (1 - leverage))


def _log_ratios(places: Floats, windows: Floats, m: int) -> Floats:
    """log(ratio / √3) in each window, whose first m rows are one side."""
    low_mean, low_deviation = _summary(places[..., :m], windows[:, :m])
    high_mean, high_deviation = _summary(places[..., m:], windows[:, m:])
    apart = np.maximum(high_mean - low_mean, 0)
    # The small terms keep the ratio finite for sides with no spread, or in the wrong order.
    ratio = apart / (low_deviation + high_deviation + 1e-6 * apart + 1e-30)
    return np.asarray(np.log(ratio / 3**0.5 + 1e-6))


def _summary(places: Floats, windows: Floats) -> tuple[Floats, Floats]:
    size = windows.sum(axis=1)
    mean = np.vecdot(places, windows) / size
    return mean, np.sqrt(np.vecdot((places - mean[..., None]) ** 2, windows) / (size - 1))
