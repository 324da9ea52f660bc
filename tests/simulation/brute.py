"""Full vectors x = μ + V^½ A z with a dense Cholesky factor A, and tests of a sampler against them.

A class is written as in a scenario file, with plain numbers.
"""

import re
from functools import cache

import numpy as np
from scipy import stats

import hdasym
from hdasym.simulation.experiments import Experiment


def law(text):
    name, argument = re.fullmatch(r"(\w+)(?:\((.*)\))?", text).groups()
    return name, argument and float(argument)


@cache
def factor(correlation, d):
    name, p = law(correlation)
    lag = np.abs(np.subtract.outer(np.arange(d), np.arange(d)))
    if name == "phi":
        b = np.sqrt(0.5 + np.arange(1, d + 1) / (d + 1))
        return np.linalg.cholesky(np.outer(b, b) * 0.3 ** np.cbrt(lag))
    return np.linalg.cholesky(p**lag if name == "ar1" else np.where(lag, p, 1.0))


def noise(rng, text, shape):
    name, x = law(text)
    if name == "two_point":
        return ((rng.random(shape) < x) - x) / np.sqrt(x * (1 - x))
    if name == "uniform":
        return (rng.random(shape) - 0.5) * np.sqrt(12)
    if name == "gamma":
        return (rng.gamma(x, size=shape) - x) / np.sqrt(x)
    if name == "t":
        return rng.standard_t(x, shape) * np.sqrt((x - 2) / x)
    scale = np.sqrt((x - 2) / rng.chisquare(x, (shape[0], 1))) if x else 1
    return rng.normal(size=shape) * scale


def vectors(rng, setting, d, replicates):
    """An array of shape (replicates, N, d)."""
    blocks, classes = setting.get("blocks", []), []
    lengths = [*blocks, d - sum(blocks)]
    for p in setting["population"]:
        mean, variance = (
            np.repeat(np.broadcast_to(p.get(key, default), len(lengths)), lengths)
            for key, default in (("mean", 0), ("variance", 1))
        )
        z = noise(rng, p.get("noise", "normal"), (replicates * p["n"], d))
        if "correlation" in p:
            z = z @ factor(p["correlation"], d).T
        classes.append((mean + np.sqrt(variance) * z).reshape(replicates, p["n"], d))
    return np.concatenate(classes, axis=1)


def grams(rng, setting, d, replicates):
    x = vectors(rng, setting, d, replicates)
    return x @ x.transpose(0, 2, 1)


def experiment(setting, d, sampler="auto", seed=0, **options):
    return Experiment(hdasym.load(setting), d, seed, sampler, **options)


def drawn_grams(rng, sampler, replicates):
    return grams_of(sampler, sampler.draw(rng, replicates))


def grams_of(sampler, draw):
    """The Gram matrices that a sampler's draw stands for."""
    products, axes = draw
    means = np.repeat(np.array(sampler.means, float), sampler.sizes, axis=0)
    traces = np.repeat(np.array(sampler.traces, float), sampler.sizes)
    unit, crossed = float(sampler.unit), axes @ means.T
    products = np.tril(products) + np.tril(products, -1).transpose(0, 2, 1)
    crossed = crossed + crossed.transpose(0, 2, 1)
    return means @ means.T + unit * crossed + unit**2 * products + np.diag(traces)


def features(g):
    """Every entry, and combinations that show how they depend on each other."""
    rows, columns = np.tril_indices(g.shape[1])
    own = np.einsum("bii->bi", g)
    squares = own[:, :, None] + own[:, None, :] - 2 * g
    to_centre = own - 2 * g.mean(axis=2) + g.mean(axis=(1, 2))[:, None]
    step_2 = squares[:, 1:-1, 0] - squares[:, 1:-1, -1]
    apart = squares[:, rows[rows > columns], columns[rows > columns]]
    extremes = [g.sum(axis=(1, 2)), apart.min(axis=1), apart.max(axis=1)]
    return np.column_stack([g[:, rows, columns], apart, to_centre, step_2, *extremes])


def p_value(one, other):
    """Kolmogorov and Smirnov's test on every feature, with Bonferroni's correction."""
    # Equal values of discrete data must stay equal, however they were rounded.
    one, other = (np.round(features(g) + np.pi, 6) for g in (one, other))
    return min(1, stats.ks_2samp(one, other, method="asymp").pvalue.min() * one.shape[1])
