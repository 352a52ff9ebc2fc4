"""Build a study's site, with what the features add to it. The pipeline imports none of them."""

from functools import partial
from pathlib import Path

from newstide.analysis.filters import EVERY_ARTICLE, ArticleFilter
from newstide.analysis.lines import Lines
from newstide.labelling.lines import categories_stamp, category_lines, keep_categories
from newstide.recommend.site_neighbours import neighbours_key, site_neighbours
from newstide.reports.current import current_scores, rescore
from newstide.reports.latest import feed_of, latest_assets
from newstide.reports.methods import methods_record
from newstide.robust.results import recorded_robustness
from newstide.stages.build import SiteInputs, build
from newstide.stages.timeseries import timeseries
from newstide.subjects.audited import subjects_record
from newstide.subjects.lines import Subjects
from newstide.workspace.events import events_record
from newstide.workspace.folder import Workspace
from newstide.workspace.narrowing import topics_among
from newstide.workspace.series import Series


def update_site(workspace: Workspace) -> Path:
    """Bring the site up to date with the current model, without Prefect. It never fits."""
    with workspace.lock():
        scores = current_scores(workspace)
        if not scores.selection.is_current(workspace):
            scores = rescore(workspace)
        return build_site(workspace, timeseries(workspace, scores.key))


def all_lines(
    workspace: Workspace,
    series: Series,
    subjects: Subjects | None = None,
    only: ArticleFilter = EVERY_ARTICLE,
) -> Lines:
    """The kept topics, and then the lines that the features add.

    Their spikes and best articles are found among `only` some articles.
    """
    subjects = subjects or Subjects(workspace, series)
    added = [
        category_lines(workspace, series, only),
        subjects.lines_among(only) if only else subjects.lines,
    ]
    return sum(filter(None, added), topics_among(series, only))


def build_site(workspace: Workspace, series_key: str) -> Path:
    """Returns the entry page. Hold the study's lock to call this."""
    series = Series(workspace.artifacts, series_key)
    robustness = recorded_robustness(workspace, series)
    subjects = Subjects(workspace, series)
    subjects.keep_stores()
    keep_categories(workspace, series.scores.selection)
    features = {"robustness": robustness and robustness.summary, **subjects_record(subjects)}
    features |= events_record(workspace)
    feed = feed_of(workspace)
    inputs = SiteInputs(
        methods_record(workspace, series, features),
        (
            categories_stamp(workspace),
            subjects.stamp,
            robustness and robustness.key,
            feed,
        ),
        partial(all_lines, workspace, series, subjects),
        neighbours_key(series.scores),
        partial(site_neighbours, workspace, series.scores),
        robustness,
        partial(latest_assets, feed, series),
    )
    page = build(workspace, series, inputs)
    workspace.prune()
    return page
