"""Edit topics.csv as a spreadsheet or the curate page would, and look at the result."""

import polars as pl

from newstide.curate.curator import Curator
from newstide.curate.requests import Edit
from support.corpus import THEMES, news


def edit_on_page(study, topic, /, **cells):
    curator = Curator(study.folder, study.build)
    curator.edit(Edit(version=curator.sheet()["version"], change={"topic": topic, **cells}))


class Spreadsheet:
    """Holds topics.csv as it was when it was opened, and saves all of it."""

    def __init__(self, study):
        self.path = study.folder / "topics.csv"
        self.rows = pl.read_csv(self.path, infer_schema=False)

    def set(self, topic, /, **cells):
        chosen = pl.col("topic") == str(topic)
        for name, value in cells.items():
            old = pl.col(name) if name in self.rows.columns else None
            new = pl.when(chosen).then(pl.lit(str(value))).otherwise(old)
            self.rows = self.rows.with_columns(new.alias(name))
        return self

    def save(self, **options):
        self.rows.write_csv(self.path, **options)


def edit(study, topic, /, **cells):
    Spreadsheet(study).set(topic, **cells).save()


def name_of(study, theme):
    return study.classify(THEMES[theme])["name"][0]


def more_news(seed):
    return news(seed).with_columns(id=f"more{seed}" + pl.col("id"), url=None)


def artifacts(study, kind):
    return {path.name for path in (study.folder / "data" / "artifacts").glob(f"{kind}-*")}
