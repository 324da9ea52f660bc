"""Files that earlier releases wrote still open whole. Never write these samples again."""

import json
import pkgutil
import zipfile
from importlib import import_module
from pathlib import Path

import pytest

import hdasym
from hdasym.common.records import Result

ARCHIVES = {
    release: zipfile.Path(Path(__file__).with_name(f"written-by-{release}.zip"))
    for release in ("0.1.0", "0.2.0")
}
RECORDS = {
    name: value
    for module in pkgutil.walk_packages(hdasym.__path__, "hdasym.")
    if ".records" in module.name
    for name, value in vars(import_module(module.name)).items()
    if isinstance(value, type) and issubclass(value, Result)
}
RENAMED = {"Comparison": "MethodComparison"}


def within(new, old):
    """`new` without any fields that were added since."""
    if isinstance(old, dict):
        return {key: within(new[key], value) for key, value in old.items()}
    if isinstance(old, list):
        return [within(*pair) for pair in zip(new, old, strict=True)]
    return new


def written_by(release, file):
    return (ARCHIVES[release] / file).read_text("utf-8")


every_release = pytest.mark.parametrize("release", ARCHIVES)


@every_release
@pytest.mark.parametrize("name", [x.stem for x in ARCHIVES["0.2.0"].glob("*.json")])
def test_a_result_keeps_every_value_and_prints(release, name):
    text = written_by(release, f"{name}.json")
    result, stored = RECORDS[RENAMED.get(name, name)].from_json(text), json.loads(text)
    assert stored["versions"]["hdasym"] == release
    assert within(json.loads(result.to_json()), stored) == stored
    assert str(result).startswith(result.headline())


@every_release
def test_a_counterexample_still_refutes_its_claim(release):
    case = hdasym.load(written_by(release, "counterexample.toml"))
    assert (case.kernel.text, case.sizes, case.ranges) == ("polynomial(2)", (2, 2), {})
    assert case.document["claim"] == {"consistent_if": "Delta_Sigma < Delta"}
    assert hdasym.check(case, jobs=1).verdict == "refuted"


@every_release
def test_a_fitted_scenario_still_runs(release):
    case = hdasym.load(written_by(release, "fitted.toml"))
    assert case.sizes == (6, 6)
    assert hdasym.simulate(case, [8], 20, jobs=1).rows[0].replicates == 20


def test_the_starter_scenario_keeps_its_ranges_and_claim():
    case = hdasym.load(written_by("0.2.0", "scenario.toml"))
    assert list(case.ranges) == ["r", "a", "s"]
    assert case.document["claim"] == {"assume": "Delta_k > 0", "consistent_iff": "rho < 1"}
    assert hdasym.derive(case.fix({"r": 1, "a": 3, "s": 1})).prediction == "consistent"


def test_advice_without_runnable_methods_gets_them_on_loading():
    stored = json.loads(written_by("0.2.0", "Advice.json"))
    expected = {(r["kernel"], r["algorithm"]): r["predicted_error"] for r in stored.pop("runnable")}
    advice = RECORDS["Advice"].from_json(json.dumps(stored))
    assert {(r.kernel, r.algorithm): r.predicted_error for r in advice.runnable} == expected
    assert advice.recommended().predicted_error == min(expected.values())
    assert RECORDS["Advice"].from_json(advice.to_json()) == advice
