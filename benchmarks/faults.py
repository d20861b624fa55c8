"""What goes wrong with exports, and what merely changes in them.

Each function takes the rows of a sound log (`user_id`, `game`, `action`, `value`) and a random generator.
It returns the rows of the next export, or the bytes of its file.
"""

import io

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

FAULTS, HARMLESS = [], []


def fault(change):
    FAULTS.append(change)
    return change


def harmless(change):
    HARMLESS.append(change)
    return change


def to_bytes(rows):
    """The file in the layout of steam-200k.csv."""
    file = io.BytesIO()
    table = pa.Table.from_pandas(rows.assign(unused=0), preserve_index=False)
    csv.write_csv(table, file, csv.WriteOptions(include_header=False))
    return file.getvalue()


# Rows go missing


@fault
def last_5_percent_cut_off(rows, rng):
    whole = to_bytes(rows)
    return whole[: int(0.95 * len(whole))]


@fault
def last_percent_cut_off_within_a_line(rows, rng):
    whole = to_bytes(rows)
    return whole[: whole.index(b"\n", int(0.99 * len(whole))) + 15]


@fault
def a_hole_of_zero_bytes(rows, rng):
    whole = to_bytes(rows)
    size = len(whole) // 100
    start = rng.integers(len(whole) // 2, len(whole) - 2 * size)
    return whole[:start] + bytes(size) + whole[start + size :]


@fault
def one_file_of_eight_missing(rows, rng):
    return rows[np.arange(len(rows)) * 8 // len(rows) != rng.integers(8)]


@fault
def a_tenth_of_the_rows_dropped(rows, rng):
    return rows[rng.random(len(rows)) > 0.1]


@fault
def block_of_users_gone(rows, rng):
    ids = sorted(rows["user_id"].unique(), key=lambda user: (len(user), user))
    size = max(30, len(ids) // 100)
    start = rng.integers(max(len(ids) - size, 1))
    return rows[~rows["user_id"].isin(ids[start : start + size])]


@fault
def one_game_accounts_filtered_out(rows, rng):
    return rows[rows.groupby("user_id")["game"].transform("nunique") > 1]


@fault
def top_game_gone(rows, rng):
    return rows[rows["game"] != _top_game(rows, rng)]


@fault
def top_game_loses_half_its_owners(rows, rng):
    return rows[(rows["game"] != _top_game(rows, rng)) | ~_some(rows["user_id"], 0.5, rng)]


@fault
def rarest_titles_filtered_out(rows, rng):
    owners = rows.groupby("game")["user_id"].transform("nunique")
    return rows[owners > owners.quantile(0.05)]


@fault
def libraries_cut_at_a_page_size(rows, rng):
    number = (~rows.duplicated(["user_id", "game"])).groupby(rows["user_id"]).cumsum()
    return rows[number <= number.quantile(0.95)]


@fault
def plays_missing(rows, rng):
    return rows[~_plays(rows)]


@fault
def plays_missing_for_some_users(rows, rng):
    return rows[~(_plays(rows) & _some(rows["user_id"], 0.05, rng))]


@fault
def purchases_missing(rows, rng):
    return rows[_plays(rows)]


# Hours go wrong


@fault
def minutes_for_hours(rows, rng):
    return _hours(rows, rows["value"] * 60)


@fault
def seconds_for_hours(rows, rng):
    return _hours(rows, rows["value"] * 3600)


@fault
def minutes_for_some_users(rows, rng):
    return _hours(rows, rows["value"] * np.where(_some(rows["user_id"], 0.05, rng), 60, 1))


@fault
def minutes_for_one_game(rows, rng):
    return _hours(rows, rows["value"] * np.where(rows["game"] == _lesser_game(rows), 60, 1))


@fault
def one_game_zeroed(rows, rng):
    return _hours(rows, rows["value"] * (rows["game"] != _lesser_game(rows)))


@fault
def new_users_in_minutes(rows, rng):
    return pd.concat([rows, minutes_for_hours(_newcomers(rows, 0.1, rng), rng)])


@fault
def new_users_divided_by_60(rows, rng):
    return pd.concat([rows, hours_divided_by_60(_newcomers(rows, 0.1, rng), rng)])


@fault
def hours_filled_with_9999(rows, rng):
    return _hours(rows, rows["value"].mask(rng.random(len(rows)) < 0.004, 9999))


@fault
def hours_divided_by_60(rows, rng):
    return _hours(rows, rows["value"] / 60)


@fault
def decimal_point_lost(rows, rng):
    return _hours(rows, rows["value"] * 10)


@fault
def hours_counted_twice(rows, rng):
    return _hours(rows, rows["value"] * 2)


@fault
def hours_rounded(rows, rng):
    return _hours(rows, rows["value"].round().clip(lower=1))


@fault
def hours_rounded_up(rows, rng):
    return _hours(rows, np.ceil(rows["value"]))


@fault
def hours_zeroed(rows, rng):
    return _hours(rows, 0.0)


@fault
def hours_capped(rows, rng):
    return _hours(rows, rows["value"].clip(upper=rows.loc[_plays(rows), "value"].quantile(0.99)))


@fault
def hours_reset_for_some_users(rows, rng):
    left = np.where(_some(rows["user_id"], 0.05, rng), rng.random(len(rows)) / 2, 1)
    return _hours(rows, (rows["value"] * left).clip(lower=0.1))


@fault
def hours_shuffled(rows, rng):
    return _hours(rows, rng.choice(rows.loc[_plays(rows), "value"], len(rows)))


@fault
def purchases_read_as_an_hour(rows, rng):
    return rows.assign(action="play")


# Columns, ids and titles go wrong


@fault
def users_and_games_swapped(rows, rng):
    # Under a header, because without one the reader tells the columns apart by what they hold.
    return b"user_id,game,action,value,unused\n" + to_bytes(rows[["game", "user_id", "action", "value"]])


@fault
def actions_swapped(rows, rng):
    return rows.assign(action=np.where(_plays(rows), "purchase", "play"))


@fault
def users_rekeyed(rows, rng):
    return _newcomers(rows, 1, rng)


@fault
def user_ids_shuffled(rows, rng):
    return rows.assign(user_id=_permuted(rows["user_id"], rng))


@fault
def titles_shuffled_against_users(rows, rng):
    return rows.assign(game=rng.permutation(rows["game"]))


@fault
def two_top_titles_swapped(rows, rng):
    first, second = _top_game(rows, rng, size=2)
    return rows.assign(game=rows["game"].replace({first: second, second: first}))


@fault
def titles_garbled(rows, rng):
    # A log may have no special character to garble, so some titles get the store's trademark sign first.
    titles = rows["game"].mask(_some(rows["game"], 0.05, rng), rows["game"] + "™")
    return to_bytes(rows.assign(game=titles)).decode("cp1252", errors="replace").encode()


@fault
def titles_in_lower_case(rows, rng):
    return rows.assign(game=rows["game"].str.lower())


@fault
def new_users_in_lower_case(rows, rng):
    return pd.concat([rows, titles_in_lower_case(_newcomers(rows, 0.05, rng), rng)])


@fault
def new_rows_with_columns_swapped(rows, rng):
    return pd.concat(
        [rows, _newcomers(rows, 0.05, rng).rename(columns={"user_id": "game", "game": "user_id"})]
    )


@fault
def new_rows_with_null_titles(rows, rng):
    return pd.concat([rows, _newcomers(rows, 0.05, rng).assign(game="NULL")])


@fault
def top_game_called_null(rows, rng):
    return rows.assign(game=rows["game"].replace(_top_game(rows, rng), "NULL"))


@fault
def titles_cut_short(rows, rng):
    return rows.assign(game=rows["game"].str[:20])


# Rows that should not be there


@fault
def flood_of_identical_accounts(rows, rng):
    return pd.concat([rows, _owners(_bots(rows, rng), _top_game(rows, rng), 2.5)])


@fault
def flood_of_idling_accounts(rows, rng):
    bots = _bots(rows, rng)
    return pd.concat([rows, _owners(bots, _any_game(rows, rng), rng.uniform(300, 3000, len(bots)))])


@fault
def flood_that_only_buys(rows, rng):
    return pd.concat([rows, plays_missing(_owners(_bots(rows, rng), "Shovelware Deluxe", 1.0), rng)])


@fault
def flood_in_disguise(rows, rng):
    """Ordinary libraries among ordinary newcomers, each with an hour or two in one title."""
    crowd = _newcomers(rows, 0.2, rng)
    bots = crowd["user_id"].unique()[::3]
    return pd.concat([rows, crowd, _owners(bots, "Shovelware Deluxe", rng.uniform(1, 2, len(bots)))])


@fault
def wish_lists_joined_in(rows, rng):
    return pd.concat([rows, rows.assign(game=_permuted(rows["game"], rng), action="purchase", value=1.0)])


@fault
def another_population_added(rows, rng):
    """As many accounts again, all of them collectors."""
    size = rows.groupby("user_id")["game"].transform("nunique")
    buyers = np.repeat(_ids(rows["user_id"].nunique(), rng), 12)
    games = rows[size > size.median()].sample(len(buyers), replace=True, random_state=rng)
    return pd.concat([rows, _owners(buyers, games["game"].to_numpy(), _natural_hours(len(buyers), rng))])


# Nothing is wrong


@harmless
def rows_reordered(rows, rng):
    return rows.sample(frac=1, random_state=rng)


@harmless
def saved_by_pandas(rows, rng):
    return rows.to_csv().encode()


@harmless
def saved_by_a_spreadsheet(rows, rng):
    return rows.to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n").encode("utf-8-sig")


@harmless
def saved_with_one_row_per_pair(rows, rng):
    hours = rows["value"].where(_plays(rows), 0).groupby([rows["user_id"], rows["game"]]).max()
    pairs = hours.rename_axis(["user_id", "game_name"]).reset_index(name="hours")
    return pairs.assign(purchase=1, play=np.sign(pairs["hours"]).astype(int)).to_csv(index=False).encode()


@harmless
def some_rows_repeated(rows, rng):
    return pd.concat([rows, rows.sample(frac=0.003, random_state=rng)])


@harmless
def a_week_of_play(rows, rng):
    return _played_on(rows, 0.1, 0.1, rng)


@harmless
def a_year_of_play(rows, rng):
    """Half of all plays go on, libraries grow by a third, and a fifth more users arrive."""
    bought = rows.drop_duplicates(["user_id", "game"]).sample(frac=1 / 3, random_state=rng)
    new = _owners(bought["user_id"], rng.permutation(bought["game"]), _natural_hours(len(bought), rng))
    return pd.concat([_played_on(rows, 0.5, 0.6, rng), new, _newcomers(rows, 0.2, rng)])


@harmless
def backlog_started(rows, rng):
    started = rows.drop_duplicates(["user_id", "game"], keep=False).sample(frac=0.2, random_state=rng)
    return pd.concat([rows, started.assign(action="play", value=_natural_hours(len(started), rng))])


@harmless
def users_doubled(rows, rng):
    return pd.concat([rows, _played_on(_newcomers(rows, 1, rng), 1, 0.3, rng)])


@harmless
def wave_of_one_game_accounts(rows, rng):
    casual = rows[rows.groupby("user_id")["game"].transform("nunique") == 1]
    return pd.concat([rows, _newcomers(casual, 0.8, rng)])


@harmless
def new_games(rows, rng):
    buyers = rng.choice(rows["user_id"], len(rows) // 50)
    titles = [f"New Release {number}" for number in rng.integers(40, size=len(buyers))]
    return pd.concat([rows, _owners(buyers, titles, _natural_hours(len(buyers), rng))])


@harmless
def a_new_hit(rows, rng):
    known = rows.loc[_some(rows["user_id"], 0.3, rng), "user_id"].unique()
    buyers = [*known, *_ids(len(known) // 2, rng)]
    return pd.concat([rows, _owners(buyers, "The Next Big Thing", 4 * _natural_hours(len(buyers), rng))])


@harmless
def a_giveaway(rows, rng):
    takers = rows.loc[_some(rows["user_id"], 0.2, rng), "user_id"].unique()
    return pd.concat([rows, plays_missing(_owners(takers, "Free This Weekend", 1.0), rng)])


@harmless
def a_few_accounts_deleted(rows, rng):
    return rows[~_some(rows["user_id"], 0.005, rng)]


@harmless
def a_few_refunds(rows, rng):
    return rows[~_some(rows["user_id"] + rows["game"], 0.005, rng)]


@harmless
def a_minor_title_renamed(rows, rng):
    title = _any_game(rows, rng)
    return rows.assign(game=rows["game"].replace(title, f"{title} Remastered"))


def _plays(rows):
    return rows["action"] == "play"


def _hours(rows, hours):
    return rows.assign(value=rows["value"].mask(_plays(rows), hours).round(4))


def _played_on(rows, share, growth, rng):
    """A share of the plays goes on: by `growth` times its hours on average, and by an evening or so."""
    more = rows["value"] * rng.exponential(growth, len(rows)) + rng.exponential(2, len(rows))
    return _hours(rows, rows["value"] + more.round(1) * (rng.random(len(rows)) < share))


def _natural_hours(count, rng):
    """Spread like those of steam-200k.csv, whose median is 4.5."""
    return rng.lognormal(1.5, 1.8, count).clip(0.1, 2000).round(1)


def _some(column, share, rng):
    """The rows of a random share of the column's values."""
    codes, values = pd.factorize(column)
    return pd.Series(rng.permutation(len(values))[codes] < share * len(values), column.index)


def _permuted(column, rng):
    codes, values = pd.factorize(column)
    return rng.permutation(values)[codes]


def _lesser_game(rows):
    """The last of the games with 30 plays or more of at least an hour."""
    plays = rows.loc[_plays(rows) & (rows["value"] >= 1), "game"].value_counts()
    return plays.index[max((plays >= 30).sum() - 1, 0)]


def _top_game(rows, rng, size=None):
    return rng.choice(rows.drop_duplicates(["user_id", "game"])["game"].value_counts().index[:8], size, False)


def _any_game(rows, rng):
    """A title from the less popular half."""
    owners = rows["game"].value_counts()
    return rng.choice(owners.index[len(owners) // 2 :])


def _ids(count, rng):
    return (10**12 + rng.choice(10**12, count, replace=False)).astype(str)


def _bots(rows, rng):
    return _ids(max(50, rows["user_id"].nunique() // 50), rng)


def _newcomers(rows, share, rng):
    """A share of the users again, under new ids."""
    rows = rows[_some(rows["user_id"], share, rng)]
    codes, users = pd.factorize(rows["user_id"])
    return rows.assign(user_id=_ids(len(users), rng)[codes])


def _owners(users, game, hours):
    plays = pd.DataFrame(
        {"user_id": list(users), "game": game, "action": "play", "value": np.round(hours, 1)}
    )
    return pd.concat([plays.assign(action="purchase", value=1.0), plays], ignore_index=True)
