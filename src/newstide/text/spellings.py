"""How a term is shown: its commonest spelling, and the capitals that running text gives that."""

from threading import get_ident

import numpy as np
import polars as pl

from newstide.numeric.arrays import Ints
from newstide.text import ngrams
from newstide.text.english_names import with_known_names
from newstide.text.languages import lower_case_english
from newstide.text.tokens import TokenBatch, Tokens
from newstide.text.whole_names import NameSampler, whole_names
from newstide.unspaced import CHINESE_JAPANESE

_TELLING_SHARE = 0.1  # of a word's uses must be in running text, for those to decide its case


class Spellings:
    """Tallies how a corpus writes each of its terms. Any thread may add a batch."""

    def __init__(self, tokens: Tokens, texts: Ints, longest: int, cased: bool) -> None:
        """`texts` is how many texts have each term."""
        self._tokens, self._terms, self._width = tokens, len(texts), 2 * longest - 1
        self._sampler = NameSampler(tokens, texts) if cased else None
        self._samples: list[Ints] = []
        self._tallies: dict[int, ngrams.SpellingTally] = {}  # one for each thread

    def add(self, batch: TokenBatch, cells: Ints, spans: Ints) -> None:
        """`cells` and `spans` are the batch's `ngrams.occurrences`."""
        if (thread := get_ident()) not in self._tallies:
            forms = len(self._tokens.forms)
            self._tallies[thread] = ngrams.SpellingTally(self._terms, forms, self._width)
        self._tallies[thread].add(batch.forms, batch.cases, cells, spans)
        if self._sampler:
            self._samples.append(self._sampler(batch, cells, spans))

    def commonest(self) -> pl.DataFrame:
        """Return each `term` in lower case and, if `cased`, as it is `written` and `whole`."""
        rows = np.concatenate([tally.rows for tally in self._tallies.values()])
        return _commonest(rows, self._width, self._tokens, self._samples)


def _commonest(rows: Ints, width: int, tokens: Tokens, samples: list[Ints]) -> pl.DataFrame:
    places, votes = ([f"{name}{at}" for at in range(width)] for name in ("form", "votes"))
    commonest = (
        pl.DataFrame(rows, ["column", "uses", *places, *votes], orient="row")
        .group_by("column", *places)
        .agg(pl.sum("uses", *votes))
        .filter(pl.col("uses") == pl.col("uses").max().over("column"))
        .sort("column", *places)
        .unique("column", keep="first", maintain_order=True)
    )

    def joined(words: list[pl.Expr]) -> pl.Expr:
        spaced = pl.concat_str(words, separator=" ", ignore_nulls=True)
        return spaced.str.replace_all(f"([{CHINESE_JAPANESE}]) ", "$1")

    term = joined([pl.lit(tokens.forms["form"]).gather(pl.col(place)) for place in places])
    if not samples:
        return commonest.select(term=term)
    cases = _cases(tokens)

    def written(place: str, vote: pl.Expr) -> pl.Expr:
        lower, capital, usual, telling = (
            pl.lit(cases[name]).gather(pl.col(place))
            for name in ("lower", "capital", "usual", "telling")
        )
        # One stray line of headline among running text must not decide.
        sure = (vote > 0) & (telling | (vote > 1) & (vote > 0.3 * pl.col("uses")))
        # Where "attorney general" and "Attorney General" are both common, the words must agree.
        sure |= (
            (vote < 0) & (-vote < 0.4 * pl.col("uses")) & (pl.max_horizontal(votes) > 1) & telling
        )
        sure |= (vote >= 0) & (pl.max_horizontal(votes) > 0.5 * pl.col("uses"))  # mostly an opening
        return pl.when(sure).then(capital).when(vote < 0).then(lower).otherwise(usual)

    terms = commonest.select(
        term=term,
        written=joined([written(p, pl.col(v)) for p, v in zip(places, votes, strict=True)]),
        unsure=pl.sum_horizontal(pl.col(votes).abs()) <= _TELLING_SHARE * width * pl.col("uses"),
    )
    if tokens.lexicon.language == "en":
        terms = terms.with_columns(written=with_known_names(pl.col("written"), pl.col("unsure")))
    whole = whole_names(terms["written"], samples, cases, tokens.lexicon.links)
    return terms.drop("unsure").with_columns(whole)


def _cases(tokens: Tokens) -> pl.DataFrame:
    """For each of the forms, return its spellings: `lower`, `capital`, and the `usual` one."""
    assert tokens.uses is not None
    written, form, running = pl.col("written"), pl.col("form"), pl.col("running")
    has_capital, calm = written != written.str.to_lowercase(), running + pl.col("unsure")
    small, big, capital = pl.col("small"), pl.col("big"), pl.col("capital")
    uses = tokens.uses.drop_nulls("form").group_by("form", "acronym", "written").sum()
    # Datelines and old headlines are all in capitals, which says nothing about the word.
    preferred = running, written != written.str.to_uppercase(), calm, written
    spellings = (
        uses.with_columns(has_capital=has_capital)
        .sort(preferred, descending=True)
        .group_by("form", "acronym")
        .agg(
            capital=written.filter("has_capital").first(),
            small=calm.filter(~pl.col("has_capital")).sum(),
            big=running.filter("has_capital").sum(),
            calm=calm.sum(),
        )
    )
    # With no running text to go by, "F.B.I." and "McCain" stand, and a dictionary tells the rest.
    guess = pl.col("calm") > 0
    if tokens.lexicon.language == "en":
        guess = ~form.str.extract(r"([^-]*)$").is_in(lower_case_english())
    inner = capital.str.contains(r"^[^-]+\p{Lu}") & (pl.col("calm") > 0)
    telling = small + big >= (_TELLING_SHARE * pl.col("calm")).clip(1)
    is_name = pl.when(telling).then(big > small).otherwise(inner | guess)
    shouted = (pl.col("calm") == 0) & ~form.str.contains(".", literal=True)
    return (
        tokens.forms.join(spellings, ["form", "acronym"], "left", maintain_order="left")
        .with_columns(
            capital=pl.when(shouted)
            .then(form.str.to_titlecase())
            .otherwise(capital)
            .fill_null(form)
        )
        .select(
            "capital",
            lower=form,
            telling=telling,
            usual=pl.when(is_name).then(capital).otherwise(form),
        )
    )
