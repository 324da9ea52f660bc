import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from sklearn.datasets import load_iris

from hdasym import count_clusters
from hdasym.hirota import catalan
from hdasym.spectrum.ensembles import gaussian_kernel


def plain_count(points, beta):
    values = np.linalg.eigvalsh(gaussian_kernel(points, beta))[::-1]
    for removed in range(len(values)):
        if all(
            np.sum(values[removed:] ** k) / len(values) <= c for k, c in ((2, 2), (3, 5), (4, 14))
        ):
            return removed
    raise AssertionError


def test_iris_against_a_recorded_run():
    count = count_clusters(load_iris().data, method="catalan")
    radii = [transition.radius for transition in count.transitions[:4]]
    assert radii == pytest.approx([13.104, 3.980, 1.937, 1.536], abs=1e-3)
    assert (count.clusters, count.runners_up[0]) == (2, 3)


def test_transitions_against_the_definition(rng):
    points = rng.normal(size=(90, 2)) + 8 * np.eye(3, 2).repeat(30, axis=0)
    transitions = count_clusters(points, method="catalan").transitions
    assert len(transitions) >= 3
    for step in transitions:
        assert plain_count(points, 0.999 * step.beta) <= step.count
        assert plain_count(points, 1.001 * step.beta) > step.count


def test_lifetimes_in_log_r_count_a_hexagon(rng):
    angles = np.repeat(np.arange(6) * np.pi / 3, 25)
    points = 20 * np.c_[np.cos(angles), np.sin(angles)] + rng.normal(size=(150, 2))
    assert count_clusters(points, method="catalan").clusters == 6


def test_the_largest_count_can_win(rng):
    points = rng.normal(size=(45, 200)) + 6 * rng.normal(size=(3, 200)).repeat(15, axis=0)
    count = count_clusters(points, method="catalan")
    assert (count.clusters, len(count.transitions)) == (3, 2)


def test_wide_noise_never_reaches_two(rng):
    count = count_clusters(rng.normal(size=(40, 500)), method="catalan")
    assert (count.clusters, count.transitions, count.regression) == (1, (), None)


def test_merge_radii_by_hand():
    squares = squareform(pdist([[0], [1], [5], [15]], "sqeuclidean"))
    assert catalan.merge_radii(squares).tolist() == [5, 2, 0.5]
