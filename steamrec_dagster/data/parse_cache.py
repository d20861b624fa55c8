"""Keeps the parsed rows of a folder's files, so that a new day costs one day's parsing.

An entry holds a group of files that were read together. It is used while all of them are unchanged, and
deleted once one has changed or gone. It is a zip file, whose checksums turn any damage into a miss.
"""

import hashlib
import io
import zipfile
import zlib
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from pydantic import TypeAdapter
from upath import UPath

from steamrec_dagster.data.parquet import from_parquet, to_parquet
from steamrec_dagster.data.quarantine import Rows
from steamrec_dagster.sources.fetch import File
from steamrec_dagster.sources.inventory import Inventory
from steamrec_dagster.sources.listing import fetch_digests
from steamrec_dagster.sources.options import ReadOptions

Parsed = tuple[Inventory, Rows]


@dataclass(frozen=True)
class Manifest:
    reader: str
    """A hash of the code and the settings that parsed the files."""
    versions: dict[str, str]
    """Each file's ETag, or else the digest of its content."""
    inventory: Inventory
    skipped: int


_MANIFEST = TypeAdapter(Manifest)


class ParseCache:
    def __init__(self, folder: UPath, options: ReadOptions) -> None:
        self.folder = folder
        self.options = options
        settings = options.model_dump_json(include=set(ReadOptions.model_fields))
        self.reader = hashlib.sha256(f"{_code_version()} {settings}".encode()).hexdigest()

    def load(self, files: list[File]) -> list[Parsed]:
        """What is known of `files`. Entries that no longer hold are deleted."""
        self.folder.fs.invalidate_cache()
        paths = sorted(self.folder.glob("*.zip"))
        versions = self._versions(files) if paths else {}
        found = []
        for path in paths:
            entry = self._read(path, versions)
            if entry is None:
                path.unlink(missing_ok=True)
                continue
            found.append(entry)
            for name in entry[0].digests:
                del versions[name]  # No file is taken from two entries.
        return found

    def save(self, files: list[File], inventory: Inventory, rows: Rows) -> None:
        versions = {file.name: file.etag or inventory.digests[file.name] for file in files}
        manifest = _MANIFEST.dump_json(Manifest(self.reader, versions, inventory, rows.skipped))
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            archive.writestr("manifest.json", manifest)
            archive.writestr("valid.parquet", to_parquet(rows.valid))
            archive.writestr("rejected.parquet", to_parquet(rows.rejected))
        if not self.folder.protocol:
            self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / f"{hashlib.sha256(manifest).hexdigest()[:16]}.zip").write_bytes(content.getvalue())

    def _versions(self, files: list[File]) -> dict[str, str]:
        etags = {file.name: file.etag for file in files if file.etag}
        return etags | fetch_digests([file for file in files if not file.etag], self.options)

    def _read(self, path: UPath, versions: dict[str, str]) -> Parsed | None:
        damage = (OSError, EOFError, KeyError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error)
        with suppress(*damage), zipfile.ZipFile(io.BytesIO(path.read_bytes())) as archive:
            manifest = _MANIFEST.validate_json(archive.read("manifest.json"))
            if manifest.reader == self.reader and manifest.versions.items() <= versions.items():
                valid = from_parquet(archive.read("valid.parquet"))
                rejected = from_parquet(archive.read("rejected.parquet"))
                return manifest.inventory, Rows(valid, rejected, manifest.skipped)
        return None


@cache
def _code_version() -> str:
    package = Path(__file__).parent.parent
    paths = [
        *package.glob("sources/*.py"),
        package / "data/quarantine.py",
        package / "validation/row_rules.py",
    ]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(paths))).hexdigest()
