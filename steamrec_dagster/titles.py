"""What can be told from a title alone."""

import re
import unicodedata
from typing import NamedTuple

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
_LAST_NUMBER = re.compile(r"(.*) (2k)?([0-9]{1,4})\b(.*)")
_ROMAN_NUMERALS = ("ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii", "xiii", "xiv", "xv")
_ARABIC = {numeral: str(number) for number, numeral in enumerate(_ROMAN_NUMERALS, start=2)}
_STOP_WORDS = {"a", "an", "and", "of", "the"}
_EXTRAS = re.compile(
    r"\b(demo|soundtracks?|ost|sdk|dedicated server|test server|public test|playtest|patch testing"
    r"|sneak peek|season pass|filmmaker|documentary|obsolete|art ?book|(mod|authoring|workshop) tools)\b"
    r"|.\b(dlc|editor|tutorials?|benchmark|unstable|trailer|deleted scenes)\W*$",
    re.IGNORECASE,
)
_PUNCTUATION = re.compile(r"[^\w ]|_")
_SPACE_NOT_BETWEEN_DIGITS = re.compile(r"(?<!\d) | (?!\d)")

_STORE_SUFFIXES = frozenset(
    {"eu", "na", "ru", "row", "jp", "mac", "osx", "linux"}
    | {
        "edition",
        "steam edition",
        "game of the year",
        "goty",
        "directors cut",
        "complete story",
        "collection",
    }
    | {"gold", "complete", "deluxe", "ultimate", "definitive", "enhanced", "extended", "special", "premium"}
)
"""What a store adds to a title, or drops from it, while the app stays the same."""
_EDITION_SUFFIXES = (
    _STORE_SUFFIXES
    | {"remastered", "remaster", "redux", "hd", "platinum", "europe", "new steam version"}
    | {"multiplayer", "multi player", "singleplayer", "single player", "beta"}
)
"""These also mark another app that is, to a player, the same game."""
_LONGEST_SUFFIX = max(len(suffix.split()) for suffix in _EDITION_SUFFIXES)
_MIN_WORDS_WITH_SUBTITLE = 3

SEASONS = range(1995, 2031)
"""The years that an annual game may have in its title. `Anno 1404` and `Metro 2033` are not seasons."""
FIRST_SHORT_SEASON = 2005  # From 1 to 4, a number with a leading zero is more likely an episode's.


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
    if rest and not is_number(rest[0]):
        return f"{first} {rest[0]}"
    return first


def is_number(word: str) -> bool:
    return bool(_NUMBER.fullmatch(word))


def store_key(title: str) -> str:
    """Equal for the titles that one app has had: `Empire Total War`, `Total War: EMPIRE – Gold Edition`."""
    return _in_any_order(_without_suffixes(words(title), _STORE_SUFFIXES)) or title


def edition_key(title: str) -> str:
    """Equal for a game's editions, remasters, modes and test builds, whether or not they are one app."""
    all_words = words(title)
    plain = _without_suffixes(all_words, _EDITION_SUFFIXES)
    has_unknown_qualifier = all_words[len(plain) :][:1] == ["edition"]  # As in `Trine Enchanted Edition`.
    if has_unknown_qualifier and len(plain) > 1 and not is_number(plain[-1]):
        plain = _without_suffixes(plain[:-1], _EDITION_SUFFIXES)
    return _in_any_order(plain) or title


def _without_suffixes(title_words: list[str], suffixes: frozenset[str]) -> list[str]:
    end = len(title_words)
    while True:
        starts = range(max(end - _LONGEST_SUFFIX, 1), end)
        start = next((start for start in starts if " ".join(title_words[start:end]) in suffixes), None)
        if start is None:
            return title_words[:end]
        end = start


def _in_any_order(title_words: list[str]) -> str:
    """A key that stays the same when a title and its subtitle change places, or `II` becomes `2`."""
    arabic = [_ARABIC.get(word, word) for word in title_words]
    if len(arabic) >= _MIN_WORDS_WITH_SUBTITLE:
        start = arabic.index(min(arabic))
        arabic = arabic[start:] + arabic[:start]
    return _SPACE_NOT_BETWEEN_DIGITS.sub("", " ".join(arabic))


class NumberedTitle(NamedTuple):
    stem: str
    """The title without its number."""
    season: int | None
    """The year that the number would stand for, or None if it cannot be one."""


def split_number(title: str) -> NumberedTitle | None:
    """`NBA 2K16` is `nba` of 2016, and `Portal 2` is `portal` of no year. None if there is no number."""
    match = _LAST_NUMBER.fullmatch(" ".join(_without_suffixes(words(title), _EDITION_SUFFIXES)))
    if match is None:
        return None
    before, two_k, digits, after = match.groups()
    year = int(digits)
    if two_k or len(digits) == 2:
        year += 1900 if 1900 + year in SEASONS else 2000
        if not two_k and 2000 < year < FIRST_SHORT_SEASON:
            return NumberedTitle(before + after, None)
    return NumberedTitle(before + after, year if year in SEASONS else None)


def is_extra(title: str) -> bool:
    """Whether the title names a demo, a tool, a test build or the like, and not a game."""
    return bool(_EXTRAS.search(title))
