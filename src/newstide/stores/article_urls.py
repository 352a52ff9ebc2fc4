"""Choose the article store."""

from pathlib import Path
from typing import TYPE_CHECKING

from newstide.errors import NewstideError

if TYPE_CHECKING:
    from newstide.stores.articles import ArticleStore


def open_articles(url: str | None, data: Path) -> "ArticleStore":
    if not url:
        from newstide.stores.sqlite import SqliteArticles

        return SqliteArticles(data / "articles.sqlite")
    if not url.startswith(("mongodb://", "mongodb+srv://")):
        raise NewstideError(
            "`articles` under [store] must begin with mongodb:// or mongodb+srv://. "
            "Leave it out to keep the articles inside the study."
        )
    from newstide.stores.mongo import MongoArticles

    return MongoArticles(url, data)
