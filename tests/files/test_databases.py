"""Downloads from Nexis, Factiva and ProQuest."""

import re
import textwrap
from contextlib import suppress
from dataclasses import replace
from datetime import date
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from newstide.errors import NewstideError
from newstide.files import documents
from newstide.files.contents import ContentReader
from newstide.files.options import ImportOptions
from support import downloads
from support.downloads import LAYOUTS, Story, stories

FIELDS = ("date", "title", "source", "section", "byline", "text")


def expected(items):
    return [(s.day, s.title, s.source, s.section, s.byline, s.text) for s in items]


def content_of(name, data):
    return ContentReader(ImportOptions()).read(data, Path(name), alone=True)


@pytest.mark.parametrize("name", LAYOUTS)
def test_each_layout_gives_its_articles_under_any_name(read, caplog, name):
    content = LAYOUTS[name](stories())
    articles = read(name, content)
    assert articles.select(FIELDS).rows() == expected(stories())
    assert "proxy" not in articles.write_json()
    assert not [record for record in caplog.records if record.levelname == "WARNING"]
    assert read("download", content).equals(articles)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
@pytest.mark.parametrize("name", ["nexis.TXT", "factiva.xml", "factiva-plain.html", "proquest.txt"])
def test_a_download_that_was_saved_again(read, caplog, name, encoding):
    content = LAYOUTS[name](stories()).decode("utf-8-sig").encode(encoding)
    assert read(name, content).select(FIELDS).rows() == expected(stories())
    assert f"as {encoding}" in caplog.text


@pytest.mark.parametrize("name", ["nexis.HTML", "factiva-plain.html"])
def test_a_stray_byte_does_not_turn_a_download_into_one_article(read, name):
    content = LAYOUTS[name](stories()) + f"<!-- {'é' * 20}".encode() + b"\x92 -->"
    assert read(name, content).select(FIELDS).rows() == expected(stories())


@pytest.mark.parametrize("database", ["nexis", "factiva"])
def test_overlapping_downloads_add_nothing_twice_whatever_their_layout(
    empty_study, write, database
):
    names = [name for name in LAYOUTS if name.startswith(database)]
    paths = [write(name, LAYOUTS[name](stories(3, n))) for n, name in enumerate(names)]
    assert empty_study.import_files(*paths[:2]) == 4
    assert [empty_study.import_files(path) for path in paths] == [0, 0] + [1] * (len(paths) - 2)


def test_proquest_through_two_libraries(empty_study, write):
    empty_study.import_files(write("a.txt", downloads.proquest_txt(stories())))
    other = downloads.proquest_txt(stories(3, 1), "ezproxy.other.example")
    assert empty_study.import_files(write("b.txt", other)) == 1


def test_two_editions_of_a_story_are_no_conflict(empty_study, write):
    (story,) = stories(1)
    editions = [story, replace(story, section="Sport"), replace(story, byline="Staff")]
    assert empty_study.import_files(write("a.txt", downloads.nexis_txt(editions))) == 2
    assert empty_study.export("excluded")["where"].to_list() == ["a.txt, document 3"]


@pytest.mark.parametrize("name", ["nexis.TXT", "nexis.HTML", "proquest.txt", "factiva-plain.html"])
def test_a_download_that_stops_early_says_so_and_gives_no_half_article(read, caplog, name):
    content = LAYOUTS[name](stories())
    assert read(name, content[: content.rindex(b"the committee")])["text"].to_list() == [
        story.text for story in stories(2)
    ]
    assert "incomplete document" in caplog.text
    assert "factiva" in name or f"{name} counts 3 documents, but holds 2" in caplog.text


def test_nexis_uni_with_a_file_for_each_article(read, caplog):
    files = {
        f"{s.number}.docx": downloads.docx(downloads.nexis_uni_lines([s], False))
        for s in stories(2)
    }
    for listed in (2, 3):
        files["Files_doclist.docx"] = downloads.docx(downloads.nexis_uni_cover(stories(listed)))
        assert read("a.zip", downloads.zipped(files)).select(FIELDS).rows() == expected(stories(2))
        assert ("found 3 documents, and 2 of them" in caplog.text) == (listed == 3)


def test_nexis_uni_as_rtf_and_pdf(read):
    lines = [line.strip() for line in downloads.nexis_uni_lines(stories(2))]
    as_rtf = downloads.rtf("".join(f"{downloads.rtf_escaped(line)}\\par " for line in lines))
    for name, content in {"a.rtf": as_rtf, "a.pdf": downloads.pdf(lines)}.items():
        assert read(name, content).select(FIELDS).rows() == expected(stories(2))


@pytest.mark.parametrize(
    "text",
    [
        "Dokument 1 von 1\n\nHafenkurier\n\nDienstag 5. März 2019\n\nFerry\n\nAUTOR: Von Ann\n\n"
        "RUBRIK: News; S. 4 Ausg. 54\n\nLÄNGE: 2 Wörter\n\nIt sailed.\n\nUPDATE: 6. März 2019\n\n"
        "SPRACHE: GERMAN; DEUTSCH\n\nCopyright 2019 Kurier\nAlle Rechte Vorbehalten",
        "Document 1 de 1\n\nHafenkurier\n\n5 mars 2019 mardi 3:00 GMT\n\nFerry\n\nAUTEUR: Ann\n\n"
        "RUBRIQUE: News; Pg. 4\n\nLONGUEUR: 2 mots\n\nIt sailed.\n\nDATE-CHARGEMENT: 6 mars 2019",
        "1 of 1 DOCUMENT\n\nCopyright 2019 Kurier\nHafenkurier\n\nMarch 5, 2019, Tuesday, Final\n\n"
        "SECTION: News; Page 4\n\nLENGTH: 2 words\n\nHEADLINE: Ferry\n\nBYLINE: Ann\n\nBODY:\n"
        "It sailed.\n\nURL: http://kurier.example\n\nLOAD-DATE: March 6, 2019",
        "_" * 60 + "\n\nDokument 1 von 1\n\nFerry\n\nAutor: Ann\n\nVolltext: It sailed.\n\n"
        "Titel der Publikation: Hafenkurier; Kiel\n\nPublikationsdatum: Mar 5, 2019\n\n"
        "Bereich: News\n\nProQuest-Dokument-ID: 12",
        "_"
        * 60
        + "\n\nFerry\n\nAuthor: Ann\n\nPublication info: Hafenkurier [Kiel] 05 Mar 2019: 4.\n\n"
        "Full text: It sailed.\nWord count: 2\n\nSection: News\n\nProQuest document ID: 12\n\n"
        + "_"
        * 60,
        "News\nFerry sails\nVon Ann\n2 Wörter\n5 März 2019\nHafenkurier\nKUR\n4\nDeutsch\n"
        "© 2019 Kurier\nIt sailed.\nDokument KUR0000020190305ef3500001",
    ],
    ids=["German", "French", "older", "German ProQuest", "older ProQuest", "German Factiva"],
)
def test_other_languages_and_older_layouts(read, text):
    day, title, *rest = read("a.txt", text).select(FIELDS).row(0)
    assert (day, title[:5], *rest) == (
        date(2019, 3, 5),
        "Ferry",
        "Hafenkurier",
        "News",
        "Ann",
        "It sailed.",
    )


def test_an_unknown_label_above_the_text_stays_out_of_it(read):
    content = downloads.nexis_txt(stories()).replace(b"SECTION:", b"KICKER: Boats\r\n\r\nSECTION:")
    assert read("a.txt", content).select(FIELDS).rows() == expected(stories())


def test_closing_labels_in_the_text_and_unknown_ones_under_it(read):
    (story,) = stories(1)
    story = replace(story, paragraphs=("It sailed.", "UPDATE: March 5, 2019", "SMITH: Thank you."))
    terms = b"SUJET: PORTS (90%)\r\n\r\nSYMBOLE-BOURSIER: HBR (85%)\r\n\r\nLOAD-DATE"
    articles = read("a.txt", downloads.nexis_txt([story]).replace(b"LOAD-DATE", terms))
    assert articles["text"].to_list() == [story.text]
    assert articles["tags"].to_list() == [["PORTS"]]


def test_nexis_uni_keeps_the_text_and_leaves_what_is_printed_around_it(read):
    (story,) = stories(1)
    story = replace(story, paragraphs=("It sailed.", "Graphic: the route", "It came back."))
    lines = [line.strip() for line in downloads.nexis_uni_lines([story], False)]
    at = lines.index("It came back.")
    lines[at:at] = [
        *("Link to PDF", "| About LexisNexis | Privacy Policy | Copyright © 2021 LexisNexis"),
        *("Page 2 of 2", *story.title.replace(" as ", "|as ").split("|")),
    ]
    assert read("a.pdf", downloads.pdf(lines)).select(FIELDS).rows() == expected([story])
    lines[3] = "Spring 2019"
    assert read("b.pdf", downloads.pdf(lines))["date_precision"].to_list() == ["year"]


@pytest.mark.parametrize(
    ("name", "imprint"),
    [
        ("factiva-plain.html", "3089619</p><p>Hafendruckerei</p><p>"),
        ("factiva-plain.rtf", r"Released: 2019-3-14T06:08:21.000Z \par Courier Press Ltd.\par "),
    ],
)
def test_what_factiva_prints_under_a_text_stays_out_of_it(read, name, imprint):
    content = LAYOUTS[name](stories()).replace(b"Document ", f"{imprint}Document ".encode())
    assert read(name, content).select(FIELDS).rows() == expected(stories())


def test_factiva_lists_some_articles_by_their_headline_alone(read, caplog):
    row = b'<tr class="headline"><td><b class="printheadline">Pier opens</b></td></tr>'
    opening = b'<div class="article '
    content = downloads.factiva_plain_html(stories()).replace(opening, row + opening, 1)
    assert read("a.html", content).select(FIELDS).rows() == expected(stories())
    assert "1 row would be left out (incomplete document)" in caplog.text


def test_factiva_as_a_browser_saves_it_as_text(read):
    page = downloads.factiva_coded_html(stories()).decode()
    text = documents.html_text(re.sub("</?b>", "*", page))
    assert read("a.txt", text).select(FIELDS).rows() == expected(stories())


def test_the_lines_of_a_pdf_make_paragraphs(read):
    (story,) = stories(1)
    wrapped = [textwrap.fill(story.paragraphs[0], 50)] * 2
    lines = "\n".join(downloads.nexis_uni_lines([replace(story, paragraphs=wrapped)])).split("\n")
    assert read("a.pdf", downloads.pdf(lines))["text"].to_list() == ["\n\n".join(wrapped)]


def test_proquest_files_that_were_joined(read):
    parts = (downloads.proquest_txt(stories(2, first)) for first in (0, 2))
    assert read("a.txt", b"".join(parts)).select(FIELDS).rows() == expected(stories(4))


def test_proquest_without_its_ids(read):
    content = re.sub(b"ProQuest document ID.*", b"", downloads.proquest_txt(stories()))
    assert read("a.txt", content).select(FIELDS).rows() == expected(stories())


def test_a_download_that_cannot_be_split_is_not_taken_for_one_article(read):
    with pytest.raises(NewstideError, match="several articles"):
        read("a.txt", downloads.nexis_txt(stories()).replace(b"DOCUMENTS", b"items"))


def test_a_table_whose_cell_holds_a_download_is_a_table(read):
    cell = downloads.nexis_txt(stories()).decode("utf-8-sig")
    assert len(read("a.csv", f'id,text\n1,"{cell}"\n')) == 1


WORD = st.text("abcxyzéß’&<>{}\\|;-", min_size=1, max_size=9).map(lambda word: f"w{word}w")
LINE = st.lists(WORD, min_size=1, max_size=25).map(" ".join)
NAME = st.lists(st.text("abcé", min_size=3, max_size=8).map(str.title), min_size=1, max_size=3).map(
    " ".join
)
STORY = st.builds(
    Story,
    st.integers(0, 10**6),
    st.dates(date(1950, 1, 1), date(2025, 1, 1)),
    LINE.map(lambda line: line.replace(";", ",")),
    *(NAME, NAME, NAME),
    st.lists(LINE, min_size=1, max_size=3).map(tuple),
)


@settings(max_examples=12)
@given(st.lists(STORY, min_size=1, max_size=2))
@pytest.mark.parametrize("name", LAYOUTS)
def test_any_stories_read_back(name, items):
    found = [fields for _, fields in content_of(name, LAYOUTS[name](items)).articles]
    assert [tuple(fields[name] for name in FIELDS[1:]) for fields in found] == [
        row[1:] for row in expected(items)
    ]


@settings(max_examples=25)
@given(
    st.floats(0, 1), st.integers(0, 400), st.sampled_from([b"", b"\n", b"\0", b"{\\u", b"<", b":"])
)
@pytest.mark.parametrize(
    ("name", "content"), [(n, LAYOUTS[n](stories(2))) for n in LAYOUTS], ids=LAYOUTS
)
def test_damage_gives_a_message_or_no_more_articles(name, content, where, size, put):
    at = int(where * len(content))
    with suppress(NewstideError):
        found = content_of(name, content[:at] + put + content[at + size :])
        assert len(getattr(found, "articles", ())) <= 2


@given(
    st.lists(
        st.sampled_from([r"\par ", r"\b0 ", r"\u233?", r"\'e9", "{\\i a b}", r"\\", " "])
        | st.text("ab ;", max_size=30)
    )
)
def test_setting_plain_runs_aside_changes_no_text_of_an_rtf_file(parts):
    from striprtf.striprtf import rtf_to_text

    content = downloads.rtf("".join(parts))
    assert documents.rtf_text(content, "a") == rtf_to_text(content.decode()).replace("\n", "\n\n")
