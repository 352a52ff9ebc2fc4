"""`newstide contrast`, and outlets' changes in a whole study."""

import json
from datetime import date

import polars as pl
import pytest

from newstide.errors import NewstideError
from newstide.reports.contrast import contrast
from newstide.reports.current import current_series, rescore
from newstide.workspace.folder import Workspace
from support.corpus import news
from support.processes import in_process
from support.studies import SETTINGS, build_study, new_study, topic_of, without_prefect

NEW_YEAR = date(2002, 1, 1)


def with_columns(study, **columns):
    workspace = Workspace(study.folder)
    workspace.articles.write(workspace.articles.read(with_text=True).with_columns(**columns))
    rescore(workspace)


def test_two_groups_differ_where_they_should(built):
    sport = topic_of(built, "sport")
    row = built.contrast(sport, by="source", groups=["courier", "Ledger"]).row(0, named=True)
    assert (row["a"], row["b"], row["periods"]) == ("Courier", "Ledger", 24)
    assert row["articles_a"] == row["articles_b"] == 380
    assert row["low"] < 120 / 380 < row["high"]
    assert row["difference"] == pytest.approx(120 / 380, abs=0.01)
    assert row["p"] < 0.001
    swapped = built.contrast(sport, by="source", groups=["Ledger", "Courier"])
    assert swapped["low"][0] == pytest.approx(-row["high"])


def test_before_and_after_ranks_every_line_and_one_burst_is_no_lasting_change(built):
    found = built.contrast(before=NEW_YEAR)
    assert len(found) == 6
    assert found["difference"].abs().is_sorted(descending=True)
    row = found.row(0, named=True)
    assert row["topic"] == topic_of(built, "health")
    assert (row["share_a"], row["share_b"]) == pytest.approx((60 / 360, 100 / 400), abs=0.01)
    assert row["low"] < row["difference"] < 0 < row["high"]


def test_counts_are_compared_by_the_period(built):
    new_study(built.folder, SETTINGS + 'denominator = "none"\nmeasure = "share"')
    found = built.contrast(topic_of(built, "health"), before=NEW_YEAR)
    assert found["share_a", "share_b"].row(0) == pytest.approx((5, 100 / 12), abs=0.2)


def test_groups_that_follow_each_other_are_compared_with_a_warning(built, caplog):
    with_columns(built, speaker=pl.col("date").dt.year().cast(pl.String))
    found = built.contrast(by="speaker", groups=["2002", "2001"])
    assert "may be a change over time" in caplog.text
    assert found["topic", "low", "p"].equals(built.contrast(before=NEW_YEAR)["topic", "low", "p"])
    swapped = built.contrast(by="speaker", groups=["2001", "2002"])
    assert swapped["p"].equals(found["p"])
    assert swapped["low"].equals(-found["high"])


def test_a_subject_is_compared_as_its_matches_are_and_a_short_span_gets_a_note(built, caplog):
    new_study(built.folder, SETTINGS + '[subjects.games]\nquery = "baseball"')
    found = built.contrast("Games", by="source").row(0, named=True)
    assert found["kind"] == "subject"
    assert found["share_a"] == pytest.approx(len(built.export("matches")) / 380, abs=0.01)
    assert found["share_b"] == 0 < found["low"]
    assert "rests on only" not in caplog.text
    built.contrast("games", by="source", first=NEW_YEAR)
    assert "rests on only 12 months" in caplog.text


def test_a_study_with_no_dates_compares_groups_but_not_times(tmp_path):
    study = build_study(tmp_path, news()[:120].with_columns(date=pl.lit(None, pl.Date)))
    found = study.contrast(by="source")
    assert set(found["periods"]) == {1}
    assert found["p_adjusted"].max() < 0.01
    with pytest.raises(NewstideError, match="no dates"):
        study.contrast(before=NEW_YEAR)


def test_the_command_compares_a_category_among_chosen_articles(built):
    (built.folder / "categories.toml").write_text('ill = ["anthrax"]\ngames = ["baseball"]\n')
    with without_prefect():
        built.label()
    options = "games --by source --from 2002-01-01 --where section=sport --where section=weather"
    printed = in_process("contrast", *options.split(), "--format", "json", cwd=built.folder)
    (row,) = json.loads(printed.stdout)
    assert [row[key] for key in ("kind", "share_a", "share_b", "periods")] == ["category", 1, 0, 12]
    assert "1.0000" in in_process("contrast", *options.split(), cwd=built.folder).stdout


def test_a_slip_gets_its_cause(built):
    for arguments, message in [
        ({}, "Say what to compare"),
        ({"by": "source", "before": NEW_YEAR}, "Say what to compare"),
        ({"by": "section"}, "two different values.*6 values"),
        ({"by": "source", "groups": ["Courier", "courier"]}, "two different values"),
        ({"by": "source", "groups": ["Courier", "Leger"]}, "Did you mean 'Ledger'"),
        ({"by": "source", "where": {"section": "sport"}}, "No dated article of 'Ledger'"),
        ({"before": date(2001, 1, 1)}, "runs from 2001-01-01"),
        ({"before": "1/2/2002"}, "not a day"),
        ({"before": NEW_YEAR, "last": date(2001, 5, 1)}, "must lie after --from"),
    ]:
        with pytest.raises(NewstideError, match=message):
            built.contrast(**arguments)


def test_an_outlet_that_comes_and_goes_is_recorded_and_makes_no_spike(built, caplog):
    assert len(built.export("spikes")) == 1
    burst = pl.col("id") >= "a00720"
    later = (pl.col("date") >= NEW_YEAR) & (pl.col("source") == "Ledger")
    source = pl.when(burst).then(pl.lit("Lancet")).when(later).then(pl.lit("Star"))
    with_columns(built, source=source.otherwise("source"))
    assert built.export("spikes").is_empty()
    record = json.loads((built.build().parent / "methods.json").read_text())
    change = record["outlet_changes"][-1]
    assert change["date"] == "2002-01-01"
    assert change["change"].startswith("Star entered (50% of articles); Ledger left")
    assert change["change"] in record["paragraph"]
    built.contrast(before=NEW_YEAR, where={"source": "Courier"})
    assert "The outlets changed on" not in caplog.text
    built.contrast(before=NEW_YEAR, where={"source": ["Ledger", "Star"]})
    assert "The outlets changed on" in caplog.text


def test_a_change_of_queries_within_the_last_period_is_named(built, caplog):
    series = current_series(Workspace(built.folder))
    series.facts["query_changes"] = [("2002-12-15", "added storm")]
    contrast(series, series.lines, before=NEW_YEAR)
    assert "The queries changed on 2002-12-15" in caplog.text
