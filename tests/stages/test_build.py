"""The build stage: what it writes, what it skips, and what a crash leaves."""

import json
import re
import shutil
from datetime import date

import numpy as np
import polars as pl
import pytest

from newstide import Study
from newstide.errors import NewstideError
from newstide.explorer import catalogue, contract
from newstide.recommend import site_neighbours
from newstide.stages import build, carried
from newstide.workspace import shards
from newstide.workspace.folder import Workspace
from newstide.workspace.scores import Scores
from newstide.workspace.selection import Selection
from support.corpus import THEMES, articles, news, text_about
from support.studies import SETTINGS, add, build_study, run_stages, topic_of


def _files(study):
    site = study.folder / "site"
    return {path: path.stat().st_mtime_ns for path in site.rglob("*") if path.is_file()}


def _data(study, name="study"):
    """A data file, found as the page would find it."""
    site = study.folder / "site"
    if name == "study":
        file = re.search(r"assets/(study\.\w+\.js)", (site / "index.html").read_text())[1]
    else:
        file = _data(study)["files"][name]
    return json.loads((site / "assets" / file).read_text().partition("=")[2])


def _edit(study, topic, **values):
    table = pl.read_csv(path := study.folder / "topics.csv", infer_schema=False)
    chosen = pl.when(pl.col("topic") == str(topic))
    edits = {name: chosen.then(pl.lit(str(v))).otherwise(name) for name, v in values.items()}
    table.with_columns(**edits).write_csv(path)


def test_an_unchanged_study_rewrites_nothing_and_a_damaged_site_is_mended(built):
    before = _files(built)
    built.build()
    assert _files(built) == before

    cut, lost = sorted((built.folder / "site" / "assets").glob("topic-*"))[:2]
    whole = {path: path.read_bytes() for path in (cut, lost)}
    cut.write_bytes(b"docu")
    lost.unlink()
    built.build()
    assert {path: path.read_bytes() for path in whole} == whole


def test_a_new_name_replaces_one_asset_and_recommends_nothing_again(built, monkeypatch):
    monkeypatch.delattr(site_neighbours, "neighbours")
    monkeypatch.setattr(contract.Contents, "weight_assets", None)
    before = _files(built)
    _edit(built, 0, name="Renamed")
    built.build()

    assert [path.name.split(".")[0] for path in _files(built).keys() - before] == ["study"]
    assert len(_files(built)) == len(before)
    assert "Renamed" in [topic["name"] for topic in _data(built)["topics"]]


@pytest.mark.slow
def test_a_crash_at_any_write_leaves_the_last_site_whole(built, monkeypatch):
    site, write = built.folder / "site", build.write_atomically
    good = {path: path.read_bytes() for path in _files(built) if path.name != "methods.json"}
    _edit(built, 0, keep="false")
    crashes = 0

    def write_one(path, content):
        if written:
            raise OSError("No space left on device")
        written.append(path)
        write(path, content)

    monkeypatch.setattr(build, "write_atomically", write_one)
    monkeypatch.setattr(build, "write_exclusively", write_one)
    while True:
        written = []
        try:
            built.build()
            break
        except OSError:
            crashes += 1
            assert {path: path.read_bytes() for path in good} == good
    assert crashes > 3
    assert len(_data(built)["topics"]) == len(THEMES) - 1
    assert all((site / "assets" / file).exists() for file in _data(built)["files"].values())
    assert not list(site.glob("assets/topic-0.*"))


def test_someone_elses_site_folder_is_left_alone(built):
    (built.folder / "site" / ".newstide").unlink()
    before = _files(built)
    with pytest.raises(NewstideError, match="was not made by newstide"):
        built.build()
    assert _files(built) == before


def test_no_more_than_a_snippet_is_published(tmp_path):
    corpus = articles([(date(2001, 1, 1 + n), theme) for n in range(5) for theme in THEMES])
    long = pl.col("text") + " Confidential ending."
    study = build_study(
        tmp_path, corpus.with_columns(text=long, title=long, summary=long.str.to_lowercase())
    )
    cards = _data(study, "articles-0")

    assert 200 < max(len(card[part]) for card in cards for part in ("title", "snippet")) <= 240
    for path in _files(study):
        assert "confidential ending." not in path.read_text().lower()
        assert str(tmp_path) not in path.read_text()


def _study_of_long_texts(tmp_path):
    rng = np.random.default_rng(0)
    parts = [rng.permutation(list(THEMES))[:3] for _ in range(30)]
    texts = [" ".join(text_about(theme, rng, 200) for theme in themes) for themes in parts]
    corpus = articles([(date(2001, 1, 1 + n), "sport") for n in range(30)]).drop("title")
    settings = f"[text]\npassages = 100\n{SETTINGS}"
    study = build_study(tmp_path, corpus.with_columns(text=pl.Series(texts)), settings)
    return study, parts, settings


def test_a_long_text_shows_each_topics_own_passage_unless_snippets_are_off(tmp_path):
    study, parts, settings = _study_of_long_texts(tmp_path)
    name = f"topic-{topic_of(study, 'health')}"
    cards = _data(study, name)["cards"][:8]

    assert any(parts[card["row"]][0] != "health" for card in cards)
    assert all(set(card["snippet"].split()) & set(THEMES["health"].split()) for card in cards)
    common = _data(study, "corpus")
    assert common["unit"] == "passages"
    assert common["terms"]["top"][0][1] > len(parts)
    (tmp_path / "study.toml").write_text(f"{settings}[site]\nsnippets = false\n")
    study.build()
    assert {card["snippet"] for card in _data(study, name)["cards"]} == {None}
    assert not list(tmp_path.rglob("passages.parquet"))


def test_a_build_searches_only_new_passages_and_equals_a_fresh_one(tmp_path, monkeypatch):
    study, _, _ = _study_of_long_texts(tmp_path)
    searched, search = [], carried.best_passages

    def counted(scores, wanted):
        searched.append(len(wanted))
        return search(scores, wanted)

    monkeypatch.setattr(carried, "best_passages", counted)
    health, sport = (topic_of(study, theme) for theme in ("health", "sport"))
    _edit(study, health, name="Medicine")
    study.build()
    assert searched == []

    _edit(study, sport, merge_into=str(health))
    study.build()
    updated = _everything(study)
    Workspace(tmp_path).artifacts.delete_kinds(["build", "catalogue"])
    study.build()
    assert _everything(study) == updated
    assert 0 < searched[0] < searched[1]


def _everything(study):
    return "".join(path.read_text() for path in _files(study))


@pytest.mark.slow
def test_no_credential_or_path_is_in_any_file_and_stand_ins_last(tmp_path):
    private = [
        "https://news.example/a?p=123&apikey=hunter2",
        "https://jane:hunter2@news.example/b",
        "https://login.ezproxy.uni.example/login?pass=hunter2&url=https://news.example/c?id=7",
        "/home/hunter2/d.txt",
        r"C:\Users\hunter2\e.txt",
        "file:///srv/hunter2/f.txt",
    ]
    columns = ("id", "url", "title", "summary", "source", "section", "speaker", "tags")
    corpus = articles([(date(2001, 1, 1 + n), theme) for n in range(6) for theme in THEMES])
    leaky = corpus[:6].with_columns(pl.Series(name, private) for name in columns)
    study = build_study(tmp_path, pl.concat([leaky, corpus[6:]], how="diagonal"))

    assert "hunter2" not in _everything(study)
    cards = {card["id"]: card["url"] for card in _data(study, "articles-0")}
    assert list(cards) == _data(study, "ids-0")
    assert {url for id_, url in cards.items() if id_.startswith("private-")} == {
        *(f"https://news.example/{page}" for page in ("a?p=123", "b", "c?id=7")),
        None,
    }
    assert cards.keys() > set(corpus["id"][6:])
    assert Workspace(tmp_path).articles.notes("site")["id_secret"] not in _everything(study)

    add(study, articles([(date(2000, 1, 1), "sport")], seed=1, prefix="early"))
    run_stages(study)
    assert _data(study, "ids-0") == ["early00000", *cards]


def test_a_build_takes_the_snippets_off_the_site(built):
    opening = _data(built, "articles-0")[0]["snippet"][:60]
    assert opening in _everything(built)
    with (built.folder / "study.toml").open("a") as settings:
        settings.write("[site]\nsnippets = false\n")
    built.build()

    assert opening not in _everything(built)
    assert '"snippet":"' not in _everything(built)


@pytest.mark.slow
def test_a_site_that_grew_and_shrank_is_the_one_built_from_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(shards, "_USUAL_WORDS", 10_000)
    monkeypatch.setattr(build, "BLOCK_ROWS", 100)
    for kind in ("articles", "search", "ids"):
        monkeypatch.setitem(catalogue.SHARD_ROWS, kind, 50)
    study = build_study(tmp_path, news())
    read, counts = [], Scores.shard_counts
    monkeypatch.setattr(Scores, "shard_counts", lambda *of: read.append(of[1]) or counts(*of))
    first_cards = _data(study)["files"]["articles-0"]

    add(study, articles([(date(2001, 11, 2), "sport")] * 3, seed=1, prefix="late"))
    study.build()
    workspace = Workspace(tmp_path)
    assert len(set(read)) <= 2 < len(Scores(workspace.artifacts, workspace.latest("score")).parts)
    assert _data(study)["files"]["articles-0"] == first_cards

    add(study, articles([(date(2000, 12, 2), "courts")] * 6, seed=2, prefix="early"))
    study.remove("a00007")
    study.build()
    grown = {path.name for path in _files(study)}
    assert "a00007" not in _everything(study)
    shutil.rmtree(tmp_path / "site")
    workspace.artifacts.delete_kinds({"build", "catalogue", "usage", "neighbours", "keywords"})
    study.build()
    assert {path.name for path in _files(study)} == grown


def test_a_build_with_a_subject_never_holds_every_column(built, monkeypatch):
    with (built.folder / "study.toml").open("a") as settings:
        settings.write('\n[subjects.Storms]\nquery = "storm"\n')
    monkeypatch.setattr(Selection, "articles", None)
    Study(built.folder).build()

    assert "Storms" in [line["name"] for line in _data(built)["topics"]]
