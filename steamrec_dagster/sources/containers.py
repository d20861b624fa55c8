"""Opens each file as the kind of table that it is."""

import re
from collections.abc import Iterator
from pathlib import Path

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.sources.delimited import DelimitedTable
from steamrec_dagster.sources.fetch import SQLITE, ZIP, File, local_copy, reading, unpacked
from steamrec_dagster.sources.json_files import LINES_SUFFIXES, open_json
from steamrec_dagster.sources.layouts import Layout
from steamrec_dagster.sources.options import ReadOptions
from steamrec_dagster.sources.table import Table
from steamrec_dagster.sources.typed import ParquetTable

# Files are known by their first bytes, since a URL may have no suffix and a suffix may be wrong.
OTHER_FORMATS = {
    rb"\xd0\xcf\x11\xe0": "an Excel file of the old kind, or one with a password",
    rb"ARROW1|FEA1": "an Arrow or Feather file",
    rb"ORC[\x00-\x1f]": "an ORC file",
    rb"Obj\x01": "an Avro file",
    rb"\x80[\x02-\x05]": "a Python pickle",
    rb"\x89HDF": "an HDF5 file",
    rb"(?s).{8}DUCK": "a DuckDB database",
    rb"PGDMP": "a PostgreSQL dump",
    rb"(?s).{257}ustar": "a tar archive",
    rb"%PDF-": "a PDF document",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "an image",
    rb"version https://git-lfs": "a Git LFS pointer, whose data was not fetched",
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|html)": "an HTML page",
    rb"(\xef\xbb\xbf)?\s*<(\?xml|[\w:]+>\s*<)": "an XML document",
}
_JSON_START = rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"'


def open_tables(file: File, options: ReadOptions, previous: Layout | None = None) -> Iterator[Table]:
    """The tables in a plain local file. Each can be read until the next is asked for.

    `previous` is the layout of the file before, which the parts of an export share.
    """
    with reading(file.name):
        with Path(file.url).open("rb") as content:
            start = content.read(512)
        if start.startswith(b"PAR1"):
            yield ParquetTable(file, options)
        elif start.startswith(ZIP):
            from steamrec_dagster.sources.workbook import open_sheets

            yield from open_sheets(file, options)
        elif start.startswith(SQLITE):
            from steamrec_dagster.sources.database import DatabaseTable, open_snapshot  # Slow to import.

            with open_snapshot(f"sqlite:///{file.url}", options) as snapshot:
                yield DatabaseTable(file.name, snapshot, options)
        elif file.suffix in (".json", *LINES_SUFFIXES) or re.match(_JSON_START, start):
            yield open_json(file, options)
        else:
            _require_no_other_format(start)
            yield DelimitedTable(file, options, previous)


def tables_in(file: File, options: ReadOptions) -> Iterator[Table]:
    """The tables in any file, remote or packed."""
    with local_copy(file, options) as path, unpacked(file, path, options) as members:
        for member in members:
            yield from open_tables(member, options)


def holds_log(file: File, options: ReadOptions) -> bool:
    """Whether a file is meant as a log. One that cannot be read is, and will say why when it is read."""
    try:
        return any(table.is_meant_as_log for table in tables_in(file, options))
    except SteamrecError:
        return True


def _require_no_other_format(start: bytes) -> None:
    for signature, description in OTHER_FORMATS.items():
        if re.match(signature, start):
            raise SteamrecError(f"is {description}. Export the data as CSV, Parquet, JSON, xlsx or SQLite.")
