"""A reader whose poll is written as one generator."""

from collections.abc import AsyncIterator
from datetime import date
from typing import Any

from newstide.crawl.days import Span
from newstide.crawl.protocol import Poll, Reader, Refused
from newstide.crawl.xml_files import UnreadableError


class StepwiseReader(Reader):
    """After a failure the steps begin again, from the last state that they yielded."""

    _steps: AsyncIterator[Poll] | None = None

    def steps(self, stored: dict[str, Any], backfill: Span | None) -> AsyncIterator[Poll]:
        raise NotImplementedError

    async def poll(self, state: dict[str, Any], backfill: Span | None) -> Poll:
        steps, self._steps = self._steps or self.steps(state, backfill), None
        try:
            poll = await anext(steps)
        except UnreadableError as error:
            raise Refused(
                f"{self.client.source.name} was not read: {error}. Check its `url`; "
                "`newstide init DIR --site URL` finds a site's feed or sitemap."
            ) from None
        self._steps = steps if poll.more else None
        return poll

    @property
    def wanted(self) -> Span:
        """The days from the first that any query wants to the last."""
        queries = self.client.source.dated_queries
        return min(q.first or date.min for q in queries), max(q.last or date.max for q in queries)
