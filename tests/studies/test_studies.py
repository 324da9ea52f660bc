from itertools import pairwise

import pytest

import hdasym
from hdasym.catalog.figure1 import figure1
from hdasym.common.workers import Workers

PLANE = {
    "parameters": {"a": {"reals": [0.5, 3]}, "s": {"reals": [-1, 9]}},
    "population": [{"n": 4, "mean": "a", "variance": "s"}, {"n": 4}],
}


@pytest.mark.parametrize(
    ("function", "options", "wording"),
    [
        (hdasym.compare, {"kernels": []}, "kernels: give a list of one or more"),
        (hdasym.compare, {"algorithms": "ward"}, "algorithms: give a list"),
        (hdasym.compare, {"jobs": 2, "executor": object()}, "jobs does not apply"),
        (hdasym.simulate_data, {"algorithm": "ward", "start": "random"}, "start does not apply"),
    ],
)
def test_an_argument_that_would_be_ignored_is_refused(function, options, wording):
    with pytest.raises(hdasym.InputError, match=wording):
        function("setting-a", **options)


def test_phase_boundary_is_the_parabola_and_the_error_follows_it(seed):
    result = hdasym.phase(PLANE, "a", "s", d="2**30", grid=6, replicates=50, seed=seed, jobs=1)
    assert len(result.boundary) > 5
    assert all(abs(abs(s - 1) - a * a) < 0.05 for a, s in result.boundary if s > 1)
    parabola = sorted(spot for spot in result.boundary if spot[1] > 1)
    assert set(pairwise(parabola)) <= {tuple(sorted(segment)) for segment in result.segments}
    for cell in result.cells:
        if cell.y < 0:
            assert cell.rung is None
        elif abs(cell.y - 1) != cell.x**2:
            assert cell.rung.failures == (0 if abs(cell.y - 1) < cell.x**2 else 50)


@pytest.mark.parametrize(
    ("x", "y", "message"), [("a", "a", "two different"), ("a", "t", "'t' is no parameter")]
)
def test_phase_refuses_wrong_axes(x, y, message):
    with pytest.raises(hdasym.InputError, match=message):
        hdasym.phase(PLANE, x, y)


def test_compare_answers_the_papers_question_for_setting_a(seed):
    case = hdasym.load("setting-a").fix({"r": 1})
    kernels = ["linear", "polynomial(2)", "polynomial(4)"]
    result = hdasym.compare(case, kernels=kernels, algorithms=["lloyd"], seed=seed, jobs=1)
    assert [entry.kernel for entry in result.ranking] == kernels[::-1]
    assert [entry.prediction for entry in result.ranking] == ["consistent"] * 2 + ["inconsistent"]
    # Full vectors give degree 4 an error of 0.05 at d = 2048.
    assert 1400 < result.ranking[0].needed[0].d < 3000


def test_figure1_has_96_exact_cells_and_its_continuation():
    result = figure1(Workers(1), seed=0, replicates=4)
    assert len(result.figure1) == 96
    assert {cell.sampler for cell in result.figure1} == {"direct"}
    assert max(cell.d for cell in result.continued) == 2**20
    consistent = {(c.setting, c.degree) for c in result.curves if c.prediction == "consistent"}
    assert consistent == {("a", 2), ("a", 3), ("a", 4), ("b", 1), ("b", 2), ("c", 1), ("c", 3)}


def test_tuning_finds_the_degree_that_needs_the_fewest_dimensions():
    """Opposite means cancel under an even degree, and a high odd one magnifies the noise."""
    opposite = {"population": [{"n": 3, "mean": 0.4}, {"n": 3, "mean": -0.4}]}
    options = {"algorithms": ["lloyd"], "replicates": 300, "jobs": 1}
    [best] = hdasym.compare(opposite, kernels=["polynomial(r)"], tune=True, **options).ranking
    assert (best.kernel, best.chosen) == ("polynomial(1)", {"r": "1"})


def test_a_range_in_the_kernel_is_chosen_and_one_in_the_data_is_refused():
    """With equal means only a kernel that is not too wide feels the variances."""
    classes = [{"n": 3, "variance": 3}, {"n": 3}]
    family = {"kernel": "gaussian(b/d)", "parameters": {"b": {"reals": [0.001, 1]}}}
    options = {"kernels": ["gaussian(b/d)"], "algorithms": ["ward"], "replicates": 300, "jobs": 1}
    [best] = hdasym.compare({**family, "population": classes}, **options).ranking
    assert best.prediction == "consistent"
    assert best.kernel != "gaussian(b/d)"
    assert hdasym.derive({"kernel": best.kernel, "population": classes, "algorithm": "ward"}).decay
    with pytest.raises(hdasym.InputError, match="needs one value for b"):
        hdasym.compare({**family, "population": [{"n": 3, "mean": "b"}, {"n": 3}]}, **options)
