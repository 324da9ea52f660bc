"""Hirota's Tables 1 to 4, from their printed values and from fresh data."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import pdist, squareform

from hdasym.hirota import catalan
from hdasym.hirota.records.count import CatalanCount, Count
from hdasym.hirota.records.tables import HirotaTables, PrintedTable, Rerun
from hdasym.spectrum.law import Floats

REPLICATES = 5


@dataclass(frozen=True)
class PaperTable:
    """A table as printed, its last column first. It starts at the transition first + 1 → first."""

    first: int
    betas: tuple[float, ...]
    radii: tuple[float, ...]
    slope: float | None = None
    counts: tuple[int, ...] = ()


TABLES = frozendict(
    {
        1: PaperTable(
            2, (0.0000125, 0.000045, 0.00013, 0.00035), (29.6, 15.9, 8.9, 8.3), slope=-0.5032
        ),
        2: PaperTable(1, (0.000066, 0.00195, 0.0092), (2.56, 1.31, 0.2), slope=-0.4646),
        3: PaperTable(
            1,
            (0.000066, 0.00195, 0.0092, 0.014, 0.022),
            (123.091, 22.6455, 10.4257, 8.45154, 6.74200),
            counts=(2, 3),
        ),
        4: PaperTable(
            1,
            (0.00113, 0.00126, 0.0235, 0.0251, 0.0284),
            (29.7482, 28.1718, 6.52328, 6.31194, 5.93391),
            counts=(3,),
        ),
    }
)


@dataclass(frozen=True)
class Design:
    """Normal blobs of unit deviation and `size` points each."""

    name: str
    description: str
    centres: Sequence[Sequence[float]]
    size: int


DESIGNS = (
    Design(
        "noisy triangle",
        "As for Table 4: noise around the corners of an equilateral triangle. The paper gives no "
        "side; 6.5 deviations matches its radii.",
        [(0, 0), (6.5, 0), (3.25, 3.25 * 3**0.5)],
        100,
    ),
    Design(
        "six scattered blobs",
        "As for Table 1: blobs at unequal distances, which merge one after another.",
        [(0, 0), (12, 0), (5, 14), (34, 8), (44, 18), (10, 48)],
        30,
    ),
    Design(
        "two near, one far",
        "As for Tables 2 and 3: one gap far wider than the other, so that 2 outlives 3.",
        [(0, 0), (7, 0), (20, 40)],
        60,
    ),
    Design("one blob", "Not in the paper: a control with nothing to find.", [(0, 0)], 180),
)


def reproduce_hirota(default_count: Callable[[Floats], Count], *, seed: int = 0) -> HirotaTables:
    """Recompute what the paper derives from each table, and rerun its experiments.

    The answers of `default_count` on the same samples are reported beside Hirota's.
    """
    streams = np.random.default_rng(seed).spawn(len(DESIGNS))
    runs = (_rerun(*pair, default_count) for pair in zip(DESIGNS, streams, strict=True))
    reruns, counts = zip(*runs, strict=True)
    printed = np.array(TABLES[4].radii)
    rerun = np.array([[t.radius for t in c.transitions[: len(printed)]] for c in counts[0]])
    ratios = (printed / printed[0]).tolist(), np.median(rerun / rerun[:, :1], axis=0).tolist()
    tables = tuple(recompute(number, table) for number, table in TABLES.items())
    return HirotaTables(tables, reruns, tuple(zip(*ratios, strict=True)), seed)


def recompute(number: int, table: PaperTable) -> PrintedTable:
    """Derive a table's slope or best counts from its printed values, and compare the paper's."""
    fit = catalan.power_law(table.betas, table.radii)
    assert fit is not None
    lives = catalan.lives(table.radii, first=table.first)
    if table.slope is None:
        follows = tuple(life.count for life in lives[: len(table.counts)]) == table.counts
    else:
        follows = round(fit.slope, 4) == table.slope
    return PrintedTable(
        number=number,
        counts=tuple(range(table.first, table.first + len(table.betas))),
        betas=table.betas,
        radii=table.radii,
        fit=fit,
        lives=tuple(lives),
        deviation=float(np.abs(np.sqrt(table.betas) * table.radii - 1).max()),
        stated_slope=table.slope,
        stated_counts=table.counts,
        follows=follows,
    )


def _rerun(
    design: Design, rng: np.random.Generator, default_count: Callable[[Floats], Count]
) -> tuple[Rerun, list[CatalanCount]]:
    centres = np.repeat(design.centres, design.size, axis=0)
    samples = centres + rng.standard_normal((REPLICATES, *centres.shape))
    facts = {"samples": len(centres), "features": centres.shape[1], "seed": 0}
    squares = (squareform(pdist(points, "sqeuclidean")) for points in samples)
    hirota = [catalan.count_from_distances(matrix, (), **facts) for matrix in squares]
    rerun = Rerun(
        name=design.name,
        description=design.description,
        clusters=len(design.centres),
        catalan_counts=tuple(count.clusters for count in hirota),
        default_counts=tuple(default_count(points).clusters for points in samples),
        slopes=tuple(count.regression.slope for count in hirota if count.regression),
        example=hirota[0],
        points=tuple(map(tuple, samples[0].tolist())),
    )
    return rerun, hirota
