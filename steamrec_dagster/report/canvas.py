"""The look that all plots share, and their way into a page."""

import base64
import io
import warnings
from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, ParamSpec, cast

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

Arguments = ParamSpec("Arguments")

INK, MUTED, RULE = "#1c2430", "#5d6877", "#e3e7ed"
BLUE, AMBER, RED = "#2563c9", "#d98a06", "#c9352b"
PALETTE = (BLUE, "#e0761f", "#17936b", "#9356c9", "#d1497f", "#1ba3bd", "#8c7a1c", INK)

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
}


def picture(draw: Callable[Arguments, Axes]) -> Callable[Arguments, str]:
    """Makes `draw` return an SVG data URI. What an asset has drawn, the report gets without drawing again."""

    @wraps(draw)
    def render(*args: Arguments.args, **kwargs: Arguments.kwargs) -> str:
        svg = io.BytesIO()
        with rc_context(_STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
            figure = cast(Figure, draw(*args, **kwargs).figure)
            figure.savefig(svg, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
        return f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"

    return cast(Callable[Arguments, str], lru_cache(maxsize=32)(render))


def axes(
    width: float = 5.2, height: float = 3.1, margins: tuple[float, ...] = (0.65, 0.5, 0.15, 0.2)
) -> Axes:
    """In inches; margins are left, bottom, right, top. They are fixed, as a layout pass draws all twice."""
    left, bottom, right, top = margins
    box = (left / width, bottom / height, 1 - (left + right) / width, 1 - (bottom + top) / height)
    return Figure((width, height)).add_axes(box)
