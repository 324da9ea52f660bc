"""The steps that change a table's values, each of which is recorded."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from hdasym.common.errors import InputError, require_whole
from hdasym.data import sequencing
from hdasym.data.table import IN_MEMORY, DataTable
from hdasym.data.titles import counted, listing

MISSING = ("refuse", "drop-features", "drop-samples", "mean")

# No logarithm of an intensity or a count comes near this.
_LARGEST_LOG = 100
_COUNTS = "Taken for sequencing counts; --raw, or raw=True in Python, leaves them as they are."
_ZERO_IS_MISSING = "If 0 means not measured, add --zero-is-missing and --missing mean."


def as_table(data: Any, raw: bool, label: object = None) -> DataTable:
    """The prepared table of an array or a DataFrame. One from `read_table` is prepared already."""
    if not isinstance(data, DataTable):
        data = DataTable.of(data, label)
        data = data if raw else sequencing.without_summaries(data)
        if not raw and sequencing.are_counts(data.values):
            return prepared(data)
    elif raw and _COUNTS in data.steps:
        raise InputError("this table's counts are prepared already. Pass raw=True to read_table.")
    return handle_missing(data)


def prepared(
    table: DataTable,
    *,
    raw: bool = False,
    zero_is_missing: bool = False,
    log: bool = False,
    floor: float | None = None,
    missing: str = "refuse",
    top: int | None = None,
    standardise: bool = False,
) -> DataTable:
    """The table after the steps asked for and, unless `raw`, those that sequencing counts need."""
    table = table if raw else sequencing.without_summaries(table)
    counts = not (raw or zero_is_missing) and sequencing.are_counts(table.values)
    log = log or floor is not None
    table = sequencing.without_fractions(table) if counts else table
    table = table.noting(*notes_on_strangers(table))
    if counts:
        table = sequencing.correct_depth(table.after(_COUNTS))
        top = sequencing.MOST_VARIABLE if top is None else top
    elif zero_is_missing:
        table = zeros_as_missing(table)
    elif floor is None and (doubt := doubt_on_zeros(table)):
        if log and not raw:
            raise InputError(
                f"{table.file}: {doubt} Their logarithms would decide the clusters. "
                f"{_ZERO_IS_MISSING} If it means too low to detect, give that limit with --floor."
            )
        table = table.noting(f"{doubt} {_ZERO_IS_MISSING}")
    if counts and floor is None:
        table = table.after("Took log2(1 + x).", np.log2(1 + table.values))
    elif log:
        table = take_logs(table, floor)
    table = handle_missing(table, missing)
    table = table if top is None else keep_most_variable(table, top)
    table = table.noting(*notes_on_repeats(table), *([] if log or counts else log_hint(table)))
    table = standardise_features(table) if standardise else table
    return replace(table, values=np.ascontiguousarray(table.values))


def keep_classes(table: DataTable, classes: Sequence[str]) -> DataTable:
    """The samples whose label is among `classes`."""
    if table.labels is None:
        raise InputError("--classes needs labels: add --label-column NAME or --labels FILE.")
    present = [label for label in dict.fromkeys(table.labels) if label is not None]
    if unknown := [name for name in classes if name not in present]:
        raise InputError(
            f"no sample has label {listing(unknown)}. There are {listing(present, 20)}."
        )
    keep = np.array([label in classes for label in table.labels])
    return table.with_samples(keep).after(f"Kept the {keep.sum()} samples of {listing(classes)}.")


def handle_missing(table: DataTable, how: str = "refuse") -> DataTable:
    """Drop or fill in the cells that are not finite, or refuse the table and say where they are."""
    if how not in MISSING:
        raise InputError(f"missing must be one of {', '.join(MISSING)}, got {how!r}.")
    gaps = ~np.isfinite(table.values)
    if not gaps.any():
        return table
    samples, features = gaps.max(axis=1), gaps.max(axis=0)
    cells = counted(gaps.sum(), "missing cell")
    if how == "drop-features" and not features.all():
        step = f"Dropped {counted(features.sum(), 'feature')} with {cells}."
        return table.with_features(~features).after(step)
    if how == "drop-samples" and not samples.all():
        dropped = listing(list(compress(table.names, samples)))
        return table.with_samples(~samples).after(f"Dropped samples {dropped}, with {cells}.")
    if how == "mean" and not gaps.all(axis=0).any():
        filled = np.where(gaps, table.values.mean(axis=0, where=~gaps), table.values)
        return table.after(f"Filled {cells} with the feature's mean.", filled)
    i, j = divmod(int(gaps.argmax()), len(features))
    ways = zip(MISSING[1:], (features.all(), samples.all(), gaps.all(axis=0).any()), strict=True)
    advice = " or ".join(f"--missing {way}" for way, useless in ways if not useless)
    remedy = f"Choose {advice}." if advice else "Remove the empty rows and columns."
    raise InputError(
        f"{table.file}: {cells} (empty, NA or infinite) in {features.sum():,} of {len(features):,} "
        f"features and {samples.sum():,} of {len(samples):,} samples ({table.reading}), first "
        f"feature {table.features[j]!r} of sample {table.names[i]!r}. "
        + ("Drop or fill in such cells." if table.file == IN_MEMORY else remedy)
    )


def zeros_as_missing(table: DataTable) -> DataTable:
    """Make each 0 a missing cell, and drop the features that were never measured."""
    zeros = table.values == 0
    never = (zeros | np.isnan(table.values)).all(axis=0)
    if never.all():
        raise InputError(f"{table.file} holds only zeros. Leave out --zero-is-missing.")
    dropped = f", and dropped {counted(never.sum(), 'feature')} with no other value"
    step = f"Took {counted(zeros.sum(), 'zero')} as missing{dropped if never.any() else ''}."
    return table.after(step, np.where(zeros, np.nan, table.values)).with_features(~never)


def doubt_on_zeros(table: DataTable) -> str | None:
    """A sentence on the zeros of a wide table, if a gap parts them from its other values."""
    zeros = int(np.count_nonzero(table.values == 0))
    if not zeros or len(table.features) < 20:
        return None
    others = table.values[np.isfinite(table.values) & (table.values != 0)]
    if not len(others) or not 10 <= (low := np.quantile(others, 0.01)) < others.max():
        return None
    return f"It has {counted(zeros, 'zero')}, while 99% of the other values are over {low:.3g}."


def take_logs(table: DataTable, floor: float | None = None) -> DataTable:
    """Take log2(x); or log2(1 + x) if there are zeros; or log2(max(x, floor))."""
    values = table.values
    if floor is not None and not 0 < floor < np.inf:
        raise InputError(f"the floor must be a positive number, got {floor}.")
    if floor is None and not (values <= 0).any():
        return table.after("Took log2(x).", np.log2(values))
    if floor is None and not (values < 0).any():
        return table.after("Took log2(1 + x), as there are zeros.", np.log2(1 + values))
    if floor is None and not (values > _LARGEST_LOG).any():
        raise InputError(
            f"{table.file}: {(values < 0).mean():.0%} of the values are negative and none is over "
            f"{_LARGEST_LOG}, so they look like logarithms already. Leave out --log, or give "
            "--floor."
        )
    floor = floor or 1.0
    step = (
        f"Took log2(max(x, {floor:g})), which raised {(values < floor).mean():.1%} of the values; "
        "--floor sets that level."
    )
    return table.after(step, np.log2(np.maximum(values, floor)))


def keep_most_variable(table: DataTable, top: int) -> DataTable:
    """The `top` features of largest variance, in their original order."""
    require_whole("top", top, 1)
    if top >= len(table.features):
        return table.after(f"Kept every feature, as there are no more than {top:,}.")
    keep = np.zeros(len(table.features), dtype=bool)
    keep[np.argsort(-table.values.var(axis=0), kind="stable")[:top]] = True
    step = f"Kept the {keep.sum():,} most variable of {len(keep):,} features."
    return table.with_features(keep).after(step)


def standardise_features(table: DataTable) -> DataTable:
    values = table.values
    # A constant's computed deviation is rounding error, which must not be blown up to 1.
    spread = np.where(np.ptp(values, axis=0) > 0, values.std(axis=0, ddof=1), np.inf)
    scaled = (values - values.mean(axis=0)) / spread
    return table.after("Standardised each feature to mean 0 and variance 1.", scaled)


def notes_on_repeats(table: DataTable) -> list[str]:
    """Notes on constant features, and on samples or names that occur twice."""
    notes = []
    constant = list(compress(table.features, np.ptp(table.values, axis=0) == 0))
    if constant:
        notes.append(f"{counted(len(constant), 'constant feature')}, kept: {listing(constant, 3)}.")
    copies = defaultdict(list)
    for name, row in zip(table.names, table.values, strict=True):
        copies[hash((row + 0.0).tobytes())].append(name)
    if twins := [" = ".join(names) for names in copies.values() if len(names) > 1]:
        notes.append(f"Duplicate samples, kept: {listing(twins, 3)}.")
    if repeated := [name for name, count in Counter(table.names).items() if count > 1]:
        notes.append(f"Names of several samples: {listing(repeated)}.")
    return notes


def notes_on_strangers(table: DataTable) -> list[str]:
    """A note on samples whose features lack the order, low to high, that the others share."""
    if len(table.features) < 100 or not 3 <= len(table.names) <= len(table.features):
        return []
    some = np.nan_to_num(table.values[:, :: len(table.features) // 2000 + 1])
    high = some > np.median(some, axis=1, keepdims=True)
    # Half of a sample's features agree with the majority by chance.
    agreement = (high == (high.mean(axis=0) > 0.5)).mean(axis=1)
    strangers = list(compress(table.names, agreement < 0.6))
    if not strangers or np.median(agreement) < 0.8:
        return []
    return [f"Unlike the other samples: {listing(strangers)}. If it is no sample, use --ignore."]


def log_hint(table: DataTable) -> list[str]:
    """A note that suggests --log, if the values have the long right tail of raw intensities."""
    some = table.values[:, :: len(table.features) // 2000 + 1]
    low, middle, high = np.quantile(some, [0.01, 0.5, 0.99])
    if len(table.features) < 20 or some.max() < _LARGEST_LOG or high - middle < 5 * (middle - low):
        return []
    return [
        f"The values look unlogged (median {middle:.4g}, largest {table.values.max():.4g}). For "
        "intensities or counts, --log often matters more than the choice of method."
    ]
