"""Checking the catalogue's claims, those in files and the spectral ones alike."""

import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from hdasym.catalog.files import CLAIM_FILES
from hdasym.common.records import Verdict
from hdasym.common.workers import Task, Workers
from hdasym.hirota.claims import CLAIMS as SPECTRAL_CLAIMS
from hdasym.verification.records import FALSE_ALARM, Check, Entry, Origin
lazy from hdasym.model.reader import read
lazy from hdasym.verification.check import Checker, counterexample_path

# What the papers themselves say, in so many words or loosely. Neither makes any other claim here.
_STATED = (
    "theorem-1", "proposition-1", "theorem-2", "proof-events", "4-implies-c-iii", "opposite-means",
    "kernel-semidefinite", "wishart-law", "wishart-moments", "printed-mass",
)  # fmt: skip
_READINGS = (
    "gaussian-kernel", "kernel-bulk", "leading-eigenvalues", "radius-rescaling",
    "residual-low-dimension", "radius-merges",
)  # fmt: skip


def entries() -> list[Entry]:
    """Every built-in claim, not yet checked, in the order of the reports."""
    headers = {name: tomllib.loads(path.read_text("utf-8")) for name, path in CLAIM_FILES.items()}
    in_files = [_entry(name, h["title"], h["topic"], h["expected"]) for name, h in headers.items()]
    spectral = [_entry(c.name, c.title, "Hirota", c.expected) for c in SPECTRAL_CLAIMS.values()]
    return in_files + spectral


def _entry(name: str, title: str, topic: str, expected: Verdict) -> Entry:
    origin: Origin | None = "variant" if expected == "refuted" else None
    origin = "paper" if name in _STATED else "reading" if name in _READINGS else origin
    return Entry(name, title, topic, expected, origin=origin)


@dataclass(frozen=True)
class CheckEntry(Task[Any]):
    """The task of checking one of the catalogue's claims."""

    entry: Entry
    seed: int
    effort: float
    false_alarm: float
    out: Path | None
    result_type = Check

    def identity(self) -> str | None:
        if self.entry.name not in CLAIM_FILES:
            return None
        return repr(self) + CLAIM_FILES[self.entry.name].read_text("utf-8")

    def run(self) -> Any:
        name, seed, effort = self.entry.name, self.seed, self.effort
        if name in SPECTRAL_CLAIMS:
            return SPECTRAL_CLAIMS[name].check(
                seed=seed, effort=effort, false_alarm=self.false_alarm
            )
        file = str(counterexample_path(self.out, name)) if self.out else None
        search = Checker(
            read(CLAIM_FILES[name], name), name, seed, effort, self.false_alarm, file=file
        )
        return search.run(Workers(jobs=1))


def check_entries(
    chosen: Sequence[Entry], workers: Workers, *, seed: int, effort: float, out: Path | None
) -> Iterator[tuple[Entry, Any]]:
    """Each entry with its verdict filled in, and its result, as they finish."""
    tasks = [CheckEntry(entry, seed, effort, FALSE_ALARM / len(chosen), out) for entry in chosen]
    tasks.sort(key=lambda task: task.entry.expected == "refuted")  # quick, so they fill the end
    for task, result in workers.each(tasks, len(tasks), "checking claims", heavy=True):
        fault = isinstance(result, Check) and bool(result.faults)
        changes = {"verdict": result.verdict, "reason": result.reason, "fault": fault}
        changes["proved"] = isinstance(result, Check) and result.proved
        yield msgspec.structs.replace(task.entry, **changes), result
