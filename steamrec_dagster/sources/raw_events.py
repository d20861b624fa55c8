"""What reading a source gives. `data.events` makes it, and the checks look at it."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

from steamrec_dagster.sources.layouts import HoursKind


@dataclass(frozen=True)
class Day:
    """What a folder of daily files holds for one day."""

    date: str
    rows: int
    repeated: int
    """Of its rows, those that an earlier file holds."""
    is_torn: bool
    lacks_line_end: bool
    """Whether its file stops in the middle of a line, although that line is a valid row."""


@dataclass(frozen=True)
class RawEvents:
    """Everything that later steps need of a source, as frames and values that can be stored."""

    rows: pd.DataFrame
    """`RAW_EVENTS`: the rows that break no rule, in the order of the source."""
    rejected: pd.DataFrame
    """`QUARANTINED_EVENTS`: the other rows, with what is wrong with each."""
    quarantined_users: pd.DataFrame
    """The `user_id` of each row of `rejected`, or "" where it cannot be read."""
    records: int
    """How many rows there should be in all, counted without the parser. A repeated row counts once."""
    fingerprint: str
    synthetic: bool
    files: list[str]
    named_for_users: bool
    """Whether the files' names are user ids, as those of Steam's replies are."""
    private_users: list[str]
    """The users whose reply lists no games."""
    torn: list[str]
    """The files that bear the marks of a failed write."""
    days: list[Day]
    """Empty unless the source is a folder of daily files."""
    layouts: list[str]
    """For each layout among the files, which column was taken for what, and which were ignored."""
    hours: Literal["totals", "sessions", "unknown"]
    hours_to_remember: HoursKind | None
    """What to pass as `remembered` next time, or None if this log taught nothing."""
    notes: list[str]
