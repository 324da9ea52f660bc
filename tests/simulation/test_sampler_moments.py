"""Each sampler's moments against dense matrices, and heavy tails against exact laws.

Moments are compared by z-tests, and each test divides its level of 1e-6 among its comparisons. With
400,000 replicates a variance that is 2% off lies about 9 standard errors out, and 5.8 rejects.
"""

import math
from itertools import combinations, product

import numpy as np
import pytest
from scipy import stats
from simulation import brute
from simulation.brute import experiment

pytestmark = pytest.mark.usefixtures("matched_early")

LEVEL = 1e-6
REPLICATES, BATCH = 400_000, 10_000


class Point:
    """The noise e = s · root z of one point, where s² has mean 1 and variance `scale_variance`."""

    def __init__(self, population, lengths):
        d, variances = sum(lengths), np.broadcast_to(population.get("variance", 1), len(lengths))
        factor = brute.factor(population.get("correlation", "equal(0)"), d)
        self.root = np.sqrt(np.repeat(variances, lengths))[:, None] * factor
        self.covariance = self.root @ self.root.T
        name, x = brute.law(population.get("noise", "normal"))
        coordinate = {"t": stats.t, "two_point": stats.bernoulli}.get(name, stats.norm)
        self.skewness, self.kurtosis = coordinate.stats(x or 0, moments="sk")
        self.scale_variance = 2 / (x - 4) if name == "elliptical_t" else 0


def statistics(setting, d):
    """Products of the draw's entries, with their expectations.

    ("e·e", i, j) is e_i·e_j less its mean, and ("axis", i, k) is e_i along block k's axis.
    """
    lengths = [*setting.get("blocks", []), d - sum(setting.get("blocks", []))]
    points = [x for p in setting["population"] for x in [Point(p, lengths)] * p["n"]]
    axes = np.repeat(np.diag(np.power(lengths, -0.5)), lengths, axis=1)
    blocks, found = range(len(lengths)), {}
    for i, x in enumerate(points):
        norm, weights = ("e·e", i, i), (x.root**2).sum(axis=0)
        variance = 2 * (x.covariance**2).sum() + x.kurtosis * weights @ weights
        found[norm,] = 0
        found[norm, norm] = variance + x.scale_variance * (variance + weights.sum() ** 2)
        for k in blocks:
            found[("axis", i, k),] = 0
            found[norm, ("axis", i, k)] = x.skewness * axes[k] @ x.root @ weights
            for m in blocks[: k + 1]:
                found[("axis", i, k), ("axis", i, m)] = axes[k] @ x.covariance @ axes[m]
    for (j, y), (i, x) in combinations(enumerate(points), 2):
        inner = ("e·e", i, j)
        found[inner,] = found[("e·e", i, i), ("e·e", j, j)] = 0
        found[inner, inner] = (x.covariance * y.covariance).sum()
        for k, m in product(blocks, blocks):
            along = (axes[k] @ x.covariance) @ (y.covariance @ axes[m])
            found[inner, ("axis", i, k), ("axis", j, m)] = along
    return found


def p_value(rng, sampler, expectations, replicates=REPLICATES):
    if sampler.name == "matched":  # it claims the first two moments only
        expectations = {key: value for key, value in expectations.items() if len(key) <= 2}
    sums = np.zeros((2, len(expectations)))
    for _ in range(replicates // BATCH):
        products, axes = sampler.draw(rng, BATCH)
        unit = float(sampler.unit)
        entries = {"e·e": unit**2 * products, "axis": unit * axes}
        entries = {name: np.moveaxis(x, 0, -1).copy() for name, x in entries.items()}
        for column, (factors, expected) in enumerate(expectations.items()):
            errors = math.prod(entries[name][i, j] for name, i, j in factors) - expected
            sums[:, column] += errors.sum(), errors @ errors
    # The floor is for statistics that are constant but for rounding.
    z = np.abs(sums[0]) / np.sqrt(sums[1] + 1e-12)
    return 2 * stats.norm.sf(z.max()) * len(z)


def setting(first, *others, **keys):
    return {**keys, "population": [{"n": 2, **first}, *({"n": 1, **x} for x in others)]}


NORMAL = setting({"variance": [4, 1]}, {"variance": [0, 3]}, {"variance": 2}, blocks=[3])
EQUAL = setting(
    {"correlation": "equal(0.3)", "variance": [3, 1]},
    {"correlation": "equal(-0.08)", "variance": [0, 2]},
    {"correlation": "equal(-0.05)", "noise": "elliptical_t(20)"},
    blocks=[4],
)
BINARY = setting(
    {"noise": "two_point(0.3)", "variance": [4, 1]}, {"noise": "two_point(0.8)"}, blocks=[3]
)
MIXED = setting(
    {"correlation": "phi", "noise": "two_point(0.2)", "variance": [4, 1]},
    {"correlation": "ar1(-0.7)", "noise": "t(20)"},
    {"correlation": "equal(0.2)", "noise": "elliptical_t(20)"},
    blocks=[4],
)
# The matched sampler runs here far below the d at which it is chosen.
CASES = {
    "normal": (NORMAL, 12, "block"),
    "normal, d under N": (setting({}, {"variance": 2}, {}), 3, "block"),
    "equal": (EQUAL, 12, "block"),
    "two-point": (BINARY, 12, "patterns"),
    "mixed": (MIXED, 10, "direct"),
    "phi beside ar1": (
        setting({"correlation": "phi"}, {"correlation": "ar1(-0.4)"}),
        800,
        "matched",
    ),
    "skewed, and light tails": (
        setting({"noise": "two_point(0.1)"}, {"noise": "t(12)"}),
        800,
        "matched",
    ),
    "skewed under a negative equal": (
        setting({"noise": "two_point(0.2)", "correlation": "equal(-0.001)"}, {}),
        800,
        "matched",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_moments_against_dense_matrices(rng, name):
    case, d, kind = CASES[name]
    assert p_value(rng, experiment(case, d, kind).drawn_by, statistics(case, d)) > LEVEL


def test_skewed_noise_in_one_block_of_phi(rng):
    """Fewer replicates, as the sampler neglects a block's ends: here that is 1.2% of the skew."""
    skewed = {"noise": "two_point(0.1)", "correlation": "phi", "variance": [1, 0]}
    case = setting(skewed, {}, blocks=[400])
    sampler = experiment(case, 800, "matched").drawn_by
    assert p_value(rng, sampler, statistics(case, 800), 10_000) > LEVEL


def test_a_skewed_factor_that_a_spike_is_part_of(rng):
    spike = {"noise": "two_point(0.3)", "correlation": "equal(0.5)", "variance": [800, 1]}
    case = setting(spike, {}, blocks=[1])
    sampler = experiment(case, 800, "matched").drawn_by
    assert p_value(rng, sampler, statistics(case, 800), 100_000) > LEVEL


def test_the_comparison_sees_a_variance_that_is_2_percent_off(rng):
    wrong = experiment(setting({"variance": 1.02}, {}), 12).drawn_by
    assert p_value(rng, wrong, statistics(setting({}, {}), 12)) < LEVEL


def test_a_point_with_a_huge_coordinate_varies_more_in_its_inner_products(rng):
    """Given e, its inner product with a standard normal vector has variance ‖e‖².

    By symmetry, its coordinate along the axis has variance ‖e‖²/d.
    """
    sampler = experiment(setting({"noise": "t(3)"}, {}), 800, "matched").drawn_by
    draw = sampler.draw(rng, 100_000)
    products, axes = draw.take(np.argsort(draw.products[:, 0, 0])[-1000:])
    for x in products[:, 2, 0], axes[:, 0, 0] * 800**0.5:
        squares = np.sum(x**2 / (800 + products[:, 0, 0]))
        assert LEVEL / 4 < stats.chi2.cdf(squares, len(x)) < 1 - LEVEL / 4


def test_squared_norm_of_t_noise_against_its_stable_limit(rng):
    """Under t(3), P(z² > x) is about C x^(−3/2), so ‖e‖² tends to a stable law of index 3/2."""
    d, heavy = 2**80, {"noise": "t(3)", "variance": [1, 0]}
    case = setting(heavy, heavy | {"correlation": "phi"}, blocks=[d // 2])
    products = experiment(case, d).drawn_by.draw(rng, 200_000).products
    tail = 2 * stats.t.sf(1e6 * 3**0.5, 3) * 1e18  # C
    scale = (d / 2 * tail * math.gamma(-0.5) * math.cos(0.75 * math.pi)) ** (2 / 3)
    edges = np.array([-2.5, -1.5, -0.5, 0.5, 2, 6])
    cells = np.diff([0, *stats.levy_stable.cdf(edges, 1.5, 1), 1])
    # Φ's variances are spread evenly from 1/2 to 1 over the block, and count by their power 3/2.
    for point, weight in (0, 1), (2, (0.8 * (1 - 0.5**2.5)) ** (2 / 3)):
        x = products[:, point, point] / (scale * weight)
        counts = np.bincount(np.searchsorted(edges, x), minlength=len(cells))
        assert stats.chisquare(counts, cells * len(x)).pvalue > LEVEL / 2


def test_a_heavy_tailed_factor_against_its_characteristic_function(rng):
    """Standardised t(3) has the characteristic function (1 + |s|) exp(−|s|)."""
    case = setting({"noise": "t(3)", "correlation": "equal(0.1)"}, {})
    weights = brute.factor("equal(0.1)", 800).sum(axis=0) / 800**0.5
    s = 1.5 / np.linalg.norm(weights)
    expected = np.prod((1 + s * weights) * np.exp(-s * weights))
    axes = experiment(case, 800, "matched").drawn_by.draw(rng, 20_000).axes[:, :2, 0]
    assert stats.ttest_1samp(np.cos(s * axes).ravel(), expected).pvalue > LEVEL
