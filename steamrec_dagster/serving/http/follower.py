"""Keeps a loaded copy of whatever version is live."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from steamrec_dagster.serving.recommender import Recommender
from steamrec_dagster.sources.locations import redact
from steamrec_dagster.store import versions
from steamrec_dagster.store.root import Store

POLL_SECONDS = 0.5

logger = logging.getLogger("steamrec")


class Follower:
    """A request reads `current` once, so it is answered from one version even while that is replaced."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.current = Recommender(store).preload()
        self.problem: str | None = None
        """Why `current` may no longer be the live version."""

    def refresh(self) -> None:
        """Whatever goes wrong, the version in memory is still served, and the next poll tries again."""
        try:
            live = versions.live(self._store)
            if live != self.current.version:  # Not only the name: `steamrec erase` rewrites a version.
                self.current = Recommender(self._store, live).preload()
                logger.info("Now serving version %s.", self.current.version.name)
            self.problem = None
        except Exception as error:
            problem = redact(str(error)) or type(error).__name__
            if problem != self.problem:
                logger.warning("Still serving version %s: %s", self.current.version.name, problem)
            self.problem = problem

    @contextmanager
    def following(self) -> Iterator[None]:
        stopped = threading.Event()

        def poll() -> None:
            while not stopped.wait(POLL_SECONDS):
                self.refresh()

        threading.Thread(target=poll, name="steamrec-follower", daemon=True).start()
        try:
            yield
        finally:
            stopped.set()
