"""The textbook's stars beside the pipeline's."""

from dataclasses import dataclass

from steamrec_dagster.report import plots
from steamrec_dagster.report.evidence import Evidence

TITLES = {
    "hour_ratings": "The textbook’s labels: fixed cut-offs",
    "ratings": "The labels in use: hours against the game’s other players",
}


@dataclass(frozen=True)
class Histogram:
    asset: str
    title: str
    summary: str
    plot: str


def build(evidence: Evidence) -> list[Histogram] | None:
    histograms = []
    for asset, title in TITLES.items():
        skew = evidence.finding(asset, "label_skew")
        if skew and any(skew.figures.values()):
            histograms.append(Histogram(asset, title, skew.summary, plots.label_histogram(skew)))
    return histograms or None
