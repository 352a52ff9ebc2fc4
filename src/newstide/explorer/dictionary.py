"""The terms that the site may name, and the spellings by which a reader finds each."""

import json

import polars as pl

from newstide.explorer.assets import source
from newstide.explorer.redaction import redact_column

# The tokeniser drops whole addresses, but an older model, or an odd spelling, may leave these.
_PRIVATE = "|".join(
    [
        r"@|[^\d\s][/\\]|[/\\]\D",  # part of an e-mail address or a path
        r"\d{5}|\d[.-]\d{3,4}[.-]\d|\b\d{3}[ .-]\d{3,4}\b|\d+\.\d+\.\d+\.",  # a telephone or a host
        r"(?:\d\S*[A-Za-z]\S*){3}|[A-Za-z0-9-]{32}",  # a key
        r"^(?:\d{1,3}|[03-9]\d{3}) \p{L}",  # a house number, unlike a year, and its street
    ]
)


def may_be_published(terms: pl.Series) -> pl.Series:
    return ~terms.str.contains(_PRIVATE) & (redact_column(terms) == terms)


def sort_key(spelling: pl.Expr) -> pl.Expr:
    """Plain letters, digits and spaces. It must agree with `sortKey` in site/js/words.js."""
    plain = json.loads(source("js/plain-letters.json"))
    lower = spelling.str.normalize("NFKD").str.to_lowercase()
    bare = lower.str.replace_many(plain).str.replace_all(r"'s\b|[^\p{L}\p{N} ]|ـ", "")
    return bare.str.replace_all(" +", " ").str.strip_chars()


def entries(terms: pl.DataFrame, lemmas: pl.DataFrame) -> pl.DataFrame:
    """A row for each spelling of each term, in the order of its `key`.

    A term is found as it is shown, by the lemmas of its `words`, and by any inflected form in the
    language's table. No other spelling in the corpus is listed, as it might be one article's.
    """
    inflected = terms.join(lemmas, left_on="words", right_on="lemma").rename({"word": "spelling"})
    spelled = [terms.with_columns(spelling=column) for column in ("term", "words")]
    spelling, term, words = pl.col("spelling"), pl.col("term"), pl.col("words")
    return (
        pl.concat([*spelled, inflected], how="diagonal")
        .filter(pl.struct("number", spelling.str.to_lowercase()).is_first_distinct())
        .with_columns(
            key=sort_key(spelling),
            term=pl.when(term != spelling).then(term),
            # The page needs a word's lemma only to look up the phrases that it is in.
            words=pl.when(words != spelling, ~words.str.contains(" ")).then(words),
        )
        .sort("key", "number", "spelling")
    )
