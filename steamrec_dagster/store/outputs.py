"""Each asset's last good output, with the outputs that it was made from."""

import re
import uuid
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.store import codec, files
from steamrec_dagster.store.root import Store
from steamrec_dagster.validation.finding import Finding

BLOCKED = "blocked"


@dataclass(frozen=True)
class Origin:
    """The log at the top of the graph."""

    source: str
    fingerprint: str
    synthetic: bool


@dataclass(frozen=True)
class Output:
    id: str
    origin: Origin
    made_from: dict[str, str]
    """The id of every output upstream, sources first."""
    findings: list[Finding]
    checksums: dict[str, str]
    made_with: dict[str, Any]
    """The settings, and the version of the code."""


def put(
    store: Store,
    asset: str,
    value: Any,
    inputs: list[str],
    origin: Origin,
    findings: list[Finding],
    made_with: dict[str, Any],
) -> None:
    made_from: dict[str, str] = {}
    for name in inputs:
        parent = current(store, name)
        made_from |= parent.made_from | {name: parent.id}
    folder, new = store.root / "assets" / asset, uuid.uuid4().hex
    checksums = codec.save(value, folder / new, asset)
    store.lock.confirm()
    files.write_record(folder / "output.json", Output(new, origin, made_from, findings, checksums, made_with))
    for old in files.children(folder):
        if re.fullmatch(f"[0-9a-f]{{32}}|{BLOCKED}", old.name) and old.name != new:
            files.remove(old)


def block(store: Store, asset: str) -> None:
    """The last good output stays, but nothing more is made from it until the asset passes again."""
    files.write(store.root / "assets" / asset / BLOCKED, b"")


def get(store: Store, asset: str) -> Any:
    output = current(store, asset)
    try:
        return codec.load(store.root / "assets" / asset / output.id, asset, output.checksums)
    except SteamrecError as error:
        raise SteamrecError(f"{error} Materialize {asset} again.") from None


def current(store: Store, asset: str) -> Output:
    """The asset's output, provided that nothing upstream has changed since. No gate can be passed by."""
    output = stored(store, asset)
    if output is None:
        raise SteamrecError(f"{asset} has no output. Materialize {asset} first, or the whole graph.")
    upstream = {name: found for name in output.made_from if (found := stored(store, name))}

    def changed(of: Output) -> list[str]:
        return [name for name, id in of.made_from.items() if name not in upstream or upstream[name].id != id]

    if newer := changed(output):
        behind = [name for name in output.made_from if name not in upstream or changed(upstream[name])]
        raise SteamrecError(
            f"{asset} was made from an older version of {newer[0]}. "
            f"Materialize {', '.join([*behind, asset])} first, or the whole graph."
        )
    for name in [*upstream, asset]:
        if (store.root / "assets" / name / BLOCKED).exists():
            raise SteamrecError(f"A check blocked {name}. Materialize {name} first, or the whole graph.")
    return output


def exceptions(store: Store, asset: str, made_with: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Where the asset, or one upstream of it, was not `made_with` these: what it was made with instead."""
    used = {name: stored(store, name) for name in [*current(store, asset).made_from, asset]}
    return {
        name: other
        for name, output in used.items()
        if output and (other := dict(output.made_with.items() - made_with.items()))
    }


def stored(store: Store, asset: str) -> Output | None:
    return files.read_record(store.root / "assets" / asset / "output.json", Output)


def current_findings(store: Store) -> dict[str, list[Finding]]:
    """What the checks found on every output that is up to date, sources first."""
    found = {}
    for folder in files.children(store.root / "assets"):
        with suppress(SteamrecError):
            found[folder.name] = current(store, folder.name)
    ordered = sorted(found.items(), key=lambda item: len(item[1].made_from))
    return {name: output.findings for name, output in ordered if output.findings}
