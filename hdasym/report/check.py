"""The page of one claim: what it says, the verdict, and the evidence."""

from collections import Counter
from pathlib import Path

from hdasym.files import write_files
from hdasym.report.cases import (
    case_curve,
    case_table,
    curve_table,
    error_against_d,
    error_against_rho,
    every_case,
)
from hdasym.report.curves import ladder_table, panels
from hdasym.report.page import Code, Facts, Folded, Formulas, Section, write_page
from hdasym.results.base import show
from hdasym.results.check import Check, Counterexample
from hdasym.results.simulation import rung_notes

_TYPESET = ("kernel", "Delta", "Delta_Sigma", "beta_1", "beta_2", "Delta_k", "rho")


def write_check(
    folder: Path, result: Check, command: str, *, save_counterexample: bool = True
) -> Path:
    """Write the claim's page, and the file that replays its counterexample."""
    found = result.counterexample
    if found and found.file is not None and save_counterexample:
        write_files({Path(found.file): found.scenario})
    sections = [
        _faults(result),
        _claim(result),
        *(_counterexample(result, found) if found else ()),
        _curves(result),
        _search(result),
    ]
    return write_page(
        folder,
        result.name,
        result,
        title=result.title or result.name,
        command=command,
        sections=sections,
        notes=[*rung_notes(found.case.rungs if found else ()), *result.caveats],
        verdict="undecided" if result.faults else result.verdict,
    )


def _claim(check: Check) -> Section:
    lines = {"Claim": check.statement}
    if check.expected:
        lines["Expected verdict"] = check.expected
    if any(case.rungs for case in (*every_case(check), *check.curves)):
        lines["Error counted"] = check.event
    source = Code(check.scenario, "The claim's file")
    return Section("The claim", [Facts(lines), check.about, Formulas(check.formulas), source])


def _faults(check: Check) -> Section:
    warning = (
        "In these cases the analysis and the simulation contradict each other, so hdasym has a "
        "bug. Do not rely on this page."
    )
    table = case_table("Faults", check.faults)
    return Section("A fault in the suite", [warning, table] if check.faults else [])


def _counterexample(check: Check, found: Counterexample) -> list[Section]:
    lines = {"The claim says": found.claimed, "In fact": found.found}
    if found.instead:
        lines["Derived instead"] = found.instead
    curves = [case_curve(found.case, "")] if found.case.rungs else []
    chart = panels("counterexample", "The counterexample's error as d grows.", curves)
    values = check.tables()[:1] if found.parameters else []
    errors = [Folded(table) for table in check.tables()[len(values) :]]
    derivation = found.derivation
    formulas = Formulas([derivation.latex[name] for name in _TYPESET if name in derivation.latex])
    replay = f"saved as {found.file}" if found.file else "once saved"
    return [
        Section("The counterexample", [*values, Facts(lines), chart, *errors]),
        Section(
            "Its derived quantities",
            [derivation.headline(), formulas, *derivation.tables(), " ".join(derivation.notes())],
        ),
        Section(
            "Its replay file",
            [f"The command hdasym check replays this file, {replay}.", Code(found.scenario)],
        ),
    ]


def _curves(check: Check) -> Section:
    found = check.counterexample
    if found and check.curves == (found.case,):
        return Section("Error against d", [])
    ladders = [((str(number),), case.rungs) for number, case in enumerate(check.curves, 1)]
    numbers = Folded(ladder_table("The numbers drawn", ("curve",), ladders))
    return Section("Error against d", [error_against_d(check), curve_table(check.curves), numbers])


def _search(check: Check) -> Section:
    cases = every_case(check)
    outcomes = Counter(case.outcome for case in cases)
    lines = {
        "Cases screened": str(check.screened),
        "Examined in full": str(len(cases)),
        "Outcomes": ", ".join(f"{kind}: {n}" for kind, n in outcomes.most_common()) or "none",
        "Effort": show(check.effort),
        "Error budget": error_budget(check.false_alarm),
    }
    tallies = (Facts(lines), check.strength(), check.left_open())
    listing = Folded(case_table("Every case", cases))
    return Section("The search", [error_against_rho(check), *tallies, listing])


def error_budget(false_alarm: float) -> str:
    return f"The probability of a false alarm from Monte Carlo error is at most {false_alarm:.3g}."
