"""From what a person types to a game's number, which is its row in the games table."""

from collections import defaultdict
from collections.abc import Iterable
from difflib import get_close_matches

import pandas as pd

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.titles import UNTITLED_PREFIX, match_key

MAX_PROBLEMS_SHOWN = 5
MAX_SUGGESTIONS = 5
SUGGESTIONS_OF_A_KIND = 3
MIN_SIMILARITY = 0.75
MIN_FRAGMENT_LENGTH = 3


class Titles:
    """An index of the games table by title, match key and app id."""

    def __init__(self, games: pd.DataFrame) -> None:
        self.names: list[str] = games["title"].tolist()
        self._in_log: list[bool] = games["in_log"].tolist()
        self._by_title = {title: number for number, title in enumerate(self.names)}
        self._by_key = _index_by_key(games)
        app_ids = games["app_id"].dropna().drop_duplicates()
        self._by_app_id = dict(zip(app_ids.tolist(), app_ids.index.tolist(), strict=True))

    def find_all(self, titles: Iterable[object]) -> list[int]:
        """Case and punctuation do not matter. Anything less certain raises, with suggestions."""
        numbers = []
        unclear = []
        for title in map(str, titles):
            matches = self._matches(title)
            if len(matches) == 1:
                numbers.append(matches[0])
            else:
                unclear.append(title)
        if unclear:
            raise SteamrecError(" ".join(map(self._describe_problem, unclear[:MAX_PROBLEMS_SHOWN])))
        return numbers

    def lookup(self, title: object, app_id: object) -> int | None:
        """The game in a row of a library, of which either field may be missing."""
        number = self._by_app_id.get(app_id)
        if number is not None and self._in_log[number]:
            return int(number)
        matches = self._matches(title if isinstance(title, str) else f"{UNTITLED_PREFIX}{app_id}")
        return matches[0] if len(matches) == 1 else number

    def _matches(self, title: str) -> list[int]:
        """An exact title wins, and then the log's games win over the catalogue's."""
        if title in self._by_title:
            return [self._by_title[title]]
        matches = self._by_key.get(match_key(title), [])
        return [number for number in matches if self._in_log[number]] or matches

    def _describe_problem(self, title: str) -> str:
        suggestions = self._matches(title)
        if suggestions:
            problem = f"{title!r} could be several games."
        else:
            problem = f"No game is called {title!r}."
            suggestions = self._near_misses(match_key(title))
        if not suggestions:
            return problem
        return f"{problem} Did you mean {', '.join(repr(self.names[number]) for number in suggestions)}?"

    def _near_misses(self, key: str) -> list[int]:
        """Games whose titles contain `key`, then those that are spelled nearly like it."""
        keys = []
        if len(key) >= MIN_FRAGMENT_LENGTH:
            keys += [other for other in self._by_key if key in other][:SUGGESTIONS_OF_A_KIND]
        keys += get_close_matches(key, self._by_key, n=SUGGESTIONS_OF_A_KIND, cutoff=MIN_SIMILARITY)
        return [self._by_key[other][0] for other in dict.fromkeys(keys)][:MAX_SUGGESTIONS]


def _index_by_key(games: pd.DataFrame) -> dict[str, list[int]]:
    """The games under each match key: the most owned first, and then those that have it as another title."""
    by_key = defaultdict(list)
    keys = games.sort_values("owners", ascending=False, kind="stable")["key"]
    for number, key in zip(keys.index.tolist(), keys.tolist(), strict=True):
        by_key[key].append(number)
    other_keys = games["other_titles"].explode().dropna().map(match_key)
    for number, key in zip(other_keys.index.tolist(), other_keys.tolist(), strict=True):
        if number not in by_key[key]:
            by_key[key].append(number)
    return dict(by_key)
