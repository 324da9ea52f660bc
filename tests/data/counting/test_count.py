import json
import pickle

import numpy as np
import pytest
from scipy.linalg import helmert
from scipy.signal import lfilter
from scipy.stats import ortho_group

from hdasym import InputError, count_clusters
from hdasym.cli.main import main
from hdasym.data.counting import count as count_module

METHODS = ["valley", "catalan"]


def blobs(rng, k, n=30, d=2):
    centres = 12 * np.array([divmod(i, 3) for i in range(k)])
    return rng.normal(size=(k * n, d)) + np.pad(centres, ((0, 0), (0, d - 2))).repeat(n, axis=0)


def wide(rng, k, shift=0.8):
    noise = lfilter([0.8], [1, -0.6], rng.normal(size=(k, 15, 600)))
    classes = noise * np.linspace(1, 1.7, k)[:, None, None] + shift * rng.normal(size=(k, 1, 600))
    return classes.reshape(-1, 600)


def rings(rng):
    angles = rng.uniform(0, 2 * np.pi, 200)
    circle = np.c_[np.cos(angles), np.sin(angles)]
    return circle * np.repeat([1, 3], [70, 130])[:, None] + 0.15 * rng.normal(size=(200, 2))


def close_lines(rng):
    """Chance gaps along each line are wider than the way to the next."""
    return np.c_[rng.uniform(0, 20, 300), np.arange(300) % 3] + 0.01 * rng.normal(size=(300, 2))


def with_outliers(rng):
    return np.r_[blobs(rng, 3), [[500, 500], [510, 500], [-900, 0]]]


KINDS = {
    "blobs": (lambda rng: blobs(rng, 5), 5),
    "groups far apart": (lambda rng: np.r_[blobs(rng, 2), blobs(rng, 2) + 1e6], 4),
    "a sentinel value": (lambda rng: np.r_[blobs(rng, 3), [[1e9, 0]]], 3),
    "a cluster for each dimension": (
        lambda rng: rng.normal(size=(168, 20)) + np.tile(helmert(21).T * 15, (8, 1)),
        21,
    ),
    "far background": (lambda rng: np.r_[blobs(rng, 3), 500 * rng.normal(size=(8, 2))], 3),
    "small sparse groups": (lambda rng: np.r_[blobs(rng, 1, 200), 4 * blobs(rng, 3, 8) + 99], 4),
    "one column": (lambda rng: blobs(rng, 2)[:, 1], 2),
    "noise features": (lambda rng: blobs(rng, 4, d=40), 4),
    "rings": (rings, 2),
    "close lines": (close_lines, 3),
    "outliers": (with_outliers, 3),
    "rounded": (lambda rng: blobs(rng, 3).round(), 3),
    "every row twice": (lambda rng: blobs(rng, 3).repeat(2, axis=0), 3),
    "wide": (lambda rng: wide(rng, 4), 4),
    "wide, with a wild row": (lambda rng: np.r_[wide(rng, 2), 9 * rng.normal(size=(1, 600))], 2),
    "two triplicates": (lambda rng: wide(rng, 2, shift=1.5)[::5], 2),
    "four triplicates": (lambda rng: wide(rng, 4, shift=1.5)[::5], 4),
    "variance only": (lambda rng: wide(rng, 2, shift=0), 2),
    "one normal": (lambda rng: rng.normal(size=(100, 2)) * [4, 1], 1),
    "one uniform": (lambda rng: rng.random((100, 2)), 1),
    "one rounded": (lambda rng: (2 * rng.normal(size=(100, 2))).round(), 1),
    "one wide": (lambda rng: wide(rng, 1), 1),
}


@pytest.mark.parametrize("kind", KINDS)
def test_the_usual_answer_is_the_true_count(kind, rng):
    make, truth = KINDS[kind]
    # Each kind was right for 95 to 100 of 100 samples. At 95%, this fails once in 450 runs.
    assert sum(count_clusters(make(rng)).clusters == truth for _ in range(12)) >= 9


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("d", [2, 100])
@pytest.mark.parametrize("scale", [1e-30, 7, 1e30])
def test_rescaling_rotating_shifting_and_reordering_change_nothing(method, d, scale, rng):
    points = blobs(rng, 3, n=15, d=d)
    moved = scale * (rng.permutation(points) @ ortho_group.rvs(d, random_state=rng) + 1e4)
    before, after = (count_clusters(x, method=method) for x in (points, moved))
    assert (before.clusters, before.runners_up[:1]) == (after.clusters, after.runners_up[:1])
    assert before.bulk.eigenvalues == pytest.approx(after.bulk.eigenvalues, rel=1e-2, abs=1e-3)


@pytest.mark.parametrize("scale", [1e-300, 1e300])
def test_extreme_scales(scale, rng):
    points = blobs(rng, 3)
    assert count_clusters(scale * points).clusters == count_clusters(points).clusters
    with pytest.raises(InputError, match="Rescale"):
        count_clusters(scale * points, method="catalan")


def test_repeats_of_equidistant_rows(rng):
    points = np.eye(25)[rng.integers(25, size=60)]
    assert count_clusters(points @ ortho_group.rvs(25, random_state=rng)).clusters == 1


def test_a_long_table_is_sampled_whatever_its_order(rng, monkeypatch):
    monkeypatch.setattr(count_module, "MOST_ROWS", {"valley": 150})
    points = blobs(rng, 4, n=500)
    first, second = count_clusters(points), count_clusters(rng.permutation(points))
    assert first.candidates[0].evidence == pytest.approx(second.candidates[0].evidence)
    assert "150 of the 2,000 rows were drawn at random." in first.remarks
    assert count_clusters(points, seed=1).view != first.view


@pytest.mark.parametrize("method", METHODS)
def test_identical_rows_are_one_cluster(method):
    count = count_clusters(np.full((20, 3), 0.1), method=method)
    assert str(count) == "1 cluster.\n\nAll the rows are identical."


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "points",
    [np.eye(12), np.array(list(np.ndindex(7, 7))), np.arange(30)],
    ids=["simplex", "grid", "line"],
)
def test_equally_spaced_rows(points, method):
    count = count_clusters(points, method=method)
    assert type(count).from_json(count.to_json()) == count
    assert count.clusters == 1 or method == "catalan"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (np.eye(3), "at least 4 samples, got 3"),
        ([0, 5] * 10, "the 20 rows hold only 2 distinct points"),
        (np.diag([*range(11), np.nan]), "1 missing cell.*feature '12' of sample '12'"),
        (np.diag([np.inf, *range(11)]), "infinite.*feature '1' of sample '1'"),
        (np.ma.masked_equal(np.arange(12), 3), "of sample '4'"),
        ([["a", 1]] * 12, "real numbers"),
        ("study.csv", "read_table"),
        (np.arange(12) * 1j, "complex"),
        (np.ones((12, 2, 2)), "samples × features"),
        (np.ones((12, 0)), "samples × features"),
    ],
)
def test_bad_data(data, message):
    with pytest.raises(InputError, match=message):
        count_clusters(data)


def test_bad_options():
    with pytest.raises(InputError, match="one of valley, catalan, got 'gap'"):
        count_clusters(np.eye(12), method="gap")
    with pytest.raises(InputError, match="seed: it must be an integer, 0 or more"):
        count_clusters(np.eye(12), seed=-1)


def test_the_data_are_left_alone_and_the_result_pickles(rng):
    points = blobs(rng, 2)
    copy = points.copy()
    count = count_clusters(points)
    assert (points == copy).all()
    assert pickle.loads(pickle.dumps(count)) == count


@pytest.mark.parametrize(
    ("method", "page", "figures"),
    [
        ("valley", "count", {"clusters", "lifetimes", "spectrum"}),
        ("catalan", "count-catalan", {"barcode", "diagram", "spectrum", "sweep"}),
    ],
)
def test_the_command_and_its_page(method, page, figures, tmp_path, capsys):
    lattice = np.array(list(np.ndindex(5, 5)))
    points = np.r_[lattice, lattice + np.array([40, 0]), lattice + np.array([20, 35])]
    np.savetxt("data.csv", points, delimiter=",", header="x,y", comments="")
    arguments = ["count", "data.csv", "--samples", "rows", "--method", method]
    assert main([*arguments, "--json", "--out", "out"]) == 0
    assert json.loads(capsys.readouterr().out)["clusters"] == 3
    assert "3 clusters, a clear choice" in (tmp_path / "out" / f"{page}.html").read_text()
    assert {path.stem for path in tmp_path.glob("out/*/*.pdf")} == figures


def test_one_cluster_is_never_a_clear_answer_from_few_rows(rng):
    results = [count_clusters(rng.normal(size=(12, 300))) for _ in range(10)]
    ones = [result for result in results if result.clusters == 1]
    assert any(result.candidates[0].margin >= count_module.CLEAR_MARGIN for result in ones)
    assert not any(result.clear for result in ones)


def test_only_a_denoised_count_says_that_noise_may_hide_classes(rng):
    assert "more classes than clusters" in str(count_clusters(wide(rng, 3)))
    assert "more classes than clusters" not in str(count_clusters(blobs(rng, 3)))
