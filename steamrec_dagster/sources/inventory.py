"""Goes through the files of a log, and keeps a record of what each turned out to be."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from steamrec_dagster.sources.containers import holds_log, open_table
from steamrec_dagster.sources.exports import current_export
from steamrec_dagster.sources.fetch import File, digest, local_copy, reading, unpacked
from steamrec_dagster.sources.layouts import Layout
from steamrec_dagster.sources.options import ReadOptions
from steamrec_dagster.sources.table import Chunk, Table


@dataclass(frozen=True)
class LogFile:
    """A table of the log, once it has been read. The fields are those of `Table`."""

    name: str
    layout: Layout
    records: int
    has_hole: bool
    unfinished_line: int | None


@dataclass
class Inventory:
    logs: list[LogFile] = field(default_factory=list)
    digests: dict[str, str] = field(default_factory=dict)
    passed_over: dict[str, str] = field(default_factory=dict)
    """For each file that is not a log, what to tell someone who thought it was."""

    def extend(self, other: "Inventory") -> None:
        self.logs += other.logs
        self.digests |= other.digests
        self.passed_over |= other.passed_over


def chunks_of_files(files: list[File], options: ReadOptions, inventory: Inventory) -> Iterator[Chunk]:
    """The chunks of every log among `files`. The inventory is filled in as they are read."""
    for file in files:
        with local_copy(file, options) as path, unpacked(file, path, options) as members:
            inventory.digests[file.name] = digest(file, path)
            for member in current_export(members, partial(holds_log, options=options), options):
                previous = inventory.logs[-1].layout if inventory.logs else None
                table = open_table(member, options, previous)
                if table is None:
                    inventory.passed_over[member.name] = "is not a GetOwnedGames reply."
                elif table.layout.kind in ("catalog", "unrelated"):
                    inventory.passed_over[member.name] = str(table.layout.not_a_log())
                else:
                    yield from chunks_of_table(table, inventory)


def chunks_of_table(table: Table, inventory: Inventory) -> Iterator[Chunk]:
    with reading(table.name):
        if table.layout.kind != "log":
            raise table.layout.not_a_log()
        yield from table.chunks()
    inventory.logs.append(
        LogFile(table.name, table.layout, table.records, table.has_hole, table.unfinished_line)
    )
