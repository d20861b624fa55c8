"""One writer at a time, and no clean-up after one that was killed."""

import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import NoReturn, Protocol

import filelock
from upath import UPath

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.store import files

LEASE_SECONDS = 30.0  # A tick may wait for a dead run's lease, and Dagster gives a tick 60 seconds.
HEARTBEATS_PER_LEASE = 10
POLL_SECONDS = 1.0
FREE = b"free"


class Busy(SteamrecError):
    def __init__(self) -> None:
        super().__init__("A run is using the store. Try again when it has finished.")


class NotWritable(SteamrecError):
    def __init__(self, store: object, reason: object) -> None:
        super().__init__(f"The store {store} cannot be written: {reason}.")


class Lock(Protocol):
    def held(self, *, wait: bool) -> AbstractContextManager[None]: ...

    def confirm(self) -> None:
        """Raise unless the lock is still ours. Called before each commit."""


def lock_for(root: UPath) -> Lock:
    return FileLock(Path(root.path)) if files.is_local(root) else Lease(root / "leases")


class FileLock:
    """The kernel holds it, and lets go when the process dies."""

    def __init__(self, root: Path) -> None:
        self.root = root

    @contextmanager
    def held(self, *, wait: bool) -> Iterator[None]:
        try:
            self.root.mkdir(parents=True, exist_ok=True)
            lock = filelock.FileLock(self.root / ".lock", thread_local=False)
            lock.acquire(blocking=wait)
        except filelock.Timeout:
            raise Busy from None
        except OSError as error:
            raise NotWritable(self.root, error.strerror) from error
        try:
            yield
        finally:
            lock.release()

    def confirm(self) -> None:
        pass


class ReadOnly:
    """The lock of a store that may only be read. Nobody gets it."""

    def __init__(self, error: NotWritable) -> None:
        self.error = error

    def held(self, *, wait: bool) -> NoReturn:
        raise self.error

    def confirm(self) -> NoReturn:
        raise self.error


class Lease:
    """Numbered objects, of which the highest holds the lock.

    The next number is taken by a conditional write, which only one contender wins, once the holder has let
    go or its heartbeat has stood still for `LEASE_SECONDS`. No two machines' clocks are compared.
    """

    def __init__(self, folder: UPath) -> None:
        self.folder = folder
        self.ours = folder / "none"

    @contextmanager
    def held(self, *, wait: bool) -> Iterator[None]:
        try:
            self._acquire(wait)
        except SteamrecError:
            raise
        except Exception as error:  # The S3 client's errors share no base class.
            raise NotWritable(self.folder.parent, error) from None
        released = threading.Event()
        heartbeat = threading.Thread(target=self._send_heartbeats, args=[released], daemon=True)
        heartbeat.start()
        try:
            yield
        finally:
            released.set()
            heartbeat.join()
            with suppress(Exception):  # A lease that cannot be given back expires.
                files.write(self.ours, FREE)

    def confirm(self) -> None:
        if not self._is_newest():
            raise TimeoutError("This run stalled for so long that another took over the store.")

    def _acquire(self, wait: bool) -> None:
        last_seen = None
        unchanged_since = time.monotonic()
        while True:
            number, heartbeat = self._newest()
            if (number, heartbeat) != last_seen:
                if last_seen and not wait:
                    raise Busy
                last_seen = (number, heartbeat)
                unchanged_since = time.monotonic()
            if heartbeat == FREE or time.monotonic() - unchanged_since > LEASE_SECONDS:
                self.ours = self.folder / f"{number + 1:012}"
                if self._create() and self._is_newest():
                    break
            time.sleep(POLL_SECONDS)
        if self._create():
            files.write(self.ours, FREE)
            raise SteamrecError(
                "This S3 server ignores conditional writes, so runs could mix. Use another store."
            )
        # The lease before ours stays, since contenders may be about to read it.
        for old in files.children(self.folder)[:-2]:
            old.unlink(missing_ok=True)

    def _newest(self) -> tuple[int, bytes]:
        leases = files.children(self.folder)
        if not leases:
            return 0, FREE
        return int(leases[-1].name), files.read(leases[-1])

    def _is_newest(self) -> bool:
        return files.children(self.folder)[-1].name == self.ours.name

    def _create(self) -> bool:
        try:
            self.ours.fs.pipe_file(self.ours.path, b"taken", mode="create")
        except OSError:  # Servers word the refusal differently, and s3fs knows only Amazon's words.
            if self.ours.exists():
                return False
            raise
        return True

    def _send_heartbeats(self, released: threading.Event) -> None:
        while not released.wait(LEASE_SECONDS / HEARTBEATS_PER_LEASE):
            with suppress(Exception):  # If heartbeats keep failing, `confirm` finds the lease gone.
                files.write(self.ours, str(time.time()).encode())
