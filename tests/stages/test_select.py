"""Which articles count."""

from datetime import date

import numpy as np
import polars as pl
import pytest

from newstide.errors import NewstideError
from newstide.stages.fit import fit
from newstide.stages.select import select
from newstide.stages.vectorize import vectorize
from newstide.workspace import shards
from newstide.workspace.folder import Workspace
from newstide.workspace.selection import Selection
from support.corpus import articles, news, text_about
from support.studies import SETTINGS, add, build_study, new_study, run_stages


def test_copies_count_once_and_name_the_earliest(tmp_path):
    story = text_about("weather", np.random.default_rng(9), 300)
    extra = pl.DataFrame(
        [
            ("z-first", date(2001, 3, 1), "Storm", story),
            ("wire", date(2002, 3, 1), "Another headline", story.upper()),
            ("updated", date(2001, 3, 2), "Storm", f"Update at noon. {story} More to follow."),
            ("undated", None, "Storm", story),
            ("column-1", date(2001, 4, 1), "Names of the Dead", "Names of the Dead"),
            ("column-2", date(2001, 4, 2), "Names of the Dead", "Names of the Dead"),
            ("column-3", date(2001, 4, 9), "Names of the Dead", "Names of the Dead"),
            ("brief", date(2001, 4, 9), "Brief", "Two words"),
            ("bare", date(2001, 4, 9), "Only a headline", None),
        ],
        ["id", "date", "title", "text"],
        orient="row",
    )
    corpus = pl.concat([news(), extra], how="diagonal")
    study = build_study(tmp_path, corpus, "[text]\nmin_words = 3\n" + SETTINGS)

    assert dict(study.export("excluded").rows()) == {
        **dict.fromkeys(["wire", "updated", "undated"], "duplicate of z-first"),
        "column-2": "duplicate of column-1",
        "brief": "fewer than 3 words (min_words)",
        "bare": "no full text",
    }
    assert study.export("weights")["id"].n_unique() <= len(news()) + 3


def test_row_order_and_sharding_do_not_change_the_result(built, tmp_path, monkeypatch):
    monkeypatch.setattr(shards, "_USUAL_WORDS", 20_000)
    shuffled = build_study(tmp_path / "shuffled", news().sample(fraction=1, shuffle=True, seed=1))
    for table in ("topics", "weights", "timeline"):
        assert shuffled.export(table).equals(built.export(table))


def test_articles_of_any_date_cost_one_shard_and_their_arrival_leaves_no_trace(
    built, tmp_path, monkeypatch
):
    def made():
        return {path.name for path in (study.folder / "data" / "artifacts").glob("scores-*")}

    monkeypatch.setattr(shards, "_USUAL_WORDS", 20_000)
    late = pl.int_range(pl.len()) % 40 == 0
    study = build_study(tmp_path / "in-two-lots", news().filter(~late))
    before = made()
    add(study, news().filter(late))
    run_stages(study)
    assert len(before) > 3
    assert len(before - made()) <= 1

    workspace = Workspace(study.folder)
    vectors = vectorize(workspace, select(workspace))
    assert vectors == Workspace(built.folder).latest("vectorize")
    fit(workspace, vectors)
    run_stages(study)
    columns = ["id", "weight", "rank"]
    assert study.export("weights").select(columns).equals(built.export("weights").select(columns))


def test_a_line_that_becomes_repeated_leaves_earlier_shards_too(tmp_path, monkeypatch):
    def prompted(rows):
        return rows.with_columns(text="Subscribe today.\n" + pl.col("text"))

    def openings():
        workspace = Workspace(tmp_path)
        snippets = Selection(workspace.artifacts, select(workspace)).articles["snippet"]
        return snippets.str.starts_with("Subscribe").sum()

    monkeypatch.setattr(shards, "_USUAL_WORDS", 20_000)
    corpus = news().with_columns(source=pl.lit("Courier"))
    study = new_study(tmp_path, SETTINGS)
    add(study, pl.concat([prompted(corpus[:4]), corpus[4:-4]]))
    assert openings() == 4
    add(study, prompted(corpus[-4:]))
    assert openings() == 0


@pytest.mark.parametrize(
    "plan",
    [[(date(2001, 1, 1), "sport")], [(date(2001, 1, 1), "sport")] * 9, [(None, "sport")] * 9],
    ids=["one article", "one day", "undated"],
)
def test_odd_corpora_give_a_site(tmp_path, plan):
    study = build_study(tmp_path, articles(plan), "")
    assert (tmp_path / "site" / "index.html").exists()
    assert study.export("weights")["id"].n_unique() == len(plan)


@pytest.mark.parametrize(
    ("text", "settings", "setting"),
    [
        ("the of and", "", "stop_words"),
        ("storm flood", "[model]\ntopics = 5", "topics"),
        ("storm flood", "[model]\ntrain_to = 1999-01-01", "train_to"),
        ("storm flood", "[text]\nmin_words = 30", "min_words"),
        ("storm flood", '[text]\nlanguage = "english"', "language"),
    ],
)
def test_impossible_corpora_name_the_setting(tmp_path, text, settings, setting):
    study = new_study(tmp_path, settings)
    add(study, pl.DataFrame({"date": [date(2001, 1, 1)], "text": [text]}))
    with pytest.raises(NewstideError, match=setting):
        run_stages(study)
