"""The Python interface. Each function takes a `Scenario`, a file's path or a catalogue name.

`jobs` is the number of local processes, all cores by default. `executor` is a Dask client or any
`concurrent.futures` executor to use instead. A run keeps its progress under the folder `resume`,
if one is given, and picks it up from there.

`algorithm` replaces the scenario's. It is a name, a function f(kernel_matrix, n_clusters) that
gives labels, or a scikit-learn estimator that takes a precomputed kernel or distances.
"""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from hdasym.catalog.files import NAMED_FILES
from hdasym.common.errors import InputError, SuiteFault, as_input_error, require_whole
from hdasym.model import reader
from hdasym.model.expressions import near_miss
from hdasym.model.scenario import Scenario
from hdasym.verification.records import Check, Counterexample
lazy from hdasym.algorithms.own import Function, as_method
lazy from hdasym.algorithms.registry import ALGORITHMS, CLASSIFIERS
lazy from hdasym.common.workers import Workers
lazy from hdasym.simulation import run
lazy from hdasym.simulation.clusterers import Clusterer
lazy from hdasym.simulation.custom import Source
lazy from hdasym.simulation.records import Simulation
lazy from hdasym.studies.compare import compare as rank
lazy from hdasym.studies.convergence import beside_analysis
lazy from hdasym.studies.phase import phase as draw_phase
lazy from hdasym.studies.records import MethodComparison, Phase
lazy from hdasym.theory.derive import derive as derive_scenario
lazy from hdasym.theory.prediction import require_algorithm
lazy from hdasym.theory.records import Derivation
lazy from hdasym.verification.check import Checker

type Described = Scenario | Counterexample | Mapping[str, Any] | str | os.PathLike[str]
type Method = str | Function
type Folder = str | os.PathLike[str] | None


def load(source: Described) -> Scenario:
    """A scenario from a file, a catalogue name, TOML text, a dict or a check's counterexample."""
    if isinstance(source, Scenario):
        return source
    scenario = _read(source)
    # Only a warning: earlier releases saved such files, and `compare` also runs other algorithms.
    if scenario.start == "random" and _ignores_starts(scenario.algorithm):
        note = f"{scenario.origin}: start has no effect on {scenario.algorithm}. Leave it out."
        warnings.warn(note, stacklevel=2)
    return scenario


def load_with(
    source: Described, algorithm: Method | None, clusterer: Clusterer | None = None
) -> Scenario:
    """The scenario, with its algorithm replaced if one is given."""
    scenario = load(source)
    if algorithm is None:
        return scenario
    if clusterer is not None:
        raise InputError("algorithm and clusterer: each replaces the scenario's. Give just one.")
    return scenario.with_algorithm(as_method(algorithm, scenario.usual_sizes))


def require_starts(algorithm: Method, option: str) -> None:
    """Refuse an option about starting points for an algorithm that has none."""
    if not isinstance(algorithm, str) or _ignores_starts(algorithm.strip().lower()):
        raise InputError(f"{option} does not apply to {algorithm}, which needs no starting points.")


def _ignores_starts(algorithm: str) -> bool:
    known = (ALGORITHMS | CLASSIFIERS).get(algorithm)
    return known is not None and not known.uses_starts


def _read(source: Described) -> Scenario:
    if isinstance(source, Mapping):
        return reader.from_document(source)
    if isinstance(source, Counterexample):
        return reader.from_text(source.scenario)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"a scenario is a path, a name, text or a dict, not {source!r:.60}.")
    name = os.fspath(source)
    if "\n" in name:
        return reader.from_text(name)
    if os.path.isfile(name):  # noqa: PTH113 - Path.is_file raises on a name that is too long
        return reader.read(Path(name))
    if name in NAMED_FILES:
        return reader.read(NAMED_FILES[name], name)
    close = near_miss(name, NAMED_FILES)
    hint = f"Did you mean {close!r}?" if close else "Check the path, or see `hdasym list`."
    raise InputError(
        f"{name}: there is no such file, and no such scenario in the catalogue. {hint}"
    )


@as_input_error()
def derive(
    scenario: Described | None = None, *, kernel: str | None = None, algorithm: Method | None = None
) -> Derivation:
    """Formulas, limits, conditions and the prediction; with `kernel`, for abstract populations."""
    if (scenario is None) == (kernel is None):
        raise InputError("derive needs either a scenario or a kernel, and not both.")
    source = reader.from_kernel(str(kernel)) if scenario is None else scenario
    described = load_with(source, algorithm)
    require_algorithm(described)
    return derive_scenario(described, abstract=scenario is None, theorem=True)


@as_input_error()
def simulate(
    scenario: Described,
    dims: Iterable[int | float | str] | None = None,
    replicates: int = 2000,
    *,
    seed: int = 0,
    sampler: str = "auto",
    algorithm: Method | None = None,
    clusterer: Clusterer | None = None,
    rare: bool = False,
    target: float | None = None,
    jobs: int | None = None,
    executor: Any = None,
    resume: Folder = None,
) -> Simulation:
    """The probability of failing exact recovery, or of misclassification, at each dimension.

    `clusterer`, a function from data to labels or a scikit-learn estimator, replaces the
    scenario's algorithm. It must depend on inner products alone. `rare` measures tiny errors by
    splitting. `target`, an error such as 1e-9, does so too, and finds the d needed for it.
    """
    case = load_with(scenario, algorithm, clusterer)
    with _workers(jobs, executor, resume, seed) as workers:
        options: dict[str, Any] = {"sampler": sampler, "clusterer": clusterer, "seed": seed}
        options |= {"rare": rare, "target": target}
        measured = run.simulate(case, workers, dims=dims, replicates=replicates, **options)
        return measured if clusterer else beside_analysis(case, measured, workers)


@as_input_error()
def simulate_data(
    sources: Sequence[Source],
    replicates: int = 2000,
    *,
    kernel: str = "linear",
    algorithm: Method = "lloyd",
    start: str = "one-per-class",
    seed: int = 0,
    jobs: int | None = None,
    executor: Any = None,
) -> Simulation:
    """The same at one finite d, for classes given by explicit moments or by a function."""
    if start != "one-per-class":
        require_starts(algorithm, "start")
    with _workers(jobs, executor, None, seed) as workers:
        method: dict[str, Any] = {"kernel": kernel, "algorithm": algorithm, "start": start}
        return run.simulate_sources(sources, workers, replicates=replicates, seed=seed, **method)


@as_input_error()
def check(
    conjecture: Described,
    *,
    seed: int = 0,
    effort: float = 1.0,
    algorithm: Method | None = None,
    clusterer: Clusterer | None = None,
    jobs: int | None = None,
    executor: Any = None,
    resume: Folder = None,
) -> Check:
    """Prove or refute a claim. Raises `SuiteFault` if analysis and simulation disagree."""
    scenario = load_with(conjecture, algorithm, clusterer)
    search = Checker(scenario, Path(scenario.origin).stem, seed, effort, clusterer=clusterer)
    with _workers(jobs, executor, resume, seed) as workers:
        result = search.run_until_interrupted(workers)
    if result.faults:
        raise SuiteFault(result.reason)
    return result


@as_input_error()
def phase(
    scenario: Described,
    x: str,
    y: str,
    *,
    d: int | str = 2**14,
    replicates: int = 200,
    grid: int = 25,
    algorithm: Method | None = None,
    seed: int = 0,
    jobs: int | None = None,
    executor: Any = None,
    resume: Folder = None,
) -> Phase:
    """The error over the ranges of the parameters x and y, and the derived boundary."""
    family = load_with(scenario, algorithm)
    with _workers(jobs, executor, resume, seed) as workers:
        return draw_phase(family, x, y, workers, d=d, replicates=replicates, grid=grid, seed=seed)


@as_input_error()
def compare(
    scenario: Described,
    *,
    kernels: Sequence[str] | None = None,
    algorithms: Sequence[Method] | None = None,
    algorithm: Method | None = None,
    tune: bool = False,
    target: float | None = None,
    replicates: int = 1000,
    seed: int = 0,
    jobs: int | None = None,
    executor: Any = None,
) -> MethodComparison:
    """Rank kernels and algorithms by prediction, and then by the dimension needed.

    `algorithm` is ranked beside `algorithms`, which by default are the built-in ones of its kind.
    A parameter with a range that only a kernel uses is chosen. With `tune`, so is any new name, as
    in "gaussian(b/d)". `target`, an error such as 1e-9, replaces 5% in the ranking.
    """
    case = load_with(scenario, algorithm)
    also = [case.method] * (algorithm is not None)
    with _workers(jobs, executor, None, seed) as workers:
        choices: dict[str, Any] = {"kernels": kernels, "algorithms": algorithms, "also": also}
        choices |= {"tune": tune, "target": target}
        return rank(case, workers, replicates=replicates, seed=seed, **choices)


def _workers(jobs: int | None, executor: Any, resume: Folder, seed: int) -> Workers:
    if jobs not in (None, 1) and executor is not None:
        raise InputError("jobs does not apply with an executor, which sets the workers. Drop one.")
    require_whole("seed", seed, 0)
    return Workers(jobs, executor, keep_in=None if resume is None else Path(resume))
