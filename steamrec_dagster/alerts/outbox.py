"""Alerts are kept in the store until every service has taken them, or has refused them too often."""

import hashlib
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Literal

from steamrec_dagster.settings import Settings, reveal
from steamrec_dagster.store import files
from steamrec_dagster.store.root import Store, now

KEEP_FINISHED = 50
RESEND_AFTER = (timedelta(minutes=5), timedelta(minutes=30), timedelta(hours=3), timedelta(hours=12))
"""The wait after each failed attempt. A service with one bad recipient fails although the others got the
message, so every further attempt may be a duplicate for them."""
MAX_ATTEMPTS = len(RESEND_AFTER) + 1
SENDING_SECONDS = 30  # Dagster gives a tick 60 seconds.
URL_HASH_LENGTH = 8

Kind = Literal["failure", "warning", "success"]


@dataclass
class Alert:
    kind: Kind
    title: str
    body: str
    at: datetime = field(default_factory=now)
    pending: bool = True
    """Whether it will be sent, or sent again."""
    attempts: int = 0
    tried_at: datetime | None = None
    trouble: str = ""
    """Why the last attempt failed, if it did."""
    delivered_to: list[str] = field(default_factory=list)
    """A hash of each URL that took it: the URLs are secrets."""

    @property
    def is_due(self) -> bool:
        if not self.pending or self.tried_at is None:
            return self.pending
        # If the clock was set back, the wait is over as well.
        return not timedelta(0) <= now() - self.tried_at < RESEND_AFTER[self.attempts - 1]

    @property
    def given_up(self) -> bool:
        return not self.pending and self.attempts >= MAX_ATTEMPTS and bool(self.trouble)


@dataclass
class Outbox:
    alerts: list[Alert] = field(default_factory=list)
    standing: dict[str, str] = field(default_factory=dict)
    """The signature of each problem that was reported and is not over."""
    synthetic: bool = False
    """Whether `standing` is about the sample."""

    @property
    def pending(self) -> list[Alert]:
        return [alert for alert in self.alerts if alert.pending]

    @property
    def undelivered(self) -> list[Alert]:
        """Those that are pending, and those that were given up since the last one that arrived."""
        given_up: list[Alert] = []
        for alert in self.alerts:
            if alert.given_up:
                given_up.append(alert)
            elif not alert.pending:
                given_up = []
        return [*given_up, *self.pending]


def read_outbox(store: Store) -> Outbox:
    """A damaged file gives an outbox that holds an alert about it."""
    try:
        return files.read_record(store.root / "alerts.json", Outbox) or Outbox()
    except files.Damaged:
        problem = "alerts.json in the store is damaged. Unsent alerts are lost, and problems may be repeated."
        return Outbox([Alert("warning", "steamrec: store damaged", problem, trouble=problem)])


def save_outbox(store: Store, outbox: Outbox) -> None:
    recent = outbox.alerts[-KEEP_FINISHED:]
    outbox.alerts = [alert for alert in outbox.alerts if alert.pending or alert in recent]
    files.write_record(store.root / "alerts.json", outbox)


def redact_outbox(store: Store, redact: Callable[[str], str]) -> None:
    outbox = read_outbox(store)
    for alert in outbox.alerts:
        alert.body = redact(alert.body)
    outbox.standing = {key: redact(signature) for key, signature in outbox.standing.items()}
    save_outbox(store, outbox)


def deliver(alerts: list[Alert], settings: Settings) -> None:
    """Send each alert to the services that lack it. One that fails does not hold up those behind it."""
    urls = _alert_urls(settings) if alerts else {}
    deadline = time.monotonic() + SENDING_SECONDS
    for alert in alerts:
        if time.monotonic() > deadline:
            return
        alert.trouble = ""
        for number, (url_hash, url) in enumerate(urls.items(), 1):
            if url_hash in alert.delivered_to:
                continue
            if trouble := _send(url, alert):
                alert.trouble = f"URL {number} of STEAMREC_ALERT_URLS {trouble}."
            else:
                alert.delivered_to.append(url_hash)
        alert.attempts += 1
        alert.tried_at = now()
        alert.pending = bool(alert.trouble) and alert.attempts < MAX_ATTEMPTS


def _alert_urls(settings: Settings) -> dict[str, str]:
    text = (reveal(settings.alert_urls) or "").strip()
    if not text:
        return {}
    from apprise.utils.parse import parse_urls  # Slow to import.

    urls: list[str] = parse_urls(text)  # type: ignore[no-untyped-call]
    return {hashlib.sha256(url.encode()).hexdigest()[:URL_HASH_LENGTH]: url for url in urls}


def _send(url: str, alert: Alert) -> str | None:
    """Returns what went wrong, if anything did."""
    import apprise  # Slow to import.

    logging.getLogger("apprise").disabled = True  # Its messages quote URLs.
    with suppress(Exception):  # Whatever a service's plug-in raises, the alert is kept and the run goes on.
        services = apprise.Apprise(url)
        if not services:
            return "is not a valid Apprise URL"
        for service in services:
            if service.overflow_mode == apprise.OverflowMode.UPSTREAM:  # The service might refuse a long one.
                service.overflow_mode = apprise.OverflowMode.SPLIT
        if services.notify(alert.body, alert.title, alert.kind, body_format="text"):
            return None
    return "did not take it"
