"""Reading published versions. Each is a folder with a manifest, three tables and the weights."""

import errno
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Any

import pyarrow as pa
from upath import UPath

from steamrec_dagster.store import files, frames, lists
from steamrec_dagster.store.files import Damaged
from steamrec_dagster.store.origin import Origin
from steamrec_dagster.store.root import Store
from steamrec_dagster.store.state import State
from steamrec_dagster.validation.finding import Finding

if TYPE_CHECKING:
    import pandas as pd

MANIFEST = "version.json"
LISTS = "recommendations.parquet"
INTERACTIONS = "interactions.parquet"
GAMES = "games.parquet"
WEIGHTS = "weights.safetensors"

READ_ATTEMPTS = 4
_REPAIR = (
    "Restore it from a backup, use `steamrec rollback`, "
    "or move `published` and `versions` out of the store to start afresh."
)


@dataclass(frozen=True, kw_only=True)
class StoredModel:
    """A `ModelState` without its arrays."""

    family: str
    schema_version: int
    parameters: dict[str, Any]
    feature_names: list[str] = field(default_factory=list)
    metadata: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Version:
    """The manifest. `docs/store.md` describes each key."""

    format: int
    name: str
    """A number that counts up, and a random suffix: `0007-3fa2c1`."""
    previous: str | None
    """The version that was live before, unless that was the sample and this is not."""
    published_at: datetime
    run_id: str | None = None
    origin: Origin
    settings: dict[str, Any]
    code: str
    exceptions: dict[str, dict[str, Any]]
    """For each asset that an earlier run made with other `settings` or `code`: those."""
    cache_key: str
    model: StoredModel
    why: str
    users: int
    games: int
    metrics: dict[str, float]
    findings: dict[str, list[Finding]]
    checksums: dict[str, str]
    """The SHA-256 of each file."""

    @property
    def number(self) -> int:
        return number_of(self.name)

    @property
    def family(self) -> str:
        return self.model.family

    @property
    def parameters(self) -> dict[str, Any]:
        return self.model.parameters


def number_of(name: str) -> int:
    return int(name.partition("-")[0])


def live_lists(store: Store) -> UPath:
    return store.root / "published" / LISTS


def folder_of(store: Store, version: Version) -> UPath:
    return store.root / "versions" / version.name


def folders(store: Store) -> list[UPath]:
    """The oldest first. Some may be left from killed runs, or have been rolled back."""
    found = files.children(store.root / "versions")
    named = [folder for folder in found if re.fullmatch(r"\d{4,}-[0-9a-f]{6}", folder.name)]
    return sorted(named, key=lambda folder: number_of(folder.name))


def find(store: Store, name: str) -> Version | None:
    return files.read_record(store.root / "versions" / name / MANIFEST, Version)


def live(store: Store) -> Version | None:
    """The version that the live file names."""
    committed = store.state().live  # Read first, since a first publish writes the live file before it.
    try:
        name = name_in_live_file(store)
    except FileNotFoundError:
        if committed is None or find(store, committed) is None:
            return None
        # To pass for a new store would be to lose the baseline, and to prune every version.
        raise Damaged(
            f"{live_lists(store)} is missing. Copy it back from {store}/versions/{committed}."
        ) from None
    version = find(store, name) if name else None
    if version is None:
        raise Damaged(
            f"{live_lists(store)} is damaged, or its version is gone. "
            f"Copy {LISTS} over it from one of the folders in {store}/versions."
        )
    return version


def current_state(store: Store) -> State:
    """The store's state, brought up to date if a run was killed just after its commit."""
    state = store.state()
    version = live(store)
    if version and version.name != state.live:
        return state.after_publish(version.name)
    return state


def baseline(store: Store, origin: Origin) -> Version | None:
    """The version to compare a log with. The sample is no baseline for real data, nor the reverse."""
    version = live(store)
    return version if version and version.origin.synthetic == origin.synthetic else None


def published_by(store: Store, run_id: str) -> str | None:
    """For a run that died while publishing: the name of its version, if it got as far as the commit."""
    version = live(store)
    return version.name if version and version.run_id == run_id else None


def history(store: Store) -> Iterator[Version]:
    """The live version, then those that `rollback` would reach."""
    version = live(store)
    while version:
        yield version
        version = find(store, version.previous) if version.previous else None


def read_file(store: Store, version: Version, name: str) -> bytes:
    try:
        return files.read_verified(folder_of(store, version) / name, version.checksums.get(name))
    except Damaged as error:
        raise Damaged(f"{error} {_REPAIR}") from None


def verify(store: Store, version: Version) -> None:
    for name in sorted({LISTS, INTERACTIONS, GAMES, *version.checksums}):
        read_file(store, version, name)


def read_interactions(store: Store, version: Version) -> "pd.DataFrame":
    return frames.from_parquet(read_file(store, version, INTERACTIONS))


def read_games(store: Store, version: Version) -> "pd.DataFrame":
    return frames.from_parquet(read_file(store, version, GAMES))


def read_lists(store: Store, version: Version, users: list[str] | None = None) -> pa.Table:
    """The lists of `users`, or of everyone. Parquet's own checksums guard the pages that are read."""
    try:
        with (folder_of(store, version) / LISTS).open("rb") as file:
            table = lists.read(file, users)
    except (pa.ArrowException, OSError):
        raise Damaged(f"The lists of version {version.name} are damaged. {_REPAIR}") from None
    if "app_id" not in table.column_names:
        return lists.with_app_ids(table, read_games(store, version))
    return table


def name_in_live_file(store: Store, attempts: int = READ_ATTEMPTS) -> str | None:
    """None if the file is damaged."""
    try:
        with live_lists(store).open("rb") as file:
            return lists.version_name(file)
    except (pa.ArrowException, OSError) as error:
        code = getattr(error, "errno", None)
        if code == errno.EBUSY and attempts > 1:  # On S3, a publish replaced the file as it was being read.
            return name_in_live_file(store, attempts - 1)
        if code or isinstance(error, FileNotFoundError):  # The file system's complaint, not the parser's.
            raise
        return None
