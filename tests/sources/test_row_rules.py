import pytest
from pandera.pandas import Check, DataFrameSchema

from steamrec_dagster.data import reading
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.sources import delimited
from steamrec_dagster.validation import row_rules
from steamrec_dagster.validation.row_rules import ROW_RULES, register_row_rule

LINES = ["1,A,play,2", "2,B,play,6000", "3,C,play,4", "1,Dig Deep,play,5", "3,C,play,-7"]
NEGATIVE = "the hours are negative"


def with_check(column, check):
    return ROW_RULES.update_column(column, checks=[*ROW_RULES.columns[column].checks, check])


def with_frame_rule(*checks, **arguments):
    return DataFrameSchema(ROW_RULES.columns, [*ROW_RULES.checks, *checks], **arguments)


@pytest.fixture
def rejects(write, read, monkeypatch):
    """The reasons for each line under other rules, with every line in a chunk of its own."""
    monkeypatch.setattr(delimited, "CHUNK_BYTES", 1)
    monkeypatch.setattr(reading, "CHUNK_BYTES", 1)

    def rejects(rules):
        monkeypatch.setattr(row_rules, "ROW_RULES", rules)
        rejected = read(write("log.csv", "\n".join(LINES))).rejected
        assert rejected["text"].tolist() == [LINES[line - 1] for line in rejected["line"]]
        return dict(zip(rejected["line"], rejected["reasons"], strict=True))

    return rejects


@pytest.mark.parametrize(
    ("column", "check", "line", "reason"),
    [
        ("value", Check(lambda hours: hours < 5000, error="too long"), 2, "too long"),
        ("value", Check.lt(5000, error="too long"), 2, "too long"),
        ("value", Check.lt(5000), 2, "value fails less_than(5000)"),
        ("value", Check(lambda hours: hours < 5000, element_wise=True, name="sane"), 2, "value fails sane"),
        ("value", Check(lambda hours: hours < 100 * hours.median(), error="an outlier"), 2, "an outlier"),
        ("game", Check(lambda titles: titles.str.len() < 5, error="a long title"), 4, "a long title"),
        ("user_id", Check.notin(["2"]), 2, "user_id fails notin(['2'])"),
    ],
)
def test_an_ordinary_check_quarantines_the_rows_that_fail_it(column, check, line, reason, rejects):
    assert rejects(with_check(column, check)) == {line: reason, 5: NEGATIVE}


def test_a_check_may_look_at_the_whole_row(rejects):
    check = Check(lambda rows: (rows["game"] != "C") | (rows["value"] > 10), error="too little of C")
    assert rejects(with_frame_rule(check)) == {3: "too little of C", 5: f"{NEGATIVE}; too little of C"}


def test_unique_holds_across_chunks(rejects):
    reason = "game is not unique"
    assert rejects(ROW_RULES.update_column("game", unique=True)) == {3: reason, 5: f"{reason}; {NEGATIVE}"}


def test_columns_may_be_unique_together(rejects):
    rules = with_frame_rule(unique=["user_id", "game"], report_duplicates="exclude_last")
    assert rejects(rules) == {3: "user_id and game are not unique", 5: NEGATIVE}


@pytest.mark.parametrize(
    ("holds", "message"),
    [
        (lambda rows: rows["value"].mean() < 1, "must give True or False for each row"),
        (lambda rows: rows["hours"] < 1, r"raised KeyError.*hours.*The columns are user_id, game"),
    ],
)
def test_a_rule_that_names_no_row_is_an_error(holds, message, rejects):
    with pytest.raises(SteamrecError, match=f"'short' {message}"):
        rejects(with_frame_rule(Check(holds, error="short")))


def test_a_plug_in_registers_rules_for_a_column_or_the_row(rejects, monkeypatch):
    monkeypatch.setattr(row_rules, "_registered", [])
    too_long = Check(lambda hours: hours < 5000, error="too long")
    register_row_rule(too_long, "value")
    register_row_rule(too_long, "value")
    register_row_rule(Check(lambda rows: rows["game"] != "A", error="no A"))
    assert rejects(ROW_RULES) == {1: "no A", 2: "too long", 5: NEGATIVE}
    with pytest.raises(SteamrecError, match=r"'minutes'.*user_id, game"):
        register_row_rule(too_long, "minutes")


def test_only_a_rule_that_may_compare_rows_needs_the_whole_log():
    assert row_rules.works_in_batches(with_check("value", Check.lt(5000)))
    assert not row_rules.works_in_batches(with_check("value", Check(lambda hours: ~hours.duplicated())))
