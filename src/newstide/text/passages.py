"""Cut long texts into passages, and find the part of a text that shows a topic best."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import polars as pl

from newstide.text.cleaning import SNIPPET_CHARACTERS, snippet
from newstide.unspaced import is_unspaced

# A full stop after a short capitalised word, as in "Mr." or "U.S.", ends no sentence.
_SENTENCE_END = r"(?:(?<!\b[A-Z])(?<!\b[A-Z][a-z])(?<!\bMrs)[.!?؟।][\"'”’)]*\s+|[。！？]\s*)"
_BREAKS = [
    re.compile(pattern)
    for pattern in (rf"(?=[.!?。]){_SENTENCE_END}(?<=\n)", _SENTENCE_END, r"\s+")
]
_WHOLE_WORD_BELOW = 5  # letters; a longer term also matches the start of a word, as of its plural


def split(text: str, parts: int) -> list[str]:
    """Cut a text into about equal parts, between paragraphs or else sentences or else words."""
    size = len(text) / parts
    cuts = [_break_near(text, round(size * n), int(0.4 * size)) for n in range(1, parts)]
    return [text[start:stop] for start, stop in pairwise([0, *cuts, len(text)])]


def _break_near(text: str, place: int, reach: int) -> int:
    for pattern in _BREAKS:
        if ends := [found.end() for found in pattern.finditer(text, place - reach, place + reach)]:
            return min(ends, key=lambda end: abs(end - place))
    return place


def plain(texts: pl.Series) -> pl.Series:
    """Return the texts as `term_strengths` searches them: lower-case words between spaces."""
    return " " + texts.str.to_lowercase().str.replace_all(r"[^\w]+", " ") + " "


def term_strengths(texts: pl.Series, terms: Sequence[str], weights: Sequence[float]) -> pl.Series:
    """Sum the weights of the terms in each `plain` text. A term's repeats count for less."""
    patterns = dict(
        zip(map(_pattern, plain(pl.Series(terms, dtype=pl.String))), weights, strict=True)
    )
    found = pl.DataFrame({"term": texts.str.extract_many(list(patterns), overlapping=True)})
    uses = found.with_row_index().explode("term").drop_nulls().group_by("index", "term").len()
    uses = uses.sort("index", "term")  # so that sums, and with them ties, never vary
    weight = uses["term"].replace_strict(patterns, return_dtype=pl.Float64)
    values = (weight * (1 + uses["len"].log())).to_numpy()
    return pl.Series(np.bincount(uses["index"].to_numpy(), values, len(texts)))


def _pattern(term: str) -> str:
    if is_unspaced(term):
        return term.strip()
    return term if len(term.strip()) < _WHOLE_WORD_BELOW else term.rstrip()


def openings(passage: str) -> list[str]:
    """Return a snippet's length of the passage from the start of each of its sentences."""
    starts = [0, *(found.end() for found in _BREAKS[1].finditer(passage.rstrip()))]
    return [passage[start : start + 2 * SNIPPET_CHARACTERS].strip() for start in starts]


def best_snippets(
    passages: Sequence[str], terms: Sequence[str], weights: Sequence[float]
) -> list[str]:
    """Return the snippet of each passage, from the start of a sentence, with most of the terms."""
    table = pl.DataFrame({"text": list(map(openings, passages))}, {"text": pl.List(pl.String)})
    table = table.with_row_index().explode("text").with_columns(snippet(pl.col("text")))
    strength = term_strengths(plain(table["text"]), terms, weights)
    best = pl.col("text").get(pl.col("strength").arg_max())
    chosen = table.with_columns(strength=strength).group_by("index", maintain_order=True).agg(best)
    return chosen["text"].to_list()
