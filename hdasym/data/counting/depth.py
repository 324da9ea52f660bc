"""How far the density falls between two patches of rows.

Cut a uniform law anywhere, and the distance between the means of the two parts is √3 times the sum
of their deviations. A peak at the cut makes that ratio smaller and a valley makes it larger. The
depth of a valley is log(ratio / √3) in standard errors.

Many windows on the same rows are read at once: `windows[w, i]` is 1 if window w holds row i.
"""

import numpy as np

from hdasym.spectrum.law import Floats

SMALLEST_WINDOW = 12
# The log ratio for m uniform points a side has variance 4 / (15 m), by the delta method.
UNIT_ERROR = (4 / 15) ** 0.5
# Where there is no valley, a round window projects to a peak, so the view by projection reads this
# much too low, and the view by distance too high. These three were fitted on synthetic data.
OFFSET, CURVATURE, RIDGE = 0.05, 0.7, 4.0


def depth(points: Floats, across: Floats) -> float:
    """The deepest reading over windows of growing size on the boundary between two patches.

    `points` are the rows of one patch and then of the other, each in order from their closest link,
    and `across` holds the distances between the patches. A window is read in two views and the
    shallower counts: projection makes a false valley of a bend, and distance to the other patch
    makes one of many dimensions.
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
    """Round windows about the link, for a neck, and strips along the boundary, for a slit."""
    ranks = np.array([np.arange(len(to_other)), to_other.argsort(kind="stable").argsort()])
    return (ranks[:, None] < sizes[:, None]).reshape(-1, len(to_other)).astype(float)


def _projections(points: Floats, windows: Floats, m: int) -> Floats:
    """Each row's place across the plane or sphere that best separates the window's *other* rows.

    That is ridge regression of the side on the coordinates and their sum of squares.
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
