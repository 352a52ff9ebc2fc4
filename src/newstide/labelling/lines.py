"""Seed-word categories over time, for drawing beside a study's topics."""

import hashlib
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from scipy import sparse

from newstide.analysis.filters import EVERY_ARTICLE, ArticleFilter
from newstide.analysis.lines import Lines
from newstide.analysis.periods import calendar, default_period
from newstide.errors import NewstideError
from newstide.labelling.options import CLASSIFIER_FILE, FOLDER, LABELS_FILE
from newstide.numeric.arrays import Floats
from newstide.reports.current import current_series
from newstide.settings.schema import TextKind
from newstide.stores.artifacts import Facts, fingerprint
from newstide.workspace.folder import Workspace
from newstide.workspace.selection import Selection
from newstide.workspace.series import Series

if TYPE_CHECKING:
    from newstide.labelling.job import LabelJob

_KIND, _FILE = "categories", "categories.parquet"
_VERSION = 1  # raise it if the same classifier would give an article another category


def _files(workspace: Workspace) -> list[Path]:
    paths = [workspace.folder / FOLDER / name for name in (CLASSIFIER_FILE, LABELS_FILE)]
    return paths if all(path.is_file() for path in paths) else []


def categories_stamp(workspace: Workspace) -> str | None:
    """Return a digest of the study's labels and classifier, or None if it has none."""
    digests = [hashlib.sha256(path.read_bytes()).hexdigest()[:20] for path in _files(workspace)]
    return "-".join(digests) or None


def category_lines(
    workspace: Workspace, series: Series, only: ArticleFilter = EVERY_ARTICLE
) -> Lines | None:
    """Return a line for each category but `other`, or None if the study is not labelled.

    A category's best articles are the clearest of those whose topics are most usual in it.
    """
    if not _files(workspace):
        return None
    categories, facts = _categories(workspace, series.scores.selection)
    names = facts["names"]
    members = _members(categories["category"], names)
    topics, clarity = series.lines.weights, series.scores.clarity
    typical = (topics @ (topics.T @ members) + 1e-9) * (clarity[:, None] + 1e-9) * members
    return series.described(
        Lines.of_members("category", names, members), sparse.csc_matrix(typical), only
    )


def keep_categories(workspace: Workspace, selection: Selection) -> None:
    """Store the categories, so that later builds classify only new articles. Hold the lock."""

    def write(folder: Path) -> Facts:
        categories, facts = _categories(workspace, selection)
        categories.write_parquet(folder / _FILE)
        return facts

    if stamp := categories_stamp(workspace):
        key = fingerprint(_KIND, _VERSION, stamp, workspace.settings.text.kind, selection.key)
        workspace.finish(_KIND, workspace.artifacts.make(key, write))


def _categories(workspace: Workspace, selection: Selection) -> tuple[pl.DataFrame, Facts]:
    """Return each article's `category`, and facts with the `names` of all.

    Articles that arrived after the labelling are classified with the saved classifier.
    """
    from newstide.labelling.documents import labelled_kind

    rules = [_VERSION, categories_stamp(workspace), kind := labelled_kind(workspace)]
    articles = selection.columns("id").with_columns(selection.contents)
    known, facts = pl.DataFrame(schema={"content": pl.UInt64, "category": pl.String}), {}
    artifacts, last = workspace.artifacts, workspace.state.latest.get(_KIND)
    if last and artifacts.exists(last) and artifacts.facts(last)["rules"] == rules:
        known = pl.read_parquet(artifacts.path(last) / _FILE, glob=False)
        facts = artifacts.facts(last)
    if len(new := articles.join(known, "content", "anti")):
        ids = new["id"].to_list() if facts else None
        labelled, names = _classified(workspace, ids, kind)
        known = pl.concat([known, new.join(labelled, "id", "left").drop("id")])
        facts = {"rules": rules, "names": names}
    return articles.join(known, "content", "left", maintain_order="left").drop("id"), facts


def _classified(
    workspace: Workspace, ids: list[str] | None, kind: TextKind
) -> tuple[pl.DataFrame, list[str]]:
    from newstide.embeddings.encoder import Embedder
    from newstide.labelling.classifier_files import read_classifier
    from newstide.labelling.documents import of_study
    from newstide.labelling.label import predict_rows

    classifier, labels = _files(workspace)
    saved, documents = read_classifier(classifier), of_study(workspace, ids, kind)
    known = pl.read_parquet(labels, columns=["content", "category"], glob=False).drop_nulls()
    if len(late := documents.distinct.join(known, "content", "anti")):
        embedder = Embedder(saved.parameters["embed_model"]) if saved.parameters["embed"] else None
        predicted = predict_rows(saved.classifier, documents, late, embedder)
        known = pl.concat([known, predicted.select("content", category="answer")])
    labelled = documents.rows.join(known.unique("content"), "content").select("id", "category")
    return labelled, saved.classifier.categories


def _members(labels: pl.Series, names: Sequence[str]) -> Floats:
    return np.column_stack([labels.eq_missing(name) for name in names]).astype(np.float32)


def category_timeline(job: "LabelJob") -> pl.DataFrame:
    """Return a finished job's `timeline` table, with the study's periods if it has a model."""
    series = current_series(job.workspace) if not job.listed and job.workspace.state.model else None
    if series and (lines := category_lines(job.workspace, series)):
        table = series.timeline(lines)
    else:
        table = _timeline_of_rows(job)
    return table.drop("topic").rename({"name": "category"})


def _timeline_of_rows(job: "LabelJob") -> pl.DataFrame:
    from newstide.labelling.documents import with_listed_dates

    settings, names = job.settings.timeline, list(job.categories)
    if settings.denominator == "outlet":  # outlet totals exist only for a modelled study
        settings = settings.model_copy(update={"denominator": "corpus"})
    rows = pl.read_parquet(job.folder / LABELS_FILE, glob=False)
    rows = with_listed_dates(rows, job.listed) if job.listed else rows
    # A list's own ids need not be distinct.
    rows = rows.drop_nulls(["category", "date"]).unique(["id", "content", "date"])
    rows = rows.with_columns(origin=pl.lit("import"))
    if rows.is_empty():
        raise NewstideError("No labelled row has a date, so there is no timeline. Add dates.")
    periods, period_of = calendar(rows, settings.period or default_period(rows), date.today())
    lines = Lines.of_members("category", names, _members(rows["category"], names))
    return lines.timeline(periods, period_of, settings)
