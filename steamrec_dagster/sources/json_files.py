"""JSON Lines, JSON arrays, and the replies of the Steam Web API's `GetOwnedGames`."""

import json
import re
from collections.abc import Iterator
from itertools import accumulate, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.sources.delimited import limited_lines
from steamrec_dagster.sources.fetch import File
from steamrec_dagster.sources.layouts import HEAD_ROWS, Layout, layout_of_columns
from steamrec_dagster.sources.options import ReadOptions
from steamrec_dagster.sources.table import Batch, Table, constant, rejected_rows, with_file_and_line
from steamrec_dagster.sources.values import cell_text

BATCH_ROWS = 50_000
LINES_SUFFIXES = (".jsonl", ".ndjson")
NESTED = ("author", "user", "player", "game", "app")
"""The objects whose members count as columns, such as `author.steamid` in Steam's reviews."""

REPLY_LAYOUT = Layout(
    roles={"user_id": 4, "app_id": 0, "game": 1, "minutes": 2, "last_played": 3},
    header=["appid", "name", "playtime_forever", "rtime_last_played"],
    width=4,
    partition_keys=("the file's name",),
)

_ALL_BUT_BRACKETS = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[^"\[\]{}]++', re.DOTALL)
# As browsers and file managers name a copy: `123 (1)`, `123 - Copy`.
_COPY = re.compile(r"^(\d+)( ?\(\d+\)| (- )?copy.*)$", re.IGNORECASE)


class Record(NamedTuple):
    line: int
    text: str
    value: Any


class JsonLinesTable(Table):
    is_optional = True

    def __init__(self, file: File, options: ReadOptions) -> None:
        self.name = file.name
        self.path = Path(file.url)
        self.options = options
        self.layout = _layout_of(list(islice(self._records(), HEAD_ROWS)), file, options)

    def chunks(self) -> Iterator[Batch]:
        with self.path.open(encoding=self.options.encoding) as file:
            for number, line in enumerate(limited_lines(file, self.options), 1):
                self.records += not line.isspace()
                self.unfinished_line = None if line.endswith("\n") else number
        records = self._records()
        while batch := list(islice(records, BATCH_ROWS)):
            yield _to_batch(batch, self, "the line is not a JSON object")

    def _records(self) -> Iterator[Record]:
        with self.path.open(encoding=self.options.encoding) as file:
            for number, line in enumerate(limited_lines(file, self.options), 1):
                if not line.isspace():
                    yield Record(number, line, _load(line, self.options))


class JsonArrayTable(Table):
    """An array of objects. A record's line is its position, from 1."""

    is_optional = True

    def __init__(self, file: File, entries: list[Any], options: ReadOptions) -> None:
        self.name = file.name
        self.entries = entries
        self.records = len(entries)
        self.layout = _layout_of(self._records(0, HEAD_ROWS), file, options)

    def chunks(self) -> Iterator[Batch]:
        for start in range(0, len(self.entries), BATCH_ROWS):
            yield _to_batch(self._records(start, start + BATCH_ROWS), self, "the entry is not a JSON object")

    def _records(self, start: int, stop: int) -> list[Record]:
        entries = enumerate(self.entries[start:stop], start + 1)
        return [Record(position, json.dumps(entry), entry) for position, entry in entries]


class ReplyTable(Table):
    """One user's games, in a file that is named for that user. A private profile has no records."""

    def __init__(self, file: File, games: list[Any]) -> None:
        self.name = file.name
        self.layout = REPLY_LAYOUT
        self.user = user_of_reply(file)
        self.games = games
        self.records = len(games)

    def chunks(self) -> Iterator[Batch]:
        records = [
            Record(index, json.dumps({self.user: game}), game) for index, game in enumerate(self.games, 1)
        ]
        batch = _to_batch(records, self, "the file is not a whole GetOwnedGames reply")
        users = constant(self.user, len(batch.cells))
        yield Batch(self.layout, batch.cells.append_column("user_id", users), batch.rejected)


def open_json(file: File, options: ReadOptions) -> Table:
    if _is_json_lines(file, options):
        return JsonLinesTable(file, options)
    text = Path(file.url).read_text(options.encoding)
    document = _load(text, options)
    is_reply = isinstance(document, dict) and "response" in document
    if is_reply and isinstance(document["response"], dict):
        games = document["response"].get("games", [])
        if isinstance(games, list):
            return ReplyTable(file, games)
    entries = _entries(document)
    starts_as_other_json = re.match(r'\W{0,100}"(?!response")[^"]*"', text) and not file.stem.isdigit()
    if is_reply or not (entries or starts_as_other_json):
        return ReplyTable(file, [text[:1000]])  # An error page or half a file is one bad record.
    if document is None:
        raise SteamrecError("is not valid JSON. It may be cut off.")
    return JsonArrayTable(file, entries, options)


def user_of_reply(file: File) -> str:
    return _COPY.sub(r"\1", file.stem)


def _is_json_lines(file: File, options: ReadOptions) -> bool:
    with Path(file.url).open(encoding=options.encoding) as text:
        first = text.readline(options.max_line_length)
        has_more = bool(text.read(1000).strip())
    if file.suffix in LINES_SUFFIXES:
        return not first.lstrip("\ufeff ").startswith("[")
    return has_more and isinstance(_load(first, options), dict)


def _entries(document: Any) -> list[Any]:
    """The array of objects that a document is or holds."""
    if isinstance(document, list):
        return document
    if not isinstance(document, dict):
        return []
    members = list(document.values())
    if all(map(str.isdigit, document)) and all(isinstance(member, dict) for member in members):
        # SteamSpy and Steam's `appdetails` give an object of games, by app id.
        return [{"appid": app_id} | _details(member) for app_id, member in document.items()]
    arrays = [entries for entries in map(_entries, members) if entries and isinstance(entries[0], dict)]
    return arrays[0] if len(arrays) == 1 else []


def _details(game: dict[str, Any]) -> dict[str, Any]:
    return game["data"] if isinstance(game.get("data"), dict) else game


def _load(text: str, options: ReadOptions) -> Any:
    """None if `text` is not JSON."""
    limit = options.max_json_depth
    if text.count("{") + text.count("[") > limit:
        steps = (1 if bracket in "[{" else -1 for bracket in _ALL_BUT_BRACKETS.sub("", text))
        if any(depth > limit for depth in accumulate(steps)):
            raise SteamrecError(f"is nested more than {limit} deep (STEAMREC_MAX_JSON_DEPTH).")
    try:
        return json.loads(text.lstrip("\ufeff"))
    except ValueError:
        return None


def _flat(entry: dict[str, Any]) -> dict[str, Any]:
    for name in NESTED:
        if isinstance(inner := entry.get(name), dict):
            others = {key: value for key, value in entry.items() if key != name}
            entry = others | {f"{name}.{key}": value for key, value in inner.items()}
    return entry


def _layout_of(head: list[Record], file: File, options: ReadOptions) -> Layout:
    entries = [_flat(record.value) for record in head if isinstance(record.value, dict)]
    header = list(dict.fromkeys(name for entry in entries for name in entry))
    columns = [[cell_text(entry.get(name)).strip() for entry in entries] for name in header]
    return layout_of_columns(header, columns, options, file.partitions)


def _to_batch(records: list[Record], table: Table, reason: str) -> Batch:
    """A member may have another type in each record, so cells are text, as in CSV."""
    layout = table.layout
    good = [record for record in records if isinstance(record.value, dict)]
    bad = [record for record in records if not isinstance(record.value, dict)]
    entries = [_flat(record.value) for record in good]
    cells = {
        role: pa.array([cell_text(entry.get(layout.header[position])) for entry in entries], pa.string())
        for role, position in layout.stored_roles.items()
    }
    return Batch(
        layout,
        with_file_and_line(cells | {"text": _texts(good)}, table.name, _lines(good)),
        rejected_rows(table.name, _lines(bad), _texts(bad), constant(reason, len(bad))),
    )


def _lines(records: list[Record]) -> np.ndarray:
    return np.array([record.line for record in records], int)


def _texts(records: list[Record]) -> pa.Array:
    return pa.array([record.text for record in records], pa.large_string())
