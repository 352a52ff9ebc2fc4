"""A scikit-learn classifier that learns the user's own categories from a few seed words."""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from newstide.embeddings.encoder import Embedder
from newstide.estimators.vectorizer import as_texts
from newstide.labelling.classifier import Predictions
from newstide.labelling.classifier_files import SavedClassifier, read_classifier, write_classifier
from newstide.labelling.options import OTHER
from newstide.labelling.seeds import check_categories
from newstide.labelling.training import train
from newstide.numeric.arrays import Floats, Ints
from newstide.numeric.threads import blocks, thread_map
from newstide.settings.schema import EMBED_MODEL
from newstide.stores.articles import digest
from newstide.text.detection import detect
from newstide.text.languages import load_lexicon


class SeedClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Learns categories from unlabelled texts, given `{"trading": ["exchange", "margin call"]}`.

    - A category's name is one of its seeds.
    - `other` lets a text that fits no category be called "other".
    - `embed` adds sentence embeddings from `embed_model`, a name on the Hugging Face hub or a
      folder. It helps with short texts.

    After `fit`, `classes_` has the categories in the order given and then "other",
    `related_words_` the words learnt for each, and `missing_seeds_` the seeds never found.
    """

    def __init__(
        self,
        categories: Mapping[str, Sequence[str]],
        *,
        other: bool = True,
        language: str = "en",
        embed: bool = False,
        embed_model: str = EMBED_MODEL,
        random_state: int = 0,
    ) -> None:
        self.categories = categories
        self.other = other
        self.language = language
        self.embed = embed
        self.embed_model = embed_model
        self.random_state = random_state

    def fit(self, X: Iterable[str], y: Iterable[Any] | None = None) -> Self:
        """Learn the categories. `y` holds any labels, with None, NaN, "" or -1 for the rest."""
        self._fit(as_texts(X), y)
        return self

    def _fit(self, texts: Sequence[str], y: Iterable[Any] | None) -> Callable[[], Ints]:
        check_categories(self.categories)
        seed = self.random_state
        embedder = Embedder(str(self.embed_model)) if self.embed else None
        given = self._positions(y, len(texts))
        detected = detect(texts) if self.language == "auto" else None
        lexicon = load_lexicon(self.language, detected=detected)
        classifier, classes_of_texts = train(
            texts, given, self.categories, lexicon, embedder, self.other, seed
        )
        parts = thread_map(lambda rows: list(map(digest, texts[rows])), blocks(len(texts)))
        digests = sorted(set().union(*parts))
        parameters = self.get_params() | {
            "categories": dict(self.categories),
            "embed_model": str(self.embed_model),
            "random_state": int(seed) if isinstance(seed, int | np.integer) else None,
        }
        self._set_fitted(SavedClassifier(classifier, parameters, digests), embedder)
        for name, seeds in self.missing_seeds_.items():
            warnings.warn(f"No text has these seeds of {name}: {', '.join(seeds)}", stacklevel=3)
        return classes_of_texts

    def predict(self, X: Iterable[str]) -> NDArray[np.object_]:
        best = self._predictions(X).best
        return self.classes_[best]

    def fit_predict(self, X: Iterable[str], y: Iterable[Any] | None = None) -> NDArray[np.object_]:
        """Fit, and return each text's category. A text that has a label in `y` keeps it."""
        texts, labels = as_texts(X), None if y is None else list(y)
        best = self._fit(texts, labels)()
        given = self._positions(labels, len(texts))
        return self.classes_[np.where(given >= 0, given, best)]

    def predict_proba(self, X: Iterable[str]) -> Floats:
        """Return probabilities of (texts, classes), in the order of `classes_`."""
        return self._predictions(X).probabilities[:, : len(self.classes_)]

    def explain(self, X: Iterable[str]) -> list[list[str]]:
        """Return the words that did most to decide each text's category."""
        return self._predictions(X).words()

    def save(self, path: str | Path) -> None:
        """Save the classifier in the form that `newstide label --classifier` reads."""
        check_is_fitted(self)
        write_classifier(Path(path), self._saved)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        saved = read_classifier(Path(path))
        loaded = cls(**saved.parameters)
        loaded._set_fitted(saved, Embedder(loaded.embed_model) if loaded.embed else None)
        return loaded

    def _set_fitted(self, saved: SavedClassifier, embedder: Embedder | None) -> None:
        self._saved, self._embedder = saved, embedder
        self.classes_ = np.array(self._classes(), np.object_)
        self.related_words_ = saved.classifier.related_words()
        self.missing_seeds_ = saved.classifier.missing_seeds()

    def _classes(self) -> list[str]:
        return [*self.categories, *([OTHER] if self.other else [])]

    def _positions(self, y: Iterable[Any] | None, count: int) -> Ints:
        labels = [None] * count if y is None else list(y)
        if len(labels) != count:
            raise ValueError(f"There are {count} texts, but {len(labels)} labels.")
        known: dict[Any, int] = {name: place for place, name in enumerate(self._classes())}
        known |= dict.fromkeys([None, "", -1], -1)
        for label in labels:
            if label not in known and str(label) not in ("nan", "<NA>"):
                raise ValueError(f"The label {label!r} is not one of {self._classes()}.")
        return np.array([known.get(label, -1) for label in labels], np.int64)

    def _predictions(self, X: Iterable[str]) -> Predictions:
        check_is_fitted(self)
        return self._saved.classifier.predict(as_texts(X), self._embedder)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        tags.target_tags.required = False
        return tags
