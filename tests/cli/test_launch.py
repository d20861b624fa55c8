"""`steamrec run` and `steamrec ui`, as a person uses them."""

import os
import re
import resource
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from steamrec_dagster.store import runs, versions
from steamrec_dagster.store.root import Store
from tests.driving import BIN, steamrec, write_log
from tests.logs import cut_short
from tests.servers import PATIENCE, eventually, free_ports, graphql, program, service

ONLY_LOOPBACK = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


def test_the_ui_takes_up_where_run_left_off_and_shows_the_failed_check(log, webhook):
    chromium, (port,) = program("chromium"), free_ports(1)
    os.environ["STEAMREC_STORE"] = "relative/store"
    Path(".env").write_text("STEAMREC_STORE=overruled\nSTEAMREC_TOP_K=7\n")
    done = steamrec("run", write_log(log, Path("my.csv")))
    assert done.returncode == 0
    assert "Warning" not in done.stderr
    store = Store("relative/store")
    first = runs.latest(store)
    write_log(cut_short(log), Path("my.csv"))

    with service(BIN / "steamrec", "ui", "--port", port), sync_playwright() as playwright:
        known = eventually(lambda: graphql(port, "{runsOrError {... on Runs {results {runId}}}}"))
        assert {"runId": first.id} in known["runsOrError"]["results"]
        page = playwright.chromium.launch(executable_path=chromium, args=[ONLY_LOOPBACK]).new_page()
        page.set_default_timeout(PATIENCE * 1000)
        page.goto(f"http://127.0.0.1:{port}/locations/steamrec_dagster.definitions/jobs/retrain")
        assert '"telemetryEnabled":false' in re.sub(r"\s", "", page.content())
        page.get_by_role("button", name="Materialize all").click()

        run = eventually(lambda: (run := runs.latest(store)).id != first.id and run.finished_at and run)
        assert run.outcome == "blocked"
        finding = run.failed[0][1]
        page.goto(f"http://127.0.0.1:{port}/assets/clean_events?view=checks")
        page.get_by_text(finding.name, exact=True).first.click()
        expect(page.get_by_text(finding.summary[:30]).first).to_be_visible(timeout=PATIENCE * 1000)
        expect(page.get_by_text("Failed", exact=True).first).to_be_visible(timeout=PATIENCE * 1000)
    assert webhook.titles == ["warning", "run blocked"]
    assert versions.live(store).settings["top_k"] == 7


def test_two_runs_at_once_publish_one_after_the_other(log, store):
    write_log(log, Path("log.csv"))
    with ThreadPoolExecutor() as pool:
        done = list(pool.map(lambda k: steamrec("run", "log.csv", top_k=k), [3, 5]))
    assert [each.returncode for each in done] == [0, 0], [each.stderr for each in done]
    store = Store(store)
    lengths = [
        (version.settings["top_k"], versions.read_lists(store, version).to_pandas()["rank"].max())
        for version in versions.history(store)
    ]
    assert sorted(lengths) == [(3, 3), (5, 5)]


def test_a_disk_too_full_for_dagsters_history_is_a_plain_error(live):
    before = versions.live(live)
    done = subprocess.run(
        [BIN / "steamrec", "run"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert "cannot be written" in done.stderr
    assert "Traceback" not in done.stderr
    assert versions.live(live) == before
