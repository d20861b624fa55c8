"""Whether a source is alive, and whether this machine can train on it."""

from datetime import datetime

from steamrec_dagster import machine
from steamrec_dagster.settings import Settings
from steamrec_dagster.validation.finding import Finding
from steamrec_dagster.validation.registry import only_warns

# Peak memory, fitted to the runs in docs/benchmarks.md.
BASE_BYTES = 1.0e9
BYTES_PER_ROW = 130
BYTES_PER_LISTED_GAME = 70
BYTES_PER_HEAD_CELL = 36


@only_warns
def source_is_fresh(changed_at: datetime | None, now: datetime, settings: Settings) -> Finding:
    """Warns if the source has stopped changing."""
    hours = (now - changed_at).total_seconds() / 3600 if changed_at else 0.0
    return Finding(
        name="source_is_fresh",
        passed=hours <= settings.stale_hours,
        severity="WARN",
        summary=f"The source is unchanged for {hours:,.1f} hours; the limit is {settings.stale_hours:g}.",
        value=hours,
        limit=settings.stale_hours,
        cause="The export has stopped, or writes somewhere else.",
        advice="Check the export. If the log is meant to stand still, raise STEAMREC_STALE_HOURS.",
    )


def fits_in_memory(rows: int, users: int, games: int, settings: Settings) -> Finding:
    """Refuses, before any training, a log that would exhaust the memory half way."""
    head, listed = min(games, settings.max_head_games), users * min(games, settings.top_k)
    needed = (
        BASE_BYTES + rows * BYTES_PER_ROW + listed * BYTES_PER_LISTED_GAME + head**2 * BYTES_PER_HEAD_CELL
    ) / 1e9
    limit = settings.max_memory_gb or machine.memory_bytes() / 1e9
    return Finding(
        name="fits_in_memory",
        passed=needed <= limit,
        severity="ERROR",
        summary=f"A run needs an estimated {needed:.1f} GB of memory; the limit is {limit:.1f} GB.",
        value=needed,
        limit=limit,
        cause=f"The log has {rows:,} rows, {users:,} users and {games:,} games.",
        advice="Use a larger machine, or lower STEAMREC_TOP_K or STEAMREC_MAX_HEAD_GAMES. "
        "STEAMREC_MAX_MEMORY_GB sets the limit.",
    )
