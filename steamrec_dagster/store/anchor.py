"""An older published log than the baseline, against which a slow leak shows. It outlasts the versions."""

import uuid
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from steamrec_dagster.data import parquet
from steamrec_dagster.store import files, versions
from steamrec_dagster.store.files import Damaged
from steamrec_dagster.store.root import Store
from steamrec_dagster.store.versions import GAMES, INTERACTIONS, Version

if TYPE_CHECKING:
    import pandas as pd

ANCHOR_VERSIONS = 40
"""The anchor is replaced when it is this many versions old."""
RECORD = "anchor.json"


@dataclass(frozen=True)
class Anchor:
    number: int
    """The number of the version that it is from."""
    interactions: "pd.DataFrame"
    games: "pd.DataFrame"


@dataclass(frozen=True)
class _Record:
    number: int
    folder: str
    checksums: dict[str, str]


def read(store: Store) -> Anchor | None:
    """A damaged anchor is as good as none."""
    record = _read_record(store)
    if record is None:
        return None
    folder = store.root / "anchor" / record.folder
    with suppress(Damaged):
        interactions = files.read_verified(folder / INTERACTIONS, record.checksums[INTERACTIONS])
        games = files.read_verified(folder / GAMES, record.checksums[GAMES])
        return Anchor(record.number, parquet.from_parquet(interactions), parquet.from_parquet(games))
    return None


def save(store: Store, anchor: Anchor) -> None:
    name = uuid.uuid4().hex
    root = store.root / "anchor"
    checksums = {
        INTERACTIONS: files.write(root / name / INTERACTIONS, parquet.to_parquet(anchor.interactions)),
        GAMES: files.write(root / name / GAMES, parquet.to_parquet(anchor.games)),
    }
    files.write_record(root / RECORD, _Record(anchor.number, name, checksums))
    for old in files.children(root):
        if old.name not in (name, RECORD):
            files.remove(old)


def update(store: Store, published: Version, interactions: "pd.DataFrame", games: "pd.DataFrame") -> None:
    """Make the log just published the anchor, unless the present one still serves."""
    record = _read_record(store)
    changed_on_purpose = any(finding.accepted and finding.signature for finding in published.all_findings)
    still_serves = (
        record is not None
        and published.previous is not None
        and record.number <= versions.number_of(published.previous)  # Otherwise it was rolled back.
        and published.number - record.number < ANCHOR_VERSIONS
        and not changed_on_purpose
    )
    if not still_serves:
        save(store, Anchor(published.number, interactions, games))


def _read_record(store: Store) -> _Record | None:
    with suppress(Damaged):
        return files.read_record(store.root / "anchor" / RECORD, _Record)
    return None
