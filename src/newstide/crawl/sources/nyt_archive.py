"""The New York Times's Archive API: a month a request, filtered here. It has no article bodies."""

import asyncio
import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import polars as pl

from newstide.crawl import nyt
from newstide.crawl.days import DAY, Days, end_of
from newstide.crawl.matching import has_phrase, words_of
from newstide.crawl.protocol import Client, Gap, Page, Reader, Refused, Work
from newstide.files.nyt_records import (
    Record,
    articles_of_records,
    descriptions,
    headline,
    keywords,
    read_reply,
    record_day,
)
from newstide.settings.schema import Period

_TOO_MANY_TO_LACK = 10  # days that should hold this many articles are not empty by chance
_TRIES_OF_A_SHORT_MONTH = 3


@dataclass(frozen=True)
class _Month:
    start: date
    records: list[Record]
    index: pl.DataFrame  # a row for each record: day, words, and what tells one from its copies
    shortfall: str | None  # why the month is not whole

    def matching(self, phrases: Sequence[str], first: date, last: date) -> pl.DataFrame:
        found = pl.col("day").is_between(first, last) & has_phrase(pl.col("words"), phrases)
        rows = self.index.select(found.arg_true()).to_series()
        return articles_of_records(self.records[row] for row in rows)

    def gaps(self, first: date, last: date) -> list[Gap]:
        if self.shortfall:
            return [(first, last, self.shortfall)]
        present = self.index["day"].unique()
        usual = len(self.index) / len(present) if len(present) else _TOO_MANY_TO_LACK
        absent = Days.between(first, min(last, date.today() - 2 * DAY))
        absent -= Days.of((day, day) for day in present)
        return [
            (start, end, "the archive has no article at all for these days")
            for start, end in absent.spans()
            if ((end - start).days + 1) * usual >= _TOO_MANY_TO_LACK
        ]


class Archive(Reader):
    """A crawl takes all its queries through a month together, so one month in memory serves."""

    def __init__(self, client: Client) -> None:
        super().__init__(client)
        self._held: _Month | None = None
        self._downloading = asyncio.Lock()
        self._key_has_worked = False

    async def read(
        self, phrases: Sequence[str], first: date, last: date, cursor: dict[str, Any] | None
    ) -> Page:
        month, last = await self._month(first), min(last, end_of("month", first))
        articles = await asyncio.to_thread(month.matching, phrases, first, last)
        return Page(articles, last, gaps=month.gaps(first, last))

    async def output(self, first: date, last: date, period: Period) -> Page:
        month, last = await self._month(first), min(last, end_of("month", first))
        if month.shortfall and not month.records:
            return Page(through=last, gaps=month.gaps(first, last))
        # Some years list an article under several addresses.
        distinct = month.index.unique(["day", "headline", "length"])
        daily = dict(distinct["day"].value_counts().rows())
        counts = [
            (start, end, sum(count for day, count in daily.items() if start <= day <= end))
            for start, end in Days.between(first, last).pieces(period)
        ]
        return Page(through=last, counts=counts)

    async def _month(self, day: date) -> _Month:
        """The first query to need a month downloads it, and the others wait for that."""
        start = day.replace(day=1)
        async with self._downloading:
            if not self._held or self._held.start != start:
                self._held = None  # frees the last month before the next arrives
                records, shortfall = await self._download(start)
                index = await asyncio.to_thread(_index, records, start)
                self._held = _Month(start, records, index, shortfall)
            return self._held

    async def _download(self, start: date) -> tuple[list[Record], str | None]:
        """Return the month's records, and the reason if they are not all."""
        url = nyt.endpoint(self.client.source, f"archive/v1/{start.year}/{start.month}.json")
        most: list[Record] = []
        for _ in range(_TRIES_OF_A_SHORT_MONTH):
            try:
                records, hits = await self.client.get(url, lambda reply: _records(reply.body))
            except Refused as refusal:
                is_recent = end_of("month", start) + API.overlap_days * DAY >= date.today()
                if refusal.status in (403, 404) and (is_recent or self._key_has_worked):
                    return most, "the archive has not published this month"
                raise
            self._key_has_worked, most = True, max(most, records, key=len)
            if len(most) >= hits:
                return most, None
        return most, f"the archive gave {len(most):,} of the month's {hits:,} records"


def _records(body: bytes) -> tuple[list[Record], int]:
    records, hits = read_reply(reply := json.loads(body))
    if not records and (hits or (hits is None and reply["response"].get("docs") is None)):
        raise ValueError("the records are missing")
    return records, hits or 0


def _index(records: Sequence[Record], start: date) -> pl.DataFrame:
    schema = {
        "day": pl.Date(),
        "headline": pl.String(),
        "length": pl.String(),
        "words": pl.List(pl.String()),
    }
    rows = [
        (
            record_day(record),
            headline(record) or str(row),
            str(record.get("word_count")),
            [headline(record) or "", *descriptions(record), *keywords(record)],
        )
        for row, record in enumerate(records)
    ]
    return pl.DataFrame(rows, schema, orient="row").with_columns(
        # A record dated outside its month's file is in no other, so it is filed here.
        pl.col("day").fill_null(start).clip(start, end_of("month", start)),
        pl.col("words").list.eval(words_of(pl.element())).list.join("|"),
    )


def _requests(left: Sequence[Work]) -> int:
    months = Days.union(work.days for work in left).pieces("month")
    return len({(first.year, first.month) for first, _ in months})


API = nyt.nyt_api("NYT Archive API", Archive, requests=_requests, reply_period="month")
