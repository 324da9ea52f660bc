"""One self-contained HTML page for a result, with its data and figures as files beside it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
lazy from xml.etree.ElementTree import tostring

from markupsafe import Markup, escape
lazy from jinja2 import Environment, PackageLoader, StrictUndefined, Template
lazy from latex2mathml.converter import convert_to_element

from hdasym.common.errors import InputError
from hdasym.common.files import Content, ReportFiles
from hdasym.common.pages.style import Chart
from hdasym.common.pages.tables import POWER_OF_TWO, SUBSCRIPTED, numeric_columns, to_csv, to_latex
from hdasym.common.records import Description, Result, Table, Verdict

SIMULATED = "Simulation is evidence, not proof: it sees finitely many cases, each at a finite d."
SEARCHED = "A search is evidence, not proof: it sees finitely many cases."
REFUTED = "One counterexample refutes a claim. What shows it to be one is set out below."
ONE_SAMPLE = "One sample is evidence, not proof: another may give a different answer."

_GREEK_CAPITAL = re.compile(r"<mi>(?=&#x003(9[1-9A-F]|A\d);)")
# The underscores of n_t, o_P and t_K1, and of a parameter that is given a value, as in mean_1 = 2.
_INDEXED = re.compile(r"(?:(?<=\bn)|(?<=\b[otEÊ])(?=_[PK])|(?<=[a-z])(?=_\d+ = ))_([\dtPK]+)\b")
_POWER_OF_D = re.compile(r"(?<=\bd)\^([a-z]|\d+(?:\.\d+)?)\b")


@dataclass(frozen=True)
class Formulas:
    """Whole equations in LaTeX, one a line."""

    equations: Sequence[str]


@dataclass(frozen=True)
class Code:
    """Text shown exactly as it is. With a `summary`, it is folded away under those words."""

    text: str
    summary: str = ""


@dataclass(frozen=True)
class Facts:
    """Short labelled statements, as label → text.

    If they are `typeset`, LaTeX stands between dollar signs. A user's text must never be.
    """

    lines: dict[str, str]
    typeset: bool = False


@dataclass(frozen=True)
class Items:
    """A list with bullets."""

    texts: Sequence[str]


@dataclass(frozen=True)
class Folded:
    """A long table, shown on request."""

    table: Table


@dataclass(frozen=True)
class Files:
    """Text files to save in NAME-files/ and link to after `label`, as file name → text."""

    label: str
    texts: Mapping[str, str]


@dataclass(frozen=True)
class ClaimLink:
    """A claim's verdict, linked to its `page`. `alarms` and `standing` are shown in bold."""

    page: str
    name: str
    title: str
    verdict: str | None
    reason: str
    standing: str = ""
    alarms: Sequence[str] = ()


type Block = str | Formulas | Code | Facts | Items | Folded | Files | ClaimLink | Table | Chart


@dataclass(frozen=True)
class Section:
    """A heading and its blocks. A str is plain text, with a blank line between paragraphs.

    None, empty text and tables without rows are left out, and so is a section with nothing else.
    """

    title: str
    blocks: Sequence[Block | None]


def write_page(
    folder: Path,
    name: str,
    result: Result,
    *,
    title: str,
    command: str,
    sections: Sequence[Section] = (),
    notes: Sequence[str] | None = None,
    verdict: Verdict | None = None,
    caution: str = SIMULATED,
    rerun: str = "",
    beside: Mapping[str, Content | None] = frozendict(),
) -> Path:
    """Write NAME.html and NAME.json in `folder`, and return the path of the first.

    The page opens with `title` and the result's headline, coloured by `verdict`, and a `caution`
    on what the evidence is worth. Then come the `sections`, any of the result's tables that they
    left out, and the `notes` (by default the result's own). It ends with the seed, the versions,
    what to know before a `rerun`, and `command`. Each chart is also saved as PDF, and each table
    as CSV and LaTeX, in NAME-files/.

    `beside` has further files for `folder`, by name. None stands for one that the report has at
    times, such as a counterexample, but not now: if an old one must stay, the page disowns it.

        chart = Chart("spectrum", "The eigenvalues.", lambda figure: figure.subplots().plot(values))
        write_page(folder, "count", result, title="Clusters", command=command,
                   sections=[Section("Spectrum", ["A paragraph.", chart])])
    """
    if Path(name).name != name:
        raise InputError(f"a report's name cannot hold a folder, got {name!r}. Use --out for that.")
    report = ReportFiles(folder, name)
    notes = list(result.notes() if notes is None else notes)
    for file, content in beside.items():
        if content is not None:
            report.add(file, content)
        elif report.note_if_users(file):
            notes.append(f"The file {file} in this folder is not part of this report.")
    files = _Attachments(report, f"{name}-files")
    parts = [(section.title, files.show(section.blocks)) for section in sections]
    parts.append(("Results", files.show([t for t in result.tables() if t not in files.tables])))
    html = _template().render(
        json=report.add(f"{name}.json", result.to_json() + "\n"),
        title=title,
        result=result,
        verdict=verdict,
        caution=caution,
        rerun=rerun,
        sections=[(heading, blocks) for heading, blocks in parts if blocks],
        notes=notes,
        seed=getattr(result, "seed", None),
        command=command,
    )
    page = report.add(f"{name}.html", html)
    report.save()
    return folder / page


class _Attachments:
    """Turns blocks into what the template shows, and collects the files that they link to."""

    def __init__(self, report: ReportFiles, subfolder: str) -> None:
        self.report, self.subfolder = report, subfolder
        self.taken: set[str] = set()
        self.tables: list[Table] = []

    def show(self, blocks: Sequence[Block | None]) -> list[dict[str, object]]:
        return [view for block in blocks if (view := self._view(block))]

    def _view(self, block: Block | None) -> dict[str, object] | None:
        match block:
            case str() if block.strip():
                return {"kind": "text", "paragraphs": re.split(r"\n\s*\n", block.strip())}
            case Formulas(equations) if equations:
                return {"kind": "formulas", "equations": list(map(_mathml, equations))}
            case Code(text, summary) if text:
                return {"kind": "code", "text": text.rstrip(), "summary": summary}
            case Facts(lines, typeset) if lines:
                shown = _typeset if typeset else _prose
                return {"kind": "facts", "lines": [(shown(k), shown(v)) for k, v in lines.items()]}
            case Items(texts) if texts:
                return {"kind": "items", "texts": texts}
            case Files(label, texts) if texts:
                links = {name: self._add(name, text) for name, text in texts.items()}
                return {"kind": "files", "label": label, "links": links}
            case ClaimLink():
                return {"kind": "claim", "claim": block}
            case Folded(table) if table.rows:
                return self._table(table) | {"kind": "folded"}
            case Table() if block.rows:
                return self._table(block)
            case Chart():
                svg, pdf = block.render("svg", "pdf")
                links = self._attach(block.name, {"pdf": pdf})
                return {"kind": "chart", "svg": _inline(svg), "caption": block.caption, **links}
        return None

    def _table(self, table: Table) -> dict[str, object]:
        self.tables.append(table)
        links = self._attach(table.title, {"csv": to_csv(table), "tex": to_latex(table)})
        return {"kind": "table", "table": table, "numeric": numeric_columns(table), **links}

    def _attach(self, title: str, contents: dict[str, Content]) -> dict[str, str]:
        stem = "-".join(re.findall("[a-z0-9]+", title.lower()))[:60] or "table"
        while any(f"{stem}.{suffix}" in self.taken for suffix in contents):
            stem += "_"
        return {suffix: self._add(f"{stem}.{suffix}", data) for suffix, data in contents.items()}

    def _add(self, name: str, content: Content) -> str:
        self.taken.add(name)
        return self.report.add(f"{self.subfolder}/{name}", content)


def _inline(svg: bytes) -> Markup:
    """The drawing without its XML preamble, or the group ids that every figure would repeat."""
    text = svg.decode()
    return Markup(re.sub(r'<g id="[^"]*"', "<g", text[text.index("<svg") :]))


def _mathml(equation: str, display: str = "block") -> Markup:
    try:
        tree = convert_to_element(equation, display=display)
    except Exception:  # its errors share no base class, and none is worth losing the page for
        return Markup("<code>{}</code>").format(equation)
    # latex2mathml's own `convert` unescapes everything, so \text{<b>} would come out as a tag.
    text = tostring(tree, encoding="unicode").replace("&amp;#x", "&#x")
    return Markup(_GREEK_CAPITAL.sub('<mi mathvariant="normal">', text))  # upright, as in LaTeX


def _typeset(text: str) -> Markup:
    """Each line in a block of its own, with the LaTeX between its dollar signs as MathML."""

    def line(words: str) -> Markup:
        pieces = enumerate(words.split("$"))
        return Markup().join(_mathml(x, "inline") if i % 2 else _prose(x) for i, x in pieces)

    return Markup().join(Markup("<div>{}</div>").format(line(x)) for x in text.split("\n"))


def _prose(text: str) -> Markup:
    """Escaped text with its powers of two raised and its symbols' subscripts lowered."""
    raised = POWER_OF_TWO.sub(r"2<sup>\1</sup>", str(escape(text)))
    lowered = _INDEXED.sub(r"<sub>\1</sub>", SUBSCRIPTED.sub(r"\1<sub>\2</sub>\3", raised))
    return Markup(_POWER_OF_D.sub(r"<sup>\1</sup>", lowered))


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("hdasym.common.pages"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["prose"] = _prose
    return environment.get_template("page.html")


def load_libraries() -> None:
    """Load the libraries, fonts and template that the first page would wait for."""
    Chart("", "", lambda figure: figure.subplots().plot(0)).render("svg", "pdf")
    _mathml("x")
    _template()


def scenario_section(described: Description | None, file: str) -> Section:
    """What was simulated: in words if it is `described`, and as the text of its file."""
    if described is None:
        return Section("The scenario", [Code(file)])
    lines = Facts(described.setting, typeset=True)
    return Section("The scenario", [lines, Code(file, "Its file")])


def error_budget(false_alarm: float) -> str:
    """The sentence that bounds the chance of a false alarm."""
    return f"The chance that Monte Carlo error refutes a true claim is at most {false_alarm:.3g}."
