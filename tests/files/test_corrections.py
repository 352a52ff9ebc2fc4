"""A file without ids is imported again, corrected."""

from datetime import date, timedelta

import polars as pl
import pytest

from newstide.errors import NewstideError
from support.corpus import articles
from support.studies import forget_imports, new_study

pytestmark = pytest.mark.slow

FULL, HEADLINES = ["date", "title", "text"], ["date", "title"]


def batch(seed=0, count=60, start=date(2001, 1, 1), columns=FULL):
    plan = [(start + timedelta(5 * n), "courts") for n in range(count)]
    return articles(plan, seed).select(columns)


def changed(rows, column, positions, change):
    chosen = pl.int_range(pl.len()).is_in(list(positions))
    return rows.with_columns(pl.when(chosen).then(change).otherwise(column).alias(column))


@pytest.fixture
def study(tmp_path):
    return new_study(tmp_path / "study")


@pytest.fixture
def load(study, tmp_path):
    def load(rows, name="a.csv", **options):
        rows.write_csv(tmp_path / name, date_format="%d/%m/%Y")
        return study.import_files(tmp_path / name, **{"date_format": "dmy"} | options)

    return load


def assert_holds(study, *tables):
    expected = pl.concat(tables)
    stored = study.export("articles", with_text=True).select(expected.columns)
    assert sorted(stored.rows(), key=str) == sorted(expected.rows(), key=str)


@pytest.mark.parametrize("columns", [FULL, HEADLINES], ids=["full", "headlines"])
@pytest.mark.parametrize("before", ["recorded", "unrecorded", "renamed", "resaved"])
def test_the_right_date_format_replaces_the_wrong_dates(study, load, columns, before):
    rows = changed(batch(columns=columns), "date", [0, 1, 2], pl.date(2001, 3, 4))
    rows = rows.filter((pl.col("date").dt.day() <= 12) | (pl.int_range(pl.len()) % 4 == 0))
    load(other := batch(1, columns=columns), "other.csv")
    load(rows, "first.csv" if before == "renamed" else "a.csv", date_format="mdy")
    if before == "unrecorded":
        forget_imports(study)
    for _ in range(2):
        assert load(rows.reverse() if before == "resaved" else rows, on_conflict="replace") == 0
        assert_holds(study, rows, other)
    assert study.export("excluded").is_empty()


@pytest.mark.parametrize(
    ("columns", "positions", "recorded"),
    [
        (FULL, range(60), True),
        (FULL, range(60), False),
        (FULL, [3, 9], True),
        (HEADLINES, range(60), True),
        (HEADLINES, [3, 9], True),
        (HEADLINES, [3, 9], False),
    ],
)
def test_corrected_headlines_replace_the_old_ones(study, load, columns, positions, recorded):
    load(other := batch(1, columns=columns), "other.csv")
    load(rows := batch(columns=columns))
    if not recorded:
        forget_imports(study)
    rows = changed(rows, "title", positions, pl.col("title") + " (fixed)")
    more = batch(2, 3, date(2003, 1, 1), columns)
    assert load(pl.concat([rows, more]), on_conflict="replace") == 3
    assert_holds(study, rows, more, other)


def test_a_retyped_date_and_a_mended_text_are_corrections(study, load):
    load(
        changed(
            changed(rows := batch(), "date", [4], pl.date(1020, 1, 1)), "text", [7], pl.lit("?")
        )
    )
    assert load(rows, on_conflict="replace") == 0
    assert_holds(study, rows)
    assert len(pl.read_parquet(study.folder / "data/removed/replaced-1.parquet")) == 2


@pytest.mark.parametrize("columns", [FULL, HEADLINES], ids=["full", "headlines"])
@pytest.mark.parametrize("recorded", [True, False])
@pytest.mark.parametrize("choice", ["stop", "replace"])
def test_another_batch_under_the_same_name_replaces_nothing(study, load, columns, recorded, choice):
    first, second = batch(columns=columns), batch(1, columns=columns)
    recurring = [first[:1].with_columns(date=date(2001, *day)) for day in ((1, 2), (2, 1))]
    load(pl.concat([first, recurring[0]]))
    if not recorded:
        forget_imports(study)
    assert load(pl.concat([second, recurring[1]]), on_conflict=choice) == 61
    assert_holds(study, first, second, *recurring)


SOURCE, LAST_YEAR = pl.lit("BBC").alias("source"), pl.col("date").dt.offset_by("-1y")


@pytest.mark.parametrize(
    ("columns", "spoil", "name"),
    [
        (FULL, lambda rows: changed(rows, "date", [9], pl.date(1020, 1, 1)), "fixed.csv"),
        (FULL, lambda rows: changed(rows, "date", range(0, 60, 10), LAST_YEAR), "fixed.csv"),
        (FULL, lambda rows: rows.with_columns(LAST_YEAR), "a.csv"),
        (FULL, lambda rows: rows.with_columns(source=pl.lit("BCC")), "a.csv"),
        (FULL, lambda rows: rows.drop("source"), "a.csv"),
        (FULL, lambda rows: rows.with_columns(pl.col("text") + " Subscribe."), "a.csv"),
        (HEADLINES, lambda rows: rows.with_columns(pl.col("title").str.to_uppercase()), "b.csv"),
        (HEADLINES, lambda rows: rows.with_columns(LAST_YEAR), "a.csv"),
        (HEADLINES, lambda rows: changed(rows, "date", [9], pl.date(1020, 1, 1)), "a.csv"),
    ],
)
def test_ordinary_corrections_replace(study, load, caplog, columns, spoil, name):
    load(spoil(rows := batch(columns=columns).with_columns(SOURCE)))
    assert load(rows, name, on_conflict="replace") == 0
    assert_holds(study, rows)
    assert "remove --file" not in caplog.text


def test_another_outlets_copies_of_the_same_stories_are_added(study, load):
    load(rows := batch().with_columns(SOURCE))
    wire = rows.with_columns(source=pl.lit("AP"))
    assert load(wire, "b.csv", on_conflict="replace") == 60
    assert_holds(study, rows, wire)


@pytest.mark.parametrize("choice", ["stop", "replace"])
def test_two_selections_from_one_archive_replace_nothing(study, load, caplog, choice):
    rows = batch(columns=HEADLINES).with_columns(SOURCE, date=pl.date(2001, 1, 1))
    rows = changed(rows, "title", [1], pl.lit("World Briefing: Europe and Asia"))
    rows = changed(rows, "title", [2], pl.lit("World Briefing: Europe and Africa"))
    rows = changed(rows, "title", [11, 12], pl.lit("A wire story"))
    rows = changed(rows, "source", [12], pl.lit("AP"))
    place = pl.int_range(pl.len()) % 10
    load(rows.filter(place != 2))
    assert load(rows.filter(place != 1), on_conflict=choice) == 6
    assert_holds(study, rows)
    assert ("remove --file" in caplog.text) == (choice == "replace")


def test_a_moving_window_keeps_the_rows_that_fell_out_of_it(study, load):
    rows = changed(batch(columns=HEADLINES), "title", [0, 59], pl.lit("Corrections"))
    load(rows[:50])
    assert load(rows[10:], on_conflict="replace") == 10
    assert_holds(study, rows)


def test_another_files_version_of_a_story_stays(study, load, caplog):
    rows = batch()
    load(wire := rows[:5].with_columns(title=pl.col("title") + " (wire)"), "wire.csv")
    load(rows[5:8], "extract.csv")
    load(rows)
    load(fixed := rows.with_columns(title=pl.col("title") + "!"), on_conflict="replace")
    assert_holds(study, fixed, wire, rows[5:8])
    assert "extract.csv, so those stay" in caplog.text
    load(fixed[5:8], "extract.csv", on_conflict="replace")
    assert_holds(study, fixed, wire)


def test_a_file_is_corrected_against_its_own_import_and_not_a_twins(study, load):
    load(rows := batch())
    load(
        twin := rows.with_columns(title=pl.col("title") + " (wire)"),
        "b.csv",
        on_conflict="keep-both",
    )
    load(fixed := changed(rows, "title", [3], pl.lit("Right")), on_conflict="replace")
    assert_holds(study, fixed, twin)


def test_by_default_a_correction_stops_the_import_and_the_choices_are_honoured(study, load):
    load(rows := batch())
    fixed = changed(rows, "title", [3], pl.lit("Right"))
    with pytest.raises(
        NewstideError, match=r"line 5 .* corrected .*'Right'.*--on-conflict replace"
    ):
        load(fixed)
    assert load(fixed, on_conflict="skip") == 0
    assert_holds(study, rows)
    assert study.export("excluded")["where"].to_list() == ["a.csv, line 5"]
    assert load(fixed, on_conflict="keep-both") == 1
    assert load(fixed) == 0
    assert_holds(study, rows, fixed[3])
