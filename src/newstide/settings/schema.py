"""All of study.toml, table by table, in the file's order."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit
from zlib import crc32

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    StrictFloat,
    StrictInt,
    field_validator,
    model_validator,
)

FORMAT = 1


class Section(BaseModel):
    """What every table has in common."""

    # Inputs stay out of errors, because a setting may hold a password.
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)


class QuerySettings(Section):
    any: list[str] = Field(min_length=1)  # words or phrases, of which an article needs one
    first: date | None = Field(default=None, alias="from")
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
        if self.first and self.last and self.first > self.last:
            raise ValueError("`from` is later than `to`")
        return self


DirectoryEntry = StrictInt | Annotated[str, Field(pattern=r"\S")]  # Media Cloud's id, or a name
OnConflict = Literal["stop", "skip", "replace", "keep-both"]


class SourceSettings(Section):
    kind: str  # names a module of newstide.crawl.sources
    url: str | None = None
    outlets: list[DirectoryEntry] = Field(default_factory=list)
    collections: list[DirectoryEntry] = Field(default_factory=list)
    queries: list[QuerySettings] = Field(default_factory=list)  # with none, every article
    first: date | None = Field(default=None, alias="from")
    last: date | None = Field(default=None, alias="to")
    api_url: str | None = None
    # Each kind has its own defaults for these.
    per_minute: Annotated[float, Field(ge=0.001, allow_inf_nan=False)] | None = None
    per_day: Annotated[StrictInt, Field(ge=1, le=10**9)] | None = None
    overlap_days: Annotated[StrictInt, Field(ge=0, le=3650)] | None = None
    poll_minutes: Annotated[StrictInt, Field(ge=0, le=10**6)] | None = None
    # A folder, and the options of its imports.
    path: Annotated[str, Field(pattern=r"^[^\x00]+$")] | None = None
    columns: dict[str, str] | None = None
    encoding: str | None = None
    date_format: str | None = None
    pattern: str | None = None
    on_conflict: OnConflict | None = None

    @property
    def host(self) -> str:
        return urlsplit(self.url or "").netloc.lower().removeprefix("www.")

    @property
    def address(self) -> str:
        """What tells it from other sources of its kind. A query may hold a token, so is hashed."""
        if self.path:
            return self.path
        if listed := [*map(str, self.outlets), *(f"collection {c}" for c in self.collections)]:
            return ", ".join(sorted(listed))
        parts = urlsplit(self.url or "")
        mark = f" #{crc32(parts.query.encode()):08x}" if parts.query else ""
        return self.host + parts.path.rstrip("/") + mark

    @property
    def name(self) -> str:
        return f"{self.kind} {self.address}".strip()

    @property
    def label(self) -> str:
        """What stands for a query's label when every article is wanted."""
        return f"all of {self.address or self.kind}"

    def label_of(self, query: QuerySettings) -> str:
        """What marks the articles that this query finds here, and not at another source."""
        if not query.any:
            return self.label
        return f"{query.label} at {self.address}" if self.address else query.label

    @property
    def dated_queries(self) -> list[QuerySettings]:
        """The queries, within the source's own dates. With none, one that has no phrases."""
        return [
            query.model_copy(
                update={
                    "first": max(filter(None, [query.first, self.first]), default=None),
                    "last": min(filter(None, [query.last, self.last]), default=None),
                }
            )
            for query in self.queries or [QuerySettings.model_construct(any=[])]
        ]

    @model_validator(mode="after")
    def _runs_forwards(self) -> Self:
        if any(q.first and q.last and q.first > q.last for q in self.dated_queries):
            raise ValueError("`from` is later than `to`")
        return self

    @field_validator("outlets", "collections", mode="before")
    @classmethod
    def _one_needs_no_list(cls, entries: object) -> object:
        return entries if isinstance(entries, list) else [entries]

    @field_validator("url")
    @classmethod
    def _web_address(cls, written: str) -> str:
        url = written.strip() if "://" in written else f"https://{written.strip()}"
        parts = urlsplit(url)
        is_web = parts.scheme in ("http", "https") and parts.port != 0
        if not is_web or not re.fullmatch(r"[\w.:-]+", parts.hostname or ""):
            raise ValueError("write an address such as https://courier.example")
        if parts.username:
            raise ValueError("leave out the name and password; only open sites can be read")
        return url

    @field_validator("api_url")
    @classmethod
    def _plain_address(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("write an address such as https://api.nytimes.com")
        if parts.query or parts.username:
            raise ValueError("leave out any key or password; the key comes from the environment")
        return url.rstrip("/")


def _host(written: str) -> str:
    """`host` or `host:port`, also from a pasted address."""
    host = re.sub(r"^https?://|/$", "", written.strip().lower())
    if re.fullmatch(r"[0-9a-f]*:[0-9a-f]*:[0-9a-f:.]*", host):
        return f"[{host}]"
    if not re.fullmatch(r"(?:[\w.-]+|\[[0-9a-f:.]+\])(?::\d+)?", host):
        raise ValueError('name each host in full, as in ["archive.internal", "127.0.0.1:8000"]')
    return host


class FetchSettings(Section):
    enabled: bool = True
    allow_hosts: list[Annotated[str, AfterValidator(_host)]] = Field(default_factory=list)
    contact: str = Field("", pattern=r"^[ -~]*$")  # goes into the user agent
    concurrency: int = Field(16, ge=1, le=256)
    delay: float = Field(1, ge=0, le=120)
    timeout: float = Field(30, gt=0, le=3600)
    retries: int = Field(2, ge=0, le=10)
    use_proxy: bool = False
    wayback: bool = False
    wayback_url: str = Field("https://web.archive.org", pattern=r"^https?://[^\s@]+$")


MOST_TOPICS = 2000
ModelKind = Literal["nmf", "lda", "embedding"]  # each names a folder of newstide.models
Period = Literal["day", "week", "month", "quarter", "year"]
Measure = Literal["share", "top3"]
Denominator = Literal["corpus", "none", "outlet"]
TextKind = Literal["full", "abstract", "headline"]
Count = Annotated[StrictInt, Field(ge=1)]
CountOrShare = Count | Annotated[StrictFloat, Field(ge=0, le=1)]


class TextSettings(Section):
    language: str = "auto"
    kind: TextKind | Literal["auto"] = "auto"
    min_words: Annotated[StrictInt, Field(ge=0)] = 1
    passages: Annotated[StrictInt, Field(ge=20)] | Literal["auto", False] = "auto"  # words in each
    lemmas: bool = True
    stop_words: list[str] = Field(default_factory=list)
    keep_words: list[str] = Field(default_factory=list)
    ngrams: Annotated[Count, Field(le=5)] = 2
    max_terms: Count = 100_000
    min_df: CountOrShare | None = None
    max_df: CountOrShare | None = None
    sublinear_tf: bool | None = None
    idf_power: Annotated[StrictFloat, Field(ge=0, le=4)] | None = None
    drop_duplicates: bool = True
    drop_repeated_lines: bool = True

    @field_validator("passages", mode="wrap")
    @classmethod
    def _one_message(cls, value: object, check: Callable[[object], object]) -> object:
        with suppress(ValueError):
            if type(checked := check(value)) is type(value):  # pydantic takes 0 for false
                return checked
        raise ValueError('write "auto", false, or a number of words from 20 up')


class ModelSettings(Section):
    kind: ModelKind | Literal["auto"] = "auto"
    topics: Annotated[Count, Field(le=MOST_TOPICS)] | None = None
    seed: Annotated[StrictInt, Field(ge=0)] = 0
    train_from: date | None = None
    train_to: date | None = None

    @model_validator(mode="after")
    def _window_runs_forwards(self) -> Self:
        if self.train_from and self.train_to and self.train_from > self.train_to:
            raise ValueError("train_from is later than train_to")
        return self


class TimelineSettings(Section):
    period: Period | None = None
    smooth: Count = 1
    measure: Measure = "share"
    denominator: Denominator = "corpus"
    totals: str | None = None
    groups: list[str] = Field(default_factory=list)  # the user's columns that the site publishes

    @property
    def chosen_smooth(self) -> int | None:
        """`smooth`, if study.toml gives it. Otherwise charts are smoothed to suit the volume."""
        return self.smooth if "smooth" in self.model_fields_set else None


class SubjectSettings(Section):
    query: Annotated[str, Field(pattern=r"\S")] | None = None
    about: Annotated[str, Field(pattern=r"\w")] | None = None

    @model_validator(mode="after")
    def _says_what_it_is(self) -> Self:
        if not (self.query or self.about):
            raise ValueError("a subject needs `query`, `about`, or both")
        return self


EMBED_MODEL = "Xenova/all-MiniLM-L6-v2"


class LabelSettings(Section):
    categories: str = "categories.toml"
    other: bool = True
    embed: bool = False
    embed_model: str = EMBED_MODEL  # a name on the Hugging Face hub, or a folder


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


class StoreSettings(Section):
    articles: MongoUrl | None = Field(default=None, repr=False)
    artifacts: S3Url | None = None


class ComputeSettings(Section):
    fit: Literal["local", "aws-batch"] = "local"
    queue: str = "newstide"
    job_definition: str = "newstide"
    memory_gib: Annotated[StrictInt, Field(ge=1, le=244)] | None = None
    deadline_minutes: Annotated[StrictInt, Field(ge=1, le=7 * 24 * 60)] = 120
    queue_minutes: Annotated[float, Field(gt=0, le=24 * 60)] = 15
    dask: DaskUrl | None = None


class SiteSettings(Section):
    snippets: bool = True
    words: bool = True  # publish how many articles use each term
    # The least time between two builds by scheduled polls.
    rebuild_minutes: Annotated[StrictInt, Field(ge=0, le=10**6)] = 60


class PublishSettings(Section):
    to: S3Url | None = None
    url: WebUrl | None = None
    keep_days: Annotated[StrictInt, Field(ge=0, le=3650)] = 7


class Settings(Section):
    format: int = FORMAT
    title: str = "Topics over time"
    description: str = ""
    sources: list[SourceSettings] = Field(default_factory=list)
    fetch: FetchSettings = FetchSettings()
    text: TextSettings = TextSettings()
    model: ModelSettings = ModelSettings()
    timeline: TimelineSettings = TimelineSettings()
    subjects: dict[str, SubjectSettings] = Field(default_factory=dict)
    label: LabelSettings = LabelSettings()
    store: StoreSettings = StoreSettings()
    compute: ComputeSettings = ComputeSettings()
    site: SiteSettings = SiteSettings()
    publish: PublishSettings = PublishSettings()
