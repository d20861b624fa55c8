"""The parts of the report that are about the log: its rows, its labels, and how it changes."""

from typing import Any

import pyarrow.dataset as ds
import pyarrow.parquet as pq
from upath import UPath

from steamrec_dagster.evaluation.choice import BASELINE
from steamrec_dagster.report import plots
from steamrec_dagster.report.evidence import Evidence
from steamrec_dagster.store import versions
from steamrec_dagster.validation.finding import Finding
from steamrec_dagster.validation.rows import reason_counts

EXAMPLE_ROWS = 3
INDEXES = {"users": "user_index", "games": "game_index"}


def rows(evidence: Evidence) -> dict[str, Any] | None:
    raw = evidence.plain_fields("raw_events")
    if raw is None:
        return None
    rejected = evidence.file("raw_events", raw["rejected"]["$frame"])
    quarantined = _count_rows(rejected)
    sizes = {
        name: _count_rows(evidence.table_file(asset)) for name, asset in INDEXES.items() if asset in evidence
    }
    return sizes | {
        "read": raw["records"],
        "clean": _count_rows(evidence.table_file("raw_events")),
        "quarantined": quarantined,
        "reasons": _reasons(rejected) if quarantined else [],
        "files": raw["files"],
        "notes": raw["notes"],
    }


def _count_rows(table: UPath) -> int:
    with table.open("rb") as file:
        return int(pq.read_metadata(file).num_rows)


def _reasons(rejected: UPath) -> list[dict[str, Any]]:
    """The rows' text is most of the table, so only that of the examples is kept."""
    with rejected.open("rb") as file:
        table = ds.ParquetFileFormat().make_fragment(file)
        reasons = table.to_table(columns=["reasons"], use_threads=False).to_pandas()
        firsts = reasons.groupby("reasons").head(EXAMPLE_ROWS).index
        examples = table.take(firsts.to_numpy(), use_threads=False).to_pylist()
    return [
        {
            "reason": reason,
            "rows": count,
            "examples": [row for row in examples if reason in row["reasons"].split("; ")][:EXAMPLE_ROWS],
        }
        for reason, count in reason_counts(reasons).items()
    ]


def findings(evidence: Evidence) -> dict[str, list[Finding]]:
    return evidence.findings


def labels(evidence: Evidence) -> list[tuple[str, Finding, str]]:
    skews = {asset: evidence.finding(asset, "label_skew") for asset in ("hour_ratings", "ratings")}
    return [(asset, skew, plots.label_histogram(skew)) for asset, skew in skews.items() if skew]


def history(evidence: Evidence) -> dict[str, Any] | None:
    """The published versions, and then this run if it published none."""
    run, store = evidence.run, evidence.store
    if run.origin is None:
        return None
    kept = list(versions.history(store)) if versions.baseline(store, run.origin) else []
    found = {str(each.number): each.findings for each in reversed(kept)}
    scores = dict(zip(found, (each.metrics for each in reversed(kept)), strict=True))
    if not run.version:
        found["this run"] = evidence.findings
    figures = {
        version: {
            name: value for each in by_asset.values() for one in each for name, value in one.figures.items()
        }
        for version, by_asset in found.items()
    }

    def chart(of: dict[str, dict[str, float]], lines: dict[str, str], y: str, shares: bool = False) -> str:
        points = {
            version: {line: values[key] for line, key in lines.items() if key in values}
            for version, values in of.items()
        }
        return plots.over_versions(points, y, shares=shares) if len(of) > 1 and any(points.values()) else ""

    drifts = {
        "hours": "hours_drift",
        "library sizes": "library_size_drift",
        "popularity of games": "popularity_drift",
    }
    foreseen = {"published lists": "backtest_listed", BASELINE: "backtest_popular"}
    return {
        "versions": kept,
        "drift": evidence.finding("clean_events", "drift"),
        "drift_plot": chart(figures, drifts, "Distance from the log before"),
        "backtest": evidence.finding("backtest", "backtest_holds"),
        "backtest_plot": chart(figures, foreseen, "New games foreseen", shares=True),
        "ndcg_plot": chart(scores, {"champion": "ndcg@10", BASELINE: f"{BASELINE} ndcg@10"}, "Test NDCG@10"),
    }
