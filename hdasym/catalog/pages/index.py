"""The front page of the catalogue's reports."""

from pathlib import Path

from hdasym.common.files import ReportFiles
from hdasym.common.pages.page import (
    Block,
    ClaimLink,
    Facts,
    Folded,
    Section,
    error_budget,
    write_page,
)
from hdasym.common.records import show
from hdasym.verification.records import STANDINGS, Entry, Verification

TITLE = "Verdicts on the catalogue"

_MEANINGS = {
    "Proved": "The algorithm's rule agrees with the claim at every point of its ranges, and "
    "simulated cases confirm it. The claim's page says what the proof rests on.",
    "Supported": "There is no proof. The search found no counterexample, and confirmed "
    "enough cases on each side that the claim speaks of.",
    "Refuted": "A counterexample was found. The claim's page shows it, with a file to replay it.",
    "Undecided": "The evidence was not enough for either. The claim's page says why.",
}
_ORIGINS = {
    STANDINGS["paper"]: "A slip in the paper. Neither paper's main result is affected.",
    STANDINGS["reading"]: "The paper says it loosely, and hdasym's exact form of it is false.",
    STANDINGS["variant"]: "Neither paper claims it. It tests whether a result is sharp, and that "
    "the checker can say no.",
}
_ERRATA = "The errata, docs/errata.md in hdasym's manual, list the first two kinds."


def write_index(folder: Path, result: Verification, command: str) -> Path:
    """Write index.html, which links to the page of each claim."""
    topics = [
        Section(topic, [_link(folder, entry) for entry in entries])
        for topic, entries in by_topic(result).items()
    ]
    run = {"Error budget": error_budget(result.false_alarm), "Effort": show(result.effort)}
    key = Section(
        "How to read the verdicts", [Facts(_MEANINGS | run), *map(Folded, result.tables())]
    )
    known = any(entry.origin for entry in result.claims)
    legend: list[Block] = [
        "Each false claim is marked as one of three kinds.",
        Facts(_ORIGINS),
        _ERRATA,
    ]
    trouble = result.surprises or any(entry.fault for entry in result.claims)
    return write_page(
        folder,
        "index",
        result,
        title=TITLE,
        command=command,
        sections=[Section("Whose claims are false", legend if known else []), *topics, key],
        verdict="refuted" if trouble else "supported",
    )


def _link(folder: Path, entry: Entry) -> ClaimLink:
    alarms = ["The suite found a fault in itself."] if entry.fault else []
    if entry.verdict != entry.expected:
        alarms.append(f"Expected to be {entry.expected}.")
    page = ReportFiles(folder, entry.name).saved_as(f"{entry.name}.html")
    standing = entry.standing if entry.expected == "refuted" else ""
    return ClaimLink(page, entry.name, entry.title, entry.word, entry.reason, standing, alarms)


def by_topic(verification: Verification) -> dict[str, list[Entry]]:
    """The claims under each topic, in the catalogue's order."""
    topics: dict[str, list[Entry]] = {}
    for entry in verification.claims:
        topics.setdefault(entry.topic, []).append(entry)
    return topics
