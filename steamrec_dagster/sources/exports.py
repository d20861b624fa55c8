"""Several files are the parts of one export, unless they are whole exports of different days."""

import re
from collections.abc import Callable

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.sources.fetch import File
from steamrec_dagster.sources.options import ReadOptions

_YEAR, _MONTH, _DAY = r"20[0-4]\d", "(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])"
_TIME = r"(?:[T_ -][0-2]\d(?:[-:.]?[0-5]\d){1,2})?"
_SORTABLE_DATE = re.compile(
    rf"(?<!\d){_YEAR}(?:[-_./]?{_MONTH}[-_./]?{_DAY}{_TIME}|{_MONTH}{_DAY}\d{{4,6}}|[-_.]{_MONTH})(?!\d)"
)
_OTHER_DATE = re.compile(
    rf"(?i)(?<!\d)\d\d?[-_.]\d\d?[-_.]{_YEAR}(?!\d)"
    rf"|(?:\d\d?\W?)?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-_. ]*(?:\d\d?[-_, ]+)?{_YEAR}"
)
CHOOSE_FILES = (
    "Merged, the older would hide damage in the newer. Set STEAMREC_FILES=newest to read only the newest, "
    "or STEAMREC_FILES=all if they are the parts of one export."
)


def current_export(files: list[File], is_log: Callable[[File], bool], options: ReadOptions) -> list[File]:
    """`files` without the logs of older exports, which only the setting `newest` may drop."""
    if options.files == "all" or len(files) < 2:
        return files
    if options.files == "auto" and len({_date(file) for file in files} - {""}) < 2:
        return files
    logs = select_by_kind(files, is_log)
    if options.files == "auto":
        dated = list({_date(file): file.name for file in logs if _date(file)}.values())
        if len(dated) > 1:
            raise SteamrecError(
                f"{dated[0]} and {dated[-1]} look like exports of different days. {CHOOSE_FILES}"
            )
        return files
    if not logs:
        return files
    if all(_date(file).isdigit() for file in logs):
        newest = max(logs, key=_date)
    else:
        newest = max(logs, key=lambda file: (file.modified or 0, file.name))
    older = {
        file for file in logs if (_date(file) or export_name(file)) != (_date(newest) or export_name(newest))
    }
    return [file for file in files if file not in older]


def select_by_kind(files: list[File], test: Callable[[File], bool]) -> list[File]:
    """Names that differ only in their digits are of one kind. Testing one spares opening them all."""
    kinds = [re.sub(r"\d+", "0", file.name) for file in files]
    passes = {kind: test(file) for kind, file in dict(zip(kinds, files, strict=True)).items()}
    return [file for kind, file in zip(kinds, files, strict=True) if passes[kind]]


def export_name(file: File) -> str:
    """A reply is named for its user, and it is its folder that makes an export."""
    return file.folder if file.is_json else file.name


def _date(file: File) -> str:
    """The date in a file's name: all digits if it sorts, and "" if there is none."""
    if dates := _SORTABLE_DATE.findall(export_name(file)):
        return re.sub(r"\D", "", "".join(dates))
    return "".join(_OTHER_DATE.findall(export_name(file)))
