"""From cells as they were written to values.

A log repeats few spellings many times, so `map_unique` converts each of them once.
"""

import json
import unicodedata
from collections.abc import Callable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from steamrec_dagster.errors import SteamrecError

ACTIONS = ["purchase", "play", "refund", "wishlist", "not_interested"]
KEYWORDS = {
    **dict.fromkeys(["purchase", "purchased", "buy", "bought", "own", "owned"], "purchase"),
    **dict.fromkeys(["play", "played", "session", "play session"], "play"),
    **dict.fromkeys(["refund", "refunded", "return", "returned", "chargeback"], "refund"),
    **dict.fromkeys(
        ["wishlist", "wishlisted", "wish list", "wish", "wishlist add", "add to wishlist"], "wishlist"
    ),
    **dict.fromkeys(["not interested", "notinterested", "ignore", "ignored"], "not_interested"),
    **dict.fromkeys(["true", "t", "yes", "y", "1", "1.0", "1,0", "recommended", "positive"], "true"),
    **dict.fromkeys(["false", "f", "no", "n", "0", "0.0", "0,0", "not recommended", "negative"], "false"),
}
ORDER_STATUSES = {"completed": "purchase", "paid": "purchase", "cancelled": "refund", "canceled": "refund"}
"""These count only in a column that is known to hold actions: elsewhere a game may be `completed`."""
NO_TITLE = ["", "#N/A", "<NA>", r"\N"]
NO_VALUE = [*NO_TITLE, "nan", "NaN", "null", "NULL", "None", "N/A", "n/a"]  # A game may be called these.
NOT_SET = ["false", "0.00", "nat", *(word.lower() for word in NO_VALUE)]
DURATION = (
    r"(\d{1,4} days?,? )?\d{1,6}:[0-5]\d:[0-5]\d(\.\d+)?"  # 01:30:00, or with days as pandas writes it
    r"|PT(\d{1,6}[HMS])+"  # ISO 8601
    r"|(\d{1,6} ?(h|min|m|s) ?)+"  # 1h 30m
)
CONTROL = r"[\x00-\x1f\x7f]"
MAX_HOURS = 250_000  # Steam opened in September 2003; a constant keeps verdicts the same from day to day.
UNREADABLE_ID = -1
"""Stands for an app id that is not a whole number, which the row rules then quarantine."""

_GROUPED_DIGITS = "[1-9][0-9]{0,2}([., ][0-9]{3})"


def map_unique(cells: pa.ChunkedArray, convert: Callable[[pd.Series], pd.Series]) -> pd.Series:
    """`convert` applied to the distinct cells as text, for every row. Text comes back as categories."""
    if pa.types.is_nested(cells.type) or pa.types.is_null(cells.type):
        cells = pa.chunked_array([map(cell_text, cells.to_pylist())], pa.string())
    encoded = pc.dictionary_encode(cells.combine_chunks())
    texts = _as_text(encoded.dictionary)
    positions = encoded.indices
    if positions.null_count:
        positions = positions.cast(pa.int32()).fill_null(len(texts))
        texts = pd.concat([texts, pd.Series([""])], ignore_index=True)
    values = convert(texts)
    if values.dtype == "str":
        values = pd.Series(pd.Categorical.from_codes(*pd.factorize(values)))
    return pd.Series(values.array.take(positions.to_numpy()), copy=False)


def cell_text(value: object) -> str:
    """A Python value as a CSV file would hold it. JSON can spell half a surrogate pair, which text cannot."""
    if value is None or value != value:
        return ""
    if isinstance(value, list | dict):
        return json.dumps(value, default=str)
    if isinstance(value, bytes | memoryview):
        return bytes(value).decode(errors="replace")
    text = str(value)
    return text if text.isascii() else text.encode(errors="replace").decode()


def is_numeric(cells: pa.ChunkedArray) -> bool:
    return bool(
        pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type) or pa.types.is_decimal(cells.type)
    )


def normalize_text(texts: pd.Series) -> pd.Series:
    """Text without what the eye cannot see: padding, odd spaces and decomposed accents."""
    unusual = texts.str.contains("[^ -~]")
    if unusual.any():
        texts = texts.copy()
        texts[unusual] = [unicodedata.normalize("NFC", text) for text in texts[unusual]]
        texts = texts.str.replace("[\t\r\n\u00a0\u202f]", " ", regex=True)
    return texts.str.strip(" \x00\u200b\u3000\ufeff")


def identifiers(texts: pd.Series) -> pd.Series:
    """Ids that were formatted as numbers: `123.0` is `123`, and `1,234,567` is `1234567`."""
    texts = normalize_text(texts)
    if not texts.str.contains("[., ]").any():
        return texts
    if texts.str.fullmatch(_GROUPED_DIGITS + "{2,}").any():  # With one group it could be a fraction.
        grouped = texts.str.fullmatch(_GROUPED_DIGITS + "+")
        texts = texts.mask(grouped, texts.str.replace("[., ]", "", regex=True))
    # Past 15 digits a float has lost some, so its point stays and it is quarantined.
    return texts.str.replace(r"^([0-9]{1,15})[.,]0+$", r"\1", regex=True)


def app_ids(cells: pa.ChunkedArray) -> pd.Series:
    if pa.types.is_signed_integer(cells.type):
        return pd.Series(cells.cast(pa.int64()).to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get))

    def convert(texts: pd.Series) -> pd.Series:
        ids = identifiers(texts)
        whole = ids.where(ids.str.fullmatch("0*[0-9]{1,18}"), str(UNREADABLE_ID))
        return whole.astype("int64").astype("Int64").mask(ids == "")

    return map_unique(cells, convert)


def no_app_ids(rows: int) -> pd.Series:
    """Zeros that are never written take no memory."""
    return pd.Series(pd.arrays.IntegerArray(np.zeros(rows, np.int64), mask=np.ones(rows, bool)), copy=False)


def keywords(texts: pd.Series) -> pd.Series:
    words = normalize_text(texts).str.normalize("NFKC").str.lower()
    return words.str.replace("[_-]", " ", regex=True).map(KEYWORDS).astype("str").fillna(words)


def actions(texts: pd.Series) -> pd.Series:
    return keywords(texts).replace(ORDER_STATUSES)


def numbers(cells: pa.ChunkedArray, decimal: str) -> pd.Series:
    """NaN where a cell holds no number. `decimal` is "point", "comma" or "auto"."""
    if is_numeric(cells):
        return pd.Series(cells.cast(pa.float64(), safe=False).to_numpy())
    return map_unique(cells, lambda texts: parse_numbers(normalize_text(texts), decimal))


def parse_numbers(texts: pd.Series, decimal: str) -> pd.Series:
    """With "auto", a number that reads both ways, such as 1,250, follows most of those that do not."""
    if decimal == "point":
        return _parse(texts, mark=".", thousands=",")
    if decimal == "comma":
        return _parse(texts, mark=",", thousands=".")
    point = parse_numbers(texts, "point")
    comma = parse_numbers(texts, "comma")
    for_point = (point.notna() & comma.isna()).sum()
    for_comma = (comma.notna() & point.isna()).sum()
    ambiguous = point.notna() & comma.notna() & (point != comma)
    if ambiguous.any() and for_point == for_comma:
        raise SteamrecError(
            f"{texts[ambiguous].iloc[0]} could hold a decimal mark or a thousands separator, and no other "
            "number tells which. Set STEAMREC_DECIMAL to point or comma."
        )
    return comma.fillna(point) if for_comma > for_point else point.fillna(comma)


def _as_text(cells: pa.Array) -> pd.Series:
    return pd.Series(cells.to_pandas().astype("str").fillna(""))


def _parse(texts: pd.Series, mark: str, thousands: str) -> pd.Series:
    gap = f"[{thousands} ']"
    whole = f"([0-9]+|[1-9][0-9]{{0,2}}({gap}[0-9]{{3}})+)"
    number = f"[+-]?({whole}([{mark}][0-9]*)?|[{mark}][0-9]+)([eE][+-]?[0-9]+)?"
    plain = texts.where(texts.str.fullmatch(number)).str.replace(gap, "", regex=True).str.replace(mark, ".")
    return pd.Series(np.asarray(pc.cast(pa.array(plain), pa.float64())), texts.index)
