"""The study that the tests of the page share. None of them changes it."""

from dataclasses import replace
from datetime import date

import polars as pl
import pytest

from newstide.crawl.coverage import COVERAGE
from newstide.workspace.folder import Workspace
from newstide.workspace.sheet import as_bytes, read_entries
from support.corpus import THEMES, articles, as_html, news
from support.sites import MARKUP
from support.studies import SETTINGS, add, new_study, run_stages, topic_of


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    """June 2002 is empty, January 2003 partial, and a query is added in March 2002."""
    folder = tmp_path_factory.mktemp("site")
    late = articles([(date(2003, 1, 2), theme) for theme in THEMES], seed=1, prefix="late")
    odd = articles([(date(2001, 3, 1), "health")] * 2, seed=2, prefix="odd").with_columns(
        title=pl.Series([as_html(MARKUP), None]),
        url=pl.Series(["javascript:window.ran=1", "https://reader:hunter2@news.example/odd"]),
    )
    corpus = pl.concat([news().filter(pl.col("date").dt.strftime("%Y-%m") != "2002-06"), late, odd])
    months = [f"{year}-{month:02}" for year in (2001, 2002, 2003) for month in range(1, 13)]
    totals = pl.DataFrame({"period": months, "total": range(200, 236)})
    totals.write_csv(folder / "totals.csv")
    study = new_study(folder, f'title = "Tides & <i>times</i>"\n{SETTINGS}totals = "totals.csv"\n')
    add(study, corpus.with_columns(tags=pl.format("{}; Local news", "section")))
    queries = {"anthrax": "2001-01-01", "airports": "2002-03-01"}
    Workspace(folder).articles.write_notes(
        COVERAGE,
        {q: {"label": q, "from": start, "to": None, "missing": []} for q, start in queries.items()},
    )
    run_stages(study)
    study.ids = {theme: topic_of(study, theme) for theme in THEMES}
    edits = {
        "health": {"name": "Anthrax"},
        "aviation": {"name": "=Aéroports"},
        "courts": {"name": "The Judge", "kind": "person"},
        "sport": {"keep": False},
        "weather": {"merge_into": study.ids["finance"]},
    }
    edits = {study.ids[theme]: edit for theme, edit in edits.items()}
    entries = [replace(e, **edits.get(e.topic, {})) for e in read_entries(folder / "topics.csv")]
    (folder / "topics.csv").write_bytes(as_bytes(entries))
    study.build()
    return study
