"""What can be told from a title alone."""

import re
import unicodedata

APP_PREFIX = "app:"
"""Starts the id of a game that the log knows by its app id."""
UNTITLED_PREFIX = "App "
"""Starts the title of a game of which only the app id is known."""

_TYPOGRAPHY = str.maketrans(
    {
        **dict.fromkeys("\u2018\u2019\u201a\u201b\u02bc\u2032\u00b4`", "'"),
        **dict.fromkeys("\u201c\u201d\u201e\u201f\u2033", '"'),
        **dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212", "-"),
        **dict.fromkeys("™®©", ""),
        "…": "...",
    }
)
_SILENT_MARKS = re.compile(r"[™®©]|\((?:tm|r)\)|['’]", re.IGNORECASE)
_NUMBER = re.compile(r"\d+|[ivx]+")
_STOP_WORDS = {"a", "an", "and", "of", "the"}
_EXTRAS = re.compile(
    r"\b(demo|soundtracks?|ost|sdk|dedicated server|test server|public test|playtest|patch testing"
    r"|season pass|filmmaker|obsolete|art ?book|(mod|authoring|workshop) tools)\b"
    r"|.\b(dlc|editor|tutorial|benchmark|unstable|trailer|deleted scenes)\W*$",
    re.IGNORECASE,
)
_EDITION = re.compile(
    r"(?<!\W)\W+(eu|na|ru|row|jp|mac|osx|linux|(steam )?edition|complete story"
    r"|(game of the year|goty|gold|complete|deluxe|ultimate|definitive|enhanced|special|premium)"
    r"( edition)?)\W*$",
    re.IGNORECASE,
)
_PUNCTUATION = re.compile(r"[^\w ]|_")
_SPACE_NOT_BETWEEN_DIGITS = re.compile(r"(?<!\d) | (?!\d)")


def normalize_title(title: str) -> str:
    """Equal for titles that differ only in typography: quotes, dashes, spacing and trademark signs."""
    return " ".join(title.translate(_TYPOGRAPHY).split()) or title


def words(title: str) -> list[str]:
    """The runs of letters and digits, in any script, without case or trademark signs."""
    text = unicodedata.normalize("NFKC", _SILENT_MARKS.sub("", title)).casefold()
    return _PUNCTUATION.sub(_space_unless_combining, text).split()


def _space_unless_combining(match: re.Match[str]) -> str:
    """To `re`, the vowel marks of Indic scripts are not letters, but they are part of the word."""
    character = match[0]
    return character if unicodedata.category(character).startswith("M") else " "


def match_key(title: str) -> str:
    """Equal for titles that differ only in case, spacing and punctuation; `1.5` is still not `15`."""
    return _SPACE_NOT_BETWEEN_DIGITS.sub("", " ".join(words(title))) or title


def series(title: str) -> str:
    """The first two words that are not stop words, up to a number: `half life`, `call duty`, `portal`."""
    first, *rest = [word for word in words(title) if word not in _STOP_WORDS] or [title]
    if rest and not _NUMBER.fullmatch(rest[0]):
        return f"{first} {rest[0]}"
    return first


def without_edition(title: str) -> str:
    """The game of which `title` is a regional, platform or bundled edition; otherwise, `title` itself."""
    return _EDITION.sub("", title)


def is_extra(title: str) -> bool:
    """Whether the title names a demo, a tool, a test build or the like, and not a game."""
    return bool(_EXTRAS.search(title))
