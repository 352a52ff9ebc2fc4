from datetime import date

import numpy as np
import pytest

from newstide.embeddings import encoder
from newstide.reports.current import current_selection
from newstide.stores.articles import digest
from newstide.text.cleaning import modelled_text
from newstide.workspace.embedded import article_embeddings
from newstide.workspace.folder import Workspace
from newstide.workspace.shards import read_shard
from support.corpus import articles
from support.studies import add, run_stages


def vector_of(text):
    return np.frombuffer(digest(text).encode(), np.uint8).astype(np.float32)


@pytest.fixture
def embedded(monkeypatch):
    """Every text that reaches the network, which is replaced by a hash."""
    seen = []

    def embed(texts, model):
        seen.extend(texts)
        return np.array(list(map(vector_of, texts)))

    monkeypatch.setattr(encoder, "embed", embed)
    return seen


@pytest.mark.slow
def test_each_text_is_embedded_once_through_a_refresh_and_a_prune(built, embedded):
    workspace = Workspace(built.folder)
    article_embeddings(current_selection(workspace), "any")
    add(built, articles([(date(2003, 1, 1), "sport")] * 3, seed=9, prefix="late"))
    run_stages(built)  # rewrites the last shard, and prunes
    selection = current_selection(workspace)
    vectors = article_embeddings(selection, "any")

    (shard,) = selection.shards
    texts = read_shard(workspace.artifacts, shard)
    texts = selection.articles.select("id").join(texts, "id", maintain_order="left")
    expected = modelled_text(texts, selection.repeated_lines)
    assert np.array_equal(vectors, list(map(vector_of, expected)))
    assert len(embedded) == len(set(embedded))
    workspace.prune()
    assert sum(key.startswith("embeddings-") for key in workspace.artifacts.keys()) == 1  # noqa: SIM118
