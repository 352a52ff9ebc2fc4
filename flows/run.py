"""The whole flow."""

from prefect import flow

from newstide.files.options import ImportOptions
from newstide.flows.pipeline import carry_out
from newstide.flows.reporting import run_name
from newstide.workspace.run_log import RunRequest


@flow(name="run", flow_run_name=run_name)
def run(
    study: str, files: list[str] | None = None, options: ImportOptions | None = None
) -> str | None:
    """Import any files, crawl any sources, and bring every later stage up to date.

    Returns the site's entry page, or None while a paused crawl holds back the first fit.
    """
    order = RunRequest(command="run", files=files or [], options=options or ImportOptions())
    return carry_out(study, order).page
