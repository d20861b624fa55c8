"""What the page says after each kind of run, read in a real browser."""

import re
from pathlib import Path

import numpy as np
import pytest

from steamrec_dagster import load
from steamrec_dagster.report.page import refresh_reports, write_report
from steamrec_dagster.sample.generate import generate
from steamrec_dagster.store import runs, versions
from tests.driving import materialize, steamrec, write_log
from tests.logs import cut_short
from tests.report.browsing import browse, latest_report, plotted_words, sections, state, unfold, words


def test_a_published_run_tells_its_whole_story(live, published, log):
    record = runs.latest(live)
    version = versions.live(live)
    with browse(latest_report(published)) as tab:
        unfold(tab)
        text = words(tab)
        assert words(tab, "h1").startswith(f"Published version {version.name}")
        assert "This does not touch the published lists" in words(tab, "header")
        assert sections(tab) == ["rows", "checks", "labels", "leaderboard", "training", "lists", "history"]
        assert f"{len(log):,} read = {len(log):,} clean + 0 quarantined" in text
        assert "Hours are read as lifetime totals" in text
        assert "held out at random" in text
        assert f"{version.family} champion" in text
        assert "purchase_weight" in words(tab, ".settings")
        assert {"limit 50%", "Precision@k", "Mean loss"} <= set(plotted_words(tab.content()))

        results = [finding.status for found in record.findings.values() for finding in found]
        assert tab.locator(".check.skipped").count() == results.count("skipped") > 0
        assert f"Checks passed {results.count('passed')} of {len(results) - results.count('skipped')}" in text


def test_the_example_lists_are_the_versions_own(published):
    with browse(latest_report(published)) as tab:
        card = tab.locator("#lists .card").first
        liked = card.locator("h3 bdi").inner_text()
        listed = card.locator("li").all_inner_texts()
    assert listed == load(published).recommend(games=[liked], k=8)["game"].tolist()


def test_the_page_names_no_user_no_unused_cell_and_no_folder(store, log, tmp_path):
    rows = log[["user_id", "game", "action", "value"]].astype(object).assign(email="jo@example.com")
    rows["user_id"] = "gamer" + rows["user_id"].astype(str)
    rows.loc[9:11, "action"] = "n0nsense"
    rows.loc[rows["action"] == "play", "value"] *= 3600  # Blocked, with users as the examples.
    source = tmp_path / "token s3cr3t" / "plays.csv"
    source.parent.mkdir()
    rows.to_csv(source, index=False)
    assert not materialize(source).success

    with browse(latest_report(store)) as tab:
        assert "plays.csv, lines 11, 12, 13" in words(tab, "#rows")
        assert state(tab) == "stopped"
    assert not re.search("gamer|example.com|n0nsense|s3cr3t", latest_report(store).read_text())


def test_a_published_page_names_no_user_either(published, log):
    markup = latest_report(published).read_text()
    shown = re.sub(r"base64,[^\"]+", "", markup) + " ".join(plotted_words(markup))
    assert not set(re.findall(r"(?<![.\d])\d+", shown)) & set(log["user_id"].astype(str))


def test_a_cut_export_is_blocked_then_accepted_then_rolled_back(live, published, log, tmp_path):
    first = versions.live(live).name
    source = write_log(cut_short(log), tmp_path / "log.csv")
    assert not materialize(source).success
    with browse(latest_report(published)) as tab:
        assert state(tab) == "stopped"
        assert "blocked the run" in words(tab, "h1")
        assert f"Live: version {first}" in words(tab, "#live")
        assert sections(tab) == ["rows", "checks", "history"]

    assert steamrec("accept").returncode == 0
    assert materialize(source).success
    second = versions.live(live).name
    with browse(latest_report(published)) as tab:
        assert state(tab) == "doubtful"
        assert "someone accepted it" in words(tab, "h1")
        users = log["user_id"].nunique()
        left = cut_short(log)["user_id"].nunique()
        assert f"Users {users} 0 {users - left} {left}" in words(tab, "#changes")
        unfold(tab)
        assert "incumbent" not in words(tab) + " ".join(plotted_words(tab.content()))
        assert "steamrec report" not in words(tab)

    assert steamrec("rollback").returncode == 0
    with browse(latest_report(published)) as tab:
        assert f"This run’s version, {second}, was rolled back" in words(tab, "#live")
        assert f"Live: version {first}" in words(tab, "#live")
        assert not tab.is_visible("header .state")
    oldest = runs.report_of(live, list(runs.recent(live))[-1])
    assert "rolled back" not in oldest.read_text()


def test_a_first_export_that_is_cut_off_is_not_green(store, log, tmp_path):
    source = write_log(log, tmp_path / "log.csv")
    text = source.read_text()
    source.write_text(text[: text.rindex(",p")])
    assert materialize(source).success
    with browse(latest_report(store)) as tab:
        assert state(tab) == "doubtful"
        assert "the export is cut off" in words(tab, "h1")


def test_a_page_of_the_first_release_is_replaced_since_it_names_users(live, published):
    latest_report(published).write_text("<h3>User 59945701</h3>")
    refresh_reports(live)
    markup = latest_report(published).read_text()
    assert "59945701" not in markup
    assert f"Published version {versions.live(live).name}" in markup


def test_bad_input_is_named_and_older_outputs_stay_out(published, tmp_path):
    assert not materialize(tmp_path / "missing.csv").success
    with browse(latest_report(published)) as tab:
        assert "raw_events: missing.csv: there is no such file" in words(tab, "header")
        assert sections(tab) == []


def test_a_blocked_champion_shows_the_leaderboard_but_not_the_last_champion(published):
    assert not materialize(select=["champion"], min_personalization=1).success
    with browse(latest_report(published)) as tab:
        assert "personalization" in words(tab, "header")
        assert "leaderboard" in sections(tab)
        assert "lists" not in sections(tab)
        assert tab.locator(".champion").count() == 0


def test_the_sample_is_labelled(store):
    materialize(select=["raw_events"])
    assert "Synthetic sample." in latest_report(store).read_text()


@pytest.mark.parametrize(("users", "rows"), [(1, 2), (3, None), (25, None)])
def test_a_tiny_log_is_called_small_and_gets_no_impossible_number(store, log, tmp_path, users, rows):
    tiny = log[log["user_id"].isin(log["user_id"].unique()[:users])][:rows]
    materialize(write_log(tiny, tmp_path / "tiny.csv"), train_textbook=True)
    with browse(latest_report(store)) as tab:
        unfold(tab)
        assert re.search("The log is (too )?small", words(tab, "header"))
        assert "Part of this report is missing" not in words(tab)
        assert not re.search(r"(?i)\b(nan|inf)\b", words(tab))
        assert not [text for text in plotted_words(tab.content()) if re.fullmatch(r"[-\u2212].*%", text)]


def test_a_dated_log_without_hours_in_a_run_that_does_not_publish(store, tmp_path):
    owned = generate(seed=3, users=600)[0][["user_id", "game"]].drop_duplicates()
    days = np.random.default_rng(0).integers(365, size=len(owned))
    owned.assign(date=np.datetime64("2024-01-01") + days, shop="web").to_csv(
        tmp_path / "log.csv", index=False
    )
    steamrec("run", tmp_path / "log.csv", "--no-publish")
    with browse(latest_report(store)) as tab:
        assert "Not published, as asked" in words(tab, "h1")
        assert "Nothing is live" in words(tab, "#live")
        assert sections(tab) == ["rows", "checks", "leaderboard", "training"]
        assert re.search("Columns: .*date.*shop", words(tab, "#rows"))
        assert "held out by time" in words(tab, "#leaderboard")
        assert "trending" in words(tab, ".tiles")


def test_a_damaged_output_costs_only_its_own_section(live, published):
    next(published.glob("assets/evaluation_report/*/*.parquet")).write_bytes(b"damaged")
    write_report(live, runs.latest(live))
    with browse(latest_report(published)) as tab:
        assert "Part of this report is missing." in words(tab, "header")
        assert "leaderboard" not in sections(tab)
        assert "lists" in sections(tab)


def test_titles_stay_text_in_the_page_and_in_its_plots(awkward):
    with browse(awkward.report) as tab:
        assert tab.locator("script, img[src=x]").count() == 0
        assert awkward.prefix in words(tab, "#lists")
        assert any(text.startswith(awkward.prefix) for text in plotted_words(tab.content()))


def test_the_report_of_a_store_on_s3_is_whole_and_opens(bucket, tmp_path):
    log = generate(seed=3, users=900)[0]  # Enough users to beat popularity, so that nothing is in doubt.
    assert materialize(write_log(log, tmp_path / "log.csv"), store=bucket).success
    copy = Path(steamrec("report", "--no-open", store=bucket).stdout.strip())
    with browse(copy) as tab:
        assert state(tab) == "sound"
        assert {"rows", "leaderboard", "training", "lists", "history"} <= set(sections(tab))
        assert bucket not in tab.content()
