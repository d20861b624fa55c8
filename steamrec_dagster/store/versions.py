"""Published versions. Each is a folder that never changes; the one commit is replacing the live lists."""

import errno
import re
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from upath import UPath

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.store import codec, files
from steamrec_dagster.store.outputs import Origin
from steamrec_dagster.store.root import Decision, Store, now
from steamrec_dagster.validation.finding import Finding

if TYPE_CHECKING:
    import pandas as pd

LISTS = "recommendations.parquet"
TEXTS = ["user_id", "game", "reason_1", "reason_2"]
ROW_GROUP = 500_000
_REPAIR = (
    "Restore it from a backup, use `steamrec rollback`, "
    "or move `published` and `versions` out of the store to start afresh."
)


@dataclass(frozen=True, kw_only=True)
class Version:
    name: str = ""
    previous: str | None = None
    """The version that was live before, unless that was the sample and this is not."""
    published_at: datetime = field(default_factory=now)
    origin: Origin
    settings: dict[str, Any]
    code: str
    exceptions: dict[str, dict[str, Any]] = field(default_factory=dict)
    """For each asset that an earlier run made with other `settings` or `code`: those."""
    cache_key: str
    family: str
    recipe: dict[str, Any]
    why: str
    users: int
    games: int
    metrics: dict[str, float]
    findings: dict[str, list[Finding]]
    checksums: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Receipt:
    """What the graph keeps of a publication. The lists themselves are in the version."""

    version: str
    rows: int
    preview: "pd.DataFrame"


def live_lists(store: Store) -> UPath:
    return store.root / "published" / LISTS


def folder_of(store: Store, version: Version) -> UPath:
    return store.root / "versions" / version.name


def live(store: Store, retries: int = 3) -> Version | None:
    try:
        with live_lists(store).open("rb") as file:
            name = pq.read_metadata(file).metadata[b"steamrec_version"].decode()
    except FileNotFoundError:
        if not (name := store.state().committed) or not _read(store, name):
            return None
        if retries:  # The first commit may have come just now.
            return live(store, retries - 1)
        # To pass for a new store would be to lose the baseline, and to prune every version.
        raise SteamrecError(
            f"{live_lists(store)} is missing. Copy it back from {store}/versions/{name}."
        ) from None
    except (pa.ArrowException, OSError, KeyError, TypeError) as error:
        if code := getattr(error, "errno", None):  # The file system's complaint, not the parser's.
            if code == errno.EBUSY and retries:  # On S3: a publish replaced the file as it was being read.
                return live(store, retries - 1)
            raise
        name = None
    if name is None or (version := _read(store, name)) is None:
        raise SteamrecError(
            f"{live_lists(store)} is damaged, or its version is gone. "
            f"Copy {LISTS} over it from one of the folders in {store}/versions."
        )
    return version


def baseline(store: Store, origin: Origin) -> Version | None:
    """The version to compare a log with. The sample is no baseline for real data, nor the reverse."""
    version = live(store)
    return version if version and version.origin.synthetic == origin.synthetic else None


def published_since(store: Store, moment: datetime) -> str | None:
    """For a run that died while publishing: the name of its version, if it got as far as the commit."""
    version = live(store)
    return version.name if version and version.published_at > moment else None


def history(store: Store) -> Iterator[Version]:
    """The live version, then those that `rollback` would reach."""
    version = live(store)
    while version:
        yield version
        version = _read(store, version.previous) if version.previous else None


def load(store: Store, version: Version, part: str) -> Any:
    try:
        return codec.load(folder_of(store, version), part, version.checksums)
    except SteamrecError as error:
        raise SteamrecError(f"{error} {_REPAIR}") from None


def read_lists(store: Store, version: Version, users: list[str] | None = None) -> pa.Table:
    # A filter passes over whole row groups, but only by a column that is read as plain text.
    options = {"read_dictionary": TEXTS} if users is None else {"filters": of_users(users)}
    try:
        with (folder_of(store, version) / LISTS).open("rb") as file:
            return pq.read_table(file, page_checksum_verification=True, **options)
    except (pa.ArrowException, OSError):
        raise SteamrecError(f"The lists of version {version.name} are damaged. {_REPAIR}") from None


def of_users(users: list[str]) -> pc.Expression:
    return pc.field("user_id").isin(pa.array(users, pa.string()))


def publish(
    store: Store, draft: Version, lists: "pd.DataFrame", parts: dict[str, Any], *, keep: int
) -> Version:
    before = baseline(store, draft.origin)
    if draft.origin.synthetic and not before and live(store):
        raise SteamrecError(
            "The sample never replaces lists that were made from real data. Use another store."
        )
    number = 1 + max((int(folder.name.split("-")[0]) for folder in _folders(store)), default=0)
    previous = before.name if before else None
    version = replace(draft, name=f"{number:04}-{uuid.uuid4().hex[:6]}", previous=previous)
    _prune(store, keep)  # What killed runs left behind may be what fills the disk.
    folder, content = folder_of(store, version), _parquet(lists, version)
    try:
        checksums = {LISTS: files.write(folder / LISTS, content)}
        for name, part in parts.items():
            checksums |= codec.save(part, folder, name)
        version = replace(version, checksums=checksums)
        files.write_record(folder / "version.json", version)
    except OSError:
        files.remove(folder)  # On a full disk, make room for the record of what happened.
        raise
    _commit(store, version, content)
    _prune(store, keep)
    return version


def rollback(store: Store) -> tuple[Version, Version]:
    """Make the version before live again. Returns the one left and the one restored."""
    versions = list(history(store))
    if len(versions) < 2:
        raise SteamrecError(f"The store {store} has no earlier version to go back to.")
    left, restored = versions[:2]
    for name, checksum in restored.checksums.items():
        files.read(folder_of(store, restored) / name, checksum)
    decision = Decision(now(), left.cache_key, f"Rolled back from {left.name} to {restored.name}.")
    store.update(rollbacks=[*store.state().rollbacks, decision])
    _commit(store, restored, files.fetch(folder_of(store, restored) / LISTS))
    return left, restored


def _commit(store: Store, version: Version, lists: bytes) -> None:
    store.lock.confirm()
    files.write(live_lists(store), lists)
    store.update(committed=version.name)


def _prune(store: Store, keep: int) -> None:
    kept = [each.name for each in history(store)][:keep]
    for old in _folders(store):
        if old.name not in kept:
            store.lock.confirm()
            files.remove(old / "version.json")  # First, so that half a version never passes for one.
            files.remove(old)


def _parquet(lists: "pd.DataFrame", version: Version) -> bytes:
    """Categorical columns become plain text, which every reader understands, a row group at a time."""
    table, sink = pa.Table.from_pandas(lists, preserve_index=False), pa.BufferOutputStream()
    plain = pa.Schema.from_pandas(lists.head(0).astype(dict.fromkeys(TEXTS, "str")), preserve_index=False)
    columns = [(each.name, pa.string() if each.name in TEXTS else each.type) for each in plain]
    labels = {
        "steamrec_version": version.name,
        "steamrec_data": "synthetic" if version.origin.synthetic else "real",
    }
    schema = pa.schema(columns, plain.metadata | labels)  # With its metadata, pandas keeps app ids whole.
    with pq.ParquetWriter(sink, schema, write_page_checksum=True) as writer:
        for start in range(0, len(table), ROW_GROUP):
            writer.write_table(table.slice(start, ROW_GROUP).cast(schema))
    return bytes(sink.getvalue())


def _read(store: Store, name: str) -> Version | None:
    return files.read_record(store.root / "versions" / name / "version.json", Version)


def _folders(store: Store) -> list[UPath]:
    return [
        each
        for each in files.children(store.root / "versions")
        if re.fullmatch(r"\d{4,}-[0-9a-f]{6}", each.name)
    ]
