"""How many clusters a table holds."""

from typing import Any

import numpy as np

from hdasym.common.errors import InputError, require_whole
from hdasym.data.counting import diffusion, evidence, rotations, spikes
from hdasym.data.counting.samples import (
    FEW_ROWS,
    Indices,
    Samples,
    smallest_cluster,
    spread_ties,
    squared_distances,
    standard_form,
)
from hdasym.data.prepare import as_table
from hdasym.data.records.count import RotationCount, ValleyCount
from hdasym.hirota.bulk import FittedLaw
from hdasym.hirota.records.count import SHOWN, Bulk, CatalanCount, Count
from hdasym.spectrum.law import Floats
lazy from hdasym.hirota import catalan

FEWEST_ROWS = frozendict(valley=4, catalan=FEW_ROWS)
# A spectrum costs the cube of the rows, and Hirota's method needs over a hundred spectra.
MOST_ROWS = frozendict(valley=2000, catalan=800)
# A margin below this is within what a fresh sample of the same size often changes.
CLEAR_MARGIN = 1.0
# With fewer rows, finding no valley says more about the sample size than about the data.
ROWS_FOR_CLEAR_ONE = 30
# Up to this many wide rows, groups of replicates are too small to stand out from a fitted bulk.
MOST_ROWS_TO_ROTATE = 24
# The rotation test's level where it decides alone, and where it may overrule the valleys.
LEVEL, STRICT_LEVEL = 0.04, 0.01


def count_clusters(data: Any, *, method: str = "valley", raw: bool = False, seed: int = 0) -> Count:
    """The number of clusters among the rows of `data`, with runners-up and the evidence.

    `method` is "valley", which needs no tuning and can answer 1, or "catalan", Hirota's own.
    Neither changes when the data is rescaled as a whole, rotated, shifted or reordered. `seed`
    matters only for drawing rows from a long table and for breaking the ties of rounded values.
    Sequencing counts are prepared first, unless `raw`.
    """
    if method not in MOST_ROWS:
        raise InputError(f"method must be one of {', '.join(MOST_ROWS)}, got {method!r}.")
    require_whole("seed", seed, 0)
    rng = np.random.default_rng(seed)
    table = as_table(data, raw)
    samples = standard_form(table.values, FEWEST_ROWS[method], MOST_ROWS[method], rng)
    facts: dict[str, Any] = {
        "samples": samples.n_rows,
        "features": samples.n_features,
        "seed": int(seed),
        "steps": table.steps,
    }
    if len(samples.points) == 1:
        remarks = ("All the rows are identical.",)
        return Count(
            clusters=1,
            method=method,
            runners_up=(),
            clear=True,
            used=1,
            bulk=None,
            remarks=remarks,
            **facts,
        )
    if method == "catalan":
        return _by_catalan(samples, facts)
    tame = spikes.without_wild_rows(samples.points)
    if len(tame) < FEW_ROWS:
        return _by_rotations(samples, LEVEL, rng, facts)
    count = _by_valleys(samples, tame, rng, facts)
    if len(tame) > MOST_ROWS_TO_ROTATE or not spikes.is_wide(tame):
        return count
    return max(count, _by_rotations(samples, STRICT_LEVEL, rng, facts), key=lambda c: c.clusters)


def _by_rotations(
    samples: Samples, level: float, rng: np.random.Generator, facts: dict[str, Any]
) -> RotationCount:
    points = samples.points
    groups = rotations.find_groups(points, smallest_cluster(len(points)), level, rng)
    count, outliers = len(groups.pieces), len(points) - sum(map(len, groups.pieces))
    return RotationCount(
        clusters=count,
        method="valley",
        runners_up=(count - 1,) if count > 1 else (2,),
        clear=count == 2 and groups.p_value <= STRICT_LEVEL,
        used=len(points),
        bulk=None,
        remarks=tuple(_row_remarks(samples, len(points), outliers)),
        p_value=groups.p_value,
        level=level,
        view_axes=_view_axes(None, points.shape[1]),
        view=_view(points * samples.unit, groups.pieces),
        **facts,
    )


def _by_valleys(
    samples: Samples, tame: Floats, rng: np.random.Generator, facts: dict[str, Any]
) -> ValleyCount:
    points, bulk = spikes.denoise(tame) or (spread_ties(samples, rng), None)
    used = max(len(points), len(samples.points))
    proposals, plain = evidence.propose(points)
    bars = evidence.bars(points, evidence.WIDE_BAR if bulk else evidence.TALL_BAR)
    best, *others = candidates = evidence.rank(proposals, *bars)
    chosen = [proposal for proposal in proposals if len(proposal.pieces) == best.count]
    pieces = max(chosen, key=lambda p: p.score).pieces if chosen else [np.arange(len(points))]
    if bulk is None:
        values = 1 - plain.rates
        bulk = FittedLaw.matching(values[best.count :]).compare(values, best.count, "walk")
    return ValleyCount(
        clusters=best.count,
        method="valley",
        runners_up=tuple(candidate.count for candidate in others[: SHOWN - 1]),
        clear=best.margin >= CLEAR_MARGIN and (best.count > 1 or len(points) >= ROWS_FOR_CLEAR_ONE),
        used=used,
        bulk=bulk,
        remarks=(
            *_row_remarks(samples, used, used - sum(map(len, pieces))),
            *_valley_remarks(bulk, pieces, len(points)),
        ),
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
    return catalan.count_from_distances(squares, _row_remarks(samples, len(squares)), **facts)


def _row_remarks(samples: Samples, used: int, outliers: int = 0) -> list[str]:
    drawn = int(samples.repeats.sum())
    remarks = {
        f"{drawn:,} of the {samples.n_rows:,} rows were drawn at random.": drawn < samples.n_rows,
        f"Rows left out as copies of others: {drawn - used:,}.": used < drawn,
        f"Outlying rows that belong to no cluster: {outliers}.": outliers > 0,
    }
    return [remark for remark, applies in remarks.items() if applies]


def _valley_remarks(bulk: Bulk, pieces: list[Indices], n_rows: int) -> list[str]:
    remarks = {
        f"Directions that stand out from the noise: {bulk.leading} of {len(bulk.eigenvalues)}. The "
        "count uses those, and each row's distance from them.": bulk.matrix == "directions",
        "Classes that differ by less than the noise count as one, so there may be more "
        "classes than clusters.": bulk.matrix == "directions" and len(pieces) > 1,
        "No gap in the density was found. Classes that overlap count as one, "
        "though a clustering may still tell them apart.": len(pieces) == 1,
        f"No count above {len(pieces)} can be tried with {n_rows:,} rows, so there may be more "
        "clusters.": len(pieces) == evidence.most_clusters(n_rows),
    }
    return [remark for remark, applies in remarks.items() if applies]


def _view_axes(bulk: Bulk | None, n_columns: int) -> tuple[str, str]:
    names = [f"principal axis {i}" for i in range(1, n_columns + 1)]
    if bulk and bulk.matrix == "directions":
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
