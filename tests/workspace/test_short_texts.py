"""A study of the embedding kind, and when "auto" chooses it."""

import json
from datetime import date

import polars as pl
import pytest
from scipy import sparse

from newstide.errors import NewstideError
from newstide.numeric.arrays import unit_rows
from newstide.reports.current import current_scores
from newstide.workspace.folder import Workspace
from newstide.workspace.model import current_model
from newstide.workspace.training import training_features
from support.corpus import THEMES, articles, news
from support.studies import EMBEDDING, SETTINGS, add, build_study, run_stages, topic_of

HEADLINES = news().drop("text")


@pytest.fixture(autouse=True)
def _fewer_articles_suffice(monkeypatch):
    monkeypatch.setattr("newstide.workspace.automatic._LEAST_ARTICLES", 500)


def kind_of(study):
    return current_model(Workspace(study.folder)).facts["kind"]


@pytest.mark.parametrize(
    ("corpus", "language", "kind"),
    [
        (HEADLINES, "de", "embedding"),
        (HEADLINES, "ta", "nmf"),
        (HEADLINES.head(499), "en", "nmf"),
        (news(), "en", "nmf"),  # of 60 words each
    ],
    ids=["many short", "no model", "few", "long"],
)
def test_auto_embeds_only_many_short_texts(tmp_path, word_vectors, corpus, language, kind):
    study = build_study(tmp_path, corpus, f'{SETTINGS}[text]\nlanguage = "{language}"')
    assert kind_of(study) == kind
    assert bool(word_vectors) == (kind == "embedding")


@pytest.mark.parametrize(("setting", "power"), [("", 2), ("idf_power = 1", 1)])
def test_nmf_squares_the_idf_of_short_texts(tmp_path, setting, power):
    study = build_study(tmp_path, HEADLINES.head(300), f"{SETTINGS}[text]\n{setting}")
    model = current_model(Workspace(study.folder))
    texts = training_features(model.artifacts, model.facts["vectors"])
    expected = unit_rows(texts.counts.toarray() * texts.idf**power)
    assert texts.factorised.toarray() == pytest.approx(expected, abs=1e-6)
    projections = current_scores(Workspace(study.folder)).map_projections(sparse.csr_matrix)
    assert projections.toarray() == pytest.approx(expected @ model.basis, abs=1e-4)


def test_a_language_without_a_model_is_told_to_use_nmf(tmp_path):
    with pytest.raises(NewstideError, match=r'ta.*kind = "nmf"'):
        build_study(tmp_path, HEADLINES, '[model]\nkind = "embedding"\n[text]\nlanguage = "ta"')


def test_growth_past_the_threshold_changes_no_standing_or_edited_model(tmp_path, word_vectors):
    study = build_study(tmp_path, HEADLINES.head(450))
    sheet = pl.read_csv(tmp_path / "topics.csv", infer_schema=False)
    sheet.with_columns(name=pl.format("Mine {}", "topic")).write_csv(tmp_path / "topics.csv")
    add(study, HEADLINES)
    for refit in (False, True):
        run_stages(study, refit)
        assert kind_of(study) == "nmf"


@pytest.mark.slow
def test_every_command_works_and_no_text_is_embedded_twice(tmp_path, word_vectors):
    study = build_study(tmp_path, HEADLINES, f'{SETTINGS}[text]\nlanguage = "en"')
    assert "by embedding" in study.status()
    assert "MiniLM" in json.loads((tmp_path / "site" / "methods.json").read_text())["paragraph"]
    assert study.sections().purity > 0.95
    late = articles([(date(2003, 1, 1), "sport")] * 5, seed=9, prefix="late").drop("text")
    add(study, late)
    run_stages(study)
    run_stages(study, refit=True)
    assert study.export("changes")["change"].to_list() == ["kept"] * len(THEMES)
    assert study.tune([3, 6], seeds=2).table["test_error"].is_sorted(descending=True)
    assert study.compare("nmf").topics["similarity"].median() > 0.9
    study.robust(seeds=1, topics=[6])
    assert study.export("robustness")["line_correlation"].min() > 0.9
    assert sorted(word_vectors) == sorted({*HEADLINES["title"], *late["title"]})

    assert len({topic_of(study, theme) for theme in THEMES}) == len(THEMES)
    assert study.classify("?!").is_empty()
    similar = study.recommend(text=THEMES["courts"]).similar
    assert set(similar.join(news(), "id")["section"]) == {"courts"}


@pytest.mark.slow
def test_the_real_network_finds_a_topic_for_a_text_with_none_of_its_terms(tmp_path):
    """This one downloads the model from the Hugging Face hub."""
    study = build_study(tmp_path, HEADLINES[:240], EMBEDDING)
    unseen = {"courts": "Magistrate acquits the accused", "weather": "Blizzard and gales ahead"}
    for theme, text in unseen.items():
        assert study.classify(text)["topic"][0] == topic_of(study, theme)
