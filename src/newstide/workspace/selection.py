"""What the select stage wrote: the articles that count, and why each other one does not."""

from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from newstide.analysis.columns import groups, stored_column
from newstide.numeric.arrays import Ints, Sparse
from newstide.settings.schema import ModelSettings
from newstide.workspace import shards
from newstide.workspace.findings import Findings
from newstide.workspace.folder import Workspace
from newstide.workspace.reader import ArtifactReader

if TYPE_CHECKING:
    from newstide.analysis.spikes import Spike

_ARTICLES = "articles.parquet"
ROW_GROUP = 16_000  # articles, which `Selection.scan` reads at a time


def checksum(hashes: Ints) -> int:
    """Changes when any of these `row_hashes` does. Their order plays no part."""
    return int(np.bitwise_xor.reduce(hashes))


class Selection(ArtifactReader):
    def is_current(self, workspace: Workspace) -> bool:
        """Whether no article has been added, changed or removed since it was made."""
        store, known = workspace.articles, workspace.known_checksum
        return bool(self.facts["checksum"] == (known or checksum(shards.row_hashes(store.read()))))

    def columns(self, *names: str) -> pl.DataFrame:
        """Only these columns of `articles`, without the memory that the others would take."""
        if unread := [name for name in names if name not in self._columns]:
            table = pl.read_parquet(self._folder / _ARTICLES, columns=unread, glob=False)
            self._columns.update(table.to_dict())
        return pl.DataFrame([self._columns[name] for name in names])

    def scan(self) -> pl.LazyFrame:
        """`articles`, for a reader that wants only some rows at a time."""
        return pl.scan_parquet(self._folder / _ARTICLES, glob=False)

    @cached_property
    def _columns(self) -> dict[str, pl.Series]:
        return {}

    @property
    def contents(self) -> pl.Series:
        """A hash of each article's id and words, by which a later run knows it to be unchanged."""
        read = self.columns("id", "source", "title", "summary", "tags", "digest")
        return read.with_columns(pl.col("tags").list.join("\n")).hash_rows().alias("content")

    @cached_property
    def titles(self) -> list[str | None]:
        return self.column("title").to_list()

    @cached_property
    def articles(self) -> pl.DataFrame:
        """The catalogue in date order, with `snippet`, `text_kind`, `row` in the shards, and more.

        `copy_of` is the id of the earliest version of a story that another outlet ran first.
        Each `source` and `section` has its commonest spelling.
        """
        return self.columns(*self.scan().collect_schema())

    def column(self, name: str) -> pl.Series:
        return self.columns(name).to_series()

    def groups(self, column: str) -> pl.Series:
        """Any column of `articles`, standard or the user's, as `analysis.columns.groups` has it."""
        return groups(self.columns(stored_column(column)), column)

    @cached_property
    def stories(self) -> Ints:
        """For each of `articles`, the row of the article that it is a copy of, or its own."""
        copy_of = self.column("copy_of")
        stories = np.arange(len(copy_of), dtype=np.uint32)
        if copy_of.count():
            story = pl.coalesce("copy_of", "id")
            rows = self.columns("id", "copy_of").with_row_index()
            shared = rows.filter(story.is_in(copy_of.drop_nulls().implode()))
            stories[shared["index"]] = shared.select(pl.min("index").over(story)).to_series()
        return stories

    def find_spikes(
        self, weights: Sparse, leading: Sparse, period_of: Ints, overlapping: bool = False
    ) -> list["Spike"]:
        """The spikes of any lines that neither copies nor the mix of outlets explain."""
        from newstide.analysis.outlets import outlets
        from newstide.analysis.spikes import find_spikes

        outlet_of, _ = outlets(self.column("source"), period_of)
        return find_spikes(weights, leading, period_of, self.stories, outlet_of, overlapping)

    @cached_property
    def text_coverage(self) -> pl.DataFrame:
        """Every article that the study looks for, and whether it is `usable`: has enough text."""
        return self._table("text-coverage")

    @cached_property
    def excluded(self) -> pl.DataFrame:
        """`where`, `reason`, the `cause` that reasons are counted by, and a copy's `original`."""
        return self._table("excluded")

    @cached_property
    def repeated_lines(self) -> pl.DataFrame:
        return self._table("repeated-lines")

    @property
    def shards(self) -> list[str]:
        return self.artifacts.parts(self.key, shards.KIND)

    def texts(self, rows: Ints) -> pl.DataFrame:
        """The shards' rows for these of `articles`, in the shards' order."""
        wanted, keys = self.columns("id", "row")[rows], self.shards
        stops = [span.stop for span in shards.spans(self.artifacts, keys)]
        holding = [keys[at] for at in np.unique(np.searchsorted(stops, wanted["row"], "right"))]
        return shards.read_texts(self.artifacts, holding, wanted["id"])

    def signatures(self, rows: Ints) -> Ints:
        """The MinHash signature of these of `articles`, which tells which repeat each other."""
        findings = Findings(self.artifacts, self.artifacts.parts(self.key, "findings"))
        return findings.signatures(self.column("row").to_numpy()[rows])


def training_articles(articles: pl.DataFrame, model: ModelSettings) -> pl.DataFrame:
    """The articles that a fit learns from: each story once, within the training window.

    With no window, undated articles are among them.
    """
    if "copy_of" in articles.columns:  # only a selection knows its copies
        articles = articles.filter(pl.col("copy_of").is_null())
    if not (model.train_from or model.train_to):
        return articles
    window = model.train_from or date.min, model.train_to or date.max
    return articles.filter(pl.col("date").is_between(*window))
