"""A study's vocabulary: learnt under [text], and stored with each model."""

import json
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from newstide.numeric.arrays import Sparse
from newstide.settings.schema import TextSettings
from newstide.text.lexicon import Languages, Lexicon
from newstide.workspace.reader import ArtifactReader

if TYPE_CHECKING:
    from newstide.text.vocabulary import Vocabulary

VOCABULARY_FILES = ("terms.parquet", "lemmas.parquet", "lexicon.json", "repeated-lines.parquet")
_SMALL_CORPUS = 200  # below this, no term is dropped for being too rare or too common


def learn(
    batches: Iterable[pl.Series], texts: int, settings: TextSettings, languages: Languages
) -> tuple["Vocabulary", Sparse]:
    """Return the vocabulary of so many `texts`, and its terms' counts in each."""
    from newstide.text.languages import load_lexicon
    from newstide.text.vocabulary import learn_vocabulary

    small = texts < _SMALL_CORPUS
    return learn_vocabulary(
        batches,
        load_lexicon(
            lemmas=settings.lemmas,
            more_stop_words=settings.stop_words,
            keep_words=settings.keep_words,
            detected=languages,
        ),
        (1, settings.ngrams),
        settings.max_terms,
        (1 if small else 2) if settings.min_df is None else settings.min_df,
        (1.0 if small else 0.9) if settings.max_df is None else settings.max_df,
        cased=True,
    )


def write_vocabulary(folder: Path, vocabulary: "Vocabulary", repeated_lines: pl.DataFrame) -> None:
    lexicon = vocabulary.lexicon
    vocabulary.terms.write_parquet(folder / "terms.parquet")
    lexicon.lemmas.write_parquet(folder / "lemmas.parquet")
    repeated_lines.write_parquet(folder / "repeated-lines.parquet")
    (folder / "lexicon.json").write_text(json.dumps(lexicon.as_json()))


class StoredVocabulary(ArtifactReader):
    """Reads the vocabulary of a model, or of a `vectorize` artifact."""

    @cached_property
    def terms(self) -> pl.DataFrame:
        return self._table("terms")

    @cached_property
    def written_terms(self) -> pl.Series:
        """Each term with its capitals. A model of release 0.1.0 has them only in lower case."""
        return self.terms["written" if "written" in self.terms.columns else "term"]

    @cached_property
    def vocabulary(self) -> "Vocabulary":
        from newstide.text.vocabulary import Vocabulary

        return Vocabulary(self.lexicon, self.terms)

    @cached_property
    def lexicon(self) -> Lexicon:
        words = json.loads((self._folder / "lexicon.json").read_bytes())
        return Lexicon.from_json(words, self._table("lemmas"))

    @cached_property
    def repeated_lines(self) -> pl.DataFrame:
        return self._table("repeated-lines")
