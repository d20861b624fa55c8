"""Who has been erased, and keeping them out of later exports."""

import hashlib
import re
import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from upath import UPath

from steamrec_dagster.store import files
from steamrec_dagster.store.root import Store

if TYPE_CHECKING:
    import pandas as pd

    from steamrec_dagster.data.events import RawEvents

PLACEHOLDER = "(erased)"
_FIELD_SEPARATOR = re.compile(r"""[,;|\t"'{}\[\]:=/]""")


@dataclass(frozen=True)
class Erased:
    salt: str = field(default_factory=lambda: secrets.token_hex(16))
    hashes: list[str] = field(default_factory=list)
    """A salted hash of each id, so that the store can know an erased user without naming them."""
    unfinished: list[str] = field(default_factory=list)
    """The ids themselves, only until every file is free of them."""

    def __contains__(self, user: str) -> bool:
        return self._hash(user) in self._hash_set

    def with_users(self, users: Iterable[str]) -> "Erased":
        unfinished = sorted({*self.unfinished, *users})
        hashes = sorted({*self.hashes, *map(self._hash, unfinished)})
        return replace(self, hashes=hashes, unfinished=unfinished)

    def appears_in(self, text: str) -> bool:
        """Whether a field, a word or a file's stem in the text is an erased id."""
        fields = [part.strip() for part in _FIELD_SEPARATOR.split(text)]
        words = [word for part in fields for word in part.split()]
        stems = [word.partition(".")[0] for word in words]
        return any(part in self for part in {*fields, *words, *stems})

    @cached_property
    def _hash_set(self) -> frozenset[str]:
        return frozenset(self.hashes)

    def _hash(self, user: str) -> str:
        return hashlib.sha256(f"{self.salt}{user}".encode(errors="replace")).hexdigest()


def read(store: Store) -> Erased:
    path = store.root / "erased.json"
    advice = "Restore it from a backup, or else remove it and run `steamrec erase` again with every user."
    try:
        found = files.read_record(path, Erased)
    except files.Damaged as error:
        raise files.Damaged(f"{error} {advice}") from None
    if found is None and any(decision.kind == "erase" for decision in store.state().decisions):
        raise files.Damaged(f"{path.path} is missing. {advice}")
    return found or Erased()


def create_if_missing(store: Store) -> None:
    if not (store.root / "erased.json").exists():
        save(store, Erased())


def save(store: Store, erased: Erased) -> None:
    files.write_record(store.root / "erased.json", erased)


def parse_cache(store: Store) -> UPath | None:
    """A folder for parsed files. A store with erased users has none, since it would hold their rows."""
    return None if read(store).hashes else store.root / "parsed"


def drop_erased(store: Store, raw: "RawEvents") -> "RawEvents":
    """The export without the rows of erased users, and with a note that counts them."""
    erased = read(store)
    if not erased.hashes:
        return raw
    named = {*raw.rows["user_id"].cat.categories, *raw.quarantined_users["user_id"].unique()}
    users = [user for user in named if user in erased]
    rows = without_users(raw.rows, users)
    of_others = ~raw.quarantined_users["user_id"].isin(users).to_numpy()
    rejected = raw.rejected[of_others].reset_index(drop=True)
    dropped = len(raw.rows) + len(raw.rejected) - len(rows) - len(rejected)

    def hidden(text: str) -> str:
        return PLACEHOLDER if erased.appears_in(text) else text

    def hidden_names(names: list[str]) -> list[str]:
        return [hidden(name) for name in names] if raw.named_for_users else names

    # A row that is too broken to have an id may still hold one. It stays in the count, without its text.
    rejected["text"] = rejected["text"].map(hidden).astype("str")
    rejected["file"] = rejected["file"].cat.remove_unused_categories()
    count = f"Rows of erased users, dropped: {dropped:,}. Erased users in the export: {len(users):,}."
    return replace(
        raw,
        rows=rows,
        rejected=rejected,
        quarantined_users=without_users(raw.quarantined_users, users),
        private_users=[user for user in raw.private_users if user not in erased],
        records=raw.records - dropped,
        files=hidden_names(raw.files),
        torn=hidden_names(raw.torn),
        notes=[*raw.notes, count] if dropped else raw.notes,
    )


def without_users(table: "pd.DataFrame", users: list[str]) -> "pd.DataFrame":
    """The other users' rows, without the categories that only these had."""
    theirs = table["user_id"].isin(users)
    if not theirs.any():
        return table
    rest = table[~theirs].reset_index(drop=True)
    categorical = rest.select_dtypes("category").columns
    return rest.assign(**{name: rest[name].cat.remove_unused_categories() for name in categorical})
