"""The graph as a Dagster component, for a `defs.yaml`."""

import dagster as dg
from pydantic import Field


class SteamrecComponent(dg.Component, dg.Model, dg.Resolvable):
    """Validates a Steam play log, trains recommenders, and publishes only the lists that pass every check."""

    key_prefix: str | None = Field(
        None, description="Goes before each asset key, and the names of the job, schedule and sensors."
    )
    settings: dict[str, str | int | float | bool | list[str | int]] = Field(
        {},
        description="Settings such as store, source and top_k. The rest come from STEAMREC_* variables.",
        repr=False,
    )
    deps: list[str] = Field([], description="The keys of assets that write the source, such as shop/plays.")

    def build_defs(self, context: dg.ComponentLoadContext) -> dg.Definitions:
        from steamrec_dagster.defs.graph import build_definitions  # `dg` lists components without PyTorch.

        return build_definitions(key_prefix=self.key_prefix, settings=self.settings, deps=self.deps)
