"""Opens each file as the kind of table that it is."""

from collections.abc import Iterator
from pathlib import Path

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.sources.delimited import DelimitedTable
from steamrec_dagster.sources.fetch import File, local_copy, reading, starts_with, unpacked
from steamrec_dagster.sources.layouts import Layout
from steamrec_dagster.sources.options import ReadOptions
from steamrec_dagster.sources.replies import ReplyTable, is_reply
from steamrec_dagster.sources.table import Table
from steamrec_dagster.sources.typed import ParquetTable


def open_table(file: File, options: ReadOptions, previous: Layout | None = None) -> Table | None:
    """The table in a plain local file. None for JSON that is about something else."""
    path = Path(file.url)
    with reading(file.name):
        if starts_with(path, b"PAR1"):
            return ParquetTable(file.name, path, options)
        if file.is_json:
            return ReplyTable(file, options) if is_reply(file, options) else None
        return DelimitedTable(file.name, path, options, previous)


def tables_in(file: File, options: ReadOptions) -> Iterator[Table]:
    """The tables in any file, remote or packed. Each can be read until the next is asked for."""
    with local_copy(file, options) as path, unpacked(file, path, options) as members:
        for member in members:
            if table := open_table(member, options):
                yield table


def holds_log(file: File, options: ReadOptions) -> bool:
    """Whether a file is meant as a log. One that cannot be read is, and will say why when it is read."""
    try:
        return any(table.layout.kind in ("log", "unknown") for table in tables_in(file, options))
    except SteamrecError:
        return True
