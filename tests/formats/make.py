"""Store two made-up studies, as the importable newstide writes them, for later versions to open.

    PYTHONPATH=tests python tests/formats/make.py /srv/studies/harbour tests/formats/2.zip

Studies record their own path, so name a new folder that says nothing about your machine. The zip
holds a study on SQLite, one on MongoDB with a dump of its database, and expected.json, which is
what this version said about both. It needs mongod.
"""

import json
import os
import shutil
import sys
import tempfile
import zipfile
from datetime import date
from pathlib import Path

import polars as pl
import pytest
from bson import json_util
from pymongo import MongoClient

from newstide import SeedClassifier, Study
from support.corpus import THEMES, articles
from support.mongo import mongod
from support.nyt import days, standing_in
from support.processes import free_port, newstide

# Lemmas are off, since their table would add 350 KB three times. The classifier has one.
SETTINGS = """title = "The harbour’s news"
[text]
kind = "full"
min_df = 4
lemmas = false
[model]
topics = 6
train_to = 2001-12-31
[timeline]
period = "month"
[fetch]
enabled = true
allow_hosts = ["127.0.0.1"]
delay = 0
retries = 0
"""
CATEGORIES = 'Wellbeing = ["vaccine", "doctor"]\nJustice = ["jury", "verdict"]\n'
# The API gives the training window's two pages and two of the four after it, then no more.
PAUSING = [None, None, None, None, "tomorrow"]


def rows(table):
    return json.loads(table.write_json())


def replace_in(path, old, new):
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")


def start(folder, nyt, store=""):
    """Import articles, with a repeated row, a reprint and a row that cannot be read."""
    folder.mkdir(parents=True)
    source = nyt.source((["harbour"], "2001-01-01", "2002-06-30"))
    (folder / "study.toml").write_text(SETTINGS + store + source, "utf-8")
    table = articles([(day, t) for day in days("2001-01-01", "2002-06-30")[::61] for t in THEMES])
    reprint = table[:1].with_columns(
        id=pl.lit("reprint"), url=pl.lit("https://news.example/r"), title=pl.lit("Café, “再版”")
    )
    text = pl.concat([table, table[1:2], reprint]).write_csv()
    (folder / "articles.csv").write_text(text + "torn,2001-01-01,a,b,c,d,e,f,g\n", "utf-8")
    study = Study(folder)
    study.import_files(folder / "articles.csv")
    return study


def crawl_and_fetch(study, nyt):
    """The stand-in refuses every page, so its host ends up being left alone."""
    nyt.script = list(PAUSING)
    study.crawl()
    study.fetch()
    replace_in(study.folder / "study.toml", "enabled = true", "enabled = false")


def edit_topics(study, edit):
    sheet = study.folder / "topics.csv"
    entries = pl.read_csv(sheet, infer_schema=False).to_dicts()
    edit(entries)
    pl.DataFrame(entries).write_csv(sheet)


def name_all(entries):
    for entry in entries:
        term = entry["terms"].split(",")[0]
        theme = next(theme for theme, words in THEMES.items() if term[:4] in words)
        entry.update(name=f"Über {theme}", checked_by=f"Zoë, desk {entry['topic']}")


def drop_and_merge(entries):
    entries[0]["keep"] = "false"
    entries[1]["merge_into"] = entries[2]["topic"]


def fit_twice(study):
    """The second model has one topic fewer, which leaves a name unmatched."""
    study.fit()
    edit_topics(study, name_all)
    replace_in(study.folder / "study.toml", "topics = 6", "topics = 5")
    study.fit()
    edit_topics(study, drop_and_merge)


def label(study):
    (study.folder / "categories.toml").write_text(CATEGORIES)
    study.label(review=6)
    review = study.folder / "newstide-labels" / "review.csv"
    checked = pl.read_csv(review, infer_schema=False).with_columns(label="category")
    checked[0, "label"] = "Justice" if checked[0, "label"] != "Justice" else "Wellbeing"
    checked.write_csv(review)
    return study.label().select("id", "category", "decided_by")


def fail_then_pause(study, nyt):
    nyt.script = ["400"]
    with pytest.raises(Exception, match="400"):
        study.run()
    nyt.script = ["tomorrow"]
    study.run()


def describe_store(study):
    unfetched = newstide("fetch", "--list", "--format", "csv", "--study", study.folder)
    return {
        "articles": rows(study.export("articles", with_text=True)),
        "excluded": rows(study.export("excluded")),
        "unfetched": unfetched.stdout,
        "status": study.status(),
    }


def describe_model(study):
    return {
        "topics": rows(study.topics()),
        "classify": {words: rows(study.classify(words)) for words in THEMES.values()},
    }


def make_sqlite(folder, nyt, scratch):
    study = start(folder, nyt)
    crawl_and_fetch(study, nyt)
    fit_twice(study)
    labels = label(study)
    fail_then_pause(study, nyt)
    restored = Study(shutil.copytree(folder, scratch / "restored"))
    restored.fit(restore=True)
    classifier = SeedClassifier.load(folder / "newstide-labels" / "classifier.npz")
    texts = articles([(date(2003, 1, 1), theme) for theme in THEMES], seed=1)["text"].to_list()
    return describe_store(study) | {
        "model": describe_model(study),
        "previous_model": describe_model(restored),
        "timeline": rows(study.export("timeline")),
        "labels": rows(labels),
        "predictions": dict(zip(texts, map(str, classifier.predict(texts)), strict=True)),
    }


def make_mongodb(folder, nyt, scratch):
    url = f"mongodb://127.0.0.1:{(port := free_port())}/newstide"
    with mongod(scratch, port), MongoClient(url) as client:
        study = start(folder, nyt, f'[store]\narticles = "{url}"\n')
        crawl_and_fetch(study, nyt)
        expected, database = describe_store(study), client.get_default_database()
        dump = {name: list(database[name].find()) for name in database.list_collection_names()}
    (folder.parent / "mongodb-dump.json").write_text(json_util.dumps(dump))
    return expected | {"url": url}


def make(folder, target):
    folder.mkdir(parents=True)
    with standing_in() as nyt, tempfile.TemporaryDirectory() as scratch:
        os.environ.update(NYT_API_KEY=nyt.key, XDG_STATE_HOME=scratch)
        for day in days("2001-01-01", "2001-12-31")[::30] + days("2002-01-01", "2002-06-30")[::5]:
            nyt.add(day, "harbour")
        expected = {
            "sqlite": make_sqlite(folder / "sqlite", nyt, Path(scratch)),
            "mongodb": make_mongodb(folder / "mongodb", nyt, Path(scratch)),
            "api": {"url": nyt.url, "records": nyt.records},
        }
    (folder / "expected.json").write_text(json.dumps(expected))
    shutil.rmtree(folder / "sqlite" / "site")  # `build` makes it again
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in sorted(filter(Path.is_file, folder.rglob("*"))):
            assert nyt.key.encode() not in path.read_bytes(), f"{path} holds the key"
            archive.write(path, path.relative_to(folder))


if __name__ == "__main__":
    make(*(Path(argument).resolve() for argument in sys.argv[1:]))
