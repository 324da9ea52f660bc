"""The predicted error, its limit and its order, against exact values and full vectors."""

import math

import pytest
from scipy.stats import norm
from simulation.oracle import log10_error, three_points

import hdasym
from hdasym.simulation.error_rates import measure
from hdasym.simulation.experiments import Experiment
from hdasym.theory.analysis import Analysis
from hdasym.theory.predicted import PredictedError
from hdasym.theory.prediction import predict

GAMMA, COMMON_T = {"noise": "gamma(2)"}, {"noise": "t(6)", "correlation": "equal(1/2)"}


def two(first, second=None, n=4, **top):
    return {"population": [{"n": n, **first}, {"n": n, **(second or {})}], **top}


def predicted(document):
    analysis = Analysis(hdasym.load(document))
    return PredictedError(analysis, predict(analysis))


@pytest.mark.parametrize(("d", "mean", "variance"), [(1000, 0.3, 1), (4000, 0.5, 1.2)])
def test_prediction_agrees_with_the_exact_error(d, mean, variance):
    exact = 10 ** log10_error(d, mean, variance)
    assert 0.1 < exact < 0.4
    assert predicted(three_points(mean, variance)).at(d) == pytest.approx(exact, abs=0.02)


def test_prediction_follows_the_exact_error_into_the_tail():
    error = predicted(three_points(1)).at(800, floor=-20)
    assert math.log10(error) == pytest.approx(log10_error(800, 1), abs=1)


@pytest.mark.parametrize(
    "document",
    [
        # To first order in its noise, this kernel's error would be off by a tenth.
        two({"mean": 0.45, "variance": 1.1}, kernel="gaussian(6/d)", algorithm="ward"),
        two({"mean": 0.3}, {"mean": -0.25}, kernel="polynomial(4, d)"),
        two({"mean": 0.3}, algorithm="centroid", n=2),
        two({"mean": 0.6}, start="random"),
        {"population": [{"n": 3, "mean": m} for m in (0, 0.35, -0.35)], "algorithm": "hartigan"},
    ],
)
def test_prediction_agrees_with_the_simulation(document):
    simulated = measure(Experiment(hdasym.load(document), 1000, 5, "exact"), 20_000).error
    assert 0.02 < simulated < 0.98
    assert predicted(document).at(1000) == pytest.approx(simulated, abs=0.03)


def test_prediction_has_the_third_moments_of_skewed_noise():
    """Under gamma noise a point's length and its step toward the other class are correlated."""
    skewed = {"noise": "gamma(4)"}
    for side in (1, -1):
        document = two({"mean": side * 1.1, "variance": 2, **skewed}, skewed, n=2)
        simulated = measure(Experiment(hdasym.load(document), 1200, 5, "exact"), 4000).error
        assert predicted(document).at(1200) == pytest.approx(simulated, abs=0.025)


@pytest.mark.parametrize(
    "document",
    [
        two({"mean": 0.4, "noise": "t(3)"}),
        two({"mean": 0.4, "noise": "t(4.2)"}),
        two({"mean": 0.4, "noise": "two_point(0.002)"}),
        two({"mean": 0.4, "noise": "elliptical_t(9)"}),
        two({"mean": 0.4, "correlation": "equal(0.1)"}),
        two({"mean": 0.4, "correlation": "ar1(0.99)"}),
        two({"mean": 0.4, "variance": [60, 1]}, blocks=[1]),
    ],
)
def test_there_is_no_prediction_where_the_noise_is_far_from_normal(document):
    assert predicted(document).at(1000) is None


@pytest.mark.parametrize(("gap", "tolerance"), [(2, 0.03), (16, 0.4)])
def test_limit_in_the_critical_window_is_a_normal_tail(gap, tolerance):
    """With Δ = gap·√d, the one margin of three points has the variance 12·d."""
    limit = hdasym.derive(three_points(f"sqrt({gap})*d**(-1/4)")).limit_error
    # Step 3 cannot move a point here: each is far nearer to a centre that it is part of.
    exact = norm.sf(gap / math.sqrt(12))
    assert math.log10(limit) == pytest.approx(math.log10(exact), abs=tolerance)


@pytest.mark.parametrize(
    ("document", "limit"),
    [
        (two({"mean": 1}), 0),
        (two({"mean": 0.5, "variance": 3}), 1),
        # The gap is lost in the noise, but too slowly for any d to show the limit.
        (two({"mean": "d**(-0.2501)"}), None),
        (two({"mean": 1, "noise": "elliptical_t(5)"}), None),
    ],
)
def test_limit_is_given_only_where_it_is_known(document, limit):
    assert hdasym.derive(document).limit_error == limit


def test_limit_where_only_a_margin_between_three_classes_is_a_tie():
    """Merging classes 1 and 2 costs as much as merging class 3, so either comes first."""
    classes = [{"n": 2}, {"n": 2, "mean": 1}, {"n": 2, "mean": 10, "variance": 2}]
    limit = predicted({"algorithm": "ward", "population": classes}).limit
    assert limit == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize(
    ("document", "decay"),
    [
        (two({"mean": 1}), "exp(-c*d)"),
        (two({"mean": 1}, {"mean": -1}, kernel="polynomial(3)"), "exp(-c*d)"),
        (two({"mean": "d**(-0.225)"}, kernel="gaussian"), "exp(-c*d**(1/10))"),
        (two({"mean": "log(d)*d**(-1/4)"}), "exp(-c*log(d)**4)"),
        (two({"mean": 1, "variance": ["d**0.6", 1]}, blocks=[1]), "exp(-c*d**(2/5))"),
        (two({"mean": 1, "noise": "gamma(2)"}), "exp(-c*sqrt(d))"),
        (two({"mean": 1, "noise": "t(6)"}), "c/d**2"),
        (two({"mean": "d**0.1", "noise": "elliptical_t(5)"}), "c/sqrt(d)"),
        (two({"mean": 0.5, "variance": 3}), None),
        # The margin is d^0.7, and one gamma variable moves it by √d times its value.
        (
            two({"mean": ["sqrt(d)", 0], "variance": "2 - d**-0.3"}, GAMMA, blocks=[1]),
            "exp(-c*d**(1/5))",
        ),
        # The margin is d², and the common factor's square adds d times its value to ‖e‖².
        (two({"mean": ["sqrt(d)", "-sqrt(d)"]}, COMMON_T, blocks=["d/2"]), "c/d**3"),
        # The corner is only d^0.1 deviations away, and beyond it the kernel is far steeper.
        (two({"mean": 1}, kernel="xy + d*max(dist2 - 3*d - d**0.6, 0)"), None),
    ],
)
def test_order_of_decay(document, decay):
    assert hdasym.derive(document).decay == decay


def test_order_of_decay_under_a_spike_is_that_of_the_exact_error():
    """Between these dimensions −log of the error should grow as d^0.4, not as d."""
    logs = [log10_error(d, 1, spike=d**0.6) for d in (10**5, 10**6)]
    assert math.log10(logs[1] / logs[0]) == pytest.approx(0.4, abs=0.03)


def test_predictions_do_not_depend_on_the_replicates():
    runs = (
        hdasym.simulate(two({"mean": 0.4}), [1000, 10**6], replicates, seed=seed, jobs=1)
        for seed, replicates in ((0, 1), (7, 300))
    )
    one, other = ([row.predicted for row in run.rows] for run in runs)
    assert one == other
    assert 0.1 < one[0] < 0.9
    assert one[1] == 0


@pytest.mark.parametrize(("power", "prediction"), [("1", "inconsistent"), ("0.999", "consistent")])
def test_a_spike_of_order_d_misleads_the_cosine_kernel(power, prediction):
    classes = [{"mean": [0, m], "variance": [f"d**{power}", 1]} for m in (3, -3)]
    case = hdasym.load(two(*classes, n=3, kernel="cosine", blocks=[1]))
    assert predict(Analysis(case)).prediction == prediction


def test_a_tie_beside_a_spike_is_not_taken_for_a_failure():
    """Class 3's cosine is 1/2 + d^(−1/4)/2, so it merges before classes 1 and 2, at 1/2."""
    classes = [
        {"n": 10, "mean": [0, 2, 2, 0, 0, 0], "variance": 0},
        {"n": 10, "mean": [0, 2, 0, 2, 0, 0], "variance": 0},
        {"n": 2, "mean": [0, 0, 0, 0, "1 + d**-0.25", 0], "variance": [0, 0, 0, 0, 1, 0]},
        {"n": 1, "mean": [0, 0, 0, 0, 0, 1], "variance": ["d", 0, 0, 0, 0, 0]},
    ]
    top = {"kernel": "cosine", "algorithm": "single", "blocks": [1, *["d/5"] * 4]}
    case = hdasym.load({"population": classes, **top})
    assert predict(Analysis(case)).prediction != "inconsistent"
