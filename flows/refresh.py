"""The monthly run."""

from prefect import flow

from newstide.flows.pipeline import pipeline_run
from newstide.flows.reporting import run_name
from newstide.flows.steps import build_and_publish, score_articles
from newstide.tasks.crawling import crawl_task
from newstide.tasks.pipeline import fetch_task, novelty_task
from newstide.workspace.run_log import RunRequest


@flow(name="refresh", flow_run_name=run_name)
def refresh(study: str, start: str | None = None) -> str | None:
    """Collect new and late articles, score them with the current model, rebuild and publish.

    Args:
        study: The study's folder, which has its study.toml.
        start: A stage to begin at, such as select, which skips the collecting before it.
    """
    with pipeline_run(study, RunRequest(command="refresh"), start) as this:
        if this.settings.sources:
            crawl_task(study, "late")
        fetch_task(study)
        if scores := score_articles(study):
            novelty_task(study, scores)
            build_and_publish(study, scores)
    return this.ending(this.summary.page)
