"""Replies of the Steam Web API's `GetOwnedGames`: one JSON file per user, named for that user."""

import json
import re
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

import numpy as np
import pyarrow as pa

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.sources.fetch import File
from steamrec_dagster.sources.layouts import Layout
from steamrec_dagster.sources.options import ReadOptions
from steamrec_dagster.sources.table import Batch, Table, constant, located, rejects

FIELDS = {"app_id": "appid", "game": "name", "minutes": "playtime_forever"}
LAYOUT = Layout(
    roles={"app_id": 0, "game": 1, "minutes": 2, "user_id": 3},
    header=[*FIELDS.values(), "the file's name"],
    width=4,
)
NOT_A_REPLY = "the file is not a whole GetOwnedGames reply"

_ALL_BUT_BRACKETS = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[^"\[\]{}]++', re.DOTALL)
# As browsers and file managers name a copy: `123 (1)`, `123 - Copy`.
_COPY = re.compile(r"^(\d+)( ?\(\d+\)| (- )?copy.*)$", re.IGNORECASE)


class ReplyTable(Table):
    """A private profile has no records. A damaged reply is one record, which is rejected."""

    def __init__(self, file: File, options: ReadOptions) -> None:
        self.name = file.name
        self.layout = LAYOUT
        self.user = _COPY.sub(r"\1", file.stem)
        text = Path(file.url).read_text(options.encoding).lstrip("\ufeff")
        require_shallow(text, options)
        try:
            games = json.loads(text)["response"].get("games", [])
        except (ValueError, LookupError, TypeError, AttributeError):
            games = None
        self.games = games if isinstance(games, list) else [text[:1000]]
        self.records = len(self.games)

    def chunks(self) -> Iterator[Batch]:
        lines = 1 + np.arange(len(self.games))
        text = pa.array([json.dumps({self.user: game}) for game in self.games], pa.large_string())
        sound = np.array([isinstance(game, dict) for game in self.games], bool)
        games = [game for game in self.games if isinstance(game, dict)]
        cells = {
            role: pa.array([cell_text(game.get(field)) for game in games], pa.string())
            for role, field in FIELDS.items()
        }
        cells |= {"user_id": constant(self.user, len(games)), "text": text.filter(sound)}
        reasons = constant(NOT_A_REPLY, len(lines) - len(games))
        yield Batch(
            self.layout,
            located(cells, self.name, lines[sound]),
            rejects(self.name, lines[~sound], text.filter(~sound), reasons),
        )


def is_reply(file: File, options: ReadOptions) -> bool:
    """False for JSON that is about something else. An error page or an empty file is a reply gone wrong."""
    with Path(file.url).open(encoding=options.encoding) as text:
        start = text.read(1000)
    is_json = re.match(r'\ufeff?[\s\[{]+"[^"]*"', start)
    return '"response"' in start or not is_json or file.stem.isdigit()


def require_shallow(text: str, options: ReadOptions) -> None:
    steps = (1 if bracket in "[{" else -1 for bracket in _ALL_BUT_BRACKETS.sub("", text))
    if any(depth > options.max_json_depth for depth in accumulate(steps)):
        raise SteamrecError(f"is nested more than {options.max_json_depth} deep (STEAMREC_MAX_JSON_DEPTH).")


def cell_text(value: object) -> str:
    """JSON can spell half a surrogate pair, which no text column can hold."""
    return "" if value is None else str(value).encode(errors="replace").decode()
