"""Questions to a study change nothing in it."""

import polars as pl
import pytest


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
