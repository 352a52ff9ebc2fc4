"""Every method of `Study`, as a program calls it. Flows run their own code, with no server."""

import inspect
import re
import socket
from datetime import date
from pathlib import Path
from unittest.mock import patch

import polars as pl
import pytest

from newstide import Study
from newstide.errors import NewstideError
from support.corpus import THEMES, news
from support.nyt import days
from support.studies import SETTINGS, add, new_study, topic_of, without_prefect

QUERY = ["Qaeda"], "2001-09-01", "2001-10-31"
CATEGORIES = 'health = ["anthrax", "vaccine"]\nsport = ["baseball", "umpire"]\n'


@pytest.fixture(autouse=True)
def _no_server():
    with without_prefect():
        yield


@pytest.fixture
def crawling(nyt, tmp_path):
    for day in days(*QUERY[1:]):
        nyt.add(day, "Qaeda")
    return new_study(
        tmp_path / "crawled", f"{nyt.source(QUERY)}[fetch]\nenabled = false\n{SETTINGS}"
    )


def test_no_method_is_left_out_of_this_file():
    source = Path(__file__).read_text()
    methods = [name for name, _ in inspect.getmembers(Study, inspect.isroutine) if name[0] != "_"]
    assert "build" in methods
    assert [name for name in methods if not re.search(rf"\w\.{name}\(", source)] == []


def test_init_import_and_run(tmp_path):
    study = Study.init(tmp_path / "new")
    news()[:120].write_csv(tmp_path / "first.csv")
    news()[120:180].write_csv(tmp_path / "second.csv")
    assert len(study.preview_import(tmp_path / "first.csv")) == 120
    assert study.import_files(tmp_path / "first.csv") == 120
    assert study.run(tmp_path / "second.csv") == study.page == tmp_path / "new/site/index.html"
    assert study.export("weights")["id"].n_unique() == 180
    with pytest.raises(NewstideError, match="already exists"):
        Study.init(study.folder)


def test_a_path_may_start_at_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    news()[:5].write_csv(tmp_path / "few.csv")
    study = Study.init("~/new")
    assert study.import_files("~/few.csv") == 5
    assert len(study.remove(files="~/few.csv")) == 5


def test_the_demo_stays_out_of_another_study(built):
    with pytest.raises(NewstideError, match="another study"):
        Study.demo(built.folder)


def test_a_removed_article_stays_out_of_a_backfill(crawling):
    assert crawling.crawl() == 61
    assert len(crawling.remove(last=date(2001, 9, 10))) == 10
    with patch("newstide.flows.backfill.score_articles", return_value=None):
        crawling.backfill(date(2001, 9, 1), date(2001, 9, 30))
    assert crawling.export("articles")["date"].min() == date(2001, 9, 11)


def test_plan_crawl_refresh_and_backfill(crawling, nyt):
    assert crawling.plan_crawl().select("query", "days", "hits").rows() == [("Qaeda", 61, 61)]
    assert crawling.crawl() == 61
    assert "Qaeda: complete" in crawling.status()

    late, lost = nyt.add(date(2001, 10, 30), "Qaeda"), nyt.add(date(2001, 9, 5), "Qaeda")
    assert crawling.refresh() == crawling.page
    assert {late, lost} & set(crawling.export("weights")["id"]) == {late}
    assert crawling.backfill(date(2001, 9, 1), date(2001, 9, 10)) == crawling.page
    assert lost in crawling.export("weights")["id"]


def test_fetch_and_unfetched(tmp_path):
    study = new_study(tmp_path)
    add(study, pl.DataFrame({"id": ["a"], "url": ["ftp://news.example/a"]}))
    assert study.unfetched()["outcome"].to_list() == ["not tried"]
    assert study.fetch() == {"bad address": 1}
    assert study.unfetched()["outcome"].to_list() == ["bad address"]
    assert study.fetch() == {}
    assert study.fetch(retry=True) == {"bad address": 1}


def test_search_and_check(built):
    new_study(built.folder, f'{SETTINGS}[subjects.ill]\nabout = "vaccine"\n')
    ill = set(built.search("vaccine")["id"])
    built.check("ill", {id_: id_ in ill for id_ in built.to_check("ill", 20)["id"]})
    assert built.export("accuracy")["checks"].to_list() == [20]


def test_fit_and_restore(built):
    before = built.topics()
    new_study(built.folder, SETTINGS.replace("topics = 6", "topics = 3"))
    assert built.fit() == built.page
    assert len(built.topics()) == 3
    built.fit(restore=True)
    assert built.topics().equals(before)


def test_build_and_rerun_make_a_lost_page_again(built):
    page = built.page.read_bytes()
    for again in (lambda: built.build(), lambda: built.rerun(), lambda: built.rerun("build")):
        built.page.unlink()
        assert again().read_bytes() == page


def test_looking_at_the_topics(built):
    sport = topic_of(built, "sport")
    assert built.classify(THEMES["sport"])["weight"][0] > 0.9
    ids = built.headlines(3).filter(topic=sport)["id"]
    assert news().filter(pl.col("id").is_in(ids.implode()))["section"].to_list() == ["sport"] * 3
    assert built.sections().purity == 1
    similar = built.recommend(ids[0], count=4).similar["id"]
    assert (
        news().filter(pl.col("id").is_in(similar.implode()))["section"].to_list() == ["sport"] * 4
    )


def test_export_to_writes_what_export_returns(built, tmp_path):
    built.export_to(tmp_path / "weights.parquet", "weights", first=2002)
    assert pl.read_parquet(tmp_path / "weights.parquet").equals(built.export("weights", first=2002))


def test_plot(built):
    assert len(built.plot(0, 1).legends[0].get_texts()) == 2


def test_contrast(built):
    found = built.contrast(by="section", groups=["sport", "health"])
    assert set(found["topic"][:2]) == {topic_of(built, "sport"), topic_of(built, "health")}


def test_tune_and_compare(built):
    assert built.tune([2, 6], seeds=2).recommended == 6
    assert built.compare("current", "nmf").topics["matched"].to_list() == [True] * 6


def test_robust(built):
    assert built.robust(1, [6])["verdict"].to_list() == ["sound"] * 6


def test_label(built):
    (built.folder / "categories.toml").write_text(CATEGORIES)
    rows = built.label(output=built.folder / "labelled.csv")
    assert set(rows.filter(section="sport")["category"]) == {"sport"}
    assert pl.read_csv(built.folder / "labelled.csv")["category"].equals(rows["category"])
    assert built.label(timeline=True).filter(period="2001-10", category="health")["total"][0] == 70


def test_open(built, monkeypatch):
    opened = []
    monkeypatch.setattr("webbrowser.open", lambda address: opened.append(address) or True)
    assert [built.open().as_uri()] == opened


def test_curate_gives_its_address_and_ends_on_ctrl_c(built, monkeypatch, capsys):
    def interrupt(_server):
        raise KeyboardInterrupt

    monkeypatch.setattr("newstide.curate.server.PageServer.serve_forever", interrupt)
    built.curate(browser=False)
    assert re.search(r"http://127\.0\.0\.1:\d+/[\w-]{20,}/", capsys.readouterr().err)


def test_check_page_gives_its_address_and_says_how_to_go_on(built, monkeypatch, capsys, caplog):
    def interrupt(_server):
        raise KeyboardInterrupt

    monkeypatch.setattr("newstide.curate.server.PageServer.serve_forever", interrupt)
    with caplog.at_level("INFO", "newstide"):
        built.check_page(0, audit=3, browser=False)
    assert re.search(r"Audit .* at http://127\.0\.0\.1:\d+/", capsys.readouterr().err)
    assert re.search(r"0 of 3. Go on: newstide check .* --audit 3", caplog.text)


def test_plan_publish_and_publish(built, s3):
    assert "index.html" in built.plan_publish(f"{s3.url}/site").uploads
    assert not s3.listing()
    assert built.publish(f"{s3.url}/site") == f"{s3.url}/site/index.html"
    assert s3.read("site/index.html") == built.page.read_bytes()


def test_serve_checks_the_key_and_the_port_before_it_starts(crawling, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        with pytest.raises(NewstideError, match="--port"):
            crawling.serve(taken.getsockname()[1])
        monkeypatch.delenv("NYT_API_KEY")
        with pytest.raises(NewstideError, match="NYT_API_KEY"):
            crawling.serve(taken.getsockname()[1])


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda study: study.crawl(), r"\[\[sources\]\]"),
        (lambda study: study.backfill(date(2001, 1, 1), date(2001, 2, 1)), r"\[\[sources\]\]"),
        (lambda study: study.rerun("fitting"), "timeseries"),
        (lambda study: study.rerun("publish"), r"\[publish\]"),
        (lambda study: study.fetch(), "enabled = false"),
        (lambda study: study.label(categories="a.toml", classifier="b.npz"), "not both"),
        (lambda study: study.open(), "no site yet"),
        (lambda study: study.curate(browser=False), "no model yet"),
    ],
)
def test_python_gets_the_commands_checks_before_any_flow_starts(tmp_path, mistake, message):
    study = new_study(tmp_path, "[fetch]\nenabled = false\n")
    with patch("newstide.study.launch", None), pytest.raises(NewstideError, match=message):
        mistake(study)
