"""What a store holds about one run. Outputs that other runs left there are out of sight."""

import json
from functools import cached_property
from typing import Any

from upath import UPath

from steamrec_dagster.store import files, outputs
from steamrec_dagster.store.outputs import Output
from steamrec_dagster.store.root import Store
from steamrec_dagster.store.runs import RunRecord
from steamrec_dagster.validation.finding import Finding


class Evidence:
    def __init__(self, store: Store, run: RunRecord) -> None:
        self.store, self.run = store, run

    @cached_property
    def outputs(self) -> dict[str, Output]:
        """What the run made, and what that was made from, sources first."""
        # A champion that is blocked is not made, but its leaderboard says why.
        judged = ["evaluation_report"] if "champion" in self.run.findings else []
        ends = {name: outputs.stored(self.store, name) for name in [*self.run.made, *judged]}
        names = dict.fromkeys(each for name, end in ends.items() if end for each in [*end.made_from, name])
        return {name: output for name in names if (output := outputs.stored(self.store, name))}

    def __contains__(self, asset: str) -> bool:
        return asset in self.outputs

    @cached_property
    def findings(self) -> dict[str, list[Finding]]:
        earlier = {name: output.findings for name, output in self.outputs.items()}
        everything = {name: found for name, found in earlier.items() if name not in self.run.findings}
        return {name: found for name, found in (everything | self.run.findings).items() if found}

    def finding(self, asset: str, name: str) -> Finding | None:
        return next((each for each in self.findings.get(asset, []) if each.name == name), None)

    def value(self, asset: str) -> Any:
        return outputs.get(self.store, asset) if asset in self else None

    def outline(self, asset: str) -> Any:
        """An output's plain fields, without the tables and weights that take long to load."""
        if asset not in self:
            return None
        name = f"{asset}.json"
        return json.loads(files.read(self.file(asset, name), self.outputs[asset].checksums[name]))

    def file(self, asset: str, name: str) -> UPath:
        return self.store.root / "assets" / asset / self.outputs[asset].id / name
