import base64
import html
import re
import shutil
from xml.etree import ElementTree

import pytest

from steamrec_dagster.report.page import write_report
from steamrec_dagster.store import runs, versions
from steamrec_dagster.store.root import Store
from tests.driving import live_lists, materialize, write_log


def page(store, whole=True):
    markup = runs.report_of(Store(store), runs.latest(Store(store))).read_text(encoding="utf-8")
    assert ("Part of this report is missing." not in markup) == whole
    return markup


def words(markup):
    return " ".join(html.unescape(re.sub(r"(?s)<style>.*?</style>|<[^>]*>", "", markup)).split())


def sections(markup):
    return re.findall(r'<section id="(\w+)"', markup)


def plotted_words(markup):
    plots = re.findall(r"data:image/svg\+xml;base64,([^\"]+)", markup)
    return [text for plot in plots for text in ElementTree.fromstring(base64.b64decode(plot)).itertext()]


def test_a_published_run_tells_its_whole_story(published, log):
    markup, record = page(published), runs.latest(Store(published))
    text = words(markup)
    assert f"<h1>Published version {record.version}.</h1>" in markup
    assert sections(markup) == ["rows", "checks", "labels", "leaderboard", "training", "players", "history"]
    assert f"{len(log):,} read from 1 file = {len(log):,} clean + 0 quarantined" in text
    assert all(finding.summary in text for found in record.findings.values() for finding in found)
    assert f"{(log.iloc[:, 2] == 'purchase').sum():,} purchase flags were read as one hour" in text
    assert f"{versions.live(Store(published)).family} champion" in text
    assert {"limit 50%", "Precision@k", "Mean loss"} <= set(plotted_words(markup))
    assert "Synthetic" not in text


def test_the_lists_shown_are_the_published_ones(published):
    lists, cards = live_lists(published), page(published).split("<h3>User ")[1:]
    assert len(cards) == 3
    for card in cards:
        first = lists[lists["user_id"] == card.split()[0]].iloc[0]
        assert f"1{first['game']} {first['reason_1']}" in words(card)


def test_a_blocked_run_gives_its_bad_rows_and_none_of_the_last_run(published, log, tmp_path):
    live, damaged = versions.live(Store(published)), log.astype(object)
    damaged.iloc[10:110, 2] = "refund"
    assert not materialize(write_log(damaged, tmp_path / "damaged.csv")).success
    markup = page(published)
    assert "<h1>Not published: blocked by " in markup
    assert f"Live: version {live.name}" in words(markup)
    assert "The action is neither purchase nor play 100 rows damaged.csv, line 11" in words(markup)
    assert sections(markup) == ["rows", "checks", "history"]
    assert "this run" in plotted_words(markup)


def test_bad_input_is_named_and_older_outputs_stay_out(published, tmp_path):
    assert not materialize(tmp_path / "missing.csv").success
    assert "missing.csv: there is no such file" in words(page(published))
    assert sections(page(published)) == []


def test_a_blocked_champion_shows_the_leaderboard_but_not_the_last_champion(published):
    assert not materialize(select=["champion"], min_personalization=1).success
    assert "blocked by personalization on champion" in words(page(published))
    assert "leaderboard" in sections(page(published))
    assert "players" not in sections(page(published))
    assert "badge champion" not in page(published)


def test_the_sample_is_labelled(store):
    result = materialize(select=["raw_events"])
    assert "Synthetic sample." in words(page(store))
    assert "synthetic" in result.asset_materializations_for_node("raw_events")[0].metadata


def test_a_log_with_nobody_to_judge_still_gets_a_report(store, tmp_path):
    source = tmp_path / "tiny.csv"
    source.write_text(
        "".join(f"{user},Game {'ABCD'[user % 4]},play,{user * 1.5},0\n" for user in range(1, 30))
    )
    materialize(source)
    assert "there is no leaderboard" in words(page(store))


def test_a_damaged_output_costs_only_its_own_part(published):
    next(published.glob("assets/evaluation_report/*/*.parquet")).write_bytes(b"damaged")
    write_report(Store(published), runs.latest(Store(published)))
    shown = sections(page(published, whole=False))
    assert "leaderboard" not in shown
    assert "players" in shown


def test_titles_stay_text_in_the_page_and_in_its_plots(awkward):
    markup = awkward.report.read_text(encoding="utf-8")
    assert "<script" not in markup
    assert "<img src=x" not in markup
    assert awkward.prefix in words(markup)
    assert any(text.startswith(awkward.prefix) for text in plotted_words(markup))


def test_in_a_browser_it_needs_no_network_and_fits_a_phone(awkward):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        tab, requested = playwright.chromium.launch(executable_path=chromium).new_page(), []
        tab.set_viewport_size({"width": 360, "height": 740})
        tab.on("request", lambda request: requested.append(request.url))
        tab.goto(f"file://{awkward.report.path}")
        tab.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert [url for url in requested if not url.startswith("data:")] == [tab.url]
        assert tab.evaluate("document.documentElement.scrollWidth") == 360
        assert tab.evaluate(
            "document.images.length > 0 && [...document.images].every(each => each.naturalWidth)"
        )
