"""Starting the service."""

import socket
import warnings

import uvicorn

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.serving.http.app import create_app
from steamrec_dagster.serving.http.follower import Follower, logger
from steamrec_dagster.serving.http.guard import is_loopback
from steamrec_dagster.serving.unknown import UnknownWarning
from steamrec_dagster.store.root import Store


def serve(store: Store, host: str, port: int, token: str | None) -> None:
    """Answer requests until the process is stopped."""
    if not token and not is_loopback(host):
        raise SteamrecError(
            f"Anyone who reaches {host} could read every list. Set STEAMREC_TOKEN to listen there."
        )
    warnings.filterwarnings("ignore", category=UnknownWarning)  # The reply names them.
    follower = Follower(store)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    # There is no access log, since the paths name users.
    config = uvicorn.Config(create_app(follower, token), log_level="warning", access_log=False)
    with socket.create_server((host, port), family=family) as listener, follower.following():
        # Connections inherit this. Without it, a body waits 40 ms for its headers to be acknowledged.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        logger.info("Serving version %s on %s, port %d.", follower.current.version.name, host, port)
        uvicorn.Server(config).run([listener])
