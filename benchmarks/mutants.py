"""Measure the checker: does it refute small changes to true claims, and leave the claims alone?

    python benchmarks/mutants.py --seeds 10 --true-runs 200

A change that leaves a claim true, such as a stricter threshold in a sufficient condition, is an
equivalent mutant. None is made.
"""

import argparse
import statistics
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, islice

import hdasym
from hdasym.catalog.files import CLAIM_FILES

WARD = "beta_1 - beta_2 < {}*n_2*Delta_k and beta_2 - beta_1 < {}*n_1*Delta_k"
BOTH, LOOSER, STRICTER = ("0.9", "0.99", "1.01", "1.1"), ("1.01", "1.1"), ("0.9", "0.99")

# claim, its condition with a threshold t, and the values of t that make it false
THRESHOLDS = [
    ("theorem-1", "limit(Delta_Sigma/Delta) < {t}", LOOSER),
    ("theorem-1-converse", "limit(Delta_Sigma/Delta) < {t}", STRICTER),
    ("theorem-2", "limit(rho) < {t}", LOOSER),
    ("theorem-2-converse", "limit(rho) < {t}", STRICTER),
    ("theorem-2-phi", "limit(rho) < {t}", BOTH),
    ("gaussian-kernel", "Delta_Sigma < {t}*Delta", BOTH),
    ("xi-of-order-d", "limit(rho) < {t}", BOTH),
    ("ward", WARD.format("{t}", 1), BOTH),
    ("hartigan", WARD.format(1, "{t}"), ("0.99", "1.01")),
    ("complete-linkage", "rho < {t}", ("0.99", "1.01")),
    ("proof-events", "limit(rho) < {t}", ("1.01",)),
    ("three-classes", "rho(1, 2) < 1 and rho(1, 3) < 1 and rho(2, 3) < {t}", ("1.01",)),
]
# kind of change, claim, and its new condition
CONDITIONS = [
    ("absolute value", "theorem-2", "limit((beta_1 - beta_2)/Delta_k) < 1"),
    ("absolute value", "gaussian-kernel", "tr_2 - tr_1 < Delta"),
    ("absolute value", "single-linkage", "beta_2 - beta_1 < Delta_k"),
    ("swapped index", "ward", "beta_1 - beta_2 < n_1*Delta_k and beta_2 - beta_1 < n_2*Delta_k"),
    (
        "swapped index",
        "theorem-2",
        "abs(kappa_star_1 - kappa_2 - kappa_star_2 + kappa_1) < Delta_k",
    ),
    ("swapped index", "three-classes", "rho(1, 2) < 1 and rho(1, 3) < 1 and rho(3, 1) < 1"),
    ("missing term", "theorem-2", "abs(kappa_star_1 - kappa_star_2) < Delta_k"),
    ("missing term", "average-linkage", "abs(beta_1 - beta_2) < kappa_1 + kappa_2"),
    ("missing term", "kernel-pca", WARD.format(1, 1).replace("n_1", "(n_1 - 1)")),
    ("missing term", "madd", "Delta_k > 0"),
    ("rare term", "theorem-2", "cond_5 or (r == 5 and 7 < xi < 7.2 and variance_1 > 11)"),
    ("rare term", "ward", WARD.format(1, 1) + " and abs(mean_1 - 1.37) + abs(tilt - 2.2) > 0.05"),
    ("rare term", "single-linkage", "rho < 1 + max(0, variance_2 - 11.9)*max(0, n_1 - 9)"),
    ("one end", "xi-of-order-d", "cond_5 and c > 0"),
    ("one end", "average-linkage", "rho < 1 and (r < 4 or n_2 < 10)"),
    ("tie", "complete-linkage", "rho <= 1"),
]
# claim, and its assumptions with one left out
ASSUMPTIONS = [
    ("theorem-1", "cond_1"),
    ("4-implies-c-iii", "cond_4"),
    ("opposite-means-mended", "cond_1 and C_i"),
]


def reals(**spans):
    return {name: {"reals": list(span)} for name, span in spans.items()}


def pair(first, second, assume="true", **keys):
    """Two classes of four, and the claim that they are recovered."""
    claim = {"assume": assume, "consistent_if": "true"}
    return {"population": [{"n": 4, **first}, {"n": 4, **second}], "claim": claim, **keys}


# Claims that fail only on a thin set, which their titles give.
NEEDLES = {
    "a = b": {
        "kernel": "polynomial(r)",
        "blocks": ["d/2"],
        "parameters": {"r": {"integers": [1, 6]}}
        | reals(a=(-3, 3), b=(-3, 3), c=(0, 3), p=(-0.5, 0.5), q=(-0.5, 0.5)),
        "population": [
            {"n": 2, "mean": "a*d**p"},
            {"n": 2, "mean": ["b*d**p + c*d**q", "b*d**p"]},
        ],
        "claim": {"assume": "cond_4", "holds": "C_iii"},
    },
    "a = 1.3 b": pair(
        {"mean": "a*log(d)", "variance": "s"},
        {"mean": "1.3*b*log(d) + 1", "variance": "t"},
        parameters=reals(a=(0.3, 3), b=(0.7, 4), s=(0.25, 12), t=(0.25, 12)),
    ),
    "a = 3b/7 + 0.1": pair(
        {"mean": "a"},
        {"mean": "3*b/7 + 0.1 + c/sqrt(d)"},
        "Delta > 0",
        parameters=reals(a=(-3, 3), b=(-2, 5), c=(1, 3)),
    ),
    "a = 1.1 b and p = 0.7 q": pair(
        {"mean": "a*d**p"},
        {"mean": "1.1*b*d**(0.7*q)"},
        parameters=reals(a=(0.3, 3), b=(0.7, 4), p=(0.05, 0.4), q=(0.1, 0.5)),
    ),
    "a = 1.3 b and s = 1.7 t": pair(
        {"mean": "a", "variance": "s"},
        {"mean": "1.3*b", "variance": "1.7*t"},
        algorithm="madd",
        parameters=reals(a=(0.3, 3), b=(0.7, 4), s=(0.3, 5), t=(1.1, 7)),
    ),
    "one class a multiple of the other": {
        "kernel": "cosine",
        "algorithm": "madd",
        "claim": {"consistent_if": "Delta > 0"},
    },
}


def mutant(name, condition=None, assume=None):
    scenario = hdasym.load(name)
    claim = dict(scenario.document["claim"])
    claim[scenario.claim.key] = condition or claim[scenario.claim.key]
    return {**scenario.document, "claim": claim | ({"assume": assume} if assume else {})}


def mutants():
    for name, template, values in THRESHOLDS:
        for t in values:
            size = "1%" if t in ("0.99", "1.01") else "10%"
            yield f"threshold by {size}", mutant(name, template.format(t=t))
    for kind, name, condition in CONDITIONS:
        yield kind, mutant(name, condition)
    for name, assume in ASSUMPTIONS:
        yield "dropped assumption", mutant(name, assume=assume)
    for title, conjecture in NEEDLES.items():
        yield "thin set", {"title": title, **conjecture}


def timed_check(job):
    kind, conjecture, seed = job
    start = time.process_time()
    try:
        result = hdasym.check(conjecture, seed=seed, jobs=1)
        verdict, about = result.verdict, result.statement
    except hdasym.SuiteFault as fault:
        verdict, about = "fault", str(fault)
    seconds = time.process_time() - start
    if verdict != ("supported" if kind == "true" else "refuted"):
        name = conjecture if kind == "true" else conjecture["title"]
        print(f"  {verdict} on seed {seed}: {name}: {about}", flush=True)
    return kind, verdict, seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--true-runs", type=int, default=200)
    parser.add_argument("--jobs", type=int)
    args = parser.parse_args()
    true = [name for name in CLAIM_FILES if hdasym.load(name).document["expected"] == "supported"]
    seeds = range(args.first_seed, args.first_seed + args.seeds)
    jobs = [(kind, conjecture, seed) for seed in seeds for kind, conjecture in mutants()]
    runs = enumerate(islice(cycle(true), args.true_runs), args.first_seed)
    jobs += [("true", name, seed) for seed, name in runs]
    with ProcessPoolExecutor(args.jobs) as pool:
        results = list(pool.map(timed_check, jobs))
    print(f"{len(list(mutants()))} mutants. Times are CPU seconds on one core.")
    for kind in dict.fromkeys(kind for kind, _, _ in results):
        verdicts = Counter(verdict for own, verdict, _ in results if own == kind)
        times = [seconds for own, _, seconds in results if own == kind]
        print(
            f"{kind:20} {dict(verdicts)}",
            f"median {statistics.median(times):.1f}, most {max(times):.1f}",
        )


if __name__ == "__main__":
    main()
