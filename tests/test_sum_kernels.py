"""Kernels with sums, `pearson`, `matern` and `median`, against plain code on full vectors.

Each comparison of two samples rejects a right sampler with probability 1e-6.
"""

import numpy as np
import pytest
import sympy as sp
from scipy import special, stats
from simulation import brute
from sklearn.metrics import pairwise

import hdasym
from hdasym.data.kernels import evaluate
from hdasym.data.pairs import SamplePairs
from hdasym.model.claims import quantity
from hdasym.model.expressions import d
from hdasym.model.finite import at_dimension
from hdasym.model.kernels import parse_kernel
from hdasym.model.numbers import precision_for
from hdasym.simulation import sum_samplers
from hdasym.simulation.jitter import Jitter
from hdasym.simulation.matrices import Entries, TileScale
from hdasym.theory.analysis import Analysis
from hdasym.theory.definiteness import describe
from hdasym.theory.fluctuations import Fluctuations
from hdasym.theory.margins import distances, point
from hdasym.theory.prediction import predict
from hdasym.theory.ranges.median import WeightedMedian

LEVEL = 1e-6
CANBERRA = "-sum(abs(x - y)/(abs(x) + abs(y)))"


def squares(x, y):
    return ((x - y) ** 2).sum(-1)


def by_median(x, y):
    rows, columns = np.tril_indices(x.shape[1], -1)
    return squares(x, y) / np.median(squares(x, y)[:, rows, columns], axis=1)[:, None, None]


def pearson(x, y):
    return (stats.zscore(x, axis=-1) * stats.zscore(y, axis=-1)).mean(-1)


def matern_2(x, y):
    t = np.maximum(2 * np.sqrt(by_median(x, y)), 1e-20)
    return t**2 * special.kv(2, t) / 2


KERNELS = {
    "l1_laplace": lambda x, y: np.exp(-abs(x - y).mean(-1)),
    "chi_squared + xy/d": lambda x, y: (
        np.exp(-((x - y) ** 2 / (x + y)).mean(-1)) + (x * y).mean(-1)
    ),
    "sum(max(x - y, 0))*sum(max(y - x, 0))/d + sum(abs(x))*sum(abs(y))/d": lambda x, y: (
        np.maximum(x - y, 0).sum(-1) * np.maximum(y - x, 0).mean(-1)
        + abs(x).sum(-1) * abs(y).mean(-1)
    ),
    "pearson": pearson,
    "matern(2, 1/sqrt(median))": matern_2,
}
L1, CHI, ASYMMETRIC, PEARSON, MATERN = KERNELS


def setting(kernel, *noises, **more):
    means, variances = ([4, 3], [3, 3.5], [3, 3]), ([1, 2], [1, 1], [2, 1])
    classes = zip(noises, means, variances, strict=False)
    tables = [{"n": 2, "noise": z, "mean": m, "variance": v, **more} for z, m, v in classes]
    return {"kernel": kernel, "blocks": [3], "population": tables}


def plain_matrices(rng, case, d, count):
    batches = (brute.vectors(rng, case, d, 20) for _ in range(count // 20))
    return np.vstack([KERNELS[case["kernel"]](v[:, :, None], v[:, None]) for v in batches])


def drawn_matrices(rng, case, d, count, sampler):
    trial = brute.experiment(case, d, sampler)
    draw = trial.drawn_by.draw(rng, count)
    with precision_for(d):
        entries = Entries(trial.case.kernel.expression, d, trial.drawn_by, draw)
    scales = {t: TileScale(float(z.base), float(z.scale)) for t, z in entries.tiles.items()}
    return entries.fill(draw, scales, Jitter())


@pytest.mark.parametrize(
    ("case", "d", "sampler"),
    [
        (setting(L1, "t(3)", "elliptical_t(5)", correlation="ar1(0.5)"), 12, "direct"),
        (setting(CHI, "gamma(2)", "uniform", "two_point(0.3)"), 12, "direct"),
        (setting(ASYMMETRIC, "normal", "uniform"), 12, "direct"),
        (setting(ASYMMETRIC, "normal", "uniform"), 1200, "matched"),
        (setting(PEARSON, "normal", "normal", correlation="equal(0.2)"), 12, "block"),
        (setting(MATERN, "normal", "normal", "normal"), 12, "block"),
    ],
)
def test_drawn_matrices_against_full_vectors(rng, monkeypatch, case, d, sampler):
    monkeypatch.setattr(sum_samplers, "_MOST_LINDEBERG", 0.1)  # to test it where vectors are cheap
    count = 3000 if d < 100 else 800
    drawn = drawn_matrices(rng, case, d, 3000, sampler)
    assert brute.p_value(drawn, plain_matrices(rng, case, d, count)) > LEVEL


def test_that_comparison_sees_the_shape_of_the_noise(rng):
    drawn = drawn_matrices(rng, setting(L1, "normal", "normal"), 48, 3000, "direct")
    wrong = plain_matrices(rng, setting(L1, "normal", "uniform"), 48, 3000)
    assert brute.p_value(drawn, wrong) < LEVEL


@pytest.mark.parametrize("kernel", [ASYMMETRIC, PEARSON])
def test_a_margins_mean_and_variance_against_full_vectors(rng, kernel):
    case, d, count = setting(kernel, "uniform", "normal"), 300, 2000
    k = plain_matrices(rng, case, d, count)
    margins = k[:, 2, 2] - 2 * k[:, 0, 2] - k[:, 1, 1] + 2 * k[:, 0, 1]
    form = distances((1, point(0), point(1)), (-1, point(0), point(0, "y")))
    with precision_for(d):
        finite = Fluctuations(at_dimension(loaded := hdasym.load(case), d), loaded.kernel)
        mean, variance = float(finite.mean(form)), float(sum(finite.variances(form)))
    assert margins.mean() == pytest.approx(mean, abs=0.25 * margins.std())  # with a bias of 1/√d
    assert margins.var() == pytest.approx(variance, rel=5 * (2 / count) ** 0.5)


def prediction(kernel, one, other, algorithm="lloyd", **more):
    tables = [{"n": 4, **one}, {"n": 4, **other}]
    case = hdasym.load({"kernel": kernel, "algorithm": algorithm, "population": tables, **more})
    return predict(Analysis(case)).prediction


@pytest.mark.parametrize(
    ("kernel", "mean", "wanted"),
    [
        (L1, 1.664, "inconsistent"),
        (L1, 1.666, "consistent"),
        ("gaussian(1/median)", 1.732, "inconsistent"),
        ("matern(1)", 1.733, "consistent"),
        ("matern(1, 1)", 1.733, "consistent"),
    ],
)
def test_thresholds_for_variances_4_and_1(kernel, mean, wanted):
    assert prediction(kernel, {"mean": mean, "variance": 4}, {}) == wanted


@pytest.mark.parametrize("noise", ["normal", "gamma(2)"])  # by a closed form, and by quadrature
@pytest.mark.parametrize(
    ("mean", "wanted"), [("d**(-1/5)", "consistent"), ("d**(-1/3)", "inconsistent")]
)
def test_a_shrinking_gap_must_outgrow_the_fourth_root(noise, mean, wanted):
    assert prediction(L1, {"mean": mean, "noise": noise}, {"noise": noise}) == wanted


def test_quadrature_does_not_decide_a_tie():
    """For exponential variables of variance 1, E|x − y| is exactly 1."""
    case = hdasym.load({"kernel": L1, "population": [{"n": 2, "noise": "gamma(1)"}] * 2})
    analysis = Analysis(case)

    def truth(text):
        claim = hdasym.load({**case.document, "claim": {"holds": text}}).claim
        return analysis.truth(claim.condition)

    assert truth("kappa_1 > exp(-1) - 1e-7") is True
    assert truth("kappa_1 == exp(-1)") is truth("kappa_1 > exp(-1) - 1e-20") is None
    assert truth("Delta_k == 0") is True


@pytest.mark.parametrize("kernel", [CANBERRA, "sum(min(x, y)/max(x, y))"])
def test_on_zeros_and_ones_a_ratio_counts_the_differences(kernel):
    """The term is 0/0 where both values are 0."""
    tables = [{"n": 2, "mean": p, "variance": 0.09, "noise": f"two_point({p})"} for p in (0.1, 0.9)]
    analysis = Analysis(hdasym.load({"kernel": kernel, "population": tables}))
    assert analysis.limit(quantity("beta", 0) / d) == sp.Rational(18, 100)
    assert analysis.limit(quantity("Delta_k", 0, 1) / d) == sp.Rational(128, 100)


@pytest.mark.parametrize("noise", ["normal", "uniform"])
def test_a_corner_under_a_root_is_not_taken_for_smooth(noise):
    """Δ_k is positive and of order d^0.8, but it is negative without the corner's part."""
    classes = [{"n": 2, "mean": mean, "noise": noise} for mean in (0, "d**(-0.1)")]
    kernel = "-sum(sqrt(sin(x - y)**2 + (x - y)**2))"
    case = hdasym.load({"kernel": kernel, "algorithm": "centroid", "population": classes})
    assert predict(Analysis(case)).prediction != "inconsistent"


def test_a_parameter_that_cancels_from_a_ratio_may_still_be_zero():
    document = {
        "kernel": CANBERRA,
        "parameters": {"m": {"reals": [0, 1]}},
        "population": [{"n": 2, "mean": mean, "variance": 0} for mean in ("m", "2*m")],
        "claim": {"holds": "Delta_k > 0"},
    }
    assert hdasym.check(document).verdict == "refuted"


@pytest.mark.parametrize(
    ("kernel", "noise"),
    [
        ("sum(exp((x + y)/1000))", "t(50)"),
        ("sum(exp(x*y/1000))", "gamma(2)"),
        ("sum(exp((x*y)**2/1e6))", "normal"),
        ("sum(tanh(1/d/(1/d + (x - y)**2))**3)", "normal"),
    ],
)
def test_what_quadrature_cannot_see_is_undecided(kernel, noise):
    """Three means are infinite because of far values, and the last comes from a narrow peak."""
    one, other = {"noise": noise}, {"mean": 1, "noise": noise}
    assert prediction(kernel, one, other, algorithm="centroid_corrected") == "undecided"


def test_a_logarithm_has_moments_under_heavy_tails():
    one, other = {"noise": "t(3)"}, {"mean": 1, "noise": "t(3)"}
    assert prediction("-sum(log(1 + (x - y)**2))", one, other) == "consistent"


@pytest.mark.parametrize("kernel", ["min(d/dist2, 1)", "sum(min(1/abs(x - y), 1))"])
def test_a_min_that_divides_by_zero_is_refused(kernel):
    with pytest.raises(hdasym.InputError, match=r"k\(x, x\) must be a number"):
        parse_kernel(kernel)


def test_a_median_that_may_be_zero_is_undecided():
    one = {"variance": [1, 0], "noise": "two_point(0.1)"}
    other = {"n": 1, "mean": 1, "variance": 0}
    found = prediction("gaussian(1/median)", one, other, algorithm="single", blocks=[1])
    assert found == "undecided"


def test_dependent_coordinates_are_undecided():
    one = {"mean": 5, "correlation": "ar1(0.5)"}
    assert prediction(L1, one, {}) == "undecided"
    with pytest.raises(hdasym.InputError, match=r"matched does not cover .* not independent"):
        hdasym.simulate({"kernel": L1, "population": [{"n": 2, **one}] * 2}, dims=[2**30])


@pytest.mark.parametrize(("sizes", "median"), [((6, 2), 2), ((2, 6), 8), ((3, 1), 8), ((2, 2), 14)])
def test_the_median_weighs_the_distances_by_their_pairs(sizes, median):
    """Over d, the squared distances are 2 and 8 within the classes, and 14 across."""
    tables = [{"n": sizes[0]}, {"n": sizes[1], "mean": 3, "variance": 4}]
    analysis = Analysis(hdasym.load({"kernel": "gaussian(1/median)", "population": tables}))
    assert analysis.limit(quantity("kappa", 0, 0)) == sp.exp(sp.Rational(-2, median))


def test_a_guess_one_percent_off_is_refuted_with_no_closed_form():
    """Here E|x − y| is a + 2·exp(1 − a)/3. It must pass 2, which it does from a = 1.6530."""
    conjecture = {
        "kernel": L1,
        "parameters": {"a": {"reals": [1, 3]}},
        "population": [
            {"n": 2, "mean": "a", "variance": 4, "noise": "gamma(1)"},
            {"n": 2, "noise": "gamma(1)"},
        ],
        "claim": {"consistent_iff": "a > 1.67"},
    }
    result = hdasym.check(conjecture, effort=0.1, jobs=1)
    assert result.verdict == "refuted"
    assert 1.653 < sp.S(result.counterexample.parameters["a"]) <= 1.67


@pytest.mark.parametrize(
    ("kernel", "wanted"),
    [
        ("l1_laplace*anova(2, 3) + pearson**2", "positive definite"),
        ("matern(1.2, 1/sqrt(median))*sum(abs(x)*abs(y))", "positive definite"),
        ("histogram_intersection - sum(sqrt(abs(x - y)))", "conditionally positive definite"),
        ("exp(-sum(abs(x - y)**3))", "not shown to be positive definite"),
        ("exp(-sum(abs(x - y))**2)", "not shown to be positive definite"),
        ("sum(max(x, y))", "not shown to be positive definite"),
        ("pearson - cosine", "not shown to be positive definite"),
    ],
)
def test_definiteness(kernel, wanted):
    assert describe(parse_kernel(kernel)) == wanted


def test_data_against_scikit_learn(rng):
    counts, new = (rng.poisson(1, (n, 700)).astype(float) for n in (60, 7))
    wanted = {
        "chi_squared": lambda u, v: pairwise.chi2_kernel(u, v, gamma=1 / 700),
        "l1_laplace": pairwise.laplacian_kernel,
        "pearson": lambda u, v: np.corrcoef(u, v)[: len(u), len(u) :],
    }
    for kernel, plain in wanted.items():
        assert evaluate(kernel, SamplePairs(counts)) == pytest.approx(plain(counts, counts))
        assert evaluate(kernel, SamplePairs(new, counts)) == pytest.approx(plain(new, counts))
    with pytest.raises(hdasym.InputError, match="through zero on these data, whose values run"):
        hdasym.KernelKMeans(2, kernel="chi_squared").fit(counts - 1)


def test_the_provers_median_against_numpy(rng):
    values, counts = rng.integers(5, size=(6, 200)), rng.integers(1, 4, size=(6, 200))
    counts[0] = 0
    wanted = [np.median(np.repeat(*column)) for column in zip(values.T, counts.T, strict=True)]
    assert WeightedMedian._imp_(*values, *counts).tolist() == wanted
