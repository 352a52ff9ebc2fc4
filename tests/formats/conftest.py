"""The studies that make.py stored, unpacked in another folder, as a restored backup would be."""

import json
import re
import zipfile
from datetime import date
from pathlib import Path

import polars as pl
import pytest
from bson import json_util
from pymongo import MongoClient

from newstide import Study
from support.nyt import nyt  # noqa: F401
from support.processes import newstide


class StoredStudy:
    """`expected` holds what the version that made the study said about it."""

    def __init__(self, folder, expected):
        self.folder, self.study, self.expected = folder, Study(folder), expected

    def change_setting(self, old, new):
        path = self.folder / "study.toml"
        settings = path.read_text("utf-8")
        assert old in settings
        path.write_text(settings.replace(old, new), "utf-8")

    @property
    def models(self):
        state = json.loads((self.folder / "data" / "state.json").read_text())
        return state["model"], state["previous_model"]

    @property
    def drawn_categories(self):
        scripts = "".join(path.read_text("utf-8") for path in self.folder.glob("site/**/*.js"))
        return set(re.findall(r'"name":"(\w+)","kind":"category"', scripts))

    @staticmethod
    def cut_to(expected, table):
        """The table's rows, without columns that were added after the study was stored."""
        return json.loads(table.select(list(expected[0])).write_json())

    def assert_has_articles(self):
        expected = self.expected["articles"]
        found = self.cut_to(expected, self.study.export("articles", with_text=True))
        ids = {article["id"] for article in expected}
        assert [article for article in found if article["id"] in ids] == expected

    def assert_has_store(self):
        """The articles, and the notes on imports, fetches and the crawl."""
        self.assert_has_articles()
        assert len(self.study.export("articles")) == len(self.expected["articles"])
        # The reprint is left out by a rule, which may change; these rows were never stored.
        rejected = [row for row in self.expected["excluded"] if "articles.csv" in row["where"]]
        excluded = self.cut_to(rejected, self.study.export("excluded"))
        assert [row for row in excluded if "articles.csv" in row["where"]] == rejected
        listed = newstide("fetch", "--list", "--format", "csv", "--study", self.folder).stdout
        unfetched = pl.read_csv(self.expected["unfetched"].encode()).to_dicts()
        assert self.cut_to(unfetched, pl.read_csv(listed.encode())) == unfetched
        (days_left,) = re.findall("left: (.+)", self.expected["status"])
        assert days_left in self.study.status()

    def assert_has_model(self, which="model"):
        topics, classified = (self.expected[which][name] for name in ("topics", "classify"))
        topics = [{k: v for k, v in topic.items() if k != "suggestion"} for topic in topics]
        as_released = self.study.topics().with_columns(pl.col("terms").list.join(", "))
        assert self.cut_to(topics, as_released) == topics
        for text, top in classified.items():
            # A theme without a topic of its own is spread thinly, in an order that may change.
            if top and top[0]["weight"] > 0.5:
                assert self.study.classify(text)["name"][0] == top[0]["name"]


@pytest.fixture(params=sorted(Path(__file__).parent.glob("*.zip")), ids=lambda path: path.stem)
def expected(request, tmp_path, nyt):  # noqa: F811
    """Unpacks a zip, and gives the stand-in the articles that it had then."""
    with zipfile.ZipFile(request.param) as archive:
        archive.extractall(tmp_path)
    expected = json.loads((tmp_path / "expected.json").read_text())
    for record in expected["api"]["records"]:
        nyt.add(date.fromisoformat(record["pub_date"][:10]), "harbour", **record)
    return expected


@pytest.fixture
def on_sqlite(expected, tmp_path, nyt):  # noqa: F811
    stored = StoredStudy(tmp_path / "sqlite", expected["sqlite"])
    stored.change_setting(expected["api"]["url"], nyt.url)
    return stored


@pytest.fixture
def on_mongodb(expected, tmp_path, nyt, mongo_url):  # noqa: F811
    with MongoClient(mongo_url) as client:
        dump = json_util.loads((tmp_path / "mongodb-dump.json").read_text())
        for name, documents in dump.items():
            client.get_default_database()[name].insert_many(documents)
    stored = StoredStudy(tmp_path / "mongodb", expected["mongodb"])
    stored.change_setting(expected["api"]["url"], nyt.url)
    stored.change_setting(stored.expected["url"], mongo_url)
    return stored
