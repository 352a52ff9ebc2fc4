"""See how news topics rise and fall, and which articles explain each rise."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from newstide.layout import ROOT
from newstide.python311 import retry_interrupted_parses

if TYPE_CHECKING:
    from newstide.estimators.lda import LDA
    from newstide.estimators.nmf import NMF
    from newstide.estimators.vectorizer import Vectorizer
    from newstide.extraction.extract import extract
    from newstide.labelling.seed_classifier import SeedClassifier
    from newstide.study import Study

__all__ = ["LDA", "NMF", "SeedClassifier", "Study", "Vectorizer", "extract"]

__path__.append(str(ROOT))  # so that a clone's flows/ and tasks/ are found
retry_interrupted_parses()  # here, since every process and every worker imports the package

# Imported on first use, so that `newstide --help` loads no numerical library.
_HOMES = {
    "LDA": "estimators.lda",
    "NMF": "estimators.nmf",
    "SeedClassifier": "labelling.seed_classifier",
    "Study": "study",
    "Vectorizer": "estimators.vectorizer",
    "extract": "extraction.extract",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'newstide' has no attribute {name!r}")
    return getattr(import_module(f"newstide.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
