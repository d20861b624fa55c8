"""What is wrong with a line of CSV, for the blocks that PyArrow cannot parse as they are."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from steamrec_dagster.sources.layouts import Layout

QUOTED = '"(?:[^"]|"")*"'


def cut(data: bytes, offsets: np.ndarray) -> pa.Array:
    """The text between each offset and the next, without a copy."""
    return pa.LargeStringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(data))


def record_starts(data: bytes, offsets: np.ndarray, layout: Layout) -> np.ndarray:
    """The indices of the lines that start a record. `offsets` has each line's start, and the last one's end.

    A quoted cell goes on over several lines only if that makes a well-formed record, so a stray quote
    spoils no line but its own.
    """
    is_start = np.diff(offsets) > len("\n")
    is_open = pc.match_substring_regex(cut(data, offsets), _open_quote(layout))
    separator = _escaped(layout)
    cell = f'( *+"(?:[^"]++|"")*+" *+|(?! *")[^{separator}\n]*+)'
    record = re.compile(f"{separator.join([cell] * layout.width)}\n".encode())
    for line in np.flatnonzero(is_open):
        match = record.match(data, offsets[line]) if is_start[line] else None
        if match and not _swallows_rows(match.groups(), layout):
            is_start[line + 1 : np.searchsorted(offsets, match.end())] = False
    return np.flatnonzero(is_start)


def faults(records: pa.Array, layout: Layout) -> pa.Array:
    """Why each record cannot be split into the layout's cells, or null if it can."""
    cell = _cell(layout)

    def has_separators(count: str) -> pa.Array:
        return pc.match_substring_regex(records, f"^{cell}(?:{_escaped(layout)}{cell}){count}\n+$")

    verdicts = [None, "the row has too many fields", "the row has too few fields", "a quote is not closed"]
    sound = has_separators(f"{{{layout.width - 1}}}")
    if not sound.false_count:
        return pa.nulls(len(records), pa.string())
    cases = pc.make_struct(sound, has_separators(f"{{{layout.width},}}"), has_separators("*"))
    return pc.case_when(cases, *pa.array(verdicts))


def leaves_quote_open(line: str, layout: Layout) -> bool:
    return bool(re.match(_open_quote(layout), line))


def join(records: pa.Array, layout: Layout) -> pa.Buffer:
    """Well-formed records as one text, without spaces before a quoted cell."""
    if pc.any(pc.match_substring(records, ' "')).as_py():
        records = pc.replace_substring_regex(records, f"(^|{_escaped(layout)}) *({QUOTED})", r"\1\2")
    whole = pa.LargeListArray.from_arrays([0, len(records)], records)
    return pc.binary_join(whole, pa.scalar("", records.type))[0].as_buffer()


def _cell(layout: Layout) -> str:
    """A quote counts only at the start of a cell, so `12" Single` needs none around it."""
    separator = _escaped(layout)
    return f' *(?:(?:{QUOTED})(?:[^"{separator}\n][^{separator}\n]*)?|[^ "{separator}\n][^{separator}\n]*)?'


def _open_quote(layout: Layout) -> str:
    return f'^(?:{_cell(layout)}{_escaped(layout)})* *"(?:[^"]|"")*$'


def _escaped(layout: Layout) -> str:
    return f"\\x{ord(layout.separator):02x}"


def _swallows_rows(cells: tuple[bytes, ...], layout: Layout) -> bool:
    """Two stray quotes can enclose whole rows, which would then pass for one long title."""
    separator = layout.separator.encode()
    used = (cells[position] for position in layout.stored_roles.values())
    return any(b"\n" in cell and cell.count(separator) >= layout.width - 1 for cell in used)
