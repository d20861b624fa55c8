"""What a store holds about one run. Outputs that other runs left there are out of sight."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from upath import UPath

from steamrec_dagster.store import outputs, versions
from steamrec_dagster.store.outputs import Output
from steamrec_dagster.store.root import Store
from steamrec_dagster.store.runs import RunRecord
from steamrec_dagster.store.versions import Version
from steamrec_dagster.validation.finding import Finding

if TYPE_CHECKING:
    from steamrec_dagster.store.codec import Reader

Value = TypeVar("Value")


def find(findings: dict[str, list[Finding]], asset: str, name: str) -> Finding | None:
    return next((each for each in findings.get(asset, []) if each.name == name), None)


class Evidence:
    def __init__(self, store: Store, run: RunRecord) -> None:
        self.store = store
        self.run = run

    @cached_property
    def outputs(self) -> dict[str, Output]:
        """What the run made, and what that was made from, sources first."""
        made = list(self.run.made)
        if "champion" in self.run.findings:  # A blocked champion is not made, but its leaderboard says why.
            made.append("evaluation_report")
        names: list[str] = []
        for name in made:
            if output := outputs.stored(self.store, name):
                names += [*output.made_from, name]
        return {name: output for name in dict.fromkeys(names) if (output := outputs.stored(self.store, name))}

    @cached_property
    def version(self) -> Version | None:
        """The version that the run published, or left live because nothing had changed."""
        return versions.read_manifest(self.store, self.run.version) if self.run.version else None

    def __contains__(self, asset: str) -> bool:
        return asset in self.outputs

    @cached_property
    def findings(self) -> dict[str, list[Finding]]:
        stored = {name: output.findings for name, output in self.outputs.items()}
        earlier = {name: found for name, found in stored.items() if name not in self.run.findings}
        return {name: found for name, found in (earlier | self.run.findings).items() if found}

    def finding(self, asset: str, name: str) -> Finding | None:
        return find(self.findings, asset, name)

    def value(self, asset: str, kind: type[Value]) -> Value | None:
        return outputs.get(self.store, asset, kind) if asset in self else None

    def plain_fields(self, asset: str) -> Any:
        """An output as JSON, without the tables and weights that take long to load."""
        return self._reader(asset).read_tree()

    def table_file(self, asset: str) -> UPath:
        """The Parquet file of an asset's main table, for reading only a part of it."""
        return self.file(asset, str(self.outputs[asset].table))

    def file(self, asset: str, name: str) -> UPath:
        return self._reader(asset).folder / name

    def _reader(self, asset: str) -> "Reader":
        return outputs.reader(self.store, asset, self.outputs[asset])
