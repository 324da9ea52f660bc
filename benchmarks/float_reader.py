"""Compare the rules read in floating point with the same rules read as exact series, and time them.

python benchmarks/float_reader.py --cases 10000
"""

import argparse
import random
import time
from collections import Counter
from fractions import Fraction

import numpy as np
from proofs import BY_RHO, BY_SIZE, KERNELS

import hdasym
from hdasym.theory.analysis import Analysis
from hdasym.theory.prediction import rule_for
from hdasym.theory.ranges.cells import Cells
from hdasym.theory.ranges.points import Points
from hdasym.verification.values import sample

CASES_A_SCENARIO = 50


def scenario(rng):
    """Two or three classes, whose means may approach each other as d grows."""
    k, scale = rng.choice((2, 2, 3)), rng.choice(("", "", "*d**p"))
    parameters = {"p": {"reals": [-0.5, 0]}} if scale else {}
    for i in range(1, k + 1):
        parameters[f"n_{i}"] = {"integers": [1, 4]}
        parameters |= {f"m{i}": {"reals": [-2, 2]}, f"v{i}": {"reals": [0.5, 3]}}
    classes = [
        {"n": f"n_{i}", "mean": f"m{i}{scale}", "variance": f"v{i}"} for i in range(1, k + 1)
    ]
    method = {
        "kernel": rng.choice(KERNELS),
        "algorithm": rng.choice((*BY_RHO, *BY_SIZE[: 5 - k], "madd")),
    }
    return hdasym.load(method | {"parameters": parameters, "population": classes})


def compared(seed, count=CASES_A_SCENARIO):
    """For each case, what the two readers say of success and failure. Coarse values make ties."""
    rng = random.Random(seed)
    family = scenario(rng)
    steps = {
        name: 1 if span.integers else 8 if name == "p" else 2
        for name, span in family.ranges.items()
    }
    cases = [
        {
            x: Fraction(rng.randint(int(low * steps[x]), int(high * steps[x])), steps[x])
            for x, (low, high, _) in family.ranges.items()
        }
        for _ in range(count)
    ]
    cells = Cells(family)
    points = Points({x: np.array([case[x] for case in cases], float) for x in steps}, count)
    in_floats = [cells.holds(formula, points).tolist() for formula in rule_for(cells.analysis)[:2]]
    for case, floats in zip(cases, zip(*in_floats, strict=True), strict=True):
        analysis = Analysis(family.fix(case))
        yield floats, tuple(map(analysis.holds, rule_for(analysis)[:2]))


def seconds_for_a_million(kernel):
    family = hdasym.load({"kernel": kernel})
    batches = [sample(family.ranges, 62_500, np.random.default_rng(i)) for i in range(16)]
    start = time.process_time()
    cells = Cells(family)
    success, failure, _ = rule_for(cells.analysis)
    for points in (Points(batch, 62_500) for batch in batches):
        cells.holds(failure, points, ~cells.holds(success, points))
    return time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=10_000)
    counts = Counter()
    for seed in range(parser.parse_args().cases // CASES_A_SCENARIO):
        for floats, series in compared(seed):
            kind = "equal" if floats == series else "differ" if any(floats) else "silent in floats"
            counts[kind] += 1
            if kind != "equal":
                print(f"  seed {seed}: floats {floats}, series {series}", flush=True)
    print(dict(counts))
    for kernel in ("linear", "polynomial(3)", "gaussian"):
        print(f"A million cases of {kernel}: {seconds_for_a_million(kernel):.2f} CPU seconds")


if __name__ == "__main__":
    main()
