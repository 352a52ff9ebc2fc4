"""What the timeseries stage wrote: the curated topics over time."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import polars as pl
from scipy import sparse

from newstide.analysis.filters import EVERY_ARTICLE, ArticleFilter
from newstide.analysis.line_names import find_line
from newstide.analysis.lines import Lines
from newstide.analysis.spikes import Spike
from newstide.analysis.views import View
from newstide.numeric.arrays import Bools, Ints, Sparse
from newstide.settings.schema import TimelineSettings
from newstide.workspace.reader import ArtifactReader
from newstide.workspace.scores import Scores


class Series(ArtifactReader):
    """A timeseries artifact. Matrices have a row for each article and a column for each topic."""

    @cached_property
    def settings(self) -> TimelineSettings:
        """[timeline], with `period` resolved, and `groups` spelt as the columns are."""
        return TimelineSettings.model_validate(self.facts["timeline"])

    @cached_property
    def scores(self) -> Scores:
        return Scores(self.artifacts, self.artifacts.parts(self.key, "score")[0])

    @property
    def articles(self) -> pl.DataFrame:
        return self.scores.selection.articles

    @cached_property
    def topics(self) -> pl.DataFrame:
        """After merges, dropped ones included: topic, name, keep, kind, terms, weights, best."""
        return self._table("topics")

    @cached_property
    def model_topics(self) -> pl.DataFrame:
        """Before merges: topic, name, keep, and the `target` that it is part of, often itself."""
        return self._table("model-topics")

    @cached_property
    def periods(self) -> pl.DataFrame:
        """period, start, end, articles, status, and the `outlet`'s total where it is known."""
        return self._table("periods")

    @cached_property
    def spikes(self) -> pl.DataFrame:
        """Those of the kept topics, as `Lines.spikes`, with `topic` and `name`."""
        return self._table("spikes")

    @cached_property
    def period_of(self) -> Ints:
        """Each article's row in `periods`, or -1 if it is undated or outlying."""
        rows: Ints = np.load(self._folder / "period-of.npy")
        return rows

    @cached_property
    def tested_in(self) -> Ints:
        """`period_of`, but -1 in the periods that can have no spike."""
        rows: Ints = np.load(self._folder / "tested-in.npy")
        return rows

    @cached_property
    def outlying(self) -> pl.DataFrame:
        """The rows of `articles` that are off the timeline for a date far outside the rest."""
        rows: Ints = np.load(self._folder / "outlying-rows.npy")
        return self.articles[rows]

    @cached_property
    def weights(self) -> Sparse:
        """The weights after merges. With no merge, they are read from `scores` and not stored."""
        is_stored = (self._folder / "weights.npz").exists()
        return self._matrix("weights") if is_stored else self.scores.weights

    @cached_property
    def leading(self) -> Sparse:
        """One where a topic has one of the article's three highest weights."""
        return self._matrix("leading")

    @cached_property
    def lines(self) -> Lines:
        """The kept topics."""
        return Lines.of_topics(
            self.topics, self.weights, self.leading, self._matrix("top3"), self.spikes
        )

    def described(
        self, lines: Lines, strength: Sparse, only: ArticleFilter = EVERY_ARTICLE
    ) -> Lines:
        """Any lines, with their spikes and best articles found among `only` some articles.

        Dates choose among the best articles, but do not shorten the spikes' baselines.
        """
        from newstide.workspace.line_tables import best_articles, spike_table

        articles = self.articles if only else self.scores.selection.columns("date")
        chosen = only.has_values(articles)
        strength = _only_rows(strength, chosen & only.within_dates(articles)).tocsc()
        spikes = spike_table(
            self.scores,
            lines.table["id"],
            _only_rows(lines.weights, chosen),
            lines.leading,
            self.periods["period"],
            np.where(chosen, self.tested_in, -1),
            overlapping=lines.table["topic"].is_null().all(),
        )
        best = best_articles(self.scores, strength, self.period_of)
        return replace(lines, table=lines.table.with_columns(best), spikes=spikes)

    def find_spikes(self, weights: Sparse, leading: Sparse) -> list[Spike]:
        """The spikes of any lines, tested as the topics' were."""
        return self.scores.selection.find_spikes(weights, leading, self.tested_in)

    def find_line(self, lines: Lines, line: str | int) -> int:
        """The row in `lines.table` of a topic's id, or of any line's name."""
        return find_line(lines, self.model_topics, line)

    def groups(self, column: str) -> pl.Series:
        return self.scores.selection.groups(column)

    def timeline(
        self, lines: Lines, by: str | None = None, only: ArticleFilter = EVERY_ARTICLE
    ) -> pl.DataFrame:
        """The lines in the study's measure, over `only` some articles, and split `by` a column."""
        view = View.of(self.articles, self.periods, self.period_of, only)
        if by is None:
            return view.timeline(lines, self.settings)
        return view.split_timeline(lines, self.settings, self.groups(by))

    def _matrix(self, name: str) -> Sparse:
        return sparse.load_npz(self._folder / f"{name}.npz")


def _only_rows(matrix: Sparse, chosen: Bools) -> Sparse:
    """The matrix with zeros in the other rows."""
    return (sparse.diags(chosen.astype(np.float32)) @ matrix).tocsr().sorted_indices()
