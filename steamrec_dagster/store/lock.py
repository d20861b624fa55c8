"""One writer at a time, and no clean-up after one that was killed."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol

import filelock
from upath import UPath

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.store import files

LEASE_SECONDS = 30.0  # A tick may wait for a dead run's lease, and Dagster gives a tick 60 seconds.
POLL_SECONDS = 1.0


class Busy(SteamrecError):
    def __init__(self) -> None:
        super().__init__("A run is using the store. Try again when it has finished.")


class Lock(Protocol):
    @contextmanager
    def held(self, *, wait: bool) -> Iterator[None]: ...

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
            raise SteamrecError(f"The store {self.root} cannot be written: {error.strerror}.") from error
        try:
            yield
        finally:
            lock.release()

    def confirm(self) -> None:
        pass


class Lease:
    """Numbered objects, of which the highest holds the lock.

    The next number is taken by a conditional write, which only one contender wins, once the holder has let
    go or its heartbeat has stood still for `LEASE_SECONDS`. No two machines' clocks are compared.
    """

    def __init__(self, folder: UPath) -> None:
        self.folder = folder
        self.mine = folder / "none"

    @contextmanager
    def held(self, *, wait: bool) -> Iterator[None]:
        try:
            self._take(wait)
        except SteamrecError:
            raise
        except Exception as error:  # The S3 client's errors share no base class.
            raise SteamrecError(f"The store {self.folder.parent} cannot be written: {error}") from None
        done = threading.Event()
        heart = threading.Thread(target=self._beat, args=[done], daemon=True)
        heart.start()
        try:
            yield
        finally:
            done.set()
            heart.join()
            with suppress(Exception):  # A lease that cannot be given back runs out.
                files.write(self.mine, b"free")

    def confirm(self) -> None:
        if files.children(self.folder)[-1].name != self.mine.name:
            raise TimeoutError("This run stalled for so long that another took over the store.")

    def _take(self, wait: bool) -> None:
        seen, since = None, time.monotonic()
        while True:
            leases = files.children(self.folder)
            pulse = (leases[-1].name, files.fetch(leases[-1])) if leases else ("0", b"free")
            if pulse != seen:
                if seen and not wait:
                    raise Busy
                seen, since = pulse, time.monotonic()
            if pulse[1] == b"free" or time.monotonic() - since > LEASE_SECONDS:
                self.mine = self.folder / f"{int(pulse[0]) + 1:012}"
                if self._create() and files.children(self.folder)[-1].name == self.mine.name:
                    break
            time.sleep(POLL_SECONDS)
        if self._create():
            files.write(self.mine, b"free")
            raise SteamrecError(
                "This S3 server ignores conditional writes, so runs could mix. Use another store."
            )
        for old in leases[:-1]:
            old.unlink(missing_ok=True)

    def _create(self) -> bool:
        try:
            self.mine.fs.pipe_file(self.mine.path, b"taken", mode="create")
        except OSError:  # Servers word the refusal differently, and s3fs knows only Amazon's words.
            if self.mine.exists():
                return False
            raise
        return True

    def _beat(self, done: threading.Event) -> None:
        while not done.wait(LEASE_SECONDS / 10):
            with suppress(Exception):  # If beats keep failing, `confirm` finds the lease gone.
                files.write(self.mine, str(time.time()).encode())
