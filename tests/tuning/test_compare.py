"""Comparing two fits."""

import pytest

from newstide.tuning.compare import compare
from newstide.workspace.folder import Workspace
from newstide.workspace.model import current_model
from support.studies import run_stages


def test_compare_pairs_topics_with_scikit_learns(built):
    found = compare(workspace := Workspace(built.folder))
    assert found.topics["similarity"].min() > 0.99
    for left, right in found.topics.select("left_terms", "right_terms").rows():
        assert set(left) & set(right)
    stored = current_model(workspace).facts["error"]
    assert found.fits["error"].to_list() == pytest.approx([stored, stored], abs=1e-3)


@pytest.mark.slow
def test_compare_matches_as_the_refit_did(built):
    (built.folder / "study.toml").write_text(
        '[text]\nngrams = 1\n[model]\nkind = "lda"\ntopics = 8'
    )
    run_stages(built)
    found = compare(workspace := Workspace(built.folder), "previous", "current")
    changes = current_model(workspace).facts["changes"]
    kept = {change["topic"] for change in changes if change["change"] == "kept"}
    matched = found.topics.filter("matched")
    assert (
        set(matched.select("left_topic", "right_topic").rows()) == {(t, t) for t in kept} != set()
    )
    assert found.topics["left_topic"].null_count() == 2
    assert found.fits["perplexity"].is_null().to_list() == [True, False]
