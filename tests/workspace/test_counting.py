"""Term counts under a stored model."""

import pytest

from newstide.reports.current import current_scores
from newstide.workspace import shards
from newstide.workspace.counting import TermCounter
from newstide.workspace.folder import Workspace
from support.corpus import news
from support.studies import SETTINGS, build_study


@pytest.mark.slow
def test_counts_taken_over_from_the_fit_are_those_of_counting_again(tmp_path):
    build_study(tmp_path, news(), SETTINGS.replace("[model]", "[model]\ntrain_from = 2001-07-01"))
    scores = current_scores(Workspace(tmp_path))
    texts = shards.read_shard(scores.artifacts, *scores.selection.shards).reverse()
    taken_over = TermCounter(scores.model, scores.selection.facts["content"])
    assert 0 < len(taken_over._training[0]) < len(texts)
    assert (taken_over(texts) != TermCounter(scores.model)(texts)).nnz == 0
