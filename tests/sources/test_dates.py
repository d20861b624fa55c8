import datetime

import pandas as pd
import pytest

from steamrec_dagster.data.events import events_from_frame
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.sources.options import ReadOptions

EVENING = pd.Timestamp("2024-03-21 19:05", tz="UTC")
MIDNIGHT = pd.Timestamp("2024-03-21", tz="UTC")


def sessions(*dates):
    return pd.DataFrame({"user": "u", "game": "A", "date": dates, "session_hours": 1})


@pytest.mark.parametrize(
    ("date", "expected"),
    [
        ("2024-03-21T19:05:00Z", EVENING),
        ("2024-03-21 21:05+02:00", EVENING),
        ("2024-03-21 19:05:00.000000001", EVENING),
        ("2024-03-21 19:05:00 UTC", EVENING),
        ("20240321T190500", EVENING),
        (1711047900, EVENING),
        (1711047900.0, EVENING),
        (1711047900000, EVENING),
        ("21.03.2024 19:05", EVENING),
        ("3/21/2024 7:05 PM", EVENING),
        (EVENING.tz_convert("Asia/Tokyo"), EVENING),
        (EVENING.tz_localize(None), EVENING),
        (datetime.date(2024, 3, 21), MIDNIGHT),
        ("2024/03/21", MIDNIGHT),
        (20240321, MIDNIGHT),
        (45372, MIDNIGHT),
        ("March 21, 2024", MIDNIGHT),
        ("Posted March 21, 2024.", MIDNIGHT),
        ("Thu, 21 Mar 2024 19:05:00 GMT", EVENING),
        ("21/03/24", MIDNIGHT),
    ],
)
def test_a_date_is_read_in_any_usual_form(date, expected, write, read):
    log = sessions(date)
    files = [write("log.csv", log.to_csv(index=False)), write("log.parquet", log.to_parquet())]
    for raw in [*map(read, files), events_from_frame(log, ReadOptions())]:
        assert raw.rows["date"].tolist() == [expected]


def test_a_time_without_a_zone_is_utc_whatever_stands_above_it(write, read):
    log = sessions("2024-03-22T04:05+09:00", "2024-03-21T19:05")
    assert read(write("log.csv", log.to_csv())).rows["date"].tolist() == [EVENING, EVENING]


def test_where_day_and_month_could_be_swapped_the_user_is_asked(write, read):
    path = write("log.csv", sessions("01/02/2024").to_csv())
    with pytest.raises(SteamrecError, match="STEAMREC_DATE_ORDER"):
        read(path)
    assert read(path, date_order="day_first").rows["date"][0].month == 2
    assert read(path, date_order="month_first").rows["date"][0].month == 1
    assert read(write("log.csv", sessions("01/02/2024", "13/02/2024").to_csv())).rows["date"][0].month == 2


@pytest.mark.parametrize(
    "date", ["2024-02-30", "2024-13-01", "1970-01-01", "9999-12-31", "0", "-5", "now", "1e99"]
)
def test_an_impossible_date_quarantines_its_row_and_a_missing_one_does_not(date, write, read):
    raw = read(
        write(
            "log.csv",
            sessions(
                "2024-03-01", "2024-03-02", "0000-00-00", "", "Posted July 15.", "2024-03-03", date
            ).to_csv(),
        )
    )
    assert raw.rejected[["line", "reasons"]].to_numpy().tolist() == [
        [8, "the date is impossible or in an unknown form"]
    ]


@pytest.mark.parametrize(
    "name",
    [
        "plays-2024-03-21.csv",
        "20240321/plays.csv",
        "2024-03/2024-03-21.csv",
        "dt=2024-03-21/part-0.csv",
        "year=2024/month=3/day=21/part-0.csv",
        "21.03.2024.csv",
        "21-Mar-2024.csv",
    ],
)
def test_a_name_dates_the_rows_of_its_file(name, write, read, tmp_path):
    write(name, "user,game,session_hours\nu,A,1\n")
    assert read(tmp_path).rows["date"].tolist() == [MIDNIGHT]
