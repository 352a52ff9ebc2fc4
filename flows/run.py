"""The whole flow."""

from prefect import flow

from newstide.flows.pipeline import carry_out, model_stages
from newstide.flows.reporting import Summary, run_name
from newstide.settings.importing import ImportOptions
from newstide.stages.journal import STAGES, Order
from newstide.stages.workspace import Workspace


@flow(name="run", flow_run_name=run_name)
def run(
    study: str, files: list[str] | None = None, options: ImportOptions | None = None
) -> str | None:
    """Import any files, crawl any sources, and bring every later stage up to date.

    Returns the site's entry page, or None while a paused crawl holds back the first fit.
    """
    order = Order(command="run", files=files or [], options=options or ImportOptions())
    return carry_out(study, order).page


def model_and_build(study: str, refit: bool = False) -> str | None:
    """From the stored articles to the site, inside another flow that holds the study's lock."""
    order = Order(command="fit" if refit else "run")
    return model_stages(Workspace(study), order, STAGES, Summary())
