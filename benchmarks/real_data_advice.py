"""How well a pilot of 10 + 10 predicts the error on samples that it has not seen.

    python benchmarks/real_data_advice.py FOLDER [PILOTS]

FOLDER holds tables with samples in rows and a column `label`. Every pair of classes with at least
15 samples each is split PILOTS times. What the rest show is the mean error on 300 draws of 10 + 10
from them, or of as many as remain.
"""

import sys
from collections import Counter
from itertools import combinations
from pathlib import Path

import numpy as np
from real_data_clustering import scalings

from hdasym.algorithms.registry import ALGORITHMS
from hdasym.data.advice import advise
from hdasym.data.kernels import KernelSpace
from hdasym.data.pairs import SamplePairs

PILOT, DRAWS = 10, 300


def shown(space, algorithm, rest, rng):
    """The mean misclustered share, and how often it is 0."""
    drawn = [rng.permuted(np.tile(members, (DRAWS, 1)), axis=1)[:, :PILOT] for members in rest]
    sizes = [part.shape[1] for part in drawn]
    starts = np.tile([0, sizes[0]], (DRAWS, 1))
    labels = ALGORITHMS[algorithm].run(space.kernels(np.hstack(drawn)), starts).labels
    wrong = (labels != np.repeat([0, 1], sizes)).mean(axis=1)
    wrong = np.minimum(wrong, 1 - wrong)
    return wrong.mean(), (wrong == 0).mean()


def trial(values, space, classes, rng):
    """For each algorithm: the prediction, its interval and what the rest show."""
    split = [rng.permutation(members) for members in classes]
    pilot = np.concatenate([members[:PILOT] for members in split])
    result = advise(values[pilot], np.repeat([0, 1], PILOT), kernels=["linear"], jobs=1)
    rest = [members[PILOT:] for members in split]
    return {
        row.algorithm: (
            *(row.predicted_error, row.lower, row.upper, row.exact_recovery),
            *shown(space, row.algorithm, rest, rng),
        )
        for row in result.advice
    }


def summary(name, pairs, algorithm):
    if not pairs:
        return
    trials = [[estimates[algorithm] for estimates in pilots] for pilots in pairs]
    predicted, lower, upper, exact, error, recovered = np.moveaxis(np.array(trials), 2, 0)
    overall = error.mean(axis=1, keepdims=True)
    figures = (
        *(predicted.mean(), error.mean()),
        np.abs((predicted - error).mean(axis=1)).mean(),
        np.abs(predicted - overall).mean(),
        np.abs(predicted - error).mean(),
        np.mean((lower <= overall) & (overall <= upper)),
        *(exact.mean(), recovered.mean()),
    )
    print(
        f"{name}, {algorithm}",
        len(trials),
        *(f"{figure:.3f}" for figure in figures),
        sep=" | ",
        flush=True,
    )


def main(folder, pilots="20"):
    rng, everything, full = np.random.default_rng(0), [], []
    print(
        "case | pairs | predicted | shown | gap of the means | one pilot to the mean | "
        "one pilot to its own rest | coverage | exact, predicted | exact, shown"
    )
    for path in sorted(Path(folder).glob("*.csv*")):
        for scaling, table in scalings(path):
            space, labels = (
                KernelSpace.of("linear", SamplePairs(table.values)),
                np.array(table.labels),
            )
            large = [np.flatnonzero(labels == c) for c, n in Counter(labels).items() if n >= 15]
            pairs = []
            for classes in combinations(large, 2):
                pairs.append([trial(table.values, space, classes, rng) for _ in range(int(pilots))])
                full += pairs[-1:] if min(map(len, classes)) >= 2 * PILOT else []
            everything += pairs
            summary(f"{path.name.split('.')[0]}, {scaling}", pairs, "lloyd")
    summary("all pairs", everything, "lloyd")
    for algorithm in ALGORITHMS:
        summary("pairs with 10 + 10 left", full, algorithm)


if __name__ == "__main__":
    main(*sys.argv[1:])
