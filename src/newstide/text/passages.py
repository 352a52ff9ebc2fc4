"""Cut long texts into passages, and find the part of a text that shows a topic best."""

import re
from itertools import pairwise

import numpy as np
import polars as pl
from scipy import sparse

from newstide.numeric.arrays import Ints, Sparse
from newstide.numeric.threads import thread_map
from newstide.text.cleaning import SNIPPET_CHARACTERS, snippet
from newstide.unspaced import is_unspaced

# Patterns start with the mark itself, since a search then skips quickly from one mark to the next.
# A full stop after a short capitalised word, as in "Mr." or "U.S.", ends no sentence.
_ENDS_SENTENCE = (
    r"(?:(?<=[。！？])\s*|"
    r"(?<![。！？])(?<!\b[A-Z].)(?<!\b[A-Z][a-z].)(?<!\bMrs.)[\"'”’)]*\s+)"
)
_PARAGRAPH_END = re.compile(rf"[.!?。]{_ENDS_SENTENCE}(?<=\n)")
_SENTENCE_END = re.compile(rf"[.!?؟।。！？]{_ENDS_SENTENCE}")
_BREAKS = _PARAGRAPH_END, _SENTENCE_END, re.compile(r"\s+")
_SEARCHED_AT_ONCE = 1 << 19  # bytes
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


def strongest(texts: pl.Series, owners: Ints, asked: pl.DataFrame) -> Ints:
    """For each row of `asked`, return the position of the text that has most of its terms.

    `asked` has one or more `terms`, their `weights`, and the `owner` whose texts compete. `owners`
    ascends from 0 with no gap. A term's repeats count for less, and a tie goes to the first text.
    """
    starts = np.searchsorted(owners, np.arange(owners[-1] + 2))
    batch_of = np.cumsum(np.bincount(owners, texts.str.len_bytes())) // _SEARCHED_AT_ONCE
    terms = asked.select("terms", "weights").with_row_index("ask").explode("terms", "weights")
    spelled = terms["terms"].unique()
    patterns = terms["terms"].replace_strict(spelled, list(map(_pattern, _plain(spelled))))
    terms = terms.with_columns(pattern=patterns).unique(["ask", "pattern"], keep="last")
    owner_of, best = asked["owner"].to_numpy(), np.zeros(len(asked), int)
    terms = terms.with_columns(batch=batch_of[owner_of[terms["ask"].to_numpy()]])

    def search(own: pl.DataFrame) -> None:
        """Fill in `best` for one batch of owners, with a single pass over their texts."""
        asks, ask = np.unique(own["ask"], return_inverse=True)
        first, stop = starts[owner_of[asks].min()], starts[owner_of[asks].max() + 1]
        sought = pl.Enum(own["pattern"].unique().sort())
        weights = np.zeros((len(sought.categories), len(asks)))
        weights[own["pattern"].cast(sought).to_physical(), ask] = own["weights"]
        strengths = _uses(_plain(texts[first:stop]), sought) @ weights
        is_own = owners[first:stop, None] == owner_of[asks]
        best[asks] = first + np.where(is_own, strengths, -np.inf).argmax(0)

    thread_map(search, terms.partition_by("batch"))
    return best


def _plain(texts: pl.Series) -> pl.Series:
    """Return lower-case words between spaces. A lone space is left alone, which is quicker."""
    return " " + texts.str.to_lowercase().str.replace_all(r"\W{2,}|[^\w ]", " ") + " "


def _uses(texts: pl.Series, patterns: pl.Enum) -> Sparse:
    """Return 1 + log of each pattern's count in each text, as (texts, patterns)."""
    found = texts.str.extract_many(patterns.categories.to_list(), overlapping=True)
    columns = found.explode().drop_nulls().cast(patterns).to_physical().to_numpy()
    cells = np.repeat(np.arange(len(texts)), found.list.len().to_numpy()), columns
    uses = sparse.csr_matrix((np.ones(len(columns)), cells), (len(texts), len(patterns.categories)))
    uses.data = 1 + np.log(uses.data)
    return uses


def _pattern(term: str) -> str:
    if is_unspaced(term):
        return term.strip()
    return term if len(term.strip()) < _WHOLE_WORD_BELOW else term.rstrip()


def openings(passage: str) -> list[str]:
    """Return a snippet's length of the passage from the start of each of its sentences."""
    starts = [0, *(found.end() for found in _SENTENCE_END.finditer(passage.rstrip()))]
    return [passage[start : start + 2 * SNIPPET_CHARACTERS].strip() for start in starts]


def best_snippets(passages: pl.Series, asked: pl.DataFrame) -> pl.Series:
    """Return the snippet of each passage, from the start of a sentence, with most of the terms.

    `asked` has the `terms` and `weights` for each passage.
    """
    table = pl.DataFrame({"text": list(map(openings, passages))}, {"text": pl.List(pl.String)})
    table = table.with_row_index().explode("text").with_columns(snippet(pl.col("text")))
    best = strongest(table["text"], table["index"].to_numpy(), asked.with_row_index("owner"))
    return table["text"].gather(best)
