"""`steamrec report`, `rollback`, `accept`, `erase` and `settings`."""

import tempfile
import webbrowser
from pathlib import Path

from pydantic import SecretStr

from steamrec_dagster.alerts.watch import recover
from steamrec_dagster.cli import screen
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.settings import Settings, load_settings
from steamrec_dagster.sources.locations import public_url
from steamrec_dagster.store import erased, files, publishing, repair, runs, versions, weights
from steamrec_dagster.store.acceptance import accept
from steamrec_dagster.store.root import Store, open_store

LOCATIONS = ("source", "catalog", "store", "cluster")
"""The secret settings that can be shown once their credentials are removed."""


def show_report(*, browser: bool) -> None:
    store = open_store(load_settings())
    page = runs.latest_report(store)
    if page is None:
        raise SteamrecError(f"The store {store} has no report yet. Use `steamrec run` first.")
    local = Path(page.path)
    if not files.is_local(page):
        local = Path(tempfile.mkdtemp(prefix="steamrec-"), page.name)
        local.write_bytes(files.read(page))
    screen.say(local)
    if browser:
        webbrowser.open(local.as_uri())


def roll_back() -> None:
    from steamrec_dagster.cli.launch import tell_dagster_of_live_version

    store = open_store(load_settings())
    with store.locked(waiting=_say_waiting):
        repair.finish_erasure(store)
        done = publishing.rollback(store)
        for problem in done.passed_over:
            screen.say(f"{problem} It was passed over.", "yellow")
        screen.say(f"Version {done.restored.name} is live again, in place of {done.left}.", "bold green")
        screen.say("The schedule keeps the rollback until the data, settings or code change.")
        _refresh_reports(store)
    tell_dagster_of_live_version(store)


def accept_log(note: str) -> None:
    store = open_store(load_settings())
    with store.locked(waiting=_say_waiting):
        source = store.state().source
        checks, origin = accept(store, note)
    names = ", ".join(checks)
    screen.say(
        f"Accepted. For this change to {origin.source}, {names} will warn and not block.", "bold green"
    )
    if store.state().source != origin.source:
        screen.say(
            f"To publish it, name it to `steamrec run`. The schedule reads {source}, which is blocked too."
        )
        return
    if source != origin.source:
        screen.say(f"The store now follows that source, in place of {source}.", "yellow")
    screen.say("Use `steamrec run` to publish it now, or leave it to the schedule.")


def erase_users(users: list[str]) -> None:
    from steamrec_dagster.store.erasure import erase  # Imports pandas.

    users = list(dict.fromkeys(user.strip() for user in users))
    if "" in users:
        raise SteamrecError("A user's id cannot be empty.")
    settings = load_settings()
    store = open_store(settings)
    if not (store.root / "format.json").exists():
        raise SteamrecError(f"There is no store at {store}. Set STEAMREC_STORE.")
    with store.locked(waiting=_say_waiting):
        erased.create_if_missing(store)
        recover(store, settings)
        found = erase(store, users)
        _refresh_reports(store)
        _clear_dagsters_history(store)
    screen.say(f"Users erased: {len(found):,}. Later exports will be read without them.", "bold green")
    if unknown := [user for user in users if user not in found]:
        screen.say(f"In no version, but kept out of later exports too: {', '.join(unknown)}.", "yellow")

    live = versions.live(store)
    if found and live and live.users:
        screen.say("Fitting the live model again without them.")
        weights.read_champion(store, live)


def show_settings() -> None:
    settings = load_settings()
    for name, field in sorted(Settings.model_fields.items()):
        value = getattr(settings, name)
        if isinstance(value, SecretStr) and name in LOCATIONS:
            value = public_url(value.get_secret_value())
        screen.say(f"STEAMREC_{name.upper()}={'' if value is None else value}", "bold")
        screen.say(f"  {field.description}")


def _refresh_reports(store: Store) -> None:
    from steamrec_dagster.report.page import refresh_reports  # Slow to import.

    refresh_reports(store)


def _clear_dagsters_history(store: Store) -> None:
    from steamrec_dagster.cli.launch import dagster_home
    from steamrec_dagster.defs.history import open_instance  # Slow to import.
    from steamrec_dagster.defs.retention import clear_history

    home = dagster_home(store)
    if (home / "dagster.yaml").exists() or (home / "history").exists():
        with open_instance(home) as instance:
            clear_history(instance, store)


def _say_waiting() -> None:
    screen.say("A run is using the store. Waiting for it to finish.", "yellow", screen.err)
