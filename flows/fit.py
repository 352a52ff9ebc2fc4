"""Fit again."""

from prefect import flow

from newstide.flows.pipeline import pipeline_run
from newstide.flows.reporting import run_name
from newstide.flows.steps import score_articles
from newstide.tasks.pipeline import (
    build_task,
    timeseries_task,
)
from newstide.workspace.run_log import RunRequest


@flow(name="fit", flow_run_name=run_name)
def fit(study: str) -> str | None:
    """Fit on the articles as they are now, carry the names across, and rebuild the site.

    Nothing is published, so that a person can look at the new topics first.
    """
    with pipeline_run(study, RunRequest(command="fit")) as this:
        if scores := score_articles(study, refit="always"):
            build_task(study, timeseries_task(study, scores))
    return this.summary.page
