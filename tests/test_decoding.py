"""Text files in the encodings that people's programs save."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from newstide.decoding import decode
from newstide.errors import NewstideError
from newstide.settings.reading import read_toml
from newstide.settings.schema import Settings


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("£5", "cp1252"),
        ("it’s", "cp1252"),
        ("España", "cp1252"),
        ("Économie à côté", "cp1252"),
        ("Łódź żółć gęś", "cp1250"),
        ("Паром снова вышел из порта во вторник", "cp1251"),
        ("港の委員会は、防波堤の修理がさらに二か月かかると発表した。", "shift_jis"),
        ("Café", "utf-16"),
        ("Café", "utf-16-le"),
        ("Café", "utf-8-sig"),
        ("\x1b$B +AGE- ~{abcd~}", "ascii"),
    ],
)
def test_a_short_table_reads_back(name, encoding):
    text = f"topic,name\n1,{name}\n"
    assert decode(text.encode(encoding), "topics.csv").text == text


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0")))
def test_utf8_is_never_taken_for_anything_else(text):
    assert decode(f"text\n{text}".encode(), "a.csv") == (f"text\n{text}", "utf-8")


def test_one_accent_at_the_end_of_a_long_file_counts():
    text = "The ferry sailed again.\n" * 10_000 + "The café’s owner waved."
    assert decode(text.encode("cp1252"), "a.txt").text == text


def test_a_named_encoding_overrides_and_must_exist():
    assert decode(b"\xa35", "a.csv", "cp1250") == ("Ł5", "cp1250")
    with pytest.raises(NewstideError, match="no text encoding 'klingon'"):
        decode(b"text", "a.csv", "klingon")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_settings_as_notepad_saves_them(tmp_path, encoding):
    (path := tmp_path / "study.toml").write_bytes(
        "# café\r\n[model]\r\ntopics = 7".encode(encoding)
    )
    assert read_toml(path, Settings).model.topics == 7
