"""The plots of the report and of the Dagster UI. Each is an SVG data URI."""

import math
from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import NamedTuple

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from steamrec_dagster.evaluation.leaderboard import BASELINE, TRENDING
from steamrec_dagster.report import canvas
from steamrec_dagster.report.canvas import SMALL_TEXT, Margins, picture
from steamrec_dagster.validation.finding import Finding

BASELINE_STYLES = {BASELINE: "o--", TRENDING: "s:"}
BAR_WIDTH = 0.68
HEADROOM = 1.15  # Above the highest value, for its label.
LEGEND_COLUMNS = 3
LEGEND_ROW_HEIGHT = 0.22
MAX_TICKS = 5
RECALL_PLOT_HEIGHT = 3.9
HISTOGRAM_MARGINS = Margins(left=0.55, bottom=0.35, right=0.1, top=0.15)
LINE_MARGINS = Margins(left=0.7, bottom=0.62, right=0.2, top=0.15)


class Line(NamedTuple):
    """Made of tuples, so that it can be a key of the cache of pictures."""

    name: str
    xs: tuple[float, ...]
    ys: tuple[float, ...]
    notes: tuple[str, ...] = ()
    """A text beside each point."""


def label_histogram(skew: Finding) -> str:
    alarm = canvas.RED if skew.blocks else canvas.AMBER
    return _draw_histogram(tuple(skew.figures), tuple(skew.figures.values()), skew.limit or 1, alarm)


def training_curve(losses: Sequence[float]) -> str:
    return _draw_steps((_numbered("loss", losses),), "Epoch", "Mean loss")


def tuning_trials(trials: Mapping[str, Sequence[float]]) -> str:
    lines = tuple(_numbered(family, scores) for family, scores in trials.items())
    return _draw_steps(lines, "Trial", "Validation NDCG@20")


def recall_against_precision(leaderboard: pd.DataFrame) -> str:
    rows = leaderboard.query("split == 'test' and segment == 'all'")
    table = rows.pivot(index=["model", "k"], columns="metric", values="value")
    best = table["precision"].groupby("model").sum().idxmax()
    lines = []
    for model in rows["model"].unique():
        at_k = table.xs(model)
        notes = tuple(f"k = {k}" for k in at_k.index) if model == best else ()
        lines.append(Line(model, tuple(at_k["recall"]), tuple(at_k["precision"]), notes))
    return _draw_recall(tuple(lines))


def over_versions(
    points: Mapping[str, Mapping[str, float]],
    y_label: str,
    *,
    shares: bool = False,
    limit: float | None = None,
) -> str:
    """`points` has the value of each line at each version, oldest first."""
    table = pd.DataFrame([dict(values) for values in points.values()])
    lines = []
    for name in table:
        known = table[name].dropna()
        lines.append(Line(str(name), tuple(known.index), tuple(known)))
    return _draw_versions(tuple(lines), tuple(points), y_label, shares=shares, limit=limit)


def _numbered(name: str, values: Sequence[float]) -> Line:
    return Line(name, tuple(range(1, len(values) + 1)), tuple(values))


@picture
def _draw_histogram(labels: tuple[str, ...], counts: tuple[float, ...], limit: float, alarm: str) -> Axes:
    total = max(sum(counts), 1)
    shares = [count / total for count in counts]
    colors = [alarm if share > limit else canvas.BLUE for share in shares]
    captions = [f"{count / total:.1%}\n{count:,.0f}" for count in counts]

    plot = canvas.axes(canvas.WIDTH, canvas.HEIGHT, HISTOGRAM_MARGINS)
    bars = plot.bar(labels, shares, BAR_WIDTH, color=colors)
    plot.bar_label(bars, captions, padding=3, size=SMALL_TEXT)
    _mark_limit(plot, limit, f"limit {limit:.0%}")
    plot.set(ylim=(0, HEADROOM), yticks=[0, 0.25, 0.5, 0.75, 1])
    plot.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    plot.grid(False)
    return plot


@picture
def _draw_steps(lines: tuple[Line, ...], x_label: str, y_label: str) -> Axes:
    plot = _plot_lines(lines, x_label, y_label)
    plot.xaxis.set_major_locator(MaxNLocator(MAX_TICKS, integer=True, min_n_ticks=1))
    return plot


@picture
def _draw_recall(lines: tuple[Line, ...]) -> Axes:
    plot = _plot_lines(lines, "Recall@k", "Precision@k", RECALL_PLOT_HEIGHT)
    _start_at_zero(plot)
    plot.set_xlim(0, plot.dataLim.xmax * HEADROOM or 1)
    plot.xaxis.set_major_formatter(_percent)
    plot.yaxis.set_major_formatter(_percent)
    return plot


@picture
def _draw_versions(
    lines: tuple[Line, ...], versions: tuple[str, ...], y_label: str, *, shares: bool, limit: float | None
) -> Axes:
    plot = _plot_lines(lines, "Version", y_label)
    if limit:
        _mark_limit(plot, limit, "limit")
    _start_at_zero(plot)
    if shares:
        plot.yaxis.set_major_formatter(_percent)
    step = math.ceil(len(versions) / MAX_TICKS)
    labelled = range(len(versions))[::-step]  # Backwards, so that the newest always has a label.
    plot.set_xticks(labelled, [versions[position] for position in labelled])
    plot.set_xlim(-0.5, len(versions) - 0.5)
    return plot


def _plot_lines(lines: Sequence[Line], x_label: str, y_label: str, height: float = canvas.HEIGHT) -> Axes:
    """A line without points keeps its colour, so that a model has the same one in every plot."""
    drawn = [line for line in lines if line.xs]
    legend_rows = math.ceil(len(drawn) / LEGEND_COLUMNS) if len(lines) > 1 else 0
    margins = LINE_MARGINS._replace(top=LINE_MARGINS.top + legend_rows * LEGEND_ROW_HEIGHT)
    plot = canvas.axes(canvas.WIDTH, height, margins)

    palette = cycle(canvas.PALETTE)
    colors = {line.name: canvas.MUTED if line.name in BASELINE_STYLES else next(palette) for line in lines}
    for line in drawn:
        style = BASELINE_STYLES.get(line.name, "o-")
        plot.plot(line.xs, line.ys, style, color=colors[line.name], label=line.name)
        for note, x, y in zip(line.notes, line.xs, line.ys, strict=False):
            _annotate(plot, note, (x, y))

    plot.set(xlabel=x_label, ylabel=y_label)
    plot.yaxis.set_major_locator(MaxNLocator(nbins=5, steps=[1, 2, 5, 10]))
    if legend_rows:
        plot.legend(loc="lower left", bbox_to_anchor=(-0.1, 1), ncols=LEGEND_COLUMNS)
    return plot


def _annotate(plot: Axes, text: str, point: tuple[float, float]) -> None:
    plot.annotate(text, point, xytext=(3, 5), textcoords="offset points", size=SMALL_TEXT, color=canvas.MUTED)


def _mark_limit(plot: Axes, limit: float, text: str) -> None:
    plot.axhline(limit, color=canvas.RED, linewidth=1, linestyle="dashed")
    right_edge = plot.get_yaxis_transform()
    plot.text(
        1, limit, text, transform=right_edge, color=canvas.RED, ha="right", va="bottom", size=SMALL_TEXT
    )


def _start_at_zero(plot: Axes) -> None:
    plot.set_ylim(0, max(plot.dataLim.ymax, 0) * HEADROOM or 1)


def _percent(share: float, _position: float) -> str:
    return f"{round(share * 100, 4):g}%"
