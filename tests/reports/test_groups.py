"""--by, --where, --from and --to in the exports, and the names of lines."""

from datetime import date

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from newstide.analysis.lines import Lines
from newstide.errors import NewstideError
from newstide.reports.current import current_series, rescore
from newstide.stores.extra import pack
from newstide.workspace.folder import Workspace
from support.processes import in_process
from support.studies import SETTINGS, new_study, topic_of


@pytest.fixture
def study(built):
    """Sport is from Peru, and has a tag; health in 2001 is from Chile; the rest have no country."""
    workspace = Workspace(built.folder)
    stored = workspace.articles.read(with_text=True)
    sport, year = pl.col("section") == "sport", pl.col("date").dt.year()
    peru = pl.when(pl.col("date").dt.day() == 1).then(pl.lit(" PERU")).otherwise(pl.lit("Peru"))
    chile = pl.when(year == 2001, section="health").then(pl.lit("Chile"))
    own = stored.select(Country=pl.when(sport).then(peru).otherwise(chile), topic="section")
    tags = pl.when(sport).then(["News", "news", "Games"]).otherwise(["News"])
    workspace.articles.write(stored.with_columns(pack(own, len(own)), tags=tags))
    rescore(workspace)
    return built


def table(study, name="timeline", by=None, **only):
    return study.export(name, by=by, **only)


def test_any_column_splits_the_timeline_in_its_commonest_spellings(study):
    january = table(study, by="COUNTRY").filter(period="2001-01", topic=0)
    assert january.select("Country", "total").rows() == [("", 20), ("Chile", 5), ("Peru", 5)]
    january = table(study, by="tags").filter(period="2001-01", topic=0)
    assert january.select("tags", "total").rows() == [("Games", 5), ("News", 30)]
    assert table(study, by="topic").columns[:3] == ["group", "period", "topic"]


@pytest.mark.parametrize(
    ("denominator", "present", "absent"),
    [("corpus", 1, None), ("none", 5, 0), ("outlet", 0.005, 0)],
)
def test_a_group_and_a_filter_have_the_same_denominator(study, denominator, present, absent):
    (study.folder / "totals.csv").write_text("period,total\n2001,11774\n2002,11774")
    new_study(study.folder, SETTINGS + f'denominator = "{denominator}"\ntotals = "totals.csv"')
    chile = table(study, where={"country": "chile"})
    split = table(study, by="country").filter(Country="Chile").drop("Country")
    assert_frame_equal(chile, split)
    health = chile.filter(topic=topic_of(study, "health"))
    assert health["share"][0] == pytest.approx(present, rel=0.05)
    assert health.select("share", "status").row(12) == (absent, "ok" if absent == 0 else "empty")


def test_dates_crop_the_timeline_and_move_no_number(built):
    new_study(built.folder, SETTINGS + "smooth = 3")
    cropped = table(built, first=date(2001, 11, 1), last=date(2002, 1, 31))
    assert_frame_equal(cropped, table(built)[10 * 6 : 13 * 6])


def test_a_period_that_is_cut_is_partial_and_has_its_part_of_the_outlets_total(built):
    (built.folder / "totals.csv").write_text("period,total\n2001,3650\n2002,3650")
    new_study(built.folder, SETTINGS + 'denominator = "outlet"\ntotals = "totals.csv"')
    cut = table(built, first=date(2001, 4, 16), last=date(2001, 5, 31))
    sums = cut.group_by("period", "status", maintain_order=True).agg(
        pl.first("total"), (pl.col("share") * pl.col("total")).sum().round()
    )
    assert sums.rows() == [("2001-04", "partial", 150, 12), ("2001-05", "ok", 310, 30)]


def test_the_other_tables_are_narrowed_too(study):
    only = {"where": {"country": ["Peru", "Chile"], "source": "courier"}, "last": date(2001, 3, 1)}
    articles = table(study, "articles", **only)
    assert set(articles["Country"]) == {"Peru", "PERU", "Chile"}
    assert articles["date"].max() <= only["last"]
    assert set(articles["source"]) == {"Courier"}
    assert set(table(study, "weights", **only)["id"]) == set(articles["id"])
    assert set(table(study, "best", **only)["id"]) == set(articles["id"])
    assert table(study, "spikes", first=date(2001, 10, 20))["peak"].to_list() == ["2001-10"]
    assert table(study, "spikes", first=date(2001, 11, 1)).is_empty()
    assert table(study, "spikes", where={"country": ["Peru", ""]}).is_empty()
    assert len(table(study, "spikes", where={"country": ["Chile", ""]})) == 1


def test_the_command_takes_the_same_choices(study):
    options = "--by source --where country=Peru --where Country=Chile --from 2001-03-01"
    printed = in_process(
        "export", "timeline", *options.split(), "--to", "2001-04-30", cwd=study.folder
    )
    totals = (
        pl.read_csv(printed.stdout.encode()).filter(topic=0).group_by("period").agg(pl.sum("total"))
    )
    assert dict(totals["period", "total"].rows()) == {"2001-03": 10, "2001-04": 10}


def test_a_slip_gets_its_cause(study):
    for arguments, message in [
        ({"by": "land"}, "no column 'land'.*: Country, topic, source"),
        ({"where": {"date": "2001"}}, "use --from and --to"),
        ({"where": {"country": "Pery"}}, "Country=Pery. Did you mean 'Peru'.*: Peru, Chile"),
        ({"first": date(2010, 1, 1)}, "runs from 2001-01-01 to 2002-12-31"),
        ({"first": "spring"}, "not a day"),
        ({"name": "topics", "last": date(2001, 1, 1)}, "narrow only"),
        ({"name": "best", "by": "source"}, "splits only"),
    ]:
        with pytest.raises(NewstideError, match=message):
            table(study, **arguments)


def test_published_groups_must_be_columns(study):
    new_study(study.folder, SETTINGS + 'groups = ["country"]')
    assert current_series(Workspace(study.folder)).settings.groups == ["Country"]
    new_study(study.folder, SETTINGS + 'groups = ["land"]')
    with pytest.raises(
        NewstideError, match=r"`groups` under .timeline.: There is no column 'land'"
    ):
        study.build()


@pytest.mark.parametrize("column", ["id", "URL", "title", "summary"])
def test_groups_cannot_publish_what_the_site_would_cut_or_hide(built, column):
    new_study(built.folder, SETTINGS + f'groups = ["{column}"]\n[site]\nsnippets = false')
    with pytest.raises(NewstideError, match=f"would publish each article's {column.lower()}"):
        built.build()


def test_subjects_follow_the_topics_among_spikes_and_best_articles(study):
    new_study(study.folder, SETTINGS + '[subjects.germs]\nquery = "anthrax"')
    assert table(study, "spikes")["topic", "peak"].rows() == [
        (topic_of(study, "health"), "2001-10"),
        (None, "2001-10"),
    ]
    assert table(study, "best").tail(25)["name", "rank"].rows() == [
        ("germs", rank) for rank in range(1, 26)
    ]
    only = {"where": {"country": "Chile"}, "last": date(2001, 2, 28)}
    matches = set(table(study, "matches", **only)["id"])
    assert set(table(study, "best", **only).filter(name="germs")["id"]) == matches != set()
    assert table(study, "spikes", where={"country": ["Peru", ""]}).is_empty()


def test_a_line_is_found_by_its_id_or_name(built):
    sheet = pl.read_csv(path := built.folder / "topics.csv").sort("topic")
    sheet.with_columns(
        name=pl.Series(["Guns", "Arms", "Noise", "Static", "Trade", "Oil prices"]),
        keep=pl.col("topic") != 2,
        merge_into=pl.Series([None, 0, None, 2, None, None]),
    ).write_csv(path)
    series = current_series(Workspace(built.folder))
    members = np.zeros((len(series.articles), 2))
    lines = series.lines + Lines.of_members("subject", ["Trade", "guns"], members)

    asked = [0, "4", " oil PRICES", "subject:trade", "topic:Trade", "Guns", "guns"]
    assert [series.find_line(lines, name) for name in asked] == [0, 1, 2, 3, 1, 0, 4]
    for name, message in {
        "Trade": "Write one of: 4, 'subject:Trade'",
        "arms": r"merged into topic 0 \(Guns\). Name that",
        "2": r"Topic 2 \(Noise\) is dropped",
        "Static": "merged into topic 2 .*, which is dropped",
        "oil": "Did you mean 'Oil prices'",
        "99": "No topic, subject or category is called '99'",
    }.items():
        with pytest.raises(NewstideError, match=message):
            series.find_line(lines, name)
