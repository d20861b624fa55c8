import base64
import bz2
import gzip
import io
import os
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cloudpickle
import fsspec
import pandas as pd
import pytest

from steamrec_dagster.data import reading
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.sources import inventory
from steamrec_dagster.sources.listing import SAMPLE, state_by_content
from steamrec_dagster.sources.locations import portable, public_url, redact, redact_quoted
from steamrec_dagster.sources.options import ReadOptions

LOG = "1,A,play,2,0\n2,B,play,3,0\n"
EVENTS = [("1", "A", "play", 2), ("2", "B", "play", 3)]
CATALOG = "appid,name,genres\n10,A,Action\n"
PARQUET = pd.DataFrame(EVENTS, columns=["user", "game", "action", "hours"]).to_parquet()


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


LOGINS = ["me:hunter2", "me:hunter 2", "me:hun?ter2", "me:hun/ter#2"]
PACKED = {
    "log [1].CSV": LOG.encode(),
    "log.csv.gz": gzip.compress(LOG.encode()),
    "log.parquet": PARQUET,
    "archive.zip": zipped({"log.csv": LOG, "README.txt": "Hello", "__MACOSX/._log.csv": b"\xff"}),
    "parts.zip": zipped({"x/a.csv.gz": gzip.compress(LOG[:13].encode()), "x/b.csv": LOG[13:]}),
}


@pytest.fixture(scope="module")
def server():
    """Wants a login or a token, and knows neither HEAD, ranges nor lengths."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            name, _, query = self.path[1:].partition("?")
            login = base64.b64decode(self.headers.get("Authorization", "").removeprefix("Basic ")).decode()
            allowed = query == "sig=hunter2%2F" or login in LOGINS
            self.send_response(403 if not allowed else 200 if name in PACKED else 404)
            self.send_header("Last-Modified", "Thu, 01 Jan 1970 01:00:00 GMT")
            self.end_headers()
            self.wfile.write(PACKED.get(name, b""))

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=[0.01], daemon=True).start()
        yield f"127.0.0.1:{httpd.server_port}"
        httpd.shutdown()


@pytest.mark.parametrize("name", PACKED)
def test_packing_makes_no_difference(name, write, read, events):
    assert events(read(write(name, PACKED[name]))) == EVENTS


@pytest.mark.parametrize("name", ["log.csv.gz", "log.parquet", "archive.zip"])
def test_a_cut_off_file_is_refused_by_name(name, write, read):
    with pytest.raises(SteamrecError, match=f"{name}: .*cut off"):
        read(write(name, PACKED[name][:-12]))


@pytest.mark.parametrize("url", ["http://me:hunter2@{}/archive.zip", "http://{}/log.parquet?sig=hunter2%2F"])
def test_a_url_is_read_and_its_credentials_are_not_kept(url, server, read, events):
    raw = read(url.format(server))
    assert events(raw) == EVENTS
    assert "hunter2" not in repr(raw)
    state = state_by_content(url.format(server), None, ReadOptions())
    assert (state.fingerprint, state.modified) == (raw.fingerprint, 3600)


@pytest.mark.parametrize(
    ("url", "cause"),
    [("http://me:hunter2@{}/gone.csv", "not found"), ("http://{}/log.parquet?sig=hunter2", "403")],
)
def test_a_failed_download_gives_its_cause_and_no_credentials(url, cause, server, read):
    with pytest.raises(SteamrecError, match=cause) as caught:
        read(url.format(server))
    assert "hunter2" not in str(caught.value)
    assert caught.value.__suppress_context__


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("see 'https://me:p@ss@host/a.csv?sig=x#y' now", "see 'https://host/a.csv' now"),
        ("s3://KEY:se/cret@bucket/part-?.csv", "s3://bucket/part-?.csv"),
        ("abfs://box/a.csv?sig=x", "abfs://box/a.csv"),
        ("https://token@host/a.csv", "https://host/a.csv"),
        ("https://host:8080/@me/a.csv", "https://host:8080/@me/a.csv"),
        ("logs/me@home/a?.csv", "logs/me@home/a?.csv"),
    ],
)
def test_redaction_takes_the_credentials_and_nothing_else(text, shown):
    assert redact(text) == shown


def test_a_remembered_source_holds_from_any_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sources = ["logs/*.csv", "kaggle", "https://me:x@host/a.csv"]
    assert list(map(portable, sources)) == [f"{tmp_path}/logs/*.csv", "kaggle", "https://host/a.csv"]


def test_any_fsspec_file_system_serves_folders_and_globs(read, events):
    fsspec.filesystem("memory").pipe({"/ingest/a.csv": LOG[:13].encode(), "/ingest/b.csv": LOG[13:].encode()})
    assert events(read("memory://ingest/")) == events(read("memory://ingest/?.csv")) == EVENTS


def test_kaggle_comes_from_its_cache_at_a_pinned_version(write, read, events, catalog, tmp_path, monkeypatch):
    monkeypatch.setenv("KAGGLEHUB_CACHE", str(tmp_path))
    for handle, name, text in [
        ("tamber/steam-video-games", "steam-200k.csv", LOG),
        ("nikdavis/steam-store-games", "steam.csv", CATALOG),
    ]:
        write(f"datasets/{handle}/versions/3/{name}", text)
        write(f"datasets/{handle}/3.complete", "")
    raw = read("kaggle", "kaggle")
    assert (events(raw), catalog("kaggle", "kaggle")["title"].tolist()) == (EVENTS, ["A"])


def test_the_sample_is_synthetic_wherever_it_lies(write, read, catalog):
    sample = read("sample")
    assert sample.synthetic
    assert not catalog("sample").empty
    assert read(write("copy.csv", (SAMPLE / "log.csv").read_bytes())).synthetic
    assert not read(write("log.csv", LOG)).synthetic


@pytest.mark.parametrize(
    ("name", "content", "source", "message"),
    [
        ("a.csv", LOG, "b.csv", "b.csv: there is no such file"),
        ("a.csv", LOG, "*.tsv", "no such file"),
        ("a.csv", "\n", "a.csv", "a.csv: is empty"),
        ("a.csv", CATALOG, "", "holds no play log"),
        ("a.xlsx", zipped({"[Content_Types].xml": ""}), "a.xlsx", "Save it as CSV"),
    ],
)
def test_a_source_without_a_log_says_so(name, content, source, message, write, read):
    with pytest.raises(SteamrecError, match=message):
        read(write(name, content).parent / source)


@pytest.mark.parametrize(
    ("name", "content", "limit"),
    [
        ("a.csv", LOG * 100, {"max_file_mb": 0.001}),
        ("a.csv.gz", gzip.compress(LOG.encode() * 100), {"max_unpacked_mb": 0.001}),
        ("a.zip", zipped({"a.csv": LOG * 100}), {"max_unpacked_mb": 0.001}),
        ("a.parquet", PARQUET, {"max_unpacked_mb": 0.00001}),
        ("a.csv", "x" * 101, {"max_line_length": 100}),
        ("a.csv", LOG * 500 + "x" * 101 + "\n" + LOG, {"max_line_length": 100}),
        ("1.json", '{"response":' + "[" * 100_000, {"max_json_depth": 32}),
    ],
    ids=["file", "gzip", "zip", "parquet", "first line", "later line", "json"],
)
def test_past_a_limit_a_file_is_refused(name, content, limit, write, read):
    with pytest.raises(SteamrecError, match=f"{name}.*STEAMREC_{next(iter(limit)).upper()}"):
        read(write(name, content), **limit)


def test_a_download_stops_at_the_limit(server, read):
    with pytest.raises(SteamrecError, match="STEAMREC_MAX_FILE_MB"):
        read(f"http://me:hunter2@{server}/log.parquet", max_file_mb=0.0001)


def test_a_file_that_changes_while_it_is_read_is_refused(write, read, monkeypatch):
    path = write("log.csv", LOG)
    open_tables = inventory.open_tables

    def open_and_overwrite(*arguments):
        tables = list(open_tables(*arguments))
        write("log.csv", LOG * 2)
        return tables

    monkeypatch.setattr(inventory, "open_tables", open_and_overwrite)
    with pytest.raises(SteamrecError, match=r"log\.csv: changed while"):
        read(path)


def test_the_fingerprint_follows_content_alone(write, read):
    path, catalog = write("log.csv", LOG), write("games.csv", CATALOG)
    first = read(path, catalog).fingerprint
    os.utime(path, (5, 5))
    state = state_by_content(str(path), str(catalog), ReadOptions())
    assert (state.fingerprint, state.modified) == (first, 5)
    assert read(write("renamed.csv", LOG), catalog).fingerprint == first
    assert read(path, write("games.csv", CATALOG + "20,B,Indie\n")).fingerprint != first
    assert read(write("log.csv", LOG * 2), write("games.csv", CATALOG)).fingerprint != first


def test_parts_can_be_read_in_another_process(write, read, events, monkeypatch):
    def sent(value):
        return cloudpickle.loads(cloudpickle.dumps(value))

    def parallel_map(work, batches, *shared):
        return [sent(sent(work)(sent(batch), *sent(shared))) for batch in batches]

    monkeypatch.setattr(reading, "parallel_map", parallel_map)
    assert events(read(write("log.csv", LOG))) == EVENTS


def test_other_packing_is_named_and_not_taken_for_an_encoding(write, read):
    with pytest.raises(SteamrecError, match=r"log\.csv\.bz2: is packed with bzip2"):
        read(write("log.csv.bz2", bz2.compress(b"1,A,play,1\n")))


@pytest.mark.parametrize(
    "url",
    [
        "https://me:hunter 2@host/a.csv",
        "https://me:hun?ter2@host/a.csv",
        "https://me:12#hunter2@host/a.csv",
        "https://me:h@un?ter2@host/a.csv?mail=me@home.example&sig=hunter2",
        "https://host/a.csv?name=my export&sig=hunter2",
        "https://host/a.csv?name='a'&note=\"b\"&sig=hunter2",
    ],
)
def test_a_secret_may_hold_any_character(url):
    assert public_url(url) == portable(url) == "https://host/a.csv"
    assert redact_quoted(f"Cannot open {url} now", url) == "Cannot open https://host/a.csv now"


@pytest.mark.parametrize("password", ["hunter 2", "hun?ter2", "hun/ter#2"])
def test_a_password_is_sent_as_it_was_typed(password, server, read, events):
    assert events(read(f"http://me:{password}@{server}/archive.zip")) == EVENTS
