"""A user's function of the kernel matrix, or estimator, given as `algorithm=`."""

import re
from fractions import Fraction
from functools import partial

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans, SpectralClustering

import hdasym
from hdasym.api import load_with
from hdasym.model.latent import Latent
from hdasym.simulation.error_rates import measure
from hdasym.simulation.experiments import Experiment
from hdasym.simulation.jitter import Jitter
from hdasym.theory.prediction import prediction_and_rho


def tree(kernel, k, method="weighted"):
    own = np.diag(kernel)
    distances = squareform(np.sqrt(own[:, None] + own - 2 * kernel), checks=False)
    return fcluster(linkage(distances, method), k, "maxclust")


def farthest_pair(kernel, k):
    """Its condition is also ρ < 1, and it is ten times as fast."""
    own = np.diag(kernel)
    squared = own[:, None] + own - 2 * kernel
    i, j = divmod(squared.argmax(), len(kernel))
    return squared[i] < squared[j]


def near_the_longest(kernel, k):
    """It is not a function of the distances, so it must get the kernel's own entries."""
    return kernel[kernel.sum(axis=1).argmax()] > kernel.max() / 2


WARD = partial(tree, method="ward")


def two(mean, variance, **keys):
    return {"population": [{"n": 4}, {"n": 3, "mean": mean, "variance": variance}], **keys}


def family(claim=None):
    ranges = {"a": {"reals": [1, 2]}, "s": {"reals": [1, 6]}}
    return two("a", "s", parameters=ranges, **({"claim": claim} if claim else {}))


def row(scenario, d, algorithm, replicates=20):
    return measure(Experiment(load_with(scenario, algorithm), d, 0), replicates)


@pytest.mark.parametrize(
    ("mean", "variance", "kernel", "prediction"),
    [
        (1, "4.999", "linear", "consistent"),
        (1, 5, "linear", "inconsistent"),
        (1, "5.001", "linear", "inconsistent"),
        ("d**(-1/8)", "1 + 3*d**(-1/4)", "linear", "consistent"),  # the ridge outgrows the rest
        ("d**(-1/8)", "1 + 5*d**(-1/4)", "linear", "inconsistent"),
        (0, 3, "gaussian(1/d)", "consistent"),
        (2, 1, "polynomial(20, 8*d)", "consistent"),  # its entries overflow
    ],
)
def test_scipys_ward_is_predicted_and_simulated_like_ours(mean, variance, kernel, prediction):
    case = two(mean, variance, kernel=kernel)
    assert {prediction_and_rho(load_with(case, x))[0] for x in ("ward", WARD)} == {prediction}
    ours, theirs = (row(case, 2**60, x) for x in ("ward", WARD))
    assert theirs.unscored == 0
    assert ours.lower <= theirs.upper
    assert theirs.lower <= ours.upper


@pytest.mark.parametrize(
    ("variance", "prediction", "limit"),
    [(1.5, "consistent", 0), (2, "inconsistent", None), ("2 - d**(-0.49)", "undecided", None)],
)
def test_a_near_tie_among_three_classes_gets_no_wrong_answer(variance, prediction, limit):
    """At a variance of 2, Ward's error tends to 1/2. Just below, it tends to 0."""
    classes = [{"n": 2}, {"n": 2, "mean": 1}, {"n": 2, "mean": 10, "variance": variance}]
    derived = hdasym.derive({"population": classes}, algorithm=WARD)
    assert (derived.prediction, derived.limit_error) == (prediction, limit)


def test_a_true_claim_is_supported_and_says_why_it_is_not_proved():
    result = hdasym.check(two(1, 3, claim={"consistent_iff": "rho < 1"}), algorithm=tree, jobs=1)
    assert (result.verdict, result.proved) == ("supported", False)
    assert "not proved, because tree() has no rule" in result.reason


def test_a_case_that_floats_cannot_hold_withholds_support():
    """Here ρ − 1 is about exp(−64), although Δ_Σ is far above Δ."""
    case = two(1, 33, kernel="gaussian(2/d)", claim={"consistent_iff": "Delta_Sigma < Delta"})
    result = hdasym.check(case, algorithm=farthest_pair, jobs=1)
    assert result.verdict == "undecided"
    assert "too small for floats" in result.reason


def test_a_threshold_one_percent_off_is_refuted_and_its_file_runs_no_code():
    claim = family({"consistent_if": "rho < 1.01"})
    result = hdasym.check(claim, algorithm=farthest_pair, effort=0.2, jobs=1)
    a, s = (Fraction(result.counterexample.parameters[name]) for name in "as")
    assert 1 <= (s - 1) / a**2 < Fraction("1.01")
    assert prediction_and_rho(load_with(result.counterexample, tree))[0] == "inconsistent"
    with pytest.raises(hdasym.InputError, match="a file never runs code"):
        hdasym.derive(result.counterexample.scenario)


def test_a_function_named_like_a_built_in_algorithm_does_not_get_its_rule():
    def ward(kernel, k):
        return tree(kernel, k)

    assert hdasym.derive(two(1, 3), algorithm=ward).prediction == "inconsistent"


def test_inflated_noise_never_hands_it_a_negative_squared_distance():
    experiment = Experiment(load_with(two(1, 1), tree), 1500, 0)
    z = np.random.default_rng(0).normal(size=(50, experiment.n_normals))
    outcomes = experiment.scorer(*experiment.draw(Latent(z, np.full(50, 40.0)), 50), Jitter())
    assert not outcomes.valid.all()


def test_phase_draws_its_boundary():
    result = hdasym.phase(family(), "a", "s", grid=2, replicates=4, algorithm=farthest_pair, jobs=1)
    assert result.boundary
    assert all(abs(s - 1 - a**2) < 0.1 for a, s in result.boundary)


def test_compare_ranks_it_beside_the_others():
    options = {"kernels": ["linear"], "algorithms": ["single", tree], "replicates": 80, "jobs": 1}
    ranking = hdasym.compare(two(1, 3), algorithm=WARD, **options).ranking
    found = [(x.algorithm, x.prediction) for x in ranking]
    assert found[0] == ("tree(method='ward')", "consistent")
    assert set(found[1:]) == {("single", "inconsistent"), ("tree()", "inconsistent")}


def test_the_order_of_the_points_does_not_give_the_classes_away():
    assert row(two(1, 1), 2**20, lambda kernel, k: np.arange(len(kernel)) < 4).failures > 15


def test_a_function_that_feels_more_than_distances_gets_the_kernels_entries():
    seen = []

    def keep(kernel, k):
        seen.append(kernel)
        return near_the_longest(kernel, k)

    case = {"population": [{"n": 4, "mean": 1}, {"n": 3, "mean": 3}]}
    assert hdasym.derive(case, algorithm=keep).prediction == "consistent"
    assert set(np.round(seen[-1] * 10, 3).flat) == {1, 2, 3, 9, 10}
    assert row(case, 2**50, keep).error == 0
    assert set(np.round(seen[-1] * 10, 3).flat) == {1, 2, 3, 9, 10}


def test_differences_that_floats_cannot_hold_are_not_scored():
    case = {"population": [{"n": 4, "mean": 1}, {"n": 3, "mean": "1 + d**(-1/8)"}]}

    def uncentred(kernel, k):
        return tree(kernel, k) if kernel.min() > 0 else np.zeros(len(kernel))

    assert row(case, 2**60, uncentred).error == 0
    assert row(case, 2**400, uncentred).replicates == 0
    assert row(case, 2**400, tree).error == 0


@pytest.mark.parametrize(
    "estimator",
    [
        AgglomerativeClustering(metric="precomputed", linkage="average"),
        SpectralClustering(2, affinity="precomputed", assign_labels="cluster_qr"),
    ],
    ids=["distances", "kernel"],
)
def test_estimators_take_distances_or_the_kernel(estimator):
    case = two(2, 1, kernel="gaussian(1/d)")
    assert hdasym.derive(case, algorithm=estimator).prediction == "consistent"
    assert row(case, 2**40, estimator, 8).error == 0


def test_randomness_is_seeded_and_the_global_generator_is_put_back():
    def from_a_point(kernel, k):
        near = kernel[np.random.randint(len(kernel))]  # noqa: NPY002
        return near > near.mean()

    before = np.random.get_state()[1].copy()  # noqa: NPY002
    one, other = (row(two(1, 1), 8, from_a_point, 100) for _ in range(2))
    assert one == other
    assert 0 < one.failures < one.replicates == 100
    assert (np.random.get_state()[1] == before).all()  # noqa: NPY002


@pytest.mark.parametrize(
    ("algorithm", "words"),
    [
        (lambda kernel, k: 1 / 0, "<lambda>() raised ZeroDivisionError"),
        (lambda data: data, "<lambda>() raised TypeError"),
        (lambda kernel, k: kernel, "<lambda>() must give one label for each of the 7 rows"),
        (lambda kernel, k: kernel[0], "must give labels, but gave fractions"),
        (lambda kernel, k: kernel[0] > 0.5, "when the kernel matrix was scaled"),
        (lambda kernel, k: np.random.default_rng().integers(k, size=7), "two answers"),
        (DBSCAN(1.2, metric="precomputed", min_samples=2), "was scaled"),
        (KMeans(2), "KMeans(n_clusters=2) takes data"),
        (SpectralClustering(affinity="precomputed"), "makes 8 clusters, but there are 2"),
        (KMeans, "give an instance"),
        (3, "estimator with fit_predict, got 3"),
    ],
)
def test_unsuitable_functions_are_refused_with_the_reason(algorithm, words):
    with pytest.raises(hdasym.InputError, match=re.escape(words)):
        hdasym.derive(two(1, 1), algorithm=algorithm)


def fragile(kernel, k):
    """It passes the trials, and fails on the nearly tied entries of a large d."""
    assert len(np.unique((kernel / kernel.max()).round(4))) > 12
    return tree(kernel, k)


@pytest.mark.parametrize(
    "run",
    [
        partial(hdasym.check, family({"consistent_iff": "rho < 1"}), jobs=1),
        partial(hdasym.phase, family(), "a", "s", jobs=1),
        partial(hdasym.compare, two(1, 1), algorithms=["ward"], kernels=["linear"], jobs=1),
        partial(hdasym.simulate, two(1, 1), [2**60], jobs=1),
    ],
    ids=lambda run: run.func.__name__,
)
def test_a_later_exception_is_not_passed_over(run):
    with pytest.raises(hdasym.InputError, match=r"fragile\(\) raised AssertionError") as caught:
        run(algorithm=fragile)
    assert isinstance(caught.value.__cause__, AssertionError)


def test_it_is_refused_where_it_would_be_ignored():
    with pytest.raises(hdasym.InputError, match="would be ignored"):
        hdasym.check({"claim": {"holds": "Delta >= 0"}}, algorithm=tree)
    with pytest.raises(hdasym.InputError, match="Give just one"):
        hdasym.simulate(two(1, 1), algorithm=tree, clusterer=KMeans(2))
