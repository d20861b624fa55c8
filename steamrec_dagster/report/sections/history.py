"""How the log and the lists have fared from version to version."""

from dataclasses import dataclass

from steamrec_dagster.evaluation.leaderboard import BASELINE, TRENDING
from steamrec_dagster.report import plots
from steamrec_dagster.report.evidence import Evidence, find
from steamrec_dagster.store import versions
from steamrec_dagster.store.versions import Version
from steamrec_dagster.validation.finding import Finding

DRIFTS = {
    "hours": "hours_drift",
    "library sizes": "library_size_drift",
    "popularity of games": "popularity_drift",
}
BACKTEST_SHARES = {"published lists": "backtest_listed", BASELINE: "backtest_popular"}
SCORES = {"champion": "ndcg@10", BASELINE: f"{BASELINE} ndcg@10", TRENDING: f"{TRENDING} ndcg@10"}


@dataclass(frozen=True)
class History:
    versions: list[Version]
    """The newest first."""
    drift: Finding | None
    drift_plot: str | None
    backtest: Finding | None
    backtest_plot: str | None
    ndcg_plot: str | None


@dataclass(frozen=True)
class Export:
    """A log that was checked against the version before it."""

    label: str
    compared_with: str | None
    findings: dict[str, list[Finding]]


def build(evidence: Evidence) -> History | None:
    run = evidence.run
    if run.origin is None or versions.baseline(evidence.store, run.origin) is None:
        return None
    kept = list(versions.history(evidence.store))
    exports = [Export(str(each.number), each.previous, each.findings) for each in reversed(kept)]
    if not run.version:
        exports.append(Export("this run", kept[0].name, evidence.findings))
    return History(
        versions=kept,
        drift=evidence.finding("clean_events", "drift"),
        drift_plot=drift_plot(exports),
        backtest=evidence.finding("backtest", "backtest_holds"),
        backtest_plot=backtest_plot(exports),
        ndcg_plot=_ndcg_plot(kept),
    )


def drift_plot(exports: list[Export]) -> str | None:
    """Each distance has a limit of its own, so each is drawn as a share of it."""
    points = {}
    for export in exports:
        drift = find(export.findings, "clean_events", "drift")
        figures = drift.figures if drift and drift.status != "skipped" else {}
        points[export.label] = {
            line: figures[key] / figures[f"{key}_limit"]
            for line, key in DRIFTS.items()
            if figures.get(f"{key}_limit")
        }
    if not any(points.values()):
        return None
    return plots.over_versions(points, "Drift, as a share of its limit", shares=True, limit=1)


def backtest_plot(exports: list[Export]) -> str | None:
    """A backtest is found with one export, and scores the version before. Too few games give no point."""
    points = {}
    for export in exports:
        backtest = find(export.findings, "backtest", "backtest_holds")
        if export.compared_with and backtest and backtest.status != "skipped":
            started = backtest.figures["backtest_started"]
            label = f"{versions.number_of(export.compared_with)}\nn = {started:,.0f}"
            points[label] = {line: backtest.figures[key] for line, key in BACKTEST_SHARES.items()}
    return plots.over_versions(points, "Started games that were listed", shares=True) if points else None


def _ndcg_plot(newest_first: list[Version]) -> str | None:
    points = {}
    for version in reversed(newest_first):
        if scores := {line: version.metrics[key] for line, key in SCORES.items() if key in version.metrics}:
            points[str(version.number)] = scores
    return plots.over_versions(points, "Test NDCG@10") if len(points) > 1 else None
