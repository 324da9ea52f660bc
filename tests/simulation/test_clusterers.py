"""A user's own clusterer."""

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import pdist
from simulation import brute
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans, SpectralClustering
from sklearn.decomposition import PCA, KernelPCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import hdasym
from hdasym import InputError

APART = {"population": [{"n": 5}, {"n": 5, "mean": 1}]}


@pytest.fixture(autouse=True, scope="module")
def _one_thread():
    with threadpool_limits(1):
        yield


def simulate(clusterer, setting=APART, d=10**12, replicates=8, seed=0):
    options = {"clusterer": clusterer, "seed": seed, "jobs": 1}
    return hdasym.simulate(setting, [d], replicates, **options).rows[0]


def from_a_point(x, start=0):
    """Split the points by whether they are nearer to one point or to the farthest from it."""
    gaps = np.linalg.norm(x - x[start], axis=1)
    return gaps < np.linalg.norm(x - x[gaps.argmax()], axis=1)


def unseeded(x):
    return from_a_point(x, np.random.default_rng().integers(len(x)))


def globally_random(x):
    return from_a_point(x, np.random.randint(len(x)))  # noqa: NPY002


def only_for_long_vectors(x):
    if pdist(x).min() < 1000:
        raise ValueError("too close")
    return from_a_point(x)


def overwrites_its_input(x):
    labels = from_a_point(x)
    x[:] = 0
    return np.where(labels, "near", "far")


SUITABLE = {
    "KMeans": KMeans(2, n_init=10),
    "SpectralClustering": SpectralClustering(2, gamma=1e-12, n_init=1),
    "a pipeline": make_pipeline(PCA(1), KMeans(2, n_init=1, init="random")),
    "DBSCAN": DBSCAN(eps=1.6e6, min_samples=2),
    "in single precision": lambda x: from_a_point(x.astype(np.float32)),
    "unseeded": unseeded,
    "globally random": globally_random,
    "raises on toy data": only_for_long_vectors,
    "overwrites its input": overwrites_its_input,
}


@pytest.mark.parametrize("name", SUITABLE)
def test_suitable_clusterers_recover_at_huge_d(name):
    rung = simulate(SUITABLE[name])
    assert (rung.replicates, rung.failures, rung.sampler) == (8, 0, "block")


@pytest.mark.parametrize("clusterer", [from_a_point, unseeded])
@pytest.mark.parametrize("d", [3, 40])
def test_the_small_data_set_gives_the_error_of_full_vectors(rng, seed, clusterer, d):
    setting = {"population": [{"n": 3, "mean": 1}, {"n": 3, "mean": 1 + 2.2 * d**-0.25}]}
    rung, failures = simulate(clusterer, setting, d, 1000, seed), 0
    for x in brute.vectors(rng, setting, d, 1000):
        labels = from_a_point(x, rng.integers(6))
        failures += not (labels == [labels[0]] * 3 + [not labels[0]] * 3).all()
    table = [[count, 1000 - count] for count in (failures, rung.failures)]
    assert rung.replicates == 1000
    assert 50 < failures < 950
    assert stats.fisher_exact(table).pvalue > 1e-6


def test_scikit_learns_ward_flips_where_ours_does():
    for variance, failures in ((3.97, 0), (4.03, 8)):
        setting = {"population": [{"n": 3}, {"n": 5, "mean": 1, "variance": variance}]}
        assert simulate(AgglomerativeClustering(2), setting).failures == failures


def test_the_order_of_the_rows_gives_nothing_away():
    assert simulate(lambda x: np.arange(10) // 5, replicates=100).failures > 90


def test_global_randomness_is_seeded_and_left_as_it_was():
    before = np.random.get_state()[1].copy()  # noqa: NPY002
    assert simulate(globally_random, d=8, replicates=200) == simulate(
        globally_random, APART, 8, 200
    )
    assert (np.random.get_state()[1] == before).all()  # noqa: NPY002


@pytest.mark.parametrize("clusterer", [from_a_point, unseeded])
def test_noise_that_floats_cannot_hold_is_not_scored(clusterer):
    setting = {"population": [{"n": 5}, {"n": 5}]}
    assert simulate(clusterer, setting, 2**200, 20).unscored >= 19


def manhattan_at_scale(x):
    """Constant on toy data."""
    gaps = np.abs(x - x[0]).sum(axis=1)
    return gaps > np.median(gaps) if gaps.max() > 1e5 else np.zeros(len(x))


@pytest.mark.parametrize(
    ("clusterer", "words"),
    [
        (AgglomerativeClustering(2, metric="manhattan", linkage="average"), "are rotated"),
        (make_pipeline(StandardScaler(), AgglomerativeClustering(2)), "are rotated"),
        (lambda x: x[:, 0] > x[:, 0].mean(), "depends on the coordinates"),
        (lambda x: unseeded(x / (x.std(axis=0) + 1e-9)), "are rotated"),
        (manhattan_at_scale, "are rotated"),
        (lambda x: KernelPCA(1, kernel="rbf").fit_transform(x)[:, 0] > 0, "number of columns"),
        (lambda x: [0, 1], "one label for each of the 10 rows"),
        (lambda x: 1 / 0, "it raised ZeroDivisionError"),
        (KMeans, "give an instance, as in KMeans"),
        ("kmeans", "expected a function or an estimator"),
    ],
)
def test_unsuitable_clusterers_are_refused_with_the_reason(clusterer, words):
    with pytest.raises(InputError, match=words):
        simulate(clusterer)


def test_a_kernel_that_would_be_ignored_is_refused():
    with pytest.raises(InputError, match="'gaussian' would be ignored"):
        simulate(from_a_point, APART | {"kernel": "gaussian"})
