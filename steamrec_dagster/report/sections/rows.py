"""What was read, and where the bad rows are. Their text is never read, since it may hold anything."""

from dataclasses import dataclass

import pandas as pd
import pyarrow.parquet as pq
from upath import UPath

from steamrec_dagster.report.evidence import Evidence
from steamrec_dagster.report.privacy import short_name
from steamrec_dagster.validation.row_rules import REASON_SEPARATOR
from steamrec_dagster.validation.rows import reason_counts

EXAMPLE_ROWS = 5


@dataclass(frozen=True)
class Reason:
    text: str
    rows: int
    lines: dict[str, list[int]]
    """The first few rows that have this reason, by the name of their file."""


@dataclass(frozen=True)
class Rows:
    read: int
    clean: int
    quarantined: int
    users: int | None
    games: int | None
    files: int
    torn_files: int
    named_for_users: bool
    layouts: list[str]
    notes: list[str]
    """Among them, whether the hours are totals or sessions."""
    reasons: list[Reason]


def build(evidence: Evidence) -> Rows | None:
    if "raw_events" not in evidence:
        return None
    raw = evidence.plain_fields("raw_events")
    with evidence.file("raw_events", raw["rejected"]["$frame"]).open("rb") as file:
        rejected = pq.read_table(file, columns=["file", "line", "reasons"]).to_pandas()
    return Rows(
        read=raw["records"],
        clean=_count_rows(evidence.table_file("raw_events")),
        quarantined=len(rejected),
        users=_count_rows(evidence.table_file("user_index")) if "user_index" in evidence else None,
        games=_count_rows(evidence.table_file("game_index")) if "game_index" in evidence else None,
        files=len(raw["files"]),
        torn_files=len(raw["torn"]),
        named_for_users=raw["named_for_users"],
        layouts=raw["layouts"],
        notes=raw["notes"],
        reasons=_reasons(rejected),
    )


def _count_rows(table: UPath) -> int:
    with table.open("rb") as file:
        return int(pq.read_metadata(file).num_rows)


def _reasons(rejected: pd.DataFrame) -> list[Reason]:
    examples = rejected.groupby("reasons").head(EXAMPLE_ROWS)
    examples = examples.assign(
        file=examples["file"].astype("str").map(short_name),
        reason=examples["reasons"].astype("str").str.split(REASON_SEPARATOR),
    ).explode("reason")
    reasons = []
    for text, count in reason_counts(rejected).items():
        firsts = examples[examples["reason"] == text].head(EXAMPLE_ROWS)
        lines = {str(file): rows["line"].tolist() for file, rows in firsts.groupby("file", sort=False)}
        reasons.append(Reason(text, count, lines))
    return reasons
