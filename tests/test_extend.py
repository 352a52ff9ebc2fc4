"""`fit --extend` keeps what a study has, and adds topics for a story that came later."""

import json
from datetime import date

import numpy as np
import polars as pl
import pytest

from newstide.errors import NewstideError
from newstide.reports.current import current_scores
from newstide.reports.novelty import report_novelty
from newstide.workspace.folder import Workspace
from newstide.workspace.model import current_model
from support.corpus import THEMES, articles, news
from support.studies import add, build_study, run_stages, topic_of, without_prefect

LATER = articles(
    [(date(2003, 1, 1 + n % 28), theme) for n in range(30) for theme in ("weather", "sport")],
    seed=5,
    prefix="late",
)
EARLIER = news().filter(pl.col("section") != "weather")


def study_before_the_storm(folder, kind="nmf"):
    study = build_study(folder, EARLIER, f'[model]\ntopics = 5\nkind = "{kind}"\n')
    add(study, LATER)
    return study


def extend(study, more=1):
    with without_prefect():
        return study.fit(extend=more)


def model_of(study):
    return current_model(Workspace(study.folder))


@pytest.mark.parametrize("kind", ["nmf", "lda", "embedding"])
def test_a_new_story_gets_a_topic_and_the_others_stay(tmp_path, kind, word_vectors):
    study = study_before_the_storm(tmp_path, kind)
    sheet = pl.read_csv(tmp_path / "topics.csv", infer_schema=False)
    sheet.with_columns(name=pl.format("Mine {}", "topic")).write_csv(tmp_path / "topics.csv")
    old, before = model_of(study), current_scores(Workspace(tmp_path)).weights.toarray()
    extend(study)

    new, after = model_of(study), current_scores(Workspace(tmp_path)).weights.toarray()
    assert new.topics[:5].equals(old.topics)
    assert set(new.topics["terms"][5][:5]) <= set(THEMES["weather"].split())
    assert topic_of(study, "weather") == new.topics["topic"][5] == max(old.topics["topic"]) + 1
    assert (
        np.corrcoef(before[: len(EARLIER)].ravel(), after[: len(EARLIER), :5].ravel())[0, 1] > 0.99
    )
    changes = study.export("changes")
    assert changes["change"].to_list() == ["kept"] * 5 + ["new"]
    assert changes["name"][:5].to_list() == [f"Mine {topic}" for topic in old.topics["topic"]]
    run_stages(study)
    assert model_of(study).key == new.key


def test_the_report_names_the_command_and_the_methods_record_it(tmp_path):
    study = study_before_the_storm(tmp_path)
    run_stages(study)
    workspace = Workspace(tmp_path)
    assert "fit --extend" in report_novelty(workspace, workspace.latest("score"))
    first = model_of(study).key
    extend(study)
    assert report_novelty(workspace, workspace.latest("score")) is None
    paragraph = json.loads((tmp_path / "site" / "methods.json").read_text())["paragraph"]
    assert f"5 topics to {len(EARLIER)} articles" in paragraph
    assert "added 1 for what those left unexplained in 60 articles" in paragraph
    study.fit(restore=True)
    assert model_of(study).key == first


@pytest.mark.parametrize("window_after", ["train_to = 2002-12-31", ""])
def test_articles_outside_the_training_window_are_read(tmp_path, window_after):
    settings = "[model]\ntopics = 5\n"
    study = build_study(tmp_path, pl.concat([EARLIER, LATER]), f"{settings}train_to = 2002-12-31")
    (tmp_path / "study.toml").write_text(settings + window_after)
    extend(study)
    run_stages(study)
    model = model_of(study)
    assert [extension["articles"] for extension in model.extensions] == [len(LATER)]
    assert topic_of(study, "weather") == model.topics["topic"][5]


def test_a_word_that_was_too_common_stays_out(tmp_path):
    def reported(corpus):
        return corpus.with_columns(pl.col("text") + " Correspondent.")

    add(study := build_study(tmp_path, reported(EARLIER), "[model]\ntopics = 5"), reported(LATER))
    extend(study)
    assert "correspondent" not in model_of(study).terms["words"]
    assert topic_of(study, "weather") == model_of(study).topics["topic"][5]


def test_a_rerun_after_a_later_failure_adds_no_more(tmp_path, monkeypatch):
    study = study_before_the_storm(tmp_path)
    with monkeypatch.context() as broken:
        broken.setattr("newstide.tasks.pipeline.score", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            extend(study)
    with without_prefect():
        study.rerun()
    assert len(study.export("topics")) == 6


def test_with_nothing_new_it_reads_every_article(built):
    extend(built, 2)
    assert model_of(built).extensions[0]["articles"] == len(news())
    assert len(built.export("topics")) == len(THEMES) + 2


def test_what_cannot_be_done_is_refused_and_the_model_stays(built):
    before = model_of(built).key
    for more, cause in {0: "Ask for 1 to", 1999: "Ask for 1 to", 1500: "cannot be found"}.items():
        with pytest.raises(NewstideError, match=cause):
            extend(built, more)
    with pytest.raises(NewstideError, match="Choose one"):
        built.fit(restore=True, extend=1)
    with (built.folder / "study.toml").open("a") as settings:
        settings.write("[text]\nngrams = 1\n")
    with pytest.raises(NewstideError, match="has changed since the fit"):
        extend(built)
    assert model_of(built).key == before
