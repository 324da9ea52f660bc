"""A short Markdown summary for version control: the same seed gives the same bytes."""

import re
from collections.abc import Sequence
from pathlib import Path

from hdasym.catalog.pages.index import TITLE, by_topic
from hdasym.common.files import ReportFiles
from hdasym.common.pages.page import error_budget
from hdasym.studies.pages.figure1 import FIGURE1_IMAGE
from hdasym.verification.pages.cases import error_against_claim, error_against_d
from hdasym.verification.records import Check, Entry, Verification

_FEATURED = "theorem-2"


def write_summary(folder: Path, verification: Verification, checks: Sequence[Check]) -> Path:
    """Write README.md and its figures."""
    paragraphs = [f"# {TITLE}", *_opening(verification)]
    files = ReportFiles(folder, "README")
    for check in checks:
        if check.name == _FEATURED:
            paragraphs += [f"## {_escape(check.title)}", _escape(check.headline())]
            for chart in filter(None, (error_against_d(check), error_against_claim(check))):
                image = files.add(f"summary/{chart.name}.png", chart.render("png")[0])
                paragraphs += [
                    f"![{chart.name.replace('-', ' ')}]({image})",
                    _escape(chart.caption),
                ]
    if (folder / FIGURE1_IMAGE).exists():
        paragraphs += [
            "## Figure 1 of Egashira, Yata and Aoshima",
            f"![error against d in three settings]({FIGURE1_IMAGE})",
            "`hdasym reproduce` draws the paper's figure (left) and continues it (right).",
        ]
    for topic, entries in by_topic(verification.claims).items():
        paragraphs += [f"## {_escape(topic)}", _table(entries)]
    name = files.add("README.md", "\n\n".join(paragraphs) + "\n")
    files.save()
    return folder / name


def _opening(verification: Verification) -> list[str]:
    effort = "" if verification.effort == 1 else f" --effort {verification.effort:g}"
    return [
        f"**{_escape(verification.headline())}**",
        f"A proof rests on the algorithm's rule, and simulation is only evidence. "
        f"{error_budget(verification.false_alarm)} "
        f"`hdasym verify --seed {verification.seed}{effort}` writes this summary, and the full "
        "reports beside it: start at `index.html`.",
    ]


def _table(entries: Sequence[Entry]) -> str:
    rows = [("claim", "title", "verdict"), ("---", "---", "---")]
    rows += [(_escape(entry.name), _escape(entry.title), _verdict(entry)) for entry in entries]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _verdict(entry: Entry) -> str:
    if entry.fault:
        return "**a fault in the suite**"
    if entry.verdict != entry.expected:
        return f"**{entry.verdict or 'unchecked'}, but expected {entry.expected}**"
    if entry.verdict != "refuted":
        return f"{entry.word}. {entry.standing}" if entry.standing else str(entry.word)
    return f"refuted, as expected. {entry.standing}"


def _escape(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&$~]", r"\\\g<0>", " ".join(text.split()))
