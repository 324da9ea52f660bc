import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.stats import binomtest

from hdasym import count_clusters
from hdasym.data.counting import rotations


def test_the_batched_linkage_is_scipys(rng):
    tables = rng.normal(size=(3, 9, 4))
    costs, labels = rotations._ward(tables)
    for table, own in zip(tables, costs, strict=True):
        assert own == pytest.approx(linkage(table, "ward")[::-1, 2] ** 2 / 2)
    theirs = fcluster(linkage(tables[0], "ward"), 3, "maxclust")
    assert len(set(zip(labels[1], theirs, strict=True))) == len(set(labels[1])) == 3


@pytest.mark.parametrize("deviations", [[1], [9, 1], [1] * 50, [20] + [1] * 50])
def test_the_p_value_is_uniform_for_any_covariance(deviations, rng, monkeypatch):
    monkeypatch.setattr(rotations, "ROTATIONS", 49)
    tables = deviations * rng.normal(size=(300, 6, len(deviations)))
    rejected = sum(rotations.rotation_test(table, rng)[0] <= 0.2 for table in tables)
    assert binomtest(rejected, 300, 0.2).pvalue > 1e-4


def test_a_wild_row_is_no_group_and_hides_none(rng):
    rows = rng.normal(size=(7, 400)) + np.repeat([0, 3, 0], [3, 3, 1])[:, None]
    rows[6] *= 30
    count = count_clusters(rows)
    assert (count.clusters, [piece for *_, piece in count.view].count(0)) == (2, 1)
    assert type(count).from_json(count.to_json()) == count
