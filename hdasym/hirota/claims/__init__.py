"""The statements of Hirota's paper about spectra, true and false.

Listing them imports nothing heavy. Each is examined by `PROCEDURE` in the module of its name.
"""

from dataclasses import dataclass
from importlib import import_module

from hdasym.common.records import Verdict
from hdasym.hirota.records.claims import LawCheck
lazy from hdasym.hirota.claims.verdict import search


@dataclass(frozen=True)
class SpectralClaim:
    """A statement about spectra, and the verdict that it should get."""

    name: str
    title: str
    expected: Verdict

    def check(self, *, seed: int = 0, effort: float = 1.0, false_alarm: float = 1e-6) -> LawCheck:
        """Search for a counterexample. `false_alarm` bounds the chance of a wrong verdict."""
        module = import_module(f"{__name__}.{self.name.replace('-', '_')}")
        return search(self, module.PROCEDURE, seed=seed, effort=effort, false_alarm=false_alarm)


_TRUE = {
    "kernel-semidefinite": "The Gaussian kernel matrix is positive semidefinite",
    "wishart-law": "Wishart spectra converge to the Marchenko-Pastur law",
    "wishart-moments": "Wishart moments converge to the Catalan numbers",
    "kernel-bulk": "In high dimension the kernel's bulk is a shifted, scaled Marchenko-Pastur law",
    "leading-eigenvalues": "The leading eigenvalues count well-separated clusters",
    "radius-rescaling": "Under rescaling, the merge radius is proportional to 1/√β",
}
_FALSE = {
    "printed-mass": "Hirota's printed Marchenko-Pastur measure has mass 1",
    "residual-low-dimension": "The residual spectrum is Marchenko-Pastur in low dimension",
    "radius-merges": "The −1/2 law holds across the merges of any one data set",
}

CLAIMS = frozendict(
    {
        **{name: SpectralClaim(name, title, "supported") for name, title in _TRUE.items()},
        **{name: SpectralClaim(name, title, "refuted") for name, title in _FALSE.items()},
    }
)

__all__ = ["CLAIMS", "SpectralClaim"]
