"""Folders, zips, single documents, and fields in paths."""

import json
import zipfile
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from newstide import Study
from newstide.errors import NewstideError
from newstide.files import documents, packed
from newstide.files.patterns import PathPattern
from support import downloads
from support.downloads import stories, zipped
from support.processes import in_process

MIX = {
    "nexis/a.TXT": downloads.nexis_txt(stories(2)),
    "inner.zip": zipped({"b.xml": downloads.factiva_xml(stories(1))}),
    "table.csv": "date;headline;body\n13.01.2020;In a table;It sailed.\n",
    "json/1.json": json.dumps({"title": "In JSON", "date_publish": "2020-02-01", "maintext": "A."}),
    "json/2.json": json.dumps({"title": "In JSON too", "date_publish": None, "maintext": "B."}),
    "report.docx": downloads.docx(["In Word", "3 March 2020", "The pier was mended."]),
    "2020-04-05 In a PDF.pdf": downloads.pdf(["The barley harvest", "is late."]),
    "note.txt": "Story, title\nand date were all changed by the author.",
    "broken.docx": downloads.docx(["Text"])[:900],
    "codes.csv": "code,meaning\n1,yes\n",
    "__MACOSX/._note.txt": "hidden",
}


def test_a_folder_and_its_zip_may_hold_any_mix(empty_study, write, tmp_path, caplog):
    for name, content in MIX.items():
        write(f"mix/{name}", content)
    assert empty_study.import_files(tmp_path / "mix") == 9
    articles = empty_study.export("articles", with_text=True)
    assert dict(
        articles.filter(articles["title"].str.starts_with("In "))["title", "date"].rows()
    ) == {
        "In a table": date(2020, 1, 13),
        "In JSON": date(2020, 2, 1),
        "In JSON too": None,
        "In Word": date(2020, 3, 3),
        "In a PDF": date(2020, 4, 5),
    }
    assert "The barley harvest\nis late." in articles["text"]
    assert sorted(empty_study.export("excluded")["where"]) == ["mix, broken.docx", "mix, codes.csv"]
    assert "broken.docx was left out: it is damaged" in caplog.text
    archive = write("mix.zip", zipped({f"mix/{name}": content for name, content in MIX.items()}))
    assert empty_study.import_files(archive) == 0


def test_the_tables_of_a_folder_settle_the_order_of_dates_together(read, write):
    write("in/a.csv", "date,text\n01/02/2020,one\n")
    with pytest.raises(NewstideError, match=r"a\.csv.*--date-format"):
        read("in")
    write("in/b.csv", "date,text\n13/02/2020,two\n")
    assert read("in")["date"].to_list() == [date(2020, 2, 1), date(2020, 2, 13)]


def test_a_named_column_counts_for_the_files_that_have_it(read, write):
    write("in/a.csv", "words\none\n")
    write("in/b.csv", "text\ntwo\n")
    assert read("in", columns={"text": "words"})["text"].to_list() == ["one", "two"]
    with pytest.raises(NewstideError, match="no column 'wrods'"):
        read("in", columns={"text": "wrods"})


def test_a_pattern_reads_fields_from_paths(read, write, caplog):
    for name in ("Daily_Post_7_1911.txt", "Courier_8_1912.txt", "readme.txt"):
        write(f"in/{name}", f"The text of {name}.")
    assert read("in")["date"].null_count() == 3
    assert "3 articles without a date" in caplog.text
    assert "--pattern" in caplog.text
    articles = read("in", pattern="{source}_{n}_{year}.txt")
    assert articles["source", "n", "date", "date_precision"].rows() == [
        ("Courier", "8", date(1912, 1, 1), "year"),
        ("Daily_Post", "7", date(1911, 1, 1), "year"),
        (None, None, None, None),
    ]
    assert "does not match 1 file, such as readme.txt" in caplog.text


def test_a_pattern_fills_only_the_blanks_of_a_table(read):
    content = "date,text\n2020-05-09,one\n,two\n"
    articles = read("Courier/2020-May.csv", content, pattern="{source}/{year}-{month}")
    assert articles["source", "date", "date_precision"].rows() == [
        ("Courier", date(2020, 5, 9), None),
        ("Courier", date(2020, 5, 1), "month"),
    ]


@pytest.mark.parametrize(
    ("pattern", "message"),
    [("{year}.txt", "does not match any"), ("a.txt", "no field"), ("{sorce}.txt", "{source}")],
)
def test_a_pattern_that_cannot_be_meant(read, pattern, message):
    with pytest.raises(NewstideError, match=message):
        read("a.txt", "It sailed.", pattern=pattern)


@given(st.text("ab _.-(+", min_size=1), st.dates(date(1000, 1, 1)), st.text("ab_ [", min_size=1))
def test_any_name_reads_back(source, day, title):
    found = PathPattern("{source}/{date}_{title}.txt").fields(f"/in/{source}/{day}_{title}.TXT")
    assert found == {"source": source, "date": str(day), "title": title}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.zip", zipped({"a.txt": "text" * 99})[:60], "damaged or cut short"),
        ("a.zip", zipped({"b.zip": zipped({"c.zip": zipped({"a.txt": "text"})})}), "limit of 2"),
        ("a.docx", zipped({"word/document.xml": "<a><b>"}), "damaged"),
        ("a.pdf", downloads.pdf(["Text"])[:300], "not a whole PDF"),
        ("a.pdf", downloads.pdf([]), "no text"),
        ("a.rtf", downloads.factiva_plain_rtf(stories())[:-99], "cut short"),
        ("a.xml", downloads.factiva_xml(stories())[:-99], "not whole XML"),
        ("a.xml", '<!DOCTYPE a [<!ENTITY e "text">]><a>&e;</a>', "entities"),
        ("a.xml", "<rss/>", "not a download from Factiva"),
        ("a.json", "[" * 100_000, "not valid JSON"),
    ],
    ids=lambda value: value if len(value) < 25 else "",
)
def test_a_damaged_file_is_named_and_nothing_is_stored(empty_study, write, name, content, message):
    with pytest.raises(NewstideError, match=f"{name}.*{message}"):
        empty_study.import_files(write("good.csv", "text\none"), write(name, content))
    assert empty_study.export("articles").is_empty()


@pytest.mark.parametrize(
    ("module", "limit", "name", "content"),
    [
        (packed, "MAX_MEMBERS", "a.zip", zipped(dict.fromkeys("abc", "text"))),
        (packed, "MAX_MEMBER_BYTES", "a.zip", zipped({"a.txt": "text"})),
        (documents, "MAX_XML_NODES", "a.xml", downloads.factiva_xml(stories())),
        (documents, "MAX_XML_NODES", "a.docx", downloads.docx(["Text"])),
        (documents, "MAX_PDF_PAGE_BYTES", "a.pdf", downloads.pdf(["Text"])),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_limits(read, monkeypatch, module, limit, name, content):
    monkeypatch.setattr(module, limit, 2)
    with pytest.raises(NewstideError, match="limit"):
        read(name, content)


def test_a_zip_that_would_unpack_past_the_limit_is_not_unpacked(read, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.txt", "text")
        archive.filelist[0].file_size = 2**31
    with pytest.raises(NewstideError, match="limit of 1,024 MiB"):
        read("a.zip")


def test_preview_stores_nothing_and_import_starts_a_study(write, tmp_path):
    write("a.csv", "Story,Pub Date,country\nThe ferry sailed.,2020-01-13,Wales\n")
    shown = in_process("import", "a.csv", "--preview", "--study", "new", cwd=tmp_path)
    assert "date from Pub Date, text from Story; also kept: country" in shown.stderr
    assert ["country", "Wales"] in [line.split() for line in shown.stdout.splitlines()]
    assert not (tmp_path / "new").exists()
    in_process("import", "a.csv", "--study", "new", cwd=tmp_path)
    assert Study(tmp_path / "new").export("articles")["country"].to_list() == ["Wales"]
