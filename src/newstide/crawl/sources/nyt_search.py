"""The New York Times's Article Search API, which looks in whole articles, ten hits a request."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import Any

from pydantic import BaseModel

from newstide.crawl import nyt
from newstide.crawl.date_cursor import CAP, PAGE_SIZE, Cursor, Request
from newstide.crawl.days import DAY, end_of
from newstide.crawl.matching import spellings
from newstide.crawl.protocol import Client, Count, Gap, Page, Reader, Work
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


Terms = Mapping[str, str]


class _Alternatives(BaseModel):
    """The progress through a window of a query that has several phrases.

    One filter finds them all, but only where `Article.body` is filled, which is not known of every
    year. So each window tests the filter first, and is read phrase by phrase if that falls short.
    """

    first: date
    last: date
    single_hits: list[int] = []  # of each phrase
    filter_holds: bool | None = None
    phrase: int = 0
    start: date  # of the days that are left of this phrase, or of the filter
    cursor: dict[str, Any] | None
    hits: int
    read: int = 0
    gaps: list[Gap]


class Search(Reader):
    def __init__(self, client: Client) -> None:
        super().__init__(client)
        self._url = client.source.api_url or ""
        if not self._url.endswith(".json"):
            self._url = nyt.endpoint(client.source, "search/v2/articlesearch.json")

    async def read(
        self, phrases: Sequence[str], first: date, last: date, cursor: dict[str, Any] | None
    ) -> Page:
        phrases = spellings(phrases)
        if cursor and "single_hits" in cursor:
            held, cursor = _Alternatives.model_validate(cursor), None
            if held.first == first and held.last <= last:
                return await self._read_alternatives(phrases, held)
        page = await self._read_window(_terms(phrases), first, last, cursor)
        window = page.cursor and Cursor.model_validate(page.cursor)
        if len(phrases) < 2 or (window and not window.seen):  # its end is still being sought
            return page
        _, end, hits = (first, window.last, window.hits) if window else page.counts[0]
        start = first if window else end + DAY
        held = _Alternatives(
            first=first, last=end, start=start, cursor=page.cursor, hits=hits, gaps=[*page.gaps]
        )
        return replace(page, through=None, cursor=held.model_dump(mode="json"))

    async def _read_alternatives(self, phrases: Sequence[str], held: _Alternatives) -> Page:
        page, passes = Page(), [phrases] if held.filter_holds else [[phrase] for phrase in phrases]
        if held.filter_holds is None:
            await self._test_filter(phrases, held)
        else:
            terms = _terms(passes[held.phrase])
            page = await self._read_window(terms, held.start, held.last, held.cursor)
            held.cursor = page.cursor
            if page.through:
                held.start, held.read = page.through + DAY, held.read + page.counts[0][2]
                held.gaps += page.gaps
        if held.filter_holds is not None and held.start > held.last:
            held.phrase, held.start = held.phrase + 1, held.first
        counts = [(held.first, held.last, held.hits)]
        if held.phrase == (1 if held.filter_holds else len(phrases)):
            return Page(page.articles, held.last, counts=counts, gaps=held.gaps)
        saved = held.model_dump(mode="json")
        return Page(page.articles, cursor=saved, counts=counts, read=held.read + page.read)

    async def _test_filter(self, phrases: Sequence[str], held: _Alternatives) -> None:
        """Count one more phrase or, at last, what the filter finds of the commonest."""
        days = held.first, held.last
        if len(held.single_hits) < len(phrases):
            phrase = phrases[len(held.single_hits)]
            held.single_hits.append(await self._hits(_terms([phrase]), *days))
            return
        most, commonest = max(zip(held.single_hits, phrases, strict=True))
        # The others' hits could hide a loss. Named twice, the phrase goes through the same filter.
        held.filter_holds = most <= held.hits and (
            not most or most <= await self._hits(_terms([commonest] * 2), *days)
        )
        if not held.filter_holds:
            held.start, held.cursor, held.gaps = held.first, None, []
            held.hits = sum(held.single_hits)

    async def _read_window(
        self, terms: Terms, first: date, last: date, cursor: dict[str, Any] | None
    ) -> Page:
        window = Cursor.model_validate(cursor) if cursor else Cursor.over(first, last)
        if window.first != first or window.last > last:
            window = Cursor.over(first, last)
        request = window.requests[0].model_copy()
        records, hits = await self._ask(terms, request)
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
        counts = await self._counts(_terms(phrases := spellings(phrases)), first, last)
        if len(phrases) > 1 and await self._hits(_terms(phrases[:1]), first, last) > _sum(counts):
            each = [_sum(await self._counts(_terms([phrase]), first, last)) for phrase in phrases]
            return [(first, last, sum(each))]
        return counts

    async def _counts(self, terms: Terms, first: date, last: date) -> list[Count]:
        if (hits := await self._hits(terms, first, last)) < MOST_HITS or first == last:
            return [(first, last, hits)]
        middle = first + (last - first) // 2
        early = await self._counts(terms, first, middle)
        return early + await self._counts(terms, middle + DAY, last)

    async def _hits(self, terms: Terms, first: date, last: date) -> int:
        """A transient fault also gives no hits, so a count of zero is asked for twice."""
        request = Request(first=first, last=last)
        return (await self._ask(terms, request))[1] or (await self._ask(terms, request))[1]

    async def output(self, first: date, last: date, period: Period) -> Page:
        last = min(last, end_of(period, first))
        counts = await self._counts({}, first, last)
        why = f"{MOST_HITS:,} or more articles on one day, past which the API does not count"
        gaps = [(day, day, why) for day, _, hits in counts if hits >= MOST_HITS]
        return Page(through=last, counts=counts, gaps=gaps)

    async def _ask(self, terms: Terms, request: Request) -> tuple[list[Record], int]:
        parameters: dict[str, str | int] = {
            **terms,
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


def _sum(counts: Sequence[Count]) -> int:
    return sum(hits for *_, hits in counts)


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
