"""The documents to be labelled, which are the rows of a list or a study's articles."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from newstide.analysis.spellings import GROUP_COLUMNS
from newstide.analysis.text_kinds import KIND_NAMES, body, has, richest_kind
from newstide.errors import NewstideError
from newstide.files.dates import read_dates
from newstide.labelling.job import page_ids
from newstide.labelling.url_lists import UrlList
from newstide.settings.schema import TextKind
from newstide.stages.fetch import fetch_outcomes
from newstide.stores.articles import digest
from newstide.text.cleaning import modelled_text, no_lines
from newstide.workspace.folder import Workspace

_ROWS_AT_A_TIME = 20_000


@dataclass(frozen=True)
class Documents:
    """A table to label, and the means to read each row's text.

    `own` has the user's columns, which the output repeats. `rows` has, for each of its rows: `row`,
    `id`, `url`, `title`, `date`, `precision`, and either `content`, a digest of the text, or the
    `reason` that there is no text.

    A list's `rows` hold the `body` too. A study's bodies are read from its store as needed.
    """

    own: pl.DataFrame
    rows: pl.DataFrame
    workspace: Workspace
    kind: TextKind = "full"

    @property
    def distinct(self) -> pl.DataFrame:
        """Return the first row of each distinct text."""
        return self.rows.drop_nulls("content").unique("content", keep="first", maintain_order=True)

    def texts(self, rows: pl.DataFrame) -> list[str]:
        return [text for texts in self.batches(rows) for text in texts]

    def batches(self, rows: pl.DataFrame) -> Iterator[list[str]]:
        for part in rows.iter_slices(_ROWS_AT_A_TIME):
            if "body" not in part.columns:
                stored = self.workspace.articles.read(part["id"].to_list(), self.kind == "full")
                bodies = stored.select("id", body=body(self.kind))
                part = part.join(bodies, "id", maintain_order="left")
            yield modelled_text(part, no_lines()).to_list()


def labelled_kind(workspace: Workspace) -> TextKind:
    """The kind of text by which a study's articles are labelled."""
    if (chosen := workspace.settings.text.kind) != "auto":
        return chosen
    columns = ["date", "precision", "digest", "summary", "title", *GROUP_COLUMNS]
    return richest_kind(workspace.articles.read_columns(columns))


def of_study(
    workspace: Workspace, ids: list[str] | None = None, kind: TextKind | None = None
) -> Documents:
    """All its articles or only some, by the given `kind` of text or else by the study's."""
    catalogue = workspace.articles.read(ids).sort("date", "id", nulls_last=True)
    if catalogue.is_empty() and ids is None:
        raise NewstideError(
            "The study has no articles. Add some with `newstide import FILE...`, or label a list "
            "with `newstide label urls.csv`."
        )
    kind = kind or labelled_kind(workspace)
    content = pl.struct(pl.lit(kind), "title", "summary", "tags", "digest").struct.json_encode()
    rows = catalogue.join(_failures(workspace, "id"), "id", "left", maintain_order="left").select(
        *("id", "url", "title", "date", "precision"),
        content=pl.when(has(kind)).then(_digests(content)),
        reason=pl.when(~has(kind)).then(pl.col("failure").fill_null(f"no {KIND_NAMES[kind]}")),
    )
    own = catalogue.select("id", "date", "title", "url", "source", "section")
    return Documents(own, rows.with_row_index("row"), workspace, kind)


def of_list(listed: UrlList, pages: Workspace) -> Documents:
    """Give each row of a list its own text if it has one, and otherwise its fetched page's."""
    given = pl.DataFrame([listed.field(name) for name in ("id", "url", "title", "text")])
    given = given.with_columns(page_ids(given["url"]))
    fetched = pages.articles.read(given["page"].drop_nulls().unique().to_list(), with_text=True)
    fetched = fetched.select("date", "precision", page="id", headline="title", fetched="text")
    text = pl.coalesce("text", "fetched")
    rows = (
        given.join(fetched, "page", "left", maintain_order="left")
        .join(_failures(pages, "page"), "page", "left", maintain_order="left")
        .with_columns(body=text, title=pl.coalesce("headline", "title"))
        .with_columns(content=_digests(pl.col("title").fill_null("") + "\n" + pl.col("body")))
        .select(
            pl.coalesce("id", "page", "content"),
            *("url", "title", "date", "precision", "body", "content"),
            reason=pl.when(pl.col("body").is_not_null())
            .then(None)
            .when(pl.col("url").is_null())
            .then(pl.lit("no address"))
            .otherwise(pl.col("failure").fill_null("not fetched")),
        )
    )
    return Documents(listed.table.rows, rows.with_row_index("row"), pages)


def with_listed_dates(rows: pl.DataFrame, listed: UrlList) -> pl.DataFrame:
    """Replace the dates found on the pages with the list's own, where it has them."""
    if "date" not in listed.named:
        return rows
    try:
        dates = read_dates(listed.table.rows[listed.named["date"]])
    except NewstideError:
        raise NewstideError("The list's dates are ambiguous. Write them as 2001-09-11.") from None
    is_listed = dates["date"].is_not_null()
    return rows.with_columns(
        dates[name].zip_with(is_listed, rows[name]) for name in ("date", "precision")
    )


def _failures(workspace: Workspace, key: str) -> pl.DataFrame:
    failure = pl.concat_str("outcome", "reason", separator=": ", ignore_nulls=True)
    return fetch_outcomes(workspace).select(pl.col("id").alias(key), failure=failure)


def _digests(texts: pl.Expr) -> pl.Expr:
    return texts.map_elements(digest, pl.String)
