"""A date as an option: a day, or a whole month, quarter or year."""

import re
from calendar import monthrange
from contextlib import suppress
from datetime import date, datetime

from newstide.errors import NewstideError

Day = date | str | int  # such as "2012-03-31", "2012-03", "2012-Q1" or 2012

_WRITTEN = re.compile(r"(\d{4})(?:-?[Qq]([1-4])|-(\d\d?)(?:-(\d\d?))?)?")


def days_of(given: Day) -> tuple[date, date]:
    """The first and the last day of what was given."""
    written = str(given.date() if isinstance(given, datetime) else given).strip()
    if found := _WRITTEN.fullmatch(written):
        year, quarter, month, day = found.groups()
        first, last = (3 * int(quarter) - 2, 3 * int(quarter)) if quarter else (1, 12)
        if month:
            first = last = int(month)
        with suppress(ValueError):
            end = int(day) if day else monthrange(int(year), last)[1]
            return date(int(year), first, int(day or 1)), date(int(year), last, end)
    raise NewstideError(
        f"{given!r} is not a day, month, quarter or year. Write it as 2001-09-11, 2001-09, 2001-Q3 "
        "or 2001."
    )
