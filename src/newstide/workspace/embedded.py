"""The sentence embeddings of a selection's articles."""

import numpy as np

from newstide.embeddings.cache import make_embeddings, read_embeddings
from newstide.numeric.arrays import Floats
from newstide.text.cleaning import modelled_text
from newstide.workspace.selection import Selection
from newstide.workspace.shards import read_shard


def article_embeddings(selection: Selection, model: str) -> Floats:
    """Return a unit vector for each of `selection.articles`, from its title and opening words."""
    artifacts, parts = selection.artifacts, []
    for shard in selection.shards:
        texts = modelled_text(read_shard(artifacts, shard), selection.repeated_lines)
        key = make_embeddings(artifacts, shard, texts.to_list(), model)
        parts.append(read_embeddings(artifacts, key))
    return np.vstack(parts)[selection.articles["row"].to_numpy()]
