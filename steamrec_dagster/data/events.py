"""A source, read whole: its good rows, its bad rows and its fingerprint."""

import hashlib

import numpy as np
import pandas as pd
from upath import UPath

from steamrec_dagster.data import parts, sessions
from steamrec_dagster.data.frames import rows_where
from steamrec_dagster.data.quarantine import (
    Rows,
    quarantine_stray_refunds,
    quarantine_table,
    with_app_ids,
)
from steamrec_dagster.data.reading import read_chunks, read_files
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.sources.inventory import Inventory, LogFile, chunks_of_table
from steamrec_dagster.sources.layouts import HoursKind
from steamrec_dagster.sources.listing import fetch_digests, find_files, list_files, source_fingerprint
from steamrec_dagster.sources.locations import public_url
from steamrec_dagster.sources.options import ReadOptions
from steamrec_dagster.sources.raw_events import RawEvents as RawEvents
from steamrec_dagster.sources.schemas import CLEAN_EVENTS, RAW_EVENTS
from steamrec_dagster.sources.typed import FrameTable
from steamrec_dagster.validation import row_rules

MAX_REASONS_SHOWN = 3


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
    inventory, rows = read_files(files, options, cache)
    if not inventory.logs:
        reasons = [f"{name}: {why}" for name, why in inventory.passed_over.items()]
        reasons += [f"{name}: is empty. Export it again." for name in inventory.empty]
        raise SteamrecError(
            " ".join([f"{public_url(source)} holds no play log.", *reasons[:MAX_REASONS_SHOWN]])
        )
    fingerprint = source_fingerprint(files, inventory.digests, catalog_files, options)
    return _assemble(rows, inventory, fingerprint, options, remembered)


def events_from_frame(
    frame: pd.DataFrame, options: ReadOptions, remembered: HoursKind | None = None
) -> RawEvents:
    """A data frame in any layout that a file may have."""
    inventory = Inventory()
    chunks = chunks_of_table(FrameTable(frame, options), inventory)
    rows = read_chunks(chunks, row_rules.all_rules(), options)
    content = pd.util.hash_pandas_object(rows.valid, index=False).to_numpy().tobytes()
    return _assemble(rows, inventory, hashlib.sha256(content).hexdigest(), options, remembered)


def clean_rows(raw: RawEvents) -> pd.DataFrame:
    """`CLEAN_EVENTS`, in the order of the source. Every category occurs."""
    return raw.rows[[name for name in CLEAN_EVENTS.columns if name in raw.rows]]


def _assemble(
    rows: Rows, inventory: Inventory, fingerprint: str, options: ReadOptions, remembered: HoursKind | None
) -> RawEvents:
    """The steps that need the whole log."""
    inventory.require_known_actions(options)
    rows = quarantine_stray_refunds(rows)
    rejected = quarantine_table(rows.rejected)
    torn = [log.name for log in inventory.logs if _is_torn(log, rejected)]
    valid, hours = _decide_hours(rows.valid, inventory, options, remembered)

    is_repeat = parts.find_repeats(valid, inventory, hours, options)
    is_repeated_reject = parts.find_repeated_rejects(rejected, inventory)
    are_exports = hours.kind == "totals" and hours.is_certain
    days = [] if are_exports else parts.count_days(valid["file"], is_repeat, torn, inventory, options)
    if inventory.empty and not days:
        raise SteamrecError(f"{inventory.empty[0]}: is empty. Export it again.")
    valid = with_app_ids(rows_where(valid, ~is_repeat) if is_repeat.any() else valid)
    rejected = rows_where(rejected, ~is_repeated_reject)
    repeats = int(is_repeat.sum() + is_repeated_reject.sum())

    notes = [hours.note, *inventory.notes]
    if repeats:
        notes.append(f"Rows that another file repeats, counted once: {repeats:,}.")
    if hours.kind == "sessions" and (twice := sessions.count_repeated_sessions(valid)):
        notes.append(f"Sessions with the id, or the date and length, of another, counted once: {twice:,}.")
    sample = fetch_digests(list_files("sample", "log"), ReadOptions()).values()
    return RawEvents(
        rows=valid[[name for name in RAW_EVENTS.columns if name in valid]],
        rejected=rejected.drop(columns="user_id"),
        quarantined_users=rejected[["user_id"]],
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


def _decide_hours(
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


def _is_torn(log: LogFile, rejected: pd.DataFrame) -> bool:
    """A write that failed leaves a hole of zero bytes, or half a last line."""
    if log.has_hole or log.unfinished_line is None or rejected.empty:
        return log.has_hole
    is_last_line = (rejected["file"] == log.name) & (rejected["line"] == log.unfinished_line)
    return bool((rejected["reasons"][is_last_line] != row_rules.NOTHING_TO_REFUND).any())
