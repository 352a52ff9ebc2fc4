"""The daily run."""

from prefect import flow, get_run_logger
from prefect.runtime import flow_run

from newstide.crawl.plan import CrawlPlan
from newstide.flows.pipeline import locked_study, pipeline_run
from newstide.flows.reporting import run_name
from newstide.flows.steps import build_and_publish, score_articles
from newstide.tasks.crawling import crawl_task
from newstide.tasks.pipeline import (
    fetch_task,
    novelty_task,
)
from newstide.workspace.run_log import RunRequest, read_run_log


@flow(name="resume", flow_run_name=run_name)
def resume(study: str, start: str | None = None) -> str | None:
    """Carry a paused crawl or a failed run through to the site. Otherwise, do nothing.

    Whatever a person had asked for, this unattended run never replaces a standing model.

    Args:
        study: The study's folder, which has its study.toml.
        start: A stage to begin at, such as select, which skips the collecting before it.
    """
    with locked_study(study) as workspace:
        runs = read_run_log(workspace)
        last, is_retry = runs.last, runs.find(str(flow_run.id))
        built = last and last.state == "completed" and last.request.command != "crawl"
        if built and not is_retry and not CrawlPlan(workspace).is_open:
            get_run_logger().info("Nothing is waiting: the crawl is whole and the site is built.")
            return None
        with pipeline_run(study, RunRequest(command="resume"), start) as this:
            if this.settings.sources:
                crawl_task(study, "open")
            fetch_task(study)
            if scores := score_articles(study):
                novelty_task(study, scores)
                build_and_publish(study, scores)
    return this.ending(this.summary.page)
