"""Splitting against exact values and against counting, and its speed.

PYTHONPATH=tests python benchmarks/rare_errors.py [exact] [coverage] [counting] [speed]
"""

import math
import sys
import time

from simulation.oracle import log10_error, three_points

import hdasym
from hdasym.simulation.error_rates import measure
from hdasym.simulation.experiments import Experiment
from hdasym.simulation.rare import measure_rare

# As (d, mean, variance, spike). In the last three a spike competes with the other coordinates: it
# is the rarer way to fail, about as rare, and then the commoner by far.
EXACT = [
    (440, 1, 1, None),
    (1250, 1, 1, None),
    (2520, 1, 1, None),
    (16_000, 0.7, 1.2, None),
    (10**6, 0.18, 1, 60),
    (10**6, 0.18, 1, 200),
    (10**6, 0.18, 1, 400),
]


def two(first, second=None, **top):
    return {"population": [first, {**first, "mean": 0, **(second or {})}], **top}


COUNTED = {
    "N = 20": (two({"n": 10, "mean": 0.5}), 4000),
    "ward": (two({"n": 5, "mean": 1}, {"variance": 1.3}, algorithm="ward"), 160),
    "madd, Gaussian": (two({"n": 4, "mean": 1}, algorithm="madd", kernel="gaussian"), 200),
    "kernel_pca": (two({"n": 4, "mean": 1}, algorithm="kernel_pca"), 70),
    "three classes": (
        {"algorithm": "hartigan", "population": [{"n": 3, "mean": m} for m in (0, 1, -1)]},
        100,
    ),
    "random starts": (two({"n": 4, "mean": 50}, start="random"), 16),
    "elliptical_t(8)": (two({"n": 3, "mean": 5, "noise": "elliptical_t(8)"}), 1000),
    "equal(0.1)": (two({"n": 3, "mean": 2.2, "correlation": "equal(0.1)"}), 1000),
    "t(5)": (two({"n": 2, "mean": 3, "noise": "t(5)"}), 100),
    "ar1(0.5)": (two({"n": 2, "mean": 1.5, "correlation": "ar1(0.5)"}), 100),
    "two_point(0.3)": (two({"n": 2, "mean": 1, "noise": "two_point(0.3)"}), 230),
}


def rare(scenario, d, replicates, seed=0):
    start = time.process_time()
    row = measure_rare(Experiment(hdasym.load(scenario), d, seed), replicates)
    return row, time.process_time() - start


def show(name, row, seconds, reference=""):
    logs = (row.log10_error, row.log10_lower, row.log10_upper)
    error, lower, upper = (math.nan if x is None else x for x in logs)
    print(f"{name}: {error:.2f} ({lower:.2f} to {upper:.2f}) in {seconds:.1f} s. {reference}")


def exact():
    for d, *case in EXACT:
        show((d, *case), *rare(three_points(*case), d, 2000), f"Exact {log10_error(d, *case):.2f}")


def coverage(seeds=20, replicates=250):
    for d, *case in EXACT:
        truth = log10_error(d, *case)
        rows = [rare(three_points(*case), d, replicates, seed)[0] for seed in range(seeds)]
        held = sum(row.log10_lower <= truth <= row.log10_upper for row in rows)
        bias = sum(row.log10_error - truth for row in rows) / seeds
        print(f"{(d, *case)}: {held} of {seeds} intervals hold {truth:.2f}; mean error {bias:+.2f}")


def counting(replicates=10**6):
    for name, (scenario, d) in COUNTED.items():
        count = measure(Experiment(hdasym.load(scenario), d, 1), replicates)
        counted = (
            f"Counted {math.log10(count.error or math.nan):.2f} from {count.failures} failures"
        )
        show(name, *rare(scenario, d, 1000), counted)


def speed():
    show("N = 10, least work", *rare(two({"n": 5, "mean": 1}), 800, 250))
    for seed in range(3):
        show("N = 20", *rare(two({"n": 10, "mean": 1}), 840, 2000, seed))


if __name__ == "__main__":
    rare(three_points(1), 330, 250)  # compile before timing
    for part in (exact, coverage, counting, speed):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
