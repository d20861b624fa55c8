"""Checks on how many rows survived validation."""

import pandas as pd

from steamrec_dagster.sources.options import ReadOptions
from steamrec_dagster.sources.quarantine import reason_counts
from steamrec_dagster.sources.reader import RawEvents
from steamrec_dagster.validation.finding import Finding

_SEE_THEM = "`steamrec report` shows the rows; `steamrec validate SOURCE --quarantine FILE.csv` exports them."


def rows_valid(raw: RawEvents, clean: pd.DataFrame, options: ReadOptions) -> Finding:
    """Warns if any row was quarantined."""
    return Finding(
        name="rows_valid",
        passed=raw.rejected.empty,
        severity="WARN",
        summary=f"{len(raw.rejected):,} of {len(raw.rows):,} rows were quarantined; any is a warning.",
        value=len(raw.rejected),
        limit=0,
        cause=_reasons(raw.rejected)
        + "".join(f" {name} is cut off, or has a hole." for name in raw.torn[:3]),
        examples=_examples(raw.rejected),
        advice=_SEE_THEM,
    )


def quarantined_share(raw: RawEvents, clean: pd.DataFrame, options: ReadOptions) -> Finding:
    """Blocks a log with so many bad rows that the export itself is in doubt."""
    share, limit = len(raw.rejected) / max(len(raw.rows), 1), options.max_quarantined_share
    return Finding(
        name="quarantined_share",
        passed=share <= limit,
        severity="ERROR",
        summary=f"{share:.2%} of rows were quarantined ({len(raw.rejected):,}); the limit is {limit:.2%}.",
        value=share,
        limit=limit,
        cause=_reasons(raw.rejected),
        examples=_examples(raw.rejected),
        advice=f"Fix the export, or raise STEAMREC_MAX_QUARANTINED_SHARE to go on without them. {_SEE_THEM}",
    )


def has_rows(raw: RawEvents, clean: pd.DataFrame, options: ReadOptions) -> Finding:
    """Blocks a log with no clean rows."""
    empty = " ".join(["The source has no rows.", *raw.notes])
    return Finding(
        name="has_rows",
        passed=not clean.empty,
        severity="ERROR",
        summary=f"{len(clean):,} rows are clean; at least 1 is needed.",
        value=len(clean),
        limit=1,
        cause=empty if raw.rows.empty else "Every row was quarantined.",
        advice="Export the log again. If columns were mistaken for one another, set STEAMREC_COLUMNS.",
    )


def rows_accounted_for(raw: RawEvents, clean: pd.DataFrame, options: ReadOptions) -> Finding:
    """Blocks unless every row that was read is either clean or quarantined."""
    lost = len(raw.rows) - len(clean) - len(raw.rejected)
    return Finding(
        name="rows_accounted_for",
        passed=lost == 0,
        severity="ERROR",
        summary=f"{len(raw.rows):,} rows were read: {len(clean):,} clean, {len(raw.rejected):,} quarantined.",
        value=lost,
        limit=0,
        cause="These do not add up, which is a fault of steamrec or of its store, not of the log.",
        advice="Materialize raw_events again, and report a bug if the difference stays.",
    )


ROW_CHECKS = (rows_valid, quarantined_share, has_rows, rows_accounted_for)


def _reasons(rejected: pd.DataFrame) -> str:
    counts = [f"{reason} ({rows:,})" for reason, rows in reason_counts(rejected).items()]
    return f"Reasons: {', '.join(counts)}." if counts else ""


def _examples(rejected: pd.DataFrame) -> list[str]:
    """The first row of each of the first few kinds."""
    firsts = rejected.loc[rejected["reasons"].drop_duplicates().index[:5]]
    return [f"{row.file} line {row.line}: {str(row.text)[:120]!r}" for row in firsts.itertuples()]
