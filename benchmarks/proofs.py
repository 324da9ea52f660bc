"""Measure the prover alone, on claims whose truth is known by construction.

    python benchmarks/proofs.py --count 300

Each claim states an algorithm's known threshold times a factor. With the factor 1, or 10^-9 to the
safe side of it, the claim is true. With 10^-9 to the other side it is false, as every family holds
the boundary. No search runs here, since a counterexample would hide a false proof.
"""

import argparse
import random
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from itertools import combinations, permutations

import hdasym
from hdasym.theory.ranges.cells import Cells
from hdasym.verification.agreement import Agreement
from hdasym.verification.parts import narrowed, parts
from hdasym.verification.proof.prover import Prover

KERNELS = (
    "linear", "polynomial(2)", "polynomial(3)", "polynomial(2, d)", "gaussian", "gaussian(2/d)",
    "laplace", "cosine", "exponential",
)  # fmt: skip
BY_RHO = ("lloyd", "single", "complete", "average")
BY_SIZE = ("ward", "hartigan", "kernel_pca")
BELOW, ABOVE = "0.999999999", "1.000000001"


def attempts(conjecture):
    """The prover's attempt on each part of the ranges."""
    scenario = hdasym.load(conjecture)
    for part in (narrowed(scenario, part) for part in parts(scenario)):
        cells = Cells(part)
        yield Prover(part, cells, Agreement(part.claim, cells.analysis), effort=1).prove()


def is_proved(conjecture):
    return all(attempt.queries for attempt in attempts(conjecture))


def family(rng, k, signed):
    """Classes whose means and variances can coincide, so that ρ takes every value."""
    far = rng.choice((3, 10, "inf"))
    parameters, populations = {}, []
    for i in range(1, k + 1):
        parameters[f"m{i}"] = {
            "reals": [f"-{far}" if signed else rng.choice((f"-{far}", 0.5)), far]
        }
        parameters[f"v{i}"] = {"reals": [rng.choice((0.25, 1)), far]}
        n = rng.choice((2, 3, 5, f"n_{i}"))
        if n == f"n_{i}":
            parameters[n] = {"integers": [2, rng.choice((8, "inf"))]}
        populations.append({"n": n, "mean": f"m{i}", "variance": f"v{i}"})
    return {"parameters": parameters, "population": populations}


def threshold(algorithm, k, factor):
    """The algorithm's condition, or for three classes a sufficient one, with its bound scaled."""
    if algorithm in BY_SIZE and k == 2:
        sides = permutations((1, 2))
        return " and ".join(f"beta_{a} - beta_{b} < {factor}*n_{b}*Delta_k" for a, b in sides)
    pairs = list(combinations(range(1, k + 1), 2))
    if algorithm == "madd":
        return " and ".join(f"(Delta_k({a}, {b}) > 0 or beta_{a} != beta_{b})" for a, b in pairs)
    clauses = [f"rho({a}, {b}) < {factor}" for a, b in pairs]
    if algorithm != "lloyd" and algorithm != "hartigan" and k == 3:
        # A tree must also finish each class before the other two merge.
        trios = ((1, 2, 3), (2, 1, 3), (3, 1, 2))
        clauses += [f"2*beta_{a} < beta_{b} + beta_{c} + Delta_k({b}, {c})" for a, b, c in trios]
    return " and ".join(clauses)


def generated(seed, *, true):
    """A conjecture that is true, or one that is false."""
    rng = random.Random(seed)
    kernel = rng.choice(KERNELS)
    # Under the cosine kernel, means on one line have ρ < 1 only if their signs are opposite.
    signed = kernel == "cosine"
    k = 2 if signed else rng.choice((2, 2, 3))
    algorithm = rng.choice(BY_RHO + BY_SIZE[: 5 - k] * (true or k == 2) + ("madd",) * true)
    forms = {"consistent_if": (BELOW, ABOVE), "consistent_only_if": (ABOVE, BELOW)}
    forms["consistent_iff"] = (1, rng.choice((BELOW, ABOVE)))
    form = rng.choice(list(forms)) if k == 2 else "consistent_if"
    safe, unsafe = forms[form]
    claim = {form: threshold(algorithm, k, rng.choice((1, safe)) if true else unsafe)}
    return {"kernel": kernel, "algorithm": algorithm, "claim": claim} | family(rng, k, signed)


def timed(job):
    seed, true = job
    conjecture, start = generated(seed, true=true), time.process_time()
    proved = is_proved(conjecture)
    if proved != true:
        word = "not proved" if true else "FALSELY PROVED"
        about = (conjecture["kernel"], conjecture["algorithm"], conjecture["claim"])
        print(f"  {word}, seed {seed}:", *about, flush=True)
    return true, proved, time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=300, help="true claims, and as many false")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--jobs", type=int)
    args = parser.parse_args()
    seeds = range(args.first_seed, args.first_seed + args.count)
    with ProcessPoolExecutor(args.jobs) as pool:
        results = list(pool.map(timed, [(seed, true) for seed in seeds for true in (True, False)]))
    proved = Counter(true for true, proved, _ in results if proved)
    for true in (True, False):
        times = sorted(seconds for own, _, seconds in results if own == true)
        print(
            f"{'true' if true else 'false'} claims: {proved[true]} of {args.count} proved; CPU "
            f"seconds: median {times[len(times) // 2]:.1f}, most {times[-1]:.1f}"
        )


if __name__ == "__main__":
    main()
