"""The sentence embeddings of a study's articles."""

import numpy as np
import polars as pl

from newstide.embeddings.cache import make_embeddings, read_embeddings
from newstide.numeric.arrays import Floats, Ints
from newstide.stores.artifacts import Artifacts
from newstide.text.cleaning import modelled_text
from newstide.workspace.passages import in_passages
from newstide.workspace.selection import Selection
from newstide.workspace.shards import read_shard

NMF_ADVICE = 'To find topics without it, set `kind = "nmf"` under [model].'


def article_embeddings(selection: Selection, model: str) -> Floats:
    """Return a unit vector for each of `selection.articles`, from its title and opening words."""
    artifacts, lines = selection.artifacts, selection.repeated_lines
    keys = [shard_embeddings(artifacts, shard, model, lines)[0] for shard in selection.shards]
    stored = np.vstack([read_embeddings(artifacts, key) for key in keys])
    vectors: Floats = stored[selection.column("row").to_numpy()]
    return vectors


def shard_embeddings(
    artifacts: Artifacts,
    shard: str,
    model: str,
    repeated_lines: pl.DataFrame,
    passage_words: int | None = None,
    advice: str = "",
) -> tuple[str, Ints]:
    """Embed a shard's texts. Return the artifact's key, and the article that each row is from."""
    texts = modelled_text(read_shard(artifacts, shard), repeated_lines)
    passages = in_passages(texts, passage_words)
    key = make_embeddings(artifacts, shard, passages.texts.to_list(), model, advice)
    return key, passages.owners
