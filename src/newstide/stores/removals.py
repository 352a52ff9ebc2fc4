"""The articles that a person removed, kept as notes so that no crawl brings them back."""

from collections.abc import Iterable, Mapping

from newstide.errors import refuse_newer
from newstide.stores.articles import ArticleStore

FORMAT = 1
REMOVED = "removed by the user"
_NOTES = "removed"


def read_removals(store: ArticleStore) -> dict[str, str | None]:
    """Returns each removed article's URL, by its id."""
    notes = store.notes(_NOTES)
    for note in notes.values():
        refuse_newer("The record of a removal", note["format"], FORMAT)
    return {id_: note["url"] for id_, note in notes.items()}


def note_removals(store: ArticleStore, urls: Mapping[str, str | None]) -> None:
    store.write_notes(_NOTES, {id_: {"format": FORMAT, "url": url} for id_, url in urls.items()})


def forget_removals(store: ArticleStore, ids: Iterable[str]) -> None:
    store.write_notes(_NOTES, dict.fromkeys(ids))
