"""A file of the source, wherever it lies and however it is packed, as plain files on this machine."""

import gzip
import hashlib
import time
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO, Any

import fsspec
import pyarrow as pa
from xxhash import xxh3_128

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.sources.locations import is_url, is_web, redact, redact_quoted
from steamrec_dagster.sources.options import ReadOptions

SUFFIXES = (".csv", ".tsv", ".txt", ".parquet", ".pq", ".json", ".gz", ".zip")


@dataclass(frozen=True)
class File:
    url: str = field(repr=False)
    """A path or URL, which may hold credentials."""
    name: str
    """What to call it in messages, which holds none."""
    modified: float | None = None
    size: int = 0
    """In bytes, where the listing gives it."""

    @property
    def is_json(self) -> bool:
        return self.name.lower().removesuffix(".gz").endswith(".json")

    @property
    def folder(self) -> str:
        return self.name.rpartition("/")[0]

    @property
    def stem(self) -> str:
        return PurePosixPath(self.name.removesuffix(".gz")).stem


def holds_data(name: str) -> bool:
    """Whether a file that lies in a folder or an archive is worth a look."""
    path = PurePosixPath(name.lower())
    hidden = any(part.startswith((".", "~$", "__macosx", "_temporary")) for part in path.parts)
    return path.suffix in SUFFIXES and not hidden and not path.name.startswith(("readme", "licen"))


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Give whatever goes wrong with a file's content a message that names the file."""
    try:
        yield
    except SteamrecError as error:
        raise error if str(error).startswith(name) else SteamrecError(f"{name}: {error}") from None
    except UnicodeError as error:
        raise SteamrecError(
            f"{name}: is not text in the expected encoding ({error}). Name its encoding, such as cp1252 or "
            "utf-16, in STEAMREC_ENCODING, or for STEAMREC_CATALOG in STEAMREC_CATALOG_ENCODING."
        ) from None
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile, pa.ArrowException) as error:
        raise SteamrecError(f"{name}: cannot be read, or is damaged or cut off ({error}).") from None


@contextmanager
def reaching(url: str) -> Iterator[None]:
    """The same for a remote file system. Each has errors of its own, which may quote credentials."""
    try:
        yield
    except SteamrecError:
        raise
    except Exception as error:
        cause = "not found" if isinstance(error, FileNotFoundError) else redact_quoted(str(error), url)
        raise SteamrecError(f"{redact(url)}: cannot be fetched ({cause or type(error).__name__}).") from None


def file_system(url: str) -> tuple[Any, str]:
    if not is_url(url):
        return fsspec.filesystem("file"), url
    if is_web(url):
        from aiohttp import ClientTimeout

        client = {"trust_env": True, "timeout": ClientTimeout(sock_connect=30, sock_read=60)}
        # A signed URL must be sent as it was written.
        return fsspec.filesystem("http", encoded="%" in url, client_kwargs=client), url
    # A listing cached by an earlier run in this process would hide today's export.
    system, path = fsspec.core.url_to_fs(url)
    system.invalidate_cache()
    return system, path


@contextmanager
def local_copy(file: File, options: ReadOptions) -> Iterator[Path]:
    """The file itself, watched for changes, or else one download of it."""
    with reading(file.name):
        if is_url(file.url):
            with TemporaryDirectory(prefix="steamrec-") as folder:
                with reaching(file.url):
                    system, remote = file_system(file.url)
                    system.get_file(remote, f"{folder}/download", callback=_SizeLimit(options))
                yield Path(folder, "download")
            return
        path = Path(file.url)
        before = path.stat()
        _require_file_size(before.st_size, options)
        try:
            yield path
        finally:
            after = path.stat()
            if (before.st_ino, before.st_size, before.st_mtime_ns) != (
                after.st_ino,
                after.st_size,
                after.st_mtime_ns,
            ):
                raise SteamrecError(
                    "changed while it was being read. Run again when the export has finished."
                )


def digest(file: File, path: Path) -> str:
    """A hash of the content, and of the name where that is the user's id."""
    with path.open("rb") as content:
        return hashlib.file_digest(content, xxh3_128).hexdigest() + (file.stem if file.is_json else "")


@contextmanager
def unpacked(file: File, path: Path, options: ReadOptions) -> Iterator[list[File]]:
    """The local files that `path` holds. Packing is known by its first bytes, as a URL may have no suffix."""
    if starts_with(path, b"BZh9", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf"):
        raise SteamrecError("is packed with bzip2, xz, zstd or 7-Zip. Unpack it, or use gzip or zip.")
    if not starts_with(path, b"\x1f\x8b", b"PK\x03\x04", b"PK\x05\x06"):
        yield [File(str(path), file.name, file.modified)]
        return
    with TemporaryDirectory(prefix="steamrec-") as folder:
        members: list[File] = []
        size = 0
        for name, modified, packed in _members(file, path, options):
            members.append(File(f"{folder}/{len(members)}", name, modified))
            with Path(members[-1].url).open("wb") as plain:
                while chunk := packed.read(1 << 20):
                    require_unpacked_size(size := size + len(chunk), options)
                    plain.write(chunk)
        yield members


def starts_with(path: Path, *signatures: bytes) -> bool:
    with path.open("rb") as content:
        return content.read(8).startswith(signatures)


def require_unpacked_size(size: int, options: ReadOptions) -> None:
    if size > options.max_unpacked_mb * 1e6:
        raise SteamrecError(
            f"unpacks to more than {options.max_unpacked_mb:,g} MB (STEAMREC_MAX_UNPACKED_MB)."
        )


def _require_file_size(size: int, options: ReadOptions) -> None:
    if size > options.max_file_mb * 1e6:
        raise SteamrecError(f"is larger than {options.max_file_mb:,g} MB (STEAMREC_MAX_FILE_MB).")


class _SizeLimit(fsspec.Callback):  # type: ignore[misc]
    def __init__(self, options: ReadOptions) -> None:
        super().__init__()
        self.options = options

    def call(self, *_: object, **__: object) -> None:
        _require_file_size(max(self.size or 0, self.value), self.options)


def _members(
    file: File, path: Path, options: ReadOptions
) -> Iterator[tuple[str, float | None, IO[bytes] | gzip.GzipFile]]:
    if starts_with(path, b"\x1f\x8b"):
        with gzip.open(path) as packed:
            yield file.name, file.modified, packed
        return
    with zipfile.ZipFile(path) as archive:
        if "[Content_Types].xml" in archive.namelist() or "mimetype" in archive.namelist():
            raise SteamrecError("is a spreadsheet. Save it as CSV.")
        entries = sorted((e for e in archive.infolist() if holds_data(e.filename)), key=lambda e: e.filename)
        require_unpacked_size(sum(entry.file_size for entry in entries), options)
        for entry in entries:
            name = f"{file.name}/{entry.filename}"
            try:
                member = archive.open(entry)
            except RuntimeError as error:  # A password, or a method that Python lacks.
                raise SteamrecError(f"cannot be unpacked ({error}). Unpack it first.") from None
            with member, gzip.open(member) if name.lower().endswith(".gz") else member as content:
                yield name, time.mktime((*entry.date_time, 0, 0, -1)), content
