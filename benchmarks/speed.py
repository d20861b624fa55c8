"""Time and peak memory, ours beside the peers', each in a process of its own.

python -m benchmarks.speed DATA_FOLDER [--only models validation graph shapes enlarged large]
"""

import argparse
import csv
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

from benchmarks.files import CATALOG, DATED_LOG, LOG

BIN = Path(sys.executable).parent
JOBS = [sys.executable, "-m", "benchmarks.jobs"]
STEAMREC = BIN / "steamrec"
MATERIALIZE = [BIN / "dagster", "asset", "materialize", "-m", "steamrec_dagster.definitions", "--select", "*"]
COLLECTED_GAMES = 30_000
COLLECTORS_NEIGHBOURS = 500


def run(command, settings):
    """Seconds, peak gigabytes and a note. A job times itself; a command is timed whole."""
    environment = os.environ | {f"STEAMREC_{name.upper()}": str(value) for name, value in settings.items()}
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        process = subprocess.Popen(command, env=environment, stdout=out, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, note = time.perf_counter() - start, ""
        out.seek(0), log.seek(0)
        if status:
            sys.exit(f"{command} failed:\n{(out.read() + log.read()).decode()[-3_000:]}")
        if command[:3] == JOBS:
            seconds, note = json.loads(out.read().splitlines()[-1])
    return seconds, usage.ru_maxrss * 1024 / 1e9, note


def measure(job, commands, *, repeats=1, **settings):
    """Prints each command's median run. They take turns, so that a busy spell slows all alike."""
    rounds = [[run(command, settings) for command in commands.values()] for _ in range(repeats)]
    for who, runs in zip(commands, zip(*rounds, strict=True), strict=True):
        seconds, gigabytes, note = sorted(runs)[repeats // 2]
        print(f"| {job} | {who} | {seconds:.4g} s | {gigabytes:.2f} GB | {note} |", flush=True)


def enlarge(log, path, times, catalogues=1, spoil=lambda number, row: row):
    """The log's users again under new ids, spread over separate sets of titles. For timing only."""
    rows = _rows(log)
    with path.open("w", newline="", encoding="utf-8") as file:
        for copy in range(times):
            suffix = f" (edition {copy % catalogues})" * (copy % catalogues > 0)
            copies = ([int(user) + copy * 10**9, title + suffix, *rest] for user, title, *rest in rows)
            csv.writer(file, lineterminator="\n").writerows(map(spoil, range(len(rows)), copies))
    return path


def models(data, folder):
    for job, name, peer in [
        ("closed_form", "Fit the item model, list 20 for all", "irspack"),
        ("tuning", "Tune the item model", "irspack"),
    ]:
        measure(name, {who: [*JOBS, job, who, data] for who in ("steamrec", peer)}, repeats=3)


def validation(data, folder):
    def negative(number, row):
        return row if number % 1_000 else [*row[:3], -1, 0]

    log = enlarge(data / LOG, folder / "10m.csv", 50, spoil=negative)
    libraries = ("steamrec", "dataframely", "pointblank", "pandera", "great_expectations")
    jobs = {library: [*JOBS, "validate", library, log, folder] for library in libraries}
    measure("Validate and write 10M rows", jobs, repeats=7)
    spoilers = {
        "good": lambda _, row: row,
        "bad hours": lambda _, row: [*row[:3], "n/a", 0],
        "too many fields": lambda number, row: row if number < 1_000 else [*row, "x"],
    }
    logs = {name: enlarge(data / LOG, folder / f"{name}.csv", 10, spoil=spoilers[name]) for name in spoilers}
    jobs = {name: [*JOBS, "validate", "steamrec", log, folder] for name, log in logs.items()}
    measure("Validate and write 2M rows", jobs, repeats=7)


def graph(data, folder):
    measure("Whole graph, the sample", {"`steamrec run`": [STEAMREC, "run"]}, store=folder / "sample")
    store = folder / "real"
    settings = {"store": store, "source": data / LOG, "catalog": data / CATALOG}
    measure("First run, the real log", {"`dagster asset materialize`": MATERIALIZE}, **settings)
    lists = ["recommend 59945701", "recommend --games Portal", "similar Portal"]
    _serve("the real log", ["--help", "status", f"validate {LOG}", *lists], store, data)
    _run("A night, after 1% growth", _grown(data / LOG, folder / "grown.csv"), store)


def shapes(data, folder):
    _run("First run, the Amazon log", data / DATED_LOG, folder / "dated")
    rows = _rows(data / LOG)
    users = set(list(dict.fromkeys(user for user, *_ in rows))[:COLLECTORS_NEIGHBOURS])
    few = [row for row in rows if row[0] in users]
    collector = [["1", f"Collectible {number}", "purchase", 1, 0] for number in range(COLLECTED_GAMES)]
    _run("500 users", _write(few, folder / "few.csv"), folder / "few")
    _run("500 users and a collector", _write(few + collector, folder / "many.csv"), folder / "many")


def enlarged(data, folder):
    _run("2M rows", enlarge(data / LOG, folder / "2m.csv", 10), folder / "store", catalog=data / CATALOG)


def large(data, folder):
    log = enlarge(data / LOG, folder / "20m.csv", 100, catalogues=10)
    _run("20M rows, 51,000 games", log, folder / "store", catalog=data / CATALOG)
    _serve("20M rows", ["recommend 59945701"], folder / "store", data)


def _run(name, log, store, **settings):
    """Times `steamrec run`, and prints what `fits_in_memory` expected of it."""
    measure(name, {"`steamrec run`": [STEAMREC, "run", log]}, store=store, **settings)
    environment = os.environ | {"STEAMREC_STORE": str(store)}
    status = json.loads(subprocess.check_output([STEAMREC, "status", "--json"], env=environment))
    findings = {finding["name"]: finding for finding in status["live"]["findings"]["clean_events"]}
    print(f"| | `fits_in_memory` | | {findings['fits_in_memory']['value']:.2f} GB | |", flush=True)


def _grown(log, path):
    """The log with 1% more rows: users start games that others play, for as long as those did."""
    rows = _rows(log)
    draw = random.Random(0)
    owned = {(user, title) for user, title, *_ in rows}
    plays = [row for row in rows if row[2] == "play"]
    added = []
    while len(added) < len(rows) // 100:
        user = draw.choice(rows)[0]
        _, title, _, hours, _ = draw.choice(plays)
        if (user, title) not in owned:
            owned.add((user, title))
            added += [[user, title, "purchase", 1, 0], [user, title, "play", hours, 0]]
    return _write(rows + added, path)


def _rows(log):
    with log.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def _write(rows, path):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)
    return path


def _serve(name, commands, store, data):
    commands = {f"`steamrec {words}`": [STEAMREC, *words.split()] for words in commands}
    with chdir(data):
        measure(f"A command, {name}", commands, repeats=5, store=store)
    measure(f"A newcomer's list, {name}", {"Python, once loaded": [*JOBS, "newcomer", store]})


def main():
    parts = {part.__name__: part for part in (models, validation, graph, shapes, enlarged, large)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="a folder with steam-200k.csv and steam-store-games.csv")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    arguments = parser.parse_args()
    print("| Job | Who | Time | Peak memory | |\n|---|---|---|---|---|")
    for name in arguments.only:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](arguments.data.resolve(), Path(folder))


if __name__ == "__main__":
    main()
