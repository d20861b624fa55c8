"""Seeded random sequences of all that can happen to a store, held against a plain model of it.

The lock, the state, the ticks, the alerts, publishing and erasure are the real ones. Training and the export
checks are replaced by one rule, so that a sequence takes seconds: a log must keep most of the live users.
"""

import logging
import os
import random
import uuid
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pandas as pd
import pytest

from steamrec_dagster import lifecycle, ticks
from steamrec_dagster.alerts import watch
from steamrec_dagster.alerts.outbox import read_outbox
from steamrec_dagster.data.events import clean_rows
from steamrec_dagster.data.games import describe_games
from steamrec_dagster.data.interactions import to_interactions
from steamrec_dagster.data.stars import add_stars
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.models.state import ModelState
from steamrec_dagster.settings import load_settings
from steamrec_dagster.sources.catalog import read_catalog
from steamrec_dagster.store import acceptance, erasure, publishing, root, runs, versions
from steamrec_dagster.store.root import Store
from steamrec_dagster.validation.finding import Finding
from tests.driving import live_lists, variables
from tests.killing import Killed, killed_at_write
from tests.store.damage import flip_a_bit

SEEDS = int(os.environ.get("STEAMREC_TEST_SEQUENCES", 4))
STEPS = 60
KEEP = 3
KEPT_SHARE = 0.7
ERASABLE = [f"early{number}" for number in range(8)]
CHAMPION = SimpleNamespace(
    why="", to_state=lambda: ModelState(family="ease", schema_version=0, parameters={})
)


def loses_too_many(users, baseline):
    return len(users & baseline) < KEPT_SHARE * len(baseline)


def change_of(users):
    """A signature that differs for each export, since each has one user of its own."""
    number = max(int(user.removeprefix("late")) for user in users if user.startswith("late"))
    return [int(place == number) for place in range(STEPS + 2)]


def run_graph(*, cache_key=None, cancel=False, **overrides):
    settings = load_settings(**overrides)
    opened = lifecycle.open_run(settings, uuid.uuid4().hex, cache_key, logging.getLogger(__name__))
    with suppress(SteamrecError, KeyboardInterrupt), opened as run:
        with run.attempt("raw_events"):
            raw, _ = run.read_source()
        if run.record.skipped:
            return
        run.record.made.append("raw_events")
        with run.attempt("clean_events"):
            if cancel:
                raise KeyboardInterrupt
            interactions = add_stars(to_interactions(clean_rows(raw)))
            users = set(interactions["user_id"])
            baseline = acceptance.baseline_tables(run.store, run.origin)
            finding = Finding(name="users_kept", passed=False, summary="Lost.", signature=change_of(users))
            accepted = finding in acceptance.accepted_findings(run.store, run.origin)
            blocked = baseline and loses_too_many(users, set(baseline[0]["user_id"])) and not accepted
            run.record.findings["clean_events"] = [finding] if blocked else []
        if blocked:
            return
        with run.attempt("recommendations"):
            lists = pd.DataFrame({"user_id": sorted(users), "game": "Portal", "app_id": 400})
            games = describe_games(interactions, read_catalog(None, None, settings))
            contents = publishing.Contents(lists, interactions, games, CHAMPION, {})
            version = publishing.publish(run.store, contents, run.origin, settings, run.record.id)
            run.record.version = version.name


@dataclass
class Model:
    """An export is a frozen set of users, or None if it is unreadable."""

    history: list = field(default_factory=list)
    erased: set = field(default_factory=set)
    rolled_back: set = field(default_factory=set)
    accepted: frozenset | None = None
    last_blocked: frozenset | None = None

    def passes(self, export):
        if export is None:
            return False
        if not self.history or export == self.accepted:
            return True
        return not loses_too_many(export - self.erased, self.history[0] - self.erased)

    def run(self, export):
        if self.passes(export):
            self.publish(export)
        elif export is not None:
            self.last_blocked = export

    def publish(self, export):
        if self.history[:1] != [export]:
            self.history = [export, *self.history][:KEEP]
        self.rolled_back = set()
        self.accepted = None
        self.last_blocked = None

    def roll_back(self):
        self.rolled_back.add(self.history.pop(0))
        self.accepted = None


class World:
    def __init__(self, seed, store):
        self.random = random.Random(seed)
        self.store = Store(store)
        self.model = Model()
        self.memory = ticks.SensorMemory()
        self.clock_error = timedelta(0)
        self.exports = []
        self.write(frozenset([*ERASABLE, "late0"]))
        self.run()

    def write(self, users):
        rows = [f"{user},Portal,play,2.5\n" for user in sorted(users)] if users else ["\x00\x01 no log"]
        Path("log.csv").write_text("".join(rows))
        self.export = users
        self.exports += [users] if users else []

    def export_more(self):
        self.write(self.exports[-1] | {f"late{len(self.exports)}"})

    def export_less(self):
        self.write(frozenset(self.random.sample(ERASABLE, 2)) | {f"late{len(self.exports)}"})

    def export_an_earlier_one(self):
        self.write(self.random.choice(self.exports))

    def export_garbage(self):
        self.write(None)

    def run(self):
        run_graph()
        self.model.run(self.export)

    def run_another_file(self):
        Path("other.csv").write_text("\x00\x01 no log")
        run_graph(source="other.csv")

    def cancel(self):
        run_graph(cancel=True)

    def crash(self):
        with suppress(Killed), killed_at_write(self.random.randrange(14)):
            run_graph()
        if self.export and self.live_users() != self.expected_users()[0]:
            assert self.model.passes(self.export)
            self.model.publish(self.export)
        self.model.last_blocked = None  # The run may or may not have left a record.
        self.model.rolled_back &= {each for each in self.model.rolled_back if self.store.state().rolled_back}
        if not versions.current_state(self.store).accepted_findings:
            self.model.accepted = None

    def tick(self):
        """After the schedule has had its turn, sound data is live, and any other has been reported."""
        settings = load_settings()
        watch.recover_if_needed(self.store, settings)
        if self.random.random() < 0.5:
            self.start(ticks.sensor_tick(self.store, settings, self.memory))
        self.start(ticks.schedule_tick(self.store, settings))
        if self.export in self.model.rolled_back:
            return
        if self.model.passes(self.export):
            if self.model.history[0] != self.export:
                self.model.publish(self.export)
        else:
            assert any(each.startswith("ERROR") for each in read_outbox(self.store).standing.values())
        assert isinstance(ticks.schedule_tick(self.store, settings), ticks.Skip)

    def start(self, decision):
        if isinstance(decision, ticks.Start):
            run_graph(cache_key=decision.cache_key)
            if self.export not in self.model.rolled_back:
                self.model.run(self.export)

    def accept(self):
        if self.model.last_blocked:
            with self.store.locked():
                acceptance.accept(self.store, "")
            self.model.accepted = self.model.last_blocked

    def roll_back(self):
        if len(self.model.history) > 1:
            with suppress(Killed), killed_at_write(self.random.choice([0, 2, 9])), self.store.locked():
                publishing.rollback(self.store)
            if self.live_users() != self.expected_users()[0]:
                self.model.roll_back()

    def erase(self):
        user = self.random.choice(ERASABLE)
        with suppress(Killed), killed_at_write(self.random.randrange(1, 60)), self.store.locked():
            erasure.erase(self.store, [user])
        watch.recover_if_needed(self.store, load_settings())
        self.model.erased.add(user)

    def damage_the_live_file(self):
        watch.recover_if_needed(self.store, load_settings())
        flip_a_bit(versions.live_lists(self.store), self.random.random())
        watch.recover_if_needed(self.store, load_settings())
        assert read_outbox(self.store).alerts[-1].title == "steamrec: store repaired"

    def set_the_clock(self):
        self.clock_error = timedelta(hours=self.random.uniform(-48, 48))

    def now(self, _):
        return datetime.now(UTC) + self.clock_error

    def live_users(self):
        return set(live_lists(self.store.root.path)["user_id"])

    def expected_users(self):
        return [export - self.model.erased for export in self.model.history]

    def check(self):
        expected = self.expected_users()
        assert self.live_users() == expected[0]
        kept = [
            set(versions.read_lists(self.store, each)["user_id"].to_pylist())
            for each in versions.history(self.store)
        ]
        assert kept[: len(expected)] == expected


EVENTS = {
    World.export_more: 4,
    World.export_less: 2,
    World.export_an_earlier_one: 2,
    World.export_garbage: 1,
    World.run: 2,
    World.run_another_file: 1,
    World.tick: 6,
    World.accept: 2,
    World.roll_back: 2,
    World.erase: 1,
    World.cancel: 1,
    World.crash: 3,
    World.damage_the_live_file: 1,
    World.set_the_clock: 1,
}


@pytest.mark.parametrize("seed", range(SEEDS))
def test_the_store_does_what_the_model_does(store, seed, monkeypatch):
    os.environ.update(variables(source="log.csv", settle_seconds=0, keep_versions=KEEP))
    monkeypatch.setattr(lifecycle, "_write_report", lambda run: None)
    monkeypatch.setattr(runs, "KEEP_RUNS", STEPS * 2)
    world = World(seed, store)
    with mock.patch.object(root, "datetime", SimpleNamespace(now=world.now)):
        for event in world.random.choices(list(EVENTS), list(EVENTS.values()), k=STEPS):
            print(event.__name__)
            event(world)
            world.check()
