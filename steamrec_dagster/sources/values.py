"""From cells as they were typed to values. Columns are categorical, so each spelling is read once."""

import unicodedata
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike, NDArray

from steamrec_dagster.errors import SteamrecError

KEYWORDS = {
    **dict.fromkeys(["purchase", "purchased", "buy", "bought", "own", "owned"], "purchase"),
    **dict.fromkeys(["play", "played"], "play"),
    **dict.fromkeys(["true", "t", "yes", "y", "1", "1.0", "1,0", "recommended", "positive"], "true"),
    **dict.fromkeys(["false", "f", "no", "n", "0", "0.0", "0,0", "not recommended", "negative"], "false"),
}

_WHOLE = "([0-9]+|[1-9][0-9]?[0-9]?([{group} '][0-9][0-9][0-9])+)"
_NUMBER = "[+-]?(" + _WHOLE + "([{mark}][0-9]*)?|[{mark}][0-9]+)([eE][+-]?[0-9]+)?"
_GROUPED = "[1-9][0-9]{0,2}([., ][0-9]{3})"
_MARKS = {"point": {"mark": ".", "group": ","}, "comma": {"mark": ",", "group": "."}}


def distinct(column: pd.Series) -> pd.Series:
    return pd.Series(column.cat.categories, dtype="str")


def codes(column: pd.Series) -> NDArray[np.signedinteger]:
    return np.asarray(pd.Categorical(column, copy=False).codes)


def coded(positions: NDArray[np.integer], spellings: pd.Series | Sequence[str]) -> pd.Series:
    """The categorical column `spellings[positions]`. Spellings may repeat."""
    merged, categories = pd.factorize(pd.Series(spellings, dtype="str"))
    if len(categories) < len(merged):
        positions = merged.astype(np.min_scalar_type(-len(merged)))[positions]
    return pd.Series(pd.Categorical.from_codes(positions, categories, validate=False), copy=False)


def constant(text: str, rows: int) -> pd.Series:
    return coded(np.zeros(rows, np.int8), [text])


def respell(column: pd.Series, spell: Callable[[pd.Series], pd.Series]) -> pd.Series:
    spellings = spell(distinct(column))
    return column if spellings.equals(distinct(column)) else coded(codes(column), spellings)


def as_cells(column: pd.Series) -> pd.Series:
    """A typed column as the text that a CSV file would hold."""
    positions, values = pd.factorize(column)
    spellings = pd.concat([pd.Series(values.astype("str")).fillna(""), pd.Series([""])])
    return coded(np.where(positions < 0, len(values), positions), spellings)


def without_unused(column: pd.Series) -> pd.Series:
    used = np.zeros(len(column.cat.categories), bool)
    used[codes(column)] = True
    if used.all():
        return column
    renumbered = (used.cumsum() - 1).astype(codes(column).dtype)
    return coded(per_row(column, renumbered), distinct(column)[used])


def rows_where(frame: pd.DataFrame, kept: NDArray[np.bool_]) -> pd.DataFrame:
    """`frame[kept].reset_index(drop=True)` in a third of the time, as it builds no row numbers."""
    if kept.all():
        return frame
    return pd.DataFrame({name: column.array[kept] for name, column in frame.items()}, copy=False)


def per_row(column: pd.Series, by_spelling: ArrayLike) -> NDArray[Any]:
    """Something worked out for each of `distinct(column)`, for each row."""
    return np.asarray(np.asarray(by_spelling)[codes(column)])


def tidy(texts: pd.Series) -> pd.Series:
    """Text without what the eye cannot see: padding, odd spaces and decomposed accents."""
    odd = texts.str.contains("[^ -~]")
    if odd.any():
        texts = texts.copy()
        texts[odd] = [unicodedata.normalize("NFC", text) for text in texts[odd]]
        texts = texts.str.replace("[\t\r\n\u00a0\u202f]", " ", regex=True)
    return texts.str.strip(" \x00\u200b\u3000\ufeff")


def identifier(texts: pd.Series) -> pd.Series:
    """Ids that were formatted as numbers: `123.0` is `123`, and `1,234,567` is `1234567`."""
    texts = tidy(texts)
    if not texts.str.contains("[., ]").any():
        return texts
    if texts.str.fullmatch(_GROUPED + "{2,}").any():  # With one group it could be a fraction.
        texts = texts.mask(texts.str.fullmatch(_GROUPED + "+"), texts.str.replace("[., ]", "", regex=True))
    # Past 15 digits a float has lost some, so its point stays and it is quarantined.
    return texts.str.replace(r"^([0-9]{1,15})[.,]0+$", r"\1", regex=True)


def keyword(texts: pd.Series) -> pd.Series:
    words = tidy(texts).str.normalize("NFKC").str.lower()
    return words.map(KEYWORDS).astype("str").fillna(words)


def numbers(column: pd.Series, decimal: str) -> NDArray[np.float64]:
    """The column as numbers, NaN where it holds none. `decimal` is "point", "comma" or "auto"."""
    texts = tidy(distinct(column))
    point, comma = _parse(texts, "point"), _parse(texts, "comma")
    if decimal != "auto":
        return per_row(column, point if decimal == "point" else comma)
    only_point, only_comma = np.isnan(comma) & ~np.isnan(point), np.isnan(point) & ~np.isnan(comma)
    ambiguous = (point < comma) | (point > comma)
    if ambiguous.any() and only_point.sum() == only_comma.sum():
        raise SteamrecError(
            f"{texts[ambiguous].iloc[0]} could hold a decimal mark or a thousands separator, and no other "
            "number tells which. Set STEAMREC_DECIMAL to point or comma."
        )
    use_comma = only_comma | (ambiguous & (only_comma.sum() > only_point.sum()))
    return per_row(column, np.where(use_comma, comma, point))


def _parse(texts: pd.Series, decimal: str) -> NDArray[np.float64]:
    marks = _MARKS[decimal]
    plain = texts.where(texts.str.fullmatch(_NUMBER.format(**marks)))
    plain = plain.str.replace(f"[{marks['group']} ']", "", regex=True).str.replace(marks["mark"], ".")
    return np.asarray(pc.cast(pa.array(plain), pa.float64()).to_numpy(zero_copy_only=False))
