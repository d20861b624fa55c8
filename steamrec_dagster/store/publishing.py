"""Changing what is live. The one commit is replacing the live lists. The caller holds the store's lock."""

import uuid
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING

from steamrec_dagster.data import parquet
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.settings import Settings
from steamrec_dagster.store import anchor, files, lists, outputs, versions, weights
from steamrec_dagster.store.cache_key import cache_key, code_version, made_with
from steamrec_dagster.store.files import Damaged
from steamrec_dagster.store.origin import Origin
from steamrec_dagster.store.root import FORMAT, Store, now
from steamrec_dagster.store.state import Decision, RolledBack, State
from steamrec_dagster.store.versions import GAMES, INTERACTIONS, LISTS, MANIFEST, USER_ORDER, WEIGHTS, Version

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
    user_order: "pd.DataFrame | None" = None


@dataclass(frozen=True)
class Rollback:
    left: str
    restored: Version
    passed_over: list[str]
    """Why each version in between could not be used."""


def publish(
    store: Store, contents: Contents, origin: Origin, settings: Settings, run_id: str | None = None
) -> Version:
    """Write a new version and make it live. If it would be the same as the live one, that is returned."""
    previous = versions.baseline(store, origin)
    live = versions.live(store)
    if origin.synthetic and live and not live.origin.synthetic:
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
    tables = {
        INTERACTIONS: parquet.to_parquet(contents.interactions),
        GAMES: parquet.to_parquet(contents.games),
    }
    if previous and _adds_nothing(version, tables, previous):
        store.save_state(state.after_publish(previous.name, origin, now(), version.all_findings))
        return previous

    _prune(store, settings.keep_versions)  # What killed runs left behind may be what fills the disk.
    if contents.user_order is not None:
        tables[USER_ORDER] = parquet.to_parquet(contents.user_order)
    store.save_state(state)  # So that live lists without a state are always a sign of damage.
    lists_file = lists.to_parquet(contents.lists, version.name, synthetic=origin.synthetic)
    version = _write(store, version, {LISTS: lists_file, **tables, WEIGHTS: weights.to_safetensors(model)})
    commit(store, lists_file)
    store.save_state(state.after_publish(version.name, origin, now(), version.all_findings))
    anchor.update(store, version, contents.interactions, contents.games)
    _prune(store, settings.keep_versions)
    return version


def rollback(store: Store) -> Rollback:
    """Make the newest sound version before the live one live again."""
    left = versions.live_name(store)
    restored, passed_over = newest_sound_version(store)
    if left is None or restored is None:
        problem = f"The store {store} has no earlier version to go back to."
        raise SteamrecError(" ".join([problem, *passed_over]))

    state = versions.current_state(store)
    rolled_back, subject = _what_to_hold_back(store, left, state)
    state = state.after_rollback(restored.name, rolled_back)
    restore(store, restored, state)
    note = f"Rolled back from {left} to {restored.name}."
    store.save_state(state.after_decision(Decision("rollback", now(), subject, note)))
    return Rollback(left, restored, passed_over)


def withdraw(store: Store, name: str) -> None:
    """Take back a version that a check refused after its commit. If it was the first, nothing is live."""
    if versions.live_name(store) != name:
        return
    restored, _ = newest_sound_version(store)
    state = versions.current_state(store)
    if restored:
        restore(store, restored, state.after_rollback(restored.name, []))
    else:
        store.save_state(state.after_rollback(None, []))
        files.remove(versions.live_lists(store))


def newest_sound_version(store: Store) -> tuple[Version | None, list[str]]:
    """Of the versions before the live one. Also returns why each newer one was passed over."""
    of_live_data = {version.name for version in versions.history(store)}
    passed_over = []
    for name in versions.history_names(store)[1:]:
        try:
            version = versions.read_manifest(store, name)
            versions.verify(store, version)
        except Damaged:
            passed_over.append(f"Version {name} is damaged.")
        else:
            return (version if name in of_live_data else None), passed_over
    return None, passed_over


def restore(store: Store, version: Version, state: State) -> None:
    """The state is saved first, so that no kill can leave a rollback which the next tick undoes."""
    store.save_state(state)
    commit(store, versions.read_file(store, version, LISTS))


def commit(store: Store, lists_file: bytes) -> None:
    store.lock.confirm()
    files.write(versions.live_lists(store), lists_file)


def _adds_nothing(new: Version, tables: dict[str, bytes], live: Version) -> bool:
    """Files that differ may hold the same log: its rows may come in another order, for one."""
    same_tables = all(files.checksum(content) == live.checksums[name] for name, content in tables.items())
    same_data = same_tables or new.origin.fingerprint == live.origin.fingerprint
    return same_data and (new.settings, new.code, new.exceptions) == (
        live.settings,
        live.code,
        live.exceptions,
    )


def _write(store: Store, version: Version, contents: dict[str, bytes]) -> Version:
    folder = versions.folder_of(store, version)
    try:
        checksums = {name: files.write(folder / name, content) for name, content in contents.items()}
        version = replace(version, checksums=checksums)
        versions.save_manifest(store, version)
    except OSError:
        files.remove(folder)  # On a full disk, make room for the record of what happened.
        raise
    return version


def _what_to_hold_back(store: Store, name: str, state: State) -> tuple[list[RolledBack], str]:
    """What automation must not publish again once this version is left, and the version's cache key."""
    try:
        version = versions.read_manifest(store, name)
    except Damaged:
        return [], ""
    fingerprints = [version.origin.fingerprint]
    if state.fingerprint and state.fingerprint not in fingerprints and "published" in state.results.values():
        fingerprints.append(state.fingerprint)  # A later export of the same log.
    used = version.settings | {"code": code_version()}
    return [RolledBack(fingerprint, used, name) for fingerprint in fingerprints], version.cache_key


def _next_name(store: Store) -> str:
    highest = max((versions.number_of(folder.name) for folder in versions.folders(store)), default=0)
    return f"{highest + 1:04}-{uuid.uuid4().hex[:6]}"


def _prune(store: Store, keep: int) -> None:
    remove_all_but(store, {version.name for version in islice(versions.history(store), keep)})


def remove_all_but(store: Store, names: set[str]) -> None:
    for folder in versions.folders(store):
        if folder.name not in names:
            store.lock.confirm()
            files.remove(folder / MANIFEST)  # First, so that half a version never passes for one.
            files.remove(folder)
