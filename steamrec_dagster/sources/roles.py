"""Which column plays which role. Where two could, or a unit is missing, the user is asked."""

from dataclasses import dataclass, field

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.sources import content, names
from steamrec_dagster.sources.content import Cells, Roles, mostly
from steamrec_dagster.sources.names import UNITS_PER_HOUR

NO_COLUMN = "none"
"""In STEAMREC_COLUMNS, this says that the source has no such column: `hours=none`."""

_LONGEST_APP_ID = 8
_ROUNDING_HOURS = 0.06  # Steam shows tenths of an hour.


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

    @property
    def declines_playtime(self) -> bool:
        return bool(self.declined & UNITS_PER_HOUR.keys())

    def label(self, position: int) -> str:
        """What to call a column in STEAMREC_COLUMNS."""
        return self.header[position] or str(position + 1)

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
    if "end" in head.roles and head.is_open("date"):
        head.roles["date"] = head.roles.pop("end")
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
    for spellings in ranks:
        if candidates := [position for position in head.named(spellings) if _suits(head, role, position)]:
            head.roles[role] = _only_one(head, role, candidates)
            return


def _suits(head: Head, role: str, position: int) -> bool:
    """Whether a column that has a role's name holds that role's kind of value."""
    name = names.key(head.header[position])
    cells = head.filled(position)
    is_date = not cells or mostly(content.is_date, cells)
    match role:
        case "review" if name in names.VAGUE_REVIEW_NAMES.split():
            return mostly(content.is_verdict, cells)
        case "app_id" if name in names.VAGUE_APP_ID_NAMES.split():
            return not mostly(content.is_word, cells)  # `_vague_ids` takes another store's ids as titles.
        case "date" if name in names.VAGUE_DATE_NAMES.split():
            return is_date
        case "date":
            return is_date or mostly(content.is_day_number, cells)
        case "time_of_day":
            return "date" in head.roles and mostly(content.is_clock_time, cells)
        case "end":
            return mostly(content.is_clock_time, cells) if "time_of_day" in head.roles else is_date
        case "last_played":
            return not cells or mostly(lambda cell: cell == "0" or content.is_date(cell), cells)
    return True


def _only_one(head: Head, role: str, candidates: list[int]) -> int:
    """The first candidate, provided that the others say the same. Only a log is worth a question."""
    first, *others = candidates
    if role == "user_id" or "user_id" in head.roles:
        for other in others:
            pairs = set(zip(head.columns[first], head.columns[other], strict=True))
            if not len(pairs) == len(set(head.columns[first])) == len(set(head.columns[other])):
                raise _which(head, {first: role, other: role})
    return first


def _which(head: Head, roles: dict[int, str]) -> SteamrecError:
    columns = " and ".join(f"column {position + 1} ({head.header[position]!r})" for position in roles)
    answers = " or ".join(f"{role}={position + 1}" for position, role in roles.items())
    role = next(iter(roles.values()))
    what = "the playtime" if role in UNITS_PER_HOUR else role
    return SteamrecError(f"{columns} could both be {what}. Say which: STEAMREC_COLUMNS={answers}")


def _playtime(head: Head) -> None:
    if head.has_playtime or head.declines_playtime:
        return
    units = {position: names.playtime_unit(head.header[position]) for position in head.free}
    with_unit = {position: unit for unit in UNITS_PER_HOUR for position in units if units[position] == unit}
    without_unit = [position for position in units if units[position] == ""]
    if "date" in head.roles:  # Then `hour` may be the time of day, and `value` without actions money.
        vague = head.named("value") if "action" in head.roles else []
    else:
        vague = head.named(names.VAGUE_HOURS_NAMES)

    if with_unit:
        _take_playtime(head, with_unit)
    elif {"date", "end"} <= head.roles.keys():
        return
    elif vague:
        head.roles["hours"] = vague[0]
    elif without_unit:
        _take_playtime(head, {position: _unnamed_unit(head, position) for position in without_unit})
    elif "play" in head.roles and not all(map(content.is_flag, head.filled(head.roles["play"]))):
        head.roles["hours"] = head.roles.pop("play")  # The log pivoted by action.


def _take_playtime(head: Head, units: dict[int, str]) -> None:
    """The first of these columns, provided that the others hold the same time in their own units."""
    first, *others = units
    for other in others:
        for one, two in zip(head.columns[first], head.columns[other], strict=True):
            if abs(_in_hours(one, units[first]) - _in_hours(two, units[other])) > _ROUNDING_HOURS:
                raise _which(head, {first: units[first], other: units[other]})
    head.roles[units[first]] = first


def _in_hours(cell: str, unit: str) -> float:
    try:
        return float(cell.replace(",", ".")) / UNITS_PER_HOUR[unit]
    except ValueError:
        return 0.0


def _unnamed_unit(head: Head, position: int) -> str:
    """Steam counts whole minutes and shows tenths of hours, so a fraction gives a total's unit away."""
    name = head.header[position]
    cells = head.filled(position)
    for exporter, unit in names.UNIT_OF_EXPORTER.items():
        if exporter in head.above.lower():
            return unit
    is_total = "play" in names.key(name) and not head.roles.keys() & {"date", "session"}
    is_as_steam_shows = is_total and any(map(content.is_fraction, cells))
    if not cells or is_as_steam_shows or mostly(content.is_duration, cells):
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
        _from_names(head, "game", (names.VAGUE_APP_ID_NAMES,))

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
