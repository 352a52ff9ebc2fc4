"""News that the model has not seen."""

from datetime import date

import polars as pl

from newstide.reports.novelty import report_novelty
from newstide.workspace.folder import Workspace
from support.corpus import articles
from support.studies import add, run_stages


def test_a_new_story_is_reported_with_its_terms(built):
    workspace = Workspace(built.folder)
    assert report_novelty(workspace, workspace.latest("score")) is None

    usual = articles([(date(2003, 1, 1 + n), "sport") for n in range(20)], seed=1, prefix="b")
    story = usual[:8].with_columns(
        id="c" + pl.col("id"),
        title=pl.lit("Shuttle Columbia"),
        text=pl.format("Shuttle Columbia. Debris {}. Item {} kaba lode.", "id", "id"),
    )
    add(built, pl.concat([usual, story.drop("url")], how="diagonal"))
    run_stages(built)
    assert "shuttle Columbia" in report_novelty(workspace, workspace.latest("score"))
