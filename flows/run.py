"""The whole flow."""

from prefect import flow

from newstide.files.options import ImportOptions
from newstide.flows.pipeline import pipeline_run
from newstide.flows.reporting import run_name
from newstide.flows.steps import build_and_publish, score_articles
from newstide.tasks.crawling import crawl_task
from newstide.tasks.pipeline import fetch_task, import_task
from newstide.workspace.run_log import RunRequest


@flow(name="run", flow_run_name=run_name)
def run(
    study: str,
    files: list[str] | None = None,
    options: ImportOptions | None = None,
    start: str | None = None,
) -> str | None:
    """Import any files, crawl any sources, and bring every later stage up to date.

    Returns the site's entry page, or None while a paused crawl holds back the first fit.
    """
    request = RunRequest(command="run", files=files or [], options=options or ImportOptions())
    with pipeline_run(study, request, start) as this:
        if files:
            import_task(study, files, request.options)
        if this.settings.sources:
            crawl_task(study, "new")
        fetch_task(study)
        if scores := score_articles(study, refit="if grown"):
            build_and_publish(study, scores)
    return this.ending(this.summary.page)
