"""Questions to a study change nothing in it."""

import polars as pl
import pytest

from newstide.errors import NewstideError
from newstide.workspace.folder import Workspace
from support.studies import SETTINGS, new_study, run_stages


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
