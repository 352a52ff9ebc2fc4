"""The records that the New York Times's Search and Archive APIs give, in the shape of any era."""

import html
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import Any

import polars as pl

from newstide.files.dates import iso_day
from newstide.files.records import column_of_values
from newstide.files.urls import canonical_url
from newstide.stores.articles import GIVEN, digest

Record = Mapping[str, Any]

OUTLET = "The New York Times"
_FIELDS = ("id", "date", "title", "url", "source", "section", "summary", "tags")
_OTHER_FIELDS = (
    *("subsection_name", "document_type", "type_of_material", "print_section", "print_page"),
    "word_count",
)


def articles_of_records(records: Iterable[Record]) -> pl.DataFrame:
    """A row of GIVEN columns for each record, in order. What a record lacks is null."""
    return pl.DataFrame([_article(record) | {"origin": "import"} for record in records], GIVEN)


def table_of_records(records: Sequence[Record]) -> pl.DataFrame:
    """Saved records as a table to import, with their other plain fields as further columns."""
    articles = articles_of_records(records).select(_FIELDS)
    others = {name: [record.get(name) for record in records] for name in _OTHER_FIELDS}
    bylines = (record.get("byline") for record in records)
    others["byline"] = [b.get("original") if isinstance(b, dict) else b for b in bylines]
    return articles.with_columns(**{name: column_of_values(v) for name, v in others.items()})


def read_reply(reply: Any) -> tuple[list[Record], int | None]:
    """A reply's records, and its `hits` if it states them. Raises ValueError on anything else."""
    response = reply.get("response") if isinstance(reply, dict) else None
    if not isinstance(response, dict) or not response.keys() & {"docs", "meta", "metadata"}:
        raise ValueError("not a reply of the NYT's APIs")
    records = response.get("docs") or []
    if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
        raise ValueError("`docs` is not a list of records")
    about = response.get("metadata") or response.get("meta")
    hits = about.get("hits") if isinstance(about, dict) else None
    return records, hits if isinstance(hits, int) else None


def record_id(record: Record) -> str:
    if given := record.get("uri") or record.get("_id"):
        return str(given)
    if url := record.get("web_url"):
        return digest(canonical_url(str(url)))
    return digest(repr([record.get("pub_date"), headline(record), *descriptions(record)]))


def record_day(record: Record) -> date | None:
    return iso_day(record.get("pub_date"))


def headline(record: Record) -> str | None:
    given = record.get("headline")
    if isinstance(given, dict):
        return _text(given.get("main")) or _text(given.get("print_headline"))
    return _text(given)


def descriptions(record: Record) -> list[str]:
    """Returns the record's abstract, lead paragraph and snippet, where it has them."""
    texts = (_text(record.get(name)) for name in ("abstract", "lead_paragraph", "snippet"))
    return [text for text in texts if text]


def keywords(record: Record) -> list[str]:
    given = record.get("keywords")
    values = (
        _text(keyword.get("value") if isinstance(keyword, dict) else keyword)
        for keyword in (given if isinstance(given, list) else [])
    )
    return list(dict.fromkeys(filter(None, values)))


def _article(record: Record) -> dict[str, Any]:
    desk = record.get("news_desk") or record.get("desk")
    url = record.get("web_url")
    return {
        "id": record_id(record),
        "date": record_day(record),
        "title": headline(record),
        "url": url.strip() or None if isinstance(url, str) else None,
        "source": _text(record.get("source")) or OUTLET,
        "section": _text(record.get("section_name")) or _text(desk),
        "summary": next(iter(descriptions(record)), None),
        "tags": keywords(record) or None,
    }


def _text(value: object) -> str | None:
    """Strip the HTML entities of older records, and the tags around the words that matched."""
    if not isinstance(value, str):
        return None
    plain = html.unescape(re.sub(r"</?(?:strong|em|b|i|p|br)\s*/?>", "", value))
    return " ".join(plain.encode(errors="replace").decode().split()) or None
