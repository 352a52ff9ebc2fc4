"""How many requests a key may still make. The count is shared by every process of this user."""

import hashlib
import math
import sqlite3
import time
from datetime import datetime, timedelta
from typing import Self, cast

from platformdirs import user_state_path
from pyrate_limiter import Rate, RateItem, SQLiteBucket

from newstide.errors import NewstideError
from newstide.settings.schema import SourceSettings

FORMAT = 1

_DAY_MS = 86_400_000
# A daily run begins just as yesterday's requests start to expire, and must not give up then.
_LONGEST_WAIT_MS = 30 * 60_000


class QuotaSpent(Exception):
    def __init__(self, until: datetime | None) -> None:
        self.until = until  # None if the API did not say


class Quota:
    """Counts over the last 24 hours, which is safe whenever the API's own day begins."""

    def __init__(self, key: str, source: SourceSettings) -> None:
        folder = user_state_path("newstide", ensure_exists=True) / f"quota-{FORMAT}"
        folder.mkdir(exist_ok=True)
        path = folder / f"{source.kind}-{hashlib.sha256(key.encode()).hexdigest()[:32]}.sqlite"
        gap = math.ceil(1000 * source.seconds_between_requests)
        self._limit = source.per_day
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
        for bucket in (self._pace, self._day):
            bucket.leak(now_ms())
            bucket.conn.close()

    def used(self) -> int:
        self._day.leak(now_ms())
        return self._day.count()

    def spent_until(self) -> datetime | None:
        wait = self._ms_until_a_request_is_free()
        return datetime.now() + timedelta(milliseconds=wait) if wait else None

    def take(self) -> None:
        """Wait for a turn and count one request, or raise QuotaSpent."""
        while True:
            if (wait := self._ms_until_a_request_is_free()) > _LONGEST_WAIT_MS:
                raise QuotaSpent(self.spent_until())
            time.sleep(wait / 1000)
            item = RateItem("request", now_ms())
            if not self._pace.put(item):
                time.sleep(cast(int, self._pace.waiting(item)) / 1000)
            elif self._day.put(item):
                return

    def _ms_until_a_request_is_free(self) -> int:
        oldest = self._day.peek(self._limit - 1)
        return max(oldest.timestamp + _DAY_MS - now_ms(), 0) if oldest else 0


def now_ms() -> int:
    return time.time_ns() // 1_000_000
