"""Choose the article store."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from newstide.stores.articles import ArticleStore


def open_articles(url: str | None, data: Path) -> "ArticleStore":
    from newstide.stores.sqlite import SqliteArticles

    return SqliteArticles(data / "articles.sqlite")
