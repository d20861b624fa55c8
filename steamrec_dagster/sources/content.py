"""What the first cells of a column give away about it, for where its name is missing, unknown or vague."""

import re
from collections.abc import Callable

from steamrec_dagster.sources.values import ACTIONS, DURATION, KEYWORDS, NOT_SET

Cells = list[str]
Roles = dict[str, int]

KAGGLE_ROLES = {"user_id": 0, "game": 1, "action": 2, "hours": 3}
"""Its fifth column is always 0."""

_NUMBER = re.compile(r"[+-]?\d[\d.,\s]*([eE][+-]?\d+)?")
_FRACTION = re.compile(r"\d*[.,]0*[1-9]\d*")
_DATE = re.compile(
    r"""\d{4}[-/.]\d\d?[-/.]\d          # 2024-03-01
    | \d\d?[-/.]\d\d?[-/.]\d\d          # 01/03/2024
    | \d{8}                             # 20240301, or an epoch
    | .{0,8}[A-Za-z]{3}.{0,24}\d{4}     # March 1, 2024
    """,
    re.VERBOSE,
)
_DAY_NUMBER = re.compile(r"[345]\d{4}(\.\d+)?")
_CLOCK_TIME = re.compile(r"\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[AP]M)?")
_LIST = re.compile(r"""\[\s*(u?['"{].*|\d[\d\s,]*)?\]""", re.DOTALL)


def action_column(columns: list[Cells]) -> int | None:
    """Known by its values, as headers call it anything, even `purchase` or `play`."""
    return next((position for position, cells in enumerate(columns) if mostly(is_action, cells)), None)


def guess_roles(columns: list[Cells]) -> Roles:
    """User, game and hours, in that order unless their values say otherwise. Empty if it is unclear."""
    action = action_column(columns)
    if action is None and len(columns) == 5 and set(columns[4]) == {"0"} and not is_index(columns[0]):
        action = KAGGLE_ROLES["action"]  # Its actions are all unknown, and will be quarantined.
    others = _three_besides(action, columns)
    if len(others) != 3:
        return {}

    game = others[1]
    if mostly(is_number, columns[game]):
        game = max([game, *others], key=lambda position: _share(_is_phrase, columns[position]))
    others.remove(game)
    user, hours = sorted(others, key=lambda position: _share(is_fraction, columns[position]))
    roles = {"user_id": user, "game": game, "hours": hours}
    if action is not None:
        return roles | {"action": action}
    is_plausible = any(map(is_word, columns[game])) and _share(is_number, columns[hours]) >= 0.5
    return roles if is_plausible else {}


def is_action(cell: str) -> bool:
    return KEYWORDS.get(re.sub("[_-]", " ", cell.lower())) in ACTIONS


def is_flag(cell: str) -> bool:
    return KEYWORDS.get(cell.lower()) in ("true", "false")


def is_verdict(cell: str) -> bool:
    """Such as `Recommended`. A 1 could be a number of stars."""
    return is_flag(cell) and is_word(cell)


def is_date(cell: str) -> bool:
    return bool(_DATE.match(cell))


def is_day_number(cell: str) -> bool:
    """As spreadsheets count dates."""
    return bool(_DAY_NUMBER.fullmatch(cell))


def is_duration(cell: str) -> bool:
    return bool(re.fullmatch(DURATION, cell))


def is_list(cell: str) -> bool:
    return bool(_LIST.fullmatch(cell))


def is_set(cell: str) -> bool:
    """Whether a flag is on, or a column such as `refunded_at` is filled."""
    return KEYWORDS.get(cell.lower(), cell.lower()) not in NOT_SET


def is_clock_time(cell: str) -> bool:
    return bool(_CLOCK_TIME.fullmatch(cell))


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def is_word(cell: str) -> bool:
    return bool(cell) and not is_number(cell)


def is_fraction(cell: str) -> bool:
    return bool(_FRACTION.fullmatch(cell))


def _three_besides(action: int | None, columns: list[Cells]) -> list[int]:
    """The other columns, less empty ones, an index, and any that follow user, game, action and value."""
    others = [position for position in range(len(columns)) if position != action]
    if action != KAGGLE_ROLES["action"]:
        empty = [position for position in reversed(others) if set(columns[position]) <= {"", "0", "0.0"}]
        indexes = [position for position in reversed(others) if is_index(columns[position])]
        spare = (empty + indexes)[: max(len(others) - 3, 0)]
        others = [position for position in others if position not in spare]
    if action is not None and others[:3] == [action - 2, action - 1, action + 1]:
        return others[:3]
    return others


def is_index(cells: Cells) -> bool:
    """Whole numbers that start low and only rise."""
    numbers = [int(cell) for cell in cells if re.fullmatch("[0-9]{1,9}", cell)]
    return len(numbers) == len(cells) > 1 and numbers == sorted(set(numbers)) and numbers[0] < 10


def _is_phrase(cell: str) -> bool:
    return is_word(cell) and " " in cell


def _share(test: Callable[[str], bool], cells: Cells) -> float:
    return sum(map(test, cells)) / max(len(cells), 1)


def mostly(test: Callable[[str], bool], cells: Cells) -> bool:
    return _share(test, cells) > 0.5
