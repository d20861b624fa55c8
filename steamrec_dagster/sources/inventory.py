"""Goes through the files of a log, and keeps a record of what each turned out to be."""

import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.sources.containers import holds_log, open_tables
from steamrec_dagster.sources.exports import date_in_name, newest_export
from steamrec_dagster.sources.fetch import File, digest, local_copies, reading, unpacked
from steamrec_dagster.sources.json_files import REPLY_LAYOUT, user_of_reply
from steamrec_dagster.sources.layouts import Layout
from steamrec_dagster.sources.names import NOT_OWNING
from steamrec_dagster.sources.options import ReadOptions, column_mapping
from steamrec_dagster.sources.table import Chunk, EmptyFile, Partitioned, Table

MAX_FILES_NAMED = 10


@dataclass(frozen=True)
class LogFile:
    """A table of the log, once it has been read. The fields are those of `Table`."""

    name: str
    layout: Layout
    records: int
    has_hole: bool
    unfinished_line: int | None

    @property
    def is_reply(self) -> bool:
        return self.layout == REPLY_LAYOUT

    @property
    def part(self) -> str:
        """A reply is named for its user, and it is its folder that makes a part of an export."""
        return self.name.rpartition("/")[0] if self.is_reply else self.name


@dataclass
class Inventory:
    logs: list[LogFile] = field(default_factory=list)
    digests: dict[str, str] = field(default_factory=dict)
    passed_over: dict[str, str] = field(default_factory=dict)
    """For each file that is not a log, what to tell someone who thought it was."""
    empty: list[str] = field(default_factory=list)
    """Files with a date in their name and nothing in them."""

    def extend(self, other: "Inventory") -> None:
        self.logs += other.logs
        self.digests |= other.digests
        self.passed_over |= other.passed_over
        self.empty += other.empty

    @property
    def layouts(self) -> list[Layout]:
        return list({repr(log.layout): log.layout for log in self.logs}.values())

    @property
    def private_users(self) -> list[str]:
        return [user_of_reply(File("", log.name)) for log in self.logs if log.is_reply and not log.records]

    def require_known_actions(self, options: ReadOptions) -> None:
        """Bare pairs of user and game are purchases, unless their name or the other files cast doubt."""
        if "action" in column_mapping(options.columns):
            return
        has_hours = any(log.layout.has_hours for log in self.logs)
        for log in self.logs:
            if not log.layout.tells_actions and (has_hours or re.search(NOT_OWNING, log.name.lower())):
                raise SteamrecError(
                    f"{log.name}: has neither hours nor actions, and may not hold purchases. Give it a "
                    "column `action`, or put it in a folder such as action=wishlist/ or action=refund/. "
                    "If it does hold purchases, set STEAMREC_COLUMNS=action=none."
                )

    @property
    def notes(self) -> list[str]:
        notes = [
            f"{log.name}: lines above the table, not read as rows: {log.layout.lines_above}."
            for log in self.logs
            if log.layout.lines_above
        ][:MAX_FILES_NAMED]
        if self.private_users:
            notes.append(f"Private or empty profiles: {len(self.private_users):,}.")
        if self.passed_over:
            notes.append(
                f"Files that hold no play log: {', '.join(list(self.passed_over)[:MAX_FILES_NAMED])}."
            )
        return notes


def chunks_of_files(files: list[File], options: ReadOptions, inventory: Inventory) -> Iterator[Chunk]:
    """The chunks of every log among `files`. The inventory is filled in as they are read."""
    if files[0].is_database:
        yield from _chunks_of_query(files[0], options, inventory)
        return
    # Closing it tells of a file that changed meanwhile, which may be why the file could not be parsed.
    with closing(local_copies(files, options)) as copies:
        for file, path in copies:
            with reading(file.name), unpacked(file, path, options) as members:
                inventory.digests[file.name] = digest(file, path)
                for member in newest_export(members, partial(holds_log, options=options), options):
                    yield from _chunks_of_file(member, options, inventory)


def chunks_of_table(table: Table, inventory: Inventory) -> Iterator[Chunk]:
    with reading(table.name):
        if table.layout.kind != "log":
            raise table.layout.not_a_log()
        yield from table.chunks()
    inventory.logs.append(
        LogFile(table.name, table.layout, table.records, table.has_hole, table.unfinished_line)
    )


def _chunks_of_query(file: File, options: ReadOptions, inventory: Inventory) -> Iterator[Chunk]:
    from steamrec_dagster.sources.database import DatabaseTable, open_snapshot  # Slow to import.

    with reading(file.name), open_snapshot(file.url, options) as snapshot:
        yield from chunks_of_table(DatabaseTable(file.name, snapshot, options), inventory)
        inventory.digests[file.name] = snapshot.digest


def _chunks_of_file(file: File, options: ReadOptions, inventory: Inventory) -> Iterator[Chunk]:
    previous = inventory.logs[-1].layout if inventory.logs else None
    try:
        for table in open_tables(file, options, previous):
            if not table.is_meant_as_log:
                inventory.passed_over[table.name] = str(table.layout.not_a_log())
                continue
            for chunk in chunks_of_table(table, inventory):
                yield Partitioned(chunk, file.partitions) if file.partitions else chunk
    except EmptyFile:
        if not date_in_name(file.name):
            raise
        inventory.empty.append(file.name)
