"""Source strings, in the forms that are safe to show and to keep."""

import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

KEYWORDS = ("kaggle", "sample")
DATABASES = ("postgres", "postgresql", "sqlite", "mysql", "mariadb", "mssql", "oracle", "duckdb", "snowflake")

_HOST = re.compile(r"(\[[0-9a-fA-F:.]+\]|[\w.%-]*)(:\d*)?")
_URL_IN_TEXT = re.compile(r"""[A-Za-z][\w+.-]{0,40}://\S*[^\s'".,:;)]""")


class Url(NamedTuple):
    scheme: str
    login: str
    """`user:password` as it was written, or ""."""
    address: str
    """The host, the port and the path."""
    query: str
    """With its `?` or `#`, or ""."""

    @property
    def public(self) -> str:
        return f"{self.scheme}://{self.address}"

    @property
    def escaped(self) -> str:
        """With a login that any library can parse, even if a `?` or a space was typed in it."""
        login = ":".join(quote(unquote(part), safe="") for part in self.login.split(":", 1))
        return f"{self.scheme}://{login}{'@' if login else ''}{self.address}{self.query}"


def is_url(source: str) -> bool:
    return "://" in source


def is_web(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def is_database_url(source: str) -> bool:
    """SQLAlchemy's schemes are `dialect` or `dialect+driver`."""
    scheme = source.partition("://")[0].lower()
    return is_url(source) and (scheme in DATABASES or "+" in scheme)


def parse_url(url: str) -> Url:
    """Like `urlsplit`, except that a password may hold `/`, `?`, `#` or `@` as people type them."""
    scheme, _, rest = url.partition("://")
    login_end = _end_of_login(rest)
    login = rest[: max(login_end - 1, 0)]
    rest = rest[login_end:]
    # On a file system a question mark is a wildcard, unless a `name=value` follows it.
    query = re.search(r"[?#]" if is_web(url) else r"\?[^?/]*=", rest)
    end = query.start() if query else len(rest)
    return Url(scheme, login, rest[:end], rest[end:])


def public_url(location: str) -> str:
    """A whole path or URL, without its login and its query string."""
    return parse_url(location).public if is_url(location) else location


def redact(text: str) -> str:
    """`text` without the login and query string of any URL in it. A URL here ends at a space."""
    return _URL_IN_TEXT.sub(lambda url: public_url(url[0]), text)


def redact_quoted(text: str, url: str) -> str:
    """Like `redact`, for a library's message about `url`, which may quote it in pieces or escaped."""
    if not is_url(url):
        return redact(text)
    parts = parse_url(url)
    text = redact(text.replace(url, parts.public).replace(parts.escaped, parts.public))
    password = parts.login.partition(":")[2]
    parameters = parts.query[1:].split("&")
    for secret in filter(None, [parts.login if not password else "", password, parts.query[1:], *parameters]):
        for spelling in (secret, unquote(secret), quote(unquote(secret), safe="")):
            text = text.replace(spelling, "***")
    return text


def portable(source: str) -> str:
    """`source` as it can be remembered: valid from any working folder, and without credentials."""
    if source in KEYWORDS:
        return source
    if not is_url(source):
        return str(Path(source).expanduser().absolute())
    url = parse_url(source)
    if url.scheme == "sqlite":
        return f"sqlite:///{Path(url.address.removeprefix('/')).absolute()}"
    return url.public


def _end_of_login(rest: str) -> int:
    """The index of the host in what follows a URL's scheme."""

    def authority(start: int) -> str:
        return re.split("[/?#]", rest[start:], maxsplit=1)[0]

    def has_path(start: int) -> bool:
        return rest[start + len(authority(start)) :].startswith("/")

    by_the_standard = authority(0).rfind("@") + 1
    later = [sign.end() for sign in re.finditer("@", rest) if sign.end() > by_the_standard]
    hosts = [start for start in [by_the_standard, *later] if _HOST.fullmatch(authority(start))]
    return next(filter(has_path, hosts), hosts[-1] if hosts else rest.rfind("@") + 1)
