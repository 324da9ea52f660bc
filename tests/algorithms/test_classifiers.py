"""The classifiers, beside scikit-learn and their definitions."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.svm import SVC

import hdasym
from hdasym.algorithms.base import TIE, Kernels
from hdasym.algorithms.registry import CLASSIFIERS
from hdasym.algorithms.replicates import classes_of

UNSURE = -2  # libsvm's own score is too near zero


def expected(name, data, sizes):
    """The labels of the new points, each the last of its class, under the linear kernel."""
    new = np.cumsum(np.add(sizes, 1)) - 1
    old, classes = np.delete(data, new, axis=0), classes_of(sizes)
    if name == "nearest_neighbour":
        return KNeighborsClassifier(1).fit(old, classes).predict(data[new])
    if name == "centroid":
        return NearestCentroid().fit(old, classes).predict(data[new])
    groups = [old[classes == c] for c in range(len(sizes))]
    centres, bias = np.array([x.mean(axis=0) for x in groups]), np.zeros(len(sizes))
    if name.endswith("corrected"):
        bias = np.array([x.var(axis=0, ddof=1).sum() / len(x) for x in groups])
    if name == "centroid_corrected":
        return (cdist(data[new], centres, "sqeuclidean") - bias).argmin(axis=1)
    score = SVC(kernel="linear", C=1e9, tol=1e-8).fit(old, classes).decision_function(data[new])
    score -= (bias[0] - bias[1]) / ((centres[0] - centres[1]) ** 2).sum()
    return np.where(abs(score) < 1e-4, UNSURE, score > 0)


def outcomes(name, matrices, sizes, ridge=0.0, slack=0.0):
    kernels = Kernels(np.array(matrices, float), np.full(len(matrices), ridge), slack)
    classifier = CLASSIFIERS[name]
    return classifier.outcomes(kernels, classifier.starts(None, sizes, len(matrices)), sizes)


@pytest.mark.filterwarnings("ignore")  # scikit-learn's, about classes of one point
@pytest.mark.parametrize("name", CLASSIFIERS)
def test_labels_are_scikit_learns(name, rng):
    """With d near N many points are not support vectors."""
    classifier, wrong = CLASSIFIERS[name], 0
    for _ in range(50):
        k = classifier.most_classes or rng.integers(2, 5)
        sizes = (*rng.integers(classifier.least_size, 8, k - 1).tolist(), int(rng.integers(2, 8)))
        truth, d = classes_of(classifier.drawn(sizes)), sum(sizes) * rng.choice([1, 2, 20])
        spread = rng.uniform(0.3, 2, k)[truth, None] * rng.uniform(0, 1, d) ** 3
        data = rng.normal(size=(k, d))[truth] / d**0.5 + spread * rng.normal(size=(len(truth), d))
        ridge, want = rng.choice([0, 5]), expected(name, data, sizes)
        found = outcomes(name, [data @ data.T - ridge * np.eye(len(data))], sizes, ridge)
        assert ((found.answers[0] == want) | (want == UNSURE)).all()
        assert found.failed[0] == (found.answers[0] != np.arange(k)).any()
        wrong += found.failed[0]
    assert 5 < wrong < 47


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_huge_ridge_takes_no_digits(name, rng):
    sizes = (3, 5) if name.endswith(("corrected", "neighbour")) else (4, 4)
    data = rng.normal(size=(200, 10, 30))
    grams = data @ data.transpose(0, 2, 1)
    large, huge = (outcomes(name, grams, sizes, ridge).answers for ridge in (1e9, 1e250))
    assert (large == huge).all()
    assert 0.3 < huge.mean() < 0.7


def test_only_the_nearest_points_set_the_svms_boundary():
    """The hulls end at 1 and 3, so the boundary is at 2. The centres put it at −2."""
    points = np.array([[-19, 1, 1.9, 3, 7, 2.1], [-19, 1, 2.1, 3, 7, 1.9]])
    grams = points[:, :, None] * points[:, None]
    assert outcomes("svm", grams, (2, 2)).answers.tolist() == [[0, 1], [1, 0]]
    assert outcomes("centroid", grams, (2, 2)).answers.tolist() == [[1, 1], [1, 1]]


@pytest.mark.parametrize("name", ["svm", "svm_corrected"])
def test_a_replicate_with_no_svm_fails(name):
    overlapping, apart = np.array([[0, 4, -9, 3, 5, 9], [0, 1, 0, 8, 9, 9]])
    grams = [np.outer(overlapping, overlapping), np.outer(apart, apart) - np.eye(6)]
    assert (outcomes(name, grams, (2, 2)).answers == -1).all()


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_tie_goes_to_the_first_class(name):
    points = np.array([-2, -1, 0, 1, 2, 0])
    found = outcomes(name, [np.outer(points, points)], (2, 2), slack=1e-6)
    assert (found.answers.tolist(), found.events.tolist()) == ([[0, 0]], [TIE])


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_the_simulated_error_is_that_of_full_vectors(name, rng, seed):
    sizes, d, count = (2, 5), 60, 200
    tables = [{"n": 2, "variance": 1.44}, {"n": 5, "mean": 0.7}]
    row = hdasym.simulate(
        {"algorithm": name, "population": tables}, [d], 4000, seed=seed, jobs=1
    ).rows[0]
    truth = classes_of((3, 6))[:, None]
    data = 0.7 * truth + np.where(truth, 1, 1.2) * rng.normal(size=(count, 9, d))
    error = np.mean([(expected(name, x, sizes) != [0, 1]).any() for x in data])
    assert abs(error - row.error) < 4.5 * np.sqrt(row.error * (1 - row.error) * 1.1 / count)
    assert row.error / 2 <= row.misclustered <= row.error


@pytest.mark.parametrize(
    ("name", "sizes", "words"),
    [
        ("svm", (2, 2, 2), "svm separates 2 classes, not 3"),
        ("svm_corrected", (2, 2, 2), "separates 2 classes"),
        ("svm_corrected", (2, 1), "needs 2 points or more in each, not 1"),
        ("centroid_corrected", (1, 3, 3), "needs 2 points or more in each, not 1"),
    ],
)
@pytest.mark.parametrize("command", [hdasym.derive, hdasym.simulate])
def test_classes_for_which_it_is_not_defined_are_refused(name, sizes, words, command):
    with pytest.raises(hdasym.InputError, match=words):
        command({"algorithm": name, "population": [{"n": n} for n in sizes]})


def test_a_table_cannot_be_clustered_with_a_classifier(rng):
    with pytest.raises(hdasym.InputError, match="'svm' is a classifier"):
        hdasym.cluster(rng.normal(size=(8, 20)), 2, algorithm="svm")
