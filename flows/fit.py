"""Fit again."""

from prefect import flow

from newstide.flows.pipeline import pipeline_run
from newstide.flows.reporting import run_name
from newstide.flows.steps import extend_topics, score_articles
from newstide.tasks.pipeline import (
    build_task,
    timeseries_task,
)
from newstide.workspace.folder import Workspace
from newstide.workspace.run_log import RunRequest


@flow(name="fit", flow_run_name=run_name)
def fit(study: str, extend: int | None = None, model: str | None = None) -> str | None:
    """Fit on the articles as they are now, carry the names across, and rebuild the site.

    With `extend`, the topics of `model`, by default the current one, stay and so many are added.
    Nothing is published, so that a person can look at the new topics first.
    """
    if extend is not None:
        model = model or Workspace(study).state.model
    with pipeline_run(study, RunRequest(command="fit", extend=extend, model=model)) as this:
        if extend is None:
            scores = score_articles(study, refit="always")
        elif model == this.workspace.state.model:
            scores = extend_topics(study, extend)
        else:  # an earlier try of this run has added the topics
            scores = score_articles(study)
        if scores:
            build_task(study, timeseries_task(study, scores))
    return this.ending(this.summary.page)
