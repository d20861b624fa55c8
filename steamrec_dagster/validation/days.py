"""Whether a folder that grows by a file a day has each day whole, and once."""

import numpy as np
import pandas as pd

from steamrec_dagster.sources.options import ReadOptions
from steamrec_dagster.sources.raw_events import Day, RawEvents
from steamrec_dagster.validation.finding import Finding, skipped

NEIGHBOURS = 7  # On each side, so that the quietest day of the week is among them.
MIN_SHARE_OF_QUIETEST = 0.6
CHANCE_DEVIATIONS = 3  # A count of n rows varies by about the square root of n.
MIN_REPEATED_SHARE = 0.4  # A day that was delivered twice has half its rows repeated.
MAX_DAYS_NAMED = 10


def days_complete(raw: RawEvents, clean: pd.DataFrame, options: ReadOptions) -> Finding:
    """Warns of a day that is missing, short or repeated among daily files. Blocks if its file is cut off."""
    if not raw.days:
        return skipped("days_complete", "The source is not a folder of daily files.")
    torn = [day.date for day in raw.days if day.is_torn]
    faults = {
        "Empty or cut off": torn,
        "Missing": _missing(raw.days),
        "Far fewer rows than the days around": [date for date in _short(raw.days) if date not in torn],
        "Without the line end that the others have": [
            date for date in _unended(raw.days) if date not in torn
        ],
        "Repeated": [day.date for day in raw.days if day.repeated > MIN_REPEATED_SHARE * day.rows],
    }
    faulty = {date for dates in faults.values() for date in dates}
    named = [f" {fault}: {', '.join(dates[-MAX_DAYS_NAMED:])}." for fault, dates in faults.items() if dates]
    return Finding(
        name="days_complete",
        passed=not faulty,
        severity="ERROR" if torn else "WARN",
        summary=f"Missing, cut or repeated days from {raw.days[0].date} to {raw.days[-1].date}: "
        f"{len(faulty):,}; the limit is 0.{''.join(named)}",
        value=len(faulty),
        limit=0,
        cause="That day's export failed, was still being written, or ran twice. Repeated rows count once.",
        advice="Export those days again, and delete any copy. If a day is lost, delete its damaged file.",
    )


def _missing(days: list[Day]) -> list[str]:
    """None if the files are weekly or monthly, or come when they come."""
    dates = pd.DatetimeIndex([day.date for day in days])
    gaps = np.diff(dates) / np.timedelta64(1, "D")
    if not len(gaps) or np.mean(gaps == 1) < 0.5:
        return []
    return list(pd.date_range(dates[0], dates[-1]).difference(dates).strftime("%Y-%m-%d"))


def _unended(days: list[Day]) -> list[str]:
    """A file that is cut off within its last number still ends in a valid row."""
    unended = [day.date for day in days if day.lacks_line_end]
    return unended if len(unended) < len(days) / 2 else []


def _short(days: list[Day]) -> list[str]:
    """A file that is cut off at the end of a line looks whole. The first day may have started late."""
    short = []
    for position, day in enumerate(days[1:], 1):
        around = days[max(position - NEIGHBOURS, 0) : position] + days[position + 1 :][:NEIGHBOURS]
        quietest = min(other.rows for other in around)
        is_beyond_chance = quietest - day.rows > CHANCE_DEVIATIONS * np.sqrt(quietest)
        if day.rows < MIN_SHARE_OF_QUIETEST * quietest and is_beyond_chance:
            short.append(day.date)
    return short
