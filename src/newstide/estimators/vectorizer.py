"""A scikit-learn transformer that turns texts into TF-IDF."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from newstide.numeric.arrays import Floats, Sparse
from newstide.text.detection import detect
from newstide.text.languages import load_lexicon
from newstide.text.tfidf import tfidf
from newstide.text.vocabulary import learn_vocabulary


class Vectorizer(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[misc, call-arg]
    """Sublinear TF-IDF of lemmatised n-grams, as a float32 CSR matrix of (texts, terms).

    The parameters are those of scikit-learn's `TfidfVectorizer`, except that:

    - `stop_words` is "auto" (the function words of `language`), "english", a list, or None;
    - `keep_words` are never stop words, and are never lemmatised;
    - `language` is a code, or "auto" to detect it and any other languages among the texts;
    - bare numbers and dates are not terms;
    - `max_features` keeps the terms that the most texts use;
    - `lemmas` counts "attack" and "attacks" as one term, named by its commonest spelling.
    """

    def __init__(
        self,
        *,
        ngram_range: tuple[int, int] = (1, 1),
        max_features: int | None = None,
        min_df: float = 1,
        max_df: float = 1.0,
        stop_words: str | Iterable[str] | None = "auto",
        keep_words: Iterable[str] | None = None,
        language: str = "en",
        lemmas: bool = True,
        sublinear_tf: bool = True,
        use_idf: bool = True,
        norm: str | None = "l2",
    ) -> None:
        self.ngram_range = ngram_range
        self.max_features = max_features
        self.min_df = min_df
        self.max_df = max_df
        self.stop_words = stop_words
        self.keep_words = keep_words
        self.language = language
        self.lemmas = lemmas
        self.sublinear_tf = sublinear_tf
        self.use_idf = use_idf
        self.norm = norm

    def fit(self, raw_documents: Iterable[str], y: object = None) -> Self:
        self.fit_transform(raw_documents)
        return self

    def fit_transform(self, raw_documents: Iterable[str], y: object = None) -> Sparse:
        self._check_parameters()
        usual, texts = isinstance(self.stop_words, str), as_texts(raw_documents)
        lexicon = load_lexicon(
            self.language,
            lemmas=self.lemmas,
            usual_stop_words=usual,
            more_stop_words=() if usual or self.stop_words is None else self.stop_words,
            keep_words=self.keep_words or (),
            detected=detect(texts) if self.language == "auto" else None,
        )
        self.terms_, counts = learn_vocabulary(
            [texts],
            lexicon,
            self.ngram_range,
            self.max_features,
            self.min_df,
            self.max_df,
        )
        return self._weigh(counts)

    def transform(self, raw_documents: Iterable[str]) -> Sparse:
        check_is_fitted(self)
        return self._weigh(self.terms_.count(as_texts(raw_documents)))

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        check_is_fitted(self)
        return self.terms_.terms["term"].to_numpy()

    @property
    def vocabulary_(self) -> dict[str, int]:
        return {term: column for column, term in enumerate(self.get_feature_names_out())}

    @property
    def idf_(self) -> Floats:
        check_is_fitted(self)
        return self.terms_.terms["idf"].to_numpy()

    def _weigh(self, counts: Sparse) -> Sparse:
        idf = self.idf_ if self.use_idf else np.ones_like(self.idf_)
        return tfidf(counts, idf, self.sublinear_tf, self.norm == "l2")

    def _check_parameters(self) -> None:
        if not 1 <= self.ngram_range[0] <= self.ngram_range[1] <= 10:
            raise ValueError(f"ngram_range must rise within (1, 10), not {self.ngram_range}.")
        limit = self.max_features
        if limit is not None and not (isinstance(limit, Integral | int) and limit >= 1):
            raise ValueError(f"max_features must be None or a positive integer, not {limit!r}.")
        if self.norm not in ("l2", None):
            raise ValueError(f"norm must be 'l2' or None, not {self.norm!r}.")
        if isinstance(self.keep_words, str):
            raise ValueError("keep_words must be a list or None, not one string.")
        named = ("auto", "english") if self.language == "en" else ("auto",)
        if isinstance(self.stop_words, str) and self.stop_words not in named:
            raise ValueError(f"stop_words must be a list, None or one of {named}.")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags


def as_texts(documents: Iterable[str]) -> list[str]:
    if isinstance(documents, str):
        raise ValueError("Expected an iterable of texts, not one string.")
    texts = list(documents)
    for position, text in enumerate(texts):
        if not isinstance(text, str):
            raise ValueError(f"Document {position} is {type(text).__name__}, not text.")
    return texts
