"""What the select stage wrote: the articles that count, and why each other one does not."""

from datetime import date
from functools import cached_property

import polars as pl

from newstide.numeric.arrays import Ints
from newstide.settings.schema import ModelSettings
from newstide.workspace import shards
from newstide.workspace.findings import Findings
from newstide.workspace.reader import ArtifactReader


class Selection(ArtifactReader):
    @cached_property
    def articles(self) -> pl.DataFrame:
        """The catalogue in date order, with `snippet`, `text_kind` and `row` in the shards."""
        return self._table("articles")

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

    @property
    def signatures(self) -> Ints:
        """For telling which of `articles` repeat each other."""
        findings = Findings(self.artifacts, self.artifacts.parts(self.key, "findings"))
        return findings.signatures.take(self.articles["row"].to_numpy(), 0)


def training_articles(articles: pl.DataFrame, model: ModelSettings) -> pl.DataFrame:
    """With no window, every article, dated or not."""
    if not (model.train_from or model.train_to):
        return articles
    window = model.train_from or date.min, model.train_to or date.max
    return articles.filter(pl.col("date").is_between(*window))
