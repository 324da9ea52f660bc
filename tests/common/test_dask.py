"""A real scheduler and two worker processes, on the loopback address."""

import json
import os
import signal
import threading
import time
from pathlib import Path

import pytest

import hdasym
from hdasym.cli.main import main

distributed = pytest.importorskip("distributed")
CASE = "[[population]]\nn = 10\nmean = 1\nvariance = 1.9\n[[population]]\nn = 10\n"


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=2,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            local_directory=str(tmp_path_factory.mktemp("dask")),
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_commands_give_the_local_results(client, capsys):
    Path("case.toml").write_text(CASE)
    main(["new"])
    for command in (
        "simulate case.toml --dims 512,2**40 --replicates 40000",
        "phase conjecture.toml --set r=2 --x a --y s --grid 3",
        "check conjecture.toml --effort 0.1",
        "verify opposite-means gap-of-order-root-d",
    ):
        results = []
        for where in (["--jobs", "1"], ["--scheduler", client.scheduler.address]):
            capsys.readouterr()
            assert main([*command.split(), *where, "--json"]) == 0
            results.append(json.loads(capsys.readouterr().out))
        assert results[0] == results[1]


def test_worker_killed_mid_run_changes_nothing(client):
    killed = []

    def kill_a_busy_worker():
        for _ in range(3000):
            if busy := [address for address, tasks in client.processing().items() if tasks]:
                killed.append(client.run(os.getpid, workers=busy[:1])[busy[0]])
                return os.kill(killed[0], signal.SIGKILL)
            time.sleep(0.01)
        return None

    killer = threading.Thread(target=kill_a_busy_worker)
    killer.start()
    shared = hdasym.simulate(CASE, [4096], 300_000, executor=client)
    assert killed
    killer.join()
    assert shared.rows == hdasym.simulate(CASE, [4096], 300_000, jobs=1).rows


def test_work_that_the_scheduler_cancels_is_not_called_a_bug(client, capsys, monkeypatch):
    submit = distributed.Client.submit

    def cancelled(*arguments, **options):
        future = submit(*arguments, **options, workers=["nobody"])
        future.cancel()
        return future

    monkeypatch.setattr(distributed.Client, "submit", cancelled)
    Path("case.toml").write_text(CASE)
    assert (
        main(["simulate", "case.toml", "--dims=64", "--scheduler", client.scheduler.address]) == 2
    )
    assert "stopped, or cancelled the work" in capsys.readouterr().err
