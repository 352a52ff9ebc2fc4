"""Looking inside a model, and choosing one: ALS, LDA studies, tune, compare and topics."""

import json
from datetime import date

import numpy as np
import polars as pl
import pytest
from scipy import sparse
from sklearn.metrics import normalized_mutual_info_score
from sklearn.utils.estimator_checks import check_estimator

from newstide import NMF
from newstide.analysis.sections import topics_by_section
from newstide.errors import NewstideError
from newstide.models.nmf import als
from newstide.numeric.arrays import unit_rows
from newstide.reports.topics import best_headlines, by_section
from newstide.text.transcripts import without_cues
from newstide.tuning.choice import choose_topics
from newstide.tuning.compare import compare
from newstide.tuning.tune import tune
from newstide.workspace.folder import Workspace
from newstide.workspace.model import current_model
from support.corpus import THEMES, articles, news
from support.processes import newstide
from support.studies import add, build_study, new_study, run_stages, topic_of


def random_matrix():
    return sparse.random(80, 50, 0.3, "csr", np.float32, np.random.default_rng(0))


def test_als_is_the_textbook_method():
    X = random_matrix()
    dense, H = X.toarray().astype(float), np.random.default_rng(1).random((50, 4), np.float32).T
    for _ in range(3):
        W = np.linalg.lstsq(H.T, dense.T)[0].T.clip(0)
        H = np.linalg.lstsq(W, dense)[0].clip(0)
    fitted = als.factorise(X, 4, np.random.default_rng(1), max_iter=3)
    np.testing.assert_allclose(fitted.H, unit_rows(H), atol=1e-3)
    assert fitted.error == pytest.approx(
        np.linalg.norm(dense - W @ H) / np.linalg.norm(dense), 1e-4
    )


@pytest.mark.parametrize("solver", ["cd", "als"])
def test_mean_squared_error_is_that_of_the_dense_product(solver):
    X, model = random_matrix(), NMF(5, solver=solver, random_state=0)
    residual = X.toarray() - model.fit_transform(X) @ model.components_
    assert model.mean_squared_error_ == pytest.approx(np.mean(residual**2), rel=1e-4)


def test_als_passes_scikit_learns_checks():
    check_estimator(NMF(2, solver="als", max_iter=3))
    with pytest.raises(ValueError, match="solver"):
        NMF(solver="mu").fit(np.eye(2))


@pytest.mark.parametrize(
    "cue",
    [
        *("(Applause)", "(Laughter)", "(Music)", "[APPLAUSE]", "(Laughter and applause.)"),
        *("(Music ends)", "(Marimba sounds)", '(Music: "Moon River")', "[inaudible]"),
    ],
)
def test_cues_are_dropped(cue):
    assert pl.select(without_cues(pl.lit(f"Well.{cue}Then"))).item() == "Well. Then"


@pytest.mark.parametrize(
    "aside",
    ["(I love music)", "(which drew applause)", "(Sony Music)", "401(k)", "Music, laughter"],
)
def test_spoken_asides_stay(aside):
    assert pl.select(without_cues(pl.lit(aside))).item() == aside


def test_an_lda_study_finds_the_themes_and_ranks_three_topics(tmp_path):
    blank = pl.DataFrame({"id": "blank", "date": date(2001, 5, 5), "text": "and the of"})
    study = build_study(
        tmp_path,
        pl.concat([news(), blank], how="diagonal"),
        '[model]\nkind = "lda"\ntopics = 6\n[timeline]\nperiod = "month"\n',
    )
    assert len({topic_of(study, theme) for theme in THEMES}) == 6
    weights = study.export("weights").group_by("id").agg(pl.sum("weight"), pl.max("rank"))
    assert set(weights["id"]) == set(news()["id"])
    assert weights["rank"].min() >= 3
    np.testing.assert_allclose(weights["weight"], 1, rtol=1e-5)
    assert study.export("spikes").select("topic", "peak").rows() == [
        (topic_of(study, "health"), "2001-10")
    ]


@pytest.mark.parametrize(("kind", "fit"), [("nmf", "error"), ("lda", "perplexity")])
def test_tune_recommends_the_planted_number_before_any_fit(tmp_path, kind, fit):
    add(new_study(tmp_path, "[text]\nngrams = 1\n"), news())
    found = tune(Workspace(tmp_path), [12, 3, 6], kind)
    assert found.recommended == 6
    assert found.table["topics"].to_list() == [3, 6, 12]
    assert found.table[f"test_{fit}"][1] < found.table[f"test_{fit}"][0]
    assert found.table[f"train_{fit}"][2] < found.table[f"test_{fit}"][2]
    assert found.plot.read_bytes().startswith(b"\x89PNG")
    assert Workspace(tmp_path).state.model is None


def test_trials_on_the_first_articles_do_not_settle_the_number_of_topics(tmp_path):
    add(new_study(tmp_path, ""), news()[:40])
    workspace = Workspace(tmp_path)
    assert tune(workspace).table["topics"].to_list() == [2, 4, 5, 8, 10]
    assert compare(workspace, "nmf", "als:3").fits["topics"].to_list() == [5, 3]
    assert workspace.state.default_topics is None


def test_counts_that_are_given_outrank_an_impossible_setting(tmp_path):
    add(new_study(tmp_path, "[model]\ntopics = 200\n"), news()[:40])
    workspace = Workspace(tmp_path)
    assert compare(workspace, "nmf:3", "als:2:1").fits["topics"].to_list() == [3, 2]
    assert tune(workspace, np.arange(2, 4)).table["topics"].to_list() == [2, 3]


def test_the_choice_gives_its_reasons():
    rows = [
        (5, 900, 0.20, 0.9, 0.9),
        (10, 810, 0.20, 0.9, 0.9),
        (15, 805, 0.21, 0.8, 0.8),
        (20, 800, 0.10, 0.8, 0.8),
        (40, 790, 0.30, 0.8, 0.5),
    ]
    columns = ["topics", "test_perplexity", "coherence", "diversity", "stability"]
    best, reason = choose_topics(pl.DataFrame(rows, columns, orient="row"), "test_perplexity")
    assert best == 10
    for said in ("under 0.7: 40.", "coherence: 20.", "perplexity: 5.", "more: 15."):
        assert said in reason


def test_bad_requests_name_their_cause(built, tmp_path):
    workspace = Workspace(built.folder)
    add(new_study(tmp_path / "few"), articles([(date(2001, 1, 1), "sport")] * 3))
    for request, cause in [
        (lambda: tune(workspace, [5000]), "Ask for 1 to"),
        (lambda: tune(workspace, [3], seeds=1), "--seeds"),
        (lambda: tune(workspace, [3], plot=tmp_path / "study.toml"), ".png"),
        (lambda: tune(Workspace(tmp_path / "few"), [2]), "80:20"),
        (lambda: compare(workspace, "current", "previous"), "no previous"),
        (lambda: compare(workspace, "nmf:x"), "nmf:20"),
    ]:
        with pytest.raises(NewstideError, match=cause):
            request()


def test_compare_pairs_topics_with_scikit_learns(built):
    found = compare(workspace := Workspace(built.folder))
    assert found.topics["similarity"].min() > 0.99
    for left, right in found.topics.select("left_terms", "right_terms").rows():
        assert set(left) & set(right)
    stored = current_model(workspace).facts["error"]
    assert found.fits["error"].to_list() == pytest.approx([stored, stored], abs=1e-3)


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


@pytest.mark.parametrize("count", [3, 40])
def test_headlines_are_of_their_topic(built, count):
    found = best_headlines(Workspace(built.folder), count).join(news(), "id")
    assert found["topic"].value_counts()["count"].to_list() == [count] * 6
    assert set(found.select("topic", "section").rows()) == {(topic_of(built, t), t) for t in THEMES}


def test_agreement_is_normalised_mutual_information():
    weights = random_matrix()[:, :6]
    sections = np.random.default_rng(0).choice(["Arts", "Sport", "World", ""], 80)
    found = topics_by_section(weights, pl.Series(sections))
    counted = (sections != "") & (weights.getnnz(axis=1) > 0)
    dense, sections = weights.toarray()[counted], sections[counted]
    assert found.agreement == pytest.approx(normalized_mutual_info_score(sections, dense.argmax(1)))
    np.testing.assert_allclose(
        found.shares[:, 0], dense[sections == found.sections[0]].mean(0), 1e-5
    )
    assert topics_by_section(weights, pl.Series(["Arts", "ARTS "] * 40)) is None


def test_topics_by_section(built):
    assert by_section(Workspace(built.folder)).agreement == pytest.approx(1)
    result = newstide("topics", "--by", "section", "--format", "json", cwd=built.folder)
    cells = pl.DataFrame(json.loads(result.stdout))
    assert cells.filter(topic=topic_of(built, "sport"), section="sport")["articles"].item() == 120
    assert "1.000" in result.stderr
