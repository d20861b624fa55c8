"""Real programs on loopback, started and stopped by the tests."""

import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import fsspec
import pytest

PATIENCE = 240
_running = []


def eventually(condition):
    """The first true value of `condition`, which may fail to connect until then."""
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        with suppress(OSError):
            if value := condition():
                return value
        assert not [each.args for each in _running if (each.poll() or 0) > 0], "A service has failed."
        time.sleep(0.2)
    pytest.fail(f"Waited {PATIENCE} s in vain.")


def free_ports(count):
    with ExitStack() as held:
        sockets = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]


def program(name, *folders):
    found = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *map(str, folders)]))
    return Path(found) if found else pytest.skip(f"{name} is not on PATH")


@contextmanager
def service(*command, **options):
    """Its output goes to the test's, and its children end with it."""
    process = subprocess.Popen(list(map(str, command)), start_new_session=True, **options)
    _running.append(process)
    try:
        yield process
    finally:
        _running.remove(process)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextmanager
def postgresql():
    """A new server. Yields the folder of its programs, and its port."""
    programs = program("initdb", *Path("/usr/lib/postgresql").glob("*/bin")).resolve().parent
    (port,) = free_ports(1)
    with tempfile.TemporaryDirectory() as folder:
        owner = {"cwd": folder}
        if os.geteuid() == 0:  # PostgreSQL refuses to be root.
            shutil.chown(folder, "nobody")
            owner["user"] = "nobody"
        initdb = [programs / "initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync", "data"]
        subprocess.run(initdb, check=True, **owner)
        address = ["-h", "127.0.0.1", "-p", str(port)]
        with service(programs / "postgres", "-D", "data", "-F", "-k", "", *address, **owner) as server:
            eventually(lambda: subprocess.run([programs / "pg_isready", "-q", *address]).returncode == 0)
            yield programs, port
            server.send_signal(signal.SIGQUIT)  # Its children have left its process group.
            server.wait()


def graphql(port, query):
    body = json.dumps({"query": query}).encode()
    request = Request(f"http://127.0.0.1:{port}/graphql", body, {"Content-Type": "application/json"})
    with build_opener(ProxyHandler({})).open(request, timeout=60) as reply:
        return json.load(reply)["data"]


class Webhook(ThreadingHTTPServer):
    """Keeps the alerts that it is sent, while it is `up`, and serves `file` if it has one."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.received, self.up, self.file = [], True, None
        self.url = f"json://127.0.0.1:{self.server_port}/hook-s3cr3t"

    @property
    def titles(self):
        return [alert["title"].removeprefix("steamrec: ") for alert in self.received]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        alert = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.server.up:
            self.server.received.append(alert)
        self.send_response(200 if self.server.up else 500)
        self.end_headers()

    def do_GET(self):
        self.send_response(200 if self.server.file else 403)
        self.end_headers()
        self.wfile.write(self.server.file or b"")

    def log_message(self, *_):
        pass


def use_s3_at(port):
    os.environ.update(
        AWS_ENDPOINT_URL=f"http://127.0.0.1:{port}",
        AWS_ACCESS_KEY_ID="id",
        AWS_SECRET_ACCESS_KEY="key",
        AWS_EC2_METADATA_DISABLED="true",
    )
    fsspec.get_filesystem_class("s3").clear_instance_cache()  # Clients remember their endpoint.
