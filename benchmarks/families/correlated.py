"""Wide mixtures under six kinds of correlation, on which no constant was chosen.

The means are drawn without regard to the noise, so in many sets two classes touch or overlap.
"""

import numpy as np

from families.wide import ar1


def mixture(rng, noise):
    """Two to six classes with variances from 1 to 3. `noise(n, d)` draws all the rows at once."""
    counts, d = rng.integers(8, 40, rng.integers(2, 7)), rng.choice([200, 500, 1000, 3000])
    shift, rows = rng.uniform(0.35, 0.8), noise(counts.sum(), d)
    return [
        shift * rng.normal(size=d) + rng.uniform(1, 3) ** 0.5 * part
        for part in np.split(rows, counts.cumsum()[:-1])
    ]


def in_blocks(rng, n, d, size, shared):
    common = rng.normal(size=(n, d // size)).repeat(size, axis=1)
    return shared**0.5 * common + (1 - shared) ** 0.5 * rng.normal(size=(n, d))


def with_variances(rows, variances):
    return rows * np.sqrt(variances / variances.mean())


def moderate_ar1(rng):
    return mixture(rng, lambda n, d: ar1(rng, n, d, rng.uniform(0.2, 0.6)))


def strong_ar1(rng):
    return mixture(rng, lambda n, d: ar1(rng, n, d, rng.uniform(0.8, 0.95)))


def equicorrelated(rng):
    return mixture(rng, lambda n, d: in_blocks(rng, n, d, d, rng.uniform(0.05, 0.5)))


def large_blocks(rng):
    size = rng.choice([20, 50, 100])
    return mixture(rng, lambda n, d: in_blocks(rng, n, d, size, rng.uniform(0.2, 0.7)))


def power_law(rng):
    decay = rng.uniform(0.4, 1)
    return mixture(
        rng, lambda n, d: with_variances(rng.normal(size=(n, d)), np.arange(1, d + 1) ** -decay)
    )


def unequal_features(rng):
    return mixture(rng, lambda n, d: with_variances(ar1(rng, n, d, 0.5), rng.lognormal(0, 1.4, d)))


GROUPS = {
    "wide, untuned": (
        moderate_ar1, strong_ar1, equicorrelated, large_blocks, power_law, unequal_features,
    ),
}  # fmt: skip
