"""What surrounds the tasks of every flow but `label`: the study's lock, run log and summary."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import timedelta

from prefect.runtime import deployment, flow_run
from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_fixed

from newstide.errors import StudyInUseError
from newstide.flows.reporting import reporting
from newstide.flows.summary import Summary
from newstide.settings.schema import Settings
from newstide.stages import STAGES, stages_from
from newstide.tasks.stage import TaskGraph, recording
from newstide.workspace.folder import Workspace
from newstide.workspace.run_log import RunRecord, RunRequest, logged_run, read_run_log

_LONGEST_WAIT_OF_A_DEPLOYMENT = timedelta(hours=6)


@dataclass(frozen=True)
class PipelineRun:
    workspace: Workspace
    ahead: list[str]  # the stages that no earlier try of this run finished
    summary: Summary

    @property
    def settings(self) -> Settings:
        return self.workspace.settings


@contextmanager
def pipeline_run(
    study: str, request: RunRequest, start: str | None = None
) -> Iterator[PipelineRun]:
    """The stages that collect articles are skipped if they come before `start`.

    The later ones are always called, since each skips by itself when it is up to date.
    """
    with locked_study(study) as workspace, reporting():
        record, last = RunRecord(id=str(flow_run.id), request=request), read_run_log(workspace).last
        if last and last.id == record.id and last.broke_off:  # Retry, in Prefect's UI
            start = last.stage
        ahead = stages_from(start or "import")
        skipped = STAGES.keys() - {*ahead, *stages_from("select")}
        with (
            logged_run(workspace, record) as on_stage,
            recording(TaskGraph(on_stage, skipped)) as graph,
        ):
            summary = Summary(graph.results)
            yield PipelineRun(workspace, ahead, summary)
            if summary.pauses:
                record.state = "paused"
            if (crawled := graph.results.get("crawl")) and crawled.failure:
                # The other sources' articles have reached the site, and `rerun` starts here.
                summary.show(workspace)
                on_stage("crawl")
                raise crawled.failure
        summary.show(workspace)


@contextmanager
def locked_study(study: str) -> Iterator[Workspace]:
    """A person is told who holds the study. A scheduled run has nobody to tell, so it waits."""
    workspace = Workspace(study)
    waiting = Retrying(
        retry=retry_if_exception_type(StudyInUseError),
        stop=stop_after_delay(_LONGEST_WAIT_OF_A_DEPLOYMENT if deployment.id else 0),
        wait=wait_fixed(5),
        reraise=True,
    )
    with ExitStack() as held:
        waiting(lambda: held.enter_context(workspace.lock()))
        yield Workspace(study)  # its settings may have been edited during the wait
