"""One seed gives the same counts however the work is shared out, cut short or resumed."""

import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import hdasym
from hdasym.common import progress
from hdasym.simulation.experiments import Chunk
from hdasym.verification.search import ExaminePart
from hdasym.verification.simulated import SimulateCase

CASE = "[[population]]\nn = 10\nmean = 1\nvariance = 1.9\n[[population]]\nn = 10\n"


def counts(seed=0, case=CASE, **options):
    return hdasym.simulate(case, [4096], 100_000, seed=seed, **({"jobs": 1} | options)).rows


@pytest.fixture
def chunks_run(monkeypatch):
    """Lists the chunks that run. Ctrl-C comes before chunk 3, the first time."""
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_WRITES", 0)
    run, seen = Chunk.run, []

    def watched(self):
        seen.append(self.index)
        if seen == [0, 1, 2, 3]:
            raise KeyboardInterrupt
        return run(self)

    monkeypatch.setattr(Chunk, "run", watched)
    with pytest.raises(KeyboardInterrupt):
        counts(resume="out")
    seen[:] = [None]
    return seen


def test_threads_give_the_counts_of_one_process():
    with ThreadPoolExecutor(3) as pool:
        assert counts(executor=pool) == counts() != counts(seed=1)


def test_resumed_run_skips_finished_chunks_and_cleans_up(chunks_run):
    resumed = counts(resume="out")
    assert chunks_run[1] == 3
    assert resumed == counts()
    assert not Path("out/.progress").exists()


def test_torn_last_line_is_done_again(chunks_run):
    (path,) = Path("out/.progress").iterdir()
    path.write_bytes(path.read_bytes()[:-5])
    assert counts(resume="out") == counts()
    assert chunks_run[1] == 2


@pytest.mark.parametrize("change", ["seed", "scenario", "version"])
def test_work_saved_for_something_else_is_not_reused(chunks_run, monkeypatch, change):
    if change == "version":
        monkeypatch.setattr(progress, "_fingerprint", lambda: b"another")
    case = CASE.replace("1.9", "1.8") if change == "scenario" else CASE
    counts(int(change == "seed"), case, resume="out")
    assert chunks_run[1] == 0


@pytest.mark.skipif(sys.platform != "linux", reason="uses process groups")
@pytest.mark.parametrize("stop", ["SIGKILL", "SIGINT"])
def test_command_resumes_after_a_signal(stop):
    Path("case.toml").write_text(CASE)
    replicates = 600_000
    command = [sys.executable, "-m", "hdasym", "simulate", "case.toml", "--dims", "4096"]
    command += ["--replicates", str(replicates), "--jobs", "2", "--json"]
    eager = "from hdasym.common import progress; progress._SECONDS_BETWEEN_WRITES = 0; "
    # A background job inherits an ignored SIGINT.
    eager += "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); "
    program = eager + "from hdasym.cli.main import main; raise SystemExit(main())"
    process = subprocess.Popen(
        [sys.executable, "-c", program, *command[3:]], start_new_session=True
    )
    while (
        process.poll() is None and sum(p.stat().st_size for p in Path().glob("reports/.*/*")) < 200
    ):
        time.sleep(0.01)
    os.killpg(process.pid, getattr(signal, stop))
    assert process.wait() in (130, -signal.SIGKILL)
    (row,) = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["rows"]
    (whole,) = hdasym.simulate(CASE, [4096], replicates, jobs=1).rows
    assert row == whole.to_dict()


def test_unwritable_folder_is_named(monkeypatch):
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_WRITES", 0)
    Path("taken").write_text("")
    with pytest.raises(hdasym.InputError, match="cannot keep progress in taken"):
        counts(resume="taken")


@pytest.mark.parametrize("users", [True, False])
def test_an_empty_folder_is_removed_only_if_it_was_made_for_the_progress(monkeypatch, users):
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_WRITES", 0)
    if users:
        Path("reports").mkdir()
    counts(resume="reports")
    assert list(Path().rglob("*")) == [Path("reports")] * users


CLAIM = '[claim]\nconsistent_iff = "Delta_Sigma < Delta"\n'


@pytest.mark.skipif(sys.platform != "linux", reason="uses process groups")
def test_a_killed_check_resumes_and_gives_the_unbroken_result(monkeypatch):
    Path("claim.toml").write_text(CLAIM)
    program = "from hdasym.common import progress; progress._SECONDS_BETWEEN_WRITES = 0; "
    program += "from hdasym.cli.main import main; main(['check', 'claim.toml', '--jobs', '2'])"
    process = subprocess.Popen([sys.executable, "-c", program], start_new_session=True)
    while process.poll() is None and not any(
        b"rungs" in path.read_bytes() for path in Path().glob("reports/.progress/*")
    ):
        time.sleep(0.01)
    os.killpg(process.pid, signal.SIGKILL)
    assert process.wait() == -signal.SIGKILL
    whole = hdasym.check("claim.toml", jobs=1)
    monkeypatch.setattr(ExaminePart, "run", None)  # the proof must not be needed again
    assert hdasym.check("claim.toml", jobs=1, resume="reports").to_json() == whole.to_json()
    assert whole.proved
    assert not Path("reports/.progress").exists()


def test_ctrl_c_leaves_a_check_to_resume_whatever_runs_in_between(monkeypatch):
    def interrupt(self):
        raise KeyboardInterrupt

    claim = "[parameters]\na = { reals = [1, 2] }\n[[population]]\nn = 2\nmean = 'a'\n"
    claim += "[[population]]\nn = 2\n[claim]\nholds = 'Delta > 0'\n"
    with monkeypatch.context() as patch:
        patch.setattr(SimulateCase, "run", interrupt)
        cut_short = hdasym.check(claim, jobs=1, resume="out")
    assert "run the same again to resume" in str(cut_short)
    assert hdasym.check(claim, jobs=1, effort=0.5, resume="out").proved
    monkeypatch.setattr(ExaminePart, "run", None)
    assert hdasym.check(claim, jobs=1, resume="out").proved
