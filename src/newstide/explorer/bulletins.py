"""What is new, in words. The Latest view, the feed and a run's summary all show these bulletins."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, TypedDict

import polars as pl

from newstide.analysis.latest import Finding, News, Recent
from newstide.explorer.cards import Cards
from newstide.files.plurals import counted

_LISTED = 5
_NAMED = 8
_OTHER_VOLUME = 1.5


class Cited(TypedDict):
    row: int
    id: str
    title: str
    url: str | None
    date: str
    source: str | None


class Item(TypedDict):
    line: str | None  # its id; a story has none
    name: str
    change: str
    terms: list[str]
    articles: list[Cited]


class Part(TypedDict):
    heading: str
    note: str
    items: list[Item]


class Bulletin(TypedDict):
    period: str
    name: str
    updated: str  # the date of its last article
    partial: bool
    compared: bool
    verdict: str
    basis: str
    parts: list[Part]
    notes: list[str]


def bulletins(recent: Recent, cards: Cards) -> list[Bulletin]:
    """The newest first."""
    every = recent.news()
    rows = [row for n in every for f in (*n.spikes, *n.rose, *n.stories) for row in f.rows]
    cited = cards[pl.Series(rows, dtype=pl.Int64)].rows_by_key("row", named=True, unique=True)
    return [_Writer(recent, news, cited).bulletin() for news in every]


def leading(every: Sequence[Bulletin]) -> list[Bulletin]:
    """The newest, and with it the last whole period if the newest is unfinished or too thin."""
    compared = (one for one in every if one["compared"])
    fullest = min(compared, key=lambda one: one["partial"], default=None)
    return [one for at, one in enumerate(every) if not at or one is fullest]


@dataclass(frozen=True)
class _Writer:
    recent: Recent
    news: News
    cards: Mapping[int, Mapping[str, Any]]  # by row

    def bulletin(self) -> Bulletin:
        news, periods = self.news, self.recent.periods
        kinds = [
            ("New spikes", news.spikes, "Sudden rises, far above a line’s usual share."),
            ("Rose", news.rose, ""),
            ("Fell", news.fell, ""),
            ("Stories that no topic explains", news.stories, _ABOUT_STORIES),
        ]
        dates = self.recent.articles["date"].filter(self.recent.period_of == news.period)
        return Bulletin(
            period=periods["period"][news.period],
            name=self._name(news.period) + ", incomplete" * self._is_partial,
            updated=str(dates.max()),
            partial=self._is_partial,
            compared=not news.obstacle,
            verdict=self._verdict(),
            basis=self._basis(),
            parts=[self._part(heading, found, note) for heading, found, note in kinds if found],
            notes=self._notes(),
        )

    @property
    def _unit(self) -> str:
        return self.recent.settings.period or "period"

    @property
    def _is_partial(self) -> bool:
        return bool(self.recent.periods["status"][self.news.period] == "partial")

    def _name(self, period: int) -> str:
        start: date = self.recent.periods["start"][period]
        day = f"{start:%B} {start.day}, {start.year}"
        return {
            "day": day,
            "week": f"Week of {day}",
            "month": f"{start:%B} {start.year}",
            "quarter": f"Q{(start.month + 2) // 3} {start.year}",
        }.get(self._unit, str(start.year))

    def _verdict(self) -> str:
        news, unit = self.news, self._unit
        counts = [
            (news.spikes, "new spike", "new spikes"),
            (news.rose, "line rose", "lines rose"),
            (news.fell, "line fell", "lines fell"),
            (news.stories, "story that no topic explains", "stories that no topic explains"),
        ]
        if said := [f"{len(n)} {one if len(n) == 1 else many}" for n, one, many in counts if n]:
            gains = [*news.spikes, *news.rose, *news.stories]
            largest = max(gains, key=lambda found: found.share - (found.earlier or 0), default=None)
            lead = f" The largest rise is “{self._item(largest)['name']}”." if largest else ""
            return "; ".join(said) + "." + lead
        if news.obstacle:
            return f"This {unit} cannot be compared with earlier ones."
        if self._is_partial:
            return "So far, nothing has changed beyond chance."
        return "Nothing changed beyond chance."

    def _basis(self) -> str:
        news, unit, volume = self.news, self._unit, self.recent.periods["articles"]
        own = counted(volume[news.period], "article")
        if news.obstacle:
            why = {
                "texts": "but so many others lack their text that these are no fair sample",
                "few": "which is too few to tell what changed",
                "queries": "found by other queries than those before",
                "first": f"and the {unit}s just before have too few to compare them with",
                "outlets": f"from other outlets than in the {unit}s before",
            }
            return f"{own}, {why[news.obstacle]}."
        ends = dict.fromkeys(self._name(at) for at in (news.before[0], news.before[-1]))
        span = " to ".join(ends).replace("Week", "the week")
        earlier = volume.gather(news.before).sum()
        return f"{own}, compared with the {earlier:,} of {span}. Shares are of these articles."

    def _notes(self) -> list[str]:
        news, periods, notes = self.news, self.recent.periods, []
        if self._is_partial:
            notes.append(f"This {self._unit} is unfinished or lacks articles, so this may change.")
        elif news.before:
            before = periods[news.before].filter(status="ok")["articles"].to_numpy()
            ratio = periods["articles"][news.period] / before.mean() if len(before) else 1
            if ratio >= _OTHER_VOLUME:
                notes.append(
                    f"There are {ratio:.1f} times as many articles as in an earlier {self._unit}, "
                    "so a line’s share can fall while its articles grow in number."
                )
            elif ratio <= 1 / _OTHER_VOLUME:
                notes.append(
                    f"There are only {ratio:.0%} as many articles as in an earlier {self._unit}, "
                    "so a line’s share can rise while its articles fall in number."
                )
        is_quiet = news.before and not (news.spikes or news.rose or news.fell or news.stories)
        if is_quiet and periods["articles"][news.period] < (~self.recent.ignored).sum():
            notes.append("With fewer articles than lines, only a very large change would show.")
        for lines, lead in [
            (news.older_spikes, "Spikes that began earlier and go on"),
            (news.weak_spikes, "Weaker spikes on the timeline, which chance could explain"),
        ]:
            if lines:
                names = "; ".join(self.recent.lines.table["name"].gather(lines[:_NAMED]))
                more = f"; and {len(lines) - _NAMED} more" * (len(lines) > _NAMED)
                notes.append(f"{lead}: {names}{more}.")
        return notes

    def _part(self, heading: str, found: list[Finding], note: str) -> Part:
        # Every new spike is listed. Of the rest, a reader wants only the largest.
        shown = found if found is self.news.spikes else found[:_LISTED]
        cut = f"The {len(shown)} largest of {len(found)}." * (len(shown) < len(found))
        return Part(
            heading=heading, note=f"{note} {cut}".strip(), items=list(map(self._item, shown))
        )

    def _item(self, found: Finding) -> Item:
        change, articles = _percent(found.share), self._cited(found.rows)
        if found.line is None:
            name, change = ", ".join(found.terms), f"{change} of the articles"
            return Item(line=None, name=name, change=change, terms=[], articles=articles)
        if found.earlier is not None:
            change += f", from {_percent(found.earlier)}"
        if found.ratio:
            change += f"; {found.ratio:.1f} times its usual share"
        id_, name = self.recent.lines.table["id", "name"].row(found.line)
        return Item(line=id_, name=name, change=change, terms=list(found.terms), articles=articles)

    def _cited(self, rows: Sequence[int]) -> list[Cited]:
        return [
            Cited(
                row=row,
                id=card["id"],
                title=card["title"] or card["snippet"] or card["speaker"] or "Untitled",
                url=card["url"],
                date=card["date"],
                source=card["source"],
            )
            for row, card in ((row, self.cards[row]) for row in rows)
        ]


_ABOUT_STORIES = "Words that burst out in headlines and snippets, where the topics fit poorly."


def _percent(share: float) -> str:
    """Two significant digits, as on the charts."""
    if 0.995 <= share < 1:
        return ">99%"
    if 0 < share < 0.0001:
        return "<0.01%"
    return f"{share:.{sum(0 < share < limit for limit in (0.0995, 0.00995, 0.000995))}%}"
