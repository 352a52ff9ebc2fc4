"""An article's card: all that the site publishes of it."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from newstide.explorer.ids import judge_ids, public_ids
from newstide.explorer.redaction import judge_links, redact_column
from newstide.numeric.arrays import Ints
from newstide.stores.word_counts import word_counts

MOST_CHARACTERS = 240
_LONGEST_HEADLINE = 140  # characters; a longer title may be a short text, filed as a title
MOST_TAGS = 20
_FIELDS = ("title", "source", "section", "speaker")
_READ = ("id", "date", "precision", *_FIELDS, "summary", "snippet", "words", "url")


def local_cards(articles: pl.DataFrame) -> pl.DataFrame:
    """Cards for a page that stays on this computer, from which nothing need be withheld."""
    return articles.select(
        written_date(),
        *(_shortened(pl.col(name)) for name in ("title", "source", "speaker")),
        snippet=_unless_the_title(pl.col("snippet")),
    )


def link_changes(articles: pl.DataFrame, earlier: pl.DataFrame | None = None) -> pl.DataFrame:
    """Whether each id is `private`, whether each link `differs` in public, and if so that `link`.

    An outlet's `doubtful` links are judged together, since a key repeats where an article's number
    does not. An `earlier` result, which knows articles by a `hash`, saves judging them all again.
    """
    pairs = articles.select("id", "url")
    pairs = pairs.with_columns(hash=pairs.hash_rows())
    if earlier is None:
        return _judged(pairs)
    known = pairs.select("hash").join(earlier, "hash", "left", maintain_order="left")
    rows = known["doubtful"].is_null().arg_true()
    judged = _judged(pairs[rows])
    if judged["doubtful"].any() or known["doubtful"].sum() < earlier["doubtful"].sum():
        rows = known["doubtful"].fill_null(True).arg_true()
        judged = _judged(pairs[rows])
    return pl.DataFrame([known[column.name].scatter(rows, column) for column in judged])


def _judged(pairs: pl.DataFrame) -> pl.DataFrame:
    (link, doubtful), ids = judge_links(pairs["url"]), judge_ids(pairs)
    differs = link.ne_missing(pairs["url"])
    return pairs.select(
        "hash",
        ids["private"],
        differs=differs,
        link=pl.when(differs).then(link),
        doubtful=doubtful | ids["doubtful"],
    )


@dataclass(frozen=True)
class Cards:
    """Cards with no credential, no local path, and no more than half of any article's text.

    They are made as they are asked for, since a build needs few but those of new articles.
    """

    articles: pl.DataFrame | pl.LazyFrame
    links: pl.DataFrame  # their `link_changes`
    snippets: bool
    secret: bytes  # behind the stand-ins for private ids

    def __len__(self) -> int:
        return len(self.links)

    def __getitem__(self, rows: Ints | pl.Series) -> pl.DataFrame:
        articles, links = self._read(rows, *_READ, "tags"), self.links[rows]
        title, snippet = self._texts(articles)
        return articles.select(
            public_ids(articles["id"], links["private"], self.secret),
            written_date(),
            title,
            *(public_groups(articles[name]) for name in _FIELDS[1:]),
            snippet,
            "words",
            row=pl.Series(rows, dtype=pl.Int64),
            url=pl.when(links["differs"]).then(links["link"]).otherwise("url"),
            tags=_public_lists(articles["tags"].list.head(MOST_TAGS)),
        )

    def texts(self, rows: Ints | pl.Series) -> pl.DataFrame:
        """Only the `title` and `snippet` of these cards."""
        return self._texts(self._read(rows, "title", "snippet", "summary", "words"))

    def _read(self, rows: Ints | pl.Series, *columns: str) -> pl.DataFrame:
        """Read only these rows, since a large study's snippets and links take much memory."""
        wanted, places = np.unique(np.asarray(rows, np.uint32), return_inverse=True)
        first, last = map(int, wanted[[0, -1]] if len(wanted) else (0, 0))
        span = self.articles.lazy().select(columns).slice(first, last + 1 - first)
        is_wanted = pl.col("index").is_in(pl.Series(wanted).implode())
        found = span.with_row_index(offset=first).filter(is_wanted)
        # Appending "" copies a string, which would otherwise keep its Parquet page in memory.
        return found.with_columns(pl.col(pl.String) + "").collect(engine="streaming")[places]

    def _texts(self, whole: pl.DataFrame) -> pl.DataFrame:
        whole = whole.with_columns(snippet=_unless_the_title(pl.col("snippet")))
        whole = whole.with_columns(
            *(redact_column(whole[name]) for name in ("title", "snippet")),
            title_share=_title_share(whole),
            snippet_share=_snippet_share(whole),
        )
        snippet = _opening(pl.col("snippet"), pl.col("snippet_share"))
        cut = whole.select(
            title=_opening(pl.col("title"), pl.col("title_share")),
            snippet=pl.when(self.snippets).then(snippet),
        )
        return cut.select(_shortened(pl.col(name)) for name in cut.columns)

    @cached_property
    def sections(self) -> pl.Series:
        return public_groups(self.articles.lazy().select("section").collect().to_series())

    def stamp(self, rows: slice) -> str:
        """Changes whenever the cards of these rows would."""
        links = self.links[rows].select("differs", "link", "private")
        block = self.articles.lazy().slice(rows.start, len(links))
        read = block.select(*_READ, pl.col("tags").list.join("\0")).collect().hstack(links)
        digest = hashlib.sha256(read.hash_rows().to_numpy().data)
        digest.update(repr((rows, self.snippets, self.secret, pl.__version__)).encode())
        return digest.hexdigest()


def public_passages(passages: pl.Series, cards: pl.DataFrame) -> pl.Series:
    """Passages, each of the article in that row of `cards`, under the rules for a snippet.

    An article can show many topics. Once its snippet and passages would make up half of its text,
    the later ones are null.
    """
    table = cards.select("row", "words", "snippet", passage=redact_column(passages))
    table = table.with_columns(passage=_shortened(pl.col("passage")))
    is_new = pl.struct("row", "passage").is_first_distinct()
    table = table.with_columns(
        added=_word_count(table, pl.col("passage")).fill_null(0) * is_new,
        shown=_word_count(table, pl.col("snippet")).fill_null(0),
    ).with_columns(shown=pl.col("shown") + pl.col("added").cum_sum().over("row"))
    within_half = 2 * pl.min("shown").over("row", "passage") <= pl.col("words")
    return table.select(pl.when(within_half).then("passage")).to_series()


def public_groups(values: pl.Series) -> pl.Series:
    """The names of the articles' groups, under the same rules as any other field."""
    if values.dtype == pl.List:
        return _public_lists(values)
    distinct = values.drop_nulls().unique()
    public = pl.select(_shortened(pl.lit(redact_column(distinct)))).to_series()
    return values if public.equals(distinct) else values.replace(distinct, public)


def _public_lists(lists: pl.Series) -> pl.Series:
    distinct = lists.explode().drop_nulls().unique()
    return lists.list.eval(_shortened(pl.element().replace(distinct, redact_column(distinct))))


def written_date() -> pl.Expr:
    """The date as `2001-09-11`, or as much of that as the publisher gave."""
    length = pl.col("precision").replace_strict({"year": 4, "month": 7}, default=10)
    return pl.col("date").cast(pl.String).str.head(length)


def _unless_the_title(snippet: pl.Expr) -> pl.Expr:
    title = pl.col("title")
    # Replacing is slow, and it only ever shortens a title.
    comparable = pl.when(title.str.len_bytes() >= snippet.str.len_bytes()).then(title)
    return pl.when(snippet.ne_missing(comparable.str.replace_all(r"\s+", " "))).then(snippet)


def _word_count(table: pl.DataFrame, text: pl.Expr) -> pl.Expr:
    texts = table.select(text).to_series()
    rows = texts.is_not_null().arg_true()
    counts = pl.repeat(None, len(texts), dtype=pl.Int64, eager=True)
    return pl.lit(counts.scatter(rows, word_counts(texts[rows]).clip(1)) if len(rows) else counts)


def _share_within_half(table: pl.DataFrame, part: pl.Expr, *fallbacks: str) -> pl.Expr:
    """The share of `part` that is as long as half the text, or else half the first fallback."""
    words = pl.col("words")
    # Counting is slow, and the answer is plain where the text has two words to each character.
    counted = _word_count(table, pl.when(words < 2 * part.str.len_chars()).then(part))
    fallback = _word_count(table, pl.when(words == 0).then(pl.coalesce(fallbacks)))
    return (pl.coalesce(fallback, words) / 2 / counted).fill_null(1)


def _title_share(table: pl.DataFrame) -> pl.Expr:
    title = pl.col("title")
    is_long = title.str.len_chars() > _LONGEST_HEADLINE
    share = _share_within_half(table, title, "title")
    return pl.when(is_long).then(share.clip(0.5)).otherwise(1)


def _snippet_share(table: pl.DataFrame) -> pl.Expr:
    snippet = pl.col("snippet")
    share = _share_within_half(table, snippet, "summary", "snippet")
    # `words` also counts an outlet's repeated lines, so it can overstate a text that is all here.
    from_text = pl.when(snippet.str.ends_with("…")).then(share.clip(0.5)).otherwise(0.5)
    return pl.when(pl.col("summary").is_null()).then(from_text).otherwise(share)


def _opening(text: pl.Expr, share: pl.Expr) -> pl.Expr:
    """Cut the text to this share of its length, at the end of a word. Null if nothing is left."""
    to_cut = pl.when(share < 1).then(text)
    head = to_cut.str.head((text.str.len_chars() * share.clip(0, 1)).cast(pl.Int64) + 1)
    cut = head.str.replace(r"[.,;:]*\s+\S{0,30}$|.$", "")
    return pl.when(share >= 1).then(text).when(cut != "").then(cut + "…")


def _shortened(text: pl.Expr) -> pl.Expr:
    too_long = pl.when(text.str.len_chars() > MOST_CHARACTERS).then(text)
    return pl.coalesce(too_long.str.head(MOST_CHARACTERS - 1) + "…", text)
