"""The matched sampler against an exact one, at the smallest d where `auto` picks it.

It borrows the tests' oracle:  PYTHONPATH=tests python benchmarks/matched_sampler.py [NAME ...]
"""

import sys
from bisect import bisect_left

import numpy as np
from scipy import stats
from simulation.brute import experiment, features, grams_of

from hdasym.common.errors import InputError
from hdasym.simulation.draws import Draw

REPLICATES, NUMBERS = 20_000, 2_000_000_000
LAWS = {
    "phi": ("phi", "normal"),
    "ar1(0.98)": ("ar1(0.98)", "normal"),
    "ar1(-0.98)": ("ar1(-0.98)", "normal"),
    "t(3)": ("independent", "t(3)"),
    "t(5)": ("independent", "t(5)"),
    "two_point(0.5)": ("independent", "two_point(0.5)"),
    "two_point(0.02)": ("independent", "two_point(0.02)"),
    "uniform": ("independent", "uniform"),
    "gamma(2)": ("independent", "gamma(2)"),
    "equal+two_point": ("equal(0.3)", "two_point(0.2)"),
    "equal+t": ("equal(0.02)", "t(3)"),
    "negative+two_point": ("equal(-1/(2*d))", "two_point(0.2)"),
}


def case(name, mean, other):
    keys = dict(zip(("correlation", "noise"), LAWS[name], strict=True))
    return {"population": [{"n": 2, "mean": x, **keys} for x in (mean, other)]}


def is_matched(name, d):
    try:
        return bool(experiment(case(name, 0, 0), d, "matched").drawn_by)
    except InputError:
        return False


def draws(rng, sampler, count):
    batch = max(1, 400_000 // sampler.numbers)
    batches = [sampler.draw(rng, batch) for _ in range(count // batch)]
    return Draw(*map(np.concatenate, zip(*batches, strict=True)))


def step_2_fails(g):
    """Whether step 2, from points 0 and 3, puts point 1 or 2 in the wrong class."""
    nearer_first = np.round(g[:, 0, 0] - 2 * g[:, 0].T - g[:, 3, 3] + 2 * g[:, 3].T, 6) <= 0
    return ~nearer_first[1] | nearer_first[2]


def compare(rng, name):
    d = bisect_left(range(2**23), True, 100, key=lambda d: is_matched(name, d))
    count = min(REPLICATES, NUMBERS // experiment(case(name, 0, 0), d, "exact").drawn_by.numbers)
    exact, matched = (
        draws(rng, experiment(case(name, 0, 0), d, kind).drawn_by, n)
        for kind, n in (("exact", count), ("matched", 200_000))
    )
    distance, least, errors = 0, 1, []
    for means in ((0, "2*d**(-1/4)"), (1, -1)):  # the noise does not depend on the means
        sampler = experiment(case(name, *means), d, "direct").drawn_by
        both = [grams_of(sampler, draw) for draw in (exact, matched)]
        test = stats.ks_2samp(*(np.round(features(g) + np.pi, 5) for g in both), method="asymp")
        distance = max(distance, test.statistic.max())
        least = min(least, 2 * test.pvalue.size * test.pvalue.min())
        errors += [step_2_fails(g).mean() for g in both]
    figures = f"{distance:.3f} | {least:.2g} | {errors[0]:.3f}, {errors[1]:.3f}"
    print(f"| {name} | {d} | {len(exact.axes)} | {figures} |", flush=True)


if __name__ == "__main__":
    print("| law | d | exact replicates | largest KS distance | p | step 2's error |")
    for law in sys.argv[1:] or LAWS:
        compare(np.random.default_rng(0), law)
