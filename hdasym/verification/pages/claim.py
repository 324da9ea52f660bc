"""The page of one claim: what it says, the verdict, and the evidence."""

import re
from collections import Counter
from pathlib import Path

from hdasym.common.pages.page import (
    REFUTED,
    SEARCHED,
    SIMULATED,
    Code,
    Facts,
    Files,
    Folded,
    Formulas,
    Items,
    Section,
    error_budget,
    write_page,
)
from hdasym.common.records import show, show_dimension
from hdasym.simulation.pages.curves import curves_table, panels
from hdasym.simulation.records import rung_notes
from hdasym.verification.pages.cases import (
    case_curve,
    case_table,
    curve_table,
    error_against_claim,
    error_against_d,
    every_case,
)
from hdasym.verification.records import Check, Counterexample

_PROVED = "The proof is for these ranges, and as d → ∞. What it rests on is listed below."
_LONGEST_EQUATION = 220  # characters of LaTeX; a longer one says less than its definition does
_COMPARISONS = "A comparison counts as true if it holds for all large d."
_MARGIN = (
    "A margin is a difference of kernel distances whose sign makes one decision, such as which "
    "of two centres a point is nearer to."
)
_CASES = (
    "A case is one choice of all the parameters. It is confirmed when the claim and an exact "
    "analysis of the limit d → ∞ agree, and so does {}."
)
_BY_SIMULATION = "a simulation at a very large d, which never consults the analysis"
_BY_NUMBERS = "the numerical value of each formula at a very large d"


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
        _notation(result),
        _counterexample(result, found) if found else _proof(result),
        _search(result),
        _curves(result),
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
        caution=_caution(result),
        rerun=_rerun(found) if save_counterexample and command.startswith("hdasym check") else "",
        beside=beside,
    )


def _simulated(check: Check) -> bool:
    return any(case.rungs for case in (*every_case(check), *check.curves))


def _caution(check: Check) -> str:
    if check.proved:
        return _PROVED
    if found := check.counterexample:
        return REFUTED + " A simulation alone is evidence, not proof." * bool(found.case.rungs)
    return SIMULATED if _simulated(check) else SEARCHED


def _rerun(found: Counterexample | None) -> str:
    if not (found and found.file and found.parameters):
        return ""
    return (
        "A check tries the saved counterexample first, so this command may screen fewer cases "
        f"while {found.file} exists: delete it to repeat the whole search."
    )


def _claim(check: Check) -> Section:
    source = Code(check.scenario, "The claim's file")
    if (described := check.description) is None:  # a result of an earlier release
        stated = Facts({"Claim": check.statement}), check.range_table(), Formulas(check.formulas)
        return Section("The claim", [check.about, *stated, source])
    setting, claim = (Facts(x, typeset=True) for x in (described.setting, described.claim))
    return Section("The claim", [check.about, setting, claim, _COMPARISONS, source])


def _notation(check: Check) -> Section:
    lines = dict(check.description.notation) if check.description else {}
    short = (x for x in check.formulas[1:] if len(x) <= _LONGEST_EQUATION)
    worked_out = [rf"$\displaystyle {equation}$" for equation in short]
    if worked_out and any("kappa" in symbol for symbol in lines):
        lines["With this kernel"] = "\n".join(worked_out)
    return Section("Notation", [Facts(lines, typeset=True)])


def _rule(check: Check, label: str) -> Facts | None:
    if not (check.description and check.description.rule):
        return None
    opening = "Provided that each margin outgrows its sampling noise, the error tends to 0 if"
    return Facts({label: f"{opening}\n{check.description.rule}"}, typeset=True)


def _faults(check: Check) -> Section:
    warning = (
        "In these cases the analysis and the simulation contradict each other, so hdasym has a "
        "bug. Do not rely on this page."
    )
    table = case_table(check, "Faults", check.faults)
    return Section("A fault in the suite", [warning, table] if check.faults else [])


def _counterexample(check: Check, found: Counterexample) -> Section:
    case, (values, errors) = found.case, found.tables()
    if not case.rungs:
        claimed = "The assumptions are met here, so the statement is true for all large d."
    elif case.claimed:
        claimed = "Its condition is met here, so the error tends to 0."
    else:
        claimed = "Its condition is not met here, so the error does not tend to 0."
    findings = {"The claim says": claimed, "The analysis finds": case.reason}
    if case.rungs and not (top := case.rungs[-1]).exhibited:
        findings["The simulation finds"] = (
            f"At d = {show_dimension(top.d)}, {top.failures} of {top.replicates} replicates fail. "
            "It draws random data, and never consults the analysis."
        )
    curves = [case_curve(case, "")] if case.rungs else []
    replay = f"saved as {found.file}" if found.file else "once saved"
    return Section(
        "The counterexample",
        [
            *(
                [Facts(found.typeset, typeset=True)]
                if found.typeset
                else [values, found.populations]
            ),
            Facts(findings),
            _rule(check, "What holds instead") if found.instead else None,
            _MARGIN if "margin" in f"{case.reason} {found.instead}" else None,
            panels("counterexample", "The counterexample's error as d grows.", curves),
            *map(Folded, (errors, *found.derivation.tables())),
            Code(found.scenario, f"Its file, {replay}, which the command hdasym check replays"),
        ],
    )


def _proof(check: Check) -> Section:
    proof = check.proof
    if proof is None:
        return Section("The proof", [])
    queries: dict[str, str] = {}
    for part in proof.parts:
        *sides, main = part.queries or [""]
        stem = "-".join(["proof", *re.findall(r"\w+", part.where)])
        queries |= {f"{stem}.smt2": main} if main else {}
        queries |= {f"{stem}-side-{i}.smt2": text for i, text in enumerate(sides, 1)}
    basis = ["What is proved rests on the following.", Items(proof.rests_on)]
    return Section(
        "The proof" if check.proved else "The attempt at a proof",
        [
            None if proof.complete else proof.table(),
            *(basis if proof.rests_on else ()),
            _rule(check, "The rule"),
            Files("The queries:", queries),
        ],
    )


def _curves(check: Check) -> Section:
    found = check.counterexample
    if found and check.curves == (found.case,):
        return Section("Error against d", [])
    named = [((str(number),), case.rungs) for number, case in enumerate(check.curves, 1)]
    numbers = Folded(curves_table("The numbers drawn", ("curve",), named))
    return Section("Error against d", [error_against_d(check), curve_table(check.curves), numbers])


def _search(check: Check) -> Section:
    cases = every_case(check)
    outcomes = Counter(case.outcome for case in cases)
    lines = {
        "Cases screened": f"{check.read_in_floats:,}, in floating point",
        "Analysed exactly": f"{check.screened:,}",
        "Examined in full": str(len(cases)),
        "Outcomes": ", ".join(f"{kind}: {n}" for kind, n in outcomes.most_common()) or "none",
        "Effort": f"{show(check.effort)} times the usual",
    }
    if check.effort == 1:
        del lines["Effort"]
    if simulated := _simulated(check):
        lines["False alarms"] = error_budget(check.false_alarm)
    if check.expected:
        lines["Expected verdict"] = check.expected
    opening = _CASES.format(_BY_SIMULATION if simulated else _BY_NUMBERS)
    tallies = (Facts(lines), check.strength(), check.left_open())
    listing = Folded(case_table(check, "Every case", cases))
    return Section("The cases", [opening, error_against_claim(check), *tallies, listing])
