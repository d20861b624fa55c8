"""Which column is which: by its name where there is a header, else by what it holds."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.ingest.options import column_mapping
from steamrec_dagster.ingest.values import KEYWORDS

# Headers are compared on their letters and digits alone. Of several matches, the one listed first wins.
ALIASES = {
    "user_id": "userid steamid steamid64 authorsteamid playerid accountid customerid uid user player "
    "account username playername id",
    "game": "game gametitle gamename title appname itemname games item name",
    "app_id": "appid steamappid gameid itemid",
    "action": "action behavior behaviour behaviorname behaviourname",
    "hours": "hours hoursplayed playhours playedhours playtimehours playtimeh hoursonrecord totalhours hrs "
    "hour value playtime timeplayed",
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
_UNITLESS = ("playtime", "timeplayed")
_NUMBER = re.compile(r"[+-]?\d[\d.,\s]*([eE][+-]?\d+)?")

Row = list[str]
Roles = dict[str, int]
Kind = Literal["log", "catalog", "unrelated", "unknown"]


@dataclass(frozen=True)
class Layout:
    roles: Roles
    header: Row
    """Empty if there is none."""
    skip: int
    """Lines above the first row."""
    width: int
    separator: str = ""

    @property
    def kind(self) -> Kind:
        user, game = "user_id" in self.roles, bool(self.roles.keys() & {"game", "app_id"})
        if self.roles.keys() & {"hours", "minutes", "action"}:
            return "log" if user and game and self.roles.keys() & {"hours", "minutes"} else "unknown"
        if user == game:
            return "unknown"
        return "catalog" if "game" in self.roles and len(self.roles) > 1 else "unrelated"

    def not_a_log(self) -> SteamrecError:
        needs = {"user_id": {"user_id"}, "game": {"game", "app_id"}, "hours": {"hours", "minutes"}}
        missing = [role for role, any_of in needs.items() if not self.roles.keys() & any_of]
        among = f"the header {', '.join(self.header)[:200]!r}" if self.header else "a table with no header"
        return SteamrecError(
            f"found no column for {' or '.join(missing)} in {among}. If it is a play log, give each column's "
            f"name or position: STEAMREC_COLUMNS={','.join(f'{role}=...' for role in missing)}"
        )


def find_layout(rows: list[Row], columns: str, separator: str = "") -> Layout:
    """The layout of a table that starts with `rows`. A table with no separator has a header."""
    mapping = column_mapping(columns)
    start, has_header = _top(rows, mapping) if separator else (0, True)
    header = rows[start] if has_header else []
    body = [row for row in rows[start + has_header :] if any(row)]
    width = _width(header, body)
    cells = [[row[at] for row in body if len(row) == width] for at in range(width)]

    roles = _by_name(header[:width], cells)
    if (action := next((at for at in range(width) if _share(cells[at], _is_action) > 0.5), None)) is not None:
        roles = {role: at for role, at in roles.items() if at != action} | {"action": action}
    if "play" in roles and not roles.keys() & {"hours", "minutes"}:
        roles["hours"] = roles.pop("play")  # The log pivoted by action.
    if action is not None or not any(map(_is_word, header)):
        guess = _by_content(cells, action)
        if Layout(roles, header, 0, width).kind != "log" and roles.items() <= guess.items():
            roles = guess
    roles = _mapped(roles, mapping, header, width)

    if "minutes" in roles and "hours" in roles:
        del roles["hours" if _key(header[roles["hours"]]) in _UNITLESS else "minutes"]
    if header and "hours" in roles and "hours" not in mapping:
        _require_unit(header[roles["hours"]] if roles["hours"] < len(header) else "", cells[roles["hours"]])
    return Layout(roles, header, start + has_header, width, separator)


def names_known(row: Row, mapping: dict[str, str]) -> int:
    """How many cells of `row` are the name of a column."""
    known = _NAMES | {_key(column) for column in mapping.values() if not column.isdigit()}
    return sum(_key(cell) in known and not _is_action(cell) for cell in row)


def _top(rows: list[Row], mapping: dict[str, str]) -> tuple[int, bool]:
    """The index of the table's first line, below any title, and whether that line is a header."""
    events = (at for at, row in enumerate(rows) if any(map(_is_action, row)) and any(map(_is_number, row)))
    above = range(min(next(events, 30) + 1, len(rows)))
    best = max(above, key=lambda at: names_known(rows[at], mapping))
    if names_known(rows[best], mapping) >= 2:
        return best, True
    filled = [[cell for cell in row if cell] for row in rows]
    usual = min(3, Counter(map(len, filter(None, filled))).most_common(1)[0][0])
    start = next(at for at, row in enumerate(filled) if len(row) >= usual or (row and _is_number(row[0])))
    first = filled[start]
    numbered = len(first) > 2 and first == [str(at) for at in range(len(first))]  # As pandas names them.
    return start, numbered or not any(_is_number(cell) or _is_action(cell) for cell in first)


def _width(header: Row, body: list[Row]) -> int:
    """Fields per row. Rows may outnumber or fall short of the header by columns that say nothing."""
    usual = Counter(map(len, body)).most_common(1)[0][0] if body else len(header)
    surplus = {cell for row in body if len(row) == usual for cell in row[len(header) :]}
    return usual if not header or (surplus <= {"", "0"} and not any(header[usual:])) else len(header)


def _by_name(header: Row, cells: list[Row]) -> Roles:
    keys = [_key(name) for name in header]
    if "id" in keys and len(set(ids := cells[keys.index("id")])) == len(ids):
        keys[keys.index("id")] = ""  # It numbers the rows, not the users.
    roles = {}
    for role, aliases in ALIASES.items():
        if found := next((alias for alias in aliases.split() if alias in keys), None):
            roles[role] = keys.index(found)
    return roles


def _by_content(cells: list[Row], action: int | None) -> Roles:
    """User, game and hours, in that order unless their values say otherwise. Empty if it is unclear."""
    if action is None and len(cells) == 5 and set(cells[4]) == {"0"} and not _is_counter(cells[0]):
        action = 2  # The Kaggle layout, whatever became of its actions.
    rest = [at for at in range(len(cells)) if at != action]
    for is_spare in (lambda column: set(column) <= {"", "0", "0.0"}, _is_counter):
        for at in reversed(rest):
            if len(rest) > 3 and is_spare(cells[at]) and not (action == 2 and at in (0, 1, 3)):
                rest.remove(at)
    if action is not None and rest[:3] == [action - 2, action - 1, action + 1]:
        rest = rest[:3]
    if len(rest) != 3:
        return {}
    game = rest[1]
    if _share(cells[game], _is_number) > 0.5:
        game = max(
            [game, *rest], key=lambda at: _share(cells[at], lambda cell: _is_word(cell) and " " in cell)
        )
        if action is None and not any(map(_is_word, cells[game])):
            return {}
    user, hours = sorted((at for at in rest if at != game), key=lambda at: _share(cells[at], _is_fraction))
    if action is None and _share(cells[hours], _is_number) < 0.5:
        return {}
    return {"user_id": user, "game": game, "hours": hours} | ({} if action is None else {"action": action})


def _mapped(roles: Roles, mapping: dict[str, str], header: Row, width: int) -> Roles:
    keys = [_key(name) for name in header[:width]]
    chosen = {}
    for role, column in mapping.items():
        if column.isdigit() and 1 <= int(column) <= width:
            chosen[role] = int(column) - 1
        elif _key(column) in keys:
            chosen[role] = keys.index(_key(column))
        elif "user_id" in roles:
            raise SteamrecError(f"has no column {column!r}, which STEAMREC_COLUMNS names as {role}.")
    if chosen.keys() & {"hours", "minutes"}:
        roles = {role: at for role, at in roles.items() if role not in ("hours", "minutes")}
    return {role: at for role, at in roles.items() if at not in chosen.values()} | chosen


def _require_unit(name: str, column: Row) -> None:
    """Steam counts whole minutes and shows tenths of hours, so only a fraction gives the unit away."""
    if _key(name) in _UNITLESS and column and not any(map(_is_fraction, column)):
        raise SteamrecError(
            f"the column {name!r} could hold hours or minutes. "
            f"Set STEAMREC_COLUMNS to 'hours={name}' or 'minutes={name}'."
        )


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _share(column: Row, test: Callable[[str], bool]) -> float:
    return sum(map(test, column)) / max(len(column), 1)


def _is_action(cell: str) -> bool:
    return KEYWORDS.get(cell.lower()) in ("purchase", "play")


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def _is_word(cell: str) -> bool:
    return bool(cell) and not _is_number(cell)


def _is_fraction(cell: str) -> bool:
    return bool(re.fullmatch(r"\d*[.,]0*[1-9]\d*", cell))


def _is_counter(column: Row) -> bool:
    """A saved index: whole numbers that only rise."""
    numbers = [int(cell) for cell in column if re.fullmatch("[0-9]{1,9}", cell)]
    return len(numbers) == len(column) > 1 and numbers == sorted(set(numbers)) and numbers[0] < 10


_NAMES = {alias for aliases in ALIASES.values() for alias in aliases.split()}
