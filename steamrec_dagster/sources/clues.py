"""What the values in a column give away about it."""

import re
from collections.abc import Callable

from steamrec_dagster.sources.values import KEYWORDS

Row = list[str]
Roles = dict[str, int]

_NUMBER = re.compile(r"[+-]?\d[\d.,\s]*([eE][+-]?\d+)?")


def action_column(cells: list[Row]) -> int | None:
    """Known by its values, as headers call it anything, even `purchase` or `play`."""
    return next((at for at, column in enumerate(cells) if _share(column, is_action) > 0.5), None)


def by_content(cells: list[Row], action: int | None) -> Roles:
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
    if _share(cells[game], is_number) > 0.5:
        game = max(
            [game, *rest], key=lambda at: _share(cells[at], lambda cell: is_word(cell) and " " in cell)
        )
        if action is None and not any(map(is_word, cells[game])):
            return {}
    user, hours = sorted((at for at in rest if at != game), key=lambda at: _share(cells[at], is_fraction))
    if action is None and _share(cells[hours], is_number) < 0.5:
        return {}
    return {"user_id": user, "game": game, "hours": hours} | ({} if action is None else {"action": action})


def _share(column: Row, test: Callable[[str], bool]) -> float:
    return sum(map(test, column)) / max(len(column), 1)


def is_action(cell: str) -> bool:
    return KEYWORDS.get(cell.lower()) in ("purchase", "play")


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def is_word(cell: str) -> bool:
    return bool(cell) and not is_number(cell)


def is_fraction(cell: str) -> bool:
    return bool(re.fullmatch(r"\d*[.,]0*[1-9]\d*", cell))


def _is_counter(column: Row) -> bool:
    """A saved index: whole numbers that only rise."""
    numbers = [int(cell) for cell in column if re.fullmatch("[0-9]{1,9}", cell)]
    return len(numbers) == len(column) > 1 and numbers == sorted(set(numbers)) and numbers[0] < 10
