"""Alerts are kept in the store until every service has taken them."""

import hashlib
import logging
import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from steamrec_dagster.settings import Settings, reveal
from steamrec_dagster.store import files
from steamrec_dagster.store.root import Store, now

KEEP_SENT = 50

Kind = Literal["failure", "warning", "success"]


@dataclass
class Alert:
    kind: Kind
    title: str
    body: str
    at: datetime = field(default_factory=now)
    pending: bool = True
    attempts: int = 0
    trouble: str = ""
    """Why the last attempt failed."""
    delivered_to: list[str] = field(default_factory=list)
    """A hash of each URL that took it: the URLs are secrets."""


@dataclass
class Outbox:
    alerts: list[Alert] = field(default_factory=list)
    standing: dict[str, str] = field(default_factory=dict)
    """The problems that were told and are not over: how grave each is, and for a failure, with which log."""
    synthetic: bool = False
    """Whether `standing` is about the sample."""
    tried_at: datetime | None = None

    @property
    def pending(self) -> list[Alert]:
        return [alert for alert in self.alerts if alert.pending]


def read_outbox(store: Store) -> Outbox:
    return files.read_record(store.root / "alerts.json", Outbox) or Outbox()


def save_outbox(store: Store, outbox: Outbox) -> None:
    recent = outbox.alerts[-KEEP_SENT:]
    outbox.alerts = [alert for alert in outbox.alerts if alert.pending or alert in recent]
    files.write_record(store.root / "alerts.json", outbox)


def flush(store: Store, outbox: Outbox, settings: Settings) -> None:
    """Deliver, then save: the disk may be full, and that is worth telling."""
    deliver(outbox, settings)
    save_outbox(store, outbox)


def deliver(outbox: Outbox, settings: Settings) -> None:
    urls, outbox.tried_at = alert_urls(settings), now()
    down: dict[str, str] = {}
    for alert in outbox.pending:
        for number, (name, url) in enumerate(urls.items(), 1):
            if name in alert.delivered_to:
                continue
            # One time-out is enough, and later alerts must not overtake an earlier one.
            if trouble := down.get(name) or _send(url, alert):
                down[name], alert.trouble = trouble, f"URL {number} of STEAMREC_ALERT_URLS {trouble}."
            else:
                alert.delivered_to.append(name)
        alert.attempts += 1
        alert.pending = not urls.keys() <= set(alert.delivered_to)


def alert_urls(settings: Settings) -> dict[str, str]:
    urls = re.split(r"[\s,]+(?=\w+://)", (reveal(settings.alert_urls) or "").strip())
    return {hashlib.sha256(url.encode()).hexdigest()[:8]: url for url in urls if url}


def _send(url: str, alert: Alert) -> str | None:
    """Returns what went wrong, if anything did."""
    import apprise  # Slow to import.

    logging.getLogger("apprise").disabled = True  # Its messages quote URLs.
    with suppress(Exception):  # Whatever a service's plug-in raises, the alert is kept and the run goes on.
        if not (service := apprise.Apprise(url)):
            return "is not a valid Apprise URL"
        # A message that is refused for its length would hold up all later ones for ever.
        body = alert.body[: max(service[0].body_maxlen - len(alert.title) - 2, 1)]
        if service.notify(body, alert.title, alert.kind, body_format="text"):
            return None
    return "did not take it"
