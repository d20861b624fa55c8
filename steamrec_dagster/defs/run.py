"""A run's hold on the store, from taking the lock to the report and the alert.

It is a Dagster resource, so it works with no daemon, and its end is the end of the run.
"""

import logging
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

import dagster as dg

from steamrec_dagster.alerts.message import tell_of_run, what_is_live
from steamrec_dagster.alerts.outbox import Outbox, deliver, flush, read_outbox
from steamrec_dagster.alerts.watch import KILLED, close_abandoned
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.parallel import cluster
from steamrec_dagster.settings import PipelineConfig, Settings, load_settings, reveal
from steamrec_dagster.sources.locations import is_url, redact_quoted
from steamrec_dagster.store import runs, versions
from steamrec_dagster.store.outputs import Origin
from steamrec_dagster.store.root import Store, now, open_store
from steamrec_dagster.store.runs import Outcome, RunRecord

WAITING = "Waiting for another run to finish with the store"
TROUBLE = "Could not"
CACHE_KEY_TAG = "steamrec/cache_key"
"""On runs that a schedule or sensor started: the stamp that it saw."""


@dataclass
class Run:
    settings: Settings
    store: Store
    record: RunRecord
    automatic: bool
    crashed: bool = False

    @property
    def origin(self) -> Origin:
        """The log behind the asset that is being made."""
        assert self.record.origin
        return self.record.origin

    @contextmanager
    def attempt(self, asset: str) -> Iterator[None]:
        """Record what stops an asset. What the user can put right becomes a plain message."""
        try:
            yield
        except SteamrecError as error:
            # A network or a disk may do better next time; bad input will not.
            self.crashed |= isinstance(error.__cause__, OSError)
            self.record.errors[asset] = self._without_secrets(str(error))
            raise dg.Failure(self.record.errors[asset], allow_retries=False) from None
        except BaseException as error:
            self.crashed = True
            self.record.errors[asset] = self._without_secrets(f"{type(error).__name__}: {error}")
            trace = "".join(traceback.format_exception(error))
            if (harmless := self._without_secrets(trace)) != trace:
                raise dg.Failure(harmless) from None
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
        for name, setting in PipelineConfig.model_fields.items()
    },
)
def run_resource(context: dg.InitResourceContext) -> Iterator[Run]:
    assert context.run and context.log and context.instance
    id, tags = context.run.run_id, context.run.tags
    with ExitStack() as exits:
        try:
            settings = load_settings(**context.resource_config)
            store = _take_store(settings, exits, context.log)
        except SteamrecError as error:
            raise dg.Failure(str(error), allow_retries=False) from None
        # An executor with a process for each step opens the same run again and again.
        record = runs.find(store, id) or RunRecord(id, cache_key=tags.get(CACHE_KEY_TAG) or None)
        record.outcome = "running"
        run = Run(settings, store, record, automatic=CACHE_KEY_TAG in tags)
        try:
            with run.attempt("the store"):
                mark_run_failed(close_abandoned(store, settings), context.instance)
                runs.save(store, record)
            with run.attempt("the cluster"):
                exits.enter_context(cluster(reveal(settings.cluster)))
            yield run
        finally:
            _finish(run, context.log)


def mark_run_failed(id: str | None, instance: dg.DagsterInstance) -> None:
    """Dagster takes a killed run for a running one, which would keep its place in the queue for ever."""
    if id and (run := instance.get_run_by_id(id)) and not run.is_finished:
        instance.report_run_failed(run, KILLED)


def _take_store(settings: Settings, exits: ExitStack, log: logging.Logger) -> Store:
    try:
        store = open_store(settings)
        exits.enter_context(store.locked(waiting=lambda: log.warning(WAITING)))
    except (SteamrecError, OSError) as error:
        outbox = Outbox()  # With no store there is nowhere to keep it, so it gets one try.
        record = RunRecord("", outcome="crashed", errors={"the store": str(error)})
        tell_of_run(outbox, record, "Nothing was changed.")
        deliver(outbox, settings)
        raise
    return store


def _finish(run: Run, log: logging.Logger) -> None:
    from steamrec_dagster.report.page import write_report  # Slow to import, and not needed by schedules.

    record, store = run.record, run.store
    if _outcome(run) == "partial" and (error := sys.exception()):
        # Between two steps: an interrupt, or a full disk under Dagster's own history.
        run.crashed, record.errors["Dagster"] = True, f"{type(error).__name__} between two steps."
    record.finished_at, record.outcome = now(), _outcome(run)
    if run.crashed:
        with suppress(Exception):
            record.version = versions.published_since(store, record.started_at)
    duties: dict[str, Callable[[], None]] = {
        "send alerts": lambda: _tell(run),
        "record the run": lambda: _record(run),
        "write the report": lambda: write_report(store, record),
    }
    troubles = []
    for duty, do in duties.items():
        try:
            do()
        except Exception as error:  # None of these may undo a run, or keep the others from being done.
            troubles.append(f"{TROUBLE} {duty}: {type(error).__name__}: {error}")
    for trouble in troubles:
        log.warning(trouble)
    log.info(f"{record.verdict} Report: {runs.report_of(store, record)}")


def _outcome(run: Run) -> Outcome:
    if run.crashed:
        return "crashed"
    if run.record.version:
        return "published"
    return "blocked" if run.record.errors or run.record.refused else "partial"


def _tell(run: Run) -> None:
    try:
        outbox = read_outbox(run.store)
    except Exception:  # The store may be what failed.
        outbox = Outbox()
    tell_of_run(outbox, run.record, what_is_live(run.store))
    flush(run.store, outbox, run.settings)


def _record(run: Run) -> None:
    record, store = run.record, run.store
    # A file here that cannot be read will be no better tomorrow, but a download may be.
    unreadable = "raw_events" in record.errors and not is_url(store.sources(run.settings)[0])
    if record.outcome != "partial":
        final = not run.crashed and (record.version or record.refused or unreadable)
        store.update(settled=record.cache_key if final else None)
    runs.save(store, record)
    runs.prune(store)
