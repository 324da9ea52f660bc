"""A scenario file with the pilot's moments.

Its blocks are: one coordinate for each direction in which the class means differ, one for their
common offset from the origin, a few spikes, and the bulk. That matches each Δ, tr Σ_i, tr Σ_i²
(so the effective dimension) and the variance along the means. A spherical model has only the first
two, and promises far more than expression data give.
"""

import json
import math

import numpy as np

from hdasym.algorithms.base import Floats, Ints
from hdasym.data import moments
from hdasym.data.pairs import SamplePairs
from hdasym.data.table import DataTable

# Keeps the blocks within the smallest dimensions that people simulate.
_MOST_SPIKES = 12
# A scenario's variances must be positive: the least share of the mean variance that a block gets.
_LEAST = 1e-6


def fitted_scenario(table: DataTable, pairs: SamplePairs, classes: dict[str, Ints]) -> str | None:
    """The text of a scenario file fitted to the classes, or None if there are too few features."""
    groups, d = list(classes.values()), pairs.d
    if d < len(groups) + 2:
        return None
    unit = pairs.dist2.mean() / (2 * d)
    dist2 = pairs.dist2 / unit
    means, along = _mean_blocks(table.values / math.sqrt(unit), dist2, groups)
    spikes = min(_count_spikes(dist2, groups), d - means.shape[1] - 1)
    lines = _head(table, pairs, [1] * means.shape[1] + [spikes])
    for (name, members), mean, variances in zip(classes.items(), means, along, strict=True):
        *leading, bulk = unit * _variances(dist2[np.ix_(members, members)], variances, spikes, d)
        mean_texts = [f'"{value * math.sqrt(unit):.6g} * sqrt(d/d_fit)"' for value in mean]
        lines += [
            f"\n[[population]]  # {json.dumps(name)}",
            f"n = {len(members)}",
            f"mean = [{', '.join(mean_texts)}, 0, 0]",
            f"variance = [{', '.join(_growing(v, bulk) for v in leading)}, {bulk:.6g}]",
        ]
    return "\n".join([*lines, *_claim(len(groups))]) + "\n"


def _head(table: DataTable, pairs: SamplePairs, blocks: list[int]) -> list[str]:
    title = f"Fitted to {table.file} at d = {pairs.d}"
    return [
        f"# Normal populations with the pilot's moments at d = {pairs.d}. Simulate them there:",
        f"#   hdasym simulate fitted.toml --dims {pairs.d}",
        "# Any other d is an extrapolation to more or fewer features of the same kind, in which",
        "# the means and the leading variances grow with d. Real data have outliers and this",
        "# model has none, so it errs on the hopeful side.",
        "# The blocks: the directions between the class means, their common offset, the spikes,",
        "# and the remaining coordinates.",
        *(f"# {json.dumps(step)}" for step in table.steps),
        f"title = {json.dumps(title.encode(errors='replace').decode(), ensure_ascii=False)}",
        'kernel = "linear"',
        'algorithm = "lloyd"',
        f"blocks = {blocks}",
        "\n[parameters]",
        f"d_fit = {pairs.d}",
        f'median = "{pairs.median:g} * d/d_fit"  # for kernel = "gaussian(1/median)"',
    ]


def _claim(k: int) -> list[str]:
    pairs = [f"rho({i}, {j}) < 1" for j in range(2, k + 1) for i in range(1, j)]
    return [
        "\n# A question for `hdasym check`, not a finding: does ρ < 1 decide it on such data?",
        "[claim]",
        f'consistent_iff = "{" and ".join(pairs) if 2 < k <= 6 else "rho < 1"}"',
    ]


def _growing(variance: float, bulk: float) -> str:
    """A variance as an expression in d. Its excess over the bulk is proportional to d.

    That excess comes from features that vary together, of which there are more as d grows.
    """
    if variance <= bulk:
        return f"{variance:.6g}"
    return f'"{bulk:.6g} + {variance - bulk:.6g} * d/d_fit"'


def _mean_blocks(values: Floats, dist2: Floats, groups: list[Ints]) -> tuple[Floats, Floats]:
    """For each class, its mean and its variance on each axis; the last axis is the offset."""
    k = len(groups)
    gaps = np.array([[0 if a is b else moments.gap(dist2, a, b) for b in groups] for a in groups])
    centring = np.eye(k) - 1 / k
    squares, vectors = np.linalg.eigh(centring @ gaps @ centring / -2)
    real = squares > _LEAST * dist2.mean()
    positions = (vectors[:, real] * np.sqrt(squares[real]))[:, ::-1]
    # An axis is a combination of the class means, with these weights.
    weights = positions / squares[real][::-1]
    along = [[_variance_along(dist2, groups, i, w) for w in weights.T] for i in range(k)]
    centre = np.mean([values[members].mean(axis=0) for members in groups], axis=0)
    projections = [(values[members] - centre) @ centre for members in groups]
    noise = sum(moments.trace(dist2[np.ix_(g, g)]) / len(g) for g in groups) / k**2
    offset = max(float(centre @ centre) - noise, 0)
    shift = np.array([projection.mean() for projection in projections]) @ weights
    if shift @ shift > offset:
        shift *= math.sqrt(offset / (shift @ shift))
    rest = np.full(k, math.sqrt(max(offset - shift @ shift, 0)))
    towards = [
        projection.var(ddof=1) / (centre @ centre) if offset > noise else 0
        for projection in projections
    ]
    return np.column_stack([positions + shift, rest]), np.column_stack([along, towards])


def _variance_along(dist2: Floats, groups: list[Ints], i: int, weights: Floats) -> float:
    """wᵀΣ_i w for w = Σ weights[c] μ_c, without bias.

    It is the mean of ((x − y)·ŵ)²/2 over pairs in class i, with ŵ from the other samples, less
    what the noise in ŵ adds.
    """
    own, n = groups[i], len(groups[i])
    products = dist2[own] / -2  # Inner products, up to terms that cancel in these differences.
    others = [(products[:, g], w) for g, w in zip(groups, weights, strict=True) if g is not own]
    rest = sum(w * block.mean(axis=1) for block, w in others)
    projection = rest + weights[i] * products[:, own].sum(axis=1) / (n - 2)
    raw = ((projection[:, None] - projection) ** 2).sum() / (2 * n * (n - 1))
    excess = weights[i] ** 2 * moments.trace_of_square(dist2[np.ix_(own, own)]) / (n - 2)
    for block, w in others:
        size = block.shape[1]
        excess += w**2 * (_centred(block) ** 2).sum() / ((n - 1) * (size - 1) * size)
    return float(raw - excess)


def _centred(block: Floats) -> Floats:
    return np.asarray(block - block.mean(axis=0) - block.mean(axis=1)[:, None] + block.mean())


def _count_spikes(dist2: Floats, groups: list[Ints]) -> int:
    """How many equal spikes match the second and third moments of the leading eigenvalues."""
    second = third = 0.0
    for members in groups:
        values = np.linalg.eigvalsh(_centred(dist2[np.ix_(members, members)]) / -2)[1:]
        # In high dimension the bulk lifts every sample eigenvalue by about the same amount.
        excesses = np.maximum(values - np.median(values), 0) / (len(members) - 1)
        second, third = second + np.sum(excesses**2), third + np.sum(excesses**3)
    count = second**3 / third**2 / len(groups) if third else 1
    return int(np.clip(round(count), 1, _MOST_SPIKES))


def _variances(within: Floats, along: Floats, spikes: int, d: int) -> Floats:
    """One class's variances: on the axes of the means, in the spikes, and in the bulk."""
    tr, tr2 = moments.trace(within), moments.trace_of_square(within)
    tr2 = min(max(tr2, tr**2 / d), tr**2)
    free = d - len(along)
    # An estimate below the level of the bulk is within its own error of that level.
    along = np.maximum(along, (tr - math.sqrt(tr2)) / d)
    for _ in range(200):
        left, left2 = tr - float(along.sum()), tr2 - float(along @ along)
        if left >= 0 and left2 >= left**2 / free:
            break
        along = tr / d + 0.95 * (along - tr / d)  # Shrink until the traces leave room.
    level = left / free
    excess = math.sqrt(max(left2 - free * level**2, 0) / (free * spikes * (free - spikes)))
    excess = min(excess, level / spikes)
    spike, bulk = level + (free - spikes) * excess, level - spikes * excess
    return np.maximum([*along, spike, bulk], _LEAST)
