"""Which games pass a list's filters."""

import re
from collections.abc import Iterator
from difflib import get_close_matches

import numpy as np
import pandas as pd

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.serving.options import SEPARATOR, Filters, split_values
from steamrec_dagster.serving.titles import Titles
from steamrec_dagster.titles import match_key

APP_IDS = re.compile("[0-9, ]+")
NEEDS_CATALOG = "Set STEAMREC_CATALOG to a catalogue that has them, and run again."


class FilterIndex:
    def __init__(self, games: pd.DataFrame, titles: Titles) -> None:
        self._titles = titles
        self._genres = _Labels("genre", games["genres"])
        self._tags = _Labels("tag", games["tags"])
        self._prices = games["price"].to_numpy(float)
        self._years = games["year"].to_numpy(float)

    def allowed(self, filters: Filters) -> np.ndarray:
        """(games,) An excluded game that is not known changes nothing."""
        allowed = _between(self._prices, filters.min_price, filters.max_price, "prices")
        allowed &= _between(self._years, filters.min_year, filters.max_year, "years")
        allowed &= self._genres.has_any(filters.genre or [])
        allowed &= self._tags.has_any(filters.tag or [])
        for game in self._excluded(filters):
            allowed[self._titles.matches(game)] = False
        return allowed

    def unknown_exclusions(self, filters: Filters) -> list[str]:
        return [str(game) for game in self._excluded(filters) if not self._titles.matches(game)]

    def _excluded(self, filters: Filters) -> Iterator[int | str]:
        """One text may hold several games, unless it is itself a title, such as `STEINS;GATE`."""
        for game in filters.exclude or ():
            if isinstance(game, int) or (SEPARATOR in game and self._titles.matches(game)):
                yield game
            elif APP_IDS.fullmatch(game):
                yield from split_values(game.replace(",", SEPARATOR))
            else:
                yield from split_values(game)


class _Labels:
    """The games of each genre, or of each tag. Case and punctuation do not matter."""

    def __init__(self, kind: str, joined: pd.Series) -> None:
        self._kind = kind
        self._n_games = len(joined)
        labels = joined[joined != ""].str.split(";").explode()
        self._games = {str(label): games.to_numpy() for label, games in labels.groupby(labels).groups.items()}
        self._spellings: dict[str, list[str]] = {}
        for label in self._games:
            self._spellings.setdefault(match_key(label), []).append(label)

    def has_any(self, texts: list[str]) -> np.ndarray:
        """(games,) If the texts name no label, every game passes."""
        labels = split_values(SEPARATOR.join(texts))
        marked = np.full(self._n_games, not labels)
        for label in labels:
            for spelling in self._spellings_of(label):
                marked[self._games[spelling]] = True
        return marked

    def _spellings_of(self, label: str) -> list[str]:
        key = match_key(label)
        if key in self._spellings:
            return self._spellings[key]
        if not self._spellings:
            raise SteamrecError(f"No {self._kind}s are known. {NEEDS_CATALOG}")
        near = [repr(self._spellings[other][0]) for other in get_close_matches(key, self._spellings)]
        suggestion = f" Did you mean {', '.join(near)}?" if near else ""
        raise SteamrecError(f"No game has the {self._kind} {label!r}.{suggestion}")


def _between(values: np.ndarray, lowest: float | None, highest: float | None, what: str) -> np.ndarray:
    if lowest is None and highest is None:
        return np.ones(len(values), bool)
    if np.isnan(values).all():
        raise SteamrecError(f"No {what} are known. {NEEDS_CATALOG}")
    return (values >= (lowest or 0)) & (values <= (np.inf if highest is None else highest))
