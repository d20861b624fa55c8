"""The look that all plots share, and their way into a page."""

import base64
import io
import warnings
from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, NamedTuple, ParamSpec, cast

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

Arguments = ParamSpec("Arguments")

INK = "#1c2430"
MUTED = "#5d6877"
RULE = "#e3e7ed"
BLUE = "#2563c9"
AMBER = "#d98a06"
RED = "#c9352b"
PALETTE = (BLUE, "#e0761f", "#17936b", "#9356c9", "#d1497f", "#1ba3bd", "#8c7a1c", INK)

SMALL_TEXT = 9  # Points.
WIDTH = 4.8  # Inches, as are all sizes of a figure.
HEIGHT = 3.0
CACHED_PICTURES = 32

_NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])
_STYLE: dict[Any, Any] = {
    # Text stays text: the browser has fonts for every script, and `$` in a title is not a formula.
    "svg.fonttype": "none",
    "text.parse_math": False,
    "text.usetex": False,
    "svg.hashsalt": "steamrec",
    "font.family": "sans-serif",
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
    "font.size": 10,
    "text.color": INK,
    "axes.labelcolor": MUTED,
    "axes.edgecolor": RULE,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "grid.color": RULE,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "xtick.major.pad": 6,
    "axes.xmargin": 0.09,
    "axes.ymargin": 0.09,
    "lines.linewidth": 1.6,
    "lines.markersize": 3.5,
    "legend.frameon": False,
    "legend.fontsize": SMALL_TEXT,
    "legend.columnspacing": 1.2,
}


class Margins(NamedTuple):
    """They are fixed, because Matplotlib's automatic layout draws everything twice."""

    left: float
    bottom: float
    right: float
    top: float


def picture(draw: Callable[Arguments, Axes]) -> Callable[Arguments, str]:
    """Makes `draw` return an SVG data URI. What an asset has drawn, the report gets without drawing again."""

    @wraps(draw)
    def render(*args: Arguments.args, **kwargs: Arguments.kwargs) -> str:
        svg = io.BytesIO()
        with rc_context(_STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
            figure = cast(Figure, draw(*args, **kwargs).figure)
            figure.savefig(svg, format="svg", metadata=_NO_METADATA)
        return f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"

    return cast(Callable[Arguments, str], lru_cache(CACHED_PICTURES)(render))


def axes(width: float, height: float, margins: tuple[float, float, float, float]) -> Axes:
    left, bottom, right, top = margins
    figure = Figure((width, height))
    figure.subplots_adjust(left / width, bottom / height, 1 - right / width, 1 - top / height)
    return figure.add_subplot()
