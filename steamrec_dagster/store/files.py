"""Writes that are whole or absent, and reads that notice damage."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError
from upath import UPath

from steamrec_dagster.errors import SteamrecError

Record = TypeVar("Record")

adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


class Damaged(SteamrecError):
    """A stored file is missing, or is not what was written."""


def is_local(path: UPath) -> bool:
    return not path.protocol


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def write(path: UPath, content: bytes) -> str:
    """Replace `path` in one step, and return the content's checksum. One writer at a time may do so."""
    if is_local(path):
        _write_locally(Path(path.path), content)
    else:
        path.fs.pipe_file(path.path, content)  # An object store shows an upload only once it is complete.
    return checksum(content)


def read(path: UPath) -> bytes:
    """The old content or the new. On S3, `read_bytes` fails if the object is replaced meanwhile."""
    content: bytes = path.fs.cat_file(path.path)
    return content


def read_verified(path: UPath, *checksums: str | None) -> bytes:
    """The content, which must have one of the `checksums`."""
    with suppress(FileNotFoundError):
        content = read(path)
        if checksum(content) in checksums:
            return content
    raise Damaged(f"{path.path} is damaged: it is not what was written there.")


def write_record(path: UPath, record: Any) -> None:
    write(path, adapter(type(record)).dump_json(record, indent=1))


def read_record(path: UPath, kind: type[Record]) -> Record | None:
    """The dataclass that `write_record` left at `path`, if any."""
    try:
        record: Record = adapter(kind).validate_json(read(path))
    except FileNotFoundError:
        return None
    except ValidationError:
        raise Damaged(f"{path.path} is damaged.") from None
    return record


def children(folder: UPath) -> list[UPath]:
    """What is directly in `folder`, sorted by name."""
    try:
        paths = folder.fs.ls(folder.path, detail=False)
    except FileNotFoundError:
        return []
    names = [path.rstrip("/").rpartition("/")[2] for path in paths]
    return [folder / name for name in sorted(names)]


def remove(path: UPath) -> None:
    """Remove a file, or a folder with all that is in it."""
    with suppress(FileNotFoundError):
        path.fs.rm(path.path, recursive=True)


def remove_partial_writes(root: UPath) -> None:
    """Remove what killed writers left half written. On S3 there is no such thing."""
    if is_local(root):
        for partial in Path(root.path).rglob(".*.partial"):
            partial.unlink(missing_ok=True)


def _write_locally(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
