"""Recognising a table of sequencing counts, and correcting it for depth."""

import re
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from hdasym.common.errors import InputError
from hdasym.data.table import DataTable
from hdasym.data.titles import listing

# The default of DESeq2's plotPCA and of edgeR's plotMDS.
MOST_VARIABLE = 500
FEWEST_GENES = 100

# The tallies of unassigned reads that HTSeq, STAR and featureCounts write among the genes.
_SUMMARY = re.compile(
    r"(x?_+|n_)?(no_?feature|ambiguous|too_low_aqual|not_aligned|alignment_not_unique|unmapped"
    r"|multimapping)|unassigned_\w+",
    re.IGNORECASE,
)


def are_counts(values: NDArray[np.float64]) -> bool:
    """Whether these samples × features are plainly the numbers of reads of genes."""
    if values.shape[1] < FEWEST_GENES or (values < 0).any():
        return False
    some = np.nan_to_num(values[:: len(values) // 200 + 1], posinf=0)
    positive = some[some > 0]
    # RSEM and Salmon share some reads among genes, so not every count is whole.
    if 3 * np.count_nonzero(positive == np.rint(positive)) <= len(positive):
        return False
    means = some.mean(axis=0)
    levels = np.log(means[means > 0])
    low, high = np.quantile(levels, [0.1, 0.9])
    steps = np.diff(levels)
    in_order = max(np.mean(steps >= 0), np.mean(steps <= 0)) > 0.9 if len(steps) else False
    return bool(
        positive.min() < 100 <= positive.max()  # Intensities are never small, nor scores large.
        and high - low > np.log(5)  # Genes differ widely in level.
        and np.quantile(positive, 0.99) < 0.8 * positive.max()  # Pixels crowd at a ceiling.
        # Neighbours in an image or a spectrum are alike. Genes are so only if sorted by level.
        and (in_order or np.mean(steps**2) > levels.var() / 3)
    )


def without_summaries(table: DataTable) -> DataTable:
    """The table without the features that tally unassigned reads."""
    summary = np.array([_SUMMARY.fullmatch(name) is not None for name in table.features])
    # In a short table, "ambiguous" may well be a measurement.
    if not summary.any() or len(summary) < FEWEST_GENES:
        return table
    names = listing(list(compress(table.features, summary)))
    return table.with_features(~summary).after(f"Set aside the summary rows {names}.")


def without_fractions(table: DataTable) -> DataTable:
    """The table without a few "samples" of fractions, such as GC content, among whole counts."""
    shares = (table.values > np.floor(table.values)).mean(axis=1)
    odd = shares > 0.5
    if not odd.any() or np.quantile(shares, 0.7) > 0:
        return table
    names = listing(list(compress(table.names, odd)))
    return table.with_samples(~odd).after(f"Set aside {names}, whose values are not counts.")


def correct_depth(table: DataTable) -> DataTable:
    """Scale each sample to a million reads, or to the median depth if that is less.

    Scaled up, a shallow sample's step from 0 reads to 1 would outweigh real differences.
    """
    depths = np.sum(table.values, axis=1, where=np.isfinite(table.values))
    if not depths.all():
        raise InputError(
            f"{table.file} holds sequencing counts, but none for "
            f"{listing(list(compress(table.names, depths == 0)))}. Leave out such samples with "
            "--ignore, or take the values as they are with --raw."
        )
    target = min(1e6, float(np.median(depths)))
    step = (
        f"Corrected for depth: scaled each sample to {target:,.0f} reads, from between "
        f"{depths.min():,.0f} and {depths.max():,.0f}."
    )
    return table.after(step, table.values * (target / depths)[:, None])
