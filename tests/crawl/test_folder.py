"""The folder source."""

import pytest

from newstide.errors import NewstideError
from newstide.stages.crawl import crawl
from newstide.workspace.folder import Workspace
from support.studies import new_study

SOURCE = '[[sources]]\nkind = "folder"\npath = "inbox"\n'
HEADER = "id,date,title,text\n"


@pytest.fixture
def study(tmp_path):
    (tmp_path / "inbox").mkdir()
    return new_study(tmp_path, SOURCE)


def refresh(study, files=()):
    for name, content in dict(files).items():
        (path := study.folder / "inbox" / name).parent.mkdir(exist_ok=True)
        path.write_text(content)
    return crawl(Workspace(study.folder), "late").added


def texts(study):
    articles = Workspace(study.folder).articles.read(with_text=True)
    return dict(articles.select("id", "text").rows())


def test_the_plan_counts_the_files_that_are_due(study):
    refresh(study, {"1.txt": "The ferry sank."})
    (study.folder / "inbox" / "2.txt").write_text("The mill shut.")
    assert study.plan_crawl().select("source", "hits").rows() == [("folder inbox", 1)]
    assert len(texts(study)) == 1


def test_only_new_and_changed_files_are_read(study, caplog):
    table = HEADER + "1,2020-01-02,Flood,The river rose.\n"
    files = {"a.csv": table, "may/1.txt": "The ferry sank.", "june/1.txt": "The mill shut."}
    assert refresh(study, files | {"b.csv.part": HEADER + "9,2020-01-02,Half,The"}) == 3
    caplog.clear()
    assert refresh(study) == 0
    assert "Imported" not in caplog.text
    table = table.replace("rose", "fell") + "2,2020-01-03,Fire,The barn burnt.\n"
    assert refresh(study, {"a.csv": table, "may/1.txt": "The ferry was saved."}) == 1
    (study.folder / "inbox" / "june" / "1.txt").unlink()
    refresh(study)
    assert texts(study) == {
        "1": "The river fell.",
        "2": "The barn burnt.",
        "may/1.txt": "The ferry was saved.",
        "june/1.txt": "The mill shut.",
    }


def test_a_file_that_cannot_be_read_stops_no_other_and_waits_for_its_option(study, caplog):
    files = {"a.csv": HEADER + "1,01/02/2020,Flood,The river rose.\n", "b.txt": "The mill shut."}
    assert refresh(study, files | {"c.json": '{"date": "01/02/2020", "text": "It rained."}'}) == 1
    caplog.clear()
    refresh(study)
    assert all(said in caplog.text for said in ("a.csv", "c.json", 'date_format = "dmy"'))
    assert "inbox: 3 files seen, 2 held back\n  a.csv: " in study.status()
    new_study(study.folder, SOURCE + 'date_format = "dmy"\n')
    assert refresh(study) == 2


def test_a_file_never_overwrites_anothers_articles(study, caplog):
    first, second = (HEADER + f"{n},2020-01-02,Flood,River {n} rose.\n" for n in (1, 2))
    refresh(study, {"a.csv": first, "b.csv": second})
    assert refresh(study, {"b.csv": second + "1,2020-03-04,Fire,The barn burnt.\n"}) == 0
    assert "b.csv" in caplog.text
    new_study(study.folder, SOURCE + 'on_conflict = "keep-both"\n')
    refresh(study)
    assert sorted(texts(study).values()) == ["River 1 rose.", "River 2 rose.", "The barn burnt."]


def test_a_removed_article_stays_out_when_its_file_grows(study):
    table = HEADER + "1,2020-01-02,Flood,The river rose.\n"
    refresh(study, {"a.csv": table})
    study.remove("1")
    refresh(study, {"a.csv": table + "2,2020-01-03,Fire,The barn burnt.\n"})
    assert list(texts(study)) == ["2"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (SOURCE.replace("inbox", "absent"), "not a folder"),
        (SOURCE.replace("inbox", "."), "study's own files"),
        ('[[sources]]\nkind = "folder"\n', "needs `path`"),
        (SOURCE + 'queries = [{ any = "flood" }]\n', "no use for"),
    ],
)
def test_a_wrong_table_is_explained(study, source, message):
    with pytest.raises(NewstideError, match=message):
        refresh(new_study(study.folder, source))
