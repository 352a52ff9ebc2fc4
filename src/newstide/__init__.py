"""See how news topics rise and fall, and which articles explain each rise."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from newstide.estimators.nmf import NMF
    from newstide.estimators.vectorizer import Vectorizer
    from newstide.study import Study

__all__ = ["NMF", "Study", "Vectorizer"]

# Imported on first use, so that `newstide --help` loads no numerical library.
_HOMES = {
    "NMF": "estimators.nmf",
    "Study": "study",
    "Vectorizer": "estimators.vectorizer",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'newstide' has no attribute {name!r}")
    return getattr(import_module(f"newstide.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
