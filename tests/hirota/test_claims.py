import pickle
import subprocess
import sys

import numpy as np
import pytest
import sympy

from hdasym.hirota.claims import (
    CLAIMS,
    kernel_bulk,
    kernel_semidefinite,
    printed_mass,
    wishart_law,
    wishart_moments,
)
from hdasym.hirota.claims.limits import examine_limit
from hdasym.hirota.claims.verdict import CaseSetup
from hdasym.hirota.pages.claims import write_law
from hdasym.spectrum import law
from hdasym.spectrum.moments import RATIO, density_moment


def check(name, seed):
    return CLAIMS[name].check(seed=seed, effort=0.2, false_alarm=1e-3)


@pytest.mark.parametrize("name", CLAIMS)
def test_the_expected_verdict(name, seed):
    result = check(name, seed)
    assert result.verdict == result.expected, result.reason
    assert (result.counterexample is None) == (result.expected == "supported")
    assert pickle.loads(pickle.dumps(result)) == result == type(result).from_json(result.to_json())


def test_the_printed_mass_at_a_quarter(seed):
    cases = {case.parameters["ratio"]: case for case in check("printed-mass", seed).cases}
    assert "exactly 7/4" in cases["1/4"].finding
    assert cases["1"].outcome == "confirmed"


def test_the_right_atom_is_supported(seed, monkeypatch):
    monkeypatch.setattr(printed_mass, "ATOM", sympy.Max(0, 1 - 1 / RATIO))
    assert check("printed-mass", seed).verdict == "supported"


def test_an_indefinite_kernel_is_refuted(seed, monkeypatch):
    right = kernel_semidefinite.gaussian_kernel
    monkeypatch.setattr(kernel_semidefinite, "gaussian_kernel", lambda x, b: right(x, b).round(6))
    assert check("kernel-semidefinite", seed).verdict == "refuted"


def test_moments_that_are_wrong_by_three_percent_are_refuted(rng, monkeypatch):
    monkeypatch.setattr(wishart_moments, "density_moment", lambda k: density_moment(k) * 103 / 100)
    case = wishart_moments.examine(CaseSetup({"order": 2, "ratio": 1}, rng, 1e-3))
    assert case.outcome == "counterexample"


def test_a_wrong_law_is_not_confirmed(rng, monkeypatch):
    monkeypatch.setattr(
        wishart_law, "kolmogorov_distance", lambda v, r: law.kolmogorov_distance(v, 1.1 * r)
    )
    monkeypatch.setattr(kernel_bulk, "shift_and_scale", lambda b: (0, b * np.exp(-b)))
    monkeypatch.setattr(kernel_bulk, "SIZES", (16, 128))
    assert wishart_law.examine(CaseSetup({"ratio": 1}, rng, 0.1)).outcome == "undecided"
    parameters = {"N/d": 1, "βτ": 1, "noise": "normal"}
    assert kernel_bulk.examine(CaseSetup(parameters, rng, 0.1)).value > 0.5


@pytest.mark.parametrize(
    ("power", "lower_bound", "outcome"),
    [
        (-1, 0, "confirmed"),
        (-0.01, 0, "undecided"),
        (0, 0.5, "counterexample"),
        (-1, 0.5, "undecided"),
    ],
)
def test_only_a_proof_tells_slow_convergence_from_none(power, lower_bound, outcome, rng):
    def error(size):
        return rng.uniform(0.9, 1) * size**power

    case = examine_limit(
        CaseSetup({}, rng, 1e-9), error, [10, 100, 1000], tolerance=0.01, lower_bound=lower_bound
    )
    assert case.outcome == outcome
    assert case.rate == pytest.approx(power, abs=0.03)


def test_a_seed_pins_the_result_and_no_file_is_left(seed, tmp_path):
    assert check("radius-merges", seed) == check("radius-merges", seed)
    assert not list(tmp_path.iterdir())


def test_listing_the_claims_imports_nothing_heavy():
    code = "import sys, hdasym.hirota.claims; print({'numpy', 'sympy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize("name", ["leading-eigenvalues", "radius-merges"])
def test_the_page(name, tmp_path):
    result = check(name, 0)
    page = write_law(tmp_path, result, "hdasym verify")
    assert page.name == f"{name}.html"
    assert result.headline() in page.read_text()
    assert len(list(tmp_path.glob("*.csv"))) == (name == "radius-merges")
