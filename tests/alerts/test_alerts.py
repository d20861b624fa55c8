import json
import os
import re
import subprocess
from dataclasses import replace
from pathlib import Path

import dagster as dg
import pytest

from steamrec_dagster import lifecycle
from steamrec_dagster.alerts.message import queue_run_alert
from steamrec_dagster.alerts.outbox import Alert, Outbox, deliver
from steamrec_dagster.cli.operating import show_settings
from steamrec_dagster.cli.status import show_status
from steamrec_dagster.settings import load_settings
from steamrec_dagster.store import runs
from steamrec_dagster.store.origin import Origin
from steamrec_dagster.store.runs import RunRecord
from steamrec_dagster.validation.finding import Finding
from tests.driving import MATERIALIZE, materialize, steamrec, variables, write_log
from tests.logs import cut_short

GATE = ["raw_events", "clean_events"]
WARNING = Finding(name="label_skew", passed=False, severity="WARN", summary="87% is above 50%.")
ERROR = replace(WARNING, name="users_kept", severity="ERROR")


def run_with(*findings, log="a"):
    return RunRecord(
        "id",
        outcome="blocked" if any(each.blocks for each in findings) else "published",
        origin=Origin("log.csv", log, synthetic=log == "sample"),
        made=["events"],
        findings={"events": list(findings)},
    )


def unread(error):
    return RunRecord("id", outcome="blocked", errors={"raw_events": error})


def told(*records):
    outbox = Outbox()
    for record in records:
        queue_run_alert(outbox, record, "Nothing is live.")
    return outbox.alerts


@pytest.mark.parametrize(
    ("records", "kinds"),
    [
        ([run_with(), run_with()], []),
        ([run_with(WARNING, log=log) for log in "abc"], ["warning"]),
        ([run_with(WARNING), run_with(), run_with(WARNING)], ["warning", "success", "warning"]),
        ([run_with(ERROR, WARNING), run_with(ERROR, WARNING)], ["failure"]),
        ([run_with(ERROR), run_with(ERROR, log="b")], ["failure", "failure"]),
        ([run_with(WARNING), run_with(ERROR), *[run_with(WARNING)] * 2], ["warning", "failure", "success"]),
        ([run_with(WARNING), replace(run_with(), made=["other"]), run_with(WARNING)], ["warning"]),
        ([run_with(WARNING, log="sample"), run_with(WARNING)], ["warning", "warning"]),
        ([unread("log.csv is missing"), replace(run_with(), made=["recommendations"])], ["failure"]),
        ([unread("log.csv is missing"), unread("log.csv is not a log")], ["failure", "failure"]),
        ([unread("no answer at 03:00"), unread("no answer at 03:15")], ["failure"]),
    ],
    ids=[
        "well",
        "standing",
        "returning",
        "same log",
        "next log",
        "recovery",
        "selection",
        "sample",
        "unproven recovery",
        "other cause",
        "same cause",
    ],
)
def test_only_news_is_told_and_in_one_message(records, kinds):
    assert [alert.kind for alert in told(*records)] == kinds


def test_titles_cannot_mention_link_or_format():
    titles = ["@everyone <!here> <@U1>", "[a](https://x.example) www.x.example", "**b** _i_ `c` ~s~\n# h"]
    (alert,) = told(run_with(replace(ERROR, examples=titles)))
    assert "everyone" in alert.body
    assert not re.search(r"[@<>\[\]*`~#]|://|\.example|\b_i|\n h", alert.body)


def test_a_service_that_was_down_gets_its_alerts_in_order_and_the_other_gets_them_once(new_webhook):
    steady, shaky = new_webhook(), new_webhook()
    settings = load_settings(alert_urls=f"{shaky.url}, {steady.url}")
    outbox = Outbox([Alert("failure", "first", "."), Alert("success", "second", ".")])
    shaky.up = False
    deliver(outbox.pending, settings)
    assert len(outbox.pending) == 2
    shaky.up = True
    deliver(outbox.pending, settings)
    assert steady.titles == shaky.titles == ["first", "second"]
    assert not outbox.pending


def test_a_long_alert_is_split_into_what_the_service_takes(webhook):
    deliver([Alert("failure", "long", "x" * 100_000)], load_settings())
    lengths = [len(each["message"]) for each in webhook.received]
    assert sum(lengths) == 100_000
    assert max(lengths) <= 32768  # Apprise's limit for JSON.


def test_a_failed_delivery_fails_no_run_shows_in_status_and_goes_with_the_next(log, live, webhook, capsys):
    webhook.up = False
    path = write_log(log, Path("log.csv"))
    assert materialize(path, select=["raw_events"], stale_hours=1e-9).success
    capsys.readouterr()
    show_status(as_json=True)
    assert [each["attempts"] for each in json.loads(capsys.readouterr().out)["undelivered_alerts"]] == [1]
    show_status(as_json=False)
    assert re.search("Undelivered +steamrec: warning", capsys.readouterr().out)
    webhook.up = True
    materialize(path, select=["raw_events"])
    assert webhook.titles == ["warning"]


def test_a_store_that_cannot_be_written_is_told(store, webhook):
    store.write_text("a file, not a folder")
    assert not materialize().success
    assert webhook.titles == ["run crashed"]


def test_a_failure_of_dagsters_own_history_is_a_crash(live, webhook, monkeypatch):
    store_event, full = dg.DagsterInstance.handle_new_event, []

    def store_until_full(instance, event, **options):
        full.append(event.dagster_event_type == dg.DagsterEventType.STEP_SUCCESS)
        if any(full):
            raise OSError(28, "No space left on device")
        store_event(instance, event, **options)

    monkeypatch.setattr(dg.DagsterInstance, "handle_new_event", store_until_full)
    with pytest.raises(OSError, match="No space"):
        materialize()
    assert runs.latest(live).outcome == "crashed"
    assert webhook.titles == ["run crashed"]


def test_a_damaged_outbox_does_not_silence_alerts(log, published, webhook):
    (published / "alerts.json").write_text("{")
    materialize(write_log(cut_short(log), Path("log.csv")), select=GATE)
    assert webhook.titles == ["store damaged", "run blocked"]


def everything_under(folder):
    return b"".join(path.read_bytes() for path in Path(folder).rglob("*") if path.is_file())


def test_dagsters_command_alerts_with_no_daemon_and_keeps_no_credentials(
    log, live, webhook, new_webhook, tmp_path, capsys
):
    files, broken = new_webhook(), new_webhook()
    files.file, broken.up = cut_short(log).to_csv(header=False, index=False).encode(), False
    source = f"http://me:pw-s3cr3t@127.0.0.1:{files.server_port}/log.csv?token=tk-s3cr3t"
    (home := tmp_path / "home").mkdir()
    (home / "dagster.yaml").write_text("telemetry: {enabled: false}")
    os.environ.update(variables(source=source, alert_urls=f"{webhook.url} {broken.url}"))
    done = subprocess.run(
        [*MATERIALIZE, "*"], env=os.environ | {"DAGSTER_HOME": str(home)}, capture_output=True, text=True
    )

    assert done.returncode == 1
    assert webhook.titles == ["run blocked"]
    message, worst = webhook.received[0]["message"], runs.latest(live).failed[0][1]
    assert "Live: version 0001" in message
    assert all(part[:30] in message for part in (worst.name, worst.summary, worst.cause, worst.advice))

    show_status(as_json=True)
    show_settings()
    shown = done.stdout + done.stderr + message + capsys.readouterr().out
    assert f"127.0.0.1:{files.server_port}/log.csv" in shown
    assert "s3cr3t" not in shown
    assert b"s3cr3t" not in everything_under(tmp_path)


@pytest.mark.parametrize("how", ["refused", "crashed"])
def test_errors_quote_no_credentials(store, webhook, monkeypatch, capfd, how):
    def crash(source, *_, **__):
        raise ValueError(f"Bad login pw-s3cr3t in {source}")

    if how == "crashed":
        monkeypatch.setattr(lifecycle, "read_events", crash)
    result = materialize(f"http://me:pw-s3cr3t@127.0.0.1:{webhook.server_port}/log.csv?token=tk-s3cr3t")
    shown = f"{result.all_events} {capfd.readouterr()} {webhook.received}"
    assert not result.success
    assert webhook.received
    assert "s3cr3t" not in shown
    assert b"s3cr3t" not in everything_under(store)


def test_a_mistyped_url_is_named_by_its_place(webhook):
    outbox = Outbox([Alert("failure", "first", ".")])
    deliver(outbox.pending, load_settings(alert_urls=f"{webhook.url} slak://a/b/c"))
    assert webhook.titles == ["first"]
    assert outbox.pending[0].trouble == "URL 2 of STEAMREC_ALERT_URLS is not a valid Apprise URL."


def test_a_service_that_keeps_failing_gets_later_alerts_and_is_given_up(webhook, monkeypatch):
    """It stands for one with a bad recipient: the others get the message, and yet it fails."""
    seen = []
    monkeypatch.setattr("apprise.Apprise.notify", lambda _, body, title, *__, **___: seen.append(title))
    outbox = Outbox([Alert("failure", "first", "."), Alert("success", "second", ".")])
    for _ in range(8):
        deliver(outbox.pending, load_settings())
    assert seen == ["first", "second"] * 5
    assert not outbox.pending
    assert len(outbox.undelivered) == 2


def test_apprise_splits_the_urls(new_webhook):
    first, second = new_webhook(), new_webhook()
    deliver([Alert("failure", "first", ".")], load_settings(alert_urls=f"{first.url};{second.url}"))
    assert first.titles == second.titles == ["first"]


def test_an_alert_names_no_user_and_no_path():
    blocked = run_with(replace(ERROR, user_examples=["user 76561198"]))
    bodies = " ".join(each.body for each in told(blocked, unread("/home/ann/exports/log.csv is missing")))
    assert "log.csv is missing" in bodies
    assert not re.search("76561198|ann", bodies)


def test_the_command_alerts_when_the_store_cannot_be_written(store, webhook):
    store.write_text("a file, not a folder")
    assert steamrec("run").returncode == 1
    assert webhook.titles == ["run crashed"]
