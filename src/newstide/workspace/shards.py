"""The texts to model, copied out of the store in shards that any worker can read."""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
import polars as pl

from newstide.analysis.text_kinds import body
from newstide.numeric.threads import Item, Result, serial_blas, thread_map
from newstide.progress import report
from newstide.settings.schema import TextKind
from newstide.stores.articles import digest
from newstide.stores.artifacts import Artifacts, Facts, MakeKey
from newstide.workspace.folder import Workspace

KIND, FILE = "texts", "texts.parquet"
_USUAL_WORDS = 3_000_000
_ARTICLE_OVERHEAD = 100  # in words, so that shards of headlines are bounded too


def partition(
    artifacts: Artifacts,
    earlier: list[str],
    articles: pl.DataFrame,
    kind: TextKind,
    make_key: MakeKey,
) -> dict[str, pl.DataFrame]:
    """Each shard's key and articles.

    An earlier shard stays if it is full and none of its articles has changed. So new articles,
    whatever their dates, cost only their own shard's work.
    """
    kept, rows = {}, articles.select("id").with_row_index("row")
    ids = [read_shard(artifacts, key, ["id"]).with_columns(shard=pl.lit(key)) for key in earlier]
    if ids:
        rows = pl.concat(ids).join(rows, "id", maintain_order="left")
        for (key,), held in rows.group_by("shard", maintain_order=True):
            part = articles[held["row"]]
            if _sizes(part).sum() > _USUAL_WORDS / 2 and _key(part, kind, make_key) == key:
                kept[key] = part
        placed = rows.filter(pl.col("shard").is_in(list(kept)))
        articles = articles.join(placed, "id", "anti", maintain_order="left")
    return kept | {_key(part, kind, make_key): part for part in _split(articles)}


def _sizes(articles: pl.DataFrame) -> pl.Series:
    return articles["words"] + _ARTICLE_OVERHEAD


def _split(articles: pl.DataFrame) -> list[pl.DataFrame]:
    cuts, held = [0], 0
    for row, size in enumerate(_sizes(articles).to_list(), 1):
        held += size
        if held >= _USUAL_WORDS:
            cuts.append(row)
            held = 0
    return [articles[start:stop] for start, stop in pairwise(np.unique([*cuts, len(articles)]))]


def _key(articles: pl.DataFrame, kind: TextKind, make_key: MakeKey) -> str:
    content = articles.select(
        pl.struct("id", "date", "source", "title", "summary", "tags", "digest")
    )
    return make_key(KIND, kind, digest(content.write_ndjson()))


def copy(workspace: Workspace, key: str, articles: pl.DataFrame, kind: TextKind) -> None:
    def write(folder: Path) -> Facts:
        stored = workspace.articles.read(articles["id"].to_list(), with_text=kind == "full")
        ordered = articles.select("id").join(stored, "id", maintain_order="left")
        texts = ordered.select(
            "id", "date", pl.col("source").fill_null(""), "title", body=body(kind)
        )
        texts.write_parquet(folder / FILE, compression="lz4", statistics=False)
        return {"articles": len(ordered)}

    workspace.artifacts.make(key, write)


def read_shard(artifacts: Artifacts, key: str, columns: list[str] | None = None) -> pl.DataFrame:
    return pl.read_parquet(artifacts.path(key) / FILE, columns=columns, glob=False)


def spans(artifacts: Artifacts, keys: Sequence[str]) -> list[slice]:
    """Each shard's rows, when they are laid end to end."""
    cuts = list(accumulate((artifacts.facts(key)["articles"] for key in keys), initial=0))
    return list(map(slice, cuts, cuts[1:]))


def for_each(stage: str, work: Callable[[Item], Result], shards: Sequence[Item]) -> list[Result]:
    """Do `work` on every shard, one shard to a core, and report the progress."""
    with serial_blas():
        return thread_map(work, shards, lambda done: report(stage, done, len(shards)))
