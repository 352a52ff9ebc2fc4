"""The New York Times's Article Search API, which looks in whole articles, ten hits a request."""

import json
import math
from collections.abc import Sequence
from datetime import date
from typing import Any

from newstide.crawl import nyt
from newstide.crawl.date_cursor import CAP, PAGE_SIZE, Cursor, Request
from newstide.crawl.days import DAY, end_of
from newstide.crawl.protocol import Client, Count, Page, Reader, Work
from newstide.errors import OutageError
from newstide.files.nyt_records import (
    Record,
    articles_of_records,
    read_reply,
    record_day,
    record_id,
)
from newstide.settings.schema import Period

MOST_HITS = 10_000  # `hits` stops here

_REQUESTS_A_PAGE = 1.03  # finding where each window ends takes two requests


class Search(Reader):
    def __init__(self, client: Client) -> None:
        super().__init__(client)
        self._url = client.source.api_url or ""
        if not self._url.endswith(".json"):
            self._url = nyt.endpoint(client.source, "search/v2/articlesearch.json")

    async def read(
        self, phrases: Sequence[str], first: date, last: date, cursor: dict[str, Any] | None
    ) -> Page:
        window = Cursor.model_validate(cursor) if cursor else Cursor.over(first, last)
        if window.first != first or window.last > last:
            window = Cursor.over(first, last)
        request = window.requests[0].model_copy()
        records, hits = await self._ask(phrases, request)
        window.advance([(record_id(record), record_day(record)) for record in records], hits)
        articles = articles_of_records(records)
        if window.requests:
            known = records and not window.repairing and not request.page
            counts = [(request.first, request.last, hits)] if known else []
            saved = window.model_dump(mode="json")
            return Page(articles, cursor=saved, counts=counts, read=len(window.seen))
        if window.hits and not window.seen:
            raise OutageError(
                f"The {API.name} counts {window.hits:,} hits from {first} to {window.last}, but "
                "keeps giving empty pages. Try again later; what was collected is kept."
            )
        why = f"{window.shortfall:,} of {window.hits:,} hits were not given"
        if window.hits > CAP:
            why += f", as one day has more than the {CAP:,} that a search shows"
        gaps = [(first, window.last, why)] if window.shortfall else []
        return Page(articles, window.last, counts=[(first, window.last, window.hits)], gaps=gaps)

    async def count(self, phrases: Sequence[str], first: date, last: date) -> Sequence[Count]:
        _, hits = await self._ask(phrases, Request(first=first, last=last))
        if not hits:  # a passing fault also gives no hits
            _, hits = await self._ask(phrases, Request(first=first, last=last))
        if hits < MOST_HITS or first == last:
            return [(first, last, hits)]
        middle = first + (last - first) // 2
        early = await self.count(phrases, first, middle)
        return [*early, *(await self.count(phrases, middle + DAY, last))]

    async def output(self, first: date, last: date, period: Period) -> Page:
        last = min(last, end_of(period, first))
        counts = await self.count([], first, last)
        why = f"{MOST_HITS:,} or more articles on one day, past which the API does not count"
        gaps = [(day, day, why) for day, _, hits in counts if hits >= MOST_HITS]
        return Page(through=last, counts=counts, gaps=gaps)

    async def _ask(self, phrases: Sequence[str], request: Request) -> tuple[list[Record], int]:
        parameters: dict[str, str | int] = {
            **_terms(phrases),
            "begin_date": request.first.isoformat().replace("-", ""),
            "end_date": request.last.isoformat().replace("-", ""),
            "sort": request.order,
            "page": request.page,
        }
        return await self.client.get(self._url, lambda reply: _counted(reply.body), parameters)


def _terms(phrases: Sequence[str]) -> dict[str, str]:
    """`q` has no documented OR, so alternatives go in the filter."""
    quoted = ", ".join(f'"{phrase}"' for phrase in phrases)
    if len(phrases) > 1:
        return {"fq": f"Article.body:({quoted}) OR headline.default:({quoted})"}
    return {"q": quoted} if phrases else {}


def _counted(body: bytes) -> tuple[list[Record], int]:
    records, hits = read_reply(json.loads(body))
    if hits is None:
        raise ValueError("no count of hits")
    return records, hits


def _requests(left: Sequence[Work]) -> int:
    return sum(
        len(work.days.pieces(work.period))
        if work.period
        else max(math.ceil(work.hits / PAGE_SIZE * _REQUESTS_A_PAGE), len(work.days.spans()))
        for work in left
    )


API = nyt.nyt_api(
    "NYT Article Search API",
    Search,
    requests=_requests,
    cost_follows_hits=True,
    most_hits=MOST_HITS,
)
