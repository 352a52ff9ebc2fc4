"""Where every row went: each one that was read is modelled, or left out for one cause."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from newstide.stores.articles import ArticleStore
from newstide.stores.exclusions import Reason, Rejection
from newstide.stores.imports import import_exclusions
from newstide.stores.removals import REMOVED, read_removals


def not_stored(store: ArticleStore) -> list[Rejection]:
    """Returns the rows that imports left out, and the articles that were removed."""
    removed = [(id_, Reason(REMOVED)) for id_ in sorted(read_removals(store))]
    return import_exclusions(store) + removed


def left_out_by_cause(store: ArticleStore, selection: Mapping[str, Any]) -> dict[str, int]:
    """`selection` has the select stage's facts, or is empty if that has not run."""
    causes = Counter(reason.cause for _, reason in not_stored(store))
    return dict(causes + Counter(selection.get("excluded", {})))


def listed(causes: Mapping[str, int]) -> str:
    return "; ".join(f"{cause}: {count:,}" for cause, count in causes.items())
