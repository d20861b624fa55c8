import logging
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import fsspec
import pytest

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.sources import fetch, listing, remote
from steamrec_dagster.sources.options import ReadOptions
from tests.servers import use_s3_at

LOG = b"1,A,play,2,0\n2,B,play,3,0\n"


@contextmanager
def serving(answer):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            with suppress(OSError):
                answer(self, stopped)

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    stopped = threading.Event()
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server.server_port
        finally:
            stopped.set()
            server.shutdown()


def silence(request, stopped):
    stopped.wait()


def trickle(request, stopped):
    request.send_response(200)
    request.end_headers()
    while not stopped.wait(0.02):
        request.wfile.write(b"1")


@pytest.mark.parametrize("answer", [silence, trickle])
def test_a_server_that_never_finishes_is_given_up(answer, read, monkeypatch):
    monkeypatch.setattr(listing, "HEADER_SECONDS", 0.2)
    with serving(answer) as port, pytest.raises(SteamrecError, match="STEAMREC_MAX_DOWNLOAD_SECONDS"):
        read(f"http://127.0.0.1:{port}/log.csv", max_download_seconds=0.3)


def test_kaggle_has_a_deadline_and_leaves_standard_output_alone(monkeypatch, capsys):
    import kagglehub

    def download(handle):
        logging.getLogger("kagglehub").warning("Downloading")
        time.sleep(3)

    monkeypatch.setattr(kagglehub, "dataset_download", download)
    for handler in logging.getLogger("kagglehub").handlers:
        monkeypatch.setattr(handler, "stream", handler.stream)  # Put back after the test.
    with pytest.raises(SteamrecError, match="STEAMREC_MAX_DOWNLOAD_SECONDS"):
        listing.list_files("kaggle", "log", ReadOptions(max_download_seconds=0.5))
    assert tuple(capsys.readouterr()) == ("", "Downloading\n")


@pytest.mark.parametrize("status", [409, 500, 502, 503])
def test_s3_is_asked_again_after_a_passing_error(status, monkeypatch, tmp_path):
    statuses = [status, 200]

    def answer(request, stopped):
        request.send_response(statuses.pop(0))
        request.send_header("Content-Length", len(LOG))
        request.end_headers()
        request.wfile.write(LOG if not statuses else b"<Error></Error>".ljust(len(LOG)))

    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    with serving(answer) as port:
        use_s3_at(port)
        remote.download("s3://bucket/log.csv", tmp_path / "log.csv", "", ReadOptions())
    assert (tmp_path / "log.csv").read_bytes() == LOG


def test_an_object_that_is_replaced_during_its_download_is_refused(bucket, read, monkeypatch):
    s3 = fsspec.filesystem("s3")
    s3.pipe_file(f"{bucket}/log.csv", LOG)
    assert read(f"{bucket}/log.csv").records == 2
    get_file = s3.get_file

    def get_and_replace(*arguments, **options):
        get_file(*arguments, **options)
        s3.pipe_file(f"{bucket}/log.csv", LOG * 2)

    monkeypatch.setattr(s3, "get_file", get_and_replace)
    monkeypatch.setattr(remote, "file_system", lambda url: (s3, url.removeprefix("s3://")))
    with pytest.raises(SteamrecError, match="changed while"):
        read(f"{bucket}/log.csv")


def test_small_objects_are_fetched_several_at_a_time(read, monkeypatch):
    count = fetch.PARALLEL_DOWNLOADS
    fsspec.filesystem("memory").pipe(
        {f"/small/{user}.csv": f"{user},A,play,2\n".encode() for user in range(count)}
    )
    all_started = threading.Barrier(count, timeout=30)
    download = remote.download
    monkeypatch.setattr(remote, "download", lambda *arguments: (all_started.wait(), download(*arguments)))
    assert read("memory://small/").records == count
