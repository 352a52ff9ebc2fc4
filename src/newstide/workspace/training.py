"""The texts that a fit learns from, as a `vectorize` artifact stores them."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from newstide.embeddings.cache import read_embeddings
from newstide.models.protocol import TextFeatures
from newstide.numeric.arrays import Floats, Sparse
from newstide.progress import tracked
from newstide.stores.artifacts import Artifacts, Facts
from newstide.stores.matrices import load_counts, save_counts
from newstide.text.cleaning import modelled_text, snippet
from newstide.workspace.embedded import NMF_ADVICE, shard_embeddings
from newstide.workspace.passages import in_passages
from newstide.workspace.selection import Selection
from newstide.workspace.shards import read_shard
from newstide.workspace.vocabulary import StoredVocabulary


class TrainingTexts:
    """Some of a selection's articles, read a shard at a time, whole or in passages."""

    def __init__(
        self,
        selection: Selection,
        articles: pl.DataFrame,
        repeated_lines: pl.DataFrame,
        passage_words: int | None,
    ) -> None:
        self._selection, self._articles = selection, articles
        self._repeated_lines, self._passage_words = repeated_lines, passage_words
        self._rows: dict[str, pl.DataFrame] = {}

    def __iter__(self) -> Iterator[pl.Series]:
        selection, wanted = self._selection, self._articles.select("id")
        for key in tracked("vectorize", selection.shards):
            texts = read_shard(selection.artifacts, key)
            texts = texts.join(wanted, "id", "semi", maintain_order="left")
            passages = in_passages(modelled_text(texts, self._repeated_lines), self._passage_words)
            rows = texts.select("id")[passages.owners]
            if self._passage_words:
                rows = rows.with_columns(snippet=snippet(pl.lit(passages.texts)))
            self._rows[key] = rows
            yield passages.texts

    def write(self, folder: Path, counts: Sparse, embed_model: str | None) -> Facts:
        """Store the texts' counts, which are in the order that they were read in, and the rest.

        They are stored in the articles' order, so that the order of arrival leaves no trace.
        """
        read = pl.concat(self._rows.values()).with_row_index("read")
        shown = self._articles.select("id", "source", "title", "snippet")
        shown = shown.drop("snippet", strict=False) if self._passage_words else shown
        rows = shown.join(read, "id", maintain_order="left_right")
        order = slice(None) if rows["read"].is_sorted() else rows["read"].to_numpy()
        ordered = counts if isinstance(order, slice) else counts[order]
        save_counts(folder, ordered)
        if embed_model:
            np.save(folder / "embeddings.npy", self._embeddings(embed_model)[order])
        rows.drop("read").write_parquet(folder / "rows.parquet")
        self._selection.articles.select("id").write_parquet(folder / "known-ids.parquet")
        return {
            "articles": len(self._articles),
            "texts": len(rows),
            "terms": counts.shape[1],
            "non_zeros": counts.nnz,
            "passage_words": self._passage_words,
            "embed_model": embed_model,
        } | {name: self._selection.facts[name] for name in ("text_kind", "content")}

    def _embeddings(self, model: str) -> Floats:
        """Whole shards are embedded, since the score stage will need them all."""
        artifacts, parts = self._selection.artifacts, []
        for shard in self._selection.shards:
            key, owners = shard_embeddings(
                artifacts, shard, model, self._repeated_lines, self._passage_words, NMF_ADVICE
            )
            wanted = read_shard(artifacts, shard, ["id"])["id"].is_in(
                self._articles["id"].implode()
            )
            parts.append(read_embeddings(artifacts, key)[wanted.to_numpy()[owners]])
        return np.vstack(parts)


def training_rows(
    artifacts: Artifacts, vectors: str, columns: list[str] | None = None
) -> pl.DataFrame:
    """Return the article, or the passage, that each row of a `vectorize` artifact is from."""
    return pl.read_parquet(artifacts.path(vectors) / "rows.parquet", columns=columns, glob=False)


def training_features(artifacts: Artifacts, vectors: str) -> TextFeatures:
    """Return what a `vectorize` artifact holds, with a row for each of its `training_rows`."""
    folder = artifacts.path(vectors)
    vocabulary = StoredVocabulary(artifacts, vectors)
    embedded = vocabulary.facts.get("embed_model")
    embeddings = np.load(folder / "embeddings.npy") if embedded else None
    return vocabulary.features(load_counts(folder), embeddings)
