"""Where a capital letter says something, and what a corpus's capitals say about its words.

"the WHO", "Theresa May" and "the Fed" are names, though "who" and "may" are stop words and "fed"
is a form of "feed". A capital proves nothing at the start of a sentence, or in a headline.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from newstide.numeric.arrays import Ints
from newstide.numeric.kernels import kernel
from newstide.text.chunks import LINE_END
from newstide.text.lexicon import Lexicon

# A chunk's context: unsure, inside a sentence of running text, or among other words in capitals.
UNSURE, RUNNING, SHOUTED = 0, 1, 2
CONTEXTS = 3

# The bits of a token's shape.
_UPPER, _LOWER, _CAPITALISED, _SMALL_WORD, _CONTINUES = 1, 2, 4, 8, 16
# Even a headline in Title Case has these in lower case.
_MINOR_WORDS = (
    "al amid an and as at bin but by da de del der di du el for from ibn if in into la nor of off "
    "on onto or out over per the to up upon van via von vs with"
).split()
NOUNS_HAVE_CAPITALS = {"de", "lb"}
_NAME_SHARE, _UNLEMMATISED_SHARE, _ACRONYM_SHARE = 0.1, 0.3, 0.25


def shape(token: pl.Expr, written: pl.Expr, ends_sentence: pl.Expr) -> pl.Expr:
    upper, lower = written.str.contains(r"\p{Lu}"), written.str.contains(r"\p{Ll}")
    small = lower & ~upper & (written.str.len_bytes() > 1) & ~written.is_in(_MINOR_WORDS)
    return (
        upper * _UPPER
        + lower * _LOWER
        + written.str.contains(r"^\p{Lu}") * _CAPITALISED
        + small * _SMALL_WORD
        + (token.str.contains(r"^[\p{L}\p{N},&]") & ~ends_sentence) * _CONTINUES
    ).cast(pl.Int8)


def chunk_shapes(shapes: Ints, starts: Ints) -> Ints:
    """Combine the shapes of each chunk's tokens, which are `shapes[starts[i]:starts[i + 1]]`."""
    padded = np.append(shapes, np.int8(0))
    letters = np.bitwise_or.reduceat(padded & ~_CONTINUES, starts[:-1])
    combined: Ints = (letters | padded[starts[1:] - 1] & _CONTINUES) * (np.diff(starts) > 0)
    return combined


def contexts_of(ids: Ints, shapes: Ints) -> tuple[Ints, Ints]:
    """Return the context of each chunk in a run of whole lines, and (distinct, CONTEXTS) counts."""
    contexts, counts = np.empty(len(ids), np.int8), np.zeros((len(shapes), CONTEXTS), np.int32)
    _find_contexts(ids, shapes, contexts, counts)
    return contexts, counts


@kernel
def _find_contexts(ids: Ints, shapes: Ints, contexts: Ints, counts: Ints) -> None:
    start = 0
    while start < len(ids):
        stop, small, capitalised, letters = start, 0, 0, 0
        while ids[stop] != LINE_END:
            own = shapes[ids[stop]]
            small += (own & _SMALL_WORD) > 0
            capitalised += (own & _CAPITALISED) > 0
            letters |= own
            stop += 1
        running, before, run = small > 0 and 4 * small >= capitalised, 0, 0
        for at in range(start, stop):
            own = shapes[ids[at]]
            contexts[at] = running and (before & _CONTINUES) > 0
            run = run + 1 if own & (_UPPER | _LOWER) == _UPPER else 0
            if run >= 3 or (run and capitalised > 1 and not letters & _LOWER):
                for back in range(run if run < 3 else 3):
                    contexts[at - back] = SHOUTED
            elif run == 2 and contexts[at - 1] == UNSURE:  # as in a dateline: THE HAGUE
                contexts[at - 1], contexts[at] = SHOUTED, UNSURE
            before = own
        contexts[stop] = UNSURE
        start = stop + 1
    for at in range(len(ids)):
        counts[ids[at], contexts[at]] += 1


def with_names(lexicon: Lexicon, uses: pl.DataFrame) -> Lexicon:
    """Return the lexicon with the names that a corpus's capitals show.

    `uses` has each token's `written` and lower-case `form`, and how often it is `unsure`, `running`
    and `shouted`.
    """
    written, form, lemma = pl.col("written"), pl.col("form"), pl.col("lemma")
    running, calm = pl.col("running"), pl.col("unsure") + pl.col("running")
    uses = (
        uses.lazy()
        .filter(form.str.len_chars() > 1, ~form.is_in([*lexicon.never_names, *lexicon.links]))
        .join(lexicon.lemmas.lazy(), left_on="form", right_on="word", how="left")
        .with_columns(lemma.fill_null(form))
        .filter(~lemma.is_in(lexicon.never_names))
        .group_by("written", "form", "lemma")
        .agg(pl.sum("unsure", "running", "shouted"))
        .with_columns(
            acronym=written.str.contains(r"^\p{Lu}{2,}$")
            & (calm >= _ACRONYM_SHARE * (calm + pl.col("shouted"))),
            capitalised=written.str.contains(r"^\p{Lu}\p{Ll}"),
            stopped=form.is_in(lexicon.stop_words) | lemma.is_in(lexicon.stop_words),
        )
        .collect()
    )
    acronym, capitalised = pl.col("acronym"), pl.col("capitalised")
    often = (running > 0) & (running >= _NAME_SHARE * running.sum().over("form"))
    short = form.str.len_chars() <= 3  # a longer stop word is in capitals for emphasis: READ MORE
    names = uses.filter("stopped").filter(acronym & short | capitalised & often)["written"]

    if lexicon.language in NOUNS_HAVE_CAPITALS:
        capitalised = pl.lit(False)
    named, known = pl.col("named"), pl.col("known")
    # "Democrats" stays a form of "Democrat", which has a capital too.
    others_lower = 2 * (named.sum().over("lemma") - named) <= known.sum().over("lemma") - known
    unlemmatised = (
        uses.filter(~pl.col("stopped"))
        .with_columns(known=pl.when(acronym).then(calm).otherwise(running))
        .group_by("form", "lemma")
        .agg(known.sum(), named=(known * (acronym | capitalised)).sum())
        .filter(named > 0, named >= _UNLEMMATISED_SHARE * known, others_lower)
    )
    lemmas = lexicon.lemmas.filter(~pl.col("word").is_in(unlemmatised["form"].implode()))
    return replace(lexicon, names=names.sort().to_list(), lemmas=lemmas)


def are_acronyms(uses: pl.DataFrame, lexicon: Lexicon) -> pl.Series:
    """Say which tokens are in capitals for their own sake, and not in a dateline or a banner.

    They are shown apart from their other spellings: "the UN", but "Kim Jong Un".
    """
    written, every = pl.col("written"), pl.sum_horizontal("unsure", "running", "shouted")

    def share(context: str, of: str) -> pl.Expr:
        return pl.col(context).sum().over(of) / every.sum().over(of)

    in_headlines = (share("running", "form") < _NAME_SHARE) & (share("shouted", "written") < 0.5)
    is_acronym = pl.col("in_capitals") & (
        (share("running", "written") >= _ACRONYM_SHARE)
        | written.is_in(lexicon.names or [])
        | in_headlines & (written.str.len_chars() <= 3)
    )
    uses = uses.with_row_index().with_columns(in_capitals=written.str.contains(r"^\p{Lu}{2,}$"))
    rivals = uses.join(uses.filter("in_capitals"), "form", "semi", nulls_equal=True)
    found = rivals.select("index", acronym=is_acronym)
    return uses["in_capitals"].clone().scatter(found["index"], found["acronym"]).alias("acronym")
