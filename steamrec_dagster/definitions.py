"""What Dagster loads."""

from contextlib import suppress
from datetime import timedelta

import dagster as dg

from steamrec_dagster.defs import automation
from steamrec_dagster.defs.assets import champion, events, features, models, publishing, textbook
from steamrec_dagster.defs.resources import IO_KEY, RUN_KEY, SteamrecResource, StoreIOManager
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.settings import Settings, load_settings, reveal
from steamrec_dagster.store.root import open_store


def build(settings: Settings) -> dg.Definitions:
    found = dg.load_assets_from_modules([events, textbook, features, models, champion, publishing])
    assets = [each for each in found if isinstance(each, dg.AssetsDefinition)]
    # Unchanged sources are skipped, so the age of `raw_events` is the age of the data.
    freshness = dg.FreshnessPolicy.time_window(fail_window=timedelta(hours=max(settings.stale_hours, 1 / 60)))
    fresh = events.raw_events.map_asset_specs(
        lambda spec: spec.replace_attributes(freshness_policy=freshness)
    )
    return dg.Definitions(
        assets=[fresh if each.key == fresh.key else each for each in assets],
        jobs=[dg.define_asset_job(automation.JOB, assets, description="The whole graph.")],
        schedules=[automation.schedule(settings.schedule, running=_has_real_source(settings))],
        sensors=automation.sensors(settings.settle_seconds),
        resources={RUN_KEY: SteamrecResource(), IO_KEY: StoreIOManager()},
        # A process for each step would spend longer on imports than on work, and split the run's one alert.
        executor=dg.in_process_executor,
    )


def _has_real_source(settings: Settings) -> bool:
    if source := reveal(settings.source):
        return source != "sample"
    with suppress(SteamrecError):  # A run will say what is wrong with the store.
        return open_store(settings).state().source is not None
    return True


defs = build(load_settings())
