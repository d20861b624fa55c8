"""CSV and its kin. PyArrow parses the records; this module keeps each one's line and text.

PyArrow refuses a whole block for one malformed line, and lets a stray quote swallow the lines below it.
Where either happens, `csv_syntax` sets the malformed lines aside, and PyArrow parses the rest.
"""

import codecs
import csv
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.sources import csv_syntax
from steamrec_dagster.sources.fetch import File
from steamrec_dagster.sources.layouts import HEAD_ROWS, MAX_TITLE_ROWS, Layout, is_header, layout_of_text
from steamrec_dagster.sources.options import ReadOptions
from steamrec_dagster.sources.table import (
    CHUNK_BYTES,
    Batch,
    EmptyFile,
    Table,
    rejected_rows,
    with_file_and_line,
)

SEPARATORS = "\t;|,"  # In a tie the comma loses, since titles and decimals have commas too.
LONGEST_CELL = 1000  # Lines. A quote that stays open for longer is a stray one.
SCAN_BYTES = 2**19
HOLE = b"\0" * 4


class DelimitedTable(Table):
    def __init__(self, file: File, options: ReadOptions, previous: Layout | None) -> None:
        self.name = file.name
        self.path = Path(file.url)
        self.options = options
        with self.path.open(encoding=options.encoding) as text:
            lines = (line.lstrip("\ufeff") for line in limited_lines(text, options))
            first = next(lines, "")
            is_alike = previous and previous.separator and previous.partition_keys == tuple(file.partitions)
            if previous and is_alike and previous.fits(split(first, previous.separator)):
                self.layout = previous
            else:
                self.layout = _find_layout([first, *islice(lines, HEAD_ROWS)], file, options)

    def chunks(self) -> Iterator["Block"]:
        with self.path.open(encoding=self.options.encoding) as file:
            for _ in range(self.layout.skip):
                file.readline()
            while data := self._whole_records(file):
                first_line = self.layout.skip + self.records + 1
                self.records += _count(data, "\n")
                self.has_hole |= 0 in data and HOLE in data  # One byte is found far sooner than a run.
                if not data.endswith(b"\n"):
                    data += b"\n"
                    self.records += 1
                    self.unfinished_line = self.layout.skip + self.records
                yield Block(data, first_line, self.name, self.layout)

    def _whole_records(self, file: TextIO) -> bytes:
        """The next block as UTF-8. It ends with a line, and not within a quoted cell."""
        lines = limited_lines(file, self.options)
        data = b"".join([*_utf8_pieces(file), next(lines, "").encode()]).removeprefix(codecs.BOM_UTF8)
        if _count(data, '"') % 2:
            rest = []
            for line in islice(lines, LONGEST_CELL):
                rest.append(line)
                if line.count('"') % 2:
                    break
            data += "".join(rest).encode()
        _require_short_lines(data, self.options)
        return data


@dataclass(frozen=True)
class Block:
    data: bytes
    """Whole lines of UTF-8, each ending in a line feed."""
    first_line: int
    file: str
    layout: Layout

    @property
    def size(self) -> int:
        return len(self.data)

    def parse(self) -> Batch:
        offsets = np.append(0, _line_ends(self.data) + 1)
        return self._parse_sound_lines(offsets) or self._parse_around_faults(offsets)

    def _parse_sound_lines(self, offsets: np.ndarray) -> Batch | None:
        """The usual case, in which each line is one well-formed record. Otherwise None."""
        text = csv_syntax.cut(self.data, offsets)
        try:
            cells = read_cells(self.data, self.layout)
        except pa.ArrowInvalid:
            return None
        if len(cells) != len(text) or csv_syntax.leaves_quote_open(text[-1].as_py(), self.layout):
            return None
        columns = {role: cells[role].combine_chunks() for role in self.layout.stored_roles}
        if any(
            pc.any(pc.match_substring_regex(each.dictionary, '^ +"')).as_py() for each in columns.values()
        ):
            return None  # To PyArrow, a quote after a space is part of the value.
        lines = self.first_line + np.arange(len(text))
        return Batch(self.layout, with_file_and_line(columns | {"text": text}, self.file, lines))

    def _parse_around_faults(self, offsets: np.ndarray) -> Batch:
        starts = csv_syntax.record_starts(self.data, offsets, self.layout)
        lines = self.first_line + starts
        text = csv_syntax.cut(self.data, np.append(offsets[starts], offsets[-1]))
        faults = csv_syntax.faults(text, self.layout)
        sound = np.asarray(faults.is_null())
        cells = read_cells(csv_syntax.join(text.filter(sound), self.layout), self.layout)
        columns = {role: cells[role] for role in self.layout.stored_roles} | {"text": text.filter(sound)}
        return Batch(
            self.layout,
            with_file_and_line(columns, self.file, lines[sound]),
            rejected_rows(self.file, lines[~sound], text.filter(~sound), faults.drop_null()),
            skipped=len(offsets) - 1 - len(starts),
        )


def read_cells(data: bytes | pa.Buffer, layout: Layout) -> pa.Table:
    """A column of text for each role. Ids must not be taken for numbers, and `NA` is a title."""
    role_at = {position: role for role, position in layout.stored_roles.items()}
    names = [role_at.get(position, str(position)) for position in range(layout.width)]
    types = dict.fromkeys(layout.stored_roles, pa.dictionary(pa.int32(), pa.string()))
    if not len(data):
        return pa.schema(types).empty_table()
    return arrow_csv.read_csv(
        pa.BufferReader(data),
        arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
        arrow_csv.ParseOptions(delimiter=layout.separator),
        arrow_csv.ConvertOptions(include_columns=list(types), column_types=types, check_utf8=False),
    )


def limited_lines(file: TextIO, options: ReadOptions) -> Iterator[str]:
    while line := file.readline(options.max_line_length + 1):
        _require_short_lines(line.encode(), options)
        yield line


def split(line: str, separator: str) -> list[str]:
    """The cells of one of a file's first lines."""
    reader = csv.reader([line[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True)
    return [cell.strip() for cell in next(reader)]


def _find_layout(lines: list[str], file: File, options: ReadOptions) -> Layout:
    tables = {separator: [split(line, separator) for line in lines] for separator in SEPARATORS}

    def fit(separator: str) -> tuple[bool, int]:
        """The separator reveals a header, or else cuts the most lines into equally many cells."""
        rows = tables[separator]
        widths = Counter(map(len, rows))
        cuts = max((width - 1) * count for width, count in widths.items())
        return any(is_header(row, options) for row in rows[:MAX_TITLE_ROWS]), cuts

    separator = max(tables, key=fit)
    if not any(map(any, tables[separator])):
        raise EmptyFile(f"{file.name}: is empty. Export it again.")
    return layout_of_text(tables[separator], options, file.partitions, separator)


def _require_short_lines(data: bytes, options: ReadOptions) -> None:
    limit = options.max_line_length
    start = 0
    while start + limit < len(data):
        start = data.rfind(b"\n", start, start + limit + 1) + 1
        if not start:
            raise SteamrecError(f"has a line longer than {limit:,} bytes (STEAMREC_MAX_LINE_LENGTH).")


def _utf8_pieces(file: TextIO) -> list[bytes]:
    """About a chunk of text. Pieces that fit the processor's cache are recoded three times as fast."""
    size = min(CHUNK_BYTES, 2**16)
    pieces = iter(lambda: file.read(size).encode(), b"")
    return list(islice(pieces, CHUNK_BYTES // size))


def _count(data: bytes, character: str) -> int:
    return sum(int(np.count_nonzero(found)) for found in _matches(data, character))


def _line_ends(data: bytes) -> np.ndarray:
    pieces = enumerate(_matches(data, "\n"))
    return np.concatenate([index * SCAN_BYTES + np.flatnonzero(found) for index, found in pieces])


def _matches(data: bytes, character: str) -> Iterator[np.ndarray]:
    """Which bytes are `character`, in pieces that fit the cache. That saves a tenth of the time to read."""
    codes = np.frombuffer(data, np.uint8)
    return (codes[start : start + SCAN_BYTES] == ord(character) for start in range(0, len(codes), SCAN_BYTES))
