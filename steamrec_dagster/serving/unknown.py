"""What happens to a user or a game that a version does not know."""

from typing import Literal

from steamrec_dagster.errors import SteamrecError

OnUnknown = Literal["raise", "skip", "popular"]
"""`skip` leaves them out. `popular` does the same for games, and gives users the charts."""

MAX_NAMED = 3


class UnknownError(SteamrecError):
    """No user or game has this name."""


class UnknownWarning(UserWarning):
    """Some users or games were not known, and the call went on without them."""


def first_few(names: list[str]) -> str:
    more = ", …" if len(names) > MAX_NAMED else ""
    return ", ".join(names[:MAX_NAMED]) + more
