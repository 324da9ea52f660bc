import numpy as np
import pytest

from hdasym.data.counting import spikes
from hdasym.data.counting.depth import CURVATURE, RIDGE, UNIT_ERROR, _log_ratios, _projections
from hdasym.data.counting.diffusion import anisotropic_squares
from hdasym.data.counting.evidence import CERTAIN_DEPTH, TALL_BAR, Proposal, bars, rank
from hdasym.data.counting.samples import squared_distances, standard_form
from hdasym.data.counting.valleys import Valleys, noise_level
from hdasym.hirota.bulk import FittedLaw
from hdasym.spectrum.marchenko_pastur import marchenko_pastur


def merging(points, labels):
    """Each partition on the way down from `labels`, in which a negative one marks an outlier."""
    squares = squared_distances(points)
    valleys = Valleys(points, squares, anisotropic_squares(points, squares))
    return list(valleys.merging([np.flatnonzero(labels == k) for k in range(labels.max() + 1)]))


def depth(points, labels):
    return merging(points, labels.astype(int))[0][1].min()


def test_the_log_ratio_of_a_uniform_cut_against_the_delta_method(rng):
    places = rng.random((2000, 200)) + np.repeat([0, 1], 100)
    sides = np.eye(2).repeat(100, axis=0)
    scores = _log_ratios(places, sides, sides.sum(axis=0)) * 10 / UNIT_ERROR
    assert abs(scores.mean()) < 0.2
    assert 0.9 < scores.std() < 1.1


def test_the_projection_against_refitting_without_each_row(rng):
    points = rng.normal(size=(14, 3))
    window = np.r_[0, np.ones(12), 0]
    places = _projections(points, window[None], np.repeat([0, 1], [6, 8]))[0, 1:-1]
    rows = points[1:-1] - points[1:-1].mean(axis=0)
    squares = np.sum(rows**2, axis=1)
    rows = np.c_[rows, CURVATURE * (squares - squares.mean()) / squares.mean() ** 0.5]
    side, ridge = np.repeat([-7, 5], [5, 7]) / 12, RIDGE * squares.mean() * np.eye(4)
    for i in range(12):
        rest = np.delete(rows, i, axis=0)
        direction = np.linalg.solve(rest.T @ rest + ridge, rest.T @ np.delete(side, i))
        assert places[i] == pytest.approx(rows[i] @ direction)


def test_a_bend_is_no_valley_but_the_gap_between_rings_is(rng):
    angles = np.linspace(0, 2 * np.pi, 150, endpoint=False)
    ring = np.c_[np.cos(angles), np.sin(angles)] + 0.02 * rng.normal(size=(150, 2))
    assert depth(ring, ring[:, 0] > 0) < bars(ring, TALL_BAR)[0]
    assert depth(np.r_[ring, 1.4 * ring], np.arange(300) < 150) > CERTAIN_DEPTH


def test_the_inside_of_a_fold_is_no_valley(rng):
    angles = np.linspace(0, 4 * np.pi, 300)
    coil = (3 + angles[:, None]) * np.c_[np.cos(angles), np.sin(angles)]
    coil += 0.05 * rng.normal(size=coil.shape)
    assert depth(coil, angles > 2 * np.pi) < bars(coil, TALL_BAR)[0]


def test_an_outlier_left_out_between_two_pieces_makes_no_valley():
    line = np.linspace(0, 1, 90)[:, None]
    assert depth(line, np.repeat([0, -1, 1], 30)) < bars(line, TALL_BAR)[0]


def test_merging_mends_cut_lines_before_it_joins_them():
    x = np.arange(60.0)
    lines = np.r_[np.c_[x, 0 * x], np.c_[x, 0 * x + 3]]
    pieces, valley = merging(lines, np.repeat(range(6), 20))[-1]
    assert sorted(piece.tolist() for piece in pieces) == [[*range(60)], [*range(60, 120)]]
    assert valley.min() > CERTAIN_DEPTH


def test_distances_shrink_along_a_line_and_not_across_it():
    x = np.arange(20.0)
    lines = np.r_[np.c_[x, 0 * x], np.c_[x, 0 * x + 9]]
    squares = squared_distances(lines)
    ratios = anisotropic_squares(lines, squares)[5, [15, 25]] / squares[5, [15, 25]]
    assert ratios == pytest.approx([1 / 101, 1])


def test_noise_level_is_lowered_for_a_lattice_only(rng):
    lattice = np.array(list(np.ndindex(20, 20)), dtype=float)
    assert noise_level(squared_distances(lattice)) < 0.6
    assert noise_level(squared_distances(rng.random((400, 2)))) > 0.85


def proposal(depths, sizes=None, lifetime=None):
    pieces = [np.arange(size) for size in sizes or [50] * len(depths)]
    return Proposal(pieces, lifetime, np.array(depths, dtype=float), 1.0, 0.0)


def test_the_terms_of_the_score_by_hand():
    terms = proposal([2, 2, 20], [10, 20, 30], lifetime=0.5).terms()
    assert terms == pytest.approx((4 * 2**0.5, 0.5, 0.75 * np.log(0.5)))


@pytest.mark.parametrize(
    ("proposals", "answer"),
    [
        ([], 1),
        ([proposal([4, 4]), proposal([4, 4, 4])], 1),
        ([proposal([30, 30]), proposal([2, 2, 30])], 2),
        ([proposal([30, 30]), proposal([5.5] * 6)], 6),
        ([proposal([30, 30]), proposal([4] * 9)], 2),
        ([proposal([6, 6]), proposal([5.5] * 3, [5, 145, 150])], 2),
        ([proposal([30, 30]), proposal([9, 9, 30], [5, 145, 150])], 3),
        ([proposal([8, 8]), proposal([3] * 3, [4, 146, 150], lifetime=1.7)], 3),
    ],
    ids=[
        "none",
        "under the bar",
        "shallow",
        "many agree",
        "none is sure",
        "a doubtful clump",
        "a certain one",
        "ruled out",
    ],
)
def test_the_rule_of_choice(proposals, answer):
    best, *others = rank(proposals, 5, 7)
    assert (best.count, best.margin > 0) == (answer, True)
    assert all(candidate.margin < 0 for candidate in others)


def test_the_fitted_law_recovers_its_parameters():
    values = marchenko_pastur.ppf((np.arange(4000) + 0.5) / 4000, 0.3, loc=2, scale=5)
    fitted = FittedLaw.matching(values)
    assert (fitted.ratio, fitted.scale, fitted.shift) == pytest.approx((0.3, 5, 2), rel=0.01)


@pytest.mark.parametrize(("n", "d", "most"), [(10, 200, 15), (40, 400, 4)])
def test_pure_noise_seldom_has_a_spike_and_two_classes_do(n, d, most, rng):
    def n_spikes(shift):
        points = rng.normal(size=(n, d)) + shift * (np.arange(n) % 2)[:, None]
        return spikes.denoise(standard_form(points, 4, n, rng).points)[1].leading

    # Of 1,000 samples of noise, 60 and 5 had a spike. `most` is then passed once in 3,000 runs.
    assert sum(n_spikes(0) > 0 for _ in range(100)) <= most
    assert all(n_spikes(2) > 0 for _ in range(10))
