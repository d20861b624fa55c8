"""Read a log, check five rules, and write it as Parquet. Each imports its library, and returns the job."""

NAMES = ["user_id", "game", "action", "value", "unused"]
ACTIONS = ["purchase", "play"]
MAX_HOURS = 250_000


def steamrec():
    from upath import UPath

    from steamrec_dagster.data.events import clean_rows, read_events
    from steamrec_dagster.data.parquet import to_parquet
    from steamrec_dagster.sources.options import ReadOptions
    from steamrec_dagster.store import files

    def job(log, out):
        raw = read_events(str(log), None, ReadOptions())
        files.write(UPath(out, "good.parquet"), to_parquet(clean_rows(raw)))
        files.write(UPath(out, "bad.parquet"), to_parquet(raw.rejected))
        return len(raw.rejected)

    return job


def _with_polars(log):
    import polars as pl

    types = [pl.String, pl.String, pl.String, pl.Float64, pl.Int64]
    return pl.read_csv(log, has_header=False, schema=dict(zip(NAMES, types, strict=True))).drop("unused")


def _with_pandas(log):
    import pandas as pd

    return pd.read_csv(log, names=NAMES, engine="pyarrow").drop(columns="unused")


def dataframely():
    import dataframely as dy

    class Events(dy.Schema):
        user_id = dy.String(nullable=False)
        game = dy.String(nullable=False)
        action = dy.String(nullable=False, check=lambda action: action.is_in(ACTIONS))
        value = dy.Float64(nullable=False, min=0, max=MAX_HOURS)

    def job(log, out):
        good, bad = Events.filter(_with_polars(log))
        good.write_parquet(out / "good.parquet")
        bad.invalid().write_parquet(out / "bad.parquet")
        return len(bad)

    return job


def pointblank():
    import pointblank as pb

    def job(log, out):
        plan = (
            pb.Validate(_with_polars(log))
            .col_vals_not_null(["user_id", "game"])
            .col_vals_in_set("action", ACTIONS)
        )
        done = plan.col_vals_between("value", 0, MAX_HOURS).interrogate(collect_extracts=False)
        done.get_sundered_data("pass").write_parquet(out / "good.parquet")
        bad = done.get_sundered_data("fail")
        bad.write_parquet(out / "bad.parquet")
        return len(bad)

    return job


def pandera():
    from pandera.errors import SchemaErrors
    from pandera.pandas import Check, Column, DataFrameSchema

    hours = Column(float, [Check.ge(0), Check.le(MAX_HOURS)])
    schema = DataFrameSchema(
        {"user_id": Column(), "game": Column(str), "action": Column(str, Check.isin(ACTIONS)), "value": hours}
    )

    def job(log, out):
        events, bad = _with_pandas(log), []
        try:
            schema.validate(events, lazy=True, inplace=True)
        except SchemaErrors as errors:
            bad = errors.failure_cases["index"].unique()
        return _write_apart(events, bad, out)

    return job


def great_expectations():
    import os

    os.environ["GX_ANALYTICS_ENABLED"] = "false"
    import great_expectations as gx

    asset = gx.get_context(mode="ephemeral").data_sources.add_pandas("logs").add_dataframe_asset("log")
    rules = [
        *(gx.expectations.ExpectColumnValuesToNotBeNull(column=column) for column in ("user_id", "game")),
        gx.expectations.ExpectColumnValuesToBeInSet(column="action", value_set=ACTIONS),
        gx.expectations.ExpectColumnValuesToBeBetween(column="value", min_value=0, max_value=MAX_HOURS),
    ]

    def job(log, out):
        events = _with_pandas(log)
        batch = asset.add_batch_definition_whole_dataframe("all").get_batch({"dataframe": events})
        results = batch.validate(
            gx.ExpectationSuite("rules", expectations=rules), result_format="COMPLETE"
        ).results
        return _write_apart(
            events, {row for each in results for row in each.result["unexpected_index_list"]}, out
        )

    return job


def _write_apart(events, bad_rows, out):
    bad = events.index.isin(list(bad_rows))
    events[~bad].to_parquet(out / "good.parquet", index=False)
    events[bad].to_parquet(out / "bad.parquet", index=False)
    return int(bad.sum())
