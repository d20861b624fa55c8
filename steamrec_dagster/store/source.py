"""A store's one source: remembering it, and knowing when it is worth another run."""

import time
from dataclasses import replace
from datetime import datetime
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

MAX_WAITS = 60


def origin_of(raw: "RawEvents", source: str) -> Origin:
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
    state = state.after_read(origin.fingerprint, now())
    store.save_state(replace(state, source=origin.source, catalog=catalog and portable(catalog)))
    return state.changed_at


def reason_to_skip(store: Store, fingerprint: str, settings: Settings) -> str | None:
    """Why automation should not run on the log with this fingerprint, if it should not."""
    state = versions.current_state(store)
    if any(inputs.matches(fingerprint, made_with(settings)) for inputs in state.rolled_back):
        return (
            "These data, settings and code were rolled back. They are tried again once one of them changes."
        )
    match state.results.get(cache_key(fingerprint, settings)):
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


def wait_until_settled(source: str, catalog: str | None, settings: Settings) -> None:
    """An export that is being written looks like a whole, shorter one. Only time tells them apart."""
    for _ in range(MAX_WAITS):
        seconds = seconds_until_settled(state_by_listing(source, catalog), settings)
        if not seconds:
            return
        time.sleep(seconds)
    raise SteamrecError(
        f"{portable(source)} never stops changing. Export to a copy, and rename it when whole."
    )
