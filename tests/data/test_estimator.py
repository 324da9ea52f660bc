from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from hdasym import InputError, KernelKMeans, cluster
from hdasym.data.kernels import KernelSpace
from hdasym.data.pairs import SamplePairs

both = pytest.mark.parametrize("algorithm", ["hartigan", "lloyd"])


def column(*points):
    return np.array(points)[:, None]


def blobs(rng, n=8, d=5):
    return rng.normal(size=(3 * n, d)) + np.repeat(20 * np.eye(3, d), n, axis=0)


def inapplicable_checks(estimator):
    reason = "it passes a table of 50 × 2 where the tags ask for a square matrix"
    return {"check_clustering": reason} if estimator.kernel == "precomputed" else {}


@parametrize_with_checks(
    [
        KernelKMeans(n_init=10),
        KernelKMeans(kernel="gaussian(1/median)"),
        KernelKMeans(kernel="precomputed", n_init=10),
    ],
    expected_failed_checks=inapplicable_checks,
    xfail_strict=True,
)
def test_scikit_learns_conventions(estimator, check):
    check(estimator)


@both
def test_four_points_by_hand(algorithm):
    model = KernelKMeans(algorithm=algorithm).fit(column(1, 2, 10, 11))
    assert (model.labels_.tolist(), model.inertia_) == ([0, 0, 1, 1], 1)
    assert model.cluster_centers_.tolist() == [[1.5], [10.5]]
    assert model.transform([[1]])[0] ** 2 == pytest.approx([0.25, 90.25])
    assert model.predict(column(5.9, 6.1)).tolist() == [0, 1]


@pytest.mark.parametrize("kernel", ["linear", "gaussian", "polynomial(3, 1)"])
def test_more_clusters_than_distinct_points(kernel):
    with pytest.raises(InputError, match="only 2 distinct points"):
        KernelKMeans(3, kernel=kernel).fit(column(0, 0, 0, 5, 5, 5))


def test_duplicates_are_known_in_many_dimensions_too(rng):
    with pytest.raises(InputError, match="only 2 distinct points"):
        KernelKMeans(3, kernel="cosine").fit(np.repeat(rng.normal(size=(2, 999)), 7, axis=0))


@both
@pytest.mark.parametrize("init", [[0, 3], [[1], [50]]])
def test_an_outlier_as_a_start_stays_alone(algorithm, init):
    model = KernelKMeans(algorithm=algorithm, init=init)
    assert model.fit_predict(column(1, 2, 3, 50)).tolist() == [0, 0, 0, 1]


@both
@pytest.mark.parametrize("kernel", ["linear", "polynomial(1)", "gaussian", "gaussian(1/median)"])
def test_an_offset_of_a_billion_changes_nothing(algorithm, kernel):
    near, far = (
        KernelKMeans(kernel=kernel, algorithm=algorithm).fit(column(0, 1, 10, 11) + offset)
        for offset in (0, 1e9)
    )
    assert far.labels_.tolist() == near.labels_.tolist() == [0, 0, 1, 1]
    assert far.inertia_ == pytest.approx(near.inertia_)
    assert far.predict(column(0.5, 10.5) + 1e9).tolist() == [0, 1]


def test_fine_structure_survives_a_distant_sample():
    labels = KernelKMeans(3).fit_predict(column(0, 1, 10, 11, 1e12))
    assert labels.tolist() == [0, 0, 1, 1, 2]


@pytest.mark.parametrize(("dtype", "degree"), [(np.int32, 5), (np.int64, 5), (np.float32, 10)])
def test_large_counts_do_not_overflow(rng, dtype, degree):
    counts = rng.poisson(np.repeat([45_000, 55_000], 5)[:, None], (10, 200)).astype(dtype)
    model = KernelKMeans(kernel=f"polynomial({degree})", random_state=0).fit(counts)
    assert model.labels_.tolist() == [0] * 5 + [1] * 5
    kernel = (1 + counts.astype(float) @ counts.T) ** degree
    blocks = kernel[:5, :5], kernel[5:, 5:]
    assert model.inertia_ == pytest.approx(sum(np.trace(b) - b.sum() / 5 for b in blocks))


def test_a_kernel_may_hold_numbers_past_64_bits():
    model = KernelKMeans(kernel="log(median) * xy", n_init=2).fit(1e15 * column(1, 2, 10, 11))
    assert model.inertia_ == pytest.approx(1e30 * np.log(72.5e30))


def test_a_narrow_gaussian_kernel_still_sees_its_tiny_entries():
    model = KernelKMeans(kernel="gaussian(50)", random_state=0).fit(column(0, 1, 3, 4))
    assert model.labels_.tolist() == [0, 0, 1, 1]  # 1 − 2k rounds to 1 for every pair.
    assert model.predict(column(0.2, 3.8)).tolist() == [0, 1]


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        ("gaussian", "is 0 between these samples.*gaussian\\(1/median\\)"),
        ("gaussian(1e-40)", "is the same between these samples"),
        ("polynomial(100)", "overflows"),
        ("1e300 * 1e300 * xy", "overflows"),
        ("(d + 9)**(400*d) * xy", "overflows"),
    ],
)
def test_a_kernel_of_the_wrong_scale_is_refused(kernel, message):
    with pytest.raises(InputError, match=message):
        KernelKMeans(kernel=kernel).fit(1000 * column(1, 2, 10, 11))


def test_the_default_finds_the_optimum_that_enumeration_finds(rng):
    values = rng.normal(size=(8, 30))
    dist2 = cdist(values, values, "sqeuclidean")
    members = np.array(list(product(range(3), repeat=8)))[:, None, :] == np.arange(3)[:, None]
    sums = np.einsum("pci,ij,pcj->pc", members, dist2, members) / np.maximum(members.sum(axis=2), 1)
    model = KernelKMeans(3, random_state=rng).fit(values)
    assert model.inertia_ == pytest.approx(sums.sum(axis=1).min() / 2)


def test_lloyd_agrees_with_scikit_learn_from_the_same_start(rng):
    values = rng.normal(size=(60, 3))
    ours = KernelKMeans(3, algorithm="lloyd", init=values[:3]).fit(values)
    theirs = KMeans(3, init=values[:3], n_init=1, tol=0).fit(values)
    new = rng.normal(size=(20, 3))
    assert ours.labels_.tolist() == theirs.labels_.tolist()
    assert ours.transform(new) == pytest.approx(theirs.transform(new))
    assert ours.score(new) == pytest.approx(theirs.score(new))


@pytest.mark.parametrize("d", [2, 3])
@pytest.mark.parametrize("gamma", [0.1, 30])
def test_text_callables_and_matrices_give_the_same_model(rng, d, gamma):
    values, new = rng.normal(size=(20, d)), rng.normal(size=(9, d))
    kernels = [
        f"gaussian({gamma})",
        lambda x, y: rbf_kernel(x, y, gamma=gamma),
        lambda x, y: np.exp(-gamma * np.sum((x - y) ** 2)),
    ]
    given = KernelKMeans(3, kernel="precomputed", init=[0, 1, 2])
    given.fit(rbf_kernel(values, gamma=gamma))
    for kernel in kernels:
        model = KernelKMeans(3, kernel=kernel, init=[0, 1, 2]).fit(values)
        assert model.labels_.tolist() == given.labels_.tolist()
        assert model.inertia_ == pytest.approx(given.inertia_)
        assert (model.predict(new) == given.predict(rbf_kernel(new, values, gamma=gamma))).all()


def test_order_rotation_and_scale_do_not_matter(rng):
    values, order = blobs(rng), rng.permutation(24)
    rotation, _ = np.linalg.qr(rng.normal(size=(5, 5)))
    model = KernelKMeans(3, kernel="gaussian(1/median)", random_state=0)
    moved = model.fit_predict(1e-7 * values[order] @ rotation)
    assert adjusted_rand_score(model.fit_predict(values)[order], moved) == 1


def test_pipelines_and_searches(rng):
    values, truth = blobs(rng), np.repeat(range(3), 8)
    frame = pd.DataFrame(values[:, :3], columns=list("abc"))
    pipeline = make_pipeline(StandardScaler(), KernelKMeans(3)).set_output(transform="pandas")
    assert pipeline.fit(frame).predict(frame).tolist() == truth.tolist()
    folds = [(np.arange(0, 24, 2), np.arange(1, 24, 2))]
    search = GridSearchCV(
        KernelKMeans(kernel="precomputed"),
        {"n_clusters": [2, 3, 5]},
        scoring="adjusted_rand_score",
        cv=folds,
    )
    assert search.fit(values @ values.T, truth).best_score_ == 1


def test_later_changes_to_the_data_do_not_reach_the_model():
    values = column(1.0, 2, 10, 11)
    model = KernelKMeans().fit(values)
    values[:] = 0
    assert model.predict(column(1, 11)).tolist() == [0, 1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_clusters": 0}, "n_clusters must be a whole number"),
        ({"n_clusters": 5}, "from 1 to n_samples=4, got 5"),
        ({"algorithm": "ward"}, "algorithm must be 'hartigan' or 'lloyd'"),
        ({"n_init": 0}, "n_init must be"),
        ({"init": [0, 3], "n_init": 5}, "n_init=5 does not apply"),
        ({"init": [0, 0]}, "2 distinct row numbers"),
        ({"init": [[1.5], [10]]}, "starts from samples"),
        ({"kernel": "precomputed"}, "must be square"),
        ({"kernel": lambda x, y: x[0] - y[0]}, "symmetric"),
        ({"kernel": "rbf"}, "'rbf' is unknown"),
    ],
)
def test_bad_parameters_are_named(options, message):
    with pytest.raises(InputError, match=message):
        KernelKMeans(**options).fit(column(1, 2, 10, 11))


def test_too_many_samples_are_refused_before_any_matrix_is_made():
    with pytest.raises(InputError, match=r"200,000 samples need 1,280.0 GB"):
        KernelKMeans().fit(np.zeros((200_000, 1)))


def test_coordinates_are_the_principal_components(rng):
    values = blobs(rng)
    u, s, _ = np.linalg.svd(values - values.mean(axis=0), full_matrices=False)
    coordinates, shares = KernelSpace.of("linear", SamplePairs(values)).coordinates()
    assert np.abs(coordinates) == pytest.approx(np.abs(u * s)[:, :2])
    assert shares == pytest.approx(s[:2] ** 2 / (s @ s))


LINE = column(1.0, 2, 3, 11, 12, 13)
DISTANCES = cdist(LINE, LINE)


@pytest.mark.parametrize(
    "call",
    [
        lambda: KernelKMeans(kernel="precomputed").fit(DISTANCES),
        lambda: KernelKMeans(kernel="precomputed").fit(DISTANCES**2 + 1),
        lambda: KernelKMeans(kernel="precomputed").fit(1 - np.exp(-DISTANCES) + 1e-9 * np.eye(6)),
        lambda: KernelKMeans(kernel=cdist).fit(LINE),
        lambda: KernelKMeans(kernel="sqrt(dist2)").fit(LINE),
        lambda: cluster(LINE, 2, kernel="dist2"),
    ],
)
def test_distances_are_not_taken_for_a_kernel(call):
    with pytest.raises(InputError, match="these are distances"):
        call()


def test_the_kernel_suggested_for_distances_gives_k_means():
    model = KernelKMeans(kernel="precomputed").fit(-(DISTANCES**2) / 2)
    assert (model.labels_.tolist(), model.inertia_) == ([0, 0, 0, 1, 1, 1], 4)


def test_a_precomputed_kernel_offers_nothing_that_needs_the_samples():
    model = KernelKMeans().fit(LINE)
    names = ["cluster_centers_", "transform", "fit_transform", "score"]
    assert all(hasattr(model, name) for name in names)
    model.set_params(kernel="precomputed").fit(LINE @ LINE.T)
    assert not any(hasattr(model, name) for name in names)
