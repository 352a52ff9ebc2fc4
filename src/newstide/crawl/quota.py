"""How many requests a key may still make. The count is shared by every process of this user."""

import asyncio
import hashlib
import math
import sqlite3
import time
from datetime import datetime, timedelta
from typing import Self, cast

from platformdirs import user_state_path
from pyrate_limiter import Rate, RateItem, SQLiteBucket

from newstide.crawl.protocol import Limits, QuotaSpent
from newstide.errors import NewstideError

FORMAT = 1

_DAY_MS = 86_400_000
# A daily run begins just as yesterday's requests start to expire, and must not give up then.
_LONGEST_WAIT_MS = 30 * 60_000


class Quota:
    """Counts requests over the last 24 hours, which is safe whenever the API's own day begins."""

    def __init__(self, kind: str, key: str, limits: Limits) -> None:
        """`key` is the API's key, or the host of a source that has none."""
        self.limits = limits
        folder = user_state_path("newstide", ensure_exists=True) / f"quota-{FORMAT}"
        folder.mkdir(exist_ok=True)
        path = folder / f"{kind}-{hashlib.sha256(key.encode()).hexdigest()[:32]}.sqlite"
        gap = max(math.ceil(1000 * limits.seconds_between_requests), 1)
        self._limit = limits.per_day or 10**9
        rates = {"pace": Rate(1, gap), "day": Rate(self._limit, _DAY_MS)}
        try:
            self._pace, self._day = (
                SQLiteBucket.init_from_file([rate], table, str(path), use_file_lock=True)
                for table, rate in rates.items()
            )
        except sqlite3.DatabaseError as error:
            raise NewstideError(
                f"The count of requests in {path} cannot be opened: {error}. Delete it, and the "
                "count starts again."
            ) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for bucket in (self._pace, self._day):
            bucket.leak(now_ms())
            bucket.close()  # type: ignore[no-untyped-call]

    def used(self) -> int:
        self._day.leak(now_ms())
        return self._day.count()

    def spent_until(self) -> datetime | None:
        wait = self._ms_until_a_request_is_free()
        return datetime.now() + timedelta(milliseconds=wait) if wait else None

    def try_take(self) -> float:
        """Count one request and return 0, or return the seconds to wait, or raise QuotaSpent."""
        while not (wait := self._ms_until_a_request_is_free()):
            item = RateItem("request", now_ms())
            if not self._pace.put(item):
                return max(cast(int, self._pace.waiting(item)), 1) / 1000
            if self._day.put(item):
                return 0
        if wait > _LONGEST_WAIT_MS:
            raise QuotaSpent(self.spent_until())
        return wait / 1000

    def _ms_until_a_request_is_free(self) -> int:
        oldest = self._day.peek(self._limit - 1)
        return max(oldest.timestamp + _DAY_MS - now_ms(), 0) if oldest else 0


class RateLimiter:
    """Lets the concurrent requests of one source go one by one, in the order that they asked."""

    def __init__(self, quota: Quota) -> None:
        self.limits, self._quota = quota.limits, quota
        self._queue = asyncio.Lock()
        self._cooldown_ends = 0.0
        self._spent: QuotaSpent | None = None

    async def request_slot(self) -> None:
        """Wait until one request may be sent, and count it, or raise QuotaSpent."""
        async with self._queue:
            while not self._spent:
                wait = self._cooldown_ends - time.monotonic()
                # In a thread, since another process may hold the count's file lock.
                if wait <= 0 and not (wait := await asyncio.to_thread(self._quota.try_take)):
                    return
                await asyncio.sleep(wait)
            raise self._spent

    def cool_down(self, seconds: float) -> None:
        """Hold back every request of the source for this long."""
        self._cooldown_ends = max(self._cooldown_ends, time.monotonic() + seconds)

    def mark_spent(self, spent: QuotaSpent) -> None:
        """Refuse all further requests, because the API says that the quota is spent."""
        self._spent = spent


def now_ms() -> int:
    return time.time_ns() // 1_000_000
