"""Match articles to queries here, as for a source that cannot search or that searches loosely."""

import re
from collections.abc import Sequence
from datetime import date
from unicodedata import normalize

import polars as pl

from newstide.settings.schema import SourceSettings
from newstide.unspaced import UNSPACED

_ACCENTS = r"[\u0300-\u036f]"


def words_of(text: pl.Expr) -> pl.Expr:
    """Put spaces around words, so that "sept 11" is in "Sept. 11" and not in "Sept. 110"."""
    plain = text.str.to_lowercase().str.normalize("NFKD").str.replace_all(_ACCENTS, "")
    # These scripts put no space between words, so each of their characters counts as one.
    return (" " + plain.str.replace_all(f"[{UNSPACED}]", " $0 ") + " ").str.replace_all(r"\W+", " ")


def has_phrase(words: pl.Expr, phrases: Sequence[str]) -> pl.Expr:
    """Whether `words`, as `words_of` gives them, hold one of the phrases. With none, all do."""
    if not phrases:
        return pl.repeat(True, pl.len())
    sought = pl.select(words_of(pl.lit(pl.Series(phrases)))).to_series().to_list()
    return words.str.contains_any(sought).fill_null(False)


def mentions(phrases: Sequence[str]) -> pl.Expr:
    """Whether an article's title, summary or text has one of the phrases."""
    parts = [words_of(pl.col(name)) for name in ("title", "summary", "text")]
    return has_phrase(pl.concat_str(parts, separator="|", ignore_nulls=True), phrases)


def spellings(phrases: Sequence[str]) -> list[str]:
    """Add each phrase without its accents, since an outlet may have dropped them in some years."""
    plain = (normalize("NFC", re.sub(_ACCENTS, "", normalize("NFD", phrase))) for phrase in phrases)
    known = {phrase.lower() for phrase in phrases}
    return list(dict.fromkeys([*phrases, *(p for p in plain if p.lower() not in known)]))


def words_in(phrase: str) -> list[str]:
    """Split a phrase at spaces and punctuation, and keep its spelling."""
    return [word for word in re.split(r"[\s!-/:-@\[-`{-~\u2010-\u2027]+", phrase) if word]


def matches_current_queries(sources: Sequence[SourceSettings]) -> pl.Expr:
    """False for a crawled article whose queries have all been removed, or narrowed past it."""
    covered = [
        pl.col("queries").list.contains(source.label_of(query))
        & pl.col("date").is_between(query.first or date.min, query.last or date.max).fill_null(True)
        for source in sources
        for query in source.dated_queries
    ]
    is_imported = pl.col("queries").is_null() | (pl.col("origin") == "import")
    return is_imported | pl.any_horizontal(covered or [pl.lit(True)])
