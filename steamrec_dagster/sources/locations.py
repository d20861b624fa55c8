"""Source strings, in the forms that are safe to show and to keep."""

import re
from pathlib import Path

KEYWORDS = ("kaggle", "sample")

_USERINFO = re.compile(r"(?<=://)(?:[^\s/:?]*:(?!\d+/)[^\s?]*|[^\s/?]*)@")
# Outside HTTP a question mark is a wildcard, unless a `name=value` follows it.
_QUERY = re.compile(r"(?i)(https?://[^\s?#]*)[?#][^\s'\"]*|(://[^\s?]*)\?[^\s'\"=]*=[^\s'\"]*")


def is_url(source: str) -> bool:
    return "://" in source


def is_web(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def redact(text: str) -> str:
    """`text` without the user, password and query string of any URL in it."""
    return _QUERY.sub(r"\1\2", _USERINFO.sub("", text))


def redact_quoted(text: str, url: str) -> str:
    """Like `redact`, for a library's message, which may quote pieces of `url` without their scheme."""
    logins = _USERINFO.findall(url)
    passwords = [piece for login in logins for piece in re.split("[:/@]", login)[1:]]
    text = redact(text)
    for secret in filter(None, [*logins, *passwords, url.partition("?")[2] if is_web(url) else ""]):
        text = text.replace(secret, "***")
    return text


def portable(source: str) -> str:
    """`source` as it can be remembered: valid from any working folder, and without credentials."""
    if source in KEYWORDS:
        return source
    return redact(source) if is_url(source) else str(Path(source).expanduser().absolute())
