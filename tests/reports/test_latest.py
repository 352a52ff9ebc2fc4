"""What is new: the bulletins, their feed, the Latest view and the run's summary."""

import re
import shutil
from dataclasses import replace
from datetime import date, timedelta
from unittest.mock import patch

import feedparser
import numpy as np
import polars as pl
import pytest
from selectolax.lexbor import LexborHTMLParser

from newstide import Study
from newstide.errors import NewstideError
from newstide.explorer.built_site import read_built_site, read_data_asset
from newstide.explorer.bulletins import bulletins
from newstide.explorer.cards import Cards, link_changes
from newstide.reports.current import current_series
from newstide.reports.latest import read_latest, recent
from newstide.workspace.folder import Workspace
from support.browser import go, serious_findings, settle, site_of
from support.corpus import THEMES, articles, as_html, text_about
from support.curation import edit
from support.studies import SETTINGS, add, build_study, new_study, topic_of, without_prefect

_MARKUP = "<img src=x onerror=alert(1)> & *stars* ]]>"
_DAYS = range(1, 29, 2)


def _usual(month, themes=THEMES):
    return [(date(2002, month, day), theme) for day in _DAYS for theme in themes]


def _shuttle(count):
    """A story with words that the model has never seen, and a few of every theme."""
    rng = np.random.default_rng(0)
    story = articles([(date(2002, 9, 3 + n), "sport") for n in range(count)], 2, "c")
    texts = [" ".join(text_about(theme, rng, 10) for theme in THEMES) for _ in range(count)]
    return story.with_columns(
        title=pl.format("Shuttle Columbia debris, report {}", "id"),
        text="Quokka. " + pl.Series(texts),
        url=pl.col("url") + "?apikey=hunter2secret",
    )


@pytest.fixture(scope="module")
def _eventful(tmp_path_factory):
    """Eight steady months. In the ninth, weather spikes, sport stops and a shuttle is lost."""
    steady = articles([pair for month in range(1, 9) for pair in _usual(month)])
    subject = '[subjects.storms]\nquery = "hurricane levee"\n'
    study = build_study(tmp_path_factory.mktemp("latest"), steady, SETTINGS + subject)
    late = articles(_usual(9, [t for t in THEMES if t != "sport"] + ["weather"] * 4), 1, "b")
    marked = pl.lit(as_html(_MARKUP)) + " " + pl.col("title")
    add(study, pl.concat([late.with_columns(title=marked), _shuttle(10)]))
    edit(study, topic_of(study, "weather"), name=f"Weather {_MARKUP}")
    study.build()
    return study.folder


@pytest.fixture
def study(_eventful, tmp_path):
    return Study(shutil.copytree(_eventful, tmp_path / "study"))


def _bulletins(study):
    return read_data_asset(Workspace(study.folder).page, "latest")["bulletins"]


def _items(bulletin):
    return {part["heading"]: part["items"] for part in bulletin["parts"]}


def _feed(study):
    feed = feedparser.parse((study.folder / "site" / "feed.xml").read_bytes(), sanitize_html=False)
    assert (feed.bozo, feed.version) == (False, "atom10")
    return feed


def _cards(study):
    articles = current_series(Workspace(study.folder)).articles
    return Cards(articles, link_changes(articles), True, b"key")


def _recent(study):
    series = current_series(Workspace(study.folder))
    return recent(series, series.lines, _cards(study))


def test_a_month_tells_its_spikes_falls_and_unexplained_stories(study):
    september, *earlier = _bulletins(study)
    items = _items(september)
    assert september["name"] == "September 2002"
    assert {item["name"] for item in items["New spikes"]} == {f"Weather {_MARKUP}", "storms"}
    for item in items["New spikes"]:
        assert [card["date"][:7] for card in item["articles"]] == ["2002-09"] * 3
    fell, sport = items["Fell"][0], topic_of(study, "sport")
    share = study.export("timeline").filter(topic=sport, period="2002-09")["share"].item()
    assert (fell["line"], fell["change"]) == (str(sport), f"{share:.1%}, from 17%")
    (story,) = items["Stories that no topic explains"]
    assert "Shuttle Columbia" in story["name"]
    assert story["change"] == f"{10 / 136:.1%} of the articles"
    assert [one["verdict"] for one in earlier] == ["Nothing changed beyond chance."] * 5


def test_an_entry_keeps_its_id_and_an_unfinished_month_waits(study):
    before = _feed(study)
    assert len({entry.id for entry in before.entries}) == 6
    assert before.entries[1].title == "August 2002: Nothing changed beyond chance."

    def add_days(days, prefix):
        add(study, articles([pair for pair in _usual(10) if pair[0].day in days], 3, prefix))
        study.build()
        return _feed(study)

    new_study(study.folder, f'title = "Renamed"\n{SETTINGS}')
    early = add_days([1], "d")
    assert [entry.id for entry in early.entries] == [entry.id for entry in before.entries[:5]]
    october, september = read_latest(Workspace(study.folder))
    assert (october["name"], september["period"]) == ("October 2002, incomplete", "2002-09")
    assert october["basis"] == "6 articles, which is too few to tell what changed."

    whole = add_days(_DAYS[1:], "e")
    assert [entry.id for entry in whole.entries[1:]] == [entry.id for entry in early.entries]
    assert whole.feed.id == before.feed.id
    assert whole.entries[0].updated == "2002-10-27T00:00:00Z"


def test_the_feed_keeps_text_as_text_and_withholds_what_the_site_does(study):
    assert "Quokka" in str(_bulletins(study))
    private = '[site]\nsnippets = false\n[publish]\nurl = "https://town.example/tide"\n'
    new_study(study.folder, f'title = "A\\u0008 <b>"\n{SETTINGS}{private}')
    study.build()
    feed = _feed(study)
    assert feed.feed.title.split() == ["A", "<b>:", "what", "is", "new"]
    entry = feed.entries[0]
    assert entry.link == "https://town.example/tide/index.html#latest?period=2002-09"
    content = LexborHTMLParser(entry.content[0].value)
    assert not content.css("img")
    assert f"Weather {_MARKUP}" in [link.text() for link in content.css("a")]
    assert "Shuttle Columbia" in content.text()
    for published in (str(_bulletins(study)), entry.content[0].value):
        assert "Quokka" not in published
        assert "hunter2" not in published


def test_only_the_builds_own_feed_is_published(study):
    page = Workspace(study.folder).page
    built = read_built_site(page)
    assert "feed.xml" in built.files
    assert not built.strays
    (page.parent / "feed.xml").write_text("<feed/>")
    with pytest.raises(NewstideError, match=r"feed\.xml is missing, or is not"):
        read_built_site(page)
    study.build()
    assert read_built_site(page) == built


def test_a_runs_summary_says_the_same(study):
    with (
        without_prefect() as launch,
        patch("newstide.flows.summary.create_markdown_artifact") as shown,
    ):
        launch("run", study=str(study.folder), start="select")
    markdown = shown.call_args.args[0]
    assert "What is new: September 2002" in markdown
    assert re.search(r"\[Shuttle Columbia debris.*\]\(https://\S+\)", markdown)
    assert r"\<img" in markdown
    assert " <img" not in markdown


def test_a_period_that_cannot_be_compared_never_says_that_nothing_changed(study):
    usual = _recent(study)
    last, periods = usual.period_of == 8, usual.periods
    gap = pl.concat(
        [periods[:8], *[periods[:1].with_columns(articles=pl.lit(0, pl.Int64))] * 7, periods[8:]]
    )
    moved = np.where(last, 15, usual.period_of)
    newcomer = pl.when(pl.Series(last)).then(pl.lit("Herald")).otherwise("source").alias("source")
    for reason, changes in {
        "no fair sample": {"tested_in": np.where(last, -1, usual.period_of)},
        "other queries": {"query_changes": [date(2002, 9, 10)]},
        "other outlets": {"articles": usual.articles.with_columns(newcomer)},
        "just before have too few": {"periods": gap, "period_of": moved, "tested_in": moved},
    }.items():
        lines = replace(usual.lines, spikes=usual.lines.spikes.clear())
        newest = bulletins(replace(usual, lines=lines, **changes), _cards(study))[0]
        assert newest["verdict"] == "This month cannot be compared with earlier ones."
        assert reason in newest["basis"]


def test_copies_of_one_story_are_not_evidence(study):
    usual = _recent(study)
    extra = pl.col("id").str.starts_with("b") & (pl.col("section") == "weather")
    copies = _cards(study).articles.with_columns(copy_of=pl.when(extra).then(pl.lit("b00004")))
    unmarked = replace(usual, lines=replace(usual.lines, spikes=usual.lines.spikes.clear()))
    assert unmarked.news()[0].rose
    assert not replace(unmarked, articles=copies).news()[0].rose


def _with_spike_from_august(study, scores):
    """Weather's share was steady in August, and rose in September."""
    usual = _recent(study)
    spikes = usual.lines.spikes.filter(id=str(topic_of(study, "weather"))).with_columns(
        start=pl.lit("2002-08"), scores=scores, ratios=[2.1, 3]
    )
    return bulletins(replace(usual, lines=replace(usual.lines, spikes=spikes)), _cards(study))[:2]


def test_a_spike_is_new_in_the_first_month_that_shows_it_clearly(study):
    september, august = _with_spike_from_august(study, [2.6, 9])
    assert august["verdict"] == "Nothing changed beyond chance."
    assert august["notes"][0].startswith("Weaker spikes")
    (spike,) = _items(september)["New spikes"]
    assert spike["change"].endswith("; 3.0 times its usual share")


def test_a_spike_is_no_news_twice_nor_at_the_level_of_the_months_before(study):
    september, august = _with_spike_from_august(study, [9, 9])
    assert august["verdict"] == "Nothing changed beyond chance."
    assert "New spikes" not in _items(september)
    assert f"Weather {_MARKUP}" in [item["name"] for item in _items(september)["Rose"]]


def test_a_quiet_month_with_few_articles_says_how_little_it_could_show(study):
    usual = _recent(study)
    for articles_a_month, warns in {84: False, 5: True}.items():
        periods = usual.periods.with_columns(articles=articles_a_month)
        august = bulletins(replace(usual, periods=periods), _cards(study))[1]
        assert ("only a very large change" in str(august["notes"])) == warns


@pytest.mark.parametrize(
    ("period", "step", "name", "compared"),
    [
        ("day", 1, "September 30, 2002", "252 of September 23, 2002 to September 29, 2002"),
        ("week", 7, "Week of September 30, 2002", "108 of the week of September 9, 2002 to the"),
        ("year", 365, "2002", "108 of 1999 to 2001"),
    ],
)
def test_other_periods(tmp_path, period, step, name, compared):
    last = date(2002, 9, 30)
    plan = [(last - timedelta(step * n), theme) for n in range(9) for theme in [*THEMES] * 5]
    plan += [(last - timedelta(step * n), theme) for n in range(1, 9) for theme in THEMES]
    corpus = articles(plan + [(last, "health")] * 40)
    newest = _bulletins(build_study(tmp_path, corpus, SETTINGS.replace("month", period)))[0]
    assert newest["name"].removesuffix(", incomplete") == name
    assert compared in newest["basis"]
    assert len(_items(newest)["New spikes"]) == 1


def test_the_view_shows_the_bulletin_and_leads_to_its_articles(visit, study):
    page = visit(site_of(study, "latest"))
    assert page.locator(".bulletin h2").all_inner_texts() == ["September 2002"]
    assert page.locator(".bulletin .summary").inner_text() == _bulletins(study)[0]["verdict"]
    assert f"Weather {_MARKUP}" in page.locator("h4").all_inner_texts()
    assert page.locator("main img").count() == 0
    assert serious_findings(page) == []

    page.locator(".recent").first.click()
    page.wait_for_selector(".reading .card")
    assert page.locator(".reading h2").inner_text() == "Sep 2002"

    go(page, "latest")
    page.get_by_label("Show").select_option("2002-08")
    settle(page)
    assert page.locator(".bulletin .summary").inner_text() == "Nothing changed beyond chance."
    go(page, "latest?period=2002-01")
    assert "no longer among the latest" in page.locator("main").inner_text()
