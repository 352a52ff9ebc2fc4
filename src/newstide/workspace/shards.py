"""The texts to model, copied out of the store in shards that any worker can read."""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
import polars as pl

from newstide.analysis.text_kinds import body
from newstide.numeric.arrays import Ints
from newstide.numeric.threads import Item, Result, blocks, serial_blas, thread_map
from newstide.progress import report
from newstide.settings.schema import TextKind
from newstide.stores.articles import digest
from newstide.stores.artifacts import Artifacts, Facts, MakeKey
from newstide.workspace.folder import Workspace

KIND, FILE = "texts", "texts.parquet"
_CONTENT = ("id", "date", "source", "title", "summary", "tags", "digest")
_USUAL_WORDS = 3_000_000
_ARTICLE_OVERHEAD = 100  # in words, so that shards of headlines are bounded too


def row_hashes(catalogue: pl.DataFrame) -> Ints:
    """A hash of each article's values. Another version of Polars may give other hashes."""
    parts = thread_map(lambda rows: catalogue[rows].hash_rows(), blocks(len(catalogue), 1 << 14))
    return pl.concat([pl.Series(dtype=pl.UInt64), *parts]).to_numpy()


def partition(
    artifacts: Artifacts,
    earlier: list[str],
    articles: pl.DataFrame,
    kind: TextKind,
    make_key: MakeKey,
) -> dict[str, pl.DataFrame]:
    """Each shard's key, and the `id` of each of its articles with its `place` among `articles`.

    An earlier shard stays if it is full and none of its articles has changed. So new articles,
    whatever their dates, cost only their own shard's work.
    """
    content = row_hashes(articles.select(_CONTENT))
    rows = articles.select("id", size=pl.col("words") + _ARTICLE_OVERHEAD, content=content)
    rows, kept = rows.with_row_index("place"), {}

    def key_of(part: pl.DataFrame) -> str:
        return make_key(KIND, kind, digest(part["content"].to_numpy().tobytes()))

    if earlier:
        ids = thread_map(lambda key: read_shard(artifacts, key, ["id"]), earlier)
        held = pl.concat(ids).join(rows, "id", "left", maintain_order="left").rechunk()
        is_new = np.ones(len(rows), bool)
        for key, stop, own in zip(earlier, accumulate(map(len, ids)), ids, strict=True):
            part = held[stop - len(own) : stop]
            if part["size"].sum() > _USUAL_WORDS / 2 and key_of(part) == key:
                kept[key] = part
                is_new[part["place"].to_numpy()] = False
        rows = rows.filter(is_new)
    parts = kept | {key_of(part): part for part in _split(rows)}
    return {key: part.select("id", "place") for key, part in parts.items()}


def _split(articles: pl.DataFrame) -> list[pl.DataFrame]:
    cuts, held = [0], 0
    for row, size in enumerate(articles["size"].to_list(), 1):
        held += size
        if held >= _USUAL_WORDS:
            cuts.append(row)
            held = 0
    return [articles[start:stop] for start, stop in pairwise(np.unique([*cuts, len(articles)]))]


def copy(
    workspace: Workspace, key: str, articles: pl.DataFrame, kind: TextKind
) -> pl.DataFrame | None:
    """Copy these articles' texts into a shard, and return them. None if the shard exists."""
    if workspace.artifacts.exists(key):
        return None
    stored = workspace.articles.read(articles["id"].to_list(), with_text=kind == "full")
    ordered = articles.select("id").join(stored, "id", maintain_order="left")
    texts = ordered.select("id", "date", pl.col("source").fill_null(""), "title", body=body(kind))

    def write(folder: Path) -> Facts:
        texts.write_parquet(folder / FILE, compression_level=1, statistics=False)
        return {"articles": len(texts)}

    workspace.artifacts.make(key, write)
    return texts


def read_shard(artifacts: Artifacts, key: str, columns: list[str] | None = None) -> pl.DataFrame:
    return pl.read_parquet(artifacts.path(key) / FILE, columns=columns, glob=False)


def read_texts(artifacts: Artifacts, keys: Sequence[str], ids: pl.Series) -> pl.DataFrame:
    """The rows of these shards that have these ids. No other shard's texts are read or held."""
    wanted = ids.to_frame("id")

    def of_shard(key: str) -> pl.DataFrame | None:
        if read_shard(artifacts, key, ["id"]).join(wanted, "id", "semi").is_empty():
            return None
        rows = read_shard(artifacts, key).join(wanted, "id", "semi", maintain_order="left")
        return rows.with_columns(pl.col(pl.String) + "")  # copies, so that the shard can be freed

    found = [part for part in thread_map(of_shard, keys) if part is not None]
    if found:
        return pl.concat(found)
    return pl.scan_parquet(artifacts.path(keys[0]) / FILE, glob=False).head(0).collect()


def spans(artifacts: Artifacts, keys: Sequence[str]) -> list[slice]:
    """Each shard's rows, when they are laid end to end."""
    cuts = list(accumulate((artifacts.facts(key)["articles"] for key in keys), initial=0))
    return list(map(slice, cuts, cuts[1:]))


def for_each(stage: str, work: Callable[[Item], Result], shards: Sequence[Item]) -> list[Result]:
    """Do `work` on every shard, one shard to a core, and report the progress."""
    with serial_blas():
        return thread_map(work, shards, lambda done: report(stage, done, len(shards)))
