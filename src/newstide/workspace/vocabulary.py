"""A study's vocabulary: learnt under [text], and stored with each model."""

import json
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from newstide.errors import EmptyVocabularyError
from newstide.models.protocol import TextFeatures
from newstide.numeric.arrays import Floats, Sparse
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
        *_df_limits(settings, texts),
        cased=True,
    )


def _df_limits(settings: TextSettings, texts: int) -> tuple[float, float]:
    """Return `min_df` and `max_df`, each a number of texts or, if it is a float, a share."""
    small = texts < _SMALL_CORPUS
    return (
        (1 if small else 2) if settings.min_df is None else settings.min_df,
        (1.0 if small else 0.9) if settings.max_df is None else settings.max_df,
    )


def widened(
    vocabulary: "Vocabulary",
    newer: Iterable[pl.Series],
    texts: Iterable[pl.Series],
    settings: TextSettings,
    most: int,
) -> tuple["Vocabulary", Sparse]:
    """Add the `most` commonest terms of the `newer` texts that it lacks, and count all `texts`.

    The terms that it had keep their IDF, so that an old text keeps its weights. A new one must be
    within `min_df` and `max_df` of all texts, or every word that was too common would come back.
    """
    from scipy import sparse

    from newstide.text.vocabulary import Vocabulary, learn_vocabulary

    lexicon, known = vocabulary.lexicon, vocabulary.terms
    try:
        found, _ = learn_vocabulary(
            newer, lexicon, (1, settings.ngrams), len(known) + most, 2, cased=True
        )
        new = found.terms.join(known, "words", "anti").sort("idf", "words").head(most)
    except EmptyVocabularyError:
        new = known.clear()
    new = new.select(known.columns).with_columns(idf=pl.lit(None, known["idf"].dtype))
    terms = pl.concat([known, new]).sort("words")
    counts = sparse.vstack(list(map(Vocabulary(lexicon, terms).count, texts)), "csr")
    total, df = counts.shape[0], counts.getnnz(axis=0)
    low, high = (n * total if isinstance(n, float) else n for n in _df_limits(settings, total))
    kept = terms["idf"].is_not_null().to_numpy() | (low <= df) & (df <= high)
    idf = pl.Series(np.log((1 + total) / (1 + df)) + 1)
    terms = terms.with_columns(pl.col("idf").fill_null(idf.cast(known["idf"].dtype)))
    return Vocabulary(lexicon, terms.filter(kept)), counts[:, kept]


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

    @property
    def sublinear_tf(self) -> bool:
        """Whether NMF reads the logarithms of the counts, as it always did in release 0.1.0.

        Unless [text] says, it does for passages. Whole articles' lines are truer without.
        """
        setting = self.facts["text"].get("sublinear_tf", True)
        return bool(self.facts["passage_words"] if setting is None else setting)

    @property
    def idf_power(self) -> float:
        """The power to which NMF raises the IDF. In release 0.1.0 it was always 1."""
        return float(self.facts.get("idf_power", 1))

    def features(self, counts: Sparse, embeddings: Floats | None) -> TextFeatures:
        idf, passages = self.terms["idf"].to_numpy(), bool(self.facts.get("passage_words"))
        return TextFeatures(counts, idf, embeddings, self.sublinear_tf, self.idf_power, passages)

    @cached_property
    def written_terms(self) -> pl.Series:
        """Each term with its capitals. A model of release 0.1.0 has them only in lower case."""
        return self.terms["written" if "written" in self.terms.columns else "term"]

    @cached_property
    def whole_terms(self) -> pl.Series:
        """Each term as a label shows it: with its capitals, and the rest of any name it is in."""
        written = self.written_terms
        return self.terms.get_column("whole", default=written).fill_null(written)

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
