"""Tiny errors by splitting, against exact values and against counting."""

import json
import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import stats
from simulation.oracle import log10_error, three_points

import hdasym
from hdasym.algorithms.registry import ALGORITHMS
from hdasym.cli.main import main
from hdasym.common.errors import InputError
from hdasym.model.latent import Latent, t_quantiles
from hdasym.simulation.error_rates import measure
from hdasym.simulation.experiments import Experiment
from hdasym.simulation.rare import measure_rare
from hdasym.simulation.records import Simulation


def two(n, mean, law=None, **top):
    return {"population": [{"n": n, "mean": m, **(law or {})} for m in (mean, 0)], **top}


def experiment(scenario, d, seed=0, sampler="auto"):
    return Experiment(hdasym.load(scenario), d, seed, sampler)


def assert_near(row, truth, decades):
    """The estimate is within `decades`, and within twice its interval's reach on either side."""
    assert abs(row.log10_error - truth) < decades
    assert 2 * row.log10_lower - row.log10_error < truth < 2 * row.log10_upper - row.log10_error


def test_the_oracle_agrees_with_counting():
    for d, *case in (150, 1, 1, None), (10**6, 0.14, 1, 1500):
        row = measure(experiment(three_points(*case), d), 400_000)
        expected = row.replicates * 10 ** log10_error(d, *case)
        assert abs(row.failures - expected) < 5 * math.sqrt(expected) < expected / 4


@pytest.mark.parametrize(("d", "about"), [(440, -6), (1250, -15), (2520, -30)])
def test_tiny_errors_agree_with_the_exact_tail(d, about):
    truth = log10_error(d, 1)
    assert round(truth) == about
    assert_near(measure_rare(experiment(three_points(1), d), 1000), truth, 0.6)


def test_a_way_of_failing_that_is_rare_at_small_d_is_not_lost():
    def gain_from_spike(d):
        return log10_error(d, 0.18, spike=d / 2500) - log10_error(d, 0.18)

    assert gain_from_spike(10**5) < 0.3 < 8 < gain_from_spike(10**6)
    row = measure_rare(experiment(three_points(0.18, spike="d/2500"), 10**6), 500)
    assert_near(row, log10_error(10**6, 0.18, spike=400), 0.6)


def test_intervals_cover_the_exact_value():
    truth = log10_error(440, 1)
    rows = [measure_rare(experiment(three_points(1), 440, seed)) for seed in range(16)]
    # At 95%, five misses have a chance under 1 in 1,000.
    assert sum(row.log10_lower < truth < row.log10_upper for row in rows) > 11
    assert np.median([row.log10_upper - row.log10_lower for row in rows]) < 1


def test_random_starts_with_distant_classes_fail_as_the_inverse_square_of_the_distance():
    near = measure(experiment(two(4, 10, start="random"), 16), 200_000)
    far = measure_rare(experiment(two(4, 10**4, start="random"), 16), 500)
    assert far.log10_error == pytest.approx(math.log10(near.error) - 6, abs=0.7)
    assert far.exhibited > 0 == far.failures


def test_an_error_that_settles_at_a_tiny_value_is_exhibited_at_any_d():
    scenario = two(3, "sqrt(15)*d**(-1/4)")
    rows = [measure_rare(experiment(scenario, d), 500) for d in (2**60, 2**600)]
    assert all(row.exhibited > 0 == row.failures and row.log10_upper < -4 for row in rows)
    assert rows[0].log10_error == pytest.approx(rows[1].log10_error, abs=0.5)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_every_algorithm_agrees_with_counting(algorithm):
    for d in range(16, 400, 16):
        case = experiment(two(3, 1, algorithm=algorithm), d)
        if measure(case, 4000).error < 0.01:
            break
    row = measure_rare(case, 250)
    assert row.exhibited > row.failures
    assert row.log10_error == pytest.approx(math.log10(measure(case, 40_000).error), abs=0.35)


@pytest.mark.parametrize(
    ("law", "d", "sampler"),
    [
        ({}, 3, "block"),
        ({}, 2**200, "block"),
        ({"noise": "elliptical_t(9)"}, 50, "block"),
        ({"correlation": "equal(0.3)"}, 50, "block"),
        ({"correlation": "equal(-1/(2*d))"}, 50, "block"),
        ({"noise": "two_point(0.3)"}, 50, "patterns"),
        ({"noise": "two_point(0.3)", "correlation": "ar1(0.5)"}, 20, "direct"),
        ({"noise": "t(5)", "correlation": "phi"}, 20, "direct"),
    ],
)
def test_latent_normals_give_the_law_of_the_generator(law, d, sampler):
    case, rng, n = experiment(two(2, 1, law), d, sampler=sampler), np.random.default_rng(0), 5000
    normals = rng.standard_normal((n, case.n_normals))
    draws = [case.draw(source, n) for source in (Latent(normals, np.ones(n)), rng)]
    one, other = (
        np.hstack([x.products[:, *np.tril_indices(4)], x.axes[:, :, 0], starts]).round(8)
        for x, starts in draws
    )
    assert stats.ks_2samp(one, other, method="asymp").pvalue.min() > 1e-6 / one.shape[1]


@pytest.mark.parametrize("freedom", [1, 7, 99_999, 100_001])
def test_quantile_tables_hold_far_into_the_tail(freedom):
    z = np.array([[0.01], [3.21], [11.7]])
    excess = Latent(z, np.ones(3)).centred_chi_squares(np.array([float(freedom)]), 3)
    assert stats.chi2.sf(freedom + excess, freedom) == pytest.approx(stats.norm.sf(z), 1e-3, 0)
    nu = 2 + freedom
    assert stats.t.cdf(t_quantiles(-z, nu), nu) == pytest.approx(stats.norm.sf(z), 2e-3, 0)


def test_an_error_below_the_floor_is_only_bounded():
    row = measure_rare(experiment(three_points(1), 10**6), floor=-10)
    assert (row.log10_error, row.log10_lower, row.log10_upper, row.exhibited) == (
        None,
        None,
        -10,
        0,
    )


def test_a_case_that_cannot_fail_gets_no_estimate():
    row = measure_rare(experiment(two(1, 1), 100))
    assert (row.log10_error, row.log10_lower, row.exhibited) == (None, None, 0)


def test_failures_that_rounding_decides_are_not_exhibited():
    row = measure_rare(experiment(two(4, 10**6, start="random"), 2**40))
    assert (row.log10_error, row.log10_lower, row.exhibited) == (None, None, 0)


def test_the_approximate_sampler_gives_no_number():
    result = hdasym.simulate(two(3, 1, {"noise": "t(5)"}), [2**40], 100, rare=True, jobs=1)
    [row] = result.rows
    assert (row.log10_error, row.log10_lower, row.log10_upper) == (None, None, None)
    assert "No tiny error is given at d = 2^40: the sampler is approximate" in str(result)


def test_a_seed_gives_one_result_with_any_number_of_workers():
    def run(**options):
        return hdasym.simulate(three_points(1), [20, 440], 500, rare=True, **options).rows

    with ThreadPoolExecutor(3) as pool:
        assert run(jobs=1) == run(executor=pool) != run(jobs=1, seed=1)


def test_the_command_finds_the_dimension_for_a_target(tmp_path, capsys):
    file = tmp_path / "case.toml"
    file.write_text(hdasym.load(three_points(1)).text)
    options = ["--target", "1e-9", "--dims", "16,256", "--replicates", "500", "--jobs", "1"]
    assert main(["simulate", str(file), *options, "--json", "--out", str(tmp_path)]) == 0
    text = capsys.readouterr().out
    [need] = json.loads(text)["needed"]
    assert need["error"] == 1e-9
    assert log10_error(need["d"], 1) == pytest.approx(-9, abs=0.5)
    assert f"1e-09  about {need['d']}" in str(Simulation.from_json(text))
    assert "10⁻⁸" in (tmp_path / "simulation.html").read_text()


@pytest.mark.parametrize("target", [0, 1, -1e-3, 1e-200, math.nan, "small"])
def test_a_target_must_be_an_error(target):
    with pytest.raises(InputError, match="target: give an error from 1e-80"):
        hdasym.simulate(three_points(1), [16], target=target, jobs=1)
