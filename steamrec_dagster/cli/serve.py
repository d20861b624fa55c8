"""`steamrec serve`."""

import logging
from importlib.util import find_spec

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.settings import load_settings, reveal
from steamrec_dagster.store.root import open_store


def run_service(host: str, port: int) -> None:
    if not find_spec("fastapi") or not find_spec("uvicorn"):
        raise SteamrecError("`steamrec serve` needs FastAPI: install steamrec with its `serve` extra.")
    from steamrec_dagster.serving.http.server import serve

    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("steamrec").setLevel(logging.INFO)
    settings = load_settings()
    serve(open_store(settings), host, port, reveal(settings.token))
