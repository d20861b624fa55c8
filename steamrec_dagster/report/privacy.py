"""Reports and alerts are passed on, so of a path or a URL they show only the file's name."""

import re
from pathlib import PurePosixPath
from urllib.parse import urlsplit

# In a sentence, a folder's name may hold spaces, but neither ends with one nor runs past a clause.
_FOLDERS = r"(?:(?:(?![.:;,] )[^/\n])*(?<! )/)*"
_START = r"""\b[a-z][a-z0-9+]*://|(?<![^\s'"(\[=])/(?=[^/\s])"""
_LAST_PART = r"""\S*?(?=[.:;,'")\]]*(?:\s|$))"""
_LOCATION = re.compile(f"(?:{_START}){_FOLDERS}{_LAST_PART}")
_STEAM_ID = re.compile(r"7656119\d{10}")
_FILE_SUFFIX = re.compile(r"\.[a-zA-Z][a-zA-Z0-9]{0,6}")


def short_name(location: str) -> str:
    """The name of the file or folder, without the Steam id that the name of a user's own file may hold."""
    return _STEAM_ID.sub("USER", _last_part(location))


def without_paths(text: str) -> str:
    """`text` with each absolute path and each URL cut down to its `short_name`."""
    return _LOCATION.sub(lambda found: short_name(found[0]), text)


def _last_part(location: str) -> str:
    """A URL gives its host if its last part is no file's name, since that part may be a token."""
    if "://" not in location:
        return PurePosixPath(location).name
    try:
        url = urlsplit(location)
    except ValueError:
        return "a URL"
    path = PurePosixPath(url.path)
    if _FILE_SUFFIX.fullmatch(path.suffix):
        return path.name
    return url.hostname or path.name
