"""What `rerun` is to do. This loads no Prefect, so a mistake is refused before a server starts."""

from newstide.crawl.plan import CrawlPlan
from newstide.errors import NewstideError
from newstide.stages import stages_from
from newstide.workspace.folder import Workspace
from newstide.workspace.run_log import RunRequest, read_run_log


def rerun_request(workspace: Workspace, stage: str | None) -> tuple[RunRequest, str]:
    """The run to make, and the stage that it starts from."""
    if stage:
        return _forcing(workspace, stage), stage
    last = read_run_log(workspace).last
    if last is None:
        return RunRequest(command="run"), "import"
    if last.state == "completed":
        return RunRequest(command="rerun"), "select"
    return last.request, (last.stage or "import") if last.broke_off else "crawl"


def _forcing(workspace: Workspace, stage: str) -> RunRequest:
    stages_from(stage)  # refuses a name that is no stage's
    if stage == "import":
        if not (imported := read_run_log(workspace).last_import):
            raise NewstideError("No run has imported a file. Use `newstide import FILE...`.")
        return imported.model_copy(update={"command": "rerun", "force": stage})
    if stage == "crawl":
        if not (spans := CrawlPlan(workspace).covered_days.spans()):
            raise NewstideError("The study has nothing to crawl. Add [[sources]] to study.toml.")
        return RunRequest(command="backfill", span=(spans[0][0], spans[-1][1]))
    if stage == "publish" and not workspace.settings.publish.to:
        raise NewstideError("The study names nowhere to publish. Set `to` under [publish].")
    return RunRequest(command="rerun", force=stage)
