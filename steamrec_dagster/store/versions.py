"""Reading published versions. Each is a folder with a manifest, three tables and the weights."""

import errno
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import TYPE_CHECKING, Any

import pyarrow as pa
from upath import UPath

from steamrec_dagster.data import parquet
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.store import files, lists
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
USER_ORDER = "user_order.parquet"

READ_ATTEMPTS = 4
_REPAIR = (
    "Use `steamrec rollback`, restore it from a backup, "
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
    superseded: dict[str, str] = field(default_factory=dict)
    """While users are being erased: the checksums of the files that are about to be replaced."""

    @property
    def number(self) -> int:
        return number_of(self.name)

    @property
    def all_findings(self) -> list[Finding]:
        return [finding for found in self.findings.values() for finding in found]

    def checksums_of(self, name: str) -> tuple[str | None, ...]:
        return self.checksums.get(name), self.superseded.get(name)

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


def read_manifest(store: Store, name: str) -> Version:
    path = store.root / "versions" / name / MANIFEST
    version = files.read_record(path, Version)
    if version is None or version.name != name:
        raise Damaged(f"{path.path} is damaged.")
    return version


def save_manifest(store: Store, version: Version) -> None:
    files.write_record(folder_of(store, version) / MANIFEST, version)


def kept(store: Store) -> list[Version]:
    """Every version with a sound manifest, the oldest first. Those that were rolled back are among them."""
    found = []
    for folder in folders(store):
        with suppress(Damaged):
            found.append(read_manifest(store, folder.name))
    return found


def named(store: Store, name: str | int) -> Version:
    """A version that has been live, by its name or its number."""
    left = {each.version for each in store.state().rolled_back}
    choices = [*reversed([each for each in kept(store) if each.name in left]), *history(store)]
    for version in choices:
        if str(name) == version.name or str(name).lstrip("0") == str(version.number):
            return version
    names = ", ".join(version.name for version in choices) or "none"
    raise SteamrecError(f"The store {store} has no version {name}. It keeps these: {names}.")


def live_name(store: Store) -> str | None:
    """The version that the live file names. If that file is damaged or gone, the state knows which it was."""
    committed = store.state().live  # Read first, since a first publish writes the live file before it.
    try:
        name = name_in_live_file(store)
    except FileNotFoundError:
        # Moving both `published` and `versions` away is how a person starts afresh.
        return committed if committed and folders(store) else None
    if name and (name == committed or name in {folder.name for folder in folders(store)}):
        return name
    if committed is None:
        raise Damaged(f"{live_lists(store)} is damaged, and it is not known which version it held. {_REPAIR}")
    return committed


def live(store: Store) -> Version | None:
    name = live_name(store)
    try:
        return read_manifest(store, name) if name else None
    except Damaged as error:
        raise Damaged(f"{error} {_REPAIR}") from None


def current_state(store: Store) -> State:
    """The store's state, brought up to date if a run was killed just after its commit."""
    state = store.state()
    name = live_name(store)
    if name is None or name == state.live:
        return replace(state, live=name)
    version = read_manifest(store, name)
    return state.after_publish(name, version.origin, version.published_at, version.all_findings)


def baseline(store: Store, origin: Origin) -> Version | None:
    """The version to compare a log with. The sample is no baseline for real data, nor the reverse."""
    version = live(store)
    return version if version and version.origin.synthetic == origin.synthetic else None


def published_by(store: Store, run_id: str) -> str | None:
    """For a run that died while publishing: the name of its version, if it got as far as the commit."""
    version = live(store)
    return version.name if version and version.run_id == run_id else None


def history(store: Store) -> Iterator[Version]:
    """The live version, then those that `rollback` would reach. One with a damaged manifest is left out."""
    for name in history_names(store):
        try:
            version = read_manifest(store, name)
        except Damaged:
            continue
        yield version
        if version.previous is None:
            return


def history_names(store: Store) -> list[str]:
    """The newest first. Publishing removes what was rolled back, so every lower number has been live."""
    name = live_name(store)
    if name is None:
        return []
    older = [folder.name for folder in folders(store) if number_of(folder.name) < number_of(name)]
    return [name, *reversed(older)]


def read_file(store: Store, version: Version, name: str) -> bytes:
    try:
        return files.read_verified(folder_of(store, version) / name, *version.checksums_of(name))
    except Damaged as error:
        raise Damaged(f"{error} {_REPAIR}") from None


def verify(store: Store, version: Version) -> None:
    for name in sorted({LISTS, INTERACTIONS, GAMES, *version.checksums}):
        read_file(store, version, name)


def read_interactions(store: Store, version: Version) -> "pd.DataFrame":
    return parquet.from_parquet(read_file(store, version, INTERACTIONS))


def read_games(store: Store, version: Version) -> "pd.DataFrame":
    return parquet.from_parquet(read_file(store, version, GAMES))


def read_user_order(store: Store, version: Version) -> "pd.DataFrame | None":
    """The users in the order of their first rows in the log, if the version has kept it."""
    if USER_ORDER not in version.checksums:
        return None
    return parquet.from_parquet(read_file(store, version, USER_ORDER))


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
