"""Seed-word categories over time, for drawing beside a study's topics."""

import hashlib
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from scipy import sparse

from newstide.analysis.periods import calendar, default_period
from newstide.analysis.timeline import timeline
from newstide.errors import NewstideError
from newstide.labelling.options import CLASSIFIER_FILE, FOLDER, LABELS_FILE
from newstide.numeric.arrays import Floats
from newstide.workspace.folder import Workspace

if TYPE_CHECKING:
    from newstide.labelling.job import LabelJob


def _files(workspace: Workspace) -> list[Path]:
    paths = [workspace.folder / FOLDER / name for name in (CLASSIFIER_FILE, LABELS_FILE)]
    return paths if all(path.is_file() for path in paths) else []


def categories_stamp(workspace: Workspace) -> str | None:
    """Changes whenever the study's labels do. None if it has not been labelled."""
    digests = [hashlib.sha256(path.read_bytes()).hexdigest()[:20] for path in _files(workspace)]
    return "-".join(digests) or None


def category_weights(workspace: Workspace, ids: Sequence[str]) -> tuple[list[str], Floats] | None:
    """The categories' names, and (articles, categories) with 1 at each article's category.

    `other` has no column. Articles that came after the labelling go through the saved classifier.
    """
    if not (files := _files(workspace)):
        return None
    from newstide.labelling.classifier_files import read_classifier
    from newstide.labelling.documents import of_study
    from newstide.labelling.embeddings import Embedder
    from newstide.labelling.label import judge

    saved, documents = read_classifier(files[0]), of_study(workspace)
    known = pl.read_parquet(files[1], columns=["content", "category"], glob=False).drop_nulls()
    if len(late := documents.distinct.join(known, "content", "anti")):
        embedder = Embedder(saved.parameters["embed_model"]) if saved.parameters["embed"] else None
        judged = judge(saved.classifier, documents, late, embedder)
        known = pl.concat([known, judged.select("content", category="answer")])
    labelled = documents.rows.join(known.unique("content"), "content")
    category = dict(labelled.select("id", "category").rows())
    names = saved.classifier.categories
    return names, _members([category.get(id_) for id_ in ids], names)


def _members(labels: Sequence[str | None], names: Sequence[str]) -> Floats:
    members: Floats = np.array(labels, object)[:, None] == np.array(names, object)
    return members.astype(np.float32)


def category_timeline(job: "LabelJob") -> pl.DataFrame:
    """The `timeline` table for a finished job. A modelled study keeps its periods and totals."""
    settings = job.settings.timeline
    if not job.listed and job.workspace.state.model:
        from newstide.reports.current import current_series

        series = current_series(job.workspace)
        periods, period_of, settings = series.periods, series.period_of, series.settings
        drawn = category_weights(job.workspace, series.articles["id"].to_list())
        members = drawn[1] if drawn else np.zeros((len(period_of), len(job.categories)))
    else:
        from newstide.labelling.documents import with_listed_dates

        rows = pl.read_parquet(job.folder / LABELS_FILE, glob=False)
        rows = with_listed_dates(rows, job.listed) if job.listed else rows
        # A list's own ids need not be distinct.
        rows = rows.drop_nulls(["category", "date"]).unique(["id", "content", "date"])
        rows = rows.with_columns(origin=pl.lit("import"))
        if rows.is_empty():
            raise NewstideError("No labelled row has a date, so there is no timeline. Add dates.")
        periods, period_of = calendar(rows, settings.period or default_period(rows), date.today())
        members = _members(rows["category"].to_list(), list(job.categories))
    totals: Floats | None = periods["articles"].to_numpy().astype(float)
    if settings.denominator == "none":
        totals = None
    elif settings.denominator == "outlet" and "outlet" in periods.columns:
        totals = periods["outlet"].to_numpy()
    named = pl.DataFrame({"name": list(job.categories)}).with_row_index("topic")
    matrix = sparse.csr_matrix(members)
    table = timeline(periods, period_of, named, matrix, matrix, totals, settings.smooth)
    return table.drop("topic").rename({"name": "category"})
