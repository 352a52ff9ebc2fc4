"""The passage of an article that a query matches."""

from collections.abc import Sequence

import polars as pl

from newstide.subjects.folding import NOT_LETTER, written_pattern
from newstide.subjects.query import Near, Phrase, Query, sought
from newstide.unspaced import is_unspaced

_BEFORE, _AFTER = 90, 170  # bytes from where the match starts
_BYTES_A_WORD = 10  # added to _AFTER for each word that may stand between those of the match
_PHRASES_AT_A_TIME = 8  # a longer regular expression falls back to a much slower engine


def matching_passages(articles: pl.DataFrame, query: Query) -> pl.Series:
    """The words around a match in each text or, failing that, in its summary or title."""
    passages = pl.repeat(None, len(articles), dtype=pl.String, eager=True)
    wanted = list(dict.fromkeys(sought(query)))
    for part, field in (("text", "text"), ("summary", "text"), ("title", "title")):
        parts = [one for one in wanted if _field(one) in (None, field)]
        for start in range(0, len(parts), _PHRASES_AT_A_TIME):
            rows = (passages.is_null() & articles[part].is_not_null()).arg_true()
            if len(rows):
                some = parts[start : start + _PHRASES_AT_A_TIME]
                passages.scatter(rows, _around(articles[part].gather(rows), some))
    # A query such as `NOT war` matches no words.
    openings = articles.select(pl.coalesce("text", "summary", "title")).to_series()
    rows = passages.is_null().arg_true()
    opening = _cut(openings.gather(rows), pl.zeros(len(rows), pl.Int64, eager=True), 2 * _BEFORE)
    return passages.scatter(rows, opening).alias("passage")


def _field(part: Phrase | Near) -> str | None:
    return part.field if isinstance(part, Phrase) else part.one.field


def _around(texts: pl.Series, parts: Sequence[Phrase | Near]) -> pl.Series:
    starts = texts.str.find(f"(?i){'|'.join(map(_pattern, parts))}").cast(pl.Int64)
    apart = max(part.gap if isinstance(part, Near) else part.slop for part in parts)
    return _cut(texts, starts, _AFTER + _BYTES_A_WORD * apart)


def _pattern(part: Phrase | Near) -> str:
    if isinstance(part, Phrase):
        orders = [_in_a_row(part.words, part.slop)]
        words = part.words
    else:
        one, other = _in_a_row(part.one.words), _in_a_row(part.other.words)
        words = part.one.words + part.other.words
        gap = _gap(part.gap, words)
        orders = [f"{one}{gap}{other}", f"{other}{gap}{one}"]
    either = f"(?:{'|'.join(orders)})"
    return (
        either if is_unspaced("".join(words)) else f"(?:^|{NOT_LETTER}){either}(?:$|{NOT_LETTER})"
    )


def _in_a_row(words: Sequence[str], slop: int = 0) -> str:
    return _gap(slop, words).join(map(written_pattern, words))


def _gap(most: int, words: Sequence[str]) -> str:
    """Up to so many other words. To keep the pattern small, only white space ends a word."""
    between = NOT_LETTER + ("*" if is_unspaced("".join(words)) else "+")
    return between + (rf"(?:[^ \n]+[ \n]{NOT_LETTER}*){{0,{most}}}" if most else "")


def _cut(texts: pl.Series, starts: pl.Series, after: int) -> pl.Series:
    """Whole words around each start, which counts bytes. Null where there is no start."""
    first = (starts - _BEFORE).clip(0)
    length = starts - first + after
    pieces = pl.select(pl.lit(texts).cast(pl.Binary).bin.slice(pl.lit(first), pl.lit(length)))
    text = [
        None if piece is None else piece.decode(errors="ignore") for piece in pieces.to_series()
    ]
    passages = pl.Series(text, dtype=pl.String).str.replace_all(r"\s\s+|[^\S ]", " ")
    ends = {
        r"^([^ ]{0,30} )?": first > 0,
        r"( [^ ]{0,30})?$": first + length < texts.str.len_bytes(),
    }
    for broken_word, is_cut in ends.items():
        passages = passages.str.replace(broken_word, "…").zip_with(
            is_cut.fill_null(False), passages
        )
    return passages.str.strip_chars()
