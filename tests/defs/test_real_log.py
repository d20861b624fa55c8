"""The stated facts of steam-200k.csv."""

import re
import subprocess

import numpy as np
import pandas as pd

from steamrec_dagster import load
from steamrec_dagster.store import outputs, runs
from steamrec_dagster.store.root import Store
from tests.driving import MATERIALIZE, live_lists, materialize, steamrec, write_log


def read(real_data):
    return pd.read_csv(
        real_data / "steam-200k.csv",
        names=["user_id", "game", "action", "value", "unused"],
        dtype={"user_id": str},
    )


def test_the_dagster_command_flags_the_skew_and_publishes_for_everyone(real_data, store, monkeypatch):
    monkeypatch.setenv("STEAMREC_SOURCE", str(real_data / "steam-200k.csv"))
    done = subprocess.run([*MATERIALIZE, "*"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3_000:]

    stars = outputs.read_table(Store(store), "hour_ratings")["stars"]
    assert np.bincount(stars)[1:].tolist() == [174_590, 8_227, 6_078, 2_748, 8_357]
    [(asset, skew)] = runs.latest(Store(store)).failed
    assert (asset, skew.name) == ("hour_ratings", "label_skew")
    assert re.search(r"87\.3%.*129,511 purchase flags.*4\.5 hours", skew.description)

    lists, log = live_lists(store), read(real_data)
    assert lists["user_id"].nunique() == 12_393
    assert lists.merge(log.assign(game=log["game"].str.strip())).empty
    metrics = load(store).version.metrics
    assert metrics["ndcg@10"] > 1.5 * metrics["popularity ndcg@10"]
    assert "Portal 2" in load(store).similar("portal", k=3)["game"].tolist()


def test_a_hundred_real_users_publish_too(real_data, store, tmp_path):
    log = read(real_data)
    few = log[log["user_id"].isin(log["user_id"].drop_duplicates().sample(100, random_state=0))]
    assert materialize(write_log(few, tmp_path / "few.csv")).success
    assert live_lists(store)["user_id"].nunique() == 100


def test_the_textbook_fails_as_in_the_book(real_data, store):
    done = steamrec("textbook", real_data / "steam-200k.csv")
    assert done.returncode == 0, done.stderr
    for fact in (
        "User 59945701",
        "Ultra Street Fighter IV",
        "Football Manager",
        "87.3%",
        "1 distinct top-10 list",
    ):
        assert fact in done.stdout
    assert not store.exists()
