"""The step from format 1 to format 2.

A kill at any point leaves a store that the next opening migrates the rest of the way. Each record is replaced
in one write, after its new files exist and before its old ones are removed, and `format.json` changes last.
The lists are not touched. Format 1 weights are dropped, so a model is refitted when it is first needed.
"""

import re
import shutil
import tempfile
import weakref
from contextlib import suppress
from datetime import datetime
from typing import Any

import pandas as pd
from upath import UPath

from steamrec_dagster.data import parquet
from steamrec_dagster.store import files, runs, versions
from steamrec_dagster.store.files import Damaged
from steamrec_dagster.store.lock import NotWritable, ReadOnly, lock_for
from steamrec_dagster.store.migrate_tables import to_games, to_interactions
from steamrec_dagster.store.root import FORMAT, Store
from steamrec_dagster.store.state import Decision, RolledBack, State
from steamrec_dagster.store.versions import GAMES, INTERACTIONS, LISTS, MANIFEST, Version

OLD_VERSION_FILE = re.compile(r"(champion|game_catalog|game_index|ratings|user_index)\..+")
OLD_RUN_FOLDER = re.compile(r"\d{8}T\d{6}\.\d{6}-.*")
RENAMED_PARAMETERS = {"penalty": "regularization", "popularity_penalty": "popularity_regularization"}


def migrate(store: Store) -> None:
    try:
        with store.locked(waiting=lambda: None):
            if store.format() < FORMAT:  # Otherwise another process did it while this one waited.
                _migrate_in_place(store)
    except NotWritable as error:
        _read_from_a_copy(store, error)


def _migrate_in_place(store: Store) -> None:
    files.remove(store.root / "assets")  # A cache, and removing it first makes room.
    for folder in versions.folders(store):
        with suppress(Damaged):  # It stays as it is, and is reported like any damaged version.
            _migrate_version(folder)
    _migrate_runs(store)
    with suppress(Damaged):
        _migrate_state(store)
    store.lock.confirm()
    store.save_format()


def _read_from_a_copy(store: Store, error: NotWritable) -> None:
    """Point a store that cannot be written at a migrated copy, which lasts as long as the `Store`."""
    copy = UPath(tempfile.mkdtemp(prefix="steamrec-"))
    weakref.finalize(store, shutil.rmtree, copy.path, ignore_errors=True)
    for name in ("state.json", "alerts.json", "published", "versions", "runs"):
        with suppress(FileNotFoundError):
            store.root.fs.get((store.root / name).path, (copy / name).path, recursive=True)
    store.root = copy
    store.lock = lock_for(copy)
    _migrate_in_place(store)
    store.lock = ReadOnly(error)


def _migrate_version(folder: UPath) -> None:
    old = _read_json(folder / MANIFEST)
    if old is None:
        return
    if "format" not in old:
        try:
            manifest = _manifest(old) | {"checksums": _migrate_tables(folder, old["checksums"])}
            version = files.adapter(Version).validate_python(manifest)
        except (KeyError, ValueError):
            raise Damaged(f"{folder / MANIFEST} is damaged.") from None
        files.write_record(folder / MANIFEST, version)
    for path in files.children(folder):
        if OLD_VERSION_FILE.fullmatch(path.name):
            files.remove(path)


def _manifest(old: dict[str, Any]) -> dict[str, Any]:
    model = {"family": old["family"], "schema_version": 0, "parameters": _parameters(old["recipe"])}
    return old | {"format": FORMAT, "cache_key": old["stamp"], "model": model, "findings": _findings(old)}


def _findings(record: dict[str, Any]) -> dict[str, list[dict[str, Any]]]:
    """Format 1 did not keep apart the examples that name users, so all are taken to."""
    return {
        asset: [finding | {"examples": [], "user_examples": finding["examples"]} for finding in findings]
        for asset, findings in record["findings"].items()
    }


def _parameters(recipe: dict[str, Any]) -> dict[str, Any]:
    return {
        RENAMED_PARAMETERS.get(name, name): _parameters(value) if isinstance(value, dict) else value
        for name, value in recipe.items()
        if name != "$type"
    }


def _migrate_tables(folder: UPath, old_checksums: dict[str, str]) -> dict[str, str]:
    """Write the interactions and games, and return the checksums of the version's files."""

    def read(name: str) -> pd.DataFrame:
        return parquet.from_parquet(files.read_verified(folder / name, old_checksums[name]))

    interactions = to_interactions(read("ratings.parquet"))
    games = to_games(read("game_catalog.parquet"), interactions)
    return {
        LISTS: old_checksums[LISTS],
        INTERACTIONS: files.write(folder / INTERACTIONS, parquet.to_parquet(interactions)),
        GAMES: files.write(folder / GAMES, parquet.to_parquet(games)),
    }


def _migrate_runs(store: Store) -> None:
    """Number the runs. The newest moves first, so that a kill leaves the others' numbers as they were."""
    old_folders = [
        each for each in files.children(store.root / "runs") if OLD_RUN_FOLDER.fullmatch(each.name)
    ]
    for number, folder in reversed(list(enumerate(old_folders, 1))):
        with suppress(Damaged, KeyError, ValueError):
            if old := _read_json(folder / runs.RECORD):
                renamed = old | {"number": number, "cache_key": old["stamp"], "findings": _findings(old)}
                record = files.adapter(runs.RunRecord).validate_python(renamed)
                with suppress(FileNotFoundError):
                    files.write(runs.report_of(store, record), files.read(folder / runs.REPORT))
                runs.save(store, record)
        files.remove(folder)


def _migrate_state(store: Store) -> None:
    """Format 1 told which decisions still apply by comparing their times with the live version's."""
    old = _read_json(store.root / "state.json")
    if old is None or "decisions" in old:
        return
    accepts = [_decision("accept", each) for each in old["accepted"]]
    rollbacks = [_decision("rollback", each) for each in old["rollbacks"]]
    kept = {version.name: version for version in versions.kept(store)}
    live = kept.get(_live_name(store) or old["committed"])
    if live:
        live_since = max([live.published_at, *(each.at for each in rollbacks)])
        unused = [each for each in accepts if each.at > live_since]
        left_keys = {each.subject for each in rollbacks if each.at > live.published_at}
    else:
        unused = accepts
        left_keys = set()

    state = State(
        source=old["source"],
        catalog=old["catalog"],
        fingerprint=old["fingerprint"],
        changed_at=old["changed_at"] and datetime.fromisoformat(old["changed_at"]),
        live=live.name if live else old["committed"],
        accepted=[each.subject for each in unused],
        # Without the code's version, since this very upgrade changes it.
        rolled_back=[
            RolledBack(version.origin.fingerprint, version.settings, version.name)
            for version in kept.values()
            if version.cache_key in left_keys
        ],
        decisions=sorted([*accepts, *rollbacks], key=lambda decision: decision.at),
    )
    store.save_state(state)


def _decision(kind: str, old: dict[str, str]) -> Decision:
    decision: Decision = files.adapter(Decision).validate_python(old | {"kind": kind})
    return decision


def _live_name(store: Store) -> str | None:
    with suppress(FileNotFoundError):
        return versions.name_in_live_file(store)
    return None


def _read_json(path: UPath) -> dict[str, Any] | None:
    return files.read_record(path, dict[str, Any])
