"""The plots of the report and of the Dagster UI. Each is an SVG data URI."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import NamedTuple

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from steamrec_dagster.evaluation.choice import BASELINE
from steamrec_dagster.report.canvas import AMBER, BLUE, MUTED, PALETTE, RED, axes, picture
from steamrec_dagster.validation.finding import Finding


class Line(NamedTuple):
    name: str
    xs: tuple[float, ...]
    ys: tuple[float, ...]
    notes: tuple[str, ...] = ()


def label_histogram(skew: Finding) -> str:
    alarm = RED if skew.blocks else AMBER
    return _histogram(tuple(skew.figures.items()), skew.limit or 1, alarm)


def training_curve(losses: Sequence[float]) -> str:
    return _lines((_counted("loss", losses),), "Epoch", "Mean loss")


def tuning_trials(trials: Mapping[str, Sequence[float]]) -> str:
    lines = tuple(_counted(family, scores) for family, scores in trials.items())
    return _lines(lines, "Trial", "Validation NDCG@20")


def recall_against_precision(leaderboard: pd.DataFrame) -> str:
    rows = leaderboard[(leaderboard["split"] == "test") & (leaderboard["segment"] == "all")]
    table = rows.pivot(index=["model", "k"], columns="metric", values="value")
    best, lines = table["precision"].groupby("model").sum().idxmax(), []
    for model in rows["model"].unique():
        at_k = table.xs(model)
        notes = tuple(f"k = {k}" for k in at_k.index) if model == best else ()
        lines.append(Line(model, tuple(at_k["recall"]), tuple(at_k["precision"]), notes))
    return _lines(tuple(lines), "Recall@k", "Precision@k", shares=True, height=3.9)


def over_versions(points: Mapping[str, Mapping[str, float]], y: str, *, shares: bool = False) -> str:
    """`points` has the value of each line at each version, oldest first."""
    lines = []
    for name in dict.fromkeys(name for values in points.values() for name in values):
        known = {at: values[name] for at, values in enumerate(points.values()) if name in values}
        lines.append(Line(name, tuple(known), tuple(known.values())))
    return _lines(tuple(lines), "Version", y, shares=shares, ticks=tuple(points))


def _percent(share: float, _: float) -> str:
    return f"{round(share * 100, 4):g}%"


def _counted(name: str, values: Sequence[float]) -> Line:
    return Line(name, tuple(range(1, len(values) + 1)), tuple(values))


@picture
def _histogram(counts: tuple[tuple[str, float], ...], limit: float, alarm: str) -> Axes:
    plot, total = axes(margins=(0.55, 0.35, 0.1, 0.15)), max(sum(count for _, count in counts), 1)
    shares = [count / total for _, count in counts]
    colors = [alarm if share > limit else BLUE for share in shares]
    plot.bar(range(len(counts)), shares, 0.68, color=colors)
    for at, ((_, count), share) in enumerate(zip(counts, shares, strict=True)):
        plot.text(at, share + 0.02, f"{share:.1%}\n{count:,.0f}", ha="center", va="bottom", size=9)
    plot.axhline(limit, color=RED, linewidth=1, linestyle=(0, (4, 3)))
    plot.text(len(counts) - 0.5, limit + 0.015, f"limit {limit:.0%}", color=RED, ha="right", size=9)
    plot.set_xticks(range(len(counts)), [label for label, _ in counts])
    plot.set_yticks([0, 0.25, 0.5, 0.75, 1], ["0%", "25%", "50%", "75%", "100%"])
    plot.set(xlim=(-0.55, len(counts) - 0.45), ylim=(0, 1.12))
    plot.grid(False)
    return plot


@picture
def _lines(
    lines: tuple[Line, ...],
    x: str,
    y: str,
    *,
    shares: bool = False,
    ticks: tuple[str, ...] = (),
    height: float = 3.1,
) -> Axes:
    """A line without points keeps its colour, so that a model has the same one in every plot."""
    named = sum(bool(line.xs) for line in lines) if len(lines) > 1 else 0
    plot = axes(height=height, margins=(0.7, 0.5, 0.2, 0.15 + 0.22 * -(-named // 4)))
    colors = cycle(PALETTE)
    for line in lines:
        color, dashes = (MUTED, "--") if line.name == BASELINE else (next(colors), "-")
        if line.xs:
            plot.plot(line.xs, line.ys, f"o{dashes}", color=color, label=line.name, lw=1.6, ms=3.5)
        for note, *at in zip(line.notes, line.xs, line.ys, strict=False):
            plot.annotate(note, (at[0], at[1]), (3, 5), textcoords="offset points", size=9, color=MUTED)
    plot.set(xlabel=x, ylabel=y)
    plot.margins(0.09)
    plot.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    if shares:
        plot.yaxis.set_major_formatter(_percent)
    if shares or ticks:
        plot.set_ylim(0, max((y for line in lines for y in line.ys), default=0) * 1.15 or 1)
    if ticks:
        shown = range(len(ticks))[:: -(len(ticks) // 8 + 1)]
        plot.set_xticks(shown, [ticks[at] for at in shown])
        plot.set_xlim(-0.4, len(ticks) - 0.6)
    elif shares:
        plot.xaxis.set_major_formatter(_percent)
    else:
        plot.xaxis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))
    if named:
        plot.legend(
            loc="lower left", bbox_to_anchor=(-0.1, 1), ncols=4, frameon=False, fontsize=9, columnspacing=1.2
        )
    return plot
