"""Read all the queries of one source at once, under its one limiter."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from copy import deepcopy
from datetime import date, datetime
from functools import partial
from typing import TYPE_CHECKING, Self

from newstide.crawl.days import Days, end_of
from newstide.crawl.estimate import open_quota, uncounted
from newstide.crawl.protocol import Client, Page, QuotaSpent, Reader, Refused
from newstide.crawl.recorder import Recorder
from newstide.crawl.streams import QueryStream
from newstide.settings.schema import SourceSettings

if TYPE_CHECKING:
    from newstide.crawl.site_client import ClientPool

_LARGE_CRAWL = 3000  # hits; counting a smaller crawl would add too much to its cost


class SourceCrawler:
    def __init__(self, recorder: Recorder, name: str, web: Callable[[], "ClientPool"]) -> None:
        self._recorder, self._plan, self._name, self._web = recorder, recorder.plan, name, web
        self._streams, self._job = recorder.plan.streams_of(name), recorder.plan.jobs[name]
        self._api = self._streams[0].api
        until = self._job.paused_until
        self.spent = QuotaSpent(until) if until and until > datetime.now() else None
        self._connections = AsyncExitStack()
        self._readers: dict[str, Reader] = {}  # by the stream's key
        self._is_large = self._has_counted = False

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._connections.aclose()

    async def read(self, within: Days | None = None) -> None:
        """Read what is left, or the part of it `within` some days, until the quota is spent."""
        await self._until_spent(self._find_start)
        await self._until_spent(self._poll)
        if not self._api.searches:
            return
        left = Days.union(stream.left for stream in self._streams)
        if within is not None:
            left &= within
            self._has_counted = True  # counts serve the estimate of a whole crawl only
        for days in self._batches(left):
            while not self.spent and any(stream.left & days for stream in self._streams):
                await self._for_each_stream(partial(self._read_stream, days))
                if self._should_count:
                    await self.count()

    async def count(self) -> None:
        """Ask how many hits lie on the days for which that is not known."""
        self._has_counted = True
        await self._until_spent(self._find_start)
        if not self.spent and any(map(uncounted, self._streams)):
            await self._for_each_stream(self._count_stream)

    @property
    def _should_count(self) -> bool:
        """A large crawl is counted early, so that a pause can say when it will finish."""
        return self._is_large and not self._has_counted

    def _batches(self, left: Days) -> list[Days]:
        """Split the days into sets that all queries finish together, the training window first."""
        training = self._plan.training_days
        if not (period := self._api.reply_period):
            return [left & training, left - training]
        by_reply: dict[date, Days] = {}
        for first, last in left.pieces(period):
            end = end_of(period, first)
            by_reply[end] = by_reply.get(end, Days()) | Days.between(first, last)
        return sorted(by_reply.values(), key=lambda days: not days & training)

    async def _until_spent(self, work: Callable[[], Awaitable[None]]) -> None:
        try:
            if not self.spent:
                await work()
        except QuotaSpent as spent:
            self.spent = spent

    async def _for_each_stream(self, work: Callable[[QueryStream], Awaitable[None]]) -> None:
        """A failure cancels the other streams. A spent quota lets their replies be stored."""
        await self._connect()
        try:
            async with asyncio.TaskGroup() as group:
                for stream in self._streams:
                    group.create_task(self._until_spent(partial(work, stream)))
        except ExceptionGroup as failures:
            first = failures.exceptions[0]
            raise first from first.__cause__

    async def _connect(self) -> Reader:
        """Connect on first use, so that a source with nothing to read needs no key."""
        if not self._readers:
            client_for = await self._clients()
            by_settings: dict[str, Reader] = {}
            for stream in self._streams:
                settings = stream.source.model_dump_json(exclude={"queries"})
                if settings not in by_settings:
                    by_settings[settings] = self._api.reader(client_for(stream.source))
                self._readers[stream.key] = by_settings[settings]
        return self._readers[self._streams[0].key]

    async def _clients(self) -> Callable[[SourceSettings], Client]:
        from newstide.crawl.api_client import ApiClient, http_client
        from newstide.crawl.quota import RateLimiter
        from newstide.crawl.site_client import SiteClient

        self._api.required_key()
        enter, limiter = self._connections.enter_async_context, None
        if quota := await asyncio.to_thread(open_quota, self._plan, self._name):
            self._connections.push_async_callback(asyncio.to_thread, quota.close)
            limiter = RateLimiter(quota)
        if self._api.key and limiter:
            return partial(ApiClient, self._api, await enter(http_client()), limiter)
        web = self._web()
        return partial(SiteClient, await enter(web.connect()), web.settings.retries, limiter)

    async def _find_start(self) -> None:
        if self._api.searches and any(stream.range_unknown for stream in self._streams):
            earliest = await (await self._connect()).earliest()
            await self._recorder.run(self._recorder.record_start, self._name, earliest)

    async def _poll(self) -> None:
        while self._job.poll_due:
            reader = await self._connect()
            poll = await reader.poll(deepcopy(self._job.state), self._job.backfill)
            await self._recorder.run(self._recorder.record_poll, self._name, poll)

    async def _read_stream(self, days: Days, stream: QueryStream) -> None:
        while (left := stream.left & days) and not self._should_count:
            first, last = left.spans()[0]
            page = await self._next_page(stream, first, last)
            if stream.cost_follows_hits:
                self._is_large |= any(hits >= _LARGE_CRAWL for *_, hits in page.counts)
            await self._recorder.run(self._recorder.record_page, stream, first, page)

    async def _count_stream(self, stream: QueryStream) -> None:
        for span in uncounted(stream).spans():
            counts = await self._readers[stream.key].count(stream.phrases, *span)
            await self._recorder.run(self._recorder.record_counts, stream, list(counts))

    async def _next_page(self, stream: QueryStream, first: date, last: date) -> Page:
        reader = self._readers[stream.key]
        if not stream.period:
            cursor, _ = stream.checkpoint.cursors.get(first, (None, 0))
            return await reader.read(stream.phrases, first, last, cursor)
        try:
            return await reader.output(first, last, stream.period)
        except Refused as refusal:
            if refusal.status != 400:
                raise
            # The articles matter more than their denominator.
            return Page(through=last, gaps=[(first, last, "the API would not count these days")])
