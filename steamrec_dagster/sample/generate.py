"""Make the sample. `python -m steamrec_dagster.sample.generate` rewrites its two files."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from steamrec_dagster.sample import CATALOG, LOG
from steamrec_dagster.sample.tastes import TASTES

FREE_HIT = "Lanternfall Arena"
SERIES_PER_TASTE = 22
ADD_ONS = ("Soundtrack", "Season Pass", "Art Book")
CATALOG_COLUMNS = [
    "appid",
    "name",
    "release_date",
    "developer",
    "publisher",
    "categories",
    "genres",
    "steamspy_tags",
    "positive_ratings",
    "negative_ratings",
    "price",
]


def generate(seed: int = 0, users: int = 1200) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A log in the layout of `steam-200k.csv`, and a store catalogue for it."""
    rng = np.random.default_rng(seed)
    games = pd.DataFrame(_games(rng))
    ids = 10_000 + rng.choice(300_000_000, users, replace=False)
    rows = [(user, *row, 0) for user in ids for row in _account(games, rng)]
    log = pd.DataFrame(rows, columns=["user_id", "game", "action", "value", "unused"])
    return log, _catalog(games, rng)


def _games(rng: np.random.Generator) -> Iterator[dict[str, Any]]:
    """The free hit first, then each taste's series. A game of no appeal is in the catalogue alone."""
    yield {
        "name": FREE_HIT,
        "taste": -1,
        "series": FREE_HIT,
        "developer": "Loud Pixel",
        "genres": "Free to Play",
        "steamspy_tags": "Free to Play;MOBA;Multiplayer",
        "year": 2012,
        "appeal": 0.0,
        "hours": 7.0,
        "add_ons": (),
    }
    for number, taste in enumerate(TASTES):
        names = [" ".join(words) for words in product(taste.first_words.split(), taste.last_words.split())]
        for rank, series in enumerate(rng.permutation(names)[:SERIES_PER_TASTE], start=1):
            studio, year = rng.choice(taste.studios.split(";")), rng.integers(2006, 2014)
            tags = [taste.genre, *rng.permutation(taste.tags.split(";"))[:2]]
            appeal = rank**-1.0 if rank < SERIES_PER_TASTE - 1 else 0.0
            for part in range(rng.choice([1, 2, 3], p=[0.62, 0.23, 0.15])):
                yield {
                    "name": f"{series} {part + 1}" if part else str(series),
                    "taste": number,
                    "series": series,
                    "developer": studio,
                    "genres": taste.genre,
                    "steamspy_tags": ";".join(tags),
                    "year": year + 2 * part,
                    "appeal": appeal * rng.lognormal(0, 0.4),
                    "hours": taste.hours * rng.lognormal(0, 0.7),
                    "add_ons": ADD_ONS[: rng.integers(3)] if rank <= 3 else (),
                }


def _account(games: pd.DataFrame, rng: np.random.Generator) -> Iterator[tuple[str, str, float]]:
    """One user's rows: title, action and value."""
    names, typical_hours, add_ons = (games[column].tolist() for column in ("name", "hours", "add_ons"))
    if rng.random() < 0.25:
        library, favourite = np.array([0]), -1
    else:
        favourite, second = rng.choice(len(TASTES), 2, replace=False)
        library = _library(games, favourite, second, rng)
    loved = games["taste"].to_numpy() == favourite
    for game in library:
        yield names[game], "purchase", 1.0
        # Collectors leave more of their games unplayed.
        if rng.random() < len(library) ** -0.16:
            hours = typical_hours[game] * (1.7 if loved[game] else 0.7) * rng.lognormal(0, 1.7)
            yield names[game], "play", round(float(np.clip(hours, 0.1, 6000)), 1)
        for add_on in add_ons[game]:
            if rng.random() < 0.45:
                yield f"{names[game]} - {add_on}", "purchase", 1.0


def _library(games: pd.DataFrame, favourite: int, second: int, rng: np.random.Generator) -> np.ndarray:
    """The row numbers of one user's games: mostly of two tastes, and often several of a series."""
    taste, series = games["taste"].to_numpy(), pd.factorize(games["series"])[0]
    liking = np.select([taste == favourite, taste == second], [1.0, 0.25], 0.02)
    loyalty = rng.lognormal(0, 1.2, series.max() + 1)[series]
    weight = games["appeal"].to_numpy() * liking * loyalty
    size = int(min(np.ceil(rng.lognormal(1.5, 1.05)), np.count_nonzero(weight)))
    library = rng.choice(len(games), size, replace=False, p=weight / weight.sum())
    return np.append(library, 0) if rng.random() < 0.2 else library


def _catalog(games: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Like a real catalogue, it lists no add-ons and has lost a few delisted games."""
    free = games["name"] == FREE_HIT
    size = len(games)
    reviews = 40 + 9000 * games["appeal"].mask(free, 8) * rng.lognormal(0, 0.3, size)
    approval = rng.beta(8, 2, size)
    catalog = games.assign(
        appid=9_000_000 + 10 * np.arange(size),
        release_date=[f"{year}-{rng.integers(1, 13):02}-{rng.integers(1, 29):02}" for year in games["year"]],
        publisher=games["developer"],
        categories=np.where(
            games["genres"].isin(["Action", "Free to Play"]), "Multi-player", "Single-player"
        ),
        positive_ratings=(reviews * approval).astype(int),
        negative_ratings=(reviews * (1 - approval)).astype(int),
        price=np.where(free, 0, rng.choice([3.99, 6.99, 9.99, 14.99, 29.99], size)),
    )
    delisted = rng.choice(games.index[games["appeal"].between(0.05, 0.2)], 6, replace=False)
    return catalog.loc[~catalog.index.isin(delisted), CATALOG_COLUMNS].reset_index(drop=True)


def main() -> None:
    log, catalog = generate()
    log.to_csv(LOG, header=False, index=False, lineterminator="\n")
    catalog.to_csv(CATALOG, index=False, lineterminator="\n")


if __name__ == "__main__":
    main()
