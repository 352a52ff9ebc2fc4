"""The [[sources]] tables."""

from datetime import date
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import Field, StrictInt, field_validator, model_validator

from newstide.settings.section import Section


class Query(Section):
    any: list[str] = Field(min_length=1)  # words or phrases, of which an article needs one
    first: date = Field(alias="from")
    last: date | None = Field(default=None, alias="to")

    @property
    def label(self) -> str:
        return " OR ".join(self.any)

    @field_validator("any", mode="before")
    @classmethod
    def _one_phrase_needs_no_list(cls, phrases: object) -> object:
        return [phrases] if isinstance(phrases, str) else phrases

    @field_validator("any")
    @classmethod
    def _plain_phrases(cls, phrases: list[str]) -> list[str]:
        """Quotes and backslashes are an API's own syntax, and no part of any word."""
        unquoted = str.maketrans(dict.fromkeys('"“”\\', " "))
        plain = [" ".join(phrase.translate(unquoted).split()) for phrase in phrases]
        if not all(any(map(str.isalnum, phrase)) for phrase in plain):
            raise ValueError("each phrase needs a letter or a digit")
        if any({"OR", "AND"} & set(phrase.split()[1:-1]) for phrase in plain):
            raise ValueError('write alternatives as ["a", "b"], without OR or AND')
        return list(dict.fromkeys(plain))

    @model_validator(mode="after")
    def _runs_forwards(self) -> Self:
        if self.last and self.first > self.last:
            raise ValueError("`from` is later than `to`")
        return self


class Source(Section):
    kind: str  # names a module of newstide.crawl.sources
    queries: list[Query] = Field(min_length=1)
    api_url: str | None = None
    per_minute: float = Field(default=5, ge=0.001, allow_inf_nan=False)
    per_day: Annotated[StrictInt, Field(ge=1, le=10**9)] = 500
    overlap_days: Annotated[StrictInt, Field(ge=0, le=3650)] = 14

    @property
    def seconds_between_requests(self) -> float:
        """With a second a minute to spare, since requests do not all travel equally fast."""
        return 61 / self.per_minute

    @field_validator("api_url")
    @classmethod
    def _plain_address(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("write an address such as https://api.nytimes.com")
        if parts.query or parts.username:
            raise ValueError("leave out any key or password; the key comes from the environment")
        return url.rstrip("/")
