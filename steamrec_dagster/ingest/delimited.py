"""CSV and its kin, read a block at a time so that every row knows its line."""

import csv
import os
from collections import Counter, deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import csv as arrow_csv

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.ingest.layouts import Layout, find_layout, names_known
from steamrec_dagster.ingest.options import ReadOptions, column_mapping

BLOCK = 2_000_000
_TEXT = pa.dictionary(pa.int32(), pa.string())
_FAULTS = pa.array(["", "the row has too few fields", "the row has too many fields", "a quote is not closed"])
_SOUND, _SHORT, _LONG, _UNCLOSED = range(4)


def look(path: Path, options: ReadOptions) -> Layout:
    """The separator and the layout, from the first lines."""
    with path.open(encoding=options.encoding) as text:
        lines = [_line(text, options).lstrip("\ufeff") for _ in range(500)]
    if not any(line.strip(' \t\n,;|"') for line in lines):
        raise SteamrecError("is empty. Export it again.")
    tables = {separator: [_split(line, separator) for line in lines if line] for separator in ",;\t|"}

    def fit(separator: str) -> tuple[bool, int]:
        rows = tables[separator]
        named = any(names_known(row, column_mapping(options.columns)) > 1 for row in rows[:30])
        return named, max((width - 1) * count for width, count in Counter(map(len, rows)).items())

    separator = max(tables, key=fit)
    return find_layout(tables[separator], options.columns, separator)


def parse(path: Path, layout: Layout, options: ReadOptions) -> pd.DataFrame:
    """A row for each record, empty ones too: the text of each role, its `line`, and any `fault` of form."""
    blocks = []
    pending: deque[Future[pa.Table]] = deque()
    threads = min(4, os.cpu_count() or 1)
    with ThreadPoolExecutor(threads) as pool:
        for block, lines in _blocks(path, layout, options):
            pending.append(pool.submit(_parse_block, block, lines, layout))
            if len(pending) > threads:
                blocks.append(pending.popleft().result())
        blocks += [future.result() for future in pending]
    table = pa.concat_tables(blocks or [_parse_carefully(b"", range(0), layout)])
    blocks.clear()
    return pd.DataFrame(table.to_pandas(self_destruct=True, split_blocks=True, use_threads=False), copy=False)


def original_text(
    path: Path, layout: Layout, options: ReadOptions, starts: NDArray[np.integer], wanted: NDArray[np.bool_]
) -> pd.Series:
    """A second pass for the text of the `wanted` records, of all those that begin on the lines `starts`."""
    found = []
    for block, lines in _blocks(path, layout, options):
        first, last = np.searchsorted(starts, np.array([lines.start, lines.stop], starts.dtype))
        if wanted[first:last].any():
            offsets = np.append(0, _line_ends(block) + 1)
            bounds = np.append(offsets[starts[first:last] - lines.start], len(block))
            records = pa.LargeStringArray.from_buffers(
                last - first, pa.py_buffer(bounds), pa.py_buffer(block)
            )
            found.append(pc.ascii_rtrim(records.filter(wanted[first:last]), "\n"))
    return pd.Series(pa.chunked_array(found, pa.large_string()), dtype="str")


def _blocks(path: Path, layout: Layout, options: ReadOptions) -> Iterator[tuple[bytes, range]]:
    """The rows as UTF-8, cut between records, with the numbers of each block's lines."""
    with path.open(encoding=options.encoding) as text:
        for _ in range(layout.skip):
            text.readline()
        first = layout.skip + 1
        while block := (text.read(BLOCK) + _line(text, options)).encode():
            if np.count_nonzero(np.frombuffer(block, np.uint8) == ord('"')) % 2:
                block += _rest_of_quote(text, options).encode()
            block = block if block.endswith(b"\n") else block + b"\n"
            ends = _line_ends(block)
            if np.diff(ends, prepend=-1).max() > options.max_line_length + 1:
                raise _too_long(options)
            yield block, range(first, first + len(ends))
            first += len(ends)


def _line_ends(block: bytes) -> NDArray[np.intp]:
    return np.flatnonzero(np.frombuffer(block, np.uint8) == ord("\n"))


def _line(text: TextIO, options: ReadOptions) -> str:
    line = text.readline(options.max_line_length + 1)
    if len(line.rstrip("\n")) > options.max_line_length:
        raise _too_long(options)
    return line


def _rest_of_quote(text: TextIO, options: ReadOptions) -> str:
    """The lines up to the one that closes a quote. The search ends, for the quote may be a stray one."""
    lines = []
    for _ in range(1000):
        lines.append(_line(text, options))
        if lines[-1].count('"') % 2:
            break
    return "".join(lines)


def _too_long(options: ReadOptions) -> SteamrecError:
    return SteamrecError(
        f"has a line longer than {options.max_line_length:,} bytes, so it is hardly a table. "
        "If it is one, raise STEAMREC_MAX_LINE_LENGTH."
    )


def _split(line: str, separator: str) -> list[str]:
    cut = line[: csv.field_size_limit()]
    return [cell.strip() for cell in next(csv.reader([cut], delimiter=separator, skipinitialspace=True))]


def _parse_block(block: bytes, lines: range, layout: Layout) -> pa.Table:
    """Parse with PyArrow, which is right as long as each line is one record and no quote is padded."""
    ragged: list[arrow_csv.InvalidRow] = []

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        ragged.append(row)
        return "skip"

    names = {role: str(at) for role, at in layout.roles.items()}
    # An extra empty line at the end is swallowed, and so noticed, if the last line leaves a quote open.
    table = arrow_csv.read_csv(
        pa.py_buffer(block + b"\n"),
        arrow_csv.ReadOptions(
            column_names=[str(at) for at in range(layout.width)], use_threads=False, block_size=len(block) + 2
        ),
        arrow_csv.ParseOptions(
            delimiter=layout.separator, ignore_empty_lines=False, invalid_row_handler=set_aside
        ),
        arrow_csv.ConvertOptions(
            check_utf8=False,
            include_columns=list(names.values()),
            column_types=dict.fromkeys(names.values(), _TEXT),
        ),
    )
    if len(table) + len(ragged) != len(lines) + 1:
        return _parse_carefully(block, lines, layout)
    cells = {role: table[name].combine_chunks() for role, name in names.items()}
    padded = any(pc.any(pc.match_substring_regex(c.dictionary, '^ +"')).as_py() for c in cells.values())
    if padded or (ragged and f'{layout.separator} "'.encode() in block):
        return _parse_carefully(block, lines, layout)

    faults = np.zeros(len(lines), np.int8)
    if ragged:
        faults[[row.number - 1 for row in ragged]] = [
            _SHORT if row.actual_columns < layout.width else _LONG for row in ragged
        ]
        # A ragged row takes the empty cells of the extra line.
        rows = np.where(faults == _SOUND, np.cumsum(faults == _SOUND) - 1, len(table) - 1)
        cells = {role: column.take(rows) for role, column in cells.items()}
    cells = {role: column[: len(lines)] for role, column in cells.items()}
    return _table(cells, np.arange(lines.start, lines.stop), faults)


def _parse_carefully(block: bytes, lines: range, layout: Layout) -> pa.Table:
    """Parse with the slower `csv` module, which tells where each record ends."""
    records = list(_records([line + "\n" for line in block.decode().split("\n")[:-1]], layout))
    cells = {
        role: pa.array([fields[at] if fault == _SOUND else "" for _, fields, fault in records], _TEXT)
        for role, at in layout.roles.items()
    }
    starts = np.array([lines.start + at for at, _, _ in records])
    return _table(cells, starts, np.array([fault for _, _, fault in records], np.int8))


def _records(lines: list[str], layout: Layout) -> Iterator[tuple[int, list[str], int]]:
    """Each record's index in `lines`, fields and fault. A stray quote spoils its own line and no other."""
    at = 0
    while at < len(lines):
        fields = next(csv.reader([lines[at][:100_000]], delimiter=layout.separator, skipinitialspace=True))
        span, fault = 1, _SOUND if len(fields) == layout.width else _SHORT + (len(fields) > layout.width)
        if fields and fields[-1].endswith("\n"):
            rest = (lines[below] for below in range(at, len(lines)))
            reader = csv.reader(
                islice(rest, 1000), delimiter=layout.separator, skipinitialspace=True, strict=True
            )
            try:
                fields = next(reader)
            except csv.Error:
                fields = []
            span, fault = (reader.line_num, _SOUND) if len(fields) == layout.width else (1, _UNCLOSED)
        yield at, fields, fault
        at += span


def _table(cells: dict[str, pa.Array], starts: NDArray[np.integer], faults: NDArray[np.int8]) -> pa.Table:
    fault = pa.DictionaryArray.from_arrays(faults, _FAULTS)
    return pa.table({**cells, "line": starts.astype(np.uint32), "fault": fault})
