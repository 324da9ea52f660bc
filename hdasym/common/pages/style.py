"""The one look of every figure, and its export. The user's matplotlib settings are left alone."""

import io
import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

lazy import matplotlib as mpl
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure
lazy from matplotlib.layout_engine import ConstrainedLayoutEngine

# Okabe and Ito's palette. Colour never carries meaning alone: each series also has a marker.
BLUE, RED, GREEN, ORANGE = "#0072b2", "#d55e00", "#009e73", "#e69f00"
PURPLE, SKY, INK, GREY = "#cc79a7", "#56b4e9", "#1f2933", "#7b8794"
COLOURS = (BLUE, RED, GREEN, PURPLE, ORANGE, SKY, INK, GREY)
MARKERS = ("o", "s", "^", "D", "v", "P", "X")
COLOURMAP = "cividis"

type Format = Literal["svg", "pdf", "png"]
type Draw = Callable[[Figure], object]  # named apart, or the dataclass would load matplotlib

_SETTINGS: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.labelcolor": INK,
    "axes.prop_cycle": f"cycler(color={COLOURS})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 9.5,
    "axes.titley": 1.0,  # a fixed place spares a measurement of the axes on every draw
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "font.size": 9,
    "grid.color": "#e8ebee",
    "grid.linewidth": 0.6,
    "image.cmap": COLOURMAP,
    "legend.fontsize": 8.5,
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "lines.markersize": 4,
    "pdf.fonttype": 3,  # embedding TrueType instead doubles the time that a page takes
    "savefig.dpi": 110,
    "svg.fonttype": "none",
    "text.color": INK,
    "text.parse_math": False,
    "xtick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.color": GREY,
    "ytick.labelcolor": INK,
}
# Without dates or library versions, the same record gives the same bytes.
_NO_METADATA = {
    "svg": dict.fromkeys(["Creator", "Date", "Format", "Type"]),
    "pdf": dict.fromkeys(["Creator", "Producer", "CreationDate"]),
    "png": dict.fromkeys(["Software"]),
}
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True)
class Chart:
    """A figure that is yet to be drawn.

    `draw` fills an empty figure of `size` inches, with the style in force. All text is literal, so
    matplotlib's own log-axis labels, which are mathtext, do not work: label ticks with `power`.
    `name` becomes a file name and must be unique on its page.
    """

    name: str
    caption: str
    draw: Draw
    size: tuple[float, float] = (7.6, 3.6)

    def render(self, *formats: Format) -> list[bytes]:
        """The figure in each format, drawn and laid out once."""
        with mpl.rc_context(), warnings.catch_warnings():
            mpl.rcParams.update(_defaults() | _SETTINGS | {"svg.hashsalt": self.name})
            # A browser sets the SVG's text in its own fonts, which cover more scripts than ours.
            warnings.filterwarnings("ignore", "Glyph .* missing from")
            figure = Figure(figsize=self.size, layout="constrained")
            self.draw(figure)
            ConstrainedLayoutEngine().execute(figure)
            figure.set_layout_engine(None)
            return [_save(figure, kind) for kind in formats]


def series(index: int) -> dict[str, Any]:
    """The colour and marker of a figure's index-th curve, as arguments for `Axes.plot`."""
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}


def power(base: int, exponent: int) -> str:
    """A tick label such as 2¹⁰."""
    return f"{base}{str(exponent).translate(_SUPERSCRIPTS)}"


def dimension_axis(axes: Axes, dimensions: Sequence[int], *, n_ticks: int = 9) -> None:
    """Span and label an x axis that holds math.log2(d), as d itself may overflow a float."""
    low, high = math.log2(min(dimensions)), math.log2(max(dimensions))
    margin = 0.04 * (high - low) or 1
    first, last = math.floor(low), math.ceil(high)
    steps = (m * 10**e for e in range(9) for m in (1, 2, 4, 5))
    step = next(s for s in steps if last - first < s * n_ticks)
    ticks = [tick for tick in range(first, last + 1) if tick % step == 0]
    if high - low < 2:  # too narrow to be sure of holding two powers of two
        low, high = first, last
    axes.set_xticks(ticks, [power(2, tick) for tick in ticks])
    axes.set(xlim=(low - margin, high + margin), xlabel="dimension d")


def probability_axis(axes: Axes, label: str = "error") -> None:
    """A y axis from 0 to 1."""
    axes.set_yticks([0, 0.25, 0.5, 0.75, 1], ["0", "0.25", "0.5", "0.75", "1"])
    axes.set(ylim=(-0.04, 1.04), ylabel=label)


def _defaults() -> dict[Any, Any]:
    return {key: mpl.rcParamsDefault[key] for key in mpl.rcParamsDefault if key != "backend"}


def _save(figure: Figure, kind: Format) -> bytes:
    stream = io.BytesIO()
    figure.savefig(stream, format=kind, metadata=_NO_METADATA[kind])
    return stream.getvalue()
