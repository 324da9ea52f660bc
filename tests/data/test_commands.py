import csv
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from hdasym import InputError
from hdasym.cli.main import main
from hdasym.clustering.algorithms import ALGORITHMS
from hdasym.data.clusters import cluster

NAMES = ["=1+1", "<script>x</script>", "$a_b$", *(f"p{i}" for i in range(9))]
TRUTH = [1, 2] * 6


@pytest.fixture
def frame():
    values = np.random.default_rng(0).normal(size=(12, 40)) + 5 * np.array(TRUTH)[:, None]
    frame = pd.DataFrame(values, index=NAMES).add_prefix("g")
    frame.assign(kind=["<b>", '"\\'] * 6).to_csv("t.csv")
    return frame


def run(capsys, *arguments):
    status = main([*arguments, "--json"])
    out, err = capsys.readouterr()
    return status, json.loads(out), err


def test_cluster_writes_named_labels_and_a_picture(frame, capsys):
    status, result, err = run(
        capsys, "cluster", "t.csv", "--clusters", "2", "--label-column", "kind"
    )
    assert (status, result["labels"], result["samples"], result["features"]) == (0, TRUTH, 12, 40)
    assert result["agreement"]["adjusted_rand"] == 1
    assert "12 samples × 40 features (text with commas; samples in rows" in err
    with Path("reports/cluster-labels.csv").open(newline="") as stream:
        assert list(csv.reader(stream))[1:3] == [["'=1+1", "1", "<b>"], [NAMES[1], "2", '"\\']]
    assert Path("reports/cluster.png").read_bytes().startswith(b"\x89PNG")
    page = Path("reports/cluster.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;x" in page
    assert "<script>x" not in page
    assert "<b>" not in page


def test_without_k_it_counts_first(frame):
    result = cluster(frame)
    assert (result.counted, list(result.labels), list(result.names)) == (True, TRUTH, NAMES)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_every_algorithm_clusters_a_table(frame, algorithm):
    assert list(cluster(frame, 2, kernel="laplace", algorithm=algorithm).labels) == TRUTH


def test_cubic_algorithms_refuse_many_samples():
    with pytest.raises(InputError, match="madd takes at most 3,000 samples"):
        cluster(np.zeros((3001, 1)), 2, algorithm="madd")


def test_advise_writes_a_scenario_that_simulate_runs(frame, capsys):
    status, result, _ = run(capsys, "advise", "t.csv", "--label-column", "kind", "--log")
    assert status == 0
    assert result["advice"][0]["predicted_error"] == 0
    assert result["source"]["steps"] == ["Took log2(x)."]
    assert "at d = 40" in Path("reports/fitted.toml").read_text(encoding="utf-8")
    status, simulated, _ = run(
        capsys,
        "simulate",
        "reports/fitted.toml",
        "--dims",
        "40",
        "--replicates",
        "50",
        "--jobs",
        "1",
    )
    assert (status, simulated["rows"][0]["failures"]) == (0, 0)


def test_advise_refuses_the_clusters_that_were_found(frame, capsys):
    Path("l.csv").write_text(
        "\n".join(
            ",".join(map(str, row))
            for row in [cluster(frame, 2).label_table().columns, *zip(NAMES, TRUTH, strict=True)]
        )
    )
    status, result, _ = run(capsys, "advise", "t.csv", "--labels", "l.csv")
    assert status == 2
    assert "needs real labels" in result["error"]
    assert not Path("reports").exists()


def test_linear_clustering_loads_no_slow_library(frame):
    code = (
        "import sys; from hdasym.data import clusters, reader; "
        "clusters.cluster(reader.read_table('t.csv'), 2); "
        "print({'sklearn', 'sympy', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
