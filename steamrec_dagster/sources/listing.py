"""Which files a source means, and whether they have changed."""

import hashlib
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from email.utils import parsedate_to_datetime
from functools import partial
from pathlib import Path
from typing import Any

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.sources import names, remote
from steamrec_dagster.sources.containers import holds_log
from steamrec_dagster.sources.exports import date_in_name, dated_name, newest_export
from steamrec_dagster.sources.fetch import (
    SQLITE,
    SUFFIXES,
    File,
    digest,
    holds_data,
    local_copies,
    reading,
    starts_with,
)
from steamrec_dagster.sources.locations import is_database_url, is_url, is_web, portable, public_url
from steamrec_dagster.sources.options import ReadOptions

HEADER_SECONDS = 10  # For the time of a file on the web, which is only a hint.

SAMPLE = Path(__file__).parent.parent / "sample"
KAGGLE = {
    "log": ("tamber/steam-video-games/versions/3", "steam-200k.csv"),
    "catalog": ("nikdavis/steam-store-games/versions/3", "steam.csv"),
}


@dataclass(frozen=True)
class SourceState:
    fingerprint: str
    modified: float | None
    """When the newest of the source's files was written, in seconds since 1970, if that is known."""


def state_by_content(source: str, catalog: str | None, options: ReadOptions) -> SourceState:
    """The fingerprint that `read_events` would give. It hashes every file, and parses none."""
    files, catalogs = find_files(source, catalog, options)
    modified = max((file.modified for file in files if file.modified), default=None)
    return SourceState(source_fingerprint(files, fetch_digests(files, options), catalogs, options), modified)


def state_by_listing(source: str, catalog: str | None) -> SourceState:
    """A fingerprint of names and times alone, which reads no file. It is empty if a time is unknown."""
    files = list_files(source, "log") + (list_files(catalog, "catalog") if catalog else [])
    times = [file.modified for file in files if file.modified]
    listing = fingerprint(f"{portable(file.url)} {file.modified} {file.size} {file.etag}" for file in files)
    return SourceState(listing if len(times) == len(files) else "", max(times, default=None))


def fingerprint(digests: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(sorted(digests)).encode()).hexdigest()


def source_fingerprint(
    files: list[File], digests: dict[str, str], catalogs: list[File], options: ReadOptions
) -> str:
    """A hash of all content, and of the files' names only where those hold data: days and partitions."""
    dates = {file.name: date_in_name(dated_name(file)) for file in files}
    is_daily = options.files == "auto" and len(set(dates.values()) - {""}) > 1
    lines = list(fetch_digests(catalogs, options).values())
    for file in files:
        date = dates[file.name] if is_daily else ""
        partitions = [f"{key}={value}" for key, value in file.partitions.items() if names.is_known(key)]
        lines.append("".join([digests[file.name], date, *partitions]))
    return fingerprint(lines)


def fetch_digests(files: list[File], options: ReadOptions) -> dict[str, str]:
    if files and files[0].is_database:
        from steamrec_dagster.sources.database import digest_of_query  # Slow to import.

        with reading(files[0].name):
            return {files[0].name: digest_of_query(files[0].url, options)}
    return {file.name: digest(file, path) for file, path in local_copies(files, options)}


def find_files(source: str, catalog: str | None, options: ReadOptions) -> tuple[list[File], list[File]]:
    """The files to read of the source, and those of the catalogue."""
    catalogs = catalog_files(source, catalog, options)
    catalog_urls = {file.url for file in catalogs}
    files = list_files(source, "log", options)
    others = [file for file in files if file.url not in catalog_urls]
    return newest_export(others or files, partial(holds_log, options=options), options), catalogs


def catalog_files(source: str | None, catalog: str | None, options: ReadOptions) -> list[File]:
    """The files of the named catalogue. The sample comes with its own."""
    if source == "sample":
        catalog = catalog or "sample"
    return list_files(catalog, "catalog", options) if catalog else []


def list_files(source: str, what: str, options: ReadOptions | None = None) -> list[File]:
    """`what` is "log", "catalog" or "library". A database counts as one file."""
    seconds = (options or ReadOptions()).max_download_seconds
    if source == "sample" and what in KAGGLE:
        return [File(str(SAMPLE / f"{what}.csv"), f"sample/{what}.csv")]
    if source == "kaggle" and what in KAGGLE:
        handle, name = KAGGLE[what]
        return [File(str(remote.download_from_kaggle(handle, seconds) / name), name)]
    if is_web(source):
        return [File(source, public_url(source), _last_modified(source))]
    if is_database_url(source):
        if what != "log":
            raise SteamrecError("Only the log can be a database URL. Export the table to a file.")
        return [File(source, public_url(source))]
    if what == "log" and _is_sqlite_file(source):
        # Its newest rows may lie in a write-ahead log, so only a query tells whether it changed.
        return [File(f"sqlite:///{portable(source)}", Path(source).name)]
    return _list_file_system(source, seconds)


def _is_sqlite_file(source: str) -> bool:
    with suppress(OSError):
        return not is_url(source) and starts_with(Path(source).expanduser(), SQLITE)
    return False


def _list_file_system(source: str, seconds: float) -> list[File]:
    location = source if is_url(source) else portable(source)
    with remote.reaching(location):
        system, path = remote.file_system(location)
        root, found = remote.within(seconds, lambda: _matches(system, path), "STEAMREC_MAX_DOWNLOAD_SECONDS")
    if not found:
        raise SteamrecError(
            f"{public_url(source)}: there is no such file, and no folder or pattern that holds a file "
            f"ending in {', '.join(SUFFIXES)}."
        )

    def url(name: str) -> str:
        if name == path:
            return location
        # What a URL says before its path, such as a host and a login, holds for every match.
        before, same, _ = location.rpartition(path)
        return before + name if same else str(system.unstrip_protocol(name))

    return [
        File(
            url(name),
            name=public_url(name.removeprefix(root).lstrip("/")),
            modified=_modified(info),
            size=info["size"] or 0,
            etag=remote.etag_of(info),
            above=root,
        )
        for name, info in sorted(found.items())
    ]


def _matches(system: Any, path: str) -> tuple[str, dict[str, dict[str, Any]]]:
    """The files that `path` means, and the folder from which to name them."""
    if system.isfile(path):
        return path.rpartition("/")[0], {path: system.info(path)}
    if system.isdir(path):
        return path, _in_folder(system, path)
    root = re.split(r"[*?\[]", path)[0].rpartition("/")[0]
    found = _files(system, system.glob(path, detail=True))
    # A pattern that leaves the suffix open would match checksums and notes too.
    if path.endswith("*"):
        return root, {name: info for name, info in found.items() if holds_data(name.removeprefix(root))}
    return root, found


def _in_folder(system: Any, folder: str) -> dict[str, dict[str, Any]]:
    """Subfolders count if they are partitions, or if the folder has no data: one may be an archive."""

    def data_in(path: str, depth: int | None) -> dict[str, dict[str, Any]]:
        found = _files(system, system.find(path, maxdepth=depth, detail=True))
        return {name: info for name, info in found.items() if holds_data(name.removeprefix(folder))}

    found = data_in(folder, 1)
    if not found:
        return data_in(folder, None)
    for entry in system.ls(folder, detail=True):
        if entry["type"] == "directory" and "=" in entry["name"].removeprefix(folder):
            found |= data_in(entry["name"], None)
    return found


def _files(system: Any, found: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    return {name: info for name, info in found.items() if info["type"] == "file" or system.isfile(name)}


def _modified(info: dict[str, Any]) -> float | None:
    when = info.get("mtime") or info.get("LastModified") or info.get("last_modified")
    if isinstance(when, datetime):
        return when.timestamp()
    return float(when) if isinstance(when, int | float) else None


def _last_modified(url: str) -> float | None:
    with suppress(SteamrecError), remote.reaching(url):  # The download will say what is wrong, if anything.
        system, address = remote.file_system(url)
        headers = remote.within(HEADER_SECONDS, lambda: system.info(address))
        return parsedate_to_datetime(headers["Last-Modified"]).timestamp()
    return None
