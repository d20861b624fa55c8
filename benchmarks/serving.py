"""Times lookups, filtered lists, baskets and the HTTP service on a store of 1.2M users.

    python -m benchmarks.serving FOLDER

The store is synthetic, and is kept in FOLDER for the next time. One model is fitted to a small log with the
full number of games, and that log's users and lists are then repeated under new ids.
"""

import argparse
import asyncio
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import psutil

from steamrec_dagster import load
from steamrec_dagster.data.events import clean_rows, events_from_frame
from steamrec_dagster.data.games import describe_games
from steamrec_dagster.data.interactions import to_interactions
from steamrec_dagster.data.stars import add_stars
from steamrec_dagster.models.champion import Champion
from steamrec_dagster.sample.tastes import TASTES
from steamrec_dagster.serving.listing import recommend_all
from steamrec_dagster.settings import load_settings
from steamrec_dagster.store import publishing
from steamrec_dagster.store.origin import Origin
from steamrec_dagster.store.root import Store

GAMES = 51_000
UNSOLD_GAMES = 5_000
FITTED_USERS = 12_000
ROWS_PER_USER = 17
FIRST_ID = 10_000_000
CALLS = 1_000
REQUESTS = 5_000
CONNECTIONS = 8
ROUNDS = 3
PATIENCE_SECONDS = 300
EMPTY_SERVICE = """
import sys, fastapi, uvicorn
app = fastapi.FastAPI()
@app.get("/")
async def empty():
    return {}
uvicorn.run(app, port=int(sys.argv[1]), log_level="warning", access_log=False)
"""


def synthetic_tables(settings, rng):
    """Every game has an owner, and the other rows follow Zipf's law."""
    appeal = 1 / np.arange(1, GAMES + 1)
    drawn = rng.choice(GAMES, FITTED_USERS * ROWS_PER_USER - GAMES, p=appeal / appeal.sum())
    app_ids = rng.permutation(np.concatenate([np.arange(GAMES), drawn]))
    users = np.arange(len(app_ids)) % FITTED_USERS
    log = pd.DataFrame(
        {
            "user_id": FIRST_ID + users,
            "app_id": app_ids,
            "hours": rng.lognormal(1.5, 2, len(users)).clip(0.1, 5_000),
        }
    )
    size = GAMES + UNSOLD_GAMES
    catalog = pd.DataFrame(
        {
            "app_id": pd.array(np.arange(size), "Int64"),
            "title": [f"Game {number}" for number in range(size)],
            "year": rng.integers(2000, 2025, size).astype(float),
            "studio": [f"Studio {number}" for number in rng.integers(size // 5, size=size)],
            "genres": rng.choice([taste.genre for taste in TASTES], size),
            "tags": rng.choice([";".join(taste.tags) for taste in TASTES], size),
            "price": rng.choice([0, 3.99, 9.99, 29.99], size),
            "reviews": rng.integers(1_000, size=size).astype(float),
        }
    )
    log = log.drop_duplicates(["user_id", "app_id"])
    ratings = add_stars(to_interactions(clean_rows(events_from_frame(log, settings))))
    return ratings, describe_games(ratings, catalog)


def repeated(table, copies):
    ids = pd.Index(FIRST_ID + np.arange(FITTED_USERS * copies)).astype("str")
    codes = FITTED_USERS * np.arange(copies)[:, None] + table["user_id"].cat.codes.to_numpy()
    rows = table.iloc[np.tile(np.arange(len(table)), copies)].reset_index(drop=True)
    return rows.assign(user_id=pd.Categorical.from_codes(codes.ravel(), ids))


def build(folder, users):
    settings = load_settings(store=str(folder))
    ratings, games = synthetic_tables(settings, np.random.default_rng(0))
    champion = Champion.refit("hybrid", {}, ratings, games, settings)
    lists = recommend_all(champion, ratings, games, settings.pipeline_config)
    copies = users // FITTED_USERS
    store = Store(folder)
    for night, size in enumerate([copies - 1, copies]):
        contents = publishing.Contents(repeated(lists, size), repeated(ratings, size), games, champion, {})
        with store.locked():
            publishing.publish(store, contents, Origin("benchmark", str(night), synthetic=True), settings)


def time_calls(label, call, arguments):
    wall = []
    cpu = []
    for argument in arguments:
        wall_start = time.perf_counter()
        cpu_start = time.process_time()
        call(argument)
        cpu.append(time.process_time() - cpu_start)
        wall.append(time.perf_counter() - wall_start)
    figures = 1_000 * np.percentile([wall, cpu], [50, 99], axis=1).T.ravel()
    print(f"{label:<34}" + "".join(f"{figure:12.2f}" for figure in figures))


def time_python(folder, users, rng):
    live = load(folder)
    baskets = rng.integers(GAMES, size=(CALLS, 5)).tolist()
    unsold = rng.integers(GAMES, GAMES + UNSOLD_GAMES, size=CALLS).tolist()
    cheap_strategy = {"genre": "Strategy", "min_price": 0.01, "max_price": 5}
    print(f"{'milliseconds':<34}{'median':>12}{'99th':>12}{'CPU median':>12}{'CPU 99th':>12}")
    time_calls("A known user", live.recommend, users[:CALLS])
    time_calls(
        "Their cheap strategy games", lambda user: live.recommend(user, **cheap_strategy), users[:CALLS]
    )
    time_calls("Their list less one game", lambda user: live.recommend(user, exclude=0), users[:CALLS])
    time_calls("A basket of five", lambda games: live.recommend(games=games), baskets)
    mixed = [[*games, game] for games, game in zip(baskets, unsold, strict=True)]
    time_calls("With a game that nobody owns", lambda games: live.recommend(games=games), mixed)


@contextmanager
def running(*command, **variables):
    """Starts a server with a free port as its last argument. Yields its process and that port."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen([*map(str, command), str(port)], env=os.environ | variables) as process:
        try:
            deadline = time.monotonic() + PATIENCE_SECONDS
            while process.poll() is None and time.monotonic() < deadline:
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.2)
            yield psutil.Process(process.pid), port
        finally:
            process.terminate()


async def ask(port, paths):
    """Over one connection, with as little work as a client can do. Returns the last body."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    for path in paths:
        writer.write(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        head = await reader.readuntil(b"\r\n\r\n")
        assert head.startswith(b"HTTP/1.1 200"), head
        body = await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
    writer.close()
    return body


async def throughput(server, paths):
    """Requests per second, and per second of the server's CPU time."""
    process, port = server
    wall_start = time.perf_counter()
    cpu_start = sum(process.cpu_times()[:2])
    await asyncio.gather(*(ask(port, paths[start::CONNECTIONS]) for start in range(CONNECTIONS)))
    seconds = np.array([time.perf_counter() - wall_start, sum(process.cpu_times()[:2]) - cpu_start])
    return len(paths) / seconds


def time_service(folder, users):
    paths = [f"/users/{user}/recommendations" for user in users]
    serve = [Path(sys.executable).with_name("steamrec"), "serve", "--port"]
    with (
        running(*serve, STEAMREC_STORE=str(folder)) as ours,
        running(sys.executable, "-c", EMPTY_SERVICE) as empty,
    ):
        rounds = [
            [asyncio.run(throughput(ours, paths)), asyncio.run(throughput(empty, ["/"] * len(paths)))]
            for _ in range(ROUNDS)
        ]
        lists, nothing = np.median(rounds, axis=0)
        for clock, ratio, our_rate, empty_rate in zip(
            ["wall", "CPU"], lists / nothing, lists, nothing, strict=True
        ):
            print(f"Requests per {clock} second: {our_rate:,.0f}, empty route {empty_rate:,.0f}: {ratio:.0%}")
        print(f"The service holds {ours[0].memory_info().rss / 1e9:.1f} GB")
        time_rollback(Store(folder), ours[1])


def time_rollback(store, port):
    with store.locked():
        restored = publishing.rollback(store).restored.name
    start = time.perf_counter()
    while restored.encode() not in asyncio.run(ask(port, ["/health"])):
        assert time.perf_counter() - start < PATIENCE_SECONDS
        time.sleep(0.05)
    print(f"A rollback was followed in {time.perf_counter() - start:.1f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--users", type=int, default=1_200_000)
    arguments = parser.parse_args()
    if not arguments.folder.exists():
        build(arguments.folder, arguments.users)
    rng = np.random.default_rng(1)
    users = (FIRST_ID + rng.integers(arguments.users - FITTED_USERS, size=REQUESTS)).astype(str).tolist()
    with TemporaryDirectory() as scratch:  # The rollback changes the store.
        folder = shutil.copytree(arguments.folder, Path(scratch, "store"))
        time_python(folder, users, rng)
        time_service(folder, users)


if __name__ == "__main__":
    main()
