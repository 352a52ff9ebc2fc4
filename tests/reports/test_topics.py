"""Each topic's best headlines, and topics by section."""

import json

import polars as pl
import pytest
from typer.testing import CliRunner

from newstide.cli.app import app
from support.corpus import THEMES, news
from support.studies import topic_of


@pytest.mark.parametrize("count", [3, 40])
def test_headlines_are_of_their_topic(built, count):
    found = built.headlines(count).join(news(), "id")
    assert found["topic"].value_counts()["count"].to_list() == [count] * 6
    assert set(found.select("topic", "section").rows()) == {(topic_of(built, t), t) for t in THEMES}


def test_topics_by_section(built, monkeypatch):
    assert built.sections().agreement == pytest.approx(1)
    monkeypatch.chdir(built.folder)
    result = CliRunner().invoke(app, ["topics", "--by", "section", "--format", "json"])
    cells = pl.DataFrame(json.loads(result.stdout))
    assert cells.filter(topic=topic_of(built, "sport"), section="sport")["articles"].item() == 120
    assert "1.000" in result.stderr
