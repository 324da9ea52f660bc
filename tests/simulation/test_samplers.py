"""Each sampler against full vectors."""

from itertools import product

import numpy as np
import pytest
from algorithms import plain
from scipy import stats
from simulation.brute import drawn_grams, experiment, grams, p_value

from hdasym.common.errors import InputError
from hdasym.simulation.error_rates import measure

LEVEL = 1e-6


def setting(*classes, **keys):
    return {**keys, "population": [{"n": 2, **keys} for keys in classes]}


SPIKED = setting(
    {"mean": [3, 0, 0.5, 0], "variance": [20, 7, 1, 0.5]},
    {"mean": [0, 9, 0, -0.3], "variance": [1, 9, 0, 2], "n": 3},
    blocks=[1, 0, 6],
)
EQUAL = setting(
    {"correlation": "equal(0.4)", "mean": [1, 0], "variance": [5, 1]},
    {"correlation": "equal(-0.04)", "mean": [0.5, 1], "variance": [0, 2]},
    {"noise": "elliptical_t(3)", "correlation": "equal(-0.045)", "mean": -1},
    blocks=[8],
)
TINY = setting({"n": 4}, {"n": 3, "mean": [1, 2], "noise": "elliptical_t(6)"}, blocks=[1])
BINARY = setting(
    {"noise": "two_point(0.1)", "mean": [1, 0], "variance": [4, 1]},
    {"noise": "two_point(0.7)", "mean": [0, 0.5]},
    blocks=[3],
)
MIXED = setting(
    {"correlation": "phi", "noise": "two_point(0.2)", "variance": [9, 1], "mean": [0, 0.4]},
    {"correlation": "ar1(-0.7)", "noise": "t(3)", "mean": [2, 0]},
    {"correlation": "equal(-0.03)", "noise": "two_point(0.9)", "mean": -0.5},
    blocks=[4],
)
PHI = setting({"correlation": "phi", "mean": 0.3}, {"correlation": "ar1(0.9)", "variance": 1.1})
EXACT = {
    "spike, sparse mean, empty block": (SPIKED, 40, "block"),
    "empty last block": (SPIKED, 7, "block"),
    "equal of both signs": (EQUAL, 22, "block"),
    "d under N": (TINY, 4, "block"),
    "d of 1": (TINY, 1, "block"),
    "patterns": (BINARY, 30, "patterns"),
    "mixed": (MIXED, 25, "direct"),
    "equal, directly": (EQUAL, 22, "direct"),
    "phi by its factor": (PHI, 30, "direct"),
    "phi by embedding": (PHI, 260, "direct"),
}
# Here the matched sampler is made to run far below the d at which it is chosen, where full vectors
# are cheap. It is closer still where it is chosen, as benchmarks/matched_sampler.py shows.
MATCHED = {
    "phi beside ar1": setting(
        {"correlation": "phi", "mean": 0.1}, {"correlation": "ar1(-0.4)", "mean": -0.1}
    ),
    "t tails and a spike": setting(
        {"noise": "t(4)", "variance": [30, 1]},
        {"noise": "t(6)", "correlation": "ar1(0.3)", "mean": [3, 0.1]},
        blocks=[1],
    ),
    "skew that cancels the mean": setting(
        {"noise": "two_point(0.3)", "mean": -0.3},
        {"noise": "two_point(0.3)", "correlation": "equal(-0.001)", "mean": -0.5},
    ),
    "phi's weights in two blocks": setting(
        {"noise": "two_point(0.25)", "correlation": "phi", "mean": [-0.15, 0], "variance": [1, 0]},
        {"noise": "t(5)", "correlation": "phi", "variance": [1, 0.2]},
        blocks=[400],
    ),
    "a skewed factor that a spike is part of": setting(
        {"noise": "two_point(0.1)", "correlation": "equal(0.5)", "variance": [400, 1]},
        {"noise": "t(5)", "correlation": "equal(0.2)", "mean": [9, 0.2], "variance": [400, 1]},
        blocks=[1],
    ),
}


@pytest.mark.parametrize("name", EXACT)
def test_exact_samplers_against_full_vectors(rng, name):
    case, d, kind = EXACT[name]
    drawn = drawn_grams(rng, experiment(case, d, kind).drawn_by, 4000)
    assert p_value(drawn, grams(rng, case, d, 4000)) > LEVEL


@pytest.mark.usefixtures("matched_early")
@pytest.mark.parametrize("name", MATCHED)
def test_matched_sampler_against_full_vectors(rng, name):
    drawn = drawn_grams(rng, experiment(MATCHED[name], 800, "matched").drawn_by, 1200)
    assert p_value(drawn, grams(rng, MATCHED[name], 800, 1200)) > LEVEL


@pytest.mark.parametrize(
    ("case", "d", "change"),
    [
        (PHI, 30, {"correlation": "ar1(0.3)"}),
        (BINARY, 30, {"noise": "two_point(0.9)"}),
        (EQUAL, 22, {"correlation": "equal(0.25)"}),
        (SPIKED, 40, {"variance": [20, 7, 1, 0.6]}),
        (TINY, 12, {"noise": "t(4)"}),
    ],
)
def test_the_comparison_rejects_a_wrong_sampler(rng, case, d, change):
    first, *others = case["population"]
    wrong = experiment({**case, "population": [first | change, *others]}, d).drawn_by
    assert p_value(drawn_grams(rng, wrong, 12_000), grams(rng, case, d, 12_000)) < LEVEL


def plain_errors(rng, case, d, replicates):
    """Points misclustered or not, by the plain algorithm on full vectors."""
    sizes = [p["n"] for p in case["population"]]
    truth = np.repeat(range(len(sizes)), sizes)
    for g in grams(rng, case, d, replicates):
        starts = [rng.choice(np.flatnonzero(truth == c)) for c in range(len(sizes))]
        if case.get("start") == "random":
            starts = rng.permutation(len(truth))[: len(sizes)]
        k = g**2 if "kernel" in case else g
        labels = plain.run(case.get("algorithm", "lloyd"), k.tolist(), starts)
        yield plain.groups(labels) != plain.groups(truth)


@pytest.mark.usefixtures("matched_early")
@pytest.mark.parametrize(
    ("case", "d", "kind"),
    [
        (setting({"n": 3}, {"mean": 1.2}, {"mean": -1.2}, start="random"), 20, "block"),
        (setting({"mean": 1}, {"n": 4, "mean": 2.5}, kernel="polynomial(2)"), 5, "block"),
        (EQUAL | {"algorithm": "ward"}, 22, "block"),
        (BINARY | {"algorithm": "hartigan"}, 60, "patterns"),
        (PHI | {"algorithm": "average"}, 100, "direct"),
        (MATCHED["phi beside ar1"], 800, "matched"),
    ],
)
def test_clustering_error_against_full_vectors(rng, seed, case, d, kind):
    failures = sum(plain_errors(rng, case, d, 1000))
    rung = measure(experiment(case, d, kind, seed), 10_000)
    assert 20 < failures < 980
    table = [[failures, 1000 - failures], [rung.failures, rung.replicates - rung.failures]]
    assert stats.fisher_exact(table).pvalue > LEVEL


@pytest.mark.parametrize("d", [2**31, 2**33, 2**120, 2**1000])
def test_block_sampler_is_normal_at_huge_d(rng, d):
    case = setting({}, {"noise": "elliptical_t(d)"})
    products = experiment(case, d).drawn_by.draw(rng, 3000).products / float(d) ** 0.5
    for (i, j), variance in {(0, 0): 2, (3, 3): 4, (1, 0): 1, (3, 1): 1}.items():
        assert stats.kstest(products[:, i, j] / variance**0.5, "norm").pvalue > LEVEL


def test_rare_patterns_are_poisson_at_huge_d(rng):
    case = setting({"noise": "two_point(3/d)"}, {"noise": "two_point(3/d)"})
    g = drawn_grams(rng, experiment(case, 2**52).drawn_by, 4000) * 3 / 2**52
    assert np.abs(g[:, 1, 0]).max() < 1e-6  # two points all but never share a rare value
    assert LEVEL < stats.poisson.cdf(g[:, 0, 0].sum(), 3 * 4000) < 1 - LEVEL


@pytest.mark.parametrize(
    ("keys", "d", "kind"),
    [
        ({}, 3, "block"),
        ({"correlation": "equal(-1/d)", "noise": "elliptical_t(3)"}, 2**40, "block"),
        ({"noise": "two_point(0.5)"}, 2**40, "patterns"),
        ({"noise": "two_point(0.5)", "n": 10}, 2**15, "direct"),
        ({"noise": "two_point(0.5)", "n": 10}, 2**16, "matched"),
        ({"correlation": "phi"}, 2048, "direct"),
        ({"correlation": "phi"}, 4096, "matched"),
        ({"correlation": "phi", "noise": "t(3)"}, 2**14, "direct"),
        ({"correlation": "ar1(-0.99)"}, 2**17, "direct"),
    ],
)
def test_what_auto_picks(keys, d, kind):
    assert experiment(setting(keys, keys), d).drawn_by.name == kind


CORRELATIONS = ["independent", "phi", "ar1(-0.99)", "equal(0.3)", "equal(1/d)", "equal(-1/(2*d))"]
NOISES = ["normal", "t(2.5)", "t(30)", "two_point(0.02)", "elliptical_t(2.5)", "gamma(0.5)"]


@pytest.mark.parametrize(("correlation", "noise"), list(product(CORRELATIONS, NOISES)))
def test_every_law_can_be_drawn_at_huge_d_with_a_spike(correlation, noise):
    keys = {"n": 5, "correlation": correlation, "noise": noise, "variance": ["sqrt(d)", 1]}
    for d in (2**40, 2**1000):
        rung = measure(experiment(setting(keys, keys | {"mean": 1000}, blocks=[1]), d), 20)
        assert (rung.replicates, rung.failures) == (20, 0)


@pytest.mark.parametrize(
    ("keys", "wanted", "words"),
    [
        ({"correlation": "phi"}, "exact", "direct needs N·d ≤ 2\\^25.*--sampler auto"),
        ({"noise": "t(5)"}, "block", "block needs normal or elliptical noise"),
        ({"noise": "t(2.01)"}, "auto", "matched needs a large block.*heavy tails"),
        ({"noise": "two_point(1/d)", "n": 10}, "auto", "patterns needs .* N ≤ 14"),
    ],
)
def test_a_refusal_says_what_each_sampler_needs(keys, wanted, words):
    with pytest.raises(InputError, match=words):
        experiment(setting(keys, keys), 2**40, wanted).prepare()


@pytest.mark.parametrize("d", [1, 2, 5, 100])
def test_loops_and_blas_give_the_same_wishart_matrix(d, monkeypatch):
    sampler = experiment({"population": [{"n": 4, "variance": 2}, {"n": 3}]}, d).drawn_by
    by_loops = sampler.draw(np.random.default_rng(0), 3)
    monkeypatch.setattr("hdasym.simulation.block_samplers._MOST_POINTS_BY_LOOPS", 0)
    by_blas = sampler.draw(np.random.default_rng(0), 3)
    assert by_blas.products == pytest.approx(by_loops.products, abs=1e-12)
