import polars as pl
import pytest

from newstide.errors import NewstideError
from newstide.files.spreadsheet import to_csv
from newstide.labelling.categories import read_categories
from newstide.labelling.url_lists import read_url_list
from newstide.labelling.user_labels import labels_in_file, labels_in_list

A, B = "https://a.example/one", "https://b.example/0,7340,L-1.html"
CLASSES = ["art", "trading", "other"]


@pytest.fixture
def file(tmp_path):
    def write(content, name="file.csv"):
        (tmp_path / name).write_bytes(content.encode())
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    "content",
    [
        f"{A}\n{B}\n",
        f"\ufeff{A}\r\n\r\n  {B}  ",
        f"URL\n{A}\n{B}\n",
        f'"url"\n"{A}"\n"{B}"\n',
        f'note,Link\nx,{A}\ny,"{B}"\n',
        f"Our reading list\n\nnote;url\nx;{A}\n;\ny;{B}\n",
        f"note\twhere it is\nx\t{A}\ny\t{B}\n",
        f'{A},x\n"{B}",y\n',
        f"1;{A}\n2;{B}\n",
    ],
)
def test_lists_as_people_save_them(file, content):
    assert read_url_list(file(content), {}, None).field("url").to_list() == [A, B]


@pytest.mark.parametrize("header", ["", "Where,Kind\n"])
def test_no_row_is_taken_for_the_header(file, header):
    path = file(f'{header}{A},blog\n"{B}",website\n')
    assert read_url_list(path, {}, None).field("url").to_list() == [A, B]


def test_commas_in_every_address_make_no_columns(file):
    urls = [B, "https://c.example/story/0,,1234,00.html?page=2"]
    assert read_url_list(file("\n".join(urls)), {}, None).field("url").to_list() == urls


def test_a_text_may_be_a_list_of_paragraphs(file):
    path = file('[{"text": ["One.", "Two."]}, {"text": "Three."}]', "list.json")
    assert read_url_list(path, {}, None).field("text").to_list() == ["One.\nTwo.", "Three."]


def test_a_list_with_no_header_keeps_repeats_of_its_first_row(file):
    listed = read_url_list(file(f"1;{A}\n2;{B}\n1;{A}\n"), {}, None)
    assert listed.field("url").to_list() == [A, B, A]


def test_a_lists_own_nested_columns_come_back_in_csv():
    table = pl.DataFrame({"a": [{"x": 1}, None], "b": [[[1]], None], "c": [["p", "q"], None]})
    assert to_csv(table) == 'a,b,c\n"{""x"": 1}",[[1]],p; q\n,,\n'


def test_a_bare_list_keeps_repeats_and_slips(file):
    urls = [A, "not an address", A, "www.c.example"]
    assert read_url_list(file("\n".join(urls), "urls.txt"), {}, None).field("url").to_list() == urls


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rows"),
        ("url\n", "no rows"),
        ("name,age\nx,3\n", "--url-column"),
        (f"old,new\n{A},{A}\n", "--url-column"),
        (f"url,note\n{A},x\n{B},y\n", "line 3"),
    ],
)
def test_unclear_lists_are_refused(file, content, message):
    with pytest.raises(NewstideError, match=message):
        read_url_list(file(content), {}, None)


@pytest.mark.parametrize(
    "content",
    [
        'art = []\ntrading = ["exchange", "margin call"]\n',
        '\ufeffart = ""\r\ntrading = "exchange, margin call"\r\n',
        '[categories]\nart = []\ntrading = [" exchange", "margin call", ""]\n',
    ],
)
def test_categories_as_people_type_them(file, content):
    assert read_categories(file(content)) == {"art": [], "trading": ["exchange", "margin call"]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no categories"),
        ('art = []\ndigital art = ["nft"]', "line 2"),
        ("art = [painting]", "line 1"),
        ("art = true", "seeds of art"),
        ('[art]\nwords = ["painting"]', "seeds of art"),
        ('other = ["misc"]', "fits no category"),
    ],
)
def test_faulty_categories_name_their_cause(file, content, message):
    with pytest.raises(NewstideError, match=message):
        read_categories(file(content))


def test_a_review_file_back_from_a_spreadsheet(file):
    content = (
        f"Label;Category;Confidence;URL;Sample\r\n ART ;trading;0,5;{A};Random\r\n;art;1;{B};\r\n"
    )
    found = labels_in_file(file(content), CLASSES).select("url", "label", "random")
    assert found.rows() == [(A, "art", True), (B, None, False)]


def test_a_review_file_in_another_encoding_is_read(tmp_path):
    (path := tmp_path / "review.csv").write_text(f"label,opening,url\nart,café,{A}\n", "cp1252")
    assert labels_in_file(path, CLASSES).select("url", "label").rows() == [(A, "art")]


def test_a_misspelt_label_is_named(file):
    with pytest.raises(NewstideError, match=r"line 2: 'tradng' .* Did you mean 'trading'"):
        labels_in_file(file(f"url,label\n{A},tradng\n"), CLASSES)


@pytest.mark.parametrize(
    ("header", "cells", "expected"),
    [
        ("label,note", "Art,x", "art"),
        ("category,note", "art,x", "art"),
        ("category,note", "opinion,x", None),
        ("category,confidence", "art,0.9", None),
    ],
)
def test_which_column_of_a_list_holds_labels(file, header, cells, expected):
    path = file(f"url,{header}\n{A},{cells}\n")
    table = read_url_list(path, {}, None).table
    assert labels_in_list(table, path, CLASSES, None).to_list() == [expected]
