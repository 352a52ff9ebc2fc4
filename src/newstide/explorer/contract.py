"""The data that the page reads. site/js/contract.js gives the same shapes as types."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from newstide.analysis.lines import Lines
from newstide.analysis.sections import SectionTable
from newstide.analysis.timeline import by_period
from newstide.explorer import catalogue, details, refits, tallies, words
from newstide.explorer.assets import (
    FORMAT,
    Asset,
    as_json,
    asset,
    data_asset,
    grouped,
    indexed,
    row_assets,
    sharded,
)
from newstide.explorer.cards import Cards
from newstide.explorer.opening import SMOOTHING, opening_smoothing, opening_topics, usual_window
from newstide.explorer.palette import COLOURS, distances
from newstide.explorer.splits import Split
from newstide.numeric.arrays import Floats, Ints
from newstide.numeric.threads import blocks, thread_map

_MAPPED_SECTIONS = 24
_MIX = "mix"
_MIXTURES = catalogue.SHARD_ROWS["mixtures"]


@dataclass(frozen=True)
class Contents:
    """The parts of a site that depend on how the topics are curated."""

    cards: Cards  # all that may be published of each article
    groups: pl.DataFrame  # the columns that the articles may be split by
    articles: pl.DataFrame  # each one's `date`, `precision` and `source`, as they are stored
    periods: pl.DataFrame
    period_of: Ints
    lines: Lines
    sections: SectionTable | None  # its `shares` are the kept topics'
    clarity: Floats  # each article's cosine with its nearest topic
    methods: Mapping[str, Any]
    snippets: bool
    passages: details.Passages | None  # if the model reads passages, and text may be shown
    refits: refits.Refits | None
    targets: Mapping[int, int]  # for each of the model's topics, the one that it is part of
    smooth: int | None  # as study.toml has it; if it does not say, the volume decides

    @property
    def weights_stamp(self) -> object:
        """Changes whenever `weight_assets` would, for the same articles in the same periods."""
        lines, digest = self.lines, hashlib.sha256()
        for matrix in (lines.weights, lines.leading, lines.top3):
            for array in (matrix.indptr, matrix.indices, matrix.data):
                digest.update(np.ascontiguousarray(array).data)
        return (
            digest.hexdigest(),
            lines.table["id"].to_list(),
            self.groups.columns,
            len(self.periods),
        )

    def weight_assets(self) -> Iterator[Asset]:
        """The assets that take every article's weights to make, and that no new name changes."""
        splits = zip(self._split_names, self._splits.values(), strict=True)
        batches = [split.assets(name, self.lines) for name, split in splits]
        batches += [self._mix_assets()]
        batches += map(self._mixture_assets, blocks(len(self.cards), catalogue.BLOCK_ROWS))
        return chain.from_iterable(thread_map(list[Asset], batches))

    def assets(self) -> Iterator[Asset]:
        """The assets that describe the lines and the methods."""
        yield from self._topic_assets()
        yield from self._section_assets()
        if self.refits:
            yield from self.refits.assets(self.periods["period"])
        yield data_asset("methods", self.methods)
        yield asset("record", "json", as_json(self.methods))

    def study_asset(self, files: Mapping[str, str]) -> Asset:
        """The asset that the page loads first. It lists the `files` of all the others."""
        return data_asset("study", self._study(files))

    def _study(self, files: Mapping[str, str]) -> dict[str, Any]:
        volume = self.periods["articles"].to_numpy()
        first, last = usual_window(volume)
        usual, timeline = slice(first, last + 1), self.methods["settings"]["timeline"]
        topics = self.lines.table.select(
            *("id", "name", "kind"),
            colour=pl.coalesce("topic", pl.int_range(pl.len()).over("kind")) % len(COLOURS),
            terms=pl.col("terms").list.head(details.SHOWN_TERMS),
            size=self.lines.sizes,
            junk=details.junk(self.lines),
        )
        sums = by_period(self.lines.weights, self.period_of, len(volume))
        placed = pl.DataFrame({"period": self.period_of}).with_row_index("row")
        rows = pl.concat_list(pl.min("row"), pl.max("row")).explode()
        periods = self.periods.with_columns(pl.col("start", "end").cast(pl.String)).hstack(
            details.listed(placed, "period", len(volume), rows=rows)
        )
        possible = words.INDEX, refits.INDEX, _MIX, *self._split_names
        indexes = [name for name in possible if name in files]
        parts = tuple(f"{index}-" for index in indexes)
        undated = self.methods["counts"]["undated"]
        smooth = self.smooth or opening_smoothing(volume, timeline["period"])
        return {
            "format": FORMAT,
            "title": self.methods["title"],
            "timeline": timeline,
            "articles": len(self.cards),
            "snippets": self.snippets,
            "undated": undated,
            "misdated": int((self.period_of < 0).sum()) - undated,
            "passages": self.passages is not None,
            "changes": [
                {"of": of, **change}
                for of, key in {"Queries": "query_changes", "Outlets": "outlet_changes"}.items()
                for change in self.methods[key]
            ],
            "events": self.methods["events"],
            "periods": periods.to_dict(as_series=False),
            "window": [first, last],
            "topics": topics.to_dicts(),
            "opening": opening_topics(topics, sums[usual], volume[usual], smooth),
            "merged": {str(own): str(into) for own, into in self.targets.items() if own != into},
            "smoothing": {"opening": smooth, "offered": SMOOTHING[timeline["period"]]},
            "splits": list(self._splits),
            "palette": COLOURS,
            "distances": distances().tolist(),
            "shards": catalogue.SHARD_ROWS | {"tallies": tallies.lines_in_a_shard(len(volume))},
            "indexes": indexes,
            "files": {name: file for name, file in files.items() if not name.startswith(parts)},
        }

    def _topic_assets(self) -> Iterator[Asset]:
        lines, periods = self.lines, self.periods
        column_of = {id_: column for column, id_ in enumerate(lines.table["id"])}
        place_of = {label: place for place, label in enumerate(periods["period"])}
        spikes = self.lines.spikes.select(
            pl.col("start", "peak", "end").replace_strict(place_of, return_dtype=pl.Int64),
            pl.col("score").round(2),
            *("ratios", "terms", "rows"),
            column=pl.col("id").replace_strict(column_of, return_dtype=pl.Int64),
        )
        marks = details.listed(
            spikes, "column", len(column_of), spikes=pl.struct(pl.exclude("column"))
        )
        sums = tallies.tallies(lines, self.period_of, len(periods))
        sums = sums.hstack(marks).hstack(self._dots())
        yield from sharded("tallies", sums, tallies.lines_in_a_shard(len(periods)))
        described = details.details(lines, self.cards, spikes, self.passages)
        yield from row_assets((f"topic-{id_}" for id_ in column_of), described)

    def _mix_assets(self) -> Iterator[Asset]:
        """How far the mix of outlets moves each line."""
        periods, sources = len(self.periods), self.articles["source"]
        if (
            periods
            and (mix := tallies.mix(self.lines, sources, self.period_of, periods)) is not None
        ):
            yield from indexed(_MIX, {}, sharded(_MIX, mix, tallies.lines_in_a_shard(periods)))

    def _dots(self) -> pl.DataFrame:
        """Each best article's row, and its place on an axis where period n spans n ± 0.5."""
        table = self.lines.table
        dots = table.select(column=pl.int_range(pl.len()), row="best").explode("row").drop_nulls()
        dots = dots.with_columns(period=self.period_of[dots["row"].to_numpy()])
        dots = dots.filter(pl.col("period") >= 0)
        dots = dots.hstack(self.periods.select("start", "end")[dots["period"]])
        dots = dots.hstack(self.articles["date", "precision"][dots["row"]])
        passed, length = (
            (pl.col(day) - pl.col("start")).dt.total_days() for day in ("date", "end")
        )
        within = pl.when(pl.col("precision").is_null()).then((passed + 0.5) / (length + 1) - 0.5)
        at = (pl.col("period") + within.fill_null(0)).round(3)
        return details.listed(dots, "column", len(table), dots=pl.col("row"), places=at)

    @cached_property
    def _splits(self) -> dict[str, Split]:
        splits = {column.name: Split.by(column, self.period_of) for column in self.groups}
        return {name: split for name, split in splits.items() if split}

    @property
    def _split_names(self) -> list[str]:
        """A column's own name may not suit a file, so its assets are named after its place."""
        return [f"groups-{place}" for place in range(len(self._splits))]

    def _mixture_assets(self, rows: slice) -> Iterator[Asset]:
        """All that the page needs to rank these articles, of any topic, time and group."""
        table = details.mixtures(self.lines, rows).with_columns(
            *map(
                pl.Series.alias,
                (s.groups_of(rows) for s in self._splits.values()),
                self._split_names,
            ),
            period=self.period_of[rows],
            clarity=(100 * self.clarity[rows]).round().astype(np.int32),
            shard=pl.int_range(rows.start, rows.stop) // _MIXTURES,
        )
        yield from grouped("mixtures", table)

    def _section_assets(self) -> Iterator[Asset]:
        if table := self.sections:
            count = len(table.sections)
            # The articles with no section come last, and are shown however few they are.
            shown = [
                at for at, name in enumerate(table.sections) if at < _MAPPED_SECTIONS or not name
            ]
            for name, columns in {"sections": shown, "all-sections": range(count)}.items():
                heat_map = {
                    "topics": self.lines.table.drop_nulls("topic")["id"].to_list(),
                    "names": [table.sections[at] for at in columns],
                    "articles": table.sizes[columns].tolist(),
                    "unlisted": count - len(columns),
                    "shares": table.shares[:, columns].round(details.DECIMALS).tolist(),
                    "agreement": table.agreement,
                }
                yield data_asset(name, heat_map)
