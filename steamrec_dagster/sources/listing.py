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
from steamrec_dagster.sources.containers import holds_log
from steamrec_dagster.sources.exports import current_export
from steamrec_dagster.sources.fetch import (
    SUFFIXES,
    File,
    digest,
    file_system,
    holds_data,
    local_copy,
    reaching,
)
from steamrec_dagster.sources.locations import is_url, is_web, portable, redact
from steamrec_dagster.sources.options import ReadOptions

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
    digests = [fetch_digest(file, options) for file in files + catalogs]
    modified = max((file.modified for file in files if file.modified), default=None)
    return SourceState(fingerprint(digests), modified)


def state_by_listing(source: str, catalog: str | None) -> SourceState:
    """A fingerprint of names and times alone, which reads no file. It is empty if a time is unknown."""
    files = list_files(source, "log") + (list_files(catalog, "catalog") if catalog else [])
    times = [file.modified for file in files if file.modified]
    listing = fingerprint(f"{portable(file.url)} {file.modified}" for file in files)
    return SourceState(listing if len(times) == len(files) else "", max(times, default=None))


def fingerprint(digests: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(sorted(digests)).encode()).hexdigest()


def fetch_digest(file: File, options: ReadOptions) -> str:
    with local_copy(file, options) as path:
        return digest(file, path)


def find_files(source: str, catalog: str | None, options: ReadOptions) -> tuple[list[File], list[File]]:
    """The files to read of the source, and those of the catalogue."""
    catalogs = catalog_files(source, catalog)
    catalog_urls = {file.url for file in catalogs}
    files = list_files(source, "log")
    others = [file for file in files if file.url not in catalog_urls]
    return current_export(others or files, partial(holds_log, options=options), options), catalogs


def catalog_files(source: str | None, catalog: str | None) -> list[File]:
    """The files of the named catalogue. The sample comes with its own."""
    if source == "sample":
        catalog = catalog or "sample"
    return list_files(catalog, "catalog") if catalog else []


def list_files(source: str, what: str) -> list[File]:
    if source == "sample":
        return [File(str(SAMPLE / f"{what}.csv"), f"sample/{what}.csv")]
    if source == "kaggle":
        return [_from_kaggle(*KAGGLE[what])]
    if is_web(source):
        return [File(source, redact(source), _last_modified(source))]
    location = source if is_url(source) else portable(source)
    with reaching(location):
        system, path = file_system(location)
        root, found = _matches(system, path)
    if not found:
        raise SteamrecError(
            f"{redact(source)}: there is no such file, and no folder or pattern that holds a file ending in "
            f"{', '.join(SUFFIXES)}."
        )

    def url(name: str) -> str:
        if name == path:
            return location
        # What a URL says before its path, such as a host and a login, holds for every match.
        before, same, _ = location.rpartition(path)
        return before + name if same else str(system.unstrip_protocol(name))

    return [
        File(url(name), redact(name.removeprefix(root).lstrip("/")), _modified(info), info["size"] or 0)
        for name, info in sorted(found.items())
    ]


def _matches(system: Any, path: str) -> tuple[str, dict[str, dict[str, Any]]]:
    """The files that `path` means, and the folder from which to name them."""
    if system.isfile(path):
        return path.rpartition("/")[0], {path: system.info(path)}
    if system.isdir(path):
        # Subfolders count only if the folder itself has no data: one of them may be an archive, or the store.
        for depth in (1, None):
            found = _files(system, system.find(path, maxdepth=depth, detail=True))
            if found := {name: info for name, info in found.items() if holds_data(name.removeprefix(path))}:
                break
        return path, found
    root = re.split(r"[*?\[]", path)[0].rpartition("/")[0]
    found = _files(system, system.glob(path, detail=True))
    # A pattern that leaves the suffix open would match checksums and notes too.
    return root, {
        n: info for n, info in found.items() if not path.endswith("*") or holds_data(n[len(root) :])
    }


def _files(system: Any, found: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    return {name: info for name, info in found.items() if info["type"] == "file" or system.isfile(name)}


def _modified(info: dict[str, Any]) -> float | None:
    when = info.get("mtime") or info.get("LastModified") or info.get("last_modified")
    if isinstance(when, datetime):
        return when.timestamp()
    return float(when) if isinstance(when, int | float) else None


def _last_modified(url: str) -> float | None:
    with suppress(SteamrecError), reaching(url):  # The download will say what is wrong, if anything is.
        return parsedate_to_datetime(file_system(url)[0].info(url)["Last-Modified"]).timestamp()
    return None


def _from_kaggle(handle: str, name: str) -> File:
    import kagglehub  # Slow to import.

    with reaching(f"kaggle ({handle})"):
        return File(str(Path(kagglehub.dataset_download(handle), name)), name)
