"""Files that release 0.1.0 wrote still open whole. Never write these samples again."""

import json
import pkgutil
import zipfile
from importlib import import_module
from pathlib import Path

import pytest

import hdasym
from hdasym.common.records import Result

ARCHIVE = zipfile.Path(Path(__file__).with_name("written-by-0.1.0.zip"))
RECORDS = {
    name: value
    for module in pkgutil.walk_packages(hdasym.__path__, "hdasym.")
    if ".records" in module.name
    for name, value in vars(import_module(module.name)).items()
    if isinstance(value, type) and issubclass(value, Result)
}


def within(new, old):
    """`new` without any fields that were added since."""
    if isinstance(old, dict):
        return {key: within(new[key], value) for key, value in old.items()}
    if isinstance(old, list):
        return [within(*pair) for pair in zip(new, old, strict=True)]
    return new


@pytest.mark.parametrize("name", [x.stem for x in ARCHIVE.iterdir() if x.suffix == ".json"])
def test_a_result_keeps_every_value_and_prints(name):
    text = (ARCHIVE / f"{name}.json").read_text("utf-8")
    result, stored = RECORDS[name].from_json(text), json.loads(text)
    assert within(json.loads(result.to_json()), stored) == stored
    assert str(result).startswith(result.headline())


def test_a_counterexample_still_refutes_its_claim():
    case = hdasym.load((ARCHIVE / "counterexample.toml").read_text("utf-8"))
    assert (case.kernel.text, case.sizes, case.ranges) == ("polynomial(2)", (2, 2), {})
    assert case.document["claim"] == {"consistent_if": "Delta_Sigma < Delta"}
    assert hdasym.check(case, jobs=1).verdict == "refuted"


def test_a_fitted_scenario_still_runs():
    case = hdasym.load((ARCHIVE / "fitted.toml").read_text("utf-8"))
    assert case.sizes == (6, 6)
    assert hdasym.simulate(case, [8], 20, jobs=1).rows[0].replicates == 20
