"""Which column plays which role. Where two could, or a unit is missing, the user is asked."""

import re
from dataclasses import dataclass, field

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.sources import content, names
from steamrec_dagster.sources.content import Cells, Roles, mostly
from steamrec_dagster.sources.names import UNITS_PER_HOUR

NO_COLUMN = "none"
"""In STEAMREC_COLUMNS, this says that the source has no such column: `hours=none`."""

# These names mean other things too, so they count only over the right kind of value.
_MUST_HOLD = {
    "date": content.is_date,
    "end": content.is_date,
    "last_played": lambda cell: cell == "0" or content.is_date(cell),
}
_LONGEST_APP_ID = 8


@dataclass
class Head:
    """The top of a table, and the roles that its columns have been given so far."""

    header: Cells
    """As many names as there are columns. They are empty if there is no header."""
    columns: list[Cells]
    above: str
    """The text above the header."""
    roles: Roles = field(default_factory=dict)
    declined: set[str] = field(default_factory=set)
    """The roles that the user has set to `none`."""

    @property
    def has_playtime(self) -> bool:
        return bool(self.roles.keys() & UNITS_PER_HOUR)

    @property
    def free(self) -> list[int]:
        return [position for position in range(len(self.header)) if position not in self.roles.values()]

    def is_open(self, role: str) -> bool:
        return role not in self.roles and role not in self.declined

    def named(self, spellings: str) -> list[int]:
        """The free columns with one of these names, in the order of the names."""
        keys = {position: names.key(self.header[position]) for position in self.free}
        return [position for name in spellings.split() for position in keys if keys[position] == name]

    def filled(self, position: int) -> Cells:
        return [cell for cell in self.columns[position] if cell and cell.lower() != "nan"]


def assign_roles(head: Head, mapping: dict[str, str]) -> Roles:
    """`mapping` is STEAMREC_COLUMNS, which outranks the header's names, which outrank the values."""
    _from_mapping(head, mapping)
    action = content.action_column(head.columns)
    if action in head.free and head.is_open("action"):
        head.roles["action"] = action
    for role, ranks in names.LOG_NAMES.items():
        _from_names(head, role, ranks)
    _playtime(head)
    _vague_ids(head)
    _from_content(head)
    if "user_id" not in head.roles:
        for role, ranks in names.CATALOG_NAMES.items():
            _from_names(head, role, ranks)
        return head.roles
    _dates(head)
    _require_no_hidden_playtime(head)
    return head.roles


def is_catalog_header(header: Cells) -> bool:
    keys = set(map(names.key, header))
    has_user = any(keys & set(rank.split()) for rank in names.LOG_NAMES["user_id"])
    return not has_user and any(keys & set(ranks[0].split()) for ranks in names.CATALOG_NAMES.values())


def _from_mapping(head: Head, mapping: dict[str, str]) -> None:
    """The mapping is meant for the log, so a catalogue beside it need not have its columns."""
    keys = list(map(names.key, head.header))
    for role, column in mapping.items():
        if column.isdigit() and 1 <= int(column) <= len(keys):
            if not is_catalog_header(head.header):
                head.roles[role] = int(column) - 1
        elif names.key(column) in keys:
            head.roles[role] = keys.index(names.key(column))
        elif column.lower() == NO_COLUMN:
            head.declined.add(role)
        elif "user_id" in head.roles or any(map(head.named, names.LOG_NAMES["user_id"])):
            raise SteamrecError(f"has no column {column!r}, which STEAMREC_COLUMNS names as {role}.")


def _from_names(head: Head, role: str, ranks: tuple[str, ...]) -> None:
    if not head.is_open(role):
        return
    for rank, spellings in enumerate(ranks):
        candidates = [position for position in head.named(spellings) if _suits(head, role, rank, position)]
        if candidates:
            head.roles[role] = _only_one(head, role, candidates)
            return


def _suits(head: Head, role: str, rank: int, position: int) -> bool:
    cells = head.filled(position)
    if role == "review" and rank > 0:
        return mostly(content.is_verdict, cells)
    if role == "app_id" and rank > 0 and mostly(content.is_word, cells):
        return False  # Another store's ids, which `_vague_ids` takes as names.
    return not cells or role not in _MUST_HOLD or mostly(_MUST_HOLD[role], cells)


def _only_one(head: Head, role: str, candidates: list[int]) -> int:
    """The first candidate, provided that the others say the same. Only a log is worth a question."""
    first, *others = candidates
    is_log = role == "user_id" or "user_id" in head.roles or role in UNITS_PER_HOUR
    for other in others:
        pairs = set(zip(head.columns[first], head.columns[other], strict=True))
        if role in UNITS_PER_HOUR:
            agree = all(one == two for one, two in pairs)
        else:
            agree = len(pairs) == len(set(head.columns[first])) == len(set(head.columns[other]))
        if is_log and not agree:
            raise SteamrecError(
                f"column {first + 1} ({head.header[first]!r}) and column {other + 1} "
                f"({head.header[other]!r}) could both be {role}. Say which: "
                f"STEAMREC_COLUMNS={role}={first + 1} or {role}={other + 1}"
            )
    return first


def _playtime(head: Head) -> None:
    if head.has_playtime or head.declined & UNITS_PER_HOUR.keys():
        return
    units = {position: names.playtime_unit(head.header[position]) for position in head.free}
    for unit in UNITS_PER_HOUR:
        if candidates := [position for position in units if units[position] == unit]:
            head.roles[unit] = _only_one(head, unit, candidates)
            return
    if {"date", "end"} <= head.roles.keys():
        return
    if candidates := head.named(" ".join(names.VAGUE_HOURS_NAMES)):
        head.roles["hours"] = candidates[0]
    elif candidates := [position for position in units if units[position] == ""]:
        position = _only_one(head, "hours", candidates)
        head.roles[_unnamed_unit(head, position)] = position
    elif "play" in head.roles and not all(map(content.is_flag, head.filled(head.roles["play"]))):
        head.roles["hours"] = head.roles.pop("play")  # The log pivoted by action.


def _unnamed_unit(head: Head, position: int) -> str:
    """Steam counts whole minutes and shows tenths of hours, so a fraction gives a playtime's unit away."""
    name = head.header[position]
    cells = head.filled(position)
    for exporter, unit in names.UNIT_OF_EXPORTER.items():
        if exporter in head.above.lower():
            return unit
    is_as_steam_shows = "play" in names.key(name) and any(map(content.is_fraction, cells))
    if not cells or is_as_steam_shows or mostly(content.is_clock_time, cells):
        return "hours"
    raise SteamrecError(
        f"the column {name!r} could hold hours, minutes or seconds. "
        f"Set STEAMREC_COLUMNS to 'hours={name}', 'minutes={name}' or 'seconds={name}'."
    )


def _vague_ids(head: Head) -> None:
    """`id` is whichever of the user and the game has no column yet, unless it numbers the rows."""
    is_event = head.has_playtime or "action" in head.roles
    if "user_id" in head.roles and not is_event and _holds_app_ids(head, head.roles["user_id"]):
        head.roles.setdefault("app_id", head.roles.pop("user_id"))
    if not head.roles.keys() & {"game", "app_id"}:
        _from_names(head, "game", names.LOG_NAMES["app_id"])

    for position in head.named("id")[:1]:
        cells = head.filled(position)
        if head.is_open("user_id") and is_event and len(set(cells)) < len(cells):
            head.roles["user_id"] = position
        elif not content.is_index(cells) and not ({"user_id", "game"} <= head.roles.keys()):
            role = "app_id" if mostly(content.is_number, cells) else "game"
            if head.is_open(role) and "app_id" not in head.roles:
                head.roles[role] = position


def _holds_app_ids(head: Head, position: int) -> bool:
    """Some catalogues call the app id `steam_id`. A user's Steam id is far longer."""
    others = [name for index, name in enumerate(head.header) if index != position]
    is_short = all(len(cell) <= _LONGEST_APP_ID for cell in head.columns[position])
    is_unique = len(set(head.columns[position])) == len(head.columns[position])
    return (
        names.key(head.header[position]) == "steamid" and is_catalog_header(others) and is_short and is_unique
    )


def _from_content(head: Head) -> None:
    if head.declined or (head.has_playtime and "user_id" in head.roles and "game" in head.roles):
        return
    guess = content.guess_roles(head.columns)
    if not guess or not head.roles.items() <= guess.items():
        return
    # An unknown name may be that of a rating or a count, so it takes actions and fractions to overrule it.
    is_convincing = "action" in head.roles and any(map(content.is_fraction, head.columns[guess["hours"]]))
    if is_convincing or not any(map(content.is_word, head.header)):
        head.roles = guess


def _dates(head: Head) -> None:
    if "end" in head.roles and head.is_open("date"):
        head.roles["date"] = head.roles.pop("end")
    if "date" in head.roles and head.is_open("session"):
        # A time of day beside the date tells the sessions of one day apart, as an id would.
        for position in head.named(f"time {names.START_NAMES}")[:1]:
            if mostly(content.is_clock_time, head.filled(position)):
                head.roles["session"] = position


def _require_no_hidden_playtime(head: Head) -> None:
    """A log is read as one without hours only if none of its other columns looks like them."""
    has_span = {"date", "end"} <= head.roles.keys()
    has_game = bool(head.roles.keys() & {"game", "app_id"})
    if head.has_playtime or has_span or head.declined & UNITS_PER_HOUR.keys() or not has_game:
        return
    for position in head.free:
        name = names.key(head.header[position])
        cells = head.filled(position)
        is_amount = mostly(content.is_number, cells) or mostly(content.is_clock_time, cells)
        is_suspect = re.search(names.MAY_BE_PLAYTIME, name) or any(map(content.is_fraction, cells))
        if is_amount and is_suspect and not re.search(names.IS_NO_PLAYTIME, name):
            column = head.header[position] or position + 1
            raise SteamrecError(
                f"has no known column of playtime, but {column!r} may be one. Set STEAMREC_COLUMNS to "
                f"'hours={column}', 'minutes={column}' or 'seconds={column}', or else to 'hours={NO_COLUMN}'."
            )
