"""A store's one source: remembering it, and knowing when it is worth another run."""

import time
from datetime import datetime

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.settings import Settings
from steamrec_dagster.sources.listing import Survey, fingerprint, list_files
from steamrec_dagster.sources.locations import portable
from steamrec_dagster.sources.reader import RawEvents
from steamrec_dagster.store import versions
from steamrec_dagster.store.outputs import Origin
from steamrec_dagster.store.root import Store, now

MAX_WAITS = 60


def origin_of(raw: RawEvents, source: str) -> Origin:
    return Origin(portable(source), raw.fingerprint, raw.synthetic)


def remember(store: Store, origin: Origin, catalog: str | None) -> datetime | None:
    """Make a real source the store's own, and return when it last changed."""
    state = store.state()
    if origin.synthetic:
        if state.source:
            raise SteamrecError(
                f"The store {store} holds real data, which the sample never replaces. "
                "Set another STEAMREC_STORE."
            )
        return None
    changed_at = state.changed_at if state.fingerprint == origin.fingerprint else now()
    catalog = catalog and portable(catalog)
    store.update(source=origin.source, catalog=catalog, fingerprint=origin.fingerprint, changed_at=changed_at)
    return changed_at


def reason_to_skip(store: Store, cache_key: str) -> str | None:
    state, live = store.state(), versions.live(store)
    if live and any(each.subject == cache_key and each.at > live.published_at for each in state.rollbacks):
        return (
            "These data, settings and code were rolled back. They are tried again once one of them changes."
        )
    if cache_key != state.settled:
        return None
    if live and live.cache_key == cache_key:
        return f"Data, settings and code are unchanged since version {live.name}."
    return "The log was blocked, and data, settings and code are unchanged since."


def glance(source: str, catalog: str | None) -> Survey:
    """A survey of names and times alone, which reads no file. It has no fingerprint if a time is unknown."""
    files = list_files(source, "log") + (list_files(catalog, "catalog") if catalog else [])
    times = [file.modified for file in files if file.modified]
    listing = fingerprint(f"{portable(file.url)} {file.modified}" for file in files)
    return Survey(listing if len(times) == len(files) else "", max(times, default=None))


def seconds_until_settled(seen: Survey, settings: Settings) -> float:
    age = time.time() - seen.modified if seen.modified else float("inf")
    # A time far in the future is a wrong clock, not a write in progress.
    return max(0.0, settings.settle_seconds - age) if age > -settings.settle_seconds else 0.0


def wait_until_settled(source: str, catalog: str | None, settings: Settings) -> None:
    """An export that is being written looks like a whole, shorter one. Only time tells them apart."""
    for _ in range(MAX_WAITS):
        if not (seconds := seconds_until_settled(glance(source, catalog), settings)):
            return
        time.sleep(seconds)
    raise SteamrecError(
        f"{portable(source)} never stops changing. Export to a copy, and rename it when whole."
    )
