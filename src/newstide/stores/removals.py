"""The articles that a person removed, kept as notes so that no crawl brings them back."""

from collections.abc import Iterable, Mapping
from typing import Any

from newstide.errors import refuse_newer
from newstide.stores.articles import ArticleStore

FORMAT = 1
REMOVED = "removed by the user"
_NOTES = "removed"


def read_removals(store: ArticleStore) -> dict[str, str | None]:
    """Returns each removed article's URL, by its id."""
    return {id_: note["url"] for id_, note in _notes(store).items()}


def removed_with_files(store: ArticleStore) -> dict[str, str]:
    """Returns the path of the file, by id, for the articles that went with their whole file."""
    return {id_: note["file"] for id_, note in _notes(store).items() if note.get("file")}


def note_removals(
    store: ArticleStore, urls: Mapping[str, str | None], files: Mapping[str, str]
) -> None:
    notes = {
        id_: {"format": FORMAT, "url": url, "file": files.get(id_)} for id_, url in urls.items()
    }
    store.write_notes(_NOTES, notes)


def forget_removals(store: ArticleStore, ids: Iterable[str]) -> None:
    store.write_notes(_NOTES, dict.fromkeys(ids))


def _notes(store: ArticleStore) -> dict[str, Any]:
    notes = store.notes(_NOTES)
    for note in notes.values():
        refuse_newer("The record of a removal", note["format"], FORMAT)
    return notes
