"""How a term is shown: its commonest spelling, and the capitals that running text gives that."""

import numpy as np
import polars as pl

from newstide.numeric.arrays import Ints
from newstide.text.english_names import with_known_names
from newstide.text.languages import lower_case_english
from newstide.text.tokens import Tokens
from newstide.text.whole_names import whole_names

_UNSPACED = r"([\p{Han}\p{Hiragana}\p{Katakana}]) "  # Chinese and Japanese have no spaces
_TELLING_SHARE = 0.1  # of a word's uses must be in running text, for those to decide its case


def commonest_spellings(spelled: list[Ints], tokens: Tokens, samples: list[Ints]) -> pl.DataFrame:
    """Return each `term` in lower case and, given `samples`, as it is `written` and `whole`.

    `spelled` has the rows that `ngrams.spellings` gave for each batch, and `samples` those that a
    `NameSampler` gave.
    """
    rows = np.concatenate(spelled)
    width = (rows.shape[1] - 2) // 2
    places, votes = ([f"{name}{at}" for at in range(width)] for name in ("form", "votes"))
    commonest = (
        pl.LazyFrame(rows, ["column", "uses", *places, *votes], orient="row")
        .group_by("column", *places)
        .agg(pl.sum("uses", *votes))
        .filter(pl.col("uses") == pl.col("uses").max().over("column"))
        .sort("column", *places)
        .unique("column", keep="first", maintain_order=True)
        .collect()
    )

    def joined(words: list[pl.Expr]) -> pl.Expr:
        spaced = pl.concat_str(words, separator=" ", ignore_nulls=True)
        return spaced.str.replace_all(_UNSPACED, "$1")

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
