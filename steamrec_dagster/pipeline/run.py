"""A run's hold on the store, from taking the lock to the report and the alert.

It is a Dagster resource, so it works with no daemon, and its end is the end of the run.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

import dagster as dg

from steamrec_dagster.alerts.message import tell_of_run, what_is_live
from steamrec_dagster.alerts.outbox import Outbox, deliver, flush, read_outbox
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.ingest.locations import redact_quoted
from steamrec_dagster.parallel import cluster
from steamrec_dagster.settings import Method, Settings, load_settings, reveal
from steamrec_dagster.store import runs, versions
from steamrec_dagster.store.outputs import Origin
from steamrec_dagster.store.root import Store, now, open_store
from steamrec_dagster.store.runs import RunRecord

WAITING = "Waiting for another run to finish with the store"
STAMP_TAG = "steamrec/stamp"
"""On runs that a schedule or sensor started: the stamp that it saw."""


@dataclass
class Run:
    settings: Settings
    store: Store
    record: RunRecord
    automatic: bool
    crashed: bool = False
    _exits: ExitStack = field(default_factory=ExitStack)
    _connected: bool = False

    @property
    def origin(self) -> Origin:
        """The log behind the asset that is being made."""
        assert self.record.origin
        return self.record.origin

    @contextmanager
    def attempt(self, asset: str) -> Iterator[None]:
        """Record what stops an asset. What the user can put right becomes a plain message."""
        try:
            if not self._connected:
                self._exits.enter_context(cluster(reveal(self.settings.cluster)))
                self._connected = True
            yield
        except SteamrecError as error:
            # A network or a disk may do better next time; bad input will not.
            self.crashed |= isinstance(error.__cause__, OSError)
            self.record.errors[asset] = str(error)
            raise dg.Failure(str(error), allow_retries=False) from None
        except BaseException as error:
            self.crashed = True
            self.record.errors[asset] = self._without_secrets(f"{type(error).__name__}: {error}")
            raise

    def _without_secrets(self, text: str) -> str:
        for name in ("source", "catalog", "cluster"):
            text = redact_quoted(text, reveal(getattr(self.settings, name)) or "")
        return text


@dg.resource(
    description="The store, locked for one run. Settings left out here come from STEAMREC_* variables.",
    config_schema={
        name: dg.Field(
            setting.annotation if setting.annotation in (int, float, bool) else str,
            is_required=False,
            description=f"{setting.description} Default: {setting.default!r}.",
        )
        for name, setting in Method.model_fields.items()
    },
)
def run_resource(context: dg.InitResourceContext) -> Iterator[Run]:
    assert context.run and context.log
    with ExitStack() as exits:
        try:
            settings = load_settings(**context.resource_config)
            store = _take_store(settings, exits, context.log)
        except SteamrecError as error:
            raise dg.Failure(str(error), allow_retries=False) from None
        close_abandoned(store, settings)
        # An executor with a process for each step opens the same run again and again.
        record = runs.find(store, context.run.run_id) or RunRecord(
            context.run.run_id, stamp=context.run.tags.get(STAMP_TAG)
        )
        record.outcome = "running"
        run = Run(settings, store, record, automatic=STAMP_TAG in context.run.tags, _exits=exits)
        try:
            with run.attempt("the store"):
                runs.save(store, record)
            yield run
        finally:
            _finish(run, context.log)


def close_abandoned(store: Store, settings: Settings) -> None:
    """The caller holds the lock, so a run that is still open was killed."""
    if (record := runs.latest(store)) and record.outcome == "running":
        record.outcome, record.finished_at = "crashed", now()
        record.errors["the run"] = (
            "It was killed, perhaps for want of memory. The next run needs no clean-up."
        )
        if (live := versions.live(store)) and live.published_at > record.started_at:
            record.version = live.name
        _tell(store, settings, record)
        runs.save(store, record)


def _take_store(settings: Settings, exits: ExitStack, log: logging.Logger) -> Store:
    try:
        store = open_store(settings)
        exits.enter_context(store.locked(waiting=lambda: log.warning(WAITING)))
    except SteamrecError as error:
        outbox = Outbox()  # With no store there is nowhere to keep it, so it gets one try.
        tell_of_run(
            outbox, RunRecord("", outcome="crashed", errors={"the store": str(error)}), "Nothing was changed."
        )
        deliver(outbox, settings)
        raise
    return store


def _finish(run: Run, log: logging.Logger) -> None:
    from steamrec_dagster.report.page import write_report  # Slow to import, and not needed by schedules.

    record, store = run.record, run.store
    refused = any(finding.blocks for _, finding in record.failed) or "raw_events" in record.errors
    record.finished_at = now()
    if run.crashed:
        record.outcome = "crashed"
    elif record.version:
        record.outcome = "published"
    else:
        record.outcome = "blocked" if refused or record.errors else "partial"

    def keep() -> None:
        if run.crashed or (record.stamp and (record.version or refused)):
            store.update(settled=None if run.crashed else record.stamp)
        runs.save(store, record)
        runs.prune(store)

    duties: dict[str, Callable[[], None]] = {
        "send alerts": lambda: _tell(store, run.settings, record),
        "record the run": keep,
        "write the report": lambda: write_report(store, record),
    }
    for duty, do in duties.items():
        try:
            do()
        except Exception as error:  # None of these may undo a run, or keep the others from being done.
            log.warning(f"Could not {duty}: {type(error).__name__}: {error}")
    log.info(f"{record.verdict} Report: {runs.report_of(store, record)}")


def _tell(store: Store, settings: Settings, record: RunRecord) -> None:
    outbox = read_outbox(store)
    tell_of_run(outbox, record, what_is_live(store))
    flush(store, outbox, settings)
