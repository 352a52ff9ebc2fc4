"""Label a list of addresses, or a study's own articles."""

import logging
from pathlib import Path

from prefect import flow

from newstide.flows.reporting import reporting, run_name
from newstide.labelling.job import LabelJob
from newstide.labelling.options import LabelOptions
from newstide.tasks.labelling import import_list_task, label_task, redraw_task
from newstide.tasks.pipeline import fetch_task
from newstide.tasks.stage import TaskGraph, recording

log = logging.getLogger("newstide.flows.label")


@flow(name="label", flow_run_name=run_name)
def label(study: str, options: LabelOptions) -> str:
    """Returns the Parquet file that holds the labelled rows.

    Pages that an earlier run fetched are not asked for again.
    """
    workspace = LabelJob(Path(study), options).workspace
    with reporting(workspace) as bar, workspace.lock(), recording(TaskGraph(bar.enter)):
        if options.urls:
            import_list_task(study, options)
            fetch_task(str(workspace.folder), options.retry)
        table = label_task(study, options)
        if workspace.state.model:
            log.info(f"The categories are drawn in {redraw_task(study)}.")
    return table
