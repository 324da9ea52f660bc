"""Verdicts that rest on errors too small to count."""

import hdasym
from hdasym.verification import simulated

ALWAYS = {"claim": {"consistent_if": "true"}}


def test_a_spike_of_order_d_leaves_a_tiny_error_that_refutes():
    classes = [{"n": 3, "mean": [0, m], "variance": ["d", 1]} for m in (4, -4)]
    document = {"kernel": "cosine", "blocks": [1], "population": classes}
    result = hdasym.check(document | ALWAYS, jobs=1)
    assert result.verdict == "refuted"
    assert all(0 < rung.estimate[0] < 1e-3 for rung in result.counterexample.case.rungs)


def test_a_confirmation_shows_the_error_falling_past_what_counting_sees():
    result = hdasym.check({"population": [{"n": 2, "mean": 0.5}, {"n": 2}], **ALWAYS}, jobs=1)
    [curve] = result.curves
    errors = [rung.estimate[0] for rung in curve.rungs if rung.estimate[0]]
    assert result.verdict == "supported"
    assert errors == sorted(errors, reverse=True)
    assert min(rung.estimate[2] for rung in curve.rungs) < 1e-5


def test_a_level_error_withholds_support_from_a_mistaken_analysis(monkeypatch):
    """The simulation is given a gap that stops growing against the noise; the analysis is not."""
    claim = {"population": [{"n": 2, "mean": 0.5}, {"n": 2}], **ALWAYS}
    level = hdasym.load({"population": [{"n": 2, "mean": "min(0.5, 4*d**(-1/4))"}, {"n": 2}]})
    experiment = simulated.Experiment
    monkeypatch.setattr(simulated, "Experiment", lambda _, *a, **k: experiment(level, *a, **k))
    result = hdasym.check(claim, jobs=1)
    assert result.verdict == "undecided"
    assert "stops falling" in result.reason
