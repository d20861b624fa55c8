"""Kill runs, erasures and migrations at random moments, and verify that no version is torn or lost.

    python -m benchmarks.soak [--kills 200] [--seed 0]

Each round kills runs while they publish, erasures, migrations of the golden store and one whole run, and then
lets a run finish with no clean-up. The processes are forked, to spare the imports.
"""

import argparse
import multiprocessing
import os
import random
import shutil
import tarfile
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from multiprocessing.process import BaseProcess
from pathlib import Path

from steamrec_dagster.sample.generate import generate
from steamrec_dagster.store import erased, files, outputs, runs, versions
from steamrec_dagster.store.root import Store

GOLDEN = Path(__file__).parents[1] / "tests/store/golden/format-1.tar.xz"
FIRST_USERS = 150
NEW_USERS = 2  # In each export.
KEEP = 3
QUICK_KILLS = 6  # Of each quick kind, in a round.
OVERSHOOT = 1.5  # Kills are aimed this far past the commit of a publish, to hit what follows it too.
FORKS = multiprocessing.get_context("forkserver")
PRELOAD = ["steamrec_dagster.defs.direct", "steamrec_dagster.store.erasure", "steamrec_dagster.store.migrate"]


class Soak:
    def __init__(self, folder: Path, seed: int, most_users: int) -> None:
        self.folder = folder
        self.store = Store(folder / "store")
        self.random = random.Random(seed)
        self.log = generate(seed=7, users=most_users)[0]
        self.users = [str(user) for user in self.log["user_id"].unique()]
        self.exported = FIRST_USERS
        self.erased: set[str] = set()
        self.history: list[str] = []
        """Every version that has been live, newest first."""
        self.seconds: dict[str, float] = {}
        """How long each kind of work takes when it is left alone, for the kills to aim at."""
        self.kills: Counter[str] = Counter()

    def finish_a_run(self) -> None:
        self._export_more()
        started = time.monotonic()
        run = _start(_run, self.folder, None, None)
        self._wait_until_publishing(run)
        publishing = time.monotonic()
        _wait(run, lambda: versions.live_name(self.store) not in (None, *self.history))
        self.seconds["publish"] = OVERSHOOT * (time.monotonic() - publishing)
        run.join()
        self.seconds["run"] = time.monotonic() - started

        assert run.exitcode == 0 and self._verify(), "A run that was left alone did not publish."
        assert self._folders() == set(self.history[:KEEP]), "A run did not clear up after a killed one."
        for version in versions.history(self.store):
            listed = set(versions.read_lists(self.store, version)["user_id"].to_pylist())
            assert not listed & self.erased, "An erased user is still listed."
            assert listed == set(versions.read_interactions(self.store, version)["user_id"])
        assert set(self.users[: self.exported]) - self.erased == self._live_users(), "A user was lost."

    def kill_a_run(self) -> None:
        self._export_more()
        killed = self._kill(_start(_run, self.folder, None, None), "run")
        self._count(killed, "anywhere in a run", after_the_commit=self._verify())

    def kill_a_publish(self) -> None:
        """A new length of list makes each of these a new version."""
        run = _start(_run, self.folder, ["recommendations"], 21 + len(self.history))
        self._wait_until_publishing(run)
        killed = self._kill(run, "publish")
        self._count(killed, "while publishing", after_the_commit=self._verify())

    def kill_an_erasure(self) -> None:
        user = self.random.choice(sorted(self._live_users()))
        process = _start(_erase, self.folder / "store", user)
        _wait(process, lambda: user in erased.read(self.store))
        self.erased.add(user)
        killed = self._kill(process, "erase")
        self._verify()
        self._count(killed, "while erasing", after_the_commit=user not in self._live_users())

    def kill_a_migration(self) -> None:
        old = self.folder / "format-1"
        shutil.rmtree(old, ignore_errors=True)
        with tarfile.open(GOLDEN) as archive:
            archive.extractall(old, filter="data")
        lists = (old / "store/published" / versions.LISTS).read_bytes()
        process = _start(Store, old / "store")
        _wait(process, lambda: not (old / "store/assets/backtest").exists())
        if self._kill(process, "migrate"):
            self.kills["while migrating"] += 1

        store = Store(old / "store")
        kept = list(versions.history(store))
        assert [each.number for each in kept] == [2, 1], "A migration lost a version."
        assert [run.number for run in runs.recent(store)] == [3, 2, 1], "A migration lost a run."
        assert len(store.state().decisions) == 1 and versions.live_lists(store).read_bytes() == lists
        for version in kept:
            versions.verify(store, version)

    def _export_more(self) -> None:
        self.exported += NEW_USERS
        rows = self.log[self.log["user_id"].astype(str).isin(self.users[: self.exported])]
        rows.to_csv(self.folder / "log.csv", header=False, index=False)

    def _wait_until_publishing(self, run: BaseProcess) -> None:
        before = self._folders()
        _wait(run, lambda: bool(self._folders() - before))

    def _kill(self, process: BaseProcess, kind: str) -> bool:
        """Returns whether it was still running. The first of each kind is only timed."""
        started = time.monotonic()
        process.join(self.random.uniform(0, self.seconds[kind]) if kind in self.seconds else None)
        self.seconds.setdefault(kind, time.monotonic() - started)
        process.kill()
        process.join()
        assert process.exitcode in (0, -9), f"A process failed by itself: {kind}."
        return bool(process.exitcode)

    def _count(self, killed: bool, moment: str, *, after_the_commit: bool) -> None:
        if killed:
            self.kills[f"{moment}, {'after' if after_the_commit else 'before'} the commit"] += 1

    def _verify(self) -> bool:
        """Every version that should be there is, and is whole. Returns whether a new one is live."""
        found = list(versions.history(self.store))
        new = [version.name for version in found[:1] if version.name not in self.history]
        self.history = new + self.history
        assert [version.name for version in found][:KEEP] == self.history[:KEEP], "A version was lost."
        for version in found[:KEEP]:
            versions.verify(self.store, version)
        files.read_verified(versions.live_lists(self.store), *found[0].checksums_of(versions.LISTS))
        return bool(new)

    def _folders(self) -> set[str]:
        return {folder.name for folder in versions.folders(self.store)}

    def _live_users(self) -> set[str]:
        return set(outputs.read_table(self.store, "recommendations")["user_id"])


def _start(target: Callable[..., object], *arguments: object) -> BaseProcess:
    process = FORKS.Process(target=target, args=arguments)
    process.start()
    return process


def _wait(process: BaseProcess, until: Callable[[], bool]) -> None:
    while process.is_alive() and not until():
        time.sleep(0.002)


def _run(folder: Path, assets: list[str] | None, top_k: int | None) -> None:
    from steamrec_dagster.defs.direct import materialize

    os.chdir(folder)
    os.environ.update(STEAMREC_SOURCE="log.csv", STEAMREC_STORE="store", STEAMREC_KEEP_VERSIONS=str(KEEP))
    if top_k:
        os.environ["STEAMREC_TOP_K"] = str(top_k)
    record = materialize(folder, assets, lambda *_: None)
    assert record.outcome == "published", f"{record.verdict} {record.errors}"


def _erase(location: Path, user: str) -> None:
    from steamrec_dagster.store.erasure import erase

    store = Store(location)
    with store.locked():
        erase(store, [user])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for name in [name for name in os.environ if name.startswith("STEAMREC_")]:
        del os.environ[name]  # Above all, nobody's alert URLs.
    FORKS.set_forkserver_preload(PRELOAD)

    with tempfile.TemporaryDirectory(prefix="steamrec-") as name:
        Path(name, "dagster.yaml").write_text("telemetry: {enabled: false}")
        soak = Soak(Path(name), options.seed, FIRST_USERS + 10 + options.kills)
        soak.finish_a_run()
        while soak.kills.total() < options.kills:
            for kill in (soak.kill_a_publish, soak.kill_an_erasure, soak.kill_a_migration):
                for _ in range(min(QUICK_KILLS, options.kills)):
                    kill()
            soak.kill_a_run()
            soak.finish_a_run()
    for moment, count in sorted(soak.kills.items()):
        print(f"{count:4} {moment}")
    print(f"{soak.kills.total()} kills, {len(soak.history)} versions: none torn, none lost.")


if __name__ == "__main__":
    main()
