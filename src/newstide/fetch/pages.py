"""Turn a shard of fetched pages into texts, on any machine that can reach the artifacts."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from newstide.extraction.outcomes import NoTextError
from newstide.stores.articles import digest
from newstide.stores.artifacts import Artifacts, Facts, fingerprint

if TYPE_CHECKING:
    from newstide.fetch.visits import Visit

FORMAT = 1

# One row a page. `url` is where the page was found, and `asked` the article's own address.
PAGES = pl.Schema(
    {**dict.fromkeys(["id", "asked", "url", "html"], pl.String()), "archived": pl.Boolean()}
)
TEXTS = pl.Schema(
    {
        **dict.fromkeys(["id", "asked", "outcome", "reason", "text", "title"], pl.String()),
        "date": pl.Date(),
        "archived": pl.Boolean(),
    }
)


def save_pages(artifacts: Artifacts, visits: Sequence["Visit"]) -> str:
    rows = [
        (visit.wanted.id, visit.wanted.url, page.url, page.html, visit.archived)
        for visit in visits
        for page in visit.pages
    ]

    def write(folder: Path) -> Facts:
        pages = pl.DataFrame(rows, PAGES, orient="row")
        pages.write_parquet(folder / "pages.parquet", compression_level=1, statistics=False)
        return {"articles": len(visits)}

    content = [(*row[:3], digest(row[3])) for row in rows]
    return artifacts.make(fingerprint("pages", FORMAT, content), write)


def extracted_key(pages_key: str) -> str:
    return fingerprint("extracted", FORMAT, pages_key)


def extract_shard(artifacts: Artifacts, pages_key: str) -> str:
    def write(folder: Path) -> Facts:
        pages = pl.read_parquet(artifacts.path(pages_key) / "pages.parquet", glob=False)
        rows = []
        for (id_, asked, archived), parts in groupby(
            pages.iter_rows(named=True), lambda page: (page["id"], page["asked"], page["archived"])
        ):
            found = _article([(part["html"], part["url"]) for part in parts])
            rows.append({"id": id_, "asked": asked, "archived": archived, **found})
        pl.DataFrame(rows, TEXTS).write_parquet(folder / "texts.parquet", compression="lz4")
        return {"articles": len(rows)}

    return artifacts.make(extracted_key(pages_key), write)


def read_extracted(artifacts: Artifacts, key: str) -> pl.DataFrame:
    return pl.read_parquet(artifacts.path(key) / "texts.parquet", glob=False)


def _article(pages: Sequence[tuple[str, str]]) -> dict[str, object]:
    from newstide.extraction.extract import extract_pages

    try:
        found = extract_pages(pages)
    except NoTextError as error:
        return {"outcome": error.outcome.value, "reason": error.reason}
    text = found.text or None  # a teaser's too
    described = {"title": found.title, "date": found.date}
    return {"outcome": found.outcome.value, "reason": found.reason, "text": text, **described}
