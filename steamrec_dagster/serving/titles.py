"""From what a person types to a game's number, which is its row in the games table."""

import re
from collections import defaultdict
from collections.abc import Iterable
from difflib import get_close_matches
from functools import cached_property
from numbers import Real
from typing import Any

import pandas as pd

from steamrec_dagster.serving.unknown import MAX_NAMED, UnknownError
from steamrec_dagster.titles import APP_PREFIX, UNTITLED_PREFIX, edition_key, match_key

MAX_SUGGESTIONS = 5
SUGGESTIONS_OF_A_KIND = 3
MIN_SIMILARITY = 0.75
MIN_FRAGMENT_LENGTH = 3

_APP_ID = re.compile(f"(?:{APP_PREFIX}|{UNTITLED_PREFIX})?([0-9]{{1,18}})", re.IGNORECASE)


class Titles:
    """An index of the games table by title, match key, edition and app id."""

    def __init__(self, games: pd.DataFrame) -> None:
        self.names: list[str] = games["title"].tolist()
        self._in_log: list[bool] = games["in_log"].tolist()
        self._by_title = {title: number for number, title in enumerate(self.names)}
        self._by_key = _index_by_key(games)
        self._most_owned_first = games["owners"].sort_values(ascending=False, kind="stable").index.tolist()
        app_ids = games["app_id"].dropna().drop_duplicates()
        self._by_app_id = dict(zip(app_ids.tolist(), app_ids.index.tolist(), strict=True))

    def matches(self, game: object) -> list[int]:
        """The games that `game` may mean. A number is first an app id, and text is first a title."""
        if isinstance(game, Real) and game in self._by_app_id:
            return [self._by_app_id[game]]
        title = str(game)
        return self._with_title(title) or self._with_app_id(title) or self._with_edition(title)

    def find(self, game: object) -> int | None:
        matches = self.matches(game)
        return matches[0] if len(matches) == 1 else None

    def find_all(self, games: Iterable[object]) -> list[int]:
        """Case, punctuation and the edition do not matter. Anything less certain raises."""
        found = [(game, self.find(game)) for game in games]
        if unknown := [str(game) for game, number in found if number is None]:
            raise self.not_found(unknown)
        return [number for _, number in found if number is not None]

    def find_row(self, title: str, app_id: Any) -> int | None:
        """The game in a row of a library. Its app id decides, unless only its title leads to the log."""
        by_app_id = self._by_app_id.get(app_id)
        if by_app_id is not None and self._in_log[by_app_id]:
            return int(by_app_id)
        by_title = self.find(title)
        if by_app_id is None or (by_title is not None and self._in_log[by_title]):
            return by_title
        return int(by_app_id)

    def not_found(self, titles: list[str]) -> UnknownError:
        return UnknownError(" ".join(map(self._describe_problem, titles[:MAX_NAMED])))

    def preload(self) -> None:
        """Build the index of editions now, and not on the first title that nothing else matches."""
        self._with_edition("")

    @cached_property
    def _by_edition(self) -> dict[str, int]:
        """The most owned edition of each game."""
        return {edition_key(self.names[number]): number for number in reversed(self._most_owned_first)}

    def _with_title(self, title: str) -> list[int]:
        """An exact title wins, and then the log's games win over the catalogue's."""
        if title in self._by_title:
            return [self._by_title[title]]
        matches = self._by_key.get(match_key(title), [])
        return [number for number in matches if self._in_log[number]] or matches

    def _with_app_id(self, text: str) -> list[int]:
        match = _APP_ID.fullmatch(text.strip())
        number = self._by_app_id.get(int(match[1])) if match else None
        return [] if number is None else [number]

    def _with_edition(self, title: str) -> list[int]:
        number = self._by_edition.get(edition_key(title))
        return [] if number is None else [number]

    def _describe_problem(self, title: str) -> str:
        suggestions = self.matches(title)
        if suggestions:
            problem = f"{title!r} could be several games."
        elif _APP_ID.fullmatch(title):
            problem = f"No game is called {title!r}, or has that app id."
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
