"""Find the stored articles of which a file's rows are corrected versions.

A row with no id or URL is known by its content, so a correction looks like a new article. One row
proves little, because headlines recur and wire stories are reprinted. Rows therefore count as
corrections only if the file as a whole is another version of an earlier import.
"""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence

import polars as pl
from rapidfuzz import process

from newstide.files.ids import DERIVED_ID
from newstide.files.plurals import counted
from newstide.stores.imports import ImportRecord

log = logging.getLogger(__name__)

Pairs = dict[str, str]  # a stored article's id -> that of the row that corrects it

_NEARLY_ALL = 0.9
_FEWEST_ROWS = 5  # to be a version of a file that has more than twice as many
_ALIKE = 85  # the similarity of two headlines, out of 100
_MOST_COMPARISONS = 4_000_000  # among the headlines of one day


def find_corrections(
    rows: pl.DataFrame,
    file_digests: Mapping[str, str | None],
    records: Sequence[ImportRecord],
    known: pl.DataFrame,
    unrecorded: pl.DataFrame,
) -> Pairs:
    """`rows` say which `file` they are from. `unrecorded` are the articles that no record lists."""
    by_content = pl.col("id").str.contains(DERIVED_ID) & pl.col("url").is_null()
    known = known.with_columns(by_content=by_content)
    replaceable = set(known["id"].filter(known["by_content"])).difference(rows["id"])
    if not replaceable:
        return {}
    stored = _prepared(known)
    orphans = stored.join(unrecorded, "id", "semi").filter("by_content")
    pairs: Pairs = {}
    agreed: set[tuple[str, str]] = set()  # a file, and an article of it that may be replaced
    for file, file_digest in file_digests.items():
        new = _prepared(own := rows.filter(file=file))
        related = _related(stored, new)
        related_ids, explained = set(related["id"]), set[str]()
        # A row that an earlier import of this very path explains corrects no other file's article.
        for record in sorted(records, key=lambda record: record.file != file):
            ids = record.ids or []
            if file_digest and record.file_digest == file_digest and len(ids) == len(own):
                # These are the same bytes, read with other options.
                found = {old: id_ for old, id_ in zip(ids, own["id"], strict=True) if old}
            elif record.file == file and related_ids:
                found = _in_version_of(_articles_of(record, stored), new, same_path=True)
            elif len(record.articles & related_ids) >= _NEARLY_ALL * len(new) > 0:
                found = _in_version_of(_articles_of(record, stored), new, same_path=False)
            else:
                continue
            agreed |= {(record.file, old) for old in found}
            if record.file == file:
                explained |= {*record.articles, *found.values()}
                pairs |= found
            else:
                pairs |= {old: id_ for old, id_ in found.items() if id_ not in explained}
        if len(old_rows := orphans.join(related, "id", "semi").sort("id")):
            found, matched = _match(old_rows, new, same_path=False)
            if matched > len(new) / 2:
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
                f"The import would correct {counted(len(staying), 'article')} that also came from "
                f"{file}, so those stay. Correct that file too, or remove it."
            )
            pairs = {old: new for old, new in pairs.items() if old not in staying}
    return pairs


def _prepared(articles: pl.DataFrame) -> pl.DataFrame:
    """Fold each title's case and punctuation, and add what a wrong year or date order keeps."""
    words = pl.col("title").str.to_lowercase().str.extract_all(r"\w+")
    day, month = pl.col("date").dt.day(), pl.col("date").dt.month()
    return articles.unique("id", keep="first", maintain_order=True).select(
        *("id", "date", "summary", "source", "digest", "by_content"),
        title=words.list.join(" ").replace("", None),
        day_and_month=pl.concat_list(day, month).list.sort(),
    )


def _related(stored: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """Only an article that shares a row's text, title or date can be matched to it."""
    if not new["by_content"].any():
        return stored.clear()
    shares = (pl.col(name).is_in(new[name].drop_nulls().implode()) for name in ("digest", "title"))
    same_day = pl.col("date").is_in(new["date"].implode(), nulls_equal=True)
    return stored.filter(pl.any_horizontal(*shares, same_day))


def _articles_of(record: ImportRecord, stored: pl.DataFrame) -> pl.DataFrame:
    ids = pl.DataFrame({"id": record.ids or []}, {"id": pl.String}).unique(maintain_order=True)
    return ids.join(stored, "id", maintain_order="left")


def _in_version_of(old: pl.DataFrame, new: pl.DataFrame, same_path: bool) -> Pairs:
    """Returns the corrections, or none if too few rows match for `new` to be a version of `old`."""
    pairs, matched = _match(old, new, same_path)
    smaller, larger = sorted([len(old), len(new)])
    if same_path:
        enough = matched > larger / 2 or matched >= max(_NEARLY_ALL * smaller, _FEWEST_ROWS)
    else:
        enough = matched >= _NEARLY_ALL * larger
    return pairs if enough else {}


def _match(old: pl.DataFrame, new: pl.DataFrame, same_path: bool) -> tuple[Pairs, int]:
    """Returns the corrections, and how many rows are corrected or unchanged.

    Both tables are in their files' order.
    """
    unchanged = new.join(old, "id", "semi")["id"]
    stays = pl.col("id").is_in(unchanged.implode())
    old, new = (
        side.with_columns(
            open=~stays & pl.col("by_content"), after=pl.when(stays).then("id").forward_fill()
        )
        for side in (old, new)
    )
    rows = _Pairing(old, new, same_path)
    rows.pair("digest")
    rows.pair("title", "date")
    rows.pair("summary", "date")
    sure, changed = dict(rows.pairs), min(map(len, rows.unpaired()))

    # Different articles also meet these rules, now and then. So they count only if they explain
    # much of what changed, which they do not between two selections from one archive.
    rows.pair("title", "summary", "digest", "day_and_month")
    rows.pair("title", "summary", "digest", "after")
    rows.pairs |= _similar_headlines(*rows.unpaired())
    pairs = rows.pairs if len(rows.pairs) - len(sure) >= changed / 3 else sure
    return pairs, len(unchanged) + len(pairs)


class _Pairing:
    """Pairs the `open` rows of two versions. Each row knows the unchanged one it comes `after`."""

    def __init__(self, old: pl.DataFrame, new: pl.DataFrame, same_path: bool) -> None:
        self._old, self._new, self._same_path = old, new, same_path
        self.pairs: Pairs = {}

    def unpaired(self, among: pl.Expr | bool = True) -> tuple[pl.DataFrame, pl.DataFrame]:
        return (
            self._old.filter(among, "open", ~pl.col("id").is_in(list(self.pairs))),
            self._new.filter(among, "open", ~pl.col("id").is_in(list(self.pairs.values()))),
        )

    def pair(self, *keys: str) -> None:
        """Pair rows that have the first key, and agree in all with no other row of either file."""
        self._pair([*keys, "source"])
        if self._same_path:
            # An outlet that is still in the file was not renamed: it ran the same wire story.
            outlets = self._new["source"].drop_nulls().implode()
            self._pair(list(keys), ~pl.col("source").is_in(outlets).fill_null(False))

    def _pair(self, keys: list[str], old_among: pl.Expr | bool = True) -> None:
        old, new = self.unpaired(pl.col(keys[0]).is_not_null() & pl.struct(keys).is_unique())
        joined = old.filter(old_among).join(new, keys, nulls_equal=True)
        self.pairs |= dict(joined["id", "id_right"].iter_rows())


def _similar_headlines(old: pl.DataFrame, new: pl.DataFrame) -> Pairs:
    """Pair rows without a text whose headlines are each other's closest on their day.

    Their numbers must be the same, or "Part 2" would correct "Part 1".
    """
    old_days, new_days = (
        side.filter(pl.col("digest").is_null())
        .drop_nulls("title")
        .with_columns(numbers=pl.col("title").str.replace_all(r"\D", ""))
        .partition_by("date", "source", "numbers", as_dict=True)
        for side in (old, new)
    )
    found = {}
    for day in old_days.keys() & new_days.keys():
        before, now = old_days[day], new_days[day]
        if len(before) * len(now) <= _MOST_COMPARISONS:
            alike = process.cdist(before["title"].to_list(), now["title"].to_list())
            closest_old = alike.argmax(0)
            for row, column in enumerate(alike.argmax(1).tolist()):
                if closest_old[column] == row and alike[row, column] >= _ALIKE:
                    found[before["id"][row]] = now["id"][column]
    return found
