"""Recommendations, against a scan of every pair."""

import json
import os
from datetime import date

import numpy as np
import polars as pl
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

from newstide.errors import NewstideError
from newstide.recommend.index import Index
from newstide.recommend.recommend import recommend
from newstide.recommend.similarity import jensen_shannon
from newstide.recommend.site_neighbours import neighbours
from newstide.reports.current import current_scores
from newstide.workspace.folder import Workspace
from support.corpus import THEMES, articles, news
from support.processes import newstide
from support.studies import SETTINGS, build_study, topic_of

SECTION = dict(news().select("id", "section").rows())


def ask(study, *article, **options):
    return recommend(Workspace(study.folder), *article, **options)


def in_bits(one, others):
    return np.nan_to_num(cdist(one, others, "jensenshannon")) / np.sqrt(np.log(2))


def test_the_distance_is_scipys_and_finite_for_near_twins():
    rng = np.random.default_rng(0)
    mixtures = (rng.dirichlet([0.3] * 9, 50) * (rng.random((50, 9)) < 0.7)).astype(np.float32)
    twins = mixtures[0] * (1 + 1e-7 * rng.standard_normal((500, 9), np.float32))
    expected = in_bits(mixtures[:1], mixtures)[0]

    def from_first(others):
        first = np.zeros(len(others), int)
        return jensen_shannon(sparse.csr_matrix(mixtures), first, sparse.csr_matrix(others))

    np.testing.assert_allclose(from_first(mixtures), expected, atol=1e-6)
    assert np.all(np.abs(from_first(twins) - 5e-7) <= 5e-7)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["blend", "js"])
def test_the_lists_are_those_of_a_full_scan(built, method):
    scores = current_scores(Workspace(built.folder))
    index, ids = Index(scores), scores.selection.articles["id"]
    alike = 1 - in_bits(*[index.weights.toarray()] * 2)
    if method == "blend":
        keywords = index.queries(np.arange(len(ids))).keywords
        alike = ((keywords @ keywords.T).toarray() + 0.2 * alike) / 1.2
    for row in range(0, len(ids), 60):
        found, ordered = ask(built, ids[row], method=method), np.sort(np.delete(alike[row], row))
        np.testing.assert_allclose(found.similar["similarity"], ordered[::-1][:5], atol=1e-4)
        np.testing.assert_allclose(found.dissimilar["similarity"], ordered[:5], atol=1e-4)
        assert {SECTION[id_] for id_ in found.similar["id"]} == {SECTION[ids[row]]}


def test_the_site_gets_the_same_lists(built):
    scores = current_scores(Workspace(built.folder))
    ids = scores.selection.articles["id"]
    similar, _, dissimilar = neighbours(Index(scores))
    for row in range(0, len(ids), 25):
        found = ask(built, ids[row])
        assert found.similar["id"].equals(ids.gather(similar[row]))
        assert found.dissimilar["id"].equals(ids.gather(dissimilar[row]))


@pytest.mark.parametrize("dropped", [True, False])
def test_never_itself_its_duplicate_or_one_without_topics(tmp_path, dropped):
    corpus = articles([(date(2001, 1, 1), theme) for theme in THEMES] * 2)
    copy = corpus[0].with_columns(id=pl.lit("copy"), title=pl.lit("Reprinted"), url=None)
    blank = pl.DataFrame({"id": "blank", "date": date(2001, 1, 2), "text": "and the of"})
    settings = f"{SETTINGS}[text]\ndrop_duplicates = {str(dropped).lower()}\n"
    study = build_study(
        tmp_path, pl.concat([corpus, copy, blank], how="diagonal_relaxed"), settings
    )

    for asked, id_ in [("a00000", "a00000"), ("copy", "copy"), ("reprinted", "copy")]:
        found = ask(study, asked, count=8)
        assert found.document["id"] == id_
        assert sorted([*found.similar["id"], *found.dissimilar["id"]]) == list(corpus["id"][1:])
    assert len(ask(study, "a00006", count=20).similar) == 11
    with pytest.raises(NewstideError, match="no topic"):
        ask(study, "blank")
    scores = current_scores(Workspace(tmp_path))
    assert np.all(np.array(neighbours(Index(scores)))[:, -1] == -1)


def test_a_title_is_found_as_people_type_it(built):
    title = news()["title"][7]
    part = title.split(" ", 4)[-1]
    for typed in (title, f" {title.upper()}!", title[:4] + title[5:-2], part, part[:9] + part[10:]):
        assert ask(built, typed).document["id"] == "a00007"
    with pytest.raises(NewstideError, match="--text"):
        ask(built, "Quarterly zebra xylophone")


def test_text_topic_and_random(built):
    sport = topic_of(built, "sport")
    for options in ({"text": "umpire, dugout"}, {"topic": sport}, {"topic": sport, "random": True}):
        found = ask(built, **options)
        assert found.topics["topic"][0] == sport
        assert {SECTION[id_] for id_ in found.similar["id"]} == {"sport"}
    picked = [ask(built, random=True, seed=seed).document["id"] for seed in (1, 1, 2)]
    assert picked[0] == picked[1] != picked[2]
    for options, cause in [
        ({}, "Give one of"),
        ({"text": "zebra"}, "no topic"),
        ({"topic": 99}, "no topic '99'"),
        ({"random": True, "method": "cosine"}, "--method"),
    ]:
        with pytest.raises(NewstideError, match=cause):
            ask(built, **options)


def test_names_and_merges_are_followed_at_once(built):
    sport, courts = topic_of(built, "sport"), topic_of(built, "courts")
    ask(built, topic=sport)
    (built.folder / "topics.csv").write_text(
        f"topic,name,merge_into\n{sport},,{courts}\n{courts},Contests,\n"
    )
    found = ask(built, next(id_ for id_, section in SECTION.items() if section == "sport"))
    assert found.topics.row(0)[:2] == (courts, "Contests")
    assert set(found.similar["topic", "name"].rows()) == {(courts, "Contests")}
    assert ask(built, topic="contest").document == ask(built, topic=sport).document


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "slow"),
    [
        (["status"], "numpy"),
        (["classify", THEMES["sport"]], "numba"),
        (["recommend", "--text", THEMES["sport"]], "numba"),
    ],
)
def test_a_quick_command_does_without_its_slowest_library(built, command, slow):
    built.build()
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    result = newstide(*command, cwd=built.folder, env=environment)
    loaded = {line.split("|")[-1].strip().split(".")[0] for line in result.stderr.splitlines()}
    assert result.returncode == 0
    assert loaded & {"polars", slow} == {"polars"}


@pytest.mark.slow
def test_after_a_build_the_command_loads_no_slow_library(built):
    built.build()
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    result = newstide("recommend", "a00003", "--format", "json", cwd=built.folder, env=environment)
    loaded = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "polars" in loaded
    assert not loaded & {"numba", "sklearn", "prefect"}
    found = json.loads(result.stdout)
    assert [SECTION[entry["id"]] for entry in found["similar"]] == [SECTION["a00003"]] * 5
    assert SECTION["a00003"] not in {SECTION[entry["id"]] for entry in found["dissimilar"]}
