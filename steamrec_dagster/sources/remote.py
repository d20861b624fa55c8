"""Calls to other machines. Each has a deadline, and an error that holds no credentials."""

import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import fsspec

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.sources.locations import is_url, is_web, parse_url, public_url, redact_quoted
from steamrec_dagster.sources.options import ReadOptions

Result = TypeVar("Result")

CONNECT_SECONDS = 30
SILENCE_SECONDS = 60
RETRIED_STATUSES = (409, 500, 502, 503, 504)


@contextmanager
def reaching(url: str) -> Iterator[None]:
    """Each file system and database has errors of its own, which may quote credentials."""
    try:
        yield
    except SteamrecError:
        raise
    except Exception as error:
        raise SteamrecError(f"{public_url(url)}: cannot be fetched ({_cause(error, url)}).") from None


def within(seconds: float, call: Callable[[], Result], setting: str = "") -> Result:
    """`call`, given up after `seconds`. Libraries time out on silence, and not on a server that trickles."""
    outcome: Future[Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()  # An executor's thread would hold up the exit.
    if not wait([outcome], seconds).done:
        raise TimeoutError(f"it took more than {seconds:,g} seconds{setting and f'; see {setting}'}")
    return outcome.result()


def file_system(url: str) -> tuple[Any, str]:
    if not is_url(url):
        return fsspec.filesystem("file"), url
    if is_web(url):
        from aiohttp import ClientTimeout

        timeout = ClientTimeout(sock_connect=CONNECT_SECONDS, sock_read=SILENCE_SECONDS)
        parts = parse_url(url)
        is_signed = "%" in parts.address + parts.query  # Such a URL must be sent as it was written.
        client = {"trust_env": True, "timeout": timeout}
        return fsspec.filesystem("http", encoded=is_signed, client_kwargs=client), parts.escaped
    system, path = fsspec.core.url_to_fs(url)
    if "s3" in system.protocol:
        retry_s3_errors()
    system.invalidate_cache()  # A listing cached by an earlier run in this process would hide today's export.
    return system, path


def download(url: str, target: Path, etag: str, options: ReadOptions) -> None:
    """`etag` is the listing's. A large object comes in ranges, which would mix two versions of it."""

    def fetch() -> None:
        system, path = file_system(url)
        system.get_file(path, str(target), callback=_Limits(options))
        if etag and etag_of(system.info(path)) != etag:
            raise SteamrecError(CHANGED)

    with reaching(url):
        within(options.max_download_seconds, fetch, "STEAMREC_MAX_DOWNLOAD_SECONDS")


CHANGED = "changed while it was being read. Run again when the export has finished."


def etag_of(info: dict[str, Any]) -> str:
    return str(info.get("ETag") or info.get("etag") or "").strip('"')


def download_from_kaggle(handle: str, seconds: float) -> Path:
    """The folder of a data set in kagglehub's cache."""
    import kagglehub  # Slow to import.

    for handler in logging.getLogger("kagglehub").handlers:
        if type(handler) is logging.StreamHandler:
            handler.stream = sys.stderr  # It logs to standard output, which is for results such as JSON.
    with reaching(f"kaggle ({handle})"):
        return Path(
            within(seconds, lambda: kagglehub.dataset_download(handle), "STEAMREC_MAX_DOWNLOAD_SECONDS")
        )


def retry_s3_errors() -> None:
    """Amazon asks clients to retry these statuses, and s3fs by itself does not."""
    from s3fs.core import set_custom_error_handler  # type: ignore[import-untyped]

    set_custom_error_handler(_is_worth_a_retry)


def require_file_size(size: int, options: ReadOptions) -> None:
    if size > options.max_file_mb * 1e6:
        raise SteamrecError(f"is larger than {options.max_file_mb:,g} MB (STEAMREC_MAX_FILE_MB).")


def _is_worth_a_retry(error: Exception) -> bool:
    response = getattr(error, "response", None)
    metadata = response.get("ResponseMetadata", {}) if isinstance(response, dict) else {}
    return metadata.get("HTTPStatusCode") in RETRIED_STATUSES


def _cause(error: BaseException, url: str) -> str:
    if isinstance(error, FileNotFoundError):
        return "not found"
    if status := getattr(error, "status", None):  # aiohttp would go on to quote the URL, escaped its own way.
        return f"HTTP status {status}"
    error = getattr(error, "orig", None) or error  # SQLAlchemy's adds the statement to the driver's message.
    return " ".join(redact_quoted(str(error), url).split()) or type(error).__name__


class _Limits(fsspec.Callback):  # type: ignore[misc]
    """Stops a download that is too large, or that has been given up."""

    def __init__(self, options: ReadOptions) -> None:
        super().__init__()
        self.options = options
        self.started = time.monotonic()

    def call(self, *_: object, **__: object) -> None:
        require_file_size(max(self.size or 0, self.value), self.options)
        if time.monotonic() - self.started > self.options.max_download_seconds + 1:
            raise TimeoutError
