"""From what a person types to a game's number."""

from collections.abc import Iterable
from difflib import get_close_matches

import pandas as pd

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.titles import match_key


class Titles:
    def __init__(self, catalog: pd.DataFrame) -> None:
        owners = catalog.loc[catalog["in_log"], "owners"]
        self.names: list[str] = catalog["title"].tolist()
        self._logged = len(owners)
        self._exact = {title: number for number, title in enumerate(self.names)}
        keys: list[str] = catalog["key"].tolist()
        self._by_key: dict[str, list[int]] = {}  # The most owned first.
        for number in [*(-owners).argsort(kind="stable"), *range(len(owners), len(keys))]:
            self._by_key.setdefault(keys[number], []).append(number)
        for number, others in enumerate(catalog["other_titles"][: self._logged]):
            for key in set(map(match_key, others)) - {keys[number]}:
                self._by_key.setdefault(key, []).append(number)
        ids = catalog["app_id"].dropna().drop_duplicates()
        self._by_app_id = dict(zip(ids.tolist(), ids.index.tolist(), strict=True))

    def find_all(self, titles: Iterable[object]) -> list[int]:
        """Case and punctuation do not matter. Anything less certain raises, with suggestions."""
        found = [(str(title), self._matches(str(title))) for title in titles]
        if doubtful := [(title, matches) for title, matches in found if len(matches) != 1]:
            raise SteamrecError(" ".join(self._doubt(*each) for each in doubtful[:5]))
        return [matches[0] for _, matches in found]

    def lookup(self, title: object, app_id: object) -> int | None:
        """For a row of a library, of which either field may be missing."""
        if (number := self._by_app_id.get(app_id)) is not None and number < self._logged:
            return int(number)
        matches = self._matches(title if isinstance(title, str) else f"App {app_id}")
        return matches[0] if len(matches) == 1 else number

    def _matches(self, title: str) -> list[int]:
        if title in self._exact:
            return [self._exact[title]]
        matches = self._by_key.get(match_key(title), [])
        return [number for number in matches if number < self._logged] or matches

    def _doubt(self, title: str, matches: list[int]) -> str:
        problem = f"{title!r} could be several games." if matches else f"No game is called {title!r}."
        near = [repr(self.names[number]) for number in matches or self._near(match_key(title))]
        return f"{problem} Did you mean {', '.join(near)}?" if near else problem

    def _near(self, key: str) -> list[int]:
        containing = [other for other in self._by_key if key in other][:3] if len(key) > 2 else []
        close = get_close_matches(key, self._by_key, n=3, cutoff=0.75)
        return [self._by_key[other][0] for other in dict.fromkeys([*containing, *close])][:5]
