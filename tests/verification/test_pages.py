from pathlib import Path

import pytest
from matplotlib.collections import PathCollection
from msgspec.structs import replace

import hdasym
from hdasym.catalog.files import CLAIM_FILES
from hdasym.simulation.records import Rung
from hdasym.verification.pages.cases import error_against_d, error_against_rho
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
    for part in ("r a s 2 -3/2 3", found.claimed, found.found, "when ρ < 1", "# replay me"):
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
    [axes] = drawn(error_against_rho(refuted))
    points = [point for group in scatters(axes) for point in group.get_offsets()]
    assert len(points) == len(refuted.cases) + 1
    assert all(axes.viewLim.contains(*point) for point in points)
    assert len({group.get_paths()[0].vertices.tobytes() for group in scatters(axes)}) == 4


def test_a_case_sits_at_its_rho_and_an_unknown_rho_beyond_every_number(supported, drawn):
    cases = tuple(replace(supported.cases[0], rho=rho) for rho in (0.5, 1.01, 1e300, None))
    [axes] = drawn(error_against_rho(replace(supported, cases=cases)))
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


def test_a_counterexample_shows_what_its_parameters_stand_for(words):
    result = hdasym.check(hdasym.load(CLAIM_FILES["opposite-means"].read_text("utf-8")), jobs=1)
    assert result.counterexample.parameters == {"k": "0", "a": "1", "p": "-1"}
    text = words(write(type(result).from_json(result.to_json())))
    assert "1 2 all a*d**p = 1/d 1 independent normal 2 2 all -a*d**p = -1/d 1" in text
    assert "The claim says (C-iii) holds" in text
    assert "A search is evidence, not proof" in text  # nothing was simulated


def test_derived_formulas_are_typeset_and_blocks_get_their_own_rows(words):
    scenario = hdasym.load(
        'kernel = "exp(xy/d)"\nblocks = [1]\n'
        '[[population]]\nn = 2\nnoise = "t(9)"\n[[population]]\nn = 3\nmean = [0, 1]\n'
        '[claim]\nconsistent_iff = "Delta_Sigma<Delta"'
    )
    result = hdasym.check(scenario, jobs=1)
    found, path = result.counterexample, write(result)
    assert found.populations.rows == (
        (1, 2, "all", "0", "1", "independent", "t(9)"),
        (2, 3, "first 1", "0", "1", "independent", "normal"),
        (2, 3, "the rest", "1", "1", "independent", "normal"),
    )
    assert result.formulas[0] == r"k(x, y) = \exp\left(\frac{x^\top y}{d}\right)"
    assert found.equations[1] == (
        r"\beta_{1} = \exp\left(\frac{\left\|\mu_{1}\right\|^2 + \operatorname{tr}\Sigma_{1}}{d}"
        r"\right) - \exp\left(\frac{\left\|\mu_{1}\right\|^2}{d}\right)"
    )
    assert "beta_1 = exp(" in str(result)
    assert "beta_1 = exp(" not in words(path)
    html = path.read_text("utf-8")
    assert "exactly when Δ<sub>Σ</sub> &lt; Δ." in html
    plain = write(replace(result, counterexample=replace(found, equations=()))).read_text("utf-8")
    assert html.count("<math") == plain.count("<math") + 3


def test_a_claim_takes_symbols_but_keeps_other_names(supported, words):
    statement = "rho<=1 and n_1>2 and rho_max**2 < Delta**2.5 + my_Delta"
    text = words(write(replace(supported, statement=statement)))
    assert "ρ ≤ 1 and n₁ > 2 and rho_max² < Δ**2.5 + my_Delta" in text


def test_only_a_command_that_tries_the_saved_counterexample_warns_of_it(refuted, supported, words):
    warning = "may screen fewer cases while out/guess-counterexample.toml exists"
    assert warning in words(write(refuted))
    replayed = write_check(Path("again"), refuted, "hdasym check", save_counterexample=False)
    for path in (write(supported), replayed, write_check(Path("all"), refuted, "hdasym verify")):
        assert "fewer cases" not in words(path)
