"""Read a column of dates as the calendar days that were written, and never invent one."""

import re
import warnings
from collections.abc import Collection
from datetime import date, datetime, timedelta

import polars as pl
from dateutil import parser

from newstide.errors import NewstideError

_DAY_AND_MONTH = re.compile(
    r"(?i:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(\d{1,2})[/. -]+(\d{1,2})[/. -]+(\d{4}|\d\d)(?!\d)"
)
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]|$)")
_SERIAL_ZERO, _UNIX_ZERO = date(1899, 12, 30), date(1970, 1, 1)
_ORDERS = {"dmy": True, "mdy": False}

Reading = tuple[date | None, str | None]  # the first day, and "month" or "year" if that is all


def read_dates(column: pl.Series, date_format: str | None = None) -> pl.DataFrame:
    """Returns `date` and `precision`. `date_format` is "dmy", "mdy" or a pattern for strptime."""
    if date_format and date_format not in _ORDERS and "%" not in date_format:
        raise NewstideError("--date-format takes dmy, mdy, or a pattern such as %d/%m/%Y.")
    if column.dtype.is_temporal():
        column, date_format = column.dt.date(), None
    written = column.cast(pl.String).str.strip_chars().str.replace(r"^(\d+)\.0+$", "$1")
    values = written.drop_nulls().unique(maintain_order=True).to_list()
    if date_format and "%" in date_format:
        readings = [_by_pattern(value, date_format) for value in values]
    else:
        day_first = _ORDERS[date_format] if date_format else _is_day_first(values)
        with warnings.catch_warnings(action="ignore"):  # of time zones, which play no part
            readings = [_read(value, day_first) for value in values]
    table = pl.DataFrame(readings, {"date": pl.Date, "precision": pl.String}, orient="row")
    # Years such as 1 and 9999 are a database's way to say "unknown".
    table = table.with_columns(written=pl.Series(values, dtype=pl.String)).filter(
        pl.col("date").dt.year().is_between(1000, date.today().year + 10)
    )
    found = written.to_frame("written").join(table, "written", "left", maintain_order="left")
    return found.drop("written")


def _is_day_first(values: Collection[str]) -> bool:
    pairs = [(int(m[1]), int(m[2]), v) for v in values if (m := _DAY_AND_MONTH.match(v))]
    day_first = next((v for first, second, v in pairs if 31 >= first > 12 >= second), None)
    month_first = next((v for first, second, v in pairs if 31 >= second > 12 >= first), None)
    unclear = next((v for first, second, v in pairs if first != second <= 12 >= first), None)
    if day_first and month_first:
        raise NewstideError(
            f"The dates mix two orders: {day_first} has the day first and {month_first} the month. "
            "Mend the file, or name the right order with --date-format dmy or --date-format mdy."
        )
    if unclear and not (day_first or month_first):
        raise NewstideError(
            f"Dates such as {unclear} are ambiguous: the day or the month could come first. "
            "Say which with --date-format dmy or --date-format mdy."
        )
    return bool(day_first)


def _by_pattern(value: str, pattern: str) -> Reading:
    try:
        day = datetime.strptime(value, pattern).date()
    except (ValueError, re.error):
        return None, None
    has_day, has_month = re.search("%[djcx]", pattern), re.search("%[mbB]", pattern)
    return _not_in_future(day, value), None if has_day else "month" if has_month else "year"


def _read(value: str, day_first: bool) -> Reading:
    try:
        if _ISO_DAY.match(value):
            return date.fromisoformat(value[:10]), None
        if re.fullmatch(r"\d{5}(?:[.,]\d+)?", value):
            return _SERIAL_ZERO + timedelta(int(value[:5])), None
        if re.fullmatch(r"\d{9,10}|\d{11,13}", value) and not re.match(r"(19|20)\d{10}$", value):
            seconds = int(value) // (1000 if len(value) > 10 else 1)
            return _UNIX_ZERO + timedelta(seconds=seconds), None
        if month := re.fullmatch(r"(\d{4})[-/.]?(0[1-9]|1[0-2])", value):
            return date(int(month[1]), int(month[2]), 1), "month"
        if quarter := re.fullmatch(r"(\d{4})[- ]?Q([1-4])", value, re.IGNORECASE):
            return date(int(quarter[1]), 3 * int(quarter[2]) - 2, 1), "quarter"
        return _read_written(value, day_first)
    except (ValueError, OverflowError):
        return None, None


def _read_written(value: str, day_first: bool) -> Reading:
    numeric = _DAY_AND_MONTH.match(value)
    # A part of the date that changes with the default is missing from the value.
    early, late = (
        parser.parse(value[:100], default=default, dayfirst=day_first and bool(numeric)).date()
        for default in (datetime(1904, 1, 1), datetime(1908, 3, 15))
    )
    if early.year != late.year or (numeric and early.day != int(numeric[1 if day_first else 2])):
        return None, None
    precision = "year" if early.month != late.month else "month" if early != late else None
    return _not_in_future(early, value), precision


def _not_in_future(day: date, value: str) -> date:
    """A two-digit year is the latest such year that has begun."""
    if str(day.year) in value or day <= date.today():
        return day
    return day.replace(year=day.year - 100)
