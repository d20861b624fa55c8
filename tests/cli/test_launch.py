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
from tests.logs import cut_short, grown
from tests.servers import PATIENCE, eventually, free_ports, graphql, program, service

ONLY_LOOPBACK = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


def test_the_ui_takes_up_where_run_left_off_shows_a_failed_check_and_retries_after_a_repair(log, webhook):
    chromium, (port,) = program("chromium"), free_ports(1)
    os.environ["STEAMREC_STORE"] = "relative/store"
    Path(".env").write_text("STEAMREC_STORE=overruled\nSTEAMREC_TOP_K=7\n")
    done = steamrec("run", write_log(log, Path("my.csv")))
    assert done.returncode == 0
    assert "Warning" not in done.stderr
    store = Store("relative/store")
    first = runs.latest(store)
    write_log(cut_short(log), Path("my.csv"))

    def next_run(last):
        return eventually(lambda: (run := runs.latest(store)).id != last.id and run.finished_at and run)

    with (
        Path("terminal.txt").open("w") as terminal,
        service(BIN / "steamrec", "ui", "--port", port, stderr=terminal),
        sync_playwright() as playwright,
    ):
        known = eventually(lambda: graphql(port, "{runsOrError {... on Runs {results {runId}}}}"))
        assert {"runId": first.id} in known["runsOrError"]["results"]
        page = playwright.chromium.launch(executable_path=chromium, args=[ONLY_LOOPBACK]).new_page()
        page.set_default_timeout(PATIENCE * 1000)
        page.goto(f"http://127.0.0.1:{port}/locations/steamrec_dagster.definitions/jobs/retrain")
        assert '"telemetryEnabled":false' in re.sub(r"\s", "", page.content())
        page.get_by_role("button", name="Materialize all").click(modifiers=["Shift"])
        expect(page.get_by_role("dialog")).to_contain_text("encoding: utf-8", timeout=PATIENCE * 1000)
        page.get_by_role("dialog").get_by_role("button", name="Materialize").click()

        run = next_run(first)
        assert run.outcome == "blocked"
        finding = run.failed[0][1]
        page.goto(f"http://127.0.0.1:{port}/assets/clean_events?view=checks")
        page.get_by_placeholder("Filter checks").fill(finding.name)
        page.get_by_text(finding.name, exact=True).first.click()
        expect(page.get_by_text(finding.summary[:30]).first).to_be_visible(timeout=PATIENCE * 1000)
        expect(page.get_by_text("Failed", exact=True).first).to_be_visible(timeout=PATIENCE * 1000)

        write_log(grown(log), Path("my.csv"))
        page.goto(f"http://127.0.0.1:{port}/runs/{run.id}")
        page.get_by_text("RUN_FAILURE").wait_for()
        page.get_by_role("button", name="Re-execute all").locator("xpath=following::button").first.click()
        page.get_by_text("From failure", exact=True).click()
        assert next_run(run).outcome == "published"
    assert "STEP_START" not in Path("terminal.txt").read_text()
    assert webhook.titles == ["warning", "run blocked", "recovered"]
    assert versions.live(store).settings["top_k"] == 7


def test_a_run_with_no_publish_reports_and_leaves_the_live_lists_alone(live, log):
    before = versions.live_lists(live).read_bytes()
    source = live.state().source
    done = steamrec("run", "--no-publish", write_log(grown(log), Path("trial.csv")))
    assert done.returncode == 0
    assert "Not published, as asked." in done.stdout
    assert "NDCG@10" in done.stdout.split("On test")[1]
    assert "champion" in runs.latest(live).made
    assert runs.report_of(live, runs.latest(live)).exists()
    assert versions.live_lists(live).read_bytes() == before
    assert live.state().source == source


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
