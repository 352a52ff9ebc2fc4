"""Find the stored articles of which a file's rows are corrected versions.

A row with no id or URL is known by its content, so a correction looks like a new article. One row
proves little, because headlines recur and wire stories are reprinted. Rows therefore count as
corrections only if the file as a whole is another version of an earlier import.
"""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Literal

import polars as pl
from rapidfuzz import fuzz, process, utils

from newstide.files.ids import DERIVED_ID
from newstide.stores.imports import ImportRecord

log = logging.getLogger(__name__)

Pairs = dict[str, str]  # a stored article's id -> that of the row that corrects it
Provenance = Literal["same name", "other name", "unrecorded"]

_NEARLY_ALL = 0.9
_FEWEST_ROWS = 5  # to be a version of a file that has more than twice as many
_ALIKE_IN_PLACE, _ALIKE_ANYWHERE = 70, 85  # the similarity of two headlines, out of 100
_MOST_COMPARISONS = 4_000_000  # among the headlines of one day
_FIELDS = ("id", "date", "title", "summary", "source", "digest")


def find_corrections(
    rows: pl.DataFrame,
    file_digests: Mapping[str, str | None],
    records: Sequence[ImportRecord],
    known: pl.DataFrame,
    unrecorded: pl.DataFrame,
) -> Pairs:
    """`rows` say which `file` they are from. `unrecorded` are the articles that no record lists."""
    by_content = pl.col("id").str.contains(DERIVED_ID) & pl.col("url").is_null()
    stored = _prepared(known.with_columns(by_content=by_content))
    replaceable = set(stored.filter("by_content")["id"]).difference(rows["id"])
    if not replaceable:
        return {}
    orphans = stored.join(unrecorded, "id", "semi").filter("by_content")
    pairs: Pairs = {}
    agreed: set[tuple[str, str]] = set()  # a file, and an article of it that may be replaced
    for file, file_digest in file_digests.items():
        new = _prepared(own := rows.filter(file=file))
        nearby = stored.join(
            new.filter(new["by_content"].any()), "digits", "semi", nulls_equal=True
        )
        nearby_ids, explained = set(nearby["id"]), set[str]()
        # A row that an earlier import of this very path explains corrects no other file's article.
        for record in sorted(records, key=lambda record: record.file != file):
            ids = record.ids or []
            if file_digest and record.file_digest == file_digest and len(ids) == len(own):
                # These are the same bytes, read with other options.
                found = {old: id_ for old, id_ in zip(ids, own["id"], strict=True) if old}
            elif record.file == file and new["by_content"].any():
                found = _corrections(_articles_of(record, stored), new, "same name")
            elif len(record.articles & nearby_ids) >= _NEARLY_ALL * len(new) > 0:
                found = _corrections(_articles_of(record, stored), new, "other name")
            else:
                continue
            agreed |= {(record.file, old) for old in found}
            if record.file == file:
                explained |= {*record.articles, *found.values()}
                pairs |= found
            else:
                pairs |= {old: id_ for old, id_ in found.items() if id_ not in explained}
        if len(old_rows := orphans.join(nearby, "id", "semi").sort("id")):
            found = _corrections(old_rows, new, "unrecorded")
            pairs |= {old: id_ for old, id_ in found.items() if id_ not in explained}
    pairs = {old: id_ for old, id_ in pairs.items() if old in replaceable}
    others = [record for record in records if record.file not in file_digests]
    return _without_other_files_articles(pairs, others, agreed)


def _without_other_files_articles(
    pairs: Pairs, records: Sequence[ImportRecord], agreed: set[tuple[str, str]]
) -> Pairs:
    """An article stays if another file brought it too, and has not been corrected alike."""
    held: dict[str, set[str]] = defaultdict(set)
    for record in records if pairs else ():
        held[record.file] |= record.articles
    for file, ids in held.items():
        staying = {
            old for old in ids & pairs.keys() if pairs[old] not in ids and (file, old) not in agreed
        }
        if staying:
            log.warning(
                f"{len(staying):,} rows look like corrections of articles that also came from "
                f"{file}, so those stay. Correct that file too, or remove it."
            )
            pairs = {old: new for old, new in pairs.items() if old not in staying}
    return pairs


def _prepared(articles: pl.DataFrame) -> pl.DataFrame:
    """Add each date's `digits`, which are the same in whatever order its numbers were read."""
    date = pl.col("date").dt
    a, b, c = (part.cast(pl.Int32) for part in (date.day(), date.month(), date.year() % 100))
    digits = pl.min_horizontal(a, b, c) + 100 * pl.max_horizontal(a, b, c) + 10_000 * (a + b + c)
    distinct = articles.unique("id", keep="first", maintain_order=True)
    return distinct.select(*_FIELDS, "by_content", digits=digits)


def _articles_of(record: ImportRecord, stored: pl.DataFrame) -> pl.DataFrame:
    ids = pl.DataFrame({"id": record.ids or []}, {"id": pl.String}).unique(maintain_order=True)
    return ids.join(stored, "id", maintain_order="left")


def _corrections(old: pl.DataFrame, new: pl.DataFrame, provenance: Provenance) -> Pairs:
    """Both tables are in their files' order. The less is known of `old`, the more must agree."""
    unchanged = new.join(old, "id", "semi")
    rows = _Unpaired(old, new, unchanged["id"])
    mostly_unchanged = len(unchanged) > len(new) / 2
    has_text, has_summary, has_title = (
        pl.col(n).is_not_null() for n in ("digest", "summary", "title")
    )

    rows.pair(["date", "source", "digest"], has_text)
    rows.pair(["date", "source", "summary"], has_summary & ~has_text)
    if provenance == "same name" and mostly_unchanged:
        rows.pair(["after", "digest"], has_text)
        rows.pair(["after", "date", "title"], has_title)
        rows.pair(["after", "title", "summary"], ~has_text)
        rows.pair(["after", "date"], ~has_text)
    # A wrong --date-format changes every date that it can, so few such rows can be unchanged.
    day, month = pl.col("date").dt.day(), pl.col("date").dt.month()
    least = len(unchanged.filter(day <= 12, day != month)) + 1
    if rows.pair(["digits", "source", "title", "summary", "digest"], least=least):
        least = 1
    rows.pair(["digits", "source", "digest"], has_text, least)
    if provenance == "same name":
        rows.pair(["after", "digits", "source"], ~has_text, alike=_ALIKE_IN_PLACE)
    if mostly_unchanged:
        rows.pair_similar_headlines()

    matched, (smaller, larger) = len(unchanged) + len(rows.pairs), sorted([len(old), len(new)])
    is_a_version = {
        "same name": matched > larger / 2 or matched >= max(_NEARLY_ALL * smaller, _FEWEST_ROWS),
        "other name": matched >= _NEARLY_ALL * larger,
        "unrecorded": matched > len(new) / 2,
    }
    return rows.pairs if is_a_version[provenance] else {}


class _Unpaired:
    """The rows that only one version has. Each knows the unchanged row that it comes `after`."""

    def __init__(self, old: pl.DataFrame, new: pl.DataFrame, unchanged: pl.Series) -> None:
        stays = pl.col("id").is_in(unchanged.implode())
        after = pl.when(stays).then("id").forward_fill()
        self._old, self._new = (
            side.with_columns(after=after).filter(~stays, "by_content") for side in (old, new)
        )
        self.pairs: Pairs = {}

    def pair(
        self, keys: list[str], among: pl.Expr | bool = True, least: int = 1, alike: int = 0
    ) -> bool:
        """Pair the rows that agree in `keys`, in order, where both sides have equally many.

        Their headlines must be this `alike`. With fewer than `least` pairs, none is made.
        """
        place = {"size": pl.len().over(keys), "nth": pl.int_range(pl.len()).over(keys)}
        old, new = (side.filter(among).with_columns(**place) for side in (self._old, self._new))
        joined = old.join(new, [*keys, *place], nulls_equal=True, coalesce=False)
        found = {
            before: now
            for before, now, *titles in joined["id", "id_right", "title", "title_right"].rows()
            if not alike or fuzz.token_set_ratio(*titles, processor=utils.default_process) >= alike
        }
        if enough := len(found) >= least:
            self._take(found)
        return enough

    def pair_similar_headlines(self) -> None:
        """Pair rows without a text whose headlines are each other's closest on their day."""
        old, new = (
            side.filter(pl.col("digest").is_null())
            .drop_nulls("title")
            .partition_by("date", "source", as_dict=True)
            for side in (self._old, self._new)
        )
        found = {}
        for day in old.keys() & new.keys():
            if len(old[day]) * len(new[day]) <= _MOST_COMPARISONS:
                titles = old[day]["title"].to_list(), new[day]["title"].to_list()
                alike = process.cdist(*titles, processor=utils.default_process)
                closest_old = alike.argmax(0)
                for row, column in enumerate(alike.argmax(1).tolist()):
                    if closest_old[column] == row and alike[row, column] >= _ALIKE_ANYWHERE:
                        found[old[day]["id"][row]] = new[day]["id"][column]
        self._take(found)

    def _take(self, found: Pairs) -> None:
        self.pairs |= found
        self._old = self._old.filter(~pl.col("id").is_in(list(found)))
        self._new = self._new.filter(~pl.col("id").is_in(list(found.values())))
