"""The bundled example, on a temporary Prefect server, as a new user runs it."""

import os

import polars as pl
import pytest

from newstide import Study
from support.processes import newstide


@pytest.mark.server
def test_the_demo_names_its_topics_and_shows_terrorism_rising(tmp_path):
    environment = os.environ | {"PREFECT_HOME": str(tmp_path / "prefect")}
    del environment["PREFECT_API_URL"]
    newstide("demo", cwd=tmp_path, env=environment)
    study = Study(tmp_path / "newstide-demo")

    sheet = pl.read_csv(study.folder / "topics.csv")
    assert (sheet["name"] != sheet["auto_name"]).mean() > 0.8
    assert "terrorists" in sheet.filter(name="Enemies and terrorism")["terms"].item()
    line = study.export("timeline").filter(name="Enemies and terrorism")
    before, after = (
        line.filter(pl.col("period").cast(int).is_between(*years))["share"].mean()
        for years in ((1980, 2000), (2002, 2008))
    )
    assert after > 5 * before
    assert "Enemies and terrorism" in study.export("spikes").filter(start="2002")["name"]
    assert study.export("subjects").filter(subject="immigration")["articles"].sum() > 100
    assert (study.folder / "site" / "index.html").exists()
