"""A store: where its parts lie, and what it remembers between runs."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from upath import UPath

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.settings import Settings, reveal
from steamrec_dagster.sources.locations import is_url, redact, redact_quoted
from steamrec_dagster.store import files
from steamrec_dagster.store.lock import Busy, Lock, lock_for

FORMAT = 1


@dataclass(frozen=True)
class Format:
    format: int


@dataclass(frozen=True)
class Decision:
    """Something that a person decided: to accept a log, or to leave a version."""

    at: datetime
    subject: str
    note: str


@dataclass(frozen=True)
class State:
    source: str | None = None
    """The last real source that was read, without credentials."""
    catalog: str | None = None
    fingerprint: str | None = None
    changed_at: datetime | None = None
    """When `fingerprint` was first seen."""
    settled: str | None = None
    """The stamp of the last run that was published or blocked. The same run again would end the same way."""
    committed: str | None = None
    """The last version that was made live. It serves only to notice that the live file is gone."""
    accepted: list[Decision] = field(default_factory=list)
    """About the fingerprints of logs."""
    rollbacks: list[Decision] = field(default_factory=list)
    """About the stamps of the versions that were left."""


class Store:
    def __init__(self, location: str | Path) -> None:
        location = str(location)
        try:
            self.root = _open(location)
            found = files.read_record(self.root / "format.json", Format)
        except SteamrecError:
            raise
        except Exception as error:  # Each file system has errors of its own.
            reason = redact_quoted(str(error), location)
            raise SteamrecError(f"The store {redact(location)} cannot be opened: {reason}") from None
        if found and found.format > FORMAT:
            raise SteamrecError(
                f"The store {self} has format {found.format}, and this steamrec knows only format {FORMAT}. "
                "Upgrade steamrec."
            )
        self.lock: Lock = lock_for(self.root)

    def __str__(self) -> str:
        return redact(str(self.root))

    @contextmanager
    def locked(self, waiting: Callable[[], object] | None = None) -> Iterator[None]:
        """Writers hold this; readers need nothing. If it is taken: calls `waiting` and waits, or raises."""
        with ExitStack() as held:
            try:
                held.enter_context(self.lock.held(wait=False))
            except Busy:
                if waiting is None:
                    raise
                waiting()
                held.enter_context(self.lock.held(wait=True))
            if not (self.root / "format.json").exists():
                files.write_record(self.root / "format.json", Format(FORMAT))
            yield

    def state(self) -> State:
        return files.read_record(self.root / "state.json", State) or State()

    def update(self, **changes: Any) -> None:
        files.write_record(self.root / "state.json", replace(self.state(), **changes))

    def sources(self, settings: Settings) -> tuple[str, str | None]:
        """The log and the catalogue: as set, or else as last used."""
        state = self.state()
        source = reveal(settings.source) or state.source or "sample"
        catalog = reveal(settings.catalog) or state.catalog
        return source, None if catalog == "none" else catalog


def open_store(settings: Settings) -> Store:
    return Store(settings.store.get_secret_value())


def now() -> datetime:
    return datetime.now(UTC)


def _open(location: str) -> UPath:
    if not is_url(folder := location.removeprefix("file://")):
        return UPath(Path(folder).expanduser().absolute())
    if not location.startswith("s3://"):
        raise ValueError("only folders and S3 give the atomic writes and the lock that a store needs.")
    if redact(location) != location:
        raise ValueError("give credentials as AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, not in the URL.")
    # Other processes write here too, so nothing that is cached can be trusted. s3fs retries by itself.
    return UPath(location, use_listings_cache=False, config_kwargs={"retries": {"max_attempts": 1}})
