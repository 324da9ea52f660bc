"""Which kernel and algorithm will work on data like a labelled pilot."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np
from msgspec import structs
from scipy.special import stdtrit

from hdasym.algorithms.base import Floats, Ints
from hdasym.algorithms.matching import misclustered
from hdasym.algorithms.registry import ALGORITHMS
from hdasym.common.errors import InputError, require_whole
from hdasym.data import moments
from hdasym.data.agreement import encode
from hdasym.data.fitted import fitted_scenario
from hdasym.data.kernels import KernelSpace, is_linear
from hdasym.data.pairs import SamplePairs
from hdasym.data.prepare import as_table
from hdasym.data.records.advice import Advice, ClassFit, Forecast, Outlook, Separation
from hdasym.data.records.clusters import FOUND_CLUSTER
from hdasym.data.search import best_partition, too_many_for
from hdasym.data.subsampling import ErrorEstimate, ErrorEstimator
from hdasym.data.table import DataTable
from hdasym.data.titles import listing
from hdasym.model.reader import MAX_CLASSES
from hdasym.model.scenario import MAX_POINTS

KERNELS = ("linear", "gaussian(1/median)", "cosine", "polynomial(2)", "polynomial(3)")
# The jackknife leaves out one sample, and a variance takes two.
FEWEST_PER_CLASS = 3


def advise(
    data: Any,
    labels: Sequence[object] | None = None,
    *,
    kernels: Sequence[str] | None = None,
    raw: bool = False,
    seed: int = 0,
    jobs: int | None = None,
) -> Advice:
    """Estimate the theory's quantities, and predict each method's error on a new sample.

    `labels` must be known independently of these data; by default they are the table's own.
    A pandas Series is matched to the samples by its index.
    The linear kernel is always among the `kernels`. Sequencing counts are prepared, unless `raw`.
    """
    require_whole("seed", seed, 0)
    if jobs is not None:
        require_whole("jobs", jobs, 1)
    table = as_table(data, raw, _title(labels))
    if len(table.names) > MAX_POINTS:
        raise InputError(
            f"a pilot may have at most {MAX_POINTS:,} samples, got {len(table.names):,}. Take a "
            "random subset, or turn the table if its rows are features."
        )
    classes = _classes(table if labels is None else _relabelled(table, labels))
    pairs, rng = SamplePairs(table.values), np.random.default_rng(seed)
    spaces, skipped = _spaces(pairs, kernels)
    estimator = ErrorEstimator(list(classes.values()), rng)
    advice, restarted, runnable = _forecasts(estimator, spaces, jobs)
    return Advice(
        source=table.provenance(),
        samples=len(table.names),
        features=pairs.d,
        classes=tuple(_fit(name, pairs.dist2, members) for name, members in classes.items()),
        separations=tuple(
            pair for item in spaces.items() for pair in _separations(*item, pairs, classes)
        ),
        advice=advice,
        restarted=restarted,
        margin_errors={
            kernel: moments.margin_error(space.dist2(np.arange(len(space))), estimator.classes)
            for kernel, space in spaces.items()
        },
        chance=estimator.chance,
        median=pairs.median,
        subsamples=estimator.small.count,
        subsample_size=estimator.small.m,
        labels_are_k_means=_are_k_means(spaces["linear"], classes, rng),
        skipped=skipped,
        scenario=fitted_scenario(table, pairs, classes),
        seed=seed,
        runnable=runnable,
    )


def _title(labels: object) -> str | None:
    """The name of a pandas Series of labels, which is the title of the column it came from."""
    title = getattr(labels, "name", None)
    return title if isinstance(title, str) else None


def _relabelled(table: DataTable, labels: Any) -> DataTable:
    """The table with these labels. A pandas Series is joined to named samples by its index."""
    cells = labels
    if table.named and hasattr(labels, "reindex") and labels.ndim == 1:
        cells = _by_index(table.names, labels)
    if np.shape(np.asarray(cells, dtype=object)) != (len(table.names),):
        raise InputError(f"labels must hold one label for each of {len(table.names)} samples.")
    absent = ("None", "nan", "<NA>", "NaT", str(np.ma.masked))
    texts = [None if not isinstance(x, str) and str(x) in absent else str(x) for x in cells]
    return replace(table, labels=texts, label_title=_title(labels) or "")


def _by_index(names: Sequence[str], labels: Any) -> list[object]:
    """The values of a Series in the order of `names`."""
    index = list(map(str, labels.index))
    # The default index 0, 1, 2, … says nothing about samples that are named otherwise.
    unnamed = index == list(map(str, range(len(index)))) and set(index).isdisjoint(names)
    if unnamed or index == list(names):
        return list(labels)
    by_name = dict(zip(index, labels, strict=True))
    remedy = "Give both the same index, or pass labels.to_numpy() to match them by position."
    if len(by_name) < len(index):
        raise InputError(f"the labels' index repeats a name and differs from the data's. {remedy}")
    if absent := [name for name in names if name not in by_name]:
        raise InputError(f"the labels' index lacks the samples {listing(absent)}. {remedy}")
    return [by_name[name] for name in names]


def _classes(table: DataTable) -> dict[str, Ints]:
    """The samples of each class, which must be fit to serve as a pilot."""
    if table.labels is None or table.label_title == FOUND_CLUSTER:
        raise InputError(
            "advice needs real labels, known without clustering these data: give --label-column "
            "NAME or --labels FILE. Clusters found in the same data will not do, as pure noise "
            "then looks separable."
        )
    if None in table.labels:
        unknown = [n for n, label in zip(table.names, table.labels, strict=True) if label is None]
        raise InputError(f"no label for {listing(unknown)}. Add it, or choose with --classes.")
    names, codes = encode(table.labels)
    if not 2 <= len(names) <= MAX_CLASSES:
        raise InputError(
            f"advice needs 2 to {MAX_CLASSES} classes, got {len(names)}: {listing(names)}. "
            "Check --label-column, or choose with --classes."
        )
    classes = {name: np.flatnonzero(codes == code) for code, name in enumerate(names)}
    if small := [name for name, members in classes.items() if len(members) < FEWEST_PER_CLASS]:
        raise InputError(
            f"advice needs at least {FEWEST_PER_CLASS} samples in each class, but there are fewer "
            f"in {listing(small)}. Leave those out with --classes."
        )
    return classes


def _spaces(
    pairs: SamplePairs, kernels: Sequence[str] | None
) -> tuple[dict[str, KernelSpace], tuple[str, ...]]:
    """The samples in each kernel's space, and a note on each default kernel that fails on them.

    A kernel that the user asked for is not passed over: its failure is an error.
    """
    if not pairs.dist2.any():
        raise InputError("all the samples are the same, so no method can tell the classes apart.")
    asked = [kernels] if isinstance(kernels, str) else kernels
    spaces, skipped = {}, []
    for text in [
        "linear",
        *(text for text in (KERNELS if asked is None else asked) if not is_linear(text)),
    ]:
        try:
            spaces[text] = KernelSpace.of(text, pairs)
        except InputError as error:
            if asked:
                raise
            skipped.append(f"Left out, as {error}")
    return spaces, tuple(skipped)


def _forecasts(
    estimator: ErrorEstimator, spaces: dict[str, KernelSpace], jobs: int | None
) -> tuple[tuple[Forecast, ...], ...]:
    """Three rankings: from one start per class, from random starts, and as `cluster` runs."""
    k = estimator.k
    names = [name for name, method in ALGORITHMS.items() if method.takes(k)]
    with ThreadPoolExecutor(jobs) as pool:  # The algorithms release the interpreter's lock.
        results = list(pool.map(lambda space: estimator.run(space, names), spaces.values()))
    from_classes: dict[tuple[str, str], ErrorEstimate] = {}
    from_random = {}
    for kernel, (*estimates, restarted) in zip(spaces, results, strict=True):
        from_classes |= {
            (kernel, name): estimate for name, estimate in zip(names, estimates, strict=True)
        }
        from_random[kernel, "hartigan"] = restarted
    runnable = {
        (kernel, name): (from_random if ALGORITHMS[name].uses_starts else from_classes)[
            kernel, name
        ]
        for kernel, name in from_classes
        if name != "lloyd" and not too_many_for(name, estimator.n)
    }
    return (
        _ranked(estimator, from_classes),
        _ranked(estimator, from_random),
        _ranked(estimator, runnable, working_first=True),
    )


def _ranked(
    estimator: ErrorEstimator,
    estimates: dict[tuple[str, str], ErrorEstimate],
    working_first: bool = False,
) -> tuple[Forecast, ...]:
    """The forecasts, least error first. Ties keep their order, with the linear kernel first."""
    rows = [(_forecast(estimator, *method, own), own) for method, own in estimates.items()]
    rows.sort(key=lambda row: (working_first and row[0].outlook != "works", row[1].error))
    best = rows[0][1]
    # The best is the luckiest of many, so the comparisons with it get Bonferroni's correction.
    quantile = stdtrit(estimator.n - estimator.k, 1 - 0.05 / len(rows))

    def worse(estimate: ErrorEstimate) -> bool:
        allowance = quantile * estimator.standard_error(estimate, best)
        return bool(estimate.error - best.error > max(allowance, 1 / estimator.n))

    return tuple(structs.replace(row, worse_than_best=worse(estimate)) for row, estimate in rows)


def _forecast(
    estimator: ErrorEstimator, kernel: str, algorithm: str, estimate: ErrorEstimate
) -> Forecast:
    spread = stdtrit(estimator.n - estimator.k, 0.975) * estimator.standard_error(estimate)
    half_width = max(spread, 0.5 / estimator.n)
    # With this true error, one pilot in twenty shows no error at all.
    unseen = 1 - 0.05 ** (1 / estimator.n)
    lower = float(max(estimate.error - half_width, 0))
    upper = float(min(max(estimate.error + half_width, unseen), 1 - 1 / estimator.k))
    return Forecast(
        kernel=kernel,
        algorithm=algorithm,
        predicted_error=min(estimate.error, upper),
        lower=lower,
        upper=upper,
        exact_recovery=estimate.exact,
        outlook=_outlook(lower, upper, estimator.chance),
        worse_than_best=False,
    )


def _outlook(lower: float, upper: float, chance: float) -> Outlook:
    """Which side of half the error of guessing the interval lies on."""
    if upper < chance / 2:
        return "works"
    return "fails" if lower > chance / 2 else "cannot tell"


def _fit(name: str, dist2: Floats, members: Ints) -> ClassFit:
    within = dist2[np.ix_(members, members)]
    scale = within.max() or 1.0
    tr, tr2 = moments.trace(within / scale), moments.trace_of_square(within / scale)
    effective = max(tr * tr / tr2, 1.0) if tr2 else None
    return ClassFit(name, len(members), float(tr * scale), float(tr2 * scale**2), effective)


def _separations(
    kernel: str, space: KernelSpace, pairs: SamplePairs, classes: dict[str, Ints]
) -> list[Separation]:
    matrix = pairs.xy if is_linear(kernel) else space.matrix + space.ridge * np.eye(len(space))
    return moments.separations(kernel, matrix, space.dist2(np.arange(len(space))), classes)


def _are_k_means(space: KernelSpace, classes: dict[str, Ints], rng: np.random.Generator) -> bool:
    """Whether the labels are just what clustering these data would have given."""
    k, order = len(classes), np.concatenate(list(classes.values()))
    if space.count_distinct(k) < k:
        return False
    found = best_partition(space, k, rng=rng).labels[None, order]
    truth = np.repeat(np.arange(k), [len(members) for members in classes.values()])
    return bool(misclustered(found, truth)[0] == 0)
