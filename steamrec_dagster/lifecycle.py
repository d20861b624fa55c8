"""A run's hold on the store, from taking the lock to the report and the alert."""

import errno
import logging
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime

from steamrec_dagster.alerts.message import queue_run_alert, what_is_live
from steamrec_dagster.alerts.outbox import Outbox, deliver, read_outbox, save_outbox
from steamrec_dagster.alerts.watch import alert_on_failure, recover
from steamrec_dagster.data.events import RawEvents, read_events
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.parallel import cluster, limit_threads
from steamrec_dagster.settings import Settings, reveal
from steamrec_dagster.sources.locations import is_url, redact_quoted
from steamrec_dagster.store import files, outputs, runs, source, versions
from steamrec_dagster.store.cache_key import cache_key
from steamrec_dagster.store.erased import drop_erased, parse_cache
from steamrec_dagster.store.origin import Origin
from steamrec_dagster.store.root import Store, now, open_store
from steamrec_dagster.store.runs import Outcome, RunRecord
from steamrec_dagster.store.state import State

WAITING = "Waiting for another run to finish with the store"
SOURCE_ASSET = "raw_events"
MACHINE_FAULTS = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.EMFILE, errno.ENOMEM, errno.EROFS}


@dataclass
class Run:
    settings: Settings
    store: Store
    record: RunRecord
    defaults: Settings
    """The settings without the launchpad's overrides, which are those that automation uses."""
    automatic: bool
    """Whether a schedule or a sensor started it."""
    one_off: bool = False
    """Whether a person is trying out another source or other settings. Automation takes no notice of it."""
    killed_run_id: str | None = None
    """The run before this one, if it was killed and this one has closed its record."""
    continues: bool = False
    """Set under an executor with a process for each step, if a later step will open the run again."""
    crashed: bool = False
    cancelled: bool = False
    system_error: bool = False
    """Whether an error came from the operating system, so that the same input may do better next time."""

    @property
    def origin(self) -> Origin:
        """The log behind the asset that is being made."""
        assert self.record.origin
        return self.record.origin

    def read_source(self) -> tuple[RawEvents, datetime | None]:
        """The events without erased users, and when the source last changed, if that is known."""
        log, catalog = self.store.sources(self.settings)
        listing = source.wait_until_settled(log, catalog, self.settings) if self.automatic else None
        hours = source.remembered_hours(self.store)
        raw = read_events(log, catalog, self.settings, hours, parse_cache(self.store))

        origin = source.origin_of(raw, log, catalog)
        origin = replace(origin, hours=origin.hours or hours)
        source.refuse_the_sample(self.store, origin)
        self.record.origin = origin
        self.record.cache_key = cache_key(raw.fingerprint, self.settings)
        if not origin.synthetic and not self.one_off:
            listing_key = source.listing_key(listing, self.settings) if listing else None
            source.record_read(self.store, origin, listing_key)
        state = self.store.state()
        changed_at = state.changed_at if state.fingerprint == raw.fingerprint else None
        if self.automatic:  # The tick may have had no time to find this out.
            self.record.skipped = source.reason_to_skip(self.store, raw.fingerprint, self.settings)
        return drop_erased(self.store, raw), changed_at

    @contextmanager
    def attempt(self, asset: str) -> Iterator[None]:
        """Record what stops an asset, and raise it again without credentials."""
        try:
            yield
        except KeyboardInterrupt:
            self.cancelled = True
            raise
        except SteamrecError as error:
            codes = set(_error_codes(error))
            self.system_error |= bool(codes)
            self.crashed |= isinstance(error.__cause__, OSError) or bool(codes & MACHINE_FAULTS)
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
def open_run(
    settings: Settings,
    run_id: str,
    cache_key: str | None,
    log: logging.Logger,
    *,
    publish: bool = True,
    defaults: Settings | None = None,
) -> Iterator[Run]:
    """`cache_key` is what a schedule or a sensor saw, and None for a run that a person started."""
    with ExitStack() as exits:
        with alert_on_failure(settings):
            store = open_store(settings)
            exits.enter_context(store.locked(waiting=lambda: log.warning(WAITING)))
        record = runs.find(store, run_id) or RunRecord(run_id, cache_key=cache_key or None, publish=publish)
        run = Run(settings, store, record, defaults or settings, automatic=cache_key is not None)
        run.crashed = record.outcome == "crashed"  # In an earlier step's process.
        record.outcome = "running"
        record.between_steps = False
        try:
            with run.attempt("the store"):
                run.killed_run_id = recover(store, settings, run_id)
                runs.save(store, record)
                run.one_off = _is_one_off(run)
            limit_threads()
            with run.attempt("the cluster"):
                exits.enter_context(cluster(reveal(settings.cluster)))
            yield run
        finally:
            _finish(run, log)


def _is_one_off(run: Run) -> bool:
    if run.automatic:
        return False
    overridden = run.settings.pipeline_config != run.defaults.pipeline_config
    followed = source.is_followed(run.store, run.store.sources(run.settings)[0])
    return overridden or not followed or not run.record.publish


def _error_codes(error: BaseException | None) -> Iterator[int]:
    """The operating system's error numbers behind an error."""
    while error:
        if isinstance(error, OSError) and error.errno:
            yield error.errno
        error = error.__cause__ or error.__context__


def _finish(run: Run, log: logging.Logger) -> None:
    record = run.record
    _note_trouble_between_steps(run)
    outcome = _outcome(run)
    if record.skipped and outcome == "partial":
        files.remove(runs.folder_of(run.store, record))
        log.info(record.skipped)
        return
    if run.continues and outcome in ("partial", "published"):
        record.between_steps = True
        runs.save(run.store, record)
        return

    record.finished_at = now()
    record.outcome = outcome
    if outcome in ("crashed", "cancelled") and not record.version:
        with suppress(Exception):
            record.version = versions.published_by(run.store, record.id)
    duties: dict[str, Callable[[Run], None]] = {
        "send alerts": _send_alerts,
        "record the run": _record,
        "write the report": _write_report,
    }
    failures = []
    for name, duty in duties.items():
        try:
            duty(run)
        except Exception as error:  # None of these may undo a run, or keep the others from being done.
            failures.append(f"Could not {name}: {type(error).__name__}: {error}")
    for failure in failures:
        log.error(failure)
    log.info(f"{record.verdict} Report: {runs.report_of(run.store, record)}")


def _note_trouble_between_steps(run: Run) -> None:
    """An interrupt, or a full disk under Dagster's own history."""
    error = sys.exception()
    if error is None or _outcome(run) != "partial":
        return
    if isinstance(error, KeyboardInterrupt) or type(error).__name__ == "DagsterExecutionInterruptedError":
        run.cancelled = True
    else:
        run.crashed = True
        run.record.errors["Dagster"] = f"{type(error).__name__} between two steps."


def _outcome(run: Run) -> Outcome:
    if run.crashed:
        return "crashed"
    if run.record.version:
        return "published"
    if run.record.errors or run.record.refused:
        return "blocked"
    return "cancelled" if run.cancelled else "partial"


def _send_alerts(run: Run) -> None:
    """Deliver, then save: the disk may be full, and that is worth reporting."""
    try:
        outbox = read_outbox(run.store)
    except Exception:  # The store may be what failed.
        outbox = Outbox()
    if run.record.publish:  # A trial's problems are not the pipeline's.
        queue_run_alert(outbox, run.record, what_is_live(run.store))
    deliver(outbox.pending, run.settings)
    save_outbox(run.store, outbox)


def _record(run: Run) -> None:
    if SOURCE_ASSET in run.record.errors:
        outputs.block(run.store, SOURCE_ASSET)  # Otherwise the last export could be published as new.
    run.store.save_state(_state_after(run, run.store.state()))
    runs.save(run.store, run.record)
    runs.prune(run.store)


def _state_after(run: Run, state: State) -> State:
    """What automation should know of the run: whether the same run again would end the same way."""
    record = run.record
    if record.outcome == "published":
        key = cache_key(run.origin.fingerprint, run.defaults)
        read_the_source = SOURCE_ASSET in record.made
        return state.after_result(key, "published", automatic=run.automatic) if read_the_source else state
    if run.one_off or record.outcome in ("partial", "cancelled"):
        return state
    if record.outcome == "crashed":
        return state.without_results()
    if SOURCE_ASSET in record.errors:
        # A file here that is no play log will be no better tomorrow, but a download may be.
        lasting = not run.system_error and not is_url(run.store.sources(run.settings)[0])
        return state.after_unreadable(record.cache_key if lasting and record.cache_key else "")
    if record.refused and record.cache_key:
        return state.after_result(record.cache_key, "blocked", automatic=run.automatic)
    return state


def _write_report(run: Run) -> None:
    from steamrec_dagster.report.page import write_report  # Slow to import, and not needed by schedules.

    write_report(run.store, run.record)
