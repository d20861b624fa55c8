"""What can be told from a title alone."""

import re
import unicodedata

_MARKS = re.compile(r"[™®©]|\((?:tm|r)\)|['’]", re.IGNORECASE)
_NUMBER = re.compile(r"\d+|[ivx]+")
_FILLERS = {"a", "an", "and", "of", "the"}
_EXTRAS = re.compile(
    r"\b(demo|soundtracks?|ost|sdk|dedicated server|test server|public test|playtest|patch testing"
    r"|season pass|filmmaker|obsolete|art ?book|(mod|authoring|workshop) tools)\b"
    r"|.\b(dlc|editor|tutorial|benchmark|unstable|trailer|deleted scenes)\W*$",
    re.IGNORECASE,
)
_EDITION = re.compile(
    r"\W+(eu|na|ru|row|jp|mac|osx|linux|(steam )?edition|complete story"
    r"|(game of the year|goty|gold|complete|deluxe|ultimate|definitive|enhanced|special|premium)"
    r"( edition)?)\W*$",
    re.IGNORECASE,
)
_SIGNS = re.compile(r"[^\w ]|_")


def words(title: str) -> list[str]:
    """The runs of letters and digits, in any script, without case or trademark signs."""
    text = unicodedata.normalize("NFKC", _MARKS.sub("", title)).casefold()
    # To `re`, the vowel marks of Indic scripts are not letters.
    return _SIGNS.sub(lambda sign: sign[0] if unicodedata.category(sign[0])[0] == "M" else " ", text).split()


def match_key(title: str) -> str:
    """Equal for titles that differ only in case, spacing and punctuation; `1.5` is still not `15`."""
    return re.sub(r"(?<!\d) | (?!\d)", "", " ".join(words(title))) or title


def series(title: str) -> str:
    """The first two telling words, up to a number: `half life`, `call duty`, `portal`."""
    first, *rest = [word for word in words(title) if word not in _FILLERS] or [title]
    return f"{first} {rest[0]}" if rest and not _NUMBER.fullmatch(rest[0]) else first


def without_edition(title: str) -> str:
    """The game of which `title` is a regional, platform or bundled edition; otherwise, `title` itself."""
    return _EDITION.sub("", title)


def is_extra(title: str) -> bool:
    """Whether the title names a demo, a tool, a test build or the like, and not a game."""
    return bool(_EXTRAS.search(title))
