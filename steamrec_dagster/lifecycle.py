"""A run's hold on the store, from taking the lock to the report and the alert."""

import logging
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

from steamrec_dagster.alerts.message import queue_run_alert, what_is_live
from steamrec_dagster.alerts.outbox import Outbox, deliver, flush, read_outbox
from steamrec_dagster.alerts.watch import close_killed_run
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.parallel import cluster
from steamrec_dagster.settings import Settings, reveal
from steamrec_dagster.sources.locations import is_url, redact_quoted
from steamrec_dagster.store import runs, versions
from steamrec_dagster.store.origin import Origin
from steamrec_dagster.store.root import Store, now, open_store
from steamrec_dagster.store.runs import Outcome, RunRecord

WAITING = "Waiting for another run to finish with the store"


@dataclass
class Run:
    settings: Settings
    store: Store
    record: RunRecord
    automatic: bool
    """Whether a schedule or a sensor started it."""
    killed_run_id: str | None = None
    """The run before this one, if it was killed and this one has closed its record."""
    crashed: bool = False

    @property
    def origin(self) -> Origin:
        """The log behind the asset that is being made."""
        assert self.record.origin
        return self.record.origin

    @contextmanager
    def attempt(self, asset: str) -> Iterator[None]:
        """Record what stops an asset, and raise it again without credentials."""
        try:
            yield
        except SteamrecError as error:
            # A network or a disk may do better next time; bad input will not.
            self.crashed |= isinstance(error.__cause__, OSError)
            self.record.errors[asset] = self._without_secrets(str(error))
            raise SteamrecError(self.record.errors[asset]) from None
        except BaseException as error:
            self.crashed = True
            self.record.errors[asset] = self._without_secrets(f"{type(error).__name__}: {error}")
            trace = "".join(traceback.format_exception(error))
            if (harmless := self._without_secrets(trace)) != trace:
                raise RuntimeError(harmless) from None
            raise

    def _without_secrets(self, text: str) -> str:
        for name in ("source", "catalog", "cluster"):
            text = redact_quoted(text, reveal(getattr(self.settings, name)) or "")
        return text


@contextmanager
def open_run(settings: Settings, run_id: str, cache_key: str | None, log: logging.Logger) -> Iterator[Run]:
    """`cache_key` is what a schedule or a sensor saw, and None for a run that a person started."""
    with ExitStack() as exits:
        store = _take_store(settings, exits, log)
        # An executor with a process for each step opens the same run again and again.
        record = runs.find(store, run_id) or RunRecord(run_id, cache_key=cache_key or None)
        record.outcome = "running"
        run = Run(settings, store, record, automatic=cache_key is not None)
        try:
            with run.attempt("the store"):
                run.killed_run_id = close_killed_run(store, settings)
                runs.save(store, record)
            with run.attempt("the cluster"):
                exits.enter_context(cluster(reveal(settings.cluster)))
            yield run
        finally:
            _finish(run, log)


def _take_store(settings: Settings, exits: ExitStack, log: logging.Logger) -> Store:
    try:
        store = open_store(settings)
        exits.enter_context(store.locked(waiting=lambda: log.warning(WAITING)))
    except (SteamrecError, OSError) as error:
        outbox = Outbox()  # With no store there is nowhere to keep it, so it gets one try.
        record = RunRecord("", outcome="crashed", errors={"the store": str(error)})
        queue_run_alert(outbox, record, "Nothing was changed.")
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
            record.version = versions.published_by(store, record.id)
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
            troubles.append(f"Could not {duty}: {type(error).__name__}: {error}")
    for trouble in troubles:
        log.error(trouble)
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
    queue_run_alert(outbox, run.record, what_is_live(run.store))
    flush(run.store, outbox, run.settings)


def _record(run: Run) -> None:
    record, store = run.record, run.store
    # A file here that cannot be read will be no better tomorrow, but a download may be.
    unreadable = "raw_events" in record.errors and not is_url(store.sources(run.settings)[0])
    if record.outcome != "partial":
        final = not run.crashed and (record.version or record.refused or unreadable)
        state = store.state()
        if final and record.cache_key:
            store.save_state(
                state.after_result(record.cache_key, "published" if record.version else "blocked")
            )
        else:
            store.save_state(state.after_crash())
    runs.save(store, record)
    runs.prune(store)
