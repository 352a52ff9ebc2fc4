"""What is new in each of a study's last periods. Older articles are not read."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from typing import Any, Literal

import numpy as np
import polars as pl

from newstide.analysis.examples import best_distinct
from newstide.analysis.lines import Lines
from newstide.analysis.movers import FALSE_ALARMS, Moments, directions, material_direction
from newstide.analysis.outlets import outlets
from newstide.analysis.spikes import without_copies
from newstide.analysis.timeline import by_period, period_sizes
from newstide.analysis.unexplained import WordUses
from newstide.numeric.arrays import Bools, Floats, Ints
from newstide.settings.schema import TimelineSettings

PERIODS = 6
_BASELINE, _BASELINE_OF_A_DAY = 3, 7  # periods; a whole week evens out its days
_BASELINE_OF_A_STORY = 12
_LEAST_ARTICLES = 10
_LEAST_MOVE = 2  # in articles; less may be only the small weights of another story's articles
_ALPHA_ABOVE_RECENT = 0.015  # for a new spike, against the periods just before
_MOST_SAMPLED = 1500  # of a period's articles, in search of stories
_SHOWN_ARTICLES = 3

Obstacle = Literal["texts", "few", "queries", "first", "outlets"]


@dataclass(frozen=True)
class Finding:
    """`share` is of the period's articles, and `earlier` of those that it is compared with."""

    line: int | None  # its row in the lines' table; a story has none
    share: float
    earlier: float | None = None
    terms: Sequence[str] = ()
    rows: Sequence[int] = ()
    ratio: float | None = None  # a spike's share over the line's usual one


@dataclass(frozen=True)
class News:
    """One period's findings, the largest first. With an `obstacle`, it can have only spikes."""

    period: int
    before: list[int]  # the periods that it is compared with
    obstacle: Obstacle | None
    spikes: list[Finding] = field(default_factory=list)
    rose: list[Finding] = field(default_factory=list)
    fell: list[Finding] = field(default_factory=list)
    stories: list[Finding] = field(default_factory=list)
    # Other lines in which the timeline marks a spike: it began earlier, or it is not clear enough.
    older_spikes: list[int] = field(default_factory=list)
    weak_spikes: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class Recent:
    """The last periods of a study. Tables and arrays have a row for each of its articles."""

    lines: Lines
    ignored: Bools  # the lines that are junk
    settings: TimelineSettings
    periods: pl.DataFrame
    period_of: Ints
    tested_in: Ints  # -1 where so many texts are missing that the rest are no fair sample
    query_changes: Sequence[date]
    articles: pl.DataFrame  # `id`, `copy_of`, `date`, `source` and `title`
    texts: Callable[[Ints], pl.DataFrame]  # the `title` and `snippet` that these rows may show
    fit: Floats  # how well its topics explain each article

    def news(self) -> list[News]:
        """Return the findings of each of the last periods, the newest first."""
        return [self._news(at) for at in reversed(range(len(self._recent))[-PERIODS:])]

    # From here on, periods are numbered among `_recent`, and articles among `_rows`.

    @cached_property
    def _recent(self) -> Ints:
        """The last periods that have articles, with enough before them for every baseline."""
        return np.flatnonzero(self.periods["articles"])[-PERIODS - _BASELINE_OF_A_STORY :]

    @cached_property
    def _rows(self) -> Ints:
        return np.flatnonzero(self.period_of >= self._recent[0])

    @cached_property
    def _period_of(self) -> Ints:
        return np.searchsorted(self._recent, self.period_of[self._rows])

    @cached_property
    def _stories(self) -> Ints:
        story = pl.coalesce("copy_of", "id").rank("dense")
        return self.articles["id", "copy_of"][self._rows].select(story).to_series().to_numpy()

    @cached_property
    def _tested_in(self) -> Ints:
        fair = np.where(self.tested_in[self._rows] >= 0, self._period_of, -1)
        return without_copies(fair, self._stories)

    @cached_property
    def _sizes(self) -> Ints:
        return period_sizes(self._tested_in, len(self._recent))

    @cached_property
    def _outlet_of(self) -> Ints:
        return outlets(self.articles["source"].gather(self._rows), self._period_of)[0]

    @cached_property
    def _columns(self) -> Ints:
        return np.flatnonzero(~self.ignored)

    @cached_property
    def _tallies(self) -> tuple[Floats, Moments]:
        """The lines' sums over all articles, and their moments with each story counted once."""
        values = self.lines.values(self.settings.measure)[self._rows]
        count = len(self._recent)
        moments = Moments.of(values[:, self._columns], self._tested_in, self._outlet_of, count)
        return by_period(values, self._period_of, count), moments

    @cached_property
    def _led(self) -> Moments:
        """The articles that each line leads, which show a small burst better than its weights."""
        led = self.lines.led(self._rows)[:, self._columns]
        return Moments.of(led, self._tested_in, self._outlet_of, len(self._recent))

    def _shares(self, periods: Sequence[int]) -> Floats:
        articles = self.periods["articles"].to_numpy()[self._recent[list(periods)]].sum()
        shares: Floats = self._tallies[0][list(periods)].sum(0) / articles
        return shares

    def _news(self, at: int) -> News:
        length = _BASELINE_OF_A_DAY if self.settings.period == "day" else _BASELINE
        before = self._before(at, length)
        if obstacle := self._obstacle(at, before, length):
            before = []
        period, now = int(self._recent[at]), self._shares([at])
        earlier = self._shares(before) if before else None
        moved = self._moved(at, before) if before else np.zeros(len(now), int)
        news = News(period, self._recent[before].tolist(), obstacle)
        running, labels = self._running_spikes(period), self.periods["period"].to_list()
        # The timeline lets a tenth of its spikes be false, which is one in most periods of a study
        # with many. Here it must pass Bonferroni's correction for this period's two tests a line.
        least_score = np.log10(2 * max(len(self._columns), 1) / FALSE_ALARMS)
        is_above = self._is_above(at, before)
        change = now if earlier is None else np.abs(now - earlier)
        for line in self._columns[np.argsort(-change[self._columns], kind="stable")].tolist():
            found = Finding(line, now[line], None if earlier is None else earlier[line])
            spike = running.get(line)
            age = period - labels.index(spike["start"]) if spike else 0
            # A spike is news once, in the first period that shows it clearly by itself.
            is_new = spike and spike["scores"][age] >= least_score > max(
                spike["scores"][:age], default=0
            )
            if spike and is_new and is_above[line]:
                own = [row for row in spike["rows"] if self.period_of[row] == period]
                rows = list(dict.fromkeys([*own, *self._best(at, line)]))[:_SHOWN_ARTICLES]
                ratio = spike["ratios"][age]
                news.spikes.append(replace(found, terms=spike["terms"], rows=rows, ratio=ratio))
            elif moved[line] > 0:
                news.rose.append(replace(found, rows=self._best(at, line)))
            elif moved[line] < 0:
                news.fell.append(found)
            elif spike:
                (news.older_spikes if age else news.weak_spikes).append(line)
        if before:
            news.stories.extend(self._unexplained(at))
        return news

    def _moved(self, at: int, before: list[int]) -> Ints:
        """For each line, 1 if it rose, -1 if it fell, or else 0."""
        now, earlier = self._shares([at]), self._shares(before)
        moved = np.zeros(len(now), int)
        moved[self._columns] = directions(self._tallies[1], at, before)
        # The chart must show it too, and a move that the last period had made is no longer new.
        for shares in (earlier, self._shares(before[-1:])):
            moved *= moved == material_direction((now + 1e-9) / (shares + 1e-9))
        return np.where(np.abs(now - earlier) * self._sizes[at] >= _LEAST_MOVE, moved, 0)

    def _is_above(self, at: int, before: list[int]) -> Bools:
        """Which lines stand above the periods just before, if there are any.

        A spike's own baseline is long, so a line that has settled at a higher level spikes often.
        """
        above = np.full(len(self.ignored), not before)
        for moments in (self._tallies[1], self._led) if before else ():
            p, ratio = moments.test(at, before)
            above[self._columns] |= (p <= _ALPHA_ABOVE_RECENT) & (material_direction(ratio) > 0)
        return above

    def _before(self, at: int, count: int, across_queries: bool = False) -> list[int]:
        """The last periods that can be compared with this one. None lies beyond a long gap."""
        starts, end = (
            self.periods["start"].gather(self._recent),
            self.periods["end"][int(self._recent[at])],
        )
        changes = [day for day in self.query_changes if day <= end and not across_queries]
        return [
            other
            for other in range(at)
            if self._sizes[other]
            and self._recent[at] - self._recent[other] <= 2 * count
            and starts[other] >= max(changes, default=date.min)
        ][-count:]

    def _obstacle(self, at: int, before: Sequence[int], length: int) -> Obstacle | None:
        """Why the period cannot be compared with any other."""
        if not self._sizes[at]:
            return "texts"
        if self._sizes[at] < _LEAST_ARTICLES:
            return "few"
        if not before and self._before(at, length, across_queries=True):
            return "queries"
        if self._sizes[list(before)].sum() < _LEAST_ARTICLES:
            return "first"
        return "outlets" if self._tallies[1].comparable(at, before) < _LEAST_ARTICLES else None

    def _running_spikes(self, period: int) -> dict[int, dict[str, Any]]:
        """The spikes that the timeline has in one of the study's periods, by their lines."""
        label = self.periods["period"][period]
        running = self.lines.spikes.filter(pl.col("start") <= label, pl.col("end") >= label)
        lines = self.lines.table.select("id").with_row_index("line")
        return {spike["line"]: spike for spike in running.join(lines, "id").iter_rows(named=True)}

    def _best(self, at: int, column: int) -> list[int]:
        """The articles of a period that show a line best."""
        positions = np.flatnonzero(self._period_of == at)
        rows = self._rows[positions]
        weights = self.lines.weights[rows, column].multiply(self.lines.leading[rows, column])
        return self._distinct(positions, weights.toarray().ravel() * (self.fit[rows] + 0.01))

    def _distinct(self, positions: Ints, scores: Floats) -> list[int]:
        best = best_distinct(positions, scores, self._titles, self._stories, _SHOWN_ARTICLES)
        rows: list[int] = self._rows[best].tolist()
        return rows

    @cached_property
    def _titles(self) -> list[str | None]:
        return self.articles["title"].gather(self._rows).to_list()

    @cached_property
    def _sampled_words(self) -> tuple[Ints, WordUses]:
        """An even sample of each period's articles, and their words."""
        each = [np.flatnonzero(self._tested_in == at) for at in range(len(self._recent))]
        positions = np.concatenate([own[:: len(own) // _MOST_SAMPLED + 1] for own in each])
        text = pl.concat_str("title", "snippet", separator="\n", ignore_nulls=True)
        texts = self.texts(self._rows[positions]).select(text).to_series()
        return positions, WordUses.of(texts)

    def _unexplained(self, at: int) -> Iterator[Finding]:
        positions, words = self._sampled_words
        now = self._tested_in[positions] == at
        before = np.isin(self._tested_in[positions], self._before(at, _BASELINE_OF_A_STORY))
        outlet_of, fit = self._outlet_of[positions], self.fit[self._rows[positions]]
        for story in words.stories(now, before, outlet_of, fit):
            own, name = positions[story.rows], story.terms[0].lower()
            is_named = np.array([name in (self._titles[at] or "").lower() for at in own])
            rows = self._distinct(own, story.typical * (1 + is_named))
            yield Finding(None, len(story.rows) / now.sum(), terms=story.terms, rows=rows)
