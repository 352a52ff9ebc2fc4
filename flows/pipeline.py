"""What surrounds the tasks of every flow but `label`: the study's lock, run log and summary."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import TypeVar, cast

from prefect.runtime import deployment, flow_run
from prefect.states import Completed
from tenacity import Retrying, retry_if_exception_type, wait_fixed

from newstide.errors import NewstideError, StudyInUseError
from newstide.flows.progress_bar import ProgressBar
from newstide.flows.reporting import reporting
from newstide.flows.summary import Summary
from newstide.settings.schema import Settings
from newstide.stages import STAGES, stages_from
from newstide.tasks.stage import TaskGraph, recording
from newstide.workspace.folder import SETTINGS_FILE, Workspace
from newstide.workspace.run_log import RunRequest, logged_run, read_run_log

log = logging.getLogger(__name__)

Result = TypeVar("Result")

_LONGEST_WAIT_OF_A_DEPLOYMENT, _SECONDS_BETWEEN_TRIES = timedelta(hours=6), 5
_bar: ContextVar[ProgressBar] = ContextVar("bar")  # set while the flow holds its study
current_bar = _bar.get


@dataclass(frozen=True)
class PipelineRun:
    workspace: Workspace
    ahead: list[str]  # the stages that no earlier try of this run finished
    summary: Summary

    @property
    def settings(self) -> Settings:
        return self.workspace.settings

    def ending(self, result: Result) -> Result:
        """A flow returns this, so that it shows as Paused if a later run must go on from it."""
        return paused_if(self.summary.pauses, result)


def paused_if(pauses: list[str], result: Result) -> Result:
    """What a flow returns to give `result`, and to show as Paused if there is a reason."""
    if not pauses:
        return result
    return cast(Result, Completed(name="Paused", message=" ".join(pauses), data=result))


@contextmanager
def pipeline_run(
    study: str, request: RunRequest, start: str | None = None
) -> Iterator[PipelineRun]:
    """The stages that collect articles are skipped if they come before `start`.

    The later ones are always called, since each skips by itself when it is up to date.
    """
    with locked_study(study) as workspace:
        bar, record = current_bar(), read_run_log(workspace).next_try(str(flow_run.id), request)
        ahead = stages_from(record.stage or start or "import")
        graph = TaskGraph(skipped=STAGES.keys() - {*ahead, *stages_from("select")})
        summary = Summary(graph.results, record, graph.idle)
        try:
            with logged_run(workspace, record) as note_stage, recording(graph):

                def on_stage(stage: str) -> None:
                    record.pause = summary.crawl_pause
                    note_stage(stage)
                    bar.enter(stage)

                graph.on_stage = on_stage
                yield PipelineRun(workspace, ahead, summary)
                if summary.pauses:
                    record.state = bar.ending = "paused"
                if (crawled := graph.results.get("crawl")) and crawled.failure:
                    # The other sources' articles have reached the site, and `rerun` starts here.
                    on_stage("crawl")
                    raise crawled.failure
        except Exception:
            with suppress(Exception):  # the run's own failure is the one to report
                summary.show(workspace)
            raise
        summary.show(workspace)


@contextmanager
def locked_study(study: str) -> Iterator[Workspace]:
    """Hold the study, and report to Prefect. A flow may nest this."""
    if _bar.get(None):
        yield Workspace(study)
        return
    if not Path(study, SETTINGS_FILE).expanduser().is_file():
        raise NewstideError(f"`study` is {study}, which has no {SETTINGS_FILE}. Name its folder.")
    workspace = Workspace(study)
    with reporting(workspace) as bar, ExitStack() as held:
        _wait_for_lock(workspace, held, bar)
        held.callback(_bar.reset, _bar.set(bar))
        yield Workspace(study)  # its settings may have been edited during the wait


def _wait_for_lock(workspace: Workspace, held: ExitStack, bar: ProgressBar) -> None:
    """A command fails, and says who holds the study. A deployment's run says so too, and waits."""
    longest, announced = _LONGEST_WAIT_OF_A_DEPLOYMENT.total_seconds(), None

    def announce(_: object) -> None:
        nonlocal announced
        if (holder := workspace.lock_holder) != announced:
            announced = holder
            log.info(f"Waiting for the study, which is in use by {holder}.")
            bar.say(f"waiting for {holder}")

    waiting = Retrying(
        retry=retry_if_exception_type(StudyInUseError),
        stop=lambda state: not deployment.id or (state.seconds_since_start or 0) > longest,
        wait=wait_fixed(_SECONDS_BETWEEN_TRIES),
        before_sleep=announce,
        reraise=True,
    )
    waiting(lambda: held.enter_context(workspace.lock(f'the run "{flow_run.name}"')))
