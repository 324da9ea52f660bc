import numpy as np
import pytest

from hdasym.spectrum import spikes
from hdasym.spectrum.evidence import Proposal, bars, rank
from hdasym.spectrum.marchenko_pastur import marchenko_pastur
from hdasym.spectrum.samples import prepare, squared_distances
from hdasym.spectrum.valleys import UNIT_ERROR, Valleys, _discriminant, _log_ratio, noise_level


def depth(points, side):
    valleys = Valleys(points, squared_distances(points))
    return valleys.depth(np.flatnonzero(side), np.flatnonzero(~side))


def test_the_log_ratio_of_a_uniform_cut_against_the_delta_method(rng):
    ratios = [_log_ratio(rng.random(100), 1 + rng.random(100)) for _ in range(2000)]
    scores = np.array(ratios) * 10 / UNIT_ERROR
    assert abs(scores.mean()) < 0.2
    assert 0.9 < scores.std() < 1.1


def test_the_discriminant_against_refitting_without_each_row(rng):
    rows, side = rng.normal(size=(12, 3)), np.repeat([-7, 5], [5, 7])
    places = np.concatenate(_discriminant(rows[:5], rows[5:]))
    rows -= rows.mean(axis=0)
    ridge = 2 * np.sum(rows**2) / 12 * np.eye(3)
    for i in range(12):
        rest = np.delete(rows, i, axis=0)
        direction = np.linalg.solve(rest.T @ rest + ridge, rest.T @ np.delete(side, i))
        assert places[i] == pytest.approx(rows[i] @ direction)


def test_a_bend_is_no_valley_but_the_gap_between_rings_is(rng):
    angles = np.linspace(0, 2 * np.pi, 150, endpoint=False)
    ring = np.c_[np.cos(angles), np.sin(angles)] + 0.02 * rng.normal(size=(150, 2))
    split_bar, finer_bar = bars(150)
    assert depth(ring, ring[:, 0] > 0) < split_bar
    assert depth(np.r_[ring, 1.4 * ring], np.arange(300) < 150) > finer_bar


def test_noise_level_is_lowered_for_a_lattice_only(rng):
    lattice = np.array(list(np.ndindex(20, 20)), dtype=float)
    assert noise_level(squared_distances(lattice)) < 0.6
    assert noise_level(squared_distances(rng.random((400, 2)))) > 0.85


@pytest.mark.parametrize(
    ("evidence", "answer", "margin"),
    [([3, 4], 1, 1), ([6, 5.5], 2, 0.5), ([20, 8, 2], 3, 1), ([20, 6.5], 2, 0.5), ([], 1, 5)],
)
def test_the_rule_by_hand(evidence, answer, margin):
    proposals = {c: Proposal([], 0, 0, e) for c, e in enumerate(evidence, start=2)}
    best, *others = rank(proposals, 5, 7)
    assert (best.count, best.margin) == (answer, margin)
    assert all(candidate.margin < 0 for candidate in others)


def test_the_fitted_law_recovers_its_parameters():
    values = marchenko_pastur.ppf((np.arange(4000) + 0.5) / 4000, 0.3, loc=2, scale=5)
    fitted = spikes.FittedLaw.matching(values)
    assert (fitted.ratio, fitted.scale, fitted.shift) == pytest.approx((0.3, 5, 2), rel=0.01)


@pytest.mark.parametrize(("n", "d"), [(10, 200), (40, 400)])
def test_pure_noise_seldom_has_a_spike_and_two_classes_do(n, d, rng):
    def n_spikes(shift):
        points = rng.normal(size=(n, d)) + shift * (np.arange(n) % 2)[:, None]
        return spikes.denoise(prepare(points, n, rng).points)[1].leading

    assert sum(n_spikes(0) > 0 for _ in range(100)) < 20
    assert all(n_spikes(2) > 0 for _ in range(10))
