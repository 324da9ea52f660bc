"""The examples in the README and the docs run, in the order of their page.

A `toml file=NAME` block is saved under that name. In a `console` block each `$ hdasym` line is
run, and must end with status 0, or with the one in its comment. It must print the words shown
under it, where `...` skips some. Their numbers may differ, as libraries change their draws.
"""

import re
import shlex
from pathlib import Path

import pytest

import hdasym
from hdasym.catalog.verify import entries
from hdasym.cli.main import COMMANDS, main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    found = re.findall(
        r"^```(\w*)(?: file=(\S+))?\n(.*?)^```", page.read_text("utf-8"), re.S | re.M
    )
    return [block for block in found if block[0] in ("python", "console") or block[1]]


def words(text):
    return " ".join(re.sub(r"\d+", "0", text).split())


@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, monkeypatch, capsys):
    monkeypatch.setattr("hdasym.common.workers._cores", lambda: 1)
    names = {"__name__": "example"}
    for language, file, text in blocks(page):
        if file:
            Path(file).write_text(text, "utf-8")
        elif language == "python":
            exec(compile(text, page.name, "exec"), names)
        for session in text.split("$ hdasym ")[1:] if language == "console" else ():
            line, _, shown = session.partition("\n")
            command, _, status = line.partition("# status ")
            assert main(shlex.split(command)) == int(status or 0), line
            printed = words(capsys.readouterr().out)
            for piece in shown.split("..."):
                assert words(piece) in printed, line
    for name, example in names.items():
        if name.startswith("test_"):
            example()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8"))
    for name, section in links:
        target = page.parent / (name or page.name)
        assert target.exists()
        assert not section or section in anchors(target)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return [re.sub(r"[^\w -]", "", x).lower().replace(" ", "-") for x in headings]


def test_every_claim_command_and_public_name_is_documented():
    def text(name):
        return (ROOT / "docs" / name).read_text("utf-8")

    for entry in entries():
        assert f"| `{entry.name}` | {entry.title} | {entry.expected} |" in text("catalogue.md")
    assert all(f"| `{command}" in text("commands.md") for command in COMMANDS)
    for name in set(hdasym.__all__) - {"__version__"}:
        assert f"`{name}" in text("python.md")
        assert getattr(hdasym, name)
