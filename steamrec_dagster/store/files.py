"""Writes that are whole or absent, and reads that notice damage."""

import hashlib
import os
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError
from upath import UPath

from steamrec_dagster.errors import SteamrecError

Record = TypeVar("Record")


def is_local(path: UPath) -> bool:
    return path.protocol in ("", "file", "local")


def write(path: UPath, content: bytes) -> str:
    """Replace `path` in one step, and return the content's checksum. The caller holds the store's lock."""
    if is_local(path):
        _write_locally(Path(path.path), content)
    else:
        path.write_bytes(content)  # An object store shows an upload only once it is complete.
    return hashlib.sha256(content).hexdigest()


def read(path: UPath, checksum: str) -> bytes:
    content = path.read_bytes() if path.exists() else None
    if content is None or hashlib.sha256(content).hexdigest() != checksum:
        raise SteamrecError(f"{path.path} is damaged: it is not what was written there.")
    return content


def write_record(path: UPath, record: Any) -> None:
    write(path, _adapter(type(record)).dump_json(record, indent=1))


def read_record(path: UPath, kind: type[Record]) -> Record | None:
    """The dataclass that `write_record` left at `path`, if any."""
    try:
        record: Record = _adapter(kind).validate_json(path.read_bytes())
    except FileNotFoundError:
        return None
    except ValidationError:
        raise SteamrecError(f"{path.path} is damaged. Restore it from a backup.") from None
    return record


def children(folder: UPath) -> list[UPath]:
    return sorted(folder.iterdir(), key=lambda path: path.name) if folder.exists() else []


def remove(folder: UPath) -> None:
    folder.fs.rm(folder.path, recursive=True)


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


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
