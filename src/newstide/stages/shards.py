"""The texts to model, copied out of the store in shards that any worker can read."""

import zlib
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl

from newstide.analysis.text_kinds import body
from newstide.settings.modelling import TextKind
from newstide.stages.workspace import Workspace
from newstide.stores.articles import digest
from newstide.stores.artifacts import Artifacts, Facts, fingerprint

_USUAL_WORDS = 4_000_000
_ARTICLE_OVERHEAD = 100  # in words, so that shards of headlines are bounded too


def split(articles: pl.DataFrame) -> list[pl.DataFrame]:
    """Cuts depend on the ids near them, so a new article changes only its own shard."""
    sizes = articles["words"].to_numpy() + _ARTICLE_OVERHEAD
    cuts, held = [0], 0
    for row, (id_, size) in enumerate(zip(articles["id"], sizes.tolist(), strict=True), 1):
        held += size
        drawn = zlib.crc32(id_.encode()) % (_USUAL_WORDS // 2) < size
        if (drawn and held > _USUAL_WORDS / 2) or held > 2 * _USUAL_WORDS:
            cuts.append(row)
            held = 0
    return [articles[start:stop] for start, stop in pairwise(np.unique([*cuts, len(articles)]))]


def shard_key(articles: pl.DataFrame, kind: TextKind) -> str:
    content = articles.select(
        pl.struct("id", "date", "source", "title", "summary", "tags", "digest")
    )
    return fingerprint("texts", kind, digest(content.write_ndjson()))


def make_shard(workspace: Workspace, articles: pl.DataFrame, kind: TextKind) -> str:
    def write(folder: Path) -> Facts:
        stored = workspace.articles.read(articles["id"].to_list(), with_text=kind == "full")
        ordered = articles.select("id").join(stored, "id", maintain_order="left")
        texts = ordered.select(
            "id", "date", pl.col("source").fill_null(""), "title", body=body(kind)
        )
        texts.write_parquet(folder / "texts.parquet", compression="lz4", statistics=False)
        return {"articles": len(ordered)}

    return workspace.artifacts.make(shard_key(articles, kind), write)


def read_shard(artifacts: Artifacts, key: str, columns: list[str] | None = None) -> pl.DataFrame:
    return pl.read_parquet(artifacts.path(key) / "texts.parquet", columns=columns, glob=False)


def read_shards(artifacts: Artifacts, keys: Iterable[str]) -> Iterator[pl.DataFrame]:
    return (read_shard(artifacts, key) for key in keys)
