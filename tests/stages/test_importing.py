"""Files as people save them."""

import gzip
import json
from datetime import date, timedelta

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from newstide.errors import NewstideError
from newstide.files import packed, tables
from newstide.files.dates import read_dates
from newstide.files.spreadsheet import to_csv
from support.studies import new_study

CLEAN = pl.DataFrame(
    {
        "id": ["007", "b"],
        "date": [date(2001, 9, 13), date(2002, 1, 5)],
        "title": ['Café "Noir"; closed', "=SUM(A1)"],
        "text": ["One, two\n\nthree", "Four\tfive"],
    }
)
CSV = CLEAN.write_csv()


@pytest.fixture
def study(tmp_path):
    return new_study(tmp_path / "study")


def load(study, name, content, **options):
    path = study.folder.parent / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return study.import_files(path, **options)


def stored(study):
    return study.export("articles", with_text=True).select(CLEAN.columns)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", CSV),
        ("A.CSV", "\ufeff" + CSV.replace("\n", "\r\n")),
        ("a.csv", CSV.replace("\n", "\r")),
        ("a.csv", CSV.encode("cp1252")),
        ("a.csv", CSV.encode("utf-16")),
        ("a.csv", "sep=;\n" + CLEAN.write_csv(separator=";", date_format="%d.%m.%Y")),
        ("a.tsv", CLEAN.write_csv(separator="\t", date_format="%B %d, %Y")),
        ("a.csv", "My export, by date,,\n\n" + CSV + ",,,\n\n"),
        ("a.csv", CSV.replace("id,date,title,text", "ID, Pub Date ,HEADLINE,Body")),
        ("a.csv.gz", gzip.compress(CSV.encode())),
        ("a.csv", to_csv(CLEAN)),
        ("a.jsonl", CLEAN.write_ndjson() + "\n"),
        ("a.jsonl", CLEAN.write_ndjson().replace("\n", "\r")),
        ("a.csv", CSV.replace("One, two", "One,\u00a0two").replace("five", "five\0")),
        ("a.json", CLEAN.write_ndjson()),
        ("a.json", CLEAN.write_json()),
        ("a.json", json.dumps({"articles": json.loads(CLEAN.write_json())}, indent=2)),
    ],
    ids=lambda value: value if len(value) < 10 else "",
)
def test_every_form_of_a_file_gives_the_same_articles(study, name, content):
    assert load(study, name, content) == 2
    assert stored(study).equals(CLEAN)
    assert load(study, "again.csv", CSV) == 0
    assert study.export("excluded").is_empty()


def test_parquet_and_workbooks(study, tmp_path):
    import xlsxwriter

    with xlsxwriter.Workbook(tmp_path / "a.xlsx", {"strings_to_formulas": False}) as book:
        book.add_worksheet("Notes").write(0, 0, "Read me first")
        CLEAN.write_excel(book, "Articles", position="B3")
    CLEAN.write_parquet(tmp_path / "a[1].parquet")

    assert study.import_files(tmp_path / "a.xlsx") == 2
    assert study.import_files(tmp_path / "a[1].parquet") == 0
    assert stored(study).equals(CLEAN)


def test_a_folder_of_text_and_html_files(study, tmp_path):
    (folder := tmp_path / "clips" / "2001").mkdir(parents=True)
    (folder / "2001-09-13 Towers fall.txt").write_text("Crews dig through rubble.")
    (folder / ".hidden.txt").write_text("Not an article.")
    (folder / "scan.png").write_bytes(b"\x89PNG")
    body = "".join(
        f"<p>Sentence {n} of the story runs on, with a clause or two.</p>" for n in range(30)
    )
    head = '<title>Ferries</title><meta property="article:published_time" content="2002-02-03">'
    (folder / "page.html").write_text(f"<html><head>{head}</head><body><article>{body}</article>")

    assert study.import_files(tmp_path / "clips") == 2
    assert stored(study).select("date", "title").rows() == [
        (date(2001, 9, 13), "Towers fall"),
        (date(2002, 2, 3), "Ferries"),
    ]
    assert study.export("excluded")["where"].to_list() == ["clips, 2001/scan.png"]


def test_a_saved_reply_of_the_nyt_api(study):
    record = {
        "_id": "nyt://article/1",
        "uri": "nyt://article/1",
        "web_url": "https://www.nytimes.com/2001/09/12/a.html",
        "pub_date": "2001-09-12T05:00:00+0000",
        "headline": {"main": "Harbor Closed"},
        "abstract": "No ships move.",
        "keywords": [{"name": "Subject", "value": "Ports"}],
    }
    load(study, "reply.json", json.dumps({"status": "OK", "response": {"docs": [record]}}))
    assert study.export("articles").select("date", "title", "text_kind", "tags").rows() == [
        (date(2001, 9, 12), "Harbor Closed", "abstract", ["Ports"])
    ]


def test_every_row_is_imported_or_listed(study):
    rows = ["id,title,text", "a,T,one", "b,,", "c,T,too,many", "a,T,one", 'd,T,"two\nlines"', "e"]
    assert load(study, "a.csv", "\n".join(rows)) == 2
    assert sorted(study.export("excluded").rows()) == [
        ("a.csv, line 3", "no text"),
        ("a.csv, line 4", "wrong number of fields: 4, where the header has 3"),
        ("a.csv, line 5", "duplicate row: repeats a.csv, line 2"),
        ("a.csv, line 8", "wrong number of fields: 1, where the header has 3"),
    ]
    load(study, "a.csv", "id,title,text\nb,T,mended")
    assert study.export("excluded").is_empty()


def test_a_broken_json_line_is_listed(study):
    assert load(study, "a.jsonl", '{"text": "one"}\n{"text": \n[1]\n{"text": "\\ud83d two"}') == 2
    assert study.export("excluded")["where"].to_list() == ["a.jsonl, line 2", "a.jsonl, line 3"]


def test_tabs_without_quoting_keep_their_quotation_marks(study):
    load(study, "a.tsv", 'id\ttext\na\t"Go," she said\nb\t"Stay\n')
    assert stored(study)["text"].to_list() == ['"Go," she said', '"Stay']


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "text\ndéjà été là\n".encode() + b"caf\xe9 noir", "line 3.*--encoding"),
        ("a.csv", 'id,text\na,"open\nb,next\n', "line 2: a quotation mark"),
        ("a.csv", "when,words\n2001-01-01,x\n", "--text-column"),
        ("a.csv", "date,text\n01/02/2003,x\n03/04/2003,y", "ambiguous.*--date-format"),
        ("a.csv", "date,text\n13/02/2003,x\n02/13/2003,y", "two orders"),
        ("a.csv", "date,text\nsoon,x\nlater,y", "--date-column"),
        ("a.csv", "", "no rows"),
        ("a.json", '[{"text": "x"},', "not valid JSON"),
        ("a.parquet", b"PAR1", "not whole Parquet"),
        ("a.xlsx", b"text", "not a workbook"),
        ("a.csv.gz", gzip.compress(CSV.encode())[:-9], "gzip"),
        ("a.sav", "x", "not a kind of file"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_an_unclear_file_stops_with_its_cause(study, name, content, message):
    with pytest.raises(NewstideError, match=message):
        load(study, name, content)
    assert stored(study).is_empty()


def test_options_settle_what_is_unclear(study):
    content = "when,words\n01/02/2003,Café\n".encode("cp1252")
    columns = {"date": "when", "text": "words"}
    load(study, "a.csv", content, columns=columns, encoding="cp1252", date_format="dmy")
    assert stored(study).select("date", "text").rows() == [(date(2003, 2, 1), "Café")]


def test_input_past_a_limit_is_refused(study, tmp_path):
    assert load(study, "a.csv", "id,text\na,fine\nb," + "word " * 1_000_001) == 1
    assert "limit" in study.export("excluded")["reason"].item()
    (bomb := tmp_path / "bomb.csv.gz").write_bytes(gzip.compress(b" " * 2**21))
    with pytest.raises(NewstideError, match="limit of 1 MiB"):
        packed.read_bytes(bomb, limit=2**20)


def test_missing_ids_come_from_the_url_or_the_content_not_the_row(study):
    assert load(study, "a.csv", "url,text\nhttp://www.x.example/a/,one\n,two\n,three") == 3
    assert load(study, "b.csv", "text,url\nthree,\ntwo,\none,http://www.x.example/a/") == 0


@pytest.mark.parametrize(
    ("choice", "texts"), [("skip", ["old"]), ("replace", ["new"]), ("keep-both", ["old", "new"])]
)
def test_one_id_with_two_contents(study, choice, texts):
    load(study, "a.csv", "id,text\na,old")
    with pytest.raises(NewstideError, match=r"line 3.*--on-conflict"):
        load(study, "b.csv", "id,text\nb,other\na,new")
    assert len(stored(study)) == 1
    for _ in range(2):
        load(study, "c.csv", "id,text\na,new", on_conflict=choice)
        assert stored(study)["text"].to_list() == texts


@pytest.mark.parametrize(
    ("written", "day", "precision"),
    [
        ("2001-09-30T23:30:00-05:00", date(2001, 9, 30), None),
        ("Sun, 30 Sep 2001 23:30:00 EST", date(2001, 9, 30), None),
        ("Sept. 11th, 2001", date(2001, 9, 11), None),
        ("20010911", date(2001, 9, 11), None),
        ("2001/9/11", date(2001, 9, 11), None),
        ("37145", date(2001, 9, 11), None),
        ("37145.75", date(2001, 9, 11), None),
        ("1000166400000", date(2001, 9, 11), None),
        ("13/9/45", date(1945, 9, 13), None),
        ("11-Sep-01", date(2001, 9, 11), None),
        ("2001", date(2001, 1, 1), "year"),
        ("September 2001", date(2001, 9, 1), "month"),
        ("2001-09", date(2001, 9, 1), "month"),
        ("September 11", None, None),
        ("2001-02-30", None, None),
        ("0001-01-01", None, None),
        ("12", None, None),
    ],
)
def test_a_date_is_the_day_that_was_written(written, day, precision):
    assert read_dates(pl.Series([written])).row(0) == (day, precision)


PATTERNS = [
    "%Y-%m-%d",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d.%m.%y",
    "%m/%d/%y %H:%M",
    "%d %B %Y",
    "%b %d, %Y",
]


@given(
    st.lists(st.dates(date.today() - timedelta(36000), date.today()), max_size=8),
    st.sampled_from(PATTERNS),
)
def test_a_column_with_one_clear_date_reads_back_whole(days, pattern):
    days = [*days, date(2001, 9, 23)]
    assert read_dates(pl.Series([day.strftime(pattern) for day in days]))["date"].to_list() == days


@given(st.text("='+-@ a\",\n", min_size=1).filter(lambda text: text.strip() == text))
def test_a_formula_stays_text_in_a_spreadsheet_and_reads_back(tmp_path_factory, title):
    written = to_csv(pl.DataFrame({"title": [title], "id": ["a"]}))
    (path := tmp_path_factory.mktemp("csv") / "a.csv").write_text(written)

    assert pl.read_csv(path, infer_schema=False)["title"][0][0] not in "=+-@"
    assert tables.read_table(path, ["title", "id"]).rows["title"].item() == title


@pytest.mark.slow
@given(st.binary(max_size=60) | st.text('text,id;"\n\t{}[]:1', max_size=60).map(str.encode))
@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.json", "a.jsonl"])
def test_any_bytes_give_articles_or_a_message(tmp_path_factory, name, content):
    study = new_study(tmp_path_factory.mktemp("fuzz") / "study")
    try:
        added = load(study, name, content)
    except NewstideError:
        added = 0
    assert len(stored(study)) == added


def test_nested_and_differently_named_fields(study):
    records = [
        {"date": "2001-09-11", "source": {"id": 1, "name": "Ledger"}, "text": ["Café.", "Привет"]},
        {"published": "2001-09-12", "source": "Courier", "body": ["Two"], "tags": [{"value": "A"}]},
    ]
    load(study, "a.json", json.dumps(records))
    assert study.export("articles", with_text=True).select(
        "date", "source", "text", "tags"
    ).rows() == [
        (date(2001, 9, 11), "Ledger", "Café.\n\nПривет", None),
        (date(2001, 9, 12), "Courier", "Two", ["A"]),
    ]


def test_a_date_in_three_columns_and_a_text_that_looks_like_a_header(study):
    load(
        study,
        "a.csv",
        'year,month,day,text\n2001,9,1,"Fields: id, title, link, source, tags, more"',
    )
    assert study.export("articles").select("date", "date_precision").row(0) == (
        date(2001, 9, 1),
        None,
    )


@pytest.mark.parametrize(
    ("field", "header"), [("date", "when,title,text"), ("text", "date,title,words")]
)
def test_importing_again_with_a_named_column_completes_the_articles(study, field, header):
    content = f"{header}\n2001-09-11,One,first\n2001-09-12,Two,second"
    load(study, "a.csv", content)
    for _ in range(2):
        assert (
            load(study, "a.csv", content, columns={field: {"date": "when", "text": "words"}[field]})
            == 0
        )
    assert stored(study).select("date", "text").rows() == [
        (date(2001, 9, 11), "first"),
        (date(2001, 9, 12), "second"),
    ]
