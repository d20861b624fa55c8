"""Make the sample. `python -m steamrec_dagster.sample.generate` rewrites its two files."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from steamrec_dagster.sample import CATALOG, LOG
from steamrec_dagster.sample.tastes import TASTES, Taste

FREE_HIT = "Lanternfall Arena"
FREE_HIT_ROW = 0
FREE_HIT_APPEAL = 8  # For its number of reviews. A taste's best series has an appeal of 1.
NO_TASTE = -1

# The games.
SERIES_PER_TASTE = 22
UNSOLD_SERIES_PER_TASTE = 2
SERIES_WITH_ADD_ONS_PER_TASTE = 3
SERIES_LENGTH_SHARES = {1: 0.62, 2: 0.23, 3: 0.15}
FIRST_RELEASE_YEARS = (2006, 2014)
YEARS_BETWEEN_SEQUELS = 2
EXTRA_TAGS = 2
ADD_ONS = ("Soundtrack", "Season Pass", "Art Book")

# The users.
FIRST_USER_ID = 10_000
USER_ID_RANGE = 300_000_000
FREE_HIT_ONLY_SHARE = 0.25
FREE_HIT_TOO_SHARE = 0.2
ADD_ON_SHARE = 0.45
FAVOURITE_LIKING = 1.0
SECOND_LIKING = 0.25
OTHER_LIKING = 0.02
FAVOURITE_HOURS_FACTOR = 1.7
OTHER_HOURS_FACTOR = 0.7
HOURS_RANGE = (0.1, 6000)
BACKLOG_EXPONENT = 0.16  # Collectors leave more of their games unplayed.

# The catalogue.
FIRST_APP_ID = 9_000_000
MIN_REVIEWS = 40
REVIEWS_PER_APPEAL = 9000
PRICES = (3.99, 6.99, 9.99, 14.99, 29.99)
DELISTED_GAMES = 6
DELISTED_APPEAL = (0.05, 0.2)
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
    ids = FIRST_USER_ID + rng.choice(USER_ID_RANGE, users, replace=False)
    rows = [(user, *row, 0) for user in ids for row in _account(games, rng)]
    log = pd.DataFrame(rows, columns=["user_id", "game", "action", "value", "unused"])
    return log, _catalog(games, rng)


def _games(rng: np.random.Generator) -> Iterator[dict[str, Any]]:
    """The free hit first, then each taste's series. A game of no appeal is in the catalogue alone."""
    yield {
        "name": FREE_HIT,
        "taste": NO_TASTE,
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
        names = [" ".join(words) for words in product(taste.first_words, taste.last_words)]
        for rank, series in enumerate(rng.permutation(names)[:SERIES_PER_TASTE], start=1):
            for game in _series(str(series), rank, taste, rng):
                yield game | {"taste": number}


def _series(name: str, rank: int, taste: Taste, rng: np.random.Generator) -> Iterator[dict[str, Any]]:
    """A game and its sequels. Within a taste, appeal falls with rank as in Zipf's law."""
    studio = rng.choice(taste.studios)
    first_year = rng.integers(*FIRST_RELEASE_YEARS)
    tags = [taste.genre, *rng.permutation(taste.tags)[:EXTRA_TAGS]]
    appeal = 1 / rank if rank <= SERIES_PER_TASTE - UNSOLD_SERIES_PER_TASTE else 0.0
    length = rng.choice(list(SERIES_LENGTH_SHARES), p=list(SERIES_LENGTH_SHARES.values()))
    for part in range(length):
        yield {
            "name": f"{name} {part + 1}" if part else name,
            "series": name,
            "developer": studio,
            "genres": taste.genre,
            "steamspy_tags": ";".join(tags),
            "year": first_year + YEARS_BETWEEN_SEQUELS * part,
            "appeal": appeal * rng.lognormal(sigma=0.4),
            "hours": taste.hours * rng.lognormal(sigma=0.7),
            "add_ons": ADD_ONS[: rng.integers(len(ADD_ONS))] if rank <= SERIES_WITH_ADD_ONS_PER_TASTE else (),
        }


def _account(games: pd.DataFrame, rng: np.random.Generator) -> Iterator[tuple[str, str, float]]:
    """One user's rows: title, action and value."""
    if rng.random() < FREE_HIT_ONLY_SHARE:
        favourite = NO_TASTE
        library = np.array([FREE_HIT_ROW])
    else:
        favourite, second = rng.choice(len(TASTES), 2, replace=False)
        library = _library(games, favourite, second, rng)
    played_share = len(library) ** -BACKLOG_EXPONENT
    for name, taste, typical_hours, add_ons in games[["name", "taste", "hours", "add_ons"]].to_numpy()[
        library
    ]:
        yield name, "purchase", 1.0
        if rng.random() < played_share:
            factor = FAVOURITE_HOURS_FACTOR if taste == favourite else OTHER_HOURS_FACTOR
            hours = typical_hours * factor * rng.lognormal(sigma=1.7)
            yield name, "play", round(float(np.clip(hours, *HOURS_RANGE)), 1)
        for add_on in add_ons:
            if rng.random() < ADD_ON_SHARE:
                yield f"{name} - {add_on}", "purchase", 1.0


def _library(games: pd.DataFrame, favourite: int, second: int, rng: np.random.Generator) -> np.ndarray:
    """The row numbers of one user's games: mostly of two tastes, and often several of a series."""
    taste = games["taste"].to_numpy()
    liking = np.select([taste == favourite, taste == second], [FAVOURITE_LIKING, SECOND_LIKING], OTHER_LIKING)
    series, series_names = pd.factorize(games["series"])
    loyalty = rng.lognormal(sigma=1.2, size=len(series_names))[series]
    weight = games["appeal"].to_numpy() * liking * loyalty
    size = int(min(np.ceil(rng.lognormal(mean=1.5, sigma=1.05)), np.count_nonzero(weight)))
    library = rng.choice(len(games), size, replace=False, p=weight / weight.sum())
    if rng.random() < FREE_HIT_TOO_SHARE:
        return np.append(library, FREE_HIT_ROW)
    return library


def _catalog(games: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Like a real catalogue, it lists no add-ons and has lost a few delisted games."""
    size = len(games)
    is_free = games["name"] == FREE_HIT
    is_multiplayer = games["genres"].isin(["Action", "Free to Play"])
    appeal = games["appeal"].mask(is_free, FREE_HIT_APPEAL)
    reviews = MIN_REVIEWS + REVIEWS_PER_APPEAL * appeal * rng.lognormal(sigma=0.3, size=size)
    approval = rng.beta(a=8, b=2, size=size)
    catalog = games.assign(
        appid=FIRST_APP_ID + 10 * np.arange(size),  # As on Steam, the ids of games are multiples of ten.
        release_date=[_random_date(year, rng) for year in games["year"]],
        publisher=games["developer"],
        categories=np.where(is_multiplayer, "Multi-player", "Single-player"),
        positive_ratings=(reviews * approval).astype(int),
        negative_ratings=(reviews * (1 - approval)).astype(int),
        price=np.where(is_free, 0, rng.choice(PRICES, size)),
    )
    minor_games = games.index[games["appeal"].between(*DELISTED_APPEAL)]
    delisted = rng.choice(minor_games, DELISTED_GAMES, replace=False)
    return catalog.drop(delisted)[CATALOG_COLUMNS].reset_index(drop=True)


def _random_date(year: int, rng: np.random.Generator) -> str:
    month = rng.integers(1, 12, endpoint=True)
    day = rng.integers(1, 28, endpoint=True)
    return f"{year}-{month:02}-{day:02}"


def main() -> None:
    log, catalog = generate()
    log.to_csv(LOG, header=False, index=False, lineterminator="\n")
    catalog.to_csv(CATALOG, index=False, lineterminator="\n")


if __name__ == "__main__":
    main()
