"""A fault planted in one witness is reported by the other, and never becomes a verdict."""

import json

import numpy as np
import pytest

import hdasym
from hdasym.algorithms import kmeans
from hdasym.algorithms import registry as algorithms
from hdasym.cli.main import main
from hdasym.simulation import experiments
from hdasym.theory.geometry import Geometry
from hdasym.verification import cases, search, simulated

CONJECTURE = """
[parameters]
a = { reals = [0.5, 3] }
s = { reals = [1, 12] }
[[population]]
n = 4
mean = "a"
variance = "s"
[[population]]
n = 4
[claim]
consistent_iff = "s - 1 < a**2"
"""


@pytest.fixture(autouse=True)
def no_plans_kept():
    experiments._prepared.cache_clear()
    yield
    experiments._prepared.cache_clear()


def check(seed=0):
    return hdasym.check(CONJECTURE, seed=seed, effort=0.2, jobs=1)


def test_without_a_fault_the_claim_is_supported(seed):
    assert check(seed).verdict == "supported"


def test_fault_in_the_analysis(monkeypatch, seed):
    """k(x, x) is taken at twice its expected argument."""
    arguments = Geometry.arguments

    def doubled(self, entry):
        return {name: x * (1 + (entry.b is None)) for name, x in arguments(self, entry).items()}

    monkeypatch.setattr(Geometry, "arguments", doubled)
    with pytest.raises(hdasym.SuiteFault, match="analysis and the simulation disagree"):
        check(seed)


def forgetful(kernels, starts):
    """It starts from the first two points, which are of one class."""
    return kmeans.lloyd(kernels, np.tile([0, 1], (len(starts), 1)))


def test_fault_in_the_algorithm_gives_exit_status_4(monkeypatch, tmp_path, capsys):
    monkeypatch.setitem(algorithms.ALGORITHMS, "lloyd", algorithms.Algorithm(forgetful, True))
    (tmp_path / "c.toml").write_text(CONJECTURE)
    assert main(["check", "c.toml", "--jobs", "1", "--effort", "0.2", "--json"]) == 4
    result = json.loads(capsys.readouterr().out)
    assert (result["verdict"], result["counterexample"]) == ("undecided", None)


def test_interrupted_search_is_undecided_and_keeps_its_cases(monkeypatch):
    run, heard = simulated.SimulateCase.run, []

    def interrupted(self):
        if len(heard) == 2:
            raise KeyboardInterrupt
        heard.append(run(self))
        return heard[-1]

    monkeypatch.setattr(simulated.SimulateCase, "run", interrupted)
    result = check()
    assert (result.verdict, result.reason) == ("undecided", "The search was interrupted.")
    assert result.cases == tuple(heard)


def test_analysis_that_never_ends_is_undecided(monkeypatch):
    def endless(analysis, event):
        while True:
            pass

    monkeypatch.setattr(cases, "predict", endless)
    monkeypatch.setattr(search, "MOST_SECONDS", 0.2)
    result = check()
    assert result.verdict == "undecided"
    assert "ran out of time" in result.reason
