"""Columns that would be ignored, although they may change the result. The user has to say what they are."""

import re

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.sources import content, names
from steamrec_dagster.sources.content import mostly
from steamrec_dagster.sources.roles import NO_COLUMN, Head

MAX_STATUSES = 10  # A column with more distinct values is free text.


def require_nothing_overlooked(head: Head) -> None:
    games = [head.roles[role] for role in ("game", "app_id") if role in head.roles]
    if "user_id" not in head.roles or not games:
        return
    if any(mostly(content.is_list, head.filled(position)) for position in games):
        raise SteamrecError("has a list of games in each row. Export one row for each user and game.")
    if "action" not in head.declined:
        _require_no_hidden_actions(head)
    has_span = {"date", "end"} <= head.roles.keys()
    if not (head.has_playtime or has_span or head.declines_playtime):
        _require_no_hidden_span(head)
        _require_no_hidden_playtime(head)


def _require_no_hidden_actions(head: Head) -> None:
    """Ignoring such a column would turn refunds and wishes into purchases."""
    for position in head.free:
        cells = set(head.filled(position))
        column = head.label(position)
        is_status = len(cells) <= MAX_STATUSES
        if is_status and any(re.fullmatch(names.NOT_OWNING, names.key(cell)) for cell in cells):
            advice = f"'action={column}'"
        elif re.search(names.NOT_OWNING, names.key(head.header[position])) and any(
            map(content.is_set, cells)
        ):
            advice = f"'refund={column}' or 'wishlist={column}'"
        else:
            continue
        raise SteamrecError(
            f"the column {column!r} seems to tell of refunds or wishes. Set STEAMREC_COLUMNS to {advice}, "
            f"or to 'action={NO_COLUMN}' to ignore it."
        )


def _require_no_hidden_span(head: Head) -> None:
    moments = [position for position in head.free if _holds_moments(head, position)]
    if "date" in head.roles and names.key(head.header[head.roles["date"]]) in names.START_NAMES.split():
        moments.insert(0, head.roles["date"])
    if len(moments) > 1:
        start, end = map(head.label, moments[:2])
        raise SteamrecError(
            f"has no known column of playtime, but {start!r} and {end!r} may be a start and an end. Set "
            f"STEAMREC_COLUMNS to 'date={start},end={end}', or else to 'hours={NO_COLUMN}'."
        )


def _require_no_hidden_playtime(head: Head) -> None:
    """A log has no hours only if each of its other numbers is known to be something else."""
    for position in head.free:
        name = names.key(head.header[position])
        cells = head.filled(position)
        is_explained = (
            re.search(names.IS_NO_PLAYTIME, name)
            or (content.is_index(cells) and not name)
            or _holds_moments(head, position)
            or all(map(content.is_flag, cells))
        )
        is_amount = mostly(content.is_number, cells) or mostly(content.is_duration, cells)
        if (is_amount or re.search(names.MAY_BE_PLAYTIME, name)) and not is_explained:
            column = head.label(position)
            raise SteamrecError(
                f"has no known column of playtime, but {column!r} may be one. Set STEAMREC_COLUMNS to "
                f"'hours={column}', 'minutes={column}' or 'seconds={column}', or else to 'hours={NO_COLUMN}'."
            )


def _holds_moments(head: Head, position: int) -> bool:
    """A long number is an epoch only under a name that does not say otherwise."""
    is_other = re.search(names.IS_NO_PLAYTIME, names.key(head.header[position]))
    return not is_other and mostly(content.is_date, head.filled(position))
