"""Which log a stored thing was made from."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Origin:
    source: str
    """Where the log was read, without credentials."""
    fingerprint: str
    """A hash of the content of the log and its catalogue."""
    synthetic: bool
    """Whether the log is the bundled sample."""
    catalog: str | None = None
    """Where the catalogue was read, without credentials."""
    hours: Literal["totals", "sessions"] | None = None
    """What this log, or an earlier one, has shown the source's hours to be."""
