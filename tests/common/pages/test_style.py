import math

import matplotlib as mpl
import pytest
from matplotlib.figure import Figure

from hdasym.common.pages.style import Chart, dimension_axis


def chart(label):
    return Chart("line", "A line.", lambda figure: figure.add_subplot(xlabel=label).plot([0, 1]))


def test_the_users_settings_neither_change_a_figure_nor_are_changed(monkeypatch):
    plain = chart("x").render("svg", "pdf", "png")
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "86400")
    with mpl.rc_context({"text.usetex": True, "axes.facecolor": "red", "savefig.bbox": "tight"}):
        before = mpl.rcParams.copy()
        assert chart("x").render("svg", "pdf", "png") == plain
        assert dict.__eq__(mpl.rcParams, before)


@pytest.mark.filterwarnings("error")
def test_labels_are_literal_in_any_script():
    label = r"$\nonsense{$ 分散"
    svg, _ = chart(label).render("svg", "pdf")
    assert label in svg.decode()


@pytest.mark.parametrize(
    "dimensions", [[1], [32], [100], [100, 101], [33, 250], [32, 4096], [2, 2**1000], [2**2000]]
)
@pytest.mark.parametrize("n_ticks", [5, 9])
def test_a_dimension_axis_spans_the_data_with_a_few_ticks(dimensions, n_ticks):
    axes = Figure().add_subplot()
    dimension_axis(axes, dimensions, n_ticks=n_ticks)
    low, high = axes.get_xlim()
    assert all(low < math.log2(d) < high for d in dimensions)
    assert 1 <= sum(low <= tick <= high for tick in axes.get_xticks()) <= n_ticks
