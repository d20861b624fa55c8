"""Kill runs at random moments, and verify that no version is torn or lost.

    python -m benchmarks.soak [--kills 50] [--seed 0]

Each round kills a run while it publishes, grows the log, kills a whole run anywhere, and lets the next one
finish with no clean-up. The runs are those of `steamrec run`, forked to spare the imports.
"""

import argparse
import multiprocessing
import os
import random
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from multiprocessing.process import BaseProcess
from pathlib import Path

from steamrec_dagster.sample.generate import generate
from steamrec_dagster.store import files, versions
from steamrec_dagster.store.root import Store

USERS = 150
KEEP = 3
FORKS = multiprocessing.get_context("forkserver")


class Soak:
    def __init__(self, folder: Path, seed: int) -> None:
        self.folder, self.store, self.random = folder, Store(folder / "store"), random.Random(seed)
        self.history: list[str] = []
        """Every version that has been live, newest first."""
        self.run_seconds = self.publish_seconds = 0.0
        self.kills: Counter[str] = Counter()

    def finish_a_run(self) -> None:
        """This also times a run and its publishing, for the kills to aim at."""
        started, run = time.monotonic(), self._start()
        self._until_publishing(run)
        publishing = time.monotonic()
        _while_alive(run, lambda: self._live() not in (None, *self.history))
        self.publish_seconds = time.monotonic() - publishing
        run.join()
        self.run_seconds = time.monotonic() - started
        assert run.exitcode == 0 and self._verify(), "A run that was left alone did not publish."
        assert self._versions() == set(self.history[:KEEP]), "A run did not clear up after a killed one."

    def kill_anywhere(self) -> None:
        self._kill(self._start(), self.run_seconds, "anywhere in a run")

    def kill_while_publishing(self) -> None:
        run = self._start("recommendations")
        self._until_publishing(run)
        self._kill(run, 1.5 * self.publish_seconds, "while publishing")

    def _start(self, selection: str | None = None) -> BaseProcess:
        run = FORKS.Process(target=_run, args=(self.folder, selection))
        run.start()
        return run

    def _until_publishing(self, run: BaseProcess) -> None:
        before = self._versions()
        _while_alive(run, lambda: bool(self._versions() - before))

    def _kill(self, run: BaseProcess, within: float, aim: str) -> None:
        run.join(self.random.uniform(0, within))
        run.kill()
        run.join()
        assert run.exitcode in (0, -9), "A run failed by itself."
        committed = self._verify()
        if run.exitcode:
            self.kills[f"{aim}, {'after' if committed else 'before'} the commit"] += 1

    def _verify(self) -> bool:
        """Every version that should be there is, and is whole. Returns whether a new one is live."""
        found = list(versions.history(self.store))
        new = [version.name for version in found[:1] if version.name not in self.history]
        self.history = new + self.history
        assert [version.name for version in found][:KEEP] == self.history[:KEEP], "A version was lost."
        for version in found[:KEEP]:
            versions.verify(self.store, version)
        if found:
            files.read_verified(versions.live_lists(self.store), found[0].checksums[versions.LISTS])
        return bool(new)

    def _versions(self) -> set[str]:
        return {each.name for each in files.children(self.store.root / "versions")}

    def _live(self) -> str | None:
        version = versions.live(self.store)
        return version.name if version else None


def _run(folder: Path, selection: str | None) -> None:
    from steamrec_dagster.defs.direct import materialize

    os.chdir(folder)
    os.environ.update(STEAMREC_SOURCE="log.csv", STEAMREC_STORE="store", STEAMREC_KEEP_VERSIONS=str(KEEP))
    record = materialize(folder, selection and [selection], lambda *_: None)
    assert record.outcome == "published", f"{record.verdict} {record.errors}"


def _while_alive(run: BaseProcess, until: Callable[[], bool]) -> None:
    while run.is_alive() and not until():
        time.sleep(0.001)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for name in [name for name in os.environ if name.startswith("STEAMREC_")]:
        del os.environ[name]  # Above all, nobody's alert URLs.
    FORKS.set_forkserver_preload(["steamrec_dagster.defs.direct"])
    log = generate(seed=7, users=USERS + options.kills)[0]
    users = log["user_id"].unique()

    with tempfile.TemporaryDirectory(prefix="steamrec-") as name:
        soak = Soak(Path(name), options.seed)
        Path(name, "dagster.yaml").write_text("telemetry: {enabled: false}")

        def grow() -> None:
            rows = log[log["user_id"].isin(users[: USERS + soak.kills.total()])]
            rows.to_csv(Path(name, "log.csv"), header=False, index=False)

        grow()
        soak.finish_a_run()
        while soak.kills.total() < options.kills:
            soak.kill_while_publishing()
            grow()
            if soak.kills.total() < options.kills:
                soak.kill_anywhere()
            soak.finish_a_run()
    for moment, count in sorted(soak.kills.items()):
        print(f"{count:4} {moment}")
    print(f"{soak.kills.total()} kills, {len(soak.history)} versions: none torn, none lost.")


if __name__ == "__main__":
    main()
