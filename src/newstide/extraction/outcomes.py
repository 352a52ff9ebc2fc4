"""How the attempt to get an article's text can end."""

from enum import StrEnum

from newstide.errors import NewstideError


class Outcome(StrEnum):
    FETCHED = "fetched"
    BLOCKED = "blocked"  # a refusal or a challenge page
    DISALLOWED = "disallowed"  # by robots.txt
    TEASER = "teaser"
    NOT_ARTICLE = "not an article"
    GONE = "gone"
    TOO_LARGE = "too large"
    BAD_URL = "bad address"
    PRIVATE = "private address"
    FAILED = "failed"  # may work another time
    POSTPONED = "postponed"  # not asked for, because its host is being left alone


class NoTextError(NewstideError):
    """Says why one page gives no article. It never stops a run."""

    def __init__(
        self, outcome: Outcome, reason: str, host: str | None = None, status: int = 0
    ) -> None:
        super().__init__(outcome, reason)
        self.outcome, self.reason = outcome, reason
        self.host = host  # for POSTPONED, the host that is being left alone
        self.status = status  # of the HTTP reply, if that is the reason

    def __str__(self) -> str:
        return self.reason
