import json
import subprocess
import sys
from concurrent.futures import BrokenExecutor
from pathlib import Path

import pytest

from hdasym.cli.main import COMMANDS, main
from hdasym.verification import search

CASE = '[[population]]\nn = 4\nmean = 1\nvariance = "3/2"\n[[population]]\nn = 4\n'
FALSE = 'kernel = "polynomial(2)"\n[claim]\nconsistent_if = "Delta_Sigma < Delta"\n'
QUICK = ("--jobs", "1", "--effort", "0.1")


@pytest.fixture
def run(capsys):
    def run(*arguments):
        status = main([*arguments, "--json"])
        return status, json.loads(capsys.readouterr().out)

    return run


def written(text, name="file.toml"):
    Path(name).write_text(text)
    return name


def test_derive_gives_the_papers_rho(run):
    rhos = [run("derive", "setting-a", "--set", f"r={r}")[1]["limits"]["rho"] for r in range(1, 5)]
    assert rhos == pytest.approx([1.6, 0.928, 0.707, 0.560], abs=6e-4)


def test_derive_for_a_kernel_prints_latex(capsys):
    assert main(["derive", "--kernel", "polynomial(r, xi)", "--latex"]) == 0
    assert r"\Delta_k =" in capsys.readouterr().out


def test_simulate_rows_and_no_files_unless_asked(run, tmp_path):
    status, result = run("simulate", written(CASE), "--dims", "32, 2^12,2⁴⁰", "--jobs", "1")
    rows = [(row["d"], row["replicates"], row["sampler"]) for row in result["rows"]]
    assert (status, rows) == (0, [(d, 2000, "block") for d in (32, 4096, 2**40)])
    assert [path.name for path in tmp_path.iterdir()] == ["file.toml"]
    run("simulate", "file.toml", "--dims", "32", "--out", "here")
    assert (tmp_path / "here" / "simulation.html").exists()


def test_counterexample_is_saved_replayed_and_left_as_it_is(run):
    status, result = run("check", written(FALSE), "--out", "out", *QUICK)
    saved = Path(result["counterexample"]["file"])
    assert (status, saved.parent) == (1, Path("out"))
    saved.write_text(text := "# a note of mine\n" + saved.read_text())
    assert run("check", str(saved), "--out", "out", *QUICK)[0] == 1
    assert saved.read_text() == text
    assert run("simulate", str(saved), "--dims", "2**30")[1]["rows"][0]["failures"] > 20


def test_earlier_counterexample_is_tried_first(run, monkeypatch):
    first = run("check", written(FALSE), *QUICK)[1]
    monkeypatch.setattr(search.ExaminePart, "run", None)  # no search may be needed
    again = run("check", "file.toml", "--seed", "5", *QUICK)[1]
    assert again["counterexample"]["parameters"] == first["counterexample"]["parameters"]


@pytest.mark.parametrize(
    ("claim", "status", "verdict"),
    [
        (["--holds", "Delta_k == Delta"], 0, "supported"),
        (["--kernel", "cosine", "--iff", "Delta > 0"], 1, "refuted"),
        (["--assume", "n_1 > 10", "--if", "Delta > 0"], 3, "undecided"),
    ],
)
def test_check_exit_status(run, claim, status, verdict):
    found, result = run("check", *claim, *QUICK)
    assert (found, result["verdict"]) == (status, verdict)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["check", "theorem2"], "Did you mean 'theorem-2'"),
        (["check"], "either a FILE"),
        (["check", "file.toml"], "claim: there is none"),
        (["check", "theorem-2", "--effort", "nan"], "effort"),
        (["check", "theorem-2", "--iff", "rho < 1"], "has its own kernel and claim"),
        (["derive", "--kernel", "gausian"], "Did you mean 'gaussian'"),
        (["derive"], "either a scenario or a kernel"),
        (["derive", "setting-a", "--set", "q=1"], "'q' is not one of its parameters"),
        (["simulate", "setting-a"], "--set r=VALUE"),
        (["simulate", "file.toml", "--dims", "2**1001"], "from 1 to 2"),
        (["simulate", "file.toml", "--dims", "9**9**9"], "tower of powers"),
        (["simulate", "file.toml", "--replicates", "1" + "0" * 12], "replicates"),
        (["simulate", "file.toml", "--sampler", "fast"], "sampler: 'fast' is unknown"),
        (["simulate", "file.toml", "--dims", "32", "--out", "file.toml"], "cannot write"),
        (["compare", "file.toml", "--algorithm", "kmeans"], "'kmeans' is unknown"),
        (["check", "--iff", "rho < 1 & Delta > 0"], "Join conditions with and"),
        (["simulate", "file.toml", "--bogus"], "unrecognized arguments"),
        (["verify", "theorem-9"], "not in the catalogue"),
        (["check", "kernel-bulk", "--kernel", "nonsense((("], "--kernel does not apply"),
        (["check", "kernel-bulk", "--set", "a=1"], "--set does not apply"),
        (["check", "--holds", "d > 0", "--algorithm", "ward"], "do not apply to --holds"),
        (["check", "--if", "true", "--algorithm", "ward", "--start", "random"], "--start does not"),
        (["check", "--if", "true", "--kernel", ""], "--kernel: its value is empty"),
        (["check", "--if", "true", "--if", "false"], "--if: it is given twice"),
        (["derive", "--kernel", "a*xy", "--set", "a=2"], "--set needs a FILE"),
        (["derive", "--kernel", "xy", "--latex"], "--latex does not apply with --json"),
        (["derive", "setting-a", "--set", "r=1", "--set", "r =2"], "r is given twice"),
        (["simulate", "file.toml", "--dims", "8", "--dims=16"], "--dims: it is given twice"),
        (["simulate", "file.toml", "--jobs", "2", "--scheduler", "a"], "--jobs does not apply"),
        (["cluster", "x.csv", "-k", "2", "--clusters", "3"], "--clusters: it is given twice"),
        (["count", "x.csv", "--classes", "a", "--classes", "b"], "--classes: it is given twice"),
        (["verify", "theorem-2", "--false"], "--false would leave out theorem-2"),
        (["new", "file.toml"], "exists, and is left as it is"),
    ],
)
def test_bad_input_gives_status_2_and_its_cause(run, arguments, message):
    written(CASE)
    status, result = run(*arguments)
    assert status == 2
    assert message in result["error"]
    assert Path("file.toml").read_text() == CASE


def test_every_assumption_holds(run):
    assumed = ["--assume", "n_1 > 5 or n_1 > 6", "--assume", "n_2 > 5"]
    status, result = run("check", "--holds", "n_1 + n_2 > 11", *assumed, *QUICK)
    assert status == 0
    assert result["statement"].startswith("Assume (n_1 > 5 or n_1 > 6) and (n_2 > 5).")


def test_a_file_whose_start_has_no_effect_runs_with_a_warning(capsys):
    assert main(["derive", written(f'algorithm = "ward"\nstart = "random"\n{CASE}')]) == 0
    assert "warning: file.toml: start has no effect on ward" in capsys.readouterr().err


@pytest.mark.parametrize("error", [MemoryError, BrokenExecutor])
def test_running_out_of_memory_is_not_called_a_bug(run, monkeypatch, error):
    def fail(*arguments, **options):
        raise error

    monkeypatch.setattr("hdasym.cli.simulate.simulate", fail)
    status, result = run("simulate", written(CASE))
    assert status == 2
    assert "Use fewer --jobs" in result["error"]


def test_starter_file_is_a_true_conjecture(run):
    assert run("new")[0] == 0
    assert run("check", "conjecture.toml", *QUICK)[1]["verdict"] == "supported"


def test_catalogue_has_enough_true_and_false_claims(run):
    claims = [claim for claim in run("list")[1]["claims"] if claim["topic"] != "Hirota"]
    assert len(claims) >= 25
    assert sum(claim["expected"] == "refuted" for claim in claims) >= 6


def test_verify_writes_a_page_a_claim_and_is_repeatable(run, monkeypatch):
    from hdasym.cli import verify

    few = [entry for entry in verify.entries() if entry.name in ("theorem-2", "opposite-means")]
    monkeypatch.setattr(verify, "entries", lambda: few)
    status, result = run("verify", *QUICK)
    assert (status, [c["verdict"] for c in result["claims"]]) == (0, ["supported", "refuted"])
    summary = [Path("reports/README.md"), *Path("reports/summary").iterdir()]
    before = [path.read_bytes() for path in summary]
    run("verify", *QUICK)
    assert [path.read_bytes() for path in summary] == before
    for name in ("index.html", "theorem-2.html", "opposite-means-counterexample.toml"):
        assert Path("reports", name).exists()


def test_unexpected_verdict_gives_status_1(run, monkeypatch):
    from hdasym.cli import verify
    from hdasym.verification.records import Entry

    monkeypatch.setattr(verify, "entries", lambda: [Entry("opposite-means", "", "", "supported")])
    assert run("verify", *QUICK)[0] == 1


def test_phase_and_compare_write_their_pages(run):
    run("new")
    plane = ["conjecture.toml", "--set", "r=2", "--x", "a", "--y", "s", "--grid", "4"]
    assert len(run("phase", *plane, "--jobs", "1")[1]["cells"]) == 16
    ranking = run("compare", written(CASE), "--algorithm", "ward", "--jobs", "1")[1]["ranking"]
    assert len(ranking) == 5
    assert {"phase.html", "comparison.html"} <= {path.name for path in Path("reports").iterdir()}


def test_a_reader_that_stops_early_is_no_fault():
    command = [sys.executable, "-m", "hdasym", "list"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_help_loads_no_heavy_library():
    program = (
        "import contextlib, sys\nfrom hdasym.cli.main import main\n"
        f"for name in {list(COMMANDS)}:\n"
        "    with contextlib.suppress(SystemExit): main([name, '--help'])\n"
        "assert not {'numpy', 'sympy', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True, capture_output=True)


def test_a_long_check_shows_each_stage(monkeypatch, capsys):
    monkeypatch.setattr("hdasym.common.workers._QUIET_SECONDS", {False: 0})
    assert main(["check", "--holds", "Delta >= 0", *QUICK]) == 0
    assert "proving and searching" in capsys.readouterr().err
