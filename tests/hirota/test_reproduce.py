import pytest

from hdasym import count_clusters
from hdasym.hirota import reproduce
from hdasym.hirota.pages.tables import write_hirota
from hdasym.hirota.reproduce import TABLES, recompute


def test_the_printed_tables():
    one, two, three, four = (recompute(*item) for item in TABLES.items())
    assert (round(one.fit.slope, 4), one.follows) == (-0.4020, False)
    assert (round(two.fit.slope, 4), two.follows) == (-0.4646, True)
    assert [life.count for life in three.lives[:2]] == [2, 3]
    assert four.lives[0].count == 3
    assert max(three.deviation, four.deviation) < 1e-5


def test_the_reproduction_and_its_page(seed, tmp_path, monkeypatch):
    monkeypatch.setattr(reproduce, "REPLICATES", 1)
    monkeypatch.setattr(reproduce, "DESIGNS", reproduce.DESIGNS[:2])
    result = reproduce.reproduce_hirota(count_clusters, seed=seed)
    assert result.reruns[0].catalan_counts == result.reruns[0].default_counts == (3,)
    assert all(rerun == pytest.approx(printed, abs=0.2) for printed, rerun in result.triangle)
    assert "Table 1 gives slope −0.4020" in write_hirota(tmp_path, result, "hdasym").read_text()
