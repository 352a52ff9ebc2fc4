"""--output: the format that it writes, and the files that it leaves alone."""

import gzip
import zipfile
from datetime import date

import polars as pl
import pytest
from python_calamine import CalamineWorkbook

from newstide.errors import NewstideError
from newstide.files.output import Format
from newstide.files.spreadsheet import to_xlsx
from support.corpus import as_html
from support.processes import newstide
from support.studies import forget_imports, new_study
from support.tables import render

MARKUP = "<r><t>x</t></r>"
SOURCE = f"id,date,title,text\n007,2001-09-11,=1+1,One two\nb,1790-01-08,{as_html(MARKUP)},Three\n"


@pytest.fixture
def study(tmp_path):
    (tmp_path / "articles.csv").write_text(SOURCE)
    study = new_study(tmp_path / "study", '[timeline]\ntotals = "totals.csv"\n')
    study.import_files(tmp_path / "articles.csv")
    return study


@pytest.mark.parametrize("how", ["recorded", "unrecorded", "link", "moved"])
def test_an_imported_file_is_never_replaced(study, tmp_path, how):
    path = tmp_path / "articles.csv"
    if how == "unrecorded":
        forget_imports(study)
    elif how == "link":
        (path := tmp_path / "link.csv").symlink_to("articles.csv")
    elif how == "moved":
        path = path.rename(tmp_path / "moved.csv")
    with pytest.raises(NewstideError, match="left alone"):
        study.export("articles", output=path)
    assert path.read_text() == SOURCE


def test_an_export_that_was_imported_is_an_input(study, tmp_path):
    study.export("articles", True, output=(path := tmp_path / "edited.csv"))
    study.import_files(path)
    with pytest.raises(NewstideError, match="was imported"):
        study.export("articles", True, output=path)


@pytest.mark.parametrize(
    "name",
    [
        *("study.toml", "topics.csv", "unmatched-names.csv", "totals.csv", "categories.toml"),
        *("data/articles.sqlite", "data/state.json", "data"),
    ],
)
def test_a_studys_own_files_are_never_replaced(study, name):
    with pytest.raises(NewstideError, match=r"left alone|not a file|no .sqlite"):
        study.export("articles", output=study.folder / name)
    assert len(study.export("articles")) == 2


def test_a_plot_cannot_replace_an_input_through_a_link(study, tmp_path):
    (link := tmp_path / "plot.png").symlink_to("articles.csv")
    with pytest.raises(NewstideError, match="was imported"):
        study.tune(plot=link)


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("o.csv", pl.read_csv),
        ("o", pl.read_csv),
        ("o.tsv", lambda content: pl.read_csv(content, separator="\t")),
        ("o.csv.gz", lambda content: pl.read_csv(gzip.decompress(content))),
        ("o.json", pl.read_json),
        ("o.jsonl", pl.read_ndjson),
        ("O.PARQUET", pl.read_parquet),
    ],
)
def test_the_extension_decides_and_an_export_can_be_repeated(study, tmp_path, name, read):
    path = tmp_path / name
    study.export("excluded", output=path)
    study.export("articles", output=path)
    forget_imports(study)
    study.export("articles", output=path)
    assert read(path.read_bytes())["id"].to_list() == ["b", "007"]


@pytest.mark.parametrize("format", ["csv", "table", "json"])
@pytest.mark.slow
def test_what_the_release_exported_can_be_exported_again(study, tmp_path, format):
    (path := tmp_path / "o.parquet").write_bytes(render(study.export("articles"), Format(format)))
    newstide("export", "articles", "--output", path, cwd=study.folder)
    assert len(pl.read_parquet(path)) == 2


@pytest.mark.parametrize(
    ("name", "format", "message"),
    [
        ("o.parquet", "csv", "contradicts"),
        ("o.csv", "xlsx", "contradicts"),
        ("o.xls", None, "no .xls files"),
        ("o", "word", "no format"),
        ("nowhere/o.csv", None, "does not exist"),
    ],
)
def test_a_name_that_cannot_be_honoured_is_refused(study, tmp_path, name, format, message):
    with pytest.raises(NewstideError, match=message):
        study.export("articles", output=tmp_path / name, format=format)
    assert not (tmp_path / name).exists()


def test_text_stays_text_in_a_workbook(study, tmp_path):
    for _ in range(2):
        study.export("articles", True, output=(path := tmp_path / "o.xlsx"))
        forget_imports(study)
    rows = (
        CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).to_python()
    )
    assert [[*row[:3], row[6]] for row in rows] == [
        ["id", "date", "title", "words"],
        ["b", "1790-01-08", MARKUP, 1],
        ["007", date(2001, 9, 11), "=1+1", 2],
    ]
    assert b"<f>" not in zipfile.ZipFile(path).read("xl/worksheets/sheet1.xml")
    assert study.import_files(path) == 0


def test_a_workbook_is_never_cut_short():
    with pytest.raises(NewstideError, match="`text` in row 2 is longer"):
        to_xlsx(pl.DataFrame({"text": ["x" * 32_767, "😀" * 16_384]}))
    with pytest.raises(NewstideError, match="1,048,576 rows"):
        to_xlsx(pl.select(n=pl.int_range(1_048_576)))


@pytest.mark.parametrize("name", ["o.csv", "o.json", "o.jsonl.gz", "o.parquet", "o.xlsx"])
def test_an_export_with_texts_is_repeated_but_never_stripped(study, tmp_path, name):
    for _ in range(2):
        study.export("articles", True, output=(path := tmp_path / name))
    before = path.read_bytes()
    with pytest.raises(NewstideError, match="has texts"):
        study.export("articles", output=path)
    assert path.read_bytes() == before


def test_an_edited_export_is_not_replaced(study, tmp_path):
    study.export("articles", output=(path := tmp_path / "coded.csv"))
    pl.read_csv(path).with_columns(section=pl.lit("my code")).write_csv(path)
    with pytest.raises(NewstideError, match="has changed"):
        study.export("articles", output=path)
    assert "my code" in path.read_text()
