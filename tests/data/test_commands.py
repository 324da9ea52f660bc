import csv
import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from hdasym import InputError, advise, count_clusters
from hdasym.algorithms.registry import ALGORITHMS
from hdasym.cli.main import main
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


def test_numpy_integers_serve_as_arguments(frame):
    result = cluster(frame, np.int64(2), starts=np.int64(3), seed=np.int64(1))
    assert json.loads(result.to_json())["seed"] == 1


@pytest.mark.parametrize(
    ("name", "value"), [("clusters", 2.5), ("starts", 0), ("starts", 10**6 + 1), ("seed", -1)]
)
def test_bad_counts_are_named(frame, name, value):
    with pytest.raises(InputError, match=f"{name}: it must be an integer.*not {value}"):
        cluster(frame, **{"clusters": 2, name: value})


def test_advise_gives_commands_that_run(frame, capsys):
    options = "--label-column", "kind", "--log", "--ignore", "g1", "--classes", "<b>", '"\\'
    status, result, err = run(capsys, "advise", "t.csv", *options, "--top", "40")
    assert status == 0
    assert result["advice"][0]["predicted_error"] == 0
    assert "Took log2(x)." in result["source"]["steps"]
    _, found, _ = run(capsys, *shlex.split(re.search("Best method: hdasym (.*)", err)[1]))
    assert (found["source"], found["labels"]) == (result["source"], TRUTH)
    assert all(found[key] == result["runnable"][0][key] for key in ("kernel", "algorithm"))
    assert "at d = 39" in Path("reports/fitted.toml").read_text(encoding="utf-8")
    command = shlex.split(re.search("Fitted scenario: hdasym (.*)", err)[1])
    status, simulated, _ = run(capsys, *command, "--replicates", "50", "--jobs", "1")
    assert (status, simulated["rows"][0]["failures"]) == (0, 0)


def test_advise_prints_no_command_when_every_method_fails(rng, capsys):
    values = rng.normal(size=(80, 5)) + 50 * (np.arange(80) % 2)[:, None]
    pd.DataFrame(values).add_prefix("g").assign(label=np.arange(80) // 40).to_csv("t.csv")
    assert main(["advise", "t.csv", "--label-column", "label", "--kernel", "linear"]) == 0
    out, err = capsys.readouterr()
    assert "No method tried is likely" in out
    assert "Best method" not in out + err


@pytest.mark.parametrize("call", [cluster, count_clusters, lambda data: advise(data, TRUTH)])
@pytest.mark.parametrize(
    ("title", "cells"),
    [
        ("label", TRUTH),
        ("Class", [np.nan, *TRUTH[1:]]),
        ("group", ["a", "b"] * 6),
        ("Unnamed: 0", range(12)),
        ("patient_id", range(500, 620, 10)),
    ],
)
def test_names_and_labels_in_a_frame_are_never_features(frame, call, title, cells):
    with pytest.raises(InputError, match=re.escape(f"frame.drop(columns=['{title}'])")):
        call(frame.assign(**{title: cells}))


def test_the_column_given_as_labels_is_never_a_feature(frame):
    frame = frame.assign(y=TRUTH)
    with pytest.raises(InputError, match="not measurements, in 'y'"):
        advise(frame, frame["y"])


def test_measurements_under_such_titles_stay(frame):
    frame = frame.rename(columns={"g0": "target", "g1": "protein"}).assign(reads=TRUTH)
    assert cluster(frame, 2).features == count_clusters(frame).features == 41


def test_a_count_that_cannot_be_made_asks_for_k(frame):
    for few in (frame[:3], np.tile(frame[:4], (3, 1))):
        with pytest.raises(InputError, match=r"count needs.*--clusters K"):
            cluster(few)


def test_a_count_of_one_is_no_denial_of_classes():
    values = np.random.default_rng(0).normal(size=(40, 100))
    assert re.match("No gap was found.*overlap.*--clusters K", cluster(values).headline())
    assert cluster(values, 1).headline() == "The 40 samples form one cluster."


@pytest.mark.parametrize("algorithm", ["kernel_pca", "ward"])
def test_the_page_says_which_components_were_used(frame, capsys, algorithm):
    run(capsys, "cluster", "t.csv", "--clusters", "2", "--algorithm", algorithm)
    page = Path("reports/cluster.html").read_text(encoding="utf-8")
    assert ("used all the components" in page) == (algorithm == "ward")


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
        "clusters.cluster(reader.read_table('t.csv')); "
        "print({'sklearn', 'sympy', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("cluster t.csv -k 2 --algorithm ward --starts 5", "--starts does not apply"),
        ("cluster t.csv --algorithm kernel_pca --starts 5", "--starts does not apply"),
        ("advise t.csv --label-column kind --sheet Data", "--sheet does not apply"),
        ("count t.csv --labels t.csv --label-column kind", "--labels only to choose samples"),
    ],
)
def test_an_option_without_effect_is_refused(frame, capsys, command, message):
    status, result, _ = run(capsys, *command.split())
    assert status == 2
    assert message in result["error"]
