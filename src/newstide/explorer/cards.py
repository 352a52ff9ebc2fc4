"""An article's card: all that the site publishes of it."""

from collections.abc import Callable

import polars as pl

from newstide.explorer.ids import public_ids
from newstide.explorer.redaction import public_links, redact_column
from newstide.stores.word_counts import word_counts

MOST_CHARACTERS = 240
_LONGEST_HEADLINE = 140  # characters; a longer title may be a short text, filed as a title
_TAGS = 20


def local_cards(articles: pl.DataFrame) -> pl.DataFrame:
    """Cards for a page that stays on this computer, from which nothing need be withheld."""
    return articles.select(
        written_date(),
        *(_shortened(pl.col(name)) for name in ("title", "source", "speaker")),
        snippet=_unless_the_title(pl.col("snippet")),
    )


def public_cards(
    articles: pl.DataFrame, snippets: bool, secret: Callable[[], bytes]
) -> pl.DataFrame:
    """Cards with no credential, no local path, and no more than half of any article's text."""
    fields = ("title", "source", "section", "speaker")
    whole = articles.with_columns(snippet=_unless_the_title(pl.col("snippet")))
    whole = whole.with_columns(
        *(redact_column(whole[name]) for name in (*fields, "snippet")),
        title_share=_title_share(),
        snippet_share=_snippet_share(),
    )
    cut = whole.with_columns(
        title=_opening(pl.col("title"), pl.col("title_share")),
        snippet=pl.when(snippets).then(_opening(pl.col("snippet"), pl.col("snippet_share"))),
    )
    return cut.select(
        public_ids(articles, secret),
        written_date(),
        *(_shortened(pl.col(name)) for name in (*fields, "snippet")),
        "words",
        row=pl.int_range(pl.len()),
        url=public_links(articles["url"]),
        tags=_public_lists(articles["tags"].list.head(_TAGS)),
    )


def public_passages(passages: pl.Series, cards: pl.DataFrame) -> pl.Series:
    """Passages, each of the article in that row of `cards`, under the rules for a snippet.

    An article can show many topics. Once its snippet and passages would make up half of its text,
    the later ones are null.
    """
    table = cards.select("row", "words", "snippet", passage=redact_column(passages))
    table = table.with_columns(passage=_shortened(pl.col("passage")))
    is_new = pl.struct("row", "passage").is_first_distinct()
    table = table.with_columns(
        added=_word_count(pl.col("passage")).fill_null(0) * is_new,
        shown=_word_count(pl.col("snippet")).fill_null(0),
    ).with_columns(shown=pl.col("shown") + pl.col("added").cum_sum().over("row"))
    within_half = 2 * pl.min("shown").over("row", "passage") <= pl.col("words")
    return table.select(pl.when(within_half).then("passage")).to_series()


def public_groups(values: pl.Series) -> pl.Series:
    """The names of the articles' groups, under the same rules as any other field."""
    if values.dtype == pl.List:
        return _public_lists(values)
    return pl.select(_shortened(pl.lit(redact_column(values)))).to_series().alias(values.name)


def _public_lists(lists: pl.Series) -> pl.Series:
    distinct = lists.explode().drop_nulls().unique()
    return lists.list.eval(_shortened(pl.element().replace(distinct, redact_column(distinct))))


def written_date() -> pl.Expr:
    """The date as `2001-09-11`, or as much of that as the publisher gave."""
    length = pl.col("precision").replace_strict({"year": 4, "month": 7}, default=10)
    return pl.col("date").cast(pl.String).str.head(length)


def _unless_the_title(snippet: pl.Expr) -> pl.Expr:
    return pl.when(snippet.ne_missing(pl.col("title").str.replace_all(r"\s+", " "))).then(snippet)


def _word_count(text: pl.Expr) -> pl.Expr:
    return pl.when(text.is_not_null()).then(text.map_batches(word_counts, pl.Int64).clip(1))


def _share_within_half(part: pl.Expr, *fallbacks: str) -> pl.Expr:
    """The share of `part` that is as long as half the text, or else half the first fallback."""
    words = pl.col("words")
    # Counting is slow, and the answer is plain where the text has two words to each character.
    counted = _word_count(pl.when(words < 2 * part.str.len_chars()).then(part))
    fallback = _word_count(pl.when(words == 0).then(pl.coalesce(fallbacks)))
    return (pl.coalesce(fallback, words) / 2 / counted).fill_null(1)


def _title_share() -> pl.Expr:
    title = pl.col("title")
    is_long = title.str.len_chars() > _LONGEST_HEADLINE
    return pl.when(is_long).then(_share_within_half(title, "title").clip(0.5)).otherwise(1)


def _snippet_share() -> pl.Expr:
    snippet = pl.col("snippet")
    share = _share_within_half(snippet, "summary", "snippet")
    # `words` also counts an outlet's repeated lines, so it can overstate a text that is all here.
    from_text = pl.when(snippet.str.ends_with("…")).then(share.clip(0.5)).otherwise(0.5)
    return pl.when(pl.col("summary").is_null()).then(from_text).otherwise(share)


def _opening(text: pl.Expr, share: pl.Expr) -> pl.Expr:
    """Cut the text to this share of its length, at the end of a word. Null if nothing is left."""
    head = text.str.head((text.str.len_chars() * share.clip(0, 1)).cast(pl.Int64) + 1)
    cut = head.str.replace(r"[.,;:]*\s+\S{0,30}$|.$", "")
    return pl.when(share >= 1).then(text).when(cut != "").then(cut + "…")


def _shortened(text: pl.Expr) -> pl.Expr:
    cut = text.str.head(MOST_CHARACTERS - 1) + "…"
    return pl.when(text.str.len_chars() > MOST_CHARACTERS).then(cut).otherwise(text)
