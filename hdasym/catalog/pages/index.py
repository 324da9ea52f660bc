"""The front page of the catalogue's reports."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from hdasym.common.files import ReportFiles
from hdasym.common.pages.page import (
    ClaimLink,
    Facts,
    Folded,
    Section,
    error_budget,
    write_page,
)
from hdasym.common.records import Cell, Table, show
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
    STANDINGS["paper"]: "The paper says just this. Where it is refuted, that is a slip which "
    "leaves the paper's main result standing.",
    STANDINGS["reading"]: "The paper says it loosely, and this is hdasym's exact form of it.",
    STANDINGS["variant"]: "Neither paper claims it. It tests whether a result is sharp, and that "
    "the checker can say no.",
}
_ERRATA = "The errata, docs/errata.md in hdasym's manual, list the refuted claims of the papers."
_WORDS = ("proved", "supported", "refuted", "undecided")
_AT_A_GLANCE = (
    "Proved means shown for every value in the claim's ranges, supported that a search found no "
    "counterexample, and refuted that it found one. Each title leads to the exact claim and its "
    "evidence."
)


def write_index(folder: Path, result: Verification, command: str) -> Path:
    """Write index.html, which links to each claim's page, those of the papers first."""
    own = [entry for entry in result.claims if entry.origin in ("paper", "reading")]
    added = [entry for entry in result.claims if entry not in own]
    groups = {f"What the paper says: {x}": entries for x, entries in by_topic(own).items()}
    groups |= {f"{'Further claims: ' * bool(own)}{x}": each for x, each in by_topic(added).items()}
    topics = [
        Section(title, [_link(folder, entry, brief=entry in own) for entry in entries])
        for title, entries in groups.items()
    ]
    run = {
        "False alarms": error_budget(result.false_alarm),
        "Effort": f"{show(result.effort)} times the usual",
    }
    known = any(entry.origin for entry in result.claims)
    key = Facts(_MEANINGS | (_ORIGINS if known else {}) | run)
    trouble = result.surprises or any(entry.fault for entry in result.claims)
    return write_page(
        folder,
        "index",
        result,
        title=TITLE,
        command=command,
        sections=[
            *topics,
            Section("In all", [_tally(groups)]),
            Section(
                "How to read the verdicts", [key, _ERRATA * known, *map(Folded, result.tables())]
            ),
        ],
        verdict="refuted" if trouble else "supported",
        caution=_AT_A_GLANCE,
    )


def _tally(groups: dict[str, list[Entry]]) -> Table:
    counts = {title: Counter(x.word for x in entries) for title, entries in groups.items()}
    words = [word for word in _WORDS if any(count[word] for count in counts.values())]
    rows: list[tuple[Cell, ...]] = [(x, *(n[word] for word in words)) for x, n in counts.items()]
    return Table("Claims by verdict", ("claims", *words), tuple(rows))


def _link(folder: Path, entry: Entry, *, brief: bool) -> ClaimLink:
    """If `brief`, it takes one line unless something is amiss or the claim is a reading."""
    alarms = ["The suite found a fault in itself."] if entry.fault else []
    if entry.verdict != entry.expected:
        alarms.append(f"Expected to be {entry.expected}.")
    page = ReportFiles(folder, entry.name).saved_as(f"{entry.name}.html")
    plain = entry.verdict == "supported" and not alarms
    standing = "" if plain and entry.origin == "paper" else entry.standing
    reason = "" if plain and (brief or entry.proved) else entry.reason
    return ClaimLink(page, entry.name, entry.title, entry.word, reason, standing, alarms)


def by_topic(claims: Iterable[Entry]) -> dict[str, list[Entry]]:
    """The claims under each topic, in the catalogue's order."""
    topics: dict[str, list[Entry]] = {}
    for entry in claims:
        topics.setdefault(entry.topic, []).append(entry)
    return topics
