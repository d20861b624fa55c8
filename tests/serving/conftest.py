import secrets

import pandas as pd
import pytest

from steamrec_dagster import load
from steamrec_dagster.models.champion import Champion
from steamrec_dagster.serving.listing import recommend_all
from steamrec_dagster.settings import load_settings
from steamrec_dagster.store import publishing
from steamrec_dagster.store.origin import Origin
from steamrec_dagster.store.root import Store
from tests.building import prepare
from tests.driving import isolation, materialize


@pytest.fixture(scope="session")
def sample_store(tmp_path_factory):
    """A store in which the bundled sample is published. Do not change it."""
    folder = tmp_path_factory.mktemp("sample")
    with isolation(folder):
        assert materialize().success
    return folder / "store"


@pytest.fixture(scope="session")
def recommender(sample_store):
    return load(sample_store)


@pytest.fixture(scope="session")
def hits(recommender):
    return recommender.recommend(k=30)["game"].tolist()


@pytest.fixture
def publish(store):
    """Publishes the item model of a log, past every gate, and loads it."""

    def publish(log, catalog=None, **overrides):
        data = prepare(log, catalog)
        settings = load_settings(**overrides)
        champion = Champion.refit("ease", {}, data.ratings, data.catalog, settings)
        lists = recommend_all(champion, data.ratings, data.catalog, settings.pipeline_config)
        contents = publishing.Contents(
            lists, data.ratings, data.catalog, champion, {"ndcg@10": len(lists) / 1e4}
        )
        opened = Store(store)
        with opened.locked():
            publishing.publish(
                opened, contents, Origin("log", secrets.token_hex(), synthetic=False), settings
            )
        return load(store)

    return publish


@pytest.fixture
def shop():
    """A log of two tastes, and a catalogue that has some games under other titles, and some more."""
    libraries = {
        "general": ["Tundra Grand War", "Steppe Tactics", "Kick 2014"],
        "farmer": ["Turnip Acres", "Clover Market", "Dark Souls II"],
        "monk": ["Divine Souls", "Kick 2015"],
    }
    log = {}
    for taste, games in libraries.items():
        log |= {f"{taste}{n}": dict.fromkeys(games, 1.0 + n) for n in range(12)}
        # Games that were only ever owned together would pass for a bundle.
        log |= {f"{game} fan {n}": {game: 1.0} for game in games for n in range(3)}
    catalog = pd.DataFrame(
        [
            (10, "Grand War: TUNDRA – Definitive Edition", "Strategy", "4X", 20, 2009),
            (20, "Steppe Tactics", "Strategy", "4X;Turn-Based", 4, 2012),
            (30, "Turnip Acres", "Simulation", "Farming", 0, 2013),
            (40, "Clover Market", "Simulation;Strategy", "Farming", 3, 2015),
            (50, "Divine Souls", "Action", "MMO", 0, 2014),
            (60, "Steppe Tactics Remastered", "Strategy", "4X;Turn-Based", 9, 2019),
            (70, "Honey Valley", "Simulation", "Farming", 15, 2016),
            (80, "Dark Souls III", "RPG", "Difficult", 40, 2016),
            (90, "Kick 2019", "Sports", "Football", 40, 2018),
        ],
        columns=["app_id", "title", "genres", "tags", "price", "year"],
    )
    return log, catalog
