"""The settings that decide how a log is read."""

from typing import Literal

from pydantic import BaseModel, Field, field_validator

from steamrec_dagster.sources.names import LOG_NAMES, UNITS_PER_HOUR

MAPPABLE = (*LOG_NAMES, *UNITS_PER_HOUR)


class ReadOptions(BaseModel):
    encoding: str = Field("utf-8", description="Text encoding of the source's files, such as cp1252.")
    catalog_encoding: str = Field("utf-8", description="Text encoding of a catalogue that is named apart.")
    columns: str = Field(
        "",
        description="Where to find columns, by header or by position from 1: user_id=Spieler,game=2. "
        f"Any of {', '.join(MAPPABLE)}.",
    )
    query: str = Field("", description="The table or the SELECT to read, where the source is a database.")
    hours: Literal["auto", "totals", "sessions"] = Field(
        "auto", description="Whether the hours are lifetime totals, or sessions that add up."
    )
    date_order: Literal["auto", "day_first", "month_first"] = Field(
        "auto", description="How to read dates such as 01/02/2024, where no other date tells."
    )
    decimal: Literal["auto", "point", "comma"] = Field(
        "auto", description="The decimal mark, for a file in which 1,234 could be read either way."
    )
    files: Literal["auto", "all", "newest"] = Field(
        "auto",
        description="Of several files, read all as the parts of one export, or only the newest. "
        "With auto, all are read unless they look like exports of different days.",
    )
    max_quarantined_share: float = Field(
        0.01, ge=0, le=1, description="The share of bad rows above which a log is refused."
    )
    max_file_mb: float = Field(10_000, gt=0, description="The largest file that is read, in MB.")
    max_download_seconds: float = Field(
        1_800, gt=0, le=1e6, description="The longest that one download or one query may take."
    )
    max_unpacked_mb: float = Field(20_000, gt=0, description="The most that one file may unpack to, in MB.")
    max_line_length: int = Field(1_000_000, gt=0, description="The longest line of a table, in bytes.")
    max_json_depth: int = Field(32, gt=0, le=500, description="The deepest nesting in a JSON file.")

    @field_validator("encoding", "catalog_encoding")
    @classmethod
    def _known_encoding(cls, encoding: str) -> str:
        try:
            "".encode(encoding)
        except LookupError:
            raise ValueError(f"{encoding!r} is not a text encoding that Python knows") from None
        return encoding

    @field_validator("columns")
    @classmethod
    def _known_roles(cls, columns: str) -> str:
        for role, column in column_mapping(columns).items():
            if role not in MAPPABLE or not column:
                raise ValueError(f"write ROLE=COLUMN pairs between commas; roles are {', '.join(MAPPABLE)}")
        return columns


def column_mapping(columns: str) -> dict[str, str]:
    pairs = (pair.partition("=") for pair in columns.split(",") if pair.strip())
    return {role.strip(): column.strip() for role, _, column in pairs}
