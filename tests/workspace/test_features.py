"""Term counts under a stored model."""

import pytest

from newstide.reports.current import current_scores
from newstide.workspace.features import FeatureReader
from newstide.workspace.folder import Workspace
from support.corpus import news
from support.studies import SETTINGS, build_study


@pytest.mark.slow
@pytest.mark.parametrize("ahead", [False, True])
@pytest.mark.parametrize("passages", ["false", "25"])
def test_counts_taken_over_from_the_fit_are_those_of_counting_again(
    tmp_path, monkeypatch, passages, ahead
):
    window = f"[text]\npassages = {passages}\n[model]\ntrain_from = 2001-07-01"
    build_study(tmp_path, news(), SETTINGS.replace("[model]", window))
    scores = current_scores(Workspace(tmp_path))
    (shard,) = scores.selection.shards
    reusing = FeatureReader(scores.model, scores.selection.facts["content"])
    monkeypatch.setattr("newstide.workspace.features._FEW_OF_ALL", int(ahead))
    reusing.count_ahead([shard])
    taken, owners = reusing.of_shard(shard)
    counted, expected = FeatureReader(scores.model).of_shard(shard)
    (trained, _), *others = reusing._counted
    assert 0 < len(trained) < len(owners)
    assert len(others) == ahead
    assert owners.tolist() == expected.tolist()
    assert (taken.counts != counted.counts).nnz == 0
