"""A table's layout: where its header is, how wide it is, and which column is which."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Literal

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.sources import names
from steamrec_dagster.sources.content import Cells, Roles, is_action, is_number
from steamrec_dagster.sources.names import UNITS_PER_HOUR
from steamrec_dagster.sources.options import ReadOptions, column_mapping
from steamrec_dagster.sources.questions import require_nothing_overlooked
from steamrec_dagster.sources.roles import Head, assign_roles

HEAD_ROWS = 500
"""How many rows it takes to tell a layout."""
MAX_TITLE_ROWS = 30
MIN_NAMES_IN_HEADER = 2
EVENT_WIDTH = 3  # A line with fewer cells above a table of user, game and hours is a title.
MAX_NAMES_SHOWN = 20

Kind = Literal["log", "catalog", "unrelated", "unknown"]
HoursKind = Literal["totals", "sessions"]


@dataclass(frozen=True)
class Layout:
    roles: Roles
    """The position of each role's column. Those from `width` on are the keys of a Hive partition."""
    header: Cells
    """Empty if there is none."""
    width: int
    skip: int = 0
    """Lines above the first row."""
    separator: str = ""
    partition_keys: tuple[str, ...] = ()

    @property
    def kind(self) -> Kind:
        has_user = "user_id" in self.roles
        has_game = bool(self.roles.keys() & {"game", "app_id"})
        if has_user and has_game:
            return "log"
        if not (has_user or has_game) or self.unit or "action" in self.roles:
            return "unknown"
        return "catalog" if "game" in self.roles and len(self.roles) > 1 else "unrelated"

    @property
    def stored_roles(self) -> Roles:
        """The roles whose columns are in the file itself."""
        return {role: position for role, position in self.roles.items() if position < self.width}

    @property
    def unit(self) -> str | None:
        """The role of the column of playtime, if there is one."""
        return next((unit for unit in UNITS_PER_HOUR if unit in self.roles), None)

    @property
    def has_hours(self) -> bool:
        return bool(self.unit) or {"date", "end"} <= self.roles.keys()

    @property
    def tells_actions(self) -> bool:
        """False if a row says only that a user has to do with a game, and not what."""
        return self.has_hours or bool(self.roles.keys() & {"action", "purchase", "play", "review"})

    @property
    def hours_kind(self) -> HoursKind | None:
        """What the columns' names say, unless they say nothing or both."""
        playtime = self._key(self.unit)
        date = self._key("date")
        sessions = (
            re.search(names.SAYS_SESSIONS, playtime)
            or re.search(names.SAYS_SESSIONS, self._key("session"))
            or "end" in self.roles
            or date in names.SESSION_START_NAMES.split()
        )
        totals = (
            re.search(names.SAYS_TOTALS, playtime)
            or self.roles.keys() & {"review", "purchase", "play", "last_played"}
            or date in names.SNAPSHOT_NAMES.split()
        )
        if bool(sessions) == bool(totals):
            return None
        return "sessions" if sessions else "totals"

    @property
    def lines_above(self) -> int:
        """The lines of any title above the table."""
        return max(self.skip - bool(self.header), 0)

    def fits(self, first_row: Cells) -> bool:
        """Whether a file that starts with `first_row` has this layout too."""
        if self.header:
            return self.skip == 1 and first_row == self.header
        action = self.stored_roles.get("action")
        is_alike = self.skip == 0 and len(first_row) == self.width
        return is_alike and action is not None and is_action(first_row[action])

    def describe(self) -> str:
        in_order = sorted(self.roles.items(), key=lambda item: item[1])
        taken = [f"{role} from {self._label(position)}" for role, position in in_order]
        ignored = [
            self._label(position) for position in range(self.width) if position not in self.roles.values()
        ]
        if len(ignored) > MAX_NAMES_SHOWN:
            ignored[MAX_NAMES_SHOWN:] = [f"and {len(ignored) - MAX_NAMES_SHOWN} more"]
        return f"Columns: {', '.join(taken)}." + (f" Ignored: {', '.join(ignored)}." if ignored else "")

    def not_a_log(self) -> SteamrecError:
        needs = {"user_id": {"user_id"}, "game": {"game", "app_id"}}
        missing = [role for role, any_of in needs.items() if not self.roles.keys() & any_of]
        # A header of which nothing is known may be a row of data, and is not to be quoted in an alert.
        is_named = self.header and self.roles
        among = (
            f"the header {', '.join(self.header[:MAX_NAMES_SHOWN])!r}"
            if is_named
            else f"its {self.width} columns"
        )
        asked = [*missing, *([] if self.roles else ["hours"])]
        return SteamrecError(
            f"found no column for {' or '.join(missing)} in {among}. If it is a play log, give each column's "
            f"name or position: STEAMREC_COLUMNS={','.join(f'{role}=...' for role in asked)}"
        )

    def _name(self, position: int) -> str:
        if position >= self.width:
            return self.partition_keys[position - self.width]
        return self.header[position] if position < len(self.header) else ""

    def _label(self, position: int) -> str:
        return repr(self._name(position)) if self._name(position) else f"column {position + 1}"

    def _key(self, role: str | None) -> str:
        return names.key(self._name(self.roles[role])) if role in self.roles else ""


def layout_of_text(
    rows: list[Cells], options: ReadOptions, partitions: dict[str, str], separator: str = ""
) -> Layout:
    """The layout of a text file or a sheet that starts with `rows`. It may have a title, and no header."""
    start, has_header = _find_first_line(rows, options)
    header = rows[start] if has_header else []
    skip = start + 1 if has_header else start
    body = [row for row in rows[skip:] if any(row)]
    width = _width(header, body)
    columns = [[row[position] for row in body if len(row) == width] for position in range(width)]
    above = " ".join(cell for row in rows[:start] for cell in row)
    padded = [*header, *[""] * width][:width]
    roles = _roles(Head(padded, columns, above), options, partitions)
    return Layout(roles, header, width, skip, separator, tuple(partitions))


def layout_of_columns(
    header: Cells, columns: list[Cells], options: ReadOptions, partitions: dict[str, str]
) -> Layout:
    """The layout of a container that names its columns. `columns` has the first cells of each."""
    roles = _roles(Head(header, columns, above=""), options, partitions)
    return Layout(roles, header, len(header), partition_keys=tuple(partitions))


def is_header(row: Cells, options: ReadOptions) -> bool:
    return _names_known(row, options) >= MIN_NAMES_IN_HEADER


def _roles(head: Head, options: ReadOptions, partitions: dict[str, str]) -> Roles:
    """A partition counts as one more column, unless the file has a column of that name itself."""
    own_names = set(map(names.key, head.header))
    rows = len(head.columns[0]) if head.columns else 0
    if any(head.header):
        for name, value in partitions.items():
            is_repeated = names.key(name) in own_names
            head.header = [*head.header, "" if is_repeated else name]
            head.columns = [*head.columns, [""] * rows if is_repeated else [value] * rows]
        return _assign(head, options)
    roles = _assign(head, options)
    actions = [
        len(head.header) + index for index, value in enumerate(partitions.values()) if is_action(value)
    ]
    return {"action": actions[0]} | roles if actions else roles


def _assign(head: Head, options: ReadOptions) -> Roles:
    roles = assign_roles(head, column_mapping(options.columns))
    require_nothing_overlooked(head)
    return roles


def _names_known(row: Cells, options: ReadOptions) -> int:
    mapped = {
        names.key(column) for column in column_mapping(options.columns).values() if not column.isdigit()
    }
    words = [cell for cell in row if cell and not is_number(cell) and not is_action(cell)]
    return sum(names.is_known(word) or names.key(word) in mapped for word in words)


def _find_first_line(rows: list[Cells], options: ReadOptions) -> tuple[int, bool]:
    """The index of the table's first line, below any title, and whether that line is a header."""
    first_event = next(
        (index for index, row in enumerate(rows[:MAX_TITLE_ROWS]) if _is_event(row)), MAX_TITLE_ROWS
    )
    known = [_names_known(row, options) for row in rows[: first_event + 1]]
    if max(known) >= MIN_NAMES_IN_HEADER:
        return known.index(max(known)), True

    filled = [[cell for cell in row if cell] for row in rows]
    usual_width = Counter(len(row) for row in filled if row).most_common(1)[0][0]
    start = next(
        index for index, row in enumerate(filled) if not _is_title(row, min(usual_width, EVENT_WIDTH))
    )
    first = filled[start]
    # pandas numbers the columns that have no names.
    is_numbered = len(first) >= EVENT_WIDTH and first == [str(index) for index in range(len(first))]
    return start, is_numbered or not any(is_number(cell) or is_action(cell) for cell in first)


def _is_event(row: Cells) -> bool:
    return any(map(is_action, row)) and any(map(is_number, row))


def _is_title(cells: Cells, table_width: int) -> bool:
    return len(cells) < table_width and not any(map(is_number, cells[:1])) and not any(map(is_action, cells))


def _width(header: Cells, body: list[Cells]) -> int:
    """Fields per row. Rows may outnumber or fall short of the header by columns that say nothing."""
    if not body:
        return len(header)
    usual = Counter(map(len, body)).most_common(1)[0][0]
    surplus = {cell for row in body if len(row) == usual for cell in row[len(header) :]}
    unnamed_cells_are_empty = surplus <= {"", "0"}
    unfilled_names_are_empty = not any(header[usual:])
    if header and not (unnamed_cells_are_empty and unfilled_names_are_empty):
        return len(header)
    return usual
