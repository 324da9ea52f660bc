"""The predicted error and its limit, against exact simulation on generated settings.

python benchmarks/predicted_errors.py [SETTINGS] [FIRST_SEED]
"""

import random
import sys

import numpy as np

import hdasym
from hdasym.simulation.error_rates import measure
from hdasym.simulation.experiments import Experiment
from hdasym.studies.convergence import Predict

KERNELS = (
    "linear",
    "polynomial(2, d)",
    "polynomial(3, 2*d)",
    "polynomial(4, d)",
    "gaussian(1/d)",
    "gaussian(3/d)",
    "laplace",
    "cosine",
    "exponential(0.3/d)",
    "l1_laplace",
    "pearson",
    "gaussian(1/median)",
)
ALGORITHMS = ("lloyd",) * 4 + (
    "hartigan",
    "ward",
    "average",
    "madd",
    "centroid",
    "nearest_neighbour",
)
LAWS = ({},) * 4 + (
    {"correlation": "phi"},
    {"correlation": "ar1(0.5)"},
    {"noise": "t(9)"},
    {"noise": "uniform"},
    {"noise": "gamma(3)"},
    {"noise": "two_point(0.3)"},
)
REPLICATES = 4000


def family(rng, *, window):
    """A scenario for each gap between the means. In the `window` the gap is of order d^-¼."""
    k, law = rng.choice((2, 2, 3)), rng.choice(LAWS[:6] if window else LAWS)
    top = {"kernel": rng.choice(KERNELS), "algorithm": rng.choice(ALGORITHMS), "blocks": ["d/2"]}
    if top["kernel"] == "l1_laplace" and "correlation" in law:
        law = {}  # the analysis does not treat that
    sizes = [rng.choice((2, 3, 6, 10, 25)) for _ in range(k)]
    variances = [1 if window else rng.choice((1, 1, 1.1, 1.4)) for _ in range(k)]
    scale = "*(1000/d)**(1/4)" if window else ""

    def scenario(gap):
        means = [[f"{gap * x:.3f}{scale}" for x in mean] for mean in ((1, 0), (0, 1), (-1, 0))]
        classes = zip(sizes, means, variances, strict=False)
        populations = [{"n": n, "mean": m, "variance": v, **law} for n, m, v in classes]
        return hdasym.load({**top, "population": populations})

    return scenario


def near_even_odds(scenario, d, rng):
    """A case whose error is far from 0 and 1, where a prediction has most to get wrong."""
    low, high, target = 0.02, 4.0, rng.uniform(0.15, 0.85)
    for _ in range(7):
        gap = (low * high) ** 0.5
        error = measure(Experiment(scenario(gap), d, 0), 60).upper
        low, high = (gap, high) if error > target else (low, gap)
    return scenario(gap)


def main(count=40, first_seed=0):
    gaps = {False: [], True: []}
    for seed in range(first_seed, first_seed + count):
        rng, window = random.Random(seed), seed % 4 == 0
        d = 2**36 if window else rng.choice((1000, 1000, 2000))
        case = near_even_odds(family(rng, window=window), d, rng)
        predicted = hdasym.derive(case).limit_error if window else Predict(case, d).run()
        experiment = Experiment(case, d, seed + 1, "auto" if window else "exact")
        simulated = measure(experiment, REPLICATES).error
        known = predicted is not None and simulated is not None
        gaps[window].append(abs(predicted - simulated) if known else np.nan)
        population = case.populations[0]
        laws = f"{population.noise.text()} {population.correlation.text()}"
        print(seed, d, case.kernel.text, case.algorithm, case.sizes, laws, predicted, simulated)
    for window, found in gaps.items():
        print(
            f"{'limits' if window else 'finite d'}: {np.isfinite(found).sum()} of {len(found)} "
            f"predicted; mean gap {np.nanmean(found):.3f}, largest {np.nanmax(found):.3f}"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
