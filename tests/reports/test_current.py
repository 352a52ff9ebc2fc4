"""Questions to a study change nothing in it."""

import re
from datetime import date

import polars as pl
import pytest

from newstide.errors import NewstideError
from newstide.workspace.folder import Workspace
from support.corpus import articles, news
from support.studies import SETTINGS, add, new_study, run_stages


@pytest.mark.parametrize("table", ["timeline", "spikes", "weights", "best"])
def test_an_export_after_an_edit_writes_nothing_that_a_prune_could_delete(built, table):
    def files():
        return {path: path.stat().st_mtime_ns for path in built.folder.rglob("*")}

    sheet = built.folder / "topics.csv"
    pl.read_csv(sheet).with_columns(name="Mine " + pl.col("name")).write_csv(sheet)
    before = files()
    exported = built.export(table)
    assert files() == before

    built.build()
    assert exported.equals(built.export(table))


def test_a_refit_that_fails_moves_no_number_and_needs_no_lock_afterwards(built, monkeypatch):
    before, page = built.export("timeline"), built.page.read_bytes()
    new_study(built.folder, '[text]\nkind = "headline"\n' + SETTINGS.replace("= 6", "= 1500"))
    with pytest.raises(NewstideError, match="1500 topics"):
        run_stages(built)
    new_study(built.folder)

    with monkeypatch.context() as held:
        held.setattr(Workspace, "lock", None)
        assert built.export("timeline").equals(before)
    assert built.build().read_bytes() == page


@pytest.mark.slow
@pytest.mark.parametrize("change", ["new rows", "a corrected date"])
def test_after_an_import_nothing_says_done_until_the_rows_are_modelled(built, caplog, change):
    rows = news()[:5].with_columns(date=date(2003, 1, 5))
    if change == "new rows":
        rows = articles([(date(2003, 1, 5), "sport")] * 5, seed=3, prefix="new")
    add(built, rows, on_conflict="replace")
    model = Workspace(built.folder).state.model

    behind = re.findall(r"(\w+) +behind the stored articles", built.status())
    assert behind == ["select", "score", "timeseries", "build"]
    assert "2003-01" not in built.export("timeline")["period"]
    assert "as of the last run" in caplog.text

    caplog.clear()
    built.build()
    assert built.export("timeline").filter(period="2003-01")["total"][0] == 5
    assert "as of the last run" not in caplog.text
    assert "behind" not in built.status()
    assert Workspace(built.folder).state.model == model


def test_build_keeps_the_models_rules_until_a_run_fits_by_new_ones(built):
    new_study(built.folder, "[text]\nmin_words = 1000\n" + SETTINGS)
    add(built, articles([(date(2003, 1, 5), "sport")] * 5, seed=3, prefix="new"))
    built.build()
    assert built.export("weights")["id"].n_unique() == len(news()) + 5
