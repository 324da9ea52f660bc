import re
from pathlib import Path

import pytest
from matplotlib.collections import PathCollection
from msgspec.structs import replace

import hdasym
from hdasym.catalog.files import CLAIM_FILES
from hdasym.common.records import Description
from hdasym.simulation.records import Rung
from hdasym.verification.pages.cases import error_against_claim, error_against_d
from hdasym.verification.pages.claim import write_check

pytestmark = pytest.mark.filterwarnings("error")


def write(check):
    return write_check(Path("out"), check, "hdasym check")


def scatters(axes):
    return [c for c in axes.collections if isinstance(c, PathCollection)]


def test_a_supported_claim_shows_its_strength(supported, words):
    path = write(supported)
    assert path == Path("out/theorem-2.html")
    for part in (
        supported.statement,
        "It is sharp.",
        "confirmed: 42, undecided: 2",
        "312 the assumptions fail 2 too slow to see",
        "at most 1e-06",
        supported.caveats[0],
    ):
        assert part in words(path)


def test_a_counterexample_is_explained_and_saved(refuted, words):
    found = refuted.counterexample
    text = words(write(refuted))
    for part in ("r a s 2 -3/2 3", found.case.reason, "so the error tends to 0", "# replay me"):
        assert part in text
    assert "rho 6 6" in text
    assert "The counterexample's error as d grows" in text
    assert Path(found.file).read_text() == found.scenario


def test_a_claim_about_quantities_alone_has_no_error_to_plot(refuted, words):
    case = replace(refuted.counterexample.case, rungs=(), parameters={})
    found = replace(refuted.counterexample, case=case, parameters={}, file=None, instead=None)
    path = write(replace(refuted, counterexample=found, cases=()))
    assert "<svg" not in path.read_text("utf-8")
    assert "counterexample: 1" in words(path)
    assert not list(Path().rglob("*.toml"))


def test_a_check_without_cases_still_gets_its_page(supported, words):
    empty = replace(supported, verdict="undecided", cases=(), curves=(), skipped={}, screened=0)
    text = words(write(empty))
    assert "Undecided." in text
    assert "Outcomes none" in text


def test_a_fault_is_announced(supported, words):
    fault = replace(supported.cases[0], outcome="fault", reason="the witnesses clash")
    text = words(write(replace(supported, cases=(fault,), curves=())))
    assert "Do not rely on this page." in text
    assert "the witnesses clash" in text


def test_every_case_is_plotted_in_view_with_a_marker_for_its_outcome(refuted, drawn):
    [axes] = drawn(error_against_claim(refuted))
    points = [point for group in scatters(axes) for point in group.get_offsets()]
    assert len(points) == len(refuted.cases) + 1
    assert all(axes.viewLim.contains(*point) for point in points)
    assert len({group.get_paths()[0].vertices.tobytes() for group in scatters(axes)}) == 4


def test_a_case_sits_at_its_rho_and_an_unknown_rho_beyond_every_number(supported, drawn):
    cases = tuple(replace(supported.cases[0], rho=rho) for rho in (0.5, 1.01, 1e300, None))
    [axes] = drawn(error_against_claim(replace(supported, cases=cases)))
    half, near_one, huge, unknown = scatters(axes)[0].get_offsets()[:, 0]
    ticks = {tick.get_text(): tick.get_position()[0] for tick in axes.get_xticklabels()}
    assert (half, near_one) == (ticks["0.5"], ticks["1.01"])
    assert ticks["10"] < huge < unknown
    assert [t.get_text() for t in axes.get_xticklabels(minor=True)] == ["∞ or\nunknown"]


def test_a_curve_reaches_huge_dimensions_and_skips_an_unscored_rung(supported, drawn):
    rungs = (Rung(32, 100, 40, 0.3, 0.5, 0.1, "block"), Rung(2**900, 0, 0, 0, 1, 0, "matched"))
    case = replace(supported.cases[0], rungs=rungs, horizon=2**1000)
    check = replace(supported, cases=(case,), curves=(case,))
    [axes] = drawn(error_against_d(check))
    curve, *_, horizon = axes.lines
    assert list(curve.get_xdata()) == [5, 900]
    assert list(curve.get_ydata()) == pytest.approx([0.4, float("nan")], nan_ok=True)
    assert [list(bar[:, 1]) for bar in axes.collections[0].get_segments()] == [[0.3, 0.5], [0, 1]]
    assert horizon.get_xdata()[0] == 1000 < axes.get_xlim()[1]
    assert "approximate sampler" in write(check).read_text("utf-8")


def test_a_statement_on_quantities_is_refuted_with_no_word_of_clustering(words):
    result = hdasym.check(hdasym.load(CLAIM_FILES["opposite-means"].read_text("utf-8")), jobs=1)
    found = result.counterexample
    assert found.parameters == {"k": "0", "a": "1", "p": "-1"}
    assert found.typeset["Class 2"].startswith(r"$2$ points, with mean $- \frac{1}{d}$ and")
    assert "(C-iii)" in found.typeset["The paper's conditions"].partition("Not met")[2]
    text = words(write(type(result).from_json(result.to_json())))
    assert "the statement is true for all large d" in text
    assert not re.search("(?i)algorithm|consistent|error|simulation", text)


def test_a_claim_that_rho_does_not_decide_is_plotted_against_its_own_boundary(supported, drawn):
    check = replace(supported, turns_on_rho=False)
    [axes] = drawn(error_against_claim(check))
    vanishing, persisting = (group.get_offsets()[:, 0] for group in scatters(axes)[1:])
    assert vanishing.max() < 0 < persisting.min()
    assert "ρ" not in axes.get_xlabel() + drawn(error_against_d(check))[0].get_title()
    far = tuple(replace(case, nearness=None) for case in check.cases)
    assert error_against_claim(replace(check, cases=far)) is None


def test_only_the_description_is_typeset_and_a_users_dollars_stay_text(supported):
    described = Description({"Kernel": "$x^2$ <b>"}, {"Claim": "one\nand $y$"})
    check = replace(supported, description=described, about="$5 or $6", title="$a$")
    html = write(check).read_text("utf-8")
    assert html.count("<math") == 2
    assert all(part in html for part in ("$5 or $6", "<h1>$a$", "&lt;b&gt;"))


def test_only_a_command_that_tries_the_saved_counterexample_warns_of_it(refuted, supported, words):
    warning = "may screen fewer cases while out/guess-counterexample.toml exists"
    assert warning in words(write(refuted))
    replayed = write_check(Path("again"), refuted, "hdasym check", save_counterexample=False)
    for path in (write(supported), replayed, write_check(Path("all"), refuted, "hdasym verify")):
        assert "fewer cases" not in words(path)
