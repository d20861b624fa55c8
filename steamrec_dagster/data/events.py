"""A source, read whole: its good rows, its bad rows and its fingerprint."""

import hashlib
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, TypeVar

import pandas as pd
from pandera.pandas import DataFrameSchema

from steamrec_dagster.data.quarantine import Rows, concat_rows, sort_out
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.parallel import parallel_map
from steamrec_dagster.sources import replies
from steamrec_dagster.sources.fetch import File
from steamrec_dagster.sources.inventory import Inventory, LogFile, chunks_of_files, chunks_of_table
from steamrec_dagster.sources.listing import fetch_digest, find_files, fingerprint, list_files
from steamrec_dagster.sources.locations import redact
from steamrec_dagster.sources.options import ReadOptions
from steamrec_dagster.sources.repeats import without_repeats
from steamrec_dagster.sources.schemas import CLEAN_EVENTS
from steamrec_dagster.sources.table import CHUNK_BYTES, Chunk
from steamrec_dagster.sources.typed import FrameTable
from steamrec_dagster.validation import row_rules

Piece = TypeVar("Piece", File, Chunk)


@dataclass(frozen=True)
class RawEvents:
    """Everything that later steps need of a source, as frames and values that can be stored."""

    rows: pd.DataFrame
    """`RAW_EVENTS`: the rows that break no rule, in the order of the source."""
    rejected: pd.DataFrame
    """`QUARANTINED_EVENTS`: the other rows, with what is wrong with each."""
    quarantined_users: pd.DataFrame
    """The `user_id` of each row of `rejected`, or "" where it cannot be read."""
    records: int
    """How many rows there should be in all, counted without the parser. A repeated row counts once."""
    fingerprint: str
    files: list[str]
    named_for_users: bool
    """Whether the files' names are user ids, as those of Steam's replies are."""
    layouts: list[str]
    """For each layout among the files, which column was taken for what, and which were ignored."""
    hours: Literal["totals", "sessions", "unknown"]
    private_users: list[str]
    """The users whose reply lists no games."""
    synthetic: bool
    notes: list[str]
    torn: list[str]
    """The files that bear the marks of a failed write."""


def read_events(source: str, catalog: str | None, options: ReadOptions) -> RawEvents:
    """`catalog` is not read here. It counts towards the fingerprint, and is not taken for a log."""
    files, catalog_files = find_files(source, catalog, options)
    rules = row_rules.all_rules()
    inventory = Inventory()
    parts = []
    for found, rows in parallel_map(_read_files, _groups(files, rules), rules, options):
        inventory.extend(found)
        parts += rows
    if not inventory.logs:
        reasons = [f"{name}: {why}" for name, why in inventory.passed_over.items()]
        raise SteamrecError(" ".join([f"{redact(source)} holds no play log.", *reasons[:3]]))
    digests = [*inventory.digests.values(), *(fetch_digest(file, options) for file in catalog_files)]
    return _assemble(concat_rows(parts), inventory, fingerprint(digests), options)


def events_from_frame(frame: pd.DataFrame, options: ReadOptions) -> RawEvents:
    """A data frame in any layout that a file may have."""
    inventory = Inventory()
    chunks = chunks_of_table(FrameTable(frame, options), inventory)
    rows = concat_rows(_read_chunks(chunks, row_rules.all_rules(), options))
    content = pd.util.hash_pandas_object(rows.good, index=False).to_numpy().tobytes()
    return _assemble(rows, inventory, hashlib.sha256(content).hexdigest(), options)


def clean_rows(raw: RawEvents) -> pd.DataFrame:
    """`CLEAN_EVENTS`, in the order of the source. Every category occurs."""
    return raw.rows[list(CLEAN_EVENTS.columns)]


def _read_files(
    files: list[File], rules: DataFrameSchema, options: ReadOptions
) -> tuple[Inventory, list[Rows]]:
    """The work that a cluster shares: each worker opens its own files."""
    inventory = Inventory()
    return inventory, _read_chunks(chunks_of_files(files, options, inventory), rules, options)


def _read_chunks(chunks: Iterable[Chunk], rules: DataFrameSchema, options: ReadOptions) -> list[Rows]:
    return list(parallel_map(sort_out, _groups(chunks, rules), rules, options))


def _groups(pieces: Iterable[Piece], rules: DataFrameSchema) -> Iterator[list[Piece]]:
    """Large pieces alone and small ones together, since validating has a cost for each call."""
    full = CHUNK_BYTES / 2 if row_rules.works_in_batches(rules) else math.inf
    group: list[Piece] = []
    size = 0
    for piece in pieces:
        group.append(piece)
        size += piece.size
        if size >= full:
            yield group
            group = []
            size = 0
    if group:
        yield group


def _assemble(rows: Rows, inventory: Inventory, fingerprint: str, options: ReadOptions) -> RawEvents:
    good, bad = without_repeats(rows.good, rows.bad, options)
    repeats = len(rows.good) + len(rows.bad) - len(good) - len(bad)
    sample = fetch_digest(list_files("sample", "log")[0], ReadOptions())
    return RawEvents(
        rows=good,
        rejected=bad,
        records=sum(log.records for log in inventory.logs) - rows.skipped - repeats,
        fingerprint=fingerprint,
        files=[log.name for log in inventory.logs],
        named_for_users=any(log.layout == replies.LAYOUT for log in inventory.logs),
        layouts=[],
        hours="totals",
        private_users=[],
        quarantined_users=pd.DataFrame({"user_id": pd.Categorical([""] * len(bad))}),
        synthetic=all(inventory.digests.get(log.name) == sample for log in inventory.logs),
        notes=_notes(inventory, repeats),
        torn=[log.name for log in inventory.logs if _is_torn(log, rows.bad)],
    )


def _is_torn(log: LogFile, bad: pd.DataFrame) -> bool:
    """A write that failed leaves a hole of zero bytes, or half a last line."""
    if log.has_hole or log.unfinished_line is None or bad.empty:
        return log.has_hole
    return bool(((bad["file"] == log.name) & (bad["line"] == log.unfinished_line)).any())


def _notes(inventory: Inventory, repeats: int) -> list[str]:
    notes = [
        f"{log.name}: lines above the table, not read as rows: {log.layout.lines_above}."
        for log in inventory.logs
        if log.layout.lines_above
    ]
    if private := sum(log.layout == replies.LAYOUT and not log.records for log in inventory.logs):
        notes.append(f"Private or empty profiles: {private:,}.")
    if repeats:
        notes.append(f"Rows that another file repeats, counted once: {repeats:,}.")
    if inventory.passed_over:
        notes.append(f"Files that hold no play log: {', '.join(list(inventory.passed_over)[:10])}.")
    return notes
