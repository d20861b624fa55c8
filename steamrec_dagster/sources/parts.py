"""Reading the files of a source one by one. This is the work that a cluster can share."""

import os
from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.sources.catalog import to_catalog
from steamrec_dagster.sources.events import judge
from steamrec_dagster.sources.exports import current
from steamrec_dagster.sources.fetch import File, digest, local_copy, reading, unpacked
from steamrec_dagster.sources.layouts import Layout
from steamrec_dagster.sources.listing import is_log
from steamrec_dagster.sources.options import ReadOptions
from steamrec_dagster.sources.replies import is_other_json, owned_games, reply_table
from steamrec_dagster.sources.tables import look, read_table


@dataclass(frozen=True)
class Part:
    files: list[str]
    rows: pd.DataFrame
    rejected: pd.DataFrame


@dataclass
class Contents:
    """What some files turned out to hold."""

    parts: list[Part] = field(default_factory=list)
    catalogs: list[pd.DataFrame] = field(default_factory=list)
    digests: dict[str, str] = field(default_factory=dict)
    torn: list[str] = field(default_factory=list)
    private: int = 0
    notes: list[str] = field(default_factory=list)
    passed_over: dict[str, str] = field(default_factory=dict)
    """For each file that is not a log, what to tell someone who thought it was."""


def batches(files: list[File]) -> list[list[File]]:
    """Tables one at a time, and replies, which are many and small, by the thousand."""
    replies = [file for file in files if file.is_json]
    tables = [[file] for file in files if not file.is_json]
    return tables + [replies[at : at + 1000] for at in range(0, len(replies), 1000)]


def read_batch(files: list[File], options: ReadOptions) -> Contents:
    contents = Contents()
    replies: dict[str, dict[File, list[Any]]] = defaultdict(dict)
    for file in files:
        with local_copy(file, options) as path, unpacked(file, path, options) as members:
            contents.digests[file.name] = digest(file, path)
            for member in current(members, lambda member: is_log(member, options), options):
                with reading(member.name):
                    if not member.is_json:
                        _read_table(member, options, contents)
                    elif is_other_json(member, options):
                        contents.passed_over[member.name] = "is not a GetOwnedGames reply."
                    else:
                        replies[member.folder][member] = owned_games(member, options)
    for folder in replies.values():
        contents.private += sum(not games for games in folder.values())
        contents.parts.append(Part([file.name for file in folder], *judge(reply_table(folder), "")))
    return contents


def read_catalogs(files: list[File], options: ReadOptions) -> Contents:
    options = options.model_copy(update={"encoding": options.catalog_encoding, "columns": ""})
    contents = Contents()
    for file in files:
        with local_copy(file, options) as path, unpacked(file, path, options) as members:
            contents.digests[file.name] = digest(file, path)
            for member in (member for member in members if not member.is_json):
                with reading(member.name):
                    layout = look(Path(member.url), options)
                    if "game" in layout.roles and layout.kind != "log":
                        _read_catalog(member, layout, options, contents)
    if files and not contents.catalogs:
        raise SteamrecError(
            f"{files[0].name}: is not a catalogue, which has a header with a column `title` or `name`, "
            "and no users. Check STEAMREC_CATALOG."
        )
    return contents


def _read_table(file: File, options: ReadOptions, contents: Contents) -> None:
    layout = look(Path(file.url), options)
    if layout.kind == "unknown":
        raise layout.not_a_log()
    if layout.kind == "log":
        if above := layout.skip - bool(layout.header):
            contents.notes.append(f"{file.name}: lines above the table, not read as rows: {above}.")
        part = Part([file.name], *judge(read_table(Path(file.url), layout, options), file.name))
        contents.parts.append(part)
        if layout.separator and _is_torn(Path(file.url), part):
            contents.torn.append(file.name)
        return
    contents.passed_over[file.name] = str(layout.not_a_log())
    if layout.kind == "catalog":
        _read_catalog(file, layout, options, contents)


def _is_torn(path: Path, part: Part) -> bool:
    """A write that failed leaves half a last line, or a hole of zero bytes."""
    with path.open("rb") as file:
        # A zero byte is found far sooner than a run of them. UTF-16 has the one and not the other.
        holed = any(0 in chunk and bytes(8) in chunk for chunk in iter(partial(file.read, 1 << 18), b""))
        file.seek(-2, os.SEEK_END)
        ends_in_a_line = not {*file.read()} & {*b"\r\n"}
    return holed or (ends_in_a_line and not part.rows["valid"].tail(1).all())


def _read_catalog(file: File, layout: Layout, options: ReadOptions, contents: Contents) -> None:
    cells = read_table(Path(file.url), layout, options).cells
    contents.catalogs.append(to_catalog(cells))
    if malformed := int((cells["fault"] != "").sum()):
        contents.notes.append(f"{file.name}: malformed catalogue rows, left out: {malformed:,}.")
