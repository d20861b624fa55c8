"""The shop's own assets, before and after steamrec's, and its own check on one of steamrec's."""

import sqlite3
from contextlib import closing
from pathlib import Path

import dagster as dg
import pandas as pd

from steamrec_dagster.sample.generate import generate

DATABASE = Path("data/shop.db")
MIN_CUSTOMERS = 100


def write_table(name: str, table: pd.DataFrame) -> None:
    DATABASE.parent.mkdir(exist_ok=True)
    with closing(sqlite3.connect(DATABASE)) as connection:
        table.to_sql(name, connection, if_exists="replace", index=False)


@dg.asset
def plays() -> None:
    """Who has played what, and for how long. A real shop would have these; here they are invented."""
    log, _ = generate(seed=1, users=150)
    table = log.query("action == 'play'")[["user_id", "game", "value"]].rename(columns={"value": "hours"})
    table.loc[len(log)] = ["staff-1", "Test Build", 900.0]
    write_table("plays", table)


@dg.asset_check(asset=["steam", "ratings"], blocking=True)
def enough_customers(ratings: pd.DataFrame) -> dg.AssetCheckResult:
    """If this fails, nothing is trained or published, and steamrec reports it and sends an alert."""
    customers = ratings["user_id"].nunique()
    return dg.AssetCheckResult(
        passed=customers >= MIN_CUSTOMERS,
        description=f"There are {customers} customers, and the shop expects at least {MIN_CUSTOMERS}.",
    )


@dg.asset(
    ins={"lists": dg.AssetIn(["steam", "recommendations"])},
    automation_condition=dg.AutomationCondition.eager(),
)
def shop_lists(lists: pd.DataFrame) -> None:
    """The table that the shop's pages read. It follows each publish and each rollback."""
    write_table("shop_lists", lists[["user_id", "rank", "game", "reason_1"]])
