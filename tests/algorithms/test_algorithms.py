from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from algorithms import plain
from algorithms.plain import groups
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from sklearn.cluster import KMeans
from sklearn.decomposition import KernelPCA

from hdasym.algorithms.base import CYCLE, EMPTY_CLUSTER, TIE, Kernels
from hdasym.algorithms.registry import ALGORITHMS, find_algorithm
from hdasym.common.errors import InputError

LINKAGES = ["single", "complete", "average", "ward", "madd"]
KERNELS = {
    "linear": lambda g, dist2: g,
    "cubic": lambda g, dist2: (1 + g) ** 3,
    "gaussian": lambda g, dist2: np.exp(-dist2 / 4),
    "indefinite": lambda g, dist2: np.sin(g),
}


def kernel_of(x, name="linear"):
    g = x @ x.swapaxes(-1, -2)
    own = np.einsum("...ii->...i", g)
    return KERNELS[name](g, own[..., :, None] + own[..., None, :] - 2 * g)


def on_a_line(*points):
    return kernel_of(np.array(points, float)[:, None])


def run(name, matrices, starts, ridge=0.0, slack=0.0):
    batch = np.ascontiguousarray(matrices, float).reshape(-1, *matrices.shape[-2:])
    kernels = Kernels(batch, np.zeros(len(batch)) + ridge, slack)
    return ALGORITHMS[name].run(kernels, np.atleast_2d(np.array(starts, np.intp)))


def some_starts(rng, name, batch, n, k):
    k = min(k, ALGORITHMS[name].most_classes or k)
    return np.array([rng.permutation(n)[:k] for _ in range(batch)])


def partitions(result):
    return [groups(labels) for labels in result.labels]


@pytest.mark.parametrize("name", ALGORITHMS)
def test_two_pairs_by_hand(name):
    assert run(name, on_a_line(1, 2, 10, 11), [0, 3]).labels.tolist() == [[0, 0, 1, 1]]


def test_lloyd_by_hand():
    assert run("lloyd", on_a_line(1, 2, 3, 50), [0, 3]).labels.tolist() == [[0, 0, 0, 1]]
    repaired = run("lloyd", on_a_line(1, 2, 10, 11), [0, 1])
    assert repaired.first.tolist() == [[0, 1, 1, 1]]
    assert repaired.labels.tolist() == [[0, 0, 1, 1]]


@pytest.mark.parametrize("name", ALGORITHMS)
@pytest.mark.parametrize("kernel", KERNELS)
def test_against_the_plain_definition(rng, name, kernel):
    # Among four points MADD ties exactly, even on continuous data.
    for n, k in [(7 if name == "madd" else 4, 2), (8, 2), (9, 3), (10, 5)]:
        batch = 1 if name == "kernel_pca" else 6
        matrices = kernel_of(rng.normal(size=(batch, n, 3)), kernel)
        starts = some_starts(rng, name, batch, n, k)
        result = run(name, matrices, starts)
        for b in range(batch):
            expected = plain.run(name, matrices[b].tolist(), starts[b])
            assert (expected is None) == bool(result.events[b] & CYCLE)
            assert expected is None or groups(result.labels[b]) == groups(expected)


@pytest.mark.parametrize("k", [2, 3, 5])
def test_linear_lloyd_against_scikit_learn(rng, k):
    data = rng.normal(size=(10, 30, 6))
    starts = some_starts(rng, "lloyd", 10, 30, k)
    result = run("lloyd", kernel_of(data), starts)
    for x, start, labels, events in zip(data, starts, result.labels, result.events, strict=True):
        if not events & EMPTY_CLUSTER:  # scikit-learn refills one
            assert (KMeans(k, init=x[start], n_init=1, tol=0).fit_predict(x) == labels).all()


@pytest.mark.parametrize("name", LINKAGES)
@pytest.mark.parametrize("k", [1, 2, 3, 7, 40])
def test_linkage_against_scipy(rng, name, k):
    x = rng.normal(size=(40, 4))
    if name == "madd":
        tree = hierarchy.linkage(squareform(plain.profiles(kernel_of(x).tolist())), "average")
    else:
        tree = hierarchy.linkage(x, name)
    expected = hierarchy.cut_tree(tree, k).ravel()
    assert partitions(run(name, kernel_of(x), range(k))) == [groups(expected)]


def test_kernel_pca_against_scikit_learn(rng):
    x = rng.normal(size=(30, 4))
    scores = KernelPCA(1, kernel="rbf", gamma=1 / 4).fit_transform(x).ravel()
    assert partitions(run("kernel_pca", kernel_of(x, "gaussian"), [0, 1])) == [groups(scores > 0)]


@pytest.mark.parametrize("name", ALGORITHMS)
def test_invariance_to_rotation_scaling_shifts_and_order(rng, name):
    x, f = rng.normal(size=(20, 12, 5)), rng.normal(size=12)
    starts, matrices = some_starts(rng, name, 20, 12, 3), kernel_of(x, "cubic")
    expected = partitions(run(name, matrices, starts))
    rotated = kernel_of(x @ np.linalg.qr(rng.normal(size=(5, 5)))[0], "cubic")
    for same in (rotated, 1e-200 * matrices, 1e200 * matrices, matrices + f + f[:, None]):
        assert partitions(run(name, same, starts)) == expected
    if name != "hartigan":  # which visits the points in order
        order = rng.permutation(12)
        result = run(name, matrices[:, order][:, :, order], np.argsort(order)[starts])
        assert [groups(labels[np.argsort(order)]) for labels in result.labels] == expected


@pytest.mark.parametrize("name", ALGORITHMS)
@pytest.mark.parametrize("ridge", [-0.3, 2.0, 50.0])
def test_a_ridge_kept_apart_equals_one_added(rng, name, ridge):
    matrices = kernel_of(rng.normal(size=(20, 10, 3)))
    starts = some_starts(rng, name, 20, 10, 3)
    added = run(name, matrices + ridge * np.eye(10), starts)
    assert partitions(run(name, matrices, starts, ridge)) == partitions(added)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_huge_ridge_of_either_sign_leaves_average_linkage_on_the_squares(rng, sign):
    matrix = kernel_of(rng.normal(size=(12, 3)))
    tree = hierarchy.linkage(squareform(plain.squares(matrix), checks=False), "average")
    expected = groups(hierarchy.cut_tree(tree, 3).ravel())
    assert partitions(run("average", matrix, range(3), sign * 1e40)) == [expected]


@pytest.mark.parametrize("name", ["lloyd", "hartigan"])
def test_one_matrix_serves_a_batch_of_starts(rng, name):
    matrix, starts = kernel_of(rng.normal(size=(12, 2))), some_starts(rng, name, 9, 12, 3)
    assert partitions(run(name, matrix, starts)) == [
        groups(plain.run(name, matrix.tolist(), start)) for start in starts
    ]


@pytest.mark.parametrize("name", ["lloyd", "hartigan"])
def test_ties_against_exact_fractions(rng, name):
    matrices = kernel_of(rng.integers(0, 3, size=(60, 8, 2)).astype(float))
    starts = some_starts(rng, name, 60, 8, 3)
    result = run(name, matrices, starts, slack=1e-9)
    assert (result.events & TIE).any()
    for matrix, start, labels in zip(matrices.tolist(), starts, result.labels, strict=True):
        exact = [[Fraction(x) for x in row] for row in matrix]
        assert labels.tolist() == plain.run(name, exact, start)


def test_hartigan_keeps_small_entries_beside_a_huge_one(rng):
    """Moving a point out must leave the small terms of a sum that it dominated."""
    logs = np.triu(rng.uniform(-300, 0, size=(40, 7, 7)), 1)
    matrices = np.exp(logs + logs.swapaxes(1, 2)) * (1 - np.eye(7))
    starts = some_starts(rng, "hartigan", 40, 7, 2)
    result = run("hartigan", matrices, starts, ridge=1.0)
    for b in np.flatnonzero(result.events == 0):
        exact = [[Fraction(x) for x in row] for row in (matrices[b] + np.eye(7)).tolist()]
        assert result.labels[b].tolist() == plain.hartigan(exact, starts[b])


def possible_cuts(gap, clusters, k):
    """Every partition that some way of breaking the ties leads to."""
    if len(clusters) == k:
        return {frozenset(map(frozenset, clusters))}
    gaps = {pair: gap(*pair) for pair in combinations(clusters, 2)}
    nearest = [pair for pair, value in gaps.items() if value < min(gaps.values()) + 1e-9]
    merged = ([c for c in clusters if c not in (a, b)] + [a + b] for a, b in nearest)
    return set().union(*(possible_cuts(gap, rest, k) for rest in merged))


@pytest.mark.parametrize("name", LINKAGES)
def test_tied_linkage_gives_a_possible_cut_and_reports_a_choice(rng, name):
    for _ in range(40):
        matrix, k = kernel_of(rng.integers(0, 4, size=(6, 2)).astype(float)), rng.integers(2, 5)
        cuts = possible_cuts(plain.gap_of(name, matrix.tolist()), [(i,) for i in range(6)], k)
        result = run(name, matrix, range(k), slack=1e-10)
        assert frozenset(groups(result.labels[0])) in cuts
        assert len(cuts) == 1 or result.events[0] & TIE


def test_single_linkage_does_not_jump_over_a_tied_point():
    assert partitions(run("single", on_a_line(0, 1, 2), [0, 1])) != [groups([0, 1, 0])]


def test_a_point_with_no_score_joins_the_first_that_has_one():
    result = run("kernel_pca", on_a_line(0, -0.1, 0.1), [0, 1], slack=1e-12)
    assert result.labels.tolist() == [[0, 0, 1]]
    assert result.events[0] == TIE


def test_an_emptied_cluster_stays_empty_under_lloyd_and_is_refilled_by_hartigan():
    lloyd = run("lloyd", on_a_line(0, 0, 5, 5), [0, 1, 2])
    assert lloyd.labels.tolist() == [[0, 0, 2, 2]]
    assert lloyd.events[0] == TIE | EMPTY_CLUSTER
    assert partitions(run("hartigan", on_a_line(0, 0, 5, 6), [0, 1])) == [groups([0, 0, 1, 1])]


def test_a_cycle_is_marked():
    """Under −x·y every point goes to the farther centre, so two clusters swap for ever."""
    assert run("lloyd", -on_a_line(1, 2, 10, 11), [0, 3]).events[0] == CYCLE


def test_unknown_and_unfit_algorithms_are_refused():
    with pytest.raises(InputError, match=r"'wards' is unknown\. Use one of: lloyd"):
        find_algorithm("wards", 2)
    with pytest.raises(InputError, match="at most 2 clusters, not 3"):
        find_algorithm("kernel_pca", 3)
