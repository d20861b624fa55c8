"""Opening a store, and taking its lock."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from upath import UPath

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.settings import Settings, reveal
from steamrec_dagster.sources.locations import is_url, public_url, redact_quoted
from steamrec_dagster.store import files
from steamrec_dagster.store.lock import Busy, Lock, lock_for
from steamrec_dagster.store.state import State

FORMAT = 2


@dataclass(frozen=True)
class Format:
    format: int


class Store:
    """A folder or an S3 prefix. Opening one of an older format migrates it."""

    def __init__(self, location: str | Path) -> None:
        location = str(location)
        try:
            self.root = _root_at(location)
            found = self.format()
        except SteamrecError:
            raise
        except Exception as error:  # Each file system has errors of its own.
            reason = redact_quoted(str(error), location)
            raise SteamrecError(f"The store {public_url(location)} cannot be opened: {reason}") from None
        self._name = public_url(str(self.root))
        self.lock: Lock = lock_for(self.root)
        if found > FORMAT:
            raise SteamrecError(
                f"The store {self} has format {found}, and this steamrec knows only format {FORMAT}. "
                "Upgrade steamrec."
            )
        if found < FORMAT:
            from steamrec_dagster.store.migrate import migrate  # Imports pandas and pandera.

            migrate(self)

    def __str__(self) -> str:
        return self._name

    def format(self) -> int:
        found = files.read_record(self.root / "format.json", Format)
        return found.format if found else FORMAT

    def save_format(self) -> None:
        files.write_record(self.root / "format.json", Format(FORMAT))

    @contextmanager
    def locked(self, waiting: Callable[[], object] | None = None) -> Iterator[None]:
        """Hold the writer's lock. Readers need none.

        If another writer has it, this calls `waiting` and waits, or else raises `Busy`.
        """
        with ExitStack() as stack:
            try:
                stack.enter_context(self.lock.held(wait=False))
            except Busy:
                if waiting is None:
                    raise
                waiting()
                stack.enter_context(self.lock.held(wait=True))
            if not (self.root / "format.json").exists():
                self.save_format()
            yield

    def state(self) -> State:
        """The state as it was saved, or an empty one if that is damaged. See `versions.current_state`."""
        with suppress(files.Damaged):
            return self.read_state()
        return State()

    def read_state(self) -> State:
        return files.read_record(self.root / "state.json", State) or State()

    def save_state(self, state: State) -> None:
        files.write_record(self.root / "state.json", state)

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


def _root_at(location: str) -> UPath:
    folder = location.removeprefix("file://")
    if not is_url(folder):
        return UPath(Path(folder).expanduser().absolute())
    if not location.startswith("s3://"):
        raise ValueError("only folders and S3 give the atomic writes and the lock that a store needs.")
    if public_url(location) != location:
        raise ValueError("give credentials as AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, not in the URL.")
    from steamrec_dagster.sources.remote import retry_s3_errors  # Imports s3fs.

    retry_s3_errors()
    # Other processes write here too, so nothing that is cached can be trusted. s3fs retries by itself.
    return UPath(location, use_listings_cache=False, config_kwargs={"retries": {"max_attempts": 1}})
