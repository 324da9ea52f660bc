"""`simulate` from Python: intervals, the dimension needed, workers, size and bad input."""

import math
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import stats
from simulation.brute import experiment

import hdasym
from hdasym import InputError
from hdasym.simulation.error_rates import bounds, dimensions, measure
from hdasym.simulation.needed import needed
from hdasym.simulation.records import Needed, Rung

EASY = {"population": [{"n": 10}, {"n": 10, "mean": 0.5}]}


@pytest.mark.parametrize("n", [1, 10, 200])
def test_intervals_cover(n):
    lower, upper = np.transpose([bounds(x, n, 0, 0.025) for x in range(n + 1)])
    chances = np.linspace(0.001, 0.999, 500)[:, None]
    law = stats.binom.pmf(np.arange(n + 1), n, chances)
    for misses in (lower > chances, upper < chances):
        assert 0.02 < (law * misses).sum(axis=1).max() <= 0.025 + 1e-12


def test_intervals_at_tiny_levels_and_with_unscored_replicates():
    assert bounds(0, 1000, 0, 1e-15) == (0, pytest.approx(1 - 1e-15 ** (1 / 1000)))
    assert bounds(5, 90, 10, 0.025) == (bounds(5, 100, 0, 0.025)[0], bounds(15, 100, 0, 0.025)[1])
    assert bounds(0, 0, 10, 0.025) == (0, 1)


@pytest.mark.parametrize("n", [10**9, 10**10])
@pytest.mark.parametrize("failures", [1, 998, 999, 1000, 1001])
@pytest.mark.parametrize("tail", [0.025, 1e-12])
def test_intervals_for_rare_failures_against_poisson_tails(failures, n, tail):
    lower, upper = bounds(failures, n, 0, tail)
    tails = stats.poisson.sf(failures - 1, n * lower), stats.poisson.cdf(failures, n * upper)
    assert tails == pytest.approx((tail, tail), rel=1e-3, abs=0)
    mirrored = 1 - np.array(bounds(n - failures, n, 0, tail))
    assert mirrored == pytest.approx((upper, lower), rel=0, abs=3e-16)  # a float's step at 1


def test_interval_for_a_thousand_failures_in_a_billion():
    assert bounds(1000, 10**9, 0, 0.025) == pytest.approx((9.390e-7, 1.0640e-6), rel=1e-4)


def test_the_misclustered_share_by_hand():
    """With ρ = 4, all of the wide class but its start go to the tight one."""
    setting = {"population": [{"n": 6}, {"n": 4, "mean": 1, "variance": 5}]}
    (rung,) = hdasym.simulate(setting, [2**40], 100, jobs=1).rows
    assert (rung.failures, rung.wrong_starts, rung.misclustered) == (100, 100, 0.3)


def rungs(*points):
    return [Rung(d, 10**6, round(error * 10**6), 0, 1, 0, "block") for d, error in points]


def test_needed_interpolates_the_last_crossing():
    decay = rungs(*((d, math.exp(-d / 100)) for d in (128, 256, 512)))
    assert [need.d for need in needed(decay)] == [300, 460]  # 100 log 20 and 100 log 100
    assert needed(rungs((8, 0), (16, 0.5), (4096, 0.03))) == (
        Needed(0.05, 4096, at_most=True),
        Needed(0.01, None, largest=4096),
    )


def test_scored_replicates_alone_give_no_estimate_when_many_are_not(seed):
    """Two starts in one class fail, and at 2^200 those are the replicates that rounding decides."""
    scenario = {"start": "random", "population": [{"n": 4}, {"n": 4, "mean": 1}]}
    result = hdasym.simulate(scenario, [2**30, 2**200], 1000, seed=seed, jobs=1)
    near, far = result.rows
    assert far.lower < near.error < far.upper
    assert far.error is None
    assert "could not be scored, so the error may be anywhere" in result.headline()
    assert str(result.needed[1]) == "not reached by 2^30"


def test_a_note_says_when_added_dimensions_used_the_approximate_sampler():
    result = hdasym.simulate(hdasym.load("setting-a").fix({"r": 2}), [32, 64], 400, jobs=1)
    assert all(rung.exact for rung in result.rows)
    assert "rests on further dimensions. The matched sampler is approximate" in str(result)


def test_needed_is_where_the_error_crosses(seed):
    for need in hdasym.simulate(EASY, [4, 16], seed=seed, jobs=1).needed:
        before, after = (
            measure(experiment(EASY, round(need.d * factor), seed=seed), 10_000).error
            for factor in (0.7, 1.5)
        )
        assert before > need.error > after


def test_counts_do_not_depend_on_the_workers(seed):
    options = {"dims": [30, 60], "replicates": 40_000, "seed": seed}
    alone = hdasym.simulate(EASY, **options, jobs=1)
    with ThreadPoolExecutor(3) as executor:
        assert hdasym.simulate(EASY, **options, executor=executor) == alone
    assert hdasym.simulate(EASY, **options | {"seed": seed + 1}, jobs=1).rows != alone.rows


def test_counts_do_not_depend_on_the_number_of_processes():
    one, two = (hdasym.simulate(EASY, [40], 500_000, jobs=jobs) for jobs in (1, 2))
    assert one == two


@pytest.mark.parametrize(("n", "replicates", "megabytes"), [(100, 300, 30), (1000, 2, 500)])
def test_many_points_take_bounded_memory(n, replicates, megabytes):
    setting = {"kernel": "polynomial(3)", "population": [{"n": n}, {"n": n, "mean": 2}]}
    measure(experiment(EASY, 10), 1)  # compile first
    tracemalloc.start()
    rung = measure(experiment(setting, 2**40), replicates)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert rung.replicates == replicates
    assert peak < megabytes * 1e6


def test_dimensions_as_people_write_them():
    assert dimensions([32, 1e12, "2**40", np.int64(32)]) == [32, 10**12, 2**40]
    assert dimensions("32, 2^12") == [32, 4096]
    assert dimensions(4096) == [4096]


def test_the_default_ladder_skips_dimensions_that_the_blocks_do_not_fit():
    assert hdasym.simulate(EASY | {"blocks": [100]}, replicates=5, jobs=1).rows[0].d == 256


@pytest.mark.parametrize(
    ("change", "options", "words"),
    [
        ({}, {"dims": [0]}, "whole number from 1 to 2\\*\\*1000, not 0"),
        ({}, {"dims": [2.5]}, "whole number"),
        ({}, {"dims": [2**1001]}, "dims: "),
        ({}, {"dims": []}, "give 1 to 200 dimensions"),
        ({}, {"dims": range(1, 10**9)}, "give 1 to 200 dimensions"),
        ({}, {"replicates": 0}, "replicates: it must be an integer from 1"),
        ({}, {"replicates": 1e4}, "replicates: it must be an integer .* not 10000.0"),
        ({}, {"sampler": "quick"}, "'quick' is unknown. Use one of: auto"),
        ({"algorithm": "kmeans"}, {}, "'kmeans' is unknown"),
        ({"blocks": [100]}, {"dims": [50]}, "blocks: they must fit in d"),
        ({"parameters": {"a": {"reals": [0, 1]}}, "kernel": "xy + a"}, {}, "one value for a"),
        ({"kernel": "exp(xy/(d - 16))"}, {"dims": [16]}, "kernel: it has no value"),
    ],
)
def test_bad_input(change, options, words):
    with pytest.raises(InputError, match=words):
        hdasym.simulate(EASY | change, **options, jobs=1)
