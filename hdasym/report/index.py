"""The front page of the catalogue's reports."""

from pathlib import Path

from hdasym.report.check import error_budget
from hdasym.report.page import Claims, Facts, Folded, Section, write_page
from hdasym.results.base import show
from hdasym.results.check import Entry, Verification

TITLE = "Verdicts on the catalogue"

_MEANINGS = {
    "Supported": "The search found no counterexample, and confirmed enough cases on each side "
    "that the claim speaks of.",
    "Refuted": "A counterexample was found. The claim's page shows it, with a file to replay it.",
    "Undecided": "The evidence was not enough for either. The claim's page says why.",
}


def write_index(folder: Path, result: Verification, command: str) -> Path:
    """Write index.html, which links to the page of each claim."""
    topics = [Section(topic, [Claims(entries)]) for topic, entries in by_topic(result).items()]
    run = {"Error budget": error_budget(result.false_alarm), "Effort": show(result.effort)}
    key = Section(
        "How to read the verdicts", [Facts(_MEANINGS | run), *map(Folded, result.tables())]
    )
    trouble = result.surprises or any(entry.fault for entry in result.claims)
    return write_page(
        folder,
        "index",
        result,
        title=TITLE,
        command=command,
        sections=[*topics, key],
        verdict="refuted" if trouble else "supported",
    )


def by_topic(verification: Verification) -> dict[str, list[Entry]]:
    """The claims under each topic, in the catalogue's order."""
    topics: dict[str, list[Entry]] = {}
    for entry in verification.claims:
        topics.setdefault(entry.topic, []).append(entry)
    return topics
