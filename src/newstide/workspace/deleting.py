"""Delete articles from a study's store, after saving them in data/removed/."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import polars as pl

from newstide.errors import refuse_newer
from newstide.stores.articles import FORMAT, complete
from newstide.stores.files import write_atomically
from newstide.workspace.folder import Workspace

Occasion = Literal["removed", "replaced"]

_FOLDER = "removed"


def delete_articles(workspace: Workspace, ids: Sequence[str], occasion: Occasion) -> Path:
    """Returns the backup, which `newstide import` can read. Hold the study's lock to call this."""
    store = workspace.unchecked_articles
    articles = store.read(ids, with_text=True).sort("date", "id", nulls_last=True)
    articles.write_parquet(content := io.BytesIO(), metadata={"newstide_format": str(FORMAT)})
    number = max(map(_number, backups(workspace, occasion)), default=0) + 1
    (folder := workspace.data / _FOLDER).mkdir(exist_ok=True)
    write_atomically(backup := folder / f"{occasion}-{number}.parquet", content.getvalue())
    # This goes first, so that a crash in between is not taken for a loss of articles.
    workspace.record_store(leaving=len(articles))
    store.delete(ids)
    return backup


def read_backup(backup: Path) -> pl.DataFrame:
    """Returns the articles with today's columns. A backup has the format of the article store."""
    with backup.open("rb") as file:
        refuse_newer(backup, int(pl.read_parquet_metadata(file).get("newstide_format", 1)), FORMAT)
    return complete(pl.read_parquet(backup, glob=False))


def backups(workspace: Workspace, occasion: Occasion) -> list[Path]:
    """Returns the files, oldest first."""
    found = (workspace.data / _FOLDER).glob(f"{occasion}-*.parquet")
    return sorted(filter(_number, found), key=_number)


def _number(backup: Path) -> int:
    number = backup.stem.partition("-")[2]
    return int(number) if number.isdecimal() else 0
