"""The [store], [compute] and [publish] tables."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, StrictInt

from newstide.settings.section import Section


def s3_url(text: str) -> str:
    """`s3://bucket` or `s3://bucket/prefix`, with no slash at the end."""
    url = text.strip().rstrip("/")
    # The text stays out of the message: someone may have put their keys into it.
    if not re.fullmatch(r"s3://[a-z0-9][a-z0-9.-]{1,61}[a-z0-9](/(?!\.\.?(/|$))[^/\\]+)*", url):
        raise ValueError(
            "an S3 location looks like s3://bucket/prefix, with the bucket's name in lower case "
            "and no keys in it"
        )
    return url


def _address(pattern: str, example: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text.strip()):
            raise ValueError(f"the address should look like {example}")
        return text.strip()

    return AfterValidator(check)


S3Url = Annotated[str, AfterValidator(s3_url)]
MongoUrl = Annotated[str, _address(r"mongodb(\+srv)?://.+", "mongodb://host:27017/database")]
DaskUrl = Annotated[str, _address(r"(tcp|tls)://[^/@\s]+:\d+", "tcp://host:8786")]
WebUrl = Annotated[str, _address(r"https?://[^@\s]+", "https://example.org/study/")]


class Store(Section):
    articles: MongoUrl | None = Field(default=None, repr=False)
    artifacts: S3Url | None = None


class Compute(Section):
    fit: Literal["local", "aws-batch"] = "local"
    queue: str = "newstide"
    job_definition: str = "newstide"
    memory_gib: Annotated[StrictInt, Field(ge=1, le=244)] | None = None
    deadline_minutes: Annotated[StrictInt, Field(ge=1, le=7 * 24 * 60)] = 120
    queue_minutes: Annotated[float, Field(gt=0, le=24 * 60)] = 15
    dask: DaskUrl | None = None


class Publish(Section):
    to: S3Url | None = None
    url: WebUrl | None = None
    keep_days: Annotated[StrictInt, Field(ge=0, le=3650)] = 7
