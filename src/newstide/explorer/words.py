"""The files of the Words view, which no edit to the topics changes."""

from collections.abc import Callable, Iterator
from itertools import chain

import numpy as np
import polars as pl

from newstide.explorer import dictionary, term_counts
from newstide.explorer.assets import Asset, grouped, indexed
from newstide.explorer.redaction import redact_record
from newstide.numeric.arrays import Ints, Sparse
from newstide.text.lexicon import Lexicon

INDEX = "words"
# A phrase can take a file of spellings for each of its words, and then one of counts.
_SPELLING_BYTES, _COUNT_BYTES = 30_000, 60_000
_ROW_BYTES = 25  # the numbers and punctuation that go with a spelling
_COMMONEST = 1500  # words that can be completed from their first letter


def word_assets(
    terms: pl.DataFrame,
    lexicon: Lexicon,
    count: Callable[[Ints], Sparse],
    period_of: Ints,
    story_of: Ints,
) -> Iterator[Asset]:
    """There are none if no term can be published. `count` takes `places`, and sums `moved`."""
    pools = term_counts.Pools.of(period_of, story_of)
    counted_in = pools.counted_in(period_of)
    if counted_in.max() < 0:
        return
    is_copy = story_of != np.arange(len(story_of))
    counts = count(term_counts.places(counted_in, is_copy))
    copies, counts = counts[0].toarray().ravel(), counts[1:].T.tocsr()
    articles = np.ravel(counts.sum(1)).astype(np.int64)
    public = dictionary.may_be_published(terms["term"]).to_numpy()
    columns = np.flatnonzero(public & (articles - copies >= term_counts.FEWEST_WITH_A_TERM))
    if not len(columns):
        return
    counts = counts[columns]
    terms = terms[columns].select(
        "term", "words", number=pl.int_range(pl.len()), articles=articles[columns]
    )

    series = pl.DataFrame({"counts": term_counts.encoded(counts)})
    filled = (pl.col("counts").str.len_bytes() + 3).cum_sum() // _COUNT_BYTES
    series = series.with_columns(shard=filled.rank("dense") - 1)
    # The spellings of one key stay together, so that a look-up reads one file.
    size = pl.sum_horizontal(pl.col("spelling", "term", "words").str.len_bytes()) + _ROW_BYTES
    spellings = dictionary.entries(terms, lexicon.lemmas).with_columns(shard=size.cum_sum())
    place = pl.min("shard").over("key") // _SPELLING_BYTES
    spellings = spellings.with_columns(shard=place.rank("dense") - 1)
    starts = pl.col("shard").is_first_distinct()
    words = terms.filter(~pl.col("words").str.contains(" "))
    index = {
        "keys": spellings.filter(starts)["key"].to_list(),
        "numbers": series.select(starts.arg_true()).to_series().to_list(),
        "commonest": words.sort(-pl.col("articles"), "term")
        .head(_COMMONEST)["term", "articles"]
        .rows(),
        "stopWords": redact_record(lexicon.stop_words),
        "links": lexicon.links,
        "longest": terms["words"].str.count_matches(" ").to_numpy().max().item() + 1,
        "pools": pools.spans,
        "withheld": pools.withheld,
        "fewest": {
            "inPeriod": term_counts.FEWEST_IN_A_PERIOD,
            "withTerm": term_counts.FEWEST_WITH_A_TERM,
        },
    }
    parts = grouped(f"{INDEX}-spellings", spellings.drop("key")), grouped(f"{INDEX}-counts", series)
    yield from indexed(INDEX, index, chain(*parts))
