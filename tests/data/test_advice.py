import numpy as np
import pytest
from msgspec import structs

import hdasym
from hdasym import InputError
from hdasym.algorithms.base import Kernels
from hdasym.algorithms.registry import ALGORITHMS
from hdasym.data.advice import advise
from hdasym.data.clusters import cluster
from hdasym.data.fitted import fitted_scenario
from hdasym.data.kernels import KernelSpace
from hdasym.data.pairs import SamplePairs
from hdasym.data.records.advice import Advice
from hdasym.data.subsampling import ErrorEstimator
from hdasym.data.table import DataTable
from hdasym.model.expressions import d as dimension

LABELS = np.repeat(["a", "b"], 10)


def sample(rng, delta, spike=0.0, n=10, d=200, batch=()):
    """Δ lies on the first axis. The next three have variance 1 + `spike`."""
    values = rng.normal(size=(*batch, 2 * n, d))
    values[..., 1:4] *= (1 + spike) ** 0.5
    values[..., n:, 0] += delta**0.5
    return values


def true_error(rng, algorithm, delta, spike):
    values = sample(rng, delta, spike, batch=(600,))
    kernels, starts = Kernels(values @ values.mT, np.zeros(600), 0.0), np.tile([0, 10], (600, 1))
    wrong = (ALGORITHMS[algorithm].run(kernels, starts).labels != (LABELS == "b")).mean(axis=1)
    return np.minimum(wrong, 1 - wrong).mean()


@pytest.mark.parametrize(("delta", "spike"), [(40, 0), (100, 40)])
def test_predictions_match_fresh_samples_and_their_errors_are_honest(rng, delta, spike):
    truth, predictions, errors = true_error(rng, "lloyd", delta, spike), [], []
    for values in sample(rng, delta, spike, batch=(40,)):
        estimator = ErrorEstimator([np.arange(10), np.arange(10, 20)], rng)
        estimate = estimator.run(KernelSpace.of("linear", SamplePairs(values)), ["lloyd"])[0]
        predictions.append(estimate.error)
        errors.append(estimator.standard_error(estimate))
    assert 0.1 < truth < 0.35  # Neither 0 nor a guess would pass.
    assert np.mean(predictions) == pytest.approx(truth, abs=0.04)
    assert 0.6 < np.mean(errors) / np.std(predictions) < 2.5


def test_clear_classes_work_and_noise_does_not(rng):
    clear = advise(sample(rng, 2000), LABELS, kernels=["linear"])
    assert clear.headline().startswith("Clustering should work")
    assert (clear.advice[0].predicted_error, clear.advice[0].exact_recovery) == (0, 1)
    assert clear.advice[0].upper > 0.1  # Twenty samples cannot show more.
    assert "exactly what k-means finds" in str(clear)
    noise = advise(sample(rng, 0), LABELS)
    assert all(row.outlook != "works" for row in noise.advice + noise.runnable)
    assert not noise.labels_are_k_means


def test_rho_below_one_is_no_promise(rng):
    result = advise(sample(rng, 100, spike=100, n=30), np.repeat([0, 1], 30), kernels="linear")
    lloyd = next(row for row in result.advice if row.algorithm == "lloyd")
    assert lloyd.predicted_error > 0.25  # The true ρ is 0.
    assert all(fit.effective_dimension < 25 for fit in result.classes)
    assert "ρ < 1 is no promise" in str(result)


def test_a_difference_in_spread_alone_puts_madd_first(rng):
    values = sample(rng, 0)
    values[10:] *= 2
    result = advise(values, LABELS, kernels="linear")
    lloyd = next(row for row in result.advice if row.algorithm == "lloyd")
    assert (result.advice[0].algorithm, result.advice[0].outlook) == ("madd", "works")
    assert (lloyd.outlook, lloyd.worse_than_best) == ("fails", True)
    assert result.separations[0].reading() == "above 1"


def real_error(values, labels, method):
    found = cluster(values, 2, kernel=method.kernel, algorithm=method.algorithm).labels
    wrong = np.mean(np.array(found) - 1 != labels)
    return min(wrong, 1 - wrong)


def with_outlier(rng, n):
    """Two clear classes, and one sample so far out that splitting it off is k-means's optimum."""
    values = sample(rng, 400, n=n, d=20)
    values[0, 1] += 40 * n**0.5
    return values, np.repeat([0, 1], n)


def test_the_recommendation_is_not_misled_by_starts_from_the_labels(rng):
    values, labels = with_outlier(rng, 60)
    result = advise(values, labels, kernels="gaussian(1/median)")
    started, restarted = (
        next(row for row in rows if (row.kernel, row.algorithm) == ("linear", "hartigan"))
        for rows in (result.advice, result.runnable)
    )
    assert started.predicted_error < 0.1
    assert real_error(values, labels, restarted) == pytest.approx(59 / 120)
    # Half of 0.49, and half of the 70% of subsamples that hold the outlier.
    assert restarted.predicted_error == pytest.approx(0.42, abs=0.04)
    best = result.recommended()
    assert (best.kernel, real_error(values, labels, best) < 0.02) == ("gaussian(1/median)", True)
    assert f"should work on data like these. The best, {best}," in result.headline()
    assert "linear kernel works too" not in str(result)
    assert "started, using the labels, from one sample of each class" in str(result)


def test_the_linear_kernel_is_offered_only_if_it_works(rng):
    result = advise(sample(rng, 2000), LABELS, kernels="cosine")
    best = structs.replace(result.runnable[0], kernel="cosine")
    for outlook in ("works", "cannot tell"):
        rows = (best, structs.replace(result.runnable[0], outlook=outlook))
        text = str(structs.replace(result, runnable=rows))
        assert ("linear kernel works too, with hartigan: 0%" in text) == (outlook == "works")


def test_a_method_that_cluster_would_refuse_is_not_recommended(rng, monkeypatch):
    monkeypatch.setattr("hdasym.data.search.MAX_SAMPLES_CUBIC", 19)
    result = advise(sample(rng, 100), LABELS, kernels="linear")
    algorithms = {row.algorithm for row in result.runnable}
    assert algorithms == {"hartigan", "single", "complete", "average", "ward"}


def test_the_result_is_ranked_repeatable_and_survives_json(rng):
    values, labels = rng.normal(size=(15, 30)), np.repeat(list("abc"), [4, 5, 6])
    result = advise(values, labels, kernels=["laplace"], seed=3, jobs=1)
    errors = [row.predicted_error for row in result.advice]
    assert errors == sorted(errors)
    assert ("linear", "lloyd") in {(row.kernel, row.algorithm) for row in result.advice}
    assert result == advise(values, labels, kernels=["laplace"], seed=3, jobs=2)
    assert Advice.from_json(result.to_json()) == result


@pytest.mark.parametrize("d", [1, 4, 30])
def test_classes_without_spread_and_a_zero_sample(d):
    result = advise(np.repeat([[0.0] * d, [5.0] * d], 4, axis=0), [0] * 4 + [1] * 4)
    assert result.advice[0].predicted_error == 0
    assert any("cosine" in note for note in result.skipped)
    assert Advice.from_json(result.to_json()) == result


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (None, "needs real labels"),
        (["a"] * 20, "2 to 12 classes, got 1"),
        (range(20), "2 to 12 classes, got 20"),
        (["a"] * 18 + ["b"] * 2, "at least 3 samples in each class.*'b'"),
        ([*LABELS[1:], np.nan], "no label for '20'"),
        (LABELS[1:], "one label for each of 20"),
    ],
)
def test_labels_that_cannot_serve_are_refused(rng, labels, message):
    with pytest.raises(InputError, match=message):
        advise(sample(rng, 1), labels)


def test_a_pilot_past_the_limit_is_refused():
    with pytest.raises(InputError, match="at most 4,000 samples"):
        advise(np.zeros((4001, 1)), np.arange(4001) % 2)


def fit(values, k):
    """The fitted scenario's block sizes, means and variances at the pilot's own d."""
    n, d = values.shape
    classes = dict(zip("abcdefghijkl", np.split(np.arange(n), k), strict=False))
    scenario = hdasym.load(fitted_scenario(DataTable.of(values), SamplePairs(values), classes))

    def at_d(terms):
        return [float(term.subs(dimension, d)) for term in terms]

    sizes = at_d(scenario.blocks)
    means = np.array([at_d(population.mean) for population in scenario.populations])
    variances = np.array([at_d(population.variance) for population in scenario.populations])
    return np.array([*sizes, d - sum(sizes)]), means, variances


def test_the_fitted_scenario_has_the_populations_moments(rng):
    values = sample(rng, 0, spike=50, n=600, d=300) + 3
    values[600:, 1] += 20  # along a spike
    sizes, means, variances = fit(values, 2)
    gap2 = (means[0] - means[1]) ** 2
    assert gap2 @ sizes == pytest.approx(400, rel=0.25)
    assert means**2 @ sizes == pytest.approx([2700, 2700 + 120 + 400], rel=0.05)
    assert variances @ sizes == pytest.approx([450, 450], rel=0.07)
    assert variances**2 @ sizes == pytest.approx([8100, 8100], rel=0.4)  # A sphere has 675.
    assert variances @ (gap2 * sizes) / (gap2 @ sizes) == pytest.approx([51, 51], rel=0.3)


@pytest.mark.parametrize(("k", "d"), [(2, 4), (3, 5), (3, 500), (12, 20)])
def test_any_small_pilot_gives_a_valid_scenario_with_its_traces(rng, k, d):
    values = rng.standard_t(3, size=(4 * k, d)) * rng.lognormal(size=d)
    sizes, _, variances = fit(values, k)
    traces = [part.var(axis=0, ddof=1).sum() for part in np.split(values, k)]
    assert sizes.min() >= 1
    assert variances @ sizes == pytest.approx(traces, rel=0.01)
