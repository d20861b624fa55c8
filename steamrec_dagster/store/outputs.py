"""The asset cache: each asset's last good output, with the outputs that it was made from."""

import re
import uuid
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar, overload

from upath import UPath

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.store import files, versions
from steamrec_dagster.store.files import Damaged
from steamrec_dagster.store.origin import Origin
from steamrec_dagster.store.root import Store
from steamrec_dagster.validation.finding import Finding

if TYPE_CHECKING:
    import pandas as pd

    from steamrec_dagster.store.codec import Reader

Value = TypeVar("Value")

PUBLISHED_ASSET = "recommendations"
"""Its value is the live lists, so only its record is kept here."""
RECORD = "output.json"
BLOCKED = "blocked"


@dataclass(frozen=True)
class Output:
    id: str
    origin: Origin
    made_from: dict[str, str]
    """The id of every output upstream, sources first."""
    made_with: dict[str, Any]
    """The settings, and the version of the code."""
    findings: list[Finding]
    table: str | None
    """The file that holds the asset's main table."""
    checksums: dict[str, str]


def put(
    store: Store,
    asset: str,
    value: Any,
    inputs: list[str],
    origin: Origin,
    findings: list[Finding],
    made_with: dict[str, Any],
    table: "pd.DataFrame | None" = None,
) -> None:
    """Replace the asset's output. `table` is what `read_table` will give."""
    from steamrec_dagster.store.codec import Writer  # Imports pandas and SciPy.

    made_from: dict[str, str] = {}
    for name in inputs:
        parent = current(store, name)
        made_from |= parent.made_from | {name: parent.id}

    folder = _folder_of(store, asset)
    output_id = uuid.uuid4().hex
    writer = Writer(folder / output_id)
    table_file = None
    if asset != PUBLISHED_ASSET:
        table_file = None if table is None else writer.write_frame(table, "table")
        writer.write(value)
    output = Output(output_id, origin, made_from, made_with, findings, table_file, writer.checksums)
    store.lock.confirm()
    files.write_record(folder / RECORD, output)

    for old in files.children(folder):
        if re.fullmatch(f"[0-9a-f]{{32}}|{BLOCKED}", old.name) and old.name != output_id:
            files.remove(old)


def block(store: Store, asset: str, checks: Sequence[str] = ()) -> None:
    """The last good output stays, but nothing more is made from it until the asset passes again."""
    files.write(_folder_of(store, asset) / BLOCKED, ", ".join(checks).encode())


def add_finding(store: Store, asset: str, finding: Finding) -> None:
    """Add the result of a check that ran after the output was stored, in place of any of the same name."""
    output = stored(store, asset)
    if output is None:
        raise _no_output(asset)
    others = [each for each in output.findings if each.name != finding.name]
    files.write_record(_folder_of(store, asset) / RECORD, replace(output, findings=[*others, finding]))


@overload
def get(store: Store, asset: str, kind: type[Value]) -> Value: ...
@overload
def get(store: Store, asset: str, kind: object) -> Any: ...
def get(store: Store, asset: str, kind: object) -> Any:
    """The asset's value as a `kind`, for a run to build on. It must be `current`."""
    output = current(store, asset)
    if asset == PUBLISHED_ASSET:
        return read_table(store, asset)
    try:
        return reader(store, asset, output).read(kind)
    except SteamrecError as error:
        raise SteamrecError(f"{asset} cannot be loaded. {error} Materialize {asset} again.") from None


def read_table(store: Store, asset: str) -> "pd.DataFrame":
    """The main table of the asset's last good output. It needs no lock, and a block does not hide it."""
    if asset == PUBLISHED_ASSET:
        version = versions.live(store)
        if version is None:
            raise _no_output(asset)
        live_lists: pd.DataFrame = versions.read_lists(store, version).to_pandas()
        return live_lists

    output = stored(store, asset)
    if output is None:
        raise _no_output(asset)
    if output.table is None:
        raise SteamrecError(f"{asset} has no table.")
    try:
        return reader(store, asset, output).read_frame(output.table)
    except Damaged as error:
        newest = stored(store, asset)
        if newest and newest.id != output.id:  # A run has replaced the output meanwhile.
            return read_table(store, asset)
        raise Damaged(f"{error} Materialize {asset} again.") from None


def table_path(store: Store, asset: str) -> UPath:
    """The Parquet file that `read_table` reads. The asset's next output is another file."""
    if asset == PUBLISHED_ASSET:
        return versions.live_lists(store)
    output = stored(store, asset)
    if output is None or output.table is None:
        raise _no_output(asset)
    return _folder_of(store, asset) / output.id / output.table


def read_field(store: Store, asset: str, field: str) -> "pd.DataFrame | None":
    """One frame of an asset whose value is a dataclass, without loading the others."""
    cached = reader(store, asset, current(store, asset))
    reference = cached.read_tree().get(field)
    return cached.read_frame(reference["$frame"]) if reference else None


def reader(store: Store, asset: str, output: Output) -> "Reader":
    from steamrec_dagster.store.codec import Reader  # Imports pandas and SciPy.

    return Reader(_folder_of(store, asset) / output.id, output.checksums)


def stored(store: Store, asset: str) -> Output | None:
    """The record of the asset's last good output. This is a cache, so a damaged record is as good as none."""
    with suppress(Damaged):
        return files.read_record(_folder_of(store, asset) / RECORD, Output)
    return None


def current(store: Store, asset: str) -> Output:
    """The asset's output, provided that nothing upstream has changed or been blocked since.

    This is why no selection of assets gets round a gate.
    """
    output = stored(store, asset)
    if output is None:
        raise _no_output(asset)
    upstream = {name: found for name in output.made_from if (found := stored(store, name))}
    for name, each in [*upstream.items(), (asset, output)]:
        _require_unblocked(store, name, each)

    def changed_inputs(of: Output) -> list[str]:
        return [name for name, id in of.made_from.items() if name not in upstream or upstream[name].id != id]

    if changed := changed_inputs(output):
        stale = [name for name in output.made_from if name not in upstream or changed_inputs(upstream[name])]
        raise SteamrecError(
            f"{asset} was made from an older version of {changed[0]}. "
            f"Materialize {', '.join([*stale, asset])} first, or the whole graph."
        )
    return output


def made_otherwise(store: Store, asset: str, made_with: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """For the asset and each one upstream that was not `made_with` these: what it was made with instead."""
    last = stored(store, asset)
    if last is None:
        return {}
    differences = {}
    for name in [*last.made_from, asset]:
        output = stored(store, name)
        used = output.made_with if output else {}
        if different := {key: value for key, value in used.items() if made_with.get(key) != value}:
            differences[name] = different
    return differences


def current_findings(store: Store) -> dict[str, list[Finding]]:
    """What the checks found on every output that is up to date, sources first."""
    found = {}
    for folder in files.children(store.root / "assets"):
        with suppress(SteamrecError):
            found[folder.name] = current(store, folder.name)
    ordered = sorted(found.items(), key=lambda item: len(item[1].made_from))
    return {name: output.findings for name, output in ordered if output.findings}


def _require_unblocked(store: Store, asset: str, output: Output) -> None:
    try:
        checks = files.read(_folder_of(store, asset) / BLOCKED).decode(errors="replace")
    except FileNotFoundError:
        checks = ", ".join(finding.name for finding in output.findings if finding.blocks)
        if not checks:
            return
    problem = f"A check blocked {asset}: {checks}." if checks else f"{asset} failed when it was last made."
    raise SteamrecError(f"{problem} Materialize {asset} first, or the whole graph.")


def _folder_of(store: Store, asset: str) -> UPath:
    return store.root / "assets" / asset


def _no_output(asset: str) -> SteamrecError:
    return SteamrecError(f"{asset} has no output. Materialize {asset} first, or the whole graph.")
