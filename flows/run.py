"""The whole flow."""

from prefect import flow

from newstide.settings.importing import ImportOptions
from newstide.stages.workspace import Workspace
from newstide.tasks import modelling


def model_and_build(study: str, refit: bool = False) -> str:
    """Tasks are called, not submitted, so one that fails fails the flow."""
    selection = modelling.select_task(study, refit)
    model = modelling.fit_task(study, modelling.vectorize_task(study, selection, refit))
    series = modelling.timeseries_task(study, modelling.score_task(study, selection, model))
    page = modelling.build_task(study, series)
    Workspace(study).prune()
    return page


@flow(name="run")
def run(study: str, files: list[str] | None = None, options: ImportOptions | None = None) -> str:
    """Import any files, bring every stage up to date, and return the site's entry page."""
    with Workspace(study).lock():
        if files:
            modelling.import_task(study, files, options or ImportOptions())
        return model_and_build(study)
