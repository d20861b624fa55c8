"""CSV that is safe to open in a spreadsheet."""

from pathlib import Path

import pandas as pd

from steamrec_dagster.errors import SteamrecError

# OWASP's list for CSV injection. A spreadsheet set to another locale also starts a cell after ; or a tab.
_FORMULA_START = r'(^|[;\t\r\n])([\s"]*[=+\-@＝＋－＠])'  # noqa: RUF001


def write_csv(frame: pd.DataFrame, path: str | Path) -> None:
    """Write `frame`, with an apostrophe before any text that a spreadsheet would run as a formula."""
    text_columns = frame.select_dtypes(["str", "object", "category"])
    safe = frame.copy()
    for name, column in text_columns.items():
        safe[name] = column.astype("str").str.replace(_FORMULA_START, r"\1'\2", regex=True)
    try:
        safe.to_csv(path, index=False, encoding="utf-8-sig")  # Excel needs the BOM to read UTF-8.
    except OSError as error:
        raise SteamrecError(f"{path}: cannot be written ({error}).") from None
