"""Far more features than rows."""

import numpy as np
from scipy.signal import lfilter


def ar1(rng, n, d, rho):
    """Rows of unit variance whose coordinates i and j have correlation rho^|i − j|."""
    return lfilter([np.sqrt(1 - rho**2)], [1, -rho], rng.normal(size=(n, d + 50)))[:, 50:]


def wide(rng, counts, *, variance_ratio, shift, draw=None):
    """Classes with AR(1) features; each mean has mean square shift² a coordinate."""
    d, rho = rng.choice([500, 1000, 2000]), rng.uniform(0, 0.7)
    draw = draw or (lambda n, d: ar1(rng, n, d, rho))
    variances = rng.permutation(np.geomspace(1, variance_ratio, len(counts)))
    return [
        shift * rng.normal(size=d) + np.sqrt(variance) * draw(n, d)
        for n, variance in zip(counts, variances, strict=True)
    ]


def with_factors(rng, counts, shift):
    """Classes that share up to 40 factors of falling strength, and whose rows differ in scale."""
    d, m = 600, rng.integers(5, 40)
    strengths = rng.uniform(0.15, 0.5) * np.arange(1, m + 1) ** -rng.uniform(0.3, 0.8)
    loadings = strengths[:, None] * rng.normal(size=(m, d))
    tails, scatter = rng.choice([5, 100]), rng.uniform(0, 0.2)
    return [
        shift * rng.normal(size=d)
        + (rng.standard_t(tails, (n, m)) @ loadings + rng.normal(size=(n, d)))
        * rng.lognormal(0, scatter, (n, 1))
        for n in counts
    ]


def intensities(rng, counts):
    base, spread = rng.normal(0, rng.uniform(0.5, 1.2), 600), rng.uniform(0.2, 0.45)
    parts = with_factors(rng, counts, rng.uniform(0.5, 0.9))
    return [np.exp(base + spread * part) for part in parts]


def wide_equal_sizes(rng):
    counts = [rng.integers(8, 31)] * rng.integers(2, 7)
    return wide(rng, counts, variance_ratio=rng.uniform(1, 3), shift=rng.uniform(0.3, 0.7))


def wide_unequal_sizes(rng):
    counts = rng.integers(5, 41, rng.integers(2, 7))
    return wide(rng, counts, variance_ratio=rng.uniform(1, 4), shift=rng.uniform(0.35, 0.7))


def wide_replicates(rng):
    counts = [rng.integers(4, 7)] * rng.integers(3, 5)
    return wide(rng, counts, variance_ratio=rng.uniform(1, 2), shift=rng.uniform(0.5, 1))


def wide_variance_only(rng):
    return wide(rng, rng.integers(10, 41, 2), variance_ratio=rng.uniform(1.6, 3), shift=0)


def wide_blocks(rng):
    """Features correlated in blocks of ten, with t noise; each class shifts a fifth of them."""
    d, shared = 10 * rng.integers(50, 200), rng.uniform(0.1, 0.4)
    parts = []
    for n in rng.integers(10, 31, rng.integers(2, 6)):
        common = rng.normal(size=(n, d // 10)).repeat(10, axis=1)
        noise = shared**0.5 * common + (0.75 * (1 - shared)) ** 0.5 * rng.standard_t(8, (n, d))
        mean = rng.choice([-1.2, 0, 1.2], d, p=[0.1, 0.8, 0.1])
        parts.append(mean + rng.uniform(1, 3) ** 0.5 * noise)
    return parts


def wide_log_counts(rng):
    """Logarithms of overdispersed counts, with gene modules and a dispersion for each class."""
    base, parts = rng.normal(4, 1.5, 1500), []
    for n in rng.integers(8, 26, rng.integers(2, 6)):
        modules = 0.2 * rng.normal(size=(n, 100)).repeat(15, axis=1)
        level = base + rng.normal(size=1500) * (rng.random(1500) < 0.1) + modules
        noisy = level + rng.uniform(0.3, 0.55) * rng.normal(size=level.shape)
        parts.append(np.log1p(rng.poisson(np.exp(noisy))))
    return parts


def wide_with_factors(rng):
    return with_factors(rng, rng.integers(8, 50, rng.integers(2, 6)), rng.uniform(0.35, 0.8))


def wide_intensities(rng):
    """Skewed, as microarrays are before logarithms: a few bright features and rows dominate."""
    return intensities(rng, rng.integers(12, 50, rng.integers(2, 5)))


def wide_faint(rng):
    counts = rng.integers(8, 31, rng.integers(2, 6))
    return wide(rng, counts, variance_ratio=rng.uniform(1, 3), shift=rng.uniform(0.18, 0.32))


def wide_dozen_rows(rng):
    k = rng.integers(2, 5)
    return with_factors(rng, 12 // k + rng.integers(2, size=k), rng.uniform(0.5, 1))


def one_wide(rng):
    return wide(rng, [int(10 * 20 ** rng.random())], variance_ratio=1, shift=1)


def one_wide_with_factors(rng):
    (noise,) = one_wide(rng)
    factors = rng.choice([rng.normal, rng.uniform])(size=(len(noise), rng.integers(1, 4)))
    return [noise + factors @ rng.normal(size=(factors.shape[1], noise.shape[1]))]


def one_wide_not_normal(rng):
    n, d = rng.integers(15, 150), rng.choice([200, 1000])
    elliptical = rng.normal(size=(n, d)) / np.sqrt(rng.chisquare(6, (n, 1)))
    return [(rng.random((n, d)), rng.standard_t(4, (n, d)), elliptical)[rng.integers(3)]]


def one_wide_blocks(rng):
    return wide_blocks(rng)[:1]


def one_wide_log_counts(rng):
    return wide_log_counts(rng)[:1]


def one_wide_with_many_factors(rng):
    return with_factors(rng, [int(10 * 15 ** rng.random())], 0)


def one_wide_intensities(rng):
    return intensities(rng, [int(15 * 10 ** rng.random())])


GROUPS = {
    "wide mixtures": (
        wide_equal_sizes, wide_unequal_sizes, wide_replicates, wide_variance_only, wide_blocks,
        wide_log_counts,
    ),
    "wide, shared factors": (wide_with_factors, wide_intensities),
    "wide, faint or few": (wide_faint, wide_dozen_rows),
    "one wide cluster": (
        one_wide, one_wide_with_factors, one_wide_not_normal, one_wide_blocks, one_wide_log_counts,
        one_wide_with_many_factors, one_wide_intensities,
    ),
}  # fmt: skip
