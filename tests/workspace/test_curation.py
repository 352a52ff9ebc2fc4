"""topics.csv is the person's file, and what they write there lasts."""

import json
from unittest.mock import Mock

import numpy as np
import polars as pl
import pytest

from newstide.curate.curator import Curator
from newstide.curate.requests import Attachment
from newstide.errors import NewstideError
from newstide.topics.curation import Entry
from newstide.workspace.curation import curated, update_sheets
from newstide.workspace.folder import Workspace
from newstide.workspace.model import current_model
from newstide.workspace.sheet import as_bytes, read_entries
from newstide.workspace.topics_history import HISTORY_FILE
from support.corpus import THEMES
from support.curation import Spreadsheet, artifacts, edit, edit_on_page, name_of
from support.studies import SETTINGS, new_study, run_stages, topic_of


def test_an_edit_redoes_only_the_last_stages_and_leaves_the_file_as_saved(built):
    sport, others = topic_of(built, "sport"), built.export("timeline").drop("name")
    saved = f"Topics\r\nTopic;Name;Keep\r\n{sport};Béisbol;Yes\r\n".encode("utf-8-sig")
    saved += "".join(f"{topic};;\r\n" for topic in range(6) if topic != sport).encode()
    (built.folder / "topics.csv").write_bytes(saved)
    before = artifacts(built, "scores"), artifacts(built, "timeseries")
    run_stages(built)

    assert (built.folder / "topics.csv").read_bytes() == saved
    assert name_of(built, "sport") == "Béisbol"
    assert built.export("timeline").drop("name").equals(others)
    assert artifacts(built, "scores") == before[0]
    assert artifacts(built, "timeseries").isdisjoint(before[1])


def test_dropping_a_topic_inflates_no_other(built):
    before = built.export("timeline").filter(pl.col("topic") != 2)
    edit(built, 2, keep="drop")
    assert built.export("timeline").equals(before)


def test_a_merged_topic_sums_its_parts_and_leaves_no_trace(built):
    health, sport, courts = (topic_of(built, theme) for theme in ("health", "sport", "courts"))
    parts = built.export("timeline").filter(pl.col("topic").is_in([health, sport, courts]))
    edit(built, health, merge_into=sport)
    edit(built, sport, merge_into="Law")
    edit(built, courts, name="Law")
    merged = built.export("timeline").filter(topic=courts)

    sums = parts.group_by("period", maintain_order=True).agg(pl.sum("share", "articles"))
    np.testing.assert_allclose(merged["share"], sums["share"], rtol=1e-6)
    assert (merged["articles"] <= merged["total"]).all()
    assert topic_of(built, "health") == courts
    for table in ("weights", "timeline", "spikes", "best"):
        assert not built.export(table)["topic"].is_in([health, sport]).any()
    assert not built.export("weights").select("id", "topic").is_duplicated().any()


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ({0: {"keep": "perhaps"}}, "line 2: `keep`"),
        ({1: {"kind": "place"}}, "line 3: `kind`"),
        ({0: {"merge_into": 99}}, "99, which does not exist"),
        ({0: {"merge_into": 1}, 1: {"merge_into": 0}}, "circle: 0 -> 1 -> 0"),
        ({0: {"topic": 1}}, "2 rows for topic 1"),
        ({topic: {"keep": "no"} for topic in range(6)}, "drops every topic"),
    ],
)
def test_a_faulty_sheet_is_named_and_left_alone(built, edits, message):
    for topic, cells in edits.items():
        edit(built, topic, **cells)
    saved = (built.folder / "topics.csv").read_bytes()
    with pytest.raises(NewstideError, match=message):
        built.build()
    assert (built.folder / "topics.csv").read_bytes() == saved


def test_a_shared_name_and_a_look_alike_column_are_understood(built):
    edit(built, 0, name="Terror", **{"Name?": "ask"})
    edit(built, 3, name="Terror", merge_into="Terror")
    assert built.topics()[[0, 3]].select("name", "merge_into", "Name?").rows() == [
        ("Terror", None, "ask"),
        ("Terror", 0, ""),
    ]


def edit_three_on_page(study):
    edit_on_page(study, 0, name="From the page")
    edit_on_page(study, 1, keep=False)
    edit_on_page(study, 2, merge_into=3)


def edits_of(study):
    workspace = Workspace(study.folder)
    return {e.topic: e.edits for e in curated(workspace, current_model(workspace)) if e.edited}


def edits_in_file(study):
    return {e.topic: e.edits for e in read_entries(study.folder / "topics.csv") if e.edited}


def files_of(study):
    return {path: path.read_bytes() for path in study.folder.rglob("*") if path.is_file()}


THREE = {0: {"name": "From the page"}, 1: {"keep": False}, 2: {"merge_into": 3}}


@pytest.mark.parametrize(
    "handling",
    [
        lambda rows: rows,
        lambda rows: rows.sort("terms").with_columns(pl.col("keep").str.to_uppercase()),
        lambda rows: rows.select("topic", "name", "note", "auto_revision"),
    ],
    ids=["as it is", "sorted", "four columns"],
)
def test_saving_a_spreadsheet_that_was_left_open_loses_no_edit(built, handling):
    sheet = Spreadsheet(built)
    edit_three_on_page(built)
    sheet.set(1, name="From the sheet").set(4, note="ask")
    sheet.rows = handling(sheet.rows)
    sheet.save(separator=";", include_bom=True)

    merged = THREE | {1: {"name": "From the sheet", "keep": False}, 4: {"note": "ask"}}
    assert edits_of(built) == merged
    built.build()
    assert edits_in_file(built) == merged


def test_readers_see_the_merged_topics_and_write_nothing(built):
    sheet, sport = Spreadsheet(built), topic_of(built, "sport")
    built.recommend(text=THEMES["sport"])
    edit_on_page(built, sport, name="Baseball")
    sheet.save()
    before = files_of(built)

    assert name_of(built, "sport") == "Baseball"
    for table in ("topics", "timeline", "changes"):
        assert "Baseball" in built.export(table)["name"]
    assert "Baseball" in str(built.recommend(text=THEMES["sport"]).topics["name"].to_list())
    assert files_of(built) == before
    assert built.topics().columns == [
        *("topic", "name", "keep", "kind", "merge_into", "terms", "suggestion")
    ]


def as_first_release(study):
    (study.folder / "data" / HISTORY_FILE).unlink()
    Spreadsheet(study).rows.drop("auto_revision").write_csv(study.folder / "topics.csv")


def take_in(study):
    """Do to topics.csv what a build does."""
    workspace = Workspace(study.folder)
    update_sheets(workspace, current_model(workspace))


def test_a_file_of_the_first_release_is_merged_though_it_has_no_stamp(built):
    as_first_release(built)
    sheet = Spreadsheet(built).set(5, name="Old")
    sheet.save()
    edit_three_on_page(built)
    sheet.set(1, keep="false").set(2, merge_into=3)
    for name in ("Old", "New"):
        sheet.set(5, name=name).save()
        take_in(built)
        assert edits_in_file(built) == THREE | {5: {"name": name}}


@pytest.mark.parametrize("released", [False, True])
@pytest.mark.parametrize("columns", [5, 9])
def test_a_script_that_drops_the_stamp_changes_the_last_version(built, caplog, columns, released):
    def script(topic, **cells):
        sheet = Spreadsheet(built).set(topic, **cells)
        sheet.rows[:, :columns].write_csv(sheet.path)
        take_in(built)

    if released:
        as_first_release(built)
    edit_on_page(built, 0, name="From the page")
    for name in ("One", "Two"):
        edit_on_page(built, 1, keep=False)
        script(1, keep="true")
        edit_on_page(built, 2, name="From the page too")
        script(2, name=name)
        assert edits_of(built) == {0: THREE[0], 2: {"name": name}}
    assert "removed or replaced these edits: topic 1, `keep`: false" in caplog.text


def test_a_second_copy_of_the_file_keeps_the_edits_of_the_first(built, caplog):
    mine, theirs = Spreadsheet(built), Spreadsheet(built)
    theirs.set(0, name="A").set(1, note="ask").set(2, keep="no")
    expected = {0: {"name": "A"}, 1: {"note": "ask"}, 2: {"keep": False}}
    for topic, sheet in ((3, theirs), (4, mine), (5, theirs)):
        sheet.set(topic, name=f"Name {topic}").save()
        take_in(built)
        expected[topic] = {"name": f"Name {topic}"}
        assert edits_in_file(built) == expected
    assert 'put back: topic 0, `name`: "A"' in caplog.text


def test_a_save_that_only_undoes_is_taken_and_names_what_it_removed(built, caplog):
    sheet = Spreadsheet(built)
    edit(built, 0, name="A")
    take_in(built)
    sheet.save()
    take_in(built)
    assert edits_of(built) == {}
    assert 'removed or replaced these edits: topic 0, `name`: "A"' in caplog.text


def test_a_backup_stands_when_its_rows_say_mine(built):
    edit_on_page(built, 0, name="Good")
    backup = Spreadsheet(built)
    edit_three_on_page(built)
    backup.rows.with_columns(auto_revision=pl.lit("mine")).write_csv(backup.path)
    take_in(built)
    assert edits_in_file(built) == {0: {"name": "Good"}}


@pytest.mark.parametrize("released", [False, True])
def test_the_file_of_another_study_is_paired_by_terms(built, caplog, released):
    if released:
        as_first_release(built)
    sheet, terms = Spreadsheet(built), built.topics()["terms"].list.join(", ").to_list()
    for topic in range(6):  # the next topic's terms, and two of this one's
        mixed = terms[(topic + 1) % 6].split(", ")[:10] + terms[topic].split(", ")[:2]
        sheet.set(topic, terms=", ".join(mixed), auto_revision="rev-other")
    for _ in range(2):
        sheet.set(0, name="Theirs").save()
        take_in(built)
        assert edits_in_file(built) == {1: {"name": "Theirs"}}
    assert "another study" in caplog.text


def test_lost_names_neither_come_nor_go_unannounced(built, caplog):
    sheet = Spreadsheet(built)
    lost = pl.DataFrame({"name": ["Lost"], "terms": ["xx, yy, zz"]})
    pl.concat([sheet.rows, lost], how="diagonal").write_csv(sheet.path)
    take_in(built)
    assert 'wait in unmatched-names.csv: "Lost"' in caplog.text

    edit_on_page(built, 0, name="Displaced")
    curator = Curator(built.folder, built.build)
    curator.attach(Attachment(version=curator.sheet()["version"], lost=0, topic=0))
    assert edits_of(built) == {0: {"name": "Lost"}}
    assert [entry["name"] for entry in curator.sheet()["lost"]] == ["Displaced"]

    (built.folder / "unmatched-names.csv").write_text("")
    take_in(built)
    assert 'discarded: "Displaced"' in caplog.text


@pytest.mark.slow
@pytest.mark.parametrize("stamped", [True, False])
def test_a_name_can_be_changed_back_in_the_file(built, stamped):
    automatic = built.topics()["name"][0]
    edit_on_page(built, 0, name="First")
    edit_on_page(built, 0, name="Second")
    if not stamped:
        Spreadsheet(built).rows.drop("auto_revision").write_csv(built.folder / "topics.csv")
        built.build()
    for name in ("First", automatic, "Second"):
        edit(built, 0, name=name)
        built.build()
        assert built.topics()["name"][0] == name


def test_a_spreadsheet_that_stays_open_can_change_its_own_edit_again(built):
    sheet = Spreadsheet(built)
    edit_three_on_page(built)
    for name in ("One", "Two", ""):
        sheet.set(4, name=name).save()
        built.build()
        assert edits_in_file(built) == THREE | ({4: {"name": name}} if name else {})


@pytest.mark.parametrize(
    ("settling", "name"),
    [({"name": "From the page"}, "From the page"), ({"auto_revision": "Mine"}, "From the sheet")],
)
def test_a_conflict_stops_everything_until_it_is_settled(built, settling, name):
    sheet = Spreadsheet(built)
    edit_three_on_page(built)
    sheet.set(0, name="From the sheet").save()
    saved = sheet.path.read_bytes()
    message = 'topic 0, `name`: "From the sheet" in the file, but "From the page" elsewhere'
    for command in (built.build, built.topics, lambda: run_stages(built, refit=True)):
        with pytest.raises(NewstideError, match=message):
            command()
    assert sheet.path.read_bytes() == saved

    sheet.set(0, **settling).save()
    built.build()
    assert edits_in_file(built) == THREE | {0: {"name": name}}


@pytest.mark.slow
def test_a_spreadsheet_left_open_across_a_refit_adds_only_its_own_edits(built):
    sport, courts = topic_of(built, "sport"), topic_of(built, "courts")
    sheet = Spreadsheet(built)
    words = json.dumps([*THEMES["sport"].split(), *THEMES["health"].split()[:2]])
    new_study(built.folder, f"[text]\nstop_words = {words}\n{SETTINGS}")
    run_stages(built)
    edit_on_page(built, 6, name="New topic")
    sheet.set(sport, name="Baseball").set(courts, name="Law").save()
    built.build()

    assert edits_in_file(built) == {6: {"name": "New topic"}, courts: {"name": "Law"}}
    assert [e.name for e in read_entries(built.folder / "unmatched-names.csv")] == ["Baseball"]


@pytest.mark.parametrize("lines", [None, 0, 1, 2], ids=["deleted", "empty", "header", "cut"])
def test_an_emptied_file_is_put_back(built, caplog, lines):
    edit_three_on_page(built)
    whole = (path := built.folder / "topics.csv").read_text().splitlines(keepends=True)
    path.unlink() if lines is None else path.write_text("".join(whole[:lines]))
    assert edits_of(built) == THREE
    built.build()
    assert edits_in_file(built) == THREE
    assert "put back" in caplog.text


def test_an_emptied_file_with_no_history_stops_the_build(built):
    (built.folder / "data" / HISTORY_FILE).unlink()
    (built.folder / "topics.csv").write_text("")
    with pytest.raises(NewstideError, match="has no rows"):
        built.build()
    (built.folder / "topics.csv").unlink()
    built.build()
    assert len(Spreadsheet(built).rows) == 6


def test_clearing_the_cells_starts_again_and_deleting_a_column_of_ones_own_removes_it(built):
    edit(built, 4, note="ask")
    edit_three_on_page(built)
    sheet = Spreadsheet(built)
    sheet.rows = sheet.rows.with_columns(name=None, keep=None, merge_into=None).drop("note")
    sheet.save()
    built.build()
    assert edits_of(built) == {}
    assert "note" not in built.topics()


def test_a_crash_between_the_history_and_the_file_loses_nothing(built, monkeypatch):
    edit(built, 4, name="In the file")
    with monkeypatch.context() as patched:
        patched.setattr("newstide.workspace.curation.write_atomically", Mock(side_effect=OSError))
        with pytest.raises(OSError):  # noqa: PT011
            edit_on_page(built, 0, name="From the page")
    built.build()
    assert edits_in_file(built) == {0: {"name": "From the page"}, 4: {"name": "In the file"}}


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("9/11", "'9/11"),
        ("Sept 11", "'Sept 11"),
        ("'68", "''68"),
        ("-5", "'-5"),
        ("9/11 trial", "9/11 trial"),
        ("Boeing 737", "Boeing 737"),
        ("'80s", "'80s"),
    ],
)
def test_a_name_that_a_spreadsheet_would_take_for_a_value_is_marked(tmp_path, name, cell):
    entry = Entry(0, name, terms="attack", auto_name=name)
    (path := tmp_path / "topics.csv").write_bytes(as_bytes([entry]))
    assert pl.read_csv(path, infer_schema=False)["name"].item() == cell
    assert read_entries(path)[0].name == name
