"""Property-based verification of clustering theory in high dimension with few samples."""

# Each name loads on first use, so that `hdasym --help` does not wait for sympy or scikit-learn.
lazy from hdasym import strategies
lazy from hdasym.api import check, compare, derive, load, phase, simulate, simulate_data
lazy from hdasym.common.errors import InputError, SuiteFault
lazy from hdasym.data.advice import advise
lazy from hdasym.data.clusters import cluster
lazy from hdasym.data.counting.count import count_clusters
lazy from hdasym.data.estimator import KernelKMeans
lazy from hdasym.data.reader import read_table
lazy from hdasym.model.scenario import Scenario
lazy from hdasym.simulation.custom import Source
lazy from hdasym.version import __version__

__all__ = [
    "InputError", "KernelKMeans", "Scenario", "Source", "SuiteFault", "__version__", "advise",
    "check", "cluster", "compare", "count_clusters", "derive", "load", "phase", "read_table",
    "simulate", "simulate_data", "strategies",
]  # fmt: skip
