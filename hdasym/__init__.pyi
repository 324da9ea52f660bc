from . import strategies
from .api import check, compare, derive, load, phase, simulate, simulate_data
from .data.advice import advise
from .data.clusters import cluster
from .data.estimator import KernelKMeans
from .data.reader import read_table
from .errors import InputError, SuiteFault
from .model.scenario import Scenario
from .simulation.custom import Source
from .spectrum.count import count_clusters
from .version import __version__

__all__ = [
    "InputError", "KernelKMeans", "Scenario", "Source", "SuiteFault", "__version__", "advise",
    "check", "cluster", "compare", "count_clusters", "derive", "load", "phase", "read_table",
    "simulate", "simulate_data", "strategies",
]  # fmt: skip
