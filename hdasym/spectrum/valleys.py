"""Whether the density falls between two groups of rows.

Cut a uniform law anywhere, and the distance between the means of the two parts is √3 times the sum
of their deviations. A peak at the cut makes that ratio smaller and a valley makes it larger. The
depth of a valley is log(ratio / √3) in standard errors.
"""

from itertools import count, takewhile

import numpy as np

from hdasym.spectrum.law import Floats
from hdasym.spectrum.samples import Indices

Sides = tuple[Floats, Floats]

# The log ratio for m uniform points a side has variance 4 / (15 m), by the delta method.
UNIT_ERROR = (4 / 15) ** 0.5
# Where there is no valley, a round patch projects to a peak, so the straight view reads low, and
# the view by distance reads a little high. These offsets were fitted on synthetic data.
STRAIGHT_OFFSET, DISTANCE_OFFSET = 0.1, -0.05


class Valleys:
    """The valleys between pieces of one set of rows. Pieces recur, so their measures are kept."""

    def __init__(self, points: Floats, squares: Floats) -> None:
        self._points, self._squares = points, squares
        widest = max(91, len(points) / 4)
        self._patches = list(takewhile(lambda m: m <= widest, (int(12 * 1.5**k) for k in count())))
        self._nearest: dict[bytes, Floats] = {}
        self._depths: dict[frozenset[bytes], float] = {}

    def shallowest(self, pieces: list[Indices]) -> float:
        """The least depth between a piece and its two closest others; 0 if some pair has none."""
        away = np.array([self._distances_to(piece) for piece in pieces])
        gaps = np.array([away[:, piece].min(axis=1) for piece in pieces])
        np.fill_diagonal(gaps, np.inf)
        closest = np.argsort(gaps, axis=1, kind="stable")[:, : min(2, len(pieces) - 1)]
        pairs = {(min(a, b), max(a, b)) for a, row in enumerate(closest.tolist()) for b in row}
        least = np.inf
        for a, b in sorted(pairs, key=lambda pair: gaps[pair]):
            key = frozenset((pieces[a].tobytes(), pieces[b].tobytes()))
            if key not in self._depths:
                self._depths[key] = self.depth(pieces[a], pieces[b])
            least = min(least, self._depths[key])
            if least <= 0:
                return 0.0
        return float(least)

    def depth(self, first: Indices, second: Indices) -> float:
        """The deepest reading over patches of growing size around the pieces' closest link.

        A patch is read in two views and the shallower counts. Projection on a line makes a false
        valley of a bend; distance to the other piece makes one of many dimensions.
        """
        to_first, to_second = self._distances_to(first), self._distances_to(second)
        i = first[to_second[first].argmin()]
        j = second[self._squares[i, second].argmin()]
        from_link = self._squares[i] + self._squares[j]
        first, second = (p[np.argsort(from_link[p], kind="stable")] for p in (first, second))
        half_gap = to_second[i] / 2
        readings = []
        for m, n in {(min(size, len(first)), min(size, len(second))) for size in self._patches}:
            straight = _discriminant(self._points[first[:m]], self._points[second[:n]])
            by_distance = half_gap - to_second[first[:m]], to_first[second[:n]] - half_gap
            readings.append(_reading(straight, by_distance, 2 * m * n / (m + n)))
        return float(max(readings))

    def _distances_to(self, piece: Indices) -> Floats:
        key = piece.tobytes()
        if key not in self._nearest:
            self._nearest[key] = np.sqrt(self._squares[piece].min(axis=0))
        return self._nearest[key]


def _reading(straight: Sides, by_distance: Sides, size: float) -> float:
    """The shallower of two views of a patch with about `size` rows a side, in standard errors."""
    # In a large patch a fixed offset would be significant by itself.
    offset = STRAIGHT_OFFSET * min(1, (91 / size) ** 0.5)
    log_ratio = min(_log_ratio(*straight) + offset, _log_ratio(*by_distance) + DISTANCE_OFFSET)
    return float(log_ratio * (size - 1) ** 0.5 / UNIT_ERROR)


def _discriminant(first: Floats, second: Floats) -> Sides:
    """Each row's place on the line that best separates the *other* rows, by ridge regression."""
    m, n = len(first), len(second)
    rows = np.concatenate([first, second])
    rows -= rows.sum(axis=0) / (m + n)
    side = np.repeat([-n, m], [m, n])
    scatter = rows.T @ rows
    ridge = 2 * scatter.trace() / (m + n) + 1e-30
    weights = rows @ np.linalg.inv(scatter + ridge * np.eye(len(scatter)))
    leverage = np.einsum("ij,ij->i", weights, rows)
    places = (weights @ (side @ rows) - leverage * side) / (1 - leverage)
    return places[:m], places[m:]


def _log_ratio(low: Floats, high: Floats) -> float:
    (low_mean, low_deviation), (high_mean, high_deviation) = _summary(low), _summary(high)
    apart = high_mean - low_mean
    if apart <= 0:
        return -np.inf
    # The second term keeps the ratio finite for pieces with no spread at all.
    return float(np.log(apart / (low_deviation + high_deviation + 1e-6 * apart) / 3**0.5))


def _summary(values: Floats) -> tuple[float, float]:
    """The mean and deviation, five times faster than NumPy's on arrays this short."""
    mean = values.sum() / len(values)
    centred = values - mean
    return mean, (centred @ centred / (len(values) - 1)) ** 0.5


def noise_level(squares: Floats) -> float:
    """The chance variation in density beside a random sample's: 1, or down to 0.5 for a lattice.

    With r_j the distance to the j-th neighbour, j · log(r_(j+1) / r_j) has the same mean for all j
    in a random sample, whatever its dimension. Rows placed by design make the first one small.
    """
    near = np.sort(np.partition(squares, 6, axis=1)[:, :7], axis=1)[:, 1:]
    steps = np.diff(np.log(near + 1e-30), axis=1).mean(axis=0) * np.arange(1, 6)
    if not steps[1:].any():
        return 1.0
    # Two standard errors and a tenth are allowed, so that random samples are left alone.
    dispersion = steps[0] / steps[1:].mean() * (1 + 2 / len(squares) ** 0.5) / 0.9
    return float(np.clip(dispersion, 0.4, 1) ** 0.7)
