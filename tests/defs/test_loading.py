"""Other people's code reads our assets as DataFrames."""

import dagster as dg
import pandas as pd

from steamrec_dagster.definitions import defs
from steamrec_dagster.store.root import Store
from tests.driving import live_lists

NOT_TRAINED = {"textbook_model", "textbook_report"}


def test_every_asset_loads_without_a_run_while_a_writer_holds_the_store(published, log):
    names = {key.path[-1] for key in defs.resolve_all_asset_keys()} - NOT_TRAINED
    with Store(published).locked(), defs.get_asset_value_loader() as loader:
        tables = {name: loader.load_asset_value(name) for name in names}
    assert all(isinstance(table, pd.DataFrame) for table in tables.values())
    assert len(tables["clean_events"]) == len(log)
    assert len(tables["ratings"]) == len(log.drop_duplicates(["user_id", "game"]))


def test_a_downstream_asset_gets_all_the_lists(published):
    @dg.asset
    def newsletter(recommendations: pd.DataFrame):
        return recommendations["game"].tolist()

    merged = dg.Definitions.merge(defs, dg.Definitions([newsletter]))
    result = merged.resolve_implicit_global_asset_job_def().execute_in_process(
        asset_selection=[newsletter.key]
    )
    assert result.asset_value("newsletter") == live_lists(published)["game"].tolist()


def test_every_asset_has_a_code_version():
    assert all(spec.code_version for spec in defs.resolve_all_asset_specs())
