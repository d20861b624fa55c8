"""A source, read whole: its good rows, its bad rows and its fingerprint."""

import hashlib
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, TypeVar

import numpy as np
import pandas as pd
from pandera.pandas import DataFrameSchema
from upath import UPath

from steamrec_dagster.data import parts
from steamrec_dagster.data.frames import rows_where
from steamrec_dagster.data.parse_cache import ParseCache, Parsed
from steamrec_dagster.data.quarantine import (
    Rows,
    concat_rows,
    quarantine_stray_refunds,
    sort_out,
    with_app_ids,
)
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.parallel import parallel_map
from steamrec_dagster.sources import sessions
from steamrec_dagster.sources.fetch import File
from steamrec_dagster.sources.inventory import Inventory, LogFile, chunks_of_files, chunks_of_table
from steamrec_dagster.sources.layouts import HoursKind
from steamrec_dagster.sources.listing import fetch_digests, find_files, list_files, source_fingerprint
from steamrec_dagster.sources.locations import public_url
from steamrec_dagster.sources.options import ReadOptions
from steamrec_dagster.sources.schemas import CLEAN_EVENTS, RAW_EVENTS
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
    synthetic: bool
    files: list[str]
    named_for_users: bool
    """Whether the files' names are user ids, as those of Steam's replies are."""
    private_users: list[str]
    """The users whose reply lists no games."""
    torn: list[str]
    """The files that bear the marks of a failed write."""
    days: list[parts.Day]
    """Empty unless the source is a folder of daily files."""
    layouts: list[str]
    """For each layout among the files, which column was taken for what, and which were ignored."""
    hours: Literal["totals", "sessions", "unknown"]
    hours_to_remember: HoursKind | None
    """What to pass as `remembered` next time, or None if this log taught nothing."""
    notes: list[str]


def read_events(
    source: str,
    catalog: str | None,
    options: ReadOptions,
    remembered: HoursKind | None = None,
    cache: UPath | None = None,
) -> RawEvents:
    """`catalog` is not read here. It counts towards the fingerprint, and is not taken for a log.

    `remembered` is what the hours of earlier exports were, and `cache` a folder for parsed files.
    """
    files, catalog_files = find_files(source, catalog, options)
    inventory, rows = _read_all(files, options, cache)
    if not inventory.logs:
        reasons = [f"{name}: {why}" for name, why in inventory.passed_over.items()]
        reasons += [f"{name}: is empty. Export it again." for name in inventory.empty]
        raise SteamrecError(" ".join([f"{public_url(source)} holds no play log.", *reasons[:3]]))
    fingerprint = source_fingerprint(files, inventory.digests, catalog_files, options)
    return _assemble(rows, inventory, fingerprint, options, remembered)


def events_from_frame(
    frame: pd.DataFrame, options: ReadOptions, remembered: HoursKind | None = None
) -> RawEvents:
    """A data frame in any layout that a file may have."""
    inventory = Inventory()
    chunks = chunks_of_table(FrameTable(frame, options), inventory)
    rows = _read_chunks(chunks, row_rules.all_rules(), options)
    content = pd.util.hash_pandas_object(rows.good, index=False).to_numpy().tobytes()
    return _assemble(rows, inventory, hashlib.sha256(content).hexdigest(), options, remembered)


def clean_rows(raw: RawEvents) -> pd.DataFrame:
    """`CLEAN_EVENTS`, in the order of the source. Every category occurs."""
    return raw.rows[[name for name in CLEAN_EVENTS.columns if name in raw.rows]]


def _read_all(files: list[File], options: ReadOptions, cache_folder: UPath | None) -> Parsed:
    rules = row_rules.all_rules()
    cache = ParseCache(cache_folder, options) if cache_folder else None
    cacheable = files if len(files) > 1 and row_rules.works_in_batches(rules) else []
    parsed = cache.load(cacheable) if cache else []

    known = {name for inventory, _ in parsed for name in inventory.digests}
    groups = list(_groups([file for file in files if file.name not in known], rules))
    for group, (inventory, rows) in zip(
        groups, parallel_map(_read_files, groups, rules, options), strict=True
    ):
        parsed.append((inventory, rows))
        if cache and cacheable:
            cache.save(group, inventory, rows)

    parsed.sort(key=lambda each: min(each[0].digests))
    whole = Inventory()
    for inventory, _ in parsed:
        whole.extend(inventory)
    return whole, concat_rows([rows for _, rows in parsed])


def _read_files(files: list[File], rules: DataFrameSchema, options: ReadOptions) -> Parsed:
    """The work that a cluster shares: each worker opens its own files."""
    inventory = Inventory()
    return inventory, _read_chunks(chunks_of_files(files, options, inventory), rules, options)


def _read_chunks(chunks: Iterable[Chunk], rules: DataFrameSchema, options: ReadOptions) -> Rows:
    batches = list(parallel_map(sort_out, _groups(chunks, rules), rules, options))
    return concat_rows(batches or [sort_out([], rules, options)])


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


def _assemble(
    rows: Rows, inventory: Inventory, fingerprint: str, options: ReadOptions, remembered: HoursKind | None
) -> RawEvents:
    """The steps that need the whole log."""
    torn = [log.name for log in inventory.logs if _is_torn(log, rows.bad)]
    rows = quarantine_stray_refunds(rows)
    good, hours = _with_meaning(rows.good, inventory, options, remembered)

    is_repeat = parts.find_repeats(good, inventory, hours, options)
    are_exports = hours.kind == "totals" and hours.is_certain
    days = [] if are_exports else parts.count_days(good["file"], is_repeat, torn, inventory, options)
    if inventory.empty and not days:
        raise SteamrecError(f"{inventory.empty[0]}: is empty. Export it again.")
    good = with_app_ids(rows_where(good, ~is_repeat) if is_repeat.any() else good)
    bad = parts.without_repeated_rejects(rows.bad, inventory)
    repeats = int(is_repeat.sum()) + len(rows.bad) - len(bad)

    notes = [hours.note, *inventory.notes]
    if repeats:
        notes.append(f"Rows that another file repeats, counted once: {repeats:,}.")
    sample = fetch_digests(list_files("sample", "log"), ReadOptions()).values()
    return RawEvents(
        rows=good[[name for name in RAW_EVENTS.columns if name in good]],
        rejected=bad.drop(columns="user_id"),
        quarantined_users=bad[["user_id"]],
        records=sum(log.records for log in inventory.logs) - rows.skipped - repeats,
        fingerprint=fingerprint,
        synthetic=all(inventory.digests.get(log.name) in sample for log in inventory.logs),
        files=[log.name for log in inventory.logs],
        named_for_users=any(log.is_reply for log in inventory.logs),
        private_users=inventory.private_users,
        torn=torn,
        days=days,
        layouts=list(dict.fromkeys(layout.describe() for layout in inventory.layouts)),
        hours=hours.kind,
        hours_to_remember=hours.kind if hours.is_certain and hours.kind != "unknown" else None,
        notes=notes,
    )


def _with_meaning(
    rows: pd.DataFrame, inventory: Inventory, options: ReadOptions, remembered: HoursKind | None
) -> tuple[pd.DataFrame, sessions.Decision]:
    """Decides what the hours are. Only sessions have the column `session`, and only a history has `date`."""
    rows = parts.with_dates_from_names(rows, inventory, options)
    timed = [layout for layout in inventory.layouts if layout.has_hours]
    has_own_dates = all("date" in layout.roles for layout in timed)
    try:
        hours = sessions.decide(rows, timed, options, remembered)
    except SteamrecError:
        if not has_own_dates:
            parts.refuse_dated_exports(inventory, options)  # Its advice covers both readings.
        raise

    if hours.kind == "sessions":
        ids = rows["session"].fillna(0) if "session" in rows else pd.Series(0, rows.index)
        return rows.assign(session=ids.astype(np.uint64)), hours
    rows = rows.drop(columns="session", errors="ignore")
    is_like_an_export = hours.is_certain or any("action" in layout.roles for layout in timed)
    if hours.kind == "totals" and is_like_an_export and not has_own_dates:
        parts.refuse_dated_exports(inventory, options)
    if "date" in rows and not rows["date"].min() < rows["date"].max():
        rows = rows.drop(columns="date")  # One date is that of the export, and not of its plays.
    return rows, hours


def _is_torn(log: LogFile, bad: pd.DataFrame) -> bool:
    """A write that failed leaves a hole of zero bytes, or half a last line."""
    if log.has_hole or log.unfinished_line is None or bad.empty:
        return log.has_hole
    return bool(((bad["file"] == log.name) & (bad["line"] == log.unfinished_line)).any())
