"""A file of the source, wherever it lies and however it is packed, as plain files on this machine."""

import gzip
import hashlib
import time
import zipfile
import zlib
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO
from urllib.parse import unquote

import pyarrow as pa
from xxhash import xxh3_128

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.sources import names, remote
from steamrec_dagster.sources.locations import is_database_url, is_url
from steamrec_dagster.sources.options import ReadOptions

SUFFIXES = (
    ".csv",
    ".tsv",
    ".txt",
    ".inter",
    ".parquet",
    ".pq",
    ".json",
    ".jsonl",
    ".ndjson",
    ".xlsx",
    ".gz",
    ".zip",
)
GZIP = b"\x1f\x8b"
ZIP = (b"PK\x03\x04", b"PK\x05\x06")
SQLITE = b"SQLite format 3\0"
PARALLEL_DOWNLOADS = 16
SMALL_BYTES = 50_000_000
HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class File:
    url: str = field(repr=False)
    """A path or URL, which may hold credentials."""
    name: str
    """What to call it in messages, which holds none."""
    modified: float | None = None
    size: int = 0
    """In bytes, where the listing gives it."""
    etag: str = ""
    above: str = ""
    """The folders above those in `name`."""

    @property
    def is_database(self) -> bool:
        return is_database_url(self.url)

    @property
    def is_json(self) -> bool:
        return self.suffix == ".json"

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name.lower().removesuffix(".gz")).suffix

    @property
    def folder(self) -> str:
        return self.name.rpartition("/")[0]

    @property
    def stem(self) -> str:
        return PurePosixPath(self.name.removesuffix(".gz")).stem

    @cached_property
    def partitions(self) -> dict[str, str]:
        """The keys and values of the Hive partitions, such as `action=play/`, that the file lies in."""
        folders = [folder.partition("=") for folder in f"{self.above}/{self.folder}".split("/")]
        found = {key: unquote(value).replace(HIVE_NULL, "") for key, sign, value in folders if sign}
        return {key: value for key, value in found.items() if names.key(key) not in names.DATE_PARTITIONS}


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
def local_copy(file: File, options: ReadOptions) -> Iterator[Path]:
    """The file itself, watched for changes, or else one download of it."""
    with reading(file.name):
        if is_url(file.url):
            with TemporaryDirectory(prefix="steamrec-") as folder:
                remote.download(file.url, Path(folder, "download"), file.etag, options)
                yield Path(folder, "download")
            return
        path = Path(file.url)
        remote.require_file_size(path.stat().st_size, options)
        before = _version(path)
        try:
            yield path
        finally:
            if _version(path) != before:
                raise SteamrecError(remote.CHANGED)


def local_copies(files: list[File], options: ReadOptions) -> Generator[tuple[File, Path], None, None]:
    """`local_copy` of each file in turn. Small remote ones are downloaded several at a time."""
    are_small_downloads = all(is_url(file.url) and file.size < SMALL_BYTES for file in files[:-1])
    if len(files) < 2 or not are_small_downloads:
        for file in files:
            with local_copy(file, options) as path:
                yield file, path
        return
    for start in range(0, len(files), PARALLEL_DOWNLOADS):
        some = files[start : start + PARALLEL_DOWNLOADS]
        with ExitStack() as copies, ThreadPoolExecutor(len(some)) as pool:
            paths = pool.map(copies.enter_context, [local_copy(file, options) for file in some])
            yield from zip(some, paths, strict=True)


def digest(file: File, path: Path) -> str:
    """A hash of the content, and of the name where that is the user's id."""
    with path.open("rb") as content:
        return hashlib.file_digest(content, xxh3_128).hexdigest() + (file.stem if file.is_json else "")


@contextmanager
def unpacked(file: File, path: Path, options: ReadOptions) -> Iterator[list[File]]:
    """The local files that `path` holds. Packing is known by its first bytes, as a URL may have no suffix."""
    if starts_with(path, b"BZh9", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf"):
        raise SteamrecError("is packed with bzip2, xz, zstd or 7-Zip. Unpack it, or use gzip or zip.")
    if not starts_with(path, GZIP, *ZIP) or _is_workbook(path):
        yield [replace(file, url=str(path))]
        return
    with TemporaryDirectory(prefix="steamrec-") as folder:
        members: list[File] = []
        size = 0
        for name, modified, packed in _members(file, path, options):
            members.append(replace(file, url=f"{folder}/{len(members)}", name=name, modified=modified))
            with Path(members[-1].url).open("wb") as plain:
                while chunk := packed.read(1 << 20):
                    require_unpacked_size(size := size + len(chunk), options)
                    plain.write(chunk)
        yield members


def starts_with(path: Path, *signatures: bytes) -> bool:
    with path.open("rb") as content:
        return content.read(16).startswith(signatures)


def require_unpacked_size(size: int, options: ReadOptions) -> None:
    if size > options.max_unpacked_mb * 1e6:
        raise SteamrecError(
            f"unpacks to more than {options.max_unpacked_mb:,g} MB (STEAMREC_MAX_UNPACKED_MB)."
        )


def _version(path: Path) -> tuple[int, int, int]:
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns


def _is_workbook(path: Path) -> bool:
    """An xlsx file is a zip archive too."""
    if not starts_with(path, *ZIP):
        return False
    with zipfile.ZipFile(path) as archive:
        return "xl/workbook.xml" in archive.namelist()


def _members(
    file: File, path: Path, options: ReadOptions
) -> Iterator[tuple[str, float | None, IO[bytes] | gzip.GzipFile]]:
    if starts_with(path, GZIP):
        with gzip.open(path) as packed:
            yield file.name, file.modified, packed
        return
    with zipfile.ZipFile(path) as archive:
        if "[Content_Types].xml" in archive.namelist() or "mimetype" in archive.namelist():
            raise SteamrecError("is an office document, and no xlsx workbook. Save it as CSV or xlsx.")
        entries = [archive.getinfo(name) for name in sorted(archive.namelist()) if holds_data(name)]
        require_unpacked_size(sum(entry.file_size for entry in entries), options)
        for entry in entries:
            name = f"{file.name}/{entry.filename}"
            try:
                member = archive.open(entry)
            except RuntimeError as error:  # A password, or a method that Python lacks.
                raise SteamrecError(f"cannot be unpacked ({error}). Unpack it first.") from None
            with member, gzip.open(member) if name.lower().endswith(".gz") else member as content:
                yield name, time.mktime((*entry.date_time, 0, 0, -1)), content
