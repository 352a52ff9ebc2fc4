"""What `select` finds by reading the texts: repeated lines, snippets and duplicate signatures.

Each shard's findings are artifacts of their own, so a refresh reads few texts again.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import polars as pl

from newstide.memory import return_freed_memory
from newstide.numeric.arrays import Ints
from newstide.numeric.threads import thread_map
from newstide.stores.artifacts import Artifacts, Facts, MakeKey
from newstide.text import cleaning
from newstide.workspace.shards import for_each, read_shard, spans

_BODY_ALONE_FROM = 150  # characters; wire copy runs under many headlines


@dataclass(frozen=True)
class Findings:
    """The findings of all shards together, with their rows in the order of the shards."""

    artifacts: Artifacts
    keys: list[str]
    lines: Sequence[str] = ()  # the artifacts that hold each shard's line keys

    @property
    def repeated_lines(self) -> pl.DataFrame:
        return self._table("repeated-lines").unique().sort("source", "line")

    @property
    def snippets(self) -> pl.Series:
        return self._table("snippets").to_series()

    def shard_signatures(self) -> Iterator[Ints]:
        return (np.load(folder / "signatures.npy", mmap_mode="r") for folder in self._folders)

    def signatures(self, rows: Ints) -> Ints:
        """The signatures of these distinct rows. Only one shard's others are held at a time."""
        from newstide.text.duplicates import BINS

        found, start = np.empty((len(rows), BINS), np.uint32), 0
        places = np.argsort(rows)
        ordered = rows[places]
        for shard in self.shard_signatures():
            own = slice(*np.searchsorted(ordered, [start, start + len(shard)]))
            found[places[own]] = shard[ordered[own] - start]
            start += len(shard)
        return found

    @cached_property
    def _folders(self) -> list[Path]:
        return [self.artifacts.path(key) for key in self.keys]

    def _table(self, name: str) -> pl.DataFrame:
        return pl.read_parquet([folder / f"{name}.parquet" for folder in self._folders], glob=False)


def examine(
    artifacts: Artifacts,
    shards: list[str],
    articles: pl.DataFrame,
    hashed: Sequence[str],
    make_key: MakeKey,
) -> Findings:
    """Find what is not yet known of each shard.

    `articles` has the shards' rows in order, with their `source`, `title`, `date` and `summary`.
    `hashed` has each shard's `hash_lines`, or nothing if repeated lines are to stay.
    """
    rows = spans(artifacts, shards)
    repeated = [pl.DataFrame(schema={"row": pl.UInt32, "key": pl.UInt64})] * len(shards)
    if hashed:
        paths = [artifacts.path(key) / "lines.parquet" for key in hashed]
        lines = thread_map(partial(pl.read_parquet, glob=False), paths)
        repeated = cleaning.repeated_lines(lines, [own.start for own in rows], articles)
        del lines
        return_freed_memory()
    summaries = [articles["summary"][own] for own in rows]
    jobs = list(zip(shards, repeated, summaries, strict=True))
    found = for_each("select", lambda job: _read(artifacts, make_key, *job), jobs)
    return Findings(artifacts, found, hashed)


def hash_lines(
    artifacts: Artifacts, make_key: MakeKey, shard: str, texts: pl.DataFrame | None
) -> str:
    """Store the key of each of the shard's lines. Its `texts` are read unless they are given."""

    def write(folder: Path) -> Facts:
        lines = cleaning.line_keys(read_shard(artifacts, shard) if texts is None else texts)
        lines.write_parquet(folder / "lines.parquet", compression="lz4", statistics=False)
        return {}

    return artifacts.make(make_key("lines", shard, pl.__version__), write)


def _read(
    artifacts: Artifacts, make_key: MakeKey, shard: str, repeated: pl.DataFrame, summary: pl.Series
) -> str:
    """`repeated` has the `row` and `key` of each of the shard's repeated lines."""
    keys = pl.Series(np.unique(repeated["key"].to_numpy()))

    def write(folder: Path) -> Facts:
        from newstide.text.duplicates import signatures

        texts = read_shard(artifacts, shard)
        lines = cleaning.lines_with(texts[repeated.unique("key")["row"].unique()], keys)
        lines.write_parquet(folder / "repeated-lines.parquet")
        rows, body = repeated["row"].unique(), pl.col("body")
        cleaned = cleaning.without_lines(texts[rows], lines)["body"]
        texts = texts.with_columns(texts["body"].scatter(rows, cleaned))
        snippets = texts.select(cleaning.snippet(pl.coalesce(summary, body)).alias("snippet"))
        snippets.write_parquet(folder / "snippets.parquet", compression_level=1)
        compared = (
            pl.when(body.str.len_bytes() >= _BODY_ALONE_FROM)
            .then(body)
            .otherwise(pl.concat_str("title", body, separator="\n", ignore_nulls=True))
        )
        np.save(folder / "signatures.npy", signatures(texts.select(compared).to_series()))
        return {}

    return artifacts.make(make_key("findings", shard, keys.to_list()), write)
