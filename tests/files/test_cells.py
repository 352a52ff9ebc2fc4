"""Cells, columns and records as R, pandas, APIs and scrapers write them."""

import io
import json
from datetime import date
from html import escape

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from newstide.errors import NewstideError
from newstide.extraction.notices import may_be_cut, opening_of
from newstide.extraction.tags import without_markup
from newstide.files.cells import list_in, openings
from newstide.files.ids import content_id
from newstide.files.records import records_in
from newstide.stores.articles import complete
from newstide.workspace.folder import Workspace
from support.downloads import zipped

LEAD = "The island ferry sailed again on Tuesday after the harbour was dredged."
LONG = " ".join([LEAD] * 6)


def csv_of(**columns):
    return pl.DataFrame(columns).write_csv()


def test_marks_of_nothing_are_empty_but_a_quoted_one_is_a_word(read):
    content = '"","title","url","text","country"\n"1",NA,NA,"one","NA"\n"2",None,NULL,"two",NA\n'
    articles = read("a.csv", content + '"3",NaN,NA,"None left","DK"\n')
    assert articles["title", "url", "text", "country"].rows() == [
        (None, None, "one", "NA"),
        (None, None, "two", None),
        (None, None, "None left", "DK"),
    ]
    assert articles.columns[-2:] == ["date_precision", "country"]


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ("<p>One</p><p class='a'>two<br/>three</p>", "One\n\ntwo\nthree"),
        ('<a href="/x?a=1&b=2" target=_blank>It&#8217;s</a> &amp; &nbsp;so', "It’s & so"),
        ("&lt;p&gt;It&amp;#8217;s&lt;/p&gt;", "It’s"),
        ("<p>Write &lt;b&gt; for bold</p>", "Write <b> for bold"),
        ("One<script>if (a<b) go()</script><!-- note --> <hlt>two</hlt>", "One two"),
        *(
            (same, same)
            for same in ["a<b and c>d", "p < 0.05, x > 2", "Apple <AAPL.O>", "R&D; AT&T"]
        ),
    ],
)
def test_markup_goes_and_a_true_sign_stays(read, cell, text):
    assert read("a.csv", csv_of(text=[cell], summary=[cell]))["text", "summary"].row(0) == (
        text,
        text,
    )


@given(st.lists(st.text("ab<>&'\"é;#", min_size=1), min_size=1).map(" ".join))
def test_any_text_in_a_paragraph_reads_back(text):
    assert without_markup(pl.Series([f"<p>{escape(text)}</p>"])).item() == text


@pytest.mark.parametrize(
    "cell",
    [
        *("[politics, war]", "['politics', 'war']", "['politics' 'war']", '["politics","war"]'),
        *('c("politics", "war")', "[{'name': 'politics', 'rank': nan}, {'name': 'war'}]"),
    ],
)
def test_tags_in_a_printed_list(read, cell):
    assert read("a.csv", csv_of(text=["a"], tags=[cell]))["tags"].to_list() == [["politics", "war"]]


def test_lists_objects_and_backslashes_in_cells(read):
    content = csv_of(
        text=["['One.', \"It's two.\"]", "[Applause] Thanks [Laughter]"],
        source=["{'id': None, 'name': 'Courier'}", ""],
        tags=['["a\\q"]', '["C:\\"]'],
        meta=["{'words': 4, 'at': Timestamp('2020-01-06')}", "[]"],
    )
    assert read("a.csv", content)["text", "source", "tags", "meta.words"].rows() == [
        ("One.\n\nIt's two.", "Courier", ["a\\q"], "4"),
        ("[Applause] Thanks [Laughter]", None, ["C:\\"], None),
    ]


@given(st.lists(st.text(st.characters(codec="utf-8"), min_size=1).filter(lambda t: t == t.strip())))
def test_any_list_reads_back_as_python_or_json_printed_it(items):
    assert list_in(repr(items)) == list_in(json.dumps(items)) == items


@pytest.mark.parametrize(
    "notice",
    [
        *(" The har… [+2100 chars]", " The har... [1874 symbols]", " [&#8230;]", ".. Read more"),
        *(
            " […] The post Ferry appeared first on Courier.",
            "\nContinue reading →",
            "… (+312 tegn)",
        ),
        " Subscribe now to continue reading.",
        "\n\nEnjoying this? Become a member to get the rest.",
        "\n\nSorry, this one is for paying readers only.",
        "\n\nWant to know what happened next? Start your free trial today.",
        "\n\nJetzt weiterlesen mit Kurier+",
        "\n\nIl vous reste 80% de cet article à lire. La suite est réservée aux abonnés.",
    ],
)
def test_a_text_that_was_cut_short_is_an_abstract(read, notice):
    cut, whole = read("a.csv", csv_of(text=[LEAD + notice, LONG])).rows(named=True)
    assert (cut["text_kind"], whole["text_kind"]) == ("abstract", "full")
    assert cut["summary"].rstrip("…").removesuffix(" The").rstrip(".") == LEAD[:-1]


@pytest.mark.parametrize(
    "ending",
    [
        " And then...",
        " Shares rose (+3 pct)",
        " Subscribers can read the full article online, the publisher said.",
        "\n\nSign up for our newsletter to read the full story each day.",
        "\n\nRead more: Barley harvest is late",
        "\n\nThis article appears in the May print edition. Subscribe now!",
        "\n\nSubscribe to support our reporting, which you are reading for free.",
        " Members will debate the rest of the bill.",
    ],
)
def test_a_whole_text_is_not_taken_for_a_cut_one(ending):
    assert openings(pl.Series([LONG + ending, *[LONG] * 9])).count() == 0


@given(st.lists(st.sampled_from([LEAD, "…", "[+99 chars]", "\n", "Log in", " to read on", "."])))
def test_the_quick_test_passes_every_text_that_was_cut(parts):
    text = "".join(parts)
    assert not opening_of(text) or may_be_cut(pl.Series([text])).item()


def test_a_notice_in_any_words_shows_by_ending_only_short_texts(read):
    notice = "\n\nOur reporters worked for weeks on what follows."
    short, long = [LEAD + " More." * n for n in range(3)], [LONG * 7, LONG * 8]
    articles = read("a.csv", csv_of(text=[text + notice for text in short] + long))
    assert articles["summary"].to_list() == [*short, None, None]
    everywhere = read("b.csv", csv_of(text=[text + notice for text in short + long]))
    assert set(everywhere["text_kind"]) == {"full"}


def test_texts_that_were_all_cut_at_one_length():
    assert openings(pl.Series([f"{n} {LONG}"[:255] for n in range(4)] + [LEAD])).count() == 4


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"content": [LEAD], "full_text": [LONG]}, [(LEAD, LONG)]),
        ({"text": [LEAD, ""], "body": ["", LONG]}, [(None, LEAD), (None, LONG)]),
        (
            {"text": [LEAD, LEAD, LONG], "body": [LONG, "", ""]},
            [(LEAD, LONG), (LEAD, None), (None, LONG)],
        ),
        ({"body": [f"<p>{LONG}</p><p>A caption</p>"], "bodyText": [LONG]}, [(None, LONG)]),
        ({"article": ["17"], "V2": [LONG]}, [("17", LONG)]),
        ({"title": ["Ferry"], "url": ["http://a.example/1"], "remark": [LEAD]}, [(None, None)]),
    ],
)
def test_the_text_is_the_column_that_holds_it(read, columns, expected):
    assert read("a.csv", csv_of(**columns))["summary", "text"].rows() == expected


def test_dates_are_found_by_content_but_not_the_day_of_the_download(read, caplog):
    content = csv_of(scraped=["2024-01-01"], when=["9 May 2016"], published=["yes"], text=["a"])
    assert read("a.csv", content)["date", "published"].row(0) == (date(2016, 5, 9), "yes")
    assert "date from when (by its content)" in caplog.text


def test_a_table_with_no_header_keeps_its_first_row(read):
    content = f"2016-05-09,The ferry sails again,{LONG}\n2016-05-10,The harvest is late,A {LONG}\n"
    assert read("a.csv", content)["date", "title", "text"].row(0) == (
        *(date(2016, 5, 9), "The ferry sails again", LONG),
    )


def test_a_continuation_sheet_is_read_and_another_is_named(read, caplog):
    sheets = {
        "First": [["date", "type", "text"], ["2016-05-09", "article", "one"]],
        "Second": [["2016-05-10", "article", "two"], ["2016-05-11", "", "three"]],
        "Codes": [["code", "meaning"], ["1", "yes"]],
    }
    with xlsxwriter.Workbook(content := io.BytesIO()) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    assert read("a.xlsx", content.getvalue())["text"].to_list() == ["one", "two", "three"]
    assert "Codes has no header that newstide knows" in caplog.text


@pytest.mark.parametrize("between", [" ", "\t", ","])
def test_a_table_from_r_whose_row_numbers_have_no_header(read, between):
    rows = [['"title"', '"text"'], ['"1"', "NA", '"Cafe\u0301 one"'], ['"2"', '"B"', '"two"']]
    articles = read("a.txt", "\n".join(map(between.join, rows)))
    assert articles["title", "text"].rows() == [(None, "Café one"), ("B", "two")]


def test_a_sheet_with_a_cell_far_away_is_refused(read):
    with xlsxwriter.Workbook(content := io.BytesIO()) as book:
        book.add_worksheet().write("ZZ40000", "text")
    with pytest.raises(NewstideError, match="stray cell"):
        read("a.xlsx", content.getvalue())


def test_a_mistyped_field_is_refused(read):
    with pytest.raises(NewstideError, match="key 'txet'"):
        read("a.csv", "text,words\na,b", columns={"txet": "words"})


@pytest.mark.parametrize(
    "header",
    [
        "publish_date,title,media_name,story_text",
        "date_publish,title,source_domain,maintext",
        "pubDate,title,source_name,content",
        "webPublicationDate,webTitle,fields.publication,fields.bodyText",
        "Datum,Titel,Zeitung,Inhalt",
    ],
)
def test_usual_headers(read, header):
    articles = read("a.csv", f"{header}\n2016-05-09,Ferry,Courier,Sailed\n")
    assert articles["date", "title", "source", "text"].row(0) == (
        date(2016, 5, 9),
        "Ferry",
        "Courier",
        "Sailed",
    )


RECORDS = [{"title": f"Ferry {n}", "date": f"2016-05-0{n}", "text": f"Sailed {n}"} for n in (1, 2)]
BY_COLUMN = {name: {str(n): r[name] for n, r in enumerate(RECORDS)} for name in RECORDS[0]}


@pytest.mark.parametrize(
    "whole",
    [
        {"meta": {"found": 2, "links": [{"rel": "next"}]}, "payload": {"stories": RECORDS}},
        {"hits": {"total": 2, "hits": [{"_index": "a", "_source": r} for r in RECORDS]}},
        {"title": "A feed", "description": "Its news", "items": RECORDS},
        [{"page": n, "articles": [record]} for n, record in enumerate(RECORDS)],
        {"a1": RECORDS[0], "a2": RECORDS[1]},
        {"ferries": RECORDS[:1], "boats": RECORDS[1:]},
        BY_COLUMN,
        {name: list(column.values()) for name, column in BY_COLUMN.items()},
        {"columns": list(RECORDS[0]), "index": [0, 1], "data": [[*r.values()] for r in RECORDS]},
        [record | {"items": [{"title": "Related", "url": "/a"}]} for record in RECORDS],
        [{"id": r["title"], "article": r} for r in RECORDS],
        [{"id": r["title"], "type": "story", "data": r} for r in RECORDS],
    ],
)
def test_the_records_are_found(read, whole):
    assert read("a.json", json.dumps(whole))["title", "date", "text"].rows() == [
        (f"Ferry {n}", date(2016, 5, n), f"Sailed {n}") for n in (1, 2)
    ]


def test_records_with_no_known_name(read):
    records = [{"txt": text, "pictures": [{"url": "/a.png"}]} for text in ("one", "two")]
    for whole in (records, {"took": 3, "payload": {"found": records}}):
        articles = read("a.json", json.dumps(whole), columns={"text": "txt"})
        assert articles["text"].to_list() == ["one", "two"]


def test_a_path_names_a_nested_field_in_json_and_parquet(read):
    records = [{"a": {"b": {"c": "Sailed"}, "d": "x"}, "source": {"url": "http://a.example/"}}]
    pl.DataFrame(records).write_parquet(content := io.BytesIO())
    for name, data in {"a.json": json.dumps(records), "a.parquet": content.getvalue()}.items():
        found = read(name, data, columns={"text": "a.b.c"})
        assert found["text", "a.d", "url", "source"].row(0) == ("Sailed", "x", None, None)


KEYS = st.sampled_from(["text", "title", "data", "columns", "fields", "name", "a"])


@given(
    st.recursive(
        st.none() | st.text("a", max_size=1),
        lambda v: st.lists(v) | st.dictionaries(KEYS, v),
        max_leaves=12,
    )
)
def test_records_come_back_whole_from_any_envelope(clutter):
    assert isinstance(records_in(clutter), list)
    assert records_in({"response": {"docs": RECORDS}, "debug": clutter}) == RECORDS


def test_other_columns_are_kept_and_later_ones_join_them(empty_study, write, caplog):
    empty_study.import_files(write("a.csv", "id,text,Country,words\n1,one,Wales,many"))
    for _ in range(2):
        caplog.clear()
        empty_study.import_files(write("b.csv", "id,text,party\n1,one,Green"))
    assert "1 already there" in caplog.text
    assert empty_study.export("articles")["Country", "party", "words_2"].rows() == [
        ("Wales", "Green", "many")
    ]


def test_a_long_column_and_a_second_text_are_kept(read):
    other = LONG.replace("ferry", "barge")
    columns = {"text": [LONG], "body": [other], "content": [f"<p>{LONG}</p>"], "notes": [LONG * 9]}
    articles = read("a.csv", csv_of(**columns))
    assert articles["text", "body", "notes"].rows() == [(LONG, other, LONG * 9)]
    assert "content" not in articles.columns


@pytest.mark.parametrize(
    "cell", ["It<U+2019>s so_x000D_", "It<U+0092>s so", repr("It’s so".encode())]
)
def test_escapes_that_r_and_pandas_leave(read, cell):
    assert read("a.csv", csv_of(text=[cell]))["text"].to_list() == ["It’s so"]


@pytest.mark.parametrize(("name", "between"), [("a.txt", " "), ("a.xls", "\t")])
def test_quotation_marks_as_write_table_escapes_them(read, name, between):
    content = '"title"|"text"\n"1"|"A"|"\\"No,\\" he said."\n"2"|"B"|"It is \\"over\\""\n'
    texts = read(name, content.replace("|", between))["text"].to_list()
    assert texts == ['"No," he said.', 'It is "over"']


def test_dates_as_numbers_from_pandas_and_r(read, caplog):
    days = [date(1911, 3, 14), date(1970, 2, 1), date(1976, 3, 1), date(2020, 1, 5)]
    records = [{"text": LEAD, "date": (day - date(1970, 1, 1)).days * 86_400_000} for day in days]
    assert read("a.json", json.dumps(records))["date"].to_list() == days
    read("a.csv", "date,text\n18266,one")
    assert "18266 was read as a spreadsheet's number for 1950-01-03" in caplog.text


@pytest.mark.parametrize(
    "url",
    [
        "https://lib.example/login?url=https://www.db-news.com/view/1?accountid=7",
        "https://lib.example/login?qurl=https%3A%2F%2Fwww.db-news.com%2Fview%2F1",
        "https://www-db--news-com.ezproxy.lib.example/view/1?accountid=7",
        "https://www.db-news.com.lib.idm.oclc.org/view/1",
    ],
)
def test_an_address_loses_its_library_proxy(read, url):
    articles = read("a.csv", csv_of(title=["Ferry"], url=[url]))
    assert articles["url"].to_list() == ["https://www.db-news.com/view/1"]


@pytest.mark.parametrize(
    ("proxied", "host"),
    [
        ("www.harbour.com.au.ezproxy.lib.example", "www.harbour.com.au"),
        ("www-kurier-de.proxy.lib.example:2443", "www.kurier.de"),
        ("www-harbour-com.eu1.proxy.openathens.net", "www.harbour.com"),
        ("www.harbour.com.uc.idm.oclc.org", "www.harbour.com"),
        ("news.uk.proxyvote.example", "news.uk.proxyvote.example"),
    ],
)
def test_a_proxied_host_keeps_its_country(read, proxied, host):
    articles = read("a.csv", csv_of(title=["Ferry"], url=[f"https://{proxied}/1"]))
    assert articles["url"].to_list() == [f"https://{host}/1"]


def stored_as_written(study, **columns):
    """Store rows as version 0.1 did: uncleaned, under an id from their content."""
    articles = complete(pl.DataFrame(columns).with_columns(origin=pl.lit("import")))
    workspace = Workspace(study.folder)
    workspace.articles.write(articles := articles.with_columns(id=content_id()))
    workspace.record_store()
    return articles["id"].to_list()


def test_rows_that_an_earlier_version_stored_uncleaned_keep_their_ids(
    empty_study, write, read, caplog
):
    titles, texts = ["NA", "B &amp; C", "D"], ["one", "<p>two</p>", f"{LEAD} [+21 chars]"]
    days = [date(2016, 4, 4), date(2016, 4, 5), None]
    ids = stored_as_written(empty_study, date=days, title=titles, text=texts)
    dates = ["4. april 2016", "5. april 2016", "9. maj 2016"]
    path = write("a.csv", csv_of(date=dates, title=titles, text=texts, outlet_name=["Courier"] * 3))

    def stored():
        articles = empty_study.export("articles", with_text=True)
        assert articles["id"].to_list() == ids
        return articles["title", "text", "date"].rows()

    assert empty_study.import_files(path) == 0
    assert stored() == list(zip(titles, texts, [*days[:2], date(2016, 5, 9)], strict=True))
    assert "3 articles as an earlier import read them" in caplog.text
    for on_conflict in ("replace", "stop"):
        assert empty_study.import_files(path, on_conflict=on_conflict) == 0
        assert [row[:2] for row in stored()] == [(None, "one"), ("B & C", "two"), ("D", None)]
    fresh = read("b.csv", csv_of(date=dates, title=titles, text=texts))
    assert fresh["id"].to_list()[:2] == ids[:2]


def test_a_file_and_its_cleaned_copy_are_the_same_articles(empty_study, write):
    assert empty_study.import_files(write("a.csv", "title,text\nNA,<p>one</p>")) == 1
    assert empty_study.import_files(write("b.csv", "title,text\n,one")) == 0


def test_an_open_document_sheet(read):
    def row(*cells):
        cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
        return f"<table:table-row>{''.join(map(cell.format, cells))}</table:table-row>"

    sheet = (
        f'<table:table table:name="a">{row("date", "text")}{row("2020-01-05", LEAD)}</table:table>'
    )
    files = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest:manifest/>",
        "content.xml": f"<office:document-content>{sheet}</office:document-content>",
    }
    assert read("a.ods", zipped(files))["date", "text"].rows() == [(date(2020, 1, 5), LEAD)]
