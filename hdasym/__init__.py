"""Property-based verification of clustering theory in high dimension with few samples."""

from importlib import import_module
from typing import Any

from hdasym.errors import InputError, SuiteFault
from hdasym.version import __version__

# Loaded on first use, so that `hdasym --help` does not wait for sympy or scikit-learn.
_HOMES = {
    "load": "hdasym.api",
    "derive": "hdasym.api",
    "simulate": "hdasym.api",
    "simulate_data": "hdasym.api",
    "check": "hdasym.api",
    "phase": "hdasym.api",
    "compare": "hdasym.api",
    "Scenario": "hdasym.model.scenario",
    "Source": "hdasym.simulation.custom",
    "KernelKMeans": "hdasym.data.estimator",
    "read_table": "hdasym.data.reader",
    "cluster": "hdasym.data.clusters",
    "advise": "hdasym.data.advice",
    "count_clusters": "hdasym.spectrum.count",
}

__all__ = ["InputError", "SuiteFault", "__version__", "strategies", *_HOMES]


def __getattr__(name: str) -> Any:
    if name == "strategies":
        return import_module("hdasym.strategies")
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    raise AttributeError(f"module 'hdasym' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
