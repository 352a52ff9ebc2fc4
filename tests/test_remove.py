"""Taking articles out, putting them back, and a store that has lost some."""

import json
from datetime import date

import polars as pl
import pymongo
import pytest

from newstide.crawl.intake import Intake
from newstide.errors import NewstideError
from newstide.stores.articles import GIVEN, complete
from newstide.stores.extra import pack
from newstide.workspace.folder import Workspace
from support.corpus import news
from support.processes import newstide
from support.studies import SETTINGS, add, forget_imports, new_study, run_stages

ROWS = """id,date,source,tags,url,text
a,2001-01-05,Courier,x;y,https://n.example/a,one
b,2001-02-05,Ledger,y,https://n.example/b,two
c,2001-03,courier,,,three
d,,,,,four
"""


@pytest.fixture(params=["sqlite", "mongodb"])
def study(request, tmp_path):
    url = request.param == "mongodb" and request.getfixturevalue("mongo_url")
    study = new_study(tmp_path / "study", f'[store]\narticles = "{url}"\n' if url else "")
    load(study, "first.csv", ROWS)
    return study


def load(study, name, content, **options):
    (path := study.folder.parent / name).write_text(content)
    study.import_files(path, **options)
    return path


def ids(study):
    return "".join(sorted(study.export("articles")["id"]))


@pytest.mark.parametrize(
    ("named", "criteria", "gone"),
    [
        ("ad", {}, "ad"),
        ("", {"where": {"source": "COURIER"}}, "ac"),
        ("", {"where": {"source": ["Ledger", ""]}}, "bd"),
        ("", {"where": {"source": "Courier", "tags": "y"}}, "a"),
        ("", {"where": {"tags": ""}}, "cd"),
        ("", {"first": date(2001, 2, 5)}, "bc"),
        ("", {"last": date(2001, 3, 15)}, "ab"),
        ("ab", {"where": {"source": "Ledger"}}, "b"),
        ("", {"where": {"source": "Nobody"}}, ""),
    ],
)
def test_only_what_is_named_goes_and_undo_puts_it_back(study, named, criteria, gone):
    before = study.export("articles", with_text=True)
    assert "".join(study.remove(*named, **criteria, dry_run=True)["id"]) == gone
    assert ids(study) == "abcd"
    assert "".join(study.remove(*named, **criteria)["id"]) == gone
    assert set(ids(study)) == set("abcd") - set(gone)
    assert "".join(study.export("excluded")["where"]) == gone
    if gone:
        assert "".join(study.remove(undo=True)["id"]) == gone
    assert study.export("articles", with_text=True).equals(before)
    assert study.export("excluded").is_empty()


@pytest.mark.parametrize(
    ("named", "criteria", "message"),
    [
        ([], {}, "Nothing was removed"),
        ([], {"where": {}, "files": []}, "Nothing was removed"),
        (["a", "typo"], {}, "No article has the id 'typo'"),
        ([], {"where": {"desk": "x"}}, "no column 'desk'"),
        ([], {"files": "gone.csv"}, "first.csv"),
        ([], {"first": date(2002, 1, 1), "last": date(2001, 1, 1)}, "comes after"),
        ([], {"undo": True}, "no removal to undo"),
        (["a"], {"undo": True}, "stand alone"),
    ],
)
def test_a_slip_removes_nothing(study, named, criteria, message):
    with pytest.raises(NewstideError, match=message):
        study.remove(*named, **criteria)
    assert ids(study) == "abcd"


def with_countries(study):
    store = Workspace(study.folder).articles
    countries = pack(pl.DataFrame({"Country": ["Peru", "Chile", "peru", None]}), 4)
    store.write(store.read(with_text=True).sort("id").with_columns(countries))
    return store


def test_the_users_columns_outlive_a_crawl_and_a_removal(study):
    found = pl.DataFrame([{"id": "a", "title": "New"}], GIVEN)
    Intake(with_countries(study)).take(found, "nyt-search", "query")
    study.remove("a", "b")
    study.remove(undo=True)
    articles = study.export("articles")
    assert articles["title"][0] == "New"
    assert articles["Country"].to_list() == ["Peru", "Chile", "peru", None]


def test_a_backup_of_format_1_is_put_back_and_a_newer_one_refused(study):
    before = study.export("articles", with_text=True)
    study.remove("a")
    (backup,) = (study.folder / "data" / "removed").iterdir()
    older = pl.read_parquet(backup.read_bytes()).drop("extra")
    older.write_parquet(backup, metadata={"newstide_format": "99"})
    with pytest.raises(NewstideError, match="format version 99"):
        study.remove(undo=True)
    older.write_parquet(backup, metadata={"newstide_format": "1"})
    study.remove(undo=True)
    assert study.export("articles", with_text=True).equals(before)


def test_a_files_articles_go_unless_another_file_brought_them_too(study, caplog):
    second = load(study, "second.csv", "id,text\nd,four\ne,five")
    load(study, "second.csv", "id,text\nf,six").unlink()
    assert "".join(study.remove(files=second)["id"]) == "ef"
    assert "first.csv, and will stay" in caplog.text
    assert "".join(study.remove(files=[second, second.with_name("first.csv")])["id"]) == "abcd"


@pytest.mark.parametrize("recorded", [True, False])
def test_a_file_imported_afresh_is_counted_once(study, recorded):
    path = load(study, "b.csv", "title,source\nOne,BCC\nTwo,BCC\n,BCC\n")
    if not recorded:
        forget_imports(study)
    study.remove("d")
    study.remove(files=path)
    load(study, "b.csv", "title,source\nOne,BBC\nTwo,BBC\n,BBC\n")
    assert study.export("excluded")["where"].to_list() == ["b.csv, line 4", "d"]


def test_a_batch_that_shares_a_name_and_a_row_keeps_the_earlier_exclusions(study):
    load(study, "b.csv", "title,source\nOne,BBC\nTwo,BBC\nThree,BBC\n,BBC\n")
    load(study, "b.csv", "title,source\nThree,BBC\nFour,BBC\n")
    assert study.export("excluded")["where"].to_list() == ["b.csv, line 5"]


def test_one_article_is_spoken_of_in_the_singular(study, caplog):
    caplog.set_level("INFO", "newstide")
    study.remove("a")
    assert "Removed 1 article." in caplog.text


def test_a_moved_file_still_names_its_articles(study, tmp_path):
    moved = (tmp_path / "first.csv").rename(tmp_path / "moved.csv")
    assert len(study.remove(files=moved)) == 4


def test_a_file_with_no_record_is_read_to_find_its_articles(study):
    options = {"date_format": "dmy", "columns": {"text": "words"}, "on_conflict": "keep-both"}
    content = "id,date,words\na,01/02/2003,other\n,03/04/2003,no id\n"
    path = load(study, "old.csv", content, **options)
    forget_imports(study)
    assert len(study.remove(files=path, **options)) == 2
    assert ids(study) == "abcd"


def test_a_crawl_brings_nothing_back_but_an_import_does(study, tmp_path):
    urls = ["http://www.n.example/a/", "https://n.example/new", None]
    found = complete(pl.DataFrame({"id": ["nyt-a", "e", "f"], "url": urls})).select(GIVEN.names())

    def crawl():
        (intake := Intake(Workspace(study.folder).articles)).take(found, "nyt-search", "query")
        return intake.added

    study.remove("a")
    assert crawl() == 2
    study.remove("e", "f")
    assert (crawl(), ids(study)) == (0, "bcd")
    assert study.import_files(tmp_path / "first.csv") == 1
    assert (crawl(), ids(study)) == (0, "abcd")
    assert study.export("excluded")["where"].to_list() == ["e", "f"]


@pytest.mark.slow
def test_removed_articles_leave_the_exports_the_recommendations_and_the_site(built):
    def site():
        return "".join(path.read_text("utf-8") for path in built.folder.glob("site/assets/*.js"))

    gone = news().filter(section="sport")
    assert gone["title"][0] in site()
    listed = newstide("remove", "--where", "section=Sport", "--format", "csv", cwd=built.folder)
    assert set(pl.read_csv(listed.stdout.encode())["id"]) == set(gone["id"])
    assert "Removed 120 articles" in listed.stderr
    for table in ("articles", "weights", "best"):
        assert not set(built.export(table)["id"]) & set(gone["id"])
    assert not set(built.recommend(text="pitcher inning judge").similar["id"]) & set(gone["id"])
    built.build()
    published = site()
    assert not any(title in published for title in gone["title"])


def test_with_every_article_removed_no_export_shows_one(built):
    built.remove(files=built.folder / "articles.parquet")
    with pytest.raises(NewstideError, match="no articles"):
        built.export("weights")
    built.remove(undo=True)
    assert built.export("weights")["id"].n_unique() == len(news())


@pytest.mark.parametrize("made_by_the_release", [False, True])
def test_a_deleted_store_stops_the_study_until_it_is_told_to_go_on(built, made_by_the_release):
    if made_by_the_release:
        state = json.loads((path := built.folder / "data" / "state.json").read_text())
        path.write_text(json.dumps({k: v for k, v in state.items() if not k.startswith("store")}))
    (built.folder / "data" / "articles.sqlite").unlink()
    page, few = built.page.read_bytes(), news()[:3]
    for command in (built.build, built.status, lambda: run_stages(built), lambda: add(built, few)):
        with pytest.raises(NewstideError, match=r"had 760 articles.*remove --missing"):
            command()
    others = news().with_columns(id="other " + pl.col("id"))
    with pytest.raises(NewstideError, match=r"lacks 7\d\d .*remove --missing"):
        add(built, others)
    Workspace(built.folder).unchecked_articles.write(
        complete(others.with_columns(origin=pl.lit("import")))
    )
    with pytest.raises(NewstideError, match=r"lacks 7\d\d .*remove --missing"):
        built.build()
    assert built.page.read_bytes() == page
    (built.folder / "data" / "articles.sqlite").unlink()
    built.remove(missing=True)
    assert add(built, few) == 3
    run_stages(built)
    assert built.export("weights")["id"].n_unique() == 3


def test_a_switched_or_dropped_store_stops_the_study_until_it_is_filled(built, mongo_url):
    new_study(built.folder, f'{SETTINGS}[store]\narticles = "{mongo_url}"\n')
    for _ in range(2):
        with pytest.raises(NewstideError, match="MongoDB lacks 760"):
            built.build()
        assert add(built, news()) == 760
        assert built.build().exists()
        with pymongo.MongoClient(mongo_url) as client:
            client.drop_database(client.get_database())
