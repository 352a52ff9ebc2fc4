"""Days, weeks, months, quarters and years: which one an article is in, and how whole each is."""

from collections.abc import Sequence
from datetime import date

import numpy as np
import polars as pl

from newstide.analysis.outliers import outlying
from newstide.errors import NewstideError
from newstide.numeric.arrays import Ints
from newstide.settings.schema import Period

Span = tuple[date, date]  # first and last day

MAX_PERIODS = 20_000
_STEP: dict[Period, str] = {
    "day": "1d",
    "week": "1w",
    "month": "1mo",
    "quarter": "1q",
    "year": "1y",
}
DAYS_IN: dict[Period, int] = {"day": 1, "week": 7, "month": 30, "quarter": 91, "year": 365}
# With more periods than this, the default is the next longer one.
_MOST_BY_DEFAULT: dict[Period, int] = {"day": 62, "week": 53, "month": 370, "quarter": 240}
_MOST_UNCOVERED = 0.25  # of the first or last period, or it is partial


def default_period(articles: pl.DataFrame) -> Period:
    """The finest period that the central 98% of dates fill, and that most dates are precise to."""
    dated = articles.select("date", "precision").filter(~outlying(articles["date"]))
    dated = dated.drop_nulls("date")
    if dated.is_empty():
        return "month"
    days = dated["date"].to_physical().to_numpy()
    low, high = np.quantile(days, [0.01, 0.99], method="nearest")
    gaps = np.diff(np.unique(days))
    spacing = np.median(gaps) if len(gaps) else 0  # monthly data would leave most weeks empty
    for period, most in _MOST_BY_DEFAULT.items():
        count = (high - low + 1) / DAYS_IN[period]
        filled = (count <= 8 or len(dated) >= 10 * count) and spacing <= 1.1 * DAYS_IN[period]
        drawable = count <= most and np.ptp(days) / DAYS_IN[period] < 0.9 * MAX_PERIODS
        if drawable and filled and dated.select(_is_precise_enough(period).mean()).item() >= 0.9:
            return period
    return "year"


def _is_precise_enough(period: Period) -> pl.Expr:
    """Whether a date is precise enough for the period: a bare year belongs to no month."""
    return pl.col("precision").replace_strict(DAYS_IN, default=1) <= DAYS_IN[period]


def period_start(period: Period) -> pl.Expr:
    """An article's period, or null if it is undated at this resolution."""
    return (
        pl.when(_is_precise_enough(period))
        .then(pl.col("date").dt.truncate(_STEP[period]))
        .alias("start")
    )


def label(start: pl.Expr, period: Period) -> pl.Expr:
    if period == "quarter":
        return pl.format("{}-Q{}", start.dt.year(), start.dt.quarter())
    return start.dt.strftime({"year": "%Y", "month": "%Y-%m"}.get(period, "%Y-%m-%d"))


def calendar(
    articles: pl.DataFrame, period: Period, today: date, missing: Sequence[Span] = ()
) -> tuple[pl.DataFrame, Ints]:
    """Every period from the first article's to the last's, and each article's row there, or -1.

    The columns are period, start, end, articles and status. A period that overlaps a `missing`
    span is partial. Undated articles and those with an outlying date are in no period.
    """
    plausible = pl.Series(~outlying(articles["date"], today))
    placed = articles.with_columns(pl.when(plausible).then(period_start(period)).alias("start"))
    dated = placed.drop_nulls("start")
    starts = dated["start"]
    if len(dated):
        first, last = starts.sort()[[0, -1]]
        starts = pl.date_range(first, last, _STEP[period], eager=True)
    if len(starts) > MAX_PERIODS:
        raise NewstideError(
            f"From {first} to {last} there are more than {MAX_PERIODS:,} {period}s. "
            "Choose a longer `period` under [timeline], or mend the outlying dates."
        )
    start, end = pl.col("start"), pl.col("end")
    partial = pl.any_horizontal(end >= today, overlaps(missing), *_partial_ends(dated, period))
    periods = (
        starts.to_frame("start")
        .join(dated["start"].value_counts(name="articles"), "start", "left", maintain_order="left")
        .with_columns(end=start.dt.offset_by(_STEP[period]).dt.offset_by("-1d"))
        .select(
            period=label(start, period),
            start=start,
            end=end,
            articles=pl.col("articles").fill_null(0).cast(pl.Int64),
            status=pl.when(pl.col("articles").is_null())
            .then(pl.lit("empty"))
            .when(partial)
            .then(pl.lit("partial"))
            .otherwise(pl.lit("ok")),
        )
    )
    rows = placed.select("start").join(
        periods.select("start").with_row_index(), "start", "left", maintain_order="left"
    )
    return periods, rows["index"].cast(pl.Int32).fill_null(-1).to_numpy()


def overlaps(spans: Sequence[Span]) -> pl.Expr:
    """Whether a period, from `start` to `end`, has a day in any of the spans."""
    start, end = pl.col("start"), pl.col("end")
    each = [(start <= last) & (end >= first) for first, last in spans]
    return pl.any_horizontal(each or pl.repeat(False, pl.len()))


def _partial_ends(dated: pl.DataFrame, period: Period) -> list[pl.Expr]:
    """Conditions that hold for a period in which an imported corpus begins late or ends early."""
    days = dated.filter(pl.col("precision").is_null()).unique("date").sort("date")
    if days.is_empty():
        return []
    gaps = np.diff(days["date"].to_physical().to_numpy())
    tolerance = max(_MOST_UNCOVERED * DAYS_IN[period], np.median(gaps) if len(gaps) else 0)
    first, last = days.row(0, named=True), days.row(-1, named=True)
    uncovered = [
        (first, pl.lit(first["date"]) - pl.col("start")),
        (last, pl.col("end") - pl.lit(last["date"])),
    ]
    return [
        (pl.col("start") == edge["start"]) & (stretch.dt.total_days() > tolerance)
        for edge, stretch in uncovered
        if edge["origin"] == "import"
    ]


def outlet_totals(periods: pl.DataFrame, totals: pl.DataFrame) -> pl.Series:
    """Each period's total, from spans (start, end, total); null where they leave a gap.

    A span that lies across periods is shared out by days.
    """
    day = pl.col("day")
    by_day = (
        totals.select(
            day=pl.date_ranges("start", "end"),
            total=pl.col("total") / ((pl.col("end") - pl.col("start")).dt.total_days() + 1),
        )
        .explode("day")
        .unique("day", keep="last")
    )
    sums = (
        periods.select(
            "period", day=pl.date_ranges("start", "end"), partial=pl.col("status") != "ok"
        )
        .explode("day")
        .join(by_day, day, "left", maintain_order="left")
        .group_by("period", maintain_order=True)
        .agg(
            pl.when(
                pl.col("total").is_not_null().all()
                | (pl.col("partial").first() & pl.col("total").is_not_null().any())
            ).then(pl.col("total").sum().round(6))
        )
    )
    return sums["total"].cast(pl.Float64)
