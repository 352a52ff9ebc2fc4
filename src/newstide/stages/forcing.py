"""Make a stage do its work again. The current model and topics.csv are never touched."""

from newstide.crawl.plan import CrawlPlan
from newstide.errors import NewstideError
from newstide.stores.artifacts import kind_of
from newstide.workspace.folder import Workspace
from newstide.workspace.run_log import STAGES, read_run_log

# The kinds of artifact that hold each stage's work.
_RESULTS = {
    "select": ("select", "texts", "lines", "findings"),
    "vectorize": ("vectorize",),
    "fit": ("fit",),
    "score": ("score", "scores"),
    "timeseries": ("timeseries",),
    "build": ("build", "catalogue"),
}


def check_stage(workspace: Workspace, stage: str) -> None:
    if stage not in STAGES:
        raise NewstideError(f"There is no stage {stage!r}. Choose one of: {', '.join(STAGES)}.")
    if stage == "import" and not read_run_log(workspace).last_import:
        raise NewstideError("No run has imported a file. Use `newstide import FILE...`.")
    if stage == "crawl" and not CrawlPlan(workspace).sought:
        raise NewstideError("The study has nothing to crawl. Add [[sources]] to study.toml.")
    if stage == "publish" and not workspace.settings.publish.to:
        raise NewstideError("The study names nowhere to publish. Set `to` under [publish].")


def forget_results(workspace: Workspace, stage: str) -> None:
    """Later stages' artifacts stay, and count again wherever this one gives the same result."""
    for key in workspace.artifacts.keys():  # noqa: SIM118 - not a dict
        if kind_of(key) in _RESULTS.get(stage, ()):
            workspace.artifacts.delete(key)
