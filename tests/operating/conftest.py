import os
import threading
from contextlib import ExitStack
from dataclasses import replace

import pytest

from steamrec_dagster.store import versions
from steamrec_dagster.store.root import Store, now
from tests.operating.servers import Webhook


@pytest.fixture
def new_webhook():
    def start():
        server = stops.enter_context(Webhook())
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        stops.callback(server.shutdown)
        return server

    with ExitStack() as stops:
        yield start


@pytest.fixture
def webhook(new_webhook):
    """Where this test's alerts go."""
    server = new_webhook()
    os.environ["STEAMREC_ALERT_URLS"] = server.url
    return server


@pytest.fixture
def live(published):
    """The `published` store, opened."""
    return Store(published)


@pytest.fixture
def republish(first_run):
    """Publishes the first run's version once more into a store, which spares a run of the graph."""
    first = Store(first_run / "store")
    version = versions.live(first)
    lists = versions.read_lists(first, version).to_pandas()
    parts = {name: versions.load(first, version, name) for name in ("ratings", "game_catalog")}

    def publish(store, keep=5, **changes):
        with store.locked():
            draft = replace(version, published_at=now(), **changes)
            return versions.publish(store, draft, lists, parts, keep=keep)

    return publish
