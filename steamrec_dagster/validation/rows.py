"""Checks on how many rows survived validation."""

from collections import Counter

import pandas as pd

from steamrec_dagster.sources.options import ReadOptions
from steamrec_dagster.sources.raw_events import RawEvents
from steamrec_dagster.validation.days import days_complete
from steamrec_dagster.validation.finding import Finding
from steamrec_dagster.validation.registry import only_warns
from steamrec_dagster.validation.row_rules import NOTHING_TO_REFUND, REASON_SEPARATOR

MAX_EXAMPLES = 5
MAX_EXAMPLE_LENGTH = 120

_SEE_THEM = "`steamrec validate SOURCE --quarantine FILE.csv` exports the rows."


@only_warns
def rows_valid(raw: RawEvents, clean: pd.DataFrame, options: ReadOptions) -> Finding:
    """Warns if any row was quarantined."""
    damaged = [f"{name} is cut off, or has a hole." for name in raw.torn[:MAX_EXAMPLES]]
    return Finding(
        name="rows_valid",
        passed=raw.rejected.empty,
        severity="WARN",
        summary=f"{len(raw.rejected):,} of {raw.records:,} rows were quarantined; any is a warning.",
        value=len(raw.rejected),
        limit=0,
        cause=" ".join([_reasons(raw.rejected), *damaged]),
        user_examples=_examples(raw.rejected),
        advice=_SEE_THEM,
    )


def quarantined_share(raw: RawEvents, clean: pd.DataFrame, options: ReadOptions) -> Finding:
    """Blocks a log with so many bad rows that the export itself is in doubt."""
    # A log of recent days rightly has refunds of older purchases, and leaving them out changes nothing.
    faulty = int((raw.rejected["reasons"] != NOTHING_TO_REFUND).sum())
    share = faulty / max(raw.records, 1)
    limit = options.max_quarantined_share
    return Finding(
        name="quarantined_share",
        passed=share <= limit,
        severity="ERROR",
        summary=f"{share:.2%} of rows were quarantined ({faulty:,}); the limit is {limit:.2%}.",
        value=share,
        limit=limit,
        cause=_reasons(raw.rejected),
        user_examples=_examples(raw.rejected),
        advice="Fix the export, set STEAMREC_COLUMNS if a column was mistaken, or raise "
        f"STEAMREC_MAX_QUARANTINED_SHARE to go on without them. {_SEE_THEM}",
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
        cause="Every row was quarantined." if raw.records else empty,
        advice="Export the log again. If columns were mistaken for one another, set STEAMREC_COLUMNS.",
    )


def rows_accounted_for(raw: RawEvents, clean: pd.DataFrame, options: ReadOptions) -> Finding:
    """Blocks unless every record of the source, counted apart from the parser, is clean or quarantined."""
    lost = raw.records - len(clean) - len(raw.rejected)
    return Finding(
        name="rows_accounted_for",
        passed=lost == 0,
        severity="ERROR",
        summary=f"{raw.records:,} rows were read: {len(clean):,} clean, {len(raw.rejected):,} quarantined.",
        value=lost,
        limit=0,
        cause="These do not add up, which is a fault of steamrec or of its store, not of the log.",
        advice="Materialize raw_events again, and report a bug if the difference stays.",
    )


ROW_CHECKS = (rows_valid, quarantined_share, has_rows, rows_accounted_for, days_complete)


def reason_counts(quarantined: pd.DataFrame) -> dict[str, int]:
    """How many rows have each reason, the commonest first. A row may have several."""
    counts: Counter[str] = Counter()
    for reasons, rows in quarantined["reasons"].value_counts().items():
        counts.update(dict.fromkeys(str(reasons).split(REASON_SEPARATOR), rows))
    return {reason: int(rows) for reason, rows in counts.most_common() if rows}


def _reasons(rejected: pd.DataFrame) -> str:
    counts = [f"{reason} ({rows:,})" for reason, rows in reason_counts(rejected).items()]
    return f"Reasons: {', '.join(counts)}." if counts else ""


def _examples(rejected: pd.DataFrame) -> list[str]:
    """The first row of each of the first few kinds."""
    firsts = rejected.loc[rejected["reasons"].drop_duplicates().index[:MAX_EXAMPLES]]
    return [
        f"{row.file} line {row.line}: {str(row.text)[:MAX_EXAMPLE_LENGTH]!r}" for row in firsts.itertuples()
    ]
