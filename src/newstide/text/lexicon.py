"""A language's stop words and lemmas, as the tokeniser uses them."""

from dataclasses import dataclass

import polars as pl


@dataclass(frozen=True)
class Lexicon:
    language: str
    stop_words: list[str]
    links: list[str]  # stop words that may stand inside a phrase: "war on terror"
    lemmas: pl.DataFrame  # word, lemma; both in lower case
