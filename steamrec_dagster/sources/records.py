"""One block of delimited text, parsed so that every record keeps its line, malformed or not."""

import csv
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import csv as arrow_csv

from steamrec_dagster.sources.layouts import Layout

FAULTS = ["", "the row has too few fields", "the row has too many fields", "a quote is not closed"]
LONGEST_QUOTE = 1000
"""Lines. A quote that stays open for longer is a stray one."""

_SOUND, _SHORT, _LONG, _UNCLOSED = range(4)
_TEXT = pa.dictionary(pa.int32(), pa.string())


class Block(NamedTuple):
    text: bytes
    """Whole lines of UTF-8, each ending in a line feed."""
    lines: range


class Cells(NamedTuple):
    """A column that reads `spellings[positions]`."""

    positions: NDArray[np.integer]
    spellings: pa.Array


@dataclass(frozen=True)
class Records:
    cells: dict[str, Cells]
    """By role. A malformed record has empty cells."""
    lines: range | list[int]
    faults: NDArray[np.int8]
    """Indices into `FAULTS`."""


def split(line: str, separator: str) -> list[str]:
    """The fields of one line. If it leaves a quote open, the last field ends in the line feed."""
    return next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True))


def parse_block(block: Block, layout: Layout) -> Records:
    sound = np.zeros(len(block.lines), np.int8)
    return (
        _parse_quickly(block, sound, layout)
        or _parse_around_faults(block, layout)
        or _parse_carefully(block, layout)
    )


def line_starts(text: bytes) -> NDArray[np.int64]:
    """Where each line begins, and the last one ends."""
    return np.append(0, np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n")) + 1)


def _parse_quickly(block: Block, faults: NDArray[np.int8], layout: Layout) -> Records | None:
    """With PyArrow, which is right as long as each line is one whole record and no quote follows a space.

    The block's text has only the lines without `faults`.
    """
    text = block.text + b"\n"  # A quote left open on the last line swallows this empty one, and is noticed.
    names = [str(at) for at in range(layout.width)]
    wanted = [names[at] for at in set(layout.roles.values())]
    try:
        table = arrow_csv.read_csv(
            pa.py_buffer(text),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(text) + 1),
            arrow_csv.ParseOptions(delimiter=layout.separator, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(
                check_utf8=False, include_columns=wanted, column_types=dict.fromkeys(wanted, _TEXT)
            ),
        )
    except pa.ArrowInvalid:
        return None
    if len(table) != len(faults) - np.count_nonzero(faults) + 1:
        return None
    columns = {role: table[names[at]].combine_chunks() for role, at in layout.roles.items()}
    if any(_matches(each.dictionary, '^ +"').any() for each in columns.values()):
        return None
    # A malformed record borrows the cells of the empty line.
    rows = np.where(faults, len(table) - 1, np.cumsum(faults == _SOUND) - 1) if faults.any() else slice(-1)
    return Records({role: _cells(column, rows) for role, column in columns.items()}, block.lines, faults)


def _parse_around_faults(block: Block, layout: Layout) -> Records | None:
    """Sets malformed lines aside all at once, so that a file full of them is not much slower."""
    if f'{layout.separator} "'.encode() in block.text:
        return None
    buffers = pa.py_buffer(line_starts(block.text)), pa.py_buffer(block.text)
    lines, mark = (
        pa.LargeStringArray.from_buffers(len(block.lines), *buffers),
        f"\\x{ord(layout.separator):02x}",
    )
    field = f'(?:"(?:[^"]|"")*")?(?:[^"{mark}][^{mark}]*)?'
    faults = np.full(len(lines), _UNCLOSED, np.int8)
    for fault, more in [(_SOUND, f"{{{layout.width - 1}}}"), (_LONG, f"{{{layout.width},}}"), (_SHORT, "*")]:
        left = faults == _UNCLOSED
        faults[np.flatnonzero(left)[_matches(lines.filter(left), f"^{field}(?:{mark}{field}){more}\n$")]] = (
            fault
        )
    if (faults == _UNCLOSED).any() and _matches(lines, f'^(?:[^"]|"")*"[{mark}\n]').any():
        return None  # A later line may close the quote.
    text = np.frombuffer(block.text, np.uint8)[np.repeat(faults == _SOUND, pc.binary_length(lines))]
    return _parse_quickly(Block(text.tobytes(), block.lines), faults, layout)


def _matches(texts: pa.Array, pattern: str) -> NDArray[np.bool_]:
    return np.asarray(pc.match_substring_regex(texts, pattern))


def _parse_carefully(block: Block, layout: Layout) -> Records:
    """With the slower `csv` module, which tells where each record ends."""
    lines = [line + "\n" for line in block.text.decode().split("\n")[:-1]]
    starts, rows, faults = zip(*_records(lines, layout), strict=True)
    cells = {
        role: _cells(pa.array([row[at] if row else "" for row in rows], _TEXT), slice(None))
        for role, at in layout.roles.items()
    }
    return Records(cells, [block.lines[at] for at in starts], np.array(faults, np.int8))


def _records(lines: list[str], layout: Layout) -> Iterator[tuple[int, list[str], int]]:
    """Each record's index in `lines`, its fields and its fault. A stray quote spoils only its own line."""
    at = 0
    while at < len(lines):
        fields, span = split(lines[at], layout.separator), 1
        if is_open := bool(fields) and fields[-1].endswith("\n"):
            fields, span = _over_several_lines(lines, at, layout)
        if len(fields) == layout.width:
            yield at, fields, _SOUND
        else:
            yield at, [], _UNCLOSED if is_open else _SHORT if len(fields) < layout.width else _LONG
        at += span


def _over_several_lines(lines: list[str], at: int, layout: Layout) -> tuple[list[str], int]:
    """The fields of the record that starts at `at` and its number of lines, if it is a sound one."""
    below = (lines[line] for line in range(at, min(at + LONGEST_QUOTE, len(lines))))
    reader = csv.reader(below, delimiter=layout.separator, skipinitialspace=True, strict=True)
    with suppress(csv.Error):
        if len(fields := next(reader)) == layout.width:
            # Two stray quotes can enclose whole rows, which would then pass for one long title.
            used = (fields[column] for column in layout.roles.values())
            if not any("\n" in field and field.count(layout.separator) >= layout.width - 1 for field in used):
                return fields, reader.line_num
    return [], 1


def _cells(column: pa.DictionaryArray, rows: slice | NDArray[np.integer]) -> Cells:
    positions = column.indices.to_numpy()[rows]
    last = positions.max()  # Anything past it is the empty line's, which no record has.
    return Cells(positions.astype(np.min_scalar_type(last)), column.dictionary[: last + 1])
