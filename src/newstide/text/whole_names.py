"""Complete the pieces of longer names: "York Stock" is "New York Stock Exchange"."""

import numpy as np
import polars as pl

from newstide.numeric.arrays import Bools, Floats, Ints
from newstide.text.english_names import COMPANY_ENDINGS, PARTICLES
from newstide.text.tokens import TokenBatch, Tokens

_REACH = 4  # words on each side; a name that fills them all may go on, and is left alone
_SAMPLES = 64  # about so many texts of each term, or all if it has fewer
_SPREAD = np.uint64(0x9E3779B97F4A7C15)
_LEAST_SAMPLES, _LEAST_SHARE = 4, 0.8
_PLACES = [f"{side}{step}" for side in ("left", "right") for step in range(_REACH)]


class NameSampler:
    """Samples the words around the phrases that start with a capital."""

    def __init__(self, tokens: Tokens, texts: Ints) -> None:
        """`texts` is how many texts have each term."""
        forms, self._shares = tokens.forms["form"].fill_null(""), _SAMPLES / texts
        self._joins: Bools = forms.is_in([*tokens.lexicon.links, *PARTICLES]).to_numpy()
        self._ends: Bools = forms.is_in(["", *COMPANY_ENDINGS]).to_numpy()

    def __call__(self, batch: TokenBatch, cells: Ints, spans: Ints) -> Ints:
        """Return a row for each word in a name beside a phrase: column, place, form and case.

        Places count through `_PLACES` from 1. Each sampled phrase also has a row with place 0.
        """
        uses = np.flatnonzero(spans.astype(np.uint8) > 1)
        uses = uses[batch.cases[spans[uses] >> 8] >= 0]
        draws = _random_numbers(batch)[cells[uses] >> 32]
        uses = uses[draws < self._shares[cells[uses] & 0xFFFFFFFF]]
        uses, steps = uses[np.unique(cells[uses], return_index=True)[1]], np.arange(_REACH)
        starts, lengths = spans[uses, None] >> 8, spans[uses, None] & 255
        at = np.stack([starts - 1 - steps, starts + lengths + steps], 1) % len(batch.forms)
        forms, cases = batch.forms[at], batch.cases[at]
        inside = np.logical_and.accumulate(
            ((cases >= 0) | self._joins[forms]) & ~self._ends[forms], 2
        )
        forms, cases = (part.reshape(-1, len(_PLACES)) for part in (forms * inside, cases))
        columns, (use, place) = cells[uses] & 0xFFFFFFFF, np.nonzero(forms)
        rows = np.zeros((len(use) + len(uses), 4), np.int32)
        rows[: len(use)] = np.column_stack(
            [columns[use], place + 1, forms[use, place], cases[use, place]]
        )
        rows[len(use) :, 0] = columns
        return rows


def _random_numbers(batch: TokenBatch) -> Floats:
    """Draw a number from 0 to 1 for each text, from its words, so it is the same in any batch."""
    filled = np.diff(batch.offsets) > 0
    starts, sums = batch.offsets[:-1][filled], np.zeros(len(filled), np.uint64)
    sums[filled] = np.add.reduceat(batch.forms, starts, dtype=np.int64) - batch.forms[starts]
    return np.asarray(sums * _SPREAD / 2.0**64)


def whole_names(
    written: pl.Series, samples: list[Ints], cases: pl.DataFrame, links: list[str]
) -> pl.Series:
    """Add to each phrase with a capital the words that nearly always stand beside it.

    `cases` has each form's spellings: with a `capital`, and the `usual` one.
    """
    has_capital = written.str.contains(r"^\p{Lu}").to_numpy()
    rows = np.concatenate([part.compress(has_capital[part[:, 0]], 0) for part in samples])
    totals = np.bincount(rows[:, 0].compress(rows[:, 1] == 0), minlength=len(written))
    needed = np.where(totals >= _LEAST_SAMPLES, _LEAST_SHARE * totals, np.inf)
    words = {}
    for at, place in enumerate(_PLACES, 1):
        own = rows.compress(rows[:, 1] == at, 0)
        pairs, pair_of, counts = np.unique(
            own[:, 0].astype(np.int64) << 32 | own[:, 2], return_inverse=True, return_counts=True
        )
        sure = 4 * np.bincount(pair_of, own[:, 3], len(pairs)) > counts
        usual = counts >= needed[pairs >> 32]
        spelled = cases[pairs[usual] & 0xFFFFFFFF].select(
            pl.when(pl.Series(sure[usual])).then("capital").otherwise("usual")
        )
        words[place] = written.clear(len(written)).scatter(pairs[usual] >> 32, spelled.to_series())

    first = "|".join([r"\p{Lu}\S*", *PARTICLES])
    inner = "|".join([first, *map(pl.escape_regex, links)])
    left, right = (
        pl.when(pl.all_horizontal(pl.col(places).is_not_null()))
        .then(pl.lit(""))
        .otherwise(pl.concat_str(places, separator=" ", ignore_nulls=True))
        for places in (_PLACES[_REACH - 1 :: -1], _PLACES[_REACH:])
    )
    left = left.str.extract(rf"(?:^| )((?:{first})(?: (?:{inner}))*)$").fill_null("")
    right = right.str.extract(rf"^((?:(?:{inner}) )*\p{{Lu}}\S*)").fill_null("")
    whole = pl.concat_str(left, pl.lit(written), right, separator=" ").str.strip_chars(" ")
    return pl.DataFrame(words).select(whole=whole).to_series()
