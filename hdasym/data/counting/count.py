"""How many clusters a table holds."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hdasym.common.errors import InputError, require_whole
from hdasym.data.counting import diffusion, evidence, spikes
from hdasym.data.counting.samples import Indices, Samples, prepare, spread_ties, squared_distances
from hdasym.hirota.records.count import (
    CLEAR_MARGIN,
    SHOWN,
    Bulk,
    CatalanCount,
    Count,
    ValleyCount,
)
from hdasym.spectrum.law import Floats
lazy from hdasym.hirota import catalan

# A spectrum costs the cube of the rows, and Hirota's method needs over a hundred spectra.
MOST_ROWS = {"valley": 2000, "catalan": 800}
# Hirota's best count is clear if it lives this many times longer than the next.
CLEAR_RATIO = 1.5
# With fewer rows, finding no valley says more about the sample size than about the data.
ROWS_TO_DENY = 30


def count_clusters(data: ArrayLike, *, method: str = "valley", seed: int = 0) -> Count:
    """The number of clusters among the rows of `data`, with runners-up and the evidence.

    `method` is "valley", which needs no tuning and can answer 1, or "catalan", Hirota's own.
    Neither changes when the data is rescaled as a whole, rotated, shifted or reordered. `seed`
    matters only for drawing rows from a long table and for breaking the ties of rounded values.
    """
    if method not in MOST_ROWS:
        raise InputError(f"method must be one of {', '.join(MOST_ROWS)}, got {method!r}.")
    require_whole("seed", seed, 0)
    rng = np.random.default_rng(seed)
    samples = prepare(data, MOST_ROWS[method], rng)
    facts: dict[str, Any] = {
        "method": method,
        "samples": samples.n_rows,
        "features": samples.n_features,
        "seed": int(seed),
    }
    if len(samples.points) == 1:
        remarks = ("All the rows are identical.",)
        return Count(
            clusters=1, runners_up=(), clear=True, used=1, bulk=None, remarks=remarks, **facts
        )
    return _by_valleys(samples, rng, facts) if method == "valley" else _by_catalan(samples, facts)


def _by_valleys(samples: Samples, rng: np.random.Generator, facts: dict[str, Any]) -> ValleyCount:
    points, bulk = spikes.denoise(samples.points) or (spread_ties(samples, rng), None)
    squares = squared_distances(points)
    n_modes, bars = evidence.most_clusters(len(points)) + 1, evidence.bars(points)
    plain = diffusion.slowest_modes(squares, n_modes)
    grain = diffusion.along_the_grain(points, squares)
    grained = diffusion.slowest_modes(grain, n_modes)
    proposals = evidence.propose(points, squares, grain, plain, grained)
    best, *others = candidates = evidence.rank(proposals, *bars)
    pieces = proposals[best.count].pieces if best.count > 1 else [np.arange(len(points))]
    if bulk is None:
        values = 1 - plain.rates
        bulk = spikes.FittedLaw.matching(values[best.count :]).beside(values, best.count, "walk")
    return ValleyCount(
        clusters=best.count,
        runners_up=tuple(candidate.count for candidate in others[: SHOWN - 1]),
        clear=best.margin >= CLEAR_MARGIN and (best.count > 1 or len(points) >= ROWS_TO_DENY),
        used=len(points),
        bulk=bulk,
        remarks=(*_row_remarks(samples, len(points)), *_valley_remarks(bulk, pieces, len(points))),
        candidates=tuple(candidates),
        split_bar=bars[0],
        finer_bar=bars[1],
        betas=(diffusion.BETA,),
        rates=(tuple(plain.slowest().tolist()),),
        slowest_rate=diffusion.SLOWEST_RATE,
        view_axes=_view_axes(bulk, points.shape[1]),
        view=_view(points * samples.unit, pieces),
        **facts,
    )


def _by_catalan(samples: Samples, facts: dict[str, Any]) -> CatalanCount:

    if not 1e-100 < samples.unit < 1e100:
        raise InputError(f"β cannot be expressed for distances near {samples.unit:.0e}. Rescale.")
    squares = (
        squared_distances(np.repeat(samples.points, samples.repeats, axis=0)) * samples.unit**2
    )
    sweep = catalan.Sweep(squares)
    transitions = sweep.transitions()
    radii = [transition.radius for transition in transitions]
    lives = catalan.lives([*radii, sweep.last_radius(len(radii) + 1)]) if radii else []
    clusters = lives[0].count if lives else 1
    # The spectrum is shown where the count is about to give way, and the moments are Catalan's.
    beta = (lives[0].birth if lives else sweep.last_radius(1)) ** -2
    values = catalan.spectrum(np.exp(-beta * squares))
    warning = (
        "Hirota's method tends to split a single cluster in few dimensions and to answer 1 on wide "
        "data. Compare it with the default."
    )
    return CatalanCount(
        clusters=clusters,
        runners_up=tuple(life.count for life in lives[1:SHOWN]),
        clear=len(lives) < 2 or lives[0].lifetime >= CLEAR_RATIO * lives[1].lifetime,
        used=len(squares),
        bulk=spikes.FittedLaw().beside(values, clusters, "kernel"),
        remarks=(*_row_remarks(samples, len(squares)), warning),
        transitions=tuple(transitions),
        lives=tuple(lives),
        geometric_lives=tuple(catalan.lives([t.merge_radius for t in transitions])),
        regression=catalan.regress(transitions),
        path=tuple(sweep.path()),
        **facts,
    )


def _row_remarks(samples: Samples, used: int) -> list[str]:
    drawn = int(samples.repeats.sum())
    remarks = {
        f"{drawn:,} of the {samples.n_rows:,} rows were drawn at random.": drawn < samples.n_rows,
        f"Rows left out as copies of others: {drawn - used:,}.": used < drawn,
    }
    return [remark for remark, applies in remarks.items() if applies]


def _valley_remarks(bulk: Bulk, pieces: list[Indices], n_rows: int) -> list[str]:
    outliers = n_rows - sum(map(len, pieces))
    remarks = {
        f"Directions that stand out from the noise: {bulk.leading} of {len(bulk.eigenvalues)}. The "
        "count uses those, and each row's distance from them.": bulk.matrix == "directions",
        "Classes that differ by less than the noise count as one, so there may be more "
        "classes than clusters.": bulk.matrix == "directions" and len(pieces) > 1,
        "No gap in the density was found. Classes that overlap count as one, "
        "though a clustering may still tell them apart.": len(pieces) == 1,
        f"Outlying rows that belong to no cluster: {outliers}.": outliers > 0,
        f"No count above {len(pieces)} can be tried with {n_rows:,} rows, so there may be more "
        "clusters.": len(pieces) == evidence.most_clusters(n_rows),
    }
    return [remark for remark, applies in remarks.items() if applies]


def _view_axes(bulk: Bulk, n_columns: int) -> tuple[str, str]:
    names = [f"principal axis {i}" for i in range(1, n_columns + 1)]
    if bulk.matrix == "directions":
        names[-1] = (
            "distance from the signal's axes" if bulk.leading else "distance from the centre"
        )
    return names[0], (*names, "rank")[1]


def _view(points: Floats, pieces: list[Indices]) -> tuple[tuple[float, float, int], ...]:
    """The first two coordinates of each row and its piece. A single coordinate is set by rank."""
    labels = np.zeros(len(points), dtype=int)
    for number, piece in enumerate(pieces, start=1):
        labels[piece] = number
    second = points[:, 1] if points.shape[1] > 1 else points[:, 0].argsort().argsort() + 1.0
    return tuple(zip(points[:, 0].tolist(), second.tolist(), labels.tolist(), strict=True))
