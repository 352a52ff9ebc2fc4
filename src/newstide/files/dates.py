"""Read a column of dates as the calendar days that were written, and never invent one."""

import re
import warnings
from collections.abc import Collection, Sequence
from datetime import date, datetime, timedelta
from functools import lru_cache

import polars as pl
from dateutil import parser

from newstide.errors import NewstideError
from newstide.files.month_names import NamedDate, find_named_date, month_numbers

_DAY_AND_MONTH = re.compile(
    r"(?i:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(\d{1,2})[/. -]+(\d{1,2})[/. -]+(\d{4}|\d\d)(?!\d)"
)
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]|$)")
_SERIAL_ZERO, _UNIX_ZERO = date(1899, 12, 30), date(1970, 1, 1)
_ORDERS = ("dmy", "mdy", "ymd")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.] ?(\d\d?)[-/.] ?(\d\d?)")
_FULL_NUMERIC = re.compile(
    rf"(?<![\d:])(?:{_YEAR_FIRST.pattern}|\d\d?[-/.] ?\d\d?[-/.] ?\d{{4}})(?!\d)"
)
_SHORT_NUMERIC = re.compile(r"(?<![\d:./-])\d\d?([-/.])\d\d?\1\d\d(?!\d)")
_MILLISECONDS = re.compile(r"-\d{9,12}00|[3-9]\d{9}00|1\d{10}00")
_WORD = re.compile(r"[^\W\d_]")

Reading = tuple[date | None, str | None]  # the first day, and "month" or "year" if that is all


class AmbiguousDatesError(NewstideError):
    """Only the user can say how the dates are meant."""


def read_dates(
    column: pl.Series, date_format: str | None = None, language: str | None = None
) -> pl.DataFrame:
    """Returns `date` and `precision`. `date_format` is an order such as "dmy", or for strptime."""
    check_date_format(date_format)
    if column.dtype.is_temporal():
        column, date_format = column.dt.date(), None
    written = column.cast(pl.String).str.strip_chars().str.replace(r"^(\d+)\.0+$", "$1")
    values = written.drop_nulls().unique(maintain_order=True).to_list()
    if date_format and "%" in date_format:
        readings = [_by_pattern(value, date_format) for value in values]
    else:
        with warnings.catch_warnings(action="ignore"):  # of time zones, which play no part
            readings = _read_all(values, date_format, language)
    table = pl.DataFrame(readings, {"date": pl.Date, "precision": pl.String}, orient="row")
    # Years such as 1 and 9999 are a database's way to say "unknown".
    table = table.with_columns(written=pl.Series(values, dtype=pl.String)).filter(
        pl.col("date").dt.year().is_between(1000, date.today().year + 10)
    )
    found = written.to_frame("written").join(table, "written", "left", maintain_order="left")
    return found.drop("written")


def check_date_format(date_format: str | None) -> None:
    if date_format and date_format not in _ORDERS and "%" not in date_format:
        raise NewstideError("--date-format takes dmy, mdy, ymd, or a pattern such as %d/%m/%Y.")


@lru_cache(4096)
def is_date_line(line: str) -> bool:
    """Whether a line is a date, with little but a weekday before it, or a time or edition after."""
    if len(line) > 150 or not re.search(r"\d{4}", line):
        return False
    if (named := find_named_date(line)) and named.year >= 1000:
        return named.before <= 2 and named.others <= (12 if named.day else 3)
    found = _FULL_NUMERIC.search(line)
    return bool(found and found.start() < 15 and len(line) < 60)


def _read_all(values: Sequence[str], order: str | None, language: str | None) -> list[Reading]:
    named = {
        value: found
        for value in values
        if not _ISO_DAY.match(value) and _WORD.search(value) and (found := find_named_date(value))
    }
    months = month_numbers({found.month for found in named.values()}, language)
    for value, found in named.items():
        if len(months[found.month]) > 1:
            raise AmbiguousDatesError(
                f"Dates such as {value} are ambiguous: languages differ on which month that is. "
                "Set `language` under [text] in study.toml."
            )
    bare = {value: _without_junk(value) for value in values if value not in named}
    order = order or _order_of(bare.values())
    # pandas writes milliseconds, which near 1970 are as short as seconds are today.
    in_milliseconds = any(map(_MILLISECONDS.fullmatch, bare.values()))
    return [
        _by_name(named[value], min(months[named[value].month]), order)
        if value in named
        else _read(bare[value], order, in_milliseconds)
        for value in values
    ]


def _without_junk(value: str) -> str:
    """Cut a date in digits out of the label, time or other words around it."""
    found = _FULL_NUMERIC.search(value[:200]) or _SHORT_NUMERIC.search(value[:200])
    return found[0] if found else value


def _by_name(found: NamedDate, month: int, order: str) -> Reading:
    year, day = found.year, found.day
    if year < 100 and day is not None and (order == "ymd" or day > 31):
        year, day = day, year
    try:
        first = _full_date(year, month, 1 if day is None else day)
    except ValueError:
        return None, None
    return first, "month" if day is None else None


def _full_date(year: int, month: int, day: int) -> date:
    if year >= 100:
        return date(year, month, day)
    return _not_in_future(date(2000 + year, month, day), "")


def _order_of(values: Collection[str]) -> str:
    matches = [found for value in values if (found := _DAY_AND_MONTH.match(value))]
    pairs = [(int(m[1]), int(m[2]), m.string) for m in matches]
    if matches and all(map(_fits_year_first, matches)):
        if any(first > 31 for first, _, _ in pairs):
            return "ymd"
        # With slashes or dots the year is nearly always last, unless it then varies the most.
        firsts, lasts = ({m[part] for m in matches} for part in (1, 3))
        unclear = next((m.string for m in matches if m[1] != m[3]), None)
        if unclear and ("-" in unclear or len(firsts) < len(lasts) > 2):
            raise AmbiguousDatesError(
                f"Dates such as {unclear} are ambiguous: the year could come first or last. "
                "Say which with --date-format ymd, --date-format dmy or --date-format mdy."
            )
    day_first = next((v for first, second, v in pairs if 31 >= first > 12 >= second), None)
    month_first = next((v for first, second, v in pairs if 31 >= second > 12 >= first), None)
    unclear = next((v for first, second, v in pairs if first != second <= 12 >= first), None)
    if day_first and month_first:
        raise AmbiguousDatesError(
            f"The dates mix two orders: {day_first} has the day first and {month_first} the month. "
            "Mend the file, or name the right order with --date-format dmy or --date-format mdy."
        )
    if unclear and not (day_first or month_first):
        raise AmbiguousDatesError(
            f"Dates such as {unclear} are ambiguous: the day or the month could come first. "
            "Say which with --date-format dmy or --date-format mdy."
        )
    return "dmy" if day_first else "mdy"


def _fits_year_first(found: re.Match[str]) -> bool:
    first, month, last = found.groups()
    return len(first) == len(last) == 2 and 1 <= int(month) <= 12 and 1 <= int(last) <= 31


def _by_pattern(value: str, pattern: str) -> Reading:
    try:
        day = datetime.strptime(value, pattern).date()
    except (ValueError, re.error):
        return _read(value, "ymd") if _ISO_DAY.match(value) else (None, None)
    has_day, has_month = re.search("%[djcx]", pattern), re.search("%[mbB]", pattern)
    return _not_in_future(day, value), None if has_day else "month" if has_month else "year"


def _read(value: str, order: str, in_milliseconds: bool = False) -> Reading:
    try:
        if _ISO_DAY.match(value):
            return date.fromisoformat(value[:10]), None
        if in_milliseconds and re.fullmatch(r"0|-?\d{6,12}00", value):
            return _UNIX_ZERO + timedelta(milliseconds=int(value)), None
        if re.fullmatch(r"-\d{8,10}", value):
            return _UNIX_ZERO + timedelta(seconds=int(value)), None
        if re.fullmatch(r"\d{5}(?:[.,]\d+)?", value):
            return _SERIAL_ZERO + timedelta(int(value[:5])), None
        if re.fullmatch(r"\d{9,10}|\d{11,13}", value) and not re.match(r"(19|20)\d{10}$", value):
            seconds = int(value) // (1000 if len(value) > 10 else 1)
            return _UNIX_ZERO + timedelta(seconds=seconds), None
        if month := re.fullmatch(r"(\d{4})[-/.]?(0[1-9]|1[0-2])", value):
            return date(int(month[1]), int(month[2]), 1), "month"
        if quarter := re.fullmatch(r"(\d{4})[- ]?Q([1-4])", value, re.IGNORECASE):
            return date(int(quarter[1]), 3 * int(quarter[2]) - 2, 1), "quarter"
        if year_first := _YEAR_FIRST.fullmatch(value):
            return date(*map(int, year_first.groups())), None
        if numeric := _DAY_AND_MONTH.match(value):
            parts = dict(zip(order, map(int, numeric.groups()), strict=True))
            return _full_date(parts["y"], parts["m"], parts["d"]), None
        return _read_written(value)
    except (ValueError, OverflowError):
        return None, None


def _read_written(value: str) -> Reading:
    # A part of the date that changes with the default is missing from the value.
    early, late = (
        parser.parse(value[:100], default=default).date()
        for default in (datetime(1904, 1, 1), datetime(1908, 3, 15))
    )
    if early.year != late.year:
        return None, None
    precision = "year" if early.month != late.month else "month" if early != late else None
    return _not_in_future(early, value), precision


def _not_in_future(day: date, value: str) -> date:
    """A two-digit year is the latest such year that has begun."""
    if str(day.year) in value or day <= date.today():
        return day
    return day.replace(year=day.year - 100)


def iso_day(timestamp: object) -> date | None:
    """Give the day with which an API's ISO 8601 timestamp opens, or None if it is not one."""
    try:
        return date.fromisoformat(str(timestamp)[:10])
    except ValueError:
        return None
