"""Changing what is live. The one commit is replacing the live lists. The caller holds the store's lock."""

import uuid
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.settings import Settings
from steamrec_dagster.store import files, frames, lists, outputs, versions, weights
from steamrec_dagster.store.cache_key import cache_key, code_version, made_with
from steamrec_dagster.store.origin import Origin
from steamrec_dagster.store.root import FORMAT, Store, now
from steamrec_dagster.store.state import Decision, RolledBack
from steamrec_dagster.store.versions import GAMES, INTERACTIONS, LISTS, MANIFEST, WEIGHTS, Version

if TYPE_CHECKING:
    import pandas as pd

    from steamrec_dagster.models.champion import Champion


@dataclass(frozen=True)
class Contents:
    """What a new version holds."""

    lists: "pd.DataFrame"
    interactions: "pd.DataFrame"
    games: "pd.DataFrame"
    champion: "Champion"
    metrics: dict[str, float]


def publish(
    store: Store, contents: Contents, origin: Origin, settings: Settings, run_id: str | None = None
) -> Version:
    """Write a new version, and make it live."""
    previous = versions.baseline(store, origin)
    if origin.synthetic and not previous and versions.live(store):
        raise SteamrecError(
            "The sample never replaces lists that were made from real data. Use another store."
        )
    state = versions.current_state(store)
    model = contents.champion.to_state()
    version = Version(
        format=FORMAT,
        name=_next_name(store),
        previous=previous.name if previous else None,
        published_at=now(),
        run_id=run_id,
        origin=origin,
        settings=settings.pipeline_config,
        code=code_version(),
        exceptions=outputs.made_otherwise(store, "champion", made_with(settings)),
        cache_key=cache_key(origin.fingerprint, settings),
        model=weights.without_arrays(model),
        why=contents.champion.why,
        users=contents.interactions["user_id"].nunique(),
        games=int(contents.games["in_log"].sum()),
        metrics=contents.metrics,
        findings=outputs.current_findings(store),
        checksums={},
    )
    _prune(store, settings.keep_versions)  # What killed runs left behind may be what fills the disk.

    folder = versions.folder_of(store, version)
    lists_file = lists.to_parquet(contents.lists, version.name, synthetic=origin.synthetic)
    try:
        checksums = {
            LISTS: files.write(folder / LISTS, lists_file),
            INTERACTIONS: files.write(folder / INTERACTIONS, frames.to_parquet(contents.interactions)),
            GAMES: files.write(folder / GAMES, frames.to_parquet(contents.games)),
            WEIGHTS: files.write(folder / WEIGHTS, weights.to_safetensors(model)),
        }
        version = replace(version, checksums=checksums)
        files.write_record(folder / MANIFEST, version)
    except OSError:
        files.remove(folder)  # On a full disk, make room for the record of what happened.
        raise

    _commit(store, lists_file)
    store.save_state(state.after_publish(version.name))
    _prune(store, settings.keep_versions)
    return version


def rollback(store: Store) -> tuple[Version, Version]:
    """Make the version before the live one live again. Returns the one left and the one restored."""
    newest = list(islice(versions.history(store), 2))
    if len(newest) < 2:
        raise SteamrecError(f"The store {store} has no earlier version to go back to.")
    left, restored = newest
    versions.verify(store, restored)

    # The state is saved first, so that no kill can leave a rollback which the next tick undoes.
    inputs = RolledBack(left.origin.fingerprint, left.settings | {"code": code_version()})
    state = versions.current_state(store).after_rollback(inputs, restored.name)
    store.save_state(state)
    _commit(store, versions.read_file(store, restored, LISTS))
    note = f"Rolled back from {left.name} to {restored.name}."
    store.save_state(state.after_decision(Decision("rollback", now(), left.cache_key, note)))
    return left, restored


def _next_name(store: Store) -> str:
    highest = max((versions.number_of(folder.name) for folder in versions.folders(store)), default=0)
    return f"{highest + 1:04}-{uuid.uuid4().hex[:6]}"


def _commit(store: Store, lists_file: bytes) -> None:
    store.lock.confirm()
    files.write(versions.live_lists(store), lists_file)


def _prune(store: Store, keep: int) -> None:
    kept = {version.name for version in islice(versions.history(store), keep)}
    for folder in versions.folders(store):
        if folder.name not in kept:
            store.lock.confirm()
            files.remove(folder / MANIFEST)  # First, so that half a version never passes for one.
            files.remove(folder)
