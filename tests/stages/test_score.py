"""The weights that articles get, and what is scored again."""

from datetime import date

import numpy as np
import polars as pl
import pytest
from scipy.optimize import nnls

from newstide.reports.current import current_series
from newstide.workspace import shards
from newstide.workspace.folder import Workspace
from support.corpus import articles, news
from support.studies import SETTINGS, add, build_study, run_stages


def test_weights_are_least_squares_coefficients_less_traces_that_sum_to_one(built):
    scores = current_series(Workspace(built.folder)).scores
    slow = np.array(
        [nnls(scores.model.basis, x)[0] for x in scores.tfidf_of(np.arange(20)).toarray()]
    )
    slow = np.maximum(slow - np.minimum(0.025, 0.15 * slow.max(1, keepdims=True)), 0)
    np.testing.assert_allclose(
        scores.weights[:20].toarray(), slow / slow.sum(1)[:, None], atol=1e-4
    )

    weights = built.export("weights")
    np.testing.assert_allclose(weights.group_by("id").agg(pl.sum("weight"))["weight"], 1, rtol=1e-5)
    assert weights["rank"].equals(
        weights.select(pl.col("weight").rank("ordinal", descending=True).over("id")).to_series()
    )


@pytest.mark.slow
def test_a_new_month_scores_only_its_own_shard_and_moves_no_earlier_point(tmp_path, monkeypatch):
    def scored():
        return {path.name for path in (tmp_path / "data" / "artifacts").glob("scores-*")}

    monkeypatch.setattr(shards, "_USUAL_WORDS", 20_000)
    study = build_study(tmp_path, news(), SETTINGS + "smooth = 4")
    before, timeline = scored(), study.export("timeline")
    add(study, articles([(date(2003, 1, 9), "sport")] * 5, seed=3, prefix="b"))
    run_stages(study)

    assert len(before) > 3
    assert len(before - scored()) <= 1
    assert study.export("timeline").head(len(timeline)).equals(timeline)


@pytest.mark.slow
def test_an_article_with_no_known_term_has_no_topic_but_counts(built):
    add(built, pl.DataFrame({"id": ["odd"], "date": [date(2001, 1, 2)], "text": ["Zzyzx qwv"]}))
    run_stages(built)
    assert "odd" not in built.export("weights")["id"]
    assert built.export("timeline")["total"][0] == 31
    assert built.classify("Zzyzx").is_empty()
