"""Every article that matches a query, with its matching passage."""

import logging

import polars as pl

from newstide.analysis.filters import ArticleFilter
from newstide.files.plurals import counted
from newstide.numeric.threads import thread_map
from newstide.stores.articles import text_kind
from newstide.subjects.excerpts import matching_passages
from newstide.subjects.index import current_index
from newstide.subjects.query import parse
from newstide.workspace.folder import Workspace
from newstide.workspace.selection import Selection

log = logging.getLogger(__name__)

_TEXTS_AT_A_TIME = 2000


def search(workspace: Workspace, typed: str, only: ArticleFilter) -> pl.DataFrame:
    query, store = parse(typed), workspace.articles
    ids = current_index(workspace).matching(query)
    if only:
        # Every article is read, so that a mistyped value can be told from one that no hit has.
        catalogue = store.read().with_columns(text_kind())
        ids = catalogue["id"].filter(
            only.matches(catalogue) & catalogue["id"].is_in(ids.implode()).to_numpy()
        )
    repeated = ids.is_in(_duplicates(workspace).implode())
    ids = ids.filter(~repeated)

    def described(start: int) -> pl.DataFrame:
        found = store.read(ids.slice(start, _TEXTS_AT_A_TIME).to_list(), with_text=True)
        return found.select("id", "date", "title", "source", "url", matching_passages(found, query))

    parts = thread_map(described, range(0, max(len(ids), 1), _TEXTS_AT_A_TIME))
    hits = pl.concat(parts).sort("date", "id", nulls_last=True)
    more = f", less {counted(int(repeated.sum()), 'duplicate')}" if repeated.any() else ""
    log.info(f"Found {counted(len(hits), 'article')}{more}.")
    return hits


def _duplicates(workspace: Workspace) -> pl.Series:
    """The articles that the last run left out, since their outlet had run the same story."""
    key = workspace.state.latest.get("select")
    if not (key and workspace.artifacts.exists(key)):
        return pl.Series([], dtype=pl.String)
    excluded = Selection(workspace.artifacts, key).excluded
    return excluded.filter(pl.col("reason").str.starts_with("duplicate of "))["where"]
