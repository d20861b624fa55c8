"""A store's one source: remembering it, and knowing when it is worth another run."""

import time
from dataclasses import replace
from typing import TYPE_CHECKING

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.settings import Settings
from steamrec_dagster.sources.listing import SourceState, state_by_listing
from steamrec_dagster.sources.locations import portable
from steamrec_dagster.store import versions
from steamrec_dagster.store.cache_key import cache_key, made_with
from steamrec_dagster.store.origin import Origin
from steamrec_dagster.store.root import Store, now

if TYPE_CHECKING:
    from steamrec_dagster.data.events import RawEvents
    from steamrec_dagster.sources.layouts import HoursKind

MAX_WAITS = 60


def origin_of(raw: "RawEvents", source: str, catalog: str | None = None) -> Origin:
    catalog = catalog and portable(catalog)
    return Origin(portable(source), raw.fingerprint, raw.synthetic, catalog, raw.hours_to_remember)


def remembered_hours(store: Store) -> "HoursKind | None":
    """Whether the published logs' hours were totals or sessions, if any of them has shown it."""
    live = next(versions.history(store), None)
    return live.origin.hours if live and not live.origin.synthetic else None


def is_followed(store: Store, source: str) -> bool:
    """Whether this is the store's own source. Until real data has been published, any source is."""
    live = next(versions.history(store), None)
    return live is None or live.origin.synthetic or portable(source) == store.state().source


def refuse_the_sample(store: Store, origin: Origin) -> None:
    if origin.synthetic and store.state().source:
        raise SteamrecError(
            f"The store {store} holds real data, which the sample never replaces. Set another STEAMREC_STORE."
        )


def listing_key(listing: SourceState, settings: Settings) -> str:
    """Equal only while the files' names and times, and the settings that choose among them, are. Or empty."""
    return cache_key(listing.fingerprint, settings) if listing.fingerprint else ""


def record_read(store: Store, origin: Origin, listing: str | None) -> None:
    """Note what the store's own source holds now."""
    state = store.state().after_read(origin.fingerprint, now())
    if origin.source != state.source:
        state = state.following(origin)
    store.save_state(replace(state, listing=listing or state.listing))


def reason_to_skip(store: Store, fingerprint: str, settings: Settings) -> str | None:
    """Why automation should not run on the log with this fingerprint, if it should not."""
    state = versions.current_state(store)
    if any(inputs.matches(fingerprint, made_with(settings)) for inputs in state.rolled_back):
        return (
            "These data, settings and code were rolled back. They are tried again once one of them changes."
        )
    key = cache_key(fingerprint, settings)
    match "blocked" if key == state.unreadable else state.results.get(key):
        case "published":
            return f"Data, settings and code are unchanged since version {state.live}."
        case "blocked":
            return "The log was blocked, and data, settings and code are unchanged since."
    return None


def seconds_until_settled(source: SourceState, settings: Settings) -> float:
    """How much longer the source must stay unchanged to count as completely written."""
    if not source.modified:
        return 0.0
    age = time.time() - source.modified
    if age <= -settings.settle_seconds:  # A time far in the future is a wrong clock, not a write in progress.
        return 0.0
    return max(0.0, settings.settle_seconds - age)


def wait_until_settled(source: str, catalog: str | None, settings: Settings) -> SourceState:
    """An export that is being written looks like a whole, shorter one. Only time tells them apart."""
    for _ in range(MAX_WAITS):
        listing = state_by_listing(source, catalog)
        seconds = seconds_until_settled(listing, settings)
        if not seconds:
            return listing
        time.sleep(seconds)
    raise SteamrecError(
        f"{portable(source)} never stops changing. Export to a copy, and rename it when whole."
    )
