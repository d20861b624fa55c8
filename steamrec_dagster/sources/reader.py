"""Moved to `data.events` and `sources.catalog`."""

from steamrec_dagster.data.events import RawEvents, events_from_frame, read_events
from steamrec_dagster.sources.catalog import read_catalog

__all__ = ["RawEvents", "events_from_frame", "read_catalog", "read_events"]
