"""The events that count as errors, and the thresholds at which the algorithms turn."""

from itertools import product

import mpmath
import pytest
from algorithms import plain
from simulation.brute import experiment
from simulation.precise import replay

from hdasym.simulation.error_rates import measure


def two_classes(gap, variance, sizes=(3, 5), mean=0, **keys):
    """The first class has variance 1."""
    second = {"n": sizes[1], "mean": f"{mean} + {gap}", "variance": variance}
    return {"population": [{"n": sizes[0], "mean": mean}, second], **keys}


def error(setting, seed):
    rung = measure(experiment(setting, 2**40, seed=seed), 200)
    assert rung.unscored == 0
    return rung.error


# With means 0 and 1 and variances 1 and v, the second class is the wider and ρ is v − 1 under x·y,
# and (1 + v)² − 2 under (x·y)².
@pytest.mark.parametrize(
    ("kernel", "variance"), [("linear", "1 + {}"), ("polynomial(2)", "sqrt({} + 2) - 1")]
)
@pytest.mark.parametrize(
    ("algorithm", "start", "threshold"),
    [
        *((name, "one-per-class", 1) for name in ("lloyd", "single", "complete", "average")),
        ("ward", "one-per-class", 3),
        ("hartigan", "one-per-class", 3),
        ("hartigan", "random", 3),
    ],
)
def test_each_threshold_flips_within_one_percent(
    seed, kernel, variance, algorithm, start, threshold
):
    keys = {"kernel": kernel, "algorithm": algorithm, "start": start}
    below, above = (two_classes(1, variance.format(f * threshold), **keys) for f in (0.99, 1.01))
    assert (error(below, seed), error(above, seed)) == (0, 1)


@pytest.mark.parametrize("kernel", ["gaussian", "gaussian(1)", "gaussian(1/d**3)", "laplace"])
def test_decreasing_functions_of_distance_flip_where_k_means_does(seed, kernel):
    assert [error(two_classes(1, v, kernel=kernel), seed) for v in (1.99, 2.01)] == [0, 1]


def test_the_other_rows_of_the_table(seed):
    assert error(two_classes(1, 50, sizes=(3, 1)), seed) == 0  # a wide class of one point
    assert 0.5 < error(two_classes(1, 2, sizes=(3, 3)), seed) < 0.95  # ρ = 1
    assert error(two_classes(0, 1.01, algorithm="madd"), seed) == 0
    assert error(two_classes(0, 1, algorithm="madd"), seed) > 0.9


def kappas(d):
    """For (1 + x·y)², means 1 and 2 and variances 1 and 2: within, on the diagonal, across."""
    return [(1 + d) ** 2, (1 + 4 * d) ** 2], [(1 + 2 * d) ** 2, (1 + 6 * d) ** 2], (1 + 2 * d) ** 2


def strays(k, classes, d):
    within, star, across = kappas(d)
    room = (sum(within) - 2 * across) / 20
    for (a, first), (b, second) in product(enumerate(classes), repeat=2):
        for i, j in product(first, second):
            if abs(k[i][j] - (star[a] if i == j else within[a] if a == b else across)) > room:
                return True
    return False


def misses_an_event(k, classes, d, *, variance):
    """E_K1 to E_K3 and Ê_K1 to Ê_K4, as the proof of Theorem 2 writes them."""
    (within, _, across), (one, two), square = kappas(d), classes, plain.squares(k)
    star = [(1 + d + variance[0] * d) ** 2, (1 + 4 * d + variance[1] * d) ** 2]
    beta, n = [star[i] - within[i] for i in (0, 1)], [len(one), len(two)]
    delta_k = sum(within) - 2 * across
    delta_star = delta_k + beta[0] / n[0] + beta[1] / n[1]
    t_1 = sum(beta) + (delta_k + abs(beta[0] - beta[1])) / 2
    t_2, t_3 = ((n[i] - 1) * beta[i] / n[i] + delta_star / 2 for i in (0, 1))
    return not (
        max(square[i][j] for i in one for j in one) < t_1
        and max(square[i][j] for i in two for j in two) < t_1
        and min(square[i][j] for i in one for j in two) > t_1
        and max(plain.to_centre(k, x, one) for x in one) < t_2
        and max(plain.to_centre(k, x, two) for x in two) < t_3
        and min(plain.to_centre(k, x, two) for x in one) > t_2
        and min(plain.to_centre(k, x, one) for x in two) > t_3
    )


@pytest.mark.parametrize(
    ("event", "sizes", "d", "variance"),
    [
        ("concentration", (2, 3), 15_000, 2),
        ("thresholds", (2, 3), 60, 0.5),
        ("thresholds", (4, 1), 50, 0.4),
    ],
)
def test_events_against_a_plain_reading_of_the_proof(seed, event, sizes, d, variance):
    setting = two_classes(1, variance, sizes, mean=1, kernel="polynomial(2, 1)")
    classes, seen = [range(sizes[0]), range(sizes[0], 5)], set()
    with mpmath.workprec(100):
        for k, _, outcome, scored in replay(experiment(setting, d, seed=seed, event=event), 150):
            if event == "concentration":
                expected = strays(k, classes, d)
            else:
                expected = misses_an_event(k, classes, d, variance=(1, variance))
            assert scored
            assert outcome.failed == expected
            seen.add(expected)
    assert seen == {True, False}


@pytest.mark.parametrize("event", ["concentration", "thresholds"])
def test_events_hold_at_huge_d_and_degree(seed, event):
    setting = two_classes(1, 0.01, mean=3, kernel="polynomial(40)")
    rung = measure(experiment(setting, 2**1000, seed=seed, event=event), 50)
    assert (rung.replicates, rung.failures) == (50, 0)
