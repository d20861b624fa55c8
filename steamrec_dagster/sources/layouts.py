"""Which column is which: by its name where there is a header, else by what it holds."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Literal

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.sources.headerless import (
    Cells,
    Roles,
    action_column,
    is_action,
    is_fraction,
    is_number,
    is_word,
    roles_by_content,
)
from steamrec_dagster.sources.options import MAPPABLE, ReadOptions, column_mapping

# Headers are compared on their letters and digits alone. Of several matches, the one listed first wins.
ALIASES = {
    "user_id": "userid steamid steamid64 authorsteamid playerid accountid customerid uid user player "
    "account username playername id",
    "game": "game gametitle gamename title appname itemname games item name",
    "app_id": "appid steamappid gameid itemid",
    "action": "action behavior behaviour behaviorname behaviourname",
    "hours": "hours hoursplayed playhours playedhours playtimehours playtimeh hoursonrecord totalhours hrs "
    "playtimehrs hoursspent timehours hour value playtime timeplayed",
    "minutes": "playtimeforever authorplaytimeforever minutes minutesplayed playtimeminutes playtimemin mins",
    "purchase": "purchase purchased owned",
    "play": "play played",
    "review": "isrecommended recommended votedup liked",
    # The rest belong to catalogues.
    "released": "releasedate daterelease released releaseyear year",
    "developer": "developer developers studio",
    "publisher": "publisher publishers",
    "genres": "genres genre",
    "tags": "steamspytags tags populartags",
    "categories": "categories",
    "price": "price priceoriginal pricefinal",
    "reviews": "userreviews reviews",
    "positive": "positiveratings positive",
    "negative": "negativeratings negative",
}
HEAD_ROWS = 500
"""How many rows it takes to tell a layout."""

_NAMES = {alias for aliases in ALIASES.values() for alias in aliases.split()}
_TIME = {"hours", "minutes"}
_UNITLESS = ("playtime", "timeplayed")

Kind = Literal["log", "catalog", "unrelated", "unknown"]


@dataclass(frozen=True)
class Layout:
    roles: Roles
    header: Cells
    """Empty if there is none."""
    width: int
    skip: int = 0
    """Lines above the first row."""
    separator: str = ""

    @property
    def kind(self) -> Kind:
        return _kind(self.roles)

    @property
    def lines_above(self) -> int:
        """The lines of any title above the table."""
        return max(self.skip - bool(self.header), 0)

    def fits(self, first_row: Cells) -> bool:
        """Whether a file that starts with `first_row` has this layout too."""
        if self.header:
            return self.skip == 1 and first_row == self.header
        has_actions = len(first_row) == self.width and "action" in self.roles
        return self.skip == 0 and has_actions and is_action(first_row[self.roles["action"]])

    def not_a_log(self) -> SteamrecError:
        needs = {"user_id": {"user_id"}, "game": {"game", "app_id"}, "hours": _TIME}
        missing = [role for role, any_of in needs.items() if not self.roles.keys() & any_of]
        among = f"the header {', '.join(self.header)[:200]!r}" if self.header else "a table with no header"
        return SteamrecError(
            f"found no column for {' or '.join(missing)} in {among}. If it is a play log, give each column's "
            f"name or position: STEAMREC_COLUMNS={','.join(f'{role}=...' for role in missing)}"
        )


def find_layout(rows: list[Cells], options: ReadOptions, separator: str = "") -> Layout:
    """The layout of a table that starts with `rows`. A table with no separator has a header."""
    mapping = column_mapping(options.columns)
    start, has_header = _top(rows, mapping) if separator else (0, True)
    header = rows[start] if has_header else []
    body = [row for row in rows[start + has_header :] if any(row)]
    width = _width(header, body)
    cells = [[row[at] for row in body if len(row) == width] for at in range(width)]

    roles = _recognise(header[:width], cells)
    if _kind(roles) == "catalog" and len(roles) > 2:  # Positions are the log's.
        mapping = {role: column for role, column in mapping.items() if not column.isdigit()}
    roles = _mapped(roles, mapping, header, width)

    if "minutes" in roles and "hours" in roles:
        del roles["hours" if _key(header[roles["hours"]]) in _UNITLESS else "minutes"]
    if "hours" not in mapping and (at := roles.get("hours", width)) < len(header[:width]):
        _require_unit(header[at], cells[at])
    if "user_id" in roles:  # A log's prices and tags are extra columns like any other.
        roles = {role: at for role, at in roles.items() if role in MAPPABLE}
    return Layout(roles, header, width, skip=start + has_header, separator=separator)


def is_header(row: Cells, options: ReadOptions) -> bool:
    return names_known(row, column_mapping(options.columns)) > 1


def names_known(row: Cells, mapping: dict[str, str]) -> int:
    """How many cells of `row` are the name of a column."""
    known = _NAMES | {_key(column) for column in mapping.values() if not column.isdigit()}
    return sum(_key(cell) in known and not is_action(cell) for cell in row)


def _kind(roles: Roles) -> Kind:
    user, game = "user_id" in roles, bool(roles.keys() & {"game", "app_id"})
    if user and game and roles.keys() & _TIME:
        return "log"
    if user == game or roles.keys() & {*_TIME, "action"}:
        return "unknown"
    return "catalog" if "game" in roles and len(roles) > 1 else "unrelated"


def _top(rows: list[Cells], mapping: dict[str, str]) -> tuple[int, bool]:
    """The index of the table's first line, below any title, and whether that line is a header."""
    events = (at for at, row in enumerate(rows) if any(map(is_action, row)) and any(map(is_number, row)))
    above = range(min(next(events, 30) + 1, len(rows)))
    best = max(above, key=lambda at: names_known(rows[at], mapping))
    if names_known(rows[best], mapping) >= 2:
        return best, True
    filled = [[cell for cell in row if cell] for row in rows]
    usual = min(3, Counter(map(len, filter(None, filled))).most_common(1)[0][0])
    start = next(
        at
        for at, row in enumerate(filled)
        if len(row) >= usual or any(map(is_number, row[:1])) or any(map(is_action, row))
    )
    first = filled[start]
    numbered = len(first) > 2 and first == [str(at) for at in range(len(first))]  # As pandas names them.
    return start, numbered or not any(is_number(cell) or is_action(cell) for cell in first)


def _width(header: Cells, body: list[Cells]) -> int:
    """Fields per row. Rows may outnumber or fall short of the header by columns that say nothing."""
    usual = Counter(map(len, body)).most_common(1)[0][0] if body else len(header)
    surplus = {cell for row in body if len(row) == usual for cell in row[len(header) :]}
    return usual if not header or (surplus <= {"", "0"} and not any(header[usual:])) else len(header)


def _recognise(header: Cells, cells: list[Cells]) -> Roles:
    roles = _by_name(header, cells)
    if (action := action_column(cells)) is not None:
        roles = {role: at for role, at in roles.items() if at != action} | {"action": action}
    if "play" in roles and not roles.keys() & _TIME:
        roles["hours"] = roles.pop("play")  # The log pivoted by action.
    guess = roles_by_content(cells)
    if _kind(roles) == "log" or not guess or not roles.items() <= guess.items():
        return roles
    # An unknown name may be that of a rating or a count, so it takes actions and fractions to overrule it.
    convincing = action is not None and any(map(is_fraction, cells[guess["hours"]]))
    return guess if convincing or not any(map(is_word, header)) else roles


def _by_name(header: Cells, cells: list[Cells]) -> Roles:
    keys = [_key(name) for name in header]
    if "id" in keys and len(set(ids := cells[keys.index("id")])) == len(ids):
        keys[keys.index("id")] = ""  # It numbers the rows, not the users.
    roles = {}
    for role, aliases in ALIASES.items():
        if found := next((alias for alias in aliases.split() if alias in keys), None):
            roles[role] = keys.index(found)
    return roles


def _mapped(roles: Roles, mapping: dict[str, str], header: Cells, width: int) -> Roles:
    keys = [_key(name) for name in header[:width]]
    chosen = {}
    for role, column in mapping.items():
        if column.isdigit() and 1 <= int(column) <= width:
            chosen[role] = int(column) - 1
        elif _key(column) in keys:
            chosen[role] = keys.index(_key(column))
        elif "user_id" in roles:
            raise SteamrecError(f"has no column {column!r}, which STEAMREC_COLUMNS names as {role}.")
    if chosen.keys() & _TIME:
        roles = {role: at for role, at in roles.items() if role not in _TIME}
    return {role: at for role, at in roles.items() if at not in chosen.values()} | chosen


def _require_unit(name: str, column: Cells) -> None:
    """Steam counts whole minutes and shows tenths of hours, so only a fraction gives the unit away."""
    if _key(name) in _UNITLESS and column and not any(map(is_fraction, column)):
        raise SteamrecError(
            f"the column {name!r} could hold hours or minutes. "
            f"Set STEAMREC_COLUMNS to 'hours={name}' or 'minutes={name}'."
        )


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())
