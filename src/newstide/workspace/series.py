"""What the timeseries stage wrote: the curated topics over time."""

from functools import cached_property

import numpy as np
import polars as pl
from scipy import sparse

from newstide.analysis.timeline import timeline
from newstide.numeric.arrays import Floats, Ints, Sparse
from newstide.settings.schema import TimelineSettings
from newstide.workspace.reader import ArtifactReader
from newstide.workspace.scores import Scores


class Series(ArtifactReader):
    """A timeseries artifact. Matrices have a row for each article and a column for each topic."""

    @cached_property
    def settings(self) -> TimelineSettings:
        """[timeline], with `period` resolved."""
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
    def periods(self) -> pl.DataFrame:
        """period, start, end, articles, status, and the `outlet`'s total where it is known."""
        return self._table("periods")

    @cached_property
    def spikes(self) -> pl.DataFrame:
        """topic, name, start, peak, end, score, ratio, terms, and the articles' `rows`."""
        return self._table("spikes")

    @cached_property
    def period_of(self) -> Ints:
        """Each article's row in `periods`, or -1 if it is undated."""
        rows: Ints = np.load(self._folder / "period-of.npy")
        return rows

    @cached_property
    def weights(self) -> Sparse:
        return self._matrix("weights")

    @cached_property
    def leading(self) -> Sparse:
        """One where a topic has one of the article's three highest weights."""
        return self._matrix("leading")

    @cached_property
    def top3(self) -> Sparse:
        """One where the original study's measure counts the article for a kept topic."""
        return self._matrix("top3")

    def timeline(self, by: str | None = None) -> pl.DataFrame:
        """The kept topics in the study's measure. `by` splits by an article column's values."""
        if by is None:
            return self._timeline(self.period_of)
        groups = self.articles[by].fill_null("")
        return pl.concat(
            self._timeline(np.where(groups == group, self.period_of, -1)).select(
                pl.lit(group).alias(by), pl.all()
            )
            for group in groups.unique().sort()
        )

    def _timeline(self, period_of: Ints) -> pl.DataFrame:
        kept = self.topics["keep"].arg_true().to_numpy()
        top3 = self.settings.measure == "top3"
        values, members = (self.top3, self.top3) if top3 else (self.weights, self.leading)
        totals: dict[str, Floats | None] = {
            "corpus": np.bincount(period_of[period_of >= 0], minlength=len(self.periods)) * 1.0,
            "outlet": self.periods["outlet"].to_numpy(),
            "none": None,
        }
        return timeline(
            self.periods,
            period_of,
            self.topics[kept],
            values[:, kept],
            members[:, kept],
            totals[self.settings.denominator],
            self.settings.smooth,
        )

    def _matrix(self, name: str) -> Sparse:
        return sparse.load_npz(self._folder / f"{name}.npz")
