"""One case's error against d, followed below what counting can see.

Each function takes `experiment_at`, which gives the case at one d with fresh draws, or None where
no sampler reaches.
"""

import math
from collections.abc import Callable

from hdasym.simulation.error_rates import measure
from hdasym.simulation.experiments import Experiment
from hdasym.simulation.rare import measure_briefly, measure_rare
from hdasym.simulation.records import Rung
from hdasym.theory.horizon import VISIBLE, Horizon

type ExperimentAt = Callable[[int], Experiment | None]

FAR_APART = 2**10  # the factor between two dimensions at which an error must be the same
_FALLEN = 1e-7  # an error that vanishes is followed until it is under this
_FLOOR = -11.0  # log10 of the least error that is then measured
_NUMBERS, _REPLICATES, _FEWEST_REPLICATES = 4_000_000, 1000, 30  # for one row of a curve
_STEPS_DOWN, _STEPS_ACROSS = (-7, -5, *range(-4, 7)), (-7, -4, -2, 0, 2)  # from the horizon
_WITHOUT_HORIZON = (4, 8, 12, 20)  # exponents of d


def curve(experiment_at: ExperimentAt, horizon: Horizon, top: int, *, vanishes: bool) -> list[Rung]:
    """Rows below the dimension `top`. An error that `vanishes` is followed by splitting."""
    rows = []
    for exponent in (x for x in _exponents(horizon, vanishes=vanishes) if 0 < x < math.log2(top)):
        experiment = experiment_at(2**exponent)
        affordable = _NUMBERS // experiment.drawn_by.numbers if experiment else 0
        if experiment is None or affordable < _FEWEST_REPLICATES:
            continue
        rung = measure(experiment, min(affordable, _REPLICATES))
        rows.append(measure_briefly(experiment, rung, _FLOOR) if vanishes else rung)
        if vanishes and has_fallen(rows[-1]):
            break
    return rows


def has_fallen(rung: Rung) -> bool:
    """Whether the error is tiny, or at least too small for what measured it."""
    return (rung.estimate[0] or 0) < _FALLEN


def _exponents(horizon: Horizon, *, vanishes: bool) -> list[int]:
    """Of dimensions around the horizon, spaced so that each doubles −log of a normal error."""
    near, far = (horizon.dimension(x * VISIBLE, resolution=1) for x in (1, 2))
    if near is None:
        return list(_WITHOUT_HORIZON)
    step = max(round(math.log2((far or near) / near) / 2), 1)
    return [round(math.log2(near)) + step * k for k in (_STEPS_DOWN if vanishes else _STEPS_ACROSS)]


def level_error(experiment_at: ExperimentAt, low: int, floor: float) -> list[Rung] | None:
    """The rows at `low` and far beyond, if both exhibit failures and the error is level.

    That is, if it falls less than tenfold. No rows mean that it falls further, and None that it is
    under 10^`floor` or could not be measured.
    """
    rows = []
    for experiment in map(experiment_at, (low, low * FAR_APART)):
        rung = measure_rare(experiment, floor=floor) if experiment else None
        if rung is None or not rung.exhibited or rung.log10_error is None:
            return None
        rows.append(rung)
    before, after = (rung.log10_error or 0 for rung in rows)
    return rows if after > before - 1 else []
