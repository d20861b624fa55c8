"""Finding damage, and mending what can be mended."""

from contextlib import suppress
from dataclasses import replace

from upath import UPath

from steamrec_dagster.store import erased, files, publishing, runs, versions
from steamrec_dagster.store.files import Damaged
from steamrec_dagster.store.root import Store
from steamrec_dagster.store.versions import GAMES, INTERACTIONS, LISTS, USER_ORDER, WEIGHTS, Version

_verified_etags: dict[str, tuple[str, tuple[str | None, ...]]] = {}


def find_damage(store: Store) -> list[str]:
    """What is wrong with the live lists and with the records. This needs no lock."""
    found = [problem for problem in (_state_problem(store), _live_problem(store)) if problem]
    try:
        erased.read(store)
    except Damaged as error:
        found.append(str(error))
    with suppress(Damaged):
        sound = {version.name for version in versions.kept(store)}
        older = versions.history_names(store)[1:]
        found += [f"Version {name} is damaged, and is passed over." for name in older if name not in sound]
    return found + [f"{path.path} is damaged, and is passed over." for path in runs.damaged(store)]


def needs_repair(store: Store) -> bool:
    return bool(_state_problem(store) or _live_problem(store) or erased.read(store).unfinished)


def repair(store: Store) -> list[str]:
    """Mend the state and the live version, and finish an erasure. The caller holds the lock.

    Returns what was damaged and what was done about it. Raises `Damaged` if nothing sound is left.
    """
    notes = []
    if problem := _state_problem(store):
        notes.append(f"{problem} It was rebuilt from the live version, without acceptances and rollbacks.")
    notes += _repair_live_version(store)
    if problem or versions.current_state(store) != store.state():
        store.save_state(versions.current_state(store))
    finish_erasure(store)
    return notes


def finish_erasure(store: Store) -> None:
    if erased.read(store).unfinished:
        from steamrec_dagster.store.erasure import finish  # Imports pandas.

        finish(store)


def _repair_live_version(store: Store) -> list[str]:
    try:
        version = versions.live(store)
        return _repair_files(store, version) if version else []
    except Damaged:
        left = versions.live_name(store)
        restored, _ = publishing.newest_sound_version(store)
        if restored is None:
            raise
    publishing.restore(store, restored, store.state().after_fallback(restored.name))
    return [f"Version {left} is damaged, so version {restored.name} is live until the next run publishes."]


def _repair_files(store: Store, version: Version) -> list[str]:
    """Each copy of the lists mends the other, and weights can be fitted again. The tables have no spare."""
    for name in (INTERACTIONS, GAMES):
        versions.read_file(store, version, name)

    notes = []
    folder = versions.folder_of(store, version)
    checksums = version.checksums_of(LISTS)
    if not _is_sound(versions.live_lists(store), checksums):
        publishing.commit(store, versions.read_file(store, version, LISTS))
        notes.append(
            f"The live lists were damaged or missing, and were restored from version {version.name}."
        )
    elif not _is_sound(folder / LISTS, checksums):
        files.write(folder / LISTS, files.read(versions.live_lists(store)))
        notes.append(
            f"The lists of version {version.name} were damaged, and were restored from the live file."
        )

    optional = version.checksums.keys() & {WEIGHTS, USER_ORDER}
    if lost := sorted(name for name in optional if not _is_sound(folder / name, version.checksums_of(name))):
        remaining = {name: checksum for name, checksum in version.checksums.items() if name not in lost}
        versions.save_manifest(store, replace(version, checksums=remaining))
        for name in lost:
            files.remove(folder / name)
        notes.append(f"Version {version.name} goes on without its damaged {' and '.join(lost)}.")
    return notes


def _state_problem(store: Store) -> str | None:
    try:
        store.read_state()
        if versions.live_lists(store).exists() and not (store.root / "state.json").exists():
            return f"{store}/state.json is missing."
    except Damaged as error:
        return str(error)
    return None


def _live_problem(store: Store) -> str | None:
    try:
        version = versions.live(store)
        if version is None or _is_sound(versions.live_lists(store), version.checksums_of(LISTS)):
            return None
        if versions.live(store) != version:  # A writer has replaced the file meanwhile.
            return _live_problem(store)
    except Damaged as error:
        return str(error)
    return f"{versions.live_lists(store)} is damaged or missing. The next tick or run restores it."


def _is_sound(path: UPath, checksums: tuple[str | None, ...]) -> bool:
    """Ticks ask this every minute, so an object on S3 is downloaded again only if its ETag has changed."""
    try:
        etag = None if files.is_local(path) else path.fs.info(path.path)["ETag"]
        if etag is None or _verified_etags.get(str(path)) != (etag, checksums):
            files.read_verified(path, *checksums)
    except (Damaged, FileNotFoundError):
        return False
    if etag:
        _verified_etags[str(path)] = (etag, checksums)
    return True
