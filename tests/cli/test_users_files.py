"""No command replaces or deletes a file of the user's, and none loses its own work for that."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from hdasym.cli.main import main

QUICK = ("--jobs", "1", "--effort", "0.1")
CLAIM = """[parameters]
a = {{ integers = [1, 2] }}
[[population]]
n = 2
mean = "a"
[[population]]
n = 2
[claim]
holds = "Delta {} 2*d"
"""
FALSE, MENDED = CLAIM.format("<"), CLAIM.format("!=")
SAVED = Path("reports/guess-counterexample.toml")


def check(text):
    Path("guess.toml").write_text(text)
    return main(["check", "guess.toml", *QUICK])


@pytest.fixture
def table(rng):
    points = rng.standard_normal((12, 30)) + np.repeat([0, 5], 6)[:, None]
    rows = [f"{'ab'[i // 6]}," + ",".join(map(str, row)) for i, row in enumerate(points)]
    return "\n".join(["label," + ",".join(f"x{j}" for j in range(30)), *rows])


def test_cluster_does_not_replace_its_input(table, capsys):
    Path("cluster-labels.csv").write_text(table)
    assert main(["cluster", "cluster-labels.csv", "--clusters", "2", "--out", "."]) == 0
    assert Path("cluster-labels.csv").read_text() == table
    assert len(Path("cluster-labels.new.csv").read_text().splitlines()) == 13
    said = capsys.readouterr().err
    assert "Labels: cluster-labels.new.csv" in said
    assert "kept cluster-labels.csv." in said


def test_an_edited_fitted_scenario_stays(table, capsys):
    Path("pilot.csv").write_text(table)
    Path("fitted.toml").write_text("# mine")
    options = ["--label-column", "label", "--kernel", "linear", "--out", ".", "--jobs", "1"]
    assert main(["advise", "pilot.csv", *options]) == 0
    assert Path("fitted.toml").read_text() == "# mine"
    assert "hdasym simulate fitted.new.toml" in capsys.readouterr().err


def test_a_mended_claims_counterexample_goes_even_after_a_replay():
    assert check(FALSE) == main(["check", str(SAVED), *QUICK]) == 1
    assert check(MENDED) == 0
    assert not SAVED.exists()


def test_an_edited_counterexample_stays_and_the_page_disowns_it(capsys):
    check(FALSE)
    SAVED.write_text(edited := "# mine\n" + SAVED.read_text())
    assert check(FALSE) == 1
    found = json.loads(Path("reports/guess.json").read_text())["counterexample"]
    assert Path(found["file"]).read_text() == found["scenario"] != edited
    assert check(MENDED) == 0
    assert [path.read_text() for path in SAVED.parent.glob("*.toml")] == [edited]
    assert "is not part of this report" in Path("reports/guess.html").read_text("utf-8")
    assert f"kept {SAVED}." in capsys.readouterr().err


def test_a_folder_from_an_earlier_release_keeps_every_file(capsys):
    check(FALSE)
    shutil.rmtree("reports/.hdasym")  # earlier releases kept no list
    before = {path: path.read_bytes() for path in Path("reports").rglob("*.*")}
    assert check(MENDED) == 0
    assert {path: path.read_bytes() for path in before} == before
    assert f"Report: {Path('reports/guess.new.html')}" in capsys.readouterr().err
    assert 'href="guess.new.json"' in Path("reports/guess.new.html").read_text("utf-8")


@pytest.mark.parametrize("out", ["file", "file/below", "read-only", "read-only/below"])
def test_an_unwritable_folder_is_refused_before_the_work(out, monkeypatch, capsys):
    Path("file").touch()
    Path("read-only").mkdir(0o555)
    if "read-only" in out and os.access("read-only", os.W_OK):
        pytest.skip("this user may write anywhere")
    monkeypatch.setattr("hdasym.cli.verify.run", lambda args: pytest.fail("the work began"))
    assert main(["verify", "--out", out]) == 2
    assert f"cannot write {Path(out)}" in capsys.readouterr().err


@pytest.mark.parametrize(("text", "status"), [(MENDED, 0), ("kernel = 1", 2)], ids=["0", "2"])
def test_closed_pipes_change_neither_the_status_nor_the_files(text, status):
    Path("guess.toml").write_text(text)
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "hdasym", "check", "guess.toml", *QUICK]
    assert subprocess.call(command, stdout=writer, stderr=writer) == status
    os.close(writer)
    assert Path("reports/guess.html").exists() == (status == 0)


def test_a_page_written_by_the_second_process_spares_the_users_file_and_says_so():
    Path("claim.toml").write_text(
        '[[population]]\nn = 2\n[[population]]\nn = 2\n[claim]\nholds = "d > 0"'
    )
    Path("claim.html").write_text("mine")
    command = [sys.executable, "-m", "hdasym", "check", "claim.toml", "--jobs", "2", "--out", "."]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "Report: claim.new.html" in done.stderr
    assert "kept claim.html" in done.stderr
    assert Path("claim.html").read_text() == "mine"
    assert "The claim" in Path("claim.new.html").read_text("utf-8")
