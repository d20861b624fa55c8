"""Whether the schedule or the sensor should start a run. A tick does only cheap work.

It hashes a source that is small and quick to reach. Of any other it starts a run, which reads the source and
stops there if nothing is new.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.settings import Settings
from steamrec_dagster.sources.listing import SourceState, state_by_content, state_by_listing
from steamrec_dagster.sources.remote import within
from steamrec_dagster.store import runs
from steamrec_dagster.store.cache_key import cache_key
from steamrec_dagster.store.root import Store, now
from steamrec_dagster.store.source import listing_key, reason_to_skip, seconds_until_settled

PATIENCE_SECONDS = 10.0  # For each look at the source. Dagster gives a tick 60 seconds.
LARGEST_FILE_MB = 500.0
RETRY_AFTER = timedelta(minutes=15)


@dataclass(frozen=True)
class Skip:
    reason: str


@dataclass(frozen=True)
class Start:
    cache_key: str = ""
    """Empty if the tick could not tell what the source holds."""


@dataclass
class SensorMemory:
    """Spares the sensor from reading the same files every minute."""

    listing: str = ""
    fingerprint: str = ""
    """The content that the files of `listing` had, or empty if it could not be found out."""
    started_at: datetime | None = None
    """When the sensor last started a run on content that it did not know."""

    def needs_a_read(self, listing: str) -> bool:
        """Not for files that are as they were, nor just after a run was started to read them."""
        return not _is_recent(self.started_at) and (not listing or listing != self.listing)


def schedule_tick(store: Store, settings: Settings) -> Skip | Start:
    """Goes by content, since a file may change and keep its time."""
    fingerprint = _quick_fingerprint(store, settings)
    return _decide(store, fingerprint, settings) if fingerprint else Start()


def sensor_tick(store: Store, settings: Settings, memory: SensorMemory) -> Skip | Start:
    """Reads the files only if their names or times have changed, or are unknown."""
    try:
        files = within(PATIENCE_SECONDS, lambda: state_by_listing(*store.sources(settings)))
    except TimeoutError:
        files = SourceState("", None)
    except SteamrecError as error:
        return Skip(str(error))
    if seconds_until_settled(files, settings):
        return Skip("The source changed moments ago, and may still be being written.")

    listing = listing_key(files, settings)
    if listing != memory.listing:
        memory.started_at = None
    state = store.state()
    if listing and listing == state.listing and state.fingerprint:
        memory.fingerprint = state.fingerprint
    elif memory.needs_a_read(listing):
        memory.fingerprint = _quick_fingerprint(store, settings)
    memory.listing = listing

    if memory.fingerprint:
        answer = _decide(store, memory.fingerprint, settings)
        return _unless_just_failed(store, answer) if isinstance(answer, Start) else answer
    if memory.started_at and _is_recent(memory.started_at):
        return Skip(f"The source is read again at {memory.started_at + RETRY_AFTER:%H:%M} UTC.")
    memory.started_at = now()
    return Start()


def _decide(store: Store, fingerprint: str, settings: Settings) -> Skip | Start:
    reason = reason_to_skip(store, fingerprint, settings)
    return Skip(reason) if reason else Start(cache_key(fingerprint, settings))


def _unless_just_failed(store: Store, start: Start) -> Skip | Start:
    last = runs.latest(store)
    failed = last and last.cache_key == start.cache_key and (last.errors or last.outcome == "cancelled")
    if last and failed and last.finished_at and _is_recent(last.finished_at):
        retry_at = last.finished_at + RETRY_AFTER
        return Skip(f"The last run did not finish. It is tried again at {retry_at:%H:%M} UTC.")
    return start


def _is_recent(moment: datetime | None) -> bool:
    """A moment in the future is not: the clock was set back, and that must not prolong a wait."""
    return moment is not None and timedelta(0) <= now() - moment < RETRY_AFTER


def _quick_fingerprint(store: Store, settings: Settings) -> str:
    """Empty if the source is large, slow or broken. The run will report what is wrong with it."""
    largest = min(settings.max_file_mb, LARGEST_FILE_MB)
    limits = settings.model_copy(update={"max_file_mb": largest, "max_download_seconds": PATIENCE_SECONDS})
    try:
        return within(
            PATIENCE_SECONDS, lambda: state_by_content(*store.sources(settings), limits)
        ).fingerprint
    except (SteamrecError, OSError):
        return ""
