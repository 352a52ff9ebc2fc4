"""A file that says how many articles an outlet published in each period."""

import re
from pathlib import Path

import polars as pl

from newstide.errors import NewstideError
from newstide.files.dates import read_dates
from newstide.files.tables import name_columns, read_table

SCHEMA = pl.Schema({"start": pl.Date(), "end": pl.Date(), "total": pl.Float64()})
_HEADERS = {
    "period": ["period", "date", "month", "year", "quarter", "week", "day"],
    "total": ["total", "totals", "articles", "count", "total articles", "n"],
}
_STEPS = {"year": "1y", "quarter": "1q", "month": "1mo"}
_WHOLE_NUMBER = re.compile(r"(\d+|\d{1,3}(?:[,.'\s]\d{3})+)(?:[.,]0{1,2})?")


def read_totals(path: Path) -> pl.DataFrame:
    if not path.is_file():
        raise NewstideError(f"{path} does not exist. Correct `totals` under [timeline].")
    table = read_table(path, [*_HEADERS["period"], *_HEADERS["total"]], options=False)
    named = name_columns(table.rows.columns, _HEADERS, {})
    if len(named) < 2:
        raise NewstideError(f"{path} needs the columns `period` and `total`, as in 2001-09,8412.")
    for place, reason in table.rejected:
        raise NewstideError(f"{path}, {place}: {reason}. Write totals without commas.")
    written = table.rows[named["period"]].cast(pl.String)
    try:
        dates = read_dates(written)
    except NewstideError:
        raise NewstideError(
            f"{path}: its dates are ambiguous. Write them as 2001-09 or 2001-09-11."
        ) from None
    totals, seen = [], set()
    cells = table.rows[named["total"]].cast(pl.String).fill_null("")
    for place, day, period, cell in zip(table.places, dates["date"], written, cells, strict=True):
        # A spreadsheet shows a long number as 8.412E+03.
        scientific = re.fullmatch(r"\d\.?\d*[eE]\+?\d\d?", cell.strip())
        number = _WHOLE_NUMBER.fullmatch(f"{float(cell):.0f}" if scientific else cell.strip())
        if day is None or number is None or day in seen:
            raise NewstideError(
                f"{path}, {place}: {period!r} and {cell!r} are not a new period and a whole "
                "number. Write each period once, as in 2001-09,8412."
            )
        seen.add(day)
        totals.append(float(re.sub(r"\D", "", number[1])))
    step = pl.col("precision").replace_strict(_STEPS, default=_step_of_days(dates["date"]))
    end = pl.col("date").dt.offset_by(step).dt.offset_by("-1d")
    return dates.select(start="date", end=end, total=pl.Series(totals, dtype=pl.Float64))


def _step_of_days(days: pl.Series) -> str:
    """A spreadsheet turns 2001-09 into 1 September, so the spacing tells what a day stands for."""
    gap = days.sort().diff().dt.total_days().min()
    for least, step in ((365, "1y"), (90, "1q"), (28, "1mo"), (7, "1w")):
        if isinstance(gap, int) and gap >= least:
            return step
    return "1d"
