"""The classifiers' rules, beside the simulation and beside false variants of their theorems."""

import pytest
from random_scenarios import random_document

import hdasym
from hdasym.algorithms.registry import CLASSIFIERS
from hdasym.simulation.error_rates import measure
from hdasym.simulation.experiments import Experiment
from hdasym.theory.analysis import Analysis
from hdasym.theory.horizon import Horizon
from hdasym.theory.prediction import predict
from hdasym.theory.rules import CLASSIFIER_RULES
from hdasym.verification import wording


def scenario(name, *classes, **keys):
    tables = [dict(zip(("n", "mean", "variance"), values, strict=True)) for values in classes]
    return hdasym.load({"algorithm": name, "population": tables, **keys})


def error(case, d, seed, replicates=100):
    return measure(Experiment(case, d, seed), replicates).error


def test_every_classifier_has_a_rule():
    assert set(CLASSIFIERS) == set(CLASSIFIER_RULES)


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_certain_predictions_match_the_simulation_in_random_cases(name, rng, seed):
    classifier, checked = CLASSIFIERS[name], 0
    while checked < 4:
        keys = random_document(rng, plain=True) | {"algorithm": name, "start": "one-per-class"}
        tables = keys["population"][: classifier.most_classes]
        tables = [x | {"n": max(x["n"], classifier.least_size)} for x in tables]
        case = hdasym.load(keys | {"population": tables})
        finding = predict(Analysis(case))
        if finding.certain and (d := Horizon(case, finding.margins).dimension(300, 8, 2**30)):
            found = error(case, d, seed, 30)
            assert found in (None, finding.prediction == "inconsistent"), case
            checked += found is not None


@pytest.mark.parametrize(
    ("name", "classes", "prediction", "low", "high"),
    [
        # The bias is 4/2 − 1/1, which equals Δ.
        *((x, [(1, 0, 1), (2, 1, 4)], "inconsistent", 0.3, 0.7) for x in ("centroid", "svm")),
        ("svm", [(1, 0, 1), (2, 1, "3.999")], "consistent", 0, 0),
        ("svm", [(1, 0, 1), (2, 1, "4.001")], "inconsistent", 1, 1),
        ("svm", [(3, 0, 0), (2, 1, 2)], "inconsistent", 0.3, 0.7),
        ("svm_corrected", [(2, 0, 1), (3, "1/10", 9)], "consistent", 0, 0),
        ("svm_corrected", [(2, 0, 1), (3, 0, 9)], "inconsistent", 0.5, 0.95),
        ("centroid_corrected", [(2, 0, 1), (2, "d**(-1/4)", 1)], "inconsistent", 0.2, 0.8),
        ("nearest_neighbour", [(3, 0, 1), (1, 1, 3)], "inconsistent", 1, 1),  # unlike a linkage
        ("nearest_neighbour", [(2, 0, 1), (2, 1, 2)], "inconsistent", 0.2, 0.7),
        *((x, [(2, 1, 0), (2, 1, 0)], "inconsistent", 1, 1) for x in CLASSIFIERS),
    ],
)
def test_thresholds_ties_and_lone_points(name, classes, prediction, low, high, seed):
    case = scenario(name, *classes)
    assert predict(Analysis(case)).prediction == prediction
    assert low <= error(case, 2**44, seed, 200) <= high


@pytest.mark.parametrize(("factor", "wrong"), [("0.99", 0), ("1.01", 1)])
def test_the_svms_threshold_holds_where_not_every_point_is_a_support_vector(factor, wrong, seed):
    """Class 1 varies along the line between the means by more than in all other directions."""
    case = scenario("svm", (5, 0, [1, "1/d"]), (2, ["sqrt(d)", 0], f"2*{factor}"), blocks=[1])
    finding = predict(Analysis(case))
    assert (finding.prediction == "inconsistent", finding.certain) == (wrong, True)
    assert error(case, 2**44, seed) == wrong


def test_an_svm_that_does_not_exist_is_not_called_consistent(seed):
    """Δ_k exceeds the bias, but each β is negative."""
    classes, kernel = [(3, 0, "1/4"), (3, "sqrt(3)", "1/4")], "dist2/d - (dist2/d)**2"
    centres, svm = (scenario(x, *classes, kernel=kernel) for x in ("centroid", "svm"))
    assert (predict(Analysis(centres)).prediction, error(centres, 2**40, seed)) == ("consistent", 0)
    assert (predict(Analysis(svm)).prediction, error(svm, 2**40, seed)) == ("undecided", 1)


def test_reports_speak_of_misclassification():
    case = scenario("svm", (2, 0, 1), (2, 1, 1), claim={"consistent_if": "Delta_k > 0"})
    simulated = hdasym.simulate(case, [16], 20, jobs=1)
    assert "a new point is misclassified" in simulated.headline()
    assert "recover" not in f"{simulated} {wording.statement(case)} {wording.event(case)}"
