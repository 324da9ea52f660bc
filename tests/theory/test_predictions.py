"""Predictions against the simulation, and against brute force on the limiting pattern."""

import itertools
from contextlib import suppress
from fractions import Fraction

import numpy as np
import pytest
from random_scenarios import ALGORITHMS, random_document

import hdasym
from hdasym.common.deadline import OutOfTime, time_limit
from hdasym.simulation.error_rates import measure
from hdasym.simulation.experiments import Experiment
from hdasym.theory.analysis import Analysis
from hdasym.theory.horizon import Horizon
from hdasym.theory.prediction import predict


def scenario(*classes, **keys):
    """Each class is (n, mean, variance), and perhaps its noise."""
    tables = [dict(zip(("n", "mean", "variance", "noise"), c, strict=False)) for c in classes]
    return hdasym.load({"population": tables, **keys})


def error(case, d, seed, replicates=200):
    rung = measure(Experiment(case, d, seed), replicates)
    return rung.failures / rung.replicates


def test_certain_predictions_match_the_simulation_far_past_the_horizon(rng, seed):
    compared = 0
    for i in range(70):
        case = hdasym.load(random_document(rng, plain=i % 2))
        with suppress(OutOfTime, hdasym.InputError):  # too slow, or out of the samplers' reach
            with time_limit(1):
                finding = predict(Analysis(case))
            # At 100,000 deviations, Chebyshev leaves luck no part.
            far = finding.certain and Horizon(case, finding.margins).dimension(1e5, resolution=16)
            if far:
                rung = measure(Experiment(case, max(2**60, 2 ** far.bit_length()), seed), 30)
                wanted = 0 if finding.prediction == "consistent" else rung.replicates
                assert rung.failures == wanted, case.text
                compared += rung.replicates > 0
    assert compared >= 15


SPIKE = {"blocks": [1]}
WARD = {"algorithm": "ward"}
MADD = {"algorithm": "madd"}
SLOW = "d**(-9/40)"  # Δ = d^0.55
CASES = {
    "a wide singleton": (True, [(1, 0, 50), (4, 1, 1)], {}),
    "a tight singleton": (False, [(1, 0, 1), (4, 1, 50)], {}),
    "rho = 1": (False, [(3, 0, 1), (3, 1, 2)], {}),
    "a gap of order root d": (False, [(3, 0, 1), (3, "d**(-1/4)", 1)], {}),
    "a slow gap": (True, [(3, 0, 1), (3, SLOW, 1)], {"kernel": "gaussian", **WARD}),
    "a wide kernel": (True, [(3, 0, 1), (3, 1, 3)], {"kernel": "gaussian(1/d**2)", **WARD}),
    "a narrow kernel": (True, [(3, 0, 1), (3, 2, 3)], {"kernel": "gaussian(1)"}),
    "equal means": (True, [(6, 0, 1), (6, 0, 3)], {"kernel": "gaussian", **WARD}),
    "identical classes": (False, [(3, 1, "1 + d**(-1/100)")] * 2, {"kernel": "gaussian", **WARD}),
    "identical under MADD": (False, [(3, 1, 2)] * 2, {"kernel": "gaussian", **MADD}),
    "MADD on spread alone": (True, [(3, 0, 1), (3, 0, 2)], MADD),
    "MADD on singletons": (True, [(1, 0, 1)] * 3, MADD),
    "two equal points": (False, [(1, 1, 0)] * 2, {}),
    "points equal in kernel space": (False, [(1, 1, 0), (1, -1, 0)], {"kernel": "polynomial(2)"}),
    "two random points": (True, [(1, 0, 1)] * 2, {"start": "random"}),
    "two starts in one class": (False, [(4, 0, 1), (4, 2, 1)], {"start": "random"}),
    "a class with no spread": (True, [(3, 0, 0), (3, 2, 1)], {"kernel": "laplace", **WARD}),
    "a corner at no spread": (False, [(3, 0, 0), (3, 1, 1)], {"kernel": "energy"}),
    "t(3)": (True, [(3, 0, 1, "t(3)"), (3, 2, 1, "t(3)")], {}),
    "elliptical tails": (False, [(3, 0, 1, "elliptical_t(5)"), (3, 1, 1)], WARD),
    "a spike": (False, [(3, 0, ["d", 1]), (3, 1, 1)], {"kernel": "exponential", **SPIKE, **WARD}),
    "a spike in a block that shrinks to 1": (
        False, [(3, 0, ["d", 1]), (3, 1, 1)], {"kernel": "polynomial(2)", "blocks": ["1/d"]},
    ),
    **{
        f"Gaussian, {algorithm}, {name} in both classes": (
            False, classes, {"kernel": "gaussian", "algorithm": algorithm, **SPIKE},
        )
        for algorithm in ("ward", "hartigan", "kernel_pca", "madd")
        for name, classes in {
            "spikes": [(3, 0, ["d", 1]), (3, 1, ["d", 1])],
            "elliptical tails": [(3, 0, 1, "elliptical_t(3)"), (3, "1/2", 1, "elliptical_t(3)")],
        }.items()
    },
    "a smaller spike": (True, [(3, 0, ["sqrt(d)", 1]), (3, 1, 1)], SPIKE),
    "a negative kernel": (False, [(3, 0, 1), (3, 2, 1)], {"kernel": "-xy"}),
    "three classes": (True, [(3, 0, 1), (1, 2, 9), (2, -2, 2)], {}),
}  # fmt: skip


@pytest.mark.parametrize("name", CASES)
def test_ordinary_cases_are_decided_and_right(name, seed):
    consistent, classes, keys = CASES[name]
    case = scenario(*classes, **keys)
    finding = predict(Analysis(case))
    assert finding.prediction == ("consistent" if consistent else "inconsistent")
    far = 2**400 if name == "a slow gap" else 2**60
    assert (
        error(case, far, seed, 1000) == 0 if consistent else error(case, 2**24, seed, 1000) > 0.01
    )


@pytest.mark.parametrize(
    ("classes", "keys"),
    [
        ([(1, 0, 1), (1, 0, 1), (3, 3, "1/d")], MADD),  # the singletons' noise parts them
        (  # the margin is a positive constant and a square, both of order d^(3/4)
            [(1, 0, ["d**(3/4)", 1]), (3, [0, 1], [1, "2 - d**(-1/4)/10"])],
            {"algorithm": "hartigan", **SPIKE},
        ),
    ],
)
def test_noise_that_can_only_help_is_not_called_chance(classes, keys, seed):
    case = scenario(*classes, **keys)
    assert error(case, 2**80, seed) == 0
    assert predict(Analysis(case)).prediction != "inconsistent"


@pytest.mark.parametrize("algorithm", [name for name in ALGORITHMS if name != "madd"])
def test_each_threshold_is_sharp(algorithm):
    threshold = 4 if algorithm in ("ward", "hartigan", "kernel_pca") else 1
    for factor, prediction in (("0.999", "consistent"), (1, "inconsistent"), (2, "inconsistent")):
        case = scenario((4, 0, 1), (3, 1, f"1 + {factor}*{threshold}"), algorithm=algorithm)
        finding = predict(Analysis(case))
        assert (finding.prediction, finding.certain) == (prediction, factor != 1)


def test_with_two_classes_only_the_true_partition_survives_hartigans_moves():
    def cost(i, j, delta, betas):
        scatter = i * j * delta - i * betas[0] - j * betas[1]
        return i * betas[0] + j * betas[1] + Fraction(scatter, i + j)

    for n, m, delta, gap in itertools.product(range(1, 6), range(1, 6), range(-2, 4), range(12)):
        total = {
            (i, j): cost(i, j, delta, (9, 9 + gap)) + cost(n - i, m - j, delta, (9, 9 + gap))
            for i, j in itertools.product(range(n + 1), range(m + 1))
            if 0 < i + j < n + m
        }
        # A move that changes nothing in the limit counts as no way out: noise may forbid it.
        stuck = {
            (i, j)
            for (i, j), here in total.items()
            if all(
                total.get(to, here) >= here
                for to in ((i + 1, j), (i - 1, j), (i, j + 1), (i, j - 1))
            )
        }
        if (m == 1 or gap < n * delta) and (n == 1 or -gap < m * delta):
            assert stuck == {(n, 0), (0, m)}


def test_random_starts_are_called_inconsistent_just_if_a_wrong_partition_is_stable():
    called = 0
    for n, m, gap in itertools.product(range(2, 6), range(1, 6), (1, 2, 7)):
        truth = np.repeat([0, 1], [n, m])
        limit = np.hstack([gap * truth[:, None], np.diag(np.where(truth, 1, 1.1))])
        stable = False
        for i, j in itertools.product(range(n + 1), range(m + 1)):
            if 0 < i < n or 0 < j < m:
                first = np.r_[np.arange(n) < i, np.arange(m) < j]
                near, far = (((limit - limit[x].mean(0)) ** 2).sum(1) for x in (first, ~first))
                stable |= ((near < far) == first).all()
        finding = predict(Analysis(scenario((n, 0, "1.21"), (m, gap, 1), start="random")))
        assert finding.prediction in ("undecided", "inconsistent" if stable else "consistent")
        called += finding.prediction == "inconsistent"
    assert called >= 35


@pytest.mark.parametrize(
    "keys", [{}, {"kernel": "polynomial(3)"}, {"kernel": "gaussian", **WARD}, MADD], ids=str
)
def test_the_error_falls_around_the_horizon(keys, seed):
    case = scenario((4, "0.1", 1), (4, "-0.1", 1), **keys)
    horizon = Horizon(case, predict(Analysis(case)).margins).dimension()
    assert error(case, horizon, seed, 2000) < 0.02
    assert error(case, horizon // 64, seed, 2000) > 0.1


@pytest.mark.parametrize(
    ("event", "mean", "prediction"),
    [
        ("concentration", 2, "consistent"),
        ("concentration", "d**(-1/4)", "inconsistent"),
        ("thresholds", 2, "consistent"),
        ("thresholds", "1/2", "inconsistent"),
    ],
)
def test_the_other_events_match_the_simulation(event, mean, prediction, seed):
    case = scenario((3, 0, 1), (3, mean, 2))
    assert predict(Analysis(case), event).prediction == prediction
    failures = measure(Experiment(case, 2**50, seed, event=event), 100).failures
    assert failures == 0 if prediction == "consistent" else failures > 50
