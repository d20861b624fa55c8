"""The example project, run with `dg` against the installed wheel."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pandas as pd

from steamrec_dagster.store import outputs, runs
from steamrec_dagster.store.root import Store
from tests.driving import BIN, live_lists

ROOT = Path(__file__).parent.parent
PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation"]


def succeed(*command):
    done = subprocess.run(command, cwd="game_shop", capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3_000:] + done.stderr[-3_000:]
    return done.stdout


def test_the_example_fills_its_table_with_the_published_lists(tmp_path):
    shutil.copytree(ROOT / "examples/game_shop", "game_shop", ignore=shutil.ignore_patterns("data"))
    site = tmp_path / "site"
    succeed(*PIP, "wheel", *OFFLINE, "--wheel-dir", tmp_path, ROOT)
    succeed(*PIP, "install", *OFFLINE, "--target", site, *tmp_path.glob("*.whl"))
    os.environ["PYTHONPATH"] = str(site)
    assert str(site) in succeed(sys.executable, "-c", "import steamrec_dagster; print(steamrec_dagster)")

    succeed(sys.executable, "-m", "pytest", "-q")
    succeed(BIN / "dg", "check", "defs")
    succeed(BIN / "dg", "launch", "--assets", "*")

    store = Store("game_shop/data/store")
    with closing(sqlite3.connect("game_shop/data/shop.db")) as connection:
        table = pd.read_sql("SELECT * FROM shop_lists", connection)
    assert table["game"].tolist() == live_lists(store.root)["game"].tolist()
    assert table["rank"].max() == 10
    passed = {each.name for found in runs.latest(store).findings.values() for each in found if each.passed}
    assert {"no_game_dominates", "enough_customers"} <= passed
    assert "devotion" in set(outputs.read_table(store, "evaluation_report")["model"])
    assert len(outputs.read_table(store, "quarantined_events")) == 1
