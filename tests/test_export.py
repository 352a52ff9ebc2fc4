"""The public tables: their types, and the large ones that are written in batches."""

import gzip
import io
import json
import shutil
from collections import defaultdict
from datetime import date, datetime

import polars as pl
import pytest
from python_calamine import CalamineWorkbook

from newstide.dates import days_of
from newstide.errors import NewstideError
from newstide.export import TABLES
from newstide.files.output import Format
from newstide.reports.current import current_series
from newstide.workspace.folder import Workspace
from support.corpus import THEMES, news
from support.processes import in_process
from support.studies import SETTINGS, add, forget_imports, new_study, topic_of, without_prefect
from support.tables import render

CATEGORIES = 'illness = ["anthrax", "vaccine"]\ngames = ["baseball", "umpire"]\n'


@pytest.fixture(scope="module")
def full(_built_once, tmp_path_factory):
    """A study with categories and a subject, and with something in every table."""
    folder = shutil.copytree(_built_once, tmp_path_factory.mktemp("full") / "study")
    study = new_study(folder, f'{SETTINGS}[subjects.shots]\nquery = "vaccine"\n')
    (folder / "categories.toml").write_text(CATEGORIES)
    add(study, news()[:1].with_columns(id=pl.lit("copy"), tags=pl.lit("A; B"), url=None))
    with without_prefect():
        study.fit()
        study.label()
        study.robust(1, [6])
    return study


@pytest.fixture(scope="module")
def tables(full):
    article = news()["id"][5]
    found, compared, sections = full.recommend(article), full.compare("nmf", "nmf"), full.sections()
    with without_prefect():
        labelled = {"label": full.label(), "label timeline": full.label(timeline=True)}
    every = {table: full.export(table) for table in TABLES} | {
        **labelled,
        "by source": full.export("timeline", by="source"),
        "search": full.search("vaccine"),
        "search timeline": full.search("vaccine", True),
        "contrast": full.contrast(before="2002"),
        "classify": full.classify(THEMES["sport"]),
        "headlines": full.headlines(2),
        "sections": sections.cells,
        "sections summary": sections.summary,
        "mixture": found.topics,
        "similar": found.similar,
        "fits": compared.fits,
        "compared": compared.topics,
        "tune": full.tune([2, 3], seeds=2).table,
        "to check": full.to_check("shots", 3, audit=True),
        "remove": full.remove(article, dry_run=True),
    }
    assert [name for name, table in every.items() if table.is_empty()] == []
    # Two names have a second meaning, which the manual gives.
    return every | {
        "spikes": every["spikes"].rename({"articles": "the ids of articles"}),
        "label": every["label"].rename({"words": "the telling words"}),
    }


def _of_values(rows):
    return {(name, type(v).__name__) for row in rows for name, v in row.items() if v is not None}


def _of_workbook(content):
    sheet = CalamineWorkbook.from_filelike(io.BytesIO(content)).get_sheet_by_index(
        0, load_merged_cells=False
    )
    header, *rows = sheet.to_python()
    cells = ({n: v for n, v in zip(header, row, strict=True) if v != ""} for row in rows)
    return {(name, kind.replace("int", "float")) for name, kind in _of_values(cells)}


def _of_text(content, separator):
    table = pl.read_csv(content, separator=separator, infer_schema_length=None, null_values="")
    return {(column.name, column.dtype) for column in table if column.count()}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("format", "types"),
    [
        ("parquet", lambda content: pl.read_parquet(content).schema.items()),
        ("json", lambda content: _of_values(json.loads(content))),
        ("jsonl", lambda content: _of_values(map(json.loads, content.splitlines()))),
        ("xlsx", _of_workbook),
        ("csv", lambda content: _of_text(content, ",")),
        ("tsv", lambda content: _of_text(content, "\t")),
    ],
)
def test_a_column_has_one_type_in_every_table(tables, format, types):
    found = defaultdict(dict)
    for name, table in tables.items():
        for column, kind in types(render(table.head(200), Format(format))):
            found[column][str(kind)] = name
    assert {"terms", "topic", "rank", "weight", "total"} <= found.keys()
    assert {column: kinds for column, kinds in found.items() if len(kinds) > 1} == {}


@pytest.mark.slow
@pytest.mark.parametrize("table", ["spikes", "best"])
def test_spikes_and_best_articles_are_those_of_every_line(full, table):
    rows = full.export(table)
    assert "illness" in rows.filter(pl.col("topic").is_null())["name"]
    assert topic_of(full, "health") in rows["topic"]
    narrowed = full.export(table, where={"source": "Ledger"}).filter(name="illness")
    ids = narrowed["id"] if table == "best" else narrowed["articles"].explode()
    assert set(news().filter(pl.col("id").is_in(ids.implode()))["source"]) == {"Ledger"}


def test_types_do_not_depend_on_the_data(built, tmp_path):
    usual = {table: built.export(table).schema for table in ("timeline", "weights", "articles")}
    (built.folder / "totals.csv").write_text("period,total\n2001,9999\n2002,9999")
    new_study(built.folder, SETTINGS + 'denominator = "outlet"\ntotals = "totals.csv"')
    assert built.export("timeline").schema == usual["timeline"]
    for table in ("weights", "articles"):
        assert (none := built.export(table, first=2010)).is_empty()
        assert none.schema == usual[table]
        built.export_to(path := tmp_path / f"{table}.parquet", table, first=2010)
        assert pl.read_parquet(path).schema == usual[table]


def test_terms_are_those_of_the_merged_topics(built):
    sport, courts = topic_of(built, "sport"), topic_of(built, "courts")
    terms = built.export("terms").filter(topic=sport)
    assert terms["weight"].is_sorted(descending=True)
    assert terms["rank"].to_list() == list(range(1, len(terms) + 1))
    listed = built.topics().filter(topic=sport)["terms"].item()
    assert terms["term"].head(len(listed)).to_list() == listed.to_list()

    (built.folder / "topics.csv").write_text(f"topic,merge_into\n{sport},{courts}\n")
    merged = built.export("terms")
    assert sport not in merged["topic"]
    assert {"umpire", "jury"} <= set(merged.filter(topic=courts)["term"].str.to_lowercase())


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr("newstide.reports.exports._WEIGHTS_IN_A_BATCH", 100)
    monkeypatch.setattr("newstide.reports.exports._WORDS_IN_A_BATCH", 20_000)


def test_weights_in_batches_are_the_timelines_weights(built, small_batches):
    sport, courts = topic_of(built, "sport"), topic_of(built, "courts")
    mixed = news()[:60].select(
        id="mixed" + pl.col("id"), date="date", text=pl.col("text") + pl.col("text").reverse()
    )
    add(built, mixed)
    (built.folder / "topics.csv").write_text(f"topic,merge_into\n{sport},{courts}\n")
    built.build()
    series = current_series(Workspace(built.folder))
    expected = []
    for id_, row in zip(series.articles["id"], series.weights.toarray(), strict=True):
        ranked = sorted(zip(series.topics["topic"], row, strict=True), key=lambda pair: -pair[1])
        expected += [(id_, *pair, rank) for rank, pair in enumerate(ranked, 1) if pair[1]]
    assert built.export("weights").rows() == expected
    assert max(rank for *_, rank in expected) > 1


@pytest.mark.parametrize("name", ["o.csv", "o.tsv.gz", "o.json", "o.jsonl", "o.parquet.gz"])
def test_a_table_in_batches_is_the_table_in_one(built, small_batches, tmp_path, name):
    for _ in range(2):
        built.export_to(path := tmp_path / name, "articles", True, where={"source": "Ledger"})
        forget_imports(built)
    content = gzip.decompress(path.read_bytes()) if "gz" in name else path.read_bytes()
    whole = built.export("articles", True, where={"source": "Ledger"})
    assert whole["text"].equals(news().filter(source="Ledger").sort("date", "id")["text"])
    if "parquet" in name:
        assert pl.read_parquet(content).equals(whole)
    else:
        assert content == render(whole, Format(name.split(".")[1]))


def test_an_open_file_gets_the_format_of_its_name(built, tmp_path):
    with (path := tmp_path / "topics.parquet").open("wb") as file:
        built.export_to(file, "topics")
    assert pl.read_parquet(path).equals(built.topics())


def test_a_failed_export_leaves_the_last_one_whole(built, tmp_path, monkeypatch):
    built.export_to(path := tmp_path / "weights.csv", "weights")
    before, first = path.read_bytes(), built.export("weights")[:1]

    def failing(*_):
        yield first
        raise OSError("No space left on device")

    monkeypatch.setattr("newstide.export.export", failing)
    with pytest.raises(OSError, match="No space"):
        built.export_to(path, "weights")
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("given", "first", "last"),
    [
        (2012, "2012-01-01", "2012-12-31"),
        ("2012-02", "2012-02-01", "2012-02-29"),
        ("2012-q3", "2012-07-01", "2012-09-30"),
        (" 2012-3-4", "2012-03-04", "2012-03-04"),
        (date(2012, 3, 4), "2012-03-04", "2012-03-04"),
        (datetime(2012, 3, 4, 18), "2012-03-04", "2012-03-04"),
    ],
)
def test_a_date_may_be_a_year_a_quarter_or_a_month(given, first, last):
    assert tuple(map(str, days_of(given))) == (first, last)


@pytest.mark.parametrize(
    "given", ["12", "2012-13", "2012-00", "2012-02-30", "1/2/2012", "0000", ""]
)
def test_any_other_date_is_refused(given):
    with pytest.raises(NewstideError, match="Write it as 2001-09-11"):
        days_of(given)


def test_from_and_to_take_in_all_of_a_month(built):
    printed = in_process("export", "timeline", "--from", 2002, "--to", "2002-03", cwd=built.folder)
    rows = pl.read_csv(printed.stdout.encode()).filter(topic=0)
    assert rows["period", "status"].rows() == [(f"2002-0{month}", "ok") for month in (1, 2, 3)]


def test_aligned_text_keeps_each_row_on_one_line(monkeypatch):
    monkeypatch.setattr("newstide.files.output._LINES_AT_ONCE", 2)
    table = pl.DataFrame(
        {
            "^a$": [" é\x1b[0m\n b ", None],
            "n": [None, 12],
            "x": [0.12345, None],
            "*": [["a", "b"], []],
        }
    )

    assert render(table, Format.TABLE).decode().split("\n") == [
        "^a$      n   x      *",
        "é [0m b      0.123  a, b",
        "         12",
        "",
    ]
