"""Read some days again."""

from datetime import date

from prefect import flow

from newstide.flows.pipeline import pipeline_run
from newstide.flows.reporting import run_name
from newstide.flows.steps import build_and_publish, score_articles
from newstide.tasks.crawling import crawl_task
from newstide.tasks.pipeline import fetch_task
from newstide.workspace.run_log import RunRequest


@flow(name="backfill", flow_run_name=run_name)
def backfill(study: str, first: date, last: date, start: str | None = None) -> str | None:
    """Collect the days from `first` to `last` again, score what is new, rebuild and publish.

    Args:
        study: The study's folder, which has its study.toml.
        first: The first day to collect.
        last: The last day to collect.
        start: A stage to begin at, such as select, which skips the collecting before it.
    """
    with pipeline_run(study, RunRequest(command="backfill", span=(first, last)), start) as this:
        crawl_task(study, "new", (first, last))
        fetch_task(study)
        if scores := score_articles(study):
            build_and_publish(study, scores)
    return this.ending(this.summary.page)
