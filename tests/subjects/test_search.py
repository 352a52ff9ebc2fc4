"""The query language, and the passages that it finds."""

import re
from datetime import date

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from newstide.errors import NewstideError
from newstide.subjects.query import QueryError, parse
from newstide.workspace import shards
from newstide.workspace.folder import Workspace
from support.studies import add, new_study

TEXTS = {
    "climate": ("Seas rise", "Climate change raises the level of the sea, and emissions grow."),
    "apart": ("A climate of fear", "Little will change, says the U.N. envoy in São Paulo."),
    "who": ("The Who", "To be or not to be. The UN's CAFÉ sells emis-\nsion permits."),
    "east": ("气候变化", "Straße, Ελλάδα and Москва. 全球变暖很快。"),
    "bare": ("Climate", None),
}


def table(texts, **columns):
    rows = [(id_, title, text) for id_, (title, text) in texts.items()]
    frame = pl.DataFrame(rows, ["id", "title", "text"], orient="row")
    days = pl.date_range(date(2001, 1, 1), date(2001, 12, 31), eager=True)
    return frame.with_columns(date=days.head(len(rows)), **columns)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    study = new_study(tmp_path_factory.mktemp("search"))
    add(study, table(TEXTS, source=pl.Series(["A", "A", "B", "B", "B"])))
    return study


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("climate", "climate apart bare"),
        ("climate change", "climate apart"),
        ('"climate change"', "climate"),
        ("“CLIMATE   change”", "climate"),
        ("clim", ""),
        ('"sea, and" "grow!"', "climate"),
        ("emission*", "climate who"),
        ('"clim* ch?nge"', "climate"),
        ('"to be or not to be"', "who"),
        ('title:"the who"', "who"),
        ("title:climate", "apart bare"),
        ("text:climate", "climate"),
        ("title:(seas OR fear)", "climate apart"),
        ("climate NOT change", "bare"),
        ("climate -change", "bare"),
        ("NOT climate", "who east"),
        ("permits OR climate AND fear", "apart who"),
        ("(permits OR climate) AND fear", "apart"),
        ("sea NEAR/2 level", "climate"),
        ("sea NEAR/1 level", ""),
        ('"sea level"~2', "climate"),
        ('"climate change" NEAR/5 (sea OR envoy)', "climate"),
        ("UN", "apart who"),
        ("u.n.", "apart who"),
        ('"sao paulo"', "apart"),
        ("café", "who"),
        ("strasse ΕΛΛΑΔΑ москва", "east"),
        ("变暖", "east"),
        ("暖变", ""),
    ],
)
def test_a_query_finds_just_its_articles(study, query, found):
    assert study.search(query)["id"].to_list() == found.split()


@pytest.mark.parametrize(
    ("query", "position", "cause"),
    [
        ('war "cold peace', 5, "quotation mark is never closed"),
        ("a (b OR c", 3, "bracket is never closed"),
        ("a b)", 4, "closes nothing"),
        ("war AND", 5, "after it"),
        ("OR war", 1, "before it"),
        ("war or peace", 5, "Write OR"),
        ("author:smith", 1, "no field"),
        ("a NEAR/x b", 3, "number of words"),
        ("war *", 5, "no letter"),
        ("sea flood!", 5, r"Write \* for any ending"),
        ("flood, storm", 1, "Write OR"),
        ("flood|storm", 1, "Write OR"),
        ("sea pre/5 level", 5, "Write NEAR"),
        ("  ", 1, "nothing to look for"),
    ],
)
def test_a_malformed_query_gets_its_position_and_cause(study, query, position, cause):
    with pytest.raises(QueryError, match=f"(?s)position {position} .*{cause}"):
        study.search(query)


@given(st.text(' ()"*?~:-/a1éANDORTE', max_size=14))
def test_any_query_is_searched_or_refused_by_name(study, typed):
    try:
        parse(typed)
    except QueryError as error:
        position = error.position
    else:
        position = 1
        assert set(study.search(typed)["id"]) <= set(TEXTS)
    assert 1 <= position <= max(len(typed), 1)


_WORDS = st.sampled_from(["climate", "change", "the", "be", "fear", "sea", "absent"])


def _joined(parts):
    return st.one_of(
        st.tuples(parts, parts).map(lambda p: (f"({p[0][0]} AND {p[1][0]})", p[0][1] & p[1][1])),
        st.tuples(parts, parts).map(lambda p: (f"({p[0][0]} OR {p[1][0]})", p[0][1] | p[1][1])),
        parts.map(lambda part: (f"(NOT {part[0]})", set(TEXTS) - part[1])),
    )


def _having(word):
    return word, {i for i, parts in TEXTS.items() if re.search(rf"(?i)\b{word}\b", str(parts))}


@given(st.recursive(_WORDS.map(_having), _joined, max_leaves=5))
def test_operators_are_those_of_sets(study, case):
    assert set(study.search(case[0])["id"]) == case[1]


def test_each_hit_has_the_passage_that_matches(tmp_path):
    study, filler = new_study(tmp_path), "Other matters come first. " * 50
    add(study, table({"long": ("Title", f"{filler}Then the É.U. met in Malmö. {filler}")}))
    for query in ("malmo", '"eu met"', "malmo NEAR/4 then", "absent OR malm*"):
        (passage,) = study.search(query)["passage"]
        assert "É.U. met in Malmö" in passage
        assert len(passage) < 400


def test_filters_narrow_the_hits(study):
    assert study.search("climate", where={"source": "b"})["id"].to_list() == ["bare"]
    assert study.search("climate", last=date(2001, 1, 1))["id"].to_list() == ["climate"]
    assert study.search("permits", where={"source": "A"}).is_empty()
    with pytest.raises(NewstideError, match="No article matches source=C"):
        study.search("climate", where={"source": "C"})


def test_the_index_follows_the_articles_by_shard(tmp_path, monkeypatch):
    monkeypatch.setattr(shards, "_USUAL_WORDS", 200)
    study = new_study(tmp_path)

    def postings():
        workspace = Workspace(tmp_path)
        return set(workspace.artifacts.parts(workspace.state.latest["search"], "postings"))

    add(study, table({f"a{n}": (f"Story {n}", "old news") for n in range(4)}))
    assert len(study.search("old")) == 4
    before = postings()
    add(study, table({"new": ("Story", "fresh news")}))
    assert study.search("fresh")["id"].to_list() == ["new"]
    assert len(before) == 2
    assert before < postings()
    study.remove("a0")
    assert len(study.search("old")) == 3
