"""Who may ask, and how much, decided before any of the body is read."""

import hmac
import ipaddress
from functools import lru_cache
from http import HTTPStatus
from urllib.parse import urlsplit

from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

MAX_BODY_BYTES = 256 * 1024
MAX_URL_BYTES = 8 * 1024
OPEN_PATHS = {"/health"}  # For load balancers, which hold no token.


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def refusal(status: HTTPStatus, detail: str) -> JSONResponse:
    headers = {"WWW-Authenticate": "Bearer"} if status == HTTPStatus.UNAUTHORIZED else None
    return JSONResponse({"detail": detail}, status, headers)


class Guard:
    """ASGI middleware."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app = app
        self._token = token.encode() if token else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refused = self._check(scope) if scope["type"] == "http" else None
        await (refused or self._app)(scope, receive, send)

    def _check(self, scope: Scope) -> JSONResponse | None:
        headers = dict(scope["headers"])
        if self._token is None:
            # A web page can point a name of its own at loopback, and then read the answers.
            if not _names_loopback(headers.get(b"host", b"localhost")):
                return refusal(HTTPStatus.FORBIDDEN, "Without STEAMREC_TOKEN, the host must be localhost.")
        elif scope["path"] not in OPEN_PATHS:
            scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
            if scheme.lower() != b"bearer" or not hmac.compare_digest(token, self._token):
                return refusal(HTTPStatus.UNAUTHORIZED, "Send the header `Authorization: Bearer TOKEN`.")
        if len(scope["path"]) + len(scope["query_string"]) > MAX_URL_BYTES:
            return refusal(HTTPStatus.REQUEST_URI_TOO_LONG, f"A URL may have {MAX_URL_BYTES} bytes.")
        if b"transfer-encoding" in headers:
            return refusal(HTTPStatus.LENGTH_REQUIRED, "Send a body with a Content-Length.")
        if int(headers.get(b"content-length", 0)) > MAX_BODY_BYTES:
            return refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"A body may have {MAX_BODY_BYTES} bytes.")
        return None


@lru_cache(maxsize=16)
def _names_loopback(host_header: bytes) -> bool:
    try:
        return is_loopback(urlsplit(f"//{host_header.decode('latin-1')}").hostname or "")
    except ValueError:
        return False
