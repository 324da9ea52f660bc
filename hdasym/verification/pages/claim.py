"""The page of one claim: what it says, the verdict, and the evidence."""

import re
from collections import Counter
from pathlib import Path

from hdasym.common.pages.page import (
    SEARCHED,
    SIMULATED,
    Code,
    Facts,
    Files,
    Folded,
    Formulas,
    Section,
    error_budget,
    write_page,
)
from hdasym.common.records import show
from hdasym.simulation.pages.curves import ladder_table, panels
from hdasym.simulation.records import rung_notes
from hdasym.verification.pages.cases import (
    case_curve,
    case_table,
    curve_table,
    error_against_d,
    error_against_rho,
    every_case,
)
from hdasym.verification.records import Check, Counterexample

_PROVED = "The proof is for these ranges, and as d → ∞. What it rests on is listed below."
_TYPESET = ("kernel", "Delta", "Delta_Sigma", "beta_1", "beta_2", "Delta_k", "rho")
_SYMBOLS = {
    r"\bDelta_Sigma\b": "Δ_Σ",
    r"\bDelta(?=(_k)?\b)": "Δ",
    r"\bbeta(?=_\d+\b)": "β",
    r"\bkappa(?=_\d+\b)": "κ",
    r"\brho\b": "ρ",
    **{rf"\bn_{i}\b": f"n{digit}" for i, digit in enumerate("₁₂₃₄₅₆₇₈₉", 1)},
    r"\*\*2(?![\w.]|\s*(\*\*|\^))": "²",
    r" *<= *": " ≤ ",
    r" *>= *": " ≥ ",
    r"(?<=[\w)])([<>])(?=[\w(-])": r" \1 ",
}


def write_check(
    folder: Path, result: Check, command: str, *, save_counterexample: bool = True
) -> Path:
    """Write the claim's page, and the file that replays its counterexample."""
    found = result.counterexample
    beside: dict[str, str | None] = {f"{result.name}-counterexample.toml": None}
    if found and found.file is not None and save_counterexample:
        beside[Path(found.file).name] = found.scenario
    sections = [
        _faults(result),
        _claim(result),
        *(_counterexample(result, found) if found else ()),
        _proof(result),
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
        caution=_PROVED if result.proved else SIMULATED if _simulated(result) else SEARCHED,
        rerun=_rerun(found) if save_counterexample and command.startswith("hdasym check") else "",
        beside=beside,
    )


def _simulated(check: Check) -> bool:
    return any(case.rungs for case in (*every_case(check), *check.curves))


def _rerun(found: Counterexample | None) -> str:
    if not (found and found.file and found.parameters):
        return ""
    return (
        "A check tries the saved counterexample first, so this command may screen fewer cases "
        f"while {found.file} exists: delete it to repeat the whole search."
    )


def _in_symbols(text: str) -> str:
    """A sentence with the papers' symbols in place of their names in scenario files."""
    for name, symbol in _SYMBOLS.items():
        text = re.sub(name, symbol, text)
    return text


def _claim(check: Check) -> Section:
    lines = {"Claim": _in_symbols(check.statement)}
    if check.expected:
        lines["Expected verdict"] = check.expected
    if _simulated(check):
        lines["Error counted"] = check.event
    source = Code(check.scenario, "The claim's file")
    return Section(
        "The claim",
        [Facts(lines), check.range_table(), check.about, Formulas(check.formulas), source],
    )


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
        lines["Derived instead"] = found.rule or found.instead
    said = Facts({label: _in_symbols(text) for label, text in lines.items()})
    curves = [case_curve(found.case, "")] if found.case.rungs else []
    chart = panels("counterexample", "The counterexample's error as d grows.", curves)
    values, errors = found.tables()
    derivation = found.derivation
    formulas = Formulas([derivation.latex[name] for name in _TYPESET if name in derivation.latex])
    replay = f"saved as {found.file}" if found.file else "once saved"
    return [
        Section(
            "The counterexample",
            [values, found.populations, said, Formulas(found.equations), chart, Folded(errors)],
        ),
        Section(
            "Its derived quantities",
            [derivation.headline(), formulas, *derivation.tables(), " ".join(derivation.notes())],
        ),
        Section(
            "Its replay file",
            [f"The command hdasym check replays this file, {replay}.", Code(found.scenario)],
        ),
    ]


def _proof(check: Check) -> Section:
    proof = check.proof
    if proof is None:
        return Section("The proof", [])
    basis = "\n\n".join(["What is proved rests on the following.", *proof.rests_on])
    queries: dict[str, str] = {}
    for part in proof.parts:
        *sides, main = part.queries or [""]
        stem = "-".join(["proof", *re.findall(r"\w+", part.where)])
        queries |= {f"{stem}.smt2": main} if main else {}
        queries |= {f"{stem}-side-{i}.smt2": text for i, text in enumerate(sides, 1)}
    title = "The proof" if check.proved else "The attempt at a proof"
    return Section(title, [proof.table(), basis if proof.rests_on else None, Files(queries)])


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
        "Points read in floating point": f"{check.read_in_floats:,}",
        "Points analysed exactly": f"{check.screened:,}",
        "Cases examined in full": str(len(cases)),
        "Outcomes": ", ".join(f"{kind}: {n}" for kind, n in outcomes.most_common()) or "none",
        "Effort": show(check.effort),
        "Error budget": error_budget(check.false_alarm),
    }
    tallies = (Facts(lines), check.strength(), check.left_open())
    listing = Folded(case_table("Every case", cases))
    return Section("The search", [error_against_rho(check), *tallies, listing])
