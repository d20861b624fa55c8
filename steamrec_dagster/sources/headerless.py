"""Tells columns apart by what they hold, for a log whose header is missing or unknown."""

import re
from collections.abc import Callable

from steamrec_dagster.sources.values import KEYWORDS

Cells = list[str]
Roles = dict[str, int]

KAGGLE_ROLES = {"user_id": 0, "game": 1, "action": 2, "hours": 3}
"""Its fifth column is always 0."""

_NUMBER = re.compile(r"[+-]?\d[\d.,\s]*([eE][+-]?\d+)?")
_FRACTION = re.compile(r"\d*[.,]0*[1-9]\d*")


def action_column(columns: list[Cells]) -> int | None:
    """Known by its values, as headers call it anything, even `purchase` or `play`."""
    return next((position for position, cells in enumerate(columns) if _mostly(is_action, cells)), None)


def roles_by_content(columns: list[Cells]) -> Roles:
    """User, game and hours, in that order unless their values say otherwise. Empty if it is unclear."""
    action = action_column(columns)
    if action is None and len(columns) == 5 and set(columns[4]) == {"0"} and not _is_index(columns[0]):
        action = KAGGLE_ROLES["action"]  # Its actions are all unknown, and will be quarantined.
    others = _three_besides(action, columns)
    if len(others) != 3:
        return {}

    game = others[1]
    if _mostly(is_number, columns[game]):
        game = max([game, *others], key=lambda position: _share(_is_phrase, columns[position]))
    others.remove(game)
    user, hours = sorted(others, key=lambda position: _share(is_fraction, columns[position]))
    roles = {"user_id": user, "game": game, "hours": hours}
    if action is not None:
        return roles | {"action": action}
    is_plausible = any(map(is_word, columns[game])) and _share(is_number, columns[hours]) >= 0.5
    return roles if is_plausible else {}


def is_action(cell: str) -> bool:
    return KEYWORDS.get(cell.lower()) in ("purchase", "play")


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
        indexes = [position for position in reversed(others) if _is_index(columns[position])]
        spare = (empty + indexes)[: max(len(others) - 3, 0)]
        others = [position for position in others if position not in spare]
    if action is not None and others[:3] == [action - 2, action - 1, action + 1]:
        return others[:3]
    return others


def _is_index(cells: Cells) -> bool:
    """Whole numbers that start low and only rise."""
    numbers = [int(cell) for cell in cells if re.fullmatch("[0-9]{1,9}", cell)]
    return len(numbers) == len(cells) > 1 and numbers == sorted(set(numbers)) and numbers[0] < 10


def _is_phrase(cell: str) -> bool:
    return is_word(cell) and " " in cell


def _share(test: Callable[[str], bool], cells: Cells) -> float:
    return sum(map(test, cells)) / max(len(cells), 1)


def _mostly(test: Callable[[str], bool], cells: Cells) -> bool:
    return _share(test, cells) > 0.5
