"""Figure 1 of Egashira, Yata and Aoshima."""

from itertools import product

from hdasym.catalog.files import SETTING_FILES
from hdasym.common.workers import Workers
from hdasym.model.reader import read
from hdasym.simulation.error_rates import measure_all
from hdasym.simulation.experiments import Experiment
from hdasym.studies.convergence import Predict
from hdasym.studies.records import Figure1, FigureCell, FigureCurve
from hdasym.theory.analysis import Analysis
from hdasym.theory.horizon import Horizon
from hdasym.theory.prediction import predict

_PRINTED, _CONTINUED = range(5, 13), range(13, 21)  # exponents of d
_FLOOR = -12.0  # log10 of the least error that is predicted


def figure1(workers: Workers, *, seed: int, replicates: int = 2000) -> Figure1:
    """The printed range by exact sampling, and beyond it by the matched sampler."""
    cases = {
        (name[-1], degree): read(path).fix({"r": degree})
        for (name, path), degree in product(SETTING_FILES.items(), range(1, 5))
    }
    plan = [
        (key, Experiment(case, 2**s, seed * len(cases) + i, "exact" if s in _PRINTED else "auto"))
        for i, (key, case) in enumerate(cases.items())
        for s in (*_PRINTED, *_CONTINUED)
    ]
    rungs = measure_all([experiment for _, experiment in plan], replicates, workers)
    predicted = workers.map([Predict(x.case, x.d, _FLOOR) for _, x in plan], "predicting")
    cells = tuple(
        FigureCell(*key, x.d, x.replicates, x.failures, x.lower, x.upper, x.sampler, error)
        for (key, _), x, error in zip(plan, rungs, predicted, strict=True)
    )
    curves = []
    for key, analysis in ((key, Analysis(case)) for key, case in cases.items()):
        finding = predict(analysis)
        curves.append(
            FigureCurve(
                *key,
                analysis.rho(),
                finding.prediction,
                Horizon(analysis.case, finding.margins).dimension(),
            )
        )
    printed = tuple(cell for cell in cells if cell.d <= 2 ** _PRINTED[-1])
    return Figure1(printed, cells, tuple(curves), seed)
