"""The frequent run, for sources such as feeds, which drop what is not read in time."""

from prefect import flow
from prefect.runtime import flow_run

from newstide import progress
from newstide.crawl.polling import Pacing
from newstide.crawl.report import Crawled
from newstide.errors import NewstideError
from newstide.flows.pipeline import current_bar, locked_study, paused_if, pipeline_run
from newstide.flows.reporting import run_name
from newstide.flows.steps import build_and_publish, score_articles
from newstide.tasks.crawling import crawl_task
from newstide.tasks.pipeline import fetch_task, novelty_task
from newstide.tasks.stage import TaskGraph, recording
from newstide.workspace.run_log import RunRequest


@flow(name="poll", flow_run_name=run_name)
def poll(study: str) -> str | None:
    """Collect what feeds, sitemaps, WordPress sites and folders have added, and update the site.

    A scheduled run keeps to `poll_minutes` and `rebuild_minutes`. The topics are fitted again
    whenever the articles have doubled, unless you have edited them.

    Args:
        study: The study's folder, which has its study.toml.
    """
    with locked_study(study) as workspace:
        pacing, page = Pacing(workspace, "auto-scheduled" in flow_run.tags), None
        crawled = _collect(study, pacing.due_sources())
        pauses = [crawled.pause] if crawled.pause else []
        if pacing.should_build():
            with pipeline_run(study, RunRequest(command="poll")) as this:
                progress.count({progress.ARTICLES_ADDED: pacing.articles_since_build})
                fetch_task(study)
                if scores := score_articles(study, refit="if grown"):
                    novelty_task(study, scores)
                    build_and_publish(study, scores)
            pacing.note_build()
            page, pauses = this.summary.page, pauses + this.summary.pauses
        if crawled.failure:
            current_bar().enter("crawl")
            raise crawled.failure
        current_bar().ending = "paused" if pauses else None
    return paused_if(pauses, page)


def _collect(study: str, names: list[str]) -> Crawled:
    """This stays out of the run log, so that `status` and `rerun` keep the last run that built.

    A failure is returned, since what earlier polls collected should still reach the site.
    """
    if not names:
        return Crawled()
    with recording(TaskGraph(current_bar().enter)) as graph:
        try:
            crawl_task(study, "new", names=names)
        except NewstideError as error:
            return Crawled(failure=error)
    crawled: Crawled = graph.results["crawl"]
    return crawled
