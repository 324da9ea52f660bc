import re
import shutil
import subprocess
import tomllib
from importlib import import_module
from pathlib import Path

import pytest
from msgspec.structs import replace

from hdasym.catalog.files import CLAIM_FILES
from hdasym.catalog.pages.index import write_index
from hdasym.catalog.pages.summary import write_summary
from hdasym.catalog.verify import entries
from hdasym.verification.pages.claim import write_check

OUT = Path("out")


def with_first(verification, **changes):
    first, *others = verification.claims
    return replace(verification, claims=(replace(first, **changes), *others))


def test_the_index_links_to_each_claim_under_its_topic(verification):
    html = write_index(OUT, verification, "hdasym verify").read_text("utf-8")
    found = ["".join(hit) for hit in re.findall(r'<h2>(.*paper.*)</h2>|"\./(.*)\.html"', html)]
    paper, beyond = "The paper&#39;s theorems", "Beyond the paper"
    assert found == [paper, "theorem-1", "theorem-2", "guess", beyond, "ward"]


def test_surprises_and_faults_stand_out(verification, words):
    surprise = with_first(verification, verdict="undecided")
    assert "Expected to be supported." in words(write_index(OUT, surprise, ""))
    assert "undecided, but expected supported" in write_summary(OUT, surprise, []).read_text(
        "utf-8"
    )
    fault = with_first(verification, fault=True)
    assert "found a fault in itself" in words(write_index(OUT, fault, ""))
    assert "a fault in the suite" in write_summary(OUT, fault, []).read_text("utf-8")


def test_the_summary_shows_the_main_figures_and_ignores_versions(verification, supported):
    def summary(verification):
        write_summary(OUT, verification, [supported])
        return {path: path.read_bytes() for path in OUT.rglob("*") if path.is_file()}

    files = summary(verification)
    assert summary(replace(verification, versions={"hdasym": "99"})) == files
    images = re.findall(r"!\[.*\]\((.*)\)", files[OUT / "README.md"].decode())
    assert images == ["summary/error-against-d.png", "summary/error-against-rho.png"]
    assert all(files[OUT / image].startswith(b"\x89PNG") for image in images)


def test_the_summary_shows_figure_1_once_it_exists(verification):
    assert "figure1.png" not in write_summary(OUT, verification, []).read_text("utf-8")
    (OUT / "summary").mkdir()
    (OUT / "summary/figure1.png").touch()
    assert "(summary/figure1.png)" in write_summary(OUT, verification, []).read_text("utf-8")


def test_the_summary_keeps_titles_as_text(verification):
    path = write_summary(OUT, with_first(verification, title="|a| <b>\n*c*"), [])
    assert r"| theorem-1 | \|a\| \<b\> \*c\* | supported |" in path.read_text("utf-8")


def test_the_summary_spares_somebody_elses_readme(verification):
    Path("README.md").write_text("My project")
    assert write_summary(Path(), verification, []) == Path("README.new.md")
    assert Path("README.md").read_text() == "My project"


def test_the_index_links_past_a_page_of_the_users(verification, supported):
    OUT.mkdir()
    for name in ("index.html", "theorem-2.html"):
        (OUT / name).write_text("mine")
    write_check(OUT, supported, "")
    assert '"./theorem-2.new.html"' in write_index(OUT, verification, "").read_text("utf-8")
    assert (OUT / "index.html").read_text() == (OUT / "theorem-2.html").read_text() == "mine"


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_another_summary_leaves_a_fresh_clone_clean(verification, supported):
    root, reports = Path(__file__).parents[2], Path("reports")
    shutil.copy(root / ".gitignore", ".")
    shutil.copytree(root / "reports/summary", reports / "summary")
    shutil.copy(root / "reports/README.md", reports)

    def git(*words):
        return subprocess.run(["git", *words], check=True, capture_output=True).stdout

    git("init")
    git("add", ".")
    clean = git("status", "--porcelain")
    write_index(reports, verification, "")
    assert write_summary(reports, verification, [supported]) == reports / "README.new.md"
    assert git("status", "--porcelain") == clean


def test_the_papers_own_false_statements_are_told_from_variants(verification, words):
    false = [
        replace(entry, verdict="refuted") for entry in entries() if entry.expected == "refuted"
    ]
    text = words(write_index(OUT, replace(verification, claims=tuple(false)), ""))
    errata = (Path(__file__).parents[2] / "docs/errata.md").read_text("utf-8")
    own = dict.fromkeys(["opposite-means", "printed-mass"], "The paper's own statement")
    own |= dict.fromkeys(["residual-low-dimension", "radius-merges"], "A reading of the paper")
    assert "docs/errata.md" in text
    for name in (entry.name for entry in false):
        standing = own.get(name, "A false variant added by hdasym")
        assert f"{name} {standing}." in text
        assert about(name).startswith(standing)
        assert (f"`{name}`" in errata) == ("errata" in about(name)) == (name in own)


def about(name):
    if name in CLAIM_FILES:
        return tomllib.loads(CLAIM_FILES[name].read_text("utf-8"))["about"]
    return import_module(f"hdasym.hirota.claims.{name.replace('-', '_')}").PROCEDURE.about


def test_an_index_stored_without_origins_blames_nobody(verification, words):
    text = words(write_index(OUT, verification, ""))
    assert "guess Known to be false." in text
    assert "variant" not in text
