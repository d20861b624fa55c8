import csv
import dataclasses
import io

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from steamrec_dagster.data import reading
from steamrec_dagster.data.events import clean_rows, read_events
from steamrec_dagster.sources import delimited
from steamrec_dagster.sources.options import ReadOptions
from steamrec_dagster.sources.schemas import CLEAN_EVENTS
from steamrec_dagster.sources.table import Batch
from steamrec_dagster.spreadsheet import write_csv
from steamrec_dagster.validation.rows import ROW_CHECKS, reason_counts

GOOD = {
    "0042,NULL,play,1.5,0": ("0042", "NULL", "play", 1.5),
    "42,N/A,purchase,1.0,0": ("42", "N/A", "purchase", 1),
    "76561198000000011,2048,play,7,0": ("76561198000000011", "2048", "play", 7),
    '76561198000000012,"1,000,000",play,0,0': ("76561198000000012", "1,000,000", "play", 0),
    "5,  Moon Ferry ,Play,2,0": ("5", "Moon Ferry", "play", 2),
    "6,=1+1,play,2,0": ("6", "=1+1", "play", 2),
    "6,<i>Dig</i> | [a](b),play,2,0": ("6", "<i>Dig</i> | [a](b)", "play", 2),
    '7,"Say ""Go""",play,2,0': ("7", 'Say "Go"', "play", 2),
    '8,"Two\nLines",play,2,0': ("8", "Two Lines", "play", 2),
}
BAD = {
    "7.65612E+16,Moon Ferry,play,2,0": "the user id is a rounded number",
    "76561198000000016.0,Moon Ferry,play,2,0": "the user id is a rounded number",
    ",Moon Ferry,play,2,0": "the user id is missing",
    "9\x01,Moon Ferry,play,2,0": "the user id holds a control character",
    "9, ,play,2,0": "the game is missing",
    "9,\\N,play,2,0": "the game is missing",
    "9,\x1b[0mMoon,play,2,0": "the title holds a control character",
    "9,Moon Ferry,gift,1,0": "the action is neither purchase nor play",
    "9,Moon Ferry,purchase,35.5,0": "a purchase has a value other than 1",
    "9,Moon Ferry,play,-0.1,0": "the hours are negative",
    "9,Moon Ferry,play,lots,0": "the hours are missing or not a number",
    "9,Moon Ferry,play,Infinity,0": "the hours are missing or not a number",
    "9,Moon Ferry,play,1e999,0": "the hours are longer than Steam has existed",
    "9,Moon Ferry,play,300000,0": "the hours are longer than Steam has existed",
    ",,play,-1,0": "the user id is missing; the game is missing; the hours are negative",
    ',"Two\nLines",play,2,0': "the user id is missing",
    "9,Salt, Pepper,play,2,0": "the row has too many fields",
    "9,Moon Ferry,play,2": "the row has too few fields",
}
HEADER = "user,game,action,hours,unused"
seeded = settings(max_examples=25, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))


@pytest.mark.parametrize("row", BAD)
def test_a_bad_row_keeps_its_place_its_text_and_every_reason(row, write, read):
    raw = read(write("log.csv", f"1,A,play,1,0\n\n{row}\n2,A,play,1,0\n"))
    assert raw.rejected.to_numpy().tolist() == [["log.csv", 3, row, BAD[row]]]


def test_awkward_rows_that_are_valid_stay_as_they_are(write, read, events):
    assert events(read(write("log.csv", "\n".join([*GOOD, *GOOD])))) == [*GOOD.values()] * 2


@pytest.mark.parametrize("below", ["", "3,B,play,1,0\n", '3,"B",play,1,0\n4,"C",play,1,0\n'])
@pytest.mark.parametrize("row", ['2,"Moon Fe', '2,A,play,1,"0'])
def test_an_open_quote_spoils_only_its_own_line(row, below, write, read):
    raw = read(write("log.csv", f"{HEADER}\n1,A,play,1,0\n{row}\n{below}"))
    assert raw.rejected.to_numpy().tolist() == [["log.csv", 3, row, "a quote is not closed"]]
    assert len(clean_rows(raw)) == 1 + below.count("\n")


def test_a_log_of_unknown_actions_is_quarantined_rather_than_refused(write, read):
    raw = read(write("log.csv", "1,A,gift,1,0\n1,B,gift,,0\n"))
    assert reason_counts(raw.rejected) == {
        "the action is neither purchase nor play": 2,
        "the hours are missing or not a number": 1,
    }


@seeded
@given(rows=st.lists(st.sampled_from([*GOOD, *BAD, "", ",,"]), max_size=40), block=st.integers(40, 400))
def test_each_row_lands_once_wherever_blocks_are_cut(rows, block, write, read, events, monkeypatch):
    monkeypatch.setattr(delimited, "CHUNK_BYTES", block)
    monkeypatch.setattr(reading, "CHUNK_BYTES", 3 * block)
    raw = read(write("log.csv", "\n".join([HEADER, *rows])))
    lines = [2 + sum(above.count("\n") + 1 for above in rows[:at]) for at in range(len(rows))]
    assert events(raw) == [GOOD[row] for row in rows if row in GOOD]
    assert raw.rejected.drop(columns="file").to_numpy().tolist() == [
        [line, row, BAD[row]] for line, row in zip(lines, rows, strict=True) if row in BAD
    ]


@seeded
@given(st.lists(st.tuples(*[st.text(' ,;"\t07.e\u0301\u00a0=', min_size=1, max_size=6)] * 2, st.floats())))
def test_clean_output_validates_again_unchanged(write, read, events, rows):
    text = io.StringIO()
    csv.writer(text).writerows([("user", "game", "hours"), *rows])
    first = read(write("log.csv", text.getvalue()))
    again = read(write("clean.csv", clean_rows(first).to_csv(index=False)))
    assert first.records == len(rows)
    assert again.rejected.empty
    assert events(again) == events(first)


@pytest.mark.parametrize("text", [f"{HEADER}\n", "1,A,play,1,0\n", "1,A,play,1,0\n2,,play,1,0\n"])
def test_a_raw_log_survives_parquet(text, write, read, events):
    raw = read(write("log.csv", text))

    def saved(frame):
        categorical = dict.fromkeys(frame.select_dtypes("category"), "category")  # Lost if it is empty.
        return pd.read_parquet(io.BytesIO(frame.to_parquet(index=False))).astype(categorical)

    loaded = dataclasses.replace(raw, rows=saved(raw.rows), rejected=saved(raw.rejected))
    assert events(loaded) == events(raw)
    assert CLEAN_EVENTS.validate(clean_rows(loaded)) is not None
    assert failures(loaded) == failures(raw)


def failures(raw, clean=None, **options):
    clean = clean_rows(raw) if clean is None else clean
    findings = {check.__name__: check(raw, clean, ReadOptions(**options)) for check in ROW_CHECKS}
    assert all(name == finding.name for name, finding in findings.items())
    return {name: finding for name, finding in findings.items() if not finding.passed}


@pytest.mark.parametrize(
    ("good", "bad", "expected"),
    [
        (5, 0, {}),
        (99, 1, {"rows_valid": "WARN"}),
        (98, 1, {"rows_valid": "WARN", "quarantined_share": "ERROR"}),
        (0, 1, {"rows_valid": "WARN", "quarantined_share": "ERROR", "has_rows": "ERROR"}),
        (0, 0, {"has_rows": "ERROR"}),
    ],
)
def test_any_bad_row_warns_and_more_than_one_in_a_hundred_block(good, bad, expected, write, read):
    raw = read(write("log.csv", "user,game,hours\n" + "1,A,2\n" * good + "1,A,-2\n" * bad))
    assert {name: finding.severity for name, finding in failures(raw).items()} == expected
    assert "quarantined_share" not in failures(raw, max_quarantined_share=1)


def test_a_finding_gives_the_reasons_an_example_and_advice(write, read):
    finding = failures(read(write("log.csv", "1,A,play,2\n1,B,play,-2\n")))["quarantined_share"]
    for part in ("50.00%", "1.00%", "negative (1)", "log.csv line 2: '1,B,play,-2'", "--quarantine"):
        assert part in finding.description_with_users


@pytest.mark.parametrize("name", ["log.csv", "log.parquet"])
def test_a_parser_that_loses_rows_is_found_out(name, write, monkeypatch):
    def losing(parse):
        def parse_every_fourth_row(chunk):
            batch = parse(chunk)
            return dataclasses.replace(batch, cells=batch.cells.take(list(range(0, len(batch.cells), 4))))

        return parse_every_fourth_row

    log = pd.DataFrame({"user": range(100), "game": "A", "hours": 2})
    path = write(name, log.to_csv(index=False) if name == "log.csv" else log.to_parquet())
    for chunk in (delimited.Block, Batch):
        monkeypatch.setattr(chunk, "parse", losing(chunk.parse))
    finding = failures(read_events(str(path), None, ReadOptions()))["rows_accounted_for"]
    assert (finding.blocks, finding.value) == (True, 75)


def test_a_row_lost_after_reading_blocks(write, read):
    raw = read(write("log.csv", "1,A,play,2\n1,B,play,2\n"))
    assert failures(raw, clean_rows(raw)[:1])["rows_accounted_for"].blocks


@pytest.mark.parametrize(
    ("end", "torn"), [("2,B,pl", True), ("\0" * 20 + "\n", True), ("2,B,play,1", False), ("2,B\n", False)]
)
def test_half_a_last_line_or_a_hole_marks_a_file_as_torn(end, torn, write, read):
    assert read(write("log.csv", "1,A,play,2\n" * 3 + end)).torn == (["log.csv"] if torn else [])


def test_an_export_keeps_formulas_as_text_and_numbers_as_numbers(tmp_path):
    texts = ["=1+1", " +1", "-1", "@A1", "a;=1", "Café-Noir"]
    write_csv(pd.DataFrame({"text": texts, "game": pd.Categorical(texts), "score": -1}), tmp_path / "out.csv")
    written = pd.read_csv(tmp_path / "out.csv")
    safe = ["'=1+1", "' +1", "'-1", "'@A1", "a;'=1", "Café-Noir"]
    assert written.to_dict("list") == {"text": safe, "game": safe, "score": [-1] * 6}


def test_two_stray_quotes_do_not_make_one_title_of_the_rows_between(write, read, events):
    raw = read(write("log.csv", f'{HEADER}\n1,"A,play,1,0\n2,B,play,2,0\n3,C 12",play,3,0\n'))
    assert events(raw) == [("2", "B", "play", 2), ("3", 'C 12"', "play", 3)]
    assert raw.rejected["line"].tolist() == [2]


def test_a_bad_first_row_is_not_taken_for_a_title(write, read):
    assert read(write("log.csv", ",,play,,0\n1,A,play,1,0\n2,A,play,1,0\n")).rejected["line"].tolist() == [1]
